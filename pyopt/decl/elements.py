"""The pieces of an op's custom syntax. Each gives its grammar, fills the draft, and prints itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt import ir
from pyopt.decl.definition import SEGMENT_SIZES, Definition
from pyopt.decl.draft import Draft
from pyopt.decl.fields import (
    Field,
    MixedSizes,
    OperandField,
    Property,
    RegionField,
    SuccessorField,
    TypedField,
)
from pyopt.decl.op import passes_types_on
from pyopt.decl.writer import Writer
from pyopt.diagnostics import Invalid
from pyopt.ir import Block, Operation, Region, types_of


class Directive:
    """Irregular syntax, used in a format as `custom<ClassName>($field, ...)`. It prints its own leading space.

    List every property that it prints among the `$field`s, so that `attr-dict` leaves those out.

    `grammar` is a Lark expression over literals and these terminals, shown with their values:

        VALUE %x: Use         TYPE, ATTRIBUTE, DICTIONARY, LOCATION: the attribute      INTEGER: int
        BLOCK ^b: Block       SYMBOL @f, STRING, WORD: str      AFFINE_EXPR: ValueExpr
        DIMENSIONS 4x?x: list of int | None        region: Region
        UNTYPED_ELEMENTS dense<...>: a function from the type to the attribute

    `[x]` is x or None. `commas{x}` is a list of any length, `some{x}` one that is not empty, and `repeat{x}` a
    list without commas. A sequence is the tuple of its parts that are not literals, or that part if there is just
    one; with none it is its first literal. So `"(" VALUE [":" TYPE] ")"` gives `(use, type or None)`.

    A directive that names a region's arguments must end before that region starts.
    """

    grammar = ""
    is_spaced = False
    """Whether the format decides on the space in front, by MLIR's rules."""

    def __init__(self, *fields: Field) -> None:
        self.fields = fields

    def parse(self, draft: Draft, parsed: Any) -> None:
        """Put the value of `grammar` into the draft, or raise `Invalid`."""
        raise NotImplementedError

    def print(self, op: Any, out: Writer) -> None:
        raise NotImplementedError

    def is_present(self, op: Any) -> bool:
        """Asked if this is the anchor of an optional group."""
        fields = self.fields
        return fields[0].is_present(op) if len(fields) == 1 else any(field.is_present(op) for field in fields)

    def require(self) -> None:
        """Told if it leads or anchors an optional group, where it must match some text."""


class _Listed(Directive):
    """One terminal for each item of a field."""

    is_spaced = True
    terminal = ""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.field: Any = field
        self.grammar = {"one": "{}", "optional": "[{}]", "many": "commas{{{}}}"}[field.arity].format(self.terminal)

    def require(self) -> None:
        self.grammar = f"some{{{self.terminal}}}" if self.field.arity == "many" else self.terminal

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        self.field.store(draft, parsed)


class OperandNames(_Listed):
    terminal = "VALUE"

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.operands[self.field.name] = parsed if isinstance(parsed, list) else () if parsed is None else (parsed,)

    def print(self, op: Operation, out: Writer) -> None:
        field = self.field
        out.write(out.name(field.__get__(op)) if field.arity == "one" else out.names(field.values(op)))


class SuccessorLabels(_Listed):
    terminal = "BLOCK"

    def print(self, op: Operation, out: Writer) -> None:
        out.write(", ".join(map(out.label, self.field.blocks(op))))


class FieldTypes(_Listed):
    terminal = "TYPE"

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.types[self.field.name] = parsed if isinstance(parsed, list) else () if parsed is None else (parsed,)

    def print(self, op: Operation, out: Writer) -> None:
        field = self.field
        out.write(out.show(field.__get__(op).type) if field.arity == "one" else out.types(field.values(op)))


class SizeList(Directive):
    is_spaced = True
    grammar = '(PLAIN_SIZES | "[" commas{(VALUE | INTEGER)} "]")'

    def __init__(self, field: MixedSizes) -> None:
        super().__init__(field)
        self.field = field

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        self.field.store(draft, parsed)

    def print(self, op: Operation, out: Writer) -> None:
        out.write(f"[{out.sizes(self.field.__get__(op))}]")


class PropertyValue(Directive):
    def __init__(self, field: Property[Any], *, qualified: bool = False) -> None:
        super().__init__(field)
        self.field = field
        self.qualified = qualified
        self.grammar = field.codec.grammar
        self.is_spaced = bool(self.grammar)

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        codec = self.field.codec
        draft.properties[self.field.property_name] = codec.encode(codec.parse(parsed))

    def print(self, op: Operation, out: Writer) -> None:
        codec, value = self.field.codec, self.field.__get__(op)
        out.write(out.show(codec.encode(value)) if self.qualified else codec.format(value, out.show))


class RegionBody(Directive):
    is_spaced = True

    def __init__(self, field: RegionField) -> None:
        super().__init__(field)
        self.field = field
        self.grammar = "commas{region}" if field.arity == "many" else "region"

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        self.field.store(draft, parsed)
        for region in draft.regions[self.field.name]:
            complete_region(region, self.field)

    def print(self, op: Operation, out: Writer) -> None:
        for position, region in enumerate(self.field.regions(op)):
            out.write(", " if position else "")
            print_region(region, self.field, out)


def complete_region(region: Region, field: RegionField) -> None:
    """Add the block and the terminator that custom syntax may leave out."""
    terminator = field.options.terminator if field.options.implicit_terminator else None
    if not region.blocks and (terminator is not None or field.block_counts == (1,)):
        region.append(Block())
    if terminator is not None:
        last = region.blocks[-1].last
        if last is None or not last.is_terminator:
            region.blocks[-1].append(terminator())


def print_region(region: Region, field: RegionField, out: Writer) -> None:
    last = region.blocks[-1].last if region.blocks and field.options.implicit_terminator else None
    implied = last is not None and not (last.operands or last.regions or last.attributes.items)
    out.region(region, arguments=not field.options.arguments_in_header, terminator=not implied)


class Signature(Directive):
    """`functional-type($inputs, $results)`."""

    is_spaced = True
    grammar = "TYPE"

    def __init__(self, inputs: Sequence[TypedField], results: Sequence[TypedField]) -> None:
        super().__init__(*inputs, *results)
        self.inputs, self.results = inputs, results

    @passes_types_on
    def parse(self, draft: Draft, parsed: ir.Type) -> None:
        if not isinstance(parsed, ir.FunctionType):
            raise Invalid(f"expected a function type, but got '{parsed}'")
        _deal_types(draft, self.inputs, parsed.inputs)
        _deal_types(draft, self.results, parsed.results)

    def print(self, op: Operation, out: Writer) -> None:
        inputs, results = (
            types_of(value for field in fields for value in field.values(op)) for fields in (self.inputs, self.results)
        )
        out.write(out.show(ir.FunctionType(inputs, results)))


def _deal_types(draft: Draft, fields: Sequence[TypedField], types: Sequence[ir.Type]) -> None:
    """Share one list of types among several fields. The last takes the rest, so a wrong count shows there."""
    for field in fields:
        count = len(draft.operands.get(field.name, ())) if isinstance(field, OperandField) else 1
        count = len(types) if field is fields[-1] else count
        draft.types[field.name], types = types[:count], types[count:]
    if types:
        raise Invalid(f"has {len(types)} more types than values")


class AttributeDictionary(Directive):
    """`attr-dict`: the attributes, and the properties that the format does not print elsewhere."""

    def __init__(self, definition: Definition, *, keyword: bool) -> None:
        super().__init__()
        self.definition = definition
        self.keyword = keyword
        self.grammar = '["attributes" DICTIONARY]' if keyword else "[DICTIONARY]"
        self.omitted = {SEGMENT_SIZES} & definition.property_names

    @passes_types_on
    def parse(self, draft: Draft, parsed: ir.DictionaryAttr | None) -> None:
        if parsed is not None:
            draft.add_attributes(parsed)

    def print(self, op: Operation, out: Writer) -> None:
        if op.attributes.items or not self.omitted.issuperset(op.properties.entries):
            out.write(out.attributes(op, omit=self.omitted | _defaulted(op, self.definition), keyword=self.keyword))


class PropertyDictionary(AttributeDictionary):
    """`prop-dict`: `<{...}>` with the properties that the format does not print elsewhere."""

    def __init__(self, definition: Definition) -> None:
        super().__init__(definition, keyword=False)
        self.grammar = '["<" DICTIONARY ">"]'

    def print(self, op: Operation, out: Writer) -> None:
        shown = op.properties.updated(dict.fromkeys(self.omitted | _defaulted(op, self.definition)))
        if shown.items:
            out.write(f" <{out.show(shown)}>")


def _defaulted(op: Operation, definition: Definition) -> set[str]:
    return {field.property_name for field in definition.properties if not field.is_present(op)}


def element_for(field: Field) -> Directive:
    """What `$name` means in a format."""
    match field:
        case MixedSizes():
            return SizeList(field)
        case OperandField():
            return OperandNames(field)
        case Property():
            return PropertyValue(field)
        case RegionField():
            return RegionBody(field)
        case SuccessorField():
            return SuccessorLabels(field)
    raise TypeError(f"a result can appear in a format only as type(${field.name})")
