"""The two kinds of descriptor, and the builtin types that the ops accept."""

from __future__ import annotations

from collections.abc import Container
from math import prod
from typing import Annotated, Any, ClassVar, Self

from pyopt import ir
from pyopt.decl import Constraint, DialectType
from pyopt.diagnostics import Invalid
from pyopt.dialects.xegpu.attributes import (
    BlockTensorDescAttr,
    LayoutAttr,
    MemLayoutAttr,
    MemorySpaceAttr,
    ScatterTensorDescAttr,
    divides_evenly,
)
from pyopt.ir import Formatter, Type
from pyopt.ir.types import format_shape

GLOBAL_MEMORY, SHARED_MEMORY = 0, 3
"""The numbers of the memory spaces, as a memref type writes them."""
_WORKGROUP_SPACES = ("#gpu.address_space<workgroup>", "#xevm.addr_space<shared>")
PACKED_BITS = 32
"""The hardware moves elements in words of this width."""


class TensorDescType(DialectType, name="xegpu.tensor_desc"):
    """A block of a memref, or a set of scattered runs in one."""

    shape: tuple[int | None, ...]
    element: Type
    encoding: BlockTensorDescAttr | ScatterTensorDescAttr = BlockTensorDescAttr()
    layout: LayoutAttr | None = None
    grammar: ClassVar[str] = '"<" [DIMENSIONS] TYPE repeat{("," ATTRIBUTE)} ">"'

    @classmethod
    def parse(cls, parsed: Any) -> Self:
        shape, element, extras = parsed
        given: dict[str, Any] = {}
        for extra in extras:
            if not isinstance(extra, LayoutAttr | BlockTensorDescAttr | ScatterTensorDescAttr):
                raise Invalid(
                    f"expected #xegpu.layout, #xegpu.block_tdesc_attr or #xegpu.scatter_tdesc_attr, but got {extra}"
                )
            given["layout" if isinstance(extra, LayoutAttr) else "encoding"] = extra
        return cls(tuple(shape or ()), element, **given)

    def verify(self) -> None:
        if not self.shape:
            raise Invalid("expected non-zero rank tensor")
        if not isinstance(self.element, ir.IntegerType | ir.FloatType):
            raise Invalid(f"expected a descriptor of integers or floats, but got {self.element}")
        if not self.is_scattered and self.rank > 1 and self.memory_space == SHARED_MEMORY:
            raise Invalid(f"SLM is only supported for 1D block tensor, but got rank {self.rank}")
        chunk, per_word = self.chunk_size, max(1, PACKED_BITS // max(1, self.element.width))
        if chunk > 1:
            if self.rank == 1:
                raise Invalid(f"expected non-contiguous elements for 1D tensor, but got chunk size {chunk}")
            if self.shape[-1] != chunk:
                raise Invalid(f"expected last dim of tensor to match chunk size {chunk}, but got {self.shape[-1]}")
            if chunk % per_word:
                raise Invalid(f"expected last dim of tensor to be a multiple of {per_word}, but got {chunk}")
        if (layout := self.layout) is None:
            return
        if layout.rank != self.rank:
            raise Invalid(f"expected layout rank to match tensor rank {self.rank}, but got {layout.rank}")
        if chunk > 1 and layout.lane_data and layout.lane_data[-1] % per_word:
            raise Invalid(f"expected last dim of lane_data to be a multiple of {per_word}, got {layout.lane_data[-1]}")
        if None in self.shape or not divides_evenly(self.static_shape, layout):
            raise Invalid(f"cannot distribute {list(self.static_shape)} using {layout}")

    def format_body(self, show: Formatter) -> str:
        extras = [extra for extra in (self.encoding, self.layout) if extra not in (None, BlockTensorDescAttr())]
        return f"<{format_shape(self.shape)}{', '.join(show(part) for part in (self.element, *extras) if part)}>"

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def static_shape(self) -> tuple[int, ...]:
        """The shape, with 0 for each `?`. No vector fits such a block."""
        return tuple(size or 0 for size in self.shape)

    @property
    def element_count(self) -> int:
        """Of one block, whatever `array_length` is."""
        return prod(self.static_shape)

    def piece(self, shape: tuple[int, ...], array_length: int = 1) -> TensorDescType:
        """The type for a part of this block. It has no layout."""
        return TensorDescType(shape, self.element, self.encoding.replaced(array_length=ir.IntegerAttr(array_length)))

    @property
    def is_scattered(self) -> bool:
        return isinstance(self.encoding, ScatterTensorDescAttr)

    @property
    def memory_space(self) -> int:
        return memory_space_number(self.encoding.memory_space)

    @property
    def array_length(self) -> int:
        return self.encoding.array_length.value if isinstance(self.encoding, BlockTensorDescAttr) else 1

    @property
    def boundary_check(self) -> bool:
        return isinstance(self.encoding, BlockTensorDescAttr) and self.encoding.boundary_check

    @property
    def chunk_size(self) -> int:
        return self.encoding.chunk_size.value if isinstance(self.encoding, ScatterTensorDescAttr) else 1


class MemDescType(DialectType, name="xegpu.mem_desc"):
    """A matrix in shared local memory."""

    shape: tuple[int, ...]
    element: Type
    layout: MemLayoutAttr | None = None
    grammar: ClassVar[str] = '"<" [DIMENSIONS] TYPE ["," ATTRIBUTE] ">"'

    @classmethod
    def parse(cls, parsed: Any) -> Self:
        shape, element, layout = parsed
        if None in (shape or ()):
            raise Invalid(f"expected static shape, but got {format_shape(shape)[:-1]}")
        if not isinstance(layout, MemLayoutAttr | None):
            raise Invalid(f"expected #xegpu.mem_layout, but got {layout}")
        return cls(tuple(shape or ()), element, layout)

    def format_body(self, show: Formatter) -> str:
        return f"<{format_shape(self.shape)}{show(self.element)}{f', {show(self.layout)}' if self.layout else ''}>"


def memory_space_number(space: ir.Attribute | None) -> int:
    if isinstance(space, ir.IntegerAttr):
        return space.value
    return SHARED_MEMORY if space is MemorySpaceAttr("slm") else GLOBAL_MEMORY


def is_shared_memory(type: ir.MemRefType) -> bool:
    space = type.memory_space
    return memory_space_number(space) == SHARED_MEMORY or str(space) in _WORKGROUP_SPACES


def is_scalar(type: Type) -> bool:
    """Whether the hardware has this element type."""
    if isinstance(type, ir.IntegerType):
        return type.width in (1, 8, 16, 32, 64) or type is ir.IntegerType(4)
    return isinstance(type, ir.FloatType) and type.name in ("f16", "bf16", "tf32", "f32", "f64")


def is_pointer(type: Type) -> bool:
    return isinstance(type, ir.IntegerType) and type.width in (32, 64) and type.signedness != "s"


def storage_bits(element: Type) -> int:
    """What an element takes in a register, which for tf32 is more than its width."""
    assert isinstance(element, ir.IntegerType | ir.IndexType | ir.FloatType)
    return 32 if isinstance(element, ir.FloatType) and element.name == "tf32" else element.width


def is_memref_of_scalars(type: Type, ranks: Container[int]) -> bool:
    return isinstance(type, ir.MemRefType) and type.rank in ranks and is_scalar(type.element)


def _is_fixed_vector(type: Type, ranks: Container[int], element: Type | None = None) -> bool:
    if not isinstance(type, ir.VectorType) or type.scalable or type.rank not in ranks:
        return False
    return is_scalar(type.element) if element is None else type.element is element


MAX_CONVERTED_RANK = 6
_NONZERO = range(1, 1 << 31)
_SCALARS = "of 1- to 64-bit integers, f16, bf16, tf32, f32 or f64"

Tile = Annotated[ir.VectorType, Constraint(f"fixed-length vector {_SCALARS}", lambda t: _is_fixed_vector(t, _NONZERO))]
TileOrScalar = Annotated[
    Type,
    Constraint(f"scalar or fixed-length vector {_SCALARS}", lambda t: is_scalar(t) or _is_fixed_vector(t, _NONZERO)),
]
Offsets = Annotated[
    Type,
    Constraint(
        "index or fixed-length vector of index", lambda t: t is ir.index or _is_fixed_vector(t, _NONZERO, ir.index)
    ),
]
Mask = Annotated[
    Type, Constraint("i1 or fixed-length vector of i1", lambda t: t is ir.i1 or _is_fixed_vector(t, _NONZERO, ir.i1))
]
DpasOperand = Annotated[
    ir.VectorType,
    Constraint(f"fixed-length 1-D, 2-D or 3-D vector {_SCALARS}", lambda t: _is_fixed_vector(t, (1, 2, 3))),
]
DpasResult = Annotated[
    ir.VectorType, Constraint(f"fixed-length 1-D or 2-D vector {_SCALARS}", lambda t: _is_fixed_vector(t, (1, 2)))
]
ConvertedTile = Annotated[
    ir.VectorType,
    Constraint(
        f"vector of rank 1 to {MAX_CONVERTED_RANK} {_SCALARS}",
        lambda t: isinstance(t, ir.VectorType) and 1 <= t.rank <= MAX_CONVERTED_RANK and is_scalar(t.element),
    ),
]
BlockSource = Annotated[
    Type,
    Constraint(
        f"ui64, ui32, i64, i32, or memref of rank 1 or more {_SCALARS}",
        lambda t: is_pointer(t) or is_memref_of_scalars(t, _NONZERO),
    ),
]
ScatterSource = Annotated[
    Type,
    Constraint(
        f"!xegpu.tensor_desc, ui64, ui32, i64, i32, or 1-D memref {_SCALARS}",
        lambda t: isinstance(t, TensorDescType) or is_pointer(t) or is_memref_of_scalars(t, (1,)),
    ),
]
