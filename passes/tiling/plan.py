"""What a loop nest will compute, worked out before any IR is built.

Offsets and extents are affine expressions, so two slices can be compared without emitting them. `Dim(p)` is the
induction variable of the nest's loop `p`, and `Symbol(p)` the extent of its current tile; later symbols are dynamic
sizes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim, Symbol
from pyopt.index.simplify import linear_form, simplify_expr
from pyopt.ir import Value
from pyopt.passes.tiling import legality


class Span(NamedTuple):
    """A run of steps of a loop, or of indices of a dimension."""

    offset: AffineExpr
    extent: AffineExpr


Box = tuple[Span | None, ...]
"""A span for each loop of an op, or for each dimension of a value. None is all of it."""


def hull(first: Box, second: Box) -> Box | None:
    """The least box that holds both, if they start together and their extents differ by constants."""
    spans = []
    for one, other in zip(first, second, strict=True):
        if one != other:
            if one is None or other is None or one.offset is not other.offset:
                return None
            excess = linear_form(one.extent - other.extent)
            if excess.terms:
                return None
            one = one if excess.constant > 0 else other
        spans.append(one)
    return tuple(spans)


class Loop(NamedTuple):
    """A loop of the nest. It walks loop `tiled` of the root, whose `extent` is None if it is dynamic."""

    tiled: int
    step: int
    extent: int | None

    @property
    def runs_once(self) -> bool:
        return self.extent is not None and self.extent <= self.step

    @property
    def tile_extent(self) -> int | None:
        """None if the last tile may be smaller than the others."""
        if self.runs_once:
            return self.extent
        return self.step if self.step == 1 or (self.extent is not None and self.extent % self.step == 0) else None


class TiledOp:
    """A copy of `op` that runs the `steps` of its loops, inside the first `level` loops of the nest."""

    def __init__(self, op: linalg.StructuredOp, steps: Box, boxes: Sequence[Box], level: int) -> None:
        self.op = op
        self.steps = steps
        self.boxes = list(boxes)
        """What it reads or writes of each operand."""
        self.level = level
        self.depth = 0
        """How many producers lie between it and the root, itself included."""
        self.sources: dict[int, TiledOp] = {}
        """By operand position, the tiled ops whose results it takes in place of slices."""
        self.iter_arg: int | None = None
        """If set, it writes into the value that the loops carry for this output of the root."""


class TilePlan:
    """The nest for one op. The constructor raises `Decline` if the op cannot be tiled so; it changes no IR.

    `sizes` has an entry for each loop of the op, 0 for one that stays whole. `order` lists loops from the outside in.
    With `use_forall`, the parallel loops come first and become one `scf.forall`.
    """

    def __init__(
        self, op: linalg.StructuredOp, sizes: Sequence[int], order: Sequence[int] = (), *, use_forall: bool = False
    ) -> None:
        legality.check_supported(op)
        legality.check_not_empty(op)
        tiled = [loop for loop in dict.fromkeys([*order, *range(op.loop_count)]) if loop < len(sizes) and sizes[loop]]
        if not tiled:
            raise Decline(f"nothing to tile: none of its {op.loop_count} loops has a size above 0")
        reductions = legality.reduction_loops(op)
        if use_forall:
            tiled.sort(key=reductions.__contains__)
        self.loops = [Loop(loop, sizes[loop], op.loop_sizes[loop]) for loop in tiled]
        self.use_forall = use_forall
        self.parallel_levels = next((level for level, loop in enumerate(tiled) if loop in reductions), len(tiled))
        """How many loops lie outside the first reduction loop."""
        self.dynamic_sizes: list[tuple[Value, int]] = []
        """The dimensions that the symbols after those of the loops stand for."""
        self._symbols: dict[tuple[Value, int], Symbol] = {}
        self.root = self.tiled_op(op, self._root_steps(op, len(tiled)), len(tiled))
        legality.check_no_aliasing(op)
        outer_steps = self._root_steps(op, self.parallel_levels)
        self.outer_boxes = [self._box(op, map, outer_steps) for map in op.indexing_maps[len(op.inputs) :]]
        """Each output, cut only by the loops outside the first reduction loop."""
        self.tiled_ops = [self.root]
        """Users before their producers."""

    def span(self, level: int) -> Span:
        """The current tile of a loop of the nest."""
        extent = self.loops[level].tile_extent
        return Span(Dim(level), Symbol(level) if extent is None else Constant(extent))

    def _root_steps(self, op: linalg.StructuredOp, levels: int) -> Box:
        spans = {loop.tiled: self.span(level) for level, loop in enumerate(self.loops[:levels])}
        return tuple(map(spans.get, range(op.loop_count)))

    def tiled_op(self, op: linalg.StructuredOp, steps: Box, level: int) -> TiledOp:
        """Raises `Decline` if those steps cannot run on slices, or apart from the others."""
        tiled = {loop for loop, span in enumerate(steps) if span}
        boxes = [self._box(op, map, steps) for map in op.indexing_maps]
        for map in op.indexing_maps[len(op.inputs) :]:
            for dim, index in enumerate(map.results):
                if index.dims & tiled and (not isinstance(index, Dim) or index in map.results[:dim]):
                    raise Decline(f"cannot slice an output along {index}: a tiled loop must stand alone, and only once")
        legality.check_reduction_order(op, tiled)
        return TiledOp(op, steps, boxes, level)

    def _box(self, op: linalg.StructuredOp, map: AffineMap, steps: Box) -> Box:
        return tuple([self._reach(op, index, steps) for index in map.results])

    def _reach(self, op: linalg.StructuredOp, index: AffineExpr, steps: Box) -> Span | None:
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
            span = steps[loop] or Span(Constant(0), self.whole_extent(op, loop))
            offset += span.offset * factor
            extent += (span.extent - 1) * factor
        return Span(simplify_expr(offset), simplify_expr(extent))

    def whole_extent(self, op: linalg.StructuredOp, loop: int) -> AffineExpr:
        if (static := op.loop_sizes[loop]) is not None:
            return Constant(static)
        dimension = op.dims_of_loop(loop)[0]
        if dimension not in self._symbols:
            self._symbols[dimension] = Symbol(len(self.loops) + len(self.dynamic_sizes))
            self.dynamic_sizes.append(dimension)
        return self._symbols[dimension]

    def may_be_negative(self, extent: AffineExpr) -> bool:
        """A tile is never empty, but a whole dynamic loop may be, and a window over it then ends before it starts."""
        form = linear_form(extent)
        tiles = (factor for term, factor in form.terms.items() if max(term.symbols) < len(self.loops))
        return form.constant + sum(tiles) < 0

    def repeats(self, box: Box) -> int | None:
        """A loop of the root along which the tiles' boxes are not known to be disjoint; None if there is none."""
        for level, loop in enumerate(self.loops):
            own = self.span(level)
            if not any(span == own or (loop.runs_once and span and span.offset is own.offset) for span in box):
                return loop.tiled
        return None
