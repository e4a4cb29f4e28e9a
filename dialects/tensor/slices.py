"""Ops that take a box out of a tensor, put one in, or add a border."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyopt.decl import (
    Box,
    Constants,
    DestinationStyle,
    Effect,
    Flag,
    Folded,
    Formula,
    MixedSizes,
    Operand,
    ParallelUpdate,
    Property,
    Pure,
    Result,
    SingleBlock,
    Size,
    Subset,
    SubsetInsertion,
    Term,
    ViewLike,
    by_signature,
    constant_int,
    constant_of,
    field,
    inferred,
)
from pyopt.decl.slices import check_slice, dropped_dims, same_sizes, shape_of, shape_text
from pyopt.diagnostics import Invalid
from pyopt.dialects.tensor.ops import YieldOp, check_element_body, check_same_element, splat_element, splat_of
from pyopt.ir import Builder, Shape, TensorType, Value


class SliceOp(Subset):
    """Names a strided box of the tensor `whole`. The tensor `part` is that box, less some dimensions of size 1."""

    if TYPE_CHECKING:
        offsets: MixedSizes
        sizes: MixedSizes
        strides: MixedSizes

    @property
    def whole(self) -> Value[TensorType]:
        raise NotImplementedError

    @property
    def part(self) -> Value[TensorType]:
        raise NotImplementedError

    @property
    def box(self) -> Box:
        return Box(self.offsets, self.sizes, self.strides)

    @property
    def dropped_dims(self) -> tuple[int, ...]:
        """The dimensions of `whole` that `part` lacks."""
        return dropped_dims(shape_of(self.sizes), self.part.type.shape) or ()

    @property
    def kept_dims(self) -> tuple[int, ...]:
        """For each dimension of `part`, the dimension of `whole`."""
        dropped = self.dropped_dims
        return tuple(dim for dim in range(self.whole.type.rank) if dim not in dropped)

    def takes_all_of(self, dim: int) -> bool:
        """Whether the box is known to span a static dimension of `whole`."""
        box = [constant_int(entries[dim]) for entries in (self.offsets, self.sizes, self.strides)]
        return box[1] is not None and box == [0, self.whole.type.shape[dim], 1]

    @property
    def is_identity(self) -> bool:
        return self.whole.type is self.part.type and all(map(self.takes_all_of, range(self.whole.type.rank)))

    def has_box_of(self, other: SliceOp) -> bool:
        return same_sizes(self.offsets + self.sizes + self.strides, other.offsets + other.sizes + other.strides)

    @by_signature
    def verify(self) -> None:
        whole, part, sizes = self.whole.type, self.part.type, self.sizes
        check_slice(whole.shape, self.offsets, sizes, self.strides)
        if dropped_dims(shape := shape_of(sizes), part.shape) is None:
            expected = whole.with_shape(shape)
            raise Invalid(f"expected type to be '{expected}' or a rank-reduced version, but found '{part}'")
        check_same_element(whole, part)


class ExtractSliceOp(SliceOp, ViewLike, Pure, name="tensor.extract_slice"):
    """Take a strided box out of `source`. The result may leave out dimensions of size 1."""

    source: Operand[TensorType]
    offsets: MixedSizes
    sizes: MixedSizes
    strides: MixedSizes
    result: Result[TensorType] = field(ssa_name="extracted_slice")
    syntax = "$source `` $offsets $sizes $strides attr-dict `:` type($source) `to` type($result)"

    @property
    def whole(self) -> Value[TensorType]:
        return self.source

    @property
    def part(self) -> Value[TensorType]:
        return self.result

    def fold(self, constants: Constants) -> Folded | None:
        if self.is_identity:
            return self.source
        producer = self.source.producer
        if (
            isinstance(producer, InsertSliceOp)
            and producer.source.type is self.result.type
            and self.has_box_of(producer)
        ):
            return producer.source
        return splat_of(self.result.type, splat_element(constants[0]))

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.sizes[self.kept_dims[dim]]


class InsertingSliceOp(SliceOp, SubsetInsertion):
    source: Operand[TensorType]
    dest: Operand[TensorType]
    offsets: MixedSizes
    sizes: MixedSizes
    strides: MixedSizes
    syntax = "$source `into` $dest `` $offsets $sizes $strides attr-dict `:` type($source) `into` type($dest)"

    @property
    def whole(self) -> Value[TensorType]:
        return self.dest

    @property
    def part(self) -> Value[TensorType]:
        return self.source


class InsertSliceOp(InsertingSliceOp, Pure, DestinationStyle, name="tensor.insert_slice"):
    """`dest` with a strided box replaced by `source`, which may leave out dimensions of size 1."""

    result: Result[TensorType] = inferred("dest", ssa_name="inserted_slice")

    @property
    def destinations(self) -> Sequence[Value]:
        return (self.dest,)

    def fold(self, constants: Constants) -> Folded | None:
        if self.is_identity:
            return self.source
        producer = self.source.producer
        puts_back = isinstance(producer, ExtractSliceOp) and producer.source is self.dest and self.has_box_of(producer)
        return self.dest if puts_back or 0 in map(constant_int, self.sizes) else None

    def effects_on(self, position: int) -> Effect:
        is_replaced = position == 1 and all(map(self.takes_all_of, range(self.whole.type.rank)))
        return Effect.WRITE if is_replaced else super().effects_on(position)


class ParallelInsertSliceOp(InsertingSliceOp, ParallelUpdate, name="tensor.parallel_insert_slice"):
    """Write one step's part of a result of `scf.forall`."""

    @property
    def updated(self) -> Value:
        return self.dest

    def build_sequential(self, builder: Builder, destination: Value) -> Value:
        op = InsertSliceOp.create([self.source, destination, *self.operands[2:]], [destination.type], self.properties)
        return builder.insert(op).result

    def effects_on(self, position: int) -> Effect:
        return Effect.READ | Effect.WRITE if position == 1 else Effect.READ


def padded_shape(shape: Shape, low: Sequence[Size], high: Sequence[Size]) -> Shape:
    terms = zip(shape, shape_of(low), shape_of(high), strict=True)
    return tuple(None if None in sizes else sum(size or 0 for size in sizes) for sizes in terms)


class PadOp(Pure, name="tensor.pad"):
    """Add `low` elements before each dimension and `high` after it. The body gives their values."""

    source: Operand[TensorType]
    low: MixedSizes
    high: MixedSizes
    nofold: Property[Flag] = field(default=False)
    result: Result[TensorType] = field(ssa_name="padded")
    body: SingleBlock = field(terminator=YieldOp)
    syntax = """$source (`nofold` $nofold^)? `low` `` $low `high` `` $high $body attr-dict
        `:` type($source) `to` type($result)"""

    @property
    def padding_value(self) -> Value | None:
        """The one value of all new elements, if the body only yields it. It may be a constant inside the body."""
        value = self.body.terminator.operands[0]
        others = [op for op in self.body.ops[:-1] if op is not value.producer]
        is_uniform = value.block is not self.body or constant_of(value) is not None
        return value if is_uniform and all(isinstance(op, Pure) and not op.regions for op in others) else None

    def pads(self, dim: int) -> bool:
        """Whether the dimension may grow."""
        return constant_int(self.low[dim]) != 0 or constant_int(self.high[dim]) != 0

    @by_signature
    def verify(self) -> None:
        source, result = self.source.type, self.result.type
        for noun, entries in (("low", self.low), ("high", self.high)):
            if len(entries) != source.rank:
                raise Invalid(f"expected {source.rank} {noun} paddings for '{source}', but found {len(entries)}")
        expected = padded_shape(source.shape, self.low, self.high)
        pairs = zip(expected, result.shape, strict=False)
        if result.rank != source.rank or any(size not in (None, found) for size, found in pairs):
            raise Invalid(f"expected a result of shape {shape_text(expected)}, but found '{result}'")

    def verify_regions(self) -> None:
        check_element_body(self.body, self.result.type)

    def fold(self, constants: Constants) -> Folded | None:
        type = self.source.type
        is_identity = type is self.result.type and not any(map(self.pads, range(type.rank)))
        return self.source if is_identity and not self.nofold else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return (
            Formula.sum([(self.source, dim), self.low[dim], self.high[dim]]) if self.pads(dim) else (self.source, dim)
        )
