"""The whole program at one point of a pipeline: as text, which is cheap to keep and compare, and as IR."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pyopt import ir
from pyopt.blame.dumps import Excerpt
from pyopt.decl import SymbolTable, symbol_name, symbol_references
from pyopt.decl.verify import verify
from pyopt.diagnostics import Place, Source, error_at
from pyopt.ir import Operation
from pyopt.ir.dense import Resource
from pyopt.ir.equivalence import fingerprint
from pyopt.loader import Catalog
from pyopt.text.parser import parse_module
from pyopt.text.printer import print_op
from pyopt.text.source import clean_source

NO_MODULE = Excerpt("<no module>", 1, ())


class Snapshot(NamedTuple):
    module: Excerpt = NO_MODULE
    parts: tuple[Excerpt, ...] = ()
    """Functions and the like that were dumped alone since the module was, the latest last."""


def excerpt_of(source: Source) -> Excerpt:
    return Excerpt(source.name, 1, tuple(source.text.split("\n")))


class _ExcerptSource(Source):
    """Its lines have the numbers that they have in the dump."""

    def __init__(self, excerpt: Excerpt) -> None:
        super().__init__(excerpt.file, clean_source(excerpt.file, "\n".join(excerpt.lines)).text)
        self.lines_above = excerpt.first_line - 1

    def place(self, offset: int) -> Place:
        place = super().place(offset)
        return place._replace(line=place.line + self.lines_above)

    def line(self, number: int) -> str | None:
        return super().line(number - self.lines_above)


class SnapshotReader:
    """A resource that a snapshot only names gets the bytes that it had in an earlier one."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._resources: dict[str, Resource] = {}
        self._parsed: dict[tuple[str, int], Operation] = {}
        """The excerpts of the last snapshot, most of which the next one shares if functions are dumped alone."""

    def read(self, snapshot: Snapshot) -> Operation:
        """Raises `Error`."""
        excerpts = {(each.file, each.first_line): each for each in (snapshot.module, *snapshot.parts)}
        self._parsed = {key: op for key, op in self._parsed.items() if key in excerpts}
        for key, excerpt in excerpts.items():
            if key not in self._parsed:
                self._parsed[key] = self._parse(excerpt, is_module=excerpt is snapshot.module)
        root, *parts = (self._parsed[key] for key in excerpts)
        if parts:
            root = ir.clone(root)
            for part in parts:
                _put_back(ir.clone(part), root)
        verify(root)
        return root

    def text(self, snapshot: Snapshot) -> str:
        """A file that stands alone; in the compiler's own spelling, if that is one."""
        text = "\n".join(snapshot.module.lines).strip("\n")
        if snapshot.parts or ("dense_resource<" in text and "dialect_resources" not in text):
            text = print_op(self.read(snapshot)).strip("\n")
        return f"{text}\n"

    def _parse(self, excerpt: Excerpt, *, is_module: bool) -> Operation:
        root = parse_module(_ExcerptSource(excerpt), self.catalog, allow_unregistered=True, implicit_module=is_module)
        for op, name, constant in resource_constants(root):
            own = constant.resource
            known = self._resources.get(own.name)
            if known is not None and own.data in (None, known.data):
                op.properties = op.properties.updated({name: constant.replaced(resource=known)})
            elif own.data is not None:
                self._resources[own.name] = own
        return root


def resource_constants(root: Operation) -> Iterator[tuple[Operation, str, ir.DenseResourceAttr]]:
    for op in root.walk():
        for name, value in op.properties.items:
            if isinstance(value, ir.DenseResourceAttr):
                yield op, name, value


def _put_back(part: Operation, root: Operation) -> None:
    symbol, tables = symbol_name(part), [root]
    homes = []
    for table in tables:
        for op in (op for region in table.regions for block in region.blocks for op in block.ops):
            homes += [op] if op.name == part.name and symbol_name(op) == symbol else []
            tables += [op] if isinstance(op, SymbolTable) else []
    if not homes:
        root.regions[0].blocks[0].append(part)
        return
    if len(homes) > 1 and fingerprint(part) in map(fingerprint, homes):
        return
    for trait in (_traits_of(part).__eq__, _traits_of(part).issubset) if len(homes) > 1 else ():
        if len(alike := [home for home in homes if trait(_traits_of(home))]) == 1:
            homes = alike
            break
    if len(homes) > 1:
        problem = f"the module has several ops that this '{part.name}' could be"
        raise error_at(part.location, f"{problem}; run the compiler with --mlir-print-ir-module-scope")
    homes[0].block.insert_before(homes[0], part)
    homes[0].erase()


def _traits_of(op: Operation) -> set[object]:
    """What tells ops of one name apart, and seldom grows under a pass: the type, and the symbols used and defined."""
    return {op.properties.get("function_type"), *symbols_used_by(op), *map(symbol_name, op.walk())}


def symbols_used_by(root: Operation) -> list[str]:
    """Each name in each reference."""
    return [name for op in root.walk() for reference in symbol_references(op) for name in reference.path]
