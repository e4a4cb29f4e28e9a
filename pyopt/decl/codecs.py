"""How a Python value is stored as an attribute, and written in custom syntax.

An op declares `permutation: Property[I64Array]` and reads a tuple of ints.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Generic, TypeVar, get_origin

from pyopt import ir
from pyopt.decl.constraints import constraint_for, union_members
from pyopt.diagnostics import Invalid
from pyopt.index.affine import AffineMap
from pyopt.ir import Attribute, Formatter
from pyopt.ir.base import bare_or_quoted, quote

T = TypeVar("T")


class Codec(Generic[T]):
    """Unless a subclass says otherwise, the syntax is that of the stored attribute."""

    description: str
    grammar = "ATTRIBUTE"

    def accepts(self, attribute: Attribute) -> bool:
        raise NotImplementedError

    def decode(self, attribute: Any) -> T:
        """The value of an attribute that `accepts` passed."""
        raise NotImplementedError

    def encode(self, value: T) -> Attribute:
        raise NotImplementedError

    def parse(self, parsed: Any) -> T:
        """The value of what `grammar` matched."""
        if not self.accepts(parsed):
            raise Invalid(f"expected {self.description}, but got {parsed}")
        return self.decode(parsed)

    def format(self, value: T, show: Formatter) -> str:
        return show(self.encode(value))


class AsAttribute(Codec[Any]):
    """The attribute itself, of a given class or union of classes."""

    def __init__(self, annotation: Any) -> None:
        self.constraint = constraint_for(annotation)
        self.description = self.constraint.description
        if isinstance(annotation, type) and issubclass(annotation, ir.Type):
            self.grammar = "TYPE"

    def accepts(self, attribute: Attribute) -> bool:
        return self.constraint.test(attribute)

    def decode(self, attribute: Attribute) -> Attribute:
        return attribute

    def encode(self, value: Attribute) -> Attribute:
        return value


class Integer(Codec[int]):
    grammar = "INTEGER"

    def __init__(self, type: ir.IntegerType | ir.IndexType) -> None:
        self.type = type
        self.description = f"an integer of type {type}"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, ir.IntegerAttr) and attribute.type is self.type

    def decode(self, attribute: ir.IntegerAttr) -> int:
        return attribute.value

    def encode(self, value: int) -> Attribute:
        return ir.IntegerAttr(value, self.type)

    def parse(self, parsed: int) -> int:
        if ir.IntegerAttr(parsed, self.type).value != parsed:
            raise Invalid(f"{parsed} does not fit in {self.type}")
        return parsed

    def format(self, value: int, show: Formatter) -> str:
        return str(value)


class Boolean(Codec[bool]):
    description = "true or false"

    def accepts(self, attribute: Attribute) -> bool:
        return attribute is ir.TRUE or attribute is ir.FALSE

    def decode(self, attribute: Attribute) -> bool:
        return attribute is ir.TRUE

    def encode(self, value: bool) -> Attribute:
        return ir.TRUE if value else ir.FALSE


class Presence(Codec[bool]):
    """A unit attribute. It has no text: a keyword in the same optional group stands for it."""

    description = "a unit attribute"
    grammar = ""

    def accepts(self, attribute: Attribute) -> bool:
        return attribute is ir.UNIT

    def decode(self, attribute: Attribute) -> bool:
        return True

    def encode(self, value: bool) -> Attribute:
        return ir.UNIT

    def parse(self, parsed: Any) -> bool:
        return True

    def format(self, value: bool, show: Formatter) -> str:
        return ""


class Keywords(Codec[str]):
    """One of several words, stored as its position in the list, counted from `first`."""

    def __init__(self, words: str, type: ir.IntegerType = ir.i64, *, first: int = 0) -> None:
        self.words, self.first = words.split(), first
        self.integer = Integer(type)
        self.description = f"the number of one of {', '.join(self.words)}"
        self.grammar = keyword_choice(self.words)

    def accepts(self, attribute: Attribute) -> bool:
        return any(attribute is self.encode(word) for word in self.words)

    def decode(self, attribute: ir.IntegerAttr) -> str:
        return self.words[attribute.value - self.first]

    def encode(self, value: str) -> Attribute:
        return self.integer.encode(self.words.index(value) + self.first)

    def parse(self, parsed: str) -> str:
        return check_keyword(parsed, self.words)

    def format(self, value: str, show: Formatter) -> str:
        return value


def keyword_choice(words: Sequence[str]) -> str:
    """A grammar for one of `words`, bare or, as MLIR also allows, quoted."""
    return "(" + " | ".join([*(f'"{word}"' for word in words), "STRING"]) + ")"


def check_keyword(word: str, words: Sequence[str]) -> str:
    if word not in words:
        raise Invalid(f"expected one of {', '.join(words)}, but got {quote(word)}")
    return word


class String(Codec[str]):
    description = "a string"
    grammar = "STRING"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, ir.StringAttr)

    def decode(self, attribute: Any) -> str:
        return str(attribute.value)

    def encode(self, value: str) -> Attribute:
        return ir.StringAttr(value)

    def parse(self, parsed: str) -> str:
        return parsed


class SymbolDefinition(String):
    """A string that is written as `@name`."""

    grammar = "SYMBOL"

    def format(self, value: str, show: Formatter) -> str:
        return f"@{bare_or_quoted(value)}"


class SymbolReference(SymbolDefinition):
    description = "a symbol reference without `::`"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, ir.SymbolRefAttr) and len(attribute.path) == 1

    def decode(self, attribute: ir.SymbolRefAttr) -> str:
        return attribute.path[0]

    def encode(self, value: str) -> Attribute:
        return ir.SymbolRefAttr((value,))


class Map(Codec[AffineMap]):
    description = "an affine map"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, ir.AffineMapAttr)

    def decode(self, attribute: ir.AffineMapAttr) -> AffineMap:
        return attribute.map

    def encode(self, value: AffineMap) -> Attribute:
        return ir.AffineMapAttr(value)


class ArrayOf(Codec[tuple[T, ...]]):
    """An array attribute, `[a, b]`."""

    def __init__(self, element: Codec[T]) -> None:
        self.element = element
        self.description = f"an array in which each element is {element.description}"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, ir.ArrayAttr) and all(map(self.element.accepts, attribute.elements))

    def decode(self, attribute: ir.ArrayAttr) -> tuple[T, ...]:
        return tuple(map(self.element.decode, attribute.elements))

    def encode(self, value: tuple[T, ...]) -> Attribute:
        return ir.ArrayAttr(tuple(map(self.element.encode, value)))


class DenseIntegers(Codec[tuple[int, ...]]):
    """Stored as `array<i64: 1, 2>`, and written `[1, 2]` in custom syntax."""

    grammar = '"[" commas{INTEGER} "]"'

    def __init__(self, type: ir.IntegerType) -> None:
        self.type = type
        self.description = f"an array<{type}>"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, ir.DenseArrayAttr) and attribute.element is self.type

    def decode(self, attribute: ir.DenseArrayAttr) -> tuple[int, ...]:
        return attribute.values

    def encode(self, value: tuple[int, ...]) -> Attribute:
        return ir.DenseArrayAttr(self.type, tuple(value))

    def parse(self, parsed: list[int]) -> tuple[int, ...]:
        return tuple(map(Integer(self.type).parse, parsed))

    def format(self, value: tuple[int, ...], show: Formatter) -> str:
        return str(list(value))


@cache
def codec_for(annotation: Any) -> Codec[Any]:
    """The codec of a property or parameter. `None` in a union is left to the caller."""
    members = [member for member in union_members(annotation) if member is not type(None)]
    if len(members) > 1:
        return AsAttribute(annotation)
    (member,) = members
    if get_origin(member) is Annotated:
        marker = member.__metadata__[-1]
        return marker if isinstance(marker, Codec) else AsAttribute(member)
    if own_codec := getattr(member, "codec", None):
        codec: Codec[Any] = own_codec()
        return codec
    plain: dict[type, Codec[Any]] = {int: Integer(ir.i64), bool: Boolean(), str: String(), AffineMap: Map()}
    return plain.get(member) or AsAttribute(member)


I32 = Annotated[int, Integer(ir.i32)]
IndexInt = Annotated[int, Integer(ir.index)]
Flag = Annotated[bool, Presence()]
SymbolName = Annotated[str, SymbolDefinition()]
SymbolRef = Annotated[str, SymbolReference()]
I32Array = Annotated[tuple[int, ...], DenseIntegers(ir.i32)]
I64Array = Annotated[tuple[int, ...], DenseIntegers(ir.i64)]
I64List = Annotated[tuple[int, ...], ArrayOf(Integer(ir.i64))]
BoolList = Annotated[tuple[bool, ...], ArrayOf(Boolean())]
DimGroups = Annotated[tuple[tuple[int, ...], ...], ArrayOf(ArrayOf(Integer(ir.i64)))]
AffineMaps = Annotated[tuple[AffineMap, ...], ArrayOf(Map())]
Dictionaries = Annotated[tuple[ir.DictionaryAttr, ...], ArrayOf(AsAttribute(ir.DictionaryAttr))]
