"""The gpu dialect."""

from pyopt.dialects.gpu.attributes import *
from pyopt.dialects.gpu.host import *
from pyopt.dialects.gpu.kernels import *
from pyopt.dialects.gpu.ops import *
