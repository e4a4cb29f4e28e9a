"""The pieces of code that are distributed as a whole, or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pyopt.decl import FunctionLike
from pyopt.diagnostics import Decline
from pyopt.dialects import gpu, memref, xegpu
from pyopt.dialects.gpu import levels
from pyopt.ir import IntegerAttr, Operation, Value, VectorType, i32
from pyopt.ir.walks import is_known, ops_inside
from pyopt.passes.xegpu.hardware import Chip, chip_of
from pyopt.passes.xegpu.lanes import Shape
from pyopt.rewrite import Report, Rewriter

Warp = gpu.WarpExecuteOnLane0Op
SUBGROUP_SIZES = (8, 16, 32)


class Unit(NamedTuple):
    """A subgroup-level function, or a warp op."""

    root: FunctionLike | Warp
    lanes: int
    chip: Chip | None = None
    """Without one, blocks and gathers may have any size."""

    def ops(self) -> list[Operation]:
        """All that are inside, in the order of the text."""
        return unit_ops(self.root)

    def check_lanes(self) -> None:
        if self.lanes not in SUBGROUP_SIZES:
            raise Refusal(self.root, f"the lane count is {self.lanes}, but a subgroup has 8, 16 or 32 lanes")
        if isinstance(self.root, Warp) and self.root.warp_size != self.lanes:
            raise Refusal(
                self.root, f"its lane count is {self.root.warp_size}, but the subgroup has {self.lanes} lanes"
            )


class Refusal(Exception):
    """A `Decline`, and the op that caused it."""

    def __init__(self, op: Operation, reason: str) -> None:
        super().__init__(f"cannot distribute '{op.name}': {reason}")
        self.op = op


@contextmanager
def blaming(op: Operation) -> Iterator[None]:
    try:
        yield
    except Decline as reason:
        raise Refusal(op, str(reason)) from None


def functions_in(root: Operation) -> list[FunctionLike]:
    """Those that have a body, and lie in no op that we do not know."""
    functions = (function for function in root.walk(FunctionLike) if function.entry is not None)
    return [function for function in functions if all(map(is_known, function.ancestors()))]


def units_of(function: FunctionLike) -> list[Unit]:
    """The function itself if it is subgroup-level, and else its warp ops."""
    warps = [op for op in unit_ops(function) if isinstance(op, Warp)]
    lanes = levels.subgroup_size_of(function, warps)
    if not levels.is_lane_level(function.walk()):
        return [Unit(function, lanes, chip_of(function))]
    return [Unit(warp, lanes, chip_of(function)) for warp in warps]


def state_subgroup_size(function: FunctionLike, lanes: int, rewriter: Rewriter) -> None:
    if levels.SUBGROUP_SIZE_ATTRIBUTE not in function.attributes:
        rewriter.set_attributes(function, {levels.SUBGROUP_SIZE_ATTRIBUTE: IntegerAttr(lanes, i32)})


def attempt(unit: Unit, action: Callable[[Unit], None], report: Report) -> bool:
    """Say whether `action` succeeded. It may raise `Refusal` only before it changes the unit."""
    try:
        unit.check_lanes()
        action(unit)
    except Refusal as refusal:
        report.warning(refusal.op, str(refusal))
        report.count("units refused")
        return False
    return True


def unit_ops(root: Operation) -> list[Operation]:
    """The ops inside `root`, without the inside of functions, warp ops or ops that we do not know."""
    return ops_inside(root, lambda op: is_known(op) and not (op.is_isolated or isinstance(op, Warp)))


def is_shared_buffer(op: Operation) -> bool:
    """Whether the op gives all threads of a block the same buffer."""
    return isinstance(op, memref.AllocLike) and xegpu.is_shared_memory(op.memref.type)


def frees_shared_buffer(op: Operation) -> bool:
    """Such an op is dropped: the buffer lasts as long as its block, and no one thread could free it."""
    return isinstance(op, memref.DeallocOp) and op.memref.producer is not None and is_shared_buffer(op.memref.producer)


def is_private(value: Value) -> bool:
    """Whether the value is a buffer of which each thread has its own."""
    if value.producer is not None:
        return isinstance(value.producer, memref.AllocaOp) and not is_shared_buffer(value.producer)
    function = value.block.parent_op
    return isinstance(function, gpu.GPUFuncOp) and value in function.attributions["private"]


def shape_of(value: Value) -> Shape:
    """Empty for a scalar. A 0-D vector counts as one, since it has nothing to deal out."""
    return value.type.shape if isinstance(value.type, VectorType) else ()
