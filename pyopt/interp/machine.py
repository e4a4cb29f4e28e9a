"""The machine: it starts functions, holds what a whole run shares, and enforces the limits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike, Symbols, SymbolTable, symbol_name
from pyopt.diagnostics import Error
from pyopt.interp.addresses import Addresses
from pyopt.interp.array import (
    Array,
    Trap,
    Unsupported,
)
from pyopt.interp.attempts import within
from pyopt.interp.frame import Frame
from pyopt.interp.memory import MemRef
from pyopt.interp.noise import Noise
from pyopt.interp.routine import STOPS, Routine, located
from pyopt.interp.rules import LAUNCHERS, RESTRUCTURERS, RULES, Action, Rule
from pyopt.ir import Block, Operation

T = TypeVar("T")


class Settings(NamedTuple):
    max_steps: int = 10**8
    max_memory: int = 4 << 30
    grid: tuple[int, int, int] | None = None
    block: tuple[int, int, int] | None = None
    shortcuts: bool = True
    """Whether loops may run as batches or on Python numbers. Without, each op runs once for each step."""
    keeps_globals: bool = False
    """Whether a run finds the globals as the last one left them."""


class OutOfSteps(Unsupported):
    """The run has passed `Settings.max_steps`."""


class OutOfMemory(Unsupported):
    """The run would pass `Settings.max_memory`."""


class Global:
    """The storage of a global. The rule of the op that defines the global returns one, when it is first needed."""

    def __init__(self, value: object, *, is_mutable: bool) -> None:
        self.value = value
        self.is_mutable = is_mutable


class Linker(Symbols):
    """Finds symbols and initializers. It remembers them, until it is told to `forget`."""

    def __init__(self) -> None:
        super().__init__()
        self._initializers: dict[Operation, list[Operation]] = {}

    def forget(self, table: Operation) -> None:
        """For a table whose ops have changed."""
        self._tables.pop(table, None)
        self._initializers.pop(table, None)

    def initializers_for(self, function: Operation) -> list[Operation]:
        tables = [op for op in function.ancestors() if isinstance(op, SymbolTable)]
        return [op for table in reversed(tables) for op in self._initializers_in(table)]

    def _initializers_in(self, table: Operation) -> list[Operation]:
        """The ops of a module that run before any function: those with a region and a meaning, but no name."""
        if table not in self._initializers:
            ops = (op for region in table.regions for block in region.blocks for op in block.ops)
            self._initializers[table] = [op for op in ops if op.regions and not symbol_name(op) and RULES.find(op)]
        return self._initializers[table]


class Machine:
    """Runs functions of IR that does not change meanwhile. What it works out about an op is kept between runs."""

    running: Machine | None = None
    """The machine that is at work, for a progress display to watch."""

    def __init__(self, settings: Settings | None = None, symbols: Linker | None = None) -> None:
        self.settings = settings or Settings()
        self.symbols = symbols or Linker()
        self.noise: Noise | None = None
        self.print: Callable[[str, Array | None, ir.Type | None], object] = lambda text, numbers, element: None
        """Takes what the program prints, with the numbers in that text and their type."""
        self.steps = 0
        self.rules_run = 0
        """Unlike the steps, it counts a batch once, and no op on Python numbers."""
        self.entry: FunctionLike | None = None
        self.globals: dict[Operation, Global] = {}
        self.calls: list[Frame] = []
        self.lapse: str | None = None
        """A misuse of memory in the last run that programs get away with on some targets, so that it goes on."""
        self.buffers_of_tensors: WeakKeyDictionary[Array, MemRef] = WeakKeyDictionary()
        self._routines: dict[Block, Routine] = {}
        self._plans: dict[tuple[object, object], Any] = {}
        self.addresses = Addresses()
        self._reserved = 0
        self.allocated = 0
        """The bytes that the last run has reserved in all."""
        self.reached: set[Block] = set()
        """The blocks that any run has entered."""

    def run(self, function: FunctionLike, arguments: Sequence[object], noise: Noise | None = None) -> Sequence[object]:
        """Raises `Error` if the program stops."""
        self.noise, self.steps, self.entry, self.calls = noise, 0, function, []
        self.allocated, self.rules_run, self.lapse, self.buffers_of_tensors = 0, 0, None, WeakKeyDictionary()
        self.addresses = Addresses(noise.address_shift if noise else None)
        frame = Frame(self)
        Machine.running = self
        try:
            with np.errstate(all="ignore"):
                if not self.settings.keeps_globals:
                    self.globals = {}
                    for op in self.symbols.initializers_for(function):
                        frame.evaluate(op)
                launch = LAUNCHERS.find(function)
                return frame.call(function, arguments) if launch is None else launch(function, frame, arguments)
        except STOPS as fault:
            raise located(function, fault) from fault
        finally:
            Machine.running = None

    def global_of(self, definition: Operation) -> Global:
        if definition not in self.globals:
            with within(None, None, None):
                storage = Frame(self).evaluate(definition)
            if not isinstance(storage, Global):
                raise Trap(f"@{symbol_name(definition)} is not a global")
            if isinstance(storage.value, MemRef):
                storage.value.buffer.born = 0  # It was there before any loop.
            self.globals[definition] = storage
        return self.globals[definition]

    def routine(self, block: Block) -> Routine:
        if block not in self._routines:
            self._routines[block] = Routine(block)
        return self._routines[block]

    def planned(self, subject: object, kind: object, make: Callable[[], T]) -> T:
        """What `make` works out about a part of the IR, once."""
        if (subject, kind) not in self._plans:
            self._plans[subject, kind] = make()
        plan: T = self._plans[subject, kind]
        return plan

    def as_run(self, op: Operation) -> Operation:
        """What runs in the place of an op: for a function of branches, perhaps a twin with structured loops."""
        if not (self.settings.shortcuts and isinstance(op, FunctionLike) and len(op.region.blocks) > 1):
            return op
        branch = op.region.blocks[0].terminator
        restructure = RESTRUCTURERS.find(branch)
        return self.planned(op, RESTRUCTURERS, lambda: restructure and restructure(branch, op)) or op

    def prepare(self, rule: Rule, op: Operation) -> Action:
        return rule.prepare(op)

    def never_ran(self, function: Operation) -> list[Block]:
        """The outermost blocks that no run has entered, in a function and in what its other blocks call or launch."""
        missed, pending, seen = [], [function], {function}
        for parent in pending:
            for block in (block for region in self.as_run(parent).regions for block in region.blocks):
                if block not in self.reached:
                    missed.append(block)
                    continue
                for op in block.ops:
                    callees = (one for one in self.symbols.referred_to(op) if isinstance(one, FunctionLike))
                    for inner in (op, *callees):
                        if inner.regions and inner not in seen:
                            seen.add(inner)
                            pending.append(inner)
        return missed

    def end_scope(self, start: int, results: Iterable[object]) -> None:
        """For a function or a scope that was entered when the `clock` stood at `start`."""
        buffers = (value.buffer.allocation for value in results if isinstance(value, MemRef))
        if any(buffer.is_on_stack and buffer.born > start for buffer in buffers):
            self.lapse = "a buffer on the stack outlives its scope"

    def expect_steps(self, count: int) -> None:
        """Stop now if that many more steps would pass the limit."""
        if self.steps + count > self.settings.max_steps:
            raise self.out_of_steps()

    def out_of_steps(self) -> Trap:
        return OutOfSteps(f"the run takes more than the {self.settings.max_steps:,} steps of --max-steps")

    def reserve(self, size: int) -> None:
        """Call before allocating `size` bytes. What is alive is counted only when the running total is too high."""
        self._reserved += size
        self.allocated += size
        if self._reserved > (limit := self.settings.max_memory):
            self._reserved = size + self._bytes_in_use()
            if self._reserved > limit:
                raise OutOfMemory(f"the run needs {self._reserved:,} bytes, more than the {limit:,} of --max-memory")

    def _bytes_in_use(self) -> int:
        values = [value for frame in self.calls for value in frame.values.values()]
        sizes = {}
        for value in values + [storage.value for storage in self.globals.values()]:
            if isinstance(value, Array | MemRef):
                data = value.data if isinstance(value, Array) else value.buffer.data
                owner = data.base if isinstance(data.base, np.ndarray) else data
                sizes[id(owner)] = owner.nbytes
        return sum(sizes.values())


def is_programs_fault(error: Error) -> bool:
    """Whether a run has stopped at a fault of the program, and not at something that pyopt cannot do."""
    return not isinstance(error.__cause__, Unsupported | MemoryError | RecursionError)
