"""The clean-ups of calls."""

from __future__ import annotations

from pyopt.dialects import func
from pyopt.ir import types_of
from pyopt.rewrite import Rewriter


def call_directly(op: func.CallIndirectOp, rewriter: Rewriter) -> None:
    if isinstance(function := op.callee.producer, func.ConstantOp):
        call = func.CallOp(
            callee=function.value,
            arguments=op.arguments,
            outputs=types_of(op.results),
            arg_attrs=op.arg_attrs,
            res_attrs=op.res_attrs,
        )
        rewriter.replace_with(op, call)


PATTERNS = [call_directly]
