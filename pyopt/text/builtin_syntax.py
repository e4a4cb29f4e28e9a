"""The actions of `core.lark` that build types, attributes, locations and affine expressions."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from pyopt import ir
from pyopt.decl.directives import as_types
from pyopt.decl.draft import Use, ValueExpr
from pyopt.diagnostics import Invalid
from pyopt.index import affine
from pyopt.index.affine import AffineExpr
from pyopt.ir import Attribute, Type, locations
from pyopt.ir.dense import Resource, ScalarType
from pyopt.ir.locations import LocationAttr
from pyopt.ir.opaque import OpaqueAttrWithResources
from pyopt.ir.types import MemRefLayout
from pyopt.text.expansion import Expansions
from pyopt.text.lexer import TextError
from pyopt.text.literals import dense_elements, number_bits, sparse_elements

_ALIAS_OR_STRING = r'"(?:[^"\\]++|\\.)*+"|[#!][A-Za-z_$][\w$.-]*+(?!<)'
_RESOURCE = r'dense_resource<\s*+("[^"]*+"|[\w$.]++)'
_KEYWORD_ATTRIBUTES = {"true": ir.TRUE, "false": ir.FALSE, "unit": ir.UNIT}

UntypedElements = Callable[[Type], Attribute]
"""A constant such as `dense<1.0>`, which means nothing until it is given its type."""


class Name(NamedTuple):
    """A word or a string, and where it stands."""

    text: str
    offset: int


class BuiltinSyntax:
    def __init__(self, input_size: int) -> None:
        self._expansions = Expansions(input_size)
        self.aliases: dict[str, Attribute] = {}
        self.resources: dict[str, Resource] = {}
        self._variables: dict[str, AffineExpr] = {}
        self._value_dims: list[Use] = []
        self._value_symbols: list[Use] = []

    def define_alias(self, name: Name, meaning: Attribute) -> None:
        if "." in name.text:
            raise TextError("names with a '.' are reserved for dialects, and cannot be aliases", name.offset)
        if name.text in self.aliases:
            raise TextError(f"redefinition of alias '{name.text}'", name.offset)
        try:
            self._expansions.check(meaning)
        except Invalid as fault:
            raise TextError(str(fault), name.offset) from None
        self.aliases[name.text] = meaning

    def alias(self, name: str, offset: int) -> Attribute:
        if name not in self.aliases:
            raise TextError(f"undefined symbol alias id '{name[1:]}'", offset)
        return self.aliases[name]

    def without_aliases(self, text: str) -> str:
        """Aliases are forgotten after parsing, so text that we keep as written must not mention them."""
        text = _on_one_line(text)
        used = [self.aliases[name] for name in re.findall(_ALIAS_OR_STRING, text) if name in self.aliases]
        if not used:
            return text
        self._expansions.check_size(sum(map(self._expansions.size_of, used)))
        return re.sub(_ALIAS_OR_STRING, lambda found: str(self.aliases.get(found[0], found[0])), text)

    def opaque_attribute(self, text: str, type: Type | None = None) -> Attribute:
        text, type = self.without_aliases(text), _unless_none(type)
        names = re.findall(_RESOURCE, text) if "dense_resource" in text else ()
        resources = tuple(self.resource(name.strip('"')) for name in names)
        return OpaqueAttrWithResources(text, type, resources) if resources else ir.OpaqueAttr(text, type)

    def resource(self, name: str) -> Resource:
        return self.resources.setdefault(name, Resource(name))

    # Types

    def function_type(self, inputs: list[Type], results: Type | list[Type]) -> Type:
        return ir.FunctionType(tuple(inputs), tuple(as_types(results)))

    def tensor_type(self, shape: list[int | None] | None, element: Type, encoding: Attribute | None) -> Type:
        return ir.TensorType(tuple(shape or ()), element, encoding)

    def unranked_tensor_type(self, _: None, element: Type) -> Type:
        return ir.UnrankedTensorType(element)

    def memref_type(self, shape: list[int | None] | None, element: Type, extras: list[Attribute]) -> Type:
        first = extras[0] if extras else None
        layout = first if isinstance(first, MemRefLayout) else None
        spaces = extras[layout is not None :]
        if len(spaces) > 1 or any(isinstance(space, MemRefLayout) for space in spaces):
            raise Invalid("a memref type takes at most one layout, and then at most one memory space")
        return ir.MemRefType(tuple(shape or ()), element, layout, _memory_space(*spaces))

    def unranked_memref_type(self, _: None, element: Type, space: Attribute | None) -> Type:
        if isinstance(space, MemRefLayout):
            raise Invalid("an unranked memref cannot have a layout")
        return ir.UnrankedMemRefType(element, _memory_space(space))

    def vector_type(self, dimensions: tuple[tuple[int, ...], tuple[int, ...]] | None, element: Type) -> Type:
        shape, scalable = dimensions or ((), ())
        return ir.VectorType(shape, element, scalable)

    def complex_type(self, element: Type) -> Type:
        return ir.ComplexType(element)

    def tuple_type(self, members: list[Type]) -> Type:
        return ir.TupleType(tuple(members))

    # Attributes

    def keyword_attribute(self, word: str) -> Attribute:
        return _KEYWORD_ATTRIBUTES[word]

    def number(self, text: str, type: Type | None) -> Attribute:
        type = type or (ir.f64 if "." in text else ir.i64)
        if not isinstance(type, ScalarType):
            raise Invalid(f"the number {text[:40]} is not valid for the type '{type}'")
        bits = number_bits(text, type)
        return ir.FloatAttr(bits, type) if isinstance(type, ir.FloatType) else ir.IntegerAttr(bits, type)

    def string(self, text: str, type: Type | None) -> Attribute:
        return ir.StringAttr(text, _unless_none(type))

    def symbol_reference(self, root: str, nested: list[str]) -> Attribute:
        return ir.SymbolRefAttr((root, *nested))

    def array(self, elements: list[Attribute]) -> Attribute:
        return ir.ArrayAttr(tuple(elements))

    def dense_array(self, element: Type, numbers: list[str] | None) -> Attribute:
        if not isinstance(element, ir.IntegerType | ir.FloatType) or (element.width % 8 and element is not ir.i1):
            raise Invalid(f"expected i1, or an integer or float type of whole bytes, but got '{element}'")
        values = [number_bits(number, element) for number in numbers or ()]
        if isinstance(element, ir.IntegerType):
            values = [ir.attributes.wrap_integer(value, element) for value in values]
        return ir.DenseArrayAttr(element, tuple(values))

    def typed_elements(self, elements: UntypedElements, type: Type) -> Attribute:
        return elements(type)

    def dense(self, elements: str | None) -> UntypedElements:
        return partial(dense_elements, elements or "")

    def dense_resource(self, name: Name) -> UntypedElements:
        def with_type(type: Type) -> Attribute:
            if not isinstance(type, ir.ShapedType):
                raise Invalid(f"dense_resource expected a shaped type, but got '{type}'")
            return ir.DenseResourceAttr(type, self.resource(name.text))

        return with_type

    def sparse(self, body: str) -> UntypedElements:
        return partial(sparse_elements, body[1:-1])

    def distinct(self, number: int, body: str) -> Attribute:
        return self.opaque_attribute(f"distinct[{number}]{body}")

    def strided(self, strides: list[int | str], offset: int | str | None) -> Attribute:
        *sizes, start = (size if isinstance(size, int) else None for size in [*strides, offset or 0])
        return ir.StridedLayout(tuple(sizes), start)

    def older_strided(self, offset: int | str, strides: list[int | str]) -> Attribute:
        return self.strided(strides, offset)

    def dictionary(self, entries: list[tuple[Name, Attribute | None]]) -> Attribute:
        gathered: dict[str, Attribute] = {}
        for name, value in entries:
            if name.text in gathered:
                raise TextError(f"duplicate key '{name.text}' in dictionary attribute", name.offset)
            if not name.text:
                raise TextError("expected an attribute name that is not empty", name.offset)
            gathered[name.text] = value or ir.UNIT
        return ir.DictionaryAttr.of(gathered)

    # Locations

    def location_alias(self, name: Name) -> Attribute | Name:
        """An op's own location may name an alias that is defined further down."""
        return self.known_location(name) if name.text in self.aliases else name

    def known_location(self, location: Any) -> LocationAttr:
        found = self.alias(*location) if isinstance(location, Name) else location
        if not isinstance(found, LocationAttr):
            raise TextError(f"expected a location, but '{location.text}' is {found}", location.offset)
        return found

    location_attribute = known_location

    def unknown_location(self) -> LocationAttr:
        return locations.UnknownLocation()

    def file_location(self, file: str, line: int, rest: tuple[int, tuple[int | None, int] | None] | None) -> Attribute:
        column, end = rest or (0, None)
        return locations.FileLocation(file, line, column, (None, end[1]) if end and end[0] == line else end)

    def named_location(self, name: str, inner: Any) -> LocationAttr:
        return locations.NamedLocation(name, self.known_location(inner or locations.UnknownLocation()))

    def call_site_location(self, callee: Any, caller: Any) -> LocationAttr:
        return locations.CallSiteLocation(self.known_location(callee), self.known_location(caller))

    def fused_location(self, metadata: Attribute | None, written: list[Any]) -> LocationAttr:
        parts: dict[LocationAttr, None] = {}
        for part in map(self.known_location, written):
            is_alike = isinstance(part, locations.FusedLocation) and part.metadata is metadata
            parts.update(dict.fromkeys(getattr(part, "parts", ()) if is_alike else [part]))
        parts.pop(locations.UnknownLocation(), None)
        if metadata is None and len(parts) < 2:
            return next(iter(parts), locations.UnknownLocation())
        return locations.FusedLocation(tuple(parts) or (locations.UnknownLocation(),), metadata)

    # Affine expressions

    def affine_variables(self, dims: list[str], symbols: list[str] | None) -> tuple[int, int]:
        symbols = symbols or []
        variables = [*map(affine.Dim, range(len(dims))), *map(affine.Symbol, range(len(symbols)))]
        self._variables = dict(zip(dims + symbols, variables, strict=True))
        if len(self._variables) < len(variables):
            raise Invalid("redefinition of an identifier among the dimensions and symbols")
        return len(dims), len(symbols)

    def _end_variables(self) -> None:
        self._variables = {}
        for use in self._value_dims + self._value_symbols:
            raise TextError("an SSA value cannot appear in an affine map or set", use.offset)

    def affine_map(self, counts: tuple[int, int], results: list[AffineExpr]) -> Attribute:
        self._end_variables()
        return ir.AffineMapAttr(affine.AffineMap(*counts, tuple(results)))

    def affine_set(self, counts: tuple[int, int], constraints: list[tuple[AffineExpr, bool]]) -> Attribute:
        self._end_variables()
        return ir.AffineSetAttr(affine.AffineSet(*counts, tuple(constraints or [(affine.Constant(0), True)])))

    def affine_constraint(self, left: AffineExpr, relation: str, right: AffineExpr) -> tuple[AffineExpr, bool]:
        return right - left if relation == "<" else left - right, relation == "="

    def affine_binary(self, left: AffineExpr, operator: Any, right: AffineExpr) -> AffineExpr:
        if operator == "-":
            return left - right
        if operator != "+" and right.dims and (operator != "*" or left.dims):
            raise Invalid(f"non-affine expression: the right operand of {operator} must be constant or symbolic")
        return affine.combine(operator, left, right)

    def affine_negation(self, operand: AffineExpr) -> AffineExpr:
        return -operand

    def affine_constant(self, value: int) -> AffineExpr:
        if value >> 63:
            raise Invalid("constant too large for index")
        return affine.Constant(value)

    def affine_variable(self, name: Name) -> AffineExpr:
        if name.text not in self._variables:
            raise TextError(f"use of undeclared identifier '{name.text}'", name.offset)
        return self._variables[name.text]

    def affine_value(self, use: Use) -> AffineExpr:
        return affine.Dim(_position_in(self._value_dims, use))

    def affine_symbol_value(self, use: Use) -> AffineExpr:
        return affine.Symbol(_position_in(self._value_symbols, use))

    def value_expression(self, expr: AffineExpr) -> ValueExpr:
        parsed = ValueExpr(expr, self._value_dims, self._value_symbols)
        self._value_dims, self._value_symbols = [], []
        return parsed


def _on_one_line(text: str) -> str:
    """Text with what may be a comment stays as it is, since the line break ends that."""
    if "\n" not in text or "//" in re.sub(r'"(?:[^"\\]++|\\.)*+"', "", text):
        return text
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    gaps = ("" if above[-1] in "<([{" or below[0] in ">)]}" else " " for above, below in pairwise(lines))
    return lines[0] + "".join(map(str.__add__, gaps, lines[1:]))


def _unless_none(type: Type | None) -> Type | None:
    return None if isinstance(type, ir.NoneType) else type


def _memory_space(space: Attribute | None = None) -> Attribute | None:
    if isinstance(space, Type | ir.FloatAttr | ir.ArrayAttr | ir.SymbolRefAttr | ir.UnitAttr | ir.DenseElementsAttr):
        raise Invalid(f"a memory space is an integer, a string, a dictionary or a dialect's attribute, not {space}")
    return None if isinstance(space, ir.IntegerAttr) and space.value == 0 else space


def _position_in(uses: list[Use], use: Use) -> int:
    names = [known.name for known in uses]
    if use.name in names:
        return names.index(use.name)
    uses.append(use)
    return len(names)
