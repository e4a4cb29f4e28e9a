"""Numbers the ops in the order in which they run, and finds when the elements of each tensor are needed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyopt.analysis.flow import Flows, branch_targets, may_repeat
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Effect, LoopLike, ParallelUpdate, RegionBranch, Subset, SubsetInsertion
from pyopt.ir import Block, Operation, Region, Value
from pyopt.ir.dominance import reverse_postorder, successors
from pyopt.passes.bufferize.behaviour import Behaviour, is_tensor, tensor_operands

Use = tuple[Operation, int]


class Read(NamedTuple):
    time: int
    user: Operation
    position: int
    loop: Operation | None = None
    """The op whose every run of the user needs the tensor. `time` is then the end of that op."""
    only: Subset | None = None
    """If given, just this box is read."""
    spared: Sequence[Subset] = ()
    """Boxes that are not read."""


def blocks_in_order(region: Region) -> Sequence[Block]:
    """Those that can run, each after the ones that dominate it."""
    return region.blocks if len(region.blocks) < 2 else reverse_postorder(region)


def has_cycle(region: Region) -> bool:
    order = {block: number for number, block in enumerate(blocks_in_order(region))}
    return any(order[each] <= number for block, number in order.items() for each in successors(block))


def parallel_updates(terminator: Operation) -> list[ParallelUpdate]:
    return terminator.walk(ParallelUpdate) if terminator.regions else []


class Reads:
    """For the ops inside `root`, without those inside isolated ops."""

    def __init__(self, root: Operation, behaviour: Behaviour, flows: Flows, bounds: ValueBounds) -> None:
        self._root, self._behaviour, self._flows, self._bounds = root, behaviour, flows, bounds
        self.start: dict[Operation, int] = {}
        self.end: dict[Operation | Region, int] = {}
        self.cyclic: set[Region | None] = set()
        self._clock = 0
        self._uses: list[Use] = []
        self._reads: defaultdict[Value, list[Read]] = defaultdict(list)
        self._number(root)
        self.needed: set[Use] = set()
        """The uses for which the elements matter."""
        self.may_be_written: set[Value] = set()
        """The tensors that, or a view of which, some op would like to write in place."""
        self._find_needed()
        for reads in self._reads.values():
            reads.sort(key=lambda read: -read.time)

    def is_read(self, value: Value) -> bool:
        return value in self._reads

    def pending(self, value: Value, now: int) -> Sequence[Read]:
        """The reads at or after `now`, last first. Time must not go back between two calls."""
        reads = self._reads.get(value, [])
        while reads and reads[-1].time < now:
            reads.pop()
        return reads

    def _number(self, op: Operation) -> None:
        self._clock += 1
        self.start[op] = self._clock
        self._uses += [(op, position) for position in tensor_operands(op)]
        for region in op.regions if op is self._root or not op.is_isolated else ():
            for block in region.blocks if op.is_terminator else blocks_in_order(region):
                for inner in block.ops:
                    self._number(inner)
            self.cyclic.update([region] if len(region.blocks) > 1 and has_cycle(region) else ())
            self.end[region] = self._clock = self._clock + 1
        if isinstance(op, LoopLike) and op.is_parallel and op.iter_args and op is not self._root:
            self._keep_shared_tensors(op)
        self.end[op] = self._clock

    def _keep_shared_tensors(self, loop: LoopLike) -> None:
        """What a step does not replace of a shared tensor belongs to other steps, or to the result."""
        last = loop.regions[0].blocks[0].terminator
        boxes = defaultdict(list)
        for update in parallel_updates(last):
            if isinstance(update, SubsetInsertion):
                boxes[update.updated].append(update)
        for shared in filter(is_tensor, loop.iter_args):
            self._reads[shared].append(Read(self.start[last], last, -1, spared=boxes[shared]))

    def _find_needed(self) -> None:
        """A view, or a hand-over to a region, reads a tensor only if something reads what comes of it."""
        passed_on: defaultdict[Value, list[Use]] = defaultdict(list)
        viewed: defaultdict[Value, list[Value]] = defaultdict(list)
        direct, written = [], []
        for use in self._uses:
            op, position = use
            if op is self._root:
                continue
            effects, targets = self._classify(op, position)
            if Effect.WRITE in effects:
                written.append(op.operands[position])
            if Effect.READ in effects:
                direct.append(use)
            for target in targets:
                passed_on[target].append(use)
                if not (isinstance(target.producer, RegionBranch) and target.producer.repeats and op.is_terminator):
                    viewed[target].append(op.operands[position])
        pending = direct + [use for value in self._reads for use in passed_on.pop(value, ())]
        for use in pending:
            if use not in self.needed:
                self.needed.add(use)
                self._add_read(*use)
                pending += passed_on.pop(use[0].operands[use[1]], ())
        for value in written:
            if value not in self.may_be_written:
                self.may_be_written.add(value)
                written += viewed.pop(value, ())

    def _classify(self, op: Operation, position: int) -> tuple[Effect, Iterable[Value]]:
        """What the op itself does to an operand, and the values that take the operand's elements over."""
        behaviour = self._behaviour
        if not behaviour.bufferizes(op):
            return Effect.READ, ()
        if flow := self._flows.out_of(op, position):
            is_replaced = isinstance(op, LoopLike) and not op.is_parallel and self._bounds.always_runs(op)
            return Effect.NONE, flow.targets[:1] if is_replaced else flow.targets
        if op.successors:
            return Effect.NONE, [target for at, target in branch_targets(op) if at == position]
        effects = behaviour.effects_on(op, position)
        if Effect.WRITE in effects:
            return effects, ()
        return effects, [result for result in op.results if position in behaviour.aliased_operands(op, result)]

    def _add_read(self, op: Operation, position: int) -> None:
        value = op.operands[position]
        if isinstance(op, ParallelUpdate) and value is op.updated and position and self._behaviour.bufferizes(op):
            return
        if loop := self._loop_around(op, value):
            read = Read(self.end[loop], op, position, loop)
        elif op.regions and not isinstance(op, RegionBranch):
            read = Read(self.end[op], op, position)
        else:
            read = Read(self.start[op], op, position)
        if isinstance(op, Subset) and op.whole is value and op.operands.count(value) == 1 and not loop:
            is_insertion = isinstance(op, SubsetInsertion)
            if self._behaviour.bufferizes(op) and (
                is_insertion or op.effects_on(position) != Effect.READ | Effect.WRITE
            ):
                read = read._replace(spared=[op]) if is_insertion else read._replace(only=op)
        self._reads[value].append(read)

    def _loop_around(self, user: Operation, value: Value) -> Operation | None:
        """The outermost op that may run `user` again without defining the value again."""
        home, found, op = value.block, None, user
        while op.parent is not home and op is not self._root and (outer := op.parent_op) is not None:
            if op.block.parent is home.parent:
                return outer if home.parent in self.cyclic else found
            if (may_repeat(outer) or outer is self._root) and not outer.is_terminator:
                found = outer
            op = outer
        return found
