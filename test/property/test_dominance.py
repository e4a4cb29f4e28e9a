"""The dominator tree against the definition: `a` dominates `b` if `b` cannot be reached without `a`."""

import random

import pytest

from pyopt.ir import Block, Region, UnregisteredOp
from pyopt.ir.dominance import dominator_tree, reverse_postorder, successors


def region_of(edges):
    region, blocks = Region(), [Block() for _ in edges]
    for block, targets in zip(blocks, edges, strict=True):
        region.append(block)
        block.append(UnregisteredOp.create(successors=[blocks[target] for target in targets]))
    return region


def reachable(region, without=None):
    found = [block for block in region.blocks[:1] if block is not without]
    for block in found:
        found += {target for target in successors(block) if target is not without and target not in found}
    return set(found)


@pytest.mark.parametrize("size", [2, 5, 9, 25])
def test_random_graphs(size):
    rng = random.Random(size)
    for _ in range(100):
        region = region_of([rng.choices(range(1, size), k=rng.choice([1, 2, 2, 3])) for _ in range(size)])
        children, live = dominator_tree(region), reachable(region)
        assert list(children) == reverse_postorder(region)
        for block in live:
            dominated = [block]
            for each in dominated:
                dominated += children[each]
            assert set(dominated) == live - reachable(region, without=block)


def test_a_long_chain_with_back_edges_needs_no_recursion():
    size = 5000
    region = region_of([[1], *([number + 1, 1] for number in range(1, size)), []])
    assert list(dominator_tree(region).values()) == [*([block] for block in region.blocks[1:]), []]
