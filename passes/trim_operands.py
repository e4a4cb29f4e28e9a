"""`--linalg-trim-operands`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.analysis.sizes import have_one_size
from pyopt.decl import Dimension, Effect, LoopLike, constant_int, constant_of, effects_of
from pyopt.dialects import arith, linalg, tensor
from pyopt.dialects.arith.folding import scalar_of
from pyopt.dialects.linalg import GenericOp, build
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim
from pyopt.ir import Builder, Operation, TensorType, Value
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter, rewrite_greedily


class TrimOperands(Pass, name="linalg-trim-operands"):
    """Give each linalg.generic just the operands that it needs: no uniform inputs, unused results or unread inits."""

    def run(self, root: Operation, report: Report) -> None:
        patterns = [drop_unused_results, forget_unread_inits, fill_splat_inits, inline_uniform_inputs, raise_extracts]
        rewrite_greedily(root, patterns, report)


def _keeps_loop_sizes(op: GenericOp, kept: Sequence[int]) -> bool:
    return {loop for at in kept for loop in op.indexing_maps[at].dim_positions} >= set(range(op.loop_count))


def _rebuild(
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
    results = dict(zip(inits, new.results, strict=True))
    rewriter.replace(op, [results.get(at, op.operands[at]) for at in range(count, len(op.operands))])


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
        _rebuild(op, rewriter, dict(dropped))


def forget_unread_inits(op: GenericOp, rewriter: Rewriter) -> None:
    """One that is wholly overwritten gives only its shape. A slice or an iter_arg says where to write, and stays."""
    for position, init in enumerate(op.inits if op.results else (), len(op.inputs)):
        owner = init.producer or init.block.parent_op
        if isinstance(owner, tensor.EmptyOp | tensor.ExtractSliceOp | LoopLike) or op.reads(position):
            continue
        if op.indexing_maps[position].is_permutation and isinstance(type := init.type, TensorType):
            empty = tensors.empty(rewriter, tensors.sizes(rewriter, init), type.element, type.encoding)
            rewriter.set_operand(op, position, empty)


def _splat_scalar(value: Value, builder: Builder) -> Value | None:
    number = scalar_of(constant_of(value)) if isinstance(value.type, TensorType) else None
    is_signless = not getattr(ir.element_type(value.type), "signedness", "")
    return builder.insert(arith.ConstantOp(value=number)).result if number is not None and is_signless else None


def fill_splat_inits(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    """A fill can be tiled with the op, where a constant would be copied."""
    for position, init in enumerate(op.inits, len(op.inputs)):
        if isinstance(type := init.type, TensorType) and (scalar := _splat_scalar(init, rewriter)):
            empty = tensors.empty(rewriter, type.static_shape, type.element, type.encoding)
            rewriter.set_operand(
                op, position, empty if isinstance(op, linalg.FillOp) else build.fill(rewriter, scalar, empty)
            )


def inline_uniform_inputs(op: GenericOp, rewriter: Rewriter) -> None:
    """A splat or a fill becomes a number in the body. A product keeps its factors."""
    if op.library_call is not None or (not op.is_parallel and build.has_contraction_body(op)):
        return None
    for position, input in enumerate(op.inputs):
        if _keeps_loop_sizes(op, [at for at in range(len(op.operands)) if at != position]):
            fill = input.producer
            is_fill = isinstance(fill, linalg.FillOp) and fill.value.type is ir.element_type(input.type)
            if scalar := fill.operands[0] if fill and is_fill else _splat_scalar(input, rewriter):
                return _rebuild(op, rewriter, {position: scalar})
    return None


def raise_extracts(op: GenericOp, rewriter: Rewriter) -> None:
    """A `tensor.extract` at the op's own indices becomes an input, which can be tiled, fused and read as vectors."""
    reads = [inner for inner in op.body.ops if isinstance(inner, tensor.ExtractOp)] if op.results else []
    added = [(read, map) for read in reads if (map := _map_of(read, op)) is not None]
    if added and op.library_call is None:
        _rebuild(op, rewriter, {}, added)


def _map_of(read: tensor.ExtractOp, op: GenericOp) -> AffineMap | None:
    if read.tensor.block is op.body or read.tensor.type.encoding is not None:
        return None
    results: list[AffineExpr] = []
    for dim, index in enumerate(read.indices):
        size, loop = (read.tensor, dim), _loop_of(index, (read.tensor, dim))
        if constant_int(index) == 0 and have_one_size(size, 1):
            results.append(Constant(0))
        elif loop is not None and have_one_size(size, op.dims_of_loop(loop)[0]):
            results.append(Dim(loop))
        else:
            return None
    return AffineMap(op.loop_count, 0, tuple(results))


def _loop_of(index: Value, size: Dimension) -> int | None:
    """The loop that `index` counts. Exporters write `size == 1 ? 0 : i` for a dimension that may be broadcast."""
    if isinstance(select := index.producer, arith.SelectOp) and constant_int(select.true_value) == 0:
        test = select.condition.producer
        is_unit_test = isinstance(test, arith.CmpIOp) and test.predicate == "eq" and constant_int(test.rhs) == 1
        if test is not None and is_unit_test and have_one_size(test.operands[0], size):
            index = select.false_value
    return index.producer.dim if isinstance(index.producer, linalg.IndexOp) else None
