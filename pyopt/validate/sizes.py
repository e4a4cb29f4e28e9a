"""Finds sizes for the `?` of a function's arguments with which it can run.

Each dimension and each integer is a variable, and each op says how it ties those of its operands and results. A tie
that is missing or cannot be met does no harm here: the run then stops at that op and says why.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.decl import Branch, ConstantLike, DestinationStyle, Effect, Elementwise, FunctionLike, effects_of
from pyopt.diagnostics import Error
from pyopt.interp import dtypes
from pyopt.interp.array import Array
from pyopt.interp.frame import Frame
from pyopt.interp.machine import Machine
from pyopt.interp.rules import RULES, FunctionT, Table
from pyopt.ir import Block, Operation, Region, Value
from pyopt.validate.solver import Formula, System, Variable

_MOST_CALLS = 1000
_TIES: Table[Callable[[Any, Ties], object]] = Table()


def ties(function: FunctionT) -> FunctionT:
    """Make `function(op, sizes)` the statement of how a kind of op ties sizes together."""
    _TIES.add(function, function)
    return function


class Ties:
    """The variables of one call of a function.

    Code that may not run counts only if `is_thorough`, since its ties can make sizes trivial, or its guard always true.
    """

    def __init__(self, system: System, machine: Machine, callers: tuple[Operation, ...], *, is_thorough: bool) -> None:
        self.system = system
        self.machine = machine
        self.is_thorough = is_thorough
        self._callers = callers
        self._calls: list[Operation] = []
        self._variables: dict[Value, list[Variable]] = {}
        self._open_shapes: list[list[Variable]] = []

    def of(self, value: Value) -> list[Variable]:
        """One for each dimension of a shaped value; one for an integer; else none."""
        if value not in self._variables:
            type = value.type
            sizes = type.shape if isinstance(type, ir.ShapedType) else [None] if is_integer(type) else []
            self._variables[value] = [self.system.variable(size) for size in sizes]
            if isinstance(type, ir.ShapedType) and not type.is_static:
                self._open_shapes.append(self._variables[value])
        return self._variables[value]

    def open_shapes(self) -> list[list[int]]:
        """Once they are solved, those of the values that have a `?`. A size that is still unknown counts as 1."""
        return [
            [1 if size.leader.value is None else size.leader.value for size in shape] for shape in self._open_shapes
        ]

    def number(self, size: int | Value) -> Variable:
        return self.system.variable(size) if isinstance(size, int) else self.of(size)[0]

    def numbers(self, sizes: Iterable[int | Value]) -> list[Variable]:
        return [self.number(size) for size in sizes]

    def equal(self, first: Sequence[Variable], second: Sequence[Variable]) -> None:
        if len(first) == len(second):
            for pair in zip(first, second, strict=True):
                self.system.unite(*pair)

    def same(self, first: Iterable[Value], second: Iterable[Value]) -> None:
        """Pair by pair, the values have one shape, or are one integer."""
        for one, other in zip(first, second, strict=False):
            self.equal(self.of(one), self.of(other))

    def same_shapes(self, first: Iterable[Value], second: Iterable[Value]) -> None:
        for one, other in zip(first, second, strict=False):
            if isinstance(one.type, ir.ShapedType):
                self.same([one], [other])

    def sized(self, value: Value[ir.ShapedType], dynamic: Iterable[Value]) -> None:
        """There is one operand for each `?` of the value."""
        unknown = [variable for variable, size in zip(self.of(value), value.type.shape, strict=True) if size is None]
        self.equal(unknown, self.numbers(dynamic))

    def define(self, result: Variable, formula: Formula, inputs: Sequence[Variable]) -> None:
        self.system.define(result, formula, inputs)

    def require(self, holds: Formula, inputs: Sequence[Variable]) -> None:
        self.system.define(self.system.variable(1), holds, inputs)

    def within(self, size: Variable, index: Callable[..., int], inputs: Sequence[Variable]) -> None:
        """The largest index that is used in a dimension; -1 if none is."""
        size.is_bound = True

        def holds(extent: int, *numbers: int) -> bool:
            # A loop over an empty dimension takes no step, although its induction variable has a value here.
            return -1 <= index(*numbers) < extent or (extent == 0 and self.system.is_optional)

        self.require(holds, [size, *inputs])

    def indexed(self, value: Value, indices: Iterable[Value]) -> None:
        for size, index in zip(self.of(value), self.numbers(indices), strict=True):
            self.within(size, lambda at: at if at >= 0 else -2, [index])

    def sliced(self, whole: Value, *box: Sequence[int | Value]) -> None:
        """`box` is the offsets, the sizes and the strides."""
        for extent, *slice in zip(self.of(whole), *map(self.numbers, box), strict=True):
            self.within(extent, _last_of_slice, slice)

    def grouped(self, coarse: Value, fine: Value, groups: Iterable[Sequence[int]]) -> None:
        for size, group in zip(self.of(coarse), groups, strict=False):
            pieces = [self.of(fine)[dim] for dim in group]
            if len(pieces) == 1:
                self.equal([size], pieces)
            else:
                self.define(size, lambda *factors: int(np.prod(factors, dtype=object)), pieces)

    def measured(self, result: Value, source: Value, dim: int | None) -> None:
        if dim is not None and 0 <= dim < len(self.of(source)):
            self.equal(self.of(result), [self.of(source)[dim]])

    def counted(self, counter: Value, lower: int | Value, upper: int | Value, step: int | Value) -> None:
        """A loop's counter stands for its last value, which reaches furthest."""
        self.define(self.number(counter), last_step, self.numbers([lower, upper, step]))

    def enter(self, block: Block) -> None:
        """Add the ties of a block."""
        for op in block.ops:
            if rule := _TIES.find(op):
                rule(op, self)
            elif _is_integer_function(op):
                for result in op.results:
                    self.define(self.number(result), self._formula(op, result), self.numbers(op.operands))
            elif isinstance(op, Elementwise):
                shaped = [value for value in (*op.operands, *op.results) if isinstance(value.type, ir.ShapedType)]
                self.same(shaped, shaped[1:])
            elif self.is_thorough and op.regions and RULES.find(op):
                for region in op.regions:
                    self.enter_region(region)
                    for end in (inner.last for inner in region.blocks):
                        self.same_shapes(op.results, end.operands if end and not end.successors else ())
            elif self.is_thorough and isinstance(op, Branch):
                for position, successor in enumerate(op.successors):
                    self.same_shapes(op.successor_operands(position), successor.arguments)
            if isinstance(op, DestinationStyle):
                self.same_shapes(op.results, op.destinations)

    def enter_region(self, region: Region) -> None:
        for block in region.blocks if self.is_thorough else region.blocks[:1]:
            self.enter(block)

    def call(self, op: Operation, function: Operation | None, arguments: Sequence[Value]) -> None:
        if not isinstance(function, FunctionLike) or function.entry is None:
            return
        if function in self._callers or len(self._calls) >= _MOST_CALLS:
            return
        callee = Ties(self.system, self.machine, (*self._callers, function), is_thorough=self.is_thorough)
        callee._calls, callee._open_shapes = self._calls, self._open_shapes
        self._calls.append(op)
        pairs: list[tuple[Value, Value]] = list(zip(arguments, function.entry.arguments, strict=False))
        if len(function.region.blocks) == 1:
            pairs += zip(op.results, function.entry.terminator.operands, strict=False)
        for outer, inner in pairs:
            self.equal(self.of(outer), callee.of(inner))
        callee.enter_region(function.region)

    def _formula(self, op: Operation, result: Value) -> Formula:
        """Integer arithmetic needs no ties of its own: the interpreter computes it."""

        def compute(*numbers: int) -> int | None:
            frame = Frame(self.machine)
            for operand, number in zip(op.operands, numbers, strict=True):
                frame.values[operand] = Array(dtypes.cast(number, operand.type))
            try:
                outcome = frame.evaluate(op)
            except Error:
                return None
            value = outcome[result.position] if isinstance(outcome, list | tuple) else outcome
            return int(value.data) if isinstance(value, Array) else None

        return compute


def is_integer(type: ir.Type) -> bool:
    return isinstance(type, ir.IntegerType | ir.IndexType)


def _is_integer_function(op: Operation) -> bool:
    if op.regions or not op.results or not all(is_integer(value.type) for value in (*op.operands, *op.results)):
        return False
    rule = RULES.find(op)
    return rule is not None and rule.lanes != "together" and effects_of(op) is Effect.NONE and _needs_no_launch(op)


def _needs_no_launch(op: Operation) -> bool:
    """An op with no operand that is not a constant, such as a thread's number, reads the context of a launch."""
    return bool(op.operands) or isinstance(op, ConstantLike)


def last_step(lower: int, upper: int, step: int) -> int | None:
    return None if step <= 0 else lower + max(upper - lower - 1, 0) // step * step


def _last_of_slice(offset: int, size: int, stride: int) -> int:
    last = offset + (size - 1) * stride
    return -1 if size == 0 else -2 if min(offset, size, last) < 0 else max(offset, last)
