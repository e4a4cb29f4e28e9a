"""Changes which operands a `linalg.generic` has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import Effect, constant_of, effects_of
from pyopt.dialects import arith, linalg, tensor
from pyopt.dialects.arith.folding import scalar_of
from pyopt.dialects.linalg import GenericOp, build
from pyopt.index.affine import AffineMap
from pyopt.ir import Builder, Operation, TensorType, Value
from pyopt.rewrite import Rewriter


def _keeps_loop_sizes(op: GenericOp, kept: Sequence[int]) -> bool:
    return {loop for at in kept for loop in op.indexing_maps[at].dim_positions} >= set(range(op.loop_count))


def rebuild(
    op: GenericOp,
    rewriter: Rewriter,
    dropped: dict[int, Value | None],
    added: Sequence[tuple[tensor.ExtractOp, AffineMap]] = (),
) -> None:
    """Without the operands `dropped`, each with what stands for its elements, and with inputs for the reads `added`."""
    count = len(op.inputs)
    inputs, inits = (
        [at for at in part if at not in dropped] for part in (range(count), range(count, len(op.operands)))
    )

    def body(builder: Builder, elements: Sequence[Value]) -> list[Value]:
        own = [*elements[: len(inputs)], *elements[len(inputs) + len(added) :]]
        values = {**dropped, **dict(zip([*inputs, *inits], own, strict=True))}
        mapping: ir.ValueMap = {op.body.arguments[at]: value for at, value in values.items() if value is not None}
        mapping.update(
            {read.result: element for (read, _), element in zip(added, elements[len(inputs) :], strict=False)}
        )
        yielded = [op.body.terminator.operands[at - count] for at in inits]
        for inner in _needed(op, yielded):
            if not inner.results or inner.results[0] not in mapping:
                builder.clone(inner, mapping)
        return [mapping.get(value, value) for value in yielded]

    maps = op.indexing_maps
    new = build.generic(
        rewriter,
        [*(op.operands[at] for at in inputs), *(read.tensor for read, _ in added)],
        [op.operands[at] for at in inits],
        [*(maps[at] for at in inputs), *(map for _, map in added), *(maps[at] for at in inits)],
        op.iterator_types,
        body,
    )
    build.copy_annotations(op, new)
    results = dict(zip(inits, new.results, strict=False))  # An op on buffers has none.
    rewriter.replace(op, [results.get(at, op.operands[at]) for at in range(count, count + len(op.results))])


def _needed(op: GenericOp, yielded: Sequence[Value]) -> list[Operation]:
    """The ops of the body that have an effect, or that those values depend on."""
    used, needed = set(yielded), []
    for inner in reversed(op.body.ops[:-1]):
        if not used.isdisjoint(inner.results) or effects_of(inner) is not Effect.NONE:
            needed.append(inner)
            used.update(operand for each in inner.walk() for operand in each.operands)
    return needed[::-1]


def drop_unused_results(op: GenericOp, rewriter: Rewriter) -> None:
    """Such as the index that an exporter computes beside each maximum."""
    count, unused = len(op.inputs), [result.position for result in op.results if not result.uses]
    if not 0 < len(unused) < len(op.results) or op.library_call is not None:
        return
    yielded = [value for at, value in enumerate(op.body.terminator.operands) if at not in unused]
    used = {
        *yielded,
        *(operand for inner in _needed(op, yielded) for each in inner.walk() for operand in each.operands),
    }
    dropped = {count + at: None for at in unused}
    kept = [at for at in range(len(op.operands)) if at not in dropped]
    if used.isdisjoint(op.body.arguments[at] for at in dropped) and _keeps_loop_sizes(op, kept):
        rebuild(op, rewriter, dict(dropped))


def splat_scalar(value: Value, builder: Builder) -> Value | None:
    number = scalar_of(constant_of(value)) if isinstance(value.type, TensorType) else None
    is_signless = not getattr(ir.element_type(value.type), "signedness", "")
    return builder.insert(arith.ConstantOp(value=number)).result if number is not None and is_signless else None


def _uniform_element(value: Value, builder: Builder) -> Value | None:
    """The one number that a splat, a fill or a scalar constant stands for."""
    if isinstance(fill := value.producer, linalg.FillOp):
        return fill.value
    return value if isinstance(constant_of(value), ir.IntegerAttr | ir.FloatAttr) else splat_scalar(value, builder)


def inline_uniform_inputs(op: GenericOp, rewriter: Rewriter) -> None:
    """A splat or a fill becomes a number in the body, unless it gives a loop its size. A product keeps its factors."""
    if not op.inits or not any(isinstance(input.producer, linalg.FillOp | arith.ConstantOp) for input in op.inputs):
        return
    if op.library_call is not None or (not op.is_parallel and build.has_contraction_body(op)):
        return
    loops = [set(map.dim_positions) - {None} for map in op.indexing_maps]
    size_givers = Counter(loop for each in loops for loop in each)
    numbers: dict[int, Value | None] = {}
    for position, input in enumerate(op.inputs):
        if all(size_givers[loop] > 1 for loop in loops[position]) and (number := _uniform_element(input, rewriter)):
            numbers[position] = number
            size_givers.subtract(loops[position])
    if numbers:
        rebuild(op, rewriter, numbers)
