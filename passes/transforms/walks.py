"""Lists the ops that a pass may rewrite. The inside of an op that we do not know is always left out."""

from __future__ import annotations

from pyopt.decl import Op
from pyopt.ir import Block, Operation
from pyopt.ir.dominance import dominator_tree


def known_ops(root: Operation) -> list[Operation]:
    """The ops inside `root`, in the order of the text."""
    found, hidden = [], set[Operation]()
    for op in root.walk()[1:]:
        if op not in hidden:
            found.append(op)
            if op.regions and not isinstance(op, Op):
                hidden.update(op.walk())
    return found


def reachable_blocks(root: Operation, skip: tuple[type[Operation], ...] = ()) -> list[Block]:
    """Outer blocks first, without those of the kinds to `skip`. Code that never runs may use values in a cycle."""
    blocks = _own_reachable_blocks(root)
    for block in blocks:
        for op in block.ops:
            if op.regions and isinstance(op, Op) and not isinstance(op, skip):
                blocks += _own_reachable_blocks(op)
    return blocks


def reachable_ops(root: Operation) -> list[Operation]:
    """The ops of the `reachable_blocks`, in the order of the text."""
    blocks = set(reachable_blocks(root))
    return [op for op in root.walk() if op.parent in blocks]


def _own_reachable_blocks(op: Operation) -> list[Block]:
    found = []
    for region in op.regions:
        reached = dominator_tree(region) if len(region.blocks) > 1 else region.blocks
        found += [block for block in region.blocks if block in reached]
    return found
