"""`--bubble-expand-shape`: `graph` reads a block, `cuts` decides, and `rewriting` changes each op once.

`slices` moves slices up, before and between their runs.
"""

from __future__ import annotations

from pyopt.dialects import tensor
from pyopt.ir import Block, Operation
from pyopt.ir.walks import blocks_inside_out, defines_before_use
from pyopt.passes.bubble_expand_shape.cuts import decide_cuts
from pyopt.passes.bubble_expand_shape.graph import Graph, Remarks
from pyopt.passes.bubble_expand_shape.rewriting import erase_leftovers, rewrite
from pyopt.passes.bubble_expand_shape.slices import raise_slices
from pyopt.pipeline import FunctionPass, option
from pyopt.rewrite import Report, Rewriter


class BubbleExpandShape(
    FunctionPass, name="bubble-expand-shape", aliases=["iree-dispatch-creation-bubble-up-expand-shapes"]
):
    """Move expand_shape and extract_slice up, and collapse_shape down, through the ops that they keep apart."""

    enable_reshape_movement_across_reductions: bool = option(
        default=False, help="Also split a reduction, if its result has one use."
    )

    def run(self, root: Operation, report: Report) -> None:
        rewriter, remarks = Rewriter(report), Remarks(report)
        for block in blocks_inside_out(root):
            moves = any(isinstance(op, tensor.GroupingOp | tensor.ExtractSliceOp) for op in block.ops)
            if moves and defines_before_use(block):
                raise_slices(block, rewriter)
                self._move_reshapes(block, rewriter, remarks)
                # A reshape that is gone may have kept a slice from its producer.
                while raise_slices(block, rewriter):
                    self._move_reshapes(block, rewriter, remarks)

    def _move_reshapes(self, block: Block, rewriter: Rewriter, remarks: Remarks) -> None:
        if reshapes := [op for op in block.ops if isinstance(op, tensor.GroupingOp)]:
            erase_leftovers(reshapes, block, rewriter)
            graph = Graph(block, remarks, split_reductions=self.enable_reshape_movement_across_reductions)
            decide_cuts(graph)
            rewrite(graph, rewriter)
