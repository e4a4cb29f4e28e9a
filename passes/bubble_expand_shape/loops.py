"""Which ops can be split, along which loops, and why the others cannot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import linalg, tensor
from pyopt.index.affine import AffineMap
from pyopt.ir import Operation, TensorType, Type

DimLoops = tuple[int | None, ...]
"""For each dimension of a tensor, its loop; None if the dimension is fixed."""


class Loops(NamedTuple):
    operands: Sequence[DimLoops]
    """For the leading operands. Any others are scalars."""
    results: Sequence[DimLoops]


def is_plain(type: Type) -> bool:
    """Whether a tensor's elements can be counted off in row-major order."""
    return isinstance(type, TensorType) and type.encoding is None and 0 not in type.shape


def loops_of(op: Operation) -> Loops | str:
    """The loops of an op that could be split; otherwise the reason to give, which is empty for most ops."""
    loops = _loops_by_kind(op)
    if isinstance(loops, str):
        return loops
    is_dynamic: dict[int, bool] = {}
    for value, dims in (*zip(op.operands, loops.operands, strict=False), *zip(op.results, loops.results, strict=True)):
        if not isinstance(value.type, TensorType):
            continue
        if not is_plain(value.type):
            return ""
        for loop, size in zip(dims, value.type.shape, strict=True):
            if loop is not None and is_dynamic.setdefault(loop, size is None) != (size is None):
                return "static and dynamic: a size is in the type of one operand and not of another"
    return loops


def _loops_by_kind(op: Operation) -> Loops | str:
    match op:
        case linalg.GenericOp() if op.results:
            maps, count = op.indexing_maps, len(op.inputs)
            for position, (operand, map) in enumerate(zip(op.operands, maps, strict=True)):
                if not map.is_projected_permutation() and not (position < count and _has_unit_zeros(map, operand.type)):
                    return f"indexing map: {map} does not list distinct loops"
            dims = [map.dim_positions for map in maps]
            return Loops(dims, dims[count:])
        case linalg.StructuredOp() if op.results:
            return f"named op: --linalg-generalize-named-ops makes {op.name} a generic"
        case tensor.ExtractSliceOp():
            sizes = enumerate(op.sizes)
            whole = tuple(dim if isinstance(size, int) and op.takes_all_of(dim) else None for dim, size in sizes)
            return Loops([whole], [tuple(whole[dim] for dim in op.kept_dims)])
        case tensor.ConcatOp():
            shared = tuple(range(rank := op.result.type.rank))
            own = range(rank, rank + len(op.operands))
            return Loops([(*shared[: op.dim], loop, *shared[op.dim + 1 :]) for loop in own], [shared])
        case tensor.PadOp() if op.padding_value is not None:
            unpadded = tuple(None if op.pads(dim) else dim for dim in range(op.result.type.rank))
            return Loops([unpadded], [unpadded])
    return ""


def _has_unit_zeros(map: AffineMap, type: Type) -> bool:
    """Whether the map lists distinct loops, but for `0` on dimensions of size 1."""
    sizes = zip(map.dim_positions, linalg.operand_shape(type), strict=True)
    return map.is_projected_permutation(allow_zeros=True) and all(size == 1 for loop, size in sizes if loop is None)
