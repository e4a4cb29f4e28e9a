"""What `--canonicalize` does to memref ops."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.sizes import measured_by, origin_of_size
from pyopt.decl import Op
from pyopt.decl.slices import shape_of, with_constants
from pyopt.dialects import memref
from pyopt.dialects.arith.build import cast, index_value
from pyopt.dialects.memref import build, layouts
from pyopt.dialects.memref.build import before_cast
from pyopt.dialects.memref.canonical.common import replace_through_cast
from pyopt.dialects.memref.views import ViewLikeOp
from pyopt.ir import MemRefType, Value
from pyopt.rewrite import Rewriter

_AFFINE_ACCESSES = ("affine.load", "affine.store", "affine.vector_load", "affine.vector_store")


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


def skip_cast_in_affine_accesses(op: memref.CastOp, rewriter: Rewriter) -> None:
    if (source := before_cast(op.dest)) is not op.dest:
        for user, position in list(op.dest.uses):
            if isinstance(user, Op) and user.name in _AFFINE_ACCESSES and position in user.operand_positions("memref"):
                rewriter.set_operand(user, position, source)


def merge_casts(op: memref.CastOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if isinstance(origin, memref.CastOp) and memref.is_cast_compatible(origin.source.type, op.dest.type):
        rewriter.set_operand(op, 0, origin.source)


def resolve_dim(op: memref.DimOp, rewriter: Rewriter) -> None:
    if (measured := measured_by(op)) and not isinstance(size := origin_of_size(*measured), tuple):
        rewriter.replace(op, [index_value(rewriter, size)])


def read_stated_size(op: memref.DimOp, rewriter: Rewriter) -> None:
    """The size is read where the reshape reads it, since the buffer that holds it may change."""
    reshape, origin = op.source.producer, op.index.producer
    if not isinstance(reshape, memref.ReshapeOp) or reshape.parent is not op.parent:
        return
    if origin is None or origin.parent is not op.parent or origin.order < reshape.order:
        rewriter.set_after(reshape)
        size = rewriter.insert(memref.LoadOp(memref=reshape.shape, indices=[op.index])).results[0]
        rewriter.replace(op, [cast(rewriter, size, ir.index)])


def resolve_static_metadata(op: memref.ExtractStridedMetadataOp, rewriter: Rewriter) -> None:
    """What the type states becomes constants. The rest is asked of the buffer before its cast."""
    for result, known in zip(op.results[1:], layouts.metadata(op.source.type), strict=True):
        if known is not None and result.uses:
            rewriter.replace_uses(result, index_value(rewriter, known))
    origin = op.source.producer
    if isinstance(origin, memref.CastOp) and getattr(origin.source.type, "strided", None):
        rewriter.update(op, source=origin.source)


def make_sizes_static(op: memref.AllocLike | memref.ViewOp, rewriter: Rewriter) -> None:
    old = op.results[0]
    assert isinstance(old.type, MemRefType)
    sizes = with_constants(build.sizes(rewriter, old))
    if (type := old.type.with_shape(shape_of(sizes))) is old.type:
        return
    dynamic = [size for size in sizes if isinstance(size, Value)]
    new = op.like(op.operands, [type])
    new.assign(**{"sizes" if isinstance(op, memref.ViewOp) else "dynamic_sizes": dynamic})
    replace_through_cast(op, new, rewriter)


def erase_unread_buffer(op: memref.AllocLike, rewriter: Rewriter) -> None:
    for user, position in op.memref.uses:
        if not isinstance(user, memref.DeallocOp) and not (isinstance(user, memref.StoreOp) and position == 1):
            return
    for user in [*op.memref.users, op]:
        rewriter.erase(user)


def erase_idle_copy(op: memref.CopyOp, rewriter: Rewriter) -> None:
    if op.source is op.target or any(0 in getattr(operand.type, "shape", ()) for operand in op.operands):
        rewriter.erase(op)


PATTERNS = [
    skip_casts,
    skip_cast_in_affine_accesses,
    merge_casts,
    resolve_dim,
    read_stated_size,
    resolve_static_metadata,
    erase_unread_buffer,
    make_sizes_static,
    erase_idle_copy,
]
PARTS = {"views": (ViewLikeOp,)}
