"""What is done to whole tensors between dispatches. Each op lists the dynamic sizes of all its tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.decl import (
    DestinationStyle,
    Directive,
    Draft,
    Effect,
    Op,
    Operand,
    Operands,
    Property,
    Pure,
    Result,
    Speculatable,
    Writer,
    field,
    inferred,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.util.sized import (
    SIZES,
    Forwarding,
    Retyping,
    SizedResult,
    check_size_count,
    format_sizes,
    shares,
    sizes_syntax,
)
from pyopt.ir import (
    Attribute,
    IndexType,
    ShapedType,
    TensorType,
    Type,
    Value,
    element_type,
    shapes_compatible,
    types_of,
)

_SOURCE = f"`:` type($source) {sizes_syntax('source_dims')}"
_RESULT = f"type($result) {sizes_syntax('result_dims')} attr-dict-with-keyword"
_FORWARDED = f"$source `:` type($source) {sizes_syntax('result_dims')}"
_INDICES = "(`[` $indices^ `]`)?"


def _check_rank(type: TensorType, noun: str, values: Sequence[object]) -> None:
    if len(values) != type.rank:
        raise Invalid(f"expected {type.rank} {noun} for '{type}', but found {len(values)}")


def _check_element(first: TensorType, second: TensorType) -> None:
    if first.element is not second.element:
        raise Invalid(f"requires the same element type, but has '{first}' and '{second}'")


class TensorConstantOp(Speculatable, name="flow.tensor.constant"):
    """A tensor that is known at compile time, and that no pass looks into."""

    value: Property[Attribute]
    result: Result[TensorType] = inferred("value")
    syntax = "attr-dict $value"


class TensorDynamicConstantOp(Speculatable, name="flow.tensor.dynamic_constant"):
    """A constant tensor whose type hides some of its sizes."""

    value: Property[Attribute]
    result: Result[TensorType]
    syntax = "attr-dict $value `->` type($result)"

    def verify(self) -> None:
        given, type = getattr(self.value, "type", None), self.result.type
        if not isinstance(given, ShapedType) or not shapes_compatible(given.shape, type.shape):
            raise Invalid(f"has a result of type '{type}', but a value of type '{given}'")


class Undefined(SizedResult):
    result_dims: Operands[IndexType] = field(default=())
    result: Result[TensorType]
    syntax = f"`:` {_RESULT}"


class TensorEmptyOp(Undefined, Pure, name="flow.tensor.empty"):
    """A tensor whose elements are undefined."""


class TensorAllocaOp(Undefined, name="flow.tensor.alloca"):
    """A tensor whose elements are undefined, with storage of its own."""

    effects = Effect.ALLOCATE


class TensorSplatOp(SizedResult, Pure, name="flow.tensor.splat"):
    """A tensor in which every element is `value`."""

    value: Operand[Type] = field(type_of="result", through=element_type)
    result_dims: Operands[IndexType] = field(default=())
    result: Result[TensorType]
    syntax = f"$value `:` {_RESULT}"


class TensorTieShapeOp(Forwarding, name="flow.tensor.tie_shape"):
    """Give a tensor back, and say what its dynamic sizes are."""

    syntax = f"$source attr-dict `:` type($source) {sizes_syntax('result_dims')}"


class TensorCloneOp(Forwarding, name="flow.tensor.clone"):
    """Give a tensor back, in storage of its own."""

    syntax = f"{_FORWARDED} attr-dict-with-keyword"


class TensorBarrierOp(Forwarding, name="flow.tensor.barrier"):
    """Give a tensor back, and keep it on the device `target`."""

    target: Property[Attribute]
    syntax = f"{_FORWARDED} `on` $target attr-dict-with-keyword"


class TensorTransferOp(Forwarding, name="flow.tensor.transfer"):
    """Give a tensor back, on the device `target`."""

    target: Property[Attribute]
    syntax = f"{_FORWARDED} `to` $target attr-dict-with-keyword"


class TensorBitCastOp(Retyping, name="flow.tensor.bitcast"):
    """The same bits as a tensor of another shape and element type."""


class TensorReshapeOp(Retyping, name="flow.tensor.reshape"):
    """The same elements, in the same order, in another shape."""


class TensorEncodeOp(Retyping, name="flow.tensor.encode"):
    """The same tensor with another encoding."""

    def verify(self) -> None:
        super().verify()
        _check_element(self.source.type, self.result.type)


class TensorLoadOp(Pure, name="flow.tensor.load"):
    """Read one element; with no indices, the first."""

    source: Operand[TensorType]
    source_dims: Operands[IndexType] = field(default=())
    indices: Operands[IndexType] = field(default=())
    result: Result[Type] = inferred("source", element_type)
    syntax = f"$source {_INDICES} {_SOURCE} attr-dict-with-keyword"

    def verify(self) -> None:
        check_size_count([self.source.type], self.source_dims, "source type")
        if self.indices:
            _check_rank(self.source.type, "indices", self.indices)


class TensorStoreOp(SizedResult, Pure, name="flow.tensor.store"):
    """Give `target` with one element replaced."""

    value: Operand[Type] = field(type_of="result", through=element_type)
    target: Operand[TensorType] = field(type_of="result")
    result_dims: Operands[IndexType] = field(default=())
    indices: Operands[IndexType] = field(default=())
    result: Result[TensorType]
    syntax = f"$value `,` $target {_INDICES} `:` {_RESULT}"

    def verify(self) -> None:
        super().verify()
        if self.indices:
            _check_rank(self.target.type, "indices", self.indices)


class TensorSliceOp(SizedResult, Pure, name="flow.tensor.slice"):
    """Give a box of a tensor."""

    source: Operand[TensorType]
    source_dims: Operands[IndexType] = field(default=())
    starts: Operands[IndexType]
    lengths: Operands[IndexType]
    result_dims: Operands[IndexType] = field(default=())
    result: Result[TensorType]
    syntax = f"$source `[` $starts `for` $lengths `]` {_SOURCE} `->` {_RESULT}"

    def verify(self) -> None:
        super().verify()
        check_size_count([self.source.type], self.source_dims, "source type")
        _check_element(self.source.type, self.result.type)
        _check_rank(self.source.type, "start indices", self.starts)
        _check_rank(self.source.type, "lengths", self.lengths)


class TiedToTarget(Directive):
    grammar = '[VALUE "as"]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        if parsed is not None and parsed.name != draft.operands["target"][0].name:
            raise Invalid(f"ties its result to '{parsed.name}', which is not its target")

    def print(self, op: TensorUpdateOp, out: Writer) -> None:
        out.write(f" {out.name(op.target)} as")


class TensorUpdateOp(SizedResult, DestinationStyle, Pure, name="flow.tensor.update"):
    """Give `target` with a box replaced by `source`."""

    target: Operand[TensorType] = field(type_of="result")
    result_dims: Operands[IndexType] = field(default=())
    starts: Operands[IndexType]
    source: Operand[TensorType]
    source_dims: Operands[IndexType] = field(default=())
    result: Result[TensorType]
    syntax = f"$source `,` $target `[` $starts `]` {_SOURCE} `->` custom<TiedToTarget>() {_RESULT}"

    @property
    def destinations(self) -> Sequence[Value]:
        return [self.target]

    @property
    def destination_positions(self) -> range:
        return range(1)

    def verify(self) -> None:
        super().verify()
        check_size_count([self.source.type], self.source_dims, "source type")
        _check_element(self.source.type, self.result.type)
        _check_rank(self.target.type, "start indices", self.starts)


class TracedValues(Directive):
    grammar = f'"[" commas{{(VALUE ":" TYPE {SIZES})}} "]"'

    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.set(
            values=[use for use, _, _ in parsed], value_dims=[size for *_, sizes in parsed for size in sizes or ()]
        )
        draft.set_types(values=[type for _, type, _ in parsed])

    def print(self, op: TensorTraceOp, out: Writer) -> None:
        pairs = zip(op.values, shares(types_of(op.values), op.value_dims), strict=True)
        texts = (f"{out.name(value)} : {out.show(value.type)}{format_sizes(sizes, out)}" for value, sizes in pairs)
        out.write(f" [{', '.join(texts)}]")


class TensorTraceOp(Op, name="flow.tensor.trace"):
    """Show tensors to someone who debugs the program. The interpreter shows nothing."""

    key: Property[str]
    values: Operands[TensorType]
    value_dims: Operands[IndexType] = field(default=())
    syntax = "$key `=` custom<TracedValues>() attr-dict-with-keyword"

    def verify(self) -> None:
        check_size_count(types_of(self.values), self.value_dims, "operand types")
