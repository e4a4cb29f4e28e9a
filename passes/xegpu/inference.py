"""Gives every vector of a unit a layout, without changing the IR."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush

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


class _Sweep:
    """The ops that a sweep must visit again. Visiting all of them each time would be quadratic."""

    def __init__(self, ops: list[Operation]) -> None:
        self.ops = ops
        self.places = {op: place for place, op in enumerate(ops)}
        self.heap = list(range(len(ops)))
        self.waiting = set(self.heap)

    def add(self, op: Operation) -> None:
        if (place := self.places.get(op)) is not None and place not in self.waiting:
            self.waiting.add(place)
            heappush(self.heap, place)

    def __iter__(self) -> Iterator[Operation]:
        while self.heap:
            self.waiting.remove(place := heappop(self.heap))
            yield self.ops[place]


class _Solver:
    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        self.lanes = layouts.unit.lanes
        self.backward, self.forward = _Sweep(layouts.ops[::-1]), _Sweep(layouts.ops)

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
                for op in sweep:
                    visit(op)
                    self._wake()

    def _wake(self) -> None:
        while self.layouts.changed:
            for op in _concerned(self.layouts.changed.pop()):
                self.backward.add(op)
                self.forward.add(op)

    def _visit_forward(self, op: Operation) -> None:
        if rule := forward.find(op):
            rule(op, self.layouts)

    def _visit_backward(self, op: Operation) -> None:
        if isinstance(op, xegpu.StoreNdOp):
            self.layouts.offer(op, self.layouts.of_block(op))
        for position, layout in needs_of(op, self.layouts):
            self._offer(op.operands[position], layout)

    def _offer(self, value: Value, layout: DistributeLayout) -> None:
        """Let the producer have its say first, where it cannot give just any layout, or not cheaply."""
        producer = value.producer
        if isinstance(producer, xegpu.LoadNdOp) and producer in self.forward.places:
            self.layouts.offer_block(producer, layout)
            self._visit_forward(producer)
        elif isinstance(producer, vector.MultiDimReductionOp):
            self._visit_forward(producer)
        self.layouts.offer(value, layout)


def _concerned(holder: Holder) -> Iterable[Operation]:
    """The ops whose rules read the holder's layout."""
    if isinstance(holder, Family):
        return holder.accesses
    if isinstance(holder, Operation):
        return [holder]
    producer = holder.producer
    assert producer is not None
    ops = [producer, *holder.users]
    if isinstance(producer, scf.ForOp | scf.IfOp):
        ops += [block.terminator for region in producer.regions for block in region.blocks]
    if isinstance(producer, scf.ForOp):
        ops += producer.carried[holder.position].users
    return ops
