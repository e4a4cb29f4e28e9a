"""IREE's encodings: layouts that are promised but not yet chosen."""

from pyopt.dialects.iree_encoding.attributes import *
from pyopt.dialects.iree_encoding.ops import *
