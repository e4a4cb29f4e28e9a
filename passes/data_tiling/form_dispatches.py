"""`--form-dispatches`."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from itertools import pairwise

from pyopt.decl import DestinationStyle, FunctionLike
from pyopt.dialects import flow, linalg, tensor
from pyopt.ir import Block, Operation, Value, types_of
from pyopt.ir.walks import reachable_blocks
from pyopt.passes.data_tiling import roles
from pyopt.passes.data_tiling.dispatch_groups import Grouping, is_work, producers_in
from pyopt.passes.data_tiling.editor import Editor, editing
from pyopt.pipeline import FunctionPass
from pyopt.rewrite import Report


class FormDispatches(FunctionPass, name="form-dispatches"):
    """Wrap each matrix product and its consumers in a dispatch, and each other linalg op in one of its own."""

    def run(self, root: Operation, report: Report) -> None:
        with editing(root, report) as editor:
            for block in reachable_blocks(root, skip=(flow.DispatchRegionOp, linalg.StructuredOp, FunctionLike)):
                if any(map(is_work, block.ops)):
                    _form_dispatches(block, editor)


def _form_dispatches(block: Block, editor: Editor) -> None:
    for op in block.ops:
        if is_work(op) or roles.changes_layout(op):
            for result in op.results:
                editor.bypass_dims(result)
    grouping = Grouping(block, editor.report)
    groups = [sorted(set(members), key=lambda op: op.order) for members in grouping.groups]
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
    return results, editor.sizes.of_results(results)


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
    edges = {(place[producer], place[op]) for op in ops for producer in producers_in(block, op)}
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
