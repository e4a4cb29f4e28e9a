"""What each `%name` and `^label` means at the current point of a parse."""

from __future__ import annotations

from pyopt.decl.draft import Use
from pyopt.diagnostics import Diagnostic, Error, Position, Source, error_at
from pyopt.ir import Block, Region, Type, Value
from pyopt.ir.opaque import UNKNOWN_TYPE
from pyopt.text.lexer import TextError


class RegionScope:
    def __init__(self, default_dialect: str, start: int, is_isolated: bool, foreign_dialect: str = "") -> None:
        self.default_dialect = default_dialect
        self.foreign_dialect = foreign_dialect
        """In the region of an opaque op, that op's dialect."""
        self.start = start
        self.is_isolated = is_isolated
        self.region = Region()
        self.block: Block | None = None
        self.has_header_arguments = False
        self.hidden: dict[str, Value] | None = None
        """The names outside, if the region may use them for values of its own."""
        self.defined_at: dict[str, int] = {}
        self.labels: dict[str, Block] = {}
        self.undefined_labels: dict[str, int] = {}

    def current_block(self) -> Block:
        """The entry block needs no label."""
        return self.block or self.start_block(Block())

    def start_block(self, block: Block) -> Block:
        self.region.append(block)
        self.block = block
        return block

    def refer_to_block(self, label: str, offset: int) -> Block:
        if label not in self.labels:
            self.labels[label] = Block()
            self.undefined_labels[label] = offset
        return self.labels[label]

    def define_block(self, label: str, offset: int) -> Block:
        if self.has_header_arguments and self.block is self.region.blocks[0] and self.block.first is None:
            raise TextError("invalid block name in region with named arguments", offset)
        block = self.refer_to_block(label, offset)
        if self.undefined_labels.pop(label, None) is None:
            raise TextError(f"redefinition of block '{label}'", offset)
        return self.start_block(block)


class Scopes:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.values: dict[str, Value] = {}
        """`%a` is the first value of its group, and `%a#1` the second."""
        self.awaited: dict[str, tuple[Value, int]] = {}
        """Stand-ins for values that were used before their definition, and where."""
        self.stack: list[RegionScope] = []
        self.current = RegionScope("builtin", 0, is_isolated=True)

    def enter(self, scope: RegionScope) -> None:
        self.stack.append(self.current)
        self.current = scope

    def hide_outer_names(self) -> None:
        """Until the current region ends."""
        self.current.hidden, self.values = self.values, {}

    def leave(self) -> Region:
        scope = self.current
        for label, offset in scope.undefined_labels.items():
            raise TextError(f"reference to an undefined block '{label}'", offset)
        if scope.is_isolated and self.awaited:
            missing = [self._undeclared(name, at) for name, (_, at) in self.awaited.items() if at >= scope.start]
            if missing:
                raise Error(*missing)
        for name in scope.defined_at:
            del self.values[name]
        if scope.hidden is not None:
            self.values = scope.hidden
        if self.stack:
            self.current = self.stack.pop()
        return scope.region

    def _undeclared(self, name: str, offset: int) -> Diagnostic:
        is_in_group = name.partition("#")[0] in self.values
        problem = "reference to invalid result number" if is_in_group else "use of undeclared SSA value name"
        return Diagnostic("error", f"{problem} '{name}'", Position(self.source, offset))

    def use(self, use: Use, type: Type) -> Value:
        value = self.values.get(use.name)
        if value is None:
            name = use.name.removesuffix("#0")
            value = self.values.get(name) or self.awaited.setdefault(name, (Value(type, None, 0), use.offset))[0]
        if value.type is not type and not _agree(value, type):
            message = f"use of value '{use.name}' expects different type than prior uses: '{type}' vs '{value.type}'"
            raise self._clash(message, use.offset, "prior use here", use.name.removesuffix("#0"))
        return value

    def define(self, name: str, offset: int, value: Value, *, in_group: bool = False) -> None:
        if "#" in name and not in_group:
            raise TextError("a result number is not allowed where a value is defined", offset)
        if name in self.values:
            raise self._clash(f"redefinition of SSA value '{name}'", offset, "previously defined here", name)
        if name in self.awaited:
            stand_in = self.awaited[name][0]
            if stand_in.type is not value.type and not _agree(value, stand_in.type):
                message = f"definition of SSA value '{name}' has type '{value.type}'"
                raise self._clash(message, offset, f"previously used here with type '{stand_in.type}'", name)
            stand_in.replace_all_uses_with(value)
            del self.awaited[name]
        self.values[name] = value
        self.current.defined_at[name] = offset

    def _clash(self, message: str, offset: int, note: str, name: str) -> Error:
        definitions = (
            scope.defined_at[name] for scope in (self.current, *self.stack[::-1]) if name in scope.defined_at
        )
        earlier = self.awaited[name][1] if name in self.awaited else next(definitions)
        return error_at(
            Position(self.source, offset), message, Diagnostic("note", note, Position(self.source, earlier))
        )


def _agree(value: Value, type: Type) -> bool:
    """An opaque op knows no types: it takes any operand, and its values learn their types from their uses."""
    if value.type is UNKNOWN_TYPE:
        value.type = type
    return value.type is type or type is UNKNOWN_TYPE
