"""IREE's flow dialect: the kernels of a program."""

from pyopt.dialects.flow.dispatches import *
from pyopt.dialects.flow.ops import *
from pyopt.dialects.flow.tensors import *
