"""The arith dialect."""

from pyopt.dialects.arith.attributes import *
from pyopt.dialects.arith.ops import *
