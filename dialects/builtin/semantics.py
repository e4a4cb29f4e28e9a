"""What the builtin ops compute."""

from __future__ import annotations

from pyopt.dialects.builtin.ops import UnrealizedConversionCastOp
from pyopt.interp import Frame, Unsupported, semantics
from pyopt.ir import types_of


@semantics(lanes="together")
def conversion_cast(op: UnrealizedConversionCastOp, frame: Frame) -> list[object]:
    if types_of(op.operands) != types_of(op.results):
        raise Unsupported("a cast between different types has no meaning of its own, so it cannot be run")
    return frame.all(op.operands)
