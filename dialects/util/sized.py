"""IREE writes the dynamic sizes of a value after its type, as in `tensor<?x4xf32>{%n}`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyopt.decl import Op, Operand, Operands, Pure, Result, Size, Term, Writer, field
from pyopt.diagnostics import Invalid
from pyopt.ir import IndexType, ShapedType, TensorType, Type, Value, types_of

SIZES = '["{" commas{VALUE} "}"]'
"""For a directive's grammar."""


def sizes_syntax(name: str) -> str:
    """For a format: the operands of that field, in braces."""
    return f"(`` `{{` ${name}^ `}}`)?"


def dynamic_count(type: Type) -> int:
    """A type that stands for a tensor has it as its `bound_type`."""
    type = getattr(type, "bound_type", type)
    return type.shape.count(None) if isinstance(type, ShapedType) else 0


def check_size_count(types: Iterable[Type], sizes: Sequence[object], noun: str) -> None:
    if len(sizes) != (expected := sum(map(dynamic_count, types))):
        raise Invalid(f"has {expected} dynamic sizes in its {noun}, but {len(sizes)} values for them")


def shares(types: Iterable[Type], sizes: Iterable[Value]) -> list[list[Value]]:
    """The dynamic sizes that belong to each type."""
    given = iter(sizes)
    return [[next(given) for _ in range(dynamic_count(type))] for type in types]


def all_sizes(type: ShapedType, sizes: Iterable[Value]) -> list[Size]:
    given = iter(sizes)
    return [next(given) if size is None else size for size in type.shape]


def dynamic_shapes(values: Sequence[Value], sizes: Iterable[Value]) -> dict[Value, list[Size]]:
    """All sizes of each value that has a dynamic one."""
    pairs = zip(values, shares(types_of(values), sizes), strict=True)
    return {value: all_sizes(value.type, own) for value, own in pairs if own and isinstance(value.type, ShapedType)}


def format_sizes(sizes: Sequence[Value], out: Writer) -> str:
    return f"{{{out.names(sizes)}}}" if sizes else ""


class SizedResult(Op):
    """Its result is a tensor whose dynamic sizes are the operands `result_dims`."""

    @property
    def result_sizes(self) -> list[Size]:
        type = self.results[0].type
        assert isinstance(type, ShapedType)
        return all_sizes(type, self._result_dims())

    def _result_dims(self) -> list[Value]:
        return [self.operands[position] for position in self.operand_positions("result_dims")]

    def verify(self) -> None:
        check_size_count([self.results[0].type], self._result_dims(), "result type")

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.result_sizes[dim]


class Retyping(SizedResult, Pure):
    """Gives the bits of a tensor, in the same order, as a tensor of another type."""

    source: Operand[TensorType]
    source_dims: Operands[IndexType] = field(default=())
    result_dims: Operands[IndexType] = field(default=())
    result: Result[TensorType]
    syntax = (
        f"$source `:` type($source) {sizes_syntax('source_dims')}"
        f" `->` type($result) {sizes_syntax('result_dims')} attr-dict-with-keyword"
    )

    def verify(self) -> None:
        super().verify()
        check_size_count([self.source.type], self.source_dims, "source type")


class Forwarding(SizedResult, Pure):
    """Gives its tensor back. It only tells the compiler something."""

    source: Operand[TensorType]
    result_dims: Operands[IndexType] = field(default=())
    result: Result[TensorType] = field(type_of="source")
