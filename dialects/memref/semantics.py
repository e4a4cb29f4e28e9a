"""What the memref ops do, and how they tie sizes."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from math import prod

from pyopt import ir
from pyopt.decl import constant_int
from pyopt.dialects import memref
from pyopt.dialects.arith.semantics import ATOMIC_KINDS
from pyopt.interp import Array, Frame, Global, MemRef, Trap, Unsupported, dtypes, semantics, shapes, simt, sums
from pyopt.interp.attempts import clock
from pyopt.interp.memory import row_major
from pyopt.interp.scalars import shortcut
from pyopt.ir.dense import element_size
from pyopt.validate.sizes import Ties, ties


@semantics(lanes="batched")
def allocate(op: memref.AllocLike, frame: Frame) -> MemRef:
    type, shape = op.memref.type, frame.sizes(op.memref.type, op.dynamic_sizes)
    if _is_workgroup_memory(type.memory_space):
        return simt.shared_memory(frame, op, type, shape)
    allocated = frame.allocate_own(type, shape)
    allocated.buffer.is_on_stack = isinstance(op, memref.AllocaOp)
    return allocated


def _is_workgroup_memory(space: ir.Attribute | None) -> bool:
    if isinstance(space, ir.IntegerAttr):
        return space.value == 3
    return space is not None and str(space) == "#gpu.address_space<workgroup>"


@ties
def allocation_ties(op: memref.AllocLike, sizes: Ties) -> None:
    sizes.sized(op.memref, op.dynamic_sizes)


@semantics(lanes="batched")
def deallocate(op: memref.DeallocOp, frame: Frame) -> None:
    frame.free(frame.memref(op.memref))


@semantics
def reallocate(op: memref.ReallocOp, frame: Frame) -> MemRef:
    old, type = frame.memref(op.source), op.result.type
    new = frame.allocate(type, frame.sizes(type, op.operands[1:]))
    kept = (0,), min(old.shape, new.shape), (1,)
    new.subview(*kept).write(old.subview(*kept).read())
    frame.free(old)
    return new


@ties
def reallocation_ties(op: memref.ReallocOp, sizes: Ties) -> None:
    sizes.sized(op.result, op.operands[1:])


@semantics(lanes="together")
def scope(op: memref.AllocaScopeOp, frame: Frame) -> list[object]:
    start = next(clock)
    results = frame.run(op.body)
    frame.machine.end_scope(start, results)
    return results


@ties
def scope_ties(op: memref.AllocaScopeOp, sizes: Ties) -> None:
    sizes.enter(op.body)
    sizes.same(op.results, op.body.terminator.operands)


@semantics(lanes="batched")
def copy(op: memref.CopyOp, frame: Frame) -> None:
    source, target = frame.memref(op.source), frame.memref(op.target)
    target.write(source.read(frame.active, copy=source.buffer.allocation is target.buffer.allocation), frame.active)


@ties
def copy_ties(op: memref.CopyOp, sizes: Ties) -> None:
    sizes.same([op.source], [op.target])


@semantics(lanes="batched")
def load(op: memref.LoadOp, frame: Frame) -> Array:
    return frame.memref(op.memref).load([frame.defined(index) for index in op.indices], frame.active)


@semantics(lanes="batched")
def store(op: memref.StoreOp, frame: Frame) -> None:
    frame.memref(op.memref).store([frame.defined(index) for index in op.indices], frame[op.value], frame.active)


@shortcut
def access_number(op: memref.LoadOp | memref.StoreOp) -> Callable[..., object]:
    if isinstance(op, memref.LoadOp):
        return MemRef.load_number
    return lambda value, target, *indices: target.store_number(value, *indices)


@semantics
def atomic_update(op: memref.AtomicRMWOp, frame: Frame) -> Array:
    target, indices, value = frame.memref(op.memref), [frame.defined(index) for index in op.indices], frame[op.value]
    old = target.load(indices, atomic=True)
    new = value if op.kind == "assign" else sums.combine(ATOMIC_KINDS[op.kind], old, value, op.value.type)
    target.store(indices, new, atomic=True)
    return old


@ties
def access_ties(op: memref.LoadOp | memref.StoreOp | memref.AtomicRMWOp, sizes: Ties) -> None:
    sizes.indexed(op.memref, op.indices)


@semantics(lanes="batched")
def dim(op: memref.DimOp, frame: Frame) -> Array:
    return shapes.size_of(frame.memref(op.source).shape, frame.int(op.index))


@ties
def dim_ties(op: memref.DimOp, sizes: Ties) -> None:
    sizes.measured(op.result, op.source, constant_int(op.index))


@semantics(lanes="batched")
def rank(op: memref.RankOp, frame: Frame) -> Array:
    return Array.index(len(frame.memref(op.memref).shape))


@semantics(lanes="batched")
def strided_metadata(op: memref.ExtractStridedMetadataOp, frame: Frame) -> list[object]:
    view = frame.memref(op.source)
    return [MemRef(view.buffer, 0, (), ()), *map(Array.index, (view.offset, *view.shape, *view.strides))]


@semantics(lanes="batched")
def address(op: memref.ExtractAlignedPointerAsIndexOp, frame: Frame) -> Array:
    return Array.index(frame.machine.addresses.of(frame.memref(op.source).buffer))


@semantics
def define_global(op: memref.GlobalOp, frame: Frame) -> Global:
    if op.initial_value is None:
        raise Unsupported(f"@{op.sym_name} is only declared here, so it cannot be run")
    storage = frame.allocate(op.type, op.type.static_shape)
    if op.initial_value is not ir.UNIT:
        storage.write(dtypes.constant(op.initial_value))
    storage.buffer.is_constant = op.constant
    return Global(storage, is_mutable=not op.constant)


@semantics
def get_global(op: memref.GetGlobalOp, frame: Frame) -> object:
    return frame.global_named(op, op.global_name).value


def _as_type(view: MemRef, type: ir.Type, frame: Frame) -> MemRef:
    """Later code relies on what a type says, so it must be true."""
    shapes.check_type(view.shape, type)
    if not view.has_layout(type, frame.active):
        raise Trap(f"the memref has strides {list(view.strides)} and offset {view.offset}, unlike '{type}'")
    return view


@semantics(lanes="batched")
def cast(op: memref.CastOp | memref.MemorySpaceCastOp | memref.AssumeAlignmentOp, frame: Frame) -> MemRef:
    return _as_type(frame.memref(op.operands[0]), op.results[0].type, frame)


@ties
def cast_ties(op: memref.CastOp | memref.MemorySpaceCastOp | memref.AssumeAlignmentOp, sizes: Ties) -> None:
    sizes.same(op.operands, op.results)


@semantics(lanes="batched")
def subview(op: memref.SubViewOp, frame: Frame) -> MemRef:
    box = frame.offsets(op.offsets), frame.ints(op.sizes), frame.ints(op.strides)
    return frame.memref(op.source).subview(*box, frame.active).select_dims(op.kept_dims)


@ties
def subview_ties(op: memref.SubViewOp, sizes: Ties) -> None:
    sizes.sliced(op.source, op.offsets, op.sizes, op.strides)
    sizes.equal(sizes.of(op.result), sizes.numbers(op.sizes[dim] for dim in op.kept_dims))


@semantics(lanes="batched")
def reinterpret_cast(op: memref.ReinterpretCastOp, frame: Frame) -> MemRef:
    shape = frame.ints(op.sizes)
    if min(shape, default=0) < 0:
        raise Trap(f"a size is negative: {list(shape)}")
    return MemRef(frame.memref(op.source).buffer, frame.offsets(op.offsets)[0], shape, frame.ints(op.strides))


@ties
def reinterpret_ties(op: memref.ReinterpretCastOp, sizes: Ties) -> None:
    sizes.equal(sizes.of(op.result), sizes.numbers(op.sizes))


@semantics(lanes="batched")
def transpose(op: memref.TransposeOp, frame: Frame) -> MemRef:
    return frame.memref(op.source).select_dims(op.source_dims)


@ties
def transpose_ties(op: memref.TransposeOp, sizes: Ties) -> None:
    sizes.equal(sizes.of(op.result), [sizes.of(op.source)[dim] for dim in op.source_dims])


@semantics
def reshape(op: memref.ReshapeOp, frame: Frame) -> MemRef:
    source = frame.memref(op.source)
    shape = shapes.reshaped(source.shape, frame.memref(op.shape).read(), op.result.type)
    return MemRef(source.buffer, source.offset, shape, row_major(shape))


@semantics(lanes="batched")
def expand_shape(op: memref.ExpandShapeOp, frame: Frame) -> MemRef:
    src, shape = frame.memref(op.src), frame.ints(op.output_shape)
    shapes.check_expansion(src.shape, shape, op.reassociation)
    groups = zip(src.strides, op.reassociation, strict=True)
    strides = [stride * step for stride, group in groups for step in row_major(tuple(shape[dim] for dim in group))]
    return MemRef(src.buffer, src.offset, shape, tuple(strides) or row_major(shape))


@semantics(lanes="batched")
def collapse_shape(op: memref.CollapseShapeOp, frame: Frame) -> MemRef:
    src, strides = frame.memref(op.src), []
    for group in op.reassociation:
        dims = [dim for dim in group if src.shape[dim] != 1] or [group[-1]]
        for outer, inner in pairwise(dims):
            if src.strides[outer] != src.strides[inner] * src.shape[inner] and 0 not in src.shape:
                raise Trap(f"dimensions {outer} and {inner} are not contiguous: the strides are {list(src.strides)}")
        strides.append(src.strides[dims[-1]])
    shape = shapes.collapsed(src.shape, op.reassociation)
    shapes.check_type(shape, op.result.type)
    return MemRef(src.buffer, src.offset, shape, tuple(strides))


@ties
def grouping_ties(op: memref.ExpandShapeOp | memref.CollapseShapeOp, sizes: Ties) -> None:
    if isinstance(op, memref.ExpandShapeOp):
        sizes.equal(sizes.of(op.result), sizes.numbers(op.output_shape))
        sizes.grouped(op.src, op.result, op.reassociation)
    else:
        sizes.grouped(op.result, op.src, op.reassociation)


@semantics(lanes="batched")
def view(op: memref.ViewOp, frame: Frame) -> MemRef:
    source, type, given = frame.memref(op.source), op.result.type, iter(frame.ints(op.sizes))
    shape = tuple(next(given) if size is None else size for size in type.shape)
    pieces = type.element.shape if isinstance(type.element, ir.VectorType) else ()
    dtype = dtypes.dtype_of(ir.element_type(type.element))
    if dtype.kind == "O" or dtype.itemsize > 8:
        raise Unsupported(f"a view of '{type.element}' cannot be run")
    shift, length = frame.int(op.byte_shift), prod(shape + pieces) * dtype.itemsize
    if min((shift, *shape)) < 0 or shift + length > source.shape[0]:
        raise Trap(f"{length} bytes from byte {shift} are out of bounds for a buffer of {source.shape[0]}")
    buffer = source.buffer.reinterpreted(source.common_offset + shift, prod(shape), dtype, pieces)
    return MemRef(buffer, 0, shape, row_major(shape))


@ties
def view_ties(op: memref.ViewOp, sizes: Ties) -> None:
    def last_byte(shift: int, *shape: int) -> int:
        return shift + prod(shape) * element_size(op.result.type.element) - 1

    sizes.sized(op.result, op.sizes)
    if isinstance(op.result.type.element, ir.IntegerType | ir.IndexType | ir.FloatType):
        sizes.within(sizes.of(op.source)[0], last_byte, [sizes.number(op.byte_shift), *sizes.of(op.result)])
