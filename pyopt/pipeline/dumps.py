"""Prints the IR around passes: `--mlir-print-ir-after-all` and its kin."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from pyopt.decl import symbol_name
from pyopt.ir import Operation
from pyopt.ir.base import bare_or_quoted
from pyopt.pipeline.base import Pass
from pyopt.pipeline.manager import Observer
from pyopt.rewrite import Report
from pyopt.text.printer import PrintOptions, print_op


class DumpOptions(NamedTuple):
    before: Collection[type[Pass]] = ()
    """`Pass` itself selects them all."""
    after: Collection[type[Pass]] = ()
    only_after_change: bool = False
    only_after_failure: bool = False
    module_scope: bool = False


class Dumps(Observer):
    """`write` gets the path of each dump within `--mlir-print-ir-tree-dir`, and its text."""

    def __init__(self, options: DumpOptions, printing: PrintOptions, write: Callable[[str, str], None]) -> None:
        self.options = options
        self.printing = printing
        self.write = write
        self._text_before = ""
        self._last_numbers: dict[Operation, int] = {}

    def before_pass(self, current: Pass, op: Operation) -> None:
        if self.options.only_after_change and self._dumps_after(current):
            self._text_before = print_op(op, PrintOptions(local_scope=True))
        if isinstance(current, tuple(self.options.before)):
            self._dump(f"Before {current.title()}", current, op, self.printing)

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        if not self._dumps_after(current):
            return
        if not self.options.only_after_change or self._text_before != print_op(op, PrintOptions(local_scope=True)):
            self._dump(f"After {current.title()}", current, op, self.printing)

    def pass_failed(self, current: Pass, op: Operation, failure: Exception) -> None:
        if self.options.only_after_failure or self._dumps_after(current):
            self._dump(f"After {current.title()} Failed", current, op, self.printing._replace(unverified=True))

    def _dumps_after(self, current: Pass) -> bool:
        return isinstance(current, tuple(self.options.after)) and not self.options.only_after_failure

    def _dump(self, title: str, current: Pass, op: Operation, printing: PrintOptions) -> None:
        nest = [op, *op.ancestors()][::-1]
        banner = f"IR Dump {title} ({current.name})"
        if self.options.module_scope:
            symbol = symbol_name(op)
            banner += f" ('{op.name}' operation{'' if symbol is None else f': @{bare_or_quoted(symbol)}'})"
        text = print_op(nest[0] if self.options.module_scope else op, printing)
        self._last_numbers[op] = self._last_numbers.get(op, -1) + 1
        numbers = "_".join(str(self._last_numbers.setdefault(each, 0)) for each in nest)
        path = os.path.join(*map(_folder_name, nest), f"{numbers}_{_safe(current.name)}.mlir")
        self.write(path, f"// -----// {banner} //----- //\n{text}\n\n")


def _folder_name(op: Operation) -> str:
    return _safe(f"{op.name.replace('.', '_')}_{symbol_name(op) or 'no-symbol-name'}")


def _safe(name: str) -> str:
    """A symbol may hold any text, and must not lead out of the folder."""
    return re.sub(r"[^\w$.-]", "_", name, flags=re.ASCII)[:200]
