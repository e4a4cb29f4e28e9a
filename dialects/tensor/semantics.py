"""What the tensor ops compute, and how they tie sizes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from pyopt import ir
from pyopt.decl import constant_int
from pyopt.dialects import tensor
from pyopt.interp import (
    Action,
    Array,
    Data,
    Frame,
    MemRef,
    Trap,
    dtypes,
    prepared,
    semantics,
    shapes,
)
from pyopt.interp.accumulators import Puts, Takes, box_of, role
from pyopt.interp.array import (
    Ints,
    batch_of_index,
    broadcast,
    check_same_shape,
    checked_indices,
    checked_slices,
    checked_starts,
    lifted,
)
from pyopt.interp.in_place import Use, in_place
from pyopt.interp.places import elements, iota
from pyopt.interp.scalars import shortcut
from pyopt.interp.schedule import Box
from pyopt.ir import Block, Value
from pyopt.validate.sizes import Ties, ties


@semantics(lanes="batched")
def cast(op: tensor.CastOp, frame: Frame) -> Array:
    shapes.check_type(frame[op.source].shape, op.result.type)
    return frame[op.source]


@semantics(lanes="batched")
def bitcast(op: tensor.BitcastOp, frame: Frame) -> Array:
    shapes.check_type(frame[op.source].shape, op.result.type)
    return dtypes.bitcast(frame[op.source], op.source.type.element, op.result.type.element)


@ties
def cast_ties(op: tensor.CastOp | tensor.BitcastOp, sizes: Ties) -> None:
    sizes.same(op.operands, op.results)


@semantics(lanes="batched", tensors="read")
def dim(op: tensor.DimOp, frame: Frame) -> Array:
    return shapes.size_of(frame[op.source].shape, frame.int(op.index))


@ties
def dim_ties(op: tensor.DimOp, sizes: Ties) -> None:
    sizes.measured(op.result, op.source, constant_int(op.index))


@semantics(lanes="batched", tensors="read")
def rank(op: tensor.RankOp, frame: Frame) -> Array:
    return Array.index(len(frame[op.tensor].shape))


@semantics(lanes="batched")
def empty(op: tensor.EmptyOp, frame: Frame) -> Array:
    return Array.poison(frame.sizes(op.result.type, op.dynamic_sizes), dtypes.dtype_of(op.result.type.element))


@semantics(lanes="batched")
def splat(op: tensor.SplatOp, frame: Frame) -> Array:
    shape = frame.sizes(op.result.type, op.dynamic_sizes)
    return frame[op.input].repeated(shape)


def _tabulate(body: Block, shape: Ints, element: ir.Type, frame: Frame, inner: Sequence[slice] | None = None) -> Array:
    """What the body yields for each index outside `inner`."""
    if body.first is not body.last:
        frame.reserve(shape, element, frame.batch)
    if 0 in shape:
        return Array.poison(shape, dtypes.dtype_of(element))
    points, behind = frame.inside(shape), len(frame.batch)
    if inner is not None and body.first is not body.last:
        outside = np.ones(shape, bool)
        outside[tuple(inner)] = False
        if not outside.any():
            return Array.poison(shape, dtypes.dtype_of(element))
        points = points.where(outside.reshape(shape + (1,) * behind))
    value: Array = points.run(body, map(Array.index, Box((0,) * len(shape), shape).counters(behind)))[0]
    batch = value.batch[max(len(value.batch) - behind, 0) :]
    full = shape + (1,) * (behind - len(batch)) + batch

    def lanes_first(data: Data) -> Data:
        by_point = np.broadcast_to(data, full).reshape(shape + batch)
        return np.moveaxis(by_point, range(len(shape)), range(-len(shape), 0))

    return value.move(lanes_first, len(shape))


@semantics(lanes="batched")
def generate(op: tensor.GenerateOp, frame: Frame) -> Array:
    return _tabulate(op.body, frame.sizes(op.result.type, op.dynamic_sizes), op.result.type.element, frame)


@ties
def sized_ties(op: tensor.EmptyOp | tensor.SplatOp | tensor.GenerateOp, sizes: Ties) -> None:
    sizes.sized(op.result, op.dynamic_sizes)
    if isinstance(op, tensor.GenerateOp):
        for index, size in zip(op.body.arguments, sizes.of(op.result), strict=True):
            sizes.define(sizes.number(index), lambda extent: max(extent - 1, 0), [size])
        sizes.enter(op.body)


@semantics(lanes="batched")
def pad(op: tensor.PadOp, frame: Frame) -> Array:
    source, low, high = frame[op.source], frame.ints(op.low), frame.ints(op.high)
    if min((*low, *high), default=0) < 0:
        raise Trap(f"the padding is negative: low {list(low)}, high {list(high)}")
    shape = tuple(map(sum, zip(low, source.shape, high, strict=True)))
    shapes.check_type(shape, op.result.type)
    if shape == source.shape:
        return source
    frame.reserve(shape, op.result.type.element)
    inner = [slice(start, start + size) for start, size in zip(low, source.shape, strict=True)]
    padding = _tabulate(op.body, shape, op.result.type.element, frame, inner)
    if batch := broadcast(padding.batch, source.batch):
        frame.reserve(shape, op.result.type.element, batch)
    result = padding.spread(batch).copy()
    result.put((..., *inner), source)
    return result.share()


@ties
def pad_ties(op: tensor.PadOp, sizes: Ties) -> None:
    parts = zip(sizes.numbers(op.low), sizes.of(op.source), sizes.numbers(op.high), strict=True)
    for size, terms in zip(sizes.of(op.result), parts, strict=True):
        sizes.define(size, lambda *terms: sum(terms) if min(terms) >= 0 else None, terms)


@semantics(lanes="batched")
def from_elements(op: tensor.FromElementsOp, frame: Frame) -> Array:
    shape, dtype = op.result.type.static_shape, dtypes.dtype_of(op.result.type.element)
    if not op.elements:
        return Array(np.zeros(shape, dtype))
    return Array.join(Array.alike(frame.all(op.elements)), lambda parts: np.stack(parts, -1), 1).reshaped(shape)


@semantics(lanes="batched", tensors="read")
def extract(op: tensor.ExtractOp, frame: Frame) -> Array:
    source, indices = frame.values[op.tensor], [frame.defined(index) for index in op.indices]
    if isinstance(source, MemRef):
        return source.load(indices, frame.active)
    return _part(source, checked_indices(indices, source.shape, frame.active), 0)


def _part(whole: Array, indices: Sequence[Data], rank: int) -> Array:
    part = elements(whole, indices, rank)
    return part.copy() if whole.is_exclusive else part


@semantics(lanes="batched", tensors="moved")
def insert(op: tensor.InsertOp, frame: Frame) -> Array | MemRef:
    indices, scalar = [frame.defined(index) for index in op.indices], frame[op.scalar]
    batches = scalar.batch, *[index.shape for index in indices]
    return frame.update(op.dest, batches, lambda memory: memory.store(indices, scalar, frame.active))


@shortcut
def element_number(op: tensor.ExtractOp | tensor.InsertOp) -> Callable[..., object]:
    def extract(source: Array, *indices: int) -> object:
        number = source.data.item(indices)
        if (
            min(indices, default=0) < 0
            or number != number
            or (source.undefined is not None and source.undefined[indices])
        ):
            raise IndexError
        return -number if type(number) is bool else number

    def insert(number: float, dest: Array, *indices: int) -> Array:
        if min(indices, default=0) < 0 or not dest.is_exclusive:
            raise IndexError
        dest.data[indices] = number
        if dest.undefined is not None:
            dest.undefined[indices] = False
        return dest

    return extract if isinstance(op, tensor.ExtractOp) else insert


@in_place
def read_use(op: tensor.DimOp | tensor.RankOp | tensor.ExtractOp | tensor.ExtractSliceOp, held: Value) -> Use:
    return Use()


@in_place
def update_use(op: tensor.InsertOp | tensor.InsertSliceOp, held: Value) -> Use | None:
    return None if held is op.operands[0] else Use(op.result)


@ties
def element_ties(op: tensor.ExtractOp | tensor.InsertOp, sizes: Ties) -> None:
    sizes.indexed(op.tensor if isinstance(op, tensor.ExtractOp) else op.dest, op.indices)


@prepared(lanes="batched", tensors="read")
def extract_slice(op: tensor.ExtractSliceOp) -> Action:
    source, offsets, sizes, strides, kept = op.source, op.offsets, op.sizes, op.strides, op.kept_dims
    element = source.type.element

    def run(frame: Frame) -> Array:
        whole, box, steps = frame.values[source], frame.ints(sizes), frame.ints(strides)
        if isinstance(whole, MemRef):
            return whole.subview(frame.offsets(offsets), box, steps, frame.active).select_dims(kept).read(frame.active)
        starts = checked_starts(frame.offsets(offsets), box, steps, whole.shape, frame.active)
        shape = tuple([box[dim] for dim in kept])
        if 0 in box or 0 in steps or not all(type(start) is int for start in starts):
            frame.reserve(box, element, broadcast(whole.batch, *map(batch_of_index, starts)))
            axes = dict(zip(kept, iota(shape), strict=True))
            indices = [lifted(start, len(shape)) + axes.get(dim, 0) * steps[dim] for dim, start in enumerate(starts)]
            return _part(whole, list(map(np.asarray, indices)), len(shape))
        where = (..., *checked_slices(tuple(map(int, starts)), box, steps, whole.shape)[:-1])
        part: Array = whole.move(lambda data: data[where].reshape(whole.batch + shape))
        return part.copy() if whole.is_exclusive else part

    return run


@prepared(lanes="batched", tensors="moved")
def insert_slice(op: tensor.InsertingSliceOp) -> Action:
    source, dest, offsets, sizes, strides, kept = op.source, op.dest, op.offsets, op.sizes, op.strides, op.kept_dims
    is_parallel = isinstance(op, tensor.ParallelInsertSliceOp)

    def run(frame: Frame) -> object:
        part, starts, box, steps = frame[source], frame.offsets(offsets), frame.ints(sizes), frame.ints(strides)

        def write(memory: MemRef) -> None:
            target = memory.subview(starts, box, steps, frame.active).select_dims(kept)
            if 0 in steps and any(step == 0 and size > 1 for step, size in zip(steps, box, strict=True)):
                raise Trap("a stride of 0 writes several elements to one place")
            check_same_shape(part.shape, target.shape, "the source and the slice")
            target.write(part, frame.active)

        if is_parallel:
            write(frame.context[dest])
            return None
        return frame.update(dest, (part.batch, *map(batch_of_index, starts)), write)

    return run


@role
def slice_role(op: tensor.ExtractSliceOp | tensor.InsertSliceOp) -> Takes | Puts:
    box = box_of((*op.offsets, *op.sizes, *op.strides), op.part.type)
    return Takes(op.whole, box) if isinstance(op, tensor.ExtractSliceOp) else Puts(op.part, op.whole, box)


@ties
def slice_ties(op: tensor.ExtractSliceOp | tensor.InsertingSliceOp, sizes: Ties) -> None:
    sizes.sliced(op.whole, op.offsets, op.sizes, op.strides)
    sizes.equal(sizes.of(op.part), sizes.numbers(op.sizes[dim] for dim in op.kept_dims))


@semantics(lanes="batched")
def concat(op: tensor.ConcatOp, frame: Frame) -> Array:
    parts, axis = Array.alike(frame.all(op.inputs)), op.dim
    shape = list(parts[0].shape)
    for part in parts:
        shape[axis] = part.shape[axis]
        check_same_shape(part.shape, shape, "the inputs")
    shape[axis] = sum(part.shape[axis] for part in parts)
    shapes.check_type(shape, op.result.type)
    frame.reserve(shape, op.result.type.element, parts[0].batch)
    return Array.join(parts, lambda data: np.concatenate(data, axis - len(shape)), len(shape))


@ties
def concat_ties(op: tensor.ConcatOp, sizes: Ties) -> None:
    for dim, (size, *parts) in enumerate(zip(*map(sizes.of, (op.result, *op.inputs)), strict=True)):
        if dim == op.dim:
            sizes.define(size, lambda *terms: sum(terms), parts)
        else:
            sizes.equal([size] * len(parts), parts)


@semantics(lanes="batched")
def expand_shape(op: tensor.ExpandShapeOp, frame: Frame) -> Array:
    src, shape = frame[op.src], frame.ints(op.output_shape)
    shapes.check_expansion(src.shape, shape, op.reassociation)
    return src.reshaped(shape)


@semantics(lanes="batched")
def collapse_shape(op: tensor.CollapseShapeOp, frame: Frame) -> Array:
    src = frame[op.src]
    shape = shapes.collapsed(src.shape, op.reassociation)
    shapes.check_type(shape, op.result.type)
    return src.reshaped(shape)


@ties
def grouping_ties(op: tensor.GroupingOp, sizes: Ties) -> None:
    if isinstance(op, tensor.ExpandShapeOp):
        sizes.equal(sizes.of(op.result), sizes.numbers(op.output_shape))
        sizes.grouped(op.src, op.result, op.reassociation)
    else:
        sizes.grouped(op.result, op.src, op.reassociation)


@semantics
def reshape(op: tensor.ReshapeOp, frame: Frame) -> Array:
    source = frame[op.source]
    shape = shapes.reshaped(source.shape, frame[op.shape], op.result.type)
    return source.move(lambda data: data.reshape(shape))


@ties
def reshape_ties(op: tensor.ReshapeOp, sizes: Ties) -> None:
    if isinstance(listed := op.shape.producer, tensor.FromElementsOp):
        sizes.equal(sizes.of(op.result), sizes.numbers(listed.elements))
    before, after = sizes.of(op.source), sizes.of(op.result)
    if before and after:
        sizes.require(lambda *both: prod(both[: len(before)]) == prod(both[len(before) :]), [*before, *after])


def _gathered(shape: Ints, dims: Sequence[int], indices: Value, frame: Frame) -> tuple[np.ndarray, ...]:
    """The NumPy index whose result has the leading axes of `indices`, and then those of `shape` not in `dims`."""
    points, others = frame.defined(indices), [dim for dim in range(len(shape)) if dim not in dims]
    given = checked_indices(list(np.moveaxis(points, -1, 0)), [shape[dim] for dim in dims], None)
    where = dict(zip(others, np.ix_(*[np.arange(shape[dim]) for dim in others]), strict=True))
    where |= {dim: np.reshape(at, at.shape + (1,) * len(others)) for dim, at in zip(dims, given, strict=True)}
    return tuple(where[dim] for dim in range(len(shape)))


@semantics
def gather(op: tensor.GatherOp, frame: Frame) -> Array:
    source, leading, dims = frame[op.source], frame[op.indices].shape[:-1], op.gather_dims
    where = _gathered(source.shape, dims, op.indices, frame)
    keeps_dims = op.result.type.rank == len(leading) + source.rank
    shape = (
        *leading,
        *(1 if dim in dims else size for dim, size in enumerate(source.shape) if keeps_dims or dim not in dims),
    )
    frame.reserve(shape, op.result.type.element)
    return source.move(lambda data: np.reshape(data[where], shape))


@semantics
def scatter(op: tensor.ScatterOp, frame: Frame) -> Array:
    source, result = frame[op.source], frame[op.dest].copy()
    where = _gathered(result.shape, op.scatter_dims, op.indices, frame)
    shape = np.broadcast_shapes(*(index.shape for index in where))
    given, needed = ([size for size in one if size != 1] for one in (source.shape, shape))
    check_same_shape(given, needed, "the source and the slices")
    points = frame[op.indices].data.reshape(-1, len(op.scatter_dims))
    if len(np.unique(points, axis=0)) != len(points):
        raise Trap("the indices are not unique")
    result.put(where, source.move(lambda data: data.reshape(shape)))
    return result.share()
