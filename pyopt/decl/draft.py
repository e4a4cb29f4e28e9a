"""The parts of an op, gathered by field name before the op exists."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pyopt.diagnostics import Location
from pyopt.index.affine import AffineExpr
from pyopt.ir import NO_ATTRIBUTES, Attribute, Block, DictionaryAttr, Region, Type

if TYPE_CHECKING:
    from pyopt.decl.definition import Definition


class Use(NamedTuple):
    """A `%name` in the text. This is the value of the terminal VALUE."""

    name: str
    offset: int


class Argument(NamedTuple):
    """A block argument that an op's header declares. A `str` location names an alias that comes later."""

    use: Use
    type: Type
    location: Location | str | None = None


class ValueExpr(NamedTuple):
    """An affine expression over SSA values, such as `%i + symbol(%n)`: the terminal AFFINE_EXPR."""

    expr: AffineExpr
    dims: list[Use]
    symbols: list[Use]


class Draft:
    """Operands are `Use`s while parsing, and `Value`s in a constructor."""

    __slots__ = (
        "attributes",
        "definition",
        "operands",
        "properties",
        "region_arguments",
        "regions",
        "successors",
        "types",
    )

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.operands: dict[str, Sequence[Any]] = {}
        self.types: dict[str, Sequence[Type]] = {}
        self.properties: dict[str, Attribute] = {}
        self.attributes: DictionaryAttr = NO_ATTRIBUTES
        self.regions: dict[str, Sequence[Region]] = {}
        self.successors: dict[str, Sequence[Block]] = {}
        self.region_arguments: list[Argument] = []
        """The entry block's arguments for the next region in the text."""

    def set(self, **values: Any) -> None:
        """Give fields their values, as the constructor takes them: types for results, `Use`s for operands."""
        fields = self.definition.fields
        for name, value in values.items():
            fields[name].store(self, value)

    def set_types(self, **types: Type | Sequence[Type] | None) -> None:
        """Give the types of operand fields."""
        for name, given in types.items():
            self.types[name] = () if given is None else (given,) if isinstance(given, Type) else given

    def add_attributes(self, dictionary: DictionaryAttr | None) -> None:
        """Take a `{...}` from the text: entries that the op declares are its properties."""
        if dictionary is None:
            return
        declared = self.definition.property_names
        own = {name: value for name, value in dictionary.items if name in declared}
        self.properties.update(own)
        if not own and self.attributes is NO_ATTRIBUTES:
            self.attributes = dictionary
        elif len(own) < len(dictionary.items):
            self.attributes = self.attributes.updated(dict(item for item in dictionary.items if item[0] not in own))

    def declare_arguments(self, uses: Iterable[Use], types: Iterable[Type]) -> None:
        self.region_arguments += map(Argument, uses, types)
