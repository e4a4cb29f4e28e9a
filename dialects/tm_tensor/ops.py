"""Ops with `ins` and `outs`."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import (
    Operands,
    Property,
    SingleBlock,
    Terminator,
    field,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.tm_tensor.base import (
    RESULTS,
    InsAndOuts,
    Scanning,
    Scattering,
    Shaped,
    Sorting,
    check_body,
    check_dimension,
    check_shape,
)
from pyopt.ir import Type

_OPERANDS = "(`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $outs `:` type($outs) `)`"


class YieldOp(Terminator, name="tm_tensor.yield"):
    """Hand a combined element, or the outcome of a comparison, to the op around it."""

    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"


class TMTensorOp(InsAndOuts):
    outs: Operands[Shaped]


class ScanOp(Scanning, TMTensorOp, name="tm_tensor.scan"):
    """Running totals along a dimension, and the last of them. An exclusive scan starts from its second out."""

    body: SingleBlock = field(terminator=YieldOp)
    syntax = f"`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict {_OPERANDS} $body {RESULTS}"


class SortOp(Sorting, TMTensorOp, name="tm_tensor.sort"):
    """Sort the outs together along a dimension. Given two elements of each, the body says if they are in order."""

    body: SingleBlock = field(terminator=YieldOp)
    syntax = f"attr-dict `dimension` `(` $dimension `)` {_OPERANDS} $body {RESULTS}"

    def verify(self) -> None:
        self.check_operands([0], len(self.inits) or 1)
        super().verify()


class TopkOp(TMTensorOp, name="tm_tensor.topk"):
    """The best of the values in the ins and outs, with their indices. The body says if one beats another."""

    dimension: Property[int]
    body: SingleBlock = field(terminator=YieldOp)
    syntax = SortOp.syntax

    def verify(self) -> None:
        self.check_operands([1, 2], 2)
        values, best, dimension = self.inputs[0].type, self.inits[0].type, self.dimension
        check_dimension(dimension, values)
        check_shape("best values", self.inits[0], (*values.shape[:dimension], None, *values.shape[dimension + 1 :]))
        if values.element is not best.element:
            raise Invalid(f"expected one element type, but has '{values.element}' and '{best.element}'")
        for given, *listed in (self.inputs, self.inits):
            for indices in listed:
                check_shape("indices", indices, given.type.shape)
                if indices.type.element is not ir.i32:
                    raise Invalid(f"expected indices of type 'i32', but got '{indices.type}'")

    def verify_regions(self) -> None:
        check_body(self.body, [self.inputs[0].type.element] * 2, ir.i1)


class ScatterOp(Scattering, TMTensorOp, name="tm_tensor.scatter"):
    """Combine each slice of the first in into the out, at the indices in that row of the second."""

    body: SingleBlock = field(terminator=YieldOp)
    syntax = f"attr-dict `unique_indices` `(` $unique_indices `)` {_OPERANDS} $body {RESULTS}"

    def verify(self) -> None:
        self.check_operands([2], 1)
        super().verify()


class AttentionOp(TMTensorOp, name="tm_tensor.attention"):
    """`softmax(query @ key.T / sqrt(depth) + mask) @ value`. A mask of `i1` says which keys count."""

    syntax = f"attr-dict {_OPERANDS} {RESULTS}"

    def verify(self) -> None:
        self.check_operands([3, 4], 1)
        query, key, value, *mask = self.inputs
        if query.type.rank < 2 or any(operand.type.rank != query.type.rank for operand in (*self.inputs, *self.inits)):
            raise Invalid("expected operands of one rank, which is at least 2")
        if not all(isinstance(each.type.element, ir.FloatType) for each in (query, key, value, *self.inits)):
            raise Invalid("expected floats in its query, key, value and output")
        *batch, queries, depth = query.type.shape
        keys, width = value.type.shape[-2:]
        check_shape("a key", key, (*batch, keys, depth))
        check_shape("a value", value, (*batch, keys, width))
        check_shape("an output", self.inits[0], (*batch, queries, width))
        for given in mask:
            check_shape("a mask", given, (*batch, queries, keys))
