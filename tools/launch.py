"""The entry points. They tune the interpreter for one short run before the heavy imports start."""

import gc
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

_RECURSION_LIMIT = 10_000
_INTERRUPTED = 130
_SELDOM_USED = ("lark", "inspect", "traceback")
"""Running a cached table needs less than half of Lark. It and click import the other two, but rarely call them."""
_RARELY, _OFTEN = 1_000_000, 20_000
"""New objects between two collections of garbage. A command that keeps its one input to the end has little to gain."""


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


def _launch(tool: str, collect_after: int) -> None:
    gc.disable()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    for name in _SELDOM_USED:
        _defer(name)
    try:
        command = import_module(f"pyopt.tools.{tool}")
        gc.freeze()
        gc.set_threshold(collect_after, 2, 2)
        gc.enable()
        command.main()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()


def opt() -> None:
    _launch("opt", _RARELY)


def run() -> None:
    _launch("run", _RARELY)


def diff() -> None:
    _launch("diff", _RARELY)


def checks() -> None:
    _launch("checks", _OFTEN)


def reduce() -> None:
    _unwind_when_terminated()
    _launch("reduce", _OFTEN)


def blame() -> None:
    _unwind_when_terminated()
    _launch("blame", _OFTEN)


def _unwind_when_terminated() -> None:
    """For a command that starts other programs, which must end with it."""
    import signal

    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
