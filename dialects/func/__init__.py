"""The func dialect."""

from pyopt.dialects.func.ops import *
