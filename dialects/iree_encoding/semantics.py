"""An encoding changes neither the shape nor the values."""

from __future__ import annotations

from pyopt.dialects import iree_encoding
from pyopt.interp import Array, Frame, semantics
from pyopt.interp.array import check_same_shape, check_static_sizes
from pyopt.validate.sizes import Ties, ties


@semantics
def set_encoding(op: iree_encoding.SetEncodingOp, frame: Frame) -> Array:
    check_static_sizes(frame[op.source].shape, op.result.type.shape)
    return frame[op.source]


@semantics
def unset_encoding(op: iree_encoding.UnsetEncodingOp, frame: Frame) -> Array:
    check_same_shape(frame[op.source].shape, frame.ints(op.result_sizes), "the source and the result")
    return frame[op.source]


@ties
def encoding_ties(op: iree_encoding.EncodingCast, sizes: Ties) -> None:
    sizes.same([op.source], op.results)
    if isinstance(op, iree_encoding.UnsetEncodingOp):
        sizes.sized(op.result, op.result_dims)
