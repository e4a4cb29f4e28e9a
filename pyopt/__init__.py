"""An opt tool for MLIR text that checks each rewrite by running it."""

import os as _os
import typing as _typing

__all__ = ["Diagnostic", "Error", "Module", "__version__", "blame_passes", "parse"]
__version__ = "0.1.0"

# A checkout without symbolic links keeps passes/, dialects/ and tools/ beside this package.
if not _os.path.isdir(_os.path.join(__path__[0], "passes")):
    __path__.append(_os.path.dirname(__path__[0]))

if _typing.TYPE_CHECKING:
    from pyopt.api import Module, blame_passes, parse
    from pyopt.diagnostics import Diagnostic, Error
else:

    def __getattr__(name: str) -> object:
        """Every command imports this package before it can tune the interpreter, so the API loads on first use."""
        if name not in __all__:
            raise AttributeError(f"module 'pyopt' has no attribute '{name}'")
        from importlib import import_module

        return getattr(import_module("pyopt.api"), name)

    def __dir__() -> list[str]:
        return __all__
