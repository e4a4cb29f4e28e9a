"""`--convert-linalg-to-loops` and `--convert-linalg-to-parallel-loops`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import filterfalse, groupby

from pyopt import ir
from pyopt.analysis.aliases import may_alias
from pyopt.decl import Effect, effects_of
from pyopt.diagnostics import Decline
from pyopt.dialects import cf, linalg, memref, scf
from pyopt.dialects.affine.build import apply
from pyopt.dialects.arith.build import index_value, index_values
from pyopt.dialects.linalg.build import copy_body
from pyopt.dialects.memref import build as buffers
from pyopt.ir import Block, Builder, MemRefType, Operation, Value
from pyopt.ir.walks import is_known, ops_inside
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter
from pyopt.rewrite.regions import require_no_opaque_ops


class LinalgToLoops(Pass, name="convert-linalg-to-loops"):
    """Rewrite each structured linalg op on buffers as a nest of scf.for around loads and stores."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_and_fold(root, [lower_to_loops], report)


class LinalgToParallelLoops(Pass, name="convert-linalg-to-parallel-loops"):
    """Like --convert-linalg-to-loops, with scf.parallel for the loops whose steps are independent."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_and_fold(root, [lower_to_parallel_loops], report)


def lower_to_loops(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    _lower(op, [False] * op.loop_count, rewriter)


def lower_to_parallel_loops(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    asserts = any(isinstance(inner, cf.AssertOp) for inner in op.body.ops)
    _lower(op, [is_independent and not asserts for is_independent in independent_loops(op)], rewriter)


def has_conflicts(op: linalg.StructuredOp) -> bool:
    """Whether a step may touch what another writes, other than by updating the same element of an output."""
    used = [pair for pair in zip(op.operands, op.indexing_maps, strict=True) if isinstance(pair[0].type, MemRefType)]
    written = [pair for pair in used if pair[0] in op.inits]
    loaded = [
        (each, None) for inner in ops_inside(op.body) for each in inner.operands if isinstance(each.type, MemRefType)
    ]
    return any(may_alias(one[0], other[0]) for one in written for other in (*used, *loaded) if one != other) or any(
        effects_of(inner) not in (Effect.NONE, Effect.READ)
        for inner in op.body.ops
        if not isinstance(inner, cf.AssertOp)
    )


def independent_loops(op: linalg.StructuredOp) -> list[bool]:
    """A loop may be called parallel although its steps write one element, or one that another step reads."""
    written, is_ordered = op.indexing_maps[len(op.inputs) :], has_conflicts(op)
    return [
        not is_ordered and kind == linalg.PARALLEL and all(loop in map.dim_positions for map in written)
        for loop, kind in enumerate(op.iterator_types)
    ]


def _lower(op: linalg.StructuredOp, are_parallel: Sequence[bool], rewriter: Rewriter) -> None:
    if any(isinstance(operand.type, ir.TensorType) for operand in op.operands):
        raise Decline("it works on tensors; bufferize it first")
    require_no_opaque_ops(op)
    if not op.regions and (unknown := next(filterfalse(is_known, op.body.ops), None)):
        raise Decline(f"its body needs '{unknown.name}', an op that pyopt does not know")
    zero, one = index_values(rewriter, [0, 1])
    sizes = [
        index_value(rewriter, buffers.size(rewriter, *op.dims_of_loop(loop)[0]) if size is None else size)
        for loop, size in enumerate(op.loop_sizes)
    ]
    point: list[Value] = []
    for is_parallel, group in groupby(zip(are_parallel, sizes, strict=True), key=lambda pair: pair[0]):
        ends = [size for _, size in group]
        for upper in [ends] if is_parallel else [[end] for end in ends]:
            body, count = Block([ir.index] * len(upper)), len(upper)
            body.append(scf.ReduceOp() if is_parallel else scf.YieldOp())
            rewriter.insert(
                scf.ParallelOp(lower_bounds=[zero] * count, upper_bounds=upper, steps=[one] * count, body=body)
                if is_parallel
                else scf.ForOp(lower_bound=zero, upper_bound=upper[0], step=one, body=body)
            )
            rewriter.set_at_start(body)
            point += body.arguments
    emit_step(op, point, rewriter)
    rewriter.erase(op)


def emit_step(
    op: linalg.StructuredOp, point: Sequence[Value], builder: Builder, carried: Sequence[Value] = ()
) -> Sequence[Value]:
    """With `carried`, those are the elements of the outputs, and the new ones are returned instead of stored."""
    in_memory = op.inputs if carried else op.operands
    places = [
        index_values(builder, [apply(builder, each, point) for each in map.results])
        for map in op.indexing_maps[: len(in_memory)]
    ]
    elements = [
        builder.insert(memref.LoadOp(memref=operand, indices=places[at])).result
        if isinstance(operand.type, MemRefType) and op.reads(at)
        else operand
        for at, operand in enumerate(in_memory)
    ]
    yielded = copy_body(builder, op.body, [*elements, *carried], lambda _, loop: point[loop])
    if carried:
        return yielded
    for value, init, place in zip(yielded, op.inits, places[len(op.inputs) :], strict=True):
        builder.insert(memref.StoreOp(value=value, memref=init, indices=place))
    return ()
