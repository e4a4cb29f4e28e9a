"""A `!hal.buffer_view` is memory with a shape and an element type, which only the running program knows."""

from __future__ import annotations

from typing import Annotated, Any

from pyopt.decl import (
    Directive,
    Draft,
    Effect,
    Flag,
    IndexInt,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Pure,
    Result,
    Results,
    Writer,
    field,
    inferred,
)
from pyopt.decl.constraints import exactly
from pyopt.dialects.util.sized import SizedResult, check_size_count, sizes_syntax
from pyopt.ir import Attribute, IndexType, OpaqueType, TensorType, Type

Fence = Annotated[Type, exactly(OpaqueType("!hal.fence"))]
_AFFINITY = "(`on` `(` $affinity^ `)`)?"
_WAIT = "(`wait` `(` $wait_fence^ `)` `=` `` `>`)?"
_VIEW = "`<` $view `:` type($view) `>`"


class ViewedAs(Directive):
    """`custom<ViewedAs>($encoding, $tensor)`: the type that the outside sees, then `as` the tensor's if it differs."""

    grammar = 'TYPE ["as" TYPE]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        encoding, tensor = self.fields
        encoding.store(draft, parsed[0])
        draft.types[tensor.name] = [parsed[1] or parsed[0]]

    def print(self, op: Any, out: Writer) -> None:
        encoding, tensor = (getattr(op, field.name) for field in self.fields)
        out.write(f" {out.show(encoding)}" + ("" if encoding is tensor.type else f" as {out.show(tensor.type)}"))


class TensorImportOp(SizedResult, name="hal.tensor.import"):
    """Give the contents of a buffer view as a tensor."""

    source: Operand[Type]
    result_dims: Operands[IndexType] = field(default=())
    wait_fence: OptionalOperand[Fence] = field(default=None)
    byte_offset: OptionalOperand[IndexType] = field(default=None)
    target_encoding: Property[Type]
    consume: Property[Flag] = field(default=False)
    label: Property[str | None] = field(default=None, name="name")
    affinity: Property[Attribute | None] = field(default=None)
    result: Result[TensorType]
    syntax = (
        f"{_AFFINITY} {_WAIT} (`consume` $consume^)? $source"
        " (`offset` `(` $byte_offset^ `)`)? ($label^)? `:` type($source) `->`"
        f" custom<ViewedAs>($target_encoding, $result) {sizes_syntax('result_dims')} attr-dict"
    )

    def own_effects(self) -> Effect:
        return Effect.ANY if self.wait_fence or self.consume else Effect.READ


class TensorExportOp(Pure, name="hal.tensor.export"):
    """Give a buffer view that holds a tensor."""

    source: Operand[TensorType]
    source_dims: Operands[IndexType] = field(default=())
    source_encoding: Property[Type]
    label: Property[str | None] = field(default=None, name="name")
    affinity: Property[Attribute | None] = field(default=None)
    result: Result[Type]
    syntax = (
        f"{_AFFINITY} $source ($label^)? `:` custom<ViewedAs>($source_encoding, $source)"
        f" {sizes_syntax('source_dims')} `->` type($result) attr-dict"
    )

    def verify(self) -> None:
        check_size_count([self.source.type], self.source_dims, "source type")


class TensorAliasOp(SizedResult, name="hal.tensor.alias"):
    """Give a tensor back, and keep it in `storage`."""

    source: Operand[TensorType]
    result_dims: Operands[IndexType] = field(default=())
    storage: Operand[Type]
    wait_fence: OptionalOperand[Fence] = field(default=None)
    affinity: Property[Attribute | None] = field(default=None)
    result: Result[TensorType] = field(type_of="source")
    syntax = (
        f"{_AFFINITY} {_WAIT} $source `:` type($source) {sizes_syntax('result_dims')}"
        " `to` $storage `:` type($storage) attr-dict"
    )


class TensorBarrierOp(Op, name="hal.tensor.barrier"):
    """Give tensors back, and signal a fence once they are all computed."""

    sources: Operands[TensorType]
    signal_fence: Operand[Fence]
    outputs: Results[TensorType] = inferred("sources")
    syntax = (
        "`join` `` `(` $sources `:` type($sources) `)` `=` `` `>` $signal_fence `:` type($signal_fence)"
        " attr-dict-with-keyword"
    )


class BufferViewDimOp(Pure, name="hal.buffer_view.dim"):
    """Give the size of one dimension of a buffer view."""

    view: Operand[Type]
    dimension: Property[IndexInt] = field(name="index")
    result: Result[IndexType]
    syntax = f"{_VIEW} `` `[` $dimension `]` `:` type($result) attr-dict-with-keyword"


class BufferViewRankOp(Pure, name="hal.buffer_view.rank"):
    """Give the number of dimensions of a buffer view."""

    view: Operand[Type]
    result: Result[IndexType]
    syntax = f"{_VIEW} `:` type($result) attr-dict-with-keyword"
