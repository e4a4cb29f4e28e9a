"""Which products `dpas` can compute."""

from __future__ import annotations

from pyopt import ir
from pyopt.dialects import arith, linalg, xegpu
from pyopt.dialects.linalg.build import has_contraction_body
from pyopt.ir import Type, Value
from pyopt.passes.xegpu.defaults import DPAS_DEPTH_BITS

_SUM_TYPES = {"f16": ("f16", "f32"), "bf16": ("bf16", "f32"), "i8": ("i32",)}
"""By the type of the factors. `tf32` is left out, since it would round an `f32`."""


def dpas_takes(factor: Type, total: Type) -> bool:
    return str(total) in _SUM_TYPES.get(str(factor), ())


def dpas_depth(factor: Type) -> int:
    """How many terms one instruction adds to each sum."""
    return DPAS_DEPTH_BITS // xegpu.storage_bits(factor)


def before_widening(value: Value) -> Value:
    """The source of an extension that `dpas` would do itself, or else the value."""
    op = value.producer
    if isinstance(op, arith.ExtFOp | arith.ExtSIOp) and dpas_takes(*map(ir.element_type, (op.source.type, value.type))):
        return op.source
    return value


def is_for_dpas(op: linalg.StructuredOp) -> bool:
    """Whether it multiplies two inputs of one narrow type, and adds up in a type that `dpas` has for that."""
    if not has_contraction_body(op):
        return False
    lhs, rhs, total = op.body.arguments
    product = next(inner for inner in op.body.ops if isinstance(inner, arith.MulFOp | arith.MulIOp | arith.AndIOp))
    factors = set(map(before_widening, product.operands))
    return lhs.type is rhs.type and dpas_takes(lhs.type, total.type) and factors == {lhs, rhs}
