"""The linalg dialect."""

from pyopt.dialects.linalg.attributes import *
from pyopt.dialects.linalg.convolutions import *
from pyopt.dialects.linalg.elementwise import *
from pyopt.dialects.linalg.matmuls import *
from pyopt.dialects.linalg.ops import *
from pyopt.dialects.linalg.packing import *
from pyopt.dialects.linalg.structured import *
