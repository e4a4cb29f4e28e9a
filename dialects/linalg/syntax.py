"""The irregular syntax of structured ops."""

from __future__ import annotations

from functools import cache
from typing import Any

from pyopt import ir
from pyopt.decl import Argument, Directive, Draft, Op, Writer, passes_types_on
from pyopt.decl.definition import SEGMENT_SIZES
from pyopt.decl.directives import ARGUMENT, RESULT_TYPES, as_types
from pyopt.diagnostics import Invalid
from pyopt.dialects import arith
from pyopt.dialects.linalg.attributes import IteratorTypeAttr
from pyopt.dialects.linalg.structured import StructuredOp, YieldOp, operand_element
from pyopt.ir import Block, DictionaryAttr, Operation, Type
from pyopt.ir.attributes import format_entries
from pyopt.loader import Catalog

_TYPED_VALUES = '"(" some{VALUE} ":" some{TYPE} ")"'
_INS, _OUTS = f'["ins" {_TYPED_VALUES}]', f'("outs" {_TYPED_VALUES})'


class InsOuts(Directive):
    """`ins(%a : A) outs(%b : B)`, for the two operand fields of the op."""

    grammar = f"{_INS} {_OUTS}"

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        for field, group in zip(draft.definition.operands, parsed, strict=True):
            uses, types = group or ((), ())
            if field.arity == "one" and len(uses) != 1:
                raise Invalid(f"expected one operand as its {field.name}, but found {len(uses)}")
            draft.operands[field.name], draft.types[field.name] = uses, types

    def print(self, op: StructuredOp, out: Writer) -> None:
        if inputs := op.inputs:
            out.write(f" ins({out.names(inputs)} : {out.types(inputs)})")
        if inits := op.inits:
            out.write(f" outs({out.names(inits)} : {out.types(inits)})")


class NamedInsOuts(InsOuts):
    """Attributes are printed before the operands, and may also be written after them."""

    grammar = f'["<" DICTIONARY ">"] [DICTIONARY] {_INS} {_OUTS} [DICTIONARY]'

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        properties, before, inputs, inits, after = parsed
        super().parse(draft, (inputs, inits))
        for dictionary in (properties, before, after):
            draft.add_attributes(dictionary)

    def print(self, op: StructuredOp, out: Writer) -> None:
        out.write(out.attributes(op, omit=(SEGMENT_SIZES, "indexing_maps", "kind")))
        super().print(op, out)


class InferringInsOuts(InsOuts):
    """The results are not written: there is one for each tensor in `outs`."""

    def parse(self, draft: Draft, parsed: Any) -> None:
        super().parse(draft, parsed)
        draft.set(result_tensors=[type for type in parsed[1][1] if isinstance(type, ir.TensorType)])


class ResultTypes(Directive):
    grammar = f'["->" {RESULT_TYPES}]'

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.set(result_tensors=as_types(parsed))

    def print(self, op: Operation, out: Writer) -> None:
        if op.results:
            out.write(f" -> {out.types(op.results)}" if len(op.results) == 1 else f" -> ({out.types(op.results)})")


class GenericHeader(InsOuts):
    """Here the iterator types are strings."""

    grammar = f'ATTRIBUTE [DICTIONARY] {_INS} [{_OUTS}] ["attrs" "=" DICTIONARY]'

    @passes_types_on
    def parse(self, draft: Draft, parsed: Any) -> None:
        header, more, inputs, inits, attributes = parsed
        if not isinstance(header, DictionaryAttr):
            raise Invalid(f"expected a dictionary with indexing_maps and iterator_types, but found {header}")
        draft.add_attributes(_with_iterator_attributes(header))
        draft.add_attributes(more)
        draft.add_attributes(attributes)
        super().parse(draft, (inputs, inits))

    def print(self, op: StructuredOp, out: Writer) -> None:
        out.write(f" {out.show(_with_iterator_strings(op.properties, op.iterator_types))}")
        super().print(op, out)
        if op.attributes.items:
            out.write(f" attrs =  {out.show(op.attributes)}")


@cache
def _with_iterator_attributes(header: DictionaryAttr) -> DictionaryAttr:
    words = header.get("iterator_types")
    if not isinstance(words, ir.ArrayAttr):
        raise Invalid('expected an array iterator_types, such as ["parallel", "reduction"]')
    kinds = (IteratorTypeAttr(word.value) if isinstance(word, ir.StringAttr) else word for word in words.elements)
    return header.updated({"iterator_types": ir.ArrayAttr(tuple(kinds))})


@cache
def _with_iterator_strings(properties: DictionaryAttr, words: tuple[str, ...]) -> DictionaryAttr:
    return properties.updated({"iterator_types": ir.ArrayAttr(tuple(map(ir.StringAttr, words))), SEGMENT_SIZES: None})


def _payload_operands(name: str, body: Block) -> list[ir.BlockArgument]:
    """In the short form, a reduction's op takes the init first, and a map's does not take it."""
    *inputs, init = body.arguments
    return [init, *inputs] if name == "linalg.reduce" else inputs


def _payload(op: StructuredOp) -> Operation | None:
    """The op that stands for the body in the short form, if the body is just that."""
    body = op.body
    first, last = body.first, body.terminator
    if first is None or first.next is not last or first.regions or not first.operands:
        return None
    is_direct = first.operands == _payload_operands(op.name, body) and last.operands == list(first.results)
    return first if is_direct and len(last.operands) == 1 and isinstance(first, Op) else None


class PayloadInsOuts(InferringInsOuts):
    """The operands, after the short form of the body if it has one: `{ arith.addf }`."""

    grammar = f'["{{" WORD [DICTIONARY] "}}"] {_INS} {_OUTS}'

    def parse(self, draft: Draft, parsed: Any) -> None:
        payload, inputs, inits = parsed
        super().parse(draft, (inputs, inits))
        if payload is not None:
            types = [*(inputs[1] if inputs else ()), *inits[1]]
            name, attributes = payload
            draft.set(body=_short_body(draft.definition.kind.name, name, attributes, list(map(operand_element, types))))

    def print(self, op: StructuredOp, out: Writer) -> None:
        if payload := _payload(op):
            items = sorted(payload.properties.items + payload.attributes.items, key=lambda item: item[0])
            shown = [item for item in items if item[1] is not arith.FastMathAttr()]
            out.write(f" {{ {payload.name}{f' {format_entries(shown, out.show)}' if shown else ''} }}")
        super().print(op, out)


def _short_body(owner: str, name: str, attributes: DictionaryAttr | None, elements: list[Type]) -> Block:
    kind = Catalog().find(name, Op)
    if kind is None:
        raise Invalid(f"has an unknown op '{name}' as its body")
    draft = Draft(kind.definition)
    draft.add_attributes(attributes)
    properties = DictionaryAttr.of(kind.definition.stored_defaults | draft.properties)
    body = Block(elements)
    body.append(kind.create(_payload_operands(owner, body), elements[-1:], properties, draft.attributes))
    body.append(YieldOp(values=body.terminator.results))
    return body


class BodyArguments(Directive):
    """`(%in: f32, %init: f32)`, on a line of its own."""

    grammar = f'"(" commas{{({ARGUMENT})}} ")"'

    def parse(self, draft: Draft, parsed: Any) -> None:
        if "body" in draft.regions:
            raise Invalid("has a body in short form already")
        draft.region_arguments += [Argument(*argument) for argument in parsed]

    def print(self, op: StructuredOp, out: Writer) -> None:
        out.newline(2)
        out.write(f"({', '.join(map(out.argument, op.body.arguments))}) ")

    def is_present(self, op: StructuredOp) -> bool:
        return _payload(op) is None


class IndentedBody(Directive):
    grammar = "region"

    def parse(self, draft: Draft, parsed: ir.Region) -> None:
        draft.set(body=parsed)

    def print(self, op: Operation, out: Writer) -> None:
        out.region(op.regions[0], arguments=False, extra_indent=2)
