"""Matrices in shared memory: each lane loads or stores its elements one at a time."""

from __future__ import annotations

from itertools import product
from math import prod

from pyopt.diagnostics import Decline
from pyopt.dialects import xegpu
from pyopt.ir import Value
from pyopt.passes.xegpu.emit import check_unrolled
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.layouts import moved_vector
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules
from pyopt.passes.xegpu.units import shape_of

MatrixAccess = xegpu.LoadMatrixOp | xegpu.StoreMatrixOp


def check_window(op: MatrixAccess) -> Value:
    """Gives the data."""
    moved = moved_vector(op)
    assert moved is not None
    if not len(shape_of(moved)) == len(op.offsets) == len(op.mem_desc.type.shape):
        raise Decline(f"unsupported op: {moved.type} is not a window of {op.mem_desc.type}")
    return moved


@rules.rule
def _matrix(op: MatrixAccess, lowering: Lowering) -> Lowered:
    builder, spread, matrix = lowering.builder, lowering.spread(check_window(op)), lowering.value(op.mem_desc)
    check_unrolled(prod(spread.fragment_shape))
    places = []
    for offset, axis, size in zip(lowering.sizes(op.offsets), spread.axes, spread.fragment_shape, strict=True):
        first = builder.add(offset, builder.first_element(axis))
        places.append([builder.add(first, axis.element(0, at)) for at in range(size)])
    if isinstance(op, xegpu.StoreMatrixOp):
        for scalar, place in zip(builder.scalars(lowering.value(op.data)), product(*places), strict=True):
            builder.insert(xegpu.StoreMatrixOp(data=scalar, mem_desc=matrix, offsets=place))
        return []
    element = op.mem_desc.type.element
    scalars = [builder.make(xegpu.LoadMatrixOp(mem_desc=matrix, offsets=at, result=element)) for at in product(*places)]
    return [Fragment(builder.from_scalars(scalars, spread.fragment_shape), spread)]
