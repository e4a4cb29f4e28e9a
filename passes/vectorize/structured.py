"""A structured op as vector ops: read each operand, run the body, reduce, and write."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, linalg, vector
from pyopt.dialects.arith.build import Combiner, combiner_of, flags_of
from pyopt.dialects.linalg import build as structured
from pyopt.index.affine import AffineMap
from pyopt.ir import Builder, Operation, Value
from pyopt.passes.tiling import legality
from pyopt.passes.vectorize import transfers
from pyopt.passes.vectorize.body import Body
from pyopt.passes.vectorize.space import Loops, Space, Style, Varying


class _Accumulation(NamedTuple):
    """An output that the body updates as `combiner(output, term)`, and uses in no other way."""

    combiner: Combiner
    term: Value
    update: Operation
    product: Operation | None
    """The multiplication that gives a term to be added, if nothing else needs it."""


def vectorize_structured(
    op: linalg.StructuredOp, builder: Builder, extents: Sequence[int], style: Style
) -> list[Value]:
    legality.check_supported(op)
    legality.check_no_aliasing(op.operands, op.indexing_maps, len(op.inputs))
    space = Space(builder, structured.loop_sizes(builder, op), extents, style)
    outputs = list(zip(op.inits, op.indexing_maps[len(op.inputs) :], strict=True))
    if not outputs:
        raise Decline("unsupported: it has no output")
    if op.is_parallel:
        space.prefer(loop for loop in outputs[0][1].dim_positions if loop is not None)
    reduced = [tuple(loop for loop in space.loops if loop not in map.used_dims) for _, map in outputs]
    sums = [_accumulation(op, output, loops) for output, loops in enumerate(reduced)]

    body = Body(space)
    for position, (operand, map) in enumerate(zip(op.operands, op.indexing_maps, strict=True)):
        is_shaped = isinstance(operand.type, ir.TensorType | ir.MemRefType)
        if op.reads(position):
            body[op.body.arguments[position]] = transfers.read(space, operand, map) if is_shaped else Varying(operand)
    body.run(op.body, skipped={each for found in sums if found for each in (found.update, found.product) if each})

    updated = [
        _accumulate(op, body, found, body[current], loops) if found else body[yielded]
        for found, loops, current, yielded in zip(
            sums, reduced, op.body.arguments[len(op.inputs) :], op.body.terminator.operands, strict=True
        )
    ]
    results = [transfers.write(space, new, *output) for new, output in zip(updated, outputs, strict=True)]
    return results if op.results else []


def _accumulation(op: linalg.StructuredOp, output: int, reduced: Loops) -> _Accumulation | None:
    """None if the output needs no more than the body does, as no two lanes update one element."""
    current, yielded = op.body.arguments[len(op.inputs) + output], op.body.terminator.operands[output]
    found = legality.accumulation(op, output)
    if op.is_parallel and not reduced and not (found and _may_contract(*found)):
        return None
    if found is None or len(current.uses) > 1 or len(yielded.uses) > 1:
        if reduced:
            raise Decline(
                f"output #{output} is not a plain sum, product, minimum, maximum or bitwise reduction;"
                f" tile loop d{reduced[0]} by 1 to keep its order"
            )
        return None
    update, term = found
    combiner = combiner_of(update)
    assert combiner is not None
    is_product = isinstance(term.producer, arith.MulFOp | arith.MulIOp) and term.block is op.body
    is_fused = is_product and combiner.kind == "add" and len(term.uses) == 1 and term.type is not ir.i1
    return _Accumulation(combiner, term, update, term.producer if is_fused else None)


def _may_contract(update: Operation, term: Value) -> bool:
    return term.producer is not None and "contract" in flags_of(update) & flags_of(term.producer)


def _accumulate(op: linalg.StructuredOp, body: Body, found: _Accumulation, acc: Varying, reduced: Loops) -> Varying:
    space = body.space
    if found.product is not None:
        lhs, rhs = (body[factor] for factor in found.product.operands)
        if not reduced and isinstance(acc.element, ir.FloatType):
            return _multiply_add(space, lhs, rhs, acc)
        if _is_contraction(lhs, rhs, acc, reduced):
            lhs, rhs = (_zero_padded(op, body, factor, reduced) for factor in found.product.operands)
            return contract(space, lhs, rhs, acc, reduced)
        body.run_op(found.product)
    if not reduced:
        body.run_op(found.update)
        return body[found.update.results[0]]
    terms = body[found.term]
    if mask := space.mask(reduced):
        if (neutral := found.combiner.neutral(acc.element)) is None:
            raise Decline(f"unsupported: no number of type {acc.element} leaves the reduction as it is")
        terms = space.select(mask, terms, space.constant(neutral, acc.element))
    loops = space.among([*acc.loops, *reduced])
    kept = tuple(loop for loop in loops if loop not in reduced)
    reduction = vector.MultiDimReductionOp(
        kind=vector.CombiningKindAttr(found.combiner.kind),
        source=space.spread(terms, loops),
        acc=space.spread(acc, kept),
        reduction_dims=tuple(map(loops.index, reduced)),
    )
    return Varying(space.builder.insert(reduction).result, kept)


def _is_contraction(lhs: Varying, rhs: Varying, acc: Varying, reduced: Loops) -> bool:
    """Only a real product: a sum of squares, or of products along each row, is cheaper as a plain reduction."""
    left, right = set(lhs.loops), set(rhs.loops)
    is_covered = left & right >= set(reduced) and left | right == {*acc.loops, *reduced}
    is_real = lhs != rhs and (left != right or not acc.loops)
    return bool(reduced) and is_covered and is_real and lhs.element is not ir.index


def _zero_padded(op: linalg.StructuredOp, body: Body, factor: Value, reduced: Loops) -> Varying:
    """Zero in the lanes that are left over. A plain read has that already, and widening keeps it."""
    space, origin = body.space, factor
    while isinstance(origin.producer, arith.ExtFOp | arith.ExtSIOp | arith.ExtUIOp):
        origin = origin.producer.source
    is_read = origin in op.body.arguments and op.indexing_maps[origin.position].is_projected_permutation()
    if is_read or space.partial.isdisjoint(reduced):
        return body[factor]
    return space.select(space.mask(reduced), body[factor], space.constant(0, factor.type))


def contract(space: Space, lhs: Varying, rhs: Varying, acc: Varying, reduced: Loops) -> Varying:
    loops = [*acc.loops, *reduced]
    contraction = vector.ContractionOp(
        lhs=lhs.value,
        rhs=rhs.value,
        acc=acc.value,
        indexing_maps=tuple(AffineMap.of_dims(len(loops), map(loops.index, each.loops)) for each in (lhs, rhs, acc)),
        iterator_types=tuple(
            vector.IteratorTypeAttr(linalg.REDUCTION if loop in reduced else linalg.PARALLEL) for loop in loops
        ),
    )
    return Varying(space.builder.insert(contraction).result, acc.loops)


def _multiply_add(space: Space, lhs: Varying, rhs: Varying, acc: Varying) -> Varying:
    """One step of a product whose reduction loops are outside."""
    column, row = (lhs, rhs) if lhs.loops == acc.loops[:1] else (rhs, lhs)
    if len(column.loops) == len(row.loops) == 1 and column.loops + row.loops == acc.loops:
        outer = vector.OuterProductOp(lhs=column.value, rhs=row.value, acc=acc.value, result=acc.value.type)
        return Varying(space.builder.insert(outer).result, acc.loops)
    if not acc.loops:
        product = space.apply(lambda a, b: arith.MulFOp(lhs=a, rhs=b), lhs, rhs)
        return space.apply(lambda a, b: arith.AddFOp(lhs=a, rhs=b), acc, product)
    return space.apply(lambda a, b, c: vector.FMAOp(lhs=a, rhs=b, acc=c), lhs, rhs, acc)
