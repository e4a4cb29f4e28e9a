"""`--form-dispatches`."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from pyopt.decl import DestinationStyle, Effect, FunctionLike, Op, effects_of, is_dead
from pyopt.diagnostics import Decline
from pyopt.dialects import flow, linalg, tensor
from pyopt.ir import Block, Operation, Value, types_of
from pyopt.passes.data_tiling import roles
from pyopt.passes.data_tiling.editor import Editor, editing, known_blocks
from pyopt.pipeline import FunctionPass
from pyopt.rewrite import Report


class FormDispatches(FunctionPass, name="form-dispatches"):
    """Wrap each matrix product and its consumers in a dispatch, and each other linalg op in one of its own."""

    def run(self, root: Operation, report: Report) -> None:
        with editing(root, report) as editor:
            for block in known_blocks(root, skip=(flow.DispatchRegionOp, linalg.StructuredOp, FunctionLike)):
                if any(map(_is_work, block.ops)):
                    _form_dispatches(block, editor)


def _is_work(op: Operation) -> bool:
    """Whether it belongs in a dispatch."""
    if not (roles.computes(op) or roles.is_mma(op) or (isinstance(op, linalg.SoftmaxOp) and op.results)):
        return False
    return not is_dead(op) and all(isinstance(inner, Op) for inner in op.walk())


class _Group:
    """The ops of one dispatch. Its `rank` is above that of every group that it depends on."""

    def __init__(self, rank: int) -> None:
        self.rank = rank
        self.members: list[Operation] = []
        self.is_needed = False
        """Whether an op outside depends on it."""


class _Grouping:
    """Sees the ops of a block in order. Ranks stand in for a search for cycles, which keeps the cost linear."""

    def __init__(self, block: Block, report: Report) -> None:
        self.block = block
        self.report = report
        self.ranks = count(1)
        self.groups: list[_Group] = []
        self.group_of: dict[Operation | None, _Group] = {}
        self.level: dict[Operation, int] = {}
        """For an op in no product's group, the highest rank that it depends on."""
        self.effects: list[Operation] = []

    def visit(self, op: Operation) -> None:
        needs = list(_producers(op, self.block))
        if effects_of(op) is not Effect.NONE:
            needs += self.effects[-1:]
            self.effects.append(op)
        is_work = _is_work(op)
        if is_work and roles.is_product(op):
            group: _Group | None = self._new_group()
        else:
            group = self._group_to_join(op, needs) if is_work or roles.changes_layout(op) else None
        for needed in needs:
            if (other := self.group_of.get(needed)) and other is not group:
                other.is_needed = True
        if group is None:
            self.level[op] = max(map(self._level, needs), default=0)
            if is_work:
                self._new_group().members.append(op)
            return
        for member in [*self._private_chains(op), op]:
            self.group_of[member] = group
            group.members.append(member)

    def _new_group(self) -> _Group:
        self.groups.append(_Group(next(self.ranks)))
        return self.groups[-1]

    def _level(self, op: Operation) -> int:
        return self.group_of[op].rank if op in self.group_of else self.level[op]

    def _group_to_join(self, op: Operation, needs: Sequence[Operation]) -> _Group | None:
        positions = roles.read_tensors(op) if isinstance(op, linalg.StructuredOp) and roles.computes(op) else [0]
        read = [(group, at) for at in positions if (group := self.group_of.get(op.operands[at].producer))]
        reason = None
        for group, position in sorted(read, key=lambda pair: -pair[0].rank):
            try:
                if isinstance(op, linalg.StructuredOp):
                    roles.check_consumer(op, position)
                elif not roles.changes_layout(op):
                    raise Decline("it has a reduction loop, so it reads the plain tensor")
                others = (needed for needed in needs if self.group_of.get(needed) is not group)
                if max(map(self._level, others), default=0) >= group.rank:
                    if group.is_needed:
                        raise Decline("it also needs a value that is computed after the product has left its dispatch")
                    group.rank = next(self.ranks)
                return group
            except Decline as refusal:
                reason = reason or refusal
        if reason:
            self.report.declined(op, f"it does not join the dispatch of the product: {reason}")
        return None

    def _private_chains(self, op: Operation) -> Iterator[Operation]:
        """The layout changes that only an extra operand of `op` needs."""
        if roles.changes_layout(op):
            return
        is_consumer = isinstance(op, linalg.StructuredOp) and op.is_parallel
        for position in roles.read_tensors(op) if isinstance(op, linalg.StructuredOp) and is_consumer else [roles.ACC]:
            user, producer = op, op.operands[position].producer
            if not is_consumer and op.operands[position] in op.operands[: roles.ACC]:
                continue
            while producer in self.level and producer not in self.group_of and roles.changes_layout(producer):
                assert producer is not None
                if not _has_one_user(producer.results[0], user):
                    break
                yield producer
                user, producer = producer, producer.operands[0].producer


def _has_one_user(value: Value, user: Operation) -> bool:
    return all(each is user for each, _ in value.uses)


def _producers(op: Operation, block: Block) -> Iterator[Operation]:
    """The ops of `block` whose results `op` uses, itself or in its regions."""
    for inner in op.walk() if op.regions else (op,):
        for operand in inner.operands:
            if operand.producer is not None and operand.producer.parent is block:
                yield operand.producer


def _form_dispatches(block: Block, editor: Editor) -> None:
    for op in block.ops:
        if _is_work(op) or roles.changes_layout(op):
            for result in op.results:
                editor.bypass_dims(result)
    grouping = _Grouping(block, editor.report)
    for op in block.ops:
        grouping.visit(op)
    place = {op: position for position, op in enumerate(block.ops)}
    groups = [sorted(set(group.members), key=place.__getitem__) for group in grouping.groups]
    groups = [[each for op in members for each in (*_clone_destinations(op, editor), op)] for members in groups]
    plans = [_results_of(members, editor) for members in groups]
    for members, (results, sizes) in zip(groups, plans, strict=True):
        _wrap(members, results, sizes, editor)
    _sort_block(block, grouping.effects, editor)
    editor.report.count("dispatches formed", len(groups))


def _clone_destinations(op: Operation, editor: Editor) -> list[Operation]:
    """Give `op` its own copies of the `tensor.empty` and `linalg.fill` ops that it writes into, and list them."""
    clones: list[Operation] = []
    pending = [op]
    while pending:
        user = pending.pop()
        editor.go_before(user)
        first = len(user.inputs) if isinstance(user, linalg.StructuredOp) else 1
        for position, operand in enumerate(user.operands):
            producer = operand.producer
            is_destination = isinstance(user, DestinationStyle) and position >= first and operand in user.destinations
            # Of fills in a row only the last is copied, so that the copies stay few.
            kinds = (tensor.EmptyOp, linalg.FillOp) if user is op else tensor.EmptyOp
            if is_destination and producer is not None and isinstance(producer, kinds):
                clones.append(editor.clone(producer))
                editor.set_operand(user, position, clones[-1].results[0])
                pending.append(clones[-1])
    return sorted(clones, key=lambda clone: isinstance(clone, linalg.FillOp))


def _results_of(members: Sequence[Operation], editor: Editor) -> tuple[list[Value], list[Value]]:
    """The values that are used outside, and their dynamic sizes."""
    inside, block = set(members), members[0].block
    values = (result for op in members for result in op.results)
    results = [value for value in values if any(block.ancestor_of(user) not in inside for user in value.users)]
    editor.go_before(members[-1])
    sizes = editor.sizes
    return results, [size for value in results for size in sizes.dynamic(sizes.shape(value), value.type)]


def _wrap(members: Sequence[Operation], results: Sequence[Value], sizes: Sequence[Value], editor: Editor) -> None:
    body = Block()
    editor.set_before(members[-1])
    editor.location = next(
        op.location
        for op in members
        if not roles.changes_layout(op) and not isinstance(op, tensor.EmptyOp | linalg.FillOp)
    )
    dispatch = editor.insert(flow.DispatchRegionOp(result_dims=sizes, outputs=types_of(results), body=body))
    editor.set_at_end(body)
    for op in members:
        editor.move(op)
    for inner, outer in zip(results, dispatch.results, strict=True):
        editor.replace_uses(inner, outer, lambda user: not dispatch.contains(user))
    editor.insert(flow.ReturnOp(values=results))


def _sort_block(block: Block, effects: Sequence[Operation], editor: Editor) -> None:
    """Move each op that now stands above a dispatch that it needs below it. Effects keep their order."""
    ops = block.ops
    place: dict[Operation | None, int] = {op: position for position, op in enumerate(ops)}
    edges = {(place[producer], place[op]) for op in ops for producer in _producers(op, block)}
    edges.update(pairwise(place[block.ancestor_of(op)] for op in effects))
    waiting = [0] * len(ops)
    followers: list[list[int]] = [[] for _ in ops]
    for first, second in edges:
        if first != second:
            waiting[second] += 1
            followers[first].append(second)
    ready = [position for position, needs in enumerate(waiting) if not needs]
    editor.set_at_start(block)
    while ready:
        position = heapq.heappop(ready)
        if ops[position] is editor.anchor:
            editor.set_after(ops[position])
        else:
            editor.move(ops[position])
        for follower in followers[position]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(ready, follower)
