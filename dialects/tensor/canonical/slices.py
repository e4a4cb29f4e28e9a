"""The clean-ups of ops that take a box out of a tensor, put one in, or add to its sides."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.sizes import have_one_size
from pyopt.decl.slices import out_of_bounds, shape_of, with_constants
from pyopt.diagnostics import Decline, Invalid
from pyopt.dialects import tensor
from pyopt.dialects.tensor import build
from pyopt.dialects.tensor.build import before_cast, merged_shape
from pyopt.dialects.tensor.canonical.common import finish, known_sizes, replace_casting, shape_after_cast
from pyopt.rewrite import Rewriter


def make_slice_static(op: tensor.SliceOp, rewriter: Rewriter) -> None:
    """Constants, and what casts on either side say, go into the box and the types."""
    is_extract, is_parallel = isinstance(op, tensor.ExtractSliceOp), isinstance(op, tensor.ParallelInsertSliceOp)
    whole = op.whole if is_parallel else before_cast(op.whole)
    part_shape = shape_after_cast(op) if is_extract else before_cast(op.part).type.shape
    if len(op.operands) == 2 - is_extract and whole is op.whole and part_shape == op.part.type.shape:
        return None  # The box has no values, and there are no casts.
    stated = dict(zip(op.kept_dims, part_shape, strict=True))
    offsets, strides = with_constants(op.offsets), with_constants(op.strides, least=1)
    sizes = known_sizes(op.sizes, tuple(map(stated.get, range(whole.type.rank))))
    if (whole, offsets, sizes, strides) == (op.whole, op.offsets, op.sizes, op.strides):
        return None
    if out_of_bounds(whole.type.shape, offsets, sizes, strides):
        return None
    if is_extract:
        return finish(op, build.extract_slice(rewriter, whole, offsets, sizes, strides, op.dropped_dims), rewriter)
    if is_parallel:
        rewriter.set_before(op.block.parent_op or op)
    type = op.part.type.with_shape(shape_of(sizes[dim] for dim in op.kept_dims))
    part = build.cast(rewriter, before_cast(op.part), type)
    if is_parallel:
        return rewriter.update(op, source=part, offsets=offsets, sizes=sizes, strides=strides)
    return finish(op, build.insert_slice(rewriter, part, whole, offsets, sizes, strides), rewriter)


def drop_whole_slice(op: tensor.ExtractSliceOp | tensor.InsertSliceOp, rewriter: Rewriter) -> None:
    """The fold sees only static sizes; this also knows a `tensor.dim` of the whole."""
    if op.whole.type is not op.part.type or op.whole.type.is_static:
        return
    for dim, (offset, size, stride) in enumerate(zip(op.offsets, op.sizes, op.strides, strict=True)):
        if (offset, stride) != (0, 1) or not have_one_size(size, (op.whole, dim)):
            return
    rewriter.replace(op, [op.source])


def skip_overwritten_insert(op: tensor.InsertSliceOp, rewriter: Rewriter) -> None:
    earlier = op.dest.producer
    if isinstance(earlier, tensor.InsertSliceOp) and earlier is not op and op.has_box_of(earlier):
        rewriter.update(op, dest=earlier.dest)


def make_pad_static(op: tensor.PadOp, rewriter: Rewriter) -> None:
    source, low, high = before_cast(op.source), with_constants(op.low), with_constants(op.high)
    keeps_shape = source.type.is_static and source.type.shape == op.result.type.shape
    if not op.nofold and (keeps_shape or not any(map(op.pads, range(source.type.rank)))):
        if ir.shapes_compatible(source.type.shape, op.result.type.shape):
            replace_casting(op, source, rewriter)
        return
    computed, stated = tensor.padded_shape(source.type.shape, low, high), shape_after_cast(op)
    if not ir.shapes_compatible(computed, stated) or any(size and size < 0 for size in computed):
        return
    type = op.result.type.with_shape(merged_shape(computed, stated))
    if (source, low, high, type) != (op.source, op.low, op.high, op.result.type):
        body = ir.clone_region(op.regions[0])
        new = tensor.PadOp(source=source, low=low, high=high, nofold=op.nofold, body=body, result=type)
        finish(op, rewriter.insert(new).result, rewriter)


def join_pads(op: tensor.PadOp, rewriter: Rewriter) -> None:
    first, value = op.source.producer, op.padding_value
    if not isinstance(first, tensor.PadOp) or first is op or op.nofold or first.nofold:
        return
    if value is None or value is not first.padding_value:
        return
    from pyopt.dialects.affine.build import add  # most files never need it, and it takes time to import

    low, high = (
        [add(rewriter, a, b) for a, b in zip(*sides, strict=True)]
        for sides in ((first.low, op.low), (first.high, op.high))
    )
    shape = merged_shape(tensor.padded_shape(first.source.type.shape, low, high), op.result.type.shape)
    if not ir.shapes_compatible(shape, op.result.type.shape):
        raise Decline("its paddings contradict its type")
    finish(op, build.pad(rewriter, first.source, low, high, value, shape), rewriter)


def make_concat_static(op: tensor.ConcatOp, rewriter: Rewriter) -> None:
    """Inputs that add nothing go too."""
    inputs = [before_cast(input) for input in op.inputs]
    inputs = [input for input in inputs if input.type.shape[op.dim] != 0] or inputs[:1]
    try:
        shape = tensor.concat_shape([input.type.shape for input in inputs], op.dim)
    except Invalid:
        return
    stated = op.result.type.shape
    if not ir.shapes_compatible(shape, stated):
        return
    type = op.result.type.with_shape(merged_shape(shape, stated))
    if len(inputs) == 1:
        replace_casting(op, inputs[0], rewriter)
    elif (inputs, type) != (op.operands, op.result.type):
        finish(op, rewriter.insert(tensor.ConcatOp(dim=op.dim, inputs=inputs, result=type)).result, rewriter)


PATTERNS = [
    make_slice_static,
    drop_whole_slice,
    skip_overwritten_insert,
    make_pad_static,
    join_pads,
    make_concat_static,
]
