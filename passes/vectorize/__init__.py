"""`--vectorize`."""

from __future__ import annotations

from functools import partial

from pyopt.analysis.sizes import ValueBounds
from pyopt.dialects import builtin, linalg
from pyopt.index.affine import Constant
from pyopt.ir import Builder, Operation, ShapedType
from pyopt.ir.walks import known_ops
from pyopt.passes.tiling.loop_nest import build_nest
from pyopt.passes.tiling.plan import TilePlan
from pyopt.passes.vectorize.ops import Vectorizable, static_bounds, vectorize
from pyopt.passes.vectorize.space import Style, scratch
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter


class Vectorize(Pass, name="vectorize"):
    """Rewrite structured ops, pads, packs and unpacks of bounded size as vector ops."""

    vector_sizes: tuple[int, ...] = option(
        default=(), least=0, help="The lanes for each loop; 0 takes the loop's own bound. A longer loop is tiled."
    )
    max_elements: int = option(default=16384, least=1, help="Leave an op alone if it needs a larger vector.")
    masks: bool = option(default=True, help="Mask the transfers of partial tiles; if false, they leave their bounds.")
    drop_unit_dims: bool = option(default=True, help="Give loops of one step no dimension in the vectors.")

    def run(self, root: Operation, report: Report) -> None:
        rewriter, bounds = Rewriter(report), ValueBounds()
        # Bounds are easier to trace through the ops as they came than through transfers.
        found = {op: static_bounds(op, bounds) for op in known_ops(root) if isinstance(op, Vectorizable)}
        for op in reversed(found):
            if op.parent is not None and rewriter.attempt(op, partial(self._rewrite, found[op])):
                report.count("ops vectorized")

    def _rewrite(self, bounds: list[int | None], op: Vectorizable, rewriter: Rewriter) -> None:
        style = Style(self.masks, self.drop_unit_dims, self.max_elements)
        wanted = [*self.vector_sizes, *[0] * len(bounds)][: len(bounds)]
        if not isinstance(op, linalg.StructuredOp):
            wanted = [0] * len(bounds)
        extents = [size or bound for size, bound in zip(wanted, bounds, strict=True)]
        tiles = [size * (bound is None or bound > size) for size, bound in zip(wanted, bounds, strict=True)]
        if any(tiles):
            assert isinstance(op, linalg.StructuredOp)
            plan = TilePlan(op, tiles)
            with scratch(op) as builder:  # A decline must come before the tiling.
                vectorize(_stand_in_for_tile(op, plan, builder), builder, extents, style)
            tile = build_nest(plan, rewriter).copies[plan.root]
            assert isinstance(tile, linalg.StructuredOp)
            op = tile
        with rewriter.before(op):
            rewriter.replace(op, vectorize(op, rewriter, extents, style))


def _stand_in_for_tile(op: linalg.StructuredOp, plan: TilePlan, builder: Builder) -> linalg.StructuredOp:
    """A copy whose operands have the shapes of a tile."""
    operands = []
    for operand, box in zip(op.operands, plan.root.boxes, strict=True):
        if any(box):
            assert isinstance(operand.type, ShapedType)
            shape = [
                size if span is None else span.extent.value if isinstance(span.extent, Constant) else None
                for size, span in zip(operand.type.shape, box, strict=True)
            ]
            operand = builder.insert(
                builtin.UnrealizedConversionCastOp(inputs=[], outputs=[operand.type.with_shape(shape)])
            ).results[0]
        operands.append(operand)
    return builder.insert(op.on_operands(operands[: len(op.inputs)], operands[len(op.inputs) :]))
