"""Reading and writing whole vectors through an affine map."""

from __future__ import annotations

from pyopt.decl import Effect, Operand, Operands, Result, field
from pyopt.diagnostics import Invalid
from pyopt.dialects.affine.ops import AccessOp
from pyopt.dialects.affine.syntax import Subscripts
from pyopt.ir import IndexType, MemRefType, VectorType


def _check_element(memref: MemRefType, vector: VectorType) -> None:
    if memref.element is not vector.element:
        raise Invalid(f"requires the same element type, but has '{memref}' and '{vector}'")


class VectorLoadOp(AccessOp, name="affine.vector_load"):
    """Read a vector from the innermost dimensions of a memref, starting where an affine map says."""

    memref: Operand[MemRefType]
    map_operands: Operands[IndexType] = field(default=())
    result: Result[VectorType]
    syntax = "$memref custom<Subscripts>($map) attr-dict `:` type($memref) `,` type($result)"
    directives = (Subscripts,)
    effects = Effect.READ

    def verify(self) -> None:
        self.check_access(self.memref.type, self.map_operands)
        _check_element(self.memref.type, self.result.type)


class VectorStoreOp(AccessOp, name="affine.vector_store"):
    """Write a vector to the innermost dimensions of a memref, starting where an affine map says."""

    value: Operand[VectorType]
    memref: Operand[MemRefType]
    map_operands: Operands[IndexType] = field(default=())
    syntax = "$value `,` $memref custom<Subscripts>($map) attr-dict `:` type($memref) `,` type($value)"
    directives = (Subscripts,)
    effects = Effect.WRITE

    def verify(self) -> None:
        self.check_access(self.memref.type, self.map_operands)
        _check_element(self.memref.type, self.value.type)
