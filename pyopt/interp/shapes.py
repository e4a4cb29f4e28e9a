"""The run-time checks on sizes that tensors and memrefs share."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyopt import ir
from pyopt.interp.array import Array, Ints, Trap, UndefinedUse, check_static_sizes, format_sizes

Groups = Sequence[Sequence[int]]


def check_type(shape: Sequence[int], type: ir.Type) -> None:
    if isinstance(type, ir.ShapedType):
        check_static_sizes(shape, type.shape)


def size_of(shape: Ints, dim: int) -> Array:
    if not 0 <= dim < len(shape):
        raise Trap(f"dimension {dim} is out of bounds for a value of rank {len(shape)}")
    return Array.index(shape[dim])


def collapsed(shape: Ints, groups: Groups) -> Ints:
    sizes = tuple(prod([shape[dim] for dim in group]) for group in groups)
    if not groups and prod(shape) != 1:
        raise Trap(f"the sizes disagree: {format_sizes(shape)} is not one element")
    return sizes


def check_expansion(coarse: Ints, fine: Ints, groups: Groups) -> None:
    if collapsed(fine, groups) != coarse or min(fine, default=0) < 0:
        raise Trap(f"the sizes disagree: {format_sizes(coarse)} does not split into {format_sizes(fine)}")


def reshaped(shape: Ints, sizes: Array, type: ir.Type) -> Ints:
    """The shape that the elements of `sizes` give to a value."""
    if sizes.mask.any():
        raise UndefinedUse("a size")
    wanted = tuple(map(int, sizes.data))
    if prod(wanted) != prod(shape) or min(wanted, default=0) < 0:
        raise Trap(f"the sizes disagree: {format_sizes(shape)} cannot be reshaped to {format_sizes(wanted)}")
    check_type(wanted, type)
    return wanted
