"""Moving `pack` above a reshape, and `unpack` below one. The reshape then regroups the dimensions that count tiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from pyopt.decl import Size, constant_int
from pyopt.decl.grouping import Groups, groups_of
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, tensor
from pyopt.dialects.linalg.packing import packed_shape
from pyopt.dialects.tensor.build import cast, collapse_shape, expand_shape, ranked
from pyopt.index.relayout import Exprs, Relayout
from pyopt.ir import Shape, TensorType, Value
from pyopt.passes.data_tiling.editor import Editor, real_users
from pyopt.passes.data_tiling.layout import is_about_added_dim
from pyopt.passes.transforms.relayout import is_relayout

PackingT = TypeVar("PackingT", bound=linalg.PackingOp)


class _Tiling(NamedTuple):
    """The fields of a pack or an unpack."""

    outer: tuple[int, ...]
    dims: tuple[int, ...]
    tiles: Sequence[Size]

    def packed_type(self, plain: TensorType) -> TensorType:
        return plain.with_shape(packed_shape(plain.shape, self.dims, self.tiles, self.outer))

    def packed_shape(self, plain: Value, editor: Editor) -> Exprs:
        tiles = list(zip(self.dims, map(editor.sizes.extent, self.tiles), strict=True))
        return Relayout.of(editor.sizes.shape(plain)).pack(self.outer, tiles).shape


def raise_pack(op: linalg.PackOp, editor: Editor) -> list[linalg.PackOp]:
    """Returns the new pack, if a reshape comes before this one."""
    reshape = op.source.producer
    if not isinstance(reshape, tensor.GroupingOp) or not _may_swap(op, reshape):
        return []
    own, moved, groups = _tilings(op, reshape)
    editor.bypass_dims(op.source)
    dest = editor.sizes.empty(moved.packed_shape(reshape.src, editor), moved.packed_type(reshape.src.type))
    pack = _retiled(op, reshape.src, dest, moved, editor)
    shape, type = own.packed_shape(op.source, editor), own.packed_type(op.source.type)
    editor.replace(
        op, [cast(editor, _regrouped(reshape, pack.results[0], groups, shape, type, editor), op.result.type)]
    )
    editor.erase(reshape)
    return [pack]


def sink_unpack(reshape: tensor.GroupingOp, editor: Editor) -> None:
    op, plain = reshape.src.producer, reshape.result
    if not isinstance(op, linalg.UnPackOp) or not _may_swap(op, reshape):
        return
    own, moved, groups = _tilings(op, reshape)
    editor.bypass_dims(op.result)
    shape, type = moved.packed_shape(plain, editor), moved.packed_type(plain.type)
    tiled = _regrouped(reshape, cast(editor, op.source, own.packed_type(op.result.type)), groups, shape, type, editor)
    dest = editor.sizes.empty(editor.sizes.shape(plain), plain.type)
    editor.replace(reshape, _retiled(op, tiled, dest, moved, editor).results)
    editor.erase(op)


def _is_on_fine_side(op: linalg.PackingOp, reshape: tensor.GroupingOp) -> bool:
    return isinstance(op, linalg.PackOp) == isinstance(reshape, tensor.ExpandShapeOp)


def _may_swap(op: linalg.PackingOp, reshape: tensor.GroupingOp) -> bool:
    """False if there is nothing to gain, as for the reshape that makes a matrix of a vector. May decline."""
    if not is_relayout(op) or not is_relayout(reshape) or not reshape.reassociation or op.parent is not reshape.parent:
        return False
    if _is_on_fine_side(op, reshape) and is_about_added_dim(reshape) and reshape.coarse.rank in op.inner_dims_pos:
        return False
    if len(real_users(op.unpacked)) > 1:
        raise _declined(op, "the tensor between them has other users")
    return True


def _declined(op: linalg.PackingOp, reason: str) -> Decline:
    return Decline(f"{op.name} does not pass the reshape: {reason}")


def _tilings(op: linalg.PackingOp, reshape: tensor.GroupingOp) -> tuple[_Tiling, _Tiling, Groups]:
    """That of `op`, the equal one on the other side of the reshape, and the groups between the two packed tensors."""
    own, groups, shape = (
        _Tiling(op.outer_order, op.inner_dims_pos, op.inner_tiles),
        reshape.reassociation,
        reshape.fine.shape,
    )
    if _is_on_fine_side(op, reshape):
        group_of = {dim: number for number, group in enumerate(groups) for dim in group}
        outer = tuple(dict.fromkeys(group_of[dim] for dim in own.outer))
        fine, coarse = own, _Tiling(outer, tuple(group_of[dim] for dim in own.dims), own.tiles)
    else:
        dims = tuple(_innermost(groups[dim], shape) for dim in own.dims)
        fine, coarse = _Tiling(_spread(own.outer, groups), dims, own.tiles), own
    if len(set(coarse.dims)) < len(coarse.dims):
        raise _declined(op, "two tiled dimensions would become one")
    if fine.outer != _spread(coarse.outer, groups):
        raise _declined(op, "outer_dims_perm does not keep the dimensions of a group together and in order")
    for dim, number, tile in zip(fine.dims, coarse.dims, map(constant_int, own.tiles), strict=True):
        wide, size = [each for each in groups[number] if shape[each] != 1], shape[dim]
        if any(each > dim for each in wide):
            raise _declined(op, f"the tiled dimension {dim} is not the innermost of its group")
        if any(each < dim for each in wide) and (size is None or not tile or size % tile):
            raise _declined(op, f"the tile is not known to divide dimension {dim} of the expanded tensor")
    lengths = [*(len(groups[dim]) for dim in coarse.outer), *[1] * len(own.tiles)]
    return own, coarse if own is fine else fine, groups_of(lengths)


def _innermost(group: Sequence[int], shape: Shape) -> int:
    return max((dim for dim in group if shape[dim] != 1), default=group[-1])


def _spread(order: Sequence[int], groups: Groups) -> tuple[int, ...]:
    return tuple(dim for number in order for dim in groups[number])


def _regrouped(
    reshape: tensor.GroupingOp, tiled: Value, groups: Groups, shape: Exprs, type: TensorType, editor: Editor
) -> Value:
    if isinstance(reshape, tensor.CollapseShapeOp):
        return collapse_shape(editor, tiled, groups)
    return expand_shape(editor, tiled, groups, editor.sizes.mixed(shape, type))


def _retiled(op: PackingT, source: Value, dest: Value, tiling: _Tiling, editor: Editor) -> PackingT:
    new = op.like([source, dest, *op.operands[2:]], [ranked(dest).type])
    is_permuted = list(tiling.outer) != sorted(tiling.outer)
    new.assign(outer_dims_perm=tiling.outer if is_permuted else (), inner_dims_pos=tiling.dims)
    editor.report.count("packs and unpacks moved through reshapes")
    return editor.insert(new)
