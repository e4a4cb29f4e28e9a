"""The affine dialect."""

from pyopt.dialects.affine.indices import *
from pyopt.dialects.affine.loops import *
from pyopt.dialects.affine.ops import *
from pyopt.dialects.affine.vectors import *
