"""The clean-ups of ops that list a vector's elements or rows one by one."""

from __future__ import annotations

from math import prod

from pyopt.decl import constant_of
from pyopt.dialects import vector
from pyopt.dialects.arith.folding import row_major_strides, strided_positions
from pyopt.dialects.ub.canonical import replace_by_poison
from pyopt.dialects.vector import build
from pyopt.dialects.vector.canonical.common import (
    MOST_FOLDED_ELEMENTS,
    broadcast_dims,
    has_layout,
    is_poison,
    repeated_by,
    replace_by_broadcast,
    replace_by_constant,
    replace_by_splat,
)
from pyopt.dialects.vector.canonical.windows import indices_of, window_of
from pyopt.ir import DenseElementsAttr, Value, VectorType
from pyopt.ir.dense import ScalarAttr
from pyopt.rewrite import Rewriter


def _origin_of(element: Value) -> tuple[Value, int] | None:
    """The vector that it was taken from, and its row-major position there."""
    op = element.producer
    if isinstance(op, vector.ToElementsOp):
        return op.source, element.position
    if isinstance(op, vector.ExtractOp) and not has_layout(op) and (window := window_of(op)):
        return op.source, window.start(op.source.type)
    return None


def simplify_from_elements(op: vector.FromElementsOp, rewriter: Rewriter) -> None:
    elements, type = op.elements, op.result.type
    scalars = [constant for constant in map(constant_of, elements) if isinstance(constant, ScalarAttr)]
    if len(scalars) == len(elements):
        replace_by_constant(op, DenseElementsAttr.of(type, scalars), rewriter)
    elif len(set(elements)) == 1:
        replace_by_broadcast(op, elements[0], rewriter)
    elif (first := _origin_of(elements[0])) and not has_layout(op):
        source, start = first
        if all(_origin_of(element) == (source, at) for at, element in enumerate(elements, start)):
            _replace_by_run(op, source, start, rewriter)


def _replace_by_run(op: vector.FromElementsOp, source: Value, start: int, rewriter: Rewriter) -> None:
    """Of elements that follow each other in `source`, if they are all of it or one extract takes them."""
    whole, count = build.type_of(source), len(op.elements)
    rank = next((dim for dim in range(whole.rank) if prod(whole.shape[dim:]) == count), None)
    if rank is None or whole.scalable or start % count:
        return
    if rank:
        position = indices_of(start, whole)[:rank]
        part = vector.ExtractOp(source=source, position=position, result=vector.extracted_type(whole, rank))
        source = rewriter.insert(part).result
    rewriter.replace(op, [build.shape_cast(rewriter, source, op.result.type.static_shape)])


def list_rearranged_elements(op: vector.TransposeOp | vector.ShapeCastOp, rewriter: Rewriter) -> None:
    origin, shape = op.source.producer, op.source.type.shape
    if not isinstance(origin, vector.FromElementsOp) or has_layout(op, origin) or op.result.type.scalable:
        return
    order, strides = (
        op.permutation if isinstance(op, vector.TransposeOp) else range(len(shape)),
        row_major_strides(shape),
    )
    positions = strided_positions([shape[dim] for dim in order], [strides[dim] for dim in order])
    rewriter.replace_with(op, origin.like([origin.operands[at] for at in positions], [op.result.type]))


def simplify_to_elements(op: vector.ToElementsOp, rewriter: Rewriter) -> None:
    origin, type = op.source.producer, op.source.type
    if isinstance(origin, vector.FromElementsOp):
        rewriter.replace(op, origin.elements)
    elif isinstance(origin, vector.BroadcastOp) and origin.source is not op.source and not has_layout(op, origin):
        source = origin.source.type
        if not isinstance(source, VectorType):
            rewriter.replace(op, [origin.source] * len(op.results))
            return
        parts = rewriter.insert(op.like([origin.source], [type.element] * prod(source.shape))).results
        strides = row_major_strides(source.shape)
        steps = [0 if dim is None else strides[dim] for dim in broadcast_dims(source, type) or ()]
        rewriter.replace(op, [parts[position] for position in strided_positions(type.shape, steps)])


def list_inserted_elements(op: vector.InsertOp, rewriter: Rewriter) -> None:
    """A chain of inserts that gives each element a scalar becomes one list of them."""
    type, count = op.dest.type, prod(op.dest.type.shape)
    if (
        type.scalable
        or count > MOST_FOLDED_ELEMENTS
        or any(isinstance(each, vector.InsertOp) for each in op.result.users)
    ):
        return
    elements: dict[int, Value] = {}
    insert = op
    for _ in range(2 * count):
        if insert.value.type is not type.element or has_layout(insert) or (window := window_of(insert)) is None:
            return
        elements.setdefault(window.start(type), insert.value)
        if len(elements) == count:
            rewriter.replace_with(
                op, vector.FromElementsOp(elements=[elements[at] for at in range(count)], result=type)
            )
            return
        if not isinstance(earlier := insert.dest.producer, vector.InsertOp) or len(insert.dest.uses) > 1:
            return
        insert = earlier


def simplify_shuffle(op: vector.ShuffleOp, rewriter: Rewriter) -> None:
    if has_layout(op):
        return
    rows = prod(op.v1.type.shape[:1])
    picks = [(op.v1, row) if row < rows else (op.v2, row - rows) for row in op.mask]
    # A row that is poison may become any other.
    defined = {at: (source, row) for at, (source, row) in enumerate(picks) if row >= 0 and not is_poison(source)}
    if not defined:
        replace_by_poison(op, rewriter)
        return
    first = next(iter(defined.values()))
    source, numbers = first[0], {repeated_by(source) for source in {source for source, _ in defined.values()}}
    if picks == [(source, row) for row in range(prod(source.type.shape[:1]))]:
        replace_by_broadcast(op, source, rewriter)
    elif len(numbers) == 1 and (number := numbers.pop()) is not None:
        if isinstance(number, Value):
            replace_by_broadcast(op, number, rewriter)
        else:
            replace_by_splat(op, number, rewriter)
    elif (
        op.v1.type is op.v2.type
        and op.v1.type.rank == 1
        and picks == [(each, row) for row in range(rows) for each in op.operands]
    ):
        rewriter.replace_with(op, vector.InterleaveOp(lhs=op.v1, rhs=op.v2))
    else:
        _shuffle_constants(op, [defined.get(at, first) for at in range(len(picks))], rewriter)


def _shuffle_constants(op: vector.ShuffleOp, picks: list[tuple[Value[VectorType], int]], rewriter: Rewriter) -> None:
    type, elements = op.result.type, list[ScalarAttr]()
    length = prod(type.shape[1:])
    for source, row in picks:
        if not isinstance(constant := constant_of(source), DenseElementsAttr):
            return
        elements += [constant.value_at(row * length + at) for at in range(length)]
    replace_by_constant(op, DenseElementsAttr.of(type, elements), rewriter)


PATTERNS = [
    simplify_from_elements,
    list_rearranged_elements,
    simplify_to_elements,
    list_inserted_elements,
    simplify_shuffle,
]
