"""The parts that ops play in data tiling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt import ir
from pyopt.decl import Op, constant_of
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, iree_encoding, linalg, tensor
from pyopt.dialects.arith.build import has_zero
from pyopt.dialects.iree_codegen.ops import TiledProduct
from pyopt.dialects.linalg.build import contraction_of, has_contraction_body
from pyopt.index.affine import AffineMap
from pyopt.ir import DenseElementsAttr, DenseResourceAttr, Operation, TensorType, Value
from pyopt.passes.transforms.relayout import is_relayout, is_transpose
from pyopt.passes.transforms.traps import body_ops

LHS, RHS, ACC = range(3)
EXPECTED_LOOPS = "one K loop, one M or N loop or one of each, and at most one batch loop"
_MOST_RESHAPES = 8

Constant = DenseElementsAttr | DenseResourceAttr


class Loops(NamedTuple):
    """The loops of a contraction. The M or N that a product with a vector lacks has the number `rank`."""

    batch: tuple[int, ...]
    m: int
    n: int
    k: int
    rank: int

    def of_operand(self, operand: int) -> tuple[int, int]:
        """The loops of a tile's rows and columns."""
        return ((self.m, self.k), (self.n, self.k), (self.m, self.n))[operand]


def loops_of(maps: Sequence[AffineMap]) -> Loops | None:
    """None unless the maps have the `EXPECTED_LOOPS`."""
    if len(maps) != 3 or not all(map.is_projected_permutation() and map.dim_count == maps[0].dim_count for map in maps):
        return None
    lhs, rhs, acc = (map.used_dims for map in maps)
    batch, m, n, k = lhs & rhs & acc, (lhs & acc) - rhs, (rhs & acc) - lhs, (lhs & rhs) - acc
    rank = maps[0].dim_count
    if max(map(len, (batch, m, n))) > 1 or len(k) != 1 or not (m or n) or rank != len(batch | m | n | k):
        return None
    return Loops(tuple(batch), min(m, default=rank), min(n, default=rank), min(k), rank)


_SIGNED_CASTS = (arith.ExtSIOp, arith.ExtFOp, arith.SIToFPOp, arith.TruncIOp, arith.TruncFOp, arith.FPToSIOp)


def contraction_loops(op: Operation) -> Loops:
    """Declines unless `op` multiplies matrices just as an mma would."""
    if not isinstance(op, linalg.StructuredOp) or not op.is_on_tensors or not has_contraction_body(op):
        raise Decline("it is not a matrix product on tensors")
    if (loops := loops_of(op.indexing_maps)) is None or contraction_of(op) is None:
        raise Decline(f"expected {EXPECTED_LOOPS}")
    total = op.body.terminator.operands[0]
    if isinstance(total.producer, arith.OrIOp) != (total.type is ir.i1):
        raise Decline("an mma sums with arith.ori if, and only if, its elements are i1")
    if total.type is ir.index:
        raise Decline("no mma has elements of type 'index'")
    for cast in op.body.ops:
        if isinstance(cast, arith.CastOp):
            if not isinstance(cast, _SIGNED_CASTS):
                raise Decline(f"an mma converts its inputs as signed numbers, but this product has {cast.name}")
            if cast.source.producer is not None or "roundingmode" in cast.properties:
                raise Decline("an mma converts each input in one step, with the default rounding")
    for operand in op.operands:
        if not has_zero(element := ir.element_type(operand.type)):
            raise Decline(f"there is no constant zero of type '{element}' to pad with")
    return loops


def is_contraction(op: Operation) -> bool:
    if not isinstance(op, linalg.StructuredOp) or op.is_parallel:
        return False
    try:
        contraction_loops(op)
    except Decline:
        return False
    return True


def constant_behind(value: Value) -> Constant | None:
    """A reshape keeps the bytes as they are."""
    for _ in range(_MOST_RESHAPES):
        if not isinstance(value.producer, tensor.GroupingOp):
            break
        value = value.producer.operands[0]
    found = constant_of(value)
    return found if isinstance(found, Constant) else None


def is_mma(op: Operation) -> bool:
    return isinstance(op, TiledProduct | linalg.Mmt4DOp | linalg.BatchMmt4DOp) and bool(op.results)


def is_product(op: Operation) -> bool:
    return is_mma(op) or is_contraction(op)


def changes_layout(op: Operation | None) -> bool:
    """Whether it is a relayout, or stands for a chain of them."""
    return isinstance(op, iree_encoding.EncodingCast) or is_relayout(op)


def computes(op: Operation) -> bool:
    """Whether it is a structured op on tensors that does more than fill or move."""
    is_structured = isinstance(op, linalg.StructuredOp) and op.is_on_tensors
    return is_structured and not isinstance(op, linalg.FillOp) and not is_transpose(op)


def read_tensors(op: linalg.StructuredOp) -> list[int]:
    """The positions of the operands that vary with a loop, without the destinations that are only written."""
    inputs = len(op.inputs)
    maps = enumerate(op.indexing_maps)
    return [position for position, map in maps if map.used_dims and (position < inputs or op.reads(position))]


def check_consumer(op: linalg.StructuredOp, product: int) -> None:
    """Declines unless `op` could run in any layout of the operand at position `product`."""
    if not op.is_parallel:
        raise Decline("it has a reduction loop, so it reads the plain tensor")
    maps = op.indexing_maps
    for position in (product, *range(len(op.inputs), len(maps))):
        if not maps[position].is_permutation:
            role = "the product" if position == product else "each result"
            raise Decline(f"expected the map of {role} to be a permutation, but found {maps[position]}")
    for operand, map in zip(op.operands, maps, strict=True):
        shape = operand.type.shape if isinstance(operand.type, TensorType) else ()
        fixed = (size for size, loop in zip(shape, map.dim_positions, strict=True) if loop is None)
        if not map.is_projected_permutation(allow_zeros=True) or any(size != 1 for size in fixed):
            raise Decline(f"expected the map of each operand to be a projected permutation, but found {map}")
    for inner in body_ops(op):
        if not isinstance(inner, Op):
            raise Decline(f"its body has '{inner.name}', an op that pyopt does not know")


def check_paddable(op: linalg.StructuredOp) -> None:
    for position in read_tensors(op):
        if not has_zero(element := ir.element_type(op.operands[position].type)):
            raise Decline(f"there is no constant zero of type '{element}' to pad with")


def loops_in(map: AffineMap) -> list[int]:
    """The loop of each result of a projected permutation."""
    return [loop for loop in map.dim_positions if loop is not None]
