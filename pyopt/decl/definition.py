"""Everything that follows from an op class's annotations, worked out when the op is first used."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from pyopt import ir
from pyopt.annotated import annotation_of, annotations_of, declared_names
from pyopt.decl.draft import Draft
from pyopt.decl.fields import (
    REQUIRED,
    Field,
    MixedSizes,
    OperandField,
    Options,
    Property,
    RegionField,
    ResultField,
    SuccessorField,
    TypedField,
)
from pyopt.diagnostics import DeclarationError, Invalid
from pyopt.ir import Attribute, Block, DictionaryAttr, Operation, Region, Type

FieldT = TypeVar("FieldT", bound=Field)

SEGMENT_SIZES = "operandSegmentSizes"


class Parts(NamedTuple):
    """A draft in the order that `Operation.create` wants."""

    operands: list[Any]
    result_types: list[Type]
    properties: DictionaryAttr
    attributes: DictionaryAttr
    regions: list[Region]
    successors: list[Block]


class Definition:
    def __init__(self, kind: type[Operation]) -> None:
        self.kind = kind
        self.fields: dict[str, Field] = {}
        for base in reversed(kind.__mro__):
            if base not in Operation.__mro__:
                for name in declared_names(base):
                    try:
                        self._add_field(base, name)
                    except (NameError, AttributeError, SyntaxError, TypeError) as fault:
                        raise DeclarationError(f"field '{name}' of {base.__name__}: {fault}", name) from fault
        self.operands = self._family(OperandField)
        self.results = self._family(ResultField)
        self.properties: list[Property[Any]] = self._family(Property)
        self.regions = self._family(RegionField)
        self.successors = self._family(SuccessorField)
        self.size_lists = [field for field in self.operands if isinstance(field, MixedSizes)]
        self.typed: list[TypedField] = [*self.operands, *self.results]
        self.derived = [field for field in self.fields.values() if field.options.derive]
        self._fixed_types = [(field, (field.constraint.only,)) for field in self.typed if field.constraint.only]
        self.linked = [field for field in self.typed if field.options.type_of]
        for field in self.linked:
            if field.options.type_of not in self.fields:
                raise DeclarationError(f"'{field.name}' takes its type from a field that does not exist", field.name)
        varying = sum(field.arity != "one" for field in self.operands)
        self.has_segments = varying > 1 and not getattr(kind, "has_equal_groups", False)
        self.property_names = {field.property_name for field in self.properties}
        self.property_names |= {field.property_name for field in self.size_lists}
        if self.has_segments:
            self.property_names.add(SEGMENT_SIZES)
        self.stored_defaults = {
            field.property_name: field.codec.encode(field.default)
            for field in self.properties
            if field.is_stored and field.default is not REQUIRED
        }
        self.ssa_names = tuple(field.options.ssa_name for field in self.results)
        self._operand_slices: dict[Attribute | int | None, list[slice]] = {}
        self._result_slices: dict[int, list[slice]] = {}
        for name, descriptor in self.fields.items():
            setattr(kind, name, descriptor)

    def _add_field(self, base: type, name: str) -> None:
        resolved = annotation_of(base, name)
        family = get_origin(resolved) or resolved
        if not (isinstance(family, type) and issubclass(family, Field)):
            written = annotations_of(base)[name]
            raise TypeError(f"{written} is not a kind of field, such as Operand[...] or Property[...]")
        if name == "name" or hasattr(Operation, name):
            raise TypeError("every op has that name already; choose another")
        given = vars(base).get(name, REQUIRED)
        options = given.options if isinstance(given, Field) else given
        if not isinstance(options, Options):
            options = Options(default=options)
        self.fields[name] = family(self, name, next(iter(get_args(resolved)), None), options)

    def _family(self, family: type[FieldT]) -> list[FieldT]:
        members = [field for field in self.fields.values() if isinstance(field, family)]
        for position, field in enumerate(members):
            field.position = position
            field.start = position if all(other.arity == "one" for other in members[:position]) else None
        return members

    def operand_slices(self, op: Operation) -> list[slice]:
        """Which operands belong to each operand field."""
        key = op.properties.entries.get(SEGMENT_SIZES) if self.has_segments else len(op.operands)
        slices = self._operand_slices.get(key)
        if slices is None:
            if isinstance(key, int):
                sizes = _implied_sizes(self.operands, key, "operands")
            elif isinstance(key, ir.DenseArrayAttr) and key.element is ir.i32:
                sizes = key.values
            else:
                raise Invalid(f"requires the property '{SEGMENT_SIZES}', an array<i32>")
            slices = self._operand_slices[key] = _slices(self.operands, sizes)
        return slices

    def result_slices(self, op: Operation) -> list[slice]:
        count = len(op.results)
        if count not in self._result_slices:
            self._result_slices[count] = _slices(self.results, _implied_sizes(self.results, count, "results"))
        return self._result_slices[count]

    def infer_types(self, draft: Draft) -> None:
        """Fill in the types that the draft lacks, from fixed types and from `type_of` in either direction."""
        types = draft.types
        for _ in self.linked:
            count = len(types)
            for field in self.linked:
                source, through = field.options.type_of, field.options.through
                if field.name not in types:
                    if (known := self._linked_types(draft, source)) is not None:
                        types[field.name] = self._spread(draft, field, self._through(field, known))
                elif source not in types and through is None and types[field.name]:
                    types[source] = self._spread(draft, self.fields[source], types[field.name])
            if len(types) in (count, len(self.typed)):
                break
        for field, only in self._fixed_types:
            if field.name not in types:
                types[field.name] = self._spread(draft, field, only)

    def _linked_types(self, draft: Draft, name: str) -> Sequence[Type] | None:
        source = self.fields[name]
        if not isinstance(source, Property):
            return draft.types.get(name)
        type = getattr(draft.properties.get(source.property_name), "type", None)
        if type is None:
            raise Invalid(f"requires '{source.property_name}' to be an attribute with a type")
        return [type]

    def _through(self, field: TypedField, known: Sequence[Type]) -> Sequence[Type]:
        through, source = field.options.through, self.fields[field.options.type_of]
        if through is None:
            return known
        for type in known:
            if isinstance(source, TypedField) and not source.constraint.test(type):
                raise Invalid(f"'{source.name}' must be {source.constraint.description}, but got '{type}'")
        return list(map(through, known))

    @staticmethod
    def _spread(draft: Draft, field: Field, types: Sequence[Type]) -> Sequence[Type]:
        """One type stands for all the operands of a field."""
        if len(types) == 1 and isinstance(field, OperandField):
            return [types[0]] * len(draft.operands.get(field.name, ()))
        return types

    def parts(self, draft: Draft) -> Parts:
        operands: list[Any] = []
        types: list[Type] = []
        regions: list[Region] = []
        successors: list[Block] = []
        properties, sizes = draft.properties, []
        for operand in self.operands:
            group = draft.operands.get(operand.name, ())
            operands += group
            sizes.append(len(group))
        for result in self.results:
            types += draft.types.get(result.name, ())
        for region in self.regions:
            if region.name in draft.regions:
                regions += draft.regions[region.name]
            elif region.arity != "many":
                regions.append(Region())
        for successor in self.successors:
            successors += draft.successors.get(successor.name, ())
        for size_list in self.size_lists:
            if size_list.property_name not in properties and size_list.options.stored:
                properties[size_list.property_name] = ir.DenseArrayAttr(ir.i64, ())
        if self.has_segments:
            properties[SEGMENT_SIZES] = ir.DenseArrayAttr(ir.i32, tuple(sizes))
        stored = DictionaryAttr.of(self.stored_defaults | properties)
        return Parts(operands, types, stored, draft.attributes, regions, successors)


def _implied_sizes(fields: Sequence[Field], count: int, noun: str) -> tuple[int, ...]:
    """Fields that vary in length share what the others leave."""
    fixed = sum(field.arity == "one" for field in fields)
    varying = len(fields) - fixed
    if count < fixed or (count > fixed and (not varying or (count - fixed) % varying)):
        raise Invalid(f"expected {'at least ' if varying else ''}{fixed} {noun}, but found {count}")
    return tuple(1 if field.arity == "one" else (count - fixed) // varying for field in fields)


def _slices(fields: Sequence[Field], sizes: Sequence[int]) -> list[slice]:
    if len(sizes) != len(fields):
        raise Invalid(f"'{SEGMENT_SIZES}' must have {len(fields)} elements, but has {len(sizes)}")
    for field, size in zip(fields, sizes, strict=True):
        if size < (field.arity == "one") or (size > 1 and field.arity != "many"):
            raise Invalid(f"'{field.name}' cannot have {size} values")
    return [slice(start, end) for start, end in pairwise(accumulate(sizes, initial=0))]
