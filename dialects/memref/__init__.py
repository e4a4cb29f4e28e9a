"""Buffers in memory, and views of them."""

from pyopt.dialects.memref.lifetimes import *
from pyopt.dialects.memref.ops import *
from pyopt.dialects.memref.views import *
