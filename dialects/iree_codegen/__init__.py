"""IREE's ops for code generation."""

from pyopt.dialects.iree_codegen.ops import *
