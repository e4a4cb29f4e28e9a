"""Runs the scalar code of a loop that must go in order, on Python numbers.

A scalar is kept in a register, an integer as a signed one. What a number cannot show, such as an undefined element,
stays in the frame. Whenever an op finds no register, or meets anything unusual, its ordinary rule runs instead.
"""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from pyopt import ir
from pyopt.analysis.flow import captured_values
from pyopt.interp import dtypes
from pyopt.interp.array import Array
from pyopt.interp.frame import Frame
from pyopt.interp.routine import STOPS, Step, located, share
from pyopt.interp.rules import Table
from pyopt.ir import Block, Operation, Value

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])
Registers = dict[Any, Any]
"""The numbers, memrefs and tensors of values, and under the key None the frame."""
Instruction = Callable[[Registers], None]

_UNUSUAL = (LookupError, ArithmeticError, ValueError, TypeError)
_FLOAT_FORMATS = {ir.f16: "e", ir.f32: "f", ir.f64: "d"}


class Choice(NamedTuple):
    """The shortcut of an op that runs one of two blocks, by its first operand, and has what that yields."""

    chosen: Block
    otherwise: Block | None


_SHORTCUTS: Table[Callable[[Any], Callable[..., Any] | Choice | None]] = Table()


def shortcut(function: FunctionT) -> FunctionT:
    """`function(op)` gives a function from the operands' registers to the result's, or None if it has none.

    That may raise an arithmetic, lookup, value or type error, before any effect, to leave a case to the op's rule.
    """
    prepare: Any = function
    _SHORTCUTS.add(function, prepare)
    return function


def fitter(type: ir.Type) -> Callable[[Any], Any]:
    """Wraps or rounds a number to the type."""
    if type is ir.f64:
        return float
    if isinstance(type, ir.FloatType):
        layout = struct.Struct("<" + _FLOAT_FORMATS[type])
        pack, unpack = layout.pack, layout.unpack
        return lambda number: unpack(pack(number))[0]
    mask = (1 << dtypes.width_of(type)) - 1
    half = mask + 1 >> 1
    return lambda number: (number + half & mask) - half


def code_for(frame: Frame, block: Block) -> ScalarCode | None:
    """None where it would not help. Deliberate rounding errors need the ordinary rules of floats."""
    machine = frame.machine
    if frame.batch or not machine.settings.shortcuts:
        return None
    floats = machine.noise is None
    code = machine.planned(block, (ScalarCode, floats), lambda: ScalarCode(frame, block, floats=floats))
    return code if code.is_worthwhile else None


def boxed(registers: Registers, value: Value) -> object:
    """As a frame holds it."""
    held = registers[value] if value in registers else registers[None].values[value]
    return Array(dtypes.cast(held, value.type)) if type(held) in (int, float) else held


class ScalarCode:
    def __init__(self, frame: Frame, block: Block, *, floats: bool) -> None:
        self.machine, self.block, self.floats = frame.machine, block, floats
        self.routine = self.machine.routine(block)
        self._ordinary = 0
        self.instructions = [self._compile(step) for step in self.routine.steps]
        self.is_complete = not self._ordinary
        has_counter = not block.arguments or self._has_register(block.arguments[0])
        self.is_worthwhile = has_counter and 2 * self._ordinary <= len(self.instructions)
        self.captured = list({value for op in block.ops for value in captured_values(op) if value.block is not block})

    def _is_number(self, type: ir.Type) -> bool:
        if isinstance(type, ir.IntegerType):
            return not type.signedness and 0 < type.width <= 64
        return type is ir.index or (self.floats and type in _FLOAT_FORMATS)

    def _has_register(self, value: Value) -> bool:
        type = value.type
        return self._is_number(type.element if isinstance(type, ir.MemRefType | ir.TensorType) else type)

    def store(self, registers: Registers, value: Value, held: Any) -> None:
        """`held` is a number, or what a frame holds."""
        if type(held) not in (int, float):
            registers[None].values[value] = held
            if not self._has_register(value):
                return
            if not isinstance(value.type, ir.ShapedType):
                held = held.data.item() if held.undefined is None or not held.undefined else None
                if held is None or held != held:
                    registers.pop(value, None)
                    return
                held = -held if type(held) is bool else held
        registers[value] = held

    def enter(self, frame: Frame, arguments: Iterable[object] = ()) -> Registers:
        """The registers at the start of the block. `arguments` are its last ones."""
        registers: Registers = {None: frame}
        for value in self.captured:
            self.store(registers, value, frame.values[value])
        for value, held in zip(self.block.arguments[::-1], list(arguments)[::-1], strict=False):
            self.store(registers, value, held)
        return registers

    def run(self, registers: Registers) -> None:
        machine = self.machine
        machine.reached.add(self.block)
        machine.steps += len(self.instructions) + 1
        if machine.steps > machine.settings.max_steps:
            raise machine.out_of_steps()
        for instruction in self.instructions:
            instruction(registers)

    def handing_on(self, targets: Sequence[Value]) -> Instruction:
        """Gives the last operands of the terminator to these values."""
        sources, shared = self.routine.outputs[len(self.routine.outputs) - len(targets) :], self.routine.shared

        def hand_on(registers: Registers) -> None:
            values = registers[None].values
            held = [registers[source] if source in registers else values[source] for source in sources]
            for source, target, each in zip(sources, targets, held, strict=True):
                if source in shared:
                    share(each)
                self.store(registers, target, each)

        if len(targets) == 1 and self._is_number(targets[0].type):
            return _apply(operator.pos, sources, targets[0], hand_on)
        return hand_on if targets else lambda registers: None

    def count(self, frame: Frame, counters: range, carried: list[object]) -> list[object]:
        """Run the body of a counted loop, at least once."""
        counter, *arguments = self.block.arguments
        registers, run, hand_on = self.enter(frame, carried), self.run, self.handing_on(arguments)
        fit = fitter(counter.type)
        for number in counters if fit(counters[-1]) == counters[-1] else map(fit, counters):
            registers[counter] = number
            run(registers)
            hand_on(registers)
        return [boxed(registers, argument) for argument in arguments]

    def _compile(self, step: Step) -> Instruction:
        op, ordinary = step.op, self._by_rule(step)
        prepare = _SHORTCUTS.find(op)
        fits = prepare and not step.shared and all(map(self._has_register, (*op.operands, *op.results)))
        function = prepare(op) if prepare and fits else None
        if function is None:
            self._ordinary += 1
            return ordinary
        if isinstance(function, Choice):
            return self._choice(op, function, ordinary)
        return _apply(function, tuple(op.operands), step.result or op, ordinary)

    def _by_rule(self, step: Step) -> Instruction:
        used, results = captured_values(step.op), step.op.results

        def run(registers: Registers) -> None:
            frame = registers[None]
            for value in used:
                if value in registers:
                    frame.values[value] = boxed(registers, value)
            try:
                step.run(frame)
            except STOPS as fault:
                raise located(step.op, fault) from fault
            for result in results:
                if result in frame.values:
                    self.store(registers, result, frame.values[result])

        return run

    def _choice(self, op: Operation, choice: Choice, ordinary: Instruction) -> Instruction:
        frame, condition = Frame(self.machine), op.operands[0]
        codes = [ScalarCode(frame, block, floats=self.floats) for block in choice if block is not None]
        self._ordinary += sum(code._ordinary for code in codes)
        chosen, otherwise, *_ = *[(code.run, code.handing_on(op.results)) for code in codes], ()

        def run(registers: Registers) -> None:
            if condition not in registers:
                ordinary(registers)
                return
            for instruction in chosen if registers[condition] else otherwise:
                instruction(registers)

        return run


def _apply(
    function: Callable[..., Any], operands: Sequence[Value], result: object, ordinary: Instruction
) -> Instruction:
    """The usual numbers of operands are written out, which halves the time of an op."""

    def run(registers: Registers) -> None:
        try:
            registers[result] = function(*[registers[operand] for operand in operands])
            return
        except _UNUSUAL:
            pass
        ordinary(registers)

    def run_on_one(registers: Registers) -> None:
        try:
            registers[result] = function(registers[first])
            return
        except _UNUSUAL:
            pass
        ordinary(registers)

    def run_on_two(registers: Registers) -> None:
        try:
            registers[result] = function(registers[first], registers[second])
            return
        except _UNUSUAL:
            pass
        ordinary(registers)

    if len(operands) not in (1, 2):
        return run
    first, second = operands[0], operands[-1]
    return run_on_one if len(operands) == 1 else run_on_two
