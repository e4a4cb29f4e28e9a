"""IREE's additions to linalg."""

from pyopt.dialects.iree_linalg_ext.ops import *
from pyopt.dialects.iree_linalg_ext.orders import *
