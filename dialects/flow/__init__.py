"""IREE's flow dialect: the kernels of a program."""

from pyopt.dialects.flow.ops import *
