"""What `--canonicalize` does to memref ops."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.sizes import measured_by, origin_of_size
from pyopt.decl import Size
from pyopt.decl.grouping import compose_groups
from pyopt.decl.slices import out_of_bounds, shape_of, with_constants
from pyopt.dialects import arith, memref
from pyopt.dialects.memref import build, layouts
from pyopt.ir import MemRefType, Operation, Value
from pyopt.rewrite import Rewriter


def before_cast(buffer: Value) -> Value:
    """The source of a `memref.cast` that only forgets static facts; any other value itself."""
    origin = buffer.producer
    if not isinstance(origin, memref.CastOp):
        return buffer
    source, dest = origin.source.type, origin.dest.type
    if not (isinstance(source, MemRefType) and isinstance(dest, MemRefType) and source.strided and dest.strided):
        return buffer
    known, kept = ((*type.shape, *layout.strides, layout.offset) for type in (source, dest) if (layout := type.strided))
    return origin.source if all(b in (None, a) for a, b in zip(known, kept, strict=True)) else buffer


def _as_value(size: Size, rewriter: Rewriter) -> Value:
    if isinstance(size, Value):
        return size
    return rewriter.insert(arith.ConstantOp(value=ir.IntegerAttr(size, ir.index))).results[0]


def _replace_through_cast(op: Operation, new: Operation, rewriter: Rewriter) -> None:
    old_type = op.results[0].type
    if memref.is_cast_compatible(new.results[0].type, old_type):
        new.attributes = op.attributes
        rewriter.replace(op, [build.cast(rewriter, rewriter.insert(new).results[0], old_type)])
    else:
        new.erase()


def skip_casts(
    op: memref.LoadOp | memref.StoreOp | memref.AtomicRMWOp | memref.CopyOp | memref.DeallocOp | memref.DimOp,
    rewriter: Rewriter,
) -> None:
    for position, operand in enumerate(op.operands):
        is_stored_value = isinstance(op, memref.StoreOp) and position == 0
        if not is_stored_value and (source := before_cast(operand)) is not operand:
            others = [other.type for other in op.operands if isinstance(other.type, MemRefType)]
            shape = getattr(source.type, "shape", ())
            if not isinstance(op, memref.CopyOp) or all(ir.shapes_compatible(shape, each.shape) for each in others):
                rewriter.set_operand(op, position, source)


def merge_casts(op: memref.CastOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if isinstance(origin, memref.CastOp) and memref.is_cast_compatible(origin.source.type, op.dest.type):
        rewriter.set_operand(op, 0, origin.source)


def skip_earlier_cast(op: memref.MemorySpaceCastOp | memref.ReinterpretCastOp, rewriter: Rewriter) -> None:
    """Each of these overrides all that an earlier one of its kind has changed."""
    origin = op.source.producer
    overridden = (memref.CastOp, memref.SubViewOp) if isinstance(op, memref.ReinterpretCastOp) else ()
    if origin is not None and isinstance(origin, (type(op), *overridden)):
        rewriter.set_operand(op, 0, origin.operands[0])


def resolve_dim(op: memref.DimOp, rewriter: Rewriter) -> None:
    if (measured := measured_by(op)) and not isinstance(size := origin_of_size(*measured), tuple):
        rewriter.replace(op, [_as_value(size, rewriter)])


def resolve_static_metadata(op: memref.ExtractStridedMetadataOp, rewriter: Rewriter) -> None:
    """The number of uses of results that the type states shrinks."""
    type = before_cast(op.source).type
    assert isinstance(type, MemRefType)
    layout = layouts.layout_of(type)
    for result, known in zip(op.results[1:], (layout.offset, *type.shape, *layout.strides), strict=True):
        if known is not None and result.uses:
            rewriter.replace_uses(result, _as_value(known, rewriter))


def make_sizes_static(op: memref.AllocLike | memref.ViewOp, rewriter: Rewriter) -> None:
    old = op.results[0]
    assert isinstance(old.type, MemRefType)
    sizes = with_constants(build.sizes(rewriter, old))
    if (type := old.type.with_shape(shape_of(sizes))) is old.type:
        return
    dynamic = [size for size in sizes if isinstance(size, Value)]
    new = op.like(op.operands, [type])
    new.assign(**{"sizes" if isinstance(op, memref.ViewOp) else "dynamic_sizes": dynamic})
    _replace_through_cast(op, new, rewriter)


def erase_unread_buffer(op: memref.AllocLike, rewriter: Rewriter) -> None:
    for user, position in op.memref.uses:
        if not isinstance(user, memref.DeallocOp) and not (isinstance(user, memref.StoreOp) and position == 1):
            return
    for user in [*op.memref.users, op]:
        rewriter.erase(user)


def erase_idle_copy(op: memref.CopyOp, rewriter: Rewriter) -> None:
    if op.source is op.target or any(0 in getattr(operand.type, "shape", ()) for operand in op.operands):
        rewriter.erase(op)


def make_subview_static(op: memref.SubViewOp, rewriter: Rewriter) -> None:
    source = before_cast(op.source)
    assert isinstance(source.type, MemRefType)
    offsets, sizes, strides = box = with_constants(op.offsets), with_constants(op.sizes), with_constants(op.strides, 1)
    if (source, *box) == (op.source, op.offsets, op.sizes, op.strides) or out_of_bounds(source.type.shape, *box):
        return
    type = layouts.subview_type(source.type, *box, op.dropped_dims)
    new = memref.SubViewOp(source=source, offsets=offsets, sizes=sizes, strides=strides, result=type)
    _replace_through_cast(op, new, rewriter)


def erase_whole_subview(op: memref.SubViewOp, rewriter: Rewriter) -> None:
    source, result = op.source.type, op.result.type
    if op.sizes == source.shape == result.shape and set(op.offsets) <= {0} and set(op.strides) <= {1}:
        rewriter.replace(op, [build.cast(rewriter, op.source, result)])


def merge_reshapes(op: memref.ExpandShapeOp | memref.CollapseShapeOp, rewriter: Rewriter) -> None:
    origin = op.src.producer
    if not isinstance(origin, type(op)) or origin.src.type.layout is not None:
        return
    outer, inner = (origin, op) if isinstance(op, memref.ExpandShapeOp) else (op, origin)
    rewriter.update(op, src=origin.src, reassociation=compose_groups(outer.reassociation, inner.reassociation))


def merge_transposes(op: memref.TransposeOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if isinstance(origin, memref.TransposeOp):
        rewriter.update(op, source=origin.source, permutation=op.permutation.compose(origin.permutation))


PATTERNS = [
    skip_casts,
    merge_casts,
    skip_earlier_cast,
    resolve_dim,
    resolve_static_metadata,
    erase_unread_buffer,
    make_sizes_static,
    erase_idle_copy,
    make_subview_static,
    erase_whole_subview,
    merge_reshapes,
    merge_transposes,
]
