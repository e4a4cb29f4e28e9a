"""Loops and conditionals. Each takes a function that fills the body, and calls it with the builder placed there."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt import ir
from pyopt.decl import ParallelUpdate, Size
from pyopt.dialects import scf
from pyopt.dialects.arith.build import index_values
from pyopt.ir import Block, Builder, Type, Value, types_of

Range = tuple[Size, Size, Size]
"""A lower bound, an upper bound and a step."""
LoopBody = Callable[[Sequence[Value], Sequence[Value]], Sequence[Value]]
"""From the counters and the carried values to the values for the next iteration."""


def _fill(builder: Builder, block: Block, body: Callable[[], Sequence[Value]]) -> None:
    with builder.at_end(block):
        builder.insert(scf.YieldOp(values=body()))


def for_nest(builder: Builder, ranges: Sequence[Range], inits: Sequence[Value], body: LoopBody) -> Sequence[Value]:
    """One `scf.for` for each range, outermost first. Gives the results; with no range, those of the bare body."""
    bounds = [index_values(builder, each) for each in ranges]

    def level(counters: list[Value], carried: Sequence[Value]) -> Sequence[Value]:
        if len(counters) == len(bounds):
            return body(counters, carried)
        lower, upper, step = bounds[len(counters)]
        block = Block(types_of([lower, *carried]))
        loop = builder.insert(scf.ForOp(lower_bound=lower, upper_bound=upper, step=step, inits=carried, body=block))
        _fill(builder, block, lambda: level([*counters, loop.counter], loop.carried))
        return loop.results

    return level([], inits)


def forall(
    builder: Builder,
    ranges: Sequence[Range],
    inits: Sequence[Value],
    body: Callable[[Sequence[Value], Sequence[Value]], Sequence[ParallelUpdate]],
    mapping: ir.ArrayAttr | None = None,
) -> scf.ForallOp:
    """`body` gets the counters and the shared tensors, and returns the updates without inserting them."""
    lower, upper, steps = ([each[part] for each in ranges] for part in range(3))
    block = Block((ir.index,) * len(ranges) + types_of(inits))
    block.append(scf.InParallelOp())
    loop = builder.insert(
        scf.ForallOp(lower_bounds=lower, upper_bounds=upper, steps=steps, inits=inits, mapping=mapping, body=block)
    )
    with builder.before(loop.in_parallel):
        updates = body(loop.counters, loop.shared)
    with builder.at_end(loop.in_parallel.body):
        for update in updates:
            builder.insert(update)
    return loop


def if_else(
    builder: Builder,
    condition: Value,
    types: Sequence[Type],
    then: Callable[[], Sequence[Value]],
    otherwise: Callable[[], Sequence[Value]] | None = None,
) -> Sequence[Value]:
    """Each function returns what its branch yields."""
    else_block = Block() if otherwise else None
    op = builder.insert(scf.IfOp(condition=condition, outputs=types, then_block=Block(), else_block=else_block))
    _fill(builder, op.then_block, then)
    if else_block and otherwise:
        _fill(builder, else_block, otherwise)
    return op.results
