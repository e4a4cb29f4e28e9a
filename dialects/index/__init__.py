"""Arithmetic on `index`, whose width depends on the target."""

from pyopt.dialects.index.ops import *
