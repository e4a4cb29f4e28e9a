"""The globals of MLIR's ml_program dialect, which hold the state of an exported model."""

from pyopt.dialects.ml_program.ops import *
