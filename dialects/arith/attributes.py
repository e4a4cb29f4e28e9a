"""The flags that arithmetic ops can carry."""

from __future__ import annotations

from typing import Annotated

from pyopt.decl import FlagsAttr, Keywords
from pyopt.ir import i32


class FastMathAttr(FlagsAttr, name="arith.fastmath"):
    """The IEEE rules that a float op may ignore."""

    cases = "reassoc nnan ninf nsz arcp contract afn"
    all_name = "fast"
    separator = ","


class OverflowAttr(FlagsAttr, name="arith.overflow"):
    """The kinds of overflow that an integer op is promised not to meet."""

    cases = "nsw nuw"


RoundingMode = Annotated[str, Keywords("to_nearest_even downward upward toward_zero to_nearest_away", i32)]
ATOMIC_KINDS = Keywords(
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori xori"
)
"""How an atomic update, or a reduction of `affine.parallel`, combines two values."""
AtomicKind = Annotated[str, ATOMIC_KINDS]
