"""The builtin dialect."""

from pyopt.dialects.builtin.ops import *
