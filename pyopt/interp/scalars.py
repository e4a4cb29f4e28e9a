"""Runs the scalar code of a loop that must go in order, on Python numbers.

A scalar is kept in a register, an integer as a signed one. What a number cannot show, such as an undefined element,
stays in the frame. Whenever an op finds no register, or meets anything unusual, its ordinary rule runs instead.
"""

from __future__ import annotations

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


class ScalarCode:
    def __init__(self, frame: Frame, block: Block, *, floats: bool) -> None:
        self.machine, self.block, self.floats = frame.machine, block, floats
        self.routine = self.machine.routine(block)
        self._ordinary = 0
        self.instructions = [self._compile(step) for step in self.routine.steps]
        self.is_complete = not self._ordinary
        self.is_worthwhile = 2 * self._ordinary <= len(self.instructions)
        self.captured = list({value for op in block.ops for value in captured_values(op) if value.block is not block})

    def _is_number(self, type: ir.Type) -> bool:
        if isinstance(type, ir.IntegerType):
            return not type.signedness and 0 < type.width <= 64
        return type is ir.index or (self.floats and type in _FLOAT_FORMATS)

    def _has_register(self, value: Value) -> bool:
        type = value.type
        return self._is_number(type.element if isinstance(type, ir.MemRefType | ir.TensorType) else type)

    def _load(self, registers: Registers, value: Value, held: Any) -> None:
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

    @staticmethod
    def boxed(held: Any, value: Value) -> object:
        return Array(dtypes.cast(held, value.type)) if type(held) in (int, float) else held

    def enter(self, frame: Frame) -> Registers:
        registers: Registers = {None: frame}
        for value in self.captured:
            self._load(registers, value, frame.values[value])
        return registers

    def run(self, registers: Registers, arguments: Iterable[Any]) -> list[Any]:
        """The arguments, and the operands of the terminator that it gives, may be numbers."""
        for argument, held in zip(self.block.arguments, arguments, strict=False):
            if type(held) is int:
                registers[argument] = held
            else:
                self._load(registers, argument, held)
        machine, routine = self.machine, self.routine
        machine.steps += len(self.instructions) + 1
        if machine.steps > machine.settings.max_steps:
            raise machine.out_of_steps()
        for instruction in self.instructions:
            instruction(registers)
        for value in routine.shared:
            share(registers.get(value) or registers[None].values[value])
        return [registers[value] if value in registers else registers[None].values[value] for value in routine.outputs]

    def count(self, frame: Frame, counters: range, carried: list[Any]) -> list[object]:
        """Run the body of a counted loop, at least once."""
        self.machine.reached.add(self.block)
        registers, run, counter = self.enter(frame), self.run, self.block.arguments[0]
        numbers: Iterable[object] = counters
        if not self._is_number(counter.type):
            numbers = (self.boxed(number, counter) for number in counters)
        elif (fit := fitter(counter.type))(counters[-1]) != counters[-1]:
            numbers = map(fit, counters)
        for number in numbers:
            carried = run(registers, [number, *carried])
        return list(map(self.boxed, carried, self.routine.outputs))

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
                    frame.values[value] = self.boxed(registers[value], value)
            try:
                step.run(frame)
            except STOPS as fault:
                raise located(step.op, fault) from fault
            for result in results:
                if result in frame.values:
                    self._load(registers, result, frame.values[result])

        return run

    def _choice(self, op: Operation, choice: Choice, ordinary: Instruction) -> Instruction:
        frame, condition, results = Frame(self.machine), op.operands[0], op.results
        chosen, otherwise = (block and ScalarCode(frame, block, floats=self.floats) for block in choice)
        self._ordinary += sum(code._ordinary for code in (chosen, otherwise) if code)
        reach = self.machine.reached.add

        def run(registers: Registers) -> None:
            if condition not in registers:
                ordinary(registers)
            elif code := chosen if registers[condition] else otherwise:
                reach(code.block)
                for result, held in zip(results, code.run(registers, ()), strict=False):
                    self._load(registers, result, held)

        return run


def _apply(
    function: Callable[..., Any], operands: Sequence[Value], result: object, ordinary: Instruction
) -> Instruction:
    def run(registers: Registers) -> None:
        try:
            registers[result] = function(*[registers[operand] for operand in operands])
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

    if len(operands) != 2:
        return run
    first, second = operands
    return run_on_two
