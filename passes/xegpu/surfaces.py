"""Takes descriptors apart, so that each access can describe blocks of its own shape, or none at all.

A descriptor becomes a *record*, a short vector of indices that loops can carry. It holds the offsets. If the
descriptors of a family are made by several ops, it also holds the address, the sizes and the strides.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cached_property

from pyopt import ir
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, memref, xegpu
from pyopt.ir import Operation, Value, VectorType
from pyopt.passes.xegpu.descriptors import Family, folded, geometry_of
from pyopt.passes.xegpu.emit import LaneBuilder

_FAR_OUTSIDE = -(1 << 30)
"""An offset at which no block touches its surface."""


class Surface:
    """The memory that blocks are taken from, with the rank of those blocks."""

    def __init__(
        self, builder: LaneBuilder, source: Value, sizes: Sequence[Size], strides: Sequence[Size], start: Size = 0
    ) -> None:
        """`source` is a memref or an address, and the surface begins `start` bytes after its pointer."""
        self.builder, self.source, self.sizes, self.strides, self._start = builder, source, sizes, strides, start
        self.is_source = False
        """Whether the surface is just the memref `source`."""
        self.anchor: Operation | None = None
        """What is derived from the surface is built once, before this op."""
        self._described: dict[xegpu.TensorDescType, Value] = {}

    @cached_property
    def address(self) -> Value:
        builder, type = self.builder, self.source.type
        if not isinstance(type, ir.MemRefType) and self._start == 0:
            return self.source
        if isinstance(type, ir.MemRefType) and xegpu.is_shared_memory(type):
            raise Decline(f"unsupported op: it would need the address of {type}, which is in shared memory")
        with builder.before(self.anchor) if self.anchor else nullcontext():
            return builder.make(arith.IndexCastOp(source=builder.index(self.pointer()), result=ir.i64))

    def pointer(self) -> Size:
        builder = self.builder
        if isinstance(self.source.type, ir.MemRefType):
            return builder.add(builder.make(memref.ExtractAlignedPointerAsIndexOp(source=self.source)), self._start)
        return builder.add(
            builder.make(arith.IndexCastUIOp(source=builder.signless(self.source), result=ir.index)), self._start
        )

    @property
    def flat(self) -> Value:
        """What a gather can take as its source."""
        return self.source if self.is_source and list(self.strides) == [1] else self.address

    def describe(self, piece: xegpu.TensorDescType, per_word: int = 1) -> Value:
        """A descriptor at offset zero. Each element of `piece` stands for `per_word` of the surface."""
        if piece not in self._described:
            builder, type = self.builder, self.source.type
            source = self.source if self.is_source and per_word == 1 else self.address
            with builder.before(self.anchor) if self.anchor else nullcontext():
                sizes = [*self.sizes[:-1], builder.divide(self.sizes[-1], per_word)]
                strides = [*(builder.divide(stride, per_word) for stride in self.strides[:-1]), self.strides[-1]]
                if isinstance(type, ir.MemRefType) and source is self.source:
                    stated = type.strided
                    if stated and (type.shape, stated.strides) == (tuple(sizes), tuple(strides)):
                        sizes = strides = []
                self._described[piece] = builder.make(
                    xegpu.CreateNdDescOp(source=source, shape=sizes, strides=strides, result=piece)
                )
        return self._described[piece]


class Surfaces:
    def __init__(self, builder: LaneBuilder, lowered: Callable[[Value], Value]) -> None:
        self.builder, self._lowered = builder, lowered
        self._surfaces: dict[Family, Surface] = {}

    @staticmethod
    def record_type(family: Family) -> VectorType:
        rank = family.type.rank
        return VectorType((rank if len(family.makers) == 1 else 3 * rank + 1,), ir.index)

    def create(self, op: xegpu.CreateNdDescOp, family: Family) -> Value:
        """The record for a new descriptor."""
        builder, rank = self.builder, family.type.rank
        sizes, strides, start = self._geometry(op)
        offsets = self._sizes(op.offsets) or [0] * len(sizes)
        for offset, size, stride in zip(offsets[:-rank], sizes, strides, strict=False):
            if family.type.boundary_check and not (
                isinstance(offset, int) and isinstance(size, int) and 0 <= offset < size
            ):
                inside = builder.compare("ult", builder.index(offset), builder.index(size))
                offset = builder.select(inside, builder.index(offset), builder.constant(0))
                offsets[-rank] = builder.select(inside, builder.index(offsets[-rank]), builder.constant(_FAR_OUTSIDE))
            start = builder.add(start, builder.multiply(offset, stride))
        bits = xegpu.storage_bits(family.type.element)
        if bits % 8 and start != 0:
            raise Decline(f"unsupported op: its elements of type {family.type.element} have no address")
        surface = Surface(
            builder, self._lowered(op.source), sizes[-rank:], strides[-rank:], builder.multiply(start, bits // 8)
        )
        fields = offsets[-rank:]
        if len(family.makers) > 1:
            if family.type.memory_space != xegpu.GLOBAL_MEMORY:
                raise Decline("unsupported op: its descriptor meets another one, and they are in shared memory")
            fields += [surface.pointer(), *surface.sizes, *surface.strides]
        record = self._record(fields)
        surface.is_source = isinstance(op.source.type, ir.MemRefType) and op.source.type.rank == len(sizes) == rank
        surface.anchor, self._surfaces[family] = record.producer, surface
        return record

    def move(self, op: xegpu.UpdateNdOffsetOp) -> Value:
        fields = self._fields(op.descriptor)
        fields[: len(op.offsets)] = map(self.builder.add, fields, self._sizes(op.offsets))
        return self._record(fields)

    def open(self, descriptor: Value, offsets: Sequence[Size], family: Family) -> tuple[Surface, list[Size]]:
        """Where an access with these further offsets goes."""
        rank, fields = family.type.rank, self._fields(descriptor)
        corner = list(map(self.builder.add, fields, self._sizes(offsets) or [0] * rank))
        if len(family.makers) == 1:
            return self._surfaces[family], corner
        address = self.builder.make(arith.IndexCastOp(source=self.builder.index(fields[rank]), result=ir.i64))
        sizes, strides = fields[rank + 1 : 2 * rank + 1], fields[2 * rank + 1 :]
        if all(geometry_of(maker).strides[-1] == 1 for maker in family.makers):
            strides[-1] = 1
        return Surface(self.builder, address, sizes, strides), corner

    def _geometry(self, op: xegpu.CreateNdDescOp) -> tuple[list[Size], list[Size], Size]:
        """The sizes, the strides and the offset, with those that only the memref knows read from it."""
        sizes, strides, start = geometry_of(op)
        known = [start, *sizes, *strides]
        if None in known:
            type = op.source.type
            assert isinstance(type, ir.MemRefType)
            parts = memref.ExtractStridedMetadataOp(
                source=self._lowered(op.source),
                base_buffer=type.replaced(shape=(), layout=None),
                offset=ir.index,
                sizes=[ir.index] * type.rank,
                strides=[ir.index] * type.rank,
            )
            self.builder.make(parts)
        first, *rest = (
            parts.results[1 + place] if size is None else self._sizes([size])[0] for place, size in enumerate(known)
        )
        return rest[: len(sizes)], rest[len(sizes) :], first

    def _sizes(self, sizes: Sequence[Size]) -> list[Size]:
        return [size if isinstance(size, int) else folded(self._lowered(size)) for size in sizes]

    def _fields(self, descriptor: Value) -> list[Size]:
        return list(map(folded, self.builder.scalars(self._lowered(descriptor))))

    def _record(self, fields: Sequence[Size]) -> Value:
        return self.builder.from_scalars(list(map(self.builder.index, fields)), (len(fields),))
