"""The scf dialect."""

from pyopt.dialects.scf.ops import *
