"""Which subgroup holds what. An `sg_layout` is read as a layout whose lanes are the subgroups."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import gcd, prod

from pyopt.diagnostics import Decline
from pyopt.dialects import xegpu
from pyopt.dialects.xegpu import DistributeLayout, LayoutAttr
from pyopt.ir import Type, Value
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.descriptors import BlockAccess
from pyopt.passes.xegpu.lanes import WHOLE, Axis, Shape, Spread, axes_of
from pyopt.passes.xegpu.layouts import Layouts, Sink, moved_shape, moved_vector
from pyopt.passes.xegpu.units import shape_of
from pyopt.passes.xegpu.written import written_layout


class WorkgroupLayouts(Layouts):
    def stated(self, layout: object, shape: Shape) -> DistributeLayout | None:
        """A layout that names only some of the subgroups does not say which, so it is no more than a default."""
        dealt = self._dealt(layout, shape)
        is_complete = isinstance(layout, DistributeLayout) and prod(layout.root.sg_layout or ()) == self.unit.lanes
        return dealt if is_complete else None

    def _dealt(self, layout: object, shape: Shape) -> DistributeLayout | None:
        if not isinstance(layout, DistributeLayout) or (counts := layout.root.sg_layout) is None:
            return None
        root, total = layout.root, self.unit.lanes
        dealt = LayoutAttr(lane_layout=counts, lane_data=root.sg_data, order=root.order)
        if lanes.layout_fault(dealt) or layout.rank > len(shape):
            raise Decline(f"invalid layout {layout}: it does not say what each subgroup holds of {list(shape)}")
        if total % prod(counts):
            raise Decline(f"invalid layout {layout}: its subgroups do not divide the {total} that another one names")
        axes = list(axes_of(dealt))
        for dim, size in zip(layout.kept_dims[::-1], shape[::-1], strict=False):
            count, run = counts[dim], min(size, root.sg_data[dim]) if root.sg_data else size // gcd(size, counts[dim])
            if not run or size % run:
                raise Decline(f"shape {list(shape)} is not divisible among the subgroups of {layout}")
            # Where there are too few runs for all subgroups, the deal wraps around and some hold the same.
            axes[dim] = Axis(count if size == 1 else gcd(count, size // run), run, axes[dim].stride)
        axes = [axis if axis.lanes > 1 else WHOLE for axis in axes]
        return lanes.sliced(lanes.layout_with(axes, total), lanes.dropped_dims(layout))

    def binds(self, value: object) -> bool:
        return False

    def default(self, shape: Shape, element: Type) -> DistributeLayout:
        return lanes.replicated(len(shape), self.unit.lanes)

    def default_for_access(self, op: Sink | xegpu.LoadGatherOp) -> DistributeLayout:
        shape, in_type = moved_shape(op), op.descriptor.type.layout if isinstance(op, BlockAccess) else None
        dealt = self._dealt(in_type, shape) or self._dealt(op.layout, shape)
        return lanes.padded(dealt, len(shape)) if dealt else lanes.replicated(len(shape), self.unit.lanes)

    def default_for_value(self, value: Value) -> DistributeLayout:
        return written_layout(value, self._dealt) or lanes.replicated(len(shape_of(value)), self.unit.lanes)

    def sharing_work(self, layout: DistributeLayout, dims: Collection[int], shape: Shape) -> DistributeLayout:
        return layout

    def offer_block(self, op: BlockAccess, moved: DistributeLayout | None) -> None:
        """Each access gets descriptors of its own, so only a layout in the type holds for all."""
        if isinstance(op, xegpu.StoreNdOp):
            self.offer(op, moved)

    def of_dpas(self, op: xegpu.DpasOp) -> Sequence[DistributeLayout | None]:
        """A subgroup needs whole rows of A and whole columns of B for its part of the result."""
        lhs = self.get(op.lhs) or self.stated(op.layout_a, shape_of(op.lhs))
        rhs = self.get(op.rhs) or (self.stated(op.layout_b, shape_of(op.rhs)) if op.rhs.type.rank == 2 else None)
        if result := self.get(op.result) or self.get(op.acc):
            rows, columns = axes_of(result)
        elif lhs and rhs and _are_independent(axes_of(lhs, 2)[0], axes_of(rhs, op.rhs.type.rank)[1]):
            rows, columns = axes_of(lhs, 2)[0], axes_of(rhs, op.rhs.type.rank)[1]
        else:
            return None, None, None
        axes = (rows, WHOLE), (WHOLE, columns, WHOLE)[: op.rhs.type.rank], (rows, columns)
        return [lanes.layout_with(each, self.unit.lanes) for each in axes]

    def cost_to_convert(self, source: Spread, target: Spread) -> int:
        return 0 if source == target else prod(source.fragment_shape) + prod(target.fragment_shape)

    def cost_of_block(self, tile: Spread, *, is_store: bool) -> int:
        return prod(tile.fragment_shape) - prod(tile.shape) // self.unit.lanes

    def of_access(self, op: Sink | xegpu.LoadNdOp | xegpu.LoadGatherOp | xegpu.LoadMatrixOp) -> Spread:
        """How the data that the op moves is to lie."""
        if isinstance(op, xegpu.LoadNdOp | xegpu.LoadGatherOp | xegpu.LoadMatrixOp):
            return self.spread(op.result)
        layout, shape, moved = self.get(op), moved_shape(op), moved_vector(op)
        if layout and lanes.fits(layout, shape):
            return lanes.spread_of(layout, shape)
        return self.spread(moved) if moved else Spread.replicated(shape)


def _are_independent(one: Axis, other: Axis) -> bool:
    faster, slower = sorted((one, other), key=lambda axis: axis.stride)
    return 1 in (one.lanes, other.lanes) or slower.stride % (faster.stride * faster.lanes) == 0
