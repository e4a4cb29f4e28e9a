"""The layouts that are known so far in one unit."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from itertools import accumulate
from operator import mul
from typing import Self

from pyopt.decl import ConstantLike, Op
from pyopt.diagnostics import Decline
from pyopt.dialects import scf, vector, xegpu
from pyopt.dialects.gpu import levels
from pyopt.dialects.xegpu import DistributeLayout, LayoutAttr
from pyopt.ir import Operation, Type, Value, element_type
from pyopt.passes.xegpu import costs, lanes
from pyopt.passes.xegpu.defaults import chunked_layout, default_layout, dpas_layouts, fitted_layout
from pyopt.passes.xegpu.descriptors import BlockAccess, Family, find_families
from pyopt.passes.xegpu.lanes import Axis, axes_of, plain_layout
from pyopt.passes.xegpu.units import Unit, Warp, blaming, shape_of
from pyopt.passes.xegpu.written import is_packed, swaps_dimensions, written_layout

Holder = Value | Operation | Family
"""What can have a layout: a vector, a store or prefetch, or descriptors."""
Sink = xegpu.StoreNdOp | xegpu.PrefetchNdOp | xegpu.StoreScatterOp | xegpu.PrefetchOp | xegpu.StoreMatrixOp
"""The ops that hold a layout themselves, since they have no result to hold it."""
Scattered = xegpu.LoadGatherOp | xegpu.StoreScatterOp | xegpu.PrefetchOp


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
                if levels.needs_lanes(op) or (isinstance(op, levels.ThreadIndex) and isinstance(unit.root, Warp)):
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
            if isinstance(tile := value.type, xegpu.TensorDescType):
                self._give(self.families[value], self.stated(tile.layout, tile.static_shape), tile.rank)
        for result in filter(shape_of, op.results):
            self._open.add(result)
            self._give(result, written_layout(result, self.stated), len(shape_of(result)))
        if isinstance(op, scf.ForOp):
            self._results.update(zip(op.carried, op.results, strict=True))
        elif isinstance(op, Sink) and (shape := moved_shape(op)):
            in_type = op.descriptor.type.layout if isinstance(op, BlockAccess) else None
            self._give(op, self.stated(in_type, shape) or self.stated(op.layout, shape), len(shape))
        elif isinstance(op, xegpu.ConvertLayoutOp):
            self.stated(op.input_layout, shape_of(op.source))
        elif isinstance(op, xegpu.DpasOp):
            self.stated(op.layout_a, shape_of(op.lhs))
            self.stated(op.layout_b, shape_of(op.rhs))

    def stated(self, layout: object, shape: lanes.Shape) -> DistributeLayout | None:
        """What an attribute says about the lanes. One with only `inst_data` leaves them to be inferred."""
        if not isinstance(layout, DistributeLayout) or (layout.root.lane_layout, layout.root.sg_layout) == (None, None):
            return None
        lanes.check_layout(layout, len(shape), self.unit.lanes)
        return layout

    def _give(self, holder: Holder, layout: DistributeLayout | None, rank: int) -> None:
        if layout is not None:
            self._known[holder] = lanes.padded(layout, rank)

    def default(self, shape: lanes.Shape, element: Type) -> DistributeLayout:
        """For a vector that nothing else decides."""
        layout = default_layout(shape, element, self.unit.lanes)
        return layout if lanes.fits(layout, shape) else lanes.replicated(len(shape), self.unit.lanes)

    def default_for_access(self, op: Sink | xegpu.LoadGatherOp) -> DistributeLayout:
        shape, count = moved_shape(op), self.unit.lanes
        if isinstance(op, BlockAccess):
            return self._default_for_block(op.descriptor.type)
        moved = moved_vector(op)
        assert moved is not None
        if isinstance(op, Scattered) and op.offsets is not None and not lanes.without_units(shape_of(op.offsets)):
            return lanes.replicated(len(shape), count)
        is_in_chunks = isinstance(op, Scattered) and is_chunked(op)
        layout = (chunked_layout if is_in_chunks else default_layout)(shape, element_type(moved.type), count)
        if lanes.fits(layout, shape):
            return layout
        return fitted_layout((*shape[:-1], 1) if is_in_chunks else shape, count)

    def _default_for_block(self, tile: xegpu.TensorDescType) -> DistributeLayout:
        """With a chip, gathers serve a tile that has no equal share for each lane. Without one, it is refused."""
        layout = default_layout(shape := tile.static_shape, tile.element, self.unit.lanes)
        return fitted_layout(shape, self.unit.lanes) if self.unit.chip and not lanes.fits(layout, shape) else layout

    def default_for_value(self, value: Value) -> DistributeLayout:
        if isinstance(value.producer, xegpu.LoadGatherOp):
            return self.default_for_access(value.producer)
        return self.default(shape_of(value), element_type(value.type))

    def of_dpas(self, op: xegpu.DpasOp) -> Sequence[DistributeLayout | None]:
        """What it needs of A and of B, and what it gives."""
        lhs, rhs, result = dpas_layouts(op.lhs.type.element)
        if op.rhs.type.rank == 3:
            return self.stated(op.layout_a, shape_of(op.lhs)) or lhs, lanes.with_ones(result, [2]), result
        return (
            self.stated(op.layout_a, shape_of(op.lhs)) or lhs,
            self.stated(op.layout_b, shape_of(op.rhs)) or rhs,
            result,
        )

    def sharing_work(self, layout: DistributeLayout, dims: Collection[int], shape: lanes.Shape) -> DistributeLayout:
        """For the source of a reduction over `dims`, which would have this layout."""
        return lanes.with_idle_lanes_on(layout, dims, shape)

    def cost_to_convert(self, source: lanes.Spread, target: lanes.Spread) -> int:
        return costs.shuffles_between(source, target)

    def cost_of_block(self, tile: lanes.Spread, *, is_store: bool) -> int:
        return costs.cost_of_block(tile, self.unit.lanes, is_store=is_store)

    def fork(self) -> Self:
        """A copy, in which to try other choices."""
        other = copy(self)
        other._known, other.changed = dict(self._known), []
        return other

    def adopt(self, other: Self, holders: Iterable[Holder]) -> None:
        for holder in map(self.keeper, holders):
            self._known.pop(holder, None)
            if holder in other._known:
                self._known[holder] = other._known[holder]

    def spread(self, value: Value) -> lanes.Spread:
        layout, shape = self.get(value), shape_of(value)
        return lanes.Spread.replicated(shape) if layout is None else lanes.spread_of(layout, shape)

    def keeper(self, holder: Holder) -> Holder:
        """A loop's result keeps the layout of its argument. All else keeps its own."""
        return self._results.get(holder, holder)

    def get(self, holder: Holder | None) -> DistributeLayout | None:
        """None also for a scalar, and for a vector from outside, which every lane holds whole."""
        return None if holder is None else self._known.get(self.keeper(holder))

    def is_given(self, holder: Holder) -> bool:
        return self.keeper(holder) in self.given

    def binds(self, value: Value) -> bool:
        """Whether the value's layout is a claim of the author's, which must agree with others."""
        return self.is_given(value)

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

    def check_block(self, op: BlockAccess) -> None:
        """An op that states its own layout does not depend on that of its descriptor."""
        if (layout := self.of_block(op)) and not self.is_given(holder_of(op)):
            lanes.spread_of(layout, op.descriptor.type.static_shape)

    def offer_block(self, op: BlockAccess, moved: DistributeLayout | None) -> None:
        """Give the op's descriptors the plain layout that suits a value under `moved`, or else the default."""
        family = self.families[op.descriptor]
        if moved is None or family in self._known:
            return
        shape = family.type.static_shape
        plain: LayoutAttr | None = None
        if isinstance(op, xegpu.LoadNdOp) and is_packed(op):
            depth = op.result.type.shape[-1]
            plain = plain_layout([Axis(1, depth), Axis(self.unit.lanes)])
        else:
            plain = lanes.unsliced(lanes.sliced(moved, range(moved.rank - len(shape))))
        if plain is not None and isinstance(op, xegpu.LoadNdOp) and swaps_dimensions(op):
            plain = plain_layout(axes_of(plain)[::-1])
        self.offer(
            family, plain if plain and xegpu.divides_evenly(shape, plain) else self._default_for_block(family.type)
        )

    def across_boundary(self, whole: Value, share: Value) -> DistributeLayout:
        """The layout by which a warp op joins an argument or splits a result, `whole` being the vector inside."""
        shape, part = shape_of(whole), shape_of(share)
        written = written_layout(whole, self.stated) if whole in self._open or shape != part else None
        if written is None:
            return lanes.replicated(len(shape), self.unit.lanes) if shape == part else lanes.in_blocks(shape, part)
        if not lanes.fits(written, shape) or lanes.spread_of(written, shape).fragment_shape != part:
            raise Decline(f"invalid layout {written}: it does not turn {whole.type} into the result type {share.type}")
        return written


def holder_of(access: Operation) -> Holder:
    """What has the layout of a load, store or prefetch."""
    return access.results[0] if access.results else access


def moved_vector(op: Sink | xegpu.LoadGatherOp | xegpu.LoadMatrixOp) -> Value | None:
    """The operand or result that the op's `layout` describes."""
    if isinstance(op, xegpu.PrefetchOp):
        return op.offsets
    return None if isinstance(op, xegpu.PrefetchNdOp) else (op.results or op.operands)[0]


def moved_shape(op: Sink | xegpu.LoadGatherOp) -> lanes.Shape:
    if isinstance(op, BlockAccess):
        return op.descriptor.type.static_shape
    moved = moved_vector(op)
    return () if moved is None else shape_of(moved)


def is_chunked(op: Scattered) -> bool:
    """Whether the data has one more dimension than the offsets."""
    moved = moved_vector(op)
    return bool(moved and op.offsets and 0 < len(shape_of(op.offsets)) < len(shape_of(moved)))


def is_recomputable(value: Value) -> bool:
    """Whether a lane can make its share under any layout from nothing but scalars."""
    return isinstance(value.producer, ConstantLike | vector.StepOp | vector.CreateMaskOp | vector.ConstantMaskOp)


def splits_and_merges(op: Operation) -> bool:
    """Such a `shape_cast` is refused between two given layouts, so none is written on it."""
    if not isinstance(op, vector.ShapeCastOp):
        return False
    one, other = (set(accumulate(shape_of(value), mul, initial=1)) for value in (op.source, op.result))
    return not (one <= other or other <= one)
