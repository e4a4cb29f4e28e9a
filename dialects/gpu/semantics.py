"""What the gpu ops do. Launches finish before the host goes on, so tokens carry nothing."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np

from pyopt import ir
from pyopt.decl import Symbols
from pyopt.dialects import gpu
from pyopt.dialects.gpu import levels
from pyopt.interp import (
    Array,
    Data,
    Diverged,
    Frame,
    Trap,
    Unsupported,
    either,
    launcher,
    semantics,
    simt,
    sums,
)
from pyopt.interp.array import Ints, lifted
from pyopt.interp.frame import first_of
from pyopt.ir import BlockArgument, Value
from pyopt.loader import dialect_part

_TOKEN = object()


@semantics(lanes="together")
def position(op: gpu.ThreadIdOp | gpu.BlockIdOp | gpu.GlobalIdOp, frame: Frame) -> Array:
    block, thread = simt.block_id(frame, op.axis), simt.thread_id(frame, op.axis)
    if isinstance(op, gpu.GlobalIdOp):
        return Array.index(block.data * simt.subgroup_of(frame).block.size[op.axis] + thread.data)
    return thread if isinstance(op, gpu.ThreadIdOp) else block


@semantics
def launch_size(op: gpu.BlockDimOp | gpu.GridDimOp, frame: Frame) -> Array:
    block = simt.subgroup_of(frame).block
    return Array.index((block.size if isinstance(op, gpu.BlockDimOp) else block.grid)[op.axis])


@semantics(lanes="together")
def lane_id(op: gpu.LaneIdOp, frame: Frame) -> Array:
    return simt.lane_id(frame)


@semantics(lanes="together")
def subgroup_id(op: gpu.SubgroupIdOp, frame: Frame) -> Array:
    return simt.subgroup_id(frame)


@semantics
def subgroup_size(op: gpu.SubgroupSizeOp, frame: Frame) -> Array:
    return Array.index(simt.subgroup_of(frame).lanes)


@semantics
def subgroup_count(op: gpu.NumSubgroupsOp, frame: Frame) -> Array:
    subgroup = simt.subgroup_of(frame)
    return Array.index(-(-prod(subgroup.block.size) // subgroup.lanes))


@semantics(lanes="together")
def barrier(op: gpu.BarrierOp, frame: Frame) -> None:
    subgroup = simt.subgroup_of(frame)
    if subgroup.code.is_lane_level:
        simt.converged(frame, whole=False)
    subgroup.block.barrier(frame)


@semantics(lanes="together")
def shuffle(op: gpu.ShuffleOp, frame: Frame) -> list[Array]:
    lanes = simt.converged(frame, whole=False).present
    own, offset = np.arange(lanes), frame.defined(op.offset, "the offset").astype(np.int64)
    other = {"xor": own ^ offset, "up": own - offset, "down": own + offset, "idx": 0 * own + offset}[op.mode.value]
    width = simt.agreed(frame, frame.offsets([op.width], "the width")[0], "the width")
    is_valid = (other >= 0) & (np.maximum(own, other) < width)
    has_value = is_valid & (other < lanes)
    value, sources = Array.alike([frame[op.value], Array.index(np.where(has_value, other, own))])
    value = value.move(lambda data: np.take_along_axis(data, lifted(sources.data, value.rank), -1 - value.rank))
    lost = None if has_value.all() else lifted(~has_value, value.rank)
    return [Array(value.data, either(value.undefined, lost), value.rank), Array(is_valid, None, 0)]


@semantics(lanes="together")
def subgroup_reduce(op: gpu.SubgroupReduceOp, frame: Frame) -> Array:
    lanes = simt.converged(frame, whole=False).present
    size, stride = op.cluster_size or lanes, op.cluster_stride
    if lanes % (size * stride):
        raise Trap(f"clusters of {size} lanes, {stride} apart, do not fit in a subgroup of {lanes}")
    own = np.arange(lanes)
    first = own - own // stride % size * stride
    clusters = first[:, None] + stride * np.arange(size)
    value = simt.by_lane(frame[op.value], lanes)
    terms = value.move(lambda data: data.take(clusters, -1 - value.rank))
    return sums.reduce(frame, op.kind.value, terms, [-1 - value.rank], None, ir.element_type(op.value.type))


def workgroup_of(ops: Sequence[ir.Operation]) -> int:
    """How many subgroups share the tiles of workgroup-level code; 0 for other code."""
    count = 0 if levels.is_lane_level(ops) else levels.subgroups_named(ops)
    if count and (op := levels.telling_subgroups_apart(ops)):
        raise Unsupported(f"code with an sg_layout runs once for the whole workgroup, but it depends on '{op.name}'")
    return count


def counts_on_lockstep(ops: Sequence[ir.Operation]) -> bool:
    """XeGPU code and warp regions come from code for a whole subgroup, whose ops run one after another."""
    return any(op.name.startswith("xegpu.") or isinstance(op, gpu.WarpExecuteOnLane0Op) for op in ops)


def _contiguous_shares(whole: Ints, share: Ints) -> Data:
    """Lanes form a row-major grid, and each owns one block of the vector."""
    counts = [size // part for size, part in zip(whole, share, strict=True)]
    positions = np.arange(prod(whole)).reshape([size for pair in zip(counts, share, strict=True) for size in pair])
    return positions.transpose(*range(0, positions.ndim, 2), *range(1, positions.ndim, 2)).reshape(-1, *share)


def _shape(value: Value) -> Ints:
    assert isinstance(value.type, ir.VectorType)
    return value.type.shape


@semantics(lanes="together")
def warp_region(op: gpu.WarpExecuteOnLane0Op, frame: Frame) -> list[object]:
    lanes = simt.converged(frame).lanes
    if op.warp_size != lanes:
        raise Trap(f"its warp size is {op.warp_size}, but the subgroup has {lanes} lanes")
    arguments = [
        first_of(frame.values[share])
        if share.type is whole.type
        else simt.join(frame[share], _contiguous_shares(_shape(whole), _shape(share)), _shape(whole))
        for share, whole in zip(op.args, op.body.arguments, strict=True)
    ]
    results = simt.as_subgroup(frame).run(op.body, arguments)
    for place, (whole, share) in enumerate(zip(op.body.terminator.operands, op.results, strict=True)):
        if whole.type is not share.type:
            owned = dialect_part("xegpu", "semantics").shares_by_layout(whole, lanes)  # type: ignore[union-attr]
            if owned is None:
                owned = _contiguous_shares(_shape(whole), _shape(share))
            if owned.shape[1:] != _shape(share):
                raise Trap(f"the layout of result #{place} gives a lane {list(owned.shape[1:])}, not '{share.type}'")
            results[place] = simt.split(results[place], owned)
    return results


def _sized(type: ir.Type, frame: Frame, dynamic_sizes: Sequence[Value] = ()) -> tuple[ir.MemRefType, Ints]:
    assert isinstance(type, ir.MemRefType)
    if type.shape.count(None) != len(dynamic_sizes):
        raise Unsupported(f"the size of a buffer of type '{type}' is not known")
    return type, frame.sizes(type, dynamic_sizes)


def _buffers(attributions: dict[str, list[BlockArgument]], frame: Frame) -> list[object]:
    def private(owner: Frame) -> list[object]:
        return [owner.allocate_own(*_sized(argument.type, owner)) for argument in attributions["private"]]

    shared = [simt.shared_memory(frame, each, *_sized(each.type, frame)) for each in attributions["workgroup"]]
    try:
        return [*shared, *private(frame)]
    except Diverged:
        return [*shared, *frame.each_lane(private)]


def _run_kernel(kernel: gpu.GPUFuncOp, host: Frame, launch: simt.Launch, arguments: Sequence[object]) -> list[object]:
    return simt.run_function(kernel, host, launch, lambda frame: [*arguments, *_buffers(kernel.attributions, frame)])


def _triple(sizes: Sequence[int]) -> simt.Triple:
    x, y, z = sizes
    return x, y, z


@launcher
def start(kernel: gpu.GPUFuncOp, host: Frame, arguments: Sequence[object]) -> list[object]:
    settings, known = host.machine.settings, kernel.known_block_size
    launch = simt.Launch(settings.grid or (1, 1, 1), settings.block or (_triple(known) if known else None))
    return _run_kernel(kernel, host, launch, arguments)


def _needs_every_lane(op: ir.Operation) -> bool:
    is_on_shares = op.name.startswith("xegpu.") and levels.differs_by_lane(op)
    return is_on_shares or isinstance(op, gpu.WarpExecuteOnLane0Op)


def launch_choices(kernel: gpu.GPUFuncOp) -> list[simt.Launch]:
    """Two blocks or subgroups along each axis that the kernel asks about, or failing that, one."""
    symbols = Symbols()
    ops = list(simt.reachable_ops(kernel, symbols))

    def doubled(*kinds: type[gpu.AxisIndexOp]) -> list[int]:
        return [1 + any(isinstance(op, kinds) and op.axis == axis for op in ops) for axis in range(3)]

    grid = doubled(gpu.BlockIdOp, gpu.GlobalIdOp)
    if kernel.known_grid_size:
        grid = list(map(min, grid, kernel.known_grid_size))
    blocks: list[simt.Triple | None] = [None]
    if not kernel.known_block_size:
        _, y, z = doubled(gpu.ThreadIdOp, gpu.GlobalIdOp)
        code = simt.Code.of(kernel, symbols)
        kinds = gpu.SubgroupIdOp | levels.ThreadIndex if any(map(levels.is_on_tiles, ops)) else gpu.SubgroupIdOp
        subgroups = 1 + any(isinstance(op, kinds) for op in ops)
        blocks = [(code.lanes * subgroups, y, z), (code.lanes, 1, 1)]
        if code.subgroups:
            blocks = [(code.lanes * code.subgroups, 1, 1)]
        elif code.is_lane_level and not any(map(_needs_every_lane, ops)):
            blocks += [(2, y, z), (1, 1, 1)]
    choices = [simt.Launch(size, block) for block in blocks for size in (_triple(grid), (1, 1, 1))]
    return list(dict.fromkeys(choices))


simt.LAUNCH_CHOICES.add(launch_choices, launch_choices)


def _token(op: gpu.AsyncOp) -> list[object]:
    return [_TOKEN for result in op.results if isinstance(result.type, gpu.AsyncTokenType)]


def _launch_of(op: gpu.Launch, host: Frame) -> simt.Launch:
    if op.cluster_size:
        raise Unsupported("a launch with clusters cannot be run")
    return simt.Launch(_triple(host.ints(op.grid_size)), _triple(host.ints(op.block_size)))


@semantics
def launch_function(op: gpu.LaunchFuncOp, host: Frame) -> list[object]:
    kernel = host.lookup(op, op.kernel)
    if not isinstance(kernel, gpu.GPUFuncOp):
        raise Unsupported(f"{op.kernel} is not a gpu.func, so it cannot be run")
    _run_kernel(kernel, host, _launch_of(op, host), host.all(op.kernel_operands))
    return _token(op)


@semantics
def launch_body(op: gpu.LaunchOp, host: Frame) -> list[object]:
    def body(frame: Frame) -> None:
        block = simt.subgroup_of(frame).block
        indices = [position(frame, axis) for position in (simt.block_id, simt.thread_id) for axis in range(3)]
        frame.run(op.body, [*indices, *map(Array.index, block.grid + block.size), *_buffers(op.attributions, frame)])

    # Every thread runs the body, unless it works on whole tiles.
    code = simt.Code.of(op, host.machine.symbols)
    has_tiles = code.subgroups or any(map(levels.is_on_tiles, simt.reachable_ops(op, host.machine.symbols)))
    code = code._replace(is_lane_level=code.is_lane_level or not has_tiles)
    simt.run_grid(host, op, code, _launch_of(op, host), body)
    return _token(op)


@semantics
def wait(op: gpu.WaitOp, frame: Frame) -> list[object]:
    return _token(op)


@semantics
def alloc(op: gpu.AllocOp, frame: Frame) -> list[object]:
    return [frame.allocate(*_sized(op.memref.type, frame, op.dynamic_sizes)), *_token(op)]


@semantics
def dealloc(op: gpu.DeallocOp, frame: Frame) -> list[object]:
    frame.free(frame.memref(op.memref))
    return _token(op)


@semantics
def memcpy(op: gpu.MemcpyOp, frame: Frame) -> list[object]:
    frame.memref(op.dst).write(frame.memref(op.src).read())
    return _token(op)
