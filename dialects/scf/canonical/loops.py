"""The clean-ups of counted loops."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TypeVar

from pyopt import ir
from pyopt.decl import Size, constant_int, constant_of
from pyopt.dialects import arith, scf
from pyopt.dialects.arith.build import index_value
from pyopt.ir import Value
from pyopt.rewrite import Rewriter
from pyopt.rewrite.flows import forward_last_yields
from pyopt.rewrite.regions import drop_results, replace_by_block, require_movable

T = TypeVar("T")


def _without(items: Sequence[T], positions: Collection[int]) -> list[T]:
    return [item for position, item in enumerate(items) if position not in positions]


def _bound(size: Size, unsigned: bool) -> int | None:
    if isinstance(size, int):
        return size
    constant = constant_of(size)
    return (constant.unsigned if unsigned else constant.signed) if isinstance(constant, ir.IntegerAttr) else None


def trip_count(lower: Size, upper: Size, step: Size, *, unsigned: bool = False) -> int | None:
    """How often a loop runs, if that is known."""
    if lower is upper:
        return 0
    total = None if isinstance(upper, int) else upper.producer
    if (
        isinstance(total, arith.AddIOp)
        and total.lhs is lower
        and ("nuw" if unsigned else "nsw") in total.overflow.flags
    ):
        lower, upper = 0, total.rhs
    end = _bound(upper, unsigned)
    if end is None:
        return None
    start, stride = _bound(lower, unsigned), _bound(step, unsigned)
    if start is None or (stride is not None and stride <= 0):
        return None
    return 0 if end <= start else stride and -((start - end) // stride)


def _skip(op: scf.ForOp | scf.ForallOp | scf.ParallelOp, rewriter: Rewriter) -> None:
    require_movable(op)
    rewriter.replace(op, op.inits)


def unroll_trivial_for(op: scf.ForOp, rewriter: Rewriter) -> None:
    trips = trip_count(op.lower_bound, op.upper_bound, op.step, unsigned=op.unsigned)
    if trips == 0:
        _skip(op, rewriter)
    elif trips == 1:
        replace_by_block(op, op.body, rewriter, [op.lower_bound, *op.inits])
    elif trips is not None:
        forward_last_yields(op, rewriter)


def _trip_counts(op: scf.ForallOp | scf.ParallelOp) -> list[int | None]:
    return list(map(trip_count, op.lower_bounds, op.upper_bounds, op.steps))


def _fix_counters(op: scf.ForallOp | scf.ParallelOp, dims: Collection[int], rewriter: Rewriter) -> None:
    """Take out dimensions that have one iteration."""
    for dim in dims:
        rewriter.replace_uses(op.counters[dim], index_value(rewriter, op.lower_bounds[dim]))
    rewriter.erase_arguments(op.body, dims)
    lower, upper, steps = (_without(sizes, dims) for sizes in (op.lower_bounds, op.upper_bounds, op.steps))
    rewriter.update(op, lower_bounds=lower, upper_bounds=upper, steps=steps)


def unroll_trivial_forall(op: scf.ForallOp, rewriter: Rewriter) -> None:
    trips = _trip_counts(op)
    single = [dim for dim, count in enumerate(trips) if count == 1]
    if 0 in trips:
        _skip(op, rewriter)
    elif op.mapping is not None and op.mapping.elements:
        return  # even one iteration says which processor runs it
    elif len(single) == len(trips):
        require_movable(op)
        _fix_counters(op, single, rewriter)
        tensors: dict[Value, Value] = dict(zip(op.shared, op.inits, strict=True))
        with rewriter.before(op.in_parallel):
            for update in op.in_parallel.updates:
                tensors[update.updated] = update.build_sequential(rewriter, tensors[update.updated])
        rewriter.inline(op.body, op.inits)
        rewriter.replace(op, list(tensors.values()))
    elif single:
        _fix_counters(op, single, rewriter)


def make_bounds_static(op: scf.ForallOp, rewriter: Rewriter) -> None:
    for name in ("lower_bounds", "upper_bounds", "steps"):
        sizes = getattr(op, name)
        known = tuple(size if (number := constant_int(size)) in (None, -(2**63)) else number for size in sizes)
        if known != sizes:
            rewriter.update(op, **{name: known})


def drop_shared_outs(op: scf.ForallOp, rewriter: Rewriter) -> None:
    """Those that nothing writes, or whose result nothing reads."""
    updates = op.in_parallel.updates
    if len(updates) < len(op.in_parallel.body.ops):
        return
    written = {update.updated for update in updates}
    dropped = {at for at, shared in enumerate(op.shared) if shared not in written or not op.results[at].uses}
    if not dropped:
        return
    arguments = [op.shared[position] for position in sorted(dropped)]
    for update in updates:
        if update.updated in arguments:
            rewriter.erase(update)
    for position, argument in zip(sorted(dropped), arguments, strict=True):
        rewriter.replace_uses(argument, op.inits[position])
        rewriter.replace_uses(op.results[position], op.inits[position])
    rewriter.update(op, inits=_without(op.inits, dropped))
    rewriter.erase_arguments(op.body, [argument.position for argument in arguments])
    drop_results(op, dropped, rewriter)


def unroll_trivial_parallel(op: scf.ParallelOp, rewriter: Rewriter) -> None:
    trips = _trip_counts(op)
    single = [dim for dim, count in enumerate(trips) if count == 1]
    if 0 in trips:
        _skip(op, rewriter)
    elif len(single) == len(trips):
        require_movable(op)
        _fix_counters(op, single, rewriter)
        reduce = op.reduce
        with rewriter.before(reduce):
            parts = zip(reduce.reductions, op.inits, reduce.values, strict=True)
            results = [rewriter.inline(block, [initial, value])[0] for block, initial, value in parts]
        rewriter.inline(op.body)
        rewriter.replace(op, results)
    elif single:
        _fix_counters(op, single, rewriter)


def merge_nested_parallel(op: scf.ParallelOp, rewriter: Rewriter) -> None:
    inner = op.body.first
    if not isinstance(inner, scf.ParallelOp) or inner.next is not op.reduce or op.inits or inner.inits:
        return
    if op.attributes.items or inner.attributes.items or any(bound.block is op.body for bound in inner.operands):
        return
    require_movable(op)
    bounds = {name: [*getattr(op, name), *getattr(inner, name)] for name in ("lower_bounds", "upper_bounds", "steps")}
    rewriter.update(op, **bounds)
    rewriter.set_before(inner)
    replace_by_block(inner, inner.body, rewriter, [rewriter.add_argument(op.body, ir.index) for _ in inner.counters])


PATTERNS = [
    unroll_trivial_for,
    make_bounds_static,
    unroll_trivial_forall,
    drop_shared_outs,
    unroll_trivial_parallel,
    merge_nested_parallel,
]
