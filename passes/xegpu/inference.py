"""Gives every vector of a unit a layout, without changing the IR."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import chain

from pyopt.analysis.flow import Handover, handovers
from pyopt.dialects import gpu, scf, vector, xegpu
from pyopt.dialects.xegpu import DistributeLayout
from pyopt.ir import Operation, Value, element_type
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.defaults import chunked_layout, default_layout, dpas_layouts
from pyopt.passes.xegpu.descriptors import BlockAccess, Family
from pyopt.passes.xegpu.layout_rules import Scattered, backward, forward, is_chunked
from pyopt.passes.xegpu.layouts import Holder, Layouts, Sink, moved_shape, moved_vector
from pyopt.passes.xegpu.units import Unit, blaming, shape_of


def infer_layouts(unit: Unit) -> Layouts:
    layouts = Layouts(unit)
    _Solver(layouts).solve()
    return layouts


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
    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self.lanes = layouts.unit.lanes
        by_op: list[Sequence[_Step]] = list(map(_steps_of, layouts.ops))
        self.backward, self.forward = _Sweep(chain(*reversed(by_op))), _Sweep(chain(*by_op))
        self.readers: dict[Holder, list[_Step]] = {}
        for step in self.forward.steps:
            for holder in _holders_at(step):
                self.readers.setdefault(layouts.keeper(holder), []).append(step)

    def solve(self) -> None:
        layouts = self.layouts
        for op in layouts.ops:
            if isinstance(op, xegpu.DpasOp):
                layouts.offer(op.result, dpas_layouts(op.lhs.type.element)[2])
            elif isinstance(op, BlockAccess):
                self._visit_forward(op)
        # What a warp op yields comes first, since its layout decides what the op's results mean.
        for kind in (gpu.YieldOp, xegpu.DpasOp):
            for op in layouts.ops:
                if isinstance(op, kind):
                    with blaming(layouts.unit.root):
                        self._visit_backward(op)
        self._settle()

        last_first = layouts.ops[::-1]
        for sink in sorted((op for op in last_first if isinstance(op, Sink)), key=lambda op: -len(moved_shape(op))):
            if moved_shape(sink) and layouts.get(sink) is None:
                layouts.offer(sink, self._default_for_sink(sink))
                self._settle()
        vectors = (result for op in last_first for result in op.results if shape_of(result))
        for value in sorted(vectors, key=lambda value: -len(shape_of(value))):
            if layouts.get(value) is None:
                self._offer(value, self._default_for_value(value))
                self._settle()

    def _default_for_sink(self, op: Sink) -> DistributeLayout:
        if isinstance(op, BlockAccess):
            return default_layout(moved_shape(op), op.descriptor.type.element, self.lanes)
        return self._default_for_scattered(op)

    def _default_for_scattered(self, op: Scattered) -> DistributeLayout:
        moved = moved_vector(op)
        assert moved is not None
        shape = shape_of(moved)
        if op.offsets is not None and not lanes.without_units(shape_of(op.offsets)):
            return lanes.replicated(len(shape), self.lanes)
        return (chunked_layout if is_chunked(op) else default_layout)(shape, element_type(moved.type), self.lanes)

    def _default_for_value(self, value: Value) -> DistributeLayout:
        if isinstance(value.producer, xegpu.LoadGatherOp):
            layout = self._default_for_scattered(value.producer)
        else:
            layout = default_layout(shape_of(value), element_type(value.type), self.lanes)
        return layout if lanes.fits(layout, shape_of(value)) else lanes.replicated(layout.rank, self.lanes)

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
