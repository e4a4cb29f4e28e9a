"""What a module says about how its functions are started."""

from __future__ import annotations

from math import prod

from pyopt.decl import FunctionLike, Symbols, constant_int
from pyopt.diagnostics import Decline
from pyopt.dialects import gpu
from pyopt.dialects.func.base import Call
from pyopt.ir import Operation


class Launches:
    def __init__(self, top: Operation) -> None:
        self.top = top
        self._called: set[str] = set()
        self._block_sizes: dict[Operation | None, list[int]] = {}
        symbols = Symbols()
        for op in top.walk():
            if isinstance(op, Call):
                self._called.add(op.callee)
            elif isinstance(op, gpu.LaunchFuncOp):
                sizes = list(map(constant_int, (op.block_size_x, op.block_size_y, op.block_size_z)))
                if all(sizes):
                    self._block_sizes.setdefault(symbols.lookup(op, op.kernel), []).append(prod(filter(None, sizes)))

    def may_be_called(self, function: FunctionLike) -> bool:
        return function.symbol in self._called

    def check_whole_subgroups(self, kernel: gpu.GPUFuncOp, lanes: int) -> None:
        """Subgroup-level code runs on a part of a subgroup too, but lane-level code needs every lane."""
        known = [prod(kernel.known_block_size)] if kernel.known_block_size else []
        for threads in known + self._block_sizes.get(kernel, []):
            if threads % lanes:
                raise Decline(f"its block size, {threads}, is not a multiple of the lane count, {lanes}")
