"""Ops that reach memory at one offset for each lane."""

from __future__ import annotations

from math import prod

from pyopt import ir
from pyopt.decl import Effect, Operand, OptionalOperand, Property, Result, field
from pyopt.diagnostics import Invalid
from pyopt.dialects.xegpu.access import PROPERTIES, WRITE_HINTS, CachedAccess, Gap, OperandTypes, check_element
from pyopt.dialects.xegpu.types import Mask, Offsets, ScatterSource, TensorDescType, TileOrScalar
from pyopt.ir import Type, Value

_OFFSETS = "(`[` $offsets^ `]`)?"
_FEWEST_LANES = 8
"""An op with an offset for each lane of the smallest subgroup is taken to be that of a whole subgroup."""
_TYPES = f"{PROPERTIES} `:` custom<OperandTypes>()"


class PrefetchOp(CachedAccess, name="xegpu.prefetch"):
    """Bring the elements at `offsets` into the cache."""

    source: Operand[ScatterSource]
    offsets: OptionalOperand[Offsets] = field(default=None)
    offset_align_byte: Property[int | None] = field(default=None)
    directives = (Gap, OperandTypes)
    syntax = f"$source {_OFFSETS} {_TYPES}"

    def verify(self) -> None:
        super().verify()
        _check_addressing(self.source.type, self.offsets)
        if isinstance(self.source.type, ir.IntegerType) != (self.offset_align_byte is not None):
            raise Invalid(f"takes 'offset_align_byte' exactly if its source is an address, and got {self.source.type}")


class LoadGatherOp(CachedAccess, name="xegpu.load"):
    """Read `chunk_size` elements from each offset whose mask is set."""

    source: Operand[ScatterSource]
    offsets: OptionalOperand[Offsets] = field(default=None)
    mask: Operand[Mask]
    chunk_size: Property[int | None] = field(default=None)
    result: Result[TileOrScalar]
    directives = (Gap, OperandTypes)
    syntax = f"$source {_OFFSETS} `,` $mask {_TYPES} `->` type($result)"
    effects = Effect.READ

    @property
    def is_on_tiles(self) -> bool:
        return prod(_shape(self.mask.type)) >= _FEWEST_LANES

    def verify(self) -> None:
        super().verify()
        _check_access(self.source.type, self.offsets, self.mask.type, self.result.type, self.chunk_size)


class StoreScatterOp(CachedAccess, name="xegpu.store"):
    """Write `chunk_size` elements at each offset whose mask is set."""

    value: Operand[TileOrScalar]
    dest: Operand[ScatterSource]
    offsets: OptionalOperand[Offsets] = field(default=None)
    mask: Operand[Mask]
    chunk_size: Property[int | None] = field(default=None)
    directives = (Gap, OperandTypes)
    syntax = f"$value `,` $dest {_OFFSETS} `,` $mask {_TYPES}"
    effects = Effect.WRITE
    allowed_hints = WRITE_HINTS

    @property
    def is_on_tiles(self) -> bool:
        return prod(_shape(self.mask.type)) >= _FEWEST_LANES

    def verify(self) -> None:
        super().verify()
        _check_access(self.dest.type, self.offsets, self.mask.type, self.value.type, self.chunk_size)


def _check_addressing(memory: Type, offsets: Value | None) -> None:
    if not isinstance(memory, TensorDescType):
        if offsets is None:
            raise Invalid(f"expects offsets into its {memory}, but got none")
    elif offsets is not None:
        raise Invalid("expects no offsets, because its descriptor holds them")
    elif not memory.is_scattered:
        raise Invalid(f"expects a scattered descriptor, but got {memory}")


def _shape(type: Type) -> tuple[int, ...]:
    return type.shape if isinstance(type, ir.VectorType) else ()


def _check_access(memory: Type, offsets: Value | None, mask: Type, data: Type, chunk_size: int | None) -> None:
    _check_addressing(memory, offsets)
    chunk = memory.chunk_size if isinstance(memory, TensorDescType) else 1 if chunk_size is None else chunk_size
    is_one_address = not _shape(mask) and not (offsets and _shape(offsets.type))
    if isinstance(memory, ir.MemRefType) and memory.element is not ir.element_type(data):
        raise Invalid(f"expects the element type of its memref, {memory.element}, but got {ir.element_type(data)}")
    if not isinstance(data, ir.VectorType):
        if chunk > 1 or not is_one_address:
            raise Invalid(f"moves a scalar {data}, so it expects a chunk size of 1, and a scalar offset and mask")
    elif isinstance(memory, TensorDescType):
        _check_described(memory, mask, data)
    elif is_one_address or (chunk > 1 and data.rank == 1):
        if prod(data.shape) != chunk:
            raise Invalid(f"expects one chunk of {chunk} elements, but got {data}")
        if not is_one_address and prod(_shape(mask) or (0,)) != 1:
            raise Invalid(f"expects a mask of one element for its one chunk, but got {mask}")
    elif not _shape(mask):
        raise Invalid(f"expects a vector mask for its vector of offsets, but got {mask}")
    elif prod(_shape(mask)) != 1 or (chunk <= 1 and prod(data.shape) != 1):
        _check_mask(mask, data.shape, chunk)


def _check_described(described: TensorDescType, mask: Type, data: ir.VectorType) -> None:
    check_element(data.element, described.element)
    _check_mask(mask, described.static_shape, described.chunk_size)
    if data.shape == (described.chunk_size,):
        if described.layout is not None:
            raise Invalid(f"moves one lane's chunk, so its descriptor may have no layout, but got {described}")
    elif data.shape != described.shape:
        raise Invalid(f"expects one chunk or the whole of {described}, but got {data}")


def _check_mask(mask: Type, shape: tuple[int, ...], chunk: int) -> None:
    expected = shape[:-1] if chunk > 1 else shape
    if _shape(mask) != expected:
        raise Invalid(f"expects a mask of shape {list(expected)}, one element for each chunk, but got {mask}")
