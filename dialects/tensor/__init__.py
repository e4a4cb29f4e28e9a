"""The tensor dialect."""

from pyopt.dialects.tensor.gather import *
from pyopt.dialects.tensor.ops import *
from pyopt.dialects.tensor.reshapes import *
from pyopt.dialects.tensor.slices import *
