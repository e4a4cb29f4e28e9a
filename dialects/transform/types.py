"""The types of handles, each of which stands for a list of ops, values or attributes."""

from __future__ import annotations

from typing import ClassVar

from pyopt.decl import DialectType
from pyopt.ir import Formatter, StringAttr, Type


class AnyOpType(DialectType, name="transform.any_op"):
    """A handle to ops of any kind."""


class OperationType(DialectType, name="transform.op"):
    """A handle to ops of one name."""

    op_name: str
    grammar: ClassVar[str] = '"<" STRING ">"'

    def format_body(self, show: Formatter) -> str:
        return f"<{StringAttr(self.op_name)}>"


class AnyValueType(DialectType, name="transform.any_value"):
    """A handle to values."""


class AnyParamType(DialectType, name="transform.any_param"):
    """A list of attributes."""


class ParamType(DialectType, name="transform.param"):
    """A list of integers of one type."""

    element: Type
    grammar: ClassVar[str] = '"<" TYPE ">"'

    def format_body(self, show: Formatter) -> str:
        return f"<{show(self.element)}>"
