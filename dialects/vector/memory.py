"""Vector ops that read and write memrefs and tensors."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any

from pyopt import ir
from pyopt.decl import (
    BoolList,
    Box,
    DestinationStyle,
    Directive,
    Draft,
    Effect,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    OptionalResult,
    Property,
    Result,
    Subset,
    Writer,
    check_same_types,
    constant_int,
    field,
    inferred,
)
from pyopt.decl.interfaces import tensors_written
from pyopt.diagnostics import Invalid
from pyopt.dialects.vector.masks import Maskable, mask_for
from pyopt.dialects.vector.shapes import (
    Extent,
    IndexVector,
    MaskVector,
    RankedVector,
    bit_width,
    check_count,
    check_same_element,
    check_type,
    extents,
    scalar_of,
    vector_of,
)
from pyopt.index.affine import AffineMap, Constant
from pyopt.ir import IndexType, MemRefType, ShapedType, TensorType, Type, Value, VectorType, types_of


def _effect_on(base: Value, effect: Effect) -> Effect:
    return Effect.NONE if isinstance(base.type, TensorType) else effect


def _tensors_among(base: Value) -> list[Type]:
    return [base.type] if isinstance(base.type, TensorType) else []


class AlignedAccess(Op):
    alignment: Property[int | None] = field(default=None)

    def check_access(self, base: Value[ShapedType], indices: Sequence[Value]) -> None:
        check_count(f"indices for '{base.type}'", len(indices), base.type.rank)
        if self.alignment is not None and (self.alignment < 1 or self.alignment.bit_count() != 1):
            raise Invalid(f"expected an alignment that is a power of two, but found {self.alignment}")


def _check_contiguous(base: MemRefType, vector: VectorType) -> None:
    is_single = not vector.scalable and prod(vector.shape) == 1
    if not is_single and (base.strided is None or base.strided.strides[-1:] not in ((), (1,))):
        raise Invalid(f"most minor memref dim must have unit stride, but the memref is '{base}'")
    if isinstance(base.element, VectorType):
        check_type("the vector", vector, base.element)
    else:
        check_type("the vector's elements", vector.element, base.element)
        if base.rank < vector.rank:
            raise Invalid(f"expected a memref of at least the rank of '{vector}', but found '{base}'")


class LoadOp(AlignedAccess, name="vector.load"):
    """Read a vector from the innermost dimensions of a memref, starting at `indices`."""

    base: Operand[MemRefType]
    indices: Operands[IndexType]
    nontemporal: Property[bool] = field(default=False, stored=False)
    result: Result[VectorType]
    syntax = "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)"
    effects = Effect.READ

    def verify(self) -> None:
        self.check_access(self.base, self.indices)
        _check_contiguous(self.base.type, self.result.type)


class StoreOp(AlignedAccess, name="vector.store"):
    """Write a vector to the innermost dimensions of a memref, starting at `indices`."""

    value: Operand[VectorType]
    base: Operand[MemRefType]
    indices: Operands[IndexType]
    nontemporal: Property[bool] = field(default=False, stored=False)
    syntax = "$value `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value)"
    effects = Effect.WRITE

    def verify(self) -> None:
        self.check_access(self.base, self.indices)
        _check_contiguous(self.base.type, self.value.type)


def _check_masked(base: Value, data: Value[VectorType], *alike: Value[VectorType]) -> None:
    check_same_element(base, data)
    for other in alike:
        if other.type.shape != data.type.shape:
            raise Invalid(f"expected '{other.type}' to have the shape of '{data.type}'")


class MaskedLoadOp(AlignedAccess, name="vector.maskedload"):
    """Read the elements where `mask` is true, and take the others from `pass_thru`."""

    base: Operand[MemRefType]
    indices: Operands[IndexType]
    mask: Operand[MaskVector]
    pass_thru: Operand[RankedVector]
    result: Result[RankedVector] = inferred("pass_thru")
    syntax = (
        "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict"
        " `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)"
    )
    effects = Effect.READ

    def verify(self) -> None:
        self.check_access(self.base, self.indices)
        _check_masked(self.base, self.result, self.mask)


class MaskedStoreOp(AlignedAccess, name="vector.maskedstore"):
    """Write the elements where `mask` is true."""

    base: Operand[MemRefType]
    indices: Operands[IndexType]
    mask: Operand[MaskVector]
    value: Operand[RankedVector]
    syntax = "$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)"
    effects = Effect.WRITE

    def verify(self) -> None:
        self.check_access(self.base, self.indices)
        _check_masked(self.base, self.value, self.mask)


class GatherOp(AlignedAccess, Maskable, name="vector.gather"):
    """Read the elements that lie `indices` past the one at `offsets`, where `mask` is true."""

    base: Operand[MemRefType | TensorType]
    offsets: Operands[IndexType]
    indices: Operand[IndexVector]
    mask: Operand[MaskVector]
    pass_thru: Operand[RankedVector]
    result: Result[RankedVector] = inferred("pass_thru")
    syntax = (
        "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict"
        " `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)"
    )

    def verify(self) -> None:
        self.check_access(self.base, self.offsets)
        _check_masked(self.base, self.result, self.indices, self.mask)

    def own_effects(self) -> Effect:
        return _effect_on(self.base, Effect.READ)

    def expected_mask_type(self) -> VectorType:
        return mask_for(self.indices.type)


class ScatterOp(AlignedAccess, DestinationStyle, name="vector.scatter"):
    """Write the elements that lie `indices` past the one at `offsets`, where `mask` is true."""

    base: Operand[MemRefType | TensorType]
    offsets: Operands[IndexType]
    indices: Operand[IndexVector]
    mask: Operand[MaskVector]
    value: Operand[RankedVector]
    result: OptionalResult[TensorType] = field(default=None, derive=tensors_written)
    syntax = (
        "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $value attr-dict"
        " `:` type($base) `,` type($indices) `,` type($mask) `,` type($value) (`->` type($result)^)?"
    )

    def verify(self) -> None:
        self.check_access(self.base, self.offsets)
        _check_masked(self.base, self.value, self.indices, self.mask)

    def own_effects(self) -> Effect:
        return _effect_on(self.base, Effect.WRITE)

    @property
    def destinations(self) -> Sequence[Value]:
        return (self.base,)


def minor_identity(base: ShapedType, vector: VectorType) -> AffineMap:
    """The permutation map of a transfer that has none written: the vector lies in the innermost dimensions."""
    if not base.rank and vector.shape == (1,):
        return AffineMap(0, 0, (Constant(0),))
    rank = vector.rank - len(extents(base.element))
    if not 0 <= rank <= base.rank:
        raise Invalid(f"expected a permutation_map, since the rank of '{vector}' does not fit in '{base}'")
    return AffineMap.of_dims(base.rank, range(base.rank - rank, base.rank))


def transfer_mask_type(vector: VectorType, map: AffineMap) -> VectorType:
    """A transfer's mask follows the order of the memory's dimensions, and has none for those that are broadcast."""
    check_count("results of the permutation_map", len(map.results), vector.rank)
    pairs = sorted(
        (dim, extent) for dim, extent in zip(map.dim_positions, extents(vector), strict=True) if dim is not None
    )
    return vector_of([extent for _, extent in pairs] or [Extent(1)], ir.i1)


class TransferTail(Directive):
    """The attributes and the two types, from which the defaults and the other types follow."""

    grammar = '[DICTIONARY] ":" TYPE "," TYPE'

    def parse(self, draft: Draft, parsed: Any) -> None:
        is_read = draft.definition.kind is TransferReadOp
        base, vector = parsed[1:] if is_read else parsed[:0:-1]
        if not isinstance(base, MemRefType | TensorType):
            raise Invalid(f"requires memref or ranked tensor type, but got '{base}'")
        if not isinstance(vector, VectorType):
            raise Invalid(f"requires vector type, but got '{vector}'")
        draft.add_attributes(parsed[0])
        map = draft.properties.get("permutation_map") or ir.AffineMapAttr(minor_identity(base, vector))
        if not isinstance(map, ir.AffineMapAttr):
            raise Invalid(f"expected an affine map as permutation_map, but got {map}")
        draft.set(permutation_map=map.map)
        if "in_bounds" not in draft.properties:
            draft.set(in_bounds=(False,) * len(map.map.results))
        draft.set_types(base=base, mask=transfer_mask_type(vector, map.map) if draft.operands.get("mask") else None)
        if is_read:
            draft.set_types(padding=base.element, result=vector)
        else:
            draft.set_types(value=vector, result=base if isinstance(base, TensorType) else None)

    def print(self, op: TransferOp, out: Writer) -> None:
        map, omitted = op.permutation_map, ["operandSegmentSizes"]
        if map.dim_positions == tuple(range(map.dim_count - len(map.results), map.dim_count)):
            omitted.append("permutation_map")
        if not any(op.in_bounds):
            omitted.append("in_bounds")
        values = [op.base, op.vector] if isinstance(op, TransferReadOp) else [op.vector, op.base]
        out.write(f"{out.attributes(op, omit=omitted)} : {out.types(values)}")


class TransferOp(Maskable, Subset):
    """Dimension `i` of the vector runs along the dimension of `base` that result `i` of the map names."""

    permutation_map: Property[AffineMap]
    in_bounds: Property[BoolList]

    if TYPE_CHECKING:  # each op declares these itself, in the order of its operands
        base: Operand[MemRefType | TensorType]
        indices: Operands[IndexType]
        mask: OptionalOperand[MaskVector] = field(default=None)

    @property
    def vector(self) -> Value[VectorType]:
        raise NotImplementedError

    @property
    def whole(self) -> Value[MemRefType | TensorType]:
        return self.base

    @property
    def box(self) -> Box | None:
        """It may reach past the end of `base`."""
        vector, rank = self.vector.type, len(self.indices)
        if vector.scalable or vector.element is not self.base.type.element:
            return None
        sizes = dict(zip(self.permutation_map.dim_positions, vector.static_shape, strict=True))
        return Box(self.indices, [sizes.get(dim, 1) for dim in range(rank)], [1] * rank)

    def expected_mask_type(self) -> VectorType:
        return transfer_mask_type(self.vector.type, self.permutation_map)

    def verify(self) -> None:
        base, vector, map = self.base.type, self.vector.type, self.permutation_map
        check_count(f"indices for '{base}'", len(self.indices), base.rank)
        if "masked" in self.attributes:
            raise Invalid("has the attribute 'masked', which 'in_bounds' has replaced")
        inner = extents(base.element)
        unit = bit_width(scalar_of(base.element)) * (inner[-1].size if inner else 1)
        row = bit_width(vector.element) * prod(vector.shape[-1:])
        if not unit or row % unit:
            raise Invalid(f"expected a row of '{vector}' to hold whole elements of '{base}'")
        check_count("results of the permutation_map", len(map.results), vector.rank - len(inner))
        check_count("symbols in the permutation_map", map.symbol_count, 0)
        check_count("inputs of the permutation_map", map.dim_count, base.rank)
        check_count("entries in in_bounds", len(self.in_bounds), len(map.results))
        dims = [dim for dim in map.dim_positions if dim is not None]
        if len(set(dims)) + map.results.count(Constant(0)) != len(map.results):
            raise Invalid(f"expected each result of the permutation_map to be 0 or another dimension, but found {map}")
        if self.mask is not None:
            if isinstance(base.element, VectorType):
                raise Invalid("does not support masks with vector element type")
            check_type("the mask", self.mask.type, self.expected_mask_type())


class TransferReadOp(TransferOp, name="vector.transfer_read"):
    """Read a vector from a memref or tensor. Elements that are masked off or out of bounds are `padding`."""

    base: Operand[MemRefType | TensorType]
    indices: Operands[IndexType]
    padding: Operand[Type]
    mask: OptionalOperand[MaskVector] = field(default=None)
    result: Result[VectorType]
    syntax = "$base `[` $indices `]` `,` $padding (`,` $mask^)? custom<TransferTail>()"

    @property
    def vector(self) -> Value[VectorType]:
        return self.result

    def verify(self) -> None:
        super().verify()
        check_type("the padding", self.padding.type, self.base.type.element)
        if isinstance(self.padding.type, ir.ComplexType):
            raise Invalid(f"expected padding that a vector can hold, but found '{self.padding.type}'")

    def own_effects(self) -> Effect:
        return _effect_on(self.base, Effect.READ)

    def takes_passthru(self) -> bool:
        return True


class TransferWriteOp(TransferOp, DestinationStyle, name="vector.transfer_write"):
    """Write a vector to a memref or tensor, but for the elements that are masked off or out of bounds."""

    value: Operand[VectorType]
    base: Operand[MemRefType | TensorType]
    indices: Operands[IndexType]
    mask: OptionalOperand[MaskVector] = field(default=None)
    result: OptionalResult[TensorType] = field(default=None, derive=tensors_written)
    syntax = "$value `,` $base `[` $indices `]` (`,` $mask^)? custom<TransferTail>()"

    @property
    def vector(self) -> Value[VectorType]:
        return self.value

    @property
    def destinations(self) -> Sequence[Value]:
        return (self.base,)

    def verify(self) -> None:
        super().verify()
        if None in self.permutation_map.dim_positions:
            raise Invalid(f"should not have broadcast dimensions, but its permutation_map is {self.permutation_map}")
        check_same_types("results", types_of(self.results), "tensors written", _tensors_among(self.base))

    def own_effects(self) -> Effect:
        return _effect_on(self.base, Effect.WRITE)

    def effects_on(self, position: int) -> Effect:
        box, is_masked = self.box, self.mask is not None or self.enclosing_context() is not None
        if box is None or is_masked or position != 1:
            return super().effects_on(position)
        triples = zip(box.offsets, box.sizes, self.base.type.shape, strict=True)
        covers = all(constant_int(at) == 0 and size == extent for at, size, extent in triples)
        return Effect.WRITE if covers else Effect.READ | Effect.WRITE
