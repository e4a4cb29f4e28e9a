"""Vector reads and writes as XeGPU accesses: a 2-D block where the memory allows one, else a gather or a scatter.

A constructor declines what XeGPU cannot do, and emits nothing. `emit` gives what is read, if anything is.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Size, constant_of
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, vector, xegpu
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import cast, constant, index_value
from pyopt.dialects.arith.folding import filled
from pyopt.dialects.vector import build as vectors
from pyopt.ir import Value
from pyopt.passes.gpu.memory import Memory
from pyopt.passes.transforms.transfers import dims_past_the_end, masks_of
from pyopt.passes.vectorize.space import Space, Style, Varying
from pyopt.passes.xegpu.hardware import XE2, chip_of
from pyopt.rewrite import Rewriter

BoxOp = vector.TransferReadOp | vector.TransferWriteOp | vector.LoadOp | vector.StoreOp
IndexedOp = vector.GatherOp | vector.ScatterOp


class BoxAccess:
    def __init__(self, op: BoxOp, rewriter: Rewriter, bounds: ValueBounds) -> None:
        self.op, self.builder, self.memory, self._bounds = op, rewriter, Memory(op.base, rewriter), bounds
        self.vector, rank = vectors.type_of((op.results or op.operands)[0]), self.memory.type.rank
        if self.vector.element is not self.memory.type.element or (
            self.vector.rank > rank and not isinstance(op, vector.TransferOp)
        ):
            raise Decline("its vector has another element type or more dimensions than its buffer")
        self.dims: Sequence[int | None] = range(rank - self.vector.rank, rank)
        """For each dimension of the vector, that of the buffer."""
        self.unsure: list[int] = []
        if isinstance(op, vector.TransferOp):
            self.dims, self.unsure = op.permutation_map.dim_positions, dims_past_the_end(op, bounds)
        self.moved = sorted(dim for dim in self.dims if dim is not None)
        self.shape = [self.vector.static_shape[list(self.dims).index(dim)] for dim in self.moved]
        """Of the vector, in the order of the buffer."""

    def emit(self) -> Value | None:
        if (reason := self._why_no_block()) is None:
            return self._as_block()
        if len(self.moved) > 1:
            self.builder.report.remark(self.op, f"its elements move one by one, not as a 2-D block: {reason}")
        return self._as_scattered()

    def _why_no_block(self) -> str | None:
        op, memory, chip = self.op, self.memory, chip_of(self.op)
        if len(self.moved) != 2 or memory.element_bytes > 4 or prod(self.shape) % (chip or XE2).lanes:
            return "its vector is not a matrix of elements up to 32 bits that the lanes can share"
        rows, columns = self.moved
        if memory.layout.strides[columns] != 1:
            return "the elements of a row are not adjacent"
        if masks_of(op):
            return "it has a mask"
        if self._padding and constant_of(self._padding) is not filled(self.vector.element, 0):
            return "its padding is not zero"
        if chip is None:
            return None
        if not self._bounds.proves_multiple(op.indices[columns], max(1, chip.column_alignment // memory.element_bytes)):
            return f"its first column is not known to lie at a multiple of {chip.column_alignment} bytes"
        return memory.why_no_surface(rows, columns, chip)

    @property
    def _padding(self) -> Value | None:
        """If any element may get it."""
        op = self.op
        return op.padding if isinstance(op, vector.TransferReadOp) and (self.unsure or op.mask) else None

    def _as_block(self) -> Value | None:
        op, builder = self.op, self.builder
        descriptor = self.memory.describe(self.moved, self.shape, op.indices)
        offsets, tile = [op.indices[dim] for dim in self.moved], self.vector.with_shape(self.shape)
        if op.results:
            load = xegpu.LoadNdOp(descriptor=descriptor, offsets=offsets, result=tile)
            return self._as_asked(builder.insert(load).result)
        builder.insert(xegpu.StoreNdOp(value=self._in_buffer_order(), descriptor=descriptor, offsets=offsets))
        return None

    def _as_scattered(self) -> Value | None:
        op, builder, memory, shape = self.op, self.builder, self.memory, self.shape or [1]
        space = Space(builder, shape, shape, Style(drop_unit_dims=False))
        positions = Varying(index_value(builder, memory.position(enumerate(op.indices))))
        limits: list[Size] = list(shape)
        for loop, dim in enumerate(self.moved):
            stride = Varying(index_value(builder, memory.stride(dim)))
            steps = space.apply(lambda a, b: arith.MulIOp(lhs=a, rhs=b), space.counter(loop), stride)
            positions = space.apply(lambda a, b: arith.AddIOp(lhs=a, rhs=b), positions, steps)
            if dim in self.unsure:
                limits[loop] = affine.subtract(builder, memory.size(dim), op.indices[dim])
        mask = space.box_mask(limits, shape) if self.unsure else constant(builder, 1, space.vector_type(shape, ir.i1))
        for given in masks_of(op):
            mask = builder.insert(arith.AndIOp(lhs=mask, rhs=vectors.shape_cast(builder, given, shape))).result
        offsets = space.spread(positions, space.loops)
        if not op.results:
            _scatter(memory, offsets, mask, vectors.shape_cast(builder, self._in_buffer_order(), shape))
            return None
        return self._as_asked(_gather(memory, offsets, mask, self._padding))

    def _as_asked(self, tile: Value) -> Value:
        """From the order of the buffer to that of the vector, with the dimensions that are broadcast."""
        builder = self.builder
        if not self.moved:
            return vectors.broadcast(builder, vectors.only_element(builder, tile), self.vector)
        turned = vectors.transpose(builder, tile, [self.moved.index(dim) for dim in self.dims if dim is not None])
        shape = [1 if dim is None else size for dim, size in zip(self.dims, self.vector.static_shape, strict=True)]
        return vectors.broadcast(builder, vectors.shape_cast(builder, turned, shape), self.vector)

    def _in_buffer_order(self) -> Value:
        value = self.op.operands[0]
        return vectors.transpose(self.builder, value, list(map(self.dims.index, self.moved))) if self.moved else value


class IndexedAccess:
    def __init__(self, op: IndexedOp, rewriter: Rewriter) -> None:
        self.op, self.builder, self.memory = op, rewriter, Memory(op.base, rewriter)
        if self.memory.type.layout and self.memory.layout.strides != (1,):
            raise Decline(f"the elements of '{self.memory.type}' may not be adjacent")

    def emit(self) -> Value | None:
        op, builder = self.op, self.builder
        steps = cast(builder, op.indices, ir.index)
        start = index_value(builder, self.memory.position(enumerate(op.offsets)))
        offsets = builder.insert(arith.AddIOp(lhs=vectors.broadcast(builder, start, vectors.type_of(steps)), rhs=steps))
        if isinstance(op, vector.GatherOp):
            return _gather(self.memory, offsets.result, op.mask, op.pass_thru)
        _scatter(self.memory, offsets.result, op.mask, op.value)
        return None


def _gather(memory: Memory, offsets: Value, mask: Value, otherwise: Value | None) -> Value:
    builder, type = memory.builder, vectors.type_of(offsets).replaced(element=memory.type.element)
    value = builder.insert(xegpu.LoadGatherOp(source=memory.flat(), offsets=offsets, mask=mask, result=type)).result
    if otherwise is None:
        return value
    others = vectors.broadcast(builder, otherwise, type)
    return builder.insert(arith.SelectOp(condition=mask, true_value=value, false_value=others)).result


def _scatter(memory: Memory, offsets: Value, mask: Value, value: Value) -> None:
    memory.builder.insert(xegpu.StoreScatterOp(value=value, dest=memory.flat(), offsets=offsets, mask=mask))
