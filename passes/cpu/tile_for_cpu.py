"""`--tile-for-cpu`."""

from __future__ import annotations

from functools import partial

from pyopt.dialects import linalg
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.passes.cpu import products, vectors
from pyopt.passes.transforms.processors import PROCESSOR_HELP, PROCESSORS, ProcessorName
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter


class TileForCpu(Pass, name="tile-for-cpu"):
    """Tile each linalg op down to the vector registers of a CPU, and tiled products for its cache too."""

    cpu: ProcessorName = option(default="avx2", help=PROCESSOR_HELP)

    def run(self, root: Operation, report: Report) -> None:
        rewriter, processor = Rewriter(report), PROCESSORS[self.cpu]
        pending = [op for op in known_ops(root) if isinstance(op, linalg.StructuredOp | linalg.PackingOp)]
        while pending:
            op = pending.pop()
            if op.parent is None:
                continue
            if product := products.product_ending_in(op, processor):
                pending += products.tile_product(product, processor, rewriter)
                report.count("products tiled")
            elif rewriter.attempt(op, partial(vectors.tile_to_vectors, processor)):
                report.count("other ops tiled")
