"""What each handle of a running schedule stands for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyopt.analysis.flow import owner_of
from pyopt.diagnostics import Diagnostic, error_at
from pyopt.ir import Attribute, Operation, Value
from pyopt.rewrite import Listener

Item = Operation | Value | Attribute


class _UsedUp(NamedTuple):
    time: int
    by: Operation


class Handles(Listener):
    """A handle follows an op to the one that replaces it, also through a cast, and forgets one that is erased."""

    def __init__(self, root: Operation) -> None:
        self.root = root
        self._time = 0
        self._bound: dict[Value, tuple[int, Sequence[Item]]] = {}
        self._used_up: dict[Operation | Value | None, _UsedUp] = {}
        """Handles, and ops of the payload."""
        self._successors: dict[Item, Item] = {}
        self.covering_loops: set[Operation] = set()
        """Those that tiling has made, whose steps write all of each shared tensor."""

    def op_replaced(self, old: Operation, new: Operation) -> None:
        sources = [operand.producer for operand in new.operands]
        is_cast = type(new) is not type(old) and len(sources) == 1 and type(sources[0]) is type(old)
        self._successors[old] = (sources[0] if is_cast and sources[0] is not old else None) or new

    def value_replaced(self, old: Value, new: Value) -> None:
        self._successors[old] = new

    def bind(self, handle: Value, items: Iterable[Item]) -> None:
        self._bound[handle] = self._time, list(items)

    def items(self, handle: Value, step: Operation) -> list[Item]:
        if handle not in self._bound:
            raise error_at(step.location, "uses a handle that no step of this schedule has made")
        since, bound = self._bound[handle]
        found = [item for item in map(self._latest, bound) if item is not None]
        for each in (handle, *(_op_of(item) for item in (*bound, *found) if not isinstance(item, Attribute))):
            if (used := self._used_up.get(each)) and used.time > since:
                notes = [Diagnostic("note", f"'{used.by.name}' has used it up", used.by.location)]
                if isinstance(each, Operation):
                    notes.append(Diagnostic("note", "it stood for this op, which that step took", each.location))
                raise error_at(step.location, "uses a handle that an earlier step has used up", *notes)
        return found

    def use_up(self, handle: Value, ops: Iterable[Operation], step: Operation) -> None:
        self._time += 1
        used = self._used_up[handle] = _UsedUp(self._time, step)
        self._used_up.update((inner, used) for op in ops for inner in op.walk())

    def _latest(self, item: Item) -> Item | None:
        while not self._is_there(item):
            if (successor := self._successors.get(item)) is None:
                return None
            item = successor
        return item

    def _is_there(self, item: Item) -> bool:
        if isinstance(item, Attribute):
            return True
        op = _op_of(item)
        return op is self.root or (op is not None and op.parent is not None)


def _op_of(item: Operation | Value) -> Operation | None:
    return item if isinstance(item, Operation) else owner_of(item)
