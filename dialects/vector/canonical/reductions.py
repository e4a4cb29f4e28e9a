"""The clean-ups of reductions."""

from __future__ import annotations

from pyopt import ir
from pyopt.dialects import arith, vector
from pyopt.dialects.arith.build import combiner_named
from pyopt.dialects.vector import build
from pyopt.dialects.vector.canonical.common import has_layout, have_same_count
from pyopt.ir import Builder, Type, Value, VectorType
from pyopt.rewrite import Rewriter


def _shaped_like(builder: Builder, source: Value, model: Type) -> Value:
    if not isinstance(model, VectorType):
        return build.only_element(builder, source)
    return builder.insert(
        vector.ShapeCastOp(source=source, result=model.with_element(ir.element_type(source.type)))
    ).result


def combine_single_elements(op: vector.ReductionOp | vector.MultiDimReductionOp, rewriter: Rewriter) -> None:
    """With one element for each result, all that is left is to combine it with `acc`, where it is not masked off."""
    type, acc, mask = op.result.type, op.acc, op.enclosing_context()
    holder, combiner = mask or op, combiner_named(op.kind.value, type)
    if not have_same_count(op.source.type, type) or has_layout(op, holder) or (mask and acc is None):
        return
    if combiner is None or getattr(ir.element_type(type), "signedness", False):
        return
    rewriter.set_before(holder)
    value = _shaped_like(rewriter, op.source, type)
    if acc is not None:
        value = combiner.build(rewriter, acc, value)
        if isinstance(mask, vector.MaskOp):
            is_on = _shaped_like(rewriter, mask.mask, type)
            value = rewriter.insert(arith.SelectOp(condition=is_on, true_value=value, false_value=acc)).result
    rewriter.replace(holder, [value])


PATTERNS = [combine_single_elements]
