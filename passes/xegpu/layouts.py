"""The layouts that are known so far in one unit."""

from __future__ import annotations

from pyopt.decl import ConstantLike, Op
from pyopt.diagnostics import Decline
from pyopt.dialects import scf, vector, xegpu
from pyopt.dialects.xegpu import DistributeLayout, LayoutAttr
from pyopt.ir import Operation, Value
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.defaults import default_layout
from pyopt.passes.xegpu.descriptors import BlockAccess, Family, find_families
from pyopt.passes.xegpu.lanes import axes_of, plain_layout
from pyopt.passes.xegpu.units import Unit, Warp, blaming, is_lane_level_op, shape_of
from pyopt.passes.xegpu.written import swaps_dimensions, written_layout

Holder = Value | Operation | Family
"""What can have a layout: a vector, a store or prefetch, or descriptors."""
Sink = xegpu.StoreNdOp | xegpu.PrefetchNdOp | xegpu.StoreScatterOp | xegpu.PrefetchOp
"""The ops that hold a layout themselves, since they have no result to hold it."""


class Layouts:
    """Starts with those written in the IR. A vector's layout is padded to its rank, and never changes once set."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.ops = unit.ops()
        self.families = find_families(self.ops)
        self.changed: list[Holder] = []
        self._known: dict[Holder, DistributeLayout] = {}
        self._open: set[Value] = set()
        self._results: dict[Holder, Value] = {}
        for op in self.ops:
            with blaming(op):
                if is_lane_level_op(op):
                    raise Decline("unsupported op: it is lane-level code, in a region that runs once for the subgroup")
                self._read(op)
        self.given = set(self._known)
        if isinstance(warp := unit.root, Warp):
            for whole, share in zip(warp.body.arguments, warp.args, strict=True):
                if shape_of(whole):
                    self._known[whole] = self.across_boundary(whole, share)

    def _read(self, op: Operation) -> None:
        if not isinstance(op, Op):
            return
        for value in (*op.operands, *op.results):
            if isinstance(value.type, xegpu.TensorDescType) and value.type.layout is not None:
                self._give(self.families[value], value.type.layout, value.type.rank)
        for result in filter(shape_of, op.results):
            self._open.add(result)
            self._give(result, written_layout(result), len(shape_of(result)))
        if isinstance(op, scf.ForOp):
            self._results.update(zip(op.carried, op.results, strict=True))
        elif isinstance(op, Sink):
            in_type = op.descriptor.type.layout if isinstance(op, BlockAccess) else None
            self._give(op, in_type or op.layout, len(moved_shape(op)))
        elif isinstance(op, xegpu.ConvertLayoutOp):
            lanes.check_layout(op.input_layout, op.source.type.rank, self.unit.lanes)
        elif isinstance(op, xegpu.DpasOp):
            for layout in filter(None, (op.layout_a, op.layout_b)):
                lanes.check_layout(layout, 2, self.unit.lanes)

    def _give(self, holder: Holder, layout: DistributeLayout | None, rank: int) -> None:
        if layout is not None and rank:
            lanes.check_layout(layout, rank, self.unit.lanes)
            self._known[holder] = lanes.padded(layout, rank)

    def keeper(self, holder: Holder) -> Holder:
        """A loop's result keeps the layout of its argument. All else keeps its own."""
        return self._results.get(holder, holder)

    def get(self, holder: Holder | None) -> DistributeLayout | None:
        """None also for a scalar, and for a vector from outside, which every lane holds whole."""
        return None if holder is None else self._known.get(self.keeper(holder))

    def is_given(self, holder: Holder) -> bool:
        return self.keeper(holder) in self.given

    def offer(self, holder: Holder, layout: DistributeLayout | None) -> None:
        """Give the holder this layout, unless it has one, can have none, or is a vector that it does not fit."""
        holder = self.keeper(holder)
        if layout is None or holder in self._known:
            return
        if isinstance(holder, Value):
            if holder not in self._open or not lanes.fits(layout, shape_of(holder)):
                return
            layout = lanes.padded(layout, len(shape_of(holder)))
        self._known[holder] = layout
        self.changed.append(holder)

    def of_block(self, op: BlockAccess) -> DistributeLayout | None:
        return self.get(self.families[op.descriptor])

    def offer_block(self, op: BlockAccess, moved: DistributeLayout | None) -> None:
        """Give the op's descriptors the plain layout that suits a value under `moved`, or else the default."""
        family = self.families[op.descriptor]
        if moved is None or family in self._known:
            return
        shape = family.type.static_shape
        plain: LayoutAttr | None = None
        if not (isinstance(op, xegpu.LoadNdOp) and is_packed(op)):
            plain = lanes.unsliced(lanes.sliced(moved, range(moved.rank - len(shape))))
        if plain is not None and isinstance(op, xegpu.LoadNdOp) and swaps_dimensions(op):
            plain = plain_layout(axes_of(plain)[::-1])
        if plain is None or not xegpu.divides_evenly(shape, plain):
            plain = default_layout(shape, family.type.element, self.unit.lanes)
        self.offer(family, plain)

    def across_boundary(self, whole: Value, share: Value) -> DistributeLayout:
        """The layout by which a warp op joins an argument or splits a result, `whole` being the vector inside."""
        shape, part = shape_of(whole), shape_of(share)
        written = written_layout(whole) if whole in self._open or shape != part else None
        if written is None:
            return lanes.replicated(len(shape), self.unit.lanes) if shape == part else lanes.in_blocks(shape, part)
        lanes.check_layout(written, len(shape), self.unit.lanes)
        if not lanes.fits(written, shape) or lanes.spread_of(written, shape).fragment_shape != part:
            raise Decline(f"invalid layout {written}: it does not turn {whole.type} into the result type {share.type}")
        return written


def is_packed(load: xegpu.LoadNdOp) -> bool:
    return load.packed and load.descriptor.type.rank == 2


def moved_vector(op: Sink | xegpu.LoadGatherOp) -> Value | None:
    """The operand or result that the op's `layout` describes."""
    if isinstance(op, xegpu.LoadGatherOp):
        return op.result
    if isinstance(op, xegpu.PrefetchOp):
        return op.offsets
    return None if isinstance(op, xegpu.PrefetchNdOp) else op.value


def moved_shape(op: Sink) -> lanes.Shape:
    if isinstance(op, BlockAccess):
        return op.descriptor.type.static_shape
    moved = moved_vector(op)
    return () if moved is None else shape_of(moved)


def is_recomputable(value: Value) -> bool:
    """Whether a lane can make its share under any layout from nothing but scalars."""
    return isinstance(value.producer, ConstantLike | vector.StepOp | vector.CreateMaskOp | vector.ConstantMaskOp)
