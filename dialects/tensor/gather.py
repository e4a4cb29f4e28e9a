"""Ops that read or write slices at a list of coordinates."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from pyopt.decl import (
    Constants,
    Constraint,
    Flag,
    Folded,
    I64Array,
    Operand,
    Property,
    Pure,
    Result,
    Term,
    field,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.tensor.ops import splat_element, splat_of
from pyopt.dialects.tensor.reshapes import holds_indices
from pyopt.ir import TensorType, Value

IndexTensor = Annotated[TensorType, Constraint("ranked tensor of signless integer or index values", holds_indices)]


def _check_slices(dims: Sequence[int], whole: TensorType, indices: TensorType, slices: TensorType) -> None:
    """`slices` holds one slice of `whole` for each row of `indices`, with or without the dimensions `dims`."""
    if not dims or any(a >= b for a, b in pairwise([-1, *dims, whole.rank])):
        raise Invalid(f"expected some dimensions of '{whole}' in increasing order, but found {list(dims)}")
    if indices.shape[-1:] != (len(dims),):
        raise Invalid(f"expected the last dimension of the indices to be {len(dims)}, but found '{indices}'")
    full, reduced = (
        whole.with_shape([*indices.shape[:-1], *sizes])
        for sizes in (
            [1 if dim in dims else size for dim, size in enumerate(whole.shape)],
            [size for dim, size in enumerate(whole.shape) if dim not in dims],
        )
    )
    if slices not in (full, reduced):
        raise Invalid(f"expected the slices to have type '{full}' or '{reduced}', but found '{slices}'")


class GatherOp(Pure, name="tensor.gather"):
    """Collect the slices of `source` whose coordinates in `gather_dims` are the rows of `indices`."""

    source: Operand[TensorType]
    indices: Operand[IndexTensor]
    gather_dims: Property[I64Array]
    unique: Property[Flag] = field(default=False)
    result: Result[TensorType] = field(ssa_name="gather")
    syntax = """$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? attr-dict
        `:` functional-type(operands, results)"""

    def verify(self) -> None:
        _check_slices(self.gather_dims, self.source.type, self.indices.type, self.result.type)

    def fold(self, constants: Constants) -> Folded | None:
        return splat_of(self.result.type, splat_element(constants[0]))


class ScatterOp(Pure, name="tensor.scatter"):
    """`dest` with the slices of `source` put where the rows of `indices` say, in `scatter_dims`."""

    source: Operand[TensorType]
    dest: Operand[TensorType]
    indices: Operand[IndexTensor]
    scatter_dims: Property[I64Array]
    unique: Property[Flag] = field(default=False)
    result: Result[TensorType] = field(ssa_name="scatter")
    syntax = """$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` (`unique` $unique^)?
        attr-dict `:` functional-type(operands, results)"""

    def verify(self) -> None:
        _check_slices(self.scatter_dims, self.dest.type, self.indices.type, self.source.type)
        if not self.unique:
            raise Invalid("requires 'unique' attribute to be set")

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.dest, dim
