"""At run time a buffer view is the `Array` of the tensor that it holds."""

from __future__ import annotations

from pyopt import ir
from pyopt.dialects import hal
from pyopt.dialects.util.sized import all_sizes, dynamic_count
from pyopt.interp import Array, Frame, Trap, Unsupported, dtypes, semantics, shapes
from pyopt.interp.array import check_same_shape
from pyopt.interp.bits import repacked
from pyopt.interp.calling import HANDLE
from pyopt.validate.sizes import Ties, ties


@semantics
def import_tensor(op: hal.TensorImportOp, frame: Frame) -> Array:
    if op.byte_offset is not None or frame.values[op.source] is HANDLE:
        raise Unsupported("an import at an offset, or from a buffer of unknown contents, cannot be run")
    view, encoding, shape = frame[op.source], op.target_encoding, frame.ints(op.result_sizes)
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
def alias(op: hal.TensorAliasOp, frame: Frame) -> Array:
    if frame.values[op.storage] is not HANDLE:
        raise Unsupported("it can be run only if the storage is an argument that nothing reads")
    check_same_shape(frame[op.source].shape, frame.ints(op.result_sizes), "the tensor and its declaration")
    return frame[op.source]


@semantics
def barrier(op: hal.TensorBarrierOp, frame: Frame) -> list[object]:
    return frame.all(op.sources)


@ties
def alias_ties(op: hal.TensorAliasOp, sizes: Ties) -> None:
    sizes.sized(op.source, op.result_dims)
    sizes.same([op.source], op.results)


@ties
def barrier_ties(op: hal.TensorBarrierOp, sizes: Ties) -> None:
    sizes.same(op.sources, op.results)


@semantics
def dim(op: hal.BufferViewDimOp, frame: Frame) -> Array:
    return shapes.size_of(frame[op.view].shape, op.dimension)


@semantics
def rank(op: hal.BufferViewRankOp, frame: Frame) -> Array:
    return Array.index(frame[op.view].rank)
