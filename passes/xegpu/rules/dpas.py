"""Matrix multiplication, unrolled into the steps that one instruction can do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import product

from pyopt.diagnostics import Decline
from pyopt.dialects import xegpu
from pyopt.ir import Value
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.defaults import DPAS_DEPTH_BITS, DPAS_LANES, DPAS_ROWS, dpas_layouts
from pyopt.passes.xegpu.emit import check_unrolled
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.lanes import WHOLE, Shape, Spread, axes_of
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules
from pyopt.passes.xegpu.units import shape_of


@rules.rule
def _dpas(op: xegpu.DpasOp, lowering: Lowering) -> Lowered:
    builder, element = lowering.builder, op.lhs.type.element
    if builder.lanes != DPAS_LANES:
        raise Decline(f"it needs a lane count of {DPAS_LANES}, but the subgroup has {builder.lanes} lanes")
    chip = lowering.unit.chip
    if xegpu.storage_bits(element) > xegpu.PACKED_BITS or (chip and str(element) not in chip.dpas_elements):
        raise Decline(f"unsupported op: the hardware does not multiply matrices of {element}")
    (height, depth), width = op.lhs.type.shape, op.rhs.type.shape[1]
    step = DPAS_DEPTH_BITS // xegpu.storage_bits(element)
    lhs_layout, rhs_layout, result_layout = dpas_layouts(element)
    if depth % step or width % DPAS_LANES or height % axes_of(lhs_layout)[0].lanes:
        raise Decline(f"{height}x{width}x{depth} is not divisible into steps of {DPAS_ROWS}x{DPAS_LANES}x{step}")
    check_unrolled(-(-height // DPAS_ROWS) * (width // DPAS_LANES) * (depth // step))

    def parts_of(value: Value, layout: xegpu.LayoutAttr) -> Callable[[Shape, Shape], Value]:
        """A function from the corner and shape of a window of the tile to a lane's share of it, as a 1-D vector."""
        if len(shape_of(value)) == 3:
            spread = lanes.spread_of(layout, (depth, width))
            packed = lowering.under(value, Spread.of(shape_of(value), (*spread.axes, WHOLE)))
            fragment = builder.reshape(builder.transpose(packed, (0, 2, 1)), spread.fragment_shape)
        else:
            spread = lanes.spread_of(layout, shape_of(value))
            fragment = lowering.under(value, spread)

        @cache
        def part(corner: Shape, shape: Shape) -> Value:
            return builder.flatten(builder.window(fragment, spread.per_lane(corner), spread.per_lane(shape)))

        return part

    lhs, rhs = parts_of(op.lhs, lhs_layout), parts_of(op.rhs, rhs_layout)
    acc = op.acc and parts_of(op.acc, result_layout)
    result = lanes.spread_of(result_layout, (height, width))
    windows = {}
    bands = _bands(height, chip.dpas_heights if chip else range(1, DPAS_ROWS + 1))
    for (row, rows), column in product(bands, range(0, width, DPAS_LANES)):
        total = [acc((row, column), (rows, DPAS_LANES))] if acc else []
        for inner in range(0, depth, step):
            operands = [lhs((row, inner), (rows, step)), rhs((inner, column), (step, DPAS_LANES)), *total]
            total = [builder.insert(lowering.like(op, operands, [op.result.type.with_shape((rows,))])).result]
        windows[result.per_lane((row, column))] = builder.reshape(total[0], (rows, 1))
    return [Fragment(builder.join(windows, result.fragment_shape), result)]


def _bands(height: int, allowed: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first row and the number of rows of each step down a tile."""
    row = 0
    for rows in sorted(allowed, reverse=True):
        while height - row >= rows:
            yield row, rows
            row += rows
