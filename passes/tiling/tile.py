"""`--tile`."""

from __future__ import annotations

from pyopt.diagnostics import UsageError
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.passes.tiling.kinds import TILEABLE_OPS
from pyopt.passes.tiling.loop_nest import build_nest
from pyopt.passes.tiling.options import check_op_name
from pyopt.passes.tiling.plan import TilePlan
from pyopt.passes.tiling.producers import fuse_producers
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter


class Tile(Pass, name="tile"):
    """Tile each linalg op and each pad with the given sizes."""

    tile_sizes: tuple[int, ...] = option(least=0, help="A size for each loop of the op; 0 leaves a loop whole.")
    interchange: tuple[int, ...] = option(default=(), least=0, help="The op's loops, from the outermost in.")
    op: str = option(default="", help="Tile only ops of this name, such as linalg.matmul.")
    fuse_producers: bool = option(default=False, help="Compute the operands' tiles inside the loops.")
    use_for_all: bool = option(default=False, help="Make the parallel loops one scf.forall.")

    def check_options(self) -> None:
        if sorted(self.interchange) != list(range(count := len(self.interchange))):
            found = ",".join(map(str, self.interchange))
            raise UsageError(
                f"option 'interchange' of pass 'tile' must be a permutation of 0..{count - 1}, but got {found}"
            )
        check_op_name(self, self.op)

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        for op in reversed(known_ops(root)):
            is_target = op.name == self.op if self.op else isinstance(op, TILEABLE_OPS)
            if is_target and op.parent is not None:
                rewriter.attempt(op, self.tile)

    def tile(self, op: Operation, rewriter: Rewriter) -> None:
        plan = TilePlan(op, self.tile_sizes, self.interchange, use_forall=self.use_for_all)
        if self.fuse_producers:
            fuse_producers(plan)
        build_nest(plan, rewriter, reduce_in_tiles=self.fuse_producers)
        rewriter.report.count("ops tiled")
        if fused := len(plan.tiled_ops) - 1:
            rewriter.report.count("producers fused", fused)
