"""The clean-ups of the ops that split and join indices. Where one undoes part of the other, that part goes."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyopt import ir
from pyopt.decl import Size, constant_int
from pyopt.dialects import affine
from pyopt.dialects.affine import DelinearizeIndexOp, LinearizeIndexOp
from pyopt.dialects.affine.build import multiply
from pyopt.dialects.affine.compose import compose
from pyopt.dialects.arith.build import constant
from pyopt.index.affine import AffineExpr, Dim, Symbol
from pyopt.ir import Value
from pyopt.rewrite import Rewriter


def _sizes(op: DelinearizeIndexOp | LinearizeIndexOp) -> list[Size | None]:
    """One for each index; None for an outermost one that is left out."""
    return [*[None] * (len(op.multi_index) - len(op.basis)), *op.basis]


def _basis(sizes: Sequence[Size | None]) -> tuple[Size, ...]:
    return tuple(size for size in sizes if size is not None)


def _product(sizes: Sequence[Size | None], rewriter: Rewriter) -> Size | None:
    if None in sizes:
        return None
    total, *others = _basis(sizes)
    for size in others:
        total = multiply(rewriter, total, size)
    return total


def _split(index: Value, sizes: Sequence[Size | None], rewriter: Rewriter) -> list[Value]:
    if len(sizes) == 1:
        return [index]
    op = DelinearizeIndexOp(linear_index=index, basis=_basis(sizes), multi_index=[ir.index] * len(sizes))
    return list(rewriter.insert(op).results)


def make_basis_static(op: affine.DelinearizeIndexOp | affine.LinearizeIndexOp, rewriter: Rewriter) -> None:
    basis = tuple(number if (number := constant_int(size) or 0) > 0 else size for size in op.basis)
    if basis != op.basis:
        rewriter.update(op, basis=basis)


def drop_unit_sizes(op: DelinearizeIndexOp, rewriter: Rewriter) -> None:
    """The outermost size takes no part in the arithmetic, so its index stays even if it is 1."""
    if 1 in op.inner_sizes:
        sizes = _sizes(op)
        kept = [at for at, size in enumerate(sizes) if size != 1 or not at]
        indices = dict(zip(kept, _split(op.linear_index, [sizes[at] for at in kept], rewriter), strict=True))
        rewriter.replace(op, [indices.get(at) or constant(rewriter, 0) for at in range(len(sizes))])


def drop_zero_indices(op: LinearizeIndexOp, rewriter: Rewriter) -> None:
    """Those that add nothing and move no other: a leading zero, and a zero whose size is 1."""
    indices, sizes = op.multi_index, _sizes(op)
    is_zero = [
        constant_int(index) == 0 or (op.disjoint and size == 1) for index, size in zip(indices, sizes, strict=True)
    ]
    kept = [at for at, size in enumerate(sizes) if not is_zero[at] or (at and size != 1)]
    if len(kept) < len(indices):
        rewriter.update(op, multi_index=[indices[at] for at in kept], basis=_basis([sizes[at] for at in kept]))


def _tail_start(sizes: Sequence[Size | None], total: Size | None) -> int | None:
    """Where the last inner sizes begin that multiply to `total`."""
    for start in reversed(range(1, len(sizes))):
        numbers = [size for size in sizes[start:] if isinstance(size, int)]
        if list(sizes[start:]) == [total] or (len(numbers) == len(sizes) - start and prod(numbers) == total):
            return start
    return None


def split_last_indices(op: DelinearizeIndexOp, rewriter: Rewriter) -> None:
    """The last of the indices that were joined alone gives the last results, if their sizes multiply to its own."""
    joined, sizes, tail = op.linear_index.producer, _sizes(op), list[Value]()
    if not isinstance(joined, LinearizeIndexOp) or not joined.disjoint:
        return
    indices, bounds = list(joined.multi_index), _sizes(joined)
    while indices and (start := _tail_start(sizes, bounds[-1])) is not None:
        tail = _split(indices.pop(), sizes[start:], rewriter) + tail
        sizes, bounds = sizes[:start], bounds[:-1]
    if tail:
        rest = rewriter.insert(LinearizeIndexOp(multi_index=indices, basis=_basis(bounds), disjoint=True))
        rewriter.replace(op, _split(rest.linear_index, sizes, rewriter) + tail)


def rejoin_indices(op: LinearizeIndexOp, rewriter: Rewriter) -> None:
    """Neighbours that were split with the sizes by which they are joined need not be split."""
    indices, sizes = op.multi_index, _sizes(op)
    for start, first in enumerate(indices):
        if not isinstance(split := first.producer, DelinearizeIndexOp):
            continue
        parts, at, count = _sizes(split), first.position, 1
        while start + count < len(indices) and at + count < len(parts):
            if (indices[start + count], sizes[start + count]) != (split.results[at + count], parts[at + count]):
                break
            count += 1
        if count > 1:
            parts[at : at + count] = [_product(parts[at : at + count], rewriter)]
            sizes[start : start + count] = [_product(sizes[start : start + count], rewriter)]
            merged = _split(split.linear_index, parts, rewriter)[at]
            rewriter.update(op, multi_index=[*indices[:start], merged, *indices[start + count :]], basis=_basis(sizes))
            return


def rejoin_in_maps(op: DelinearizeIndexOp, rewriter: Rewriter) -> None:
    """A map that needs the results only in the sum that undoes the split takes the linear index."""
    sizes = [size for size in op.inner_sizes if isinstance(size, int)]
    if not sizes or len(sizes) < len(op.inner_sizes):
        return
    *outer, last = op.results
    for user in last.users:
        if not isinstance(user, affine.MapOp) or not set(outer) <= set(user.operands):
            continue
        map, operands, at = user.map, list(user.operands), user.operands.index(last)
        variables: list[AffineExpr] = [*(Dim(n) for n in range(map.dim_count))]
        variables += [Symbol(n) for n in range(map.symbol_count)]
        for dim, index in enumerate(outer):
            variables[at] -= variables[operands.index(index)] * prod(sizes[dim:])
        operands[at] = op.linear_index
        results = (each.substitute(variables[: map.dim_count], variables[map.dim_count :]) for each in map.results)
        applied = compose(map.replaced(results=tuple(results)), operands)
        if not any(operand.producer is op for operand in applied.operands):
            rewriter.update(user, map=applied.map, map_operands=applied.operands)


PATTERNS = [make_basis_static, drop_unit_sizes, drop_zero_indices, split_last_indices, rejoin_indices, rejoin_in_maps]
