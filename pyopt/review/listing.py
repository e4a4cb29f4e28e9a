"""IR as lines, one for each op, in which values and blocks are still objects rather than names."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from pyopt.ir import Block, Operation, Value
from pyopt.ir.base import bare_or_quoted
from pyopt.text.printer import Printer, PrintOptions

Named = Value | Block

# Marks in the printed text. They are lone high surrogates, which no input can hold, not even as escaped bytes.
_HOLE, _OP_START, _OP_END = "\ud800", "\ud801", "\ud802"
_NUMBERED_HOLE = re.compile(f"{_HOLE}(\\d+){_HOLE}")
_EVENT = re.compile(f"({_OP_START}|{_OP_END}|\n *)")
_PREDECESSORS = re.compile(r":  // (?:no predecessors|\d* ?preds?: [^\"]*)$")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\w.$]++|\S')
_LONG_DATA = re.compile(r'"0x([0-9A-Fa-f]{16})[0-9A-Fa-f]{200,}+"')


class Line(NamedTuple):
    op: Operation | None
    indent: int
    texts: list[str]
    """The text around the holes."""
    holes: list[Named]
    shape: str
    """The text without names and without regard to white space."""

    def spell(self, name_of: Callable[[Named], str]) -> str:
        parts = (text + name_of(hole) for text, hole in zip(self.texts, self.holes, strict=False))
        return " " * self.indent + "".join(parts) + self.texts[-1]


class Listing:
    """The IR must not change while its listing is in use. Long data shows as its start and a hash."""

    def __init__(self, root: Operation, *, generic: bool = False) -> None:
        self.root = root
        self.lines: list[Line] = []
        self.lines_of: dict[Operation, list[Line]] = {}
        """An op's first line, and those that close or label its regions. An implied terminator has none."""
        printer = _MarkingPrinter(root, PrintOptions(generic=generic, local_scope=True))
        printer.op(root)
        self.names = printer.usual_names
        self._named = list(self.names)
        self._shapes: dict[tuple[str, ...], str] = {}
        self._cut("".join(printer.pieces), printer.ops)
        for resource in printer.resources:
            self._add(None, 0, f'{bare_or_quoted(resource.name)}: "0x{(resource.data or b"").hex().upper()}"')

    def _cut(self, text: str, ops: list[Operation]) -> None:
        upcoming = iter(ops)
        open_ops: list[Operation] = []
        current, indent, next_indent = "", 0, 0
        for part in _EVENT.split(text):
            if part.startswith("\n"):
                next_indent, current = len(part) - 1, _PREDECESSORS.sub(":", current)
                if current and not current.endswith(("{", ":")):
                    current += " "  # a line break within an op's own text
                    continue
            elif part not in (_OP_START, _OP_END):
                current += part
                continue
            if current.strip():
                self._add(open_ops[-1], indent, current.strip())
            current, indent = "", next_indent
            if part == _OP_START:
                open_ops.append(next(upcoming))
            elif part == _OP_END:
                open_ops.pop()

    def _add(self, op: Operation | None, indent: int, text: str) -> None:
        parts = _NUMBERED_HOLE.split(_LONG_DATA.sub(_abbreviate, text) if len(text) > 200 else text)
        texts = parts[::2]
        if (key := tuple(texts)) not in self._shapes:
            self._shapes[key] = " ".join(_TOKEN.findall(_HOLE.join(texts)))
        line = Line(op, indent, texts, [self._named[int(number)] for number in parts[1::2]], self._shapes[key])
        self.lines.append(line)
        if op is not None:
            self.lines_of.setdefault(op, []).append(line)


def _abbreviate(found: re.Match[str]) -> str:
    from hashlib import sha256

    digest = sha256(found[0].upper().encode()).hexdigest()[:24]
    return f'"0x{found[1]}... ({len(found[0]) // 2 - 2} bytes, sha256 {digest})"'


class _MarkingPrinter(Printer):
    def __init__(self, root: Operation, options: PrintOptions) -> None:
        super().__init__(root, options)
        self.ops: list[Operation] = []
        self.usual_names: dict[Named, str] = {}
        self._marks: dict[Named, str] = {}

    def op(self, op: Operation) -> None:
        self.ops.append(op)
        self.write(_OP_START)
        super().op(op)
        self.write(_OP_END)

    def results(self, op: Operation) -> str:
        return self.names(op.results)

    def name(self, value: Value) -> str:
        # Each result gets a name of its own, so that `%0:2` and `%a, %b` are alike.
        return self._marks.get(value) or self._new_mark(value, super().name(value).replace("#", "."))

    def label(self, block: Block) -> str:
        return self._marks.get(block) or self._new_mark(block, super().label(block))

    def _new_mark(self, named: Named, usual_name: str) -> str:
        hole = self._marks[named] = f"{_HOLE}{len(self.usual_names)}{_HOLE}"
        self.usual_names[named] = usual_name
        return hole
