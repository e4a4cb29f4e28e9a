"""The layouts that the hardware asks for, and those that a value gets when nothing else decides."""

from __future__ import annotations

from math import gcd

from pyopt.dialects.vector.shapes import bit_width
from pyopt.dialects.xegpu import PACKED_BITS, DistributeLayout, LayoutAttr, storage_bits
from pyopt.ir import Type
from pyopt.passes.xegpu.lanes import Axis, Shape, fits, layout_with

DPAS_LANES = 16
DPAS_ROWS = 8
DPAS_DEPTH_BITS = 256
"""One instruction multiplies at most `DPAS_ROWS` rows of this many bits by `DPAS_LANES` columns."""


def _layout(lanes: Shape, runs: Shape) -> LayoutAttr:
    return LayoutAttr(lane_layout=lanes, lane_data=runs)


def default_layout(shape: Shape, element: Type, lanes: int) -> LayoutAttr:
    """It does not fit the shape if the lanes cannot have equal shares."""
    usual = _usual_layout(shape, element, lanes)
    return usual if fits(usual, shape) or not isinstance(other := fitted_layout(shape, lanes), LayoutAttr) else other


def fitted_layout(shape: Shape, lanes: int) -> DistributeLayout:
    """As many lanes as divide each dimension, from the last. Any that are left over repeat the others."""
    axes, stride = [], 1
    for size in reversed(shape):
        axes.append(Axis(gcd(size, lanes // stride), 1, stride))
        stride *= axes[-1].lanes
    return layout_with(axes[::-1], lanes)


def _usual_layout(shape: Shape, element: Type, lanes: int) -> LayoutAttr:
    if len(shape) == 1:
        return _layout((lanes,), (1,))
    ones, width = (1,) * (len(shape) - 2), shape[-1]
    if 0 < width < lanes and lanes % width == 0:
        return _layout((*ones, lanes // width, width), (*ones, 1, 1))
    run = 2 if bit_width(element) == 8 and width % (2 * lanes) == 0 else 1
    return _layout((*ones, 1, lanes), (*ones, 1, run))


def chunked_layout(shape: Shape, element: Type, lanes: int) -> LayoutAttr:
    """For a gather or scatter in which each lane moves whole chunks, which are the last dimension."""
    ones, per_word = (1,) * (len(shape) - 2), max(1, PACKED_BITS // bit_width(element))
    return _layout((*ones, lanes, 1), (*ones, 1, 1 if shape[-1] % per_word else per_word))


def dpas_layouts(element: Type) -> tuple[LayoutAttr, LayoutAttr, LayoutAttr]:
    """Those of A, of B, and of the accumulator and result."""
    bits = storage_bits(element)
    depth = max(1, DPAS_DEPTH_BITS // bits)
    # A step of 32-bit elements is only 8 deep, so there the lanes cover two rows of A at once.
    across = min(depth, DPAS_LANES)
    return (
        _layout((DPAS_LANES // across, across), (1, depth // across)),
        _layout((1, DPAS_LANES), (max(1, PACKED_BITS // bits), 1)),
        _layout((1, DPAS_LANES), (1, 1)),
    )
