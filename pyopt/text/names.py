"""Gives values and blocks the names that mlir-opt would."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache

from pyopt.decl import Op
from pyopt.diagnostics import Location
from pyopt.ir import Block, Operation, Region, Value
from pyopt.ir.locations import CallSiteLocation, FusedLocation, LocationAttr, NamedLocation


class _Numbered(dict[type[Operation], bool]):
    """For each kind of op, whether it never suggests a name."""

    def __missing__(self, kind: type[Operation]) -> bool:
        suggests = issubclass(kind, Op) and (kind.result_names is not Op.result_names or any(kind.definition.ssa_names))
        return self.setdefault(kind, not suggests)


_is_numbered = _Numbered()


@cache
def _first_name(location: LocationAttr) -> str | None:
    match location:
        case NamedLocation(name):
            return name
        case CallSiteLocation():
            parts: Sequence[LocationAttr] = location.callee, location.caller
        case FusedLocation():
            parts = location.parts
        case _:
            return None
    return next((found for found in map(_first_name, parts) if found is not None), None)


def _sanitized(wish: str) -> str:
    """A space becomes `_`, and any other character that a name cannot have becomes its bytes in hex."""
    name = re.sub(
        r"[^A-Za-z0-9_$.-]",
        lambda found: "".join(f"{byte:X}" for byte in found[0].encode(errors="surrogateescape")),
        wish.replace(" ", "_"),
    )
    return name if re.match(r"[A-Za-z_$. -]", wish) else f"_{name}"


class Names:
    def __init__(
        self,
        root: Operation,
        regions_of: Callable[[Operation], Sequence[Region]],
        *,
        generic: bool,
        from_locations: bool,
    ) -> None:
        """In generic form, names are plain numbers that never repeat. Otherwise sibling regions reuse them."""
        self.values: dict[Value, str] = {}
        self.blocks: dict[Block, str] = {}
        self.groups: dict[Operation, str] = {}
        """The text before `=`, for ops with several results."""
        self._generic = generic
        self._from_locations = from_locations
        self._taken: set[str] = set()
        self._new_names: list[str] = []
        self._value_count = self._argument_count = self._clash_count = 0

        self._name_results(root)
        # A region to name and the counts that it starts from, or the names to release after its nested regions.
        pending: list[tuple[Region, int, int, int] | list[str]] = [(region, 0, 0, 0) for region in regions_of(root)]
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                self._taken.difference_update(item)
                continue
            if not generic:
                _, self._value_count, self._argument_count, self._clash_count = item
            self._new_names = []
            ops = self._name_region(item[0])
            pending.append(self._new_names)
            counts = self._value_count, self._argument_count, self._clash_count
            pending += [(region, *counts) for op in ops if generic or op.regions for region in regions_of(op)]

    def share(self, named: Block, twin: Block) -> None:
        """Give the arguments of two sibling blocks the same names."""
        for original, argument in zip(named.arguments, twin.arguments, strict=True):
            self.values[argument] = self.values[original]

    def _name_region(self, region: Region) -> list[Operation]:
        owner, ops = region.parent, []
        for number, block in enumerate(region.blocks):
            self.blocks[block] = f"^bb{number}"
            is_named = not number and not self._generic and isinstance(owner, Op)
            suggested = owner.argument_names(region) if is_named and isinstance(owner, Op) else ()
            for argument, name in zip(block.arguments, suggested, strict=False):
                self.values[argument] = self._name(argument.location, name)
            for argument in block.arguments[len(suggested) :]:
                self.values[argument] = self._name(argument.location, "" if number else f"arg{self._argument_count}")
                self._argument_count += not number
            own = block.ops
            for op in own:
                if len(op.results) == 1 and _is_numbered[type(op)] and not self._from_locations:
                    self.values[op.results[0]] = f"%{self._value_count}"
                    self._value_count += 1
                elif op.results:
                    self._name_results(op)
            ops += own
        return ops

    def _name_results(self, op: Operation) -> None:
        results = op.results
        suggested = op.result_names() if results and not self._generic and isinstance(op, Op) else ()
        if len(results) == 1:
            self.values[results[0]] = self._name(op.location, suggested[0] if suggested else "")
        elif results:
            heads = {position: self._name(op.location, name) for position, name in enumerate(suggested) if name}
            if 0 not in heads:
                heads[0] = self._name(op.location, "")
            starts = sorted(heads)
            groups = []
            for start, end in zip(starts, [*starts[1:], len(results)], strict=True):
                name, is_alone = heads[start], end - start == 1
                groups.append(name if is_alone else f"{name}:{end - start}")
                for number, result in enumerate(results[start:end]):
                    self.values[result] = name if is_alone else f"{name}#{number}"
            self.groups[op] = ", ".join(groups)

    def _name(self, location: Location, wish: str) -> str:
        """With no wish, the next number."""
        if self._from_locations and isinstance(location, LocationAttr) and (given := _first_name(location)) is not None:
            wish = given
        if not wish:
            self._value_count += 1
            return f"%{self._value_count - 1}"
        if not wish.isidentifier() or not wish.isascii():
            wish = _sanitized(wish)
        name = wish
        while name in self._taken:
            name = f"{wish}_{self._clash_count}"
            self._clash_count += 1
        self._taken.add(name)
        self._new_names.append(name)
        return f"%{name}"
