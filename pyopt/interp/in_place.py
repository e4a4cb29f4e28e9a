"""Finds the tensors that a loop only updates in place: each version is read in parts, and then updated once.

A batch holds such a tensor in a `MemRef`, which the rules of those ops accept, and watches it like any memory.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from pyopt.interp.rules import Table
from pyopt.ir import Block, Operation, Value

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])


class Use(NamedTuple):
    """How an op takes a tensor that is held in a `MemRef`: it reads it, or gives the same one as `updated`."""

    updated: Value | None = None


_USES: Table[Callable[[Any, Value], Use | None]] = Table()


def in_place(function: FunctionT) -> FunctionT:
    """Make `function(op, tensor)` say how the op, and all inside it, uses the tensor; None if it needs an `Array`."""
    describe: Any = function
    _USES.add(function, describe)
    return function


def _uses_in(block: Block, tensor: Value) -> list[tuple[Operation, Use | None]]:
    users = {user for inner, _ in tensor.uses if (user := block.ancestor_of(inner)) is not None}
    ordered = sorted(users, key=lambda user: user.order)
    return [(user, describe(user, tensor) if (describe := _USES.find(user)) else None) for user in ordered]


def is_only_read(block: Block, tensor: Value) -> bool:
    return all(use == Use() for _, use in _uses_in(block, tensor))


def versions(block: Block, tensor: Value) -> tuple[list[Value], int] | None:
    """What the tensor becomes in the block, and where the terminator hands on the last; None if it is not a chain."""
    chain = [tensor]
    while uses := _uses_in(block, chain[-1]):
        *earlier, (last, use) = uses
        if any(other != Use() for _, other in earlier):
            break
        if last is block.last and last.is_terminator:
            return (chain, last.operands.index(chain[-1])) if list(last.operands).count(chain[-1]) == 1 else None
        if use is None or use.updated is None:
            break
        chain.append(use.updated)
    return None


def through_branches(op: Operation, blocks: Sequence[Block], tensor: Value) -> Use | None:
    """For an op that runs one of its blocks, and has what that yields as its results."""
    if all(is_only_read(block, tensor) for block in blocks):
        return Use()
    chains = [versions(block, tensor) for block in blocks]
    positions = {chain[1] if chain else -1 for chain in chains}
    return Use(op.results[positions.pop()]) if len(positions) == 1 and -1 not in positions else None


def through_loop(op: Operation, body: Block, inits: Sequence[Value], tensor: Value) -> Use | None:
    """For a loop whose body takes a counter and the carried values."""
    if tensor not in inits:
        return Use() if is_only_read(body, tensor) else None
    position = inits.index(tensor)
    chain = versions(body, body.arguments[1 + position])
    is_once = sum(op.contains(user) for user, _ in tensor.uses) == 1
    return Use(op.results[position]) if is_once and chain and chain[1] == position else None
