"""Which blocks and values come before which on every path."""

from __future__ import annotations

from pyopt.ir.core import Block, Region


def successors(block: Block) -> tuple[Block, ...]:
    return () if block.last is None else block.last.successors


def _depth_first(region: Region) -> tuple[dict[Block, Block], list[Block]]:
    """The reachable blocks in preorder, each with the block that led to it; and the same blocks in postorder."""
    entry = region.blocks[0]
    reached_from, postorder, stack = {entry: entry}, [], [(entry, iter(successors(entry)))]
    while stack:
        block, remaining = stack[-1]
        following = next((target for target in remaining if target not in reached_from), None)
        if following is None:
            postorder.append(block)
            stack.pop()
        else:
            reached_from[following] = block
            stack.append((following, iter(successors(following))))
    return reached_from, postorder


def reverse_postorder(region: Region) -> list[Block]:
    """The blocks that the entry reaches, each after all that dominate it."""
    return _depth_first(region)[1][::-1]


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """The children of each reachable block. Keys and children are in reverse postorder."""
    reached_from, postorder = _depth_first(region)
    preorder = list(reached_from)
    number = {block: position for position, block in enumerate(preorder)}
    predecessors: list[list[int]] = [[] for _ in preorder]
    for block in preorder:
        for target in successors(block):
            predecessors[number[target]].append(number[block])
    dominators = _immediate_dominators([number[parent] for parent in reached_from.values()], predecessors)
    children: dict[Block, list[Block]] = {block: [] for block in reversed(postorder)}
    for block in reversed(postorder[:-1]):
        children[preorder[dominators[number[block]]]].append(block)
    return children


def _immediate_dominators(parents: list[int], predecessors: list[list[int]]) -> list[int]:
    """Lengauer and Tarjan's algorithm with path compression, O(edges log nodes). Nodes are numbered in preorder."""
    nodes = range(len(parents))
    semidominators, dominators = list(nodes), [0] * len(nodes)
    ancestors, lowest = list(parents), list(nodes)
    semidominated: list[list[int]] = [[] for _ in nodes]

    def lowest_above(node: int, limit: int) -> int:
        """The node of least semidominator on the tree path from `node` up to, but without, the first <= `limit`."""
        path, top = [], node
        while ancestors[top] > limit:
            path.append(top)
            top = ancestors[top]
        for below in reversed(path):
            above = ancestors[below]
            if semidominators[lowest[above]] < semidominators[lowest[below]]:
                lowest[below] = lowest[above]
            ancestors[below] = ancestors[above]
        return lowest[node]

    for node in reversed(nodes):
        for other in semidominated[node]:
            found = lowest_above(other, node)
            dominators[other] = found if semidominators[found] < node else node
        if node:
            semidominators[node] = min(semidominators[lowest_above(source, node)] for source in predecessors[node])
            semidominated[semidominators[node]].append(node)
    for node in nodes:
        if dominators[node] != semidominators[node]:
            dominators[node] = dominators[dominators[node]]
    return dominators
