"""Affine expressions, maps and sets.

The operators simplify as they build, to the same terms as MLIR's, so that maps print alike.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import gcd
from typing import Literal

from pyopt.diagnostics import Invalid
from pyopt.interned import Interned
from pyopt.limits import MAX_EXPRESSION_DEPTH

Operator = Literal["+", "*", "floordiv", "ceildiv", "mod"]


class AffineExpr(Interned):
    """`//` is floordiv and `%` is mod. An `int` may stand on either side of `+`, `-` and `*`."""

    @cached_property
    def depth(self) -> int:
        return 0

    @cached_property
    def dims(self) -> frozenset[int]:
        """The positions of the dimensions that appear."""
        return frozenset()

    @cached_property
    def symbols(self) -> frozenset[int]:
        return frozenset()

    @cached_property
    def known_divisor(self) -> int:
        """The largest number that is known to divide every value of this expression."""
        return 1

    def walk(self) -> Iterator[AffineExpr]:
        """Every subexpression, operands before their operator."""
        yield self

    def substitute(self, dims: Sequence[AffineExpr | int], symbols: Sequence[AffineExpr | int] = ()) -> AffineExpr:
        """Put `dims[i]` for dimension i, and likewise for symbols. Those past the end of a list stay."""
        return self

    def evaluate(self, dims: Sequence[int], symbols: Sequence[int] = ()) -> int:
        raise NotImplementedError

    def format(self, dims: Sequence[str] = (), symbols: Sequence[str] = ()) -> str:
        """The text of the expression, with the given names in place of `d0`, `s0` and so on."""
        return _format(self, dims, symbols, tight=False)

    def __str__(self) -> str:
        return self.format()

    __repr__ = __str__

    def __add__(self, other: AffineExpr | int) -> AffineExpr:
        right = as_expr(other)
        return _simplify_sum(self, right) or Binary("+", *_in_order(self, right))

    def __mul__(self, other: AffineExpr | int) -> AffineExpr:
        right = as_expr(other)
        return _simplify_product(self, right) or Binary("*", *_in_order(self, right))

    def __radd__(self, other: int) -> AffineExpr:
        return self + other

    def __rmul__(self, other: int) -> AffineExpr:
        return self * other

    def __neg__(self) -> AffineExpr:
        return self * -1

    def __sub__(self, other: AffineExpr | int) -> AffineExpr:
        return self + -as_expr(other)

    def __rsub__(self, other: int) -> AffineExpr:
        return -self + other

    def __floordiv__(self, other: AffineExpr | int) -> AffineExpr:
        right = as_expr(other)
        return _simplify_quotient("floordiv", self, right) or Binary("floordiv", self, right)

    def ceildiv(self, other: AffineExpr | int) -> AffineExpr:
        right = as_expr(other)
        return _simplify_quotient("ceildiv", self, right) or Binary("ceildiv", self, right)

    def __mod__(self, other: AffineExpr | int) -> AffineExpr:
        right = as_expr(other)
        return _simplify_remainder(self, right) or Binary("mod", self, right)


class Constant(AffineExpr):
    value: int

    @cached_property
    def known_divisor(self) -> int:
        return abs(self.value)

    def evaluate(self, dims: Sequence[int], symbols: Sequence[int] = ()) -> int:
        return self.value


class Dim(AffineExpr):
    position: int

    @cached_property
    def dims(self) -> frozenset[int]:
        return frozenset([self.position])

    def substitute(self, dims: Sequence[AffineExpr | int], symbols: Sequence[AffineExpr | int] = ()) -> AffineExpr:
        return as_expr(dims[self.position]) if self.position < len(dims) else self

    def evaluate(self, dims: Sequence[int], symbols: Sequence[int] = ()) -> int:
        return dims[self.position]


class Symbol(AffineExpr):
    position: int

    @cached_property
    def symbols(self) -> frozenset[int]:
        return frozenset([self.position])

    def substitute(self, dims: Sequence[AffineExpr | int], symbols: Sequence[AffineExpr | int] = ()) -> AffineExpr:
        return as_expr(symbols[self.position]) if self.position < len(symbols) else self

    def evaluate(self, dims: Sequence[int], symbols: Sequence[int] = ()) -> int:
        return symbols[self.position]


class Binary(AffineExpr):
    """Build one with the operators or `combine`; the constructor does not simplify."""

    operator: Operator
    left: AffineExpr
    right: AffineExpr

    def verify(self) -> None:
        if self.depth > MAX_EXPRESSION_DEPTH:
            raise Invalid(f"affine expression is more than {MAX_EXPRESSION_DEPTH} operators deep")

    @cached_property
    def depth(self) -> int:
        return 1 + max(self.left.depth, self.right.depth)

    @cached_property
    def dims(self) -> frozenset[int]:
        return self.left.dims | self.right.dims

    @cached_property
    def symbols(self) -> frozenset[int]:
        return self.left.symbols | self.right.symbols

    @cached_property
    def known_divisor(self) -> int:
        left, right = self.left.known_divisor, self.right.known_divisor
        if self.operator == "*":
            return left * right
        if self.operator in ("+", "mod"):
            return gcd(left, right)
        return left // right if isinstance(self.right, Constant) and right and left % right == 0 else 1

    def walk(self) -> Iterator[AffineExpr]:
        yield from self.left.walk()
        yield from self.right.walk()
        yield self

    def substitute(self, dims: Sequence[AffineExpr | int], symbols: Sequence[AffineExpr | int] = ()) -> AffineExpr:
        left, right = self.left.substitute(dims, symbols), self.right.substitute(dims, symbols)
        return self if left is self.left and right is self.right else combine(self.operator, left, right)

    def evaluate(self, dims: Sequence[int], symbols: Sequence[int] = ()) -> int:
        return _compute(self.operator, self.left.evaluate(dims, symbols), self.right.evaluate(dims, symbols))


def as_expr(value: AffineExpr | int) -> AffineExpr:
    return Constant(value) if isinstance(value, int) else value


def combine(operator: Operator, left: AffineExpr, right: AffineExpr) -> AffineExpr:
    match operator:
        case "+":
            return left + right
        case "*":
            return left * right
        case "floordiv":
            return left // right
        case "ceildiv":
            return left.ceildiv(right)
        case "mod":
            return left % right


def _compute(operator: Operator, left: int, right: int) -> int:
    match operator:
        case "+":
            return left + right
        case "*":
            return left * right
        case "floordiv":
            return left // right
        case "ceildiv":
            return -(-left // right)
        case "mod":
            return left % right


def _folded(operator: Operator, left: Constant, right: Constant) -> Constant | None:
    value = _compute(operator, left.value, right.value)
    return Constant(value) if -(2**63) <= value < 2**63 else None


def _in_order(left: AffineExpr, right: AffineExpr) -> tuple[AffineExpr, AffineExpr]:
    """Two plain variables go dimensions first, then by position."""
    if isinstance(left, Dim | Symbol) and isinstance(right, Dim | Symbol):
        first, second = sorted((left, right), key=lambda name: (isinstance(name, Symbol), name.position))
        return first, second
    return left, right


def _with_constant(operator: Operator, expr: AffineExpr) -> tuple[AffineExpr, int] | None:
    """`(e, c)` if `expr` is `e operator c`."""
    if isinstance(expr, Binary) and expr.operator == operator and isinstance(expr.right, Constant):
        return expr.left, expr.right.value
    return None


def _simplify_sum(left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    if isinstance(left, Constant) and isinstance(right, Constant):
        return _folded("+", left, right)
    if isinstance(left, Constant) or (right.dims and not left.dims):
        return right + left
    shifted = _with_constant("+", left)
    if isinstance(right, Constant):
        if right.value == 0:
            return left
        if shifted:
            return shifted[0] + (shifted[1] + right.value)
    first, first_factor = _with_constant("*", left) or (left, 1)
    second, second_factor = _with_constant("*", right) or (right, 1)
    if first is second:
        return first * (first_factor + second_factor)
    if shifted:
        return shifted[0] + right + shifted[1]
    return _as_remainder(left, right)


def _as_remainder(left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    """Recognize `e - (e floordiv q) * q`."""
    match right:
        case Binary("*", Binary("*", Binary("floordiv", dividend, divisor), factor), Constant(-1)):
            if dividend is left and divisor is factor:
                return left % divisor
        case Binary("*", Binary("floordiv", dividend, divisor), factor):
            if isinstance(divisor, Constant) and divisor.value > 0 and dividend is left and divisor is -factor:
                return left % divisor
            if isinstance(left, Binary) and left.operator == "+" and (tail := _simplify_sum(left.right, right)):
                return left.left + tail
    return None


def _simplify_product(left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    if isinstance(left, Constant) and isinstance(right, Constant):
        return _folded("*", left, right)
    if left.dims and right.dims:
        return None
    if right.dims or isinstance(left, Constant):
        return right * left
    if isinstance(right, Constant) and right.value in (0, 1):
        return left if right.value else right
    if scaled := _with_constant("*", left):
        if isinstance(right, Constant):
            return scaled[0] * (scaled[1] * right.value)
        return scaled[0] * right * scaled[1]
    return None


def _simplify_quotient(operator: Operator, left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    if not isinstance(right, Constant) or right.value == 0:
        return None
    if isinstance(left, Constant):
        return _folded(operator, left, right)
    if right.value == 1:
        return left
    if (scaled := _with_constant("*", left)) and scaled[1] % right.value == 0:
        return scaled[0] * (scaled[1] // right.value)
    if (
        operator == "floordiv"
        and isinstance(left, Binary)
        and left.operator == "+"
        and any(term.known_divisor % right.value == 0 for term in (left.left, left.right))
    ):
        return left.left // right + left.right // right
    return None


def _simplify_remainder(left: AffineExpr, right: AffineExpr) -> AffineExpr | None:
    if not isinstance(right, Constant) or right.value < 1:
        return None
    if isinstance(left, Constant):
        return _folded("mod", left, right)
    if left.known_divisor % right.value == 0:
        return Constant(0)
    if isinstance(left, Binary) and left.operator == "+":
        if left.left.known_divisor % right.value == 0:
            return left.right % right
        if left.right.known_divisor % right.value == 0:
            return left.left % right
    if (inner := _with_constant("mod", left)) and inner[1] >= 1 and inner[1] % right.value == 0:
        return inner[0] % right
    return None


def _format(expr: AffineExpr, dims: Sequence[str], symbols: Sequence[str], *, tight: bool) -> str:
    """A `tight` context needs parentheses around any operator."""

    def part(inner: AffineExpr, tight: bool = True) -> str:
        return _format(inner, dims, symbols, tight=tight)

    match expr:
        case Dim(position):
            return dims[position] if dims else f"d{position}"
        case Symbol(position):
            return symbols[position] if symbols else f"s{position}"
        case Constant(value):
            return str(value)
        case Binary("*", left, Constant(-1)):
            text = f"-{part(left)}"
        case Binary("+", left, Binary("*", term, Constant(-1))):
            text = f"{part(left, False)} - {part(term, isinstance(term, Binary) and term.operator == '+')}"
        case Binary("+", left, Binary("*", term, Constant(factor))) if factor < 0:
            text = f"{part(left, False)} - {part(term)} * {-factor}"
        case Binary("+", left, Constant(value)) if value < 0:
            text = f"{part(left, False)} - {-value}"
        case Binary(operator, left, right):
            text = f"{part(left, operator != '+')} {operator} {part(right, operator != '+')}"
    return f"({text})" if tight else text


def _format_variables(dim_count: int, symbol_count: int) -> str:
    dims = ", ".join(f"d{position}" for position in range(dim_count))
    symbols = ", ".join(f"s{position}" for position in range(symbol_count))
    return f"({dims})[{symbols}]" if symbols else f"({dims})"


class AffineMap(Interned):
    dim_count: int
    symbol_count: int
    results: tuple[AffineExpr, ...]

    @staticmethod
    def identity(rank: int) -> AffineMap:
        return AffineMap.of_dims(rank, range(rank))

    @staticmethod
    def of_dims(dim_count: int, positions: Iterable[int]) -> AffineMap:
        """The map whose results are the dimensions at `positions`."""
        return AffineMap(dim_count, 0, tuple(map(Dim, positions)))

    @cached_property
    def dim_positions(self) -> tuple[int | None, ...]:
        """For each result, the dimension that it is, or None if it is anything else."""
        return tuple(result.position if isinstance(result, Dim) else None for result in self.results)

    @cached_property
    def used_dims(self) -> frozenset[int]:
        return frozenset().union(*(result.dims for result in self.results))

    @cached_property
    def is_identity(self) -> bool:
        return self.dim_positions == tuple(range(self.dim_count))

    @cached_property
    def is_permutation(self) -> bool:
        return len(self.results) == self.dim_count and self.is_projected_permutation()

    def is_projected_permutation(self, *, allow_zeros: bool = False) -> bool:
        """Whether the results are distinct dimensions, or, if allowed, the constant 0."""
        rest = [result for result in self.results if not (allow_zeros and result is Constant(0))]
        distinct = len(set(rest)) == len(rest)
        return not self.symbol_count and distinct and all(isinstance(result, Dim) for result in rest)

    def compose(self, inner: AffineMap) -> AffineMap:
        """The map `x -> self(inner(x))`. The symbols of `inner` follow those of `self`."""
        symbols = [Symbol(self.symbol_count + position) for position in range(inner.symbol_count)]
        middle = [result.substitute((), symbols) for result in inner.results]
        results = tuple(result.substitute(middle) for result in self.results)
        return AffineMap(inner.dim_count, self.symbol_count + inner.symbol_count, results)

    def inverse(self) -> AffineMap | None:
        """Reads each dimension from the first result that is just that dimension; None if one has none."""
        positions = self.dim_positions
        if not all(dim in positions for dim in range(self.dim_count)):
            return None
        return AffineMap.of_dims(len(positions), map(positions.index, range(self.dim_count)))

    def evaluate(self, dims: Sequence[int], symbols: Sequence[int] = ()) -> tuple[int, ...]:
        return tuple(result.evaluate(dims, symbols) for result in self.results)

    def __str__(self) -> str:
        variables = _format_variables(self.dim_count, self.symbol_count)
        return f"{variables} -> ({', '.join(map(str, self.results))})"

    __repr__ = __str__


class AffineSet(Interned):
    """The points at which every constraint holds: `(e, True)` is `e == 0`, `(e, False)` is `e >= 0`."""

    dim_count: int
    symbol_count: int
    constraints: tuple[tuple[AffineExpr, bool], ...]

    def __str__(self) -> str:
        parts = (f"{expr} {'==' if is_equality else '>='} 0" for expr, is_equality in self.constraints)
        return f"{_format_variables(self.dim_count, self.symbol_count)} : ({', '.join(parts)})"
