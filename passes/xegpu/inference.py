"""Gives every vector of a unit a layout, without changing the IR."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from heapq import heappop, heappush
from itertools import chain
from typing import TypeVar

from pyopt.analysis.flow import Handover, handovers
from pyopt.dialects import gpu, scf, vector, xegpu
from pyopt.dialects.xegpu import DistributeLayout
from pyopt.ir import Operation, Value
from pyopt.passes.xegpu import costs, lanes
from pyopt.passes.xegpu.descriptors import BlockAccess, Family
from pyopt.passes.xegpu.lanes import Spread
from pyopt.passes.xegpu.layout_rules import backward, dropped_by, forward
from pyopt.passes.xegpu.layouts import Holder, Layouts, Sink, is_recomputable, moved_shape
from pyopt.passes.xegpu.units import blaming, shape_of
from pyopt.passes.xegpu.written import is_packed

LayoutsT = TypeVar("LayoutsT", bound=Layouts)
Load = xegpu.LoadNdOp | xegpu.LoadGatherOp | xegpu.LoadMatrixOp


class _Order(Enum):
    """Who has the first say. A value keeps the first layout that it gets, so each order may give other layouts."""

    USERS = auto()
    PRODUCERS = auto()
    LOADS = auto()


def infer_layouts(given: LayoutsT) -> LayoutsT:
    """Where the usual order wastes work, each connected part of the unit takes the order that costs it least."""

    def solved(order: _Order) -> LayoutsT:
        _Solver(layouts := given.fork(), order).solve()
        return layouts

    best = solved(_Order.USERS)
    wasteful = {op for op in best.ops if _waste(op, best)}
    if wasteful:
        tried = [best.fork(), solved(_Order.PRODUCERS), solved(_Order.LOADS)]
        for ops, holders in _connected_parts(best):
            if not wasteful.isdisjoint(ops):
                best.adopt(min(tried, key=partial(_cost, ops)), holders)
    return best


def _cost(ops: list[Operation], layouts: Layouts) -> int:
    total = sum(_waste(op, layouts) for op in ops)
    for op in ops:
        if isinstance(op, vector.MultiDimReductionOp):
            total += costs.shuffles_to_reduce(_lying(op.source, layouts), dropped_by(op))
    return total


def _waste(op: Operation, layouts: Layouts) -> int:
    """What an op costs that it would not under the layouts that suit it best."""
    total, count = 0, layouts.unit.lanes
    for position, needed in needs_of(op, layouts):
        shape = shape_of(value := op.operands[position])
        if not is_recomputable(value) and lanes.fits(needed, shape):
            total += layouts.cost_to_convert(_lying(value, layouts), lanes.spread_of(needed, shape))
    if isinstance(op, xegpu.LoadNdOp | xegpu.StoreNdOp) and not (isinstance(op, xegpu.LoadNdOp) and is_packed(op)):
        tile = _lying((op.results or op.operands)[0], layouts)
        tile = tile.select(range(len(tile.shape))[-op.descriptor.type.rank :])
        total += layouts.cost_of_block(tile, is_store=not op.results)
    elif isinstance(op, xegpu.LoadGatherOp | xegpu.StoreScatterOp) and op.offsets is not None:
        total += costs.repeated_gathers(_lying(op.offsets, layouts), count)
    return total


def _lying(value: Value, layouts: Layouts) -> Spread:
    """Unlike `layouts.spread`, this leaves a layout that does not fit to be refused at the op that has it."""
    layout, shape = layouts.get(value), shape_of(value)
    return lanes.spread_of(layout, shape) if layout and lanes.fits(layout, shape) else Spread.replicated(shape)


def _connected_parts(layouts: Layouts) -> Iterator[tuple[list[Operation], list[Holder]]]:
    """The ops whose layouts bear on each other, and all that has a layout among them."""
    neighbours: dict[Holder, list[Holder]] = {}
    for op in layouts.ops:
        for value in (*op.operands, *op.results, *(handover.result for handover in handovers(op))):
            if holder := layouts.families.get(value) or (layouts.keeper(value) if shape_of(value) else None):
                neighbours.setdefault(op, []).append(holder)
                neighbours.setdefault(holder, []).append(op)
    seen: set[Holder] = set()
    for start in neighbours:
        if start not in seen:
            seen.add(start)
            for holder in (part := [start]):
                part += (new := [each for each in dict.fromkeys(neighbours[holder]) if each not in seen])
                seen.update(new)
            yield [holder for holder in part if isinstance(holder, Operation)], part


def needs_of(op: Operation, layouts: Layouts) -> Iterator[tuple[int, DistributeLayout]]:
    """The position of each vector operand of which the op needs a certain layout, and that layout."""
    if rule := backward.find(op):
        for position, layout in rule(op, layouts):
            if layout is not None and (shape := shape_of(op.operands[position])):
                yield position, lanes.padded(layout, len(shape))


_Step = Operation | Handover
"""Loops and branches are taken value by value, since they may carry any number of them."""


def _steps_of(op: Operation) -> Sequence[_Step]:
    return (handovers(op) if isinstance(op, scf.ForOp | scf.YieldOp) else ()) or [op]


def _holders_at(step: _Step) -> Sequence[Holder]:
    return (step.source, step.result) if isinstance(step, Handover) else (step, *step.operands, *step.results)


class _Sweep:
    """The steps that a sweep must take again. Taking all of them each time would be quadratic."""

    def __init__(self, steps: Iterable[_Step]) -> None:
        self.steps = list(steps)
        self.places = {step: place for place, step in enumerate(self.steps)}
        self.heap = list(range(len(self.steps)))
        self.waiting = set(self.heap)

    def add(self, step: _Step) -> None:
        if (place := self.places[step]) not in self.waiting:
            self.waiting.add(place)
            heappush(self.heap, place)

    def __iter__(self) -> Iterator[_Step]:
        while self.heap:
            self.waiting.remove(place := heappop(self.heap))
            yield self.steps[place]


class _Solver:
    def __init__(self, layouts: Layouts, order: _Order) -> None:
        self.layouts, self.order = layouts, order
        by_op: list[Sequence[_Step]] = list(map(_steps_of, layouts.ops))
        self.backward, self.forward = _Sweep(chain(*reversed(by_op))), _Sweep(chain(*by_op))
        self.readers: dict[Holder, list[_Step]] = {}
        for step in self.forward.steps:
            for holder in _holders_at(step):
                self.readers.setdefault(layouts.keeper(holder), []).append(step)

    def solve(self) -> None:
        layouts = self.layouts
        for op in layouts.ops:
            if isinstance(op, BlockAccess | xegpu.DpasOp):
                self._visit_forward(op)
        if self.order is not _Order.USERS:
            self._push_forward()
        # What a warp op yields comes first, since its layout decides what the op's results mean.
        for kind in (gpu.YieldOp, xegpu.DpasOp):
            for op in layouts.ops:
                if isinstance(op, kind):
                    with blaming(layouts.unit.root):
                        self._visit_backward(op)
        if self.order is _Order.LOADS:
            for op in layouts.ops:
                if isinstance(op, Load) and shape_of(op.result) and layouts.get(op.result) is None:
                    self._offer(op.result, layouts.default_for_value(op.result))
                    self._push_forward()
        self._settle()

        last_first = layouts.ops[::-1]
        for sink in sorted((op for op in last_first if isinstance(op, Sink)), key=lambda op: -len(moved_shape(op))):
            if moved_shape(sink) and layouts.get(sink) is None:
                layouts.offer(sink, layouts.default_for_access(sink))
                self._settle()
        vectors = (result for op in last_first for result in op.results if shape_of(result))
        for value in sorted(vectors, key=lambda value: -len(shape_of(value))):
            if layouts.get(value) is None:
                self._offer(value, layouts.default_for_value(value))
                self._settle()

    def _push_forward(self) -> None:
        self._wake()
        for step in self.forward:
            self._visit_forward(step)
            self._wake()

    def _settle(self) -> None:
        self._wake()
        while self.backward.heap or self.forward.heap:
            for sweep, visit in ((self.backward, self._visit_backward), (self.forward, self._visit_forward)):
                for step in sweep:
                    visit(step)
                    self._wake()

    def _wake(self) -> None:
        while self.layouts.changed:
            holder = self.layouts.changed.pop()
            for step in holder.accesses if isinstance(holder, Family) else self.readers.get(holder, ()):
                self.backward.add(step)
                self.forward.add(step)

    def _visit_forward(self, step: _Step) -> None:
        if isinstance(step, Handover):
            self.layouts.offer(step.result, self.layouts.get(step.source))
        elif rule := forward.find(step):
            rule(step, self.layouts)

    def _visit_backward(self, step: _Step) -> None:
        if isinstance(step, Handover):
            if layout := self.layouts.get(step.result):
                self._offer(step.source, layout)
            return
        if isinstance(step, xegpu.StoreNdOp):
            self.layouts.offer(step, self.layouts.of_block(step))
        for position, layout in needs_of(step, self.layouts):
            self._offer(step.operands[position], layout)

    def _offer(self, value: Value, layout: DistributeLayout) -> None:
        """Let the producer have its say first, where it cannot give just any layout, or not cheaply."""
        producer = value.producer
        if isinstance(producer, xegpu.LoadNdOp) and producer in self.forward.places:
            self.layouts.offer_block(producer, layout)
            self._visit_forward(producer)
        elif isinstance(producer, vector.MultiDimReductionOp):
            self._visit_forward(producer)
        self.layouts.offer(value, layout)
