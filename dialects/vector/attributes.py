"""The enumerations of the vector dialect."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import EnumAttr
from pyopt.diagnostics import Invalid

_INTEGER_KINDS = ("minui", "minsi", "maxui", "maxsi", "and", "or", "xor")
_FLOAT_KINDS = ("minnumf", "maxnumf", "minimumf", "maximumf")


class CombiningKindAttr(EnumAttr, name="vector.kind"):
    """How a reduction combines two elements."""

    cases = " ".join(("add", "mul", *_INTEGER_KINDS, *_FLOAT_KINDS))

    def check_element(self, element: ir.Type) -> None:
        """Raise `Invalid` unless elements of this type can be combined this way."""
        is_float, is_integer = isinstance(element, ir.FloatType), isinstance(element, ir.IntegerType | ir.IndexType)
        if self.value in _FLOAT_KINDS:
            fits, wanted = is_float, "floats"
        elif self.value in _INTEGER_KINDS:
            fits, wanted = is_integer, "integers"
        else:
            fits, wanted = is_float or is_integer, "integers or floats"
        if not fits:
            raise Invalid(f"unsupported reduction type '{element}' for kind '{self.value}', which combines {wanted}")


class IteratorTypeAttr(EnumAttr, name="vector.iterator_type"):
    """Whether a loop of a contraction is kept or summed over."""

    cases = "parallel reduction"


class PrintPunctuationAttr(EnumAttr, name="vector.punctuation"):
    """What `vector.print` writes after its value."""

    cases = "no_punctuation newline comma open close"
