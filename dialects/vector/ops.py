"""Vector ops that build, take apart and rearrange vectors."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    OUT_OF_BOUNDS,
    Constraint,
    Directive,
    Draft,
    Effect,
    Elementwise,
    I64Array,
    I64List,
    MixedSizes,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Result,
    Results,
    Size,
    Speculatable,
    Writer,
    check_same_types,
    field,
    inferred,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.vector.attributes import PrintPunctuationAttr
from pyopt.dialects.vector.shapes import (
    Extent,
    FixedVector,
    FloatVector,
    RankedVector,
    bit_width,
    check_count,
    check_same_element,
    check_type,
    extents,
    scalar_of,
    vector_of,
    vector_or_scalar,
)
from pyopt.ir import IndexType, Type, VectorType, types_of

POISON_INDEX = -1
"""A position or shuffle index that gives an undefined result."""


class BroadcastOp(Speculatable, name="vector.broadcast"):
    """Repeat a scalar or a vector along new leading dimensions, and along its dimensions of size 1."""

    source: Operand[Type]
    result: Result[VectorType]
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def verify(self) -> None:
        check_type("the source's elements", scalar_of(self.source.type), self.result.type.element)
        source, result = extents(self.source.type), extents(self.result.type)
        if len(source) > len(result):
            raise Invalid(f"source rank {len(source)} is higher than destination rank {len(result)}")
        for old, new in zip(reversed(source), reversed(result), strict=False):
            if old not in (new, Extent(1)):
                raise Invalid(f"dimension mismatch ({old} vs. {new})")


class ShapeCastOp(Speculatable, name="vector.shape_cast"):
    """Give the same elements, in row-major order, another shape."""

    source: Operand[VectorType]
    result: Result[VectorType]
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def verify(self) -> None:
        check_same_element(self.source, self.result)
        source, result = self.source.type, self.result.type
        check_count("elements in the result", prod(result.shape), prod(source.shape))
        check_count("scalable dimensions in the result", len(result.scalable), len(source.scalable))


class BitCastOp(Speculatable, name="vector.bitcast"):
    """Read the bits of each innermost row as elements of another type."""

    source: Operand[VectorType]
    result: Result[VectorType]
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def verify(self) -> None:
        source, result = self.source.type, self.result.type
        if source.rank != result.rank or source.shape[:-1] != result.shape[:-1]:
            raise Invalid(f"may change only the last dimension, but casts '{source}' to '{result}'")
        found, expected = (bit_width(type.element) * prod(type.shape[-1:]) for type in (result, source))
        check_count("bits in a row of the result", found, expected)


class TransposeOp(Speculatable, name="vector.transpose"):
    """Reorder dimensions: dimension `i` of the result is dimension `permutation[i]` of the source."""

    source: Operand[VectorType]
    permutation: Property[I64Array]
    result: Result[VectorType]
    syntax = "$source `,` $permutation attr-dict `:` type($source) `to` type($result)"

    def verify(self) -> None:
        check_same_element(self.source, self.result)
        source = self.source.type
        if sorted(self.permutation) != list(range(source.rank)):
            raise Invalid(f"expected a permutation of {source.rank} dimensions, but found {list(self.permutation)}")
        expected = tuple(source.shape[dim] for dim in self.permutation)
        if self.result.type.shape != expected:
            raise Invalid(f"expected a result of shape {list(expected)}, but found '{self.result.type}'")


def _check_position(position: Sequence[Size], type: VectorType) -> None:
    if len(position) > type.rank:
        raise Invalid(f"expected at most {type.rank} indices for '{type}', but found {len(position)}")
    for dim, (index, size) in enumerate(zip(position, type.shape, strict=False)):
        if isinstance(index, int) and not POISON_INDEX <= index < size:
            raise Invalid(
                f"expected index #{dim} to be below {size} and not negative, or poison (-1), but it is {index}"
            )


def _check_not_zero_rank(what: str, type: Type) -> None:
    if isinstance(type, VectorType) and not type.rank:
        raise Invalid(f"expected a scalar instead of a 0-d vector as {what}")


def extracted_type(source: VectorType, index_count: int) -> Type:
    """What is left of a vector after indexing its leading dimensions."""
    return vector_or_scalar(extents(source)[index_count:], source.element)


class ExtractOp(Speculatable, name="vector.extract"):
    """Take the element or the smaller vector at a position in the leading dimensions."""

    source: Operand[VectorType]
    position: MixedSizes
    result: Result[Type]
    syntax = "$source `` $position attr-dict `:` type($result) `from` type($source)"

    def verify(self) -> None:
        source, found = self.source.type, self.result.type
        _check_not_zero_rank("the result", found)
        _check_position(self.position, source)
        expected = extracted_type(source, len(self.position))
        # A scalar and a vector of one element may stand for each other.
        if {found, expected} != {source.element, VectorType((1,), source.element)}:
            check_type("the result", found, expected)

    def speculation_hazard(self) -> str | None:
        return None if all(isinstance(each, int) for each in self.position) else OUT_OF_BOUNDS


class InsertOp(Speculatable, name="vector.insert"):
    """Give `dest` with the element or the smaller vector at a position replaced."""

    value: Operand[Type]
    dest: Operand[VectorType]
    position: MixedSizes
    result: Result[VectorType] = inferred("dest")
    syntax = "$value `,` $dest $position attr-dict `:` type($value) `into` type($dest)"

    def verify(self) -> None:
        check_same_element(self.value, self.dest)
        _check_not_zero_rank("the inserted value", self.value.type)
        _check_position(self.position, self.dest.type)
        check_count("indices", len(self.position), self.dest.type.rank - len(extents(self.value.type)))

    def speculation_hazard(self) -> str | None:
        return None if all(isinstance(each, int) for each in self.position) else OUT_OF_BOUNDS


def _check_window(offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int], whole: VectorType) -> None:
    if any(stride != 1 for stride in strides):
        raise Invalid(f"expected every stride to be 1, but found {list(strides)}")
    for dim, (offset, size, limit) in enumerate(zip(offsets, sizes, whole.shape, strict=False)):
        if offset < 0 or size < 1 or offset + size > limit:
            raise Invalid(
                f"expected a slice within [0, {limit}) in dimension {dim}, but found [{offset}, {offset + size})"
            )


class ExtractStridedSliceOp(Speculatable, name="vector.extract_strided_slice"):
    """Take a window of the leading dimensions. Every stride is 1."""

    source: Operand[RankedVector]
    offsets: Property[I64List]
    sizes: Property[I64List]
    strides: Property[I64List]
    result: Result[RankedVector]
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    def verify(self) -> None:
        source = self.source.type
        check_count("sizes, one for each offset", len(self.sizes), len(self.offsets))
        check_count("strides, one for each offset", len(self.strides), len(self.offsets))
        if len(self.offsets) > source.rank:
            raise Invalid(f"expected at most {source.rank} offsets, but found {len(self.offsets)}")
        _check_window(self.offsets, self.sizes, self.strides, source)
        shape = self.sizes + source.shape[len(self.sizes) :]
        check_type("the result", self.result.type, source.with_shape(shape))
        for dim in source.scalable:
            check_count(f"elements of scalable dimension {dim}", shape[dim], source.shape[dim])


class InsertStridedSliceOp(Speculatable, name="vector.insert_strided_slice"):
    """Give `dest` with a window of its trailing dimensions replaced. Every stride is 1."""

    value: Operand[RankedVector]
    dest: Operand[RankedVector]
    offsets: Property[I64List]
    strides: Property[I64List]
    result: Result[RankedVector] = inferred("dest")
    syntax = "$value `,` $dest attr-dict `:` type($value) `into` type($dest)"

    def verify(self) -> None:
        check_same_element(self.value, self.dest)
        value, dest = self.value.type, self.dest.type
        check_count("offsets, one for each dimension of the destination", len(self.offsets), dest.rank)
        check_count("strides, one for each dimension of the source", len(self.strides), value.rank)
        if value.rank > dest.rank:
            raise Invalid(f"source rank {value.rank} is higher than destination rank {dest.rank}")
        _check_window(self.offsets, (1,) * (dest.rank - value.rank) + value.shape, self.strides, dest)
        for part, whole in zip(reversed(extents(value)), reversed(extents(dest)), strict=False):
            if (part.is_scalable or whole.is_scalable) and part != whole:
                raise Invalid(f"must insert a scalable dimension whole, but inserts {part} into {whole}")


def _shuffled_type(first: VectorType, count: int) -> VectorType:
    if not count:
        raise Invalid("expected at least one index in the mask")
    return VectorType((count, *first.shape[1:]), first.element)


class ShuffleTypes(Directive):
    grammar = '":" TYPE "," TYPE'

    def parse(self, draft: Draft, parsed: tuple[Type, Type]) -> None:
        first, second = parsed
        mask = draft.properties["mask"]
        if not isinstance(first, VectorType) or not isinstance(mask, ir.DenseArrayAttr):
            raise Invalid(f"expected a vector and a list of indices, but got '{first}' and {mask}")
        draft.set_types(v1=first, v2=second, result=_shuffled_type(first, len(mask.values)))

    def print(self, op: ShuffleOp, out: Writer) -> None:
        out.write(f" : {out.types(op.operands)}")


class ShuffleOp(Speculatable, name="vector.shuffle"):
    """Pick rows, by the indices in `mask`, from `v1` followed by `v2`."""

    v1: Operand[FixedVector]
    v2: Operand[FixedVector]
    mask: Property[I64Array]
    result: Result[RankedVector]
    syntax = "$v1 `,` $v2 $mask attr-dict custom<ShuffleTypes>()"

    def verify(self) -> None:
        check_same_element(self.v1, self.v2)
        first, second = self.v1.type, self.v2.type
        if first.rank != second.rank or first.shape[1:] != second.shape[1:]:
            raise Invalid(f"operands may differ only in their first dimension, but are '{first}' and '{second}'")
        check_type("the result", self.result.type, _shuffled_type(first, len(self.mask)))
        rows = prod(first.shape[:1]) + prod(second.shape[:1])
        for index in self.mask:
            if not POISON_INDEX <= index < rows:
                raise Invalid(f"mask index {index} is out of range: the operands have {rows} rows")


def _doubled(type: VectorType) -> VectorType:
    return type.with_shape((*type.shape[:-1], 2 * prod(type.shape[-1:])))


def _halved(type: VectorType) -> VectorType:
    if type.shape[-1] % 2:
        raise Invalid(f"expected an even last dimension, but found '{type}'")
    return type.with_shape((*type.shape[:-1], type.shape[-1] // 2))


class InterleaveOp(Speculatable, name="vector.interleave"):
    """Alternate the elements of two vectors along the last dimension."""

    lhs: Operand[VectorType]
    rhs: Operand[VectorType] = field(type_of="lhs")
    result: Result[RankedVector] = inferred("lhs", _doubled)
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)"


class DeinterleaveOp(Speculatable, name="vector.deinterleave"):
    """Part the elements at even and at odd places of the last dimension."""

    source: Operand[RankedVector]
    even: Result[RankedVector] = inferred("source", _halved, ssa_name="res1")
    odd: Result[RankedVector] = inferred("source", _halved, ssa_name="res2")
    syntax = "$source attr-dict `:` type($source) `->` type($even)"


class ElementsOf(Directive):
    """`custom<ElementsOf>($vector, $elements)`: the vector's type, which gives those of its elements."""

    grammar = '":" TYPE'
    most_results = 1 << 20

    def parse(self, draft: Draft, parsed: Type) -> None:
        vector, elements = (field.name for field in self.fields)
        if not isinstance(parsed, VectorType):
            raise Invalid(f"expected a vector type, but got '{parsed}'")
        count = len(draft.operands[elements]) if elements in draft.operands else prod(parsed.shape)
        if elements not in draft.operands and count > self.most_results:
            raise Invalid(f"is limited to {self.most_results} results, but '{parsed}' has {count} elements")
        draft.types.update({vector: [parsed], elements: [parsed.element] * count})

    def print(self, op: Any, out: Writer) -> None:
        out.write(f" : {out.show(getattr(op, self.fields[0].name).type)}")


def _check_elements(elements: Sequence[Type], vector: VectorType) -> None:
    check_count(f"elements for '{vector}'", len(elements), prod(vector.shape))
    check_same_types("elements", elements, "vector", [vector.element] * len(elements))


class FromElementsOp(Speculatable, name="vector.from_elements"):
    """Build a vector from its elements, in row-major order."""

    elements: Operands[Type]
    result: Result[FixedVector]
    syntax = "$elements attr-dict custom<ElementsOf>($result, $elements)"

    def verify(self) -> None:
        _check_elements(types_of(self.elements), self.result.type)


class ToElementsOp(Speculatable, name="vector.to_elements"):
    """Give every element of a vector, in row-major order."""

    source: Operand[VectorType]
    elements: Results[Type]
    syntax = "$source attr-dict custom<ElementsOf>($source, $elements)"

    def verify(self) -> None:
        _check_elements(types_of(self.elements), self.source.type)


class StepOp(Speculatable, name="vector.step"):
    """The indices 0, 1, 2, and so on."""

    result: Result[VectorType]
    syntax = "attr-dict `:` type($result)"

    def verify(self) -> None:
        check_type("the result", self.result.type, vector_of(extents(self.result.type)[:1] or [Extent(1)], ir.index))


class VectorScaleOp(Speculatable, name="vector.vscale"):
    """The factor by which the hardware multiplies each scalable dimension."""

    result: Result[IndexType] = inferred(ssa_name="vscale")
    syntax = "attr-dict"


class FMAOp(Elementwise, Speculatable, name="vector.fma"):
    """Multiply and add, rounding once."""

    lhs: Operand[FloatVector]
    rhs: Operand[FloatVector] = field(type_of="lhs")
    acc: Operand[FloatVector] = field(type_of="lhs")
    result: Result[FloatVector] = inferred("lhs")
    syntax = "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)"


_Printable = Annotated[
    Type,
    Constraint(
        "vector, integer, index or float",
        lambda type: isinstance(type, VectorType | ir.IntegerType | IndexType | ir.FloatType),
    ),
]


class PrintOp(Op, name="vector.print"):
    """Write a value, a string or a punctuation mark to standard output."""

    source: OptionalOperand[_Printable] = field(default=None)
    punctuation: Property[PrintPunctuationAttr] = field(default=PrintPunctuationAttr("newline"))
    string_literal: Property[str | None] = field(default=None, name="stringLiteral")
    syntax = "($source^ `:` type($source))? oilist(`str` $string_literal | `punctuation` $punctuation) attr-dict"
    effects = Effect.WRITE

    def verify(self) -> None:
        if self.string_literal is not None and (self.source is not None or self.punctuation.value != "newline"):
            raise Invalid("expected no value and no punctuation beside a string")
