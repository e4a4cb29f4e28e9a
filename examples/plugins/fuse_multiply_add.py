"""A rewrite: `a * b + c` becomes one `math.fma`."""

from pyopt.dialects import arith, math
from pyopt.plugin import Decline, Operation, Pass, Report, Rewriter, option, rewrite_greedily


class FuseMultiplyAdd(Pass, name="fuse-multiply-add"):
    """Turn a product that is only added to something into math.fma."""

    assume_contract: bool = option(default=False, help="Fuse even where the ops lack fastmath<contract>.")

    def run(self, root: Operation, report: Report) -> None:
        rewrite_greedily(root, [self.fuse], report)

    def fuse(self, add: arith.AddFOp, rewriter: Rewriter) -> None:  # the annotation selects the ops
        term, addend = (add.lhs, add.rhs) if isinstance(add.lhs.producer, arith.MulFOp) else (add.rhs, add.lhs)
        product = term.producer
        if not isinstance(product, arith.MulFOp):
            return  # not a candidate: say nothing
        if len(term.uses) > 1:
            raise Decline("the product has other uses, so it would be computed twice")
        if not self.assume_contract and "contract" not in add.fastmath.flags & product.fastmath.flags:
            raise Decline("fusing skips a rounding, which needs fastmath<contract> on both ops")
        rewriter.replace_with(add, math.FmaOp(a=product.lhs, b=product.rhs, c=addend))
