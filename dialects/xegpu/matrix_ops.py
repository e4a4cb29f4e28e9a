"""Matrices in shared local memory."""

from __future__ import annotations

from math import prod

from pyopt import ir
from pyopt.decl import Effect, Flag, MixedSizes, Op, Operand, Property, Pure, Result, field
from pyopt.diagnostics import Invalid
from pyopt.dialects.xegpu.access import PROPERTIES, Gap, OperandTypes, check_element
from pyopt.dialects.xegpu.attributes import AnyLayout, kept_entries
from pyopt.dialects.xegpu.types import MemDescType, TileOrScalar, is_memref_of_scalars, is_shared_memory
from pyopt.ir import Type


class CreateMemDescOp(Pure, name="xegpu.create_mem_desc"):
    """View a buffer in shared local memory as a matrix."""

    source: Operand[ir.MemRefType]
    result: Result[MemDescType]
    directives = (Gap,)
    syntax = f"$source {PROPERTIES} `` `:` type($source) `->` type($result)"

    def verify(self) -> None:
        source, matrix = self.source.type, self.result.type
        if not (is_shared_memory(source) and source.is_static and is_memref_of_scalars(source, (1, 2))):
            raise Invalid(f"expects a static 1-D or 2-D memref of numbers in shared memory, but got {source}")
        have, need = _bits(source.static_shape, source.element), _bits(matrix.shape, matrix.element)
        if have != need:
            raise Invalid(f"expects the same size in bits on both sides, but got {have} and {need}")


def _bits(shape: tuple[int, ...], element: Type) -> int:
    return prod(shape) * (element.width if isinstance(element, ir.IntegerType | ir.FloatType) else 0)


class MatrixAccess(Op):
    subgroup_block_io: Property[Flag] = field(default=False)
    layout: Property[AnyLayout | None] = field(default=None)

    @property
    def is_on_tiles(self) -> bool:
        return self.layout is not None

    def check_access(self, data: Type, matrix: MemDescType) -> None:
        check_element(ir.element_type(data), matrix.element)
        if not isinstance(data, ir.VectorType):
            if self.subgroup_block_io:
                raise Invalid(f"expects a vector with 'subgroup_block_io', but got {data}")
            return
        if len(matrix.shape) != 2:
            raise Invalid(f"expects a 2-D mem_desc, but got {matrix}")
        if data.rank == 2 and any(size > limit for size, limit in zip(data.shape, matrix.shape, strict=True)):
            raise Invalid(f"expects data that fits in {matrix}, but got {data}")
        if self.subgroup_block_io:
            self._check_block_io(data, matrix)

    def _check_block_io(self, data: ir.VectorType, matrix: MemDescType) -> None:
        block, strides = (matrix.layout.integers(name) if matrix.layout else () for name in ("block", "stride"))
        block, strides = block or matrix.shape, strides or (matrix.shape[1], 1)
        if (layout := self.layout) and (runs := kept_entries(layout, layout.root.lane_data)):
            lanes = kept_entries(layout, layout.root.lane_layout)
            if prod(runs[:-1]) != 1:
                raise Invalid(f"with 'subgroup_block_io', expects runs along the last dimension, but got {list(runs)}")
            if lanes != block:
                raise Invalid(
                    f"with 'subgroup_block_io', expects blocks of {list(lanes)} as the lanes, got {list(block)}"
                )
            if any(count != 1 and stride != 1 for count, stride in zip(lanes, strides, strict=False)):
                raise Invalid(f"with 'subgroup_block_io', expects stride 1 across the lanes, but got {list(strides)}")
        if data.rank != 2 and strides[0] == 1:
            raise Invalid(f"with 'subgroup_block_io', expects a row-major mem_desc, but got {matrix}")


class LoadMatrixOp(MatrixAccess, name="xegpu.load_matrix"):
    """Read the part of a matrix in shared memory that starts at `offsets`."""

    mem_desc: Operand[MemDescType]
    offsets: MixedSizes = field(name="const_offsets")
    result: Result[TileOrScalar]
    directives = (Gap, OperandTypes)
    syntax = f"$mem_desc `` $offsets {PROPERTIES} `` `:` custom<OperandTypes>() `->` type($result)"
    effects = Effect.READ

    def verify(self) -> None:
        self.check_access(self.result.type, self.mem_desc.type)


class StoreMatrixOp(MatrixAccess, name="xegpu.store_matrix"):
    """Write the part of a matrix in shared memory that starts at `offsets`."""

    data: Operand[TileOrScalar]
    mem_desc: Operand[MemDescType]
    offsets: MixedSizes = field(name="const_offsets")
    directives = (Gap, OperandTypes)
    syntax = f"$data `,` $mem_desc `` $offsets {PROPERTIES} `` `:` custom<OperandTypes>()"
    effects = Effect.WRITE

    def verify(self) -> None:
        self.check_access(self.data.type, self.mem_desc.type)
