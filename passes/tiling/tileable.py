"""What tiling asks of an op: its loops, the op on one tile, and the tile that a slice of its result needs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from pyopt.decl import Dimension, Op
from pyopt.dialects.linalg import operand_shape
from pyopt.ir import Operation, Shape, Value
from pyopt.passes.tiling import legality
from pyopt.passes.tiling.spans import Box, NestSpace
from pyopt.rewrite import Rewriter

if TYPE_CHECKING:
    from pyopt.passes.tiling.nest_indices import NestIndices

OpT = TypeVar("OpT", bound=Op, covariant=True)


class Tileable(Generic[OpT]):
    """By default an op has one parallel loop for each dimension of its one init. Each check raises `Decline`."""

    def __init__(self, op: OpT, inputs: Sequence[Value], inits: Sequence[Value]) -> None:
        self.op, self.inputs, self.inits = op, inputs, inits
        self.operands = [*inputs, *inits]
        """The values that the nest slices for it. An op without an init lists its result, for the shape."""

    @property
    def loop_sizes(self) -> Shape:
        return operand_shape(self.inits[0].type)

    @property
    def reduction_loops(self) -> Sequence[int]:
        return ()

    def dim_of_loop(self, loop: int) -> Dimension:
        return self.inits[0], loop

    def check(self) -> None:
        legality.check_types(self.op.operands)
        legality.check_has_elements([*self.op.operands, *self.op.results])

    def check_as_root(self) -> None:
        """What must hold besides if it works on buffers."""

    def check_as_producer(self) -> None:
        """What must hold besides for the op to run later, on any box of its result that `steps_for` takes."""

    def boxes(self, space: NestSpace, steps: Box) -> list[Box]:
        """What those steps of its loops touch of each of the `operands`. Declines if they cannot run apart."""
        raise NotImplementedError

    def steps_for(self, box: Box) -> Box:
        """The steps that compute that box of its result."""
        return box

    def build(
        self, rewriter: Rewriter, indices: NestIndices, steps: Box, operands: Sequence[Value]
    ) -> tuple[Operation, Sequence[Value]]:
        """Emit the op on slices of its `operands`. Return it, and the tile of each result."""
        copy = rewriter.insert(self.op.like(operands, [operands[-1].type][: len(self.op.results)]))
        return copy, copy.results

    def finish(self, rewriter: Rewriter, results: Sequence[Value]) -> Sequence[Value]:
        """From the results of the nest to those of the op."""
        return results
