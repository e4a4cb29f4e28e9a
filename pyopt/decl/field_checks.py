"""The checks that follow from an op's declaration: its properties, types, regions and successors."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl.definition import SEGMENT_SIZES, Definition
from pyopt.decl.fields import DYNAMIC, REQUIRED, Property, TypedField
from pyopt.decl.interfaces import (
    Elementwise,
    symbol_visibility,
)
from pyopt.decl.op import Op
from pyopt.diagnostics import Invalid
from pyopt.ir import Type, Value, types_of


def check_fields(op: Op) -> None:
    definition = op.definition
    _check_properties(op, definition)
    slices = definition.operand_slices(op)
    if definition.has_segments and slices[-1].stop != len(op.operands):
        raise Invalid(f"has {len(op.operands)} operands, but '{SEGMENT_SIZES}' adds up to {slices[-1].stop}")
    if op.operands:
        _check_types("operand", op.operands, definition.operands, slices)
    if op.results or definition.results:
        _check_types("result", op.results, definition.results, definition.result_slices(op))
    for sizes in definition.size_lists:
        stored, expected = op.properties.entries.get(sizes.property_name), 0
        if isinstance(stored, ir.DenseArrayAttr) and stored.element is ir.i64:
            expected = stored.values.count(DYNAMIC)
        elif stored is not None or sizes.options.stored:
            raise Invalid(f"requires the property '{sizes.property_name}', an array<i64>")
        if expected != (found := len(op.operands[slices[sizes.position]])):
            raise Invalid(f"expected {expected} dynamic values in '{sizes.name}', but found {found}")
    for field in definition.linked:
        _check_link(op, field)
    if isinstance(op, Elementwise):
        _check_elementwise(op)
    if "sym_visibility" in op.properties.entries and symbol_visibility(op) not in ("public", "private", "nested"):
        raise Invalid(f"visibility must be public, private or nested, but is '{symbol_visibility(op)}'")


def _check_properties(op: Op, definition: Definition) -> None:
    for field in definition.properties:
        stored = op.properties.entries.get(field.property_name)
        if stored is None:
            if field.default is REQUIRED:
                raise Invalid(f"requires attribute '{field.property_name}'")
        elif not field.codec.accepts(stored):
            raise Invalid(f"attribute '{field.property_name}' must be {field.codec.description}, but is {stored}")


def _check_types(noun: str, values: Sequence[Value], fields: Sequence[TypedField], slices: list[slice]) -> None:
    for field in fields:
        span = slices[field.position]
        for value in values[span]:
            if not field.constraint.test(value.type):
                position = values.index(value, span.start)
                raise Invalid(f"{noun} #{position} must be {field.constraint.description}, but got '{value.type}'")


def _check_link(op: Op, field: TypedField) -> None:
    source, through = op.definition.fields[field.options.type_of], field.options.through
    known: Sequence[Type | None]
    if isinstance(source, Property):
        known = [getattr(op.properties.get(source.property_name), "type", None)]
    else:
        assert isinstance(source, TypedField)
        known = types_of(source.values(op))
    expected = known if through is None else list(map(through, known))
    found = types_of(field.values(op))
    if field.arity == "many" and source.arity == "many":
        if len(found) != len(expected):
            raise Invalid(f"has {len(found)} values in '{field.name}', but {len(expected)} in '{source.name}'")
    elif len(expected) == 1:
        expected = [expected[0]] * len(found)
    else:
        found = found * len(expected)
    for type, wanted in zip(found, expected, strict=False):
        if type is not wanted:
            raise Invalid(f"'{field.name}' must have type '{wanted}' to match '{source.name}', but has '{type}'")


def _check_elementwise(op: Op) -> None:
    if op.operands and op.results and len({value.type for value in (*op.operands, *op.results)}) == 1:
        return
    containers = (ir.VectorType, ir.TensorType, ir.UnrankedTensorType)
    operands = [type for type in types_of(op.operands) if isinstance(type, containers)]
    results = [type for type in types_of(op.results) if isinstance(type, containers)]
    if len(results) != (len(op.results) if operands else 0):
        raise Invalid("must have scalar results exactly if all its operands are scalars")
    for type in operands + results:
        first = operands[0]
        same = isinstance(type, ir.VectorType) == isinstance(first, ir.VectorType)
        same &= getattr(type, "scalable", ()) == getattr(first, "scalable", ())
        if isinstance(type, ir.ShapedType) and isinstance(first, ir.ShapedType):
            same &= ir.shapes_compatible(type.shape, first.shape)
        if not same:
            raise Invalid(f"requires one shape for all operands and results, but has '{first}' and '{type}'")


def check_structure(op: Op) -> None:
    definition = op.definition
    if not (op.regions or op.successors or definition.regions or definition.successors):
        return
    for noun, fields, found in (
        ("regions", definition.regions, len(op.regions)),
        ("successors", definition.successors, len(op.successors)),
    ):
        varies = bool(fields) and fields[-1].arity == "many"
        if found != len(fields) and not (varies and found >= len(fields) - 1):
            raise Invalid(f"expected {len(fields) - varies}{' or more' * varies} {noun}, but found {found}")
    for field in definition.regions:
        terminator = field.options.terminator
        for region in field.regions(op):
            if field.block_counts and len(region.blocks) not in field.block_counts:
                counts = " or ".join(map(str, field.block_counts))
                raise Invalid(f"region '{field.name}' must have {counts} block, but has {len(region.blocks)}")
            for block in region.blocks:
                if terminator is not None and not isinstance(block.last, terminator):
                    last = "nothing" if block.last is None else f"'{block.last.name}'"
                    raise Invalid(f"expects region '{field.name}' to end with '{terminator.name}', found {last}")
