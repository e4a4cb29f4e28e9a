"""`--bubble-expand-shape`: `graph` reads a block, `cuts` decides, and `rewriting` changes each op once."""

from __future__ import annotations

from pyopt.dialects import tensor
from pyopt.ir import Operation
from pyopt.ir.walks import blocks_inside_out, defines_before_use
from pyopt.passes.bubble_expand_shape.cuts import decide_cuts
from pyopt.passes.bubble_expand_shape.graph import Graph
from pyopt.passes.bubble_expand_shape.rewriting import erase_leftovers, rewrite
from pyopt.pipeline import FunctionPass, option
from pyopt.rewrite import Report, Rewriter


class BubbleExpandShape(
    FunctionPass, name="bubble-expand-shape", aliases=["iree-dispatch-creation-bubble-up-expand-shapes"]
):
    """Move expand_shape up and collapse_shape down, by splitting the loops of the ops between."""

    enable_reshape_movement_across_reductions: bool = option(
        default=False, help="Also split a reduction, if its result has one use."
    )

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        for block in blocks_inside_out(root):
            reshapes = [op for op in block.ops if isinstance(op, tensor.GroupingOp)]
            if reshapes and defines_before_use(block):
                erase_leftovers(reshapes, block, rewriter)
                graph = Graph(block, report, split_reductions=self.enable_reshape_movement_across_reductions)
                decide_cuts(graph)
                rewrite(graph, rewriter)
