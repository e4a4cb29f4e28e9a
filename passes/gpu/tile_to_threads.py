"""`--tile-to-threads`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt import ir
from pyopt.decl import Effect, Size, effects_of
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, cf, gpu, linalg, memref, scf
from pyopt.dialects.affine import MapOp
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import cast, constant, index_value, index_values
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.scf import build as loops
from pyopt.index.affine import Dim
from pyopt.ir import Builder, MemRefType, Operation, Value
from pyopt.ir.walks import is_known, known_ops
from pyopt.passes.gpu.mapping import NOT_ON_HOST, is_on_host, product_of
from pyopt.passes.lowering.linalg_to_loops import emit_step, has_conflicts, independent_loops
from pyopt.passes.transforms.buffer_ops import copy_as_linalg
from pyopt.passes.xegpu.hardware import CHIP_HELP, CHIPS, DEFAULT_CHIP, Chip, ChipName
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter, rewrite_each

_SCALAR_CODE = (scf.ForOp, scf.IfOp, scf.YieldOp, MapOp, memref.LoadOp, memref.StoreOp, memref.DimOp)


class TileToThreads(Pass, name="tile-to-threads"):
    """Make loops over blocks and threads of each linalg op and copy on buffers, with one thread for each element.

    A thread runs the reductions of its element in their order. An assertion sets a flag, which the host checks. A loop
    of scalar code that writes to buffers gets a single thread.
    """

    chip: ChipName = option(default=DEFAULT_CHIP, help=CHIP_HELP)
    threads: int = option(default=128, least=1, help="How many a block has.")

    def run(self, root: Operation, report: Report) -> None:
        if is_on_host(root):
            rewrite_each(known_ops(root, skip=NOT_ON_HOST), copy_as_linalg, "copies", report)
            rewrite_each(known_ops(root, skip=(*NOT_ON_HOST, linalg.StructuredOp)), self._move, "loops moved", report)
            rewrite_each(known_ops(root, skip=(*NOT_ON_HOST, linalg.StructuredOp)), self._tile, "ops tiled", report)

    def _move(self, loop: scf.ForOp, rewriter: Rewriter) -> None:
        """A loop around loads and stores, such as that of a sort, goes to where the data is."""
        if loop.results or not loop.walk(memref.StoreOp) or not is_on_host(loop):
            return
        if all(_is_scalar(op) and not CHIPS[self.chip].missing_for(op) for op in loop.walk()):
            rewriter.report.remark(loop, "one thread runs all of this loop")
            nest = _for_each_thread(rewriter, 1, 1, lambda _: ())
            rewriter.set_before(list(nest.walk(scf.ForallOp))[-1].in_parallel)
            rewriter.move(loop)

    def _tile(self, op: linalg.StructuredOp, rewriter: Rewriter) -> None:
        assertions = _check(op, CHIPS[self.chip])
        sizes, is_independent = structured.loop_sizes(rewriter, op), independent_loops(op)
        # Neighbouring threads write neighbouring elements.
        shared = [loop for loop in op.indexing_maps[-1].dim_positions if loop is not None and is_independent[loop]]
        shared = list(dict.fromkeys(shared))
        if has_conflicts(op):
            rewriter.report.remark(op, "one thread runs all of it, since a step may read or write what another writes")
        total = product_of(rewriter, [sizes[loop] for loop in shared])
        if total == 0 or 0 in sizes:
            return rewriter.erase(op)
        flags = [_new_flag(rewriter) for _ in assertions]

        def element(number: Value) -> Sequence[Value]:
            point = dict(zip(shared, _delinearized(rewriter, number, [sizes[loop] for loop in shared]), strict=True))
            _run_element(op, point, sizes, rewriter, in_registers=not assertions and not has_conflicts(op))
            return ()

        threads = min(self.threads, total) if isinstance(total, int) else self.threads
        nest = _for_each_thread(rewriter, total, threads, element)
        for check, flag in zip(nest.walk(cf.AssertOp), flags, strict=True):
            _report_to_host(check, flag, rewriter)
        return rewriter.erase(op)


def _is_scalar(op: Operation) -> bool:
    is_plain = isinstance(op, _SCALAR_CODE) or op.name.startswith(("arith.", "math."))
    return is_plain and is_known(op) and not any(isinstance(each.type, ir.ShapedType) for each in op.results)


def _check(op: linalg.StructuredOp, chip: Chip) -> list[Operation]:
    """Gives the assertions of the body."""
    if op.is_on_tensors or not op.inits:
        raise Decline("it writes no buffer; bufferize it first")
    assertions: list[Operation] = [inner for inner in op.body.ops if isinstance(inner, cf.AssertOp)]
    for inner in op.body.ops:
        if inner not in assertions and effects_of(inner) not in (Effect.NONE, Effect.READ):
            raise Decline(f"it stays on the host: '{inner.name}' in its body may have side effects")
    if missing := [name for inner in op.walk() for name in chip.missing_for(inner)]:
        raise Decline(f"it stays on the host: XeVM cannot lower '{missing[0]}'")
    return assertions


def _for_each_thread(
    builder: Builder, total: Size, threads: int, element: Callable[[Value], Sequence[Value]]
) -> scf.ForallOp:
    def block(starts: Sequence[Value], _: Sequence[Value]) -> tuple[()]:
        def thread(ids: Sequence[Value], _: Sequence[Value]) -> tuple[()]:
            number = index_value(builder, affine.apply(builder, Dim(0) + Dim(1), [*starts, *ids]))
            if isinstance(total, int) and total % threads == 0:
                element(number)
            else:
                inside = builder.insert(arith.CmpIOp(predicate="ult", lhs=number, rhs=index_value(builder, total)))
                loops.if_else(builder, inside.result, (), lambda: element(number))
            return ()

        loops.forall(builder, [(0, threads, 1)], (), thread, ir.ArrayAttr((gpu.ThreadMappingAttr("x"),)))
        return ()

    return loops.forall(builder, [(0, total, threads)], (), block, ir.ArrayAttr((gpu.BlockMappingAttr("x"),)))


def _delinearized(builder: Builder, number: Value, sizes: Sequence[Size]) -> list[Value]:
    """Unsigned division is the cheapest, and none of these numbers is negative."""
    inner: list[Value] = []
    for size in index_values(builder, reversed(sizes[1:])):
        inner.insert(0, builder.insert(arith.RemUIOp(lhs=number, rhs=size)).result)
        number = builder.insert(arith.DivUIOp(lhs=number, rhs=size)).result
    return [number, *inner][: len(sizes)]


def _run_element(
    op: linalg.StructuredOp, point: dict[int, Value], sizes: Sequence[Size], builder: Builder, *, in_registers: bool
) -> None:
    """The loops that are not in `point` run in the thread. Their sums stay `in_registers` if they have one place."""
    own = [loop for loop in range(op.loop_count) if loop not in point and sizes[loop] != 1]
    point = {**{loop: constant(builder, 0) for loop in range(op.loop_count) if sizes[loop] == 1}, **point}
    outputs = list(zip(op.inits, op.indexing_maps[len(op.inputs) :], strict=True))
    is_fixed = all(map.used_dims.isdisjoint(own) and init not in op.inputs for init, map in outputs)
    places = []
    if own and in_registers and is_fixed and len(set(op.inits)) == len(op.inits):
        known = [point.get(loop, 0) for loop in range(op.loop_count)]
        places = [
            index_values(builder, [affine.apply(builder, each, known) for each in map.results]) for _, map in outputs
        ]

    def step(counters: Sequence[Value], carried: Sequence[Value]) -> Sequence[Value]:
        whole = {**point, **dict(zip(own, counters, strict=True))}
        return emit_step(op, [whole[loop] for loop in range(op.loop_count)], builder, carried)

    starts = [
        builder.insert(memref.LoadOp(memref=init, indices=at)).result
        for init, at in zip(op.inits, places, strict=False)
    ]
    totals = loops.for_nest(builder, [(0, sizes[loop], 1) for loop in own], starts, step)
    for total, init, at in zip(totals, op.inits, places, strict=False):
        builder.insert(memref.StoreOp(value=total, memref=init, indices=at))


def _new_flag(builder: Builder) -> Value:
    flag = builder.insert(memref.AllocOp(dynamic_sizes=(), memref=MemRefType((), ir.i32))).results[0]
    builder.insert(memref.StoreOp(value=constant(builder, 1, ir.i32), memref=flag, indices=()))
    return flag


def _report_to_host(check: cf.AssertOp, holds: Value, rewriter: Rewriter) -> None:
    """A kernel cannot stop the program. So a thread that fails clears `holds`, and skips the rest of its step."""
    rest = check.block.ops[check.block.ops.index(check) + 1 : -1]

    def go_on() -> tuple[()]:
        for op in rest:
            rewriter.move(op)
        return ()

    def fail() -> tuple[()]:
        zero = constant(rewriter, 0, ir.i32)
        rewriter.insert(memref.AtomicRMWOp(kind="andi", value=zero, memref=holds, indices=()))
        return ()

    with rewriter.before(check):
        loops.if_else(rewriter, check.condition, (), go_on, fail)
    rewriter.move(check)
    with rewriter.before(check):
        flag = rewriter.insert(memref.LoadOp(memref=holds, indices=())).result
        rewriter.set_operand(check, 0, cast(rewriter, flag, ir.i1))
    rewriter.insert(memref.DeallocOp(memref=holds))
