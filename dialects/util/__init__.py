"""IREE's util dialect."""

from pyopt.dialects.util.functions import *
