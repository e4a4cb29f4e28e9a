"""A `tensor.extract` at all points at once."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import Size
from pyopt.dialects import arith, vector
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.tensor import build as tensors
from pyopt.dialects.vector import build as vectors
from pyopt.ir import Builder, TensorType, Value
from pyopt.passes.vectorize import transfers
from pyopt.passes.vectorize.space import Space, Varying


def read_box(space: Space, source: Value[TensorType], indices: Sequence[Varying]) -> Varying:
    """Each index is the same at all points, or counts up along a loop of its own."""
    offsets, extents, sizes = list[Size](), list[int](), list[Size]()
    for value, loops in indices:
        if loops:
            value = space.builder.insert(vector.ExtractOp(source=value, position=[0], result=ir.index)).result
        offsets.append(value)
        extents.append(space.extents[loops[0]] if loops else 1)
        sizes.append(space.sizes[loops[0]] if loops else 1)
    box = transfers.Box(offsets, extents, sizes, ends_with_base=False)
    elements = transfers.read_box(space, source, box, transfers.zero(space, source.type.element))
    return transfers.shaped(space, elements, tuple(loop for index in indices for loop in index.loops))


def gather(space: Space, source: Value[TensorType], indices: Sequence[Varying], active: Varying | None) -> Varying:
    """From a flat tensor: in more dimensions, the meaning of an offset would depend on the buffer's layout."""
    builder = space.builder
    offset, *inner = indices or [space.constant(0, ir.index)]
    for dim, index in enumerate(inner, 1):
        size = Varying(index_value(builder, tensors.size(builder, source, dim)))
        scaled = space.apply(lambda a, b: arith.MulIOp(lhs=a, rhs=b), offset, size)
        offset = space.apply(lambda a, b: arith.AddIOp(lhs=a, rhs=b), scaled, index)
    padding = Varying(transfers.zero(space, source.type.element))
    lanes, loops = space.joined([offset, active or space.constant(1, ir.i1), padding])
    offsets, mask, others = (vectors.shape_cast(builder, each, space.shape(loops) or [1]) for each in lanes)
    op = vector.GatherOp(
        base=_flattened(builder, source),
        offsets=[index_value(builder, 0)],
        indices=offsets,
        mask=mask,
        pass_thru=others,
    )
    return transfers.shaped(space, builder.insert(op).result, loops)


def _flattened(builder: Builder, source: Value[TensorType]) -> Value:
    """Where the tensor is defined, not in the loops of a tiling: on a strided buffer it becomes a copy."""
    with builder.after(source.producer) if source.producer else builder.at_start(source.block):
        if rank := source.type.rank:
            return tensors.collapse_runs(builder, source, [rank])
        return tensors.expand_shape(builder, source, [], [1])
