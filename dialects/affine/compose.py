"""Puts a map and its operands in canonical form, with the `affine.apply` ops that feed it merged in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.decl import Size, constant_int
from pyopt.dialects.affine.ops import ApplyOp, MapOp
from pyopt.dialects.affine.scope import Role, Roles
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim, Symbol
from pyopt.index.simplify import constant_difference, is_affine, linear_form, simplify_expr, size_of
from pyopt.ir import Value

# These keep the work on one op constant, however long the chain that feeds it.
_LARGEST_COMPOSED = 96
_MOST_LEVELS = 8
MOST_VALUES_TRACED = 16


class Applied(NamedTuple):
    """A map with values for its dimensions and then its symbols."""

    map: AffineMap
    operands: tuple[Value, ...]

    @property
    def size(self) -> int:
        return sum(map(size_of, self.map.results))

    def as_size(self) -> Size | None:
        """The number or the operand that the map's only result is."""
        match self.map.results:
            case (Constant(number),):
                return number
            case (Dim(position),):
                return self.operands[position]
            case (Symbol(position),):
                return self.operands[self.map.dim_count + position]
        return None


class _Variables:
    """Numbers values as the dimensions and symbols of a new map."""

    def __init__(self) -> None:
        self.dims: dict[Value, Dim] = {}
        self.symbols: dict[Value, Symbol] = {}

    def of(self, operand: Size, as_symbol: bool) -> AffineExpr:
        if (number := constant_int(operand)) is not None:
            return Constant(number)
        assert isinstance(operand, Value)
        if as_symbol:
            return self.symbols.setdefault(operand, Symbol(len(self.symbols)))
        return self.dims.setdefault(operand, Dim(len(self.dims)))

    def results_of(self, map: AffineMap, operands: Sequence[Size], all_symbols: bool = False) -> list[AffineExpr]:
        variables = [self.of(each, all_symbols or at >= map.dim_count) for at, each in enumerate(operands)]
        return _substitute(map, variables)

    def finish(self, results: Sequence[AffineExpr]) -> Applied:
        """Simplify, and drop the variables that are not used."""
        results = list(map(simplify_expr, results))
        dims, symbols = list(self.dims), list(self.symbols)
        used_dims = sorted({position for result in results for position in result.dims})
        used_symbols = sorted({position for result in results for position in result.symbols})
        if len(used_dims) < len(dims) or len(used_symbols) < len(symbols):
            new_dims = [Dim(used_dims.index(at)) if at in used_dims else 0 for at in range(len(dims))]
            new_symbols = [Symbol(used_symbols.index(at)) if at in used_symbols else 0 for at in range(len(symbols))]
            results = [result.substitute(new_dims, new_symbols) for result in results]
        operands = [dims[at] for at in used_dims] + [symbols[at] for at in used_symbols]
        return Applied(AffineMap(len(used_dims), len(used_symbols), tuple(results)), tuple(operands))


def _substitute(map: AffineMap, variables: Sequence[AffineExpr]) -> list[AffineExpr]:
    dims, symbols = variables[: map.dim_count], variables[map.dim_count :]
    return [result.substitute(dims, symbols) for result in map.results]


def _misplaced(map: AffineMap, operands: Sequence[Size], roles: Roles, may_demote: bool) -> list[int]:
    """The dimensions that can be symbols, and the symbols that must be dimensions."""
    return [
        position
        for position, operand in enumerate(operands if may_demote else operands[: map.dim_count])
        if not isinstance(operand, int)
        and roles.of(operand) is (Role.SYMBOL if position < map.dim_count else Role.DIMENSION)
    ]


def _renumbered(map: AffineMap, operands: Sequence[Size], moved: Sequence[int]) -> Applied:
    """Constants go into the map, and the operands at `moved` change from dimension to symbol or back."""
    variables = _Variables()
    replacements = {
        position: variables.of(operands[position], (position >= map.dim_count) != (position in moved))
        for position in sorted(range(len(operands)), key=moved.__contains__)
    }
    return variables.finish(_substitute(map, [replacements[position] for position in range(len(operands))]))


def _is_small(op: MapOp) -> bool:
    return sum(map(size_of, op.map.results)) <= _LARGEST_COMPOSED


def _merge_producers(applied: Applied) -> Applied | None:
    """One level of composition; None if there is nothing to merge."""
    map, operands = applied
    producers = {
        position: producer
        for position, operand in enumerate(operands)
        if isinstance(producer := operand.producer, ApplyOp) and _is_small(producer)
    }
    if not producers or applied.size > _LARGEST_COMPOSED:
        return None
    variables = _Variables()
    kept = {at: variables.of(each, at >= map.dim_count) for at, each in enumerate(operands) if at not in producers}
    for position, producer in producers.items():
        (kept[position],) = variables.results_of(producer.map, producer.operands, position >= map.dim_count)
    return variables.finish(_substitute(map, [kept[position] for position in range(len(operands))]))


def compose(map: AffineMap, operands: Sequence[Size], *, may_demote: bool = True) -> Applied:
    """An equal map over as few, and as early, values as can be.

    Turn `may_demote` off for an op whose symbols are known to be valid.
    """
    roles = Roles(patience=MOST_VALUES_TRACED)
    moved = _misplaced(map, operands, roles, may_demote)
    applied = _renumbered(map, operands, moved)
    if moved and not all(is_affine(result) for result in applied.map.results):
        return _renumbered(map, operands, ())
    for _ in range(_MOST_LEVELS):
        merged = _merge_producers(applied)
        if merged is None or merged.size > _LARGEST_COMPOSED:
            break
        if moved := _misplaced(*merged, roles, may_demote):
            merged = _renumbered(*merged, moved)
            if not all(is_affine(result) for result in merged.map.results):
                break
        applied = merged
    return applied


def compose_extreme(kind: type[MapOp], map: AffineMap, operands: Sequence[Size]) -> Applied:
    """Like `compose`, for a minimum or maximum. It takes in others of its kind, and drops what cannot win."""
    applied = compose(map, operands)
    variables = _Variables()
    results = []
    for result in variables.results_of(*applied):
        value = Applied(applied.map.replaced(results=(result,)), applied.operands).as_size()
        inner = value.producer if isinstance(value, Value) else None
        if isinstance(inner, kind) and _is_small(inner) and applied.size <= _LARGEST_COMPOSED:
            results += variables.results_of(inner.map, inner.operands)
        else:
            results.append(result)
    return variables.finish(_in_order(_without_losers(kind, results)))


def _without_losers(kind: type[MapOp], results: Sequence[AffineExpr]) -> list[AffineExpr]:
    """Of results that differ only by a constant, keep the one that the op chooses."""
    winners: dict[frozenset[tuple[AffineExpr, int]], AffineExpr] = {}
    for result in results:
        terms = frozenset(linear_form(result).terms.items())
        lead = constant_difference(result, winners.setdefault(terms, result))
        if lead and kind.choose([lead, 0]) == lead:
            winners[terms] = result
    return list(winners.values())


def _in_order(results: list[AffineExpr]) -> list[AffineExpr]:
    """MLIR sorts linear results by their coefficients."""
    forms = {result: linear_form(result) for result in results}
    terms = {term for form in forms.values() for term in form.terms}
    variables = [term for term in terms if isinstance(term, Dim | Symbol)]
    if len(variables) < len(terms):
        return results
    variables.sort(key=lambda variable: (isinstance(variable, Symbol), variable.position))
    return sorted(results, key=lambda result: [forms[result].terms.get(variable, 0) for variable in variables])
