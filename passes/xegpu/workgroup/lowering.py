"""Builds the code of one subgroup beside a workgroup-level kernel."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import reduce
from math import prod

import pyopt.passes.xegpu.rules  # noqa: F401
from pyopt import ir
from pyopt.decl import Op, Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, gpu, memref, scf, xegpu
from pyopt.dialects.arith.build import cast
from pyopt.dialects.gpu.kernels import WORKGROUP_COUNT
from pyopt.dialects.scf.build import if_else
from pyopt.dialects.xegpu import DistributeLayout, LayoutAttr, SliceAttr
from pyopt.ir import Block, Operation, Region, Type, Value
from pyopt.ir.core import OpT
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.descriptors import BlockAccess
from pyopt.passes.xegpu.emit import LaneBuilder
from pyopt.passes.xegpu.exchange import Fragment, Origin
from pyopt.passes.xegpu.hardware import CHIPS, DEFAULT_CHIP
from pyopt.passes.xegpu.lanes import Axis, Shape, Spread
from pyopt.passes.xegpu.lowering import (
    Lowered,
    Lowering,
    check_known,
    check_private_buffers,
    has_side_effect,
    has_vectors,
)
from pyopt.passes.xegpu.units import is_private, is_shared_buffer
from pyopt.passes.xegpu.workgroup.layouts import WorkgroupLayouts
from pyopt.passes.xegpu.written import shape_described_by
from pyopt.rewrite import Rewriter

_IN_EVERY_SUBGROUP = (memref.AllocaOp, gpu.BarrierOp, xegpu.FenceOp)


class SubgroupBuilder(LaneBuilder):
    def __init__(self, count: int, *, is_exact: bool) -> None:
        """Unless `is_exact`, the block may have more than `count` subgroups. Those repeat others, and write nothing."""
        super().__init__(count, None)
        self.is_exact = is_exact
        self._first_elements: dict[Axis, Size] = {}

    def _id_op(self) -> Operation:
        return gpu.SubgroupIdOp()

    def coordinate(self, axis: Axis) -> Size:
        return self.first_element(axis._replace(run=1))

    def first_element(self, axis: Axis) -> Size:
        if axis.lanes == 1:
            return 0
        if axis not in self._first_elements:
            with self.at_end(self.prologue):
                self._first_elements[axis] = (
                    self.multiply(self.coordinate(axis), axis.run)
                    if axis.run > 1
                    else self.digit(axis.stride, axis.lanes, wraps=not self.is_exact)
                )
        return self._first_elements[axis]

    def once(self, spread: Spread, emit: Callable[[], object]) -> None:
        """Of the subgroups that hold the same fragment, only the first runs what `emit` builds."""
        coordinates = map(self.coordinate, lanes.idle_axes(spread.axes, self.lanes))
        tests = [self.compare("eq", self.index(coordinate), self.constant(0)) for coordinate in coordinates]
        if not self.is_exact:
            tests.append(self.compare("ult", self.lane_id(), self.constant(self.lanes)))
        if not tests:
            emit()
            return

        def then() -> Sequence[Value]:
            emit()
            return ()

        if_else(self, reduce(lambda one, other: self.make(arith.AndIOp(lhs=one, rhs=other)), tests), (), then)


class _NotLocal(Exception):
    """A rule for lanes would move single elements, which subgroups cannot."""


class WorkgroupLowering(Lowering):
    rules, recipes = Lowering.rules.extended(), Lowering.recipes.extended()
    scalar_ops = (*Lowering.scalar_ops, xegpu.StoreScatterOp, xegpu.StoreMatrixOp)
    layouts: WorkgroupLayouts
    builder: SubgroupBuilder
    spent_fields: Collection[str] = ("sg_layout", "sg_data")
    """The fields of a layout that no longer apply to the output."""

    def __init__(self, layouts: WorkgroupLayouts, builder: SubgroupBuilder, subgroup_size: int) -> None:
        super().__init__(layouts, builder, lambda value: value)
        self.subgroup_size = subgroup_size
        self.after_barrier: Collection[Operation] = ()
        self._scratch: dict[ir.MemRefType, Value] = {}
        self._scratch_block = Block()

    def piece_of(self, op: BlockAccess, spread: Spread) -> Shape:
        """The shape of the blocks in which a subgroup moves its fragment."""
        return spread.runs

    def takes_apart(self, descriptor: Value) -> bool:
        if not self.layouts.families[descriptor].is_traceable:
            raise Decline(
                f"unsupported op: its {descriptor.type} comes from or goes to a place that must keep that type"
            )
        return True

    def check(self, op: Operation) -> None:
        check_known(op)
        check_private_buffers(op)
        if op.regions and has_vectors(op) and not isinstance(op, scf.ForOp | scf.IfOp):
            raise Decline("unsupported op: there is no rule to distribute its vectors")
        if self.must_run_once(op) and (op.results or op.regions or "callee" in op.properties):
            raise Decline("unsupported op: it has a side effect, which every subgroup would repeat")

    def must_run_once(self, op: Operation) -> bool:
        if not isinstance(op, Op) or self.rules.find(op) or isinstance(op, _IN_EVERY_SUBGROUP) or is_shared_buffer(op):
            return False
        return has_side_effect(op) and not any(map(is_private, op.operands))

    def _lower(self, op: Operation) -> Lowered:
        if op in self.after_barrier:
            self.builder.insert(gpu.BarrierOp())
        if self.must_run_once(op):
            operands = list(map(self.whole, op.operands))
            self.builder.once(Spread.replicated(()), lambda: self.copy(op, operands))
            return []
        if has_vectors(op) and not (self.rules.find(op) or self.recipes.find(op) or op.regions):
            return self.on_whole_vectors(op)
        try:
            return super()._lower(op)
        except _NotLocal:
            return self.on_whole_vectors(op)

    def move(self, source: Fragment, target: Spread, origin: Origin, rest: Value | None = None) -> Value:
        raise _NotLocal

    def convert(self, source: Fragment, target: Spread) -> Value:
        """Through shared memory, which holds the vector in row-major order."""
        if source.spread == target:
            return source.value
        builder, shape, element = self.builder, target.shape, ir.element_type(source.value.type)
        stored = _addressable(element)
        buffer = self._buffer(ir.MemRefType((prod(shape),), stored, memory_space=ir.IntegerAttr(xegpu.SHARED_MEMORY)))
        corner, strides = [0] * len(shape), [prod(shape[dim + 1 :]) for dim in range(len(shape))]

        def store() -> None:
            offsets, mask = (
                builder.linear_indices(source.spread, corner, strides),
                builder.inside(source.spread, (), ()),
            )
            data = cast(builder, source.value, stored)
            builder.insert(xegpu.StoreScatterOp(value=data, dest=buffer, offsets=offsets, mask=mask))

        builder.once(source.spread, store)
        builder.insert(gpu.BarrierOp())
        offsets, mask = builder.linear_indices(target, corner, strides), builder.inside(target, (), ())
        type = ir.VectorType(target.fragment_shape, stored)
        loaded = builder.insert(xegpu.LoadGatherOp(source=buffer, offsets=offsets, mask=mask, result=type)).result
        # The buffer is free for the next exchange only when all have read it.
        builder.insert(gpu.BarrierOp())
        return cast(builder, loaded, element)

    def _buffer(self, type: ir.MemRefType) -> Value:
        if type not in self._scratch:
            self._scratch[type] = self._scratch_block.add_argument(type)
            needed = sum(prod(each.static_shape) * xegpu.storage_bits(each.element) // 8 for each in self._scratch)
            if needed > (limit := (self.unit.chip or CHIPS[DEFAULT_CHIP]).shared_memory_bytes):
                raise Decline(
                    f"unsupported op: the subgroups would exchange {needed} bytes through shared memory,"
                    f" which holds {limit}"
                )
        return self._scratch[type]

    def replace_body(self, function: gpu.GPUFuncOp, body: Region, rewriter: Rewriter) -> None:
        """The buffers for exchanges become workgroup attributions, which come before the private ones."""
        super().replace_body(function, body, rewriter)
        if self._scratch:
            entry, (shared, private) = function.region.blocks[0], map(list, function.attributions.values())
            for old in (*self._scratch.values(), *private):
                rewriter.replace_uses(old, rewriter.add_argument(entry, old.type))
            rewriter.erase_arguments(entry, [old.position for old in private])
            rewriter.set_attributes(function, {WORKGROUP_COUNT: ir.IntegerAttr(len(shared) + len(self._scratch))})

    def like(self, op: OpT, operands: Sequence[Value], types: Sequence[Type], regions: Sequence[Region] = ()) -> OpT:
        """The copy keeps what its layouts say about the levels below, if that suits its new shapes."""
        new = op.like(operands, types, regions)

        def updated(entries: ir.DictionaryAttr) -> ir.DictionaryAttr:
            layouts = ((name, each) for name, each in entries.items if isinstance(each, DistributeLayout))
            return entries.updated({name: self.rest_of(each, shape_described_by(new, name)) for name, each in layouts})

        new.properties, new.attributes = updated(op.properties), updated(op.attributes)
        return new

    def rest_of(self, layout: DistributeLayout | None, shape: Shape | None) -> DistributeLayout | None:
        if layout is None or not shape or layout.rank > len(shape) or not (rest := self._unspent(layout)):
            return None
        return rest if xegpu.divides_evenly(shape[len(shape) - rest.rank :], rest) else None

    def _unspent(self, layout: DistributeLayout) -> DistributeLayout | None:
        if isinstance(layout, SliceAttr):
            parent = self._unspent(layout.parent)
            return parent and SliceAttr(parent, layout.dims)
        inst_data = None if "inst_data" in self.spent_fields else layout.inst_data
        if layout.lane_layout is None:
            return LayoutAttr(inst_data=inst_data) if inst_data else None
        return layout.replaced(**dict.fromkeys(self.spent_fields))


def _addressable(element: Type) -> Type:
    if element is ir.index or (isinstance(element, ir.IntegerType) and not element.signedness and element.width <= 64):
        return ir.IntegerType(max(8, 1 << (xegpu.storage_bits(element) - 1).bit_length()))
    if not xegpu.is_scalar(element):
        raise Decline(f"unsupported op: values of type {element} cannot be sent to another subgroup")
    return element
