"""What `pyopt` adds to the check of `--verify-numerics`: given inputs, progress, timing and a reproducer."""

from __future__ import annotations

import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pyopt.diagnostics import Diagnostic, Error, Source
from pyopt.interp import Array
from pyopt.interp.calling import find_entry
from pyopt.ir import Operation
from pyopt.pipeline.measures import Timing
from pyopt.text.printer import print_pieces
from pyopt.tools.common.files import write_atomically
from pyopt.tools.common.interpreting import given_arrays, options_of, progress, reproducing_words
from pyopt.tools.common.session import Session
from pyopt.validate.inputs_lines import inputs_lines
from pyopt.validate.observer import NumericsObserver
from pyopt.validate.verdicts import Differs


class CommandNumerics(NumericsObserver):
    def __init__(
        self,
        session: Session,
        timing: Timing,
        emit: Callable[[Diagnostic], None],
        source: Source,
        span: tuple[int, int],
        *,
        strict: bool,
        entry: str | None,
        inputs: Sequence[str],
        **run_flags: Any,
    ) -> None:
        super().__init__(emit, inputs_lines(source, span), options_of(**run_flags), strict=strict)
        self.session, self.timing, self.entry, self.inputs = session, timing, entry, inputs
        self._saves_reproducer = session.saves_reproducer
        self._started = time.monotonic()

    def given_inputs(self, root: Operation) -> dict[str, Sequence[Array]]:
        if not self.inputs and self.entry is None:
            return {}
        name, function = find_entry(root, self.entry)
        return {name: given_arrays(function, self.inputs)} if self.inputs else {}

    @contextmanager
    def working(self, stage: str) -> Iterator[None]:
        self.timing.start()
        try:
            with progress(sys.stderr, f"{stage}: ", self._started):
                yield
        finally:
            self.timing.stop("Checking (--verify-numerics)")

    def reproducer(self, before: Operation, after: Operation, name: str, difference: Differs) -> str | None:
        if not self._saves_reproducer:
            return None
        self._saves_reproducer = False  # It holds the whole module, so one is enough.
        try:
            folder = tempfile.mkdtemp(prefix="pyopt-numerics-")
            for side, root in (("before", before), ("after", after)):
                write_atomically(os.path.join(folder, f"{side}.mlir"), [*print_pieces(root), "\n"])
            words = reproducing_words(folder, name, difference, self.session.catalog.plugin_paths)
        except (OSError, Error) as failure:
            return f"no reproducer could be saved: {failure}"
        saved = f"the IR before and after the pass, and the inputs, are in {folder}"
        return f"{saved}; this command shows it again:\n{shlex.join(words)}"
