"""Block loads and stores, gathers and matrix multiplication on Intel GPUs."""

from pyopt.dialects.xegpu.attributes import *
from pyopt.dialects.xegpu.block_ops import *
from pyopt.dialects.xegpu.matrix_ops import *
from pyopt.dialects.xegpu.ops import *
from pyopt.dialects.xegpu.scatter_ops import *
from pyopt.dialects.xegpu.types import *
