"""The lane-level form of each op. Importing this package fills the tables in `lowering.py`."""

from pyopt.passes.xegpu.rules import (
    blocks,
    control_flow,
    dpas,
    elementwise,
    gathers,
    matrices,
    positions,
    reductions,
    shapes,
)

__all__ = ["blocks", "control_flow", "dpas", "elementwise", "gathers", "matrices", "positions", "reductions", "shapes"]
