"""Which ops are relayouts, and what each one does in terms of `pyopt.index.relayout`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from pyopt.decl import Size
from pyopt.dialects import linalg, tensor
from pyopt.dialects.linalg.build import only_permutes
from pyopt.index.affine import AffineExpr
from pyopt.index.relayout import Exprs, Relayout
from pyopt.ir import Operation, TensorType, Value


class Measure(Protocol):
    """Gives sizes as expressions, in which equal symbols are equal numbers."""

    def shape(self, tensor: Value) -> Exprs: ...

    def extent(self, size: Size) -> AffineExpr: ...


def _extents(sizes: Sequence[Size], measure: Measure) -> list[AffineExpr]:
    return list(map(measure.extent, sizes))


def permutation_of(op: linalg.StructuredOp) -> tuple[int, ...]:
    """For an op that only permutes: the dimension of its input that each one of its result is."""
    read, written = (map.dim_positions for map in op.indexing_maps)
    return tuple(map(read.index, written))


def is_transpose(op: Operation | None) -> bool:
    """Whether it is a `linalg.transpose`, or a generic that does the same."""
    if isinstance(op, linalg.GenericOp):
        return only_permutes(op) and op.indexing_maps[0] != op.indexing_maps[1]
    return isinstance(op, linalg.TransposeOp)


def _transpose(op: linalg.StructuredOp, start: Relayout, measure: Measure) -> Relayout:
    return start.permute(permutation_of(op))


def _expand(op: tensor.ExpandShapeOp, start: Relayout, measure: Measure) -> Relayout:
    if not op.reassociation:
        return start.merge([0] * op.result.type.rank)
    return start.split(map(len, op.reassociation), _extents(op.output_shape, measure))


def _collapse(op: tensor.CollapseShapeOp, start: Relayout, measure: Measure) -> Relayout:
    if not op.reassociation:
        return start.split([0] * op.src.type.rank, ())
    return start.merge(map(len, op.reassociation))


def _slice(op: tensor.ExtractSliceOp, start: Relayout, measure: Measure) -> Relayout:
    box = start.slice(*(_extents(each, measure) for each in (op.offsets, op.sizes, op.strides)))
    kept = op.kept_dims
    return box.split([int(dim in kept) for dim in range(len(box.shape))], [box.shape[dim] for dim in kept])


def _pad(op: tensor.PadOp, start: Relayout, measure: Measure) -> Relayout:
    low, high = _extents(op.low, measure), _extents(op.high, measure)
    return start.pad(low, [size + before + after for size, before, after in zip(start.shape, low, high, strict=True)])


def _tiles(op: linalg.PackingOp, measure: Measure) -> list[tuple[int, AffineExpr]]:
    return list(zip(op.inner_dims_pos, _extents(op.inner_tiles, measure), strict=True))


def _pack(op: linalg.PackOp, start: Relayout, measure: Measure) -> Relayout:
    return start.pack(op.outer_order, _tiles(op, measure), exact=op.padding_value is None)


def _unpack(op: linalg.UnPackOp, start: Relayout, measure: Measure) -> Relayout:
    return Relayout.of(measure.shape(op.dest)).pack(op.outer_order, _tiles(op, measure)).inverse()


_RULES: dict[type[Operation], Callable[[Any, Relayout, Measure], Relayout]] = {
    linalg.TransposeOp: _transpose,
    linalg.GenericOp: _transpose,
    linalg.PackOp: _pack,
    linalg.UnPackOp: _unpack,
    tensor.ExpandShapeOp: _expand,
    tensor.CollapseShapeOp: _collapse,
    tensor.ExtractSliceOp: _slice,
    tensor.PadOp: _pad,
}


def is_relayout(op: Operation | None) -> bool:
    """Whether `op` only moves the elements of its first operand into its one result. Encoded tensors do not count."""
    if op is None or type(op) not in _RULES or not op.results:
        return False
    types = op.operands[0].type, op.results[0].type
    if not all(isinstance(each, TensorType) and each.encoding is None for each in types):
        return False
    if isinstance(op, tensor.PadOp):
        return op.padding_value is not None
    return is_transpose(op) or not isinstance(op, linalg.GenericOp)


def relayout_of(op: Operation, measure: Measure) -> Relayout:
    """For an op that `is_relayout`."""
    return _RULES[type(op)](op, Relayout.of(measure.shape(op.operands[0])), measure)


def padding_of(op: Operation) -> Value | None:
    """The value of the elements that a relayout adds. It may be a constant inside the op."""
    return op.padding_value if isinstance(op, tensor.PadOp | linalg.PackOp) else None
