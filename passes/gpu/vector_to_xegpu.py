"""`--convert-vector-to-xegpu`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Symbols, constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, gpu, vector
from pyopt.dialects.arith.build import constant
from pyopt.dialects.func.base import Call
from pyopt.dialects.gpu import levels
from pyopt.ir import Operation
from pyopt.ir.walks import first_unknown, known_ops
from pyopt.passes.gpu.dpas import DpasProduct
from pyopt.passes.gpu.transfers import BoxAccess, BoxOp, IndexedAccess, IndexedOp
from pyopt.passes.transforms.transfers import holder_of
from pyopt.passes.xegpu.hardware import XE2, chip_of
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter

Converted = BoxOp | IndexedOp | vector.ContractionOp
_ONE_THREAD = (1, 1, 1)


class VectorToXeGpu(Pass, name="convert-vector-to-xegpu"):
    """In each gpu.func that does not tell its threads apart, turn vector accesses and products into XeGPU ops.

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
    wanted = [op for op in ops if isinstance(op, Converted)]
    if not wanted:
        return
    if unknown := first_unknown(function):
        raise Decline(f"not converted: it holds the unknown op '{unknown.name}'")
    sizes = {tuple(map(constant_int, launch.block_size)) for launch in launches or ()}
    is_one_thread = function.known_block_size == _ONE_THREAD or sizes == {_ONE_THREAD}
    if is_one_thread and launches is None:
        raise Decline("not converted: its launches need larger blocks, so the pass must run on the whole module")
    telling = list(filter(_may_tell_threads_apart, ops))
    for op in telling:
        if isinstance(op, Call) or not op.results or any(result.uses for result in op.results):
            raise Decline(f"not converted: with '{op.name}', each thread may have vectors of its own")
    for op in wanted:
        try:
            _conversion(op, rewriter, bounds)
        except Decline as reason:
            raise Decline(f"not converted, because of a '{op.name}': {reason}") from None
    for op in wanted:
        rewriter.set_before(op)
        rewriter.location, producers = op.location, [operand.producer for operand in op.operands]
        result = _conversion(op, rewriter, bounds).emit()
        rewriter.replace(op, [result] if result else [])
        rewriter.erase_dead(each for each in producers if isinstance(each, arith.CastOp))
    rewriter.erase_dead(telling)
    if is_one_thread:
        _launch_subgroups(function, launches or (), rewriter)


def _may_tell_threads_apart(op: Operation) -> bool:
    return levels.needs_lanes(op) or isinstance(op, levels.ThreadIndex | gpu.BlockDimOp | Call)


def _conversion(op: Converted, rewriter: Rewriter, bounds: ValueBounds) -> BoxAccess | IndexedAccess | DpasProduct:
    types = ir.types_of([*op.operands, *op.results])
    if holder_of(op) is not op or any(isinstance(type, ir.VectorType) and type.scalable for type in types):
        raise Decline("it stands in a vector.mask, or its vectors are scalable")
    if isinstance(op, vector.ContractionOp):
        return DpasProduct(op, rewriter)
    return IndexedAccess(op, rewriter) if isinstance(op, IndexedOp) else BoxAccess(op, rewriter, bounds)


def _launch_subgroups(function: gpu.GPUFuncOp, launches: Sequence[gpu.LaunchFuncOp], rewriter: Rewriter) -> None:
    lanes = (chip_of(function) or XE2).lanes
    rewriter.update(function, known_block_size=(lanes, 1, 1))
    for launch in launches:
        rewriter.set_before(launch)
        rewriter.update(launch, block_size_x=constant(rewriter, lanes, launch.block_size_x.type))
