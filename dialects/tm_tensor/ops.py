"""Ops with `ins` and `outs`, on tensors or on memrefs."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import (
    DestinationStyle,
    Effect,
    I64Array,
    Operands,
    Property,
    Results,
    SingleBlock,
    Terminator,
    check_same_types,
    field,
)
from pyopt.decl.control import check_arguments
from pyopt.decl.interfaces import tensors_written
from pyopt.decl.slices import shape_text
from pyopt.diagnostics import Invalid
from pyopt.ir import Block, MemRefType, Shape, TensorType, Type, Value, types_of

_OPERANDS = "(`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $inits `:` type($inits) `)`"
_RESULTS = "(`->` type($outputs)^)?"


class YieldOp(Terminator, name="tm_tensor.yield"):
    """Hand a combined element, or the outcome of a comparison, to the op around it."""

    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"


class TMTensorOp(DestinationStyle):
    inputs: Operands[TensorType | MemRefType] = field(default=())
    inits: Operands[TensorType | MemRefType]
    outputs: Results[TensorType] = field(default=(), derive=tensors_written)

    @property
    def destinations(self) -> Sequence[Value]:
        return self.inits

    def own_effects(self) -> Effect:
        return Effect.NONE if self.results else Effect.READ | Effect.WRITE

    def check_operands(self, inputs: Sequence[int], inits: int) -> None:
        """`inputs` lists how many there may be."""
        if len(self.inputs) not in inputs or len(self.inits) != inits:
            raise Invalid(
                f"expected {' or '.join(map(str, inputs))} ins and {inits} outs,"
                f" but has {len(self.inputs)} and {len(self.inits)}"
            )
        if len({isinstance(type, TensorType) for type in types_of(self.operands)}) > 1:
            raise Invalid("expected its operands to be all tensors or all memrefs")
        tensors = [type for type in types_of(self.inits) if isinstance(type, TensorType)]
        check_same_types("results", types_of(self.results), "tensor outs", tensors)


def _check_shape(noun: str, value: Value[ir.ShapedType], expected: Shape) -> None:
    if not ir.shapes_compatible(value.type.shape, expected):
        raise Invalid(f"expected {noun} of shape {shape_text(expected)}, but got '{value.type}'")


def _check_dimension(dimension: int, type: ir.ShapedType) -> None:
    if not 0 <= dimension < type.rank:
        raise Invalid(f"has dimension {dimension}, which is out of bounds for '{type}'")


def _check_body(body: Block, arguments: Sequence[Type], yielded: Type) -> None:
    check_arguments(body, "elements that it is given", arguments)
    check_same_types("yielded values", types_of(body.terminator.operands), "expected value", [yielded])


def _check_combiner(body: Block, operands: Sequence[Value[ir.ShapedType]]) -> None:
    first, *others = (operand.type.element for operand in operands)
    if stranger := next((other for other in others if other is not first), None):
        raise Invalid(f"expected one element type, but has '{first}' and '{stranger}'")
    _check_body(body, [first, first], first)


class ScanOp(TMTensorOp, name="tm_tensor.scan"):
    """Running totals along a dimension, and the last of them. An exclusive scan starts from its second out."""

    dimension: Property[int]
    inclusive: Property[bool]
    body: SingleBlock = field(terminator=YieldOp)
    syntax = f"`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict {_OPERANDS} $body {_RESULTS}"

    def verify(self) -> None:
        self.check_operands([1], 2)
        source, dimension = self.inputs[0].type, self.dimension
        _check_dimension(dimension, source)
        _check_shape("an output", self.inits[0], source.shape)
        _check_shape("an accumulator", self.inits[1], source.shape[:dimension] + source.shape[dimension + 1 :])

    def verify_regions(self) -> None:
        _check_combiner(self.body, [*self.inputs, *self.inits])


class SortOp(TMTensorOp, name="tm_tensor.sort"):
    """Sort the outs together along a dimension. Given two elements of each, the body says if they are in order."""

    dimension: Property[int]
    body: SingleBlock = field(terminator=YieldOp)
    syntax = f"attr-dict `dimension` `(` $dimension `)` {_OPERANDS} $body {_RESULTS}"

    def verify(self) -> None:
        self.check_operands([0], len(self.inits) or 1)
        _check_dimension(self.dimension, self.inits[0].type)
        for init in self.inits:
            _check_shape("outs", init, self.inits[0].type.shape)

    def verify_regions(self) -> None:
        _check_body(self.body, [init.type.element for init in self.inits for _ in range(2)], ir.i1)


class TopkOp(TMTensorOp, name="tm_tensor.topk"):
    """The best of the values in the ins and outs, with their indices. The body says if one beats another."""

    dimension: Property[int]
    body: SingleBlock = field(terminator=YieldOp)
    syntax = SortOp.syntax

    def verify(self) -> None:
        self.check_operands([1, 2], 2)
        values, best, dimension = self.inputs[0].type, self.inits[0].type, self.dimension
        _check_dimension(dimension, values)
        _check_shape("best values", self.inits[0], (*values.shape[:dimension], None, *values.shape[dimension + 1 :]))
        if values.element is not best.element:
            raise Invalid(f"expected one element type, but has '{values.element}' and '{best.element}'")
        for given, *listed in (self.inputs, self.inits):
            for indices in listed:
                _check_shape("indices", indices, given.type.shape)
                if indices.type.element is not ir.i32:
                    raise Invalid(f"expected indices of type 'i32', but got '{indices.type}'")

    def verify_regions(self) -> None:
        _check_body(self.body, [self.inputs[0].type.element] * 2, ir.i1)


class ScatterOp(TMTensorOp, name="tm_tensor.scatter"):
    """Combine each slice of the first in into the out, at the indices in that row of the second."""

    dimension_map: Property[I64Array]
    unique_indices: Property[bool] = field(default=True)
    body: SingleBlock = field(terminator=YieldOp)
    syntax = f"attr-dict `unique_indices` `(` $unique_indices `)` {_OPERANDS} $body {_RESULTS}"

    def verify(self) -> None:
        self.check_operands([2], 1)
        updates, indices, original = (operand.type for operand in (*self.inputs, *self.inits))
        dims = self.dimension_map
        if indices.rank != 2 or not isinstance(indices.element, ir.IntegerType) or indices.shape[1] != len(dims):
            raise Invalid(f"expected rows of {len(dims)} integers as its indices, but got '{indices}'")
        if len(set(dims)) != len(dims) or not all(0 <= dim < original.rank for dim in dims):
            raise Invalid(f"expected 'dimension_map' to name distinct dimensions of '{original}', but got {list(dims)}")
        if not updates.rank or not ir.shapes_compatible(updates.shape[:1], indices.shape[:1]):
            raise Invalid(f"expected one slice of '{updates}' for each row of '{indices}'")
        pairs = zip(reversed(updates.shape[1:]), reversed(original.shape), strict=False)
        is_too_large = any(size > extent for size, extent in pairs if size is not None and extent is not None)
        if is_too_large or not original.rank - len(dims) <= updates.rank - 1 <= original.rank:
            raise Invalid(f"the slices of '{updates}' do not fit '{original}'")

    def verify_regions(self) -> None:
        _check_combiner(self.body, [self.inputs[0], self.inits[0]])


class AttentionOp(TMTensorOp, name="tm_tensor.attention"):
    """`softmax(query @ key.T / sqrt(depth) + mask) @ value`. A mask of `i1` says which keys count."""

    syntax = f"attr-dict {_OPERANDS} {_RESULTS}"

    def verify(self) -> None:
        self.check_operands([3, 4], 1)
        query, key, value, *mask = self.inputs
        if query.type.rank < 2 or any(operand.type.rank != query.type.rank for operand in (*self.inputs, *self.inits)):
            raise Invalid("expected operands of one rank, which is at least 2")
        if not all(isinstance(each.type.element, ir.FloatType) for each in (query, key, value, *self.inits)):
            raise Invalid("expected floats in its query, key, value and output")
        *batch, queries, depth = query.type.shape
        keys, width = value.type.shape[-2:]
        _check_shape("a key", key, (*batch, keys, depth))
        _check_shape("a value", value, (*batch, keys, width))
        _check_shape("an output", self.inits[0], (*batch, queries, width))
        for given in mask:
            _check_shape("a mask", given, (*batch, queries, keys))
