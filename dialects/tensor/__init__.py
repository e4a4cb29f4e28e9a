"""The tensor dialect."""

from pyopt.dialects.tensor.ops import *
