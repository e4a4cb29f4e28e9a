"""The machine: it steps through blocks, keeps the values of each call in a frame, and enforces the limits."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from math import prod
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pyopt import ir
from pyopt.decl import Effect, FunctionLike, Symbols, SymbolTable, effects_of, symbol_name
from pyopt.diagnostics import Diagnostic, Error, Invalid, error_at
from pyopt.interp import dtypes
from pyopt.interp.array import (
    Array,
    Data,
    Diverged,
    Ints,
    Trap,
    Unsupported,
    Varying,
    batch_of,
    check_rank,
    format_sizes,
    gather,
    pick,
)
from pyopt.interp.memory import MemRef
from pyopt.interp.noise import Noise
from pyopt.interp.rules import LAUNCHERS, RULES, Action, Rule
from pyopt.ir import Block, Operation, Region, Value

MAX_CALL_DEPTH = 500
_MOST_CALL_NOTES = 5


class Settings(NamedTuple):
    max_steps: int = 10**8
    max_memory: int = 4 << 30
    grid: tuple[int, int, int] | None = None
    block: tuple[int, int, int] | None = None


class OutOfSteps(Unsupported):
    """The run has passed `Settings.max_steps`."""


class OutOfMemory(Unsupported):
    """The run would pass `Settings.max_memory`."""


class Global:
    """The storage of a global. The rule of the op that defines the global returns one, when it is first needed."""

    def __init__(self, value: object, *, is_mutable: bool) -> None:
        self.value = value
        self.is_mutable = is_mutable


class Jump(NamedTuple):
    """What the rule of a branch returns."""

    block: Block
    arguments: Sequence[object]


class Linker(Symbols):
    """Finds symbols and initializers. It remembers them, until it is told to `forget`."""

    def __init__(self) -> None:
        super().__init__()
        self._initializers: dict[Operation, list[Operation]] = {}

    def forget(self, table: Operation) -> None:
        """For a table whose ops have changed."""
        self._tables.pop(table, None)
        self._initializers.pop(table, None)

    def initializers(self, table: Operation) -> list[Operation]:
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
        self.entry: FunctionLike | None = None
        self.globals: dict[Operation, Global] = {}
        self.calls: list[Frame] = []
        self.overrun: Operation | None = None
        """The first op of the last run that wrote past the end of an allocation, which some targets allow."""
        self.buffers_of_tensors: WeakKeyDictionary[Array, MemRef] = WeakKeyDictionary()
        self._routines: dict[Block, Routine] = {}
        self._reserved = 0
        self.allocated = 0
        """The bytes that the last run has reserved in all."""
        self.reached: set[Block] = set()
        """The blocks that any run has entered."""

    def run(self, function: FunctionLike, arguments: Sequence[object], noise: Noise | None = None) -> Sequence[object]:
        """Start a function with fresh globals. Raises `Error` if the program stops."""
        self.noise, self.steps, self.entry, self.globals, self.calls = noise, 0, function, {}, []
        self.allocated, self.overrun, self.buffers_of_tensors = 0, None, WeakKeyDictionary()
        frame = Frame(self)
        Machine.running = self
        try:
            with np.errstate(all="ignore"):
                for table in reversed([op for op in function.ancestors() if isinstance(op, SymbolTable)]):
                    for op in self.symbols.initializers(table):
                        frame.evaluate(op)
                launch = LAUNCHERS.find(function)
                return frame.call(function, arguments) if launch is None else launch(function, frame, arguments)
        except _STOPS as fault:
            raise located(function, fault) from fault
        finally:
            Machine.running = None

    def global_of(self, definition: Operation) -> Global:
        if definition not in self.globals:
            storage = Frame(self).evaluate(definition)
            if not isinstance(storage, Global):
                raise Trap(f"@{symbol_name(definition)} is not a global")
            self.globals[definition] = storage
        return self.globals[definition]

    def routine(self, block: Block) -> Routine:
        if block not in self._routines:
            self._routines[block] = Routine(block)
        return self._routines[block]

    def never_ran(self, function: Operation) -> list[Block]:
        """The outermost blocks that no run has entered, in a function and in what its other blocks call or launch."""
        missed, pending, seen = [], [function], {function}
        for parent in pending:
            for block in (block for region in parent.regions for block in region.blocks):
                if block not in self.reached:
                    missed.append(block)
                    continue
                for op in block.ops:
                    symbols = (value for _, value in op.properties.items if isinstance(value, ir.SymbolRefAttr))
                    for inner in (op, *(self.symbols.lookup(op, symbol) for symbol in symbols)):
                        is_code = inner is op or isinstance(inner, FunctionLike)
                        if inner is not None and is_code and inner.regions and inner not in seen:
                            seen.add(inner)
                            pending.append(inner)
        return missed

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


_STOPS = (Trap, Invalid, Diverged, MemoryError, RecursionError)


def is_programs_fault(error: Error) -> bool:
    """Whether a run has stopped at a fault of the program, and not at something that pyopt cannot do."""
    return not isinstance(error.__cause__, Unsupported | MemoryError | RecursionError)


def located(op: Operation, fault: BaseException) -> Error:
    if isinstance(fault, MemoryError):
        reason = "this computer is out of memory; a lower --max-memory stops the run sooner"
    elif isinstance(fault, RecursionError):
        reason = "calls and regions are nested too deeply"
    else:
        reason = str(fault)
    return error_at(op.location, f"{op.name}: {reason}")


def _rule_of(op: Operation) -> Rule:
    return RULES.find(op) or Rule(_refuse, "together")


def _refuse(op: Operation) -> Action:
    raise Unsupported("this op has no known meaning, so it cannot be run")


class _Step:
    """One op of a routine. Its rule is prepared when it is first reached."""

    __slots__ = ("action", "dead", "is_uniform", "op", "result", "rule", "shared")

    def __init__(self, op: Operation) -> None:
        self.op = op
        self.rule = _rule_of(op)
        self.action: Action = self._prepare
        self.result = op.results[0] if len(op.results) == 1 else None
        self.is_uniform = not op.regions and effects_of(op) in (Effect.NONE, Effect.READ)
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
        self.action = self.rule.prepare(self.op)
        return self.action(frame)

    def run_in_batch(self, frame: Frame) -> object:
        lanes, values = self.rule.lanes, frame.values
        if lanes == "together":
            return self.action(frame)
        if lanes == "batched":
            fits = Varying not in [type(values[operand]) for operand in self.op.operands]
        else:
            fits = self.is_uniform and not any(batch_of(values[operand]) for operand in self.op.operands)
        if fits:
            try:
                return self.action(frame)
            except Diverged:
                pass
        return frame.each_lane(lambda lane: self.results(self.action(lane), lane))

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
        self.steps = [_Step(op) for op in ops if op not in omit]
        self.outputs = list(outputs if outputs is not None else terminator.operands if terminator else ())
        steps = {step.op: step for step in self.steps}
        last_users = {}
        for value in (*block.arguments, *(result for op in steps for result in op.results)):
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
            if step.rule.tensors != "read":
                step.shared = kept(op, op.operands, moves=step.rule.tensors == "moved")
        self.shared = kept(terminator, self.outputs, moves=terminator is not None)

    def run(self, frame: Frame, arguments: Iterable[object]) -> list[Any]:
        machine, values, is_batch = frame.machine, frame.values, bool(frame.batch)
        values.update(zip(self.block.arguments, arguments, strict=True))
        machine.reached.add(self.block)
        machine.steps += len(self.steps) + 1
        if machine.steps > machine.settings.max_steps:
            raise machine.out_of_steps()
        try:
            for step in self.steps:
                for value in step.shared:
                    _share(values[value])
                outcome = step.run_in_batch(frame) if is_batch else step.action(frame)
                if type(outcome) is Array and step.result is not None:
                    values[step.result] = outcome
                else:
                    values.update(zip(step.op.results, step.results(outcome, frame), strict=True))
                for value in step.dead:
                    del values[value]
        except _STOPS as fault:
            if not self.has_places:
                raise
            raise located(step.op, fault) from fault
        for value in self.shared:
            _share(values[value])
        return [values[value] for value in self.outputs]


def _share(value: object) -> None:
    if type(value) is Array and value.is_exclusive:
        value.share()


class _LaneValues(dict[Value, Any]):
    """One lane's view of the values of a batch."""

    def __init__(self, whole: Frame, lane: Ints) -> None:
        self.whole = whole
        self.lane = lane

    def __missing__(self, value: Value) -> object:
        return pick(self.whole.values[value], self.whole.batch, self.lane)


class Frame:
    """The values of one call, as seen by the lanes in `batch` of which those in `active` (None: all) are running.

    `context` holds what is not an SSA value, such as the numbers of the threads. Callees inherit it, and where an op
    is looped over lanes each sees its own part of any `Array` in it.
    """

    __slots__ = ("active", "batch", "context", "depth", "machine", "values")

    def __init__(self, machine: Machine, batch: Ints = (), context: dict[object, Any] | None = None) -> None:
        self.machine = machine
        self.batch = batch
        self.context = {} if context is None else context
        self.active: Data | None = None
        self.values: dict[Value, Any] = {}
        self.depth = 0

    def __getitem__(self, value: Value) -> Array:
        """A scalar, vector or tensor. Values of other types are in `values`."""
        array: Array = self.values[value]
        return array

    def all(self, values: Iterable[Value]) -> list[Any]:
        return [self.values[value] for value in values]

    def memref(self, value: Value) -> MemRef:
        memref = self.values[value]
        if isinstance(memref, Varying):
            raise Diverged("the lanes hold different memrefs")
        assert isinstance(memref, MemRef)
        return memref

    def defined(self, value: Value, role: str = "an index") -> Data:
        """The elements of a value that decides a branch or an address, which no active lane may leave undefined."""
        array = self[value]
        if array.undefined is not None and self.any(array.undefined, array.rank):
            raise Trap(f"{role} is undefined")
        return array.data

    def int(self, value: builtins.int | Value, role: str = "a size or an index") -> builtins.int:
        """An integer on which the active lanes agree; otherwise `Diverged` is raised."""
        if isinstance(value, int):
            return value
        array = self.values[value]
        data = array.data if array.undefined is None else self.defined(value, role)
        if data.ndim:
            if self.active is not None:
                data, active = np.broadcast_arrays(data, self.active)
                data = data[active]
            if (data != data.flat[0]).any():
                raise Diverged(f"{role} differs from lane to lane")
            return int(data.flat[0])
        return int(data)

    def ints(self, values: Iterable[builtins.int | Value]) -> Ints:
        return tuple([value if type(value) is int else self.int(value) for value in values])

    def sizes(self, type: ir.ShapedType, dynamic: Iterable[Value]) -> Ints:
        """The shape of a new value, given one operand for each `?`. Its memory is reserved."""
        given = iter(self.ints(dynamic))
        shape = tuple([next(given) if size is None else size for size in type.shape])
        self.reserve(shape, type.element)
        return shape

    def reserve(self, shape: Sequence[builtins.int], element: ir.Type) -> None:
        """Call before allocating an array whose size the program chooses."""
        if shape and min(shape) < 0:
            raise Trap(f"a size is negative: {format_sizes(shape)}")
        if isinstance(element, ir.VectorType):
            shape, element = (*shape, *element.shape), element.element
        self.machine.reserve(prod(filter(None, shape)) * dtypes.dtype_of(element).itemsize)

    def allocate(self, type: ir.MemRefType, shape: Ints) -> MemRef:
        """Undefined memory. A layout with gaps can need far more than the shape says."""
        self.reserve([MemRef.layout(type, shape)[2]], type.element)
        return MemRef.allocate(type, shape)

    def any(self, flags: Data, rank: builtins.int = 0) -> bool:
        """Whether an active lane has a flag set. The last `rank` axes are not lanes."""
        active = self.active_for(rank)
        return bool((flags if active is None else flags & active).any())

    def active_for(self, rank: builtins.int) -> Data | None:
        """`active`, shaped to broadcast against the data of a value of that rank."""
        return None if self.active is None else self.active.reshape(self.active.shape + (1,) * rank)

    def _fork(self, batch: Ints, active: Data | None, values: dict[Value, Any]) -> Frame:
        frame = Frame(self.machine, batch, self.context)
        frame.active, frame.values, frame.depth = active, values, self.depth
        return frame

    def where(self, flags: Data) -> Frame:
        """The same values, with only those of the active lanes running that have their flag set."""
        active = flags if self.active is None else flags & self.active
        return self._fork(self.batch, None if active.all() else np.asarray(active), self.values)

    def with_batch(self, batch: Ints, context: dict[object, Any] | None = None) -> Frame:
        """The same values for another set of lanes, all active. `context` is added to this frame's."""
        frame = self._fork(batch, None, self.values)
        if context:
            frame.context = {**self.context, **context}
        return frame

    def lanes(self) -> Iterator[tuple[Ints, Frame]]:
        """Each active lane, with a frame that has no batch and holds that lane's values."""
        active = np.broadcast_to(True if self.active is None else self.active, self.batch)
        for lane in np.ndindex(self.batch):
            if active[lane]:
                frame = self._fork((), None, _LaneValues(self, lane))
                frame.context = {key: pick(value, self.batch, lane) for key, value in self.context.items()}
                self.machine.steps += 1
                yield lane, frame

    def each_lane(self, compute: Callable[[Frame], Sequence[object]]) -> list[object]:
        """Call `compute` for one active lane after another, and batch the values that it gives."""
        outcomes = {lane: compute(frame) for lane, frame in self.lanes()}
        return [
            gather(dict(zip(outcomes, one, strict=True)), self.batch) for one in zip(*outcomes.values(), strict=True)
        ]

    def evaluate(self, op: Operation) -> object:
        """What the rule of one op gives, outside any routine."""
        try:
            return _rule_of(op).prepare(op)(self)
        except _STOPS as fault:
            raise located(op, fault) from fault

    def run(self, body: Block | Region, arguments: Iterable[object] = ()) -> list[Any]:
        """Run a block, or a region by following its branches, and give the operands of the last terminator."""
        block = body if isinstance(body, Block) else body.blocks[0]
        return self._follow(block, self.machine.routine(block).run(self, arguments))

    def _follow(self, block: Block, outputs: list[Any]) -> list[Any]:
        while (branch := block.last) is not None and branch.successors:
            try:
                jump = _rule_of(branch).prepare(branch)(self)
            except Diverged:
                return self.each_lane(lambda lane, block=block: lane._follow(block, []))  # type: ignore[misc]
            except Trap as fault:
                raise located(branch, fault) from fault
            assert isinstance(jump, Jump)
            block = jump.block
            outputs = self.machine.routine(block).run(self, jump.arguments)
        return outputs

    def call(self, function: Operation | None, arguments: Sequence[object], at: Operation | None = None) -> list[Any]:
        """Run a function in a frame of its own, on the same lanes. An error in it gets a note that points `at`."""
        if not isinstance(function, FunctionLike) or function.entry is None:
            raise Unsupported(f"@{function and symbol_name(function)} has no body, so it cannot be run")
        if self.depth >= MAX_CALL_DEPTH:
            raise Unsupported(f"calls are nested more than {MAX_CALL_DEPTH} deep")
        frame = self._fork(self.batch, self.active, {})
        frame.depth += 1
        self.machine.calls.append(frame)
        try:
            return frame.run(function.region, arguments)
        except Error as fault:
            first = fault.diagnostics[0]
            if at is not None and len(first.notes) < _MOST_CALL_NOTES:
                first.notes += (Diagnostic("note", f"in this call of @{function.symbol}", at.location),)
            raise
        finally:
            self.machine.calls.remove(frame)

    def lookup(self, user: Operation, symbol: str | ir.SymbolRefAttr) -> Operation:
        found = self.machine.symbols.lookup(user, symbol)
        if found is None:
            raise Trap(f"the symbol {symbol} is not defined")
        return found

    def global_named(self, user: Operation, symbol: str | ir.SymbolRefAttr) -> Global:
        return self.machine.global_of(self.lookup(user, symbol))
