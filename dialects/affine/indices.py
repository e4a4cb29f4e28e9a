"""Between one linear index and one index for each dimension."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    Codec,
    Constants,
    Folded,
    Formula,
    IndexBounds,
    MixedSizes,
    Operand,
    Operands,
    Property,
    Result,
    Results,
    Size,
    Term,
    Writer,
    constant_int,
    field,
    inferred,
)
from pyopt.decl.elements import SizeList
from pyopt.diagnostics import Invalid
from pyopt.dialects.affine.scope import IndexFunction
from pyopt.ir import IndexType, Value


class UnitOrFalse(Codec[bool]):
    """A flag that the generic form spells out as `false` when it is not set."""

    description = "a unit attribute or a boolean"
    grammar = ""

    def accepts(self, attribute: ir.Attribute) -> bool:
        return attribute in (ir.UNIT, ir.TRUE, ir.FALSE)

    def decode(self, attribute: ir.Attribute) -> bool:
        return attribute is not ir.FALSE

    def encode(self, value: bool) -> ir.Attribute:
        return ir.UNIT if value else ir.FALSE

    def parse(self, parsed: Any) -> bool:
        return True

    def format(self, value: bool, show: ir.Formatter) -> str:
        return ""


class Basis(SizeList):
    grammar = '"(" commas{(VALUE | INTEGER)} ")"'

    def print(self, op: Any, out: Writer) -> None:
        out.write(f"({out.sizes(op.basis)})")


def _check_basis(basis: Sequence[Size], count: int) -> None:
    if count not in (len(basis), len(basis) + 1):
        raise Invalid(f"expected {len(basis)} or {len(basis) + 1} indices for its basis, but has {count}")


def _inner_sizes(basis: Sequence[Size], count: int) -> Sequence[Size]:
    """The outermost size may be left out, and takes no part in the arithmetic."""
    return basis[len(basis) - count + 1 :]


def _known_positive(sizes: Sequence[Size]) -> list[int] | None:
    numbers = [number for number in map(constant_int, sizes) if number is not None and number > 0]
    return numbers if len(numbers) == len(sizes) else None


class DelinearizeIndexOp(IndexFunction, name="affine.delinearize_index"):
    """Split a row-major position into one index for each size in `basis`."""

    linear_index: Operand[IndexType]
    basis: MixedSizes
    multi_index: Results[IndexType] = field(default=(), derive=lambda op: [ir.index] * len(op.basis))
    syntax = "$linear_index `into` custom<Basis>($basis) attr-dict `:` type($multi_index)"

    @property
    def inner_sizes(self) -> Sequence[Size]:
        """The size of each index but the first."""
        return _inner_sizes(self.basis, len(self.results))

    def verify(self) -> None:
        _check_basis(self.basis, len(self.results))
        for size in self.basis:
            if isinstance(size, int) and size <= 0:
                raise Invalid(f"expected positive sizes in its basis, but one is {size}")

    def fold(self, constants: Constants) -> Sequence[Folded] | None:
        if len(self.results) == 1:
            return [self.linear_index]
        source = self.linear_index.producer
        is_inverse = isinstance(source, LinearizeIndexOp) and source.disjoint and source.inner_sizes == self.inner_sizes
        if is_inverse and isinstance(source, LinearizeIndexOp) and len(source.multi_index) == len(self.results):
            return source.multi_index
        rest, sizes = constant_int(self.linear_index), _known_positive(self.inner_sizes)
        if rest is None or sizes is None:
            return None
        indices = []
        for size in reversed(sizes):
            rest, index = divmod(rest, size)
            indices.append(index)
        return [ir.IntegerAttr(index, ir.index) for index in (rest, *reversed(indices))]

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        if value.position:
            return IndexBounds([0], [Formula(lambda size: size - 1, self.inner_sizes[value.position - 1])])
        sizes = _known_positive(self.inner_sizes)
        return None if sizes is None else Formula(lambda linear: linear // prod(sizes), self.linear_index)

    def speculation_hazard(self) -> str | None:
        return "could divide by zero" if _known_positive(self.basis) is None else None


class LinearizeIndexOp(IndexFunction, name="affine.linearize_index"):
    """The row-major position of some indices. `disjoint` promises that each lies within its size."""

    multi_index: Operands[IndexType]
    basis: MixedSizes
    disjoint: Property[Annotated[bool, UnitOrFalse()]] = field(default=False)
    linear_index: Result[IndexType] = inferred()
    syntax = (
        "(`disjoint` $disjoint^)? ` ` `[` $multi_index `]` `by` custom<Basis>($basis) attr-dict `:` type($linear_index)"
    )

    @property
    def inner_sizes(self) -> Sequence[Size]:
        """The size of each index but the first."""
        return _inner_sizes(self.basis, len(self.multi_index))

    def verify(self) -> None:
        _check_basis(self.basis, len(self.multi_index))

    def fold(self, constants: Constants) -> Folded | None:
        indices = self.multi_index
        if len(indices) <= 1:
            return indices[0] if indices else ir.IntegerAttr(0, ir.index)
        source = indices[0].producer
        if isinstance(source, DelinearizeIndexOp) and (source.results, source.inner_sizes) == (
            indices,
            self.inner_sizes,
        ):
            return source.linear_index
        sizes, total = _known_positive(self.inner_sizes), 0
        if sizes is None:
            return None
        for index, size in zip(map(constant_int, indices), [1, *sizes], strict=True):
            if index is None:
                return None
            total = total * size + index
        return ir.IntegerAttr(total, ir.index)

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        sizes = _known_positive(self.inner_sizes)
        if sizes is None or not 0 < len(self.multi_index) <= 16:
            return None
        return Formula(lambda *at: sum(index * prod(sizes[dim:]) for dim, index in enumerate(at)), *self.multi_index)
