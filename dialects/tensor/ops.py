"""Ops on immutable tensors."""

from __future__ import annotations

from pyopt.decl import MixedSizes, Operand, Pure, Result, field
from pyopt.ir import TensorType


class ExtractSliceOp(Pure, name="tensor.extract_slice"):
    """Take a strided box out of `source`. The result may leave out dimensions of size 1."""

    source: Operand[TensorType]
    offsets: MixedSizes
    sizes: MixedSizes
    strides: MixedSizes
    result: Result[TensorType] = field(ssa_name="extracted_slice")
    syntax = "$source `` $offsets $sizes $strides attr-dict `:` type($source) `to` type($result)"
