"""Decides for each operand whether it is written in place.

It goes through the ops once, in order, and keeps for each buffer the tensors that live in it. A write is made in place
unless one of those will still be read where the write falls. A tensor that is no longer read is dropped for good, which
keeps the work linear.
"""

from __future__ import annotations

import enum
from collections.abc import Iterator, Mapping
from itertools import islice

from pyopt.analysis.aliases import may_alias
from pyopt.analysis.flow import Flows
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import (
    AnyMemRef,
    ConstantLike,
    DestinationStyle,
    Effect,
    Flow,
    LoopLike,
    Op,
    RegionBranch,
    Subset,
    SubsetInsertion,
    TensorOrigin,
    ViewLike,
)
from pyopt.ir import Block, Operation, Value
from pyopt.ir.walks import is_known
from pyopt.passes.bufferize.behaviour import Behaviour, Summary, is_tensor, tensor_operands, tensor_results
from pyopt.passes.bufferize.places import Place
from pyopt.passes.bufferize.reads import Read, Reads, Use, blocks_in_order, parallel_updates
from pyopt.passes.bufferize.storage import Home, Storage, describe

_MOST_COMPARED = 128
"""With more reads than this waiting on one buffer, a write is not made in place."""


class Carry(enum.Enum):
    """How a loop gets what a step yields to the next step."""

    SAME_BUFFER = enum.auto()
    COPY_BACK = enum.auto()
    OTHER_BUFFER = enum.auto()


class Plan:
    """The decisions for the ops inside `root`. Any operand that is not in `moved` stays in its buffer."""

    def __init__(
        self,
        root: Operation,
        behaviour: Behaviour,
        read_only: Mapping[Value, str],
        *,
        copies_before_writes: bool,
        returns_allocations: bool,
    ) -> None:
        """`read_only` has the root's arguments that become buffers, each with why it may not be written, or ""."""
        self.moved: dict[Use, str | None] = {}
        """Operands that get a new buffer: with the reason for the copy, or None if the elements are not needed."""
        self.carried: dict[Use, Carry] = {}
        self.idle: set[Operation] = set()
        """Insertions that put back what was there. Their buffer may be read-only."""
        self.snapshots: dict[Operation, str] = {}
        """The ops that must copy the buffer that they turn into a tensor, and why."""
        self._root, self._behaviour, self._flows, self._bounds = root, behaviour, Flows(), ValueBounds()
        self._copies_before_writes, self._returns_allocations = copies_before_writes, returns_allocations
        self.reads = Reads(root, behaviour, self._flows, self._bounds)
        self._homes: dict[Value, Home] = {}
        self._arrived: dict[Value, Home] = {}
        """By the first target of a flow: where the values that have gone into it lie."""
        self._borrowed: list[tuple[TensorOrigin, Storage]] = []
        self._not_taken: list[tuple[int, int]] = []
        """The times of the branches that exclude the current one."""
        self._barrier, self._barrier_reason = 0, ""
        for argument, reason in read_only.items():
            self._settle(argument, Home(Place(argument), Storage(0, reason), 1))
        self._regions(root)

    def home(self, value: Value) -> Home:
        if value not in self._homes:
            reason = (
                "its buffer belongs to an op that stays on tensors" if value.producer else "it is given as a tensor"
            )
            self._homes[value] = Home(Place(value), Storage(0, reason), 0)
        return self._homes[value]

    def _settle(self, value: Value, home: Home) -> None:
        self._homes[value] = home
        if not home.is_undefined and self.reads.is_read(value):
            home.storage.residents.append(value)

    def _new_home(self, op: Operation, value: Value, *, is_undefined: bool = False, read_only: str = "") -> Home:
        now = self.reads.start[op]
        return Home(Place(value), Storage(now, read_only), now, is_undefined)

    def _regions(self, op: Operation) -> None:
        barrier = self._barrier, self._barrier_reason
        is_branch = isinstance(op, RegionBranch) and op is not self._root and self._behaviour.bufferizes(op)
        if op is not self._root and (not is_branch or (isinstance(op, LoopLike) and op.is_parallel)):
            self._barrier = self.reads.start[op]
            self._barrier_reason = f"all steps of {describe(op)} would share its buffer"
        for region in op.regions:
            is_exclusive = isinstance(op, RegionBranch) and not op.repeats
            self._not_taken.append((self.reads.end[region], self.reads.end[op] if is_exclusive else 0))
            outer = self._barrier, self._barrier_reason
            for block in blocks_in_order(region):
                if block is not region.blocks[0] and block.first is not None and region in self.reads.cyclic:
                    self._barrier = self.reads.start[block.first] - 1
                    self._barrier_reason = "it comes from another block, and the blocks form a loop"
                self._block(block)
            self._barrier, self._barrier_reason = outer
            self._not_taken.pop()
        self._barrier, self._barrier_reason = barrier

    def _block(self, block: Block) -> None:
        for op in block.ops:
            if op.is_isolated:
                continue
            if self._borrowed:
                self._check_borrowed(op)
            if not self._behaviour.bufferizes(op):
                self._stays_on_tensors(op)
            elif op.is_terminator:
                self._terminator(op)
            elif isinstance(op, RegionBranch):
                self._region_branch(op)
            else:
                self._ordinary(op)

    def _stays_on_tensors(self, op: Operation) -> None:
        if op.is_terminator or tensor_results(op):
            for inner in op.walk():
                for position in tensor_operands(inner) if inner is op or not is_known(op) or op.is_terminator else ():
                    self._let_escape(inner, position)
        if is_known(op) and not op.is_terminator:
            self._regions(op)

    def _let_escape(self, op: Operation, position: int) -> None:
        self.home(op.operands[position]).storage.let_escape(f"{describe(op)} may still see its buffer")

    def _ordinary(self, op: Operation) -> None:
        behaviour, homes = self._behaviour, dict[int, Home]()
        written: list[Home] = []
        for position in tensor_operands(op):
            home = homes[position] = self.home(op.operands[position])
            if Effect.WRITE in behaviour.effects_on(op, position):
                homes[position] = self._write(op, position, home, written)._replace(is_undefined=False)
        summary = behaviour.summary_of(op)
        for result in op.results:
            sources = [homes[position] for position in behaviour.aliased_operands(op, result) if position in homes]
            if is_tensor(result):
                self._settle(result, self._home_of_result(op, result, sources, summary))
            else:
                for source in sources:
                    source.storage.let_escape(f"{describe(op)} has given its buffer away")
        if op.regions:
            self._regions(op)

    def _home_of_result(self, op: Operation, result: Value, sources: list[Home], summary: Summary | None) -> Home:
        if summary is not None and not (returned := summary.results[result.position]).is_argument:
            reason = "" if returned.is_writable else f"{describe(op)} may return a buffer that is read-only"
            alike = [self.home(op.results[returned.first_alike])] if returned.first_alike < result.position else []
            return Home.anywhere_in([self._new_home(op, result, read_only=reason), *sources, *alike], result)
        if len(sources) == 1 and isinstance(op, ViewLike):
            return sources[0]._replace(place=sources[0].place.of_view(op))
        if len(sources) == 1 and (summary is not None or isinstance(op, DestinationStyle)):
            return sources[0]
        if sources:
            return Home.anywhere_in(sources, result)
        if isinstance(op, TensorOrigin) and op.source_buffer is not None:
            reason = "" if op.lends_buffer else f"{describe(op)} is not marked 'restrict writable'"
            home = Home(Place(result), Storage(0, reason), self.reads.start[op])
            self._borrowed.append((op, home.storage))
            return home
        is_undefined = isinstance(op, TensorOrigin) and op.is_undefined
        reason = "it is a constant" if isinstance(op, ConstantLike) else ""
        return self._new_home(op, result, is_undefined=is_undefined, read_only=reason)

    def _write(self, op: Operation, position: int, home: Home, written: list[Home]) -> Home:
        """Where the op writes this operand. `written` has the places of its earlier ones, and learns this one."""
        value, place = op.operands[position], home.place
        if isinstance(op, Subset) and op.whole is value:
            place = place.of_box(op, op.part if isinstance(op, SubsetInsertion) else value)
            if isinstance(op, SubsetInsertion) and self.home(op.part).place is place:
                self.idle.update(() if home.storage.leader.is_written or self._copies_before_writes else (op,))
                return home
        reason = self._obstacle(op, position, home._replace(place=place))
        if not reason and any(self._may_overlap(home, other) for other in written):
            reason = "it writes another operand in the same buffer"
        if reason:
            needs_elements = (op, position) in self.reads.needed and not home.is_undefined
            self.moved[op, position] = f"it writes operand #{position}, but {reason}" if needs_elements else None
            home = self._new_home(op, value, is_undefined=not needs_elements)
        home.storage.leader.is_written = True
        written.append(home)
        return home

    def _may_overlap(self, one: Home, other: Home) -> bool:
        return one.storage.leader is other.storage.leader and one.place.may_overlap(other.place, self._bounds)

    def _obstacle(self, op: Operation, position: int, target: Home) -> str:
        """Why the op may not write there; nothing if it may."""
        if reason := target.storage.leader.read_only:
            return reason
        if target.since <= self._barrier:
            return self._barrier_reason
        if self._copies_before_writes:
            return "copy-before-write is set"
        for count, (value, read) in enumerate(self._pending_reads(target.storage, op)):
            if count == _MOST_COMPARED:
                return "too many other tensors in its buffer are still needed"
            if not self._is_harmless(read, self._homes[value].place, op, position, target.place):
                return _explain(read, op)
        return ""

    def _pending_reads(self, storage: Storage, op: Operation) -> Iterator[tuple[Value, Read]]:
        now, residents = self.reads.start[op], storage.residents
        for at in reversed(range(len(residents))):
            reads = self.reads.pending(value := residents[at], now)
            if not reads:
                residents[at] = residents[-1]
                residents.pop()
            yield from ((value, read) for read in reversed(reads))

    def _is_harmless(self, read: Read, place: Place, op: Operation, position: int, target: Place) -> bool:
        """Whether a read of a tensor at `place` gets what it should, although `op` first writes `target`."""
        if read.user is op and read.loop is None:
            if read.position == position or (op, read.position) in self.moved:
                return not op.is_terminator or not place.may_overlap(target, self._bounds)
            if place is target and isinstance(op, DestinationStyle) and op.may_overwrite(read.position, position):
                return True
        begins = self.reads.start[read.loop or read.user]
        if any(first < begins <= last for first, last in self._not_taken):
            return True
        if any(target.lies_in_box(place, box) for box in read.spared):
            return True
        if read.only is not None and read.only.box is not None:
            place = Place(place.value, place, read.only)
        return not place.may_overlap(target, self._bounds)

    def _region_branch(self, op: RegionBranch) -> None:
        flows = [flow for flow in op.flows() if is_tensor(flow.targets[0])]
        is_parallel = isinstance(op, LoopLike) and op.is_parallel
        written: list[Home] = []
        for flow in flows:
            for source, position in flow.sources:
                if source is op:
                    home = self.home(op.operands[position])
                    if self._wants_own_buffer(flow):
                        home = self._write(op, position, home, written)
                    self._arrived[flow.targets[0]] = home = home._replace(is_undefined=False)
                    inside = home._replace(since=self.reads.start[op] + 1) if is_parallel else home
                    self._settle(flow.targets[0], inside)
        self._regions(op)
        for flow in flows:
            if (result := flow.targets[-1]).producer is op:
                self._settle(result, self._arrived.get(flow.targets[0]) or self._new_home(op, result))

    def _wants_own_buffer(self, flow: Flow) -> bool:
        """For a loop's init. One copy before the loop is better than one in each step."""
        iter_arg = flow.targets[0]
        if len(flow.sources) == 1:
            return iter_arg in self.reads.may_be_written
        copies_back = not self._returns_allocations and iter_arg not in flow.values
        return not self._copies_before_writes and (iter_arg in self.reads.may_be_written or copies_back)

    def _terminator(self, op: Operation) -> None:
        self._order_updates(op)
        handed_on: set[Storage] = set()
        for position in tensor_operands(op):
            home, flow = self.home(op.operands[position]), self._flows.out_of(op, position)
            if flow is None:
                if op.successors:
                    self._let_escape(op, position)
            elif any(source is op.parent_op for source, _ in flow.sources):
                self.carried[op, position] = self._carry(op, position, flow.targets[0], handed_on)
            else:
                target, earlier = flow.targets[0], self._arrived.get(flow.targets[0])
                self._arrived[target] = home if earlier is None else earlier.or_else(home, target)
                if target.producer is None:
                    self._settle(target, home)

    def _carry(self, op: Operation, position: int, iter_arg: Value, handed_on: set[Storage]) -> Carry:
        value = op.operands[position]
        home, own = self.home(value), self._homes[iter_arg]
        if home.place is own.place:
            return Carry.SAME_BUFFER
        loop, storage = op.parent_op, home.storage.leader
        assert loop is not None
        is_local = storage.born > self.reads.start[loop] and not storage.read_only and storage not in handed_on
        if not (is_local and self._returns_allocations):
            if self._bounds.proves_same_shape(value, iter_arg) and not self._obstacle(op, position, own):
                own.storage.leader.is_written = True
                return Carry.COPY_BACK
            if not is_local:
                is_needed = (op, position) in self.reads.needed and not home.is_undefined
                reason = f"the next step needs operand #{position} in a buffer that nothing else uses"
                self.moved[op, position] = reason if is_needed else None
        handed_on.add(storage)
        return Carry.OTHER_BUFFER

    def _order_updates(self, terminator: Operation) -> None:
        """The updates of a step are made one by one, so none may overwrite what another, or itself, has to read."""
        moves = []
        for update in parallel_updates(terminator):
            if isinstance(update, SubsetInsertion):
                whole = self.home(update.whole)
                target = whole._replace(place=whole.place.of_box(update, update.part))
                if self.home(update.part).place is not target.place:
                    moves.append((update, target))
        for update, _ in moves:
            source = self.home(update.part)
            if any(self._may_overlap(source, target) for _, target in moves):
                self.moved[update, update.operands.index(update.part)] = "the step also overwrites what it inserts"

    def _check_borrowed(self, op: Operation) -> None:
        """A tensor that stands for a buffer needs a copy if something changes the buffer while it is still needed."""
        if isinstance(op, Op) and not op.own_effects() & (Effect.WRITE | Effect.FREE):
            return
        changed = [
            operand
            for position, operand in enumerate(op.operands)
            if isinstance(operand.type, AnyMemRef)
            and (not isinstance(op, Op) or op.effects_on(position) & (Effect.WRITE | Effect.FREE))
        ]
        if not changed:
            return
        kept = []
        for age, (origin, storage) in enumerate(reversed(self._borrowed)):
            reads = [read for _, read in islice(self._pending_reads(storage, op), 4)]
            buffer, later = origin.source_buffer, [read for read in reads if read.user is not op or read.loop]
            if later and buffer and (age > _MOST_COMPARED or any(may_alias(buffer, each) for each in changed)):
                self.snapshots[origin] = f"{describe(op)} may change the buffer, and {_explain(later[0], op)}"
            elif reads:
                kept.append((origin, storage))
        self._borrowed = kept[::-1]


def _explain(read: Read, writer: Operation) -> str:
    if read.position < 0:
        return f"the other steps of {describe(read.user.parent_op or read.user)} need the rest of its buffer"
    if read.loop is not None and read.loop.contains(writer):
        reader = "it" if read.user is writer else describe(read.user)
        return f"{reader} reads the old elements in each step of {describe(read.loop)}"
    if read.user is writer:
        return f"it also reads the old elements, as operand #{read.position}"
    return f"{describe(read.user)} reads the old elements later"
