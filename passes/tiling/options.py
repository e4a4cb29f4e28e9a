"""Checks of the options that the tiling passes share."""

from __future__ import annotations

from pyopt.diagnostics import UsageError
from pyopt.pipeline import Pass


def check_op_name(owner: Pass, name: str) -> None:
    if name and "." not in name:
        raise UsageError(
            f"option 'op' of pass '{owner.name}' takes a full name such as linalg.matmul, but got '{name}'"
        )
