"""The vector dialect."""

from pyopt.dialects.vector.attributes import *
from pyopt.dialects.vector.masks import *
from pyopt.dialects.vector.memory import *
from pyopt.dialects.vector.ops import *
from pyopt.dialects.vector.reductions import *
from pyopt.dialects.vector.type_cast import *
