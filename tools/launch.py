"""The entry points. They tune the interpreter for one short run before the heavy imports start."""

import gc
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

_RECURSION_LIMIT = 10_000
_INTERRUPTED = 130


def _defer_package(name: str) -> None:
    """Let a package's modules be imported on their own; its `__init__` runs when a name of its own is asked for."""
    spec = None if name in sys.modules else find_spec(name)
    if spec is None or (loader := spec.loader) is None:
        return
    package = sys.modules[name] = module_from_spec(spec)

    def load_and_get(attribute: str) -> object:
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load_and_get


def _launch(tool: str) -> None:
    gc.disable()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    _defer_package("lark")  # running a cached table needs less than half of it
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
