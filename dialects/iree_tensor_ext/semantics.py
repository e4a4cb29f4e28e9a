"""At run time a dispatch's tensor is a `MemRef`."""

from __future__ import annotations

from pyopt.decl.slices import dropped_dims, shape_of
from pyopt.dialects import iree_tensor_ext
from pyopt.dialects.util.sized import all_sizes
from pyopt.interp import Array, Frame, MemRef, Trap, semantics, shapes
from pyopt.interp.array import check_same_shape, format_sizes
from pyopt.ir import TensorType

Access = iree_tensor_ext.DispatchTensorLoadOp | iree_tensor_ext.DispatchTensorStoreOp


def _slice(op: Access, tile: TensorType, frame: Frame) -> MemRef:
    """Without the dimensions of size 1 that the tile leaves out."""
    whole, bound = frame.memref(op.binding), op.binding.type.bound_type
    if isinstance(bound, TensorType):
        check_same_shape(whole.shape, frame.ints(all_sizes(bound, op.binding_dims)), "the tensor and its declaration")
    if not op.sizes:
        return whole
    if len(op.sizes) != len(whole.shape):
        raise Trap(f"the slice has {len(op.sizes)} dimensions, but the tensor is {format_sizes(whole.shape)}")
    part = whole.subview(frame.ints(op.offsets), frame.ints(op.sizes), frame.ints(op.strides))
    dropped = dropped_dims(shape_of(op.sizes), tile.shape) or ()
    return part.select_dims([dim for dim in range(len(op.sizes)) if dim not in dropped])


@semantics
def load(op: iree_tensor_ext.DispatchTensorLoadOp, frame: Frame) -> Array:
    part = _slice(op, op.result.type, frame)
    shapes.check_type(part.shape, op.result.type)
    frame.reserve(part.shape, op.result.type.element)
    return part.read()


@semantics(tensors="read")
def store(op: iree_tensor_ext.DispatchTensorStoreOp, frame: Frame) -> None:
    if op.binding.type.access == "readonly":
        raise Trap("the tensor is readonly")
    _slice(op, op.value.type, frame).write(frame[op.value])


@semantics
def one_workgroup(op: iree_tensor_ext.WorkgroupCountFromSliceOp, frame: Frame) -> list[Array]:
    return [Array.index(1)] * 3


@semantics(lanes="together")
def pass_on(op: iree_tensor_ext.WorkloadOrdinalOp | iree_tensor_ext.SplitReductionModifierOp, frame: Frame) -> object:
    return frame.all(op.operands[: len(op.results)])
