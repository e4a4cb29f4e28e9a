"""Ops that allocate, read, write and inspect buffers."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    AnyMemRef,
    Box,
    Constants,
    Constraint,
    Directive,
    Draft,
    Effect,
    Flag,
    Folded,
    Measurement,
    Op,
    Operand,
    Operands,
    Property,
    Result,
    Results,
    SignlessInteger,
    Speculatable,
    Subset,
    SymbolName,
    SymbolRef,
    Symbols,
    SymbolUser,
    Term,
    ViewLike,
    Writer,
    check_same_types,
    field,
    inferred,
    listed_size,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.arith.attributes import AtomicKind
from pyopt.ir import Attribute, FloatType, IndexType, MemRefType, Type, Value, element_type, types_of

StridedMemRef = Annotated[
    MemRefType, Constraint("strided memref", lambda type: isinstance(type, MemRefType) and type.strided is not None)
]


def check_alignment(alignment: int | None) -> None:
    if alignment is not None and (alignment <= 0 or alignment & (alignment - 1)):
        raise Invalid(f"alignment must be a power of 2, but is {alignment}")


def check_same_shape_and_element(first: Type, second: Type) -> None:
    if element_type(first) is not element_type(second):
        raise Invalid(f"requires the same element type, but has '{first}' and '{second}'")
    shapes = [type.shape for type in (first, second) if isinstance(type, ir.ShapedType)]
    if shapes and not ir.shapes_compatible(shapes[0], shapes[-1]):
        raise Invalid(f"requires the same shape, but has '{first}' and '{second}'")


def check_dynamic_sizes(sizes: Sequence[Value], type: ir.ShapedType) -> None:
    if len(sizes) != (expected := type.shape.count(None)):
        raise Invalid(f"expected {expected} dynamic sizes for '{type}', but found {len(sizes)}")


class AllocLike(Op):
    dynamic_sizes: Operands[IndexType]
    symbol_operands: Operands[IndexType] = field(default=())
    alignment: Property[int | None] = field(default=None)
    memref: Result[MemRefType]
    syntax = "`(` $dynamic_sizes `)` (`` `[` $symbol_operands^ `]`)? attr-dict `:` type($memref)"
    effects = Effect.ALLOCATE

    def result_names(self) -> Sequence[str]:
        return [self.name.removeprefix("memref.")]

    def verify(self) -> None:
        check_alignment(self.alignment)
        check_dynamic_sizes(self.dynamic_sizes, self.memref.type)
        layout, expected = self.memref.type.layout, 0
        if isinstance(layout, ir.AffineMapAttr):
            expected = layout.map.symbol_count
        elif isinstance(layout, ir.StridedLayout):
            expected = (layout.offset, *layout.strides).count(None)
        if len(self.symbol_operands) != expected:
            raise Invalid(f"expected {expected} symbol operands for its layout, but found {len(self.symbol_operands)}")

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return listed_size(self.memref.type.shape, self.dynamic_sizes, dim)


class AllocOp(AllocLike, name="memref.alloc"):
    """Allocate a buffer on the heap. Its contents are undefined."""


class AllocaOp(AllocLike, name="memref.alloca"):
    """Allocate a buffer on the stack, until the enclosing function or loop step ends."""

    def verify(self) -> None:
        if all(outer.name == "builtin.module" for outer in self.ancestors()):
            raise Invalid("must be inside a function or another op that frees its stack buffers")
        super().verify()


class DeallocOp(Op, name="memref.dealloc"):
    """Free a buffer that `memref.alloc` made."""

    memref: Operand[AnyMemRef]
    syntax = "$memref attr-dict `:` type($memref)"
    effects = Effect.FREE


class CopyOp(Op, name="memref.copy"):
    """Copy every element of `source` to `target`, whose layout may differ."""

    source: Operand[AnyMemRef]
    target: Operand[AnyMemRef]
    syntax = "$source `,` $target attr-dict `:` type($source) `to` type($target)"
    effects = Effect.READ | Effect.WRITE

    def verify(self) -> None:
        check_same_shape_and_element(self.source.type, self.target.type)

    def effects_on(self, position: int) -> Effect:
        return Effect.WRITE if position else Effect.READ


def _check_indices(memref: Value[MemRefType], indices: Sequence[Value]) -> None:
    if len(indices) != memref.type.rank:
        raise Invalid(f"expected {memref.type.rank} indices for '{memref.type}', but found {len(indices)}")


class LoadOp(Subset, name="memref.load"):
    """Read one element."""

    memref: Operand[MemRefType]
    indices: Operands[IndexType]
    nontemporal: Property[bool] = field(default=False, stored=False)
    alignment: Property[int | None] = field(default=None)
    result: Result[Type] = inferred("memref", element_type)
    syntax = "$memref `[` $indices `]` attr-dict `:` type($memref)"
    effects = Effect.READ

    def verify(self) -> None:
        check_alignment(self.alignment)
        _check_indices(self.memref, self.indices)

    @property
    def whole(self) -> Value[MemRefType]:
        return self.memref

    @property
    def box(self) -> Box:
        return Box.of_element(self.indices)


class StoreOp(Subset, name="memref.store"):
    """Write one element."""

    value: Operand[Type] = field(type_of="memref", through=element_type)
    memref: Operand[MemRefType]
    indices: Operands[IndexType]
    nontemporal: Property[bool] = field(default=False, stored=False)
    alignment: Property[int | None] = field(default=None)
    syntax = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"
    effects = Effect.WRITE

    def verify(self) -> None:
        check_alignment(self.alignment)
        _check_indices(self.memref, self.indices)

    @property
    def whole(self) -> Value[MemRefType]:
        return self.memref

    @property
    def box(self) -> Box:
        return Box.of_element(self.indices)


class AtomicRMWOp(Op, name="memref.atomic_rmw"):
    """Combine `value` into one element in a single step, and give the element's old value."""

    kind: Property[AtomicKind]
    value: Operand[SignlessInteger | FloatType] = field(type_of="memref", through=element_type)
    memref: Operand[MemRefType]
    indices: Operands[IndexType]
    result: Result[Type] = inferred("value")
    syntax = (
        "$kind $value `,` $memref `[` $indices `]` attr-dict"
        " `:` `(` type($value) `,` type($memref) `)` `->` type($result)"
    )
    effects = Effect.READ | Effect.WRITE

    def verify(self) -> None:
        _check_indices(self.memref, self.indices)
        wants_float = self.kind.endswith("f")
        if self.kind != "assign" and wants_float != isinstance(self.value.type, FloatType):
            expected = "a floating-point" if wants_float else "an integer"
            raise Invalid(f"with kind '{self.kind}' expects {expected} type, but got '{self.value.type}'")


class DimOp(Measurement, name="memref.dim"):
    """Give the size of one dimension."""

    source: Operand[AnyMemRef]
    index: Operand[IndexType]
    result: Result[IndexType] = inferred(ssa_name="dim")
    syntax = "attr-dict $source `,` $index `:` type($source)"

    def verify(self) -> None:
        if isinstance(self.source.type, MemRefType) and not self.source.type.rank:
            raise Invalid(f"expected a memref with at least one dimension, but got '{self.source.type}'")


class RankOp(Speculatable, name="memref.rank"):
    """Give the number of dimensions."""

    memref: Operand[AnyMemRef]
    result: Result[IndexType] = inferred()
    syntax = "$memref attr-dict `:` type($memref)"

    def fold(self, constants: Constants) -> Folded | None:
        type = self.memref.type
        return ir.IntegerAttr(type.rank, ir.index) if isinstance(type, MemRefType) else None


class ExtractAlignedPointerAsIndexOp(Speculatable, name="memref.extract_aligned_pointer_as_index"):
    """Give the address of the underlying buffer, without the view's offset."""

    source: Operand[AnyMemRef]
    aligned_pointer: Result[IndexType] = inferred(ssa_name="intptr")
    syntax = "$source `:` type($source) `->` type($aligned_pointer) attr-dict"


class MetadataTypes(Directive):
    grammar = '"->" some{TYPE}'

    def parse(self, draft: Draft, parsed: list[Type]) -> None:
        draft.types.update(base_buffer=parsed[:1], offset=parsed[1:2], sizes=parsed[2:], strides=())

    def print(self, op: Op, out: Writer) -> None:
        out.write(f" -> {out.types(op.results)}")


class ExtractStridedMetadataOp(ViewLike, Speculatable, name="memref.extract_strided_metadata"):
    """Take a view apart into its buffer, its offset, its sizes and its strides."""

    source: Operand[StridedMemRef]
    base_buffer: Result[MemRefType] = field(ssa_name="base_buffer")
    offset: Result[IndexType] = field(ssa_name="offset")
    sizes: Results[IndexType] = field(ssa_name="sizes")
    strides: Results[IndexType] = field(ssa_name="strides")
    syntax = "$source `:` type($source) custom<MetadataTypes>() attr-dict"

    def verify(self) -> None:
        type = self.source.type
        expected = [type.replaced(shape=(), layout=None), *[ir.index] * (1 + 2 * type.rank)]
        check_same_types("results", types_of(self.results), "parts of its source", expected)


def tensor_type_of(type: MemRefType) -> ir.TensorType:
    return ir.TensorType(type.shape, type.element)


class TypeAndInitialValue(Directive):
    grammar = 'TYPE ["=" ("uninitialized" | UNTYPED_ELEMENTS)]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        type, value = parsed
        if not isinstance(type, MemRefType) or not type.is_static:
            raise Invalid(f"type should be a memref of static shape, but got '{type}'")
        initial = ir.UNIT if value == "uninitialized" else value and value(tensor_type_of(type))
        draft.set(type=type, initial_value=initial)

    def print(self, op: GlobalOp, out: Writer) -> None:
        out.write(f" {out.show(op.type)}")
        if (value := op.initial_value) is not None:
            out.write(" = uninitialized" if value is ir.UNIT else f" = {out.show(value).rpartition('> : ')[0]}>")


class GlobalOp(Op, name="memref.global"):
    """Define a named buffer, or, with no initial value, declare one that is defined elsewhere."""

    sym_name: Property[SymbolName]
    sym_visibility: Property[str | None] = field(default=None)
    type: Property[MemRefType]
    initial_value: Property[Attribute | None] = field(default=None)
    constant: Property[Flag] = field(default=False)
    alignment: Property[int | None] = field(default=None)
    syntax = (
        "($sym_visibility^)? (`constant` $constant^)? $sym_name `:`"
        " custom<TypeAndInitialValue>($type, $initial_value) attr-dict"
    )

    def verify(self) -> None:
        check_alignment(self.alignment)
        if not self.type.is_static:
            raise Invalid(f"type should be a memref of static shape, but got '{self.type}'")
        if self.initial_value not in (None, ir.UNIT):
            found = getattr(self.initial_value, "type", None)
            if not isinstance(found, ir.ShapedType):
                raise Invalid(f"initial value should be a unit or elements attribute, but got {self.initial_value}")
            if (found.shape, found.element) != (self.type.shape, self.type.element):
                raise Invalid(f"initial value expected to be of type '{tensor_type_of(self.type)}', but is '{found}'")


class GetGlobalOp(Speculatable, SymbolUser, name="memref.get_global"):
    """Give the buffer that a `memref.global` names."""

    global_name: Property[SymbolRef] = field(name="name")
    result: Result[MemRefType]
    syntax = "$global_name `:` type($result) attr-dict"

    def verify_symbols(self, symbols: Symbols) -> None:
        target = symbols.lookup(self, self.global_name)
        if not isinstance(target, GlobalOp):
            raise Invalid(f"'{self.global_name}' does not reference a valid global memref")
        if target.type is not self.result.type:
            raise Invalid(f"has type '{self.result.type}', but the global @{self.global_name} has type '{target.type}'")

    def storage_of(self, value: Value) -> Hashable | None:
        return self.global_name
