"""Descriptors of rectangular blocks, and the ops that move a block at once."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import Effect, Flag, I64Array, MixedSizes, Operand, Property, Pure, Result, field, inferred
from pyopt.diagnostics import Invalid
from pyopt.dialects.xegpu.access import PROPERTIES, WRITE_HINTS, CachedAccess, Gap, check_element
from pyopt.dialects.xegpu.types import BlockSource, TensorDescType, Tile, memory_space_number

_OFFSETS = "(`` $offsets^)?"


class CreateNdDescOp(Pure, name="xegpu.create_nd_tdesc"):
    """Describe a block in the innermost dimensions of a memref, or of memory at an address."""

    source: Operand[BlockSource]
    offsets: MixedSizes = field(default=(), name="const_offsets", stored=False)
    shape: MixedSizes = field(default=(), name="const_shape", stored=False)
    strides: MixedSizes = field(default=(), name="const_strides", stored=False)
    result: Result[TensorDescType]
    syntax = (
        f"$source {_OFFSETS} (`,` `shape` `:` $shape^ `,` `strides` `:` $strides)? attr-dict"
        " `:` type($source) `->` type($result)"
    )

    def verify(self) -> None:
        source, described = self.source.type, self.result.type
        _check_not_scattered(described)
        memref = source if isinstance(source, ir.MemRefType) else None
        space = memory_space_number(memref and memref.memory_space)
        if space != described.memory_space:
            raise Invalid(f"has a source in memory space {space}, but a descriptor in {described.memory_space}")
        if memref is not None:
            check_element(memref.element, described.element)
        elif not (self.shape and self.strides):
            raise Invalid(f"needs a shape and strides, because its source is an address of type {source}")
        rank, stride_count = (len(given) or (memref.rank if memref else 0) for given in (self.shape, self.strides))
        for what, count in (("strides", stride_count), ("offsets", len(self.offsets) or rank)):
            if count != rank:
                raise Invalid(f"expects {rank} {what}, one for each dimension of its source, but got {count}")
        if described.rank > rank:
            raise Invalid(f"expects a descriptor of at most its source's rank, {rank}, but got rank {described.rank}")


class UpdateNdOffsetOp(Pure, name="xegpu.update_nd_offset"):
    """Describe the block that lies `offsets` elements further on."""

    descriptor: Operand[TensorDescType]
    offsets: MixedSizes = field(name="const_offsets")
    result: Result[TensorDescType] = inferred("descriptor")
    syntax = "$descriptor `,` $offsets attr-dict `:` type($result)"

    def verify(self) -> None:
        _check_not_scattered(self.descriptor.type)
        _check_offset_count(len(self.offsets), self.descriptor.type)


class PrefetchNdOp(CachedAccess, name="xegpu.prefetch_nd"):
    """Bring a block into the cache."""

    descriptor: Operand[TensorDescType]
    offsets: MixedSizes = field(default=(), name="const_offsets", stored=False)
    directives = (Gap,)
    syntax = f"$descriptor {_OFFSETS} {PROPERTIES} `:` type($descriptor)"

    def verify(self) -> None:
        super().verify()
        _check_not_scattered(self.descriptor.type)
        if self.offsets:
            _check_offset_count(len(self.offsets), self.descriptor.type)


class LoadNdOp(CachedAccess, name="xegpu.load_nd"):
    """Read a block: all of it at subgroup level, or one lane's share as a 1-D vector."""

    descriptor: Operand[TensorDescType]
    offsets: MixedSizes = field(default=(), name="const_offsets", stored=False)
    packed: Property[Flag] = field(default=False)
    transpose: Property[I64Array | None] = field(default=None)
    result: Result[Tile]
    directives = (Gap,)
    syntax = f"$descriptor {_OFFSETS} {PROPERTIES} `:` type($descriptor) `->` type($result)"
    effects = Effect.READ

    @property
    def is_lane_level(self) -> bool:
        described = self.descriptor.type
        return _is_share(self.result.type, described.element_count * described.array_length)

    @property
    def is_on_tiles(self) -> bool:
        return not self.is_lane_level

    def verify(self) -> None:
        super().verify()
        described, loaded = self.descriptor.type, self.result.type
        _check_block(described, loaded)
        if self.is_lane_level:
            return _check_share(loaded, described, described.element_count * described.array_length)
        shape = list(described.static_shape)
        if self.transpose is not None and all(0 <= dim < described.rank for dim in self.transpose):
            if len(self.transpose) != described.rank:
                raise Invalid(f"expects {described.rank} dimensions in 'transpose', but got {len(self.transpose)}")
            shape = [shape[dim] for dim in self.transpose]
        if self.packed and described.rank == 2:
            shape = [shape[0] // loaded.shape[-1], shape[1], loaded.shape[-1]]
        if described.array_length > 1:
            shape.insert(0, described.array_length)
        return _check_whole(loaded, shape, described, len(self.offsets))


class StoreNdOp(CachedAccess, name="xegpu.store_nd"):
    """Write a block: all of it at subgroup level, or one lane's share as a 1-D vector."""

    value: Operand[Tile]
    descriptor: Operand[TensorDescType]
    offsets: MixedSizes = field(default=(), name="const_offsets", stored=False)
    directives = (Gap,)
    syntax = f"$value `,` $descriptor {_OFFSETS} {PROPERTIES} `:` type($value) `,` type($descriptor)"
    effects = Effect.WRITE
    allowed_hints = WRITE_HINTS

    @property
    def is_lane_level(self) -> bool:
        return _is_share(self.value.type, self.descriptor.type.element_count)

    @property
    def is_on_tiles(self) -> bool:
        return not self.is_lane_level

    def verify(self) -> None:
        super().verify()
        described, stored = self.descriptor.type, self.value.type
        _check_block(described, stored)
        if described.array_length > 1:
            raise Invalid(f"stores one block, but its descriptor has array_length {described.array_length}")
        if self.is_lane_level:
            _check_share(stored, described, described.element_count)
        else:
            _check_whole(stored, list(described.static_shape), described, len(self.offsets))


def _check_not_scattered(described: TensorDescType) -> None:
    if described.is_scattered:
        raise Invalid(f"expects the descriptor of a block, but got the scattered {described}")


def _check_offset_count(count: int, described: TensorDescType) -> None:
    if count != described.rank:
        raise Invalid(f"expects {described.rank} offsets, one for each dimension of its descriptor, but got {count}")


def _check_block(described: TensorDescType, vector: ir.VectorType) -> None:
    check_element(vector.element, described.element)
    _check_not_scattered(described)
    if described.rank > 2:
        raise Invalid(f"expects a 1-D or 2-D descriptor, but got rank {described.rank}")


def _is_share(vector: ir.VectorType, total: int) -> bool:
    return vector.rank == 1 and vector.shape[0] < total


def _check_share(vector: ir.VectorType, described: TensorDescType, total: int) -> None:
    if described.layout is not None:
        raise Invalid(f"moves one lane's share, {vector}, so its descriptor may have no layout, but got {described}")
    if total % vector.shape[0]:
        raise Invalid(f"expects a lane's share to divide the {total} elements of {described}, but got {vector}")


def _check_whole(vector: ir.VectorType, shape: list[int], described: TensorDescType, offset_count: int) -> None:
    if list(vector.shape) != shape:
        raise Invalid(f"expects a vector of shape {shape} for {described}, but got {vector}")
    if offset_count:
        _check_offset_count(offset_count, described)
