"""`--print-ir-diff`, and the colours of a diff."""

from __future__ import annotations

from collections.abc import Callable

import click

from pyopt.ir import Operation
from pyopt.pipeline.base import Pass
from pyopt.pipeline.manager import Observer
from pyopt.review.diff import unified
from pyopt.review.snapshots import Snapshots, describe_target
from pyopt.rewrite import Report


def diff_colours(text: str, role: str) -> str:
    if role == "header":
        return click.style(text, bold=True)
    colour = {"-": "red", "+": "green"}.get(role[0], "cyan")
    return click.style(text, fg=colour, reverse=role.endswith("word") or None)


class DiffPrinter(Observer):
    def __init__(self, write: Callable[[str], object], colour: bool) -> None:
        self.write = write
        self.style = diff_colours if colour else None
        self.snapshots = Snapshots()

    def before_pass(self, current: Pass, op: Operation) -> None:
        self.snapshots.take(op)

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        title = current.name + describe_target(op)
        lines = unified(self.snapshots.change(op).rows, f"before {title}", f"after {title}", self.style)
        self.write("".join(f"{line}\n" for line in lines) or f"// {title} changed nothing\n")
