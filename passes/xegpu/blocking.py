"""`--xegpu-blocking`. It is the distribution of a workgroup that has one subgroup, in smaller pieces."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product
from math import gcd, prod

import pyopt.passes.xegpu.workgroup.rules  # noqa: F401
from pyopt import ir
from pyopt.decl import Elementwise
from pyopt.diagnostics import Decline
from pyopt.dialects import gpu, xegpu
from pyopt.dialects.gpu import levels
from pyopt.ir import Operation, Value
from pyopt.passes.xegpu.descriptors import BlockAccess
from pyopt.passes.xegpu.emit import check_unrolled
from pyopt.passes.xegpu.lanes import Shape, Spread
from pyopt.passes.xegpu.layouts import Scattered, moved_shape
from pyopt.passes.xegpu.lowering import Lowered, check_known
from pyopt.passes.xegpu.units import Unit, attempt, blaming, functions_in, shape_of, units_of
from pyopt.passes.xegpu.workgroup.layouts import WorkgroupLayouts
from pyopt.passes.xegpu.workgroup.lowering import SubgroupBuilder, WorkgroupLowering
from pyopt.passes.xegpu.written import inst_data_of, result_layout_name
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class Blocking(Pass, name="xegpu-blocking"):
    """Cut the tile ops of subgroup-level XeGPU kernels into ops of the size that their `inst_data` gives."""

    def run(self, root: Operation, report: Report) -> None:
        for function in functions_in(root):
            units = units_of(function)
            if not any(layout.root.inst_data for layout in levels.layouts_in(function.walk())):
                continue
            if levels.subgroups_named(function.walk()):
                report.warning(function, "this kernel is not blocked; run --xegpu-wg-to-sg-distribute first")
            elif isinstance(function, gpu.GPUFuncOp) and units and units[0].root is function:
                attempt(units[0], partial(_kernel, function, Rewriter(report)), report)
            else:
                report.remark(function, "only a subgroup-level gpu.func is blocked")


def _kernel(function: gpu.GPUFuncOp, rewriter: Rewriter, unit: Unit) -> None:
    with blaming(function):
        lowering = _Blocker(WorkgroupLayouts(unit._replace(lanes=1)), SubgroupBuilder(1, is_exact=True), unit.lanes)
        body = lowering.region(function.region)
    lowering.replace_body(function, body, rewriter)
    rewriter.report.count("kernels blocked")


class _Blocker(WorkgroupLowering):
    rules = WorkgroupLowering.rules.extended()
    spent_fields = ("inst_data",)

    def check(self, op: Operation) -> None:
        check_known(op)

    def must_run_once(self, op: Operation) -> bool:
        return False

    def takes_apart(self, descriptor: Value) -> bool:
        return self.layouts.families[descriptor].is_traceable

    def piece_of(self, op: BlockAccess, spread: Spread) -> Shape:
        return tuple(map(gcd, spread.shape, inst_data_of(op) or spread.shape))


def _piece(layout: object, shape: Shape) -> Shape:
    """The largest part of `inst_data` that divides the shape."""
    sizes = xegpu.kept_entries(layout, layout.root.inst_data) if isinstance(layout, xegpu.DistributeLayout) else ()
    return tuple(map(gcd, shape, (*shape[: max(0, len(shape) - len(sizes))], *sizes)))


def _corners(shape: Shape, piece: Shape) -> list[Shape]:
    if 0 in piece:
        raise Decline("unsupported op: it has no elements")
    check_unrolled(prod(shape) // prod(piece))
    return list(product(*map(range, [0] * len(shape), shape, piece)))


@_Blocker.rules.rule
def _each_element(op: Elementwise | Scattered, lowering: _Blocker) -> Lowered:
    """Operands of lower rank, as the offsets of chunks are, are cut along the dimensions that they have."""
    builder = lowering.builder
    if isinstance(op, Scattered):
        shape = moved_shape(op)
        kept = len(shape_of(op.operands[-1]))
        is_cut = shape[:kept] == shape_of(op.operands[-1]) and kept
        piece = _piece(op.layout, shape)[:kept] + shape[kept:] if is_cut else shape
    else:
        shape = shape_of(op.results[0])
        piece = _piece(op.attributes.get(result_layout_name(0)), shape)
    if piece == shape:
        return lowering.copy(op)
    parts: list[dict[Shape, Value]] = [{} for _ in op.results]
    for corner in _corners(shape, piece):
        wholes = [(lowering.value(operand), len(shape_of(operand))) for operand in op.operands]
        operands = [builder.window(whole, corner[:rank], piece[:rank]) for whole, rank in wholes]
        types = [ir.VectorType(piece, ir.element_type(result.type)) for result in op.results]
        for windows, part in zip(parts, builder.insert(lowering.like(op, operands, types)).results, strict=True):
            windows[corner] = part
    return [builder.join(windows, shape) for windows in parts]


@_Blocker.rules.rule
def _dpas(op: xegpu.DpasOp, lowering: _Blocker) -> Lowered:
    builder, (height, depth), width = lowering.builder, shape_of(op.lhs), shape_of(op.result)[1]
    rows, step = _piece(op.layout_a, (height, depth))
    columns = _piece(op.layout_b or op.layout_cd, (depth, width))[1]
    per_word = op.rhs.type.shape[2:]
    if step % prod(per_word):
        step = depth

    def window(value: Value, corner: Shape, shape: Shape) -> Value:
        return builder.window(lowering.value(value), corner, shape)

    windows: dict[Shape, Value] = {}
    for row, column, inner in _corners((height, width, depth), (rows, columns, step)):
        total: Sequence[Value] = [window(op.acc, (row, column), (rows, columns))] if op.acc and not inner else []
        lhs = window(op.lhs, (row, inner), (rows, step))
        corner = (inner // prod(per_word), column, 0)[: op.rhs.type.rank]
        rhs = window(op.rhs, corner, (step // prod(per_word), columns, *per_word))
        operands = [lhs, rhs, *([windows[row, column]] if inner else total)]
        new = lowering.like(op, operands, [op.result.type.with_shape((rows, columns))])
        windows[row, column] = builder.insert(new).result
    return [builder.join(windows, (height, width))]
