"""`--scf-forall-to-for` and `--scf-forall-to-parallel`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import scf
from pyopt.dialects.arith.build import index_values
from pyopt.dialects.scf.build import for_nest
from pyopt.ir import Operation, Value
from pyopt.ir.walks import known_ops
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter, rewrite_each


class ForallToFor(Pass, name="scf-forall-to-for"):
    """Rewrite each scf.forall as a nest of scf.for, which carries its shared tensors."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_each(reversed(known_ops(root)), forall_to_for, "loops converted", report)


class ForallToParallel(Pass, name="scf-forall-to-parallel"):
    """Rewrite each scf.forall on buffers as an scf.parallel."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_each(reversed(known_ops(root)), forall_to_parallel, "loops converted", report)


def forall_to_for(op: scf.ForallOp, rewriter: Rewriter) -> list[scf.ForOp]:
    """Give the new loops, outermost first."""
    updates = op.in_parallel.updates
    if len(updates) < len(op.in_parallel.body.ops):
        raise Decline("it ends with an update that pyopt does not know")
    loops: list[scf.ForOp] = []

    def body(induction_vars: Sequence[Value], iter_args: Sequence[Value]) -> list[Value]:
        loops.extend(loop for each in induction_vars if isinstance(loop := each.block.parent_op, scf.ForOp))
        tensors: dict[Value, Value] = dict(zip(op.shared, iter_args, strict=True))
        with rewriter.before(op.in_parallel):
            for update in updates:
                tensors[update.updated] = update.build_sequential(rewriter, tensors[update.updated])
        rewriter.inline(op.body, [*induction_vars, *iter_args])
        return list(tensors.values())

    rewriter.replace(op, for_nest(rewriter, op.ranges, op.inits, body))
    return loops


def forall_to_parallel(op: scf.ForallOp, rewriter: Rewriter) -> scf.ParallelOp:
    if op.results:
        raise Decline("it has shared tensors, which scf.parallel cannot update; bufferize it first")
    if not op.rank:
        raise Decline("it has no induction variable, and scf.parallel needs one")
    if any(step is not None and step <= 0 for step in map(constant_int, op.steps)):
        raise Decline("it has a step that is not positive")
    lower, upper, steps = (index_values(rewriter, each) for each in (op.lower_bounds, op.upper_bounds, op.steps))
    with rewriter.before(op.in_parallel):
        rewriter.replace_with(op.in_parallel, scf.ReduceOp())
    new = scf.ParallelOp(lower_bounds=lower, upper_bounds=upper, steps=steps, body=rewriter.take_region(op.regions[0]))
    new.attributes = ir.NO_ATTRIBUTES.updated({"mapping": op.mapping})
    return rewriter.replace_with(op, new)
