"""What the util ops compute. Functions and calls get their meaning from the func dialect."""

from __future__ import annotations

from pyopt import ir
from pyopt.dialects import util
from pyopt.interp import Frame, Global, Trap, dtypes, semantics
from pyopt.validate.sizes import Ties, ties


@semantics
def define_global(op: util.Variable, frame: Frame) -> Global:
    value = None if op.initial_value is None else dtypes.constant(op.initial_value)
    return Global(value, is_mutable=op.is_mutable)


@semantics
def initialize(op: util.InitializerOp, frame: Frame) -> None:
    if op.body.blocks:
        frame.run(op.body)


@semantics
def load(op: util.VariableLoad, frame: Frame) -> object:
    value = frame.global_named(op, op.variable).value
    if value is not None:
        return value
    if isinstance(op.result.type, ir.ShapedType) and not op.result.type.is_static:
        raise Trap(f"@{op.variable} has no value yet")
    return dtypes.poison(op.result.type)


@semantics
def store(op: util.VariableStore, frame: Frame) -> None:
    frame.global_named(op, op.variable).value = frame.values[op.value]


@semantics(lanes="together")
def pass_on(op: util.OptimizationBarrierOp | util.AssumeIntOp, frame: Frame) -> list[object]:
    return frame.all(op.operands)


@semantics
def constant(op: util.UnfoldableConstantOp, frame: Frame) -> object:
    return dtypes.constant(op.value)


@ties
def hint_ties(op: util.OptimizationBarrierOp | util.AssumeIntOp, sizes: Ties) -> None:
    sizes.same(op.operands, op.results)
