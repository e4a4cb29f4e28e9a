"""What a directive can ask of the printer."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Protocol

from pyopt.ir import Block, BlockArgument, DictionaryAttr, Formatter, Operation, Region, Value


class Writer(Protocol):
    write: Callable[[str], None]
    show: Formatter
    """`show(x)` is the text of a type or an attribute, and `show.all(xs)` that of several."""

    def name(self, value: Value) -> str: ...

    def names(self, values: Iterable[Value]) -> str:
        """`%a, %b`."""

    def types(self, values: Iterable[Value]) -> str:
        """The types of the values, with commas between."""

    def sizes(self, sizes: Iterable[int | Value]) -> str:
        """`%n, 4`."""

    def label(self, block: Block) -> str: ...

    def argument(self, argument: BlockArgument, attributes: DictionaryAttr | None = None) -> str:
        """`%a: type {attributes} loc(...)`."""

    def location(self, argument: BlockArgument) -> str:
        """` loc(...)`, if locations are printed."""

    def attributes(self, op: Operation, *, omit: Collection[str] = (), keyword: bool = False) -> str:
        """` {...}` with the properties and attributes not in `omit`, or nothing if there are none."""

    def region(self, region: Region, *, arguments: bool = True, terminator: bool = True, extra_indent: int = 0) -> None:
        """Write `{...}`, with or without the entry block's label and the last op."""

    def operation(self, op: Operation) -> None:
        """Write an op without the names of its results."""

    def newline(self, extra_indent: int = 0) -> None: ...
