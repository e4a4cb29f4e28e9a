"""What the reshapes of tensors and of buffers share: each coarse dimension is a group of adjacent fine ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import accumulate, pairwise
from math import prod
from operator import mul
from typing import Any

from pyopt.decl.bounds import Formula, Term
from pyopt.decl.fields import Size
from pyopt.decl.slices import shape_text, with_constants
from pyopt.diagnostics import Invalid
from pyopt.index.affine import Constant
from pyopt.ir import Shape, ShapedType, Value, shapes_compatible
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


def _leading_lengths(coarse: Sequence[Any], fine: Sequence[Any]) -> list[int] | None:
    """How many of the first of `fine` multiply to each of `coarse`, in turn."""
    lengths, at = [], 0
    for size in coarse:
        start, product = at, 1
        while at < len(fine) and fine[at] is not None and (at == start or product != size):
            product *= fine[at]
            at += 1
        if at == start or product != size:
            return None
        lengths.append(at - start)
    return lengths


def find_groups(coarse: Sequence[Any], fine: Sequence[Any]) -> Groups | None:
    """How the numbers or extents `fine` collapse to `coarse`, if so. A dimension of size 1 joins the next group."""
    lengths = _leading_lengths(coarse, fine)
    if lengths is None or any(size != 1 for size in fine[sum(lengths) :]):
        return None
    return groups_of([*lengths[:-1], len(fine) - sum(lengths[:-1])] if lengths else [])


def _group_lengths(coarse: Shape, fine: Shape) -> list[int] | None:
    """For two shapes with equally many elements. One dynamic size of `coarse` takes what the others leave."""
    if len(coarse) == 1 and fine:
        return [len(fine)]
    if 0 in coarse or coarse.count(None) > 1:
        return None
    if None not in coarse:
        return None if (groups := find_groups(coarse, fine)) is None else list(map(len, groups))
    at = coarse.index(None)
    head, tail = _leading_lengths(coarse[:at], fine), _leading_lengths(coarse[:at:-1], fine[::-1])
    if head is None or tail is None or (rest := len(fine) - sum(head) - sum(tail)) < 1:
        return None
    return [*head, rest, *reversed(tail)]


def _runs(source: Shape, first: Groups, second: Groups, result: Shape, *, expands: bool) -> list[tuple[Shape, Shape]]:
    """The two ends of a pair of opposite reshapes, cut where the second does not undo a boundary of the first."""
    if expands:
        ends = {group[-1]: dim + 1 for dim, group in enumerate(second)}
        cuts = [(dim + 1, ends[group[-1]]) for dim, group in enumerate(first) if group[-1] in ends]
    else:
        cuts = [(ours[-1] + 1, theirs[-1] + 1) for ours, theirs in zip(first, second, strict=True)]
    return [(source[a:b], result[c:d]) for (a, c), (b, d) in pairwise([(0, 0), *cuts])]


def join_opposites(source: Shape, first: Groups, second: Groups, result: Shape, *, expands: bool) -> Groups | None:
    """The groups of one reshape that does the work of two, if there is one. The first `expands`, or else the second."""
    order = 1 if len(source) < len(result) else -1
    coarse, fine = (source, result)[::order]
    for runs in ([(source, result)], _runs(source, first, second, result, expands=expands)):
        parts = [_group_lengths(*run[::order]) for run in runs]
        if parts and None not in parts:
            groups = groups_of(length for part in parts for length in part or ())
            if collapsed_shape(fine, groups) == coarse or (
                len(groups) == len(fine) and shapes_compatible(coarse, fine)
            ):
                return groups
    return None


def known_pieces(sizes: Sequence[Size], groups: Groups, coarse: Shape) -> list[Size]:
    """The sizes of an expansion, with a number for each that a constant or the rest of its group settles."""
    known = list(with_constants(sizes))
    for group, total in zip(groups, coarse, strict=True):
        open_dims = [dim for dim in group if isinstance(known[dim], Value)]
        rest = prod(size for dim in group if isinstance(size := known[dim], int))
        if total is not None and len(open_dims) == 1 and rest and total % rest == 0:
            known[open_dims[0]] = total // rest
    return known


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
