"""IREE's additions to the tensor dialect: how a kernel reaches its tensors, and barriers to fusion."""

from pyopt.dialects.iree_tensor_ext.ops import *
