"""Pack as a pad, an expansion and a transpose; unpack as their inverses."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.decl import Size, constant_int
from pyopt.decl.slices import shape_of
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.affine import build as indices
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.index.relayout import inverse_order
from pyopt.ir import Value
from pyopt.rewrite import Rewriter


class PackSteps(NamedTuple):
    padded: Value
    """The source itself, if its tiles are whole."""
    expanded: Value | None
    result: Value


class UnpackSteps(NamedTuple):
    transposed: Value | None
    collapsed: Value | None
    sliced: Value
    """The collapsed tensor itself, if there is nothing to cut off."""


def lower_pack(op: linalg.PackOp, rewriter: Rewriter, *, like_pad: bool = False) -> PackSteps:
    """With `like_pad`, a pack into a single tile that keeps the order is a pad and an insertion."""
    _check_plain(op)
    groups, order = op.packed_dims, _split_order(op)
    packed_sizes = tensors.sizes(rewriter, op.dest)
    padded = op.source
    if op.padding_value is not None and not op.has_whole_tiles:
        high: list[Size] = [0] * len(groups)
        shape = list(padded.type.shape)
        for dim in op.inner_dims_pos:
            total = indices.multiply(rewriter, *(packed_sizes[each] for each in groups[dim]))
            high[dim] = indices.subtract(rewriter, total, tensors.size(rewriter, padded, dim))
            shape[dim] = constant_int(total)
        padded = tensors.pad(rewriter, padded, [0] * len(high), high, op.padding_value, tuple(shape))
    if like_pad and _is_one_plain_tile(op):
        result = tensors.insert_slice(rewriter, padded, op.dest, [0] * len(order), packed_sizes)
        rewriter.replace(op, [result])
        return PackSteps(padded, None, result)
    sizes = [packed_sizes[dim] for dim in order]
    expanded = tensors.expand_runs(rewriter, padded, map(len, groups), sizes)
    transpose = linalg.TransposeOp(
        input=expanded, init=op.dest, permutation=inverse_order(order), result_tensors=[op.dest.type]
    )
    return PackSteps(padded, expanded, rewriter.replace_with(op, transpose).results[0])


def lower_unpack(op: linalg.UnPackOp, rewriter: Rewriter, *, like_unpad: bool = False) -> UnpackSteps:
    """With `like_unpad`, an unpack of a single tile that keeps the order is a slice."""
    _check_plain(op)
    if like_unpad and _is_one_plain_tile(op):
        rank = op.dest.type.rank
        box = [*[1] * rank, *tensors.sizes(rewriter, op.dest)]
        tile = tensors.extract_slice(rewriter, op.source, [0] * len(box), box, None, range(rank))
        rewriter.replace(op, [tile])
        return UnpackSteps(None, None, tile)
    transposed = structured.transpose(rewriter, op.source, _split_order(op))
    sliced = collapsed = tensors.collapse_runs(rewriter, transposed, map(len, op.packed_dims))
    sizes = tensors.sizes(rewriter, op.dest)
    if None in shape_of(sizes) or collapsed.type is not op.dest.type:
        sliced = tensors.extract_slice(rewriter, collapsed, [0] * len(sizes), sizes)
    rewriter.replace(op, [sliced])
    return UnpackSteps(transposed, collapsed, sliced)


def _check_plain(op: linalg.PackingOp) -> None:
    if op.source.type.encoding is not None or op.dest.type.encoding is not None:
        raise Decline("unsupported: an operand has an encoding")
    if 0 in op.source.type.shape or 0 in op.dest.type.shape:
        raise Decline("nothing to move: an operand has no elements")


def _is_one_plain_tile(op: linalg.PackingOp) -> bool:
    rank, shape = op.unpacked.type.rank, op.packed.type.shape
    return op.inner_dims_pos == tuple(range(rank)) and shape[:rank] == (1,) * rank and None not in shape


def _split_order(op: linalg.PackingOp) -> list[int]:
    """The dimensions of the packed tensor, with each tile right after its count."""
    return [dim for group in op.packed_dims for dim in group]
