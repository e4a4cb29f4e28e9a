"""Prints IR, byte for byte as mlir-opt does."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from pyopt import ir, memories
from pyopt.decl import Op
from pyopt.decl.syntax import syntax_of
from pyopt.ir import Block, BlockArgument, DictionaryAttr, Formatter, Operation, Region, Value, types_of
from pyopt.ir.attributes import format_entries
from pyopt.ir.base import quote
from pyopt.ir.dense import MOST_ELEMENTS_IN_DECIMAL, Resource
from pyopt.ir.locations import as_attribute
from pyopt.ir.opaque import ArgumentHole, OpaqueOp, OperandHole, RegionHole, SuccessorHole
from pyopt.text.aliases import Aliases, FileFormatter, resource_section
from pyopt.text.names import Names

_HOLE = "\ud8ff"  # no input can hold a lone high surrogate
_UNKNOWN_VALUE = "<<UNKNOWN SSA VALUE>>"
_LONGEST_TEMPLATE = 1000
_PIECES_IN_A_BATCH, _LONGEST_BATCH = 256, 100_000


class PrintOptions(NamedTuple):
    generic: bool = False
    local_scope: bool = False
    debug_info: bool = False
    elide_larger_than: int | None = None
    elide_blobs_longer_than: int | None = None
    hex_larger_than: int = MOST_ELEMENTS_IN_DECIMAL
    names_from_locations: bool = False
    unverified: bool = False
    """The IR may be invalid: print it in generic form, as it is stored, and run no code of its ops."""


def print_pieces(op: Operation, options: PrintOptions = PrintOptions()) -> list[str]:  # noqa: B008
    """The text of an op, in pieces, since joining them would copy every large constant."""
    pieces, batches = Printer(op, options).file(), []
    for start in range(0, len(pieces), _PIECES_IN_A_BATCH):
        batch = pieces[start : start + _PIECES_IN_A_BATCH]
        batches += batch if sum(map(len, batch)) > _LONGEST_BATCH else ["".join(batch)]
    return batches


def print_op(op: Operation, options: PrintOptions = PrintOptions()) -> str:  # noqa: B008
    return "".join(Printer(op, options).file())


def describe_op(op: Operation) -> str:
    """An op that may be invalid, for a diagnostic."""
    text = print_op(op, PrintOptions(local_scope=True, elide_larger_than=16, unverified=True))
    return f"\n{text}" if "\n" in text else text


class Printer:
    def __init__(self, root: Operation, options: PrintOptions) -> None:
        self.root = root
        self.options = options = options._replace(generic=True) if options.unverified else options
        self.pieces: list[str] = []
        self.write: Callable[[str], None] = self.pieces.append
        is_whole_file = root.parent is None and not options.local_scope
        self._aliases = Aliases() if is_whole_file else None
        formatter = FileFormatter(self._aliases, options.elide_larger_than, options.hex_larger_than)
        self.show: Formatter = formatter
        self.resources = formatter.resources
        """Those that have been printed so far."""
        self._show_late = FileFormatter(
            self._aliases, options.elide_larger_than, options.hex_larger_than, is_early=False
        )
        self._generic_regions: dict[Operation, Sequence[Region]] = {}
        scope = next((op for op in (root, *root.ancestors()) if op.is_isolated or op.parent is None), root)
        self._names = Names(
            scope, self._regions_of, generic=options.generic, from_locations=options.names_from_locations
        )
        is_plain = memories.are_on and type(self) is Printer and not (options.generic or options.debug_info)
        self._templates: dict[tuple[object, ...], str] | None = {} if is_plain else None
        self._holes: dict[Value, str] = {}
        self._indent = ""
        self._default_dialect = "builtin"

    def file(self) -> list[str]:
        self.op(self.root)
        aliases = self._aliases
        if aliases is None:
            return self.pieces
        if not aliases.settle():
            for stale in (self.pieces, self.show.known, self._show_late.known, self._templates or {}):
                stale.clear()
            self.op(self.root)
        resources = resource_section(self.resources, self.options.elide_blobs_longer_than)
        ending = [*aliases.lines(early=False), *resources]
        return [*aliases.lines(early=True), *self.pieces, "\n", *ending]

    def _regions_of(self, op: Operation) -> Sequence[Region]:
        if not self.options.generic or self.options.unverified or not isinstance(op, Op):
            return op.regions
        if op not in self._generic_regions:
            self._generic_regions[op] = op.generic_regions()
        return self._generic_regions[op]

    def op(self, op: Operation) -> None:
        location = self._location_of(op) if self.options.debug_info else ""
        if op.results:
            self.write(f"{self.results(op)} = ")
        self.operation(op)
        if location:
            self.write(location)

    def _ops(self, op: Operation | None, end: Operation | None, line_break: str) -> None:
        """Ops that differ only in their values share a template."""
        write, templates, names = self.write, self._templates, self._names.values
        dialect = self._default_dialect
        while op is not None and op is not end:
            template = None
            if templates is not None and len(op.results) < 2 and not op.regions and not op.successors:
                parts: list[object] = [type(op), op.properties, op.attributes, dialect, len(op.results)]
                mentioned = [line_break]
                for value in (*op.results, *op.operands):
                    parts.append(value.type)
                    mentioned.append(names.get(value, _UNKNOWN_VALUE))
                template = templates.get(key := tuple(parts))
                if not template:
                    # Making a template costs as much as printing, so it waits for the second op.
                    template = templates[key] = "" if template is None else self._template_for(op)
            if template:
                write(template.format(*mentioned))
            else:
                write(line_break)
                self.op(op)
            op = op.next

    def _template_for(self, op: Operation) -> str:
        """A format string for a line break, the result and the operands; nothing if the op's text is unfit."""
        if not isinstance(op, Op):
            return ""
        stand_ins = [Value(operand.type, None, 0) for operand in op.operands]
        twin = op.like(stand_ins, types_of(op.results))
        pieces: list[str] = []
        write, self.write = self.write, pieces.append
        self._holes = {
            value: f"{_HOLE}{position}{_HOLE}" for position, value in enumerate(stand_ins, 1 + len(op.results))
        }
        self.operation(twin)
        self.write, self._holes = write, {}
        text = "".join(pieces)
        if len(text) > _LONGEST_TEMPLATE or "\n" in text or _UNKNOWN_VALUE in text:
            return ""
        body = re.sub(f"{_HOLE}(\\d+){_HOLE}", r"{\1}", text.replace("{", "{{").replace("}", "}}"))
        return f"{{0}}{{1}} = {body}" if op.results else f"{{0}}{body}"

    def operation(self, op: Operation) -> None:
        """An op without its results and its location."""
        outer_dialect = self._default_dialect
        if op.regions:
            self._default_dialect = op.default_dialect if isinstance(op, Op) else ""
        if self.options.generic or not isinstance(op, Op) or op.syntax is None:
            self._opaque_form(op) if isinstance(op, OpaqueOp) else self._generic_form(op)
        else:
            dialect, _, bare = op.name.partition(".")
            self.write(bare if dialect == outer_dialect and "." not in bare else op.name)
            for step in syntax_of(type(op)).steps:
                self.write(step) if isinstance(step, str) else step(op, self)
        self._default_dialect = outer_dialect

    def results(self, op: Operation) -> str:
        """The text before ` = `."""
        return self._names.values[op.results[0]] if len(op.results) == 1 else self._names.groups[op]

    def _location_of(self, op: Operation) -> str:
        text = self._show_late(as_attribute(op.location))
        return f" {text}" if self._aliases is None else f" loc({text})"

    def _opaque_form(self, op: OpaqueOp) -> None:
        for piece in op.pieces:
            match piece:
                case str():
                    self.write(piece)
                case OperandHole(position):
                    self.write(self.name(op.operands[position]))
                case SuccessorHole(position):
                    self.write(self.label(op.successors[position]))
                case ArgumentHole(region, position):
                    self.write(self.name(op.regions[region].blocks[0].arguments[position]))
                case RegionHole(position, named_with):
                    if named_with is not None:
                        self._names.share(op.regions[named_with].blocks[0], op.regions[position].blocks[0])
                    self.region(op.regions[position], arguments=named_with is None, label_if_empty=named_with is None)
                case Resource():
                    if piece.data is not None:
                        self.resources[piece] = None
                case _:
                    self.write(self.show(piece))

    def _generic_form(self, op: Operation) -> None:
        self.write(f"{quote(op.name)}({self.names(op.operands)})")
        if op.successors:
            self.write(f"[{', '.join(map(self.label, op.successors))}]")
        properties_at = len(self.pieces)
        self.write("")
        regions = self._regions_of(op)
        for position, region in enumerate(regions):
            self.write(", " if position else " (")
            self.region(region, label_if_empty=True)
        self.write(")" if regions else "")
        # Aliases are numbered in this order: regions, types, then all attributes by name.
        signature = self.show(ir.FunctionType(types_of(op.operands), types_of(op.results)))
        attributes = op.generic_attributes() if isinstance(op, Op) and not self.options.unverified else op.attributes
        for _, attribute in sorted(op.properties.items + attributes.items, key=lambda item: item[0]):
            self.show(attribute)
        if op.properties.items:
            self.pieces[properties_at] = f" <{self.show(op.properties)}>"
        self.write(f" {self.show(attributes)} : {signature}" if attributes.items else f" : {signature}")

    def region(
        self,
        region: Region,
        *,
        arguments: bool = True,
        terminator: bool = True,
        label_if_empty: bool = False,
        extra_indent: int = 0,
    ) -> None:
        write, original = self.write, self._indent
        outer = original + " " * extra_indent
        predecessors = _predecessors(region) if len(region.blocks) > 1 else {}
        write("{")
        for number, block in enumerate(region.blocks):
            if number or (arguments and block.arguments) or (label_if_empty and block.first is None):
                write(f"\n{outer}{self._block_header(block, predecessors.get(block, []) if number else None)}")
            self._indent = f"{outer}  "
            last = block.last
            is_implied = not terminator and not number and last is not None and last.is_terminator
            self._ops(block.first, last if is_implied else None, f"\n{self._indent}")
            self._indent = original
        write(f"\n{outer}}}")

    def _block_header(self, block: Block, predecessors: list[Block] | None) -> str:
        arguments = f"({', '.join(map(self.argument, block.arguments))})" if block.arguments else ""
        header = f"{self.label(block)}{arguments}:"
        if predecessors is None:
            return header
        if not predecessors:
            return f"{header}  // no predecessors"
        count = "pred" if len(predecessors) == 1 else f"{len(predecessors)} preds"
        return f"{header}  // {count}: {', '.join(map(self.label, predecessors))}"

    def newline(self, extra_indent: int = 0) -> None:
        self.write(f"\n{self._indent}{' ' * extra_indent}")

    def name(self, value: Value) -> str:
        return self._names.values.get(value) or self._holes.get(value, _UNKNOWN_VALUE)

    def names(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.name, values))

    def types(self, values: Iterable[Value]) -> str:
        texts, known = [], self.show.known
        for value in values:
            texts.append(known.get(value.type) or self.show(value.type))
        return ", ".join(texts)

    def sizes(self, sizes: Iterable[int | Value]) -> str:
        return ", ".join([str(size) if isinstance(size, int) else self.name(size) for size in sizes])

    def label(self, block: Block) -> str:
        return self._names.blocks.get(block, "^INVALIDBLOCK")

    def argument(self, argument: BlockArgument, attributes: DictionaryAttr | None = None) -> str:
        text = f"{self.name(argument)}: {self.show(argument.type)}"
        if attributes is not None and attributes.items:
            text += f" {self.show(attributes)}"
        return text + self.location(argument) if self.options.debug_info else text

    def location(self, argument: BlockArgument) -> str:
        if not self.options.debug_info:
            return ""
        attribute = as_attribute(argument.location)
        self.show(attribute)  # MLIR defines an alias for it, though it does not use that here.
        return f" {attribute.format(self.show)}"

    def attributes(self, op: Operation, *, omit: Collection[str] = (), keyword: bool = False) -> str:
        items = [item for item in op.properties.items + op.attributes.items if item[0] not in omit]
        if not items:
            return ""
        items.sort(key=lambda item: item[0])
        return f"{' attributes' if keyword else ''} {format_entries(items, self.show)}"


def _predecessors(region: Region) -> dict[Block, list[Block]]:
    found: dict[Block, list[Block]] = {}
    for block in region.blocks:
        for target in block.last.successors if block.last is not None else ():
            found.setdefault(target, []).append(block)
    return found
