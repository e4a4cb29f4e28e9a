"""Undefined behaviour, made explicit."""

from __future__ import annotations

from pyopt.decl import ConstantLike, DialectAttribute, Property, Result, Terminator, field
from pyopt.ir import Attribute, Type


class PoisonAttr(DialectAttribute, name="ub.poison"):
    """A value of which nothing is defined."""


class PoisonOp(ConstantLike, name="ub.poison"):
    """An undefined value. What is computed from it is undefined too."""

    value: Property[PoisonAttr] = field(default=PoisonAttr())
    result: Result[Type]
    syntax = "attr-dict (`<` qualified($value)^ `>`)? `:` type($result)"

    def constant_value(self) -> Attribute:
        return self.value


class UnreachableOp(Terminator, name="ub.unreachable"):
    """End a block that is promised never to run."""

    syntax = "attr-dict"
