"""A pass that builds a linalg op. Use it with `--load-plugin expand_square.py --expand-square`."""

from pyopt.dialects import arith, linalg
from pyopt.plugin import Block, Operation, Pass, Report, Rewriter, element_type, rewrite_greedily


class ExpandSquare(Pass, name="expand-square"):
    """Write linalg.square as a linalg.generic that multiplies."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_greedily(root, [expand], report)


def expand(op: linalg.SquareOp, rewriter: Rewriter) -> None:
    body = Block([element_type(operand.type) for operand in op.operands])
    with rewriter.at_end(body):
        product = rewriter.insert(arith.MulFOp(lhs=body.arguments[0], rhs=body.arguments[0]))
        rewriter.insert(linalg.YieldOp(values=[product.result]))
    generic = linalg.GenericOp(
        inputs=op.inputs, inits=op.inits, indexing_maps=op.indexing_maps, iterator_types=op.iterator_types, body=body
    )
    rewriter.replace_with(op, generic)
