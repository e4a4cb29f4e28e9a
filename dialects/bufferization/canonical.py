"""What `--canonicalize` does to bufferization ops."""

from __future__ import annotations

from pyopt.decl.slices import shape_of, with_constants
from pyopt.dialects import bufferization, memref, tensor
from pyopt.dialects.memref.build import cast
from pyopt.ir import Value
from pyopt.rewrite import Rewriter


def cancel_round_trip(op: bufferization.ToBufferOp, rewriter: Rewriter) -> None:
    """Only where a cast to the new type cannot fail: it is the same type, or every stride and offset is dynamic."""
    origin, type = op.tensor.producer, op.buffer.type
    if not isinstance(origin, bufferization.ToTensorOp):
        return
    layout = getattr(type, "strided", None)
    takes_any_layout = layout is not None and {layout.offset, *layout.strides} == {None}
    if origin.buffer.type is type or (takes_any_layout and memref.is_cast_compatible(origin.buffer.type, type)):
        rewriter.replace(op, [cast(rewriter, origin.buffer, type)])


def make_sizes_static(op: bufferization.AllocTensorOp, rewriter: Rewriter) -> None:
    if op.copy is not None:
        return
    dynamic, old = iter(op.dynamic_sizes), op.result.type
    sizes = with_constants([next(dynamic) if size is None else size for size in old.shape])
    if shape_of(sizes) != old.shape:
        new = op.like(op.operands, [old.with_shape(shape_of(sizes))])
        new.assign(dynamic_sizes=[size for size in sizes if isinstance(size, Value)])
        rewriter.replace_with(op, tensor.CastOp(source=rewriter.insert(new).result, result=old))


PATTERNS = [cancel_round_trip, make_sizes_static]
