"""What dispatches, and the ops on tensors between them, compute."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.dialects import flow
from pyopt.dialects.util.sized import dynamic_shapes, shares
from pyopt.interp import Array, Frame, MemRef, Trap, Unsupported, control, dtypes, semantics
from pyopt.interp.array import Ints, UndefinedUse, check_same_shape, checked_slices
from pyopt.interp.bits import repacked
from pyopt.ir import Block, Operation, Value, element_type, types_of
from pyopt.validate.sizes import Ties, ties


@semantics
def dispatch(op: flow.DispatchRegionOp, frame: Frame) -> list[object]:
    promised = {result.position: frame.ints(shape) for result, shape in op.dynamic_shapes().items()}
    results = frame.run(op.body)
    for position, shape in promised.items():
        check_same_shape(results[position].shape, shape, f"result {position} and its declaration")
    return results


@ties
def dispatch_ties(op: flow.DispatchRegionOp, sizes: Ties) -> None:
    sizes.enter(op.body)
    sizes.same(op.results, op.body.terminator.operands)
    for result, shape in op.dynamic_shapes().items():
        sizes.equal(sizes.of(result), sizes.numbers(shape))


def _binding(contents: Array, type: ir.TensorType, frame: Frame) -> MemRef:
    buffer = frame.allocate(ir.MemRefType(contents.shape, type.element), contents.shape)
    buffer.write(contents)
    return buffer


def _workgroups(op: flow.Dispatch, kernel: Operation, count: Block | None, frame: Frame) -> Iterator[Frame]:
    """A kernel that never asks which workgroup it is has not been split among them yet, and runs once."""
    if not any(kernel.walk(flow.WorkgroupInfo)):
        yield frame
        return
    given = frame.all(op.workload)
    numbers = [*(given if count is None else frame.run(count, given)), *[Array.index(1)] * 3][:3]
    if any(number.mask.any() for number in numbers):
        raise UndefinedUse("the number of workgroups")
    counts = tuple(int(number.data) for number in numbers)
    for ids in control.grid(frame, (0, 0, 0), counts, (1, 1, 1)):
        yield frame.with_batch((), {flow.WorkgroupIdOp: ids, flow.WorkgroupCountOp: counts})


def _launch(op: flow.Dispatch, kernel: Operation, count: Block | None, frame: Frame) -> list[Array]:
    """The kernel's tensors are buffers. It gets copies, so a tied argument keeps its value outside."""
    arguments, shapes = frame.all(op.arguments), dynamic_shapes(op.arguments, op.argument_dims)
    for position, argument in enumerate(op.arguments):
        if argument in shapes:
            check_same_shape(frame[argument].shape, frame.ints(shapes[argument]), f"argument {position} and its type")
        if isinstance(argument.type, ir.TensorType):
            arguments[position] = _binding(frame[argument], argument.type, frame)
    outputs = []
    for result, tie, sizes in zip(op.results, op.ties, shares(types_of(op.results), op.result_dims), strict=True):
        if not isinstance(type := result.type, ir.TensorType):
            raise Unsupported(f"a dispatch that gives '{type}' cannot be run")
        shape = frame.sizes(type, sizes)
        if tie < 0:
            arguments.append(frame.allocate(ir.MemRefType(shape, type.element), shape))
        outputs.append((arguments[tie], element_type(type if tie < 0 else op.arguments[tie].type), type.element, shape))
    parameters = types_of(kernel.regions[0].blocks[0].arguments)
    if len(parameters) != len(arguments):
        raise Trap(f"the kernel takes {len(parameters)} arguments, but is given {len(arguments)}")
    for parameter, argument in zip(parameters, arguments, strict=True):
        if isinstance(argument, MemRef) != hasattr(parameter, "bound_type"):
            raise Unsupported(f"a kernel that takes '{parameter}' there cannot be run")
    for workgroup in _workgroups(op, kernel, count, frame):
        if kernel is op:
            workgroup.run(op.regions[0], arguments)
        else:
            workgroup.call(kernel, arguments, at=op)
    return [repacked(buffer.read(), old, new, shape, frame) for buffer, old, new, shape in outputs]


@semantics(tensors="read")
def dispatch_workgroups(op: flow.DispatchWorkgroupsOp, frame: Frame) -> list[Array]:
    return _launch(op, op, op.workgroup_count, frame)


@semantics(tensors="read")
def dispatch_export(op: flow.DispatchOp, frame: Frame) -> list[Array]:
    export = frame.machine.symbols.lookup(op, op.entry_points[0])
    kernel = export.function_in(frame.machine.symbols) if isinstance(export, flow.ExecutableExportOp) else None
    if kernel is None or kernel.entry is None:
        raise Unsupported(f"{op.entry_points[0]} is not defined in a flow.executable here, so it cannot be run")
    assert isinstance(export, flow.ExecutableExportOp)
    return _launch(op, kernel, export.workgroup_count, frame)


@ties
def launch_ties(op: flow.Dispatch, sizes: Ties) -> None:
    for value, shape in {**dynamic_shapes(op.arguments, op.argument_dims), **op.dynamic_shapes()}.items():
        sizes.equal(sizes.of(value), sizes.numbers(shape))


@semantics
def workgroup_info(op: flow.WorkgroupInfo, frame: Frame) -> Array:
    if flow.WorkgroupIdOp not in frame.context:
        raise Unsupported("it can be run only in the kernel of a dispatch")
    return Array.index(frame.context.get(type(op), (1, 1, 1))[op.dimension])


@semantics
def tie_shape(op: flow.DispatchTieShapeOp, frame: Frame) -> MemRef:
    return frame.memref(op.source)


@semantics
def constant(op: flow.TensorConstantOp | flow.TensorDynamicConstantOp, frame: Frame) -> Array:
    value = dtypes.constant(op.value)
    frame.reserve(value.shape, op.result.type.element)
    return value


@semantics
def undefined(op: flow.Undefined, frame: Frame) -> Array:
    return Array.poison(frame.sizes(op.result.type, op.result_dims), dtypes.dtype_of(op.result.type.element))


@semantics
def splat(op: flow.TensorSplatOp, frame: Frame) -> Array:
    shape = frame.sizes(op.result.type, op.result_dims)
    return frame[op.value].move(lambda data: np.broadcast_to(data, shape))


def _box(whole: Array, starts: Sequence[Value], lengths: Ints, frame: Frame) -> tuple[Any, ...]:
    return checked_slices(frame.ints(starts) or (0,) * whole.rank, lengths, (1,) * whole.rank, whole.shape)


@semantics
def take(op: flow.TensorLoadOp | flow.TensorSliceOp, frame: Frame) -> Array:
    source = frame[op.source]
    if isinstance(op, flow.TensorLoadOp):
        where, shape = _box(source, op.indices, (1,) * source.rank, frame), Ints()
    else:
        where, shape = _box(source, op.starts, frame.ints(op.lengths), frame), frame.ints(op.result_sizes)
    element = op.source.type.element
    return repacked(source.move(lambda data: data[where]), element, element, shape, frame)


@semantics
def update(op: flow.TensorStoreOp | flow.TensorUpdateOp, frame: Frame) -> Array:
    starts, part = (op.indices, op.value) if isinstance(op, flow.TensorStoreOp) else (op.starts, op.source)
    frame.reserve(frame[op.target].shape, op.result.type.element)
    result = frame[op.target].copy()
    source = frame[part].with_rank(result.rank)
    result.put(_box(result, starts, source.shape, frame), source)
    return result.share()


@semantics
def trace(op: flow.TensorTraceOp, frame: Frame) -> None:
    """It is no output of the program, so a pass may add or drop it."""
