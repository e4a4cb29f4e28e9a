"""What the structured loops and branches do."""

from __future__ import annotations

import numpy as np

from pyopt import ir
from pyopt.dialects import scf
from pyopt.interp import Array, Frame, MemRef, control, dtypes, loops, scalars, semantics
from pyopt.interp.accumulators import Carries, role
from pyopt.interp.array import UndefinedUse
from pyopt.interp.in_place import Use, in_place, is_only_read, through_branches, through_loop
from pyopt.validate.sizes import Ties, ties


@semantics(lanes="together", tensors="moved")
def for_loop(op: scf.ForOp, frame: Frame) -> list[object]:
    read = dtypes.unsigned if op.unsigned else dtypes.signed
    bounds = (op.lower_bound, op.upper_bound, op.step)
    lower, upper, step = (read(frame.defined(bound, "a bound"), bound.type) for bound in bounds)
    return loops.count(frame, op.body, lower, upper, step, frame.all(op.inits))


@role
def for_role(op: scf.ForOp) -> Carries:
    return Carries(op.body, op.inits)


@in_place
def for_use(op: scf.ForOp, tensor: ir.Value) -> Use | None:
    return through_loop(op, op.body, op.inits, tensor)


@ties
def for_ties(op: scf.ForOp, sizes: Ties) -> None:
    sizes.counted(op.counter, op.lower_bound, op.upper_bound, op.step)
    sizes.same_shapes(op.inits, op.carried)
    sizes.same_shapes(op.results, op.body.terminator.operands)
    sizes.enter(op.body)


@semantics(lanes="together")
def if_then_else(op: scf.IfOp, frame: Frame) -> list[object]:
    return control.branch(frame, [(frame.defined(op.condition, "the condition"), op.then_block)], op.else_block)


@scalars.shortcut
def choice(op: scf.IfOp) -> scalars.Choice:
    return scalars.Choice(op.then_block, op.else_block)


@in_place
def if_use(op: scf.IfOp, tensor: ir.Value) -> Use | None:
    return through_branches(op, [block for region in op.regions for block in region.blocks], tensor)


@semantics(lanes="together")
def index_switch(op: scf.IndexSwitchOp, frame: Frame) -> list[object]:
    selector = frame.defined(op.selector, "the selector")
    cases = [(np.asarray(selector == case), block) for case, block in zip(op.cases, op.case_blocks, strict=True)]
    return control.branch(frame, cases, op.default_block)


@semantics(lanes="together")
def execute_region(op: scf.ExecuteRegionOp, frame: Frame) -> list[object]:
    return frame.run(op.regions[0])


def _while_on_numbers(
    op: scf.WhileOp, frame: Frame, before: scalars.ScalarCode, after: scalars.ScalarCode
) -> list[object]:
    registers = after.enter(frame) | before.enter(frame, frame.all(op.inits))
    condition = op.before.terminator.operands[0]
    forward, back = before.handing_on(op.after.arguments), after.handing_on(op.before.arguments)
    while True:
        before.run(registers)
        forward(registers)
        if condition not in registers:
            raise UndefinedUse("the condition")
        if not registers[condition]:
            return [scalars.boxed(registers, argument) for argument in op.after.arguments]
        after.run(registers)
        back(registers)


@semantics(lanes="together")
def while_loop(op: scf.WhileOp, frame: Frame) -> list[object]:
    carried = frame.all(op.inits)
    if (before := scalars.code_for(frame, op.before)) and (after := scalars.code_for(frame, op.after)):
        return _while_on_numbers(op, frame, before, after)
    results: list[object] = []
    while True:
        condition, *passed = frame.run(op.before, carried)
        if condition.undefined is not None and frame.any(condition.undefined):
            raise UndefinedUse("the condition")
        # A lane that has left keeps what it passed on last.
        results = passed if frame.active is None or not results else control.merge_all(frame.active, passed, results)
        if not frame.any(condition.data):
            return results
        if condition.data.ndim:
            frame = frame.where(condition.data)
        carried = frame.run(op.after, passed)


@ties
def while_ties(op: scf.WhileOp, sizes: Ties) -> None:
    sizes.same_shapes(op.inits, op.before.arguments)
    for values in (op.after.arguments, op.results):
        sizes.same_shapes(op.before.terminator.operands[1:], values)
    sizes.enter(op.before)
    sizes.enter(op.after)


def _ranges(op: scf.ParallelOp | scf.ForallOp, frame: Frame) -> list[range]:
    return loops.ranges_of(*map(frame.ints, (op.lower_bounds, op.upper_bounds, op.steps)))


@semantics(lanes="batched")
def parallel(op: scf.ParallelOp, frame: Frame) -> list[object]:
    totals = frame.all(op.inits)
    for terms in loops.terms(frame, op.body, _ranges(op, frame), op.name):
        totals = [frame.run(block, pair)[0] for block, *pair in zip(op.reduce.reductions, totals, terms, strict=True)]
    return totals


@semantics(lanes="batched")
def forall(op: scf.ForallOp, frame: Frame) -> list[object]:
    """Each step reads the shared outputs as they were at the start, and writes into a copy, which is in its context.

    One that a batch around this loop holds in memory needs no copy, since that batch fails if a step reads another's.
    """
    ranges, inits = _ranges(op, frame), frame.all(op.inits)
    for init, value in zip(inits, op.inits, strict=True):
        if isinstance(init, Array):
            frame.reserve(init.shape, value.type.element, frame.batch)
    targets = [MemRef.holding(init, frame.batch) if isinstance(init, Array) else init for init in inits]

    def run(lanes: Frame, counters: list[Array]) -> None:
        lanes.run(op.body, [*counters, *inits])
        lanes.with_batch(lanes.batch, dict(zip(op.shared, targets, strict=True)), lanes.active).run(op.in_parallel.body)
        frame.machine.routine(op.body).forget(lanes)

    limits = loops.limits_of(frame, op.body, op.rank)
    for _ in loops.parallel(frame, ranges, limits, run, loops.Names("step", op.name)):
        pass
    return [init if init is target else target.released() for init, target in zip(inits, targets, strict=True)]


@in_place
def forall_use(op: scf.ForallOp, tensor: ir.Value) -> Use | None:
    if tensor not in op.inits:
        return Use() if is_only_read(op.body, tensor) else None
    position = op.inits.index(tensor)
    is_once = sum(op.contains(user) for user, _ in tensor.uses) == 1
    return Use(op.results[position]) if is_once and is_only_read(op.body, op.shared[position]) else None


@in_place
def in_parallel_use(op: scf.InParallelOp, tensor: ir.Value) -> Use | None:
    is_source = any(tensor is update.operands[0] for update in op.updates)
    return None if is_source else Use()


@ties
def parallel_ties(op: scf.ForallOp | scf.ParallelOp, sizes: Ties) -> None:
    for loop in zip(op.counters, op.lower_bounds, op.upper_bounds, op.steps, strict=True):
        sizes.counted(*loop)
    sizes.enter(op.body)
    if isinstance(op, scf.ForallOp):
        sizes.same(op.inits, op.shared)
        sizes.enter(op.in_parallel.body)
