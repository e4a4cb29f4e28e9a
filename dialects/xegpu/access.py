"""What the ops that touch memory share."""

from __future__ import annotations

from typing import ClassVar

from pyopt.decl import Directive, Draft, Op, Property, Writer, field
from pyopt.diagnostics import Invalid
from pyopt.dialects.xegpu.attributes import AnyLayout, CachePolicyAttr
from pyopt.ir import Operation, Type

PROPERTIES = "custom<Gap>() prop-dict attr-dict"
WRITE_HINTS = ("cached", "uncached", "write_back", "write_through")


class OperandTypes(Directive):
    """The types of all operands, in one list."""

    grammar = "some{TYPE}"

    def parse(self, draft: Draft, parsed: list[Type]) -> None:
        counts = {operand.name: len(draft.operands.get(operand.name, ())) for operand in draft.definition.operands}
        if len(parsed) != sum(counts.values()):
            raise Invalid(f"has {sum(counts.values())} operands, but {len(parsed)} types")
        for name, count in counts.items():
            draft.types[name], parsed = parsed[:count], parsed[count:]

    def print(self, op: Operation, out: Writer) -> None:
        out.write(f" {out.types(op.operands)}")


class Gap(Directive):
    """The space before `prop-dict`, which this dialect prints even if no property follows it."""

    def parse(self, draft: Draft, parsed: None) -> None:
        pass

    def print(self, op: Operation, out: Writer) -> None:
        if op.properties.entries.keys() <= {"const_offsets"}:
            out.write(" ")


class CachedAccess(Op):
    """Reaches memory through three levels of cache, and may say how its data is dealt to lanes."""

    l1_hint: Property[CachePolicyAttr | None] = field(default=None)
    l2_hint: Property[CachePolicyAttr | None] = field(default=None)
    l3_hint: Property[CachePolicyAttr | None] = field(default=None)
    layout: Property[AnyLayout | None] = field(default=None)
    allowed_hints: ClassVar[tuple[str, ...]] = ("cached", "uncached", "streaming", "read_invalidate")

    def verify(self) -> None:
        for level, hint in enumerate((self.l1_hint, self.l2_hint, self.l3_hint), 1):
            if hint is not None and hint.value not in self.allowed_hints:
                raise Invalid(
                    f"invalid l{level}_hint: expected one of {', '.join(self.allowed_hints)}, but got {hint.value}"
                )


def check_element(found: Type, described: Type) -> None:
    if found is not described:
        raise Invalid(f"expects the same element type as its descriptor, {described}, but got {found}")
