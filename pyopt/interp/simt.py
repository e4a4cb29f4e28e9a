"""Runs a kernel on a grid: its blocks as a parallel loop, and the subgroups of a block as a batch, or else in turns.

Lane-level code runs once for each subgroup, with its lanes as the last axis of the batch. Subgroup-level code has
no such axis.
Workgroup-level code runs once for each block. The gpu dialect says which level code is at, and how wide a subgroup is.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike, Op, Symbols
from pyopt.interp import attempts, loops
from pyopt.interp.array import Array, Data, Diverged, Index, Ints, Trap, Unsupported, of_first_lane, pick
from pyopt.interp.attempts import current
from pyopt.interp.frame import Frame
from pyopt.interp.memory import MemRef
from pyopt.interp.races import LaneWatch, Watch
from pyopt.interp.rules import Table, launcher
from pyopt.interp.schedule import Limits, Schedule
from pyopt.ir import Operation
from pyopt.loader import dialect_part

Triple = tuple[int, int, int]
Work = Callable[[Frame, Index], object]

DEFAULT_LANES = 16
MAX_LANES = 128
MAX_WAITING_SUBGROUPS = 1024
_SUBGROUP, _NUMBER, _LANE, _BLOCK = "subgroup", "number", "lane", "block"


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


def _has_lane_ops(ops: Iterable[Operation]) -> bool:
    return any(getattr(op, "is_lane_level", False) for op in ops)


class Code(NamedTuple):
    """What the text of a kernel says about how to run it."""

    lanes: int = DEFAULT_LANES
    is_lane_level: bool = False
    is_in_lockstep: bool = False
    """Whether it counts on the lanes of a subgroup running each op together, so that they cannot race."""
    subgroups: int = 0
    """For workgroup-level code, how many subgroups its layouts name."""
    has_barriers: bool = False

    @staticmethod
    def of(root: Operation, symbols: Symbols) -> Code:
        ops = list(reachable_ops(root, symbols))
        gpu: Any = dialect_part("gpu", "semantics")
        lanes = gpu.levels.subgroup_size_of(root, ops)
        if not 1 <= lanes <= MAX_LANES:
            raise Unsupported(f"expected a subgroup of 1 to {MAX_LANES} lanes, but found {lanes}")
        is_lane_level, has_barriers = gpu.levels.is_lane_level(ops), any(op.name == "gpu.barrier" for op in ops)
        return Code(lanes, is_lane_level, gpu.counts_on_lockstep(ops), gpu.workgroup_of(ops), has_barriers)


class Subgroup(NamedTuple):
    """The subgroup that a frame runs on."""

    code: Code
    block: ThreadBlock
    number: int
    """In a batch of subgroups, which are all whole, that of the first."""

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

    def __init__(self, number: int, work: Callable[[], object]) -> None:
        super().__init__(daemon=True)
        self.number, self.work = number, work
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


def _name_threads(kind: str, where: str, steps: list[int]) -> str:
    return f"the {kind}{'s' * (len(steps) != 1)} {' and '.join(str(step - 1) for step in steps)} {where}"


class ThreadBlock:
    """One block of a grid, or a batch of them, and what its threads share."""

    def __init__(self, size: Ints, grid: Ints, batch: Ints = ()) -> None:
        self.size, self.grid, self.batch = size, grid, batch
        self.shared: dict[object, MemRef] = {}
        self.born = next(attempts.clock)
        self.attempt = current.attempt
        self._watch = Watch(partial(_name_threads, "subgroup", "of a block, with no barrier between,"))
        self._running: _Turn | None = None

    def run(self, frame: Frame, count: int, limits: Limits | None, work: Work, *, has_barriers: bool) -> None:
        """Call `work` with the numbers of the subgroups. A batch runs in lockstep; to pass a barrier, it needs all."""
        if count == 1:
            work(frame, 0)
            return
        schedule = Schedule(frame, (count,), limits)
        for box, is_batch in schedule:
            if has_barriers and not (is_batch and box.sizes == (count,)):
                self._watch.forget()
                self._take_turns(count, partial(work, frame))
                return
            if is_batch:
                with schedule.attempt(box) as lanes:
                    self._run_watched(lanes, box.counters(len(frame.batch))[0], work)
            else:
                for number in range(box.starts[0], box.starts[0] + box.sizes[0]):
                    self._run_watched(frame, number, work)

    def _run_watched(self, frame: Frame, numbers: Index, work: Work) -> None:
        outer, self.attempt = self.attempt, current.attempt
        self._watch.enter(numbers + 1)
        try:
            with attempts.within(current.attempt, self._watch, None):
                work(frame, numbers)
        finally:
            self.attempt = outer

    def _take_turns(self, count: int, work: Callable[[int], object]) -> None:
        attempt = current.attempt

        def watched(number: int) -> None:
            with attempts.within(attempt, self._watch, None):
                work(number)

        waiting: list[_Turn] = []
        try:
            for number in range(count):
                if self._advance(turn := _Turn(number, partial(watched, number))):
                    waiting.append(turn)
                if len(waiting) > MAX_WAITING_SUBGROUPS:
                    raise Unsupported(f"a block with barriers is limited to {MAX_WAITING_SUBGROUPS} subgroups")
            while arrived := [turn for turn in waiting if turn.is_waiting]:
                if len(arrived) < count:
                    self._advance(arrived[0], Trap(f"only {len(arrived)} of the block's {count} subgroups reach it"))
                self._watch.forget()
                for turn in arrived:
                    self._advance(turn)
        finally:
            for turn in waiting:
                if turn.is_waiting:
                    turn.advance(_Abandoned())

    def _advance(self, turn: _Turn, interruption: Trap | None = None) -> bool:
        self._running = turn
        self._watch.enter(turn.number + 1)
        turn.advance(interruption)
        if turn.fault is not None:
            raise turn.fault
        return turn.is_waiting

    def barrier(self, frame: Frame) -> None:
        if frame.active is not None:
            attempts.cut_where_it_changes(frame.active)
        if current.attempt is not self.attempt or frame.active is not None:
            attempts.refuse()
        if current.lanes is not None:
            current.lanes.forget()
        if self._running is not None:
            self._running.pause()
        else:
            self._watch.forget()


def run_grid(
    host: Frame, root: Operation, code: Code, launch: Launch, body: Callable[[Frame], object], *, in_order: bool = False
) -> None:
    """Call `body` for each subgroup of each block, with a frame that sees the host's values. It runs `root`."""
    grid, size = launch.grid, launch.block or (code.lanes, 1, 1)
    if min(*grid, *size) < 0:
        raise Trap(f"a launch size is negative: the grid is {list(grid)}, and a block {list(size)}")
    machine, count = host.machine, -(-prod(size) // code.lanes)
    count = min(count, 1) if code.subgroups else count
    lane_axis = (min(code.lanes, prod(size)),) if code.is_lane_level else ()

    def run_subgroup(position: dict[object, Array], block: ThreadBlock, blocks: Frame, number: Index) -> None:
        subgroup = Subgroup(code, block, int(np.min(number)))
        lane = Array(np.arange(subgroup.present), None, 0) if code.is_lane_level else Array.index(0)
        batch = blocks.batch[: len(blocks.batch) - len(lane_axis)] + lane.batch
        frame = blocks.with_batch(batch, {_SUBGROUP: subgroup, _NUMBER: Array.index(number), _LANE: lane, **position})
        frame.values = dict(host.values)
        lanes = None
        if code.is_lane_level and not code.is_in_lockstep and machine.noise is None:
            lanes = LaneWatch(partial(_name_threads, "lane", "of a subgroup, with no barrier between,"))
            lanes.enter(lane.data + 1)
        with attempts.within(current.attempt, lanes or current.watch, lanes):
            body(frame)

    def run_blocks(blocks: Frame, position: list[Array]) -> None:
        batch = blocks.batch[:3] + (1,) * len(lane_axis) if len(blocks.batch) > 1 else ()
        block = ThreadBlock(size, grid, batch)
        context: dict[object, Array] = {(_BLOCK, axis): at for axis, at in enumerate(position[::-1])}
        within = None if in_order or prod(size) % code.lanes else subgroup_limits
        block.run(blocks, count, within, partial(run_subgroup, context, block), has_barriers=code.has_barriers)

    def plan_limits() -> tuple[Limits, Limits]:
        """The subgroups of a block have the first claim on the room in a batch."""
        blocks, subgroups = (Limits(reachable_ops(root, machine.symbols), rank) for rank in (3, 1))
        blocks.lanes, subgroups.lanes = (
            blocks.lanes // max(count, 1),
            max(subgroups.lanes, count * prod(lane_axis) * code.has_barriers),
        )
        return blocks, subgroups

    limits, subgroup_limits = machine.planned(root, (Limits, count), plan_limits)
    ranges = [range(blocks if count else 0) for blocks in grid[::-1]]
    frame = host.with_batch(lane_axis)
    for _ in loops.parallel(
        frame, ranges, None if in_order else limits, run_blocks, loops.Names("block", "launch", -1)
    ):
        pass


def _coordinates(number: Any, sizes: Ints) -> list[Any]:
    """x runs fastest."""
    return [number // prod(sizes[:axis]) % size for axis, size in enumerate(sizes)]


def subgroup_of(frame: Frame) -> Subgroup:
    """Outside any launch, code runs at subgroup level on the only subgroup there is."""
    subgroup: Subgroup | None = frame.context.get(_SUBGROUP)
    return subgroup or Subgroup(Code(), ThreadBlock((DEFAULT_LANES, 1, 1), (1, 1, 1)), 0)


def lane_id(frame: Frame) -> Array:
    return frame.context.get(_LANE) or Array.index(0)


def subgroup_id(frame: Frame) -> Array:
    return frame.context.get(_NUMBER) or Array.index(0)


def block_id(frame: Frame, axis: int) -> Array:
    return frame.context.get((_BLOCK, axis)) or Array.index(0)


def thread_id(frame: Frame, axis: int) -> Array:
    subgroup = subgroup_of(frame)
    number = lane_id(frame).data + subgroup_id(frame).data * subgroup.lanes
    return Array(np.asarray(_coordinates(number, subgroup.block.size)[axis]), None, 0)


def shared_memory(frame: Frame, key: object, type: ir.MemRefType, shape: Ints) -> MemRef:
    """Memory that the threads of a block share: the first to ask makes it."""
    block = subgroup_of(frame).block
    if _SUBGROUP not in frame.context:
        return frame.allocate_own(type, shape)
    if key not in block.shared:
        block.shared[key] = frame.allocate(type, shape, block.batch)
        block.shared[key].buffer.born = block.born
    return block.shared[key]


def converged(frame: Frame, *, whole: bool = True) -> Subgroup:
    """The subgroup, for an op that its lanes run together. Unless `whole`, it may be short of lanes."""
    subgroup = subgroup_of(frame)
    if not subgroup.code.is_lane_level:
        raise Trap("this op works on lanes, but it is in subgroup-level code")
    lanes, count = subgroup.present, None if lane_id(frame).batch else "some"
    if frame.active is not None and frame.active.shape[-1:] == (lanes,):
        counts = frame.active.sum(-1)
        count = next(iter(np.ravel(counts)[np.ravel(counts) % lanes != 0]), count)
    if count is not None:
        raise Trap(f"the lanes have diverged: only {count} of the {lanes} lanes reach this op, which needs them all")
    if whole and lanes < subgroup.lanes:
        raise Trap(f"this op needs {subgroup.lanes} lanes, but the block leaves only {lanes} for its last subgroup")
    return subgroup


def agreed(frame: Frame, index: Index, role: str) -> Index:
    """A number that all lanes of a subgroup must share, though other subgroups in the batch may have another."""
    if isinstance(index, int) or not subgroup_of(frame).code.is_lane_level:
        return index
    if index.ndim and frame.any(index != index[..., :1]):
        raise Diverged(f"{role} differs from lane to lane")
    return of_first_lane(index)


def running(frame: Frame, rank: int) -> Data | None:
    """Like `frame.active_for`, for an op that whole subgroups run."""
    return (frame.first_lane() if subgroup_of(frame).code.is_lane_level else frame).active_for(rank)


def as_subgroup(frame: Frame) -> Frame:
    """A frame for subgroup-level code amid lane-level code. It sees the values of lane 0."""
    subgroup, first = converged(frame), frame.first_lane()
    first.context |= {_SUBGROUP: subgroup._replace(code=Code(subgroup.lanes)), _LANE: Array.index(0)}
    return first


def by_lane(value: Array, lanes: int) -> Array:
    """With the lanes of its subgroup written out."""
    return value.spread((*value.batch[:-1], lanes))


def split(whole: Array, owned: Data) -> Array:
    """Give each lane its elements. `owned[lane]` holds their row-major positions in `whole`."""
    others = whole.batch[:-1]
    return whole.move(lambda data: data.reshape(*others, -1).take(owned, -1), owned.ndim - 1)


def join(shares: Array, owned: Data, shape: Ints) -> Array:
    """The converse of `split`, where every element has one owner."""
    source, others = np.argsort(owned, axis=None).reshape(shape), shares.batch[:-1]
    flat = (*others, 1, -1) if others else (-1,)
    return by_lane(shares, len(owned)).move(lambda data: data.reshape(flat).take(source, -1), len(shape))


def _returned(value: object, frame: Frame) -> object:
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
            results.append([_returned(value, frame) for value in returned])

    run_grid(
        host, function, Code.of(function, host.machine.symbols), launch, body, in_order=bool(function.signature.results)
    )
    return results[0] if results else []


@launcher
def start(function: FunctionLike, host: Frame, arguments: Sequence[object]) -> Sequence[object]:
    """Any function may hold lane-level code, not only a kernel."""
    machine = host.machine
    if not machine.planned(function, start, lambda: _has_lane_ops(reachable_ops(function, machine.symbols))):
        return host.call(function, arguments)
    launch = Launch(machine.settings.grid or (1, 1, 1), machine.settings.block)
    return run_function(function, host, launch, lambda frame: arguments)
