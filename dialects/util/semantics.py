"""What the util ops compute. Functions and calls get their meaning from the func dialect."""

from __future__ import annotations

from pyopt import ir
from pyopt.dialects import util
from pyopt.dialects.util.sized import Forwarding, Retyping, SizedResult, all_sizes
from pyopt.interp import Array, Frame, Global, Trap, dtypes, semantics
from pyopt.interp.array import check_same_shape
from pyopt.interp.bits import repacked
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


@semantics
def forward(op: Forwarding, frame: Frame) -> Array:
    check_same_shape(frame[op.source].shape, frame.ints(op.result_sizes), "the tensor and its declaration")
    return frame[op.source]


@semantics
def retype(op: Retyping, frame: Frame) -> Array:
    source, type = frame[op.source], op.source.type
    check_same_shape(source.shape, frame.ints(all_sizes(type, op.source_dims)), "the source and its declaration")
    return repacked(source, type.element, op.result.type.element, frame.ints(op.result_sizes), frame)


@ties
def sized_ties(op: SizedResult, sizes: Ties) -> None:
    sizes.equal(sizes.of(op.results[0]), sizes.numbers(op.result_sizes))
    if isinstance(op, Forwarding):
        sizes.same([op.source], op.results)
    elif isinstance(op, Retyping):
        sizes.sized(op.source, op.source_dims)
