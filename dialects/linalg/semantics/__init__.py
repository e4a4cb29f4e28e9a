"""What the linalg ops compute. Importing these modules fills the interpreter's tables."""

from pyopt.dialects.linalg.semantics import others, structured

__all__ = ["others", "structured"]
