"""What the clean-ups of linalg ops share."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import Op
from pyopt.diagnostics import Invalid
from pyopt.dialects.tensor import build as tensors
from pyopt.ir import Operation, Value
from pyopt.rewrite import Rewriter


def is_valid(op: Op) -> bool:
    """For an op in no block, which is discarded. Sizes that conflict at run time must not conflict in the types."""
    try:
        op.verify()
    except Invalid:
        return False
    finally:
        op.erase()
    return True


def stand_ins(types: Sequence[ir.Type]) -> Sequence[Value]:
    return ir.Block(types).arguments


def replace_casting(op: Operation, values: Sequence[Value], rewriter: Rewriter) -> None:
    pairs = zip(values, op.results, strict=True)
    rewriter.replace(op, [tensors.cast(rewriter, value, old.type) for value, old in pairs])
