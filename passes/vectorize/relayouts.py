"""Pad, pack and unpack as transfers. `extents` bound the padded or the packed tensor."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyopt.decl import constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, tensor
from pyopt.dialects.affine import build as indices
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap, Dim
from pyopt.ir import Builder, Value
from pyopt.passes.vectorize import transfers
from pyopt.passes.vectorize.space import Loops, Space, Style, Varying
from pyopt.passes.vectorize.transfers import Box


def vectorize_pad(op: tensor.PadOp, builder: Builder, extents: Sequence[int], style: Style) -> Value:
    if (padding := op.padding_value) is None:
        raise Decline("unsupported: the padding is not the same everywhere")
    if any((constant_int(amount) or 0) < 0 for amount in (*op.low, *op.high)):
        raise Decline("unsupported: a padding is negative")
    if padding.block is op.body and padding.producer is not None:
        padding = builder.clone(padding.producer).results[0]
    given, result = tensors.sizes(builder, op.source), op.result.type
    sizes = [
        static or index_value(builder, indices.apply(builder, Dim(0) + Dim(1) + Dim(2), parts))
        for static, *parts in zip(result.shape, op.low, given, op.high, strict=True)
    ]
    space, dest = Space(builder, sizes, extents, style), tensors.empty(builder, sizes, result.element)
    if all(constant_int(amount) == 0 for amount in op.low):
        padded = transfers.read_box(space, op.source, Box([0] * result.rank, extents, given), padding)
        written = transfers.write_box(space, padded, dest, Box.of(space))
    else:
        lanes = [size if isinstance(size, int) else extent for size, extent in zip(given, extents, strict=True)]
        written = transfers.write(space, Varying(padding), dest, AffineMap.identity(result.rank))
        inside = transfers.read_box(space, op.source, Box([0] * result.rank, lanes, given), padding)
        written = transfers.write_box(space, inside, written, Box(op.low, lanes, given, ends_with_base=False))
    return written


def vectorize_pack(op: linalg.PackOp, builder: Builder, extents: Sequence[int], style: Style) -> Value:
    space = Space(builder, tensors.sizes(builder, op.dest), extents, style)
    box, loops = _unpacked(op, op.source, space)
    plain = transfers.read_box(space, op.source, box, op.padding_value or transfers.zero(space, op.dest.type.element))
    return transfers.write(space, transfers.shaped(space, plain, loops), op.dest, AffineMap.identity(len(extents)))


def vectorize_unpack(op: linalg.PackingOp, builder: Builder, extents: Sequence[int], style: Style) -> Value:
    space = Space(builder, tensors.sizes(builder, op.source), extents, style)
    box, loops = _unpacked(op, op.dest, space)
    packed = transfers.read(space, op.source, AffineMap.identity(len(extents)))
    return transfers.write_box(space, space.spread(packed, loops), op.dest, box)


def _unpacked(op: linalg.PackingOp, plain: Value, space: Space) -> tuple[Box, Loops]:
    """The box of the plain tensor, and the dimensions of the packed one in the order that gives its elements."""
    groups = op.packed_dims
    if not space.partial.isdisjoint(range(len(groups), len(space.extents))):
        raise Decline("unsupported: the size of an inner tile is not static")
    box = Box([0] * len(groups), [prod(space.shape(group)) for group in groups], tensors.sizes(space.builder, plain))
    return box, tuple(dim for group in groups for dim in group if dim in space.loops)
