"""`--tm-tensor-to-loops`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from pyopt import ir
from pyopt.analysis.aliases import may_alias
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, math, tm_tensor
from pyopt.dialects.arith import build as scalars
from pyopt.dialects.memref import build as buffers
from pyopt.ir import Operation, Value
from pyopt.ir.walks import known_ops
from pyopt.passes.lowering.scalar_code import Point, ScalarCode
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter
from pyopt.rewrite.regions import require_no_opaque_ops


class TMTensorToLoops(Pass, name="tm-tensor-to-loops"):
    """Rewrite the scans, scatters and sorts of tm_tensor on buffers as loops around loads and stores."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        for op in known_ops(root):
            if isinstance(op, tm_tensor.TMTensorOp) and rewriter.attempt(op, lower):
                report.count("ops lowered")


def lower(op: tm_tensor.TMTensorOp, rewriter: Rewriter) -> None:
    if isinstance(op, tm_tensor.AttentionOp):
        raise Decline("attention is better as products; see --decompose")
    if op.results:
        raise Decline("it works on tensors; bufferize it first")
    require_no_opaque_ops(op)
    emit = ScalarCode(rewriter)
    with emit.allocations:
        inputs = [emit.copy(each) if any(may_alias(each, init) for init in op.inits) else each for each in op.inputs]
        match op:
            case tm_tensor.ScanOp():
                _scan(op, inputs[0], emit)
            case tm_tensor.ScatterOp():
                _scatter(op, inputs[0], inputs[1], emit)
            case tm_tensor.SortOp():
                _sort(op, emit)
            case tm_tensor.TopkOp():
                _top_k(op, inputs, emit)
    rewriter.erase(op)


def _scan(op: tm_tensor.ScanOp, source: Value, emit: ScalarCode) -> None:
    (output, total), dim = op.inits, op.dimension
    with emit.nest(emit.sizes(source)) as point:
        line = [*point[:dim], *point[dim + 1 :]]
        with emit.when(emit.compare("eq", point[dim], 0)):
            emit.store(emit.load(source, point) if op.inclusive else emit.load(total, line), output, point)
        with emit.when(emit.compare("ne", point[dim], 0)):
            before = _at(line, dim, emit.binary(arith.SubIOp, point[dim], 1))
            new = emit.run(op, emit.load(output, before), emit.load(source, point if op.inclusive else before))
            emit.store(new, output, point)
            emit.store(new, total, line)


def _scatter(op: tm_tensor.ScatterOp, updates: Value, indices: Value, emit: ScalarCode) -> None:
    (target,) = op.inits
    with emit.nest(emit.sizes(updates)) as point:
        row, *offsets = point
        where: list[Size] = [*[0] * (target.type.rank - len(offsets)), *offsets]
        for column, dim in enumerate(op.dimension_map):
            start = emit.load(indices, [row, column] if buffers.type_of(indices).rank > 1 else [row])
            where[dim] = emit.binary(arith.AddIOp, where[dim], scalars.cast(emit.builder, start, ir.index))
        emit.store(emit.run(op, emit.load(updates, point), emit.load(target, where)), target, where)


def _sort(op: tm_tensor.SortOp, emit: ScalarCode) -> None:
    """Two elements change places only if the body prefers the other order, so ties keep theirs."""

    def swaps(pairs: Sequence[Value]) -> Value:
        kept, swapped = emit.run(op, *pairs), emit.run(op, *(pairs[at ^ 1] for at in range(len(pairs))))
        return emit.compare("ult", kept, swapped)

    _sort_lines(op.inits, op.dimension, swaps, emit)


def _top_k(op: tm_tensor.TopkOp, inputs: Sequence[Value], emit: ScalarCode) -> None:
    """Sort the best values so far together with the new ones. Of equal values, the one with the lower index wins."""
    dim, sizes = op.dimension, emit.sizes(inputs[0])
    kept = emit.sizes(op.inits[0])[dim]
    sizes[dim] = emit.binary(arith.AddIOp, kept, sizes[dim])
    candidates = [emit.allocate(sizes, init.type.element) for init in op.inits]
    with emit.nest(emit.sizes(op.inits[0])) as point:
        for init, joined in zip(op.inits, candidates, strict=True):
            emit.store(emit.load(init, point), joined, point)
    with emit.nest(emit.sizes(inputs[0])) as point:
        given = [*(emit.load(each, point) for each in inputs), scalars.cast(emit.builder, point[dim], ir.i32)]
        shifted = [*point[:dim], emit.binary(arith.AddIOp, kept, point[dim]), *point[dim + 1 :]]
        for element, joined in zip(given, candidates, strict=False):
            emit.store(element, joined, shifted)

    def swaps(pairs: Sequence[Value]) -> Value:
        first, second, first_index, second_index = pairs
        wins, loses = emit.run(op, first, second), emit.run(op, second, first)
        return emit.select(emit.compare("eq", wins, loses), emit.compare("sgt", first_index, second_index), loses)

    _sort_lines(candidates, dim, swaps, emit)
    with emit.nest(emit.sizes(op.inits[0])) as point:
        for init, joined in zip(op.inits, candidates, strict=True):
            emit.store(emit.load(joined, point), init, point)


def _sort_lines(arrays: Sequence[Value], dim: int, swaps: Callable[[Sequence[Value]], Value], emit: ScalarCode) -> None:
    """`swaps` gets two elements of each array, always in their first order."""
    others = emit.sizes(arrays[0])
    count = others.pop(dim)
    order, unsorted = emit.allocate([count], ir.index), [emit.copy(array) for array in arrays]
    with emit.nest(others) as line:
        with emit.nest([count]) as point:
            emit.store(point[0], order, point)
        with _sorting_network(count, emit) as places:
            held = [emit.load(order, [place]) for place in places]
            earlier, later = emit.binary(arith.MinUIOp, *held), emit.binary(arith.MaxUIOp, *held)
            swapped = swaps([emit.load(array, _at(line, dim, at)) for array in unsorted for at in (earlier, later)])
            emit.store(emit.select(swapped, later, earlier), order, places[:1])
            emit.store(emit.select(swapped, earlier, later), order, places[1:])
        with emit.nest([count]) as point:
            origin = _at(line, dim, emit.load(order, point))
            for source, array in zip(unsorted, arrays, strict=True):
                emit.store(emit.load(source, origin), array, _at(line, dim, point[0]))


@contextmanager
def _sorting_network(count: Size, emit: ScalarCode) -> Iterator[tuple[Value, Value]]:
    """Loops over the pairs of Batcher's merge exchange.

    The interpreter compares the same pairs, so the two agree even if NaNs leave the body without an order.
    """
    builder = emit.builder
    last = scalars.cast(builder, emit.binary(arith.SubIOp, emit.binary(arith.MaxUIOp, count, 1), 1), ir.i64)
    zeros = builder.insert(math.CountLeadingZerosOp(operand=last)).result
    bits = emit.binary(arith.SubIOp, 64, scalars.cast(builder, zeros, ir.index))
    whole = emit.binary(arith.ShLIOp, 1, bits)
    with emit.nest([bits]) as (stage,):
        rounds = emit.binary(arith.AddIOp, stage, 1)
        low = emit.binary(arith.ShRUIOp, whole, rounds)
        with emit.nest([rounds]) as (round,):
            is_first, high = emit.compare("eq", round, 0), emit.binary(arith.ShRUIOp, whole, round)
            distance = emit.select(is_first, low, emit.binary(arith.SubIOp, high, low))
            side = emit.select(is_first, 0, low)
            with (
                emit.nest([emit.binary(arith.SubIOp, count, distance)]) as (first,),
                emit.when(emit.compare("eq", emit.binary(arith.AndIOp, first, low), side)),
            ):
                yield first, emit.binary(arith.AddIOp, first, distance)


def _at(line: Point, dim: int, index: Size) -> Point:
    return [*line[:dim], index, *line[dim:]]
