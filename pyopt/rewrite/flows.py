"""Takes needless values out of those that a loop or a conditional hands into and out of its regions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pyopt.analysis.flow import is_inside
from pyopt.decl import Flow, LoopLike, Op, RegionBranch, Terminator
from pyopt.ir import Block, Operation, Value
from pyopt.ir.walks import blocks_of
from pyopt.rewrite.regions import drop_results
from pyopt.rewrite.rewriter import Rewriter


def simplify_flows(op: RegionBranch, rewriter: Rewriter) -> None:
    """Those go that always hold one value from outside, that repeat an earlier one, or that nothing reads.

    The op must list what it hands in as `inits`, and its terminators what they hand on as `values`.
    """
    flows = op.flows()
    if not flows or not all(isinstance(block.last, Op) for block in blocks_of(op)):
        return
    invariants = _invariants(op, flows)
    first_of: dict[tuple[tuple[Operation, Value], ...], Flow] = {}
    for number, flow in enumerate(flows):
        first = first_of.setdefault(tuple((user, user.operands[at]) for user, at in flow.sources), flow)
        for target, earlier in zip(flow.targets, first.targets, strict=True):
            if target.uses and (same := invariants.get(number) or earlier) is not target:
                rewriter.replace_uses(target, same)
    if unread := _unread(flows):
        _drop(op, unread, rewriter)


def forward_last_yields(loop: LoopLike, rewriter: Rewriter) -> None:
    """For a sequential loop that is known to run: a result is what its body yields from outside."""
    body = loop.regions[0].blocks[0]
    for result, yielded in zip(loop.results, body.terminator.operands, strict=True):
        if result.uses and yielded.block is not body:
            rewriter.replace_uses(result, yielded)


def revisit_parent(op: Terminator, rewriter: Rewriter) -> None:
    """The patterns of the op around depend on what its blocks have become, so it gets another turn."""
    if (parent := op.parent_op) is not None:
        rewriter.touched(parent)


def _numbered_targets(flows: Sequence[Flow]) -> dict[Value, int]:
    return {target: number for number, flow in enumerate(flows) for target in flow.targets}


def _invariants(op: Operation, flows: Sequence[Flow]) -> dict[int, Value | None]:
    """The one value from outside that reaches each flow, also by way of others; None if it varies."""
    number_of, fed = _numbered_targets(flows), defaultdict[int, list[int]](list)
    pending: list[tuple[int, Value | None]] = []
    for number, flow in enumerate(flows):
        for value in flow.values:
            if value in number_of:
                fed[number_of[value]].append(number)
            else:
                pending.append((number, None if is_inside(value, op) else value))
    known: dict[int, Value | None] = {}
    for number, arriving in pending:
        met = arriving if known.get(number, arriving) is arriving else None
        if number not in known or known[number] is not met:
            known[number] = met
            pending += [(other, met) for other in fed[number]]
    return known


def _unread(flows: Sequence[Flow]) -> list[Flow]:
    """Their targets are at most handed on to one another."""
    number_of, sources = _numbered_targets(flows), {source for flow in flows for source in flow.sources}
    pending = [number for target, number in number_of.items() if not sources.issuperset(target.uses)]
    read: set[int] = set()
    for number in pending:
        if number not in read:
            read.add(number)
            pending += [number_of[value] for value in flows[number].values if value in number_of]
    return [flow for number, flow in enumerate(flows) if number not in read]


def _drop(op: RegionBranch, flows: Sequence[Flow], rewriter: Rewriter) -> None:
    sources = dict.fromkeys(source for flow in flows for source in flow.sources)
    for user in dict.fromkeys(user for user, _ in sources):
        assert isinstance(user, Op)
        name = "inits" if user is op else "values"
        kept = [user.operands[at] for at in user.operand_positions(name) if (user, at) not in sources]
        rewriter.update(user, **{name: kept})
    places = defaultdict[Block | None, set[int]](set)
    for target in _numbered_targets(flows):
        places[None if target.producer else target.block].add(target.position)
    results = places.pop(None, None)
    for block, positions in places.items():
        assert block is not None
        rewriter.erase_arguments(block, positions)
    if results:
        drop_results(op, results, rewriter)
