"""IREE's GPU tile layouts, and the older spelling of the product of tiles."""

from pyopt.dialects.iree_gpu.attributes import *
from pyopt.dialects.iree_gpu.ops import *
