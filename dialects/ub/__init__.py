"""The ub dialect."""

from pyopt.dialects.ub.ops import *
