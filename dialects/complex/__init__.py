"""Complex numbers."""

from pyopt.dialects.complex.ops import *
