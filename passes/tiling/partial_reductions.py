"""Tiling a reduction so that the steps of a tile are independent: each adds to a partial result of its own."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.affine.build import ceildiv
from pyopt.dialects.arith.build import constant, neutral_of
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap, Constant, Dim
from pyopt.ir import Block, Builder, Operation, Value, types_of
from pyopt.passes.tiling import legality
from pyopt.passes.tiling.kinds import Built, Structured
from pyopt.passes.tiling.nest_indices import NestIndices
from pyopt.passes.tiling.spans import Box, NestSpace, Span
from pyopt.rewrite import Rewriter


def neutral_tensor(builder: Builder, combiner: Operation, sizes: Sequence[Size]) -> Value:
    element = combiner.results[0].type
    if (neutral := neutral_of(combiner)) is None:
        raise Decline(f"no number of type '{element}' is neutral to '{combiner.name}'")
    return structured.fill(builder, constant(builder, neutral, element), tensors.empty(builder, sizes, element))


class PartialReduction(Structured):
    """Give it to a `TilePlan` with the same `sizes`. Each output gains a last dimension for each tiled reduction loop.

    The constructor emits the `fills` of the partial results. Once the nest is built, `merges` reduce them.
    """

    def __init__(
        self, op: linalg.StructuredOp, sizes: Sequence[Size], builder: Builder, dims: Sequence[int] = ()
    ) -> None:
        """With `dims`, only those reduction loops are split, in that order."""
        reductions = legality.reduction_loops(op)
        self.split = [
            loop for loop in dict.fromkeys(dims or reductions) if loop in reductions and any(sizes[loop:][:1])
        ]
        if not op.is_on_tensors or not self.split:
            raise Decline("expected an op on tensors, and a size for one of its reduction loops")
        self.combiners = legality.reorderable_combiners(op, self.split[0])
        added = [self._partial_results(op, loop, sizes[loop], builder) for loop in self.split]
        self.fills = [
            neutral_tensor(builder, combiner, [*tensors.sizes(builder, init), *added])
            for init, combiner in zip(op.inits, self.combiners, strict=True)
        ]
        self.merges: list[Operation] = []
        super().__init__(op, op.inputs, self.fills)

    def _partial_results(self, op: linalg.StructuredOp, loop: int, size: Size, builder: Builder) -> Size:
        return size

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
        kept, body = len(linalg.operand_shape(init.type)), Block(types_of(combiner.operands))
        inner = Builder(body, location=builder.location)
        total = inner.insert(combiner.like(body.arguments, types_of(combiner.results)))
        inner.insert(linalg.YieldOp(values=total.results))
        dims = tuple(range(kept, kept + len(self.split)))
        return builder.insert(linalg.ReduceOp(inputs=[partial], inits=[init], dimensions=dims, body=body))


class ReductionByTiles(PartialReduction):
    """Each tile of a split loop has one partial result, so that the tiles, not their steps, are independent."""

    def __init__(
        self,
        op: linalg.StructuredOp,
        sizes: Sequence[Size],
        builder: Builder,
        dims: Sequence[int],
        counts: Sequence[Size],
    ) -> None:
        """`counts`, if given, bound the number of tiles of each loop."""
        self.sizes, self.counts = sizes, counts
        super().__init__(op, sizes, builder, dims)

    def _partial_results(self, op: linalg.StructuredOp, loop: int, size: Size, builder: Builder) -> Size:
        return self.counts[loop] if self.counts else ceildiv(builder, structured.loop_size(builder, op, loop), size)

    @property
    def reduction_loops(self) -> Sequence[int]:
        return [loop for loop in super().reduction_loops if loop not in self.split]

    def boxes(self, space: NestSpace, steps: Box) -> list[Box]:
        boxes, count = Structured.boxes(self, space, steps), len(self.inputs)
        added = [
            span and Span(span.offset // space.expr_of(self.sizes[loop]), Constant(1))
            for loop in self.split
            for span in [steps[loop]]
        ]
        return [*boxes[:count], *((*box, *added) for box in boxes[count:])]

    def build(self, rewriter: Rewriter, indices: NestIndices, steps: Box, operands: Sequence[Value]) -> Built:
        inputs, slots = operands[: len(self.inputs)], operands[len(self.inputs) :]
        boxes = [([0] * len(sizes), sizes) for sizes in (tensors.sizes(rewriter, slot) for slot in slots)]
        inits = [
            tensors.extract_slice(rewriter, slot, *box, None, range(len(box[0]) - len(self.split), len(box[0])))
            for slot, box in zip(slots, boxes, strict=True)
        ]
        copy = rewriter.insert(self.op.on_operands(inputs, inits))
        parts = zip(copy.results, slots, boxes, strict=True)
        return copy, [tensors.insert_slice(rewriter, result, slot, *box) for result, slot, box in parts]
