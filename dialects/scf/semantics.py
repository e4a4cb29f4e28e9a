"""What the structured loops and branches do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyopt.dialects import scf
from pyopt.interp import Array, Frame, Ties, Trap, control, dtypes, semantics, ties
from pyopt.interp.array import Sizes
from pyopt.interp.machine import located
from pyopt.ir import Operation, Value


@semantics(lanes="together", tensors="moved")
def for_loop(op: scf.ForOp, frame: Frame) -> list[object]:
    read = dtypes.unsigned if op.unsigned else dtypes.signed
    bounds = (op.lower_bound, op.upper_bound, op.step)
    lower, upper, step = (read(frame.defined(bound, "a bound"), bound.type) for bound in bounds)
    return control.count(frame, op.body, lower, upper, step, frame.all(op.inits))


@ties
def for_ties(op: scf.ForOp, sizes: Ties) -> None:
    sizes.counted(op.counter, op.lower_bound, op.upper_bound, op.step)
    sizes.same_shapes(op.inits, op.carried)
    sizes.same_shapes(op.results, op.body.terminator.operands)
    sizes.enter(op.body)


@semantics(lanes="together")
def if_then_else(op: scf.IfOp, frame: Frame) -> list[object]:
    return control.branch(frame, [(frame.defined(op.condition, "the condition"), op.then_block)], op.else_block)


@semantics(lanes="together")
def index_switch(op: scf.IndexSwitchOp, frame: Frame) -> list[object]:
    selector = frame.defined(op.selector, "the selector")
    cases = [(np.asarray(selector == case), block) for case, block in zip(op.cases, op.case_blocks, strict=True)]
    return control.branch(frame, cases, op.default_block)


@semantics(lanes="together")
def execute_region(op: scf.ExecuteRegionOp, frame: Frame) -> list[object]:
    return frame.run(op.regions[0])


@semantics(lanes="together")
def while_loop(op: scf.WhileOp, frame: Frame) -> list[object]:
    carried = frame.all(op.inits)
    results: list[object] = []
    while True:
        condition, *passed = frame.run(op.before, carried)
        if condition.undefined is not None and frame.any(condition.undefined):
            raise Trap("the condition is undefined")
        # A lane that has left keeps what it passed on last.
        results = passed if frame.active is None or not results else control.merge_all(frame.active, passed, results)
        if not frame.any(condition.data):
            return results
        if condition.data.ndim:
            frame = frame.where(condition.data)
        carried = frame.run(op.after, passed)


@semantics
def parallel(op: scf.ParallelOp, frame: Frame) -> list[object]:
    totals = frame.all(op.inits)
    for point in control.grid(frame, *map(frame.ints, (op.lower_bounds, op.upper_bounds, op.steps))):
        terms = frame.run(op.body, map(Array.index, point))
        totals = [frame.run(block, pair)[0] for block, *pair in zip(op.reduce.reductions, totals, terms, strict=True)]
    return totals


class Update(NamedTuple):
    """What the rule of an op in `scf.forall.in_parallel` returns: write `source` at this NumPy index."""

    where: tuple[slice, ...]
    source: Array


class _SharedOutput:
    """Remembers which step wrote each element."""

    def __init__(self, init: Array) -> None:
        self.result = init.copy()
        self.writers = np.zeros(init.shape, np.int32)

    def write(self, update: Update, points: Sequence[Sizes]) -> None:
        """The last of `points` is the step that writes."""
        writers = self.writers[update.where]
        if writers.any() and (taken := (writers != 0) & (writers != len(points))).any():
            first = np.argwhere(taken)[0]
            at = [range(size)[part][i] for size, part, i in zip(self.writers.shape, update.where, first, strict=False)]
            steps = (f"({', '.join(map(str, point))})" for point in (points[writers[tuple(first)] - 1], points[-1]))
            raise Trap(f"a race: the steps {' and '.join(steps)} of the scf.forall both write the element {at}")
        writers[...] = len(points)
        self.result.put(update.where, update.source)


@semantics
def forall(op: scf.ForallOp, frame: Frame) -> list[Array]:
    """Each step reads the shared outputs as they were at the start."""
    inits: list[Array] = frame.all(op.inits)
    for init, value in zip(inits, op.inits, strict=True):
        frame.reserve(init.shape, value.type.element)
    outputs: dict[Value, _SharedOutput] = dict(zip(op.shared, map(_SharedOutput, inits), strict=True))
    updates: list[tuple[Operation, _SharedOutput]] = [(one, outputs[one.updated]) for one in op.in_parallel.updates]
    routine, points = frame.machine.routine(op.body), []
    for point in control.grid(frame, *map(frame.ints, (op.lower_bounds, op.upper_bounds, op.steps))):
        if updates:
            points.append(point)
        routine.run(frame, [*map(Array.index, point), *inits])
        for writer, output in updates:
            update = frame.evaluate(writer)
            assert isinstance(update, Update)
            try:
                output.write(update, points)
            except Trap as race:
                raise located(writer, race) from None
    return [output.result.share() for output in outputs.values()]


@ties
def parallel_ties(op: scf.ForallOp | scf.ParallelOp, sizes: Ties) -> None:
    for loop in zip(op.counters, op.lower_bounds, op.upper_bounds, op.steps, strict=True):
        sizes.counted(*loop)
    sizes.enter(op.body)
    if isinstance(op, scf.ForallOp):
        sizes.same(op.inits, op.shared)
        sizes.enter(op.in_parallel.body)
