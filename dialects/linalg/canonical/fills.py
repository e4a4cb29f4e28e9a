"""The clean-ups of `linalg.fill`: it takes in the ops that leave its tensor full of the one number."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.aliases import are_disjoint
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Effect, Size, constant_int, constant_of, effects_of
from pyopt.decl.slices import out_of_bounds, with_constants
from pyopt.dialects import linalg, tensor
from pyopt.dialects.linalg.canonical.common import replace_casting
from pyopt.dialects.tensor import build as tensors
from pyopt.ir import Operation, Value
from pyopt.rewrite import Rewriter

_MOST_INSERTS_SKIPPED = 16


def move_fill_down(op: linalg.FillOp, rewriter: Rewriter) -> None:
    """A user that only reads or rearranges the filled tensor goes, or trades places with the fill."""
    for user in op.results[0].users if op.results else ():
        rewriter.set_before(user)
        rewriter.location = user.location
        if isinstance(user, tensor.ExtractOp):
            rewriter.replace(user, [op.value])
        elif (init := _init_in_place_of(user, op, rewriter)) is not None:
            filled = rewriter.insert(op.on_operands([op.value], [init]))
            replace_casting(user, filled.results, rewriter)


def _init_in_place_of(user: Operation, fill: linalg.FillOp, rewriter: Rewriter) -> Value | None:
    """If `user` gives a tensor that is full of the same value, a tensor of its shape."""
    filled, init = fill.results[0], fill.inits[0]
    if not user.operands or user.operands[0] is not filled or not user.results:
        return None
    match user:
        case tensor.GroupingOp():
            return rewriter.clone(user, {filled: init}).result
        case linalg.TransposeOp() | linalg.BroadcastOp() | linalg.CopyOp() if user.operands[1] is not filled:
            return user.operands[1] if ir.element_type(user.operands[1].type) is fill.value.type else None
        case linalg.PackOp() if user.padding_value is None or _is_same_number(user.padding_value, fill.value):
            return user.dest if user.dest is not filled else None
        case tensor.PadOp() if _pads_with(user, fill.value):
            type = user.result.type
            sizes = [_padded_size(user, dim, rewriter) if size is None else size for dim, size in enumerate(type.shape)]
            return tensors.empty(rewriter, sizes, type.element, type.encoding)
    return None


def _padded_size(pad: tensor.PadOp, dim: int, rewriter: Rewriter) -> Size:
    from pyopt.dialects.affine.build import add  # most files never need it, and it takes time to import

    size = add(rewriter, add(rewriter, tensors.size(rewriter, pad.source, dim), pad.low[dim]), pad.high[dim])
    return max(size, 0) if isinstance(size, int) else size  # a negative padding must not make an invalid type


def _is_same_number(first: Value, second: Value) -> bool:
    return first is second or (constant_of(first) or first) is constant_of(second)


def _pads_with(pad: tensor.PadOp, number: Value) -> bool:
    value = pad.padding_value
    return value is not None and _is_same_number(value, number) and not pad.nofold and effects_of(pad) is Effect.NONE


def join_concatenated(op: linalg.FillOp, rewriter: Rewriter) -> None:
    for user in op.results[0].users if op.results else ():
        if not isinstance(user, tensor.ConcatOp) or user.inputs[0].producer is not op:
            continue
        fills = [each.producer for each in user.inputs if isinstance(each.producer, linalg.FillOp)]
        if len(fills) == len(user.inputs) and all(_is_same_number(each.value, op.value) for each in fills):
            rewriter.set_before(user)
            init = rewriter.insert(user.like([each.inits[0] for each in fills], [user.result.type]))
            rewriter.replace_with(user, op.on_operands([op.value], init.results))


def insert_without_padding(op: linalg.FillOp, rewriter: Rewriter) -> None:
    """A border need not be written where the fill has put the same number."""
    filled, earlier = op.results[0] if op.results else None, list[tensor.InsertSliceOp]()
    while filled and len(filled.uses) == 1 and len(earlier) < _MOST_INSERTS_SKIPPED:
        insert, position = next(iter(filled.uses))
        if not isinstance(insert, tensor.InsertSliceOp) or position != 1:
            return
        pad = insert.source.producer
        if isinstance(pad, tensor.PadOp) and _pads_with(pad, op.value):
            bounds = ValueBounds()
            if all(are_disjoint(insert, each, bounds) for each in earlier):
                _insert_source_of(pad, insert, rewriter)
        earlier.append(insert)
        filled = insert.result


def _insert_source_of(pad: tensor.PadOp, insert: tensor.InsertSliceOp, rewriter: Rewriter) -> None:
    from pyopt.dialects.affine.build import add  # most files never need it, and it takes time to import

    if insert.dropped_dims or any(constant_int(stride) != 1 for stride in insert.strides):
        return
    known = [with_constants(entries) for entries in (insert.offsets, pad.low)]
    starts = [a + b if isinstance(a, int) and isinstance(b, int) else 0 for a, b in zip(*known, strict=True)]
    if out_of_bounds(insert.dest.type.shape, starts, [size or 0 for size in pad.source.type.shape], insert.strides):
        return
    rewriter.set_before(insert)
    offsets = [add(rewriter, *pair) for pair in zip(insert.offsets, pad.low, strict=True)]
    rewriter.update(insert, source=pad.source, offsets=offsets, sizes=tensors.sizes(rewriter, pad.source))


PATTERNS = [move_fill_down, join_concatenated, insert_without_padding]
