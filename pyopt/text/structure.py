"""The actions of `core.lark` that build ops, blocks and regions."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from pyopt import ir
from pyopt.decl import Argument, Draft, FunctionLike, Op, Use
from pyopt.decl.definition import SEGMENT_SIZES, Parts
from pyopt.diagnostics import Invalid, Location, Position, Source
from pyopt.ir import NO_ATTRIBUTES, Block, BlockArgument, DictionaryAttr, Operation, Region, Type
from pyopt.ir.opaque import UNKNOWN_TYPE, OpaqueOp
from pyopt.limits import MAX_OPAQUE_RESULTS
from pyopt.text.builtin_syntax import BuiltinSyntax, Name
from pyopt.text.known_ops import KnownOps
from pyopt.text.known_types import KnownTypes
from pyopt.text.lexer import TextError
from pyopt.text.literals import hex_bytes
from pyopt.text.respelling import Spelling, respellings
from pyopt.text.scopes import RegionScope, Scopes

_match_setting = re.compile(r"[ \t]++(\w++) *+=").match


class OpInProgress:
    __slots__ = ("best_failure", "draft", "has_region", "others_tried", "spelling", "start", "written")

    def __init__(self, start: int, written: str, others_tried: int = 0) -> None:
        self.start = start
        self.written = written
        self.spelling: Spelling | None = None
        """None, like `draft`, for an op that we do not know."""
        self.draft: Draft | None = None
        self.others_tried = others_tried
        """How many spellings other than today's have been started."""
        self.best_failure: tuple[int, TextError] | None = None
        self.has_region = False
        """Once a region has been read, the op cannot be read again."""


class ParsedOp(NamedTuple):
    """The value of the terminal OPERATION: an op that is not yet in its block."""

    op: Operation
    uses: list[Use]
    start: int
    end: int
    """-1 if the same text must not simply be taken for the same op."""


class Structure(BuiltinSyntax):
    def __init__(self, source: Source, end: int) -> None:
        super().__init__(len(source.text))
        self.source = source
        self.scopes = Scopes(source)
        self.known_types = KnownTypes()
        self.known_ops = KnownOps(self.scopes, end, self.known_types, self.number)
        self.open_ops: list[OpInProgress] = []
        self._awaiting_location: list[tuple[Operation | BlockArgument, Name]] = []

    def finish(self) -> Region:
        """The region that holds the file's top-level ops."""
        self.scopes.current.current_block()
        region = self.scopes.leave()
        for holder, name in self._awaiting_location:
            holder.location = self.known_location(name)
        return region

    def _locate(self, holder: Operation | BlockArgument, location: Any) -> None:
        if isinstance(location, Location):
            holder.location = location
        else:
            self._awaiting_location.append((holder, location))

    def enter_region(self, start: int) -> None:
        op = self.open_ops[-1]
        op.has_region = True
        kind, draft = op.spelling and op.spelling.kind, op.draft
        scope = RegionScope(kind.default_dialect if kind else "", start, kind is not None and kind.is_isolated)
        arguments = draft.region_arguments if draft else []
        # IREE's dispatches, unlike functions, may take the names of values outside for their own.
        shadows = scope.is_isolated and bool(arguments) and not (kind and issubclass(kind, FunctionLike))
        self.open_scope(scope, arguments, shadows=shadows)
        if draft is not None:
            draft.region_arguments = []

    def open_scope(self, scope: RegionScope, header_arguments: list[Argument], *, shadows: bool = False) -> None:
        self.scopes.enter(scope)
        if shadows:
            self.scopes.hide_outer_names()
        if header_arguments:
            self._add_arguments(scope.current_block(), header_arguments)
            scope.has_header_arguments = True

    def label(self, name: Name, arguments: list[tuple[Use, Type, Any]] | None) -> None:
        self._add_arguments(self.scopes.current.define_block(*name), [Argument(*parts) for parts in arguments or ()])

    def _add_arguments(self, block: Block, arguments: list[Argument]) -> None:
        for use, type, location in arguments:
            argument = block.add_argument(type, Position(self.source, use.offset))
            if location is not None:
                self._locate(argument, location)
            self.scopes.define(use.name, use.offset, argument)

    def custom_form(self, _: object, end: int) -> ParsedOp:
        reading = self.open_ops[-1]
        spelling, draft, start = reading.spelling, reading.draft, reading.start
        assert spelling is not None and draft is not None
        kind, definition = spelling.kind, draft.definition
        if setting := _match_setting(self.source.text, end):
            raise TextError(f"expected the end of '{kind.name}', but found '{setting[1]}'", setting.start(1))
        if spelling.complete is not None:
            spelling.complete(draft)
        if "operand_segment_sizes" in draft.attributes.entries:
            respellings().update_properties(draft)
        definition.infer_types(draft)
        operand_types: list[Type] = []
        for field in definition.operands:
            uses, types = draft.operands.get(field.name, ()), draft.types.get(field.name, ())
            if len(uses) != len(types):
                raise Invalid(f"has {len(uses)} operands in '{field.name}', but {len(types)} types for them")
            operand_types += types
        if draft.region_arguments and not issubclass(kind, FunctionLike):
            raise Invalid("names its arguments, but has no body")
        self.open_ops.pop()
        parsed = self._create(kind, definition.parts(draft), operand_types, start, end)
        if reading.has_region and isinstance(parsed.op, FunctionLike) and parsed.op.entry is None:
            raise TextError(f"custom op '{kind.name}' expected non-empty function body", end - 1)
        if spelling.rebuild is not None:
            spelling.rebuild(parsed.op, ir.Builder(self.scopes.current.current_block(), None, parsed.op.location))
        return parsed._replace(end=-1) if reading.others_tried else parsed

    def generic_form(
        self,
        name: str,
        uses: list[Use],
        successors: list[Block] | None,
        properties: DictionaryAttr | None,
        regions: list[tuple[None, Region]] | None,
        attributes: DictionaryAttr | None,
        signature: Type,
    ) -> ParsedOp:
        reading = self.open_ops[-1]
        kind, draft, start = reading.spelling and reading.spelling.kind, reading.draft, reading.start
        if not isinstance(signature, ir.FunctionType):
            raise Invalid(f"expected a function type after ':', but got '{signature}'")
        if len(uses) != len(signature.inputs):
            raise Invalid(f"expected {len(uses)} operand types but had {len(signature.inputs)}")
        if draft is not None:
            draft.add_attributes(attributes)
            draft.add_attributes(properties)
            is_declared = properties is None or properties.entries.keys() <= draft.definition.property_names
            if not is_declared or SEGMENT_SIZES in draft.attributes:
                respellings().drop_newer_defaults(draft, properties or NO_ATTRIBUTES)
            is_older = properties is None and attributes is not None and bool(draft.definition.property_names)
            if is_older or "operand_segment_sizes" in draft.attributes:
                respellings().update_properties(draft)
            properties, attributes = (
                DictionaryAttr.of(draft.definition.stored_defaults | draft.properties),
                draft.attributes,
            )
        parts = Parts(
            uses,
            list(signature.results),
            properties or NO_ATTRIBUTES,
            attributes or NO_ATTRIBUTES,
            [region for _, region in regions or ()],
            successors or [],
        )
        parsed = self._create(kind or ir.UnregisteredOp, parts, list(signature.inputs), start, -1)
        if isinstance(parsed.op, ir.UnregisteredOp):
            parsed.op.name = name
        self.open_ops.pop()
        return parsed

    def _create(self, kind: type[Operation], parts: Parts, operand_types: list[Type], start: int, end: int) -> ParsedOp:
        uses, types, properties, attributes, regions, successors = parts
        operands, location = map(self.scopes.use, uses, operand_types), Position(self.source, start)
        op = kind.create(operands, types, properties, attributes, regions, successors, location)
        if isinstance(op, Op):
            if op.regions:
                _update_terminator(op)
            op.after_parsing()
        return ParsedOp(op, uses, start, end)

    def operation(
        self, start: int, groups: list[tuple[Use, int | None]] | None, parsed: ParsedOp, location: Any = None
    ) -> None:
        op = parsed.op
        if groups is not None and len(groups) == len(op.results) == 1 and groups[0][1] is None:
            self.scopes.define(*groups[0][0], op.results[0])
        elif groups is not None:
            self._name_results(op, groups, start)
        self.scopes.current.current_block().append(op)
        if location is not None:
            self._locate(op, location)
        elif isinstance(op, Op) and parsed.end >= 0:
            self.known_ops.remember(op, parsed.uses, (start, parsed.end), parsed.start)

    def _name_results(self, op: Operation, groups: list[tuple[Use, int | None]], start: int) -> None:
        counts = [1 if count is None else count for _, count in groups]
        if isinstance(op, OpaqueOp):
            if sum(counts) > MAX_OPAQUE_RESULTS:
                raise TextError(f"an unknown op is limited to {MAX_OPAQUE_RESULTS} results", start)
            op.results = tuple(ir.Value(UNKNOWN_TYPE, op, position) for position in range(sum(counts)))
        if sum(counts) != len(op.results) or min(counts) < 1:
            raise TextError(
                f"operation defines {len(op.results)} results but was provided {sum(counts)} to bind", start
            )
        results = iter(op.results)
        for ((name, offset), _), count in zip(groups, counts, strict=True):
            self.scopes.define(name, offset, next(results))
            for number in range(1, count):
                self.scopes.define(f"{name}#{number}", offset, next(results), in_group=True)

    def resource_section(self, section: str, groups: list[tuple[str, list[tuple[Name, str]]]]) -> None:
        """Only the blobs of `dense_resource` mean anything to us. MLIR, too, drops what it does not know."""
        for owner, blobs in groups:
            for name, text in blobs if (section, owner) == ("dialect_resources", "builtin") else ():
                try:
                    data = hex_bytes(text)
                except Invalid as fault:
                    raise TextError(f"resource '{name.text}': {fault}", name.offset) from None
                resource = self.resource(name.text)
                resource.alignment, resource.data = int.from_bytes(data[:4], "little"), data[4:]
                if len(data) < 4 or resource.alignment.bit_count() > 1:
                    raise TextError(f"resource '{name.text}' must start with its alignment, a power of 2", name.offset)


def _update_terminator(op: Op) -> None:
    fields, blocks = op.definition.regions, op.regions[0].blocks
    today = fields[0].options.terminator if fields else None
    if today is not None and blocks and (last := blocks[0].last) is not None and not isinstance(last, today):
        respellings().rename_terminator(op, last, today)
