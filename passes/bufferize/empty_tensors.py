"""`--eliminate-empty-tensors` and `--empty-tensor-to-alloc-tensor`."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.flow import Flows
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import DestinationStyle, Effect, LoopLike, Op, RegionBranch, ViewLike, effects_of
from pyopt.diagnostics import Decline
from pyopt.dialects import bufferization, tensor
from pyopt.dialects.tensor import build as tensors
from pyopt.ir import Operation, Value
from pyopt.ir.walks import known_ops, reachable_ops
from pyopt.passes.bufferize.behaviour import is_tensor
from pyopt.passes.bufferize.storage import describe
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter

_MOST_MOVED = 32
"""How many ops may be moved up, or looked through, to have a slice ready in time."""

Insertion = tensor.InsertingSliceOp | bufferization.MaterializeInDestinationOp


class EmptyTensorToAllocTensor(Pass, name="empty-tensor-to-alloc-tensor"):
    """Turn each `tensor.empty` into a `bufferization.alloc_tensor`, which no pass merges with another."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        for op in known_ops(root):
            if isinstance(op, tensor.EmptyOp):
                rewriter.attempt(op, self.replace)

    def replace(self, op: tensor.EmptyOp, rewriter: Rewriter) -> None:
        rewriter.replace_with(op, bufferization.AllocTensorOp(dynamic_sizes=op.dynamic_sizes, result=op.result.type))


class EliminateEmptyTensors(Pass, name="eliminate-empty-tensors"):
    """Compute a tensor in the slice that it will be inserted into, and not in a `tensor.empty`."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter, seen, bounds = Rewriter(report), set[Value](), ValueBounds()
        for op in reversed(reachable_ops(root)):
            if isinstance(op, Insertion) and op.parent is not None:
                rewriter.attempt(op, lambda op, rewriter: _eliminate(op, _empty_use(op.source, seen, bounds), rewriter))


def _empty_use(value: Value, seen: set[Value], bounds: ValueBounds) -> tuple[Operation, int] | None:
    """The use of a `tensor.empty` with which a chain of updates that gives the value begins."""
    use, flows = None, Flows()
    while not isinstance(op := value.producer, tensor.EmptyOp):
        if not isinstance(op, Op) or value in seen:
            return None
        seen.add(value)
        if isinstance(op, LoopLike) and (flow := flows.into(value)):
            use = flow.sources[0]
            if not bounds.proves_same_shape(value, op.operands[use[1]]):
                return None
        elif isinstance(op, DestinationStyle | tensor.CastOp) and (positions := op.aliased_operands(value)):
            use = op, positions[0]
        elif isinstance(op, RegionBranch) and (flow := flows.into(value)) and len(flow.sources) == 1 and not op.repeats:
            use = flow.sources[0]
        else:
            return None
        value = use[0].operands[use[1]]
    return use


def _eliminate(op: Insertion, use: tuple[Operation, int] | None, rewriter: Rewriter) -> None:
    if use is None:
        return
    user, position = use
    if isinstance(op, bufferization.MaterializeInDestinationOp) and not op.results and not op.restrict:
        raise Decline("its destination is not marked 'restrict'")
    empty = user.operands[position]
    end = op.parent_op if isinstance(op, tensor.ParallelInsertSliceOp) else op
    assert end is not None
    if (start := end.block.ancestor_of(user)) is None:
        raise Decline(f"its source begins as an empty tensor in {describe(user)}, which is in another block")
    if not ir.shapes_compatible(*(getattr(each.type, "shape", (-1,)) for each in (empty, op.source))):
        raise Decline("its source is cast from a shape that does not fit")
    if getattr(empty.type, "encoding", None) is not getattr(op.dest.type, "encoding", None):
        raise Decline("its source and its destination have different encodings")
    dest = _earliest_alike(op.dest, start)
    late = _defined_too_late([dest, *op.operands[2:]], start)
    rewriter.set_before(start)
    for each in late:
        rewriter.move(each)
    part: Value
    if isinstance(op, tensor.InsertingSliceOp):
        part = tensors.extract_slice(rewriter, dest, op.offsets, op.sizes, op.strides, op.dropped_dims)
    elif op.results:
        part = dest
    else:
        lent = bufferization.ToTensorOp(buffer=dest, restrict=True, writable=True, result=op.source.type)
        part = rewriter.insert(lent).result
        rewriter.update(op, restrict=False)
    rewriter.set_operand(user, position, tensors.cast(rewriter, part, empty.type))
    rewriter.erase_dead([empty.producer])
    rewriter.report.count("empty tensors eliminated")


def _is_late(value: Value, start: Operation) -> bool:
    return value.producer is not None and value.block is start.block and not value.producer.is_before(start)


def _earliest_alike(dest: Value, start: Operation) -> Value:
    """If the destination is defined too late, the tensor that earlier insertions have made it from."""
    for _ in range(_MOST_MOVED):
        if _is_late(dest, start) and isinstance(dest.producer, tensor.InsertSliceOp):
            dest = dest.producer.dest
    return dest


def _defined_too_late(needed: list[Value], start: Operation) -> list[Operation]:
    """The ops to move before `start`, in order, so that the values are defined there."""
    late: dict[Operation, None] = {}
    for value in needed:
        if (op := value.producer) is not None and op not in late and _is_late(value, start):
            is_cheap = isinstance(op, tensor.EmptyOp | ViewLike) or not any(map(is_tensor, op.results))
            if (
                op is start
                or op.regions
                or not is_cheap
                or effects_of(op) is not Effect.NONE
                or len(late) > _MOST_MOVED
            ):
                raise Decline(f"the slice needs {describe(op)}, which cannot come before {describe(start)}")
            late[op] = None
            needed += op.operands
    return sorted(late, key=lambda op: op.order)
