"""Decides where each loop is split, without touching the IR.

A cut is a row-major stride: `2x3x4` has the cuts 12 and 4. Each end of an edge offers its cuts to the other, and a
loop that accepts one passes it on along all its edges. The cuts of a loop divide each other, so a loop of `n` steps
accepts at most `log2 n`, and an edge is looked at again only when one of its loops has accepted a cut.
"""

from __future__ import annotations

from collections import defaultdict

from pyopt.analysis.extents import Extent, divides, quotient, strides_of
from pyopt.passes.bubble_expand_shape.graph import End, Graph, Loop

_CONFLICT = "conflicting split: no shape refines both this op's and that of a neighbour"


def decide_cuts(graph: Graph) -> None:
    """Give each loop its `cuts`. Of two that conflict, the one that is offered first wins."""
    pairs = [(edge.source, edge.use) for edges in graph.edges.values() for edge in edges if edge.source]
    pairs = [pair for pair in pairs if 0 not in pair[0].extents]
    for source, use in pairs:
        if source.extents == use.extents:
            for first, second in zip(source.loops, use.loops, strict=True):
                # A cut may be a whole piece of a concat, and would give a neighbour a loop of one step.
                if first and second and not first.grain and not second.grain:
                    first.join(second)
    across: dict[Loop, list[tuple[End, Extent]]] = defaultdict(list)
    for pair in pairs:
        for near, far in (pair, pair[::-1]):
            for loop, stride in zip(near.loops, strides_of(near.extents), strict=True):
                if loop:
                    across[loop.leader].append((far, stride))
                    if loop.grain and not all(divides(cut, loop.grain) for cut in _cuts_inside(loop, stride, far)):
                        loop.leader.grain = 1  # The reshape would stay, so a part of it would only add more.
    for pair in pairs:
        for near, far in (pair, pair[::-1]) if pair[0].extents != pair[1].extents else ():
            for stride in strides_of(near.extents):
                offers = [(far, stride)]
                while offers:
                    if accepted := _offer(graph, *offers.pop()):
                        loop, cut = accepted
                        offers += [(end, cut * scale) for end, scale in reversed(across[loop])]


def _cuts_inside(loop: Loop, stride: Extent, far: End) -> list[Extent]:
    """Those of `far` that would split a loop with this stride."""
    cuts = (quotient(cut, stride) for cut in strides_of(far.extents) if divides(stride, cut))
    return [cut for cut in cuts if cut != loop.extent and divides(cut, loop.extent)]


def _agree(first: Extent, second: Extent) -> bool:
    return divides(first, second) or divides(second, first)


def _offer(graph: Graph, end: End, cut: Extent) -> tuple[Loop, Extent] | None:
    """If `end` takes the cut and it is new: the leader of the loop, and the cut within that loop."""
    op = end.op
    stride: Extent = 1
    if op is None:
        return None
    for extent, loop in zip(reversed(end.extents), reversed(end.loops), strict=True):
        if cut in (stride, stride * extent):
            return None
        if divides(stride, cut) and divides(cut, stride * extent):
            if loop is None:
                if reason := "changes this dimension" if op in graph.loops else graph.refusals.get(op):
                    graph.remark(op, reason)
                return None
            leader, inner = loop.leader, quotient(cut, stride)
            if inner in leader.cuts:
                return None
            if leader.grain and not divides(inner, leader.grain):
                graph.remark(op, "changes this dimension: the split does not divide each input")
                return None
            if not all(_agree(inner, other) for other in leader.cuts):
                break
            leader.cuts.append(inner)
            return leader, inner
        stride *= extent
    if op in graph.loops and end.extents:
        graph.remark(op, _CONFLICT)
    return None
