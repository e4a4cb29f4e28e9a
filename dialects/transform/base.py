"""What the steps of a schedule share, and their irregular syntax."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from pyopt import ir
from pyopt.decl import Directive, Draft, Op, Operand, Results, Use, Writer, field
from pyopt.diagnostics import Invalid
from pyopt.ir import Operation, Type, Value

DYNAMIC = -(1 << 63)
"""In a list of numbers, it stands for the next handle."""
SIGNATURE = "attr-dict `:` functional-type(operands, results)"
TARGET_TYPE = "attr-dict `:` type($target)"


class Step(Op):
    """An op of a schedule."""

    edits: ClassVar[bool] = False
    """Whether it changes the payload itself. Such a step is a stage, like a pass."""
    consumes: ClassVar[bool] = False
    """Whether it uses up its first operand, and so each handle to those ops or to any inside them."""
    result_count: ClassVar[int | None] = None

    def verify(self) -> None:
        if self.result_count not in (None, len(self.results)):
            raise Invalid(f"expected {self.result_count} results, but found {len(self.results)}")


class Query(Step):
    """Gives a handle to what it finds from each of its targets."""

    target: Operand[Type]
    outputs: Results[Type]
    result_count = 1


class Edit(Step):
    """Changes its targets, or what is inside them, and leaves its handle valid."""

    target: Operand[Type]
    edits = True


class Replacement(Edit):
    """Uses up its target, and gives handles to what it has made."""

    outputs: Results[Type] = field(default=())
    syntax = f"$target {SIGNATURE}"
    consumes = True
    result_count: ClassVar[int | None] = 1


class Entry(NamedTuple):
    """An item of a `SizeHandles` list."""

    size: int | Value
    is_scalable: bool = False


def entries(handles: Sequence[Value], numbers: Sequence[int], scalable: ir.Attribute | None = None) -> list[Entry]:
    if numbers.count(DYNAMIC) != len(handles):
        raise Invalid(f"expected {numbers.count(DYNAMIC)} handles for its sizes, but found {len(handles)}")
    rest, flags = iter(handles), scalable.values if isinstance(scalable, ir.DenseArrayAttr) else ()
    return [Entry(next(rest) if each == DYNAMIC else each, any(flags[at:][:1])) for at, each in enumerate(numbers)]


class SizeHandles(Directive):
    """`custom<SizeHandles>($handles, $numbers[, $scalable])`: `[4, %h, [8]]`, where brackets mean "times vscale"."""

    is_spaced = True
    grammar = '"[" commas{(VALUE | INTEGER | ("[") (VALUE | INTEGER) "]")} "]"'

    def parse(self, draft: Draft, parsed: Any) -> None:
        scalable = [not isinstance(each, int | Use) for each in parsed]
        sizes = [each[1] if flag else each for each, flag in zip(parsed, scalable, strict=True)]
        handles, numbers, *flags = self.fields
        draft.operands[handles.name] = [each for each in sizes if isinstance(each, Use)]
        numbers.store(draft, tuple(DYNAMIC if isinstance(each, Use) else each for each in sizes))
        if flags:
            flags[0].store(draft, ir.DenseArrayAttr(ir.i1, tuple(scalable)))
        elif any(scalable):
            raise Invalid("takes no scalable sizes")

    def print(self, op: Operation, out: Writer) -> None:
        listed = entries(*(getattr(op, each.name) for each in self.fields[:3]))
        texts = (f"[{out.sizes([size])}]" if is_scalable else out.sizes([size]) for size, is_scalable in listed)
        out.write(f"[{', '.join(texts)}]")


class PackedSizeHandles(Directive):
    """`custom<PackedSizeHandles>($handles, $numbers, $packed)`: such a list, or `*(%h)` for one handle to it all."""

    is_spaced = True
    grammar = f'({SizeHandles.grammar} | "*" "(" VALUE ")")'

    def parse(self, draft: Draft, parsed: Any) -> None:
        if isinstance(parsed, Use):
            draft.operands[self.fields[2].name] = [parsed]
        else:
            SizeHandles(*self.fields[:2]).parse(draft, parsed)

    def print(self, op: Operation, out: Writer) -> None:
        if (packed := getattr(op, self.fields[2].name)) is not None:
            out.write(f"*({out.name(packed)})")
        else:
            SizeHandles(*self.fields[:2]).print(op, out)
