"""`--xegpu-propagate-layout`."""

from __future__ import annotations

from typing import NamedTuple

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, gpu, xegpu
from pyopt.dialects.xegpu import DistributeLayout, LayoutAttr
from pyopt.ir import Operation, Value
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.descriptors import Family
from pyopt.passes.xegpu.inference import Load, infer_layouts, needs_of
from pyopt.passes.xegpu.layouts import Layouts, Sink, holder_of, is_recomputable, splits_and_merges
from pyopt.passes.xegpu.units import Unit, attempt, blaming, functions_in, shape_of, units_of
from pyopt.passes.xegpu.written import loaded_layout, result_layout_name
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class PropagateLayout(Pass, name="xegpu-propagate-layout"):
    """Give every vector of subgroup-level XeGPU code a layout, and convert where two layouts meet."""

    def run(self, root: Operation, report: Report) -> None:
        for function in functions_in(root):
            for unit in units_of(function):
                if unit.root is not function or _is_device_code(function):
                    attempt(unit, lambda unit: _propagate(unit, Rewriter(report)), report)


def _is_device_code(function: Operation) -> bool:
    return isinstance(function, gpu.GPUFuncOp) or any(op.name.startswith("xegpu.") for op in function.walk())


class _Conflict(NamedTuple):
    user: Operation
    position: int
    present: DistributeLayout
    needed: DistributeLayout


def _propagate(unit: Unit, rewriter: Rewriter) -> None:
    layouts = infer_layouts(Layouts(unit))
    conflicts = []
    for op in layouts.ops:
        with blaming(op):
            if isinstance(op, xegpu.LoadNdOp | xegpu.StoreNdOp):
                layouts.check_block(op)
            conflicts += _conflicts_at(op, layouts)

    # Nothing is refused from here on.
    for op in layouts.ops:
        _write_layouts(op, layouts, rewriter)
    for family in dict.fromkeys(layouts.families.values()):
        if (layout := _layout_for_type(family, layouts)) is not None:
            for descriptor in family.members:
                rewriter.set_type(descriptor, family.type.replaced(layout=layout))
    _resolve(conflicts, rewriter)


def _conflicts_at(op: Operation, layouts: Layouts) -> list[_Conflict]:
    found = []
    for position, needed in needs_of(op, layouts):
        value = op.operands[position]
        present, shape = layouts.get(value), shape_of(value)
        if present is None or not lanes.fits(needed, shape) or lanes.equivalent(present, needed, shape):
            continue
        if not is_recomputable(value):
            element = ir.element_type(value.type)
            if not (xegpu.is_scalar(element) or element is ir.index) or len(shape) > xegpu.MAX_CONVERTED_RANK:
                raise Decline(
                    f"unsupported op: it needs another layout, but xegpu.convert_layout takes no {value.type}"
                )
            present, needed = _convertible(present, shape), _convertible(needed, shape)
        found.append(_Conflict(op, position, present, needed))
    return found


def _convertible(layout: DistributeLayout, shape: lanes.Shape) -> DistributeLayout:
    """An equivalent layout that `convert_layout` accepts: no lanes on unit dimensions, and no `inst_data`."""
    spread = lanes.spread_of(layout, shape)
    if not xegpu.divides_evenly(shape, layout):
        units = lanes.unit_dims(spread.shape)
        layout = lanes.permuted(lanes.with_ones(lanes.sliced(layout, units), units), range(len(shape)))
    return layout


def _write_layouts(op: Operation, layouts: Layouts, rewriter: Rewriter) -> None:
    if isinstance(op, xegpu.DpasOp):
        needs = dict(needs_of(op, layouts))
        given = {"layout_a": op.layout_a, "layout_b": op.layout_b, "layout_cd": op.layout_cd}
        found = zip(given, (needs[0], needs[1] if op.rhs.type.rank == 2 else None, layouts.get(op.result)), strict=True)
        rewriter.update(op, **{name: _completed(given[name], layout) for name, layout in found})
    elif isinstance(op, Sink | Load):
        if (layout := _completed(op.layout, layouts.get(holder_of(op)))) is not op.layout:
            rewriter.update(op, layout=layout)
    elif not isinstance(op, xegpu.ConvertLayoutOp) and not splits_and_merges(op):
        inferred = (result for result in op.results if layouts.get(result) and not layouts.is_given(result))
        found_for = {result_layout_name(result.position): layouts.get(result) for result in inferred}
        if written := {name: _completed(op.attributes.get(name), layout) for name, layout in found_for.items()}:
            rewriter.set_attributes(op, written)


def _completed(given: object, inferred: DistributeLayout | None) -> DistributeLayout | None:
    """A given layout stays, but one with only `inst_data` gains the lanes."""
    if not isinstance(given, DistributeLayout):
        return inferred
    if given.root.lane_layout is not None or inferred is None:
        return given
    is_alike = isinstance(given, LayoutAttr) and isinstance(inferred, LayoutAttr) and given.rank == inferred.rank
    return inferred.replaced(inst_data=given.root.inst_data) if is_alike else inferred


def _layout_for_type(family: Family, layouts: Layouts) -> LayoutAttr | None:
    """None if the type must stay as it is. A layout in it would win over those that its users were given."""
    layout, shape = layouts.get(family), family.type.static_shape
    if family.is_pinned or family.type.layout or not isinstance(layout, LayoutAttr):
        return None
    for op in family.accesses:
        if isinstance(op, xegpu.LoadNdOp):
            own, implied, moved = layouts.get(op.result), loaded_layout(op, layout), shape_of(op.result)
        else:
            own, implied, moved = layouts.get(op), layout, shape
        is_given = layouts.is_given(holder_of(op))
        if own is not None and is_given and not lanes.equivalent(own, implied, moved):
            return None
    return layout if all(shape) and xegpu.divides_evenly(shape, layout) else None


def _resolve(conflicts: list[_Conflict], rewriter: Rewriter) -> None:
    made: dict[tuple[Value, DistributeLayout, ir.Block], Value] = {}
    for user, position, present, needed in conflicts:
        value = user.operands[position]
        key = value, needed, user.block
        if key not in made:
            rewriter.set_before(user)
            rewriter.location = user.location
            made[key] = _with_layout(value, present, needed, rewriter)
        rewriter.set_operand(user, position, made[key])


def _with_layout(value: Value, present: DistributeLayout, needed: DistributeLayout, rewriter: Rewriter) -> Value:
    def stating(op: Operation, layout: DistributeLayout) -> Value:
        rewriter.set_attributes(op, {result_layout_name(0): layout})
        return op.results[0]

    if value.producer is not None and is_recomputable(value):
        rewriter.report.count("values copied for another layout")
        return stating(rewriter.clone(value.producer), needed)
    rewriter.report.count("conversions inserted")
    type = value.type
    is_index = ir.element_type(type) is ir.index
    if is_index:
        value = stating(
            rewriter.insert(arith.IndexCastOp(source=value, result=ir.with_element_type(type, ir.i64))), present
        )
    value = rewriter.insert(xegpu.ConvertLayoutOp(source=value, input_layout=present, target_layout=needed)).result
    return stating(rewriter.insert(arith.IndexCastOp(source=value, result=type)), needed) if is_index else value
