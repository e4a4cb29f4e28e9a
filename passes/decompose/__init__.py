"""`--decompose`: ops that have no direct vector form, as ops that have one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, get_args

from pyopt.dialects import linalg, tm_tensor
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.passes.decompose.attention import decompose_attention
from pyopt.passes.decompose.convolutions import convert_to_im2col, is_convolution, is_depthwise
from pyopt.passes.decompose.packing import lower_pack, lower_unpack
from pyopt.passes.decompose.softmax import decompose_softmax
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter

Kind = Literal["softmax", "pack", "unpack", "convolution", "depthwise", "attention"]

_REWRITES: dict[Kind | None, Callable[[Any, Rewriter], object]] = {
    "softmax": decompose_softmax,
    "attention": decompose_attention,
    "pack": lower_pack,
    "unpack": lower_unpack,
    "convolution": convert_to_im2col,
    "depthwise": convert_to_im2col,
}


class Decompose(Pass, name="decompose"):
    """Rewrite softmax, attention, pack, unpack and convolutions as simpler ops."""

    only: tuple[Kind, ...] = option(default=get_args(Kind), help="The kinds of op to rewrite.")

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        for op in known_ops(root):
            if (kind := _kind_of(op)) in self.only and rewriter.attempt(op, _REWRITES[kind]):
                report.count("ops decomposed")


def _kind_of(op: Operation) -> Kind | None:
    match op:
        case linalg.SoftmaxOp():
            return "softmax"
        case tm_tensor.AttentionOp():
            return "attention"
        case linalg.PackingOp():
            return "pack" if isinstance(op, linalg.PackOp) else "unpack"
        case linalg.StructuredOp() if is_convolution(op):
            return "depthwise" if is_depthwise(op) else "convolution"
    return None
