"""Irregular syntax that several dialects share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from pyopt import ir
from pyopt.decl.draft import Argument, Draft
from pyopt.decl.elements import Directive
from pyopt.decl.fields import Property
from pyopt.decl.interfaces import FunctionLike, symbol_visibility
from pyopt.decl.writer import Writer
from pyopt.diagnostics import Invalid
from pyopt.ir import NO_ATTRIBUTES, DictionaryAttr, Operation, Type, Value
from pyopt.ir.attributes import format_entries

ARGUMENT = 'VALUE ":" TYPE [LOCATION]'
"""`%a: type`. `Argument(*parsed)` takes its value."""
RESULT_TYPES = '("(" commas{TYPE} ")" | TYPE)'
"""What follows `->`. `as_types` takes its value."""
ASSIGNMENTS = '"(" commas{(VALUE "=" VALUE)} ")"'
"""`(%argument = %initial, ...)`, as a list of pairs."""


def as_types(parsed: Type | list[Type] | None) -> list[Type]:
    return [] if parsed is None else parsed if isinstance(parsed, list) else [parsed]


def format_assignments(arguments: Iterable[Value], values: Iterable[Value], out: Writer) -> str:
    pairs = zip(arguments, values, strict=True)
    return f"({', '.join(f'{out.name(argument)} = {out.name(value)}' for argument, value in pairs)})"


class Visibility(Directive):
    """`custom<Visibility>($sym_visibility)`: an optional `public`, `private` or `nested`."""

    grammar = '["public" | "private" | "nested"]'

    def parse(self, draft: Draft, parsed: str | None) -> None:
        if parsed is not None:
            draft.set(sym_visibility=parsed)

    def print(self, op: Operation, out: Writer) -> None:
        if "sym_visibility" in op.properties.entries:
            out.write(f" {symbol_visibility(op)}")


class KeyedProperties(Directive):
    """`custom<KeyedProperties>($a, $flag)`: `<a = 1, flag>`, which is how iree-opt prints `prop-dict`."""

    grammar = '["<" (some{(WORD ["=" ATTRIBUTE])} | DICTIONARY) ">"]'

    def __init__(self, *fields: Property[Any]) -> None:
        super().__init__(*fields)
        self.names = [field.property_name for field in fields]

    def parse(self, draft: Draft, parsed: Any) -> None:
        for name, value in parsed.items if isinstance(parsed, DictionaryAttr) else parsed or ():
            if name not in self.names or name in draft.properties:
                raise Invalid(f"takes each of {', '.join(self.names)} at most once in '<...>', but found '{name}'")
            draft.properties[name] = value or ir.UNIT

    def print(self, op: Operation, out: Writer) -> None:
        if present := [(name, value) for name in self.names if (value := op.properties.get(name)) is not None]:
            out.write(f" <{format_entries(present, out.show)[1:-1]}>")


class FunctionSignature(Directive):
    """`custom<FunctionSignature>($function_type, $arg_attrs, $res_attrs)`: `(%a: T {...}) -> (U {...})`."""

    grammar = (
        '"(" commas{([VALUE ":"] TYPE [DICTIONARY] [LOCATION])} ")" ["->" ("(" commas{(TYPE [DICTIONARY])} ")" | TYPE)]'
    )

    def parse(self, draft: Draft, parsed: Any) -> None:
        arguments, results = parsed
        results = [(results, None)] if isinstance(results, Type) else results or []
        named, inputs, attached = [], [], []
        for use, type, attributes, location in arguments:
            if use:
                named.append(Argument(use, type, location))
            inputs.append(type)
            attached.append(attributes)
        if named and len(named) < len(arguments):
            raise Invalid("must name all of its arguments or none")
        draft.region_arguments += named
        draft.set(function_type=ir.FunctionType(tuple(inputs), tuple([type for type, _ in results])))
        if any(attached):
            draft.set(arg_attrs=dictionaries_or_none(attached))
        if any(attached := [attributes for _, attributes in results]):
            draft.set(res_attrs=dictionaries_or_none(attached))

    def print(self, op: FunctionLike, out: Writer) -> None:
        signature = op.signature
        attributes = attached_dictionaries(op, "arg_attrs", len(signature.inputs))
        if op.entry is None:
            arguments = _with_attributes(signature.inputs, attributes, out)
        else:
            arguments = ", ".join(map(out.argument, op.entry.arguments, attributes))
        out.write(f"({arguments})")
        if signature.results:
            results = attached_dictionaries(op, "res_attrs", len(signature.results))
            text = _with_attributes(signature.results, results, out)
            is_bare = results == [NO_ATTRIBUTES] and not isinstance(signature.results[0], ir.FunctionType)
            out.write(f" -> {text}" if is_bare else f" -> ({text})")


def dictionaries_or_none(parsed: Sequence[DictionaryAttr | None]) -> tuple[DictionaryAttr, ...] | None:
    """The value of `arg_attrs` or `res_attrs`, which are left out if every dictionary is empty."""
    dictionaries = tuple(dictionary or NO_ATTRIBUTES for dictionary in parsed)
    return dictionaries if any(dictionary.items for dictionary in dictionaries) else None


def attached_dictionaries(op: Operation, name: str, count: int) -> list[DictionaryAttr]:
    stored = op.properties.entries.get(name)
    if not isinstance(stored, ir.ArrayAttr):
        return [NO_ATTRIBUTES] * count
    return [element for element in stored.elements if isinstance(element, DictionaryAttr)]


def _with_attributes(types: Sequence[Type], attributes: Sequence[DictionaryAttr], out: Writer) -> str:
    pairs = zip(types, attributes, strict=True)
    return ", ".join(
        [f"{out.show(type)} {out.show(extra)}" if extra.items else out.show(type) for type, extra in pairs]
    )
