"""Reports a bug of ours, and saves what is needed to see it again."""

from __future__ import annotations

import os
import shlex
import tempfile
import traceback
from typing import TYPE_CHECKING

from pyopt import __version__
from pyopt.diagnostics import Diagnostic, Error
from pyopt.pipeline.manager import PassCrash
from pyopt.tools.common.files import write_atomically

if TYPE_CHECKING:
    from pyopt.tools.common.session import Session


def internal_error(session: Session, fault: Exception) -> Diagnostic:
    if isinstance(fault, PassCrash):
        problem = str(fault)
    else:
        problem = f"{session.stage or session.program} raised {type(fault).__name__}: {fault}"
    notes = []
    if session.saves_reproducer:
        session.saves_reproducer = False  # It holds the whole input, so one serves for every chunk.
        try:
            notes.append(Diagnostic("note", _save_reproducer(session, fault)))
        except (OSError, Error) as failure:
            notes.append(Diagnostic("note", f"no reproducer could be saved: {failure}"))
    return Diagnostic("error", f"internal error: {problem}", notes=notes)


def _save_reproducer(session: Session, fault: Exception) -> str:
    folder = tempfile.mkdtemp(prefix="pyopt-crash-")
    copies = {path: os.path.join(folder, f"input{n or ''}.mlir") for n, path in enumerate(session.inputs)}
    for path, copy in copies.items():
        write_atomically(copy, [session.inputs[path].text])
    line = session.command_line
    operands = line.operands or (["-"] if "-" in copies else [])
    flags = [
        flag._replace(value=copies.get(flag.value or "", flag.value))
        for flag in line.flags
        if flag.name not in ("o", "output")
    ]
    command = shlex.join([session.program, *(copies.get(operand, operand) for operand in operands), *map(str, flags)])
    details = [f"pyopt {__version__}\n{command}\n\n", *traceback.format_exception(fault)]
    write_atomically(os.path.join(folder, "details.txt"), details)
    return f"this is a bug in pyopt; a reproducer is saved in {folder}, and this command shows it again:\n{command}"
