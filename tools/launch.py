"""The entry points. They tune the interpreter for one short run before the heavy imports start."""

import gc
import sys
from importlib import import_module

_RECURSION_LIMIT = 10_000


def _launch(tool: str) -> None:
    gc.disable()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    try:
        import_module(f"pyopt.tools.{tool}").main()
    finally:
        gc.freeze()


def opt() -> None:
    _launch("opt")


def run() -> None:
    _launch("run")


def diff() -> None:
    _launch("diff")


def checks() -> None:
    _launch("checks")


def reduce() -> None:
    _launch("reduce")
