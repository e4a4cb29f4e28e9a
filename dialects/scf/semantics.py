"""What the structured loops and branches do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.dialects import scf
from pyopt.interp import Action, Array, Frame, MemRef, Trap, control, dtypes, prepared, semantics
from pyopt.interp.machine import located
from pyopt.interp.races import Steps, Writers
from pyopt.validate.sizes import Ties, ties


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


@ties
def while_ties(op: scf.WhileOp, sizes: Ties) -> None:
    sizes.same_shapes(op.inits, op.before.arguments)
    for values in (op.after.arguments, op.results):
        sizes.same_shapes(op.before.terminator.operands[1:], values)
    sizes.enter(op.before)
    sizes.enter(op.after)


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


@contextmanager
def _watching(memrefs: Sequence[MemRef], steps: Steps) -> Iterator[None]:
    buffers = dict.fromkeys(memref.buffer for memref in memrefs)
    for buffer in buffers:
        buffer.writers += (Writers(buffer.data.shape[:1], steps, " of the buffer"),)
    try:
        yield
    finally:
        for buffer in buffers:
            buffer.writers = tuple(writers for writers in buffer.writers if writers.steps is not steps)


@prepared()
def forall(op: scf.ForallOp) -> Action:
    """Each step reads the shared outputs as they were at the start."""
    used = dict.fromkeys(value for inner in op.walk() for value in inner.operands)
    memrefs = [value for value in used if isinstance(value.type, ir.MemRefType | ir.UnrankedMemRefType)]
    captured = [value for value in memrefs if not (value.block.parent_op and op.contains(value.block.parent_op))]
    updates = [(update, update.updated.position - op.rank) for update in op.in_parallel.updates]

    def run(frame: Frame) -> list[Array]:
        inits: list[Array] = frame.all(op.inits)
        for init, value in zip(inits, op.inits, strict=True):
            frame.reserve(init.shape, value.type.element)
        steps = Steps(*map(frame.ints, (op.lower_bounds, op.upper_bounds, op.steps)))
        results, writers = [init.copy() for init in inits], [Writers(init.shape, steps) for init in inits]
        routine = frame.machine.routine(op.body)
        with _watching(frame.all(captured), steps):
            for point in control.grid(frame, *steps.bounds):
                steps.current += 1
                routine.run(frame, [*map(Array.index, point), *inits])
                frame.machine.reached.add(op.in_parallel.body)
                for writer, position in updates:
                    update = frame.evaluate(writer)
                    assert isinstance(update, Update)
                    try:
                        writers[position].claim(update.where)
                    except Trap as race:
                        raise located(writer, race) from None
                    results[position].put(*update)
        return [result.share() for result in results]

    return run


@ties
def parallel_ties(op: scf.ForallOp | scf.ParallelOp, sizes: Ties) -> None:
    for loop in zip(op.counters, op.lower_bounds, op.upper_bounds, op.steps, strict=True):
        sizes.counted(*loop)
    sizes.enter(op.body)
    if isinstance(op, scf.ForallOp):
        sizes.same(op.inits, op.shared)
        sizes.enter(op.in_parallel.body)
