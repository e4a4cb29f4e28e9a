"""Giving a tensor an encoding, and taking it away. Shape and values stay."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.decl import (
    Operand,
    Operands,
    Pure,
    Result,
    Size,
    Term,
    field,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.iree_encoding.attributes import EncodingAttr
from pyopt.ir import IndexType, TensorType, Value, shapes_compatible

_HEADER = "attr-dict $source (`encoding_dims` `{` $encoding_dims^ `}`)? `:` type($source) `->` type($result)"


class EncodingCast(Pure):
    source: Operand[TensorType]
    result: Result[TensorType]

    if TYPE_CHECKING:  # Each op has it as its last operands.
        encoding_dims: Operands[IndexType] = field(default=())
        """One value for each `?` in the encoding's `iteration_sizes`. Older files have none."""

    def check(self, plain: TensorType, encoded: TensorType) -> None:
        if plain.encoding is not None:
            raise Invalid(f"expected a tensor without an encoding, but got '{plain}'")
        if (encoding := encoded.encoding) is None:
            raise Invalid(f"expected a tensor with an encoding, but got '{encoded}'")
        if plain.element is not encoded.element or not shapes_compatible(plain.shape, encoded.shape):
            raise Invalid(f"must keep the shape and the element type, but has '{plain}' and '{encoded}'")
        if isinstance(encoding, EncodingAttr) and encoding.iteration_sizes is not None:
            expected = encoding.iteration_sizes.count(None)
            if len(self.encoding_dims) not in (0, expected):
                raise Invalid(f"has {len(self.encoding_dims)} encoding_dims, but {expected} dynamic iteration sizes")


class SetEncodingOp(EncodingCast, name="iree_encoding.set_encoding"):
    """Give a tensor an encoding."""

    encoding_dims: Operands[IndexType] = field(default=())
    syntax = _HEADER

    def verify(self) -> None:
        self.check(self.source.type, self.result.type)

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.source, dim


class UnsetEncodingOp(EncodingCast, name="iree_encoding.unset_encoding"):
    """Make an encoded tensor plain again. `result_dims` are its dynamic sizes."""

    result_dims: Operands[IndexType] = field(default=())
    encoding_dims: Operands[IndexType] = field(default=())
    syntax = _HEADER + " (`` `{` $result_dims^ `}`)?"

    @property
    def result_sizes(self) -> list[Size]:
        dynamic = iter(self.result_dims)
        return [next(dynamic) if size is None else size for size in self.result.type.shape]

    def verify(self) -> None:
        self.check(self.result.type, self.source.type)
        expected = self.result.type.shape.count(None)
        if len(self.result_dims) != expected:
            raise Invalid(
                f"has {expected} dynamic sizes in its result type, but {len(self.result_dims)} values for them"
            )

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.result_sizes[dim]
