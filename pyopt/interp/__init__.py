"""Runs IR on NumPy arrays. The meaning of each op is in its dialect's `semantics`, which imports these names."""

from pyopt.interp import dtypes, simt
from pyopt.interp.array import Array, Data, Diverged, Trap, Unsupported, Varying, either, merge
from pyopt.interp.frame import Frame, Jump
from pyopt.interp.machine import Global, Machine, Settings
from pyopt.interp.memory import MemRef
from pyopt.interp.pointwise import elementwise, elementwise_rule
from pyopt.interp.routine import Routine
from pyopt.interp.rules import Action, launcher, prepared, restructurer, semantics

__all__ = [
    "Action",
    "Array",
    "Data",
    "Diverged",
    "Frame",
    "Global",
    "Jump",
    "Machine",
    "MemRef",
    "Routine",
    "Settings",
    "Trap",
    "Unsupported",
    "Varying",
    "dtypes",
    "either",
    "elementwise",
    "elementwise_rule",
    "launcher",
    "merge",
    "prepared",
    "restructurer",
    "semantics",
    "simt",
]
