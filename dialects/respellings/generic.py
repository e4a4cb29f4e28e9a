"""The generic form from before ops had properties, when the same facts were attributes of other kinds."""

from __future__ import annotations

from typing import Any

from pyopt import ir
from pyopt.decl import Draft, EnumAttr, Property
from pyopt.decl.attribute import BodyOnly
from pyopt.decl.codecs import ArrayOf, Codec, DenseIntegers
from pyopt.decl.definition import SEGMENT_SIZES
from pyopt.decl.fields import DYNAMIC
from pyopt.dialects.respellings.names import PROPERTIES
from pyopt.ir import Attribute
from pyopt.loader import Catalog, dialect_of

_I64_ARRAY = DenseIntegers(ir.i64)
_MAY_BE_NEGATIVE = ("offsets", "strides", "position")
"""In any other list of sizes, -1 marked one that is an operand."""


def update_properties(draft: Draft) -> None:
    """Give each property its present name and kind. What does not fit is left for the verifier to refuse."""
    definition, properties = draft.definition, draft.properties
    for old, new in PROPERTIES.items():
        if old in draft.attributes and new in definition.property_names and new not in properties:
            properties[new] = draft.attributes.entries[old]
            draft.attributes = draft.attributes.updated({old: None})
    if isinstance(dense := properties.get(SEGMENT_SIZES), ir.DenseElementsAttr) and dense.type.element is ir.i32:
        count = len(definition.operands) if dense.type.element_count == len(definition.operands) else 0
        listed = ir.ArrayAttr(tuple(map(dense.value_at, range(count))))
        properties[SEGMENT_SIZES] = _converted(listed, DenseIntegers(ir.i32))
    for size_list in definition.size_lists:
        if (sizes := _integers(properties.get(size_list.property_name))) is not None:
            marker = DYNAMIC if size_list.name in _MAY_BE_NEGATIVE else -1
            sizes = [DYNAMIC if size == marker else size for size in sizes]
            properties[size_list.property_name] = _I64_ARRAY.encode(_I64_ARRAY.parse(sizes))
    for field in definition.properties:
        if (value := properties.get(field.property_name)) is not None and not field.codec.accepts(value):
            properties[field.property_name] = _converted(value, field.codec, _enumeration(field))


def _integers(value: Attribute | None) -> list[int] | None:
    if not isinstance(value, ir.ArrayAttr):
        return None
    numbers = [each.value for each in value.elements if isinstance(each, ir.IntegerAttr)]
    return numbers if len(numbers) == len(value.elements) else None


def _converted(value: Attribute, codec: Codec[Any], cases: type[EnumAttr] | None = None) -> Attribute:
    """Lists of integers were arrays of attributes, and the cases of an enumeration were strings."""
    if isinstance(codec, DenseIntegers) and (numbers := _integers(value)) is not None:
        return codec.encode(codec.parse(numbers))
    if isinstance(codec, ArrayOf) and isinstance(value, ir.ArrayAttr):
        return ir.ArrayAttr(tuple(_converted(element, codec.element, cases) for element in value.elements))
    return cases(value.value) if cases and isinstance(value, ir.StringAttr) else value


def _enumeration(field: Property[Any]) -> type[EnumAttr] | None:
    if field.property_name == "iterator_types":
        return Catalog().find(f"#{dialect_of(field.definition.kind.name)}.iterator_type", EnumAttr)
    codec = field.codec
    return codec.kind if isinstance(codec, BodyOnly) and issubclass(codec.kind, EnumAttr) else None
