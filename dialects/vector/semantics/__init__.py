"""What the vector ops compute."""

from pyopt.dialects.vector.semantics import masks, memory, moves, reductions

__all__ = ["masks", "memory", "moves", "reductions"]
