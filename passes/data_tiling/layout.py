"""Tiled layouts: reading one from a chain of ops, and emitting the chains to and from it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import NamedTuple

from pyopt.decl.grouping import Groups, groups_of
from pyopt.dialects import linalg, tensor
from pyopt.dialects.tensor.build import cast, collapse_shape, expand_shape, ranked
from pyopt.index.affine import Constant
from pyopt.index.relayout import Exprs, inverse_order
from pyopt.ir import Shape, TensorType, Value
from pyopt.passes.data_tiling.editor import Editor
from pyopt.passes.transforms.relayout import is_relayout, permutation_of


class Axis(NamedTuple):
    """One step along it is `stride` steps along the plain dimension `dim`."""

    dim: int
    stride: int
    size: int | None
    """None for the axis that counts the tiles."""
    level: int
    """Its place among the axes of `dim`, most significant first."""


class Layout(NamedTuple):
    """What `pack`, `expand_shape` and `transpose` make of a plain tensor of that `rank`.

    A vector is multiplied as a matrix. Its layout also has the dimension `rank`, of size 1, which is added first.
    """

    rank: int
    outer: tuple[int, ...]
    """The dimensions, in the order in which `pack` counts their tiles. Any other has size 1 and is left out."""
    tiles: tuple[tuple[int, tuple[int, ...]], ...]
    """Each tiled dimension, with the sizes that its tile is expanded to."""
    order: tuple[int, ...]
    """The permutation of the expanded axes."""

    def tile(self, dim: int) -> int:
        return prod(dict(self.tiles).get(dim, ()))

    @property
    def kept_dims(self) -> list[int]:
        """The dimensions of the plain tensor that are not left out."""
        return sorted(set(self.outer) - {self.rank})

    @property
    def expanded_axes(self) -> list[Axis]:
        axes = [Axis(dim, self.tile(dim), None, 0) for dim in self.outer]
        for dim, sizes in self.tiles:
            axes += [Axis(dim, prod(sizes[level:]), size, level) for level, size in enumerate(sizes, 1)]
        return axes

    @property
    def axes(self) -> list[Axis]:
        """As they are stored. Layouts with equal axes are the same, however their chains differ."""
        expanded = self.expanded_axes
        return [expanded[position] for position in self.order]

    def padded_dims(self, shape: Shape) -> list[int]:
        """Those whose tiles may reach past the plain tensor."""
        sizes = enumerate((*shape, 1))
        return [dim for dim, size in sizes if self.tile(dim) > 1 and (size is None or size % self.tile(dim))]

    def may_pad(self, shape: Shape) -> bool:
        return bool(self.padded_dims(shape))

    def shared_dims(self, dims: Sequence[int | None]) -> Sequence[int | None]:
        """A tensor that has all the others has the added dimension too."""
        return (*dims, self.rank) if set(self.kept_dims) <= set(dims) else dims

    def for_operand(self, dims: Sequence[int | None]) -> Layout:
        """The layout of a tensor whose dimension i is dimension `dims[i]` of this one, or has size 1 if None."""
        rank, dims = len(dims), self.shared_dims(dims)
        kept = [position for position, axis in enumerate(self.expanded_axes) if axis.dim in dims]
        return Layout(
            rank,
            tuple(dims.index(dim) for dim in self.outer if dim in dims),
            tuple((dims.index(dim), sizes) for dim, sizes in self.tiles if dim in dims),
            tuple(kept.index(position) for position in self.order if position in kept),
        )

    def tiled_type(self, plain: TensorType) -> TensorType:
        return TensorType(_static_shape(self.axes, plain.shape), plain.element)

    def tiled_shape(self, plain: Exprs) -> Exprs:
        return _shape(self.axes, plain)


def same_layout(one: Layout | None, other: Layout | None) -> bool:
    return one is other or (one is not None and other is not None and one.axes == other.axes)


def _shape(axes: Sequence[Axis], plain: Exprs) -> Exprs:
    sizes = (*plain, Constant(1))
    return tuple(sizes[axis.dim].ceildiv(axis.stride) if axis.size is None else Constant(axis.size) for axis in axes)


def _static_shape(axes: Sequence[Axis], plain: Shape) -> Shape:
    counts = [None if (size := (*plain, 1)[axis.dim]) is None else -(-size // axis.stride) for axis in axes]
    return tuple(axis.size or count for axis, count in zip(axes, counts, strict=True))


class Unpacked(NamedTuple):
    """A plain tensor is the tensor `tiled`, taken out of `layout`."""

    tiled: Value
    layout: Layout
    unpack: linalg.UnPackOp


def read_chain(plain: Value) -> Unpacked | None:
    """Match transposes, `collapse_shape`, `unpack`, the drop of an added dimension, and more transposes.

    Only `unpack` must be there.
    """
    unpacked, dims = _before_transposes(plain)
    unpack = unpacked.producer
    if isinstance(unpack, tensor.CollapseShapeOp) and is_about_added_dim(unpack):
        unpack = unpack.src.producer
    if not isinstance(unpack, linalg.UnPackOp) or not is_relayout(unpack):
        return None
    pieces: list[tuple[int, ...]] = [(tile,) for tile in unpack.inner_tiles if isinstance(tile, int) and tile > 0]
    if len(pieces) < len(unpack.inner_tiles):
        return None
    rank, source = len(unpack.outer_order), unpack.source
    collapse = source.producer
    if isinstance(collapse, tensor.CollapseShapeOp) and is_relayout(collapse) and collapse.reassociation:
        sizes = collapse.src.type.shape[rank:]
        if all(len(group) == 1 for group in collapse.reassociation[:rank]) and None not in sizes:
            source = collapse.src
            pieces = [tuple(source.type.shape[dim] or 1 for dim in group) for group in collapse.reassociation[rank:]]
    tiled, permutation = _before_transposes(source)
    tiles = tuple(zip(unpack.inner_dims_pos, pieces, strict=True))
    layout = Layout(len(dims), unpack.outer_order, tiles, inverse_order(permutation))
    return Unpacked(tiled, layout.for_operand(dims), unpack)


def _adding_groups(rank: int) -> Groups:
    """Those of the reshape between a tensor of that rank and one with a last dimension of size 1."""
    return groups_of([*[1] * (rank - 1), 2])


def is_about_added_dim(op: tensor.GroupingOp) -> bool:
    """Whether it only adds or drops a last dimension of size 1."""
    return is_relayout(op) and op.reassociation == _adding_groups(op.coarse.rank) and op.fine.shape[-1] == 1


_MOST_TRANSPOSES = 16
"""Keeps the cost of reading every value of a long row of transposes linear."""


def _before_transposes(value: Value) -> tuple[Value, tuple[int, ...]]:
    """The value before a row of transposes, and their joint permutation."""
    dims = tuple(range(ranked(value).type.rank))
    for _ in range(_MOST_TRANSPOSES):
        if not isinstance(producer := value.producer, linalg.StructuredOp) or not is_relayout(producer):
            break
        value, dims = producer.inputs[0], tuple(permutation_of(producer)[dim] for dim in dims)
    return value, dims


class _Stages:
    """The tensors between plain and tiled. Dimensions of size 1 are left out, or added, before `pack`."""

    def __init__(self, editor: Editor, layout: Layout, type: TensorType, shape: Exprs) -> None:
        self.editor = editor
        kept = layout.kept_dims
        starts = [0, *kept[1:], layout.rank] if kept else []
        self.unit_groups = [range(start, stop) for start, stop in pairwise(starts)]
        self.layout = layout = layout.for_operand(kept)
        self.type = TensorType(tuple(type.shape[dim] for dim in kept), type.element)
        self.shape = tuple(shape[dim] for dim in kept)
        rank = len(layout.outer)
        self.unpacked = [Axis(dim, 1, None, 0) for dim in range(rank)]
        self.has_added_dim = rank > len(kept)
        self.packed = layout.expanded_axes[:rank] + [Axis(dim, 1, layout.tile(dim), 1) for dim, _ in layout.tiles]
        self.groups = groups_of([1] * rank + [len(sizes) for _, sizes in layout.tiles])
        self.is_expanded = len(self.packed) < len(layout.order)

    def type_of(self, axes: Sequence[Axis]) -> TensorType:
        return self.type.with_shape(_static_shape(axes, self.type.shape))

    def empty(self, axes: Sequence[Axis]) -> Value:
        return self.editor.sizes.empty(_shape(axes, self.shape), self.type_of(axes))

    def expand(self, value: Value, groups: Groups, axes: Sequence[Axis]) -> Value:
        """`axes` are those of the result."""
        sizes = self.editor.sizes.mixed(_shape(axes, self.shape), self.type_of(axes))
        return expand_shape(self.editor, value, groups, sizes)

    def transpose(self, value: Value, permutation: Sequence[int], axes: Sequence[Axis]) -> Value:
        """`axes` are those of the result."""
        if list(permutation) == sorted(permutation):
            return value
        type = ranked(value).type
        type = type.with_shape(type.shape[dim] for dim in permutation)
        init = self.editor.sizes.empty(_shape(axes, self.shape), type)
        op = linalg.TransposeOp(input=value, init=init, permutation=tuple(permutation), result_tensors=[type])
        return self.editor.insert(op).results[0]

    @property
    def tile_dims(self) -> tuple[int, ...]:
        return tuple(dim for dim, _ in self.layout.tiles)

    @property
    def tile_sizes(self) -> list[int]:
        return list(map(self.layout.tile, self.tile_dims))


def to_tiled(editor: Editor, plain: Value, layout: Layout, shape: Exprs) -> Value:
    """`shape` is that of `plain`. The padding is zero."""
    stages = _Stages(editor, layout, ranked(plain).type, shape)
    value = plain if stages.layout.rank == layout.rank else collapse_shape(editor, plain, stages.unit_groups)
    layout = stages.layout
    if stages.has_added_dim:
        value = stages.expand(value, _adding_groups(layout.rank), stages.unpacked)
    if not layout.tiles:
        return stages.transpose(value, [axis.dim for axis in layout.axes], layout.axes)
    pack = linalg.PackOp(
        source=value,
        padding_value=editor.sizes.constant(0, stages.type.element),
        dest=stages.empty(stages.packed),
        outer_dims_perm=layout.outer,
        inner_dims_pos=stages.tile_dims,
        inner_tiles=stages.tile_sizes,
    )
    value = editor.insert(pack).result
    if stages.is_expanded:
        value = stages.expand(value, stages.groups, layout.expanded_axes)
    return stages.transpose(value, layout.order, layout.axes)


def to_plain(editor: Editor, tiled: Value, layout: Layout, type: TensorType, shape: Exprs) -> Value:
    """The result has that `type` and `shape`."""
    stages = _Stages(editor, layout, type, shape)
    layout = stages.layout
    if layout.tiles:
        value = stages.transpose(tiled, inverse_order(layout.order), layout.expanded_axes)
        unpack = linalg.UnPackOp(
            source=collapse_shape(editor, value, stages.groups) if stages.is_expanded else value,
            dest=stages.empty(stages.unpacked),
            outer_dims_perm=layout.outer,
            inner_dims_pos=stages.tile_dims,
            inner_tiles=stages.tile_sizes,
        )
        value = editor.insert(unpack).result
    else:
        value = stages.transpose(tiled, inverse_order([axis.dim for axis in layout.axes]), sorted(layout.axes))
    if stages.has_added_dim:
        value = collapse_shape(editor, value, _adding_groups(layout.rank))
    value = cast(editor, value, stages.type)
    if layout.rank < type.rank:
        value = expand_shape(editor, value, stages.unit_groups, editor.sizes.mixed(shape, type))
    return value
