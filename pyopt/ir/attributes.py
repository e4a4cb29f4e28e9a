"""The builtin attributes, except dense elements and locations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from pyopt.index.affine import AffineExpr, AffineMap, AffineSet, Binary, Constant, Dim
from pyopt.ir.base import Attribute, Formatter, Type, bare_or_quoted, quote
from pyopt.ir.types import FloatType, IndexType, IntegerType, MemRefLayout, StridedLayout, f64, i1, i64


def wrap_integer(value: int, type: IntegerType | IndexType) -> int:
    """`value` as `type` holds it: signed, except for `i1` and the `ui` types."""
    span = 1 << type.width
    if type is i1 or (isinstance(type, IntegerType) and type.signedness == "u"):
        return int(value) % span
    return (int(value) + span // 2) % span - span // 2


def format_integer(value: int, type: Type) -> str:
    return ("true" if value else "false") if type is i1 else str(value)


class IntegerAttr(Attribute):
    """The constructor wraps `value` to the width of `type`."""

    value: int
    type: IntegerType | IndexType = i64

    @classmethod
    def normalize(cls, *parameters: Any) -> tuple[Any, ...]:
        return wrap_integer(*parameters), parameters[1]

    @cached_property
    def unsigned(self) -> int:
        return self.value % (1 << self.type.width)

    @cached_property
    def signed(self) -> int:
        span = 1 << self.type.width
        return (self.value + span // 2) % span - span // 2

    def format(self, show: Formatter) -> str:
        return format_integer(self.value, i1) if self.type is i1 else f"{self.value} : {show(self.type)}"

    def format_short(self, show: Formatter) -> str:
        return str(self.value) if self.type is i64 else show(self)


class FloatAttr(Attribute):
    """Held as bits, so that -0.0 and each NaN stay what they are. Make one with `FloatAttr.of`."""

    bits: int
    type: FloatType

    @staticmethod
    def of(value: float, type: FloatType) -> FloatAttr:
        return FloatAttr(type.encoding.encode(value), type)

    @cached_property
    def value(self) -> float:
        return self.type.encoding.decode(self.bits)

    def format(self, show: Formatter) -> str:
        return f"{self.type.encoding.format(self.bits)} : {show(self.type)}"

    def format_short(self, show: Formatter) -> str:
        text = show(self)
        return text.removesuffix(" : f64") if self.type is f64 and "x" not in text else text


class StringAttr(Attribute):
    value: str
    type: Type | None = None

    def format(self, show: Formatter) -> str:
        return quote(self.value) + ("" if self.type is None else f" : {show(self.type)}")


class UnitAttr(Attribute):
    def format(self, show: Formatter) -> str:
        return "unit"


class SymbolRefAttr(Attribute):
    """`@a`, or `@a::@b` for a symbol inside another."""

    path: tuple[str, ...]

    def format(self, show: Formatter) -> str:
        return "::".join(f"@{bare_or_quoted(name)}" for name in self.path)


class ArrayAttr(Attribute):
    elements: tuple[Attribute, ...]

    def format(self, show: Formatter) -> str:
        return f"[{', '.join([element.format_short(show) for element in self.elements])}]"


class DenseArrayAttr(Attribute):
    """`array<i64: 1, 2>`. Floats are held as their bits."""

    element: IntegerType | FloatType
    values: tuple[int, ...]

    def format(self, show: Formatter) -> str:
        if isinstance(self.element, FloatType):
            texts = list(map(self.element.encoding.format, self.values))
        else:
            texts = [format_integer(value, self.element) for value in self.values]
        return f"array<{show(self.element)}{': ' if texts else ''}{', '.join(texts)}>"


class DictionaryAttr(Attribute, large=True):
    """Make one with `DictionaryAttr.of`, which sorts the items."""

    items: tuple[tuple[str, Attribute], ...]

    @staticmethod
    def of(entries: Mapping[str, Attribute]) -> DictionaryAttr:
        return DictionaryAttr(tuple(sorted(entries.items()))) if entries else NO_ATTRIBUTES

    if TYPE_CHECKING:

        @property
        def entries(self) -> Mapping[str, Attribute]: ...

        @property
        def memo(self) -> dict[Any, Any]:
            """What has been worked out about ops with these properties. It is freed with them."""

    def verify(self) -> None:
        # Plain attributes, since reading them is on every hot path.
        vars(self).update(entries=dict(self.items), memo={})

    def get(self, name: str) -> Attribute | None:
        return self.entries.get(name)

    def __contains__(self, name: str) -> bool:
        return name in self.entries

    def updated(self, changes: Mapping[str, Attribute | None]) -> DictionaryAttr:
        """A dictionary with these entries set, or removed where the value is None."""
        merged = {**self.entries, **changes}
        return DictionaryAttr.of({name: value for name, value in merged.items() if value is not None})

    def format(self, show: Formatter) -> str:
        return format_entries(self.items, show)


def format_entries(items: Iterable[tuple[str, Attribute]], show: Formatter) -> str:
    parts = [bare_or_quoted(name) + ("" if value is UNIT else f" = {show(value)}") for name, value in items]
    return f"{{{', '.join(parts)}}}"


class AffineMapAttr(MemRefLayout):
    map: AffineMap
    alias_prefix: ClassVar[str] = "map"

    @property
    def rank(self) -> int:
        return self.map.dim_count

    @property
    def is_default(self) -> bool:
        return self.map.is_identity

    def as_strided(self) -> StridedLayout | None:
        if len(self.map.results) != 1:
            return None
        # The last slot is the offset. A term that involves a symbol makes its slot dynamic.
        slots: list[int | None] = [0] * (self.rank + 1)
        terms: list[tuple[AffineExpr, AffineExpr]] = [(self.map.results[0], Constant(1))]
        while terms:
            term, factor = terms.pop()
            if isinstance(term, Binary) and term.operator == "+":
                terms += [(term.left, factor), (term.right, factor)]
            elif isinstance(term, Binary) and term.operator == "*" and not term.right.dims:
                terms.append((term.left, factor * term.right))
            elif term.dims and not isinstance(term, Dim):
                return None
            else:
                slot, amount = (term.position, factor) if isinstance(term, Dim) else (-1, term * factor)
                total = slots[slot]
                slots[slot] = total + amount.value if total is not None and isinstance(amount, Constant) else None
        return StridedLayout(tuple(slots[:-1]), slots[-1])

    def format(self, show: Formatter) -> str:
        return f"affine_map<{self.map}>"


class AffineSetAttr(Attribute):
    set: AffineSet
    alias_prefix: ClassVar[str] = "set"

    def format(self, show: Formatter) -> str:
        return f"affine_set<{self.set}>"


class OpaqueAttr(Attribute):
    """An attribute that we do not interpret, kept as written."""

    text: str
    type: Type | None = None

    def format(self, show: Formatter) -> str:
        return self.text + ("" if self.type is None else f" : {show(self.type)}")


UNIT = UnitAttr()
TRUE, FALSE = IntegerAttr(1, i1), IntegerAttr(0, i1)
NO_ATTRIBUTES = DictionaryAttr(())
