"""Letting a consumer loop over the axes of a tiled layout."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from pyopt.diagnostics import Decline
from pyopt.dialects import arith, linalg, tensor
from pyopt.dialects.affine.build import apply
from pyopt.dialects.arith.build import constant, index_value
from pyopt.dialects.linalg import build as structured
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim
from pyopt.index.relayout import Exprs
from pyopt.ir import Builder, Operation, TensorType, Value
from pyopt.passes.data_tiling.editor import Editor
from pyopt.passes.data_tiling.layout import Layout
from pyopt.passes.data_tiling.roles import check_consumer, check_paddable
from pyopt.passes.transforms.traps import hazard_on_padding


def choose_product(op: linalg.StructuredOp, made_plain_by: Mapping[int, Operation]) -> int:
    """The position of the operand whose layout `op` takes: the latest that it reads whole. May decline."""
    nearby = [position for position, producer in made_plain_by.items() if producer.parent is op.parent]
    if not nearby:
        raise Decline("the product is made plain in another block")
    whole = [position for position in nearby if op.indexing_maps[position].is_permutation] or nearby
    product = reduce(lambda a, b: b if made_plain_by[a].is_before(made_plain_by[b]) else a, whole)
    check_consumer(op, product)
    check_paddable(op)
    check_plain_operands(op)
    return product


def check_plain_operands(op: linalg.StructuredOp) -> None:
    for operand in op.operands:
        if isinstance(operand.type, TensorType) and operand.type.encoding is not None:
            raise Decline(f"an operand already has the encoding {operand.type.encoding}")


def check_padding(op: linalg.StructuredOp, loops: Layout) -> None:
    """Declines if `op` may not run in that layout of its loops."""
    if loops.may_pad(op.loop_sizes) and (hazard := hazard_on_padding(op)):
        raise Decline(f"it stays plain, because {hazard} in the padding")


def fresh_destination(editor: Editor, old: Value, shape: Exprs, type: TensorType, *, is_read: bool) -> Value | None:
    """A tensor of another layout or encoding to stand for `old`, if that needs none of its elements."""
    producer = old.producer
    if is_read and isinstance(producer, linalg.FillOp):
        return structured.fill(editor, producer.value, editor.sizes.empty(shape, type))
    return editor.sizes.empty(shape, type) if not is_read or isinstance(producer, tensor.EmptyOp) else None


def generic_like(
    editor: Editor,
    op: linalg.StructuredOp,
    operands: Sequence[Value],
    maps: Sequence[AffineMap],
    body: Callable[[Builder, Sequence[Value]], Sequence[Value]] | None = None,
) -> linalg.GenericOp:
    """A parallel op that stands for `op`, by default with the same body."""
    inputs, inits = operands[: len(op.inputs)], operands[len(op.inputs) :]
    body = body or (lambda inner, elements: structured.copy_body(inner, op.body, elements))
    generic = structured.generic(editor, inputs, inits, maps, None, body)
    generic.attributes = op.attributes
    return generic


def tile_consumer(
    editor: Editor,
    op: linalg.StructuredOp,
    loops: Layout,
    tiled_operand: Callable[[int, Layout], Value],
    ends: Mapping[int, AffineExpr] | None = None,
) -> linalg.GenericOp:
    """Emit `op` with one loop for each axis of `loops`, the layout of its iteration space.

    `tiled_operand(position, layout)` gives each operand that varies with a loop. Past the `ends` of these old loops,
    the results are zero.
    """
    axes = loops.axes
    limits = {dim: editor.sizes.value(end) for dim, end in (ends or {}).items()}
    operands, maps = list(op.operands), []
    for position, map in enumerate(op.indexing_maps):
        if map.used_dims:
            operands[position] = tiled_operand(position, loops.for_operand(map.dim_positions))
            dims = loops.shared_dims(map.dim_positions)
            maps.append(AffineMap.of_dims(len(axes), (loop for loop, axis in enumerate(axes) if axis.dim in dims)))
        else:
            maps.append(AffineMap(len(axes), 0, map.results))

    def plain_index(inner: Builder, dim: int) -> Value:
        strides = {loop: axis.stride for loop, axis in enumerate(axes) if axis.dim == dim}
        counters = [inner.insert(linalg.IndexOp(dim=loop)).result for loop in strides]
        start: AffineExpr = Constant(0)
        total = sum((Dim(term) * stride for term, stride in enumerate(strides.values())), start)
        return index_value(inner, apply(inner, total, counters))

    def body(inner: Builder, elements: Sequence[Value]) -> Sequence[Value]:
        values = structured.copy_body(inner, op.body, elements, plain_index)
        for dim, limit in limits.items():
            is_inside = inner.insert(arith.CmpIOp(predicate="ult", lhs=plain_index(inner, dim), rhs=limit)).result
            values = [_or_zero(inner, is_inside, value) for value in values]
        return values

    return generic_like(editor, op, operands, maps, body)


def _or_zero(builder: Builder, condition: Value, value: Value) -> Value:
    zero = constant(builder, 0, value.type)
    return builder.insert(arith.SelectOp(condition=condition, true_value=value, false_value=zero)).result
