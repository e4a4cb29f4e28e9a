"""Builds the loop nest that a `TilePlan` describes, and puts it in place of the root."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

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
from pyopt.passes.tiling.nest_indices import NestIndices, SliceOperands
from pyopt.passes.tiling.plan import Box, Span, TiledOp, TilePlan
from pyopt.rewrite import Rewriter


def build_nest(
    plan: TilePlan, rewriter: Rewriter, *, compact: bool = False, reduce_in_tiles: bool = False
) -> dict[TiledOp, linalg.StructuredOp]:
    """Replace the root, and erase the fused producers that nothing else uses. Return the op of each tiled op.

    A `compact` nest has no loops of extent 1 in its tiled ops, and no slices of a `tensor.empty` for their `outs`.
    With `reduce_in_tiles`, reduction loops carry only a tile of each output, also of one with no fused producer.
    """
    nest = _NestBuilder(plan, rewriter, compact, reduce_in_tiles or plan.use_forall)
    with rewriter.before(plan.root.op):
        results = nest.build()
    originals = list(dict.fromkeys(tiled_op.op for tiled_op in plan.tiled_ops))
    inits = [init.producer for op in originals for init in op.inits]
    rewriter.replace(plan.root.op, results)
    _erase_unused(originals[1:], rewriter)
    for init in inits:
        if isinstance(init, tensor.EmptyOp) and init.parent is not None and not init.result.uses:
            rewriter.erase(init)
    return nest.copies


def _erase_unused(producers: Sequence[linalg.StructuredOp], rewriter: Rewriter) -> None:
    """`producers` go last to first. A `tensor.dim` keeps none alive: it can measure the `outs` instead."""
    unused: dict[Operation, None] = {}
    for op in producers:
        if all(user in unused or isinstance(user, tensor.DimOp) for user, _ in op.results[0].uses):
            unused[op] = None
    same_shape: dict[Value, Value] = {}
    for op in reversed(producers):
        if op in unused:
            same_shape[op.results[0]] = same_shape.get(op.inits[0], op.inits[0])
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

    def __init__(self, plan: TilePlan, rewriter: Rewriter, compact: bool, reduce_in_tiles: bool) -> None:
        self.plan, self.rewriter, self.compact, self.reduce_in_tiles = plan, rewriter, compact, reduce_in_tiles
        self.root = plan.root
        self.indices = NestIndices(plan, rewriter)
        self.outputs = range(len(self.root.op.results))
        self.first_output = len(self.root.op.inputs)
        self.inits = [self.initial_value(output) for output in self.outputs]
        self.bounds = [
            loop.extent or self.indices.size(*self.root.op.dims_of_loop(loop.tiled)[0]) for loop in plan.loops
        ]
        self.copies: dict[TiledOp, linalg.StructuredOp] = {}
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
            position = len(tiled_op.op.inputs)
        return tiled_op.op.operands[position]

    def forall(self, levels: range, inits: Sequence[Value]) -> Sequence[Value]:
        def body(ivs: Sequence[Value], shared: Sequence[Value]) -> list[tensor.ParallelInsertSliceOp]:
            for level, iv in zip(levels, ivs, strict=True):
                self.indices.enter(level, iv, self.bounds[level])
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
            self.indices.enter(level, ivs[0], self.bounds[level])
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
                window = windows[output] = self.indices.window(self.root.op.inits[output], plan.outer_boxes[output])
                if producer is None:
                    starts[output] = tensors.extract_slice(self.rewriter, iter_args[output], *window)
                else:
                    starts[output] = self.copies[producer].results[0]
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
        copy = self.emit(self.root, boxes, sources, dict(enumerate(iter_args, self.first_output)))
        return [
            _Update(result, self.indices.window(init, box))
            for result, init, box in zip(copy.results, self.root.op.inits, boxes[self.first_output :], strict=False)
        ]

    def emit_producers(self, level: int, iter_args: Sequence[Value]) -> None:
        for tiled_op in reversed(self.plan.tiled_ops[1:]):
            if tiled_op.level == level:
                output = self.output_written_by(tiled_op)
                written = {} if output is None else {len(tiled_op.op.inputs): iter_args[output]}
                self.emit(tiled_op, tiled_op.boxes, tiled_op.sources, written)

    def output_written_by(self, producer: TiledOp) -> int | None:
        """Outside the reduction loops, an iter_arg's tile still holds the init, and writing there needs no buffer."""
        if producer.iter_arg is not None or producer.level != self.plan.parallel_levels:
            return producer.iter_arg
        init = producer.op.inits[0], producer.boxes[-1]
        return next((at for at in self.outputs if (self.inits[at], self.plan.outer_boxes[at]) == init), None)

    def emit(
        self, tiled_op: TiledOp, boxes: Sequence[Box], sources: dict[int, TiledOp], iter_args: dict[int, Value]
    ) -> linalg.StructuredOp:
        """Each operand is the result of one of `sources`, or else a slice of one of `iter_args` or of the original."""
        op, rewriter = tiled_op.op, self.rewriter
        outer_location, rewriter.location = rewriter.location, op.location
        lost = unit_loops.unit_loops(tiled_op) if self.compact else []
        dropped = unit_loops.unit_dims(tiled_op, lost)
        operands = []
        for position, (value, needed, gone) in enumerate(zip(op.operands, boxes, dropped, strict=True)):
            is_input = position < len(op.inputs)
            box = unit_loops.trimmed(self.plan, tiled_op, position, lost) if lost and is_input else needed
            if position in sources and box != sources[position].boxes[-1]:
                tile, sizes = self.result_of(sources[position], ()), self.indices.window(value, box).sizes
                operand: Value = tensors.extract_slice(rewriter, tile, [0] * len(sizes), sizes, None, gone)
            elif position in sources:
                operand = self.result_of(sources[position], gone)
            elif position in iter_args:
                operand = tensors.extract_slice(
                    rewriter, iter_args[position], *self.indices.window(value, box), None, gone
                )
            elif self.compact and not is_input and isinstance(value.producer, tensor.EmptyOp):
                kept = [size for dim, size in enumerate(self.indices.window(value, box).sizes) if dim not in gone]
                operand = tensors.empty(rewriter, kept, linalg.operand_element(value.type))
            else:
                operand = self.slice(value, box, gone)
            operands.append(operand)
        offsets = {index.dim: span for index in op.index_ops if (span := tiled_op.steps[index.dim])}
        shifts = {loop: self.indices.offset(span.offset) for loop, span in offsets.items()}
        if lost:
            copy = unit_loops.without_loops(rewriter, op, operands, lost, dropped)
        else:
            copy = rewriter.insert(op.on_operands(operands[: len(op.inputs)], operands[len(op.inputs) :]))
        self.mend_indices(copy, shifts, lost)
        self.copies[tiled_op], self.dropped[tiled_op] = copy, dropped[-1]
        rewriter.location = outer_location
        return copy

    def slice(self, value: Value, box: Box, dropped: Sequence[int]) -> Value:
        if not any(box) and not dropped:
            return value
        if (key := (value, box, dropped)) not in self.slices:
            take = buffers.subview if isinstance(value.type, MemRefType) else tensors.extract_slice
            self.slices[key] = take(self.rewriter, value, *self.indices.window(value, box), None, dropped)
        return self.slices[key]

    def result_of(self, tiled_op: TiledOp, dropped: Sequence[int]) -> Value:
        """The tile that a tiled op computes, without the unit dimensions `dropped`, which may differ from its own."""
        tile = self.copies[tiled_op].results[0]
        if dropped == self.dropped[tiled_op]:
            return tile
        sizes = self.indices.window(tiled_op.op.inits[0], tiled_op.boxes[-1]).sizes
        zeros = [0] * len(sizes)
        if self.dropped[tiled_op]:
            full = tensors.empty(self.rewriter, sizes, linalg.operand_element(tile.type))
            tile = tensors.insert_slice(self.rewriter, tile, full, zeros, sizes)
        return tensors.extract_slice(self.rewriter, tile, zeros, sizes, None, dropped) if dropped else tile

    def mend_indices(self, copy: linalg.StructuredOp, shifts: dict[int, Size], lost: Sequence[int]) -> None:
        """Make each `linalg.index` count from the start of the whole loop again."""
        rewriter = self.rewriter
        for index in copy.index_ops:
            loop = index.dim - sum(each < index.dim for each in lost)
            if index.dim in shifts or index.dim in lost or loop != index.dim:
                with rewriter.before(index):
                    local = 0 if index.dim in lost else rewriter.insert(linalg.IndexOp(dim=loop)).result
                    whole = index_value(rewriter, indices.add(rewriter, local, shifts.get(index.dim, 0)))
                rewriter.replace(index, [whole])
