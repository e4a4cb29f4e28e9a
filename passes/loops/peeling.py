"""`--scf-for-loop-peeling`."""

from __future__ import annotations

from functools import partial
from itertools import permutations

from pyopt import ir
from pyopt.analysis.flow import trip_count
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Formula, constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import affine, arith, scf
from pyopt.dialects.affine import build as indices
from pyopt.dialects.affine.compose import compose, compose_extreme
from pyopt.dialects.arith.build import index_value
from pyopt.index.affine import AffineMap, Dim, Symbol
from pyopt.index.simplify import constant_difference
from pyopt.ir import Operation, Value
from pyopt.ir.walks import known_ops
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter
from pyopt.rewrite.regions import require_no_opaque_ops

_MOST_PARTIAL_LEVELS = 4
"""Without `skip-partial`, each level of a nest doubles the code."""


class ForLoopPeeling(Pass, name="scf-for-loop-peeling"):
    """Split the last, partial step off each scf.for, so that the other steps work on whole tiles."""

    peel_front: bool = option(default=False, help="Split off the first step instead.")
    skip_partial: bool = option(default=True, help="Leave alone the loops inside a step that was split off.")

    def run(self, root: Operation, report: Report) -> None:
        rewriter, pending = Rewriter(report), [(loop, 0) for loop in _outermost_loops(root)]
        most_levels = 0 if self.skip_partial else _MOST_PARTIAL_LEVELS
        split_off: list[scf.ForOp] = []
        peel = peel_first_step if self.peel_front else partial(peel_partial_step, bounds=ValueBounds())
        for loop, level in pending:
            if rewriter.attempt(loop, lambda loop, rewriter: split_off.append(peel(loop, rewriter))):
                report.count("loops peeled")
                if level < most_levels:
                    pending += [(inner, level + 1) for inner in _outermost_loops(split_off[-1])]
            pending += [(inner, level) for inner in _outermost_loops(loop)]
        rewrite_and_fold(root, [], report)


def _outermost_loops(root: Operation) -> list[scf.ForOp]:
    return [op for op in known_ops(root, skip=(scf.ForOp,)) if isinstance(op, scf.ForOp)]


def peel_partial_step(loop: scf.ForOp, rewriter: Rewriter, bounds: ValueBounds) -> scf.ForOp:
    """Leave the whole steps to `loop`, and give the new loop after it, which has one step or none."""
    lower, upper, step = loop.lower_bound, loop.upper_bound, constant_int(loop.step)
    extent = Formula(lambda first, end: end - first, lower, upper)
    if step is not None and (step <= 1 or (not loop.unsigned and bounds.proves_multiple(extent, step))):
        raise Decline("not peeled: its step divides its range")
    require_no_opaque_ops(loop)
    last = split_before_partial_step(loop, loop.step, rewriter, bounds)
    _decide_extremes(loop, upper, rewriter, is_whole=True)
    _decide_extremes(last, upper, rewriter, is_whole=False)
    return last


def split_before_partial_step(loop: scf.ForOp, length: Value, rewriter: Rewriter, bounds: ValueBounds) -> scf.ForOp:
    """End `loop` after as many whole multiples of `length` as fit, and give a copy that runs the rest."""
    lower, upper, step = loop.lower_bound, loop.upper_bound, constant_int(length)
    if step is None or loop.unsigned or lower.type is not ir.index:
        end = _binary(rewriter, arith.MaxUIOp if loop.unsigned else arith.MaxSIOp, lower, upper)
        rest = _binary(rewriter, arith.RemUIOp, _binary(rewriter, arith.SubIOp, end, lower), length)
        split = _binary(rewriter, arith.SubIOp, end, rest)
    else:
        # In an empty range the split would come before the upper bound, and the new loop would run.
        at_least = [] if bounds.proves_at_most(lower, upper) else [Dim(0)]
        whole_end = Dim(0) + (Dim(1) - Dim(0)) // step * step
        split = index_value(rewriter, indices.maximum(rewriter, [whole_end, *at_least], [lower, upper]))
    rewriter.set_after(loop)
    last = rewriter.clone(loop)
    _run_in_turn(loop, last, split, rewriter)
    return last


def peel_first_step(loop: scf.ForOp, rewriter: Rewriter) -> scf.ForOp:
    """Leave the other steps to `loop`, and give the new loop before it, which has one step or none."""
    if (trips := trip_count(loop)) is not None and trips < 2:
        raise Decline("not peeled: it has no second step")
    require_no_opaque_ops(loop)
    lower, upper = loop.lower_bound, loop.upper_bound
    if lower.type is ir.index and not loop.unsigned:
        split = index_value(rewriter, indices.minimum(rewriter, [Dim(0) + Dim(1), Dim(2)], [lower, loop.step, upper]))
    else:
        end = _binary(rewriter, arith.MaxUIOp if loop.unsigned else arith.MaxSIOp, lower, upper)
        length = _binary(rewriter, arith.MinUIOp, _binary(rewriter, arith.SubIOp, end, lower), loop.step)
        split = _binary(rewriter, arith.AddIOp, lower, length)
    first = rewriter.clone(loop)
    _run_in_turn(first, loop, split, rewriter)
    return first


def _binary(rewriter: Rewriter, kind: type[arith.IntegerBinaryOp], lhs: Value, rhs: Value) -> Value:
    return rewriter.insert(kind(lhs=lhs, rhs=rhs)).result


def _run_in_turn(first: scf.ForOp, second: scf.ForOp, split: Value, rewriter: Rewriter) -> None:
    for earlier, later in zip(first.results, second.results, strict=True):
        rewriter.replace_uses(earlier, later)
    rewriter.update(first, upper_bound=split)
    rewriter.update(second, lower_bound=split, inits=first.results)


def _decide_extremes(loop: scf.ForOp, end: Value, rewriter: Rewriter, *, is_whole: bool) -> None:
    """Drop what cannot win an `affine.min` or `max`, now that `end` is at least a step away, or less than one."""
    if end.type is not ir.index or loop.unsigned:
        return
    for op in known_ops(loop):
        if not isinstance(op, affine.MinOp | affine.MaxOp):
            continue
        *names, until, at, step = map(Symbol, range(len(op.operands) + 3))
        dims, symbols = names[: op.map.dim_count], names[op.map.dim_count :]
        never_negative = until - at - step if is_whole else step - 1 - (until - at)
        exprs = (*(result.substitute(dims, symbols) for result in op.map.results), never_negative)
        operands = [*op.operands, end, loop.induction_vars[0], loop.step]
        *results, slack = compose(AffineMap(0, len(operands), exprs), operands).map.results
        sign, kept = 1 if isinstance(op, affine.MinOp) else -1, list(range(len(results)))
        for loser, winner in permutations(range(len(results)), 2):
            margin = constant_difference((results[loser] - results[winner]) * sign, slack)
            if margin is not None and margin >= 0 and loser in kept and winner in kept:
                kept.remove(loser)
        if len(kept) < len(results):
            rewriter.set_before(op)
            rest = op.map.replaced(results=tuple(op.map.results[position] for position in kept))
            decided = indices.emit(rewriter, type(op), compose_extreme(type(op), rest, op.operands))
            rewriter.replace(op, [index_value(rewriter, decided)])
