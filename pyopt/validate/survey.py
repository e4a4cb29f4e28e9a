"""What the text of a function tells about the inputs that are worth trying on it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from math import inf, isfinite

from pyopt import ir
from pyopt.decl import ConstantLike, Elementwise, FunctionLike, constant_int, constant_of
from pyopt.index.affine import Constant
from pyopt.interp import dtypes
from pyopt.interp.machine import Linker
from pyopt.interp.noise import fastmath_flags
from pyopt.ir import Operation
from pyopt.validate.thresholds import Number, thresholds

_LINEAR = re.compile(r"(add|sub|mul|neg)[fi]|fma|extf")
_DECIDING = re.compile(r"cmp|m(in|ax)|clamp|sh[lr]|div|rem|mod|switch|andi")
_SUMMING = re.compile(r"contract|reduc|dpas|product")
_CHOOSING = re.compile(r"softmax|switch|reduce\b")
_HIDING = re.compile(r"\.(m(in|ax)|andi|ori|cmpf)")
_COUNTING_BITS = re.compile(r"bitcast|memref\.view|as_index|gpu\.shuffle")
_OF_ANY_WIDTH = re.compile(
    r"(affine|arith|bufferization|cf|complex|flow|func|gpu|hal|index|iree_(encoding|linalg_ext|tensor_ext)|linalg|math"
    r"|memref|ml_program|scf|tensor|tm_tensor|ub|util|vector|builtin)\."
)
"""The dialects whose ops compute in the types of their values, and not in those of some hardware."""
_ELEMENTS = (ir.DenseElementsAttr, ir.DenseResourceAttr)
_MOST_ELEMENTS_READ = 8
_MOST_BYTES_WIDENED = 16 << 20


class Survey:
    """Of a function and all that it refers to."""

    def __init__(self, function: FunctionLike, symbols: Linker) -> None:
        self.constants: dict[Number, bool] = {}
        """Each with whether a value is compared with it, clamped to it, or shifted or divided by it."""
        self.tile_sizes: dict[int, bool] = {}
        """Numbers that may be one, each with whether it is the step of a loop, or decides something."""
        self.is_linear = True
        """Whether data is only moved, added and multiplied, so that no sign and no tie is a special case."""
        self.has_curves = False
        """Whether a function such as `exp` is computed, which turns a rounding of a large value into much more."""
        self.chooses = False
        """Whether one element may hide others, as in a maximum or an `or`."""
        self.flags: set[str] = set()
        self.arithmetic: Counter[tuple[str, frozenset[ir.FloatType]]] = Counter()
        """The ops that compute with floats, and in which types."""
        self.ops = list(_reachable(function, symbols))
        for op in self.ops:
            self._read(op)

    @property
    def float_types(self) -> set[ir.FloatType]:
        return {element for _, elements in self.arithmetic for element in elements}

    @cached_property
    def float_constants(self) -> set[Hashable]:
        """Apart from zeros and infinities. The elements of a tensor count as one."""
        found: set[Hashable] = set()
        for attribute in (attribute for op in self.ops for _, attribute in op.properties.items):
            scalar = attribute.splat_value if isinstance(attribute, ir.DenseElementsAttr) else attribute
            if isinstance(scalar, ir.FloatAttr):
                found |= {scalar.value} if 0 < abs(scalar.value) < inf else set()
            elif isinstance(attribute, _ELEMENTS) and not isinstance(
                attribute.type.element, ir.IntegerType | ir.IndexType
            ):
                found.add(attribute.data if isinstance(attribute, ir.DenseElementsAttr) else attribute.resource.data)
        return found

    def widens_like(self, earlier: Survey) -> bool:
        """Whether a narrow sum is computed, and the two would still have to agree if their floats were wider.

        They would not if one looked at the bits of a float, or had a constant that was rounded as it was folded.
        """
        names = {op.name for op in (*self.ops, *earlier.ops)}
        has_narrow_sum = any(element.width == 16 for element in earlier.float_types) and any(
            name.endswith(("addf", "fma")) or _SUMMING.search(name) for name, _ in +earlier.arithmetic
        )
        return (
            has_narrow_sum
            and all(_OF_ANY_WIDTH.match(name) and not _COUNTING_BITS.search(name) for name in names)
            and self.float_constants == earlier.float_constants
            and sum(len(one) for one in self.float_constants if isinstance(one, bytes)) <= _MOST_BYTES_WIDENED
        )

    def may_be_narrower_than(self, earlier: Survey) -> bool:
        """Whether it has fewer sums or products in some type, and more in a narrower one."""

        def units(arithmetic: Iterable[tuple[str, frozenset[ir.FloatType]]]) -> list[float]:
            return [
                min(map(dtypes.epsilon, types)) for name, types in arithmetic if not name.endswith(("extf", "truncf"))
            ]

        added, removed = units(self.arithmetic - earlier.arithmetic), units(earlier.arithmetic - self.arithmetic)
        return max(added, default=0) > min(removed, default=1)

    def _read(self, op: Operation) -> None:
        if isinstance(op, ConstantLike):
            decides = any(_DECIDING.search(user.name) for result in op.results for user in result.users)
            for scalar in _scalars(constant_of(op.results[0])):
                self._add_constant(scalar.value, decides=decides)
                if scalar.type is ir.index or (decides and isinstance(scalar, ir.IntegerAttr)):
                    self.tile_sizes[int(scalar.value)] = self.tile_sizes.get(int(scalar.value), False) or decides
            return
        if isinstance(step := getattr(op, "step", None), int | ir.Value) and (size := constant_int(step)):
            self.tile_sizes[size] = True
        for name, attribute in op.properties.items:
            for number in _numbers_in(attribute) if "egment" not in name else ():
                self._add_constant(number, decides=not isinstance(attribute, ir.DenseArrayAttr))
                self.tile_sizes.setdefault(abs(number), False)
        for result in op.results:
            for size in result.type.shape if isinstance(result.type, ir.VectorType) else ():
                self.tile_sizes.setdefault(size, False)
        for threshold in thresholds(op):
            self._add_constant(threshold, decides=True)
        self._read_arithmetic(op)

    def _read_arithmetic(self, op: Operation) -> None:
        kind = op.properties.get("kind")
        if _CHOOSING.search(op.name) or (kind is not None and "add" not in str(kind)):
            self.is_linear &= op.name == "linalg.reduce"
            self.chooses |= op.name != "linalg.reduce"
        self.has_curves |= op.name.startswith(("math.", "complex.")) or op.name.endswith("softmax")
        if isinstance(op, Elementwise) or _SUMMING.search(op.name):
            elements = {ir.element_type(value.type) for value in (*op.operands, *op.results)}
            floats = frozenset(element for element in elements if isinstance(element, ir.FloatType))
            self.arithmetic[op.name, floats] += bool(floats)
            self.flags |= fastmath_flags(op)
            if isinstance(op, Elementwise) and elements - {ir.index, ir.i1}:
                self.is_linear &= _LINEAR.fullmatch(op.name.partition(".")[2]) is not None
            self.chooses |= _HIDING.search(op.name) is not None and elements != {ir.index}

    def _add_constant(self, number: Number, *, decides: bool) -> None:
        if (isinstance(number, int) or isfinite(number)) and number not in (0, 1, -1):
            self.constants[number] = self.constants.get(number, False) or decides


def by_interest(old: dict[Number, bool] | dict[int, bool], new: dict[Number, bool] | dict[int, bool]) -> list[Number]:
    """The numbers of two programs: first those that are marked, and of these first what only one program has."""
    numbers = dict.fromkeys([*new, *old])
    return sorted(numbers, key=lambda n: (not (old.get(n) or new.get(n)), n in old and n in new))


def _reachable(function: FunctionLike, symbols: Linker) -> Iterator[Operation]:
    """With the initializers, the kernels behind an export, and the bodies that the names of ops imply."""
    roots = [function, *symbols.initializers_for(function)]
    seen = set(roots)
    for root in roots:
        for op in root.walk():
            yield op
            body = getattr(op, "body", None) if not op.regions else None
            others = [*symbols.referred_to(op), *(body.ops if isinstance(body, ir.Block) else ())]
            others += op.block.ops if op.name == "flow.executable.export" else ()
            roots += [other for other in others if other not in seen]
            seen.update(others)


def _scalars(constant: ir.Attribute | None) -> list[ir.IntegerAttr | ir.FloatAttr]:
    found: list[object] = [constant]
    if isinstance(constant, ir.DenseElementsAttr):
        is_short = constant.is_splat or (constant.type.element_count or 0) <= _MOST_ELEMENTS_READ
        found = list(constant.stored_values()) if is_short else []
    return [one for one in found if isinstance(one, ir.IntegerAttr | ir.FloatAttr)]


def _numbers_in(attribute: ir.Attribute) -> Iterator[int]:
    if isinstance(attribute, ir.AffineMapAttr | ir.AffineSetAttr):
        exprs = (
            attribute.map.results
            if isinstance(attribute, ir.AffineMapAttr)
            else [expr for expr, _ in attribute.set.constraints]
        )
        yield from (part.value for expr in exprs for part in expr.walk() if isinstance(part, Constant))
    elif isinstance(attribute, ir.DenseArrayAttr) and not isinstance(attribute.element, ir.FloatType):
        yield from (number for number in attribute.values if number > -(2**63))
    else:
        yield from (one.value for one in _scalars(attribute) if isinstance(one.value, int) and one is not attribute)
