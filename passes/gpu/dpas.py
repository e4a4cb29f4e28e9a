"""Which products `dpas` can compute, and how."""

from __future__ import annotations

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, linalg, vector, xegpu
from pyopt.dialects.linalg.build import has_contraction_body
from pyopt.dialects.vector import build as vectors
from pyopt.ir import Builder, Type, Value
from pyopt.passes.xegpu.defaults import DPAS_DEPTH_BITS, DPAS_LANES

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


class DpasProduct:
    """A contraction as a `dpas`. The constructor declines one that has no such form, and emits nothing."""

    def __init__(self, op: vector.ContractionOp, builder: Builder) -> None:
        self.op, self.builder = op, builder
        *maps, kept = (map.dim_positions for map in op.indexing_maps)
        summed = [loop for loop in maps[0] if loop not in kept]
        if op.kind.value != "add" or len(summed) != 1 or len(kept) not in (1, 2):
            raise Decline("it is no plain product of a matrix and a matrix or a vector")
        values = [before_widening(op.lhs), before_widening(op.rhs)]
        if len({ir.element_type(value.type) for value in values}) > 1:
            values = [op.lhs, op.rhs]
        # The factor that has the columns of the result comes second.
        if kept[-1] in maps[0]:
            maps, values = maps[::-1], values[::-1]
        wanted = [*kept[:-1], *summed], [*summed, kept[-1]]
        if list(map(set, maps)) != list(map(set, wanted)):
            raise Decline("it has a batch dimension")
        self.factors = [
            (value, list(map(own.index, order))) for value, own, order in zip(values, maps, wanted, strict=True)
        ]
        """Each with the permutation that it needs."""
        lhs, rhs, total = (vectors.type_of(value) for value in (*values, op.acc))
        if lhs.element is not rhs.element or not dpas_takes(lhs.element, total.element):
            raise Decline(f"dpas does not add products of '{lhs.element}' and '{rhs.element}' to '{total.element}'")
        depth = dpas_depth(lhs.element)
        if rhs.static_shape[maps[1].index(summed[0])] % depth or total.static_shape[-1] % DPAS_LANES:
            raise Decline(f"dpas needs a multiple of {DPAS_LANES} columns, and of {depth} terms in a sum")

    def emit(self) -> Value:
        """A result without rows gets one."""
        builder = self.builder
        lhs, rhs = (vectors.transpose(builder, *factor) for factor in self.factors)
        lhs, acc = (
            vectors.shape_cast(builder, each, (1, *vectors.type_of(each).static_shape)[-2:])
            for each in (lhs, self.op.acc)
        )
        product = builder.insert(xegpu.DpasOp(lhs=lhs, rhs=rhs, acc=acc, result=acc.type)).result
        return vectors.shape_cast(builder, product, vectors.type_of(self.op.acc).static_shape)
