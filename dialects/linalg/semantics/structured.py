"""Runs any structured op on whole arrays.

Each operand is viewed with one axis per loop, and the body runs once on that batch. Where several points meet in one
element, a body that only combines a term with that element becomes a reduction or a contraction. Any other body runs
step by step along those loops, and at once along the rest. An op whose inputs overlap its outputs in memory runs
point by point. The axes of a batch around the op are more parallel loops, after its own.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import islice, product
from math import prod
from operator import itemgetter
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.dialects import linalg
from pyopt.dialects.linalg.semantics.access import Access
from pyopt.dialects.linalg.semantics.body import Body, Output
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim
from pyopt.interp import (
    Action,
    Array,
    Data,
    Diverged,
    Frame,
    MemRef,
    Trap,
    Unsupported,
    Varying,
    attempts,
    control,
    dtypes,
    prepared,
    promises,
    semantics,
    sums,
)
from pyopt.interp.accumulators import Adds, may_regroup, role
from pyopt.interp.array import Ints, batch_of, broadcast
from pyopt.interp.schedule import Box
from pyopt.validate.sizes import Ties, ties

BOX_ELEMENTS = 1 << 21
"""No value in a body grows beyond this, or beyond the op's largest operand."""


def _has_elements(value: ir.Value) -> bool:
    return isinstance(value.type, ir.TensorType | ir.MemRefType)


def _loop_sizes(maps: Sequence[AffineMap], shapes: Sequence[Ints]) -> Ints:
    found: dict[int, tuple[int, int, int]] = {}
    for position, (map, shape) in enumerate(zip(maps, shapes, strict=True)):
        if len(shape) != len(map.results):
            raise Unsupported("operands whose elements are vectors cannot be run")
        for dim, (loop, size) in enumerate(zip(map.dim_positions, shape, strict=True)):
            if loop is not None and found.setdefault(loop, (size, dim, position))[0] != size:
                places = (
                    "{} in dimension {} of operand {}".format(*one) for one in (found[loop], (size, dim, position))
                )
                raise Trap(f"the sizes of loop d{loop} disagree: {', but '.join(places)}")
    return tuple(found[loop][0] for loop in range(len(found)))


def _with_lanes(map: AffineMap, shape: Ints, axes: int) -> AffineMap:
    """The map of an operand whose data has this shape, in a batch of so many axes."""
    if not axes:
        return map
    loops, batch = map.dim_count + axes, shape[: len(shape) - len(map.results)]
    lanes = [Constant(0) if size == 1 else Dim(loop) for loop, size in enumerate(batch, loops - len(batch))]
    return AffineMap(loops, 0, (*lanes, *map.results))


class _Plan:
    """The plan for one op with operands of given shapes."""

    def __init__(self, op: linalg.StructuredOp, body: Body, shapes: Sequence[Ints], sizes: Ints, batch: Ints) -> None:
        """`shapes` are those of the operands' data, with their batches."""
        self.own_loops = len(sizes)
        maps = [_with_lanes(map, shape, len(batch)) for map, shape in zip(op.indexing_maps, shapes, strict=True)]
        self.body, self.sizes = body, (sizes := sizes + batch)
        self.input_count = len(op.inputs)
        self.elements = [ir.element_type(init.type) for init in op.inits]
        accesses = [Access(map, shape, sizes) for map, shape in zip(maps, shapes, strict=True)]
        self.outs = accesses[self.input_count :]
        self.reads = [
            access if _has_elements(operand) and argument.uses else None
            for access, operand, argument in zip(accesses, op.operands, body.block.arguments, strict=True)
        ]
        long = {loop for loop, size in enumerate(sizes) if size > 1}
        self.repeats = [tuple(sorted(long - access.separated_loops())) for access in self.outs]
        """For each output, the loops along which points may meet in one element."""
        cases = list(zip(body.outputs, self.repeats, self.outs, strict=True))
        self.reduces = any(self.repeats) and not body.has_effects
        self.reduces &= all(out.kind and access.loops.isdisjoint(loops) for out, loops, access in cases if loops)
        stepped = long if body.has_effects else set() if self.reduces else set().union(*self.repeats)
        self.box = self._cut([1 if loop in stepped else size for loop, size in enumerate(sizes)], accesses)
        self.is_one_box = self.box == sizes and all(access.is_plain for access in self.outs)
        last = max(stepped, default=None)
        can_skip = body.only_computes and all(last not in access.loops for access in self.outs)
        self.searched = last if can_skip else None

    def _cut(self, box: list[int], accesses: Sequence[Access]) -> Ints:
        budget = max(BOX_ELEMENTS, *[prod(access.shape) for access in accesses])
        if prod(box) <= budget:
            return tuple(box)
        loops = self.body.loops_of_values([access.loops for access in accesses], len(box))
        routine = self.body.terms if self.reduces else self.body.plain
        footprints = [loops[result] for step in routine.steps for result in step.op.results]
        footprints += [access.loops for access in accesses]
        for output, repeats in zip(self.body.outputs, self.repeats, strict=True):
            footprints += [loops.get(term, frozenset()).union(repeats) for term in output.terms]
        summed = set().union(*self.repeats)
        for footprint in footprints:
            while prod(box[loop] for loop in footprint) > budget:
                # Each cut of a summed loop adds a rounding, so those go last.
                own = sorted(loop for loop in footprint if loop < self.own_loops and box[loop] > 1)
                if not own:
                    break
                loop = max(own, key=lambda loop: (loop not in summed, box[loop]))
                box[loop] = -(-box[loop] // 2)
        return tuple(box)

    def _boxes(self, frame: Frame) -> Iterator[Box]:
        ends = tuple(1 if loop == self.searched else size for loop, size in enumerate(self.sizes))
        for starts in control.grid(frame, (0,) * len(ends), ends, self.box):
            yield Box(starts, tuple(map(min, self.box, map(int.__sub__, self.sizes, starts))))

    def run(self, frame: Frame, operands: list[Array]) -> list[Array]:
        if self.is_one_box:
            return list(map(Access.whole, self.outs, self._compute(frame, operands, None)))
        results = [init.copy() for init in operands[self.input_count :]]
        operands = operands[: self.input_count] + results
        for box in self._boxes(frame):
            if self.searched is None:
                self._store(results, box, self._compute(frame, operands, box))
            else:
                self._search(frame, operands, box, self.searched)
        return [result.share() for result in results]

    def reads_what_it_writes(self, given: Sequence[Any], maps: Sequence[AffineMap]) -> bool:
        """Whether a point may read, through an input, memory that another point writes."""
        outputs = zip(given[self.input_count :], maps[self.input_count :], self.repeats, strict=True)
        return any(
            source.overlaps(target) and not (source.is_same_view(target) and source_map is map and not repeats)
            for target, map, repeats in outputs
            for source, source_map in zip(given[: self.input_count], maps, strict=False)
            if isinstance(source, MemRef) and isinstance(target, MemRef)
        )

    def run_in_order(self, frame: Frame, given: Sequence[Any]) -> None:
        """One point at a time, as the loops that the op stands for would."""
        ones = (1,) * len(self.sizes)
        for starts in control.grid(frame, (0,) * len(ones), self.sizes, ones):
            box, operands = Box(starts, ones), _contents(given)
            results = operands[self.input_count :]
            self._store(results, box, self._compute(frame, operands, box))
            for target, result in zip(given[self.input_count :], results, strict=True):
                target.write(result)

    def _store(self, results: list[Array], box: Box, computed: list[Array]) -> None:
        if len(results) > 1:  # One may be a view of another's old elements.
            computed = [values.copy() for values in computed]
        for access, result, values in zip(self.outs, results, computed, strict=True):
            access.write(result, box, values)

    def _search(self, frame: Frame, operands: list[Array], box: Box, loop: int) -> None:
        """Step along a loop, skipping the points that change no output, which in an argmax is nearly all.

        A window of points runs at once on the outputs as they are. That is right up to the first that changes one.
        """
        results = operands[self.input_count :]
        at, width, widest = 0, 1, max(1, BOX_ELEMENTS // prod(self.box))
        while at < self.sizes[loop]:
            width = min(width, widest, self.sizes[loop] - at)
            window = box.along(loop, at, width)
            computed = [values.spread(window.sizes) for values in self._compute(frame, operands, window)]
            olds = [access.read(result, window) for access, result in zip(self.outs, results, strict=True)]
            changes = reduce(np.logical_or, map(_changes, olds, computed)).swapaxes(0, loop).reshape(width, -1).any(1)
            if changes.any():
                width = int(changes.argmax()) + 1
                point = itemgetter((*[slice(None)] * loop, slice(width - 1, width)))
                self._store(results, box, [values.move(point) for values in computed])
            at, width = at + width, 2 * width

    def _compute(self, frame: Frame, operands: list[Array], box: Box | None) -> list[Array]:
        """The new elements of each output."""
        starts, sizes = box or ((0,) * len(self.sizes), self.sizes)
        pairs = zip(self.reads, operands, strict=True)
        arguments = [operand if access is None else access.read(operand, box) for access, operand in pairs]
        counters = control.coordinates(starts, sizes) if self.body.reads_counters else ()
        active = None if self.body.only_computes else frame.active
        points = frame.with_batch(
            sizes, {(linalg.IndexOp, loop): counter for loop, counter in enumerate(counters)}, active
        )
        if not self.reduces:
            return self.body.plain.run(points, arguments)
        terms = iter(self.body.terms.run(points, arguments))
        cases = zip(self.body.outputs, arguments[self.input_count :], self.repeats, self.elements, strict=True)
        return [
            _combined(frame, out, list(islice(terms, len(out.terms))), old, loops, element, sizes)
            for out, old, loops, element in cases
        ]


def _contents(given: Sequence[Any]) -> list[Array]:
    return [operand.read() if isinstance(operand, MemRef) else operand for operand in given]


def _changes(old: Array, new: Array) -> Data:
    """Bit for bit, so that a NaN can stay the same and a zero can change its sign."""
    size = old.data.dtype.itemsize
    bits = old.data.dtype if old.data.dtype.kind in "Oc" else np.dtype(f"u{size}")
    return np.asarray((old.data.view(bits) != new.data.view(bits)) | (old.mask != new.mask))


def _combined(
    frame: Frame, output: Output, terms: list[Array], old: Array, loops: Ints, element: ir.Type, sizes: Ints
) -> Array:
    if output.kind is None:
        return terms[0]
    first = terms[0]
    if output.is_negated:
        first = Array(dtypes.cast(-dtypes.signed(first.data, element), element), first.undefined, first.rank)
    own = (1,) * (len(sizes) - first.data.ndim) + first.data.shape
    first = first.spread(tuple([sizes[loop] if loop in loops else size for loop, size in enumerate(own)]))
    acc = old.move(lambda data: data.squeeze(loops), 0)
    if len(terms) == 2:
        total = sums.contract(frame, first, terms[1], loops, acc, element)
    else:
        total = sums.reduce(frame, output.kind, first, loops, acc, element)
    if output.promises:
        total = promises.kept_by_reduction(output.promises, first, loops, acc, total)
    return total.move(lambda data: data.reshape(old.data.shape), 0)


def _common_batch(body: Body, given: Sequence[object], frame: Frame) -> Ints:
    """The lanes that may get different results. It has all of the frame's axes, or none."""
    captured = frame.all(body.captured)
    if body.has_effects or any(isinstance(value, Varying) for value in captured):
        raise Diverged("the lanes take turns in a body with effects")
    batch = broadcast(*map(batch_of, (*given, *captured))) if body.only_computes else frame.batch
    return batch and (1,) * (len(frame.batch) - len(batch)) + batch


@prepared(lanes="batched")
def structured(op: linalg.StructuredOp) -> Action:
    body, maps, values, inits = Body(op.body, len(op.inputs)), op.indexing_maps, tuple(op.operands), op.inits
    is_shaped, first_init = [_has_elements(value) for value in values], len(values) - len(inits)
    elements = [ir.element_type(init.type) for init in inits]
    is_unread = [
        not argument.uses and map.is_permutation for argument, map in zip(op.body.arguments, maps, strict=True)
    ]
    parallel = [loop for loop, kind in enumerate(op.iterator_types) if kind == "parallel"]
    racing = [loop for loop in parallel if any(loop not in map.used_dims for map in maps[first_init:])]
    plans: dict[object, _Plan | None] = {}

    def contents(position: int, operand: Array | MemRef, frame: Frame) -> Array:
        if not isinstance(operand, MemRef):
            return operand
        if is_unread[position]:
            operand.check_access()
            return Array.poison(operand.shape + operand.buffer.data.shape[1:], operand.buffer.data.dtype)
        with attempts.summing(frame.sums.get(op, ()) if position >= first_init else ()):
            return operand.read(frame.active, copy=len(inits) > 1 or bool(op.results))

    def run(frame: Frame) -> list[Array]:
        given = frame.all(values)
        batch = _common_batch(body, given, frame) if frame.batch else ()
        operands = [contents(position, operand, frame) for position, operand in enumerate(given)]
        shapes = [operand.shape if shaped else () for operand, shaped in zip(operands, is_shaped, strict=True)]
        outputs = batch
        if op in frame.sums:
            distinct = frame.batch_without(frame.summed(op, given[-1]))
            steps = tuple(size if kept == 1 else 1 for size, kept in zip(frame.batch, distinct, strict=True))
            outputs = tuple(map(min, batch := broadcast(batch, steps), distinct))
        for element, shape in zip(elements, shapes[first_init:], strict=True):
            frame.reserve(shape, element, outputs)
        if batch:
            operands[first_init:] = [init.spread(outputs) for init in operands[first_init:]]
            operands = [
                Array(one.data, one.undefined) if shaped else one
                for one, shaped in zip(operands, is_shaped, strict=True)
            ]
        key = batch, *[operand.shape if shaped else () for operand, shaped in zip(operands, is_shaped, strict=True)]
        if key not in plans:
            sizes = _loop_sizes(maps, shapes)
            plans[key] = None if 0 in sizes else _Plan(op, body, key[1:], sizes, batch)
        if (plan := plans[key]) is None:
            return given[first_init:] if op.results else []
        if racing and max(map(_loop_sizes(maps, shapes).__getitem__, racing)) > 1:
            frame.machine.lapse = f"the steps of a parallel loop of a {op.name} write one element"
        if not op.results and plan.reads_what_it_writes(given, maps):
            if frame.batch:
                raise Diverged("the lanes take turns where an input overlaps an output")
            plan.run_in_order(frame, given)
            return []
        computed = zip(plan.run(frame, operands), shapes[first_init:], strict=True)
        results = [Array(result.data, result.undefined, len(shape)) for result, shape in computed]
        for target, result in zip(given[first_init:], results, strict=True):
            if isinstance(target, MemRef):
                target.write(result, frame.active)
        return results if op.results else []

    return run


@role
def structured_role(op: linalg.StructuredOp) -> Adds | None:
    body = Body(op.body, len(op.inputs))
    adds = [output.kind for output in body.outputs] == ["add"] and body.only_computes
    return Adds(op.inits[0]) if adds and may_regroup(ir.element_type(op.inits[0].type)) else None


@semantics(lanes="batched")
def index(op: linalg.IndexOp, frame: Frame) -> Array:
    counter: Array = frame.context[linalg.IndexOp, op.dim]
    return counter


@ties
def structured_ties(op: linalg.StructuredOp, sizes: Ties) -> None:
    loops = [sizes.system.variable() for _ in op.iterator_types]
    for value, map in zip(op.operands, op.indexing_maps, strict=True):
        for size, loop, expr in zip(sizes.of(value), map.dim_positions, map.results, strict=False):
            if loop is not None:
                sizes.equal([loops[loop]], [size])
            else:
                used = sorted(expr.dims)
                sizes.within(size, partial(_furthest, expr, used), [loops[loop] for loop in used])
    if op.regions:
        for counter in op.index_ops:
            sizes.define(sizes.number(counter.result), lambda size: max(size - 1, 0), [loops[counter.dim]])
        sizes.enter(op.body)


def _furthest(expr: AffineExpr, used: Sequence[int], *sizes: int) -> int:
    """The largest value at a corner of the loops; below -1 if one is negative."""
    if 0 in sizes:
        return -1
    point, values = [0] * (max(used, default=0) + 1), []
    for corner in product(*[(0, size - 1) for size in sizes]):
        for loop, at in zip(used, corner, strict=True):
            point[loop] = at
        with suppress(ZeroDivisionError):
            values.append(expr.evaluate(point))
    return max(values) if values and min(values) >= 0 else -2
