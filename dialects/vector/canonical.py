"""What `--canonicalize` does to vector ops: it folds constants, and shortens chains of ops that only move elements."""

from __future__ import annotations

from itertools import zip_longest
from math import prod

from pyopt import ir
from pyopt.decl import Size, constant_int, constant_of
from pyopt.dialects import arith, vector
from pyopt.dialects.vector import forwarding
from pyopt.dialects.vector.shapes import extents
from pyopt.ir import DenseElementsAttr, Operation, Type, Value, VectorType
from pyopt.ir.dense import ScalarAttr, element_size
from pyopt.rewrite import Rewriter

_MOST_FOLDED_ELEMENTS = 256
"""Folding an insert copies its constant, so a long chain of inserts into a large one is left alone."""
_MOST_INSERTS_SKIPPED = 64

Rearranging = (
    vector.BroadcastOp | vector.ShapeCastOp | vector.TransposeOp | vector.ExtractOp | vector.ExtractStridedSliceOp
)


def _has_layout(*ops: Operation) -> bool:
    """Attributes such as `layout_result_0` count dimensions, and would be wrong or lost on a merged op."""
    return any(op.attributes.items for op in ops)


def _replace_keeping_attributes(op: Operation, new: Operation, rewriter: Rewriter) -> None:
    new.attributes = op.attributes
    rewriter.replace_with(op, new)


def _replace_by_constant(op: Operation, value: ir.Attribute, rewriter: Rewriter) -> None:
    _replace_keeping_attributes(op, arith.ConstantOp(value=value), rewriter)


def _filled(type: Type, scalar: ScalarAttr) -> ir.Attribute:
    return DenseElementsAttr.of(type, [scalar]) if isinstance(type, VectorType) else scalar


def _splat_of(value: Value) -> ScalarAttr | None:
    constant = constant_of(value)
    if isinstance(constant, DenseElementsAttr):
        return constant.splat_value
    return constant if isinstance(constant, ScalarAttr) else None


def _static(position: tuple[Size, ...]) -> tuple[int, ...] | None:
    numbers = tuple(index for index in position if isinstance(index, int) and index != vector.POISON_INDEX)
    return numbers if len(numbers) == len(position) else None


def _row_major_start(position: tuple[int, ...], type: VectorType) -> int:
    return sum(index * prod(type.shape[dim + 1 :]) for dim, index in enumerate(position))


def _is_exact(op: vector.ExtractOp | vector.InsertOp) -> bool:
    """The verifiers also allow a part whose type is not quite that of its place."""
    whole, part = (op.source, op.result) if isinstance(op, vector.ExtractOp) else (op.dest, op.value)
    return part.type is vector.extracted_type(whole.type, len(op.position))


def drop_identity(op: Rearranging | vector.BitCastOp, rewriter: Rewriter) -> None:
    reorders = isinstance(op, vector.TransposeOp) and list(op.permutation) != sorted(op.permutation)
    indexes = isinstance(op, vector.ExtractOp) and op.position
    if op.source.type is op.result.type and not reorders and not indexes:
        rewriter.replace(op, [op.source])


def rearrange_splat(op: Rearranging, rewriter: Rewriter) -> None:
    """However the elements of a splat are moved or picked, they are a splat again."""
    origin = op.source.producer
    if (scalar := _splat_of(op.source)) is not None:
        _replace_by_constant(op, _filled(op.result.type, scalar), rewriter)
    elif isinstance(origin, vector.BroadcastOp) and not isinstance(origin.source.type, VectorType):
        if not isinstance(op.result.type, VectorType):
            rewriter.replace(op, [origin.source])
        else:
            splat = vector.BroadcastOp(source=origin.source, result=op.result.type)
            _replace_keeping_attributes(op, splat, rewriter)


def merge_casts(op: vector.BroadcastOp | vector.ShapeCastOp | vector.BitCastOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if origin is not None and origin is not op and type(origin) is type(op) and not _has_layout(op, origin):
        rewriter.set_operand(op, 0, origin.operands[0])


def merge_transposes(op: vector.TransposeOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if isinstance(origin, vector.TransposeOp) and origin is not op and not _has_layout(op, origin):
        rewriter.update(op, source=origin.source, permutation=tuple(origin.permutation[dim] for dim in op.permutation))


def reshape_constant(op: vector.ShapeCastOp, rewriter: Rewriter) -> None:
    if isinstance(constant := constant_of(op.source), DenseElementsAttr):
        _replace_by_constant(op, DenseElementsAttr(op.result.type, constant.data), rewriter)


def make_position_static(op: vector.ExtractOp | vector.InsertOp, rewriter: Rewriter) -> None:
    shape = (op.source if isinstance(op, vector.ExtractOp) else op.dest).type.shape
    position = tuple(
        known if (known := constant_int(index)) is not None and 0 <= known < size else index
        for index, size in zip(op.position, shape, strict=False)
    )
    if position != op.position:
        rewriter.update(op, position=position)


def extract_known_elements(op: vector.ExtractOp, rewriter: Rewriter) -> None:
    position, origin, result = _static(op.position), op.source.producer, op.result.type
    if position is None or not _is_exact(op):
        return
    start = _row_major_start(position, op.source.type)
    if isinstance(constant := constant_of(op.source), DenseElementsAttr) and not constant.is_splat:
        if not isinstance(result, VectorType):
            _replace_by_constant(op, constant.value_at(start), rewriter)
        else:
            size = element_size(result.element)
            part = constant.data[start * size : (start + prod(result.shape)) * size]
            _replace_by_constant(op, DenseElementsAttr(result, part), rewriter)
    elif isinstance(origin, vector.FromElementsOp) and not isinstance(result, VectorType):
        rewriter.replace(op, [origin.operands[start]])
    elif isinstance(origin, vector.StepOp) and position:
        _replace_by_constant(op, ir.IntegerAttr(start, ir.index), rewriter)


def _extract_from(op: vector.ExtractOp, source: Value, position: tuple[Size, ...], rewriter: Rewriter) -> None:
    if not position and source.type is op.result.type:
        rewriter.replace(op, [source])
    else:
        rewriter.update(op, source=source, position=position)


def extract_from_origin(op: vector.ExtractOp, rewriter: Rewriter) -> None:
    """Read the element where it came from. The number of ops between the two shrinks."""
    origin, position = op.source.producer, op.position
    if origin is None or origin is op or _has_layout(op, origin) or not _is_exact(op):
        return
    if isinstance(origin, vector.ExtractOp) and _is_exact(origin):
        _extract_from(op, origin.source, origin.position + position, rewriter)
        return
    if (known := _static(position)) is None or not isinstance(origin, vector.BroadcastOp | vector.TransposeOp):
        return
    source, count = origin.source.type, len(known)
    if isinstance(origin, vector.TransposeOp):
        if list(origin.permutation[count:]) == list(range(count, len(origin.permutation))):
            _extract_from(op, origin.source, tuple(known[origin.permutation.index(d)] for d in range(count)), rewriter)
    elif isinstance(source, VectorType):
        added = origin.result.type.rank - source.rank
        if added <= count and extents(source)[count - added :] == extents(op.result.type):
            inner = tuple(index % size for index, size in zip(known[added:], source.shape, strict=False))
            _extract_from(op, origin.source, inner, rewriter)


def extract_inserted(op: vector.ExtractOp, rewriter: Rewriter) -> None:
    """Look through inserts at other positions, for the one that wrote what is read or for the start of the chain."""
    wanted, source = _static(op.position), op.source
    if not wanted or not _is_exact(op) or _has_layout(op):
        return
    for _ in range(_MOST_INSERTS_SKIPPED):
        insert = source.producer
        if not isinstance(insert, vector.InsertOp):
            if source is not op.source:
                rewriter.update(op, source=source)
            return
        written = _static(insert.position)
        if written is None or not _is_exact(insert):
            return
        if written == wanted[: len(written)]:
            _extract_from(op, insert.value, wanted[len(written) :], rewriter)
            return
        if wanted == written[: len(wanted)]:
            return
        source = insert.dest


def simplify_insert(op: vector.InsertOp, rewriter: Rewriter) -> None:
    origin, position, type = op.value.producer, _static(op.position), op.dest.type
    value, dest = constant_of(op.value), constant_of(op.dest)
    if op.value.type is type:
        rewriter.replace(op, [op.value])
    elif position is None or not _is_exact(op):
        return
    elif isinstance(origin, vector.ExtractOp) and origin.source is op.dest and origin.position == position:
        rewriter.replace(op, [op.dest])
    elif isinstance(dest, DenseElementsAttr) and not type.scalable and prod(type.shape) <= _MOST_FOLDED_ELEMENTS:
        if isinstance(value, ScalarAttr):
            value = DenseElementsAttr.of(VectorType((), type.element), [value])
        if isinstance(value, DenseElementsAttr):
            part, whole = _all_bytes(value), _all_bytes(dest)
            start = _row_major_start(position, type) * element_size(type.element)
            _replace_by_constant(
                op, DenseElementsAttr(type, whole[:start] + part + whole[start + len(part) :]), rewriter
            )


def _all_bytes(constant: DenseElementsAttr) -> bytes:
    return constant.data * (prod(constant.type.static_shape) if constant.is_splat else 1)


def simplify_slice(op: vector.ExtractStridedSliceOp, rewriter: Rewriter) -> None:
    origin, shape = op.source.producer, op.result.type.shape
    if origin is None or origin is op or _has_layout(op, origin):
        return
    offsets = op.offsets + (0,) * (len(shape) - len(op.offsets))
    if isinstance(origin, vector.ExtractStridedSliceOp):
        count = max(len(op.offsets), len(origin.offsets))
        summed = tuple(map(sum, zip_longest(op.offsets, origin.offsets, fillvalue=0)))
        rewriter.update(op, source=origin.source, offsets=summed, sizes=shape[:count], strides=(1,) * count)
    elif isinstance(origin, vector.InsertStridedSliceOp) and (origin.value.type, origin.offsets) == (
        op.result.type,
        offsets,
    ):
        rewriter.replace(op, [origin.value])


def drop_whole_insert(op: vector.InsertStridedSliceOp, rewriter: Rewriter) -> None:
    if op.value.type is op.dest.type:
        rewriter.replace(op, [op.value])


def simplify_from_elements(op: vector.FromElementsOp, rewriter: Rewriter) -> None:
    elements, type = op.elements, op.result.type
    origin = elements[0].producer
    scalars = [constant for constant in map(constant_of, elements) if isinstance(constant, ScalarAttr)]
    if len(scalars) == len(elements):
        _replace_by_constant(op, DenseElementsAttr.of(type, scalars), rewriter)
    elif isinstance(origin, vector.ToElementsOp) and origin.results == elements and origin.source.type is type:
        rewriter.replace(op, [origin.source])
    elif len(set(elements)) == 1:
        _replace_keeping_attributes(op, vector.BroadcastOp(source=elements[0], result=type), rewriter)


def undo_from_elements(op: vector.ToElementsOp, rewriter: Rewriter) -> None:
    if isinstance(origin := op.source.producer, vector.FromElementsOp):
        rewriter.replace(op, origin.elements)


def make_mask_constant(op: vector.CreateMaskOp, rewriter: Rewriter) -> None:
    type, bounds = op.result.type, [bound for bound in map(constant_int, op.bounds) if bound is not None]
    if len(bounds) == len(op.bounds) and not type.scalable:
        sizes = tuple(
            min(bound, size) * (min(bounds) > 0) for bound, size in zip(bounds, type.shape or (1,), strict=True)
        )
        _replace_keeping_attributes(op, vector.ConstantMaskOp(mask_dim_sizes=sizes, result=type), rewriter)


def fold_uniform_mask(op: vector.ConstantMaskOp, rewriter: Rewriter) -> None:
    sizes, type = op.mask_dim_sizes, op.result.type
    if not any(sizes) or sizes == (type.shape or (1,)):
        _replace_by_constant(op, _filled(type, ir.TRUE if any(sizes) else ir.FALSE), rewriter)


PATTERNS = [
    drop_identity,
    rearrange_splat,
    merge_casts,
    merge_transposes,
    reshape_constant,
    make_position_static,
    extract_known_elements,
    extract_from_origin,
    extract_inserted,
    simplify_insert,
    simplify_slice,
    drop_whole_insert,
    simplify_from_elements,
    undo_from_elements,
    make_mask_constant,
    fold_uniform_mask,
    *forwarding.PATTERNS,
]
