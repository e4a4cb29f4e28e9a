"""At run time a buffer view is the `Array` of the tensor that it holds."""

from __future__ import annotations

from pyopt import ir
from pyopt.dialects import hal
from pyopt.dialects.util.sized import all_sizes, dynamic_count
from pyopt.interp import Array, Frame, Trap, Unsupported, dtypes, semantics, shapes
from pyopt.interp.array import check_same_shape
from pyopt.interp.bits import repacked
from pyopt.validate.sizes import Ties, ties


@semantics
def import_tensor(op: hal.TensorImportOp, frame: Frame) -> Array:
    view, encoding, shape = frame[op.source], op.target_encoding, frame.ints(op.result_sizes)
    if op.byte_offset is not None:
        raise Unsupported("an import at an offset cannot be run")
    if view.data.dtype != (dtype := dtypes.dtype_of(ir.element_type(encoding))):
        if {view.data.dtype.kind, dtype.kind} != {"i", "u"} or view.data.itemsize != dtype.itemsize:
            raise Trap(f"the buffer view holds {view.data.dtype}, which does not fit '{encoding}'")
        view = Array(view.data.astype(dtype), view.undefined)
    shapes.check_type(view.shape, encoding)
    if encoding is op.result.type:
        check_same_shape(view.shape, shape, "the buffer view and the result")
    return repacked(view, ir.element_type(encoding), op.result.type.element, shape, frame)


@semantics
def export_tensor(op: hal.TensorExportOp, frame: Frame) -> Array:
    tensor, type, encoding = frame[op.source], op.source.type, op.source_encoding
    check_same_shape(tensor.shape, frame.ints(all_sizes(type, op.source_dims)), "the source and its declaration")
    if not isinstance(encoding, ir.TensorType) or dynamic_count(encoding) != len(op.source_dims):
        raise Unsupported(f"an export of '{type}' as '{encoding}' cannot be run")
    return repacked(tensor, type.element, encoding.element, frame.ints(all_sizes(encoding, op.source_dims)), frame)


@ties
def export_ties(op: hal.TensorExportOp, sizes: Ties) -> None:
    sizes.sized(op.source, op.source_dims)


@semantics
def dim(op: hal.BufferViewDimOp, frame: Frame) -> Array:
    return shapes.size_of(frame[op.view].shape, op.dimension)


@semantics
def rank(op: hal.BufferViewRankOp, frame: Frame) -> Array:
    return Array.index(frame[op.view].rank)
