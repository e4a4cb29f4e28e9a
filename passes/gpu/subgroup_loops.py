"""Builds the `scf.forall` for a group. Each step computes one tile in vectors, from reads of the whole operands."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import Size
from pyopt.dialects import arith, gpu, linalg, tensor, vector
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith import build as scalars
from pyopt.dialects.linalg.build import loop_size
from pyopt.dialects.scf import build as loops
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap, Dim
from pyopt.ir import Builder, Operation, TensorType, Value
from pyopt.passes.gpu.groups import Axes, Group, Reshape, axes_of_operand
from pyopt.passes.tiling import legality
from pyopt.passes.vectorize.body import Body
from pyopt.passes.vectorize.space import Loops, Space, Style, Varying
from pyopt.passes.vectorize.structured import contract
from pyopt.rewrite import Rewriter

Step = Callable[["_Tile", Sequence[Value]], Sequence[Value]]


def build_forall(group: Group, extents: Mapping[int, int], rewriter: Rewriter, *, contracts: bool = False) -> None:
    """Replace the group. A tile has `extents` elements along each axis, or 1. With `contracts`, the first op does."""
    rewriter.set_before(next(reversed(group.members)))
    kernel, outputs = _Kernel(group, extents, rewriter, contracts), group.outputs
    grid = [axis for axis in kernel.order if axis in group.grid and not kernel.is_one_tile(axis)]

    def step(counters: Sequence[Value], shared: Sequence[Value]) -> list[tensor.ParallelInsertSliceOp]:
        whole = {axis: 0 for axis in kernel.order if kernel.is_one_tile(axis)}
        tile = _Tile(kernel, {**whole, **dict(zip(grid, counters, strict=False))}, {})
        windows = [tile.window(each, group.dims[value]) for each, value in zip(shared, outputs, strict=True)]
        parts = [tensors.extract_slice(rewriter, each, *window) for each, window in zip(shared, windows, strict=True)]
        return [
            tensor.ParallelInsertSliceOp(source=part, dest=dest, offsets=offsets, sizes=sizes, strides=[1] * len(sizes))
            for part, dest, (offsets, sizes) in zip(tile.compute(outputs, parts), shared, windows, strict=True)
        ]

    ranges = [(0, kernel.totals[axis], kernel.extents[axis]) for axis in grid] or [(0, 1, 1)]
    names = "xyz" if len(ranges) <= 3 else [f"linear_dim_{dim}" for dim in range(len(ranges))]
    mapping = ir.ArrayAttr(tuple(map(gpu.BlockMappingAttr, names[: len(ranges)]))[::-1])
    if outputs:
        results = loops.forall(rewriter, ranges, list(map(kernel.empty_like, outputs)), step, mapping).results
        for old, new in zip(outputs, results, strict=True):
            rewriter.replace_uses(old, new)
    producers = [operand.producer for op in group.members for operand in op.operands]
    for op in reversed(group.members):
        rewriter.erase(op)
    rewriter.erase_dead(each for each in producers if isinstance(each, linalg.FillOp | tensor.EmptyOp))


def _every_element(operand: Value) -> Value | None:
    """The number that stands at every place of a scalar or a filled tensor."""
    fill = operand.producer
    if isinstance(fill, linalg.FillOp) and fill.inputs[0].type is ir.element_type(operand.type):
        return fill.inputs[0]
    return None if isinstance(operand.type, TensorType) else operand


class _Kernel:
    def __init__(self, group: Group, extents: Mapping[int, int], builder: Builder, contracts: bool) -> None:
        self.group, self.builder, self.contracts = group, builder, contracts
        self.order = group.order()
        self.extents = [extents.get(axis, 1) for axis in range(group.first.loop_count)]
        self.totals = {axis: loop_size(builder, group.first, axis) for axis in self.order}

    def is_one_tile(self, axis: int) -> bool:
        return isinstance(total := self.totals[axis], int) and total <= self.extents[axis]

    def is_ragged(self, axis: int) -> bool:
        total, extent = self.totals[axis], self.extents[axis]
        return extent > 1 and not (isinstance(total, int) and total % extent == 0)

    def lanes(self, axes: Axes) -> Loops:
        """Those of the axes that are dimensions of vectors."""
        return tuple(axis for axis in axes if axis is not None and self.extents[axis] > 1)

    def empty_like(self, value: Value) -> Value:
        assert isinstance(value.type, TensorType)
        sizes = [
            size or scalars.index_value(self.builder, 1 if axis is None else self.totals[axis])
            for size, axis in zip(value.type.shape, self.group.dims[value], strict=True)
        ]
        return tensors.empty(self.builder, sizes, value.type.element)


class _Tile:
    """The group's values at one place. An inner axis without an offset is one that a loop has yet to run along."""

    def __init__(self, kernel: _Kernel, offsets: Mapping[int, Size], known: Mapping[Value, Varying]) -> None:
        self.kernel, self.group, self.builder = kernel, kernel.group, kernel.builder
        self.offsets, self.known = offsets, dict(known)

    def compute(self, outputs: Sequence[Value], parts: Sequence[Value]) -> list[Value]:
        """Write the tile of each output into its part. What varies along a loop is computed anew in each loop."""
        for value, axes in self.group.dims.items():
            if not self._unplaced(axes):
                self.value(value, axes)
        written = dict(zip(outputs, parts, strict=True))
        for axes in dict.fromkeys(self._unplaced(self.group.dims[value]) for value in outputs):
            batch = [value for value in outputs if self._unplaced(self.group.dims[value]) == axes]

            def write(tile: _Tile, carried: Sequence[Value], batch: Sequence[Value] = batch) -> list[Value]:
                return list(map(tile.write, batch, carried))

            written.update(zip(batch, self._along(axes, [written[value] for value in batch], write), strict=True))
        return list(written.values())

    def window(self, whole: Value, axes: Axes) -> tuple[list[Size], list[Size]]:
        offsets: list[Size] = []
        sizes: list[Size] = []
        for dim, axis in enumerate(axes):
            offsets.append(offset := self.offsets[axis] if axis is not None and axis in self.group.grid else 0)
            if axis is None or axis not in self.group.grid:
                sizes.append(tensors.size(self.builder, whole, dim))
            elif self.kernel.is_ragged(axis):
                rest = [tensors.size(self.builder, whole, dim), offset]
                sizes.append(affine.minimum(self.builder, [self.kernel.extents[axis], Dim(0) - Dim(1)], rest))
            else:
                sizes.append(self.kernel.extents[axis])
        return offsets, sizes

    def _unplaced(self, axes: Axes) -> Loops:
        return tuple(axis for axis in axes if axis is not None and axis not in self.offsets)

    def _along(self, axes: Loops, inits: Sequence[Value], step: Step) -> Sequence[Value]:
        if not axes:
            return step(self, inits)

        def body(counters: Sequence[Value], carried: Sequence[Value]) -> Sequence[Value]:
            return step(
                _Tile(self.kernel, {**self.offsets, **dict(zip(axes, counters, strict=True))}, self.known), carried
            )

        ranges = [(0, self.kernel.totals[axis], self.kernel.extents[axis]) for axis in axes]
        return loops.for_nest(self.builder, ranges, inits, body)

    def _space(self, axes: Axes) -> Space:
        kernel, lanes = self.kernel, self.kernel.lanes(axes)
        extents = [extent if axis in lanes else 1 for axis, extent in enumerate(kernel.extents)]
        sizes: list[Size] = list(extents)
        for axis in filter(kernel.is_ragged, lanes):
            if axis in self.offsets:
                sizes[axis] = affine.subtract(self.builder, kernel.totals[axis], self.offsets[axis])
        space = Space(self.builder, sizes, extents, Style())
        space.prefer(kernel.order)
        return space

    def value(self, source: Value, axes: Axes) -> Varying:
        if source not in self.group.dims:
            same = _every_element(source)
            return Varying(same) if same else self._read(source, axes)
        if source not in self.known:
            op = source.producer
            if isinstance(op, Reshape):
                self.known[source] = self.value(op.src, self.group.dims[op.src])
            else:
                assert isinstance(op, linalg.StructuredOp)
                self.known[source] = self._run(op)
        return self.known[source]

    def _read(self, source: Value, axes: Axes) -> Varying:
        element, lanes = ir.element_type(source.type), self.kernel.lanes(axes)
        indices = scalars.index_values(self.builder, (0 if axis is None else self.offsets[axis] for axis in axes))
        if not lanes:
            return Varying(self.builder.insert(tensor.ExtractOp(tensor=source, indices=indices)).result)
        type = ir.VectorType(tuple(self.kernel.extents[axis] for axis in lanes), element)
        padding = scalars.zero(self.builder, element)
        read = vector.TransferReadOp(base=source, indices=indices, padding=padding, result=type, **self._transfer(axes))
        return Varying(self.builder.insert(read).result, lanes)

    def write(self, output: Value, part: Value) -> Value:
        axes = self.group.dims[output]
        value = self._space(axes).spread(self.value(output, axes), self.kernel.lanes(axes))
        inside = (self.offsets[axis] if axis is not None and axis in self.group.inner else 0 for axis in axes)
        indices = scalars.index_values(self.builder, inside)
        write: Operation
        if self.kernel.lanes(axes):
            fields = self._transfer(axes)
            write = vector.TransferWriteOp(value=value, base=part, indices=indices, result=part.type, **fields)
        else:
            write = tensor.InsertOp(scalar=value, dest=part, indices=indices)
        return self.builder.insert(write).results[0]

    def _transfer(self, axes: Axes) -> dict[str, Any]:
        lanes = self.kernel.lanes(axes)
        return {
            "permutation_map": AffineMap.of_dims(len(axes), map(axes.index, lanes)),
            "in_bounds": tuple(not self.kernel.is_ragged(axis) for axis in lanes),
        }

    def _operand(self, op: linalg.StructuredOp, position: int) -> Varying:
        return self.value(op.operands[position], axes_of_operand(op, position, self.group.members[op]))

    def _body(self, op: linalg.StructuredOp, current: Varying | None, skipped: Sequence[Operation] = ()) -> Body:
        """Run the body, with `current` for the element of the output."""
        axes = self.group.members[op]
        body = Body(space := self._space(axes))
        for position in filter(op.reads, range(len(op.inputs))):
            body[op.body.arguments[position]] = self._operand(op, position)
        if current is not None:
            body[op.body.arguments[-1]] = current
        for index in op.index_ops:
            axis = axes[index.dim]
            start = Varying(scalars.index_value(self.builder, 0 if axis is None else self.offsets[axis]))
            if axis is not None and axis in space.loops:
                start = space.apply(lambda a, b: arith.AddIOp(lhs=a, rhs=b), start, space.counter(axis))
            body[index.result] = start
        body.run(op.body, skipped={*skipped, *op.index_ops})
        return body

    def _run(self, op: linalg.StructuredOp) -> Varying:
        axes, last = self.group.members[op], len(op.inputs)
        kept = self.group.dims[op.results[0]]
        summed = tuple(axis for axis in axes if axis is not None and axis not in kept)
        yielded = op.body.terminator.operands[0]
        if not summed:
            return self._body(op, self._operand(op, last) if op.reads(last) else None)[yielded]
        if self.kernel.lanes(summed) and not self.kernel.contracts:
            return self._reduce_row(op, summed)
        space = self._space(kept)

        def step(tile: _Tile, carried: Sequence[Value]) -> list[Value]:
            total = Varying(carried[0], space.loops)
            if self.kernel.contracts:
                lhs, rhs = (tile._read(op.inputs[at], axes_of_operand(op, at, axes)) for at in range(2))
                return [contract(space, lhs, rhs, total, self.kernel.lanes(summed)).value]
            body = tile._body(op, total)
            return [body.space.spread(body[yielded], space.loops)]

        start = space.spread(self._operand(op, last), space.loops)
        return Varying(self._along(self._unplaced(summed), [start], step)[0], space.loops)

    def _reduce_row(self, op: linalg.StructuredOp, summed: Loops) -> Varying:
        """Each lane reduces its own elements of the row, and the lanes are combined once."""
        (axis,) = self.kernel.lanes(summed)
        found = legality.accumulation(op, 0)
        assert found is not None
        update, term = found
        combiner, neutral = scalars.combiner_of(update), scalars.neutral_of(update)
        assert combiner is not None
        assert neutral is not None

        def step(tile: _Tile, carried: Sequence[Value]) -> list[Value]:
            body = tile._body(op, None, [update])
            space = body.space
            terms = space.spread(
                space.select(space.mask((axis,)), body[term], space.constant(neutral, term.type)), (axis,)
            )
            return [combiner.build(self.builder, carried[0], terms) if carried else terms]

        type, unplaced = ir.VectorType((self.kernel.extents[axis],), term.type), self._unplaced(summed)
        (partial,) = self._along(unplaced, [scalars.constant(self.builder, neutral, type) for _ in unplaced[:1]], step)
        start, kind = self._operand(op, len(op.inputs)).value, vector.CombiningKindAttr(combiner.kind)
        return Varying(self.builder.insert(vector.ReductionOp(kind=kind, source=partial, acc=start)).result)
