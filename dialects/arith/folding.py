"""What the folds of elementwise ops share: going from numbers to constants, and rounding."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import (
    Constants,
    Elementwise,
    Folded,
    Speculatable,
)
from pyopt.ir import (
    Attribute,
    DenseElementsAttr,
    FloatAttr,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    Type,
)
from pyopt.ir.dense import ScalarAttr, element_size

MOST_FOLDED_ELEMENTS = 1024
"""A larger constant, unless it is a splat, is left alone: folding would be slow and would keep two copies."""


class Computed(Elementwise, Speculatable):
    """An elementwise op with one result, which folds when its operands are constants."""

    def compute(self, *operands: Any) -> ScalarAttr | None:
        """One element of the result, from a `ScalarAttr` for each operand. None if it is undefined or traps."""
        raise NotImplementedError

    def simplify(self, constants: Constants) -> Folded | None:
        """The result, where it is known without knowing every operand."""
        return None

    def fold(self, constants: Constants) -> Folded | None:
        if None not in constants:
            folded = map_elements(self.compute, constants, self.results[0].type)
            if folded or all(map(scalar_of, constants)):  # no identity may hide what `compute` has refused
                return folded
        return self.simplify(constants)


def map_elements(compute: Callable[..., ScalarAttr | None], constants: Constants, type: Type) -> Attribute | None:
    """The constant of `type` that `compute` gives, element by element. A splat is computed once."""
    if not isinstance(type, ir.ShapedType):
        return compute(*constants) if all(isinstance(each, ScalarAttr) for each in constants) else None
    dense = [each for each in constants if isinstance(each, DenseElementsAttr)]
    if len(dense) < len(constants) or not type.element_count:
        return None
    count = 1 if all(each.is_splat for each in dense) else type.element_count
    if count > MOST_FOLDED_ELEMENTS:
        return None
    elements = []
    for position in range(count):
        element = compute(*[each.value_at(position) for each in dense])
        if element is None:
            return None
        elements.append(element)
    return DenseElementsAttr.of(type, elements)


def row_major_strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[dim + 1 :]) for dim in range(len(shape))]


def strided_positions(sizes: Sequence[int], strides: Sequence[int], start: int = 0) -> list[int]:
    """Where the elements of a view lie, in its row-major order."""
    positions = [start]
    for size, stride in zip(sizes, strides, strict=True):
        positions = [position + index * stride for position in positions for index in range(size)]
    return positions


def picked(constant: DenseElementsAttr, positions: Sequence[int], type: ir.ShapedType) -> DenseElementsAttr:
    """The constant of `type` that has the elements at these row-major positions."""
    size, data = element_size(type.element), constant.data
    if not constant.is_splat:
        data = b"".join([data[position * size : (position + 1) * size] for position in positions])
    return DenseElementsAttr(type, data)


def scalar_of(constant: Attribute | None) -> ScalarAttr | None:
    """The number that a scalar constant is, or that fills a splat."""
    if isinstance(constant, DenseElementsAttr):
        return constant.splat_value
    return constant if isinstance(constant, ScalarAttr) else None


def filled(type: Type, number: int | float) -> Attribute | None:
    """The scalar or splat of `type` that holds `number`; None if no constant can have that type."""
    element = ir.element_type(type)
    scalar: ScalarAttr
    if isinstance(element, FloatType):
        scalar = FloatAttr.of(number, element)
    elif isinstance(element, IntegerType | IndexType):
        scalar = IntegerAttr(int(number), element)
    else:
        return None
    if element is type:
        return scalar
    is_static = isinstance(type, ir.TensorType | ir.VectorType) and type.is_static
    return DenseElementsAttr.of(type, [scalar]) if is_static and isinstance(type, ir.ShapedType) else None


def holds(constant: Attribute | None, number: int | None) -> bool:
    """Whether an integer scalar or splat has the bits of `number`."""
    scalar = scalar_of(constant)
    return number is not None and isinstance(scalar, IntegerAttr) and scalar is IntegerAttr(number, scalar.type)


def fits_python(type: FloatType) -> bool:
    """Whether a Python float holds every value of the type."""
    return type.width <= 64


def rounded(number: float, type: FloatType) -> FloatAttr | None:
    """The nearest value of the type; None where the type has no agreed way to hold the number."""
    encoding = type.encoding
    if not fits_python(type) or not encoding.signed or not (math.isfinite(number) or encoding.specials == "ieee"):
        return None
    # The sign of a fresh NaN depends on the processor.
    return FloatAttr.of(math.nan if math.isnan(number) else number, type)


def rounded_ratio(numerator: int, denominator: int, type: FloatType) -> FloatAttr | None:
    """Round an exact fraction, with a positive denominator, just once."""
    try:
        nearest = numerator / denominator
    except OverflowError:
        return rounded(math.inf if numerator > 0 else -math.inf, type)
    top, bottom = nearest.as_integer_ratio()
    excess = top * denominator - numerator * bottom
    # An inexact double with an odd last bit can never look like a tie to a narrower type.
    if excess and type.width < 64 and struct.pack("<d", nearest)[0] % 2 == 0:
        nearest = math.nextafter(nearest, -math.inf if excess > 0 else math.inf)
    return rounded(nearest, type)


def apply_to_floats(function: Callable[..., float], operands: Sequence[FloatAttr]) -> FloatAttr | None:
    """Call `function` on the numbers and round to their type. What Python refuses to compute is not folded."""
    type = operands[0].type
    try:
        return rounded(function(*[operand.value for operand in operands]), type)
    except (ValueError, ArithmeticError):
        return None
