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
        self._block_sizes: dict[Operation | None, list[int | None]] = {}
        symbols = Symbols()
        for op in top.walk():
            if isinstance(op, Call):
                self._called.add(op.callee)
            elif isinstance(op, gpu.LaunchFuncOp):
                sizes = list(map(constant_int, (op.block_size_x, op.block_size_y, op.block_size_z)))
                threads = prod(filter(None, sizes)) if all(sizes) else None
                self._block_sizes.setdefault(symbols.lookup(op, op.kernel), []).append(threads)

    @staticmethod
    def around(root: Operation, last: Launches | None) -> Launches:
        """A nested pipeline runs a pass once for each `gpu.module`, so the file is searched only the first time."""
        top = [root, *root.ancestors()][-1]
        return last if last is not None and last.top is top else Launches(top)

    def block_sizes(self, kernel: gpu.GPUFuncOp) -> list[int | None]:
        """The threads in a block, as the kernel and each launch of it say. None is a number that is not known."""
        launched = self._block_sizes.get(kernel, [])
        return [prod(kernel.known_block_size), *filter(None, launched)] if kernel.known_block_size else launched

    def may_be_called(self, function: FunctionLike) -> bool:
        return function.symbol in self._called

    def check_whole_subgroups(self, kernel: gpu.GPUFuncOp, lanes: int) -> None:
        """Subgroup-level code runs on a part of a subgroup too, but lane-level code needs every lane."""
        for threads in filter(None, self.block_sizes(kernel)):
            if threads % lanes:
                raise Decline(f"its block size, {threads}, is not a multiple of the lane count, {lanes}")
