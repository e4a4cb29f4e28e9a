"""The clean-ups of ops that read or write a window of a vector. A read moves to where its elements came from."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from pyopt import ir
from pyopt.decl import Size, constant_int, constant_of
from pyopt.dialects import vector
from pyopt.dialects.arith.folding import picked, row_major_strides, strided_positions
from pyopt.dialects.ub.canonical import replace_by_poison
from pyopt.dialects.vector.canonical.common import (
    MOST_FOLDED_ELEMENTS,
    has_layout,
    have_same_count,
    is_poison,
    repeated_by,
    replace_by_broadcast,
    replace_by_constant,
    replace_keeping_attributes,
)
from pyopt.dialects.vector.shapes import Extent, extents
from pyopt.ir import DenseElementsAttr, Value, VectorType
from pyopt.ir.dense import ScalarAttr, element_size
from pyopt.rewrite import Rewriter

_MOST_INSERTS_SKIPPED = 64
_BEYOND_ANY_INDEX = 2**63

Read = vector.ExtractOp | vector.ExtractStridedSliceOp
Write = vector.InsertOp | vector.InsertStridedSliceOp


class Window(NamedTuple):
    """Each list has an entry for each dimension of the whole."""

    offsets: tuple[int, ...]
    sizes: tuple[int, ...]

    def _pairs(self, other: Window) -> zip[tuple[int, int, int, int]]:
        return zip(self.offsets, self.sizes, other.offsets, other.sizes, strict=True)

    def contains(self, other: Window) -> bool:
        return all(at <= start and start + length <= at + size for at, size, start, length in self._pairs(other))

    def meets(self, other: Window) -> bool:
        return all(at < start + length and start < at + size for at, size, start, length in self._pairs(other))

    def positions(self, whole: VectorType) -> list[int]:
        """Of its elements, in the row-major order of a vector of fixed length."""
        return strided_positions(self.sizes, row_major_strides(whole.shape), self.start(whole))

    def start(self, whole: VectorType) -> int:
        return sum(at * stride for at, stride in zip(self.offsets, row_major_strides(whole.shape), strict=True))


def indices_of(position: int, whole: VectorType) -> tuple[int, ...]:
    """Of the element at a row-major position."""
    pairs = zip(row_major_strides(whole.shape), whole.shape, strict=True)
    return tuple(position // stride % size for stride, size in pairs)


def _is_exact(op: vector.ExtractOp | vector.InsertOp) -> bool:
    """The verifiers also allow a part whose type is not quite that of its place."""
    whole, part = (op.source, op.result) if isinstance(op, vector.ExtractOp) else (op.dest, op.value)
    return part.type is vector.extracted_type(whole.type, len(op.position))


def window_of(op: Read | Write) -> Window | None:
    """None if its place is known only at run time."""
    whole, part = (op.source, op.result) if isinstance(op, Read) else (op.dest, op.value)
    if isinstance(op, vector.ExtractOp | vector.InsertOp):
        offsets = tuple(index for index in op.position if isinstance(index, int) and index != vector.POISON_INDEX)
        if len(offsets) < len(op.position) or not _is_exact(op):
            return None
    else:
        offsets = op.offsets
    sizes = tuple(_BEYOND_ANY_INDEX if each.is_scalable else each.size for each in extents(part.type))
    rank = whole.type.rank
    return Window(offsets + (0,) * (rank - len(offsets)), (1,) * (rank - len(sizes)) + sizes)


def _extract_from(op: vector.ExtractOp, source: Value, position: Sequence[Size], rewriter: Rewriter) -> None:
    if not position and source.type is op.result.type:
        rewriter.replace(op, [source])
    else:
        rewriter.update(op, source=source, position=tuple(position))


def _read_from(op: Read, source: Value, offsets: Sequence[int], rewriter: Rewriter) -> None:
    """Read the same elements from `source`, if one op can. They lie inside it, at the last of these `offsets`."""
    have, want = extents(source.type), extents(op.result.type)
    offsets, indexed = offsets[len(offsets) - len(have) :], len(have) - len(want)
    if indexed <= 0 and want[-indexed:] == have:
        replace_by_broadcast(op, source, rewriter)
    elif isinstance(op, vector.ExtractOp):
        if indexed > 0 and have[indexed:] == want:
            _extract_from(op, source, offsets[:indexed], rewriter)
    elif not indexed:
        sizes = op.result.type.shape
        rewriter.update(op, source=source, offsets=tuple(offsets), sizes=sizes, strides=(1,) * len(sizes))


def make_position_static(op: vector.ExtractOp | vector.InsertOp, rewriter: Rewriter) -> None:
    shape = (op.source if isinstance(op, vector.ExtractOp) else op.dest).type.shape
    numbers = list(map(constant_int, op.position))
    position = tuple(
        known if known is not None and 0 <= known < size else index
        for index, known, size in zip(op.position, numbers, shape, strict=False)
    )
    if vector.POISON_INDEX in numbers and not has_layout(op):
        replace_by_poison(op, rewriter)
    elif position != op.position:
        rewriter.update(op, position=position)


def read_known_elements(op: Read, rewriter: Rewriter) -> None:
    constant, origin, whole, type = constant_of(op.source), op.source.producer, op.source.type, op.result.type
    is_known = isinstance(constant, DenseElementsAttr) or isinstance(origin, vector.FromElementsOp | vector.StepOp)
    if not is_known or (window := window_of(op)) is None or _BEYOND_ANY_INDEX in window.sizes:
        return
    if isinstance(constant, DenseElementsAttr):
        value = (
            picked(constant, window.positions(whole), type)
            if isinstance(type, VectorType)
            else constant.value_at(window.start(whole))
        )
        replace_by_constant(op, value, rewriter)
    elif isinstance(origin, vector.FromElementsOp):
        elements = [origin.operands[position] for position in window.positions(whole)]
        if isinstance(type, VectorType):
            replace_keeping_attributes(op, vector.FromElementsOp(elements=elements, result=type), rewriter)
        else:
            rewriter.replace(op, elements)
    elif type is ir.index:
        replace_by_constant(op, ir.IntegerAttr(window.start(whole), ir.index), rewriter)


def read_through_reads(op: Read, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if not isinstance(origin, Read) or origin is op or has_layout(op, origin):
        return
    if isinstance(op, vector.ExtractOp) and isinstance(origin, vector.ExtractOp):
        if _is_exact(op) and _is_exact(origin):
            _extract_from(op, origin.source, origin.position + op.position, rewriter)
    elif isinstance(origin, vector.ExtractStridedSliceOp) and (inner := window_of(op)) and (outer := window_of(origin)):
        _read_from(op, origin.source, [a + b for a, b in zip(inner.offsets, outer.offsets, strict=True)], rewriter)


def extract_just_inserted(op: vector.ExtractOp, rewriter: Rewriter) -> None:
    """The position need not be known."""
    insert = op.source.producer
    if not isinstance(insert, vector.InsertOp) or has_layout(op) or not _is_exact(op) or not _is_exact(insert):
        return
    if op.position[: (count := len(insert.position))] == insert.position:
        _extract_from(op, insert.value, op.position[count:], rewriter)


def read_through_writes(op: Read, rewriter: Rewriter) -> None:
    """Look past inserts at other places, for the one that wrote what is read or for the start of the chain."""
    source = op.source
    if not isinstance(source.producer, Write) or has_layout(op) or (wanted := window_of(op)) is None:
        return
    for _ in range(_MOST_INSERTS_SKIPPED):
        write = source.producer
        if not isinstance(write, Write):
            rewriter.update(op, source=source)
            return
        if (written := window_of(write)) is None:
            return
        if written.meets(wanted):
            if written.contains(wanted):
                offsets = [a - b for a, b in zip(wanted.offsets, written.offsets, strict=True)]
                _read_from(op, write.value, offsets, rewriter)
            return
        source = write.dest


def _before_broadcast(value: Value) -> Value | None:
    """A shape_cast that only adds leading dimensions of size 1 counts as one."""
    origin = value.producer
    if isinstance(origin, vector.ShapeCastOp):
        have, want = extents(origin.source.type), extents(origin.result.type)
        if want != [Extent(1)] * (len(want) - len(have)) + have:
            return None
    is_plain = isinstance(origin, vector.BroadcastOp | vector.ShapeCastOp) and not has_layout(origin)
    return origin.operands[0] if origin and is_plain else None


def extract_before_broadcast(op: vector.ExtractOp, rewriter: Rewriter) -> None:
    source = _before_broadcast(op.source)
    if source is None or source is op.source or has_layout(op) or not _is_exact(op):
        return
    have, want = extents(source.type), extents(op.result.type)
    indexed = len(have) - len(want)
    if indexed <= 0 and want:
        replace_by_broadcast(op, source, rewriter)
    elif have[indexed:] == want:
        pairs = zip(op.position[len(op.position) - indexed :], have, strict=False)
        _extract_from(op, source, [0 if extent == Extent(1) else index for index, extent in pairs], rewriter)


def slice_before_broadcast(op: vector.ExtractStridedSliceOp, rewriter: Rewriter) -> None:
    origin = op.source.producer
    if not isinstance(origin, vector.BroadcastOp) or has_layout(op, origin) or (window := window_of(op)) is None:
        return
    source = origin.source
    if isinstance(type := source.type, VectorType) and type.rank:
        ends = zip(type.shape, window.offsets[-type.rank :], op.result.type.shape[-type.rank :], strict=True)
        offsets, sizes = zip(*((0, 1) if have == 1 else (at, size) for have, at, size in ends), strict=True)
        if sizes != type.shape:
            part = vector.ExtractStridedSliceOp(
                source=source, offsets=offsets, sizes=sizes, strides=(1,) * type.rank, result=type.with_shape(sizes)
            )
            source = rewriter.insert(part).result
    replace_by_broadcast(op, source, rewriter)


def extract_before_moves(op: vector.ExtractOp, rewriter: Rewriter) -> None:
    """Before a transpose, a shape_cast or a shuffle that keeps the extracted part in one piece."""
    origin, count, want = op.source.producer, len(op.position), extents(op.result.type)
    if not isinstance(origin, vector.TransposeOp | vector.ShapeCastOp | vector.ShuffleOp) or has_layout(op, origin):
        return
    if (window := window_of(op)) is None:
        return
    if isinstance(origin, vector.TransposeOp):
        if list(origin.permutation[count:]) == list(range(count, len(origin.permutation))):
            _extract_from(op, origin.source, [op.position[origin.permutation.index(d)] for d in range(count)], rewriter)
    elif isinstance(origin, vector.ShuffleOp):
        if count and origin.v1.type.rank and (row := origin.mask[window.offsets[0]]) != vector.POISON_INDEX:
            rows = origin.v1.type.shape[0]
            source, row = (origin.v1, row) if row < rows else (origin.v2, row - rows)
            _extract_from(op, source, [row, *op.position[1:]], rewriter)
    elif want and have_same_count(op.source.type, op.result.type):
        rewriter.replace_with(op, vector.ShapeCastOp(source=origin.source, result=op.result.type))
    elif not (whole := origin.source.type).scalable and extents(whole)[(indexed := whole.rank - len(want)) :] == want:
        _extract_from(op, origin.source, indices_of(window.start(op.source.type), whole)[:indexed], rewriter)


def extract_instead_of_slicing(op: vector.ShapeCastOp, rewriter: Rewriter) -> None:
    """A slice that then loses its leading dimensions of size 1."""
    origin, want = op.source.producer, extents(op.result.type)
    if (
        not isinstance(origin, vector.ExtractStridedSliceOp)
        or has_layout(op, origin)
        or not (window := window_of(origin))
    ):
        return
    indexed = op.source.type.rank - len(want)
    if want and indexed > 0 and extents(origin.source.type)[indexed:] == want == extents(op.source.type)[indexed:]:
        position = window.offsets[:indexed]
        rewriter.replace_with(op, vector.ExtractOp(source=origin.source, position=position, result=op.result.type))


def _has_same_place(op: Write, other: Read | Write) -> bool:
    if isinstance(op, vector.InsertOp) and isinstance(other, vector.ExtractOp | vector.InsertOp):
        return op.position == other.position and _is_exact(op) and _is_exact(other)
    return (window := window_of(op)) is not None and window == window_of(other)


def drop_idle_write(op: Write, rewriter: Rewriter) -> None:
    """One that writes what is there already, or that leaves nothing of its destination."""
    read, number = op.value.producer, repeated_by(op.value)
    if (
        (isinstance(read, Read) and read.source is op.dest and _has_same_place(op, read))
        or (number is not None and number is repeated_by(op.dest))
        or (is_poison(op.value) and is_poison(op.dest))
    ):
        rewriter.replace(op, [op.dest])
    elif op.value.type is op.dest.type:
        rewriter.replace(op, [op.value])
    elif have_same_count(op.value.type, op.dest.type) and window_of(op) and not has_layout(op):
        replace_by_broadcast(op, op.value, rewriter)


def skip_overwritten(op: Write, rewriter: Rewriter) -> None:
    earlier = op.dest.producer
    if isinstance(earlier, Write) and earlier is not op:
        ours, theirs = window_of(op), window_of(earlier)
        if ours.contains(theirs) if ours and theirs else _has_same_place(op, earlier):
            rewriter.update(op, dest=earlier.dest)


def write_into_constant(op: Write, rewriter: Rewriter) -> None:
    value, dest, type = constant_of(op.value), constant_of(op.dest), op.dest.type
    if not isinstance(dest, DenseElementsAttr) or type.scalable or prod(type.shape) > MOST_FOLDED_ELEMENTS:
        return
    if isinstance(value, ScalarAttr):
        value = DenseElementsAttr.of(VectorType((), type.element), [value])
    if isinstance(value, DenseElementsAttr) and (window := window_of(op)):
        size, part, whole = element_size(type.element), _all_bytes(value), bytearray(_all_bytes(dest))
        for at, position in enumerate(window.positions(type)):
            whole[position * size : (position + 1) * size] = part[at * size : (at + 1) * size]
        replace_by_constant(op, DenseElementsAttr(type, bytes(whole)), rewriter)


def _all_bytes(constant: DenseElementsAttr) -> bytes:
    return constant.data * (prod(constant.type.static_shape) if constant.is_splat else 1)


PATTERNS = [
    make_position_static,
    read_known_elements,
    read_through_reads,
    extract_just_inserted,
    read_through_writes,
    extract_before_broadcast,
    slice_before_broadcast,
    extract_before_moves,
    extract_instead_of_slicing,
    drop_idle_write,
    skip_overwritten,
    write_into_constant,
]
