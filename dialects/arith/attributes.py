"""The flags that arithmetic ops can carry."""

from __future__ import annotations

from pyopt.decl import FlagsAttr


class FastMathAttr(FlagsAttr, name="arith.fastmath"):
    """The IEEE rules that a float op may ignore."""

    cases = "reassoc nnan ninf nsz arcp contract afn"
    all_name = "fast"
    separator = ","


class OverflowAttr(FlagsAttr, name="arith.overflow"):
    """The kinds of overflow that an integer op is promised not to meet."""

    cases = "nsw nuw"
