"""The enumerations of the linalg dialect."""

from __future__ import annotations

from typing import Annotated, ClassVar

from pyopt.decl import ArrayOf, Codec, EnumAttr
from pyopt.ir import Attribute

PARALLEL, REDUCTION = "parallel", "reduction"


class IteratorTypeAttr(EnumAttr, name="linalg.iterator_type"):
    """Whether the steps of a loop are independent, or accumulate into one element."""

    cases: ClassVar[str] = f"{PARALLEL} {REDUCTION}"


class TypeFnAttr(EnumAttr, name="linalg.type_fn"):
    """How integers are read when inputs are converted to the element type of the result."""

    cases: ClassVar[str] = "cast_signed cast_unsigned"


class UnaryFnAttr(EnumAttr, name="linalg.unary_fn"):
    """A function of one float."""

    cases: ClassVar[str] = "exp log abs ceil floor negf reciprocal round sqrt rsqrt square tanh erf"


class BinaryFnAttr(EnumAttr, name="linalg.binary_fn"):
    """A function of two numbers."""

    cases: ClassVar[str] = "add sub mul div div_unsigned max_signed min_signed max_unsigned min_unsigned powf"


class TernaryFnAttr(EnumAttr, name="linalg.ternary_fn"):
    """A function of three values."""

    cases: ClassVar[str] = "select"


class ElementwiseKindAttr(EnumAttr, name="linalg.elementwise_kind"):
    """The function that a `linalg.elementwise` applies."""

    cases: ClassVar[str] = f"{UnaryFnAttr.cases} {BinaryFnAttr.cases} {TernaryFnAttr.cases}"


class _IteratorWord(Codec[str]):
    description = "a #linalg.iterator_type"

    def accepts(self, attribute: Attribute) -> bool:
        return isinstance(attribute, IteratorTypeAttr)

    def decode(self, attribute: IteratorTypeAttr) -> str:
        return attribute.value

    def encode(self, value: str) -> Attribute:
        return IteratorTypeAttr(value)


IteratorTypes = Annotated[tuple[str, ...], ArrayOf(_IteratorWord())]
