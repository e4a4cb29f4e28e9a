"""Bufferizes the values that go into and out of regions. A loop no longer carries a tensor that it updates in place."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from pyopt.analysis.flow import branch_targets, is_inside
from pyopt.decl import Flow, LoopLike, RegionBranch, ShapeAware
from pyopt.dialects import tensor
from pyopt.ir import Block, MemRefType, Operation, Type, Value, types_of
from pyopt.ir.walks import blocks_of
from pyopt.passes.bufferize import layouts
from pyopt.passes.bufferize.behaviour import is_tensor, tensor_operands, tensor_results
from pyopt.passes.bufferize.buffers import BufferRewriter
from pyopt.passes.bufferize.in_place import Carry
from pyopt.passes.bufferize.reads import blocks_in_order, parallel_updates
from pyopt.passes.bufferize.rules import copy_into_slice

Visit = Callable[[Block], None]
"""Bufferizes the ops of a block, but for a terminator that leaves the region."""


def has_only_flows(op: RegionBranch) -> bool:
    """Whether its flows account for every tensor that it takes, yields and gives."""
    flows = op.flows()
    uses, values = {use for flow in flows for use in flow.sources}, {each for flow in flows for each in flow.targets}
    exits = [block.terminator for block in blocks_of(op) if block.last and not block.last.successors]
    entering = [argument for region in op.regions for block in region.blocks[:1] for argument in block.arguments]
    return (
        all((user, position) in uses for user in (op, *exits) for position in tensor_operands(user))
        and all(each in values for each in (*entering, *op.results) if is_tensor(each))
        and all(isinstance(update, tensor.InsertingSliceOp) for last in exits for update in parallel_updates(last))
        and not (isinstance(op, ShapeAware) and tensor_results(op))
    )


def bufferize_branch(op: Operation, rewriter: BufferRewriter) -> None:
    """For a terminator with successors, whose arguments are buffers already."""
    for position, target in list(branch_targets(op)):
        if is_tensor(op.operands[position]):
            buffer = rewriter.convert(rewriter.operand(op, position), target.type, "the block")
            rewriter.set_operand(op, position, buffer)


def bufferize_regions(op: RegionBranch, rewriter: BufferRewriter, visit: Visit) -> None:
    flows = [flow for flow in op.flows() if is_tensor(flow.targets[0])]
    looping = {
        flow.targets[0]: _enter(op, flow, rewriter) for flow in flows if flow.sources and flow.sources[0][0] is op
    }
    leaving: dict[Operation, list[tuple[int, Flow]]] = {}
    for flow in flows:
        for source, position in flow.sources:
            leaving.setdefault(source, []).append((position, flow))
    for region in op.regions:
        for block in blocks_in_order(region):
            visit(block)
            if (last := block.last) is not None:
                _apply_updates(last, rewriter)
                _leave(last, leaving.get(last, ()), looping, rewriter)
    if flows:
        _rebuild(op, flows, looping, rewriter)


def _enter(op: RegionBranch, flow: Flow, rewriter: BufferRewriter) -> Value:
    """Give a loop the buffer of an init, and return that."""
    position = flow.sources[0][1]
    buffer = rewriter.operand(op, position)
    type = buffer.type
    changes = any(rewriter.plan.carried.get(use) is Carry.OTHER_BUFFER for use in flow.sources)
    if changes and isinstance(type, MemRefType) and type.layout is not None:
        type = layouts.any_layout_type(type, type.memory_space)
    rewriter.set_operand(op, position, rewriter.convert(buffer, type, "the loop"))
    rewriter.retype(flow.targets[0], type)
    return buffer


def _apply_updates(last: Operation, rewriter: BufferRewriter) -> None:
    sources = {}
    for update in parallel_updates(last):
        rewriter.begin(update)
        rewriter.set_before(last)
        sources[update] = rewriter.operand(update, 0)
    for update, source in sources.items():
        assert isinstance(update, tensor.InsertingSliceOp)
        rewriter.begin(update)
        rewriter.set_before(last)
        copy_into_slice(update, source, rewriter.buffer(update.dest), rewriter)
        rewriter.erase(update)


def _leave(
    last: Operation, flows: Sequence[tuple[int, Flow]], looping: dict[Value, Value], rewriter: BufferRewriter
) -> None:
    rewriter.begin(last)
    given = [rewriter.operand(last, position) for position, _ in flows]
    for (position, flow), buffer in zip(flows, given, strict=True):
        target = flow.targets[0]
        if rewriter.plan.carried.get((last, position)) is Carry.COPY_BACK:
            # An argument of another region is out of sight, but it is the init's buffer.
            own = target if target.block is last.block else looping[target]
            rewriter.copy(buffer, own, f"operand #{position} was not computed in the buffer that the loop carries")
            buffer = own
        if target in looping:
            buffer = rewriter.convert(buffer, target.type, "the loop")
        elif target.producer is None:
            rewriter.places[target] = rewriter.place(buffer)
            rewriter.retype(target, buffer.type)
        rewriter.set_operand(last, position, buffer)


def _known_buffer(op: RegionBranch, flow: Flow, looping: dict[Value, Value], rewriter: BufferRewriter) -> Value | None:
    """A buffer from outside the op that is all that ever goes through the flow."""
    target, values = flow.targets[0], flow.values
    if target in looping:
        stays = all(rewriter.place(value) is rewriter.place(target) for value in values[1:])
        return values[0] if stays else None
    if len({rewriter.place(value) for value in values}) != 1:
        return None
    return next((value for value in values if not is_inside(value, op)), None)


def _rebuild(op: RegionBranch, flows: Sequence[Flow], looping: dict[Value, Value], rewriter: BufferRewriter) -> None:
    known = {flow.targets[0]: _known_buffer(op, flow, looping, rewriter) for flow in flows}
    kept_places = {rewriter.place(target): buffer for target in looping if (buffer := known[target])}
    types, replaced = list(types_of(op.results)), dict[Value, Value]()
    dropped: list[Flow] = []
    for flow in flows:
        result, buffer = flow.targets[-1], known[flow.targets[0]]
        if buffer is not None and (isinstance(op, LoopLike) or not op.repeats):
            replaced[result] = buffer
            dropped.append(flow)
        elif result.producer is op:
            types[result.position] = _unify(flow, result, rewriter)
    places = {flow.targets[-1]: {rewriter.place(value) for value in flow.values} for flow in flows}
    for flow in dropped:
        if flow.targets[0].producer is None:
            rewriter.replace_uses(flow.targets[0], replaced[flow.targets[-1]])
    rewriter.begin(op)
    new = without_flows(op, dropped, [types[each.position] for each in op.results if each not in replaced], rewriter)
    results = iter(new.results)
    values = [replaced.get(result) or next(results) for result in op.results]
    for old, value in zip(op.results, values, strict=True):
        if value.producer is new and len(found := places.get(old, set())) == 1:
            place = found.pop()
            rewriter.places[value] = rewriter.place(kept_places[place]) if place in kept_places else place
    rewriter.replace_with(op, new, rewriter.stand_ins(op, values))


def _unify(flow: Flow, result: Value, rewriter: BufferRewriter) -> Type:
    """Give all that goes through the flow one type."""
    if not flow.sources:
        return rewriter.unknown_type(result.type)
    type = layouts.common_type(types_of(flow.values))
    for source, position in flow.sources:
        rewriter.begin(source)
        rewriter.set_operand(source, position, rewriter.convert(source.operands[position], type, "the other branch"))
    return type


def without_flows(
    op: RegionBranch, flows: Collection[Flow], types: Sequence[Type], rewriter: BufferRewriter
) -> Operation:
    """Insert an op that has the regions of `op` and these result types, but not the flows. Those are unused."""
    uses = {use for flow in flows for use in flow.sources}
    for last in dict.fromkeys(source for flow in flows for source, _ in flow.sources if source is not op):
        with rewriter.before(last):
            operands = [operand for position, operand in enumerate(last.operands) if (last, position) not in uses]
            rewriter.replace_with(last, last.like(operands, ()))
    inits: list[Value] = []
    if isinstance(op, LoopLike):
        first = len(op.operands) - len(op.inits)
        inits = [init for position, init in enumerate(op.inits, first) if (op, position) not in uses]
        rewriter.erase_arguments(op.regions[0].blocks[0], [flow.targets[0].position for flow in flows])
    new = op.like(op.operands, types, list(map(rewriter.take_region, op.regions)))
    if isinstance(new, LoopLike):
        new.assign(inits=inits)
    return rewriter.insert(new)
