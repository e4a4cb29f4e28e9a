"""What one run of a pass has to say."""

from __future__ import annotations

from collections import Counter
from typing import Literal

from pyopt.diagnostics import Diagnostic
from pyopt.ir import Operation
from pyopt.rewrite.listener import Listener


class Report:
    """Remarks are shown only under `--remarks`, warnings always. To fail, a pass raises `error_at(...)`."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.printed: list[str] = []
        """Text that the pass was asked for, such as a graph. The command writes it to stderr."""
        self.verdicts: dict[str, Literal["same", "differs", "not checked"]] | None = None
        """Under `--verify-numerics`: by name, the functions that were compared after the pass, or could not be."""
        self.largest_error = 0.0
        """Of the functions that are the same."""
        self.listeners: list[Listener] = []
        """They hear of the edits of every `Rewriter` that is made for this report, in whichever pass or driver."""
        self.idle_pass: object = None
        """A pass that is sure that it changed nothing may put itself here. The IR is then not verified again."""
        self._diagnostics: list[Diagnostic] = []
        self._declined: dict[Operation, str] = {}

    def remark(self, op: Operation, message: str) -> None:
        self._diagnostics.append(Diagnostic("remark", message, op.location))

    def warning(self, op: Operation, message: str) -> None:
        self._diagnostics.append(Diagnostic("warning", message, op.location))

    def declined(self, op: Operation, reason: str) -> None:
        """The last reason becomes a remark, if the op is still there when the pass ends."""
        self._declined[op] = reason

    def count(self, statistic: str, amount: int = 1) -> None:
        self.counts[statistic] += amount

    def diagnostics(self) -> list[Diagnostic]:
        """In the order of the input."""
        surviving = [(op, reason) for op, reason in self._declined.items() if op.parent is not None]
        found = self._diagnostics + [Diagnostic("remark", reason, op.location) for op, reason in surviving]
        return sorted(found, key=lambda diagnostic: diagnostic.location.place() or ())
