"""The scf dialect."""

from pyopt.dialects.scf.ops import *
from pyopt.dialects.scf.parallel import *
