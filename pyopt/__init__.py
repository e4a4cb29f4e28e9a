"""An opt tool for MLIR text that checks each rewrite by running it."""

import os as _os

__version__ = "0.1.0"

# A checkout without symbolic links keeps passes/, dialects/ and tools/ beside this package.
if not _os.path.isdir(_os.path.join(__path__[0], "passes")):
    __path__.append(_os.path.dirname(__path__[0]))
