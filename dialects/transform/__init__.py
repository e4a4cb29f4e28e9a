"""Schedules: IR that says how to rewrite other IR, the payload. `--transform-interpreter` runs them."""

from pyopt.dialects.transform.control import *
from pyopt.dialects.transform.handles import *
from pyopt.dialects.transform.rewrites import *
from pyopt.dialects.transform.structured import *
from pyopt.dialects.transform.types import *
