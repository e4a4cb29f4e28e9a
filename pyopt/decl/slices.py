"""What the slices of tensors and of buffers share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pyopt.decl.fields import Size
from pyopt.decl.interfaces import constant_int
from pyopt.decl.op import OUT_OF_BOUNDS, Op
from pyopt.diagnostics import Invalid
from pyopt.ir import Shape, ShapedType, Value
from pyopt.ir.types import format_size


class Box(NamedTuple):
    """Each list has an entry for each dimension of the whole."""

    offsets: Sequence[Size]
    sizes: Sequence[Size]
    strides: Sequence[Size]

    @staticmethod
    def of_element(indices: Sequence[Size]) -> Box:
        return Box(indices, (1,) * len(indices), (1,) * len(indices))


class Subset(Op):
    """Takes, reads or writes only a strided box of the tensor or buffer `whole`."""

    @property
    def whole(self) -> Value[Any]:
        raise NotImplementedError

    @property
    def box(self) -> Box | None:
        """None if no box describes it. The op may leave elements out, such as those under a mask."""
        raise NotImplementedError

    def speculation_hazard(self) -> str | None:
        return OUT_OF_BOUNDS


class SubsetInsertion(Subset):
    """Replaces all of the box by the tensor `part`, and reads only the rest of `whole`."""

    @property
    def part(self) -> Value[Any]:
        raise NotImplementedError


def shape_of(sizes: Iterable[Size]) -> Shape:
    """The shape that has `?` for each size that is a value."""
    return tuple([size if isinstance(size, int) else None for size in sizes])


def static_result_shape(op: Op) -> Shape:
    """For `field(derive=...)`: an `output_shape`."""
    type = op.results[0].type
    if not isinstance(type, ShapedType) or not type.is_static:
        raise TypeError(f"{op.__class__.__name__}() needs 'output_shape', since '{type}' is not static")
    return type.shape


def shape_text(shape: Iterable[int | None]) -> str:
    return f"[{', '.join(map(format_size, shape))}]"


def with_constants(sizes: Iterable[Size], least: int = 0) -> tuple[Size, ...]:
    """Numbers in place of the constant values. One below `least` stays a value, where the verifier lets it be."""
    return tuple([size if (known := constant_int(size)) is None or known < least else known for size in sizes])


def same_sizes(first: Sequence[Size], second: Sequence[Size]) -> bool:
    """Whether the two lists are known to be equal."""
    return with_constants(first) == with_constants(second)


def dropped_dims(full: Shape, reduced: Shape) -> tuple[int, ...] | None:
    """The dimensions of size 1 that `reduced` leaves out of `full`; None if it differs in any other way."""
    dropped: list[int] = []
    for dim, size in enumerate(full):
        kept = dim - len(dropped)
        if kept >= len(reduced) or reduced[kept] != size:
            if size != 1:
                return None
            dropped.append(dim)
    return tuple(dropped) if len(full) - len(dropped) == len(reduced) else None


def check_slice(shape: Shape, offsets: Sequence[Size], sizes: Sequence[Size], strides: Sequence[Size]) -> None:
    """For verifiers: one entry for each dimension, and a box that lies inside `shape` as far as it is static."""
    for noun, entries in (("offset", offsets), ("size", sizes), ("stride", strides)):
        if len(entries) != len(shape):
            raise Invalid(f"expected {len(shape)} {noun} values, got {len(entries)}")
        for entry in entries:
            if noun != "stride" and isinstance(entry, int) and entry < 0:
                raise Invalid(f"expected {noun}s to be non-negative, but got {entry}")
    if fault := out_of_bounds(shape, offsets, sizes, strides):
        raise Invalid(fault)


def out_of_bounds(shape: Shape, offsets: Sequence[Size], sizes: Sequence[Size], strides: Sequence[Size]) -> str:
    """Why the verifier would refuse this box, or nothing if it would not."""
    for dim, (extent, offset, size, stride) in enumerate(zip(shape, offsets, sizes, strides, strict=True)):
        if extent is None or not isinstance(offset, int):
            continue
        if offset >= extent:
            return f"offset {dim} is out-of-bounds: {offset} >= {extent}"
        if isinstance(size, int) and isinstance(stride, int) and (last := offset + (size - 1) * stride) >= extent:
            return f"slice along dimension {dim} runs out-of-bounds: {last} >= {extent}"
    return ""
