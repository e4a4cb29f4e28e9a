"""What `--canonicalize` does to transfers on tensors: a vector need not go through a tensor to reach its user."""

from __future__ import annotations

from pyopt.dialects import vector
from pyopt.ir import Operation, TensorType
from pyopt.rewrite import Rewriter


def _moves_same_lanes(op: vector.TransferOp, other: Operation | None) -> bool:
    """Whether both move every lane of one vector type, to or from the same indices of a tensor."""
    return (
        isinstance(other, vector.TransferOp)
        and isinstance(op.base.type, TensorType)
        and (op.vector.type, op.permutation_map) == (other.vector.type, other.permutation_map)
        and op.indices == other.indices
        and all(each.mask is None and not each.enclosing_context() and all(each.in_bounds) for each in (op, other))
    )


def read_what_was_written(op: vector.TransferReadOp, rewriter: Rewriter) -> None:
    if isinstance(write := op.base.producer, vector.TransferWriteOp) and _moves_same_lanes(op, write):
        rewriter.replace(op, [write.value])


def skip_overwritten(op: vector.TransferWriteOp, rewriter: Rewriter) -> None:
    earlier = op.base.producer
    if isinstance(earlier, vector.TransferWriteOp) and earlier is not op and _moves_same_lanes(op, earlier):
        rewriter.update(op, base=earlier.base)


def drop_write_back(op: vector.TransferWriteOp, rewriter: Rewriter) -> None:
    read = op.value.producer
    if isinstance(read, vector.TransferReadOp) and read.base is op.base and _moves_same_lanes(op, read):
        rewriter.replace(op, [op.base])


PATTERNS = [read_what_was_written, skip_overwritten, drop_write_back]
