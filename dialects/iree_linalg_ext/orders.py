"""What IREE makes of tm_tensor's scan, sort and scatter. They have the meaning of those."""

from __future__ import annotations

from pyopt.decl import Operand, Operands, Property, SingleBlock, field
from pyopt.dialects.iree_linalg_ext.ops import YieldOp
from pyopt.dialects.tm_tensor.base import RESULTS, Scanning, Scattering, Shaped, Sorting

_INS = "(`ins` `(` $inputs^ `:` type($inputs) `)`)?"


class ScanOp(Scanning, name="iree_linalg_ext.scan"):
    """Running totals along a dimension, and the last of them. An exclusive scan starts from `accumulator`."""

    output: Operand[Shaped]
    accumulator: Operand[Shaped]
    body: SingleBlock = field(terminator=YieldOp)
    syntax = (
        f"attr-dict `dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` {_INS}"
        f" `outs` `(` $output `,` $accumulator `:` type($output) `,` type($accumulator) `)` $body {RESULTS}"
    )


class SortOp(Sorting, name="iree_linalg_ext.sort"):
    """Sort the ins together into the outs. Given two elements of each, the body says if they are in order."""

    outs: Operands[Shaped]
    is_stable: Property[bool] = field(default=False)
    body: SingleBlock = field(terminator=YieldOp)
    syntax = (
        f"attr-dict `dimension` `(` $dimension `)` (`is_stable` `(` $is_stable^ `)`)? {_INS}"
        f" `outs` `(` $outs `:` type($outs) `)` $body {RESULTS}"
    )


class ScatterOp(Scattering, name="iree_linalg_ext.scatter"):
    """Combine each slice of the first in into `original`, at the indices that the second has for it."""

    original: Operand[Shaped]
    body: SingleBlock = field(terminator=YieldOp)
    syntax = (
        f"attr-dict `dimension_map` `=` $dimension_map `unique_indices` `(` $unique_indices `)` {_INS}"
        f" `outs` `(` $original `:` type($original) `)` $body {RESULTS}"
    )

    @property
    def batch_rank(self) -> int:
        return self.inputs[0].type.rank - self.original.type.rank + len(self.dimension_map)

    def verify(self) -> None:
        self.check_operands([2, 3], 1)
        super().verify()
