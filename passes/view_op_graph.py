"""`--view-op-graph`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from pyopt.ir import Attribute, Block, Formatter, Operation, Value
from pyopt.pipeline import Pass, option
from pyopt.review.listing import Listing
from pyopt.rewrite import Report
from pyopt.text.aliases import FileFormatter

_MOST_ELEMENTS_SHOWN = 16


class ViewOpGraph(Pass, name="view-op-graph"):
    """Print the ops and their data flow to stderr, as Graphviz text."""

    max_label_len: int = option(default=20, least=0, help="Cut attributes and types to this many characters.")
    print_attrs: bool = option(default=True, help="Show attributes.")
    print_control_flow_edges: bool = option(default=False, help="Join each op to the next with a dashed edge.")
    print_data_flow_edges: bool = option(default=True, help="Join each value to its users.")
    print_result_types: bool = option(default=True, help="Show the types of results.")

    def run(self, root: Operation, report: Report) -> None:
        report.printed.append("".join(f"{line}\n" for line in _Graph(self, root).lines()))


def _escaped(text: str) -> str:
    """Text for a label. Graphviz gives a meaning to these characters, and to HTML entities."""
    printable = "".join(character if character.isprintable() else "?" for character in text)
    return re.sub(r'([\\"{}|<>])', r"\\\1", printable.replace("&", "&amp;"))


class _Graph:
    def __init__(self, options: ViewOpGraph, root: Operation) -> None:
        self.options = options
        self.root = root
        self.names = Listing(root).names
        self.show: Formatter = FileFormatter(None, _MOST_ELEMENTS_SHOWN)
        self.ops = root.walk()
        kinds = dict.fromkeys(op.name for op in self.ops)
        self.hues = {name: position / len(kinds) for position, name in enumerate(kinds)}
        self.numbers: dict[Operation | Block | Value, int] = {}

    def lines(self) -> Iterator[str]:
        yield from ("digraph G {", "  compound = true;")
        yield from self._op(self.root, "  ")
        for op in self.ops:
            if self.options.print_control_flow_edges:
                for block in (block for region in op.regions for block in region.blocks):
                    yield from (self._edge(a, "", b, "", "dashed") for a, b in pairwise(block.ops))
            if self.options.print_data_flow_edges and op is not self.root:
                for position, value in enumerate(op.operands):
                    port = f":res{value.position}:s"
                    yield self._edge(value.producer or value, port, op, f":arg{position}:n", "solid")
        yield "}"

    def _number(self, item: Operation | Block | Value) -> int:
        return self.numbers.setdefault(item, len(self.numbers) + 1)

    def _edge(self, tail: Operation | Value, tail_port: str, head: Operation, head_port: str, style: str) -> str:
        """An op with regions is a cluster, which has no ports: the edge stops at its border."""
        settings = [f"style = {style}"]
        if isinstance(tail, Operation) and tail.regions:
            tail_port, settings = "", [f"ltail = cluster_{self._number(tail)}", *settings]
        if head.regions:
            head_port, settings = "", [f"lhead = cluster_{self._number(head)}", *settings]
        return f"  v{self._number(tail)}{tail_port} -> v{self._number(head)}{head_port}[{', '.join(settings)}];"

    def _op(self, op: Operation, indent: str) -> Iterator[str]:
        number = self._number(op)
        if not op.regions:
            operands = "|".join(f"<arg{at}> {self._name(value)}" for at, value in enumerate(op.operands))
            results = "|".join(map(self._port, op.results))
            fields = [operands and f"{{{operands}}}", self._text(op, ""), results and f"{{{results}}}"]
            label, fill = "|".join(filter(None, fields)), f"{self.hues[op.name]:.3f} 0.3 0.95"
            yield f'{indent}v{number} [fillcolor = "{fill}", label = "{{{label}}}", shape = Mrecord, style = filled];'
            return
        types = ", ".join(self._short(result.type) for result in op.results)
        yield f"{indent}subgraph cluster_{number} {{"
        yield f'{indent}  v{number} [label = " ", shape = plain];'
        yield f'{indent}  label = "{self._text(op, f" : ({types})" if self.options.print_result_types else "")}";'
        for block in (block for region in op.regions for block in region.blocks):
            yield from (f"{indent}  subgraph cluster_{self._number(block)} {{", f'{indent}    label = "";')
            for argument in block.arguments:
                yield f'{indent}    v{self._number(argument)} [label = "{self._port(argument)}", shape = Mrecord];'
            for inner in block.ops:
                yield from self._op(inner, f"{indent}    ")
            yield f"{indent}  }}"
        yield f"{indent}}}"

    def _text(self, op: Operation, suffix: str) -> str:
        items = op.properties.items + op.attributes.items if self.options.print_attrs else ()
        lines = [_escaped(op.name) + suffix, *(f"{_escaped(name)}: {self._short(value)}" for name, value in items)]
        return "".join(f"{line}\\l" for line in lines)

    def _port(self, value: Value) -> str:
        type = f" {self._short(value.type)}" if self.options.print_result_types else ""
        return f"<res{value.position}> {self._name(value)}{type}"

    def _name(self, value: Value) -> str:
        return _escaped(self.names.get(value, ""))

    def _short(self, attribute: Attribute) -> str:
        text, limit = self.show(attribute), self.options.max_label_len
        return _escaped(text if len(text) <= limit else f"{text[:limit]}...")
