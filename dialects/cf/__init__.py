"""The cf dialect."""

from pyopt.dialects.cf.ops import *
