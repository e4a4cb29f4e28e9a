"""Affine functions of index values, and memory accesses through them."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import (
    Constants,
    Effect,
    Folded,
    Formula,
    IndexBounds,
    Operand,
    Operands,
    Property,
    Result,
    Speculatable,
    Term,
    field,
    inferred,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.affine.scope import AffineLoop, IndexFunction, RestrictsRoles, Role, Roles, check_operand_count
from pyopt.dialects.affine.syntax import MapApplication, Subscripts
from pyopt.index.affine import AffineMap, Binary, Constant
from pyopt.ir import IndexType, MemRefType, Type, Value


class MapOp(Speculatable):
    """Computes one index from the results of a map."""

    map: Property[AffineMap]
    map_operands: Operands[IndexType] = field(default=())
    result: Result[IndexType] = inferred()
    syntax = "custom<MapApplication>($map) attr-dict"
    directives = (MapApplication,)

    def verify(self) -> None:
        check_operand_count(self.map, self.operands)
        if not self.map.results:
            raise Invalid("expected a map with at least 1 result, but it has none")

    @staticmethod
    def choose(numbers: Sequence[int]) -> int:
        """The op's result, from those of its map."""
        return numbers[0]

    def fold(self, constants: Constants) -> Folded | None:
        numbers = [constant.value for constant in constants if isinstance(constant, ir.IntegerAttr)]
        if len(numbers) < len(constants):
            return None
        dims, symbols = numbers[: self.map.dim_count], numbers[self.map.dim_count :]
        results = [result.substitute(dims, symbols) for result in self.map.results]
        known = [result.value for result in results if isinstance(result, Constant)]
        return ir.IntegerAttr(self.choose(known), ir.index) if len(known) == len(results) else None

    def speculation_hazard(self) -> str | None:
        terms = (term for result in self.map.results for term in result.walk() if isinstance(term, Binary))
        divisors = (term.right for term in terms if term.operator not in "+*")
        return (
            None if all(isinstance(each, Constant) and each.value > 0 for each in divisors) else "could divide by zero"
        )


class ApplyOp(MapOp, IndexFunction, RestrictsRoles, name="affine.apply"):
    """The one result of an affine map."""

    def verify(self) -> None:
        super().verify()
        if len(self.map.results) != 1:
            raise Invalid(f"expected a map with 1 result, but it has {len(self.map.results)}")

    def check_roles(self, roles: Roles) -> None:
        if self.map.symbol_count and self.enclosing(AffineLoop):
            for position in range(self.map.dim_count, len(self.operands)):
                if roles.of(self.operands[position]) is Role.DIMENSION:
                    raise Invalid(f"operand #{position} varies with an affine loop, so it cannot be used as a symbol")

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return Formula.of_map(self.map, self.operands)[0]


class MinOp(MapOp, name="affine.min"):
    """The smallest result of an affine map."""

    @staticmethod
    def choose(numbers: Sequence[int]) -> int:
        return min(numbers)

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return IndexBounds.minimum(Formula.of_map(self.map, self.operands))


class MaxOp(MapOp, name="affine.max"):
    """The largest result of an affine map."""

    @staticmethod
    def choose(numbers: Sequence[int]) -> int:
        return max(numbers)

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return IndexBounds.maximum(Formula.of_map(self.map, self.operands))


class AccessOp(RestrictsRoles):
    """Its last operands are those of `map`."""

    map: Property[AffineMap]

    def check_access(self, memref: MemRefType, operands: Sequence[ir.Value]) -> None:
        check_operand_count(self.map, operands)
        if len(self.map.results) != memref.rank:
            raise Invalid(f"expected {memref.rank} subscripts for '{memref}', but has {len(self.map.results)}")

    def check_roles(self, roles: Roles) -> None:
        count = self.map.dim_count + self.map.symbol_count
        roles.check(self.operands[len(self.operands) - count :], count)


class LoadOp(AccessOp, name="affine.load"):
    """Read the element of a memref that an affine map selects."""

    memref: Operand[MemRefType]
    map_operands: Operands[IndexType] = field(default=())
    result: Result[Type] = inferred("memref", ir.element_type)
    syntax = "$memref custom<Subscripts>($map) attr-dict `:` type($memref)"
    directives = (Subscripts,)
    effects = Effect.READ

    def verify(self) -> None:
        self.check_access(self.memref.type, self.map_operands)


class StoreOp(AccessOp, name="affine.store"):
    """Write the element of a memref that an affine map selects."""

    value: Operand[Type] = field(type_of="memref", through=ir.element_type)
    memref: Operand[MemRefType]
    map_operands: Operands[IndexType] = field(default=())
    syntax = "$value `,` $memref custom<Subscripts>($map) attr-dict `:` type($memref)"
    directives = (Subscripts,)
    effects = Effect.WRITE

    def verify(self) -> None:
        self.check_access(self.memref.type, self.map_operands)
