"""Viewing the scalars of a memref as vectors."""

from __future__ import annotations

from pyopt.decl import Operand, Result, Speculatable, ViewLike
from pyopt.diagnostics import Invalid
from pyopt.ir import MemRefType, Shape, VectorType, element_type


def _all_sizes(type: MemRefType) -> Shape:
    return type.shape + (type.element.shape if isinstance(type.element, VectorType) else ())


class TypeCastOp(ViewLike, Speculatable, name="vector.type_cast"):
    """View the same memory with dimensions moved between the memref and its vector elements."""

    memref: Operand[MemRefType]
    result: Result[MemRefType]
    syntax = "$memref attr-dict `:` type($memref) `to` type($result)"

    def verify(self) -> None:
        source, result = self.memref.type, self.result.type
        if not source.is_static:
            raise Invalid(f"expected a memref of static shape, but got '{source}'")
        if source.layout is not None and source.strided != source.replaced(layout=None).strided:
            raise Invalid(f"expected a memref with the identity layout, but got '{source}'")
        if result.layout is not None or result.memory_space is not source.memory_space:
            raise Invalid(f"expected a result with no layout, in the same memory space, but got '{result}'")
        if element_type(source.element) is not element_type(result.element):
            raise Invalid(f"must keep the scalar type, but has '{source}' and '{result}'")
        if _all_sizes(source) != _all_sizes(result):
            raise Invalid(f"must keep the sizes of memref and vector together, but has '{source}' and '{result}'")
