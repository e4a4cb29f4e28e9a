"""Lists the ops and blocks that a pass may rewrite. Each list is a snapshot: edit freely while you go through it."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.ir.core import Block, Operation, UnregisteredOp
from pyopt.ir.dominance import dominator_tree

Test = Callable[[Operation], bool]


def is_known(op: Operation) -> bool:
    return not isinstance(op, UnregisteredOp)


def first_unknown(op: Operation) -> Operation | None:
    """The first op that we do not know, among `op` and all inside it. No pass moves, copies or erases one."""
    return next(iter(op.walk(UnregisteredOp)), None)


def ops_inside(root: Operation | Block, enters: Test = is_known) -> list[Operation]:
    """In the order of the text. An op that it does not enter is listed, but not what that op holds."""
    found: list[Operation] = []
    pending = [root.first] if isinstance(root, Block) else [block.first for block in reversed(blocks_of(root))]
    while pending:
        op = pending.pop()
        while op is not None:
            found.append(op)
            if op.regions and enters(op):
                pending += [op.next, *(block.first for block in reversed(blocks_of(op)))]
                break
            op = op.next
    return found


def known_ops(root: Operation | Block, skip: tuple[type[Operation], ...] = ()) -> list[Operation]:
    """The ops inside `root`, without the inside of ops that we do not know or of the kinds to `skip`."""
    closed: tuple[type[Operation], ...] = (UnregisteredOp, *skip)
    return ops_inside(root, lambda op: not isinstance(op, closed))


def blocks_of(op: Operation) -> list[Block]:
    """Its own, not those deeper inside."""
    return [block for region in op.regions for block in region.blocks]


def blocks_inside_out(root: Operation) -> list[Block]:
    """The blocks of the `known_ops`. Each comes before the one that holds it."""
    holders = [root, *(op for op in known_ops(root) if op.regions and is_known(op))]
    return [block for op in holders for block in blocks_of(op)][::-1]


def reachable_blocks(root: Operation, skip: tuple[type[Operation], ...] = ()) -> list[Block]:
    """Those of the `known_ops` that can run, outer ones first. Code that never runs may use values in a cycle."""
    reached = dict.fromkeys(_own_reachable_blocks(root))
    for op in known_ops(root, skip):
        if op.regions and op.parent in reached and is_known(op) and not isinstance(op, skip):
            reached.update(dict.fromkeys(_own_reachable_blocks(op)))
    return list(reached)


def reachable_ops(root: Operation) -> list[Operation]:
    """The ops of the `reachable_blocks`, in the order of the text."""
    blocks = set(reachable_blocks(root))
    return [op for op in known_ops(root) if op.parent in blocks]


def _own_reachable_blocks(op: Operation) -> list[Block]:
    found = []
    for region in op.regions:
        reached = dominator_tree(region) if len(region.blocks) > 1 else region.blocks
        found += [block for block in region.blocks if block in reached]
    return found


def defines_before_use(block: Block) -> bool:
    """False only for a graph region or unreachable code, where ops may use later ones, even in a cycle."""
    for op in block.ops:
        for result in op.results:
            for user, _ in result.uses:
                local = block.ancestor_of(user)
                if local is not None and not op.is_before(local):
                    return False
    return True
