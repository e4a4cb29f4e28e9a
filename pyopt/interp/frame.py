"""What a rule sees: the values of one call, and the lanes that are running."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike, symbol_name
from pyopt.diagnostics import Diagnostic, Error
from pyopt.interp import attempts, dtypes
from pyopt.interp.array import (
    Array,
    Data,
    Diverged,
    Index,
    Ints,
    Laned,
    Trap,
    UndefinedUse,
    Unsupported,
    Varying,
    broadcast,
    format_sizes,
    gather,
    lifted,
    of_active,
    pick,
)
from pyopt.interp.memory import MemRef
from pyopt.interp.routine import STOPS, located, rule_of
from pyopt.ir import Block, Operation, Region, Value

if TYPE_CHECKING:
    from pyopt.interp.machine import Global, Machine

MAX_CALL_DEPTH = 500
_NO_SUMS: Mapping[Operation | Value, Ints] = {}
_MOST_CALL_NOTES = 5


class Jump(NamedTuple):
    """What the rule of a branch returns."""

    block: Block
    arguments: Sequence[object]


class _LaneValues(dict[Value, Any]):
    """One lane's view of the values of a batch."""

    def __init__(self, whole: Frame, lane: Ints) -> None:
        self.whole = whole
        self.lane = lane

    def __missing__(self, value: Value) -> object:
        return pick(self.whole.values[value], self.whole.batch, self.lane)


def first_of(value: object) -> object:
    """What the first lane along the last axis holds."""
    if isinstance(value, Array) and value.batch:
        where: Any = (..., slice(1), *[slice(None)] * value.rank)
        return value.share().move(lambda data: data[where])
    return value.first() if isinstance(value, Laned) and value.batch else value


class _FirstValues(dict[Value, Any]):
    def __init__(self, whole: Frame) -> None:
        self.whole = whole

    def __missing__(self, value: Value) -> object:
        return first_of(self.whole.values[value])


class Frame:
    """The values of one call, as seen by the lanes in `batch` of which those in `active` (None: all) are running.

    `context` holds what is not an SSA value, such as the numbers of the threads. Callees inherit it, and where an op
    is looped over lanes each sees its own part of any `Array` in it.
    """

    __slots__ = ("active", "batch", "context", "cost", "depth", "machine", "sums", "values")

    def __init__(self, machine: Machine, batch: Ints = (), context: dict[object, Any] | None = None) -> None:
        self.machine = machine
        self.batch = batch
        self.context = {} if context is None else context
        self.active: Data | None = None
        self.values: dict[Value, Any] = {}
        self.depth = 0
        self.sums: Mapping[Operation | Value, Ints] = _NO_SUMS
        """For what lies on the way of an accumulator, the axes of the batch whose steps all add to it."""
        self.cost = 1
        """The steps that one op counts for."""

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
            raise UndefinedUse(role)
        return array.data

    def int(self, value: builtins.int | Value, role: str = "a size or an index") -> builtins.int:
        """An integer on which the active lanes agree; otherwise `Diverged` is raised."""
        if isinstance(value, int):
            return value
        array = self.values[value]
        data = array.data if array.undefined is None else self.defined(value, role)
        if data.ndim:
            counted = data if self.active is None else of_active(data, self.active)
            if (counted != (first := counted.item(0))).any():
                values = data if self.active is None else np.where(self.active, data, first)
                raise Diverged(f"{role} differs from lane to lane", values)
            return int(first)
        return int(data)

    def ints(self, values: Iterable[builtins.int | Value]) -> Ints:
        return tuple([value if type(value) is int else self.int(value) for value in values])

    def offsets(self, values: Iterable[builtins.int | Value], role: str = "a size or an index") -> list[Index]:
        """Integers that may differ from lane to lane."""
        numbers = [value if isinstance(value, int) else self.defined(value, role) for value in values]
        return [number if isinstance(number, int) or number.ndim else int(number) for number in numbers]

    def sizes(self, type: ir.ShapedType, dynamic: Iterable[Value]) -> Ints:
        """The shape of a new value, given one operand for each `?`. Its memory is reserved."""
        given = iter(self.ints(dynamic))
        shape = tuple([next(given) if size is None else size for size in type.shape])
        self.reserve(shape, type.element)
        return shape

    def reserve(self, shape: Sequence[builtins.int], element: ir.Type, batch: Ints = ()) -> None:
        """Call before allocating an array whose size the program chooses, for each lane of `batch`."""
        if shape and min(shape) < 0:
            raise Trap(f"a size is negative: {format_sizes(shape)}")
        if isinstance(element, ir.VectorType):
            shape, element = (*shape, *element.shape), element.element
        if batch:
            attempts.check_size(batch, tuple(shape))
        self.machine.reserve(prod(batch) * prod(filter(None, shape)) * dtypes.dtype_of(element).itemsize)

    def allocate(self, type: ir.MemRefType, shape: Ints, batch: Ints = ()) -> MemRef:
        """Undefined memory for each lane of `batch`. A layout with gaps can need far more than the shape says."""
        self.reserve([MemRef.layout(type, shape)[2]], type.element, batch)
        return MemRef.allocate(type, shape, batch)

    def allocate_own(self, type: ir.MemRefType, shape: Ints) -> MemRef:
        """Memory for each lane of this frame. Lanes that cannot be undone together take turns to ask."""
        if self.batch and attempts.current.attempt is None:
            raise Diverged("each lane needs a buffer")
        memref = self.allocate(type, shape, self.batch)
        memref.buffer.made_by = self.active
        return memref

    def free(self, memref: MemRef) -> None:
        """In a batch, only the lanes that have allocated a buffer together can free it together."""
        allocation, attempt = memref.buffer.allocation, attempts.current.attempt
        if self.batch and (attempt is None or allocation.born < attempt.born or allocation.made_by is not self.active):
            raise Diverged("each lane frees the buffer")
        if self.batch and (np.shape(allocation.starts) != self.batch or allocation.is_scratch):
            raise Diverged("several lanes free one buffer")
        if allocation.is_freed:
            raise Trap("the memory is freed twice")
        if attempts.current.watch is not None and not self.batch:
            allocation.show(allocation.everywhere, is_write=True)
        memref.check_access(writing=True)
        allocation.is_freed = True
        if allocation.is_on_stack:
            self.machine.lapse = "a buffer on the stack is freed"

    def update(self, tensor: Value, batches: Iterable[Ints], write: Callable[[MemRef], object]) -> Array | MemRef:
        """A tensor or vector after a write, whose places and values have those batches. In place, if that is safe."""
        held = self.values[tensor]
        if isinstance(held, MemRef):
            write(held)
            return held
        batch = broadcast(held.batch, () if self.active is None else self.active.shape, *batches)
        if not held.is_writable(batch):
            self.reserve(held.shape, ir.element_type(ir.element_type(tensor.type)), batch)
        write(memory := MemRef.holding(held, batch))
        return memory.released() if isinstance(tensor.type, ir.TensorType) else memory.released().share()

    def summed(self, op: Operation, acc: Array | MemRef) -> Ints:
        """The axes of the batch, counted from its end, over which the op must sum as well."""
        axes = self.sums.get(op, ())
        for batch in (acc.batch, () if self.active is None else self.active.shape) if axes else ():
            if any(axis <= len(batch) and batch[-axis] > 1 for axis in axes):
                attempts.refuse()
        return axes

    def batch_without(self, axes: Iterable[builtins.int]) -> Ints:
        """The batch, with a size of 1 along those axes."""
        dropped = set(axes)
        return tuple([1 if len(self.batch) - at in dropped else size for at, size in enumerate(self.batch)])

    def any(self, flags: Data, rank: builtins.int = 0) -> bool:
        """Whether an active lane has a flag set. The last `rank` axes are not lanes."""
        active = self.active_for(rank)
        return bool((flags if active is None else flags & active).any())

    def active_for(self, rank: builtins.int) -> Data | None:
        """`active`, shaped to broadcast against the data of a value of that rank."""
        return None if self.active is None else lifted(self.active, rank)

    def _fork(self, batch: Ints, active: Data | None, values: dict[Value, Any]) -> Frame:
        frame = Frame(self.machine, batch, self.context)
        frame.active, frame.values, frame.depth, frame.cost = active, values, self.depth, self.cost
        frame.sums = self.sums
        return frame

    def where(self, flags: Data) -> Frame:
        """The same values, with only those of the active lanes running that have their flag set."""
        active = flags if self.active is None else flags & self.active
        return self._fork(self.batch, None if active.all() else np.asarray(active), self.values)

    def with_batch(self, batch: Ints, context: dict[Any, Any] | None = None, active: Data | None = None) -> Frame:
        """The same values for another set of lanes. `context` is added to this frame's."""
        frame = self._fork(batch, active, self.values)
        frame.sums = _NO_SUMS
        if context:
            frame.context = {**self.context, **context}
        return frame

    def inside(self, sizes: Ints) -> Frame:
        """The same values, with axes of those sizes in front of the batch."""
        return self._fork(sizes + self.batch, self.active, self.values)

    def first_lane(self) -> Frame:
        """The values of the first lane along the last axis, which keeps a size of 1."""
        active = None if self.active is None or not self.active.ndim else self.active[..., :1]
        frame = self._fork((*self.batch[:-1], 1), active, _FirstValues(self))
        frame.context = {key: first_of(value) for key, value in self.context.items()}
        return frame

    def lanes(self) -> Iterator[tuple[Ints, Frame]]:
        """Each active lane, with a frame that has no batch and holds that lane's values."""
        active = np.broadcast_to(True if self.active is None else self.active, self.batch)
        for lane in np.ndindex(self.batch):
            if active[lane]:
                frame = self._fork((), None, _LaneValues(self, lane))
                frame.context = {key: pick(value, self.batch, lane) for key, value in self.context.items()}
                frame.cost, frame.sums = 1, _NO_SUMS
                self.machine.steps += 1
                yield lane, frame

    def each_lane(self, compute: Callable[[Frame], Sequence[object]], *, is_pure: bool = False) -> list[object]:
        """Call `compute` for one active lane after another, and batch the values that it gives.

        Unless it `is_pure`, the loops around it give up their batches.
        """
        if not is_pure:
            attempts.refuse()
        outcomes: dict[Ints, Sequence[object]] = {}
        for lane, frame in self.lanes():
            with attempts.alone(is_pure=is_pure):
                outcomes[lane] = compute(frame)
            for value in outcomes[lane] if len(outcomes) == 1 else ():
                attempts.check_size(self.batch, value.shape if isinstance(value, Array) else ())
        return [
            gather(dict(zip(outcomes, one, strict=True)), self.batch) for one in zip(*outcomes.values(), strict=True)
        ]

    def evaluate(self, op: Operation) -> object:
        """What the rule of one op gives, outside any routine."""
        try:
            return rule_of(op).prepare(op)(self)
        except STOPS as fault:
            raise located(op, fault) from fault

    def run(self, body: Block | Region, arguments: Iterable[object] = ()) -> list[Any]:
        """Run a block, or a region by following its branches, and give the operands of the last terminator."""
        block = body if isinstance(body, Block) else body.blocks[0]
        return self._follow(block, self.machine.routine(block).run(self, arguments))

    def _follow(self, block: Block, outputs: list[Any]) -> list[Any]:
        while (branch := block.last) is not None and branch.successors:
            try:
                jump = rule_of(branch).prepare(branch)(self)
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
            start = next(attempts.clock)
            results = frame.run(self.machine.as_run(function).regions[0], arguments)
            self.machine.end_scope(start, results)
            return results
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
