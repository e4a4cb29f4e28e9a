"""Turns an access to a slice of a tensor, or to a subview of a buffer, into one to the whole."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyopt.analysis.aliases import is_in_bounds
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Formula, IndexBounds, Op, Size, Term, ViewLike, constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, vector
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import index_value
from pyopt.index.affine import AffineMap
from pyopt.ir import Builder, Operation, Value
from pyopt.passes.transforms.transfers import access_at, dims_past_the_end

if TYPE_CHECKING:
    from pyopt.dialects import memref, tensor

    Slice = tensor.SliceOp | memref.SubViewOp


_MOST_VIEWS = 16
"""An access skips views one at a time, so a longer chain that is used at each link would take quadratic time."""


def check_depth(view: ViewLike) -> None:
    for _ in range(_MOST_VIEWS):
        if not isinstance(earlier := view.viewed.producer, ViewLike):
            return
        view = earlier
    raise Decline(f"not folded: it is more than {_MOST_VIEWS} views away from the whole")


def scaled(builder: Builder, index: Size, stride: Size) -> Size:
    """Inside an affine loop, a stride that varies could be no symbol of an `affine.apply`."""
    if constant_int(index) is None and constant_int(stride) is None:
        return builder.insert(arith.MulIOp(lhs=index_value(builder, index), rhs=index_value(builder, stride))).result
    return affine.multiply(builder, *((index, stride) if constant_int(index) is None else (stride, index)))


def indices_in_whole(builder: Builder, slice: Slice, indices: Sequence[Size]) -> list[Size]:
    found = list(slice.offsets)
    for dim, index in zip(slice.kept_dims, indices, strict=True):
        found[dim] = affine.add(builder, found[dim], scaled(builder, index, slice.strides[dim]))
    return found


def transfer_on_whole(builder: Builder, op: vector.TransferOp, slice: Slice, bounds: ValueBounds) -> Operation:
    """Emit the transfer that does to the whole what `op` does to the slice."""
    if (box := op.box) is None:
        raise Decline("not folded: its vector is scalable, or has another element type")
    kept = slice.kept_dims
    if any(size != 1 and constant_int(slice.strides[dim]) != 1 for dim, size in zip(kept, box.sizes, strict=True)):
        raise Decline("not folded: the slice has a stride along the vector")
    if not all(_ends_with_whole(op, dim, slice, bounds) for dim in dims_past_the_end(op, bounds)):
        raise Decline("not folded: the vector may reach past the end of the slice")
    map = op.permutation_map.compose(AffineMap.of_dims(len(slice.offsets), kept))
    pairs = zip(op.permutation_map.dim_positions, op.in_bounds, strict=True)
    in_bounds = tuple(is_promised or dim is None or is_in_bounds(op, bounds, dim) for dim, is_promised in pairs)
    indices = indices_in_whole(builder, slice, op.indices)
    return access_at(builder, op, slice.whole, indices, permutation_map=map, in_bounds=in_bounds)


def _ends_with_whole(op: vector.TransferOp, dim: int, slice: Slice, bounds: ValueBounds) -> bool:
    """Whether the lanes past the end of the slice are past that of the whole too, as in a ragged last tile."""
    outer, start = slice.kept_dims[dim], op.indices[dim]
    assert op.box is not None
    vector_end = Formula.sum([start, op.box.sizes[dim]])
    whole_end = Formula(lambda size, offset: size - offset, (slice.whole, outer), slice.offsets[outer])
    return (
        constant_int(slice.strides[outer]) == 1
        and bounds.proves_at_most(0, start)
        and all(
            bounds.proves_at_most(vector_end, size) or bounds.proves_at_most(whole_end, size)
            for size in alternatives(slice.sizes[outer])
        )
    )


def alternatives(size: Size) -> Sequence[Term]:
    """One of them is the size."""
    facts = size.producer.bounds_of_index(size) if isinstance(size, Value) and isinstance(size.producer, Op) else None
    return facts.one_of if isinstance(facts, IndexBounds) and facts.one_of else [size]
