"""The math dialect."""

from pyopt.dialects.math.ops import *
