"""Which ops can be vectorized, and how many lanes each needs."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, tensor
from pyopt.ir import Builder, Value
from pyopt.passes.vectorize.relayouts import vectorize_pack, vectorize_pad, vectorize_unpack
from pyopt.passes.vectorize.space import Style
from pyopt.passes.vectorize.structured import vectorize_structured

Vectorizable = linalg.StructuredOp | linalg.PackingOp | tensor.PadOp


def larger_tensor(op: linalg.PackingOp | tensor.PadOp) -> Value[ir.TensorType]:
    return op.result if isinstance(op, tensor.PadOp) else op.packed


def static_bounds(op: Vectorizable, bounds: ValueBounds) -> list[int | None]:
    """For each loop of a structured op, or each dimension of the padded or packed tensor, a size it never exceeds."""
    if isinstance(op, linalg.StructuredOp):
        candidates = [op.dims_of_loop(loop) for loop in range(op.loop_count)]
    else:
        candidates = [[(larger_tensor(op), dim)] for dim in range(larger_tensor(op).type.rank)]
    return [
        min((found for each in dims if (found := bounds.upper(each)) is not None), default=None) for dims in candidates
    ]


def vectorize(op: Vectorizable, builder: Builder, bounds: Sequence[int | None], style: Style) -> Sequence[Value]:
    """Emit the vector code, with `bounds` as the lanes, and return what stands for the results. It trusts them."""
    if None in bounds:
        what = "loop d" if isinstance(op, linalg.StructuredOp) else "dimension "
        raise Decline(f"no static bound on {what}{bounds.index(None)}; tile it first, or give vector-sizes")
    extents = [bound or 0 for bound in bounds]
    types = [type for type in ir.types_of([*op.operands, *op.results]) if isinstance(type, ir.ShapedType)]
    if min(extents, default=1) < 1 or any(0 in type.shape for type in types):
        raise Decline("nothing to vectorize: an operand has no elements")
    for type in types:
        if isinstance(type, ir.TensorType) and type.encoding is not None:
            raise Decline(f"unsupported: {type} has an encoding")
    match op:
        case tensor.PadOp():
            return [vectorize_pad(op, builder, extents, style)]
        case linalg.PackOp():
            return [vectorize_pack(op, builder, extents, style)]
        case linalg.PackingOp():
            return [vectorize_unpack(op, builder, extents, style)]
    return vectorize_structured(op, builder, extents, style)
