"""The functions of one stage, each with all that its results depend on."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

from pyopt.blame.compiler import ELIDE_RESOURCES
from pyopt.blame.snapshots import resource_constants, symbols_used_by
from pyopt.decl import Op, SymbolTable, symbol_name
from pyopt.diagnostics import Diagnostic
from pyopt.interp.calling import functions_of, members
from pyopt.ir import Operation
from pyopt.ir.equivalence import fingerprint
from pyopt.validate.verdicts import Unchecked
from pyopt.validate.version import Version


class Functions:
    def __init__(self, root: Operation) -> None:
        self.root = root
        self.by_name = functions_of(root)
        self._fingerprints: dict[Operation, Hashable] = {}
        self._references: dict[Operation, list[str]] = {}

    @cached_property
    def _definitions(self) -> dict[str | None, list[Operation]]:
        """By their own symbol; initializers have none."""
        found: dict[str | None, list[Operation]] = {}
        for _, op in members(self.root):
            if not isinstance(op, SymbolTable):
                found.setdefault(symbol_name(op), []).append(op)
        return found

    def reached_from(self, name: str) -> list[Operation]:
        """The function, the initializers, and whatever has the name of a symbol that one of these reaches."""
        reached, seen = [self.by_name[name], *self._definitions.get(None, ())], set[str]()
        for op in reached:
            if op not in self._references:
                self._references[op] = symbols_used_by(op)
            for symbol in self._references[op]:
                if symbol not in seen:
                    seen.add(symbol)
                    reached += self._definitions.get(symbol, ())
        return reached

    def fingerprint(self, name: str) -> Hashable:
        """Equal in two stages if the function cannot have changed its results."""
        reached = self.reached_from(name)
        self._fingerprints |= {op: fingerprint(op) for op in reached if op not in self._fingerprints}
        return tuple(map(self._fingerprints.__getitem__, reached))

    def version(self, name: str) -> Version:
        """Raises `Unchecked`."""
        if name not in self.by_name:
            if unknown := self.first_unknown_member():
                raise Unchecked(f"the module now holds '{unknown.name}', which pyopt cannot run", _here(unknown))
            raise Unchecked("the module no longer defines it")
        for op, _, constant in (each for reached in self.reached_from(name) for each in resource_constants(reached)):
            if constant.resource.name == "__elided__":
                advice = "dump without --mlir-elide-elementsattrs-if-larger"
                raise Unchecked(f"a constant has been elided; {advice}", _here(op))
            if constant.resource.data is None:
                advice = f"name the file that has it with --source, or dump with {ELIDE_RESOURCES}={1 << 31}"
                raise Unchecked(f"the resource '{constant.resource.name}' has no data; {advice}", _here(op))
        return Version(self.by_name[name])

    def first_unknown_member(self) -> Operation | None:
        ops = (op for region in self.root.regions for block in region.blocks for op in block.ops)
        return next((op for op in ops if op.regions and not isinstance(op, Op)), None)


def _here(op: Operation) -> Diagnostic:
    return Diagnostic("note", "it is here", op.location)
