"""A buffer as XeGPU ops address it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod

from pyopt import ir
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, memref, xegpu
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import cast, index_value
from pyopt.dialects.memref import build as buffers
from pyopt.ir import Builder, MemRefType, Value
from pyopt.passes.folding.slices import scaled
from pyopt.passes.xegpu.hardware import Chip, is_addressable


class Memory:
    """The constructor declines a buffer that XeGPU cannot reach, and emits nothing."""

    def __init__(self, buffer: Value, builder: Builder) -> None:
        type = buffer.type
        if not isinstance(type, MemRefType):
            raise Decline("it works on a tensor; bufferize it first")
        if type.strided is None or xegpu.memory_space_number(type.memory_space) != xegpu.GLOBAL_MEMORY:
            raise Decline(f"'{type}' is not strided, or not in global memory")
        if not is_addressable(type.element):
            raise Decline(f"the hardware cannot address elements of type '{type.element}'")
        self.buffer, self.builder, self.type, self.layout = buffer, builder, type, type.strided
        self.element_bytes = xegpu.storage_bits(type.element) // 8

    def why_no_surface(self, rows: int, columns: int, chip: Chip) -> str | None:
        """Why the matrices along these dimensions may not do for 2-D blocks. The pointer is taken to be aligned."""
        width, pitch = self.type.shape[columns] or 0, self.layout.strides[rows]
        if width * self.element_bytes < chip.least_row or width * self.element_bytes % chip.column_alignment:
            return f"its rows are not known to be {chip.least_row} bytes or more, in steps of {chip.column_alignment}"
        is_apart = not self.type.layout or (pitch is not None and pitch >= width)
        if not is_apart or self._stride_factor(rows) % chip.pitch_alignment:
            return f"its rows are not known to be a multiple of {chip.pitch_alignment} bytes apart"
        others = [dim for dim, size in enumerate(self.type.shape) if dim not in (rows, columns) and size != 1]
        offset = self.element_bytes * (1 if self.layout.offset is None else self.layout.offset)
        if any(start % chip.base_alignment for start in (offset, *map(self._stride_factor, others))):
            return f"its matrix is not known to start at a multiple of {chip.base_alignment} bytes"
        return None

    def _stride_factor(self, dim: int) -> int:
        """A number of bytes that divides the stride."""
        if (stride := self.layout.strides[dim]) is None:
            stride = 1 if self.type.layout else prod(filter(None, self.type.shape[dim + 1 :]))
        return stride * self.element_bytes

    def describe(self, dims: Sequence[int], shape: Sequence[int], indices: Sequence[Value]) -> Value:
        """A descriptor for blocks of the matrix along `dims` that holds the element at `indices`."""
        builder, type = self.builder, xegpu.TensorDescType(tuple(shape), self.type.element)
        if self.type.rank == 2 and self.layout.offset == 0:
            return builder.insert(xegpu.CreateNdDescOp(source=self.buffer, result=type)).result
        start = self.position((dim, index) for dim, index in enumerate(indices) if dim not in dims)
        address = self._address(affine.multiply(builder, start, self.element_bytes))
        sizes, strides = list(map(self.size, dims)), list(map(self.stride, dims))
        return builder.insert(xegpu.CreateNdDescOp(source=address, shape=sizes, strides=strides, result=type)).result

    def flat(self) -> Value:
        """What a gather takes as its source. Its offsets are positions."""
        return self.buffer if self.type.rank == 1 and not self.type.layout else self._address(0)

    def size(self, dim: int) -> Size:
        return buffers.size(self.builder, self.buffer, dim)

    def stride(self, dim: int) -> Size:
        known = self.layout.strides[dim]
        return self._metadata.strides[dim] if known is None else known

    def position(self, indices: Iterable[tuple[int, Value]]) -> Size:
        """How many elements past the pointer these indices lead, each along its dimension."""
        total: Size = self._metadata.offset if self.layout.offset is None else self.layout.offset
        for dim, index in indices:
            total = affine.add(self.builder, total, scaled(self.builder, index, self.stride(dim)))
        return total

    @cached_property
    def _metadata(self) -> memref.ExtractStridedMetadataOp:
        return buffers.strided_metadata(self.builder, self.buffer)

    def _address(self, bytes: Size) -> Value:
        builder = self.builder
        pointer = builder.insert(memref.ExtractAlignedPointerAsIndexOp(source=self.buffer)).results[0]
        if bytes != 0:
            pointer = builder.insert(arith.AddIOp(lhs=pointer, rhs=index_value(builder, bytes))).result
        return cast(builder, pointer, ir.i64)
