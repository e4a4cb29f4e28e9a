"""What the reshapes of tensors and of buffers share: each coarse dimension is a group of adjacent fine ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import accumulate, pairwise
from math import prod
from operator import mul
from typing import Any

from pyopt.decl.bounds import Formula, Term
from pyopt.decl.slices import shape_text
from pyopt.diagnostics import Invalid
from pyopt.index.affine import Constant
from pyopt.ir import Shape, ShapedType, Value
from pyopt.ir.types import format_size

Groups = tuple[tuple[int, ...], ...]


def groups_of(lengths: Iterable[int]) -> Groups:
    """Consecutive groups of the given lengths."""
    return tuple(tuple(range(start, end)) for start, end in pairwise(accumulate(lengths, initial=0)))


def collapsed_shape(fine: Shape, groups: Sequence[Sequence[int]]) -> Shape:
    members = ([fine[dim] for dim in group] for group in groups)
    return tuple(None if None in sizes else prod(size or 0 for size in sizes) for sizes in members)


def compose_groups(outer: Groups, inner: Groups) -> Groups:
    """The groups of two steps in one: `outer` groups the dimensions that `inner` makes by grouping."""
    return tuple(tuple(dim for middle in group for dim in inner[middle]) for group in outer)


def find_groups(coarse: Sequence[Any], fine: Sequence[Any]) -> Groups | None:
    """How the numbers or extents `fine` collapse to `coarse`, if so. A dimension of size 1 joins the next group."""
    if not coarse:
        return () if all(size == 1 for size in fine) else None
    lengths, at = [], 0
    for size in coarse:
        start, product = at, 1
        while at < len(fine) and (at == start or product != size):
            product *= fine[at]
            at += 1
        if at == start or product != size:
            return None
        lengths.append(at - start)
    lengths[-1] += len(fine) - at
    return groups_of(lengths) if all(size == 1 for size in fine[at:]) else None


@cache
def check_grouping(groups: Groups, *, coarse: ShapedType, fine: ShapedType) -> None:
    """For verifiers: `fine` collapses to `coarse`."""
    if fine.rank < coarse.rank:
        raise Invalid(f"expected the expanded type '{fine}' to have at least the rank of the collapsed '{coarse}'")
    if len(groups) != coarse.rank:
        raise Invalid(f"expected {coarse.rank} groups, one for each dimension of '{coarse}', but found {len(groups)}")
    listed = [dim for group in groups for dim in group]
    if groups and (not all(groups) or listed != list(range(fine.rank))):
        found = [list(group) for group in groups]
        raise Invalid(f"expected the groups to list the {fine.rank} dimensions of '{fine}' in order, but found {found}")
    if not groups and fine.element_count not in (1, None):
        raise Invalid(f"expected only dimensions of size 1 to collapse to rank 0, but found {shape_text(fine.shape)}")
    for dim, (expected, size) in enumerate(zip(collapsed_shape(fine.shape, groups), coarse.shape, strict=True)):
        if expected != size:
            sizes = f"{format_size(expected)}, but it is {format_size(size)}"
            raise Invalid(f"expected dimension {dim} of the collapsed type to be {sizes}")
    if coarse.element is not fine.element:
        raise Invalid(f"expected one element type, but found '{coarse.element}' and '{fine.element}'")


def collapsed_size(source: Value[ShapedType], group: Sequence[int]) -> Term:
    """The size of the dimension that merges this group of the source's."""
    wide = [(source, dim) for dim in group if source.type.shape[dim] != 1]
    return wide[0] if len(wide) == 1 else Formula(lambda *sizes: reduce(mul, sizes, Constant(1)), *wide)
