"""Tiling a reduction so that the steps of a tile are independent: each adds to a partial result of its own."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.arith.build import constant, neutral_of
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap, Constant, Dim
from pyopt.ir import Builder, Operation, Value
from pyopt.passes.tiling import legality
from pyopt.passes.tiling.kinds import Built, Structured
from pyopt.passes.tiling.nest_indices import NestIndices
from pyopt.passes.tiling.spans import Box, NestSpace, Span
from pyopt.rewrite import Rewriter


class PartialReduction(Structured):
    """Give it to a `TilePlan` with the same `sizes`. Each output gains a last dimension for each tiled reduction loop.

    The constructor emits the `fills` of the partial results. Once the nest is built, `merges` reduce them.
    """

    def __init__(self, op: linalg.StructuredOp, sizes: Sequence[int], builder: Builder) -> None:
        self.split = [loop for loop in legality.reduction_loops(op) if any(sizes[loop:][:1])]
        if not op.is_on_tensors or not self.split:
            raise Decline("expected an op on tensors, and a size for one of its reduction loops")
        self.combiners = legality.reorderable_combiners(op, self.split[0])
        self.fills: list[Value] = []
        self.merges: list[Operation] = []
        for init, combiner in zip(op.inits, self.combiners, strict=True):
            element = linalg.operand_element(init.type)
            if (neutral := neutral_of(combiner)) is None:
                raise Decline(f"no number of type '{element}' is neutral to '{combiner.name}'")
            shape = [*tensors.sizes(builder, init), *(sizes[loop] for loop in self.split)]
            start = constant(builder, neutral, element)
            self.fills.append(structured.fill(builder, start, tensors.empty(builder, shape, element)))
        super().__init__(op, op.inputs, self.fills)

    def boxes(self, space: NestSpace, steps: Box) -> list[Box]:
        boxes, count = super().boxes(space, steps), len(self.inputs)
        added = [span and Span(Constant(0), span.extent) for span in (steps[loop] for loop in self.split)]
        return [*boxes[:count], *((*box, *added) for box in boxes[count:])]

    def build(self, rewriter: Rewriter, indices: NestIndices, steps: Box, operands: Sequence[Value]) -> Built:
        op, count = self.op, len(self.inputs)
        maps = list(op.indexing_maps)
        maps[count:] = [AffineMap(op.loop_count, 0, (*each.results, *map(Dim, self.split))) for each in maps[count:]]
        iterators = [linalg.PARALLEL if loop in self.split else kind for loop, kind in enumerate(op.iterator_types)]
        copy = structured.generic(
            rewriter,
            operands[:count],
            operands[count:],
            maps,
            iterators,
            lambda inner, elements: structured.copy_body(inner, op.body, elements),
        )
        return copy, copy.results

    def finish(self, rewriter: Rewriter, results: Sequence[Value]) -> Sequence[Value]:
        self.merges = [
            self._merge(rewriter, *each) for each in zip(results, self.op.inits, self.combiners, strict=True)
        ]
        return [merge.results[0] for merge in self.merges]

    def _merge(self, builder: Builder, partial: Value, init: Value, combiner: Operation) -> Operation:
        kept, added = len(linalg.operand_shape(init.type)), len(self.split)
        return structured.generic(
            builder,
            [partial],
            [init],
            [AffineMap.identity(kept + added), AffineMap.of_dims(kept + added, range(kept))],
            [linalg.PARALLEL] * kept + [linalg.REDUCTION] * added,
            lambda inner, elements: inner.clone(combiner, dict(zip(combiner.operands, elements, strict=True))).results,
        )
