"""`--lower-for-cpu`: the few ops for which MLIR's own lowering gives slow code, or none."""

from __future__ import annotations

from functools import partial
from math import prod
from typing import Any

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Symbols, constant_of
from pyopt.dialects import arith, linalg, math, memref, vector
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith import build as scalars
from pyopt.dialects.arith.folding import scalar_of
from pyopt.dialects.math.build import power
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.vector import build as vectors
from pyopt.index.affine import AffineMap
from pyopt.ir import Builder, MemRefType, Operation, Value, VectorType
from pyopt.ir.walks import first_unknown
from pyopt.passes.transforms.buffer_ops import copy_as_linalg, lower_expansion
from pyopt.passes.transforms.transfers import dims_past_the_end
from pyopt.pipeline import Pass
from pyopt.rewrite import Pattern, Report, Rewriter, rewrite_greedily

_MOST_NUMBERS = 1024


class LowerForCpu(Pass, name="lower-for-cpu"):
    """Rewrite the vector ops, copies, views and constants that MLIR would lower slowly, to slow code, or not at all."""

    def run(self, root: Operation, report: Report) -> None:
        bounds = ValueBounds()

        def promise_in_bounds(op: vector.TransferOp, rewriter: Rewriter) -> None:
            unsure = dims_past_the_end(op, bounds)
            if (in_bounds := tuple(dim not in unsure for dim in op.permutation_map.dim_positions)) != op.in_bounds:
                rewriter.update(op, in_bounds=in_bounds)

        on_transfers: list[Pattern] = [promise_in_bounds, lower_outer_product, drop_trailing_unit_dims]
        rewrite_greedily(root, [*on_transfers, lower_reduction, lower_power, lower_copy, lower_expansion], report)
        _store_constants_as_bytes(root, Rewriter(report))


def _reads_all_lanes(op: vector.TransferOp) -> bool:
    return op.mask is None and op.enclosing_context() is None and all(op.in_bounds) and op.box is not None


def lower_outer_product(op: vector.OuterProductOp, rewriter: Rewriter) -> None:
    """One `fma` for each row, with a broadcasting load of its number.

    If the numbers come as one vector, LLVM shuffles them out of it, in registers that the accumulators need.
    """
    read, widening = op.lhs.producer, None
    if isinstance(read, arith.ExtFOp | arith.ExtSIOp | arith.ExtUIOp):
        read, widening = read.source.producer, read
    for _ in range(2):  # one from the vectorizer, one from `drop_trailing_unit_dims`
        read = read.source.producer if isinstance(read, vector.ShapeCastOp) else read
    if not isinstance(read, vector.TransferReadOp) or not _reads_all_lanes(read) or op.enclosing_context():
        return
    (count,), buffer, box, total = op.lhs.type.static_shape, read.base, read.box, op.acc
    if box is None or count not in box.sizes or not isinstance(buffer.type, MemRefType) or total is None:
        return
    if not isinstance(type := op.rhs.type, VectorType) or op.kind.value != "add" or type.element is ir.i1:
        return
    for row in range(count):
        with rewriter.before(read):
            shifted = (at if size == 1 else affine.add(rewriter, at, row) for at, size, _ in zip(*box, strict=True))
            load = rewriter.insert(memref.LoadOp(memref=buffer, indices=scalars.index_values(rewriter, shifted)))
        number = scalars.cast(rewriter, load.result, type.element, unsigned=isinstance(widening, arith.ExtUIOp))
        old = rewriter.insert(vector.ExtractOp(source=total, position=[row], result=type)).result
        new = _multiply_add(rewriter, vectors.broadcast(rewriter, number, type), op.rhs, old)
        total = rewriter.insert(vector.InsertOp(value=new, dest=total, position=[row])).result
    rewriter.replace(op, [total])


def _multiply_add(builder: Builder, lhs: Value, rhs: Value, acc: Value) -> Value:
    if isinstance(ir.element_type(acc.type), ir.FloatType):
        return builder.insert(vector.FMAOp(lhs=lhs, rhs=rhs, acc=acc)).result
    return builder.insert(arith.AddIOp(lhs=builder.insert(arith.MulIOp(lhs=lhs, rhs=rhs)).result, rhs=acc)).result


def drop_trailing_unit_dims(op: vector.TransferReadOp | vector.TransferWriteOp, rewriter: Rewriter) -> None:
    """A column of a buffer that has just one lies in a row in memory. MLIR would move its elements one by one."""
    type, shape = op.base.type, op.vector.type.shape
    if not isinstance(type, MemRefType) or not isinstance(type.element, ir.IntegerType | ir.FloatType):
        return
    if (
        len(shape) < 2
        or shape[-1] != 1
        or type.shape[-1:] != (1,)
        or type.element.width % 8
        or not _reads_all_lanes(op)
    ):
        return
    last = type.rank - 1
    is_minor = op.permutation_map is AffineMap.of_dims(type.rank, range(type.rank - len(shape), type.rank))
    if not is_minor or type.strided is None or type.strided.strides[-2] != 1:
        return
    rows = buffers.subview(rewriter, op.base, [0] * type.rank, buffers.sizes(rewriter, op.base), dropped=[last])
    narrow = op.vector.type.with_shape(shape[:-1])
    fields: dict[str, Any] = {
        "base": rows,
        "indices": op.indices[:-1],
        "permutation_map": AffineMap.of_dims(last, range(last - narrow.rank, last)),
        "in_bounds": op.in_bounds[:-1],
    }
    if isinstance(op, vector.TransferReadOp):
        read = rewriter.insert(vector.TransferReadOp(padding=op.padding, result=narrow, **fields))
        rewriter.replace(op, [vectors.shape_cast(rewriter, read.result, op.result.type.static_shape)])
    else:
        value = vectors.shape_cast(rewriter, op.value, narrow.static_shape)
        rewriter.replace_with(op, vector.TransferWriteOp(value=value, **fields))


def lower_reduction(op: vector.MultiDimReductionOp, rewriter: Rewriter) -> None:
    """One to a single number. MLIR would combine the elements one after the other."""
    type, result = op.source.type, op.result.type
    combiner = scalars.combiner_named(op.kind.value, type.element)
    is_single = not isinstance(result, VectorType) or prod(result.static_shape) == 1
    is_plain = not type.scalable and op.enclosing_context() is None and scalars.has_zero(type.element)
    if not is_single or not is_plain or combiner is None:
        return
    count = prod(type.static_shape)
    rest = vectors.shape_cast(rewriter, op.source, [count])
    while count % 2 == 0:
        count //= 2
        half = VectorType((count,), type.element)
        halves = (
            vector.ExtractStridedSliceOp(source=rest, offsets=(at,), sizes=(count,), strides=(1,), result=half)
            for at in (0, count)
        )
        rest = combiner.build(rewriter, *(rewriter.insert(each).result for each in halves))
    start = vectors.only_element(rewriter, op.acc) if isinstance(result, VectorType) else op.acc
    total = rewriter.insert(vector.ReductionOp(kind=op.kind, source=rest, acc=start)).result
    rewriter.replace(op, [vectors.broadcast(rewriter, total, result) if isinstance(result, VectorType) else total])
    rewriter.report.count("reduction trees")


def lower_power(op: math.FPowIOp, rewriter: Rewriter) -> None:
    """LLVM has no power with a vector of exponents. A constant one becomes products, as it would for a scalar."""
    (base, exponent), type = op.operands, op.result.type
    if not isinstance(type, VectorType) or type.scalable:
        return
    if isinstance(known := scalar_of(constant_of(exponent)), ir.IntegerAttr) and known.value > 0:
        rewriter.replace(op, [power(rewriter, base, known.value, partial(arith.MulFOp, fastmath=op.fastmath))])
        return
    count = prod(type.static_shape)
    lanes = (
        rewriter.insert(vector.ToElementsOp(source=each, elements=[ir.element_type(each.type)] * count)).results
        for each in op.operands
    )
    powers = [rewriter.insert(op.like(pair, [type.element])).result for pair in zip(*lanes, strict=True)]
    rewriter.replace_with(op, vector.FromElementsOp(elements=powers, result=type))


def lower_copy(op: memref.CopyOp, rewriter: Rewriter) -> None:
    """MLIR would call a function of its run-time library, which copies one element at a time."""
    source, target = op.operands
    if not isinstance(source.type, MemRefType) or not isinstance(target.type, MemRefType):
        return
    if (source.type.layout or target.type.layout) and linalg.operand_shape(source.type):
        copy_as_linalg(op, rewriter)


def _store_constants_as_bytes(root: Operation, rewriter: Rewriter) -> None:
    """LLVM takes minutes to print and parse a model's weights as numbers, and seconds as a string."""
    symbols, readers = Symbols(), dict[Operation | None, list[memref.GetGlobalOp]]()
    if first_unknown(root) is not None:
        return
    for read in root.walk(memref.GetGlobalOp):
        readers.setdefault(symbols.lookup(read, read.global_name), []).append(read)
    for op in list(root.walk(memref.GlobalOp)):
        type, value = op.type, op.initial_value
        is_hidden = op.constant and op.sym_visibility == "private" and type is MemRefType(type.shape, type.element)
        is_listed = isinstance(value, ir.DenseResourceAttr) or (
            isinstance(value, ir.DenseElementsAttr) and not value.is_splat
        )
        count = prod(type.static_shape)
        if (
            not is_hidden
            or not is_listed
            or count <= _MOST_NUMBERS
            or not isinstance(type.element, ir.FloatType | ir.IntegerType)
        ):
            continue
        if value is not None and type.element.width in (16, 32, 64):
            shape = (count * type.element.width // 8,)
            value = value.replaced(type=ir.TensorType(shape, ir.i8))
            rewriter.update(op, type=MemRefType(shape, ir.i8), initial_value=value, alignment=max(op.alignment or 0, 8))
            for read in readers.get(op, ()):
                rewriter.set_before(read)
                flat = rewriter.insert(memref.GetGlobalOp(global_name=read.global_name, result=op.type)).result
                start = scalars.constant(rewriter, 0)
                rewriter.replace_with(read, memref.ViewOp(source=flat, byte_shift=start, sizes=[], result=type))
