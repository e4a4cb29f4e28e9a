"""Runs a kernel on a grid: blocks one after another, and the subgroups of a block in turns, from barrier to barrier.

Lane-level code runs once for each subgroup, with its lanes as a batch. Subgroup-level code runs with no batch.
An op says which level it belongs to by an attribute `is_lane_level`, and the gpu dialect how wide a subgroup is.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike, Op, Symbols
from pyopt.interp.array import Array, Data, Ints, Trap, Unsupported, pick
from pyopt.interp.machine import Frame
from pyopt.interp.rules import Table, launcher
from pyopt.ir import Operation
from pyopt.loader import dialect_part

T = TypeVar("T")
Triple = tuple[int, int, int]

DEFAULT_LANES = 16
MAX_LANES = 128
MAX_WAITING_SUBGROUPS = 1024
_SUBGROUP, _LANE = "subgroup", "lane"


class Launch(NamedTuple):
    """The number of blocks, and of threads in each, along x, y and z. No `block` means one subgroup."""

    grid: Triple = (1, 1, 1)
    block: Triple | None = None


LAUNCH_CHOICES: Table[Callable[[Any], list[Launch]]] = Table()


def launch_choices(function: FunctionLike) -> list[Launch]:
    """Launches on which to check a function, the most telling first. Take the first on which it does not stop."""
    choose = LAUNCH_CHOICES.find(function)
    return [Launch()] if choose is None else choose(function)


def reachable_ops(root: Operation, symbols: Symbols) -> Iterator[Operation]:
    """The ops that the threads of `root` run: those in it and in its callees, but not in kernels that it launches."""
    pending, seen = [root], {root}
    while pending:
        for op in (op for region in pending.pop().regions for block in region.blocks for op in block.ops):
            yield op
            if op.regions and not (isinstance(op, Op) and op.keeps_constants):
                pending.append(op)
            callee = op.properties.get("callee")
            function = symbols.lookup(op, callee) if isinstance(callee, ir.SymbolRefAttr) else None
            if function is not None and function not in seen:
                seen.add(function)
                pending.append(function)


def _is_lane_level(ops: Iterable[Operation]) -> bool:
    return any(getattr(op, "is_lane_level", False) for op in ops)


class Code(NamedTuple):
    """What the text of a kernel says about how to run it."""

    lanes: int = DEFAULT_LANES
    is_lane_level: bool = False

    @staticmethod
    def of(root: Operation, symbols: Symbols) -> Code:
        ops = list(reachable_ops(root, symbols))
        required = dialect_part("gpu", "semantics").subgroup_size_of(root, ops)  # type: ignore[union-attr]
        lanes = DEFAULT_LANES if required is None else required
        if not 1 <= lanes <= MAX_LANES:
            raise Unsupported(f"expected a subgroup of 1 to {MAX_LANES} lanes, but found {lanes}")
        return Code(lanes, _is_lane_level(ops))


class Subgroup(NamedTuple):
    """The subgroup that a frame runs on."""

    code: Code
    block: ThreadBlock
    number: int

    @property
    def lanes(self) -> int:
        return self.code.lanes

    @property
    def present(self) -> int:
        """The last subgroup of a block may be short of lanes."""
        return min(self.lanes, prod(self.block.size) - self.number * self.lanes)


class _Abandoned(BaseException):
    """Unwinds a subgroup that waits at a barrier when the run has stopped."""


class _Turn(threading.Thread):
    """A subgroup that can pause in mid-op. Only one thread runs at any time, so a run is repeatable."""

    def __init__(self, work: Callable[[], object]) -> None:
        super().__init__(daemon=True)
        self.work = work
        self.is_waiting = False
        self.fault: BaseException | None = None
        self._interruption: BaseException | None = None
        self._resumed, self._paused = threading.Semaphore(0), threading.Semaphore(0)

    def run(self) -> None:
        try:
            with np.errstate(all="ignore"):
                self.work()
        except BaseException as fault:
            self.fault = fault
        self._paused.release()

    def advance(self, interruption: BaseException | None = None) -> None:
        """Run up to the next barrier or the end. An `interruption` is raised at the barrier instead."""
        self._interruption = interruption
        if self.is_waiting:
            self.is_waiting = False
            self._resumed.release()
        else:
            self.start()
        self._paused.acquire()

    def pause(self) -> None:
        self.is_waiting = True
        self._paused.release()
        self._resumed.acquire()
        if self._interruption is not None:
            raise self._interruption


class ThreadBlock:
    """One block of a grid, and what its threads share."""

    def __init__(self, position: Ints, size: Ints, grid: Ints) -> None:
        self.position = position
        self.size = size
        self.grid = grid
        self.shared: dict[object, Any] = {}
        self._running: _Turn | None = None

    def run(self, count: int, work: Callable[[int], object]) -> None:
        """Call `work` with the number of each subgroup."""
        if count == 1:
            work(0)
            return
        waiting: list[_Turn] = []
        try:
            for number in range(count):
                if self._advance(turn := _Turn(partial(work, number))):
                    waiting.append(turn)
                if len(waiting) > MAX_WAITING_SUBGROUPS:
                    raise Unsupported(f"a block with barriers is limited to {MAX_WAITING_SUBGROUPS} subgroups")
            while arrived := [turn for turn in waiting if turn.is_waiting]:
                if len(arrived) < count:
                    self._advance(arrived[0], Trap(f"only {len(arrived)} of the block's {count} subgroups reach it"))
                for turn in arrived:
                    self._advance(turn)
        finally:
            for turn in waiting:
                if turn.is_waiting:
                    turn.advance(_Abandoned())

    def _advance(self, turn: _Turn, interruption: Trap | None = None) -> bool:
        self._running = turn
        turn.advance(interruption)
        if turn.fault is not None:
            raise turn.fault
        return turn.is_waiting

    def barrier(self) -> None:
        if self._running is not None:
            self._running.pause()


def run_grid(host: Frame, code: Code, grid: Ints, size: Ints | None, body: Callable[[Frame], object]) -> None:
    """Call `body` for each subgroup of each block, with a frame that sees the host's values."""
    size = size or (code.lanes, 1, 1)
    if min(*grid, *size) < 0:
        raise Trap(f"a launch size is negative: the grid is {list(grid)}, and a block {list(size)}")

    def run_subgroup(block: ThreadBlock, number: int) -> None:
        subgroup = Subgroup(code, block, number)
        lane = Array(np.arange(subgroup.present), None, 0) if code.is_lane_level else Array.index(0)
        frame = host.with_batch(lane.batch, {_SUBGROUP: subgroup, _LANE: lane})
        frame.values = dict(host.values)
        body(frame)

    count = -(-prod(size) // code.lanes)
    for number in range(prod(grid) if count else 0):
        block = ThreadBlock(tuple(_coordinates(number, grid)), size, grid)
        block.run(count, partial(run_subgroup, block))


def _coordinates(number: Any, sizes: Ints) -> list[Any]:
    """x runs fastest."""
    return [number // prod(sizes[:axis]) % size for axis, size in enumerate(sizes)]


def subgroup_of(frame: Frame) -> Subgroup:
    """Outside any launch, code runs at subgroup level on the only subgroup there is."""
    subgroup: Subgroup | None = frame.context.get(_SUBGROUP)
    return subgroup or Subgroup(Code(), ThreadBlock((0, 0, 0), (DEFAULT_LANES, 1, 1), (1, 1, 1)), 0)


def lane_id(frame: Frame) -> Array:
    return frame.context.get(_LANE) or Array.index(0)


def thread_id(frame: Frame, axis: int) -> Array:
    subgroup = subgroup_of(frame)
    number = lane_id(frame).data + subgroup.number * subgroup.lanes
    return Array(np.asarray(_coordinates(number, subgroup.block.size)[axis]), None, 0)


def once_per_block(frame: Frame, key: object, make: Callable[[], T]) -> T:
    """Memory that the threads of a block share: the first to ask makes it."""
    shared = subgroup_of(frame).block.shared
    if key not in shared:
        shared[key] = make()
    made: T = shared[key]
    return made


def converged(frame: Frame, *, whole: bool = True) -> Subgroup:
    """The subgroup, for an op that its lanes run together. Unless `whole`, it may be short of lanes."""
    subgroup = subgroup_of(frame)
    if not subgroup.code.is_lane_level:
        raise Trap("this op works on lanes, but it is in subgroup-level code")
    lanes = subgroup.present
    if frame.batch != (lanes,) or frame.active is not None:
        count = "some" if frame.active is None else np.broadcast_to(frame.active, frame.batch).sum()
        raise Trap(f"the lanes have diverged: only {count} of the {lanes} lanes reach this op, which needs them all")
    if whole and lanes < subgroup.lanes:
        raise Trap(f"this op needs {subgroup.lanes} lanes, but the block leaves only {lanes} for its last subgroup")
    return subgroup


def as_subgroup(frame: Frame) -> Frame:
    """A frame for subgroup-level code amid lane-level code. It sees the values of lane 0."""
    subgroup = converged(frame)
    _, first = next(frame.lanes())
    first.context[_SUBGROUP] = subgroup._replace(code=Code(subgroup.lanes))
    return first


def split(whole: Array, owned: Data) -> Array:
    """Give each lane its elements. `owned[lane]` holds their row-major positions in `whole`."""
    return whole.move(lambda data: data.reshape(-1)[owned], owned.ndim - 1)


def join(shares: Array, owned: Data, shape: Ints) -> Array:
    """The converse of `split`, where every element has one owner."""
    source = np.argsort(owned, axis=None).reshape(shape)
    return shares.spread(owned.shape[:1]).move(lambda data: data.reshape(-1)[source], len(shape))


def _agreed(value: object, frame: Frame) -> object:
    """A function has one result for all its lanes. Only deliberate rounding errors may set them apart."""
    if isinstance(value, Array) and value.batch and frame.machine.noise is None:
        first = value.data[0]
        if not ((value.data == first) | ((value.data != value.data) & (first != first))).all():
            raise Trap("its lanes return different values; store them in a memref instead")
    return pick(value, frame.batch, (0,) * len(frame.batch))


def run_function(
    function: FunctionLike, host: Frame, launch: Launch, arguments: Callable[[Frame], Sequence[object]]
) -> list[object]:
    """Run a function on a grid. Its results are those of the first subgroup."""
    results: list[list[object]] = []

    def body(frame: Frame) -> None:
        returned = frame.call(function, arguments(frame))
        if not results:
            results.append([_agreed(value, frame) for value in returned])

    run_grid(host, Code.of(function, host.machine.symbols), *launch, body)
    return results[0] if results else []


@launcher
def start(function: FunctionLike, host: Frame, arguments: Sequence[object]) -> Sequence[object]:
    """Any function may hold lane-level code, not only a kernel."""
    if not _is_lane_level(reachable_ops(function, host.machine.symbols)):
        return host.call(function, arguments)
    launch = Launch(host.machine.settings.grid or (1, 1, 1), host.machine.settings.block)
    return run_function(function, host, launch, lambda frame: arguments)
