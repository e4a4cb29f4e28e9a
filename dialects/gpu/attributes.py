"""The attributes and types of the gpu dialect."""

from __future__ import annotations

from typing import Annotated

from pyopt.decl import DialectAttribute, DialectType, EnumAttr
from pyopt.decl.constraints import exactly
from pyopt.diagnostics import Invalid
from pyopt.dialects.vector.attributes import CombiningKindAttr
from pyopt.ir import Formatter


class AsyncTokenType(DialectType, name="gpu.async.token"):
    """Stands for work on the device that may not have finished."""


AsyncToken = Annotated[AsyncTokenType, exactly(AsyncTokenType())]


class AddressSpaceAttr(EnumAttr, name="gpu.address_space"):
    """Who shares a buffer: every thread, one block, or no one. iree-opt adds `constant`."""

    cases = "global workgroup private constant"


class DimensionAttr(EnumAttr, name="gpu.dim"):
    """An axis of a grid or a block."""

    cases = "x y z"
    bracketed = False


class ShuffleModeAttr(EnumAttr, name="gpu.shuffle_mode"):
    """How a shuffle finds the lane to read from."""

    cases = "xor up down idx"
    bracketed = False


class AllReduceOperationAttr(EnumAttr, name="gpu.all_reduce_op"):
    """How the values of two lanes are combined."""

    cases = CombiningKindAttr.cases
    bracketed = False


class LoopMapping(EnumAttr):
    """Says which hardware index a parallel loop runs over."""

    cases = "x y z " + " ".join(f"linear_dim_{dim}" for dim in range(10))


class BlockMappingAttr(LoopMapping, name="gpu.block"):
    """Maps a loop to the blocks of a grid."""


class WarpgroupMappingAttr(LoopMapping, name="gpu.warpgroup"):
    """Maps a loop to groups of subgroups."""


class WarpMappingAttr(LoopMapping, name="gpu.warp"):
    """Maps a loop to the subgroups of a block."""


class ThreadMappingAttr(LoopMapping, name="gpu.thread"):
    """Maps a loop to the threads of a block."""


class LaneMappingAttr(LoopMapping, name="gpu.lane"):
    """Maps a loop to the lanes of a subgroup."""


class MemorySpaceMappingAttr(EnumAttr, name="gpu.memory_space"):
    """Maps a buffer to an address space."""

    cases = AddressSpaceAttr.cases


class MappingMaskAttr(DialectAttribute, name="gpu.mask"):
    """A bit for each processor that takes part in a mapped loop."""

    mask: int
    grammar = '"<" INTEGER ">"'

    def verify(self) -> None:
        if not 0 <= self.mask < 1 << 64:
            raise Invalid(f"expected a mask of 64 bits, but got {self.mask}")

    def format_body(self, show: Formatter) -> str:
        return f"<{self.mask}>"
