"""Keeps in a vector what each step of a loop reads from one place of a buffer, and may write back there."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.aliases import are_disjoint, base_buffer, is_in_bounds, may_alias, storages_of
from pyopt.analysis.flow import is_inside
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Effect, Measurement, Op, ViewLike
from pyopt.dialects import arith, scf, vector
from pyopt.dialects.affine import build as indices
from pyopt.dialects.arith.build import index_values
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.vector import build as vectors
from pyopt.ir import Builder, Operation, Value
from pyopt.passes.transforms.transfers import dims_past_the_end
from pyopt.rewrite import Rewriter


def hoist_transfers(loop: scf.ForOp, rewriter: Rewriter, bounds: ValueBounds, *, only_if_run: bool) -> None:
    """Take inner loops, and their invariants, first."""
    is_run = bounds.always_runs(loop)
    if only_if_run and not is_run:
        return
    accesses = [op for op in loop.walk() if any(isinstance(operand.type, ir.MemRefType) for operand in op.operands)]
    hoisted: dict[vector.TransferReadOp, vector.TransferWriteOp | None] = {}
    for read in loop.body.ops:
        if not isinstance(read, vector.TransferReadOp) or not isinstance(read.base.type, ir.MemRefType):
            continue
        if any(is_inside(operand, loop) for operand in read.operands) or not _is_in_memory_order(read):
            continue
        others = [op for op in accesses if op is not read and _may_touch(op, read, bounds)]
        if not _is_private(read.base, loop):
            rewriter.report.declined(read, "not hoisted: an op with unknown effects may reach its buffer")
        elif all(isinstance(op, Op) and Effect.WRITE not in op.own_effects() for op in others):
            hoisted[read] = None
        elif len(others) == 1 and isinstance(last := others[0], vector.TransferWriteOp) and _undoes(last, read):
            hoisted[read] = last
        else:
            rewriter.report.declined(read, "not hoisted: the loop may touch these elements in another way")
    for read, write in hoisted.items():
        rewriter.set_before(loop)
        if not is_run and not is_in_bounds(read, bounds):
            _mask_unless_run(loop, read, write, rewriter)
        rewriter.move(read)
    if pairs := {read: write for read, write in hoisted.items() if write is not None}:
        _carry(loop, pairs, rewriter, bounds)


def _is_in_memory_order(op: vector.TransferOp) -> bool:
    dims = [dim for dim in op.permutation_map.dim_positions if dim is not None]
    return dims == sorted(dims) and len(dims) == op.vector.type.rank > 0


def _may_touch(op: Operation, read: vector.TransferReadOp, bounds: ValueBounds) -> bool:
    if isinstance(op, vector.TransferOp) and op.base is read.base:
        return not are_disjoint(op, read, bounds)
    if isinstance(op, Op) and op.own_effects() is Effect.NONE:
        return False
    return any(isinstance(each.type, ir.MemRefType) and may_alias(each, read.base) for each in op.operands)


def _undoes(write: vector.TransferWriteOp, read: vector.TransferReadOp) -> bool:
    """Whether each step ends by writing just the elements that it has read."""
    is_alike = (write.base, write.vector.type, write.permutation_map, write.mask, write.in_bounds) == (
        read.base,
        read.vector.type,
        read.permutation_map,
        read.mask,
        read.in_bounds,
    )
    is_later = write.parent is read.parent and read.is_before(write)
    return is_alike and is_later and write.indices == read.indices


def _is_private(buffer: Value, loop: scf.ForOp) -> bool:
    """Whether no unknown op can have learnt of the buffer by the time that the loop ends."""
    if all(isinstance(op, Op) and op.own_effects() is not Effect.ANY for op in loop.walk()):
        return True
    origin = base_buffer(buffer)
    outermost = [op for op in (loop, *loop.ancestors()) if origin.block is op.parent]
    if storages_of(origin) != {origin} or not outermost:
        return False
    views = [origin]
    for view in views:
        for user in view.users:
            around = origin.block.ancestor_of(user)
            if isinstance(user, ViewLike):
                views += user.results
            elif not isinstance(user, vector.TransferOp | Measurement) and not (
                around and outermost[0].is_before(around)
            ):
                return False
    return True


def _mask_unless_run(
    loop: scf.ForOp, read: vector.TransferReadOp, write: vector.TransferWriteOp | None, rewriter: Rewriter
) -> None:
    """Without a step, the indices may be anything."""
    test = arith.CmpIOp(predicate="ult" if loop.unsigned else "slt", lhs=loop.lower_bound, rhs=loop.upper_bound)
    mask = _both(
        rewriter, read.mask, vectors.broadcast(rewriter, rewriter.insert(test).result, read.expected_mask_type())
    )
    for op in filter(None, (read, write)):
        rewriter.update(op, mask=mask)


def _both(builder: Builder, first: Value | None, second: Value) -> Value:
    return second if first is None else builder.insert(arith.AndIOp(lhs=first, rhs=second)).result


def _carry(
    loop: scf.ForOp, pairs: dict[vector.TransferReadOp, vector.TransferWriteOp], rewriter: Rewriter, bounds: ValueBounds
) -> None:
    terminator, yielded = loop.body.terminator, []
    assert isinstance(terminator, scf.YieldOp)
    for read, write in pairs.items():
        argument = rewriter.add_argument(loop.body, read.result.type)
        rewriter.replace_uses(read.result, argument)
        yielded.append(_as_read_again(read, write.value, loop, rewriter, bounds))
    rewriter.update(terminator, values=[*terminator.operands, *yielded])
    rewriter.set_before(loop)
    operands = [*loop.operands, *(read.result for read in pairs)]
    types = ir.types_of(operands[-len(terminator.operands) :])
    new = rewriter.insert(loop.like(operands, types, [rewriter.take_region(loop.regions[0])]))
    for write, result in zip(pairs.values(), new.results[len(loop.results) :], strict=True):
        rewriter.move(write)
        rewriter.set_operand(write, 0, result)
    rewriter.replace_with(loop, new, new.results[: len(loop.results)])


def _as_read_again(
    read: vector.TransferReadOp, written: Value, loop: scf.ForOp, rewriter: Rewriter, bounds: ValueBounds
) -> Value:
    """A lane that is masked off or out of bounds is not written, and would read as the padding."""
    rewriter.set_before(loop)
    kept: Value | None = read.mask
    if dims_past_the_end(read, bounds):
        dims = [dim for dim in read.permutation_map.dim_positions if dim is not None]
        left = [indices.subtract(rewriter, buffers.size(rewriter, read.base, dim), read.indices[dim]) for dim in dims]
        inside = vector.CreateMaskOp(bounds=index_values(rewriter, left), result=read.expected_mask_type())
        kept = _both(rewriter, kept, rewriter.insert(inside).result)
    if kept is None:
        return written
    padding = vectors.broadcast(rewriter, read.padding, read.result.type)
    rewriter.set_before(loop.body.terminator)
    return rewriter.insert(arith.SelectOp(condition=kept, true_value=written, false_value=padding)).result
