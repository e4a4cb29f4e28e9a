"""Adds producers to a `TilePlan`, so that the nest computes just the slices of them that it needs."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

from pyopt.diagnostics import Decline
from pyopt.dialects import tensor
from pyopt.ir import Operation
from pyopt.passes.tiling.kinds import TILEABLE_OPS, as_tileable
from pyopt.passes.tiling.plan import TiledOp, TilePlan
from pyopt.passes.tiling.spans import Box, hull
from pyopt.passes.tiling.tileable import Tileable


class Need(NamedTuple):
    """Operand `position` of `user` is this box of a producer's result, inside the first `level` loops."""

    user: TiledOp
    position: int
    box: Box
    level: int
    iter_arg: int | None
    """The output of the root that the operand initializes, directly or along a chain of `outs`."""


class Candidate(NamedTuple):
    """A producer, and all that the nest needs of it."""

    op: Operation
    needs: Sequence[Need]
    depth: int
    other_user: Operation | None
    """A user that would still need the whole result."""


def check_fusable(op: Operation) -> Tileable[Any]:
    """Raise `Decline` unless the op may run later, on boxes of its result."""
    kind = as_tileable(op)
    kind.check_as_producer()
    kind.check()
    return kind


def fuse_producers(
    plan: TilePlan,
    admit: Callable[[Candidate], None] = lambda candidate: None,
    left_out: Callable[[Operation, str], None] = lambda op, reason: None,
    *,
    among: tuple[type[Operation], ...] = TILEABLE_OPS,
) -> None:
    """Offer each producer to `admit`, which may raise `Decline`; `left_out` hears of each that does not join.

    Producers are taken last to first, so each is seen once, after its users. Boxes that start together, as those
    of a stencil do, share one tiled op.
    """
    _Fuser(plan, admit, left_out, among).run()


def _widened(needs: Sequence[Need]) -> list[Need]:
    """With the hull of overlapping boxes in place of each. What initializes an output keeps its own box."""
    hulls: list[Need] = []
    chosen = []
    for need in needs:
        for at, other in enumerate(hulls):
            may_share = need.iter_arg is other.iter_arg is None and need.level == other.level
            if may_share and (box := hull(need.box, other.box)) is not None:
                hulls[at] = other._replace(box=box)
                break
        else:
            at = len(hulls)
            hulls.append(need)
        chosen.append(at)
    return [need._replace(box=hulls[at].box) for need, at in zip(needs, chosen, strict=True)]


class _Fuser:
    def __init__(
        self,
        plan: TilePlan,
        admit: Callable[[Candidate], None],
        left_out: Callable[[Operation, str], None],
        among: tuple[type[Operation], ...],
    ) -> None:
        self.plan, self.admit, self.left_out, self.among = plan, admit, left_out, among
        self.needs: dict[Operation, list[Need]] = {}
        self.pending: list[tuple[int, int, Operation]] = []
        self.serial = count()
        self.superseded: set[Operation] = {plan.root.op}
        """The ops that nothing will use once the nest stands."""

    def run(self) -> None:
        self.request_operands(self.plan.root)
        while self.pending:
            op = heapq.heappop(self.pending)[2]
            needs = self.needs.pop(op)
            try:
                kind = check_fusable(op)
                candidate = Candidate(op, needs, 1 + min(need.user.depth for need in needs), self.other_user(op))
                self.admit(candidate)
                self.fuse(kind, candidate)
            except Decline as reason:
                self.left_out(op, str(reason))

    def request_operands(self, tiled_op: TiledOp) -> None:
        plan, user = self.plan, tiled_op.op
        for position, operand in enumerate(tiled_op.kind.operands):
            producer = operand.producer
            if not isinstance(producer, self.among) or producer.parent is not user.parent:
                continue
            if not producer.is_before(user):
                continue  # a graph region has no order
            output = position - len(tiled_op.kind.inputs)
            if output >= 0 and tiled_op is plan.root:
                # An output's producer runs once per element, so it stays outside every reduction loop.
                need = Need(tiled_op, position, plan.outer_boxes[output], plan.parallel_levels, output)
            else:
                need = Need(
                    tiled_op,
                    position,
                    tiled_op.boxes[position],
                    tiled_op.level,
                    tiled_op.iter_arg if output >= 0 else None,
                )
            if producer not in self.needs:
                heapq.heappush(self.pending, (-producer.order, next(self.serial), producer))
            self.needs.setdefault(producer, []).append(need)

    def other_user(self, op: Operation) -> Operation | None:
        users = (user for user, _ in op.results[0].uses)
        return next(
            (user for user in users if user not in self.superseded and not isinstance(user, tensor.DimOp)), None
        )

    def fuse(self, kind: Tileable[Any], candidate: Candidate) -> None:
        """Meet the needs that can be met, and raise `Decline` if any cannot."""
        tiled_ops: dict[tuple[Box, int], TiledOp] = {}
        refusal = None
        # A tiled op that writes a carried value serves readers too, but two outputs cannot share one.
        for need in sorted(_widened(candidate.needs), key=lambda need: need.iter_arg is None):
            tiled_op = tiled_ops.get((need.box, need.level)) if need.iter_arg is None else None
            if tiled_op is None:
                try:
                    tiled_op = tiled_ops[need.box, need.level] = self.tiled_op_for(kind, need)
                except Decline as reason:
                    refusal = reason
                    continue
                tiled_op.depth, tiled_op.iter_arg = candidate.depth, need.iter_arg
                self.plan.tiled_ops.append(tiled_op)
                self.request_operands(tiled_op)
            need.user.sources[need.position] = tiled_op
        if refusal is not None:
            raise refusal
        if candidate.other_user is None:
            self.superseded.add(candidate.op)

    def tiled_op_for(self, kind: Tileable[Any], need: Need) -> TiledOp:
        if not any(need.box):
            raise Decline("repeated work: every tile needs all of it")
        tiled_op = TiledOp(self.plan, kind, kind.steps_for(need.box), need.level)
        tiled_op.boxes[-1] = need.box
        return tiled_op
