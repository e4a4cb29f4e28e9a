"""What the clean-ups of memref ops share."""

from __future__ import annotations

from pyopt.dialects import memref
from pyopt.dialects.memref import build
from pyopt.ir import Operation
from pyopt.rewrite import Rewriter


def replace_through_cast(op: Operation, new: Operation, rewriter: Rewriter) -> None:
    old_type = op.results[0].type
    if memref.is_cast_compatible(new.results[0].type, old_type):
        new.attributes = op.attributes
        rewriter.replace(op, [build.cast(rewriter, rewriter.insert(new).results[0], old_type)])
    else:
        new.erase()
