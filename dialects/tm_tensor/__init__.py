"""What torch-mlir uses where linalg has no op: scans, sorts, scatters and attention."""

from pyopt.dialects.tm_tensor.ops import *
