"""Keeps the IR as it was before a pass, at a cost that follows what the pass has touched."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from pyopt import ir
from pyopt.decl import FunctionLike, SymbolTable, symbol_references
from pyopt.interp.calling import members
from pyopt.interp.machine import Linker
from pyopt.ir import Operation
from pyopt.ir.equivalence import fingerprint


class Shadow:
    """A copy of the IR as it was before the current pass. It is brought up to date only where a pass has run."""

    def __init__(self, root: Operation) -> None:
        self.root = ir.clone(root)
        self.symbols = Linker()
        self.names: dict[Operation, str] = {root: root.symbol if isinstance(root, FunctionLike) else ""}
        """Of the real ops."""
        self.twins = dict(members(self.root, self.names[root]))
        self._fingerprints: dict[str, Hashable] = {}
        self._users: dict[str, dict[str, None]] = {}
        self._note(members(root, self.names[root]))

    def _note(self, changed: Iterable[tuple[str, Operation]]) -> None:
        for name, op in changed:
            self.names[op] = name
            if not isinstance(op, SymbolTable):
                self._fingerprints[name] = fingerprint(op)
                for inner in op.walk():
                    for reference in symbol_references(inner):
                        self._users.setdefault(reference.path[-1], {})[name] = None

    def changed(self, name: str, now: dict[str, Operation]) -> list[str]:
        """What has been changed, added or removed in the op of that name, whose members are `now`."""
        gone = [one for one, _ in members(self.twins[name], name) if one not in now]
        leaves = ((one, op) for one, op in now.items() if not isinstance(op, SymbolTable))
        return gone + [one for one, op in leaves if self._fingerprints.get(one) != fingerprint(op)]

    def users_of(self, name: str) -> Iterable[str]:
        return self._users.get(name.rpartition("::")[2], ())

    def update(self, op: Operation, now: dict[str, Operation]) -> None:
        name = self.names[op]
        twin = self.twins[name]
        for old_name, old in list(members(twin, name)):
            del self.twins[old_name]
            self._fingerprints.pop(old_name, None)
            self.symbols.forget(old)
        twin.properties, twin.attributes = op.properties, op.attributes
        twin.regions = tuple(map(ir.clone_region, op.regions))
        for region in twin.regions:
            region.parent = twin
        self.twins.update(members(twin, name))
        self._note(now.items())
