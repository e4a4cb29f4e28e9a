"""How each kind of op is tiled."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.decl import Dimension, Effect, Size, constant_int, effects_of
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, tensor
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.tensor import build as tensors
from pyopt.dialects.tensor.slices import padded_shape
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim
from pyopt.index.simplify import linear_form, simplify_expr
from pyopt.ir import Operation, Shape, Value, clone_region
from pyopt.passes.tiling import legality
from pyopt.passes.tiling.nest_indices import NestIndices
from pyopt.passes.tiling.spans import Box, Minimum, NestSpace, Span
from pyopt.passes.tiling.tileable import Tileable
from pyopt.rewrite import Rewriter

TILEABLE_OPS = (linalg.StructuredOp, linalg.SoftmaxOp, linalg.PackingOp, tensor.PadOp)

Built = tuple[Operation, Sequence[Value]]


def as_tileable(op: Operation) -> Tileable[Any]:
    match op:
        case linalg.StructuredOp():
            return Structured(op, op.inputs, op.inits)
        case linalg.SoftmaxOp():
            return Softmax(op, [op.input], [op.output])
        case linalg.PackOp():
            return Pack(op, [op.source], [op.dest])
        case linalg.UnPackOp():
            return UnPack(op, [op.source], [op.dest])
        case tensor.PadOp():
            return Pad(op, [], [op.result])
    raise Decline(f"unsupported: '{op.name}' is not a structured op, a softmax, a pack, an unpack or a pad")


class Structured(Tileable[linalg.StructuredOp]):
    result: int | None = None
    """As a producer: the one of several results that is wanted."""

    @property
    def result_map(self) -> AffineMap:
        return self.op.indexing_maps[len(self.inputs) + (self.result or 0)]

    @property
    def loop_sizes(self) -> Shape:
        return self.op.loop_sizes

    @property
    def reduction_loops(self) -> Sequence[int]:
        return legality.reduction_loops(self.op)

    def dim_of_loop(self, loop: int) -> Dimension:
        return self.op.dims_of_loop(loop)[0]

    def whole_extent(self, space: NestSpace, loop: int) -> AffineExpr:
        static = self.loop_sizes[loop]
        return space.size(*self.dim_of_loop(loop)) if static is None else Constant(static)

    def check(self) -> None:
        legality.check_supported(self.op)
        legality.check_not_empty(self.op)

    def check_as_root(self) -> None:
        legality.check_no_aliasing(self.op.operands, self.op.indexing_maps, len(self.inputs))

    def check_as_producer(self) -> None:
        op = self.op
        is_alike = len({map.used_dims for map in op.indexing_maps[len(self.inputs) :]}) == 1
        if len(op.results) != 1 and (self.result is None or not is_alike):
            raise Decline(f"it has {len(op.results)} results")
        map, shape = self.result_map, linalg.operand_shape(op.results[self.result or 0].type)
        zeros_fit = all(loop is not None or size == 1 for loop, size in zip(map.dim_positions, shape, strict=True))
        if not zeros_fit or not map.is_projected_permutation(allow_zeros=True):
            raise Decline(f"its result map {map} is not a list of distinct loops")
        if op.regions and any(effects_of(inner) is Effect.READ for inner in op.walk() if inner is not op):
            raise Decline("it reads memory, which may have changed by the time that its user runs")

    def boxes(self, space: NestSpace, steps: Box) -> list[Box]:
        op, tiled = self.op, {loop for loop, span in enumerate(steps) if span}
        boxes = [tuple([self._reach(space, index, steps) for index in map.results]) for map in op.indexing_maps]
        for map in op.indexing_maps[len(op.inputs) :]:
            for dim, index in enumerate(map.results):
                if index.dims & tiled and (not isinstance(index, Dim) or index in map.results[:dim]):
                    raise Decline(f"cannot slice an output along {index}: a tiled loop must stand alone, and only once")
        legality.check_reduction_order(op, tiled)
        return boxes

    def _reach(self, space: NestSpace, index: AffineExpr, steps: Box) -> Span | None:
        """The span of a dimension that `steps` touch. A constant term stays in the map, so the span includes it."""
        if isinstance(index, Dim):
            return steps[index.position]
        if not any(steps[loop] for loop in index.dims):
            return None
        if not legality.is_growing_sum(index):
            raise Decline(f"cannot slice an operand along {index}: it is not a sum of loops with positive factors")
        form = linear_form(index)
        offset: AffineExpr = Constant(0)
        extent: AffineExpr = Constant(form.constant + 1)
        for term, factor in form.terms.items():
            (loop,) = term.dims
            span = steps[loop] or Span(Constant(0), self.whole_extent(space, loop))
            offset += span.offset * factor
            extent += (span.extent - 1) * factor
        return Span(simplify_expr(offset), simplify_expr(extent))

    def steps_for(self, box: Box) -> Box:
        spans = list(zip(self.result_map.dim_positions, box, strict=True))
        if any(loop is None and span and span.extent is not Constant(1) for loop, span in spans):
            raise Decline("cannot slice its result along a constant index")
        return tuple(map(dict(spans).get, range(self.op.loop_count)))

    def build(self, rewriter: Rewriter, indices: NestIndices, steps: Box, operands: Sequence[Value]) -> Built:
        copy = rewriter.insert(self.op.on_operands(operands[: len(self.inputs)], operands[len(self.inputs) :]))
        return copy, copy.results


class Softmax(Tileable[linalg.SoftmaxOp]):
    def check_as_root(self) -> None:
        legality.check_no_aliasing(self.operands, [AffineMap.identity(len(self.loop_sizes))] * 2, 1)

    def boxes(self, space: NestSpace, steps: Box) -> list[Box]:
        if steps[self.op.dimension]:
            raise Decline(f"cannot slice a softmax along its own dimension {self.op.dimension}")
        return [steps, steps]


def _inner_tiles(op: linalg.PackingOp, space: NestSpace) -> list[AffineExpr]:
    """The inner tile size of each plain dimension; 1 for one that is not packed."""
    tiles = {dim: constant_int(tile) or tile for dim, tile in zip(op.inner_dims_pos, op.inner_tiles, strict=True)}
    if any(isinstance(tile, int) and tile < 1 for tile in tiles.values()):
        raise Decline("unsupported: an inner tile size is negative")
    return [space.expr_of(tiles.get(dim, 1)) for dim in range(op.unpacked.type.rank)]


def _on_slices(op: linalg.PackingOp, rewriter: Rewriter, source: Value, dest: Value) -> Operation:
    return rewriter.insert(op.like([source, dest, *op.operands[2:]], [dest.type]))


class Pack(Tileable[linalg.PackOp]):
    """Its loops count the tiles, in the order of the result. An inner tile stays whole."""

    @property
    def loop_sizes(self) -> Shape:
        return self.op.dest.type.shape[: self.op.source.type.rank]

    def boxes(self, space: NestSpace, steps: Box) -> list[Box]:
        op = self.op
        counts = [steps[op.outer_order.index(dim)] for dim in range(len(steps))]
        read: list[Span | None] = []
        for dim, (span, tile) in enumerate(zip(counts, _inner_tiles(op, space), strict=True)):
            if span is not None:
                span = Span(simplify_expr(span.offset * tile), simplify_expr(span.extent * tile))
                size = space.size(op.source, dim)
                if op.padding_value is not None and size % tile is not Constant(0):
                    span = Span(span.offset, space.symbol(Minimum(span.extent, size - span.offset)))
            read.append(span)
        return [tuple(read), (*steps, *[None] * len(op.inner_tiles))]

    def steps_for(self, box: Box) -> Box:
        if any(box[len(self.loop_sizes) :]):
            raise Decline("cannot slice an inner tile of a pack")
        return box[: len(self.loop_sizes)]

    def build(self, rewriter: Rewriter, indices: NestIndices, steps: Box, operands: Sequence[Value]) -> Built:
        copy = _on_slices(self.op, rewriter, *operands)
        return copy, copy.results


class UnPack(Tileable[linalg.UnPackOp]):
    """It reads whole inner tiles. A slice that may start inside one is cut from a larger result."""

    def _skipped(self, space: NestSpace, steps: Box) -> list[AffineExpr]:
        """For each dimension, how many elements of the first inner tile lie before the slice."""
        return [
            Constant(0) if span is None or space.is_multiple(span.offset, tile) else span.offset % tile
            for span, tile in zip(steps, _inner_tiles(self.op, space), strict=True)
        ]

    def boxes(self, space: NestSpace, steps: Box) -> list[Box]:
        op, read = self.op, list(steps)
        for dim, (tile, skipped) in enumerate(zip(_inner_tiles(op, space), self._skipped(space, steps), strict=True)):
            if (span := steps[dim]) and tile is not Constant(1):
                most = space.largest(span.extent)
                is_one = (
                    skipped is Constant(0) and isinstance(tile, Constant) and most is not None and most <= tile.value
                )
                count = Constant(1) if is_one else (skipped + span.extent).ceildiv(tile)
                read[dim] = Span(simplify_expr(span.offset // tile), count)
        return [(*(read[dim] for dim in op.outer_order), *[None] * len(op.inner_tiles)), steps]

    def build(self, rewriter: Rewriter, indices: NestIndices, steps: Box, operands: Sequence[Value]) -> Built:
        source, dest = operands
        skipped = [indices.offset(each) for each in self._skipped(indices.space, steps)]
        if all(each == 0 for each in skipped):
            copy = _on_slices(self.op, rewriter, source, dest)
            return copy, copy.results
        sizes = indices.window(self.op.dest, steps).sizes
        larger = [affine.add(rewriter, *pair) for pair in zip(skipped, sizes, strict=True)]
        copy = _on_slices(self.op, rewriter, source, tensors.empty(rewriter, larger, self.op.dest.type.element))
        return copy, [tensors.extract_slice(rewriter, copy.results[0], skipped, sizes)]


class Pad(Tileable[tensor.PadOp]):
    """It slices its source itself. That slice is empty where a tile is all padding, so no producer can compute it."""

    def check(self) -> None:
        super().check()
        if effects_of(self.op) is not Effect.NONE:
            raise Decline("unsupported: the body of the pad may have side effects")
        if any((constant_int(each) or 0) < 0 for each in (*self.op.low, *self.op.high)):
            raise Decline("unsupported: a padding is negative")

    def boxes(self, space: NestSpace, steps: Box) -> list[Box]:
        return [steps]

    def build(self, rewriter: Rewriter, indices: NestIndices, steps: Box, operands: Sequence[Value]) -> Built:
        op = self.op
        tile = indices.window(op.result, steps)
        parts: list[tuple[Size, Size, Size, Size]] = []
        for dim, (offset, extent) in enumerate(zip(*tile, strict=True)):
            size = indices.size(op.source, dim)
            if steps[dim] is None:
                parts.append((0, size, op.low[dim], op.high[dim]))
            elif op.pads(dim):
                parts.append(_overlap(rewriter, offset, extent, op.low[dim], size))
            else:
                parts.append((offset, extent, 0, 0))
        starts, counts, low, high = zip(*parts, strict=True)
        source = tensors.extract_slice(rewriter, op.source, starts, counts)
        static = padded_shape(source.type.shape, low, high)
        wanted = op.result.type.with_shape(size if isinstance(size, int) else None for size in tile.sizes)
        type = wanted.with_shape(tensors.merged_shape(wanted.shape, static))
        copy = op.like(op.operands, [type], [clone_region(op.regions[0])])
        copy.assign(source=source, low=low, high=high)
        body = rewriter.insert(copy).body
        with rewriter.before(body.ops[0]):
            for index, offset in zip(body.arguments, tile.offsets, strict=True):
                if users := set(index.users):
                    shifted = index_value(rewriter, affine.add(rewriter, index, offset))
                    rewriter.replace_uses(index, shifted, users.__contains__)
        return copy, [tensors.cast(rewriter, copy.result, wanted)]


def _overlap(rewriter: Rewriter, offset: Size, extent: Size, low: Size, size: Size) -> tuple[Size, Size, Size, Size]:
    """Where a tile of a padded dimension starts in the source and how much it takes; its own low and high padding."""

    def clamped(expr: AffineExpr, most: Size) -> Size:
        positive = affine.maximum(rewriter, [expr, 0], [offset, extent, low])
        return affine.minimum(rewriter, [Dim(0), Dim(1)], [positive, most])

    start, end = clamped(Dim(0) - Dim(2), size), clamped(Dim(0) + Dim(1) - Dim(2), size)
    count, before = affine.subtract(rewriter, end, start), clamped(Dim(2) - Dim(0), extent)
    return start, count, before, affine.apply(rewriter, Dim(0) - Dim(1) - Dim(2), [extent, before, count])
