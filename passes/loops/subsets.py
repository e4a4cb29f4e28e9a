"""`--loop-invariant-subset-hoisting`.

A loop that takes the same part out of a tensor in every step, and puts it back, can carry that part instead.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, TypeGuard

from pyopt import ir
from pyopt.analysis.aliases import are_disjoint
from pyopt.analysis.flow import Flows, is_inside
from pyopt.analysis.sizes import ValueBounds, measured_by
from pyopt.analysis.speculation import own_hazard
from pyopt.decl import DestinationStyle, Elementwise, LoopLike, Op, Subset
from pyopt.decl.slices import with_constants
from pyopt.diagnostics import Decline
from pyopt.dialects import ub, vector
from pyopt.ir import Operation, Value
from pyopt.ir.walks import known_ops
from pyopt.passes.transforms.transfers import dims_past_the_end, holder_of, is_within, masks_of, unmasked
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter
from pyopt.rewrite.regions import add_iter_arg, drop_iter_args, with_result_for_each_init

_MOST_PARTS = 64
"""Of one tensor. Each two of them are compared."""
_ACCUMULATORS = (vector.ContractionOp, vector.OuterProductOp, vector.MultiDimReductionOp)


class LoopInvariantSubsetHoisting(Pass, name="loop-invariant-subset-hoisting"):
    """Let a loop carry the slice or vector of a tensor that each of its steps reads and writes back."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter, bounds = Rewriter(report), ValueBounds()
        for op in reversed(known_ops(root)):
            if isinstance(op, LoopLike) and not op.is_parallel:
                hoist_subsets(op, rewriter, bounds)


class _Part(NamedTuple):
    """The ops that read and write one box of an iter_arg, in the order in which the tensor passes through them."""

    position: int
    accesses: list[Subset]

    @property
    def reads(self) -> list[Subset]:
        return [op for op in self.accesses if not _writes(op)]

    @property
    def writes(self) -> list[Subset]:
        return list(filter(_writes, self.accesses))


def hoist_subsets(loop: LoopLike, rewriter: Rewriter, bounds: ValueBounds) -> LoopLike:
    """Give the loop that takes the place of this sequential one. Take inner loops, and their invariants, first."""
    # A slice that the loop has begun to carry may have parts of its own.
    while parts := [part for each in loop.iter_args for part in _movable_parts(loop, each, rewriter.report, bounds)]:
        loop = _carry(loop, parts, rewriter, bounds)
        rewriter.report.count("subsets hoisted", len(parts))
    return loop


def _writes(op: Subset) -> bool:
    return isinstance(op, DestinationStyle)


def _reads(op: Operation, tensor: Value) -> TypeGuard[Subset]:
    return isinstance(op, Subset) and op.whole is tensor and bool(op.results) and not _writes(op)


def _moved(op: Subset) -> Value:
    """The slice, vector or element."""
    return op.operands[0] if _writes(op) else holder_of(op).results[0]


def _movable_parts(loop: LoopLike, iter_arg: Value, report: Report, bounds: ValueBounds) -> list[_Part]:
    if not isinstance(iter_arg.type, ir.TensorType):
        return []
    position, by_box = iter_arg.position - len(loop.induction_vars), dict[Hashable, list[Subset]]()
    try:
        for op in _accesses(loop, position):
            by_box.setdefault(_key(op), []).append(op)
        if len(by_box) > _MOST_PARTS:
            raise Decline(f"the loop uses more than {_MOST_PARTS} parts of the tensor")
    except Decline as reason:
        for user in iter_arg.users:
            if _reads(user, iter_arg):
                report.declined(user, f"not hoisted: {reason}")
        return []
    parts = [_Part(position, accesses) for accesses in by_box.values()]
    overlapping = {
        part.accesses[0]
        for pair in combinations(parts, 2)
        if (pair[0].writes or pair[1].writes) and not are_disjoint(pair[0].accesses[0], pair[1].accesses[0], bounds)
        for part in pair
    }
    movable = []
    for part in filter(lambda part: part.reads, parts):
        try:
            _check_place(loop, part)
            if part.accesses[0] in overlapping:
                raise Decline("the loop also uses another part of the tensor, which may overlap this one")
            _check_padding(part, bounds)
            _provable_in_bounds(loop, part.reads[0], bounds)
            movable.append(part)
        except Decline as reason:
            report.declined(part.reads[0], f"not hoisted: {reason}")
    return movable


def _accesses(loop: LoopLike, position: int) -> Iterator[Subset]:
    """Follow an iter_arg through the writes and inner loops that update it, down to where it is yielded."""
    tensor: Value = loop.iter_args[position]
    terminator = tensor.block.terminator
    while True:
        onward = []
        for user, at in tensor.uses:
            if _reads(user, tensor):
                yield user
            elif not measured_by(user):
                onward.append((user, at))
        if len(onward) != 1:
            raise Decline("the loop does not just pass the tensor from one write to the next")
        ((user, at),) = onward
        if user is terminator and at == position:
            return
        if isinstance(user, Subset) and _writes(user) and at == 1:
            yield user
            tensor = holder_of(user).results[0]
        elif isinstance(user, LoopLike) and not user.is_parallel:
            inner = at - (len(user.operands) - len(user.inits))
            yield from _accesses(user, inner)
            tensor = user.results[inner]
        else:
            raise Decline(f"'{user.name}' uses the whole tensor")


def _key(op: Subset) -> Hashable:
    """Equal for ops that move the same elements to or from the same places."""
    if (box := op.box) is None:
        return op
    order = op.permutation_map if isinstance(op, vector.TransferOp) else None
    return with_constants([*box.offsets, *box.sizes, *box.strides]), _moved(op).type, order, masks_of(op)


def _check_place(loop: LoopLike, part: _Part) -> None:
    body = loop.iter_args[0].block
    for op in part.accesses:
        holder = holder_of(op)
        if holder.parent is not body:
            raise Decline("an inner loop or branch uses the same part")
        if isinstance(holder, vector.MaskOp) and holder.passthru is not None:
            raise Decline("its mask has a passthru")
    for op in (part.reads[0], *part.writes[-1:]):
        others = (*op.operands[1 + _writes(op) :], *masks_of(op))
        if any(is_inside(value, loop) for value in others):
            raise Decline("its place, mask or padding is computed inside the loop")


def _check_padding(part: _Part, bounds: ValueBounds) -> None:
    """A carried vector keeps what a step computed in all lanes, where reading it again would give padding in some."""
    transfers = [op for op in part.accesses if isinstance(op, vector.TransferOp)]
    if all(not masks_of(op) and not dims_past_the_end(op, bounds) for op in transfers):
        return
    reads = [op for op in transfers if isinstance(op, vector.TransferReadOp)]
    if not part.writes and len({op.padding for op in reads}) == 1:
        return
    for op in reads:
        if not isinstance(op.padding.producer, ub.PoisonOp) and not _keeps_lanes_apart(_moved(op), part.writes):
            raise Decline("some of its lanes may be padding, and the loop may use them")


def _keeps_lanes_apart(start: Value, writes: Sequence[Subset]) -> bool:
    """Whether each lane of a vector reaches nothing but the same lane of these writes."""
    pending, seen, flows = [start], {start}, Flows()
    for value in pending:
        for user, at in value.uses:
            onward: Sequence[Value]
            if isinstance(user, vector.YieldOp):
                onward = holder_of(user).results
            elif flow := flows.out_of(user, at):
                onward = flow.targets
            elif _is_lanewise(user, at):
                onward = user.results
            elif user in writes:
                continue
            else:
                return False
            pending += [each for each in onward if each not in seen]
            seen.update(onward)
    return True


def _is_lanewise(op: Operation, position: int) -> bool:
    if isinstance(op, _ACCUMULATORS):
        return position in op.operand_positions("acc")
    return isinstance(op, Elementwise) and own_hazard(op) is None


def _provable_in_bounds(loop: LoopLike, op: Subset, bounds: ValueBounds) -> dict[str, tuple[bool, ...]]:
    """The fields that make the op safe to run where the loop has no step: a transfer gives up unproved promises."""
    if own_hazard(op, bounds) is None or bounds.always_runs(loop):
        return {}
    if isinstance(op, vector.TransferOp) and op.box is not None:
        dims = op.permutation_map.dim_positions
        unproved = [dim for dim in range(len(op.indices)) if not is_within(op, dim, bounds)]
        if all(dim in dims and bounds.proves_at_most(0, op.indices[dim]) for dim in unproved):
            pairs = zip(dims, op.in_bounds, strict=True)
            return {"in_bounds": tuple(is_promised and dim not in unproved for dim, is_promised in pairs)}
    raise Decline("it could be out of bounds, and the loop may not run")


def _carry(loop: LoopLike, parts: Sequence[_Part], rewriter: Rewriter, bounds: ValueBounds) -> LoopLike:
    """Read each part before the loop, carry it, and write it after the loop."""
    terminator, inits = loop.iter_args[0].block.terminator, loop.inits
    last_writes: list[tuple[int, Operation]] = []
    rewriter.set_before(loop)
    for part, fields in [(part, _provable_in_bounds(loop, part.reads[0], bounds)) for part in parts]:
        current = first = rewriter.insert(_copy(part.reads[0], [inits[part.position]], fields)).results[0]
        if part.writes:
            current = add_iter_arg(loop, first, rewriter)
            last_writes.append((part.position, _copy(part.writes[-1], [first, inits[part.position]], fields)))
        for op in part.accesses:
            if _writes(op):
                current = _moved(op)
                rewriter.set_operand(terminator, len(terminator.operands) - 1, current)
            rewriter.replace(holder_of(op), [op.whole if _writes(op) else current])
    loop = with_result_for_each_init(loop, rewriter)
    # Each write goes directly after the loop, and so before those that have been placed.
    for (position, write), carried in zip(last_writes, loop.results[len(inits) :], strict=True):
        rewriter.replace_uses(loop.results[position], write.results[0])
        _set_leading_operands(write, [carried, loop.results[position]])
        rewriter.set_after(loop)
        rewriter.insert(write)
    # A tensor that is merely passed on would look like a use of all of it to the loop around this one.
    unchanged = {part.position for part in parts if terminator.operands[part.position] is loop.iter_args[part.position]}
    for position in sorted(unchanged):
        rewriter.replace_uses(loop.iter_args[position], inits[position])
        rewriter.replace_uses(loop.results[position], inits[position])
    return drop_iter_args(loop, unchanged, rewriter)


def _copy(op: Subset, operands: Sequence[Value], fields: Mapping[str, object]) -> Operation:
    """Of the op and its `vector.mask`, in no block."""
    copy = ir.clone(holder_of(op))
    _set_leading_operands(copy, operands).assign(**fields)
    return copy


def _set_leading_operands(holder: Operation, operands: Sequence[Value]) -> Op:
    op = unmasked(holder)
    assert isinstance(op, Op)
    for position, value in enumerate(operands):
        op.set_operand(position, value)
    return op
