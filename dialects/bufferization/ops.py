"""Ops that turn tensors into buffers and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.decl import (
    AnyMemRef,
    AnyTensor,
    Constants,
    DestinationStyle,
    Directive,
    Draft,
    Effect,
    Flag,
    Folded,
    I1Type,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    OptionalResult,
    Property,
    Pure,
    Result,
    Results,
    TensorOrigin,
    Term,
    Writer,
    check_same_types,
    field,
    inferred,
    listed_size,
)
from pyopt.decl.interfaces import tensors_written
from pyopt.diagnostics import Invalid
from pyopt.dialects import memref
from pyopt.ir import Attribute, IndexType, TensorType, Value, i1, types_of

_TYPED_LIST = '"(" some{VALUE} ":" some{TYPE} ")"'


class AllocTensorOp(TensorOrigin, name="bufferization.alloc_tensor"):
    """Give a tensor that gets a buffer of its own: a copy of `copy`, or else undefined."""

    dynamic_sizes: Operands[IndexType]
    copy: OptionalOperand[AnyTensor] = field(default=None, type_of="result")
    size_hint: OptionalOperand[IndexType] = field(default=None)
    memory_space: Property[Attribute | None] = field(default=None)
    result: Result[TensorType]
    syntax = (
        "`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)?"
        " attr-dict `:` type($result)"
    )
    effects = Effect.ALLOCATE

    def verify(self) -> None:
        if self.copy is None:
            memref.check_dynamic_sizes(self.dynamic_sizes, self.result.type)
        elif self.dynamic_sizes:
            raise Invalid(f"expected no dynamic sizes when copying a tensor, but found {len(self.dynamic_sizes)}")

    @property
    def is_undefined(self) -> bool:
        return self.copy is None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return listed_size(self.result.type.shape, self.dynamic_sizes, dim) if self.copy is None else (self.copy, dim)


class CloneOp(Op, name="bufferization.clone"):
    """Give a new buffer with the same contents."""

    input: Operand[AnyMemRef]
    output: Result[AnyMemRef]
    syntax = "$input attr-dict `:` type($input) `to` type($output)"
    effects = Effect.READ | Effect.ALLOCATE


class Deallocated(Directive):
    """`(%m : type) if (%condition) retain (%r : type)`, of which either half may be left out."""

    grammar = f'[({_TYPED_LIST}) "if" "(" commas{{VALUE}} ")"] ["retain" {_TYPED_LIST}]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        ((memrefs, types), conditions), (retained, retained_types) = parsed[0] or (((), ()), ()), parsed[1] or ((), ())
        draft.set(memrefs=memrefs, conditions=conditions, retained=retained)
        draft.set_types(memrefs=types, retained=retained_types)

    def print(self, op: DeallocOp, out: Writer) -> None:
        if op.memrefs:
            out.write(f" ({out.names(op.memrefs)} : {out.types(op.memrefs)}) if ({out.names(op.conditions)})")
        if op.retained:
            out.write(f" retain ({out.names(op.retained)} : {out.types(op.retained)})")


class DeallocOp(Op, name="bufferization.dealloc"):
    """Free each buffer whose condition holds, once, unless it is retained. Say which retained ones were spared."""

    memrefs: Operands[AnyMemRef] = field(default=())
    conditions: Operands[I1Type] = field(default=())
    retained: Operands[AnyMemRef] = field(default=())
    updated_conditions: Results[I1Type] = inferred("retained", lambda type: i1)
    syntax = "custom<Deallocated>() attr-dict"
    effects = Effect.FREE

    def effects_on(self, position: int) -> Effect:
        return Effect.FREE if position in self.operand_positions("memrefs") else Effect.NONE

    def verify(self) -> None:
        if len(self.memrefs) != len(self.conditions):
            raise Invalid(f"has {len(self.memrefs)} memrefs, but {len(self.conditions)} conditions")


class MaterializeInDestinationOp(DestinationStyle, name="bufferization.materialize_in_destination"):
    """Make the data of `source` end up in the buffer of `dest`."""

    source: Operand[AnyTensor]
    dest: Operand[AnyTensor | AnyMemRef]
    restrict: Property[Flag] = field(default=False)
    writable: Property[Flag] = field(default=False)
    result: OptionalResult[AnyTensor] = field(default=None, derive=tensors_written)
    syntax = (
        "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict"
        " `:` functional-type(operands, results)"
    )

    @property
    def destinations(self) -> Sequence[Value]:
        return [self.dest]

    def own_effects(self) -> Effect:
        return Effect.NONE if self.results else Effect.WRITE

    def verify(self) -> None:
        memref.check_same_shape_and_element(self.source.type, self.dest.type)
        to_buffer = isinstance(self.dest.type, AnyMemRef)
        check_same_types(
            "results", types_of(self.results), "tensor destinations", [] if to_buffer else [self.dest.type]
        )
        if isinstance(self.source.type, TensorType) != hasattr(self.dest.type, "shape"):
            raise Invalid(f"cannot mix ranked and unranked types, but has '{self.source.type}' and '{self.dest.type}'")
        if self.restrict and not to_buffer:
            raise Invalid("'restrict' is valid only for a memref destination")
        if self.writable != to_buffer:
            raise Invalid("'writable' must be given if and only if the destination is a memref")

    def effects_on(self, position: int) -> Effect:
        return Effect.WRITE if position else Effect.READ

    def may_overwrite(self, read: int, written: int) -> bool:
        return True


class ToTensorOp(TensorOrigin, name="bufferization.to_tensor"):
    """Give the present contents of a buffer as a tensor."""

    buffer: Operand[AnyMemRef]
    restrict: Property[Flag] = field(default=False)
    writable: Property[Flag] = field(default=False)
    result: Result[AnyTensor]
    syntax = "$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict `:` type($buffer) `to` type($result)"
    effects = Effect.READ

    def verify(self) -> None:
        _check_counterparts(self.result, self.buffer)

    def fold(self, constants: Constants) -> Folded | None:
        # Any op between the two might write to the buffer.
        origin = self.buffer.producer
        if isinstance(origin, ToBufferOp) and origin.next is self and origin.tensor.type is self.result.type:
            return origin.tensor
        return None

    @property
    def source_buffer(self) -> Value:
        return self.buffer

    @property
    def lends_buffer(self) -> bool:
        return self.restrict and self.writable


class ToBufferOp(Pure, name="bufferization.to_buffer"):
    """Give the buffer that holds a tensor."""

    tensor: Operand[AnyTensor]
    read_only: Property[Flag] = field(default=False)
    buffer: Result[AnyMemRef]
    syntax = "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($buffer)"

    def verify(self) -> None:
        _check_counterparts(self.tensor, self.buffer)

    def effects_on(self, position: int) -> Effect:
        return Effect.READ if self.read_only else Effect.READ | Effect.WRITE

    def aliased_operands(self, result: Value) -> Sequence[int]:
        return (0,)


def _check_counterparts(tensor: Value, buffer: Value) -> None:
    memref.check_same_shape_and_element(tensor.type, buffer.type)
    if getattr(tensor.type, "shape", None) != getattr(buffer.type, "shape", None):
        raise Invalid(f"requires a tensor and a buffer of one shape, but has '{tensor.type}' and '{buffer.type}'")
