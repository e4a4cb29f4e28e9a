"""Blocks, ready to run: the rule of each op, how it meets a batch, and when each value is last needed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pyopt import ir
from pyopt.decl import Effect, effects_of
from pyopt.diagnostics import Error, Invalid, error_at
from pyopt.interp import attempts, dtypes
from pyopt.interp.array import Array, Diverged, Laned, Trap, Unsupported, Varying, batch_of, broadcast, check_rank
from pyopt.interp.rules import RULES, Action, Rule
from pyopt.ir import Block, Operation, Value

if TYPE_CHECKING:
    from pyopt.interp.frame import Frame

STOPS = (Trap, Invalid, Diverged, MemoryError, RecursionError)


def located(op: Operation, fault: BaseException) -> Error:
    if isinstance(fault, MemoryError):
        reason = "this computer is out of memory; a lower --max-memory stops the run sooner"
    elif isinstance(fault, RecursionError):
        reason = "calls and regions are nested too deeply"
    else:
        reason = str(fault)
    return error_at(op.location, f"{op.name}: {reason}")


def rule_of(op: Operation) -> Rule:
    return RULES.find(op) or Rule(_refuse, "together")


def unwrapped(op: Operation) -> Operation:
    """The op whose rule does the work."""
    return op.regions[0].blocks[0].ops[0] if op.regions and rule_of(op).tensors == "wrapped" else op


def _refuse(op: Operation) -> Action:
    raise Unsupported("this op has no known meaning, so it cannot be run")


class Step:
    """One op of a routine. Its rule is prepared when it is first reached."""

    __slots__ = ("action", "dead", "is_pure", "is_uniform", "op", "result", "rule", "shared")

    def __init__(self, op: Operation) -> None:
        self.op = op
        self.rule = rule_of(op)
        self.action: Action = self._prepare
        self.result = op.results[0] if len(op.results) == 1 else None
        effects = Effect.ANY if self.rule.lanes == "together" else effects_of(op)
        self.is_pure = effects is Effect.NONE
        self.is_uniform = not op.regions and effects in (Effect.NONE, Effect.READ)
        """Whether lanes that hold the same operands get the same results."""
        self.dead: list[Value] = []
        """The values that nothing needs after this op."""
        self.shared: list[Value] = []
        """The tensors that may be reached in more than one way once this op has run."""

    def _prepare(self, frame: Frame) -> object:
        for result in self.op.results:
            if isinstance(result.type, ir.ShapedType):
                check_rank(result.type.rank)
            if isinstance(result.type, ir.VectorType) and result.type.scalable:
                raise Unsupported("scalable vectors cannot be run")
            if isinstance(result.type, ir.VectorType):
                frame.reserve(result.type.shape, result.type.element)
        self.action = frame.machine.prepare(self.rule, self.op)
        return self.action(frame)

    def run(self, frame: Frame) -> None:
        values = frame.values
        for value in self.shared:
            share(values[value])
        outcome = self._run_in_batch(frame) if frame.batch else self.action(frame)
        if type(outcome) is Array and self.result is not None:
            values[self.result] = outcome
        else:
            values.update(zip(self.op.results, self.results(outcome, frame), strict=True))
        for value in self.dead:
            values.pop(value, None)

    def _run_in_batch(self, frame: Frame) -> object:
        lanes, values = self.rule.lanes, frame.values
        if lanes == "together":
            return self.action(frame)
        if lanes == "batched":
            fits = Varying not in [type(values[operand]) for operand in self.op.operands]
        else:
            fits = self.is_uniform and not any(batch_of(values[operand]) for operand in self.op.operands)
        if fits:
            try:
                return self._run_amid_sums(frame) if frame.sums else self.action(frame)
            except Diverged as divergence:
                if divergence.values is not None:
                    attempts.cut_where_it_changes(divergence.values)
        is_pure = self.is_pure and self.op not in frame.sums
        is_pure = is_pure and not any(isinstance(values[operand], Laned) for operand in self.op.operands)
        return frame.each_lane(lambda lane: self.results(self.action(lane), lane), is_pure=is_pure)

    def _run_amid_sums(self, frame: Frame) -> object:
        """Such a batch is too large for a value that differs along all its axes, so each is measured."""
        if self.op in frame.sums:
            with attempts.summing(frame.sums[self.op]):
                return self.action(frame)
        batch = broadcast(*[batch_of(frame.values[operand]) for operand in unwrapped(self.op).operands])
        for result in self.op.results:
            attempts.check_size(batch, result.type.shape if isinstance(result.type, ir.VectorType) else ())
        return self.action(frame)

    def results(self, outcome: Any, frame: Frame) -> Sequence[object]:
        """What a rule has returned, as one value for each result."""
        op = self.op
        given = () if outcome is None else outcome if type(outcome) in (list, tuple) else (outcome,)
        if len(given) != len(op.results):
            raise Unsupported(f"its semantics gave {len(given)} results, but it has {len(op.results)}")
        return [
            _adopt(value, result, op, frame) if isinstance(value, np.ndarray | np.generic | int | float) else value
            for value, result in zip(given, op.results, strict=True)
        ]


def _adopt(numbers: object, result: Value, op: Operation, frame: Frame) -> Array:
    """A result from a rule that does not track undefined elements."""
    data = dtypes.cast(numbers, ir.element_type(result.type))
    operands = [frame.values[operand] for operand in op.operands]
    is_tainted = any(isinstance(operand, Array) and operand.mask.any() for operand in operands)
    rank = result.type.rank if isinstance(result.type, ir.ShapedType) else 0
    return Array(data, np.asarray(True) if is_tainted else None, rank)


class Routine:
    """A block, ready to run. It gives `outputs`, by default the operands of the terminator, which needs no rule."""

    def __init__(self, block: Block, omit: Collection[Operation] = (), outputs: Sequence[Value] | None = None) -> None:
        ops = block.ops
        ends = bool(ops) and ops[-1].is_terminator and (bool(ops[-1].successors) or RULES.find(ops[-1]) is None)
        terminator = ops.pop() if ends else None
        self.block = block
        self.has_places = block.parent_op is not None
        """A body that an op's name implies is in no file, so its errors are shown at that op."""
        self.steps = [Step(op) for op in ops if op not in omit]
        self.outputs = list(outputs if outputs is not None else terminator.operands if terminator else ())
        steps = {step.op: step for step in self.steps}
        last_users = {}
        defined = (*block.arguments, *(result for op in steps for result in op.results))
        for value in defined:
            users = [block.ancestor_of(user) for user, _ in value.uses] or [value.producer]
            if all(user in steps or user is terminator is not None for user in users) and users[0] is not None:
                last = max(filter(None, users), key=lambda user: user.order)
                if last in steps and (outputs is None or value not in outputs):
                    steps[last].dead.append(value)
                if users.count(last) == 1:
                    last_users[value] = last

        def kept(op: Operation | None, values: Iterable[Value], *, moves: bool) -> list[Value]:
            tensors = (value for value in values if isinstance(value.type, ir.TensorType | ir.UnrankedTensorType))
            return [value for value in tensors if not (moves and last_users.get(value) is op)]

        for op, step in steps.items():
            if (tensors := rule_of(user := unwrapped(op)).tensors) != "read":
                step.shared = kept(op, user.operands, moves=tensors == "moved")
        self.shared = kept(terminator, self.outputs, moves=terminator is not None)
        dead = {value for step in self.steps for value in step.dead}
        self._leftovers = [value for value in defined if value not in dead and isinstance(value.type, ir.ShapedType)]
        is_alone = block.parent is None or len(block.parent.blocks) == 1
        self._is_last = is_alone and not (terminator and (terminator.regions or terminator.successors))
        """Whether nothing needs the block's values once it has run."""

    def forget(self, frame: Frame) -> None:
        """Free the values that the terminator needed."""
        for value in self._leftovers:
            frame.values.pop(value, None)

    def run(self, frame: Frame, arguments: Iterable[object]) -> list[Any]:
        machine, values = frame.machine, frame.values
        values.update(zip(self.block.arguments, arguments, strict=True))
        machine.reached.add(self.block)
        machine.rules_run += len(self.steps) + 1
        machine.steps += (len(self.steps) + 1) * frame.cost
        if machine.steps > machine.settings.max_steps:
            raise machine.out_of_steps()
        try:
            for step in self.steps:
                step.run(frame)
        except STOPS as fault:
            if not self.has_places:
                raise
            raise located(step.op, fault) from fault
        for value in self.shared:
            share(values[value])
        outputs = [values[value] for value in self.outputs]
        if self._is_last:
            self.forget(frame)
        return outputs


def share(value: object) -> None:
    if type(value) is Array and value.is_exclusive:
        value.share()
