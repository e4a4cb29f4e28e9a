"""`--tile-for-xegpu`."""

from __future__ import annotations

from functools import partial

from pyopt import ir
from pyopt.decl import SymbolTable
from pyopt.dialects import linalg
from pyopt.ir import Operation
from pyopt.ir.walks import reachable_blocks
from pyopt.passes.gpu.dpas import dpas_depth, is_for_dpas
from pyopt.passes.gpu.groups import Group, Product, products_in, rows_in, why_in_no_group
from pyopt.passes.gpu.mapping import NOT_ON_HOST, is_on_host
from pyopt.passes.gpu.narrow_factors import narrow_factors
from pyopt.passes.gpu.subgroup_loops import build_forall
from pyopt.passes.xegpu.hardware import CHIP_HELP, CHIPS, DEFAULT_CHIP, Chip, ChipName
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter, rewrite_each

_LONGEST_SIDE = 32
"""Of the tile of a product. Its sums and both operands then take half of a lane's 128 registers."""
_ROWS_WITHOUT_DPAS = 8
"""Every lane reads an element of each."""
_LONGEST_HELD_ROW = 512
_PIECE_OF_LONG_ROW = 64


class TileForXeGpu(Pass, name="tile-for-xegpu"):
    """Make an scf.forall on vectors, with a step for each subgroup, of each product and of each reduction along rows.

    A product takes in its elementwise consumers. A reduction takes in the ops around it that work on the same rows.
    """

    chip: ChipName = option(default=DEFAULT_CHIP, help=CHIP_HELP)

    def run(self, root: Operation, report: Report) -> None:
        rewriter, chip = Rewriter(report), CHIPS[self.chip]
        for block in reachable_blocks(root, (*NOT_ON_HOST, linalg.StructuredOp)) if is_on_host(root) else ():
            if isinstance(block.parent_op, SymbolTable):
                continue
            rewrite_each(block.ops, narrow_factors, "products narrowed", report)
            for group, product in products_in(block, chip):
                rewriter.attempt(group.first, partial(_tile_product, chip, group, product))
            for group in rows_in(block, chip):
                rewriter.attempt(group.first, partial(_tile_rows, chip, group))
            for op in block.ops:
                if isinstance(op, linalg.StructuredOp) and op.results and not op.is_parallel:
                    report.declined(op, f"lanes cannot share its reduction: {why_in_no_group(op, chip)}")


def _covering(size: int | None, unit: int, most: int = _LONGEST_SIDE) -> int:
    return min(most, -(-(size or most) // unit) * unit)


def _tile_product(chip: Chip, group: Group, product: Product, op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    sizes, uses_dpas = op.loop_sizes, is_for_dpas(op)
    extents = {product.columns: _covering(sizes[product.columns], chip.lanes)}
    if product.rows is not None:
        most = _LONGEST_SIDE if uses_dpas else _ROWS_WITHOUT_DPAS
        extents[product.rows] = _covering(sizes[product.rows], max(chip.dpas_heights), most)
    if uses_dpas:
        extents[product.depth] = _covering(sizes[product.depth], dpas_depth(ir.element_type(op.inputs[0].type)))
    else:
        rewriter.report.remark(op, "it does not use dpas, which multiplies only two f16, two bf16 or two i8 operands")
    build_forall(group, extents, rewriter, contracts=uses_dpas)
    rewriter.report.count("products tiled for dpas" if uses_dpas else "other products tiled")


def _tile_rows(chip: Chip, group: Group, op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    """A short row stays in registers. A long one is read again for each reduction, and for the results."""
    along = group.inner[-1]
    size = op.loop_sizes[along]
    most = _LONGEST_HELD_ROW if size is not None and size <= _LONGEST_HELD_ROW else _PIECE_OF_LONG_ROW
    build_forall(group, {along: _covering(size, chip.lanes, most)}, rewriter)
    rewriter.report.count("row kernels")
