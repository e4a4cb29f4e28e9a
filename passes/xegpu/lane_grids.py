"""For the report: each XeGPU layout in the IR, with the lanes that hold each element of its tile."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects.xegpu.attributes import DistributeLayout, LayoutAttr, SliceAttr, kept_entries
from pyopt.dialects.xegpu.types import TensorDescType
from pyopt.passes.xegpu.lanes import lane_count, owners
from pyopt.passes.xegpu.written import shape_described_by
from pyopt.review.page import LaneGrid

_MOST_CELLS = 2048


def lane_grids(root: ir.Operation) -> Iterator[LaneGrid]:
    for layout, shape in dict.fromkeys(found for op in root.walk() for found in _layouts_on(op)):
        yield _grid(layout, shape)


def _layouts_on(op: ir.Operation) -> Iterator[tuple[DistributeLayout, ir.Shape | None]]:
    arguments = [argument for region in op.regions for block in region.blocks for argument in block.arguments]
    for type in ir.types_of([*op.results, *arguments]):
        if isinstance(type, TensorDescType) and type.layout is not None:
            yield type.layout, type.shape
    for name, attribute in op.properties.items + op.attributes.items:
        if isinstance(attribute, LayoutAttr | SliceAttr):
            yield attribute, shape_described_by(op, name)


def _grid(layout: DistributeLayout, shape: ir.Shape | None) -> LaneGrid:
    """A tile that is too large, or that the layout does not fit, gives way to the layout's own smallest tile."""
    root = layout.root
    if root.lane_layout is None:
        return LaneGrid(f"{layout} names no lanes", 0, [])
    runs = root.lane_data or (1,) * root.rank
    smallest = kept_entries(layout, [lanes * run for lanes, run in zip(root.lane_layout, runs, strict=True)])
    reason = "it is too large"
    for tile, note in ((shape, ""), (smallest, ", its smallest tile")):
        sizes = [size or 0 for size in tile or ()]
        if tile is not None and prod(sizes) <= _MOST_CELLS and 0 not in sizes and lane_count(layout) <= _MOST_CELLS:
            try:
                cells = list(owners(layout, sizes).values())
            except Decline as refusal:
                reason = str(refusal)
                continue
            width = sizes[-1] if sizes else 1
            rows = [cells[start : start + width] for start in range(0, len(cells), width)]
            return LaneGrid(f"{layout} on {'x'.join(map(str, sizes)) or 'one element'}{note}", lane_count(layout), rows)
    return LaneGrid(f"{layout} is not drawn: {reason}", 0, [])
