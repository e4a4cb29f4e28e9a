"""IREE's util dialect."""

from pyopt.dialects.util.functions import *
from pyopt.dialects.util.globals import *
from pyopt.dialects.util.hints import *
