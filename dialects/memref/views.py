"""Ops that give another view of the same memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated

from pyopt import ir
from pyopt.decl import (
    I32,
    AnyMemRef,
    Box,
    Constants,
    Constraint,
    DimGroups,
    Directive,
    Draft,
    Effect,
    Folded,
    MixedSizes,
    Operand,
    Operands,
    Property,
    Pure,
    Result,
    Subset,
    Term,
    ViewLike,
    Writer,
    field,
    inferred,
    listed_size,
)
from pyopt.decl.constraints import is_signless_integer
from pyopt.decl.grouping import check_grouping, collapsed_size
from pyopt.decl.slices import check_slice, dropped_dims, same_sizes, shape_of, shape_text, static_result_shape
from pyopt.diagnostics import Invalid
from pyopt.dialects.memref import layouts
from pyopt.dialects.memref.ops import StridedMemRef, check_alignment, check_dynamic_sizes, check_same_shape_and_element
from pyopt.index.affine import AffineMap
from pyopt.ir import IndexType, MemRefType, Type, Value, element_type


def _vector_of(description: str, test: Callable[[Type], bool]) -> Constraint:
    return Constraint(
        f"1-D memref of {description}",
        lambda type: isinstance(type, MemRefType) and type.rank == 1 and test(type.element),
    )


Bytes = Annotated[MemRefType, _vector_of("i8", lambda element: element is ir.i8)]
ShapeBuffer = Annotated[
    MemRefType, _vector_of("integers", lambda element: element is ir.index or is_signless_integer(element))
]


class ViewLikeOp(ViewLike):
    def check_memory_space(self) -> None:
        source, result = self.viewed.type, self.results[0].type
        if getattr(source, "memory_space", None) is not getattr(result, "memory_space", None):
            raise Invalid(f"requires one memory space, but has '{source}' and '{result}'")

    def check_element(self) -> None:
        source, result = self.viewed.type, self.results[0].type
        if element_type(source) is not element_type(result):
            raise Invalid(f"requires the same element type, but has '{source}' and '{result}'")

    def check_result(self, expected: MemRefType) -> None:
        # The view of a buffer that spells out its strides may spell out its own.
        is_spelled_out = getattr(self.operands[0].type, "layout", None) is not None
        spelled_out = expected.replaced(layout=expected.strided) if is_spelled_out else expected
        if (found := self.results[0].type) not in (expected, spelled_out):
            raise Invalid(f"expected the result type '{expected}', but found '{found}'")


def is_cast_compatible(source: Type, dest: Type) -> bool:
    """Whether `memref.cast` can go from one type to the other."""
    if not isinstance(source, AnyMemRef) or not isinstance(dest, AnyMemRef):
        return False
    if source.element is not dest.element or source.memory_space is not dest.memory_space:
        return False
    if not isinstance(source, MemRefType) or not isinstance(dest, MemRefType):
        return isinstance(source, MemRefType) or isinstance(dest, MemRefType)
    if not ir.shapes_compatible(source.shape, dest.shape):
        return False
    first, second = source.strided, dest.strided
    if source.layout is dest.layout or first is None or second is None:
        return source.layout is dest.layout
    stepped = [dim for dim in range(source.rank) if 1 not in (source.shape[dim], dest.shape[dim])]
    return ir.shapes_compatible(*([each.offset, *(each.strides[dim] for dim in stepped)] for each in (first, second)))


class CastOp(ViewLikeOp, Pure, name="memref.cast"):
    """Say more or less about a buffer's rank, sizes, strides and offset."""

    source: Operand[AnyMemRef]
    dest: Result[AnyMemRef] = field(ssa_name="cast")
    syntax = "$source attr-dict `:` type($source) `to` type($dest)"
    keeps_order = True

    def verify(self) -> None:
        if not is_cast_compatible(self.source.type, self.dest.type):
            raise Invalid(f"operand type '{self.source.type}' and result type '{self.dest.type}' are cast incompatible")

    def fold(self, constants: Constants) -> Folded | None:
        return self.source if self.source.type is self.dest.type else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return (self.source, dim) if isinstance(self.source.type, MemRefType) else None


class MemorySpaceCastOp(ViewLikeOp, Pure, name="memref.memory_space_cast"):
    """Address the same memory through another memory space."""

    source: Operand[AnyMemRef]
    dest: Result[AnyMemRef] = field(ssa_name="memspacecast")
    syntax = "$source attr-dict `:` type($source) `to` type($dest)"

    def verify(self) -> None:
        source, dest = self.source.type, self.dest.type
        check_same_shape_and_element(source, dest)
        if source.replaced(memory_space=dest.memory_space) is not dest:
            raise Invalid(f"may change only the memory space, but has '{source}' and '{dest}'")

    def fold(self, constants: Constants) -> Folded | None:
        return self.source if self.source.type is self.dest.type else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.source, dim


class AssumeAlignmentOp(ViewLikeOp, Pure, name="memref.assume_alignment"):
    """Give the buffer back, with the promise that its address is a multiple of `alignment`."""

    memref: Operand[MemRefType]
    alignment: Property[I32]
    result: Result[MemRefType] = inferred("memref", ssa_name="assume_align")
    syntax = "$memref `,` $alignment attr-dict `:` type($memref)"

    def verify(self) -> None:
        check_alignment(self.alignment)

    def fold(self, constants: Constants) -> Folded | None:
        origin = self.memref.producer
        return self.memref if isinstance(origin, AssumeAlignmentOp) and origin.alignment == self.alignment else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.memref, dim


class SubViewOp(ViewLikeOp, Subset, Pure, name="memref.subview"):
    """View a strided box of `source`. The result may leave out dimensions of size 1."""

    source: Operand[StridedMemRef]
    offsets: MixedSizes
    sizes: MixedSizes
    strides: MixedSizes
    result: Result[StridedMemRef] = field(ssa_name="subview")
    syntax = "$source `` $offsets $sizes $strides attr-dict `:` type($source) `to` type($result)"

    def _full_type(self) -> MemRefType:
        return layouts.subview_type(self.source.type, self.offsets, self.sizes, self.strides)

    @property
    def dropped_dims(self) -> tuple[int, ...]:
        """The dimensions of `source` that the result leaves out."""
        return layouts.dropped_strides(self._full_type(), self.result.type) or ()

    @property
    def kept_dims(self) -> tuple[int, ...]:
        dropped = self.dropped_dims
        return tuple(dim for dim in range(self.source.type.rank) if dim not in dropped)

    def verify(self) -> None:
        check_slice(self.source.type.shape, self.offsets, self.sizes, self.strides)
        self.check_memory_space()
        self.check_element()
        full, found = self._full_type(), self.result.type
        if dropped_dims(full.shape, found.shape) is None:
            differing = "sizes"
        elif layouts.layout_of(full).offset != layouts.layout_of(found).offset:
            differing = "offset"
        elif layouts.dropped_strides(full, found) is None:
            differing = "strides"
        else:
            return
        raise Invalid(f"expected result type '{full}' or a rank-reduced version, but '{found}' has other {differing}")

    def fold(self, constants: Constants) -> Folded | None:
        type, origin = self.source.type, self.source.producer
        if type is not self.result.type:
            return None
        sizes = origin.sizes if isinstance(origin, SubViewOp) else [size or 0 for size in type.shape]
        is_whole = (type.is_static or isinstance(origin, SubViewOp)) and same_sizes(self.sizes, sizes)
        is_dense = same_sizes(self.offsets, [0] * type.rank) and same_sizes(self.strides, [1] * type.rank)
        return self.source if is_whole and is_dense else None

    @property
    def whole(self) -> Value[MemRefType]:
        return self.source

    @property
    def box(self) -> Box:
        return Box(self.offsets, self.sizes, self.strides)

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.sizes[self.kept_dims[dim]]


class ReinterpretCastOp(ViewLikeOp, Pure, name="memref.reinterpret_cast"):
    """View the buffer under `source` with a new offset, sizes and strides."""

    source: Operand[AnyMemRef]
    offsets: MixedSizes
    sizes: MixedSizes
    strides: MixedSizes
    result: Result[StridedMemRef] = field(ssa_name="reinterpret_cast")
    syntax = (
        "$source `to` `offset` `` `:` $offsets `` `,` `sizes` `` `:` $sizes `` `,` `strides` `` `:` $strides"
        " attr-dict `:` type($source) `to` type($result)"
    )

    def verify(self) -> None:
        self.check_memory_space()
        self.check_element()
        type = self.result.type
        layout = layouts.layout_of(type)
        for noun, given, declared in (
            ("offset", self.offsets, (layout.offset,)),
            ("size", self.sizes, type.shape),
            ("stride", self.strides, layout.strides),
        ):
            found = shape_of(given)
            if len(found) != len(declared):
                raise Invalid(f"expected {len(declared)} {noun} values, got {len(found)}")
            if noun != "stride" and any(entry is not None and entry < 0 for entry in found):
                raise Invalid(f"expected {noun}s to be non-negative, but got {shape_text(found)}")
            if any(wanted not in (None, entry) for wanted, entry in zip(declared, found, strict=True)):
                raise Invalid(f"has the {noun}s {shape_text(found)}, but its result type has {shape_text(declared)}")

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.sizes[dim]


class ReshapeOp(ViewLikeOp, name="memref.reshape"):
    """View a contiguous buffer with the sizes that the buffer `shape` holds."""

    source: Operand[AnyMemRef]
    shape: Operand[ShapeBuffer]
    result: Result[AnyMemRef] = field(ssa_name="reshape")
    syntax = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"
    keeps_order = True
    effects = Effect.READ

    def verify(self) -> None:
        self.check_element()
        for type in (self.source.type, self.result.type):
            if isinstance(type, MemRefType) and not layouts.is_identity(type):
                raise Invalid(f"expected the identity layout, but got '{type}'")
        if isinstance(self.result.type, MemRefType) and self.shape.type.shape != (rank := self.result.type.rank,):
            raise Invalid(f"expected a shape operand of length {rank}, the result's rank, but got '{self.shape.type}'")


class ExpandShapeOp(ViewLikeOp, Pure, name="memref.expand_shape"):
    """Split each dimension of `src` into a group of adjacent dimensions."""

    src: Operand[StridedMemRef]
    reassociation: Property[DimGroups]
    output_shape: MixedSizes = field(default=(), derive=static_result_shape)
    result: Result[StridedMemRef] = field(ssa_name="expand_shape")
    syntax = "$src $reassociation `output_shape` $output_shape attr-dict `:` type($src) `into` type($result)"
    keeps_order = True

    def verify(self) -> None:
        shape, given = self.result.type.shape, shape_of(self.output_shape)
        check_grouping(self.reassociation, coarse=self.src.type, fine=self.result.type)
        if not layouts.is_identity(self.src.type) or self.result.type.layout is not None:
            self.check_result(layouts.expanded_type(self.src.type, self.reassociation, shape))
        if len(given) != len(shape) or any(size not in (None, each) for size, each in zip(shape, given, strict=True)):
            raise Invalid(f"has output_shape {shape_text(given)}, but its result has the shape {shape_text(shape)}")

    def fold(self, constants: Constants) -> Folded | None:
        origin = self.src.producer
        if isinstance(origin, CollapseShapeOp) and origin.src.type is self.result.type:
            shape = self.result.type.shape
            is_ambiguous = any([shape[dim] for dim in group].count(None) > 1 for group in self.reassociation)
            if origin.reassociation == self.reassociation and not is_ambiguous:
                return origin.src
        return self.src if self.src.type is self.result.type else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.output_shape[dim]


class CollapseShapeOp(ViewLikeOp, Pure, name="memref.collapse_shape"):
    """Merge each group of adjacent, contiguous dimensions of `src` into one."""

    src: Operand[StridedMemRef]
    reassociation: Property[DimGroups]
    result: Result[StridedMemRef] = field(ssa_name="collapse_shape")
    syntax = "$src $reassociation attr-dict `:` type($src) `into` type($result)"
    keeps_order = True

    def verify(self) -> None:
        check_grouping(self.reassociation, coarse=self.result.type, fine=self.src.type)
        self.check_result(layouts.collapsed_type(self.src.type, self.reassociation, self.result.type.shape))

    def fold(self, constants: Constants) -> Folded | None:
        origin = self.src.producer
        is_undone = isinstance(origin, ExpandShapeOp) and origin.reassociation == self.reassociation
        original = origin.operands[0] if origin is not None and is_undone else self.src
        return original if original.type is self.result.type else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return collapsed_size(self.src, self.reassociation[dim])


class InlinePermutation(Directive):
    grammar = '"(" commas{WORD} ")" "->" "(" commas{WORD} ")"'

    def parse(self, draft: Draft, parsed: tuple[list[str], list[str]]) -> None:
        dims, results = parsed
        if len(set(dims)) < len(dims) or sorted(dims) != sorted(results):
            raise Invalid(f"expected a permutation of ({', '.join(dims)}), but got ({', '.join(results)})")
        draft.set(permutation=AffineMap.of_dims(len(dims), map(dims.index, results)))

    def print(self, op: TransposeOp, out: Writer) -> None:
        out.write(f" {op.permutation}")


class TransposeOp(ViewLikeOp, Pure, name="memref.transpose"):
    """View `source` with its dimensions in another order. No data moves."""

    source: Operand[StridedMemRef]
    permutation: Property[AffineMap]
    result: Result[StridedMemRef] = field(ssa_name="transpose")
    syntax = "$source custom<InlinePermutation>($permutation) attr-dict `:` type($source) `to` type($result)"

    @property
    def source_dims(self) -> tuple[int, ...]:
        """For each dimension of the result, that of `source`."""
        return tuple(dim for dim in self.permutation.dim_positions if dim is not None)

    def verify(self) -> None:
        if not self.permutation.is_permutation or self.permutation.dim_count != self.source.type.rank:
            raise Invalid(f"expected a permutation of {self.source.type.rank} dimensions, but got {self.permutation}")
        expected, found = layouts.transposed_type(self.source.type, self.source_dims), self.result.type
        if found.replaced(layout=found.strided) is not expected:
            self.check_result(expected)

    def fold(self, constants: Constants) -> Folded | None:
        return self.source if self.permutation.is_identity and self.source.type is self.result.type else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.source, self.source_dims[dim]


class ViewOp(ViewLikeOp, Pure, name="memref.view"):
    """View a run of bytes as a contiguous buffer of any element type."""

    source: Operand[Bytes]
    byte_shift: Operand[IndexType]
    sizes: Operands[IndexType]
    result: Result[MemRefType] = field(ssa_name="view")
    syntax = "$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)"

    def verify(self) -> None:
        for type in (self.source.type, self.result.type):
            if not layouts.is_identity(type):
                raise Invalid(f"expected the identity layout, but got '{type}'")
        self.check_memory_space()
        check_dynamic_sizes(self.sizes, self.result.type)

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return listed_size(self.result.type.shape, self.sizes, dim)
