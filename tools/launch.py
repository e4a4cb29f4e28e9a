"""The entry points. They tune the interpreter for one short run before the heavy imports start."""

import gc
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

_RECURSION_LIMIT = 10_000
_INTERRUPTED = 130
_SELDOM_USED = ("lark", "inspect", "traceback")
"""Running a cached table needs less than half of Lark. It and click import the other two, but rarely call them."""


def _defer(name: str) -> None:
    """Run a module only when one of its names is asked for. A package's modules can be imported without it."""
    spec = None if name in sys.modules else find_spec(name)
    if spec is None or (loader := spec.loader) is None:
        return
    module = sys.modules[name] = module_from_spec(spec)

    def load_and_get(attribute: str) -> object:
        del module.__getattr__
        loader.exec_module(module)
        return getattr(module, attribute)

    vars(module)["__getattr__"] = load_and_get


def _launch(tool: str) -> None:
    gc.disable()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    for name in _SELDOM_USED:
        _defer(name)
    try:
        import_module(f"pyopt.tools.{tool}").main()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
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
