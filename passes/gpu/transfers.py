"""Vector reads and writes as XeGPU accesses: a 2-D block where the memory allows one, else a gather or a scatter."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import prod

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Size, constant_of
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, memref, vector, xegpu
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import cast, constant, index_value
from pyopt.dialects.arith.folding import filled
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.vector import build as vectors
from pyopt.ir import Builder, MemRefType, Value
from pyopt.passes.folding.slices import scaled
from pyopt.passes.transforms.transfers import dims_past_the_end, holder_of, masks_of
from pyopt.passes.vectorize.space import Space, Style, Varying
from pyopt.passes.xegpu.hardware import XE2, chip_of

Moving = vector.TransferReadOp | vector.TransferWriteOp | vector.LoadOp | vector.StoreOp


class Access:
    """The constructor declines what XeGPU cannot do, and emits nothing."""

    def __init__(self, op: Moving, builder: Builder, bounds: ValueBounds) -> None:
        self.op, self.builder, self._bounds = op, builder, bounds
        type = op.base.type
        if not isinstance(type, MemRefType):
            raise Decline("it works on a tensor; bufferize it first")
        if type.strided is None or xegpu.memory_space_number(type.memory_space) != xegpu.GLOBAL_MEMORY:
            raise Decline(f"'{type}' is not strided, or not in global memory")
        self.type, self.layout = type, type.strided
        self.is_read = isinstance(op, vector.TransferReadOp | vector.LoadOp)
        self.vector = vectors.type_of(op.results[0] if self.is_read else op.operands[0])
        element = type.element
        if not isinstance(element, ir.IntegerType | ir.FloatType) or element.width not in (8, 16, 32, 64):
            raise Decline(f"the hardware cannot address elements of type '{element}'")
        if self.vector.scalable or self.vector.element is not element or holder_of(op) is not op:
            raise Decline("its vector is scalable or has another element type, or it stands in a vector.mask")
        self.bytes = element.width // 8
        self.dims: Sequence[int | None] = range(type.rank - self.vector.rank, type.rank)
        """For each dimension of the vector, that of the buffer."""
        self.unsure: list[int] = []
        if isinstance(op, vector.TransferOp):
            self.dims, self.unsure = op.permutation_map.dim_positions, dims_past_the_end(op, bounds)
        self.moved = sorted(dim for dim in self.dims if dim is not None)
        self.shape = [self.vector.static_shape[self.dims.index(dim)] for dim in self.moved]
        """Of the vector, in the order of the buffer."""

    def why_no_block(self) -> str | None:
        op, chip = self.op, chip_of(self.op)
        if len(self.moved) != 2 or self.bytes > 4 or prod(self.shape) % (chip or XE2).lanes:
            return "its vector is not a matrix of elements up to 32 bits that the lanes can share"
        rows, columns = self.moved
        if self.layout.strides[columns] != 1:
            return "the elements of a row are not adjacent"
        if masks_of(op):
            return "it has a mask"
        is_padded = self.unsure and isinstance(op, vector.TransferReadOp)
        if is_padded and constant_of(op.operands[1 + len(op.indices)]) is not filled(self.type.element, 0):
            return "its padding is not zero"
        if chip is None:
            return None
        width = (self.type.shape[columns] or 0) * self.bytes
        if width < chip.least_row or width % chip.column_alignment:
            return (
                f"a row is not known to have {chip.least_row} bytes or more, and a multiple of {chip.column_alignment}"
            )
        if (
            self._stride_factor(rows) % chip.pitch_alignment
            or (self.layout.strides[rows] or width) * self.bytes < width
        ):
            return f"its rows are not known to be a multiple of {chip.pitch_alignment} bytes apart"
        others = [dim for dim, size in enumerate(self.type.shape) if dim not in self.moved and size != 1]
        starts = [
            self.bytes * (1 if self.layout.offset is None else self.layout.offset),
            *map(self._stride_factor, others),
        ]
        if any(start % chip.base_alignment for start in starts):
            return f"its matrix is not known to start at a multiple of {chip.base_alignment} bytes"
        if not self._bounds.proves_multiple(op.indices[columns], max(1, chip.column_alignment // self.bytes)):
            return f"its first column is not known to lie at a multiple of {chip.column_alignment} bytes"
        return None

    def _stride_factor(self, dim: int) -> int:
        """A number of bytes that divides the stride."""
        if (stride := self.layout.strides[dim]) is not None:
            return stride * self.bytes
        return self.bytes * (1 if self.type.layout else prod(filter(None, self.type.shape[dim + 1 :])))

    def as_block(self) -> Value | None:
        """Gives what is read."""
        builder, op = self.builder, self.op
        described = xegpu.TensorDescType(tuple(self.shape), self.type.element)
        if self.type.rank == 2 and self.layout.offset == 0:
            create = xegpu.CreateNdDescOp(source=op.base, result=described)
        else:
            start = self._linear([dim for dim in range(self.type.rank) if dim not in self.moved])
            create = xegpu.CreateNdDescOp(
                source=self._address(affine.multiply(builder, start, self.bytes)),
                shape=[buffers.size(builder, op.base, dim) for dim in self.moved],
                strides=[self._geometry[1 + dim] for dim in self.moved],
                result=described,
            )
        descriptor, offsets = builder.insert(create).result, [op.indices[dim] for dim in self.moved]
        if self.is_read:
            tile = self.vector.with_shape(self.shape)
            return self._as_asked(
                builder.insert(xegpu.LoadNdOp(descriptor=descriptor, offsets=offsets, result=tile)).result
            )
        builder.insert(xegpu.StoreNdOp(value=self._in_buffer_order(), descriptor=descriptor, offsets=offsets))
        return None

    def as_scattered(self) -> Value | None:
        builder, op, shape = self.builder, self.op, self.shape or [1]
        space = Space(builder, shape, shape, Style(drop_unit_dims=False))
        offsets = Varying(index_value(builder, self._linear(range(self.type.rank))))
        limits: list[Size] = list(shape)
        for loop, dim in enumerate(self.moved):
            stride = Varying(index_value(builder, self._geometry[1 + dim]))
            steps = space.apply(lambda a, b: arith.MulIOp(lhs=a, rhs=b), space.counter(loop), stride)
            offsets = space.apply(lambda a, b: arith.AddIOp(lhs=a, rhs=b), offsets, steps)
            if dim in self.unsure:
                limits[loop] = affine.subtract(builder, buffers.size(builder, op.base, dim), op.indices[dim])
        mask = (
            space.box_mask(limits, shape) if self.unsure else constant(builder, 1, ir.VectorType(tuple(shape), ir.i1))
        )
        for given in masks_of(op):
            mask = builder.insert(arith.AndIOp(lhs=mask, rhs=vectors.shape_cast(builder, given, shape))).result
        memory = op.base if self.type.rank == 1 and not self.type.layout else self._address(0)
        places = space.spread(offsets, space.loops)
        if not self.is_read:
            value = vectors.shape_cast(builder, self._in_buffer_order(), shape)
            builder.insert(xegpu.StoreScatterOp(value=value, dest=memory, offsets=places, mask=mask))
            return None
        tile = self.vector.with_shape(shape)
        value = builder.insert(xegpu.LoadGatherOp(source=memory, offsets=places, mask=mask, result=tile)).result
        if isinstance(op, vector.TransferReadOp) and (self.unsure or op.mask):
            padding = vectors.broadcast(builder, op.padding, tile)
            value = builder.insert(arith.SelectOp(condition=mask, true_value=value, false_value=padding)).result
        return self._as_asked(value)

    def _as_asked(self, tile: Value) -> Value:
        """From the order of the buffer to that of the vector, with the dimensions that are broadcast."""
        builder = self.builder
        if not self.moved:
            return vectors.broadcast(builder, vectors.only_element(builder, tile), self.vector)
        turned = vectors.transpose(builder, tile, [self.moved.index(dim) for dim in self.dims if dim is not None])
        shape = [1 if dim is None else size for dim, size in zip(self.dims, self.vector.static_shape, strict=True)]
        return vectors.broadcast(builder, vectors.shape_cast(builder, turned, shape), self.vector)

    def _in_buffer_order(self) -> Value:
        return vectors.transpose(self.builder, self.op.operands[0], list(map(self.dims.index, self.moved)))

    @cached_property
    def _geometry(self) -> list[Size]:
        """The offset, and then the strides."""
        known, rank = [self.layout.offset, *self.layout.strides], self.type.rank
        if None not in known:
            return [each for each in known if each is not None]
        parts = memref.ExtractStridedMetadataOp(
            source=self.op.base,
            base_buffer=self.type.replaced(shape=(), layout=None),
            offset=ir.index,
            sizes=[ir.index] * rank,
            strides=[ir.index] * rank,
        )
        found = self.builder.insert(parts).results
        return [
            value if each is None else each for each, value in zip(known, [found[1], *found[2 + rank :]], strict=True)
        ]

    def _linear(self, dims: Sequence[int]) -> Size:
        """How many elements the offset and the indices of those dimensions lead past the pointer."""
        total = self._geometry[0]
        for dim in dims:
            total = affine.add(self.builder, total, scaled(self.builder, self.op.indices[dim], self._geometry[1 + dim]))
        return total

    def _address(self, bytes: Size) -> Value:
        builder = self.builder
        pointer = builder.insert(memref.ExtractAlignedPointerAsIndexOp(source=self.op.base)).results[0]
        if bytes != 0:
            pointer = builder.insert(arith.AddIOp(lhs=pointer, rhs=index_value(builder, bytes))).result
        return cast(builder, pointer, ir.i64)
