"""Tiled layouts: reading one from a chain of ops, and emitting the chains to and from it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import NamedTuple

from pyopt.decl.grouping import groups_of
from pyopt.dialects import linalg, tensor
from pyopt.dialects.tensor.build import cast, collapse_shape, expand_shape, ranked
from pyopt.index.affine import Constant
from pyopt.index.relayout import Exprs, inverse_order
from pyopt.ir import Shape, TensorType, Value
from pyopt.passes.data_tiling.editor import Editor
from pyopt.passes.transforms.relayout import is_relayout


class Axis(NamedTuple):
    """One step along it is `stride` steps along the plain dimension `dim`."""

    dim: int
    stride: int
    size: int | None
    """None for the axis that counts the tiles."""
    level: int
    """Its place among the axes of `dim`, most significant first."""


class Layout(NamedTuple):
    """What `pack`, `expand_shape` and `transpose` make of a plain tensor of that `rank`."""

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

    def may_pad(self, shape: Shape) -> bool:
        return any(self.tile(dim) > 1 and (size is None or size % self.tile(dim)) for dim, size in enumerate(shape))

    def for_operand(self, dims: Sequence[int | None]) -> Layout:
        """The layout of a tensor whose dimension i is dimension `dims[i]` of this one, or has size 1 if None."""
        kept = [position for position, axis in enumerate(self.expanded_axes) if axis.dim in dims]
        return Layout(
            len(dims),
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
    return tuple(plain[axis.dim].ceildiv(axis.stride) if axis.size is None else Constant(axis.size) for axis in axes)


def _static_shape(axes: Sequence[Axis], plain: Shape) -> Shape:
    counts = [None if (size := plain[axis.dim]) is None else -(-size // axis.stride) for axis in axes]
    return tuple(axis.size or count for axis, count in zip(axes, counts, strict=True))


class Unpacked(NamedTuple):
    """A plain tensor is the tensor `tiled`, taken out of `layout`."""

    tiled: Value
    layout: Layout
    unpack: linalg.UnPackOp


def read_chain(plain: Value) -> Unpacked | None:
    """Match transposes, `collapse_shape`, `unpack` and more transposes, of which only `unpack` must be there."""
    unpacked, dims = _before_transposes(plain)
    unpack = unpacked.producer
    if not isinstance(unpack, linalg.UnPackOp) or not is_relayout(unpack):
        return None
    pieces: list[tuple[int, ...]] = [(tile,) for tile in unpack.inner_tiles if isinstance(tile, int) and tile > 0]
    if len(pieces) < len(unpack.inner_tiles):
        return None
    rank, source = len(dims), unpack.source
    collapse = source.producer
    if isinstance(collapse, tensor.CollapseShapeOp) and is_relayout(collapse) and collapse.reassociation:
        sizes = collapse.src.type.shape[rank:]
        if all(len(group) == 1 for group in collapse.reassociation[:rank]) and None not in sizes:
            source = collapse.src
            pieces = [tuple(source.type.shape[dim] or 1 for dim in group) for group in collapse.reassociation[rank:]]
    tiled, permutation = _before_transposes(source)
    tiles = tuple(zip(unpack.inner_dims_pos, pieces, strict=True))
    return Unpacked(
        tiled, Layout(rank, unpack.outer_order, tiles, inverse_order(permutation)).for_operand(dims), unpack
    )


_MOST_TRANSPOSES = 16
"""Keeps the cost of reading every value of a long row of transposes linear."""


def _before_transposes(value: Value) -> tuple[Value, tuple[int, ...]]:
    """The value before a row of transposes, and their joint permutation."""
    dims = tuple(range(ranked(value).type.rank))
    for _ in range(_MOST_TRANSPOSES):
        if not isinstance(producer := value.producer, linalg.TransposeOp) or not is_relayout(producer):
            break
        value, dims = producer.input, tuple(producer.permutation[dim] for dim in dims)
    return value, dims


class _Stages:
    """The tensors between plain and tiled. A dimension that the layout leaves out is gone before `pack`."""

    def __init__(self, editor: Editor, layout: Layout, type: TensorType, shape: Exprs) -> None:
        self.editor = editor
        kept = sorted(layout.outer)
        starts = [0, *kept[1:], layout.rank] if kept else []
        self.unit_groups = [range(start, stop) for start, stop in pairwise(starts)]
        self.layout = layout = layout.for_operand(kept)
        self.type = TensorType(tuple(type.shape[dim] for dim in kept), type.element)
        self.shape = tuple(shape[dim] for dim in kept)
        self.packed = layout.expanded_axes[: len(kept)] + [Axis(dim, 1, layout.tile(dim), 1) for dim, _ in layout.tiles]
        self.groups = groups_of([1] * len(kept) + [len(sizes) for _, sizes in layout.tiles])
        self.is_expanded = len(self.packed) < len(layout.order)

    def type_of(self, axes: Sequence[Axis]) -> TensorType:
        return self.type.with_shape(_static_shape(axes, self.type.shape))

    def empty(self, axes: Sequence[Axis]) -> Value:
        return self.editor.sizes.empty(_shape(axes, self.shape), self.type_of(axes))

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
        axes = layout.expanded_axes
        value = expand_shape(
            editor, value, stages.groups, editor.sizes.mixed(_shape(axes, stages.shape), stages.type_of(axes))
        )
    return stages.transpose(value, layout.order, layout.axes)


def to_plain(editor: Editor, tiled: Value, layout: Layout, type: TensorType, shape: Exprs) -> Value:
    """The result has that `type` and `shape`."""
    stages = _Stages(editor, layout, type, shape)
    layout = stages.layout
    if layout.tiles:
        value = stages.transpose(tiled, inverse_order(layout.order), layout.expanded_axes)
        unpack = linalg.UnPackOp(
            source=collapse_shape(editor, value, stages.groups) if stages.is_expanded else value,
            dest=editor.sizes.empty(stages.shape, stages.type),
            outer_dims_perm=layout.outer,
            inner_dims_pos=stages.tile_dims,
            inner_tiles=stages.tile_sizes,
        )
        value = editor.insert(unpack).result
    else:
        value = stages.transpose(tiled, inverse_order([axis.dim for axis in layout.axes]), sorted(layout.axes))
    value = cast(editor, value, stages.type)
    if layout.rank < type.rank:
        value = expand_shape(editor, value, stages.unit_groups, editor.sizes.mixed(shape, type))
    return value
