"""Gives a product the half-precision operands that were widened for it. That is exact, and lets it use `dpas`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyopt import ir
from pyopt.dialects import linalg, tensor
from pyopt.dialects.arith.build import cast
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.ir import Builder, Operation, Value
from pyopt.passes.gpu.dpas import before_widening
from pyopt.rewrite import Rewriter

_VIEWS = (tensor.ExpandShapeOp, tensor.CollapseShapeOp, tensor.ExtractSliceOp)
_MOST_VIEWS = 8


class _Widened(NamedTuple):
    """A tensor that is `views` of the result of `op`, whose last step widens `narrow`."""

    op: linalg.StructuredOp
    narrow: Value
    views: Sequence[Operation]


def _widened(value: Value) -> _Widened | None:
    views: list[Operation] = []
    while isinstance(value.producer, _VIEWS) and len(views) < _MOST_VIEWS:
        views.insert(0, value.producer)
        value = views[0].operands[0]
    op = value.producer
    if not isinstance(op, linalg.StructuredOp) or len(op.results) != 1 or op.reads(len(op.inputs)):
        return None
    wide = op.body.terminator.operands[0]
    narrow = before_widening(wide)
    is_cheap = len(op.body.ops) == 2 or all(len(each.results[0].uses) == 1 for each in (op, *views))
    is_plain = tensors.ranked(op.inits[0]).type.encoding is None
    writes_all = op.is_parallel and op.indexing_maps[-1].is_permutation and is_plain
    return _Widened(op, narrow, views) if narrow is not wide and is_cheap and writes_all else None


def _narrow_result(builder: Builder, op: linalg.StructuredOp, narrow: Value) -> Value:
    for input, map, element in zip(op.inputs, op.indexing_maps, op.body.arguments, strict=False):
        is_same_box = map is op.indexing_maps[-1] and input.type is ir.with_element_type(op.inits[0].type, narrow.type)
        if element is narrow and is_same_box:
            return input
    init = tensors.empty(builder, tensors.sizes(builder, op.inits[0]), narrow.type)
    return _rebuilt(builder, op, op.inputs, init, lambda _, elements: elements, before_widening).results[0]


def _narrow(builder: Builder, found: _Widened) -> Value:
    op, element = found.op, found.narrow.type
    with builder.before(op):
        value = _narrow_result(builder, op, found.narrow)
    for view in found.views:
        type = ir.with_element_type(view.results[0].type, element)
        value = builder.insert(view.like([value, *view.operands[1:]], [type])).results[0]
    return value


def _rebuilt(
    builder: Builder,
    op: linalg.StructuredOp,
    inputs: Sequence[Value],
    init: Value,
    before: Callable[[Builder, Sequence[Value]], Sequence[Value]],
    after: Callable[[Value], Value],
) -> linalg.GenericOp:
    def body(inner: Builder, elements: Sequence[Value]) -> list[Value]:
        return list(map(after, structured.copy_body(inner, op.body, before(inner, elements))))

    return structured.generic(builder, inputs, [init], op.indexing_maps, op.iterator_types, body)


def narrow_factors(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    if not op.is_on_tensors or op.is_parallel or not structured.has_contraction_body(op):
        return
    wide = op.body.arguments[2].type
    found = [_widened(each) if ir.element_type(each.type) is wide else None for each in op.inputs]
    elements = {
        each.narrow.type if each else ir.element_type(old.type) for each, old in zip(found, op.inputs, strict=True)
    }
    if not any(found) or len(elements) != 1:
        return

    def widen(inner: Builder, elements: Sequence[Value]) -> list[Value]:
        pairs = zip(elements, [*found, None], strict=True)
        return [cast(inner, element, wide) if each else element for element, each in pairs]

    inputs = [_narrow(rewriter, each) if each else old for each, old in zip(found, op.inputs, strict=True)]
    producers = [each.producer for each in op.inputs]
    rewriter.replace_with(op, _rebuilt(rewriter, op, inputs, op.inits[0], widen, lambda value: value))
    rewriter.erase_dead(producers)
