"""`--convert-vector-to-xegpu`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Symbols, constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, gpu, vector, xegpu
from pyopt.dialects.arith.build import constant
from pyopt.dialects.gpu import levels
from pyopt.dialects.vector import build as vectors
from pyopt.ir import Builder, Operation, Value
from pyopt.ir.walks import first_unknown, known_ops
from pyopt.passes.gpu.dpas import before_widening, dpas_depth, dpas_takes
from pyopt.passes.gpu.transfers import Access, Moving
from pyopt.passes.transforms.transfers import holder_of
from pyopt.passes.xegpu.hardware import XE2, chip_of
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter

Conversion = Callable[[], Value | None]
"""Emits the new ops, and gives the result if there is one."""
_ONE_THREAD = (1, 1, 1)


class VectorToXeGpu(Pass, name="convert-vector-to-xegpu"):
    """In each gpu.func that does not tell its threads apart, turn vector transfers and products into XeGPU ops.

    The function then works on whole tiles, as a subgroup. If its blocks had one thread, they get one subgroup.
    """

    def run(self, root: Operation, report: Report) -> None:
        rewriter, symbols = Rewriter(report), Symbols()
        launches: dict[Operation | None, list[gpu.LaunchFuncOp]] = {}
        for launch in root.walk(gpu.LaunchFuncOp):
            launches.setdefault(symbols.lookup(launch, launch.kernel), []).append(launch)
        sees_launches = not isinstance(root, gpu.GPUModuleOp | gpu.GPUFuncOp)
        for op in [root, *known_ops(root)]:
            if isinstance(op, gpu.GPUFuncOp):
                convert = partial(_convert, launches=launches.get(op, []) if sees_launches else None)
                if rewriter.attempt(op, convert):
                    report.count("functions converted")


def _convert(function: gpu.GPUFuncOp, rewriter: Rewriter, launches: Sequence[gpu.LaunchFuncOp] | None) -> None:
    ops, bounds = function.walk(), ValueBounds()
    wanted = [op for op in ops if isinstance(op, Moving | vector.ContractionOp)]
    if not wanted:
        return
    if unknown := first_unknown(function):
        raise Decline(f"not converted: it holds the unknown op '{unknown.name}'")
    sizes = [tuple(map(constant_int, launch.block_size)) for launch in launches or ()]
    is_one_thread = function.known_block_size == _ONE_THREAD or (bool(sizes) and set(sizes) == {_ONE_THREAD})
    if is_one_thread and launches is None:
        raise Decline("not converted: its launches need larger blocks, so the pass must run on the whole module")
    telling = [op for op in ops if levels.needs_lanes(op) or isinstance(op, levels.ThreadIndex | gpu.BlockDimOp)]
    for op in telling:
        if not op.results or any(result.uses for result in op.results):
            raise Decline(f"not converted: with '{op.name}', each thread may have vectors of its own")
    for op in wanted:
        _conversion(op, rewriter, bounds)
    for op in wanted:
        convert = _conversion(op, rewriter, bounds)
        rewriter.set_before(op)
        rewriter.location, producers = op.location, [operand.producer for operand in op.operands]
        rewriter.replace(op, list(filter(None, [convert()])))
        rewriter.erase_dead(each for each in producers if isinstance(each, arith.CastOp))
    rewriter.erase_dead(telling)
    if is_one_thread:
        lanes = (chip_of(function) or XE2).lanes
        rewriter.update(function, known_block_size=(lanes, 1, 1))
        for launch in launches or ():
            rewriter.set_before(launch)
            rewriter.update(launch, block_size_x=constant(rewriter, lanes, launch.block_size_x.type))


def _conversion(op: Moving | vector.ContractionOp, rewriter: Rewriter, bounds: ValueBounds) -> Conversion:
    try:
        if isinstance(op, vector.ContractionOp):
            return _as_dpas(op, rewriter)
        access = Access(op, rewriter, bounds)
    except Decline as fault:
        raise Decline(f"not converted, because of a '{op.name}': {fault}") from None
    if (reason := access.why_no_block()) is None:
        return access.as_block

    def scattered() -> Value | None:
        if len(access.moved) > 1:
            rewriter.report.remark(op, f"its elements move one by one, not as a 2-D block: {reason}")
        return access.as_scattered()

    return scattered


def _as_dpas(op: vector.ContractionOp, builder: Builder) -> Conversion:
    """The operand that has the columns of the result comes second. A result without rows gets one."""
    *factors, total = (map.dim_positions for map in op.indexing_maps)
    depth = [loop for loop in factors[0] if loop not in total]
    if op.kind.value != "add" or holder_of(op) is not op or len(depth) != 1 or len(total) not in (1, 2):
        raise Decline("it is no plain product of a matrix and a matrix or a vector")
    values = [op.lhs, op.rhs]
    if total[-1] in factors[0]:
        factors.reverse()
        values.reverse()
    orders = [*total[:-1], *depth], [*depth, total[-1]]
    if [set(each) for each in factors] != [set(each) for each in orders]:
        raise Decline("it has a batch dimension")
    narrow = list(map(before_widening, values))
    lhs, rhs = narrow if narrow[0].type.element is narrow[1].type.element else values  # type: ignore[attr-defined]
    element, result = ir.element_type(lhs.type), vectors.type_of(op.acc)
    if element is not ir.element_type(rhs.type) or not dpas_takes(element, result.element):
        raise Decline(
            f"dpas does not add products of '{element}' and '{ir.element_type(rhs.type)}' to '{result.element}'"
        )
    count, width = vectors.type_of(rhs).static_shape[factors[1].index(depth[0])], result.static_shape[-1]
    if count % dpas_depth(element) or width % XE2.lanes:
        raise Decline(f"dpas needs a multiple of {XE2.lanes} columns, and of {dpas_depth(element)} terms in a sum")

    def convert() -> Value:
        a, b = (
            vectors.transpose(builder, value, list(map(own.index, order)))
            for value, own, order in zip((lhs, rhs), factors, orders, strict=True)
        )
        height = result.static_shape[0] if result.rank == 2 else 1
        a, acc = vectors.shape_cast(builder, a, (height, count)), vectors.shape_cast(builder, op.acc, (height, width))
        product = builder.insert(xegpu.DpasOp(lhs=a, rhs=b, acc=acc, result=acc.type)).result
        return vectors.shape_cast(builder, product, result.static_shape)

    return convert
