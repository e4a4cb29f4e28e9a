"""The clean-ups of `linalg.pack` and `linalg.unpack`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.sizes import have_one_size
from pyopt.decl import constant_int
from pyopt.decl.slices import shape_of, with_constants
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, tensor
from pyopt.dialects.linalg.canonical.common import is_valid, replace_casting, stand_ins
from pyopt.dialects.tensor import build as tensors
from pyopt.dialects.tensor.build import before_cast
from pyopt.ir import Value
from pyopt.rewrite import Rewriter


def drop_unused_padding(op: linalg.PackOp, rewriter: Rewriter) -> None:
    if op.padding_value is not None and op.has_whole_tiles:
        rewriter.update(op, padding_value=None)


def make_tiles_static(op: linalg.PackingOp, rewriter: Rewriter) -> None:
    """Constant tile sizes, and what casts of the operands forget, go into the types."""
    source, dest = before_cast(op.source), before_cast(op.dest)
    is_pack, rank = isinstance(op, linalg.PackOp), op.unpacked.type.rank
    packed, unpacked = (dest.type, source.type) if is_pack else (source.type, dest.type)
    stated = zip(with_constants(op.inner_tiles, least=1), packed.shape[rank:], strict=True)
    tiles = tuple(tile if static is None else static for tile, static in stated)
    packed = packed.with_shape(packed.shape[:rank] + shape_of(tiles))
    types = (unpacked, packed) if is_pack else (packed, unpacked)
    if types == (op.source.type, op.dest.type):
        return

    def on(operands: Sequence[Value]) -> linalg.PackingOp:
        new = op.like([*operands, *op.operands[2:]], [types[1]])
        new.assign(inner_tiles=tiles)
        return new

    if is_valid(on(stand_ins(types))):
        new = rewriter.insert(on([tensors.cast(rewriter, source, types[0]), tensors.cast(rewriter, dest, types[1])]))
        replace_casting(op, new.results, rewriter)


def unpack_only_the_slice(op: linalg.UnPackOp, rewriter: Rewriter) -> None:
    """An unpack can leave out the end of its last tiles itself."""
    slice = op.result.users[0] if len(op.result.uses) == 1 else None
    if not isinstance(slice, tensor.ExtractSliceOp) or slice.dropped_dims or slice.parent is not op.parent:
        return
    tiles = dict(zip(op.inner_dims_pos, map(constant_int, op.inner_tiles), strict=True))
    for dim, (offset, size, stride) in enumerate(zip(*slice.box, strict=True)):
        tile, count = tiles.get(dim), op.source.type.shape[op.outer_order.index(dim)]
        ends_in_last_tile = isinstance(size, int) and tile and -(-size // tile) == count
        if (offset, stride) != (0, 1) or not (ends_in_last_tile or have_one_size(size, (op.dest, dim))):
            return
    rewriter.set_before(slice)
    dest = rewriter.clone(slice, {op.result: op.dest}).result
    operands = [op.source, dest, *op.operands[2:]]
    if not is_valid(op.like(operands, [dest.type])):
        raise Decline("the sizes of its slice contradict those of its source")
    rewriter.replace_with(slice, op.like(operands, [dest.type]))


PATTERNS = [drop_unused_padding, make_tiles_static, unpack_only_the_slice]
