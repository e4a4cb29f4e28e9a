"""Which blocks and values come before which on every path."""

from __future__ import annotations

from pyopt.ir.core import Block, Region


def successors(block: Block) -> tuple[Block, ...]:
    return () if block.last is None else block.last.successors


def reverse_postorder(region: Region) -> list[Block]:
    """The blocks that the entry reaches, each after all that dominate it."""
    entry = region.blocks[0]
    order, seen, stack = [], {entry}, [(entry, iter(successors(entry)))]
    while stack:
        block, remaining = stack[-1]
        following = next((target for target in remaining if target not in seen), None)
        if following is None:
            order.append(block)
            stack.pop()
        else:
            seen.add(following)
            stack.append((following, iter(successors(following))))
    return order[::-1]


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """The children of each reachable block, by the iteration of Cooper, Harvey and Kennedy."""
    order = reverse_postorder(region)
    rank = {block: number for number, block in enumerate(order)}
    predecessors: list[list[int]] = [[] for _ in order]
    for number, block in enumerate(order):
        for target in successors(block):
            predecessors[rank[target]].append(number)

    parent = {0: 0}
    changed = True
    while changed:
        changed = False
        for number in range(1, len(order)):
            common, *others = (source for source in reversed(predecessors[number]) if source in parent)
            for other in others:
                while common != other:
                    common, other = (parent[common], other) if common > other else (common, parent[other])
            changed |= parent.get(number) != common
            parent[number] = common

    children: dict[Block, list[Block]] = {block: [] for block in order}
    for number in range(1, len(order)):
        children[order[parent[number]]].append(order[number])
    return children
