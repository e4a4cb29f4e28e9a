"""The clean-ups of structured control flow."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TypeVar

from pyopt import ir
from pyopt.decl import Op, Size, constant_int, constant_of
from pyopt.dialects import arith, scf
from pyopt.dialects.arith.build import constant, index_value
from pyopt.dialects.arith.canonical import negated
from pyopt.ir import Region, Value
from pyopt.ir.walks import is_known, known_ops
from pyopt.rewrite import Rewriter
from pyopt.rewrite.regions import drop_results, replace_by_block, require_known_ops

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
    require_known_ops(op)
    rewriter.replace(op, op.inits)


def unroll_trivial_for(op: scf.ForOp, rewriter: Rewriter) -> None:
    trips = trip_count(op.lower_bound, op.upper_bound, op.step, unsigned=op.unsigned)
    if trips == 0:
        _skip(op, rewriter)
    elif trips == 1:
        replace_by_block(op, op.body, rewriter, [op.lower_bound, *op.inits])
    elif trips is not None:
        for result, yielded in zip(op.results, op.body.terminator.operands, strict=True):
            if result.uses and yielded.block is not op.body:
                rewriter.replace_uses(result, yielded)


def drop_carried_values(op: scf.ForOp, rewriter: Rewriter) -> None:
    """Those that never change, that repeat an earlier one, or that nothing reads."""
    terminator = op.body.terminator
    dropped: set[int] = set()
    first_of: dict[tuple[Value, Value], tuple[Value, Value]] = {}
    for position, (initial, argument, result) in enumerate(zip(op.inits, op.carried, op.results, strict=True)):
        yielded = terminator.operands[position]
        if yielded is argument or yielded is initial:
            inside, outside = initial, initial
        elif not argument.uses and not result.uses:
            dropped.add(position)
            continue
        else:
            inside, outside = first_of.setdefault((initial, yielded), (argument, result))
        if inside is not argument:
            rewriter.replace_uses(argument, inside)
            rewriter.replace_uses(result, outside)
            dropped.add(position)
    if dropped:
        assert isinstance(terminator, Op)
        rewriter.update(terminator, values=_without(terminator.operands, dropped))
        rewriter.update(op, inits=_without(op.inits, dropped))
        rewriter.erase_arguments(op.body, [position + 1 for position in dropped])
        drop_results(op, dropped, rewriter)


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
        require_known_ops(op)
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
        require_known_ops(op)
        _fix_counters(op, single, rewriter)
        reduce = op.reduce
        with rewriter.before(reduce):
            parts = zip(reduce.reductions, op.inits, reduce.values, strict=True)
            results = [rewriter.inline(block, [initial, value])[0] for block, initial, value in parts]
        rewriter.inline(op.body)
        rewriter.replace(op, results)
    elif single:
        _fix_counters(op, single, rewriter)


def take_known_branch(op: scf.IfOp, rewriter: Rewriter) -> None:
    if (condition := constant_int(op.condition)) is not None:
        replace_by_block(op, op.then_block if condition else op.else_block, rewriter)


def know_condition_inside(op: scf.IfOp, rewriter: Rewriter) -> None:
    condition = op.condition
    if len(condition.uses) < 2 or constant_of(condition) is not None:
        return
    for block, is_true in ((op.then_block, True), (op.else_block, False)):
        users = [user for user in known_ops(block) if condition in user.operands and is_known(user)] if block else []
        known = constant(rewriter, int(is_true), ir.i1) if users else condition
        for user in users:
            for position in (position for position, operand in enumerate(user.operands) if operand is condition):
                rewriter.set_operand(user, position, known)


def take_known_case(op: scf.IndexSwitchOp, rewriter: Rewriter) -> None:
    if (selector := constant_int(op.selector)) is not None:
        blocks = dict(zip(op.cases, op.case_blocks, strict=True))
        replace_by_block(op, blocks.get(selector, op.default_block), rewriter)


def select_outside_values(op: scf.IfOp, rewriter: Rewriter) -> None:
    """A result that neither branch computes needs no branch."""
    then, otherwise = op.then_block, op.else_block
    if otherwise is None:
        return
    for result, if_true, if_false in zip(
        op.results, then.terminator.operands, otherwise.terminator.operands, strict=True
    ):
        if result.uses and if_true.block is not then and if_false.block is not otherwise:
            select = arith.SelectOp(condition=op.condition, true_value=if_true, false_value=if_false)
            rewriter.replace_uses(result, rewriter.insert(select).result)


def drop_unused_results(op: scf.IfOp | scf.IndexSwitchOp | scf.ExecuteRegionOp, rewriter: Rewriter) -> None:
    dropped = {result.position for result in op.results if not result.uses}
    terminators = [block.terminator for region in op.regions for block in region.blocks] if dropped else []
    if dropped and all(isinstance(terminator, Op) for terminator in terminators):
        for terminator in terminators:
            if isinstance(terminator, scf.YieldOp):
                rewriter.update(terminator, values=_without(terminator.operands, dropped))
        drop_results(op, dropped, rewriter)


def tidy_else(op: scf.IfOp, rewriter: Rewriter) -> None:
    """Drop an empty else block, and swap the blocks to drop a negation."""
    otherwise = op.else_block
    if otherwise is None:
        return
    if not op.results and otherwise.first is otherwise.last:
        rewriter.replace_with(op, op.like(op.operands, (), [rewriter.take_region(op.regions[0]), Region()]))
    elif (opposite := negated(op.condition)) and not negated(opposite):
        swapped = [rewriter.take_region(region) for region in reversed(op.regions)]
        rewriter.replace_with(op, op.like([opposite], ir.types_of(op.results), swapped))


def inline_region(op: scf.ExecuteRegionOp, rewriter: Rewriter) -> None:
    blocks = op.body.blocks
    if not op.no_inline and len(blocks) == 1 and isinstance(blocks[0].last, scf.YieldOp):
        replace_by_block(op, blocks[0], rewriter)


def inline_while_that_stops_at_once(op: scf.WhileOp, rewriter: Rewriter) -> None:
    if constant_int(op.before.terminator.operands[0]) == 0:
        require_known_ops(op)
        rewriter.replace(op, rewriter.inline(op.before, op.inits)[1:])


def revisit_parent(op: scf.YieldOp | scf.ConditionOp | scf.InParallelOp, rewriter: Rewriter) -> None:
    """The patterns of the op around depend on what its blocks have become, so it gets another turn."""
    if (parent := op.parent_op) is not None:
        rewriter.touched(parent)


PATTERNS = [
    unroll_trivial_for,
    drop_carried_values,
    make_bounds_static,
    unroll_trivial_forall,
    drop_shared_outs,
    unroll_trivial_parallel,
    take_known_branch,
    know_condition_inside,
    take_known_case,
    inline_region,
    select_outside_values,
    drop_unused_results,
    tidy_else,
    inline_while_that_stops_at_once,
    revisit_parent,
]
