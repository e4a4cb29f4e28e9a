"""The part of IREE's hal dialect through which tensors enter and leave a program."""

from pyopt.dialects.hal.ops import *
