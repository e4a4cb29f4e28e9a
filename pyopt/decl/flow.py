"""Ops whose regions are control flow: conditionals, loops, and the like."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from pyopt.decl.bounds import Formula, IndexBounds, Term
from pyopt.decl.fields import Size
from pyopt.decl.interfaces import constant_int
from pyopt.decl.op import UNSTATED_HAZARD, Op
from pyopt.ir import Block, BlockArgument, Operation, Value

Range = tuple[Size, Size, Size]
"""A lower bound, an upper bound that is not reached, and a step."""


class Flow(NamedTuple):
    """Each target gets the value of one of the sources."""

    sources: Sequence[tuple[Operation, int]]
    """Operands, as (op, position), of the op itself and of its terminators."""
    targets: Sequence[Value]
    """Arguments of the op's blocks, and then results."""

    @property
    def values(self) -> list[Value]:
        return [op.operands[position] for op, position in self.sources]


class RegionBranch(Op):
    """Only runs its regions, and hands values into and out of them.

    Unless it says otherwise, it runs at most one region, once, and its results are what that yields.
    """

    repeats: ClassVar[bool] = False
    """Whether a region may run more than once."""

    def flows(self) -> Sequence[Flow]:
        return self.flows_from(block for region in self.regions for block in region.blocks)

    def flows_from(self, blocks: Iterable[Block]) -> list[Flow]:
        """From what these blocks yield to the results."""
        exits = [block.terminator for block in blocks if not block.terminator.successors]
        exits = [last for last in exits if len(last.operands) == len(self.results)]
        return [Flow([(last, result.position) for last in exits], [result]) for result in self.results]

    def speculation_hazard(self) -> str | None:
        may_not_end = self.repeats or any(len(region.blocks) > 1 for region in self.regions)
        return UNSTATED_HAZARD if may_not_end else None


class LoopLike(RegionBranch):
    """Has one block, whose arguments are its induction variables and then its iter_args.

    Its last operands are the `inits` of those. What one step yields the next one gets, and the last gives the results.
    """

    repeats = True
    is_parallel: ClassVar[bool] = False
    """Whether the steps may run in any order, or at once."""

    @property
    def induction_vars(self) -> Sequence[BlockArgument]:
        arguments = self.regions[0].blocks[0].arguments
        return arguments[: len(arguments) - len(self.inits)]

    @property
    def iter_args(self) -> Sequence[BlockArgument]:
        return self.regions[0].blocks[0].arguments[len(self.induction_vars) :]

    @property
    def inits(self) -> tuple[Value, ...]:
        return ()

    @property
    def ranges(self) -> Sequence[Range] | None:
        """One for each induction variable, in signed numbers; None if the bounds are not that simple."""
        return None

    def flows(self) -> Sequence[Flow]:
        last, first = self.regions[0].blocks[0].terminator, len(self.operands) - len(self.inits)
        return [
            Flow([(self, first + at), *([] if self.is_parallel else [(last, at)])], [iter_arg, self.results[at]])
            for at, iter_arg in enumerate(self.iter_args)
        ]

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        if value.producer or (ranges := self.ranges) is None or value.position >= len(ranges):
            return None
        lower, upper, step = ranges[value.position]
        return IndexBounds([lower], [Formula(lambda end: end - 1, upper)], step=constant_int(step) or 1)

    def speculation_hazard(self) -> str | None:
        ranges = self.ranges
        numbers = [list(map(constant_int, each)) for each in ranges or ()]
        is_fixed = ranges is not None and all(None not in each and (each[2] or 0) > 0 for each in numbers)
        return None if is_fixed else UNSTATED_HAZARD
