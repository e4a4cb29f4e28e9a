"""The arith dialect."""

from pyopt.dialects.arith.attributes import *
from pyopt.dialects.arith.casts import *
from pyopt.dialects.arith.floats import *
from pyopt.dialects.arith.integers import *
from pyopt.dialects.arith.ops import *
