"""The older spelling of `iree_codegen.inner_tiled`."""

from __future__ import annotations

from pyopt.decl import Operand, Result, inferred
from pyopt.diagnostics import Invalid
from pyopt.dialects.iree_codegen.ops import TiledProduct
from pyopt.ir import TensorType


class MultiMmaOp(TiledProduct, name="iree_gpu.multi_mma"):
    """The older form of `inner_tiled`. It stores the 16 rows of an LHS instruction as 4 by 4."""

    lhs: Operand[TensorType]
    rhs: Operand[TensorType]
    acc: Operand[TensorType]
    result: Result[TensorType] = inferred("acc")
    syntax = "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs) `,` type($rhs) `into` type($acc)"
    is_older = True

    def verify(self) -> None:
        for name in ("lhs_permutation", "rhs_permutation", "acc_permutation"):
            if name in self.attributes:
                raise Invalid(f"has the unsupported field '{name}'")
        super().verify()
