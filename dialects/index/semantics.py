"""What the index ops compute, for an `index` of 64 bits."""

from __future__ import annotations

import numpy as np

from pyopt import ir
from pyopt.dialects import index
from pyopt.interp import Action, Array, Frame, Routine, dtypes, elementwise, prepared, semantics

elementwise(index.CastSOp, np.asarray)
elementwise(index.CastUOp, np.asarray, unsigned=True)


@prepared(lanes="batched")
def compute(op: index.ArithmeticOp) -> Action:
    routine = Routine(op.counterpart.block, outputs=op.counterpart.results)
    return lambda frame: routine.run(frame, frame.all(op.operands))[0]


@semantics
def constant(op: index.ConstantOp | index.BoolConstantOp, frame: Frame) -> Array:
    return dtypes.constant(op.constant_value())


@semantics
def size_of(op: index.SizeOfOp, frame: Frame) -> Array:
    return Array.index(ir.index.width)
