"""Builds the loop nest that a `TilePlan` describes, and puts it in place of the root."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pyopt.decl import Size
from pyopt.dialects import linalg, tensor
from pyopt.dialects.affine import build as indices
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.scf import build as loops
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import Constant
from pyopt.ir import MemRefType, Operation, Value
from pyopt.passes.tiling import unit_loops
from pyopt.passes.tiling.kinds import Structured
from pyopt.passes.tiling.nest_indices import NestIndices, SliceOperands
from pyopt.passes.tiling.plan import TiledOp, TilePlan
from pyopt.passes.tiling.spans import Box, Span
from pyopt.passes.tiling.tileable import Tileable
from pyopt.rewrite import Rewriter


class Nest(NamedTuple):
    """What `build_nest` has made."""

    loops: Sequence[Operation]
    """Outermost first. One `scf.forall` stands for several loops of the plan."""
    copies: dict[TiledOp, Operation]
    results: Sequence[Value]


def build_nest(
    plan: TilePlan,
    rewriter: Rewriter,
    *,
    compact: bool = False,
    local_inits: bool = False,
    reduce_in_tiles: bool = False,
) -> Nest:
    """Replace the root, and erase the fused producers that nothing else uses.

    A `compact` nest has no loops of extent 1 in its structured ops, and has `local_inits`: a `tensor.empty` for each
    tile, not a slice of the whole one. With `reduce_in_tiles`, reduction loops carry only a tile of each output, also
    of one with no fused producer.
    """
    with rewriter.before(plan.root.op):
        nest = _NestBuilder(plan, rewriter, compact, local_inits or compact, reduce_in_tiles or plan.use_forall)
        results = plan.root.kind.finish(rewriter, nest.build())
    originals = list({tiled_op.op: tiled_op.kind for tiled_op in plan.tiled_ops}.values())
    inits = [init.producer for kind in originals for init in kind.inits]
    rewriter.replace(plan.root.op, results)
    _erase_unused(originals[1:], rewriter)
    for init in inits:
        if isinstance(init, tensor.EmptyOp) and init.parent is not None and not init.result.uses:
            rewriter.erase(init)
    return Nest(nest.loops, nest.copies, results)


def _erase_unused(producers: Sequence[Tileable[Any]], rewriter: Rewriter) -> None:
    """`producers` go last to first. A `tensor.dim` keeps none alive that has `outs` to measure instead."""
    unused: dict[Operation, Value] = {}
    for kind in producers:
        result, init = kind.op.results[0], kind.inits[0]
        if all(user in unused or (isinstance(user, tensor.DimOp) and init is not result) for user, _ in result.uses):
            unused[kind.op] = init
    same_shape: dict[Value, Value] = {}
    for op, init in reversed(unused.items()):
        same_shape[op.results[0]] = same_shape.get(init, init)
    for result, stand_in in reversed(same_shape.items()):
        rewriter.replace_uses(result, stand_in)
        assert result.producer is not None
        rewriter.erase(result.producer)


class _Update(NamedTuple):
    """What one step gives for an output: `value` goes into `window` of the iter_arg, or replaces it."""

    value: Value
    window: SliceOperands | None


class _NestBuilder:
    """The loops outside the first reduction loop come first. There, an output may be narrowed to its tile."""

    def __init__(
        self, plan: TilePlan, rewriter: Rewriter, compact: bool, local_inits: bool, reduce_in_tiles: bool
    ) -> None:
        self.plan, self.rewriter, self.root = plan, rewriter, plan.root
        self.compact, self.local_inits, self.reduce_in_tiles = compact, local_inits, reduce_in_tiles
        self.indices = NestIndices(plan, [each.op for each in plan.tiled_ops], rewriter)
        self.outputs = range(len(self.root.op.results))
        self.first_output = len(self.root.kind.inputs)
        self.inits = [self.initial_value(output) for output in self.outputs]
        self.bounds = [loop.extent or self.indices.size(*self.root.kind.dim_of_loop(loop.tiled)) for loop in plan.loops]
        self.loops: list[Operation] = []
        self.copies: dict[TiledOp, Operation] = {}
        self.tiles: dict[TiledOp, Sequence[Value]] = {}
        self.dropped: dict[TiledOp, Sequence[int]] = {}
        """The dimensions that the result of a tiled op leaves out."""
        self.slices: dict[tuple[Value, Box, Sequence[int]], Value] = {}

    def build(self) -> Sequence[Value]:
        inits, levels = self.inits, range(self.plan.parallel_levels)
        if self.plan.use_forall and levels:
            return self.forall(levels, inits)
        return self.for_loops(levels, inits, self.parallel_step) if levels else self.reduction_loops(inits, set())

    def initial_value(self, output: int) -> Value:
        """The `outs` of the earliest fused op that writes this output."""
        tiled_op, position = self.root, self.first_output + output
        while position in tiled_op.sources:
            tiled_op = tiled_op.sources[position]
            position = len(tiled_op.kind.inputs)
        init = tiled_op.kind.operands[position]
        return self.empty(init, (None,) * len(tiled_op.boxes[position])) if init.producer is tiled_op.op else init

    def empty(self, like: Value, box: Box, dropped: Sequence[int] = ()) -> Value:
        kept = [size for dim, size in enumerate(self.indices.window(like, box).sizes) if dim not in dropped]
        return tensors.empty(self.rewriter, kept, linalg.operand_element(like.type))

    def enter(self, level: int, iv: Value) -> None:
        if (loop := iv.block.parent_op) is not None and loop not in self.loops:
            self.loops.append(loop)
        self.indices.enter(level, iv, self.bounds[level])

    def forall(self, levels: range, inits: Sequence[Value]) -> Sequence[Value]:
        def body(ivs: Sequence[Value], shared: Sequence[Value]) -> list[tensor.ParallelInsertSliceOp]:
            for level, iv in zip(levels, ivs, strict=True):
                self.enter(level, iv)
            inserts = []
            for (value, window), dest in zip(self.parallel_step(shared), shared, strict=True):
                assert window is not None
                offsets, sizes, strides = *window, [1] * len(window.sizes)
                inserts.append(
                    tensor.ParallelInsertSliceOp(source=value, dest=dest, offsets=offsets, sizes=sizes, strides=strides)
                )
            return inserts

        ranges = [(0, self.bounds[level], self.plan.loops[level].step) for level in levels]
        return loops.forall(self.rewriter, ranges, inits, body).results

    def for_loops(
        self, levels: range, inits: Sequence[Value], step: Callable[[Sequence[Value]], Sequence[_Update]]
    ) -> Sequence[Value]:
        if not levels:
            return [
                value if window is None else tensors.insert_slice(self.rewriter, value, dest, *window)
                for (value, window), dest in zip(step(inits), inits, strict=True)
            ]
        level = levels[0]

        def body(ivs: Sequence[Value], iter_args: Sequence[Value]) -> Sequence[Value]:
            self.enter(level, ivs[0])
            return self.for_loops(levels[1:], iter_args, step)

        lower, upper, stride = map(self.indices.constant, (0, self.bounds[level], self.plan.loops[level].step))
        return loops.for_nest(self.rewriter, [(lower, upper, stride)], inits, body)

    def parallel_step(self, iter_args: Sequence[Value]) -> Sequence[_Update]:
        """The body of the last loop outside the first reduction loop."""
        plan = self.plan
        self.emit_producers(plan.parallel_levels, iter_args)
        if plan.parallel_levels == len(plan.loops):
            return self.root_step(iter_args, self.root.boxes, self.root.sources)
        starts = list(iter_args)
        windows: dict[int, SliceOperands] = {}
        for output in self.outputs:
            producer = self.root.sources.get(self.first_output + output)
            if producer is not None or self.reduce_in_tiles:
                window = windows[output] = self.indices.window(self.root.kind.inits[output], plan.outer_boxes[output])
                if producer is None:
                    starts[output] = tensors.extract_slice(self.rewriter, iter_args[output], *window)
                else:
                    starts[output] = self.part_of(producer, plan.outer_boxes[output], ())
        results = self.reduction_loops(starts, set(windows))
        return [_Update(result, windows.get(output)) for output, result in enumerate(results)]

    def reduction_loops(self, inits: Sequence[Value], narrowed: set[int]) -> Sequence[Value]:
        """The remaining loops. For the outputs in `narrowed` they carry one tile, so offsets are relative to it."""
        plan, boxes = self.plan, list(self.root.boxes)
        for output in narrowed:
            pairs = zip(plan.outer_boxes[output], boxes[self.first_output + output], strict=True)
            boxes[self.first_output + output] = tuple(
                Span(Constant(0), cut.extent) if cut else own for cut, own in pairs
            )
        sources = {at: tiled_op for at, tiled_op in self.root.sources.items() if at < self.first_output}

        def step(iter_args: Sequence[Value]) -> Sequence[_Update]:
            self.emit_producers(len(plan.loops), iter_args)
            return self.root_step(iter_args, boxes, sources)

        return self.for_loops(range(plan.parallel_levels, len(plan.loops)), inits, step)

    def root_step(self, iter_args: Sequence[Value], boxes: Sequence[Box], sources: dict[int, TiledOp]) -> list[_Update]:
        self.emit(self.root, boxes, sources, dict(enumerate(iter_args, self.first_output)))
        return [
            _Update(result, self.indices.window(init, box))
            for result, init, box in zip(
                self.tiles[self.root], self.root.kind.inits, boxes[self.first_output :], strict=False
            )
        ]

    def emit_producers(self, level: int, iter_args: Sequence[Value]) -> None:
        for tiled_op in reversed(self.plan.tiled_ops[1:]):
            if tiled_op.level == level:
                output = self.output_written_by(tiled_op)
                written = {} if output is None else {len(tiled_op.kind.inputs): iter_args[output]}
                self.emit(tiled_op, tiled_op.boxes, tiled_op.sources, written)

    def output_written_by(self, producer: TiledOp) -> int | None:
        """Outside the reduction loops, an iter_arg's tile still holds the init, and writing there needs no buffer."""
        if producer.iter_arg is not None or producer.level != self.plan.parallel_levels:
            return producer.iter_arg
        init = producer.kind.inits[0], producer.boxes[-1]
        return next((at for at in self.outputs if (self.inits[at], self.plan.outer_boxes[at]) == init), None)

    def emit(
        self, tiled_op: TiledOp, boxes: Sequence[Box], sources: dict[int, TiledOp], iter_args: dict[int, Value]
    ) -> None:
        """Each operand is the result of one of `sources`, or else a slice of one of `iter_args` or of the original."""
        op, kind, rewriter = tiled_op.op, tiled_op.kind, self.rewriter
        outer_location, rewriter.location = rewriter.location, op.location
        lost = unit_loops.unit_loops(kind.op, tiled_op.steps) if self.compact and type(kind) is Structured else []
        dropped = unit_loops.unit_dims(kind.op, tiled_op.boxes, lost) if lost else [()] * len(boxes)
        operands = []
        for position, (value, box, gone) in enumerate(zip(kind.operands, boxes, dropped, strict=True)):
            is_input = position < len(kind.inputs)
            if lost and is_input and isinstance(kind, Structured):
                box = unit_loops.trimmed(self.plan, kind, position, box, lost)
            if position in sources:
                operands.append(self.part_of(sources[position], box, gone))
            elif value.producer is op:
                continue
            elif position in iter_args:
                window = self.indices.window(value, box)
                operands.append(tensors.extract_slice(rewriter, iter_args[position], *window, None, gone))
            elif self.local_inits and not is_input and isinstance(value.producer, tensor.EmptyOp):
                operands.append(self.empty(value, box, gone))
            else:
                operands.append(self.slice(value, box, gone))
        counted = op.index_ops if isinstance(op, linalg.StructuredOp) else ()
        shifts = {each.dim: self.indices.offset(span.offset) for each in counted if (span := tiled_op.steps[each.dim])}
        copy: Operation
        if lost:
            copy = unit_loops.without_loops(rewriter, kind.op, operands, lost, dropped)
            self.tiles[tiled_op] = copy.results
        else:
            copy, self.tiles[tiled_op] = kind.build(rewriter, self.indices, tiled_op.steps, operands)
        if isinstance(copy, linalg.StructuredOp):
            mend_indices(rewriter, copy, shifts, lost)
        self.copies[tiled_op], self.dropped[tiled_op] = copy, dropped[-1]
        rewriter.location = outer_location

    def slice(self, value: Value, box: Box, dropped: Sequence[int]) -> Value:
        if not any(box) and not dropped:
            return value
        if (key := (value, box, dropped)) not in self.slices:
            take = buffers.subview if isinstance(value.type, MemRefType) else tensors.extract_slice
            self.slices[key] = take(self.rewriter, value, *self.indices.window(value, box), None, dropped)
        return self.slices[key]

    def part_of(self, producer: TiledOp, box: Box, dropped: Sequence[int]) -> Value:
        """That box of the tile that a producer computes, without the unit dimensions `dropped`."""
        tile, init, own = self.tiles[producer][0], producer.kind.inits[0], producer.boxes[-1]
        if (box, dropped) == (own, self.dropped[producer]):
            return tile
        zeros = [0] * len(box)
        if self.dropped[producer]:
            sizes = self.indices.window(init, own).sizes
            tile = tensors.insert_slice(self.rewriter, tile, self.empty(init, own), zeros, sizes)
        if box == own and not dropped:
            return tile
        return tensors.extract_slice(self.rewriter, tile, zeros, self.indices.window(init, box).sizes, None, dropped)


def mend_indices(
    rewriter: Rewriter, copy: linalg.StructuredOp, shifts: dict[int, Size], lost: Sequence[int] = ()
) -> None:
    """Make each `linalg.index` count from the start of the whole loop again."""
    for index in copy.index_ops:
        loop = index.dim - sum(each < index.dim for each in lost)
        if index.dim in shifts or index.dim in lost or loop != index.dim:
            with rewriter.before(index):
                local = 0 if index.dim in lost else rewriter.insert(linalg.IndexOp(dim=loop)).result
                whole = index_value(rewriter, indices.add(rewriter, local, shifts.get(index.dim, 0)))
            rewriter.replace(index, [whole])
