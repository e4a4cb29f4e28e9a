"""`--fold-tensor-subset-ops`."""

from __future__ import annotations

from pyopt.analysis.aliases import covers_whole
from pyopt.analysis.sizes import ValueBounds, have_one_size
from pyopt.decl import constant_int
from pyopt.decl.slices import out_of_bounds
from pyopt.diagnostics import Decline
from pyopt.dialects import tensor, vector
from pyopt.ir import Operation
from pyopt.passes.folding.slices import check_depth, transfer_on_whole
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.passes.transforms.transfers import holder_of, masks_of, unmasked
from pyopt.pipeline import Pass
from pyopt.rewrite import Pattern, Report, Rewriter


class FoldTensorSubsetOps(Pass, name="fold-tensor-subset-ops"):
    """Let vector transfers and inserted slices work on a whole tensor instead of on a slice of it."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_and_fold(root, [*transfer_patterns(), insert_directly], report)


def transfer_patterns() -> list[Pattern]:
    """For one run of the driver."""
    bounds = ValueBounds()

    def read_from_whole(op: vector.TransferReadOp, rewriter: Rewriter) -> None:
        if isinstance(slice := op.base.producer, tensor.ExtractSliceOp):
            check_depth(slice)
            rewriter.set_before(holder := holder_of(op))
            rewriter.replace_with(holder, transfer_on_whole(rewriter, op, slice, bounds))

    def write_to_whole(op: tensor.InsertSliceOp, rewriter: Rewriter) -> None:
        write = unmasked(op.source.producer)
        if not isinstance(write, vector.TransferWriteOp):
            return
        taken = write.base.producer
        puts_back = isinstance(taken, tensor.ExtractSliceOp) and taken.source is op.dest and taken.has_box_of(op)
        if not (covers_whole(write) and not masks_of(write)) and not (puts_back and len(op.source.uses) == 1):
            raise Decline("not folded: the transfer may leave some elements of the slice as they were")
        rewriter.replace_with(op, transfer_on_whole(rewriter, write, op, bounds))

    return [read_from_whole, write_to_whole]


def insert_directly(op: tensor.InsertingSliceOp, rewriter: Rewriter) -> None:
    """A slice that is as large as the tensor that it goes into replaces all of it."""
    inner = op.source.producer
    if not isinstance(inner, tensor.InsertSliceOp) or any(constant_int(stride) != 1 for stride in inner.strides):
        return
    sizes = list(op.sizes)
    for dim, size in zip(op.kept_dims, inner.sizes, strict=True):
        if not have_one_size(sizes[dim], size):
            raise Decline("not folded: the earlier insertion may leave some elements of this slice as they were")
        sizes[dim] = size
    if not out_of_bounds(op.dest.type.shape, op.offsets, sizes, op.strides):
        rewriter.update(op, source=inner.source, sizes=sizes)
