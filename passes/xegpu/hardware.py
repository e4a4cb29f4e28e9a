"""What each chip can do. The figures are those of LLVM 22's description of Xe2, and of `SPV_INTEL_2d_block_io`."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from pyopt import ir
from pyopt.dialects import gpu


class BlockForm(NamedTuple):
    """The 2-D blocks that one instruction can move."""

    kind: Literal["store", "load", "packed", "transposed"]
    bits: int
    width: int
    heights: tuple[int, ...]
    array_lengths: tuple[int, ...] = (1,)


class Chip(NamedTuple):
    lanes: int
    """Block ops and `dpas` are for subgroups of this size."""
    blocks: tuple[BlockForm, ...]
    row_shares: tuple[int, ...]
    """How many elements each lane may get of a 1-D block."""
    dpas_elements: tuple[str, ...]
    dpas_heights: tuple[int, ...]
    missing: tuple[str, ...]
    """How the names of the ops and element types start for which XeVM has no lowering."""
    shared_memory_bytes: int
    # The memory under a 2-D block must keep these limits, which are in bytes.
    base_alignment: int
    least_row: int
    pitch_alignment: int
    column_alignment: int

    def missing_for(self, op: ir.Operation) -> list[str]:
        names = (op.name, *(str(ir.element_type(value.type)) for value in (*op.operands, *op.results)))
        return [name for name in names if name.startswith(self.missing)]


_UP_TO_8, _UP_TO_32 = (1, 2, 4, 8), (1, 2, 4, 8, 16, 32)

XE2 = Chip(
    lanes=16,
    blocks=(
        BlockForm("store", 8, 16, _UP_TO_8),
        BlockForm("store", 16, 16, _UP_TO_8),
        BlockForm("store", 32, 16, _UP_TO_8),
        BlockForm("load", 8, 32, _UP_TO_32, (1, 2)),
        BlockForm("load", 16, 16, _UP_TO_32, (1, 2)),
        BlockForm("load", 32, 16, _UP_TO_32),
        BlockForm("packed", 8, 16, (32,), (1, 2, 4)),
        BlockForm("packed", 16, 16, (16, 32), (1, 2)),
        BlockForm("transposed", 32, 8, (16, 32)),
    ),
    row_shares=(2, 4, 8),
    dpas_elements=("f16", "bf16", "tf32", "i8", "si8", "ui8"),
    dpas_heights=_UP_TO_8,
    missing=(
        *("math.acosh", "math.asinh", "math.atanh", "math.cbrt", "math.erf"),
        *("math.clampf", "math.ipowi", "math.isinf", "math.isnormal"),
        *("tf32", "f8E", "f6E", "f4E"),
    ),
    shared_memory_bytes=128 << 10,
    base_alignment=64,
    least_row=64,
    pitch_alignment=8,
    column_alignment=4,
)

ChipName = Literal["pvc", "bmg"]
CHIP_HELP = "The Intel GPU, whose limits the kernels keep."
CHIPS: dict[str, Chip] = {"pvc": XE2, "bmg": XE2}
DEFAULT_CHIP: ChipName = "bmg"
"""That of an `#xevm.target` which names none."""


def is_addressable(element: ir.Type) -> bool:
    if isinstance(element, ir.IntegerType):
        return element.width in (8, 16, 32, 64)
    return isinstance(element, ir.FloatType) and element.width in (16, 32, 64)


def chip_name(op: ir.Operation) -> str | None:
    """The chip that the `gpu.module` around `op` is to be compiled for, if it has an `#xevm.target`."""
    module = op.enclosing(gpu.GPUModuleOp)
    for target in module.targets.elements if module and module.targets else ():
        if str(target).startswith("#xevm.target"):
            named = re.search(r'\bchip\s*=\s*"([^"]*)"', str(target))
            return named[1] if named else DEFAULT_CHIP
    return None


def chip_of(op: ir.Operation) -> Chip | None:
    name = chip_name(op)
    return None if name is None else CHIPS.get(name, CHIPS[DEFAULT_CHIP])
