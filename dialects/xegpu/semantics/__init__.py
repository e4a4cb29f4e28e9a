"""What the xegpu ops do, at subgroup level and at lane level.

The simulator judges `--xegpu-distribute`, so it shares no index arithmetic with that pass.
"""

from pyopt.dialects.xegpu.semantics import blocks, scattered
from pyopt.dialects.xegpu.semantics.lanes import shares_by_layout

__all__ = ["blocks", "scattered", "shares_by_layout"]
