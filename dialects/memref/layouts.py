"""The arithmetic of strided layouts: what a view's layout is, given its source's. None stands for `?`."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pyopt.decl import Size
from pyopt.decl.grouping import Groups
from pyopt.decl.slices import shape_of
from pyopt.diagnostics import Invalid
from pyopt.ir import MemRefType, StridedLayout


def _product(left: int | None, right: int | None) -> int | None:
    if left == 0 or right == 0:
        return 0
    return None if left is None or right is None else left * right


def layout_of(type: MemRefType) -> StridedLayout:
    if type.strided is None:
        raise Invalid(f"expected a strided layout, but got '{type}'")
    return type.strided


def is_identity(type: MemRefType) -> bool:
    """As in MLIR, the layout of one dense row counts as none."""
    return type.layout in (None, StridedLayout((1,), 0))


def metadata(type: MemRefType) -> tuple[int | None, ...]:
    """The offset, the sizes and the strides."""
    layout = layout_of(type)
    return layout.offset, *type.shape, *layout.strides


def subview_type(
    source: MemRefType,
    offsets: Sequence[Size],
    sizes: Sequence[Size],
    strides: Sequence[Size],
    dropped: Collection[int] = (),
) -> MemRefType:
    """The type of a subview that leaves out the dimensions `dropped`."""
    layout = layout_of(source)
    start = layout.offset
    for offset, stride in zip(shape_of(offsets), layout.strides, strict=True):
        skipped = _product(offset, stride)
        start = None if start is None or skipped is None else start + skipped
    shape, steps = shape_of(sizes), tuple(map(_product, layout.strides, shape_of(strides)))
    kept = [dim for dim in range(source.rank) if dim not in dropped]
    return source.replaced(
        shape=tuple(shape[dim] for dim in kept), layout=StridedLayout(tuple(steps[dim] for dim in kept), start)
    )


def dropped_strides(full: MemRefType, reduced: MemRefType) -> tuple[int, ...] | None:
    """The dimensions of size 1 that `reduced` lacks, told apart by their strides; None if it is not such a type."""
    wanted = list(zip(reduced.shape, layout_of(reduced).strides, strict=True))
    dropped: list[int] = []
    for dim, (size, stride) in enumerate(zip(full.shape, layout_of(full).strides, strict=True)):
        if wanted[dim - len(dropped) :][:1] != [(size, stride)]:
            if size != 1:
                return None
            dropped.append(dim)
    return tuple(dropped) if full.rank - len(dropped) == reduced.rank else None


def _is_identity(type: MemRefType) -> bool:
    """To MLIR `strided<[1]>` is the identity too, as its affine map is."""
    return type.layout is None or type.layout is StridedLayout((1,))


def expanded_type(source: MemRefType, groups: Groups, shape: Sequence[int | None]) -> MemRefType:
    if _is_identity(source):
        return source.replaced(shape=tuple(shape), layout=None)
    layout = layout_of(source)
    strides: list[int | None] = [1] * len(shape)
    for group, stride in zip(groups, layout.strides, strict=True):
        for dim in reversed(group):
            strides[dim], stride = stride, _product(stride, shape[dim])
    return source.replaced(shape=tuple(shape), layout=StridedLayout(tuple(strides), layout.offset))


def collapsed_type(source: MemRefType, groups: Groups, shape: Sequence[int | None]) -> MemRefType:
    """A dynamic stride or size is trusted to be contiguous."""
    if _is_identity(source):
        return source.replaced(shape=tuple(shape), layout=None)
    layout, sizes = layout_of(source), source.shape
    strides: list[int | None] = []
    for group in groups:
        innermost = next((dim for dim in reversed(group) if sizes[dim] != 1), group[0])
        # A dynamic size may be 1 at run time, and then its stride means nothing.
        stride = None if sizes[innermost] is None and innermost != group[0] else layout.strides[innermost]
        strides.append(stride)
        for dim in reversed(group[:-1]):
            stride = _product(stride, sizes[dim + 1])
            if sizes[dim] != 1 and stride is not None and layout.strides[dim] not in (None, stride):
                found = layout.strides[dim]
                raise Invalid(f"collapses non-contiguous dimensions: dimension {dim} has stride {found}, not {stride}")
    return source.replaced(shape=tuple(shape), layout=StridedLayout(tuple(strides), layout.offset))


def transposed_type(source: MemRefType, order: Sequence[int]) -> MemRefType:
    layout = layout_of(source)
    return source.replaced(
        shape=tuple(source.shape[dim] for dim in order),
        layout=StridedLayout(tuple(layout.strides[dim] for dim in order), layout.offset),
    )
