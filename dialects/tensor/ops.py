"""Ops that make, measure, cast and index immutable tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from pyopt import ir
from pyopt.decl import (
    AnyTensor,
    Box,
    Constants,
    Constraint,
    DestinationStyle,
    Effect,
    Folded,
    Formula,
    Measurement,
    Operand,
    Operands,
    Property,
    Pure,
    Result,
    SingleBlock,
    Size,
    Speculatable,
    Subset,
    TensorOrigin,
    Term,
    Terminator,
    ViewLike,
    by_signature,
    check_same_types,
    field,
    inferred,
)
from pyopt.decl.slices import same_sizes, shape_text
from pyopt.diagnostics import Invalid
from pyopt.ir import Block, IndexType, TensorType, Type, Value, element_type, types_of

NumberTensor = Annotated[
    AnyTensor,
    Constraint(
        "tensor of integers or floats",
        lambda type: isinstance(type, AnyTensor) and isinstance(type.element, ir.IntegerType | ir.FloatType),
    ),
]
StaticTensor = Annotated[
    TensorType, Constraint("statically shaped tensor", lambda type: isinstance(type, TensorType) and type.is_static)
]


def check_castable_shapes(source: Type, result: Type) -> None:
    if not isinstance(source, TensorType) or not isinstance(result, TensorType):
        return
    if not ir.shapes_compatible(source.shape, result.shape):
        raise Invalid(f"operand type '{source}' and result type '{result}' are cast incompatible: the shapes differ")


def check_same_element(source: Type, result: Type) -> None:
    if element_type(source) is not element_type(result):
        raise Invalid(f"expected one element type, but found '{source}' and '{result}'")


def check_element_body(body: Block, result: TensorType) -> None:
    """A body that takes the indices of an element of `result`, and yields that element."""
    check_same_types("block arguments", types_of(body.arguments), "indices of the result", [ir.index] * result.rank)
    check_same_types("yielded values", types_of(body.terminator.operands), "element type", [result.element])


def splat_of(type: Type, element: ir.Attribute | None) -> ir.DenseElementsAttr | None:
    """The constant of type `type` that is `element` everywhere, if there can be one."""
    if isinstance(type, TensorType) and type.is_static and isinstance(element, ir.IntegerAttr | ir.FloatAttr):
        return ir.DenseElementsAttr.of(type, [element])
    return None


def splat_element(constant: ir.Attribute | None) -> ir.Attribute | None:
    return constant.splat_value if isinstance(constant, ir.DenseElementsAttr) else None


class YieldOp(Terminator, name="tensor.yield"):
    """Give the element that a `tensor.generate` or `tensor.pad` asks for."""

    value: Operand[Type]
    syntax = "$value attr-dict `:` type($value)"
    parents = ("tensor.generate", "tensor.pad")


class CastOp(ViewLike, Pure, name="tensor.cast"):
    """Change what the type says about the shape. The tensor stays the same."""

    source: Operand[AnyTensor]
    result: Result[AnyTensor] = field(ssa_name="cast")
    syntax = "$source attr-dict `:` type($source) `to` type($result)"
    keeps_order = True

    @by_signature
    def verify(self) -> None:
        check_same_element(self.source.type, self.result.type)
        check_castable_shapes(self.source.type, self.result.type)

    def fold(self, constants: Constants) -> Folded | None:
        return self.source if self.source.type is self.result.type else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return (self.source, dim) if isinstance(self.source.type, TensorType) else None


class BitcastOp(Pure, name="tensor.bitcast"):
    """Read the bits of each element as another type of the same width."""

    source: Operand[NumberTensor]
    result: Result[NumberTensor]
    syntax = "$source attr-dict `:` type($source) `to` type($result)"

    @by_signature
    def verify(self) -> None:
        source, result = self.source.type, self.result.type
        if getattr(source.element, "width", 0) != getattr(result.element, "width", 0):
            raise Invalid(f"expected elements of one width, but found '{source}' and '{result}'")
        check_castable_shapes(source, result)

    def fold(self, constants: Constants) -> Folded | None:
        return self.source if self.source.type is self.result.type else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return (self.source, dim) if isinstance(self.source.type, TensorType) else None


class DimOp(Measurement, name="tensor.dim"):
    """The size of one dimension."""

    source: Operand[AnyTensor]
    index: Operand[IndexType]
    result: Result[IndexType] = inferred(ssa_name="dim")
    syntax = "attr-dict $source `,` $index `:` type($source)"

    @by_signature
    def verify(self) -> None:
        if isinstance(type := self.source.type, TensorType) and not type.shape:
            raise Invalid(f"expected a tensor with at least one dimension, but got '{type}'")

    def fold(self, constants: Constants) -> Folded | None:
        type, dim = self.source.type, constants[1]
        if isinstance(type, TensorType) and isinstance(dim, ir.IntegerAttr) and 0 <= dim.value < type.rank:
            size = type.shape[dim.value]
            return None if size is None else ir.IntegerAttr(size, ir.index)
        return None


class RankOp(Speculatable, name="tensor.rank"):
    """The number of dimensions."""

    tensor: Operand[AnyTensor]
    result: Result[IndexType] = inferred(ssa_name="rank")
    syntax = "$tensor attr-dict `:` type($tensor)"

    def fold(self, constants: Constants) -> Folded | None:
        type = self.tensor.type
        return ir.IntegerAttr(type.rank, ir.index) if isinstance(type, TensorType) else None

    def effects_on(self, position: int) -> Effect:
        return Effect.NONE


class SizedOp(Pure):
    """Makes a tensor. Its last operands give the sizes that the result type leaves open."""

    @property
    def sizes(self) -> tuple[Size, ...]:
        """Every size of the result."""
        dynamic = iter(self.operands[self.operand_positions("dynamic_sizes").start :])
        return tuple([next(dynamic) if size is None else size for size in self._shape])

    @property
    def _shape(self) -> ir.Shape:
        type = self.results[0].type
        assert isinstance(type, TensorType)
        return type.shape

    @by_signature
    def verify(self) -> None:
        expected, found = self._shape.count(None), len(self.operand_positions("dynamic_sizes"))
        if expected != found:
            raise Invalid(f"incorrect number of dynamic sizes, has {found}, expected {expected}")

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.sizes[dim]

    def speculation_hazard(self) -> str | None:
        return "could get a negative size" if None in self._shape else None


class EmptyOp(SizedOp, TensorOrigin, name="tensor.empty"):
    """A tensor of a given shape whose elements are undefined."""

    dynamic_sizes: Operands[IndexType] = field(default=())
    result: Result[TensorType]
    syntax = "`(` $dynamic_sizes `)` attr-dict `:` type($result)"


class SplatOp(SizedOp, name="tensor.splat"):
    """A tensor with one value in every element."""

    input: Operand[Type] = field(type_of="result", through=element_type)
    dynamic_sizes: Operands[IndexType] = field(default=())
    result: Result[TensorType] = field(ssa_name="splat")
    syntax = "$input (`[` $dynamic_sizes^ `]`)? attr-dict `:` type($result)"

    def fold(self, constants: Constants) -> Folded | None:
        return splat_of(self.result.type, constants[0])


class GenerateOp(SizedOp, name="tensor.generate"):
    """A tensor whose elements the body computes from their indices."""

    dynamic_sizes: Operands[IndexType] = field(default=())
    result: Result[TensorType] = field(ssa_name="generated")
    body: SingleBlock = field(terminator=YieldOp)
    syntax = "$dynamic_sizes $body attr-dict `:` type($result)"

    def verify_regions(self) -> None:
        check_element_body(self.body, self.result.type)


class FromElementsOp(Speculatable, name="tensor.from_elements"):
    """A tensor of the operands, in row-major order."""

    elements: Operands[Type] = field(type_of="result", through=element_type)
    result: Result[StaticTensor] = field(ssa_name="from_elements")
    syntax = "$elements attr-dict `:` type($result)"

    @by_signature
    def verify(self) -> None:
        if len(self.operands) != (count := self.result.type.element_count):
            raise Invalid(f"expected {count} elements for '{self.result.type}', but found {len(self.operands)}")

    def fold(self, constants: Constants) -> Folded | None:
        numbers = [number for number in constants if isinstance(number, ir.IntegerAttr | ir.FloatAttr)]
        return ir.DenseElementsAttr.of(self.result.type, numbers) if 0 < len(numbers) == len(constants) else None


def _check_indices(indices: Sequence[Value], type: TensorType) -> None:
    if len(indices) != type.rank:
        raise Invalid(f"incorrect number of indices: expected {type.rank} for '{type}', but found {len(indices)}")


def _row_major_position(indices: Constants, shape: ir.Shape) -> int | None:
    """None unless the indices are constant and in bounds."""
    position = 0
    for index, size in zip(indices, shape, strict=True):
        if not isinstance(index, ir.IntegerAttr) or size is None or not 0 <= index.value < size:
            return None
        position = position * size + index.value
    return position


class ExtractOp(Subset, Pure, name="tensor.extract"):
    """Read one element."""

    tensor: Operand[TensorType]
    indices: Operands[IndexType] = field(default=())
    result: Result[Type] = inferred("tensor", element_type, ssa_name="extracted")
    syntax = "$tensor `[` $indices `]` attr-dict `:` type($tensor)"

    @by_signature
    def verify(self) -> None:
        _check_indices(self.indices, self.tensor.type)

    def fold(self, constants: Constants) -> Folded | None:
        whole, producer = constants[0], self.tensor.producer
        if isinstance(producer, SplatOp):
            return producer.input
        if isinstance(producer, InsertOp) and same_sizes(producer.indices, self.indices):
            return producer.scalar
        position = _row_major_position(constants[1:], self.tensor.type.shape)
        if position is None:
            return splat_element(whole)
        if isinstance(producer, FromElementsOp):
            return producer.operands[position]
        if isinstance(whole, ir.DenseElementsAttr) and not isinstance(whole.type.element, ir.ComplexType):
            return whole.value_at(position)
        return None

    @property
    def whole(self) -> Value[TensorType]:
        return self.tensor

    @property
    def box(self) -> Box:
        return Box.of_element(self.indices)


class InsertOp(Subset, Pure, DestinationStyle, name="tensor.insert"):
    """`dest` with one element replaced."""

    scalar: Operand[Type] = field(type_of="dest", through=element_type)
    dest: Operand[TensorType]
    indices: Operands[IndexType] = field(default=())
    result: Result[TensorType] = inferred("dest", ssa_name="inserted")
    syntax = "$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)"

    @property
    def destinations(self) -> Sequence[Value]:
        return (self.dest,)

    @by_signature
    def verify(self) -> None:
        _check_indices(self.indices, self.dest.type)

    def fold(self, constants: Constants) -> Folded | None:
        return self.dest if constants[0] is not None and constants[0] is splat_element(constants[1]) else None

    @property
    def whole(self) -> Value[TensorType]:
        return self.dest

    @property
    def box(self) -> Box:
        return Box.of_element(self.indices)


def concat_shape(shapes: Sequence[ir.Shape], joined: int) -> ir.Shape:
    """As static as the shapes allow. Raises `Invalid` if they differ outside the joined dimension."""
    result: list[int | None] = []
    for dim, sizes in enumerate(zip(*shapes, strict=True)):
        static = [size for size in sizes if size is not None]
        if dim == joined:
            result.append(sum(static) if len(static) == len(sizes) else None)
        elif len(set(static)) > 1:
            raise Invalid(f"expected the inputs to have one size in dimension {dim}, but found {shape_text(sizes)}")
        else:
            result.append(static[0] if static else None)
    return tuple(result)


class ConcatOp(Pure, name="tensor.concat"):
    """Join tensors along dimension `dim`."""

    dim: Property[int]
    inputs: Operands[TensorType]
    result: Result[TensorType] = field(ssa_name="concat")
    syntax = "`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)"

    @by_signature
    def verify(self) -> None:
        result = self.result.type
        if not self.inputs:
            raise Invalid("requires at least one input")
        for input in self.inputs:
            check_same_element(input.type, result)
            if input.type.rank != result.rank:
                raise Invalid(f"expected inputs of rank {result.rank}, like the result, but found '{input.type}'")
        if not 0 <= self.dim < result.rank:
            raise Invalid(f"expected a dimension from 0 to {result.rank - 1}, but found {self.dim}")
        expected = concat_shape([input.type.shape for input in self.inputs], self.dim)
        if not ir.shapes_compatible(expected, result.shape):
            raise Invalid(f"expected a result of shape {shape_text(expected)}, but found '{result}'")

    def fold(self, constants: Constants) -> Folded | None:
        return self.operands[0] if types_of(self.operands) == (self.result.type,) else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        if dim != self.dim:
            return self.inputs[0], dim
        return Formula.sum([(input, dim) for input in self.inputs])
