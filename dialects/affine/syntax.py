"""The two ways to write an affine map with its operands: `#map(%i)[%n]` and `%i + symbol(%n)`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import Directive, Draft, Use, Writer
from pyopt.decl.draft import ValueExpr
from pyopt.diagnostics import Invalid
from pyopt.index.affine import AffineMap, AffineSet, Dim, Symbol
from pyopt.ir import Attribute, Value

APPLICATION = '(ATTRIBUTE "(" commas{VALUE} ")" ["[" commas{VALUE} "]"])'


def application_operands(function: AffineMap | AffineSet, dims: list[Use], symbols: list[Use] | None) -> list[Use]:
    symbols = symbols or []
    if (len(dims), len(symbols)) != (function.dim_count, function.symbol_count):
        raise Invalid(
            f"expected {function.dim_count} dimensions and {function.symbol_count} symbols,"
            f" but found {len(dims)} and {len(symbols)}"
        )
    return dims + symbols


def parse_map_application(parsed: Any) -> tuple[AffineMap, list[Use]]:
    attribute, dims, symbols = parsed
    if not isinstance(attribute, ir.AffineMapAttr):
        raise Invalid(f"expected an affine map, but got {attribute}")
    return attribute.map, application_operands(attribute.map, dims, symbols)


def format_application(attribute: Attribute, dim_count: int, operands: Sequence[Value], out: Writer) -> str:
    symbols = f"[{out.names(operands[dim_count:])}]" if len(operands) > dim_count else ""
    return f"{out.show(attribute)}({out.names(operands[:dim_count])}){symbols}"


def parse_expressions(parsed: Sequence[ValueExpr]) -> tuple[AffineMap, list[Use]]:
    """One map for expressions that each number their own values."""
    dims: dict[str, tuple[int, Use]] = {}
    symbols: dict[str, tuple[int, Use]] = {}
    results = []
    for expr, dim_uses, symbol_uses in parsed:
        new_dims = [Dim(dims.setdefault(use.name, (len(dims), use))[0]) for use in dim_uses]
        new_symbols = [Symbol(symbols.setdefault(use.name, (len(symbols), use))[0]) for use in symbol_uses]
        results.append(expr.substitute(new_dims, new_symbols))
    uses = [use for _, use in (*dims.values(), *symbols.values())]
    return AffineMap(len(dims), len(symbols), tuple(results)), uses


def format_expressions(map: AffineMap, operands: Sequence[Value], out: Writer) -> list[str]:
    names = [out.name(operand) for operand in operands]
    symbols = [f"symbol({name})" for name in names[map.dim_count :]]
    return [result.format(names[: map.dim_count], symbols) for result in map.results]


class MapApplication(Directive):
    grammar = APPLICATION

    def parse(self, draft: Draft, parsed: Any) -> None:
        map, operands = parse_map_application(parsed)
        draft.set(map=map, map_operands=operands)

    def print(self, op: Any, out: Writer) -> None:
        out.write(f" {format_application(ir.AffineMapAttr(op.map), op.map.dim_count, op.operands, out)}")


class Subscripts(Directive):
    grammar = '"[" commas{AFFINE_EXPR} "]"'

    def parse(self, draft: Draft, parsed: list[ValueExpr]) -> None:
        map, operands = parse_expressions(parsed)
        draft.set(map=map, map_operands=operands)

    def print(self, op: Any, out: Writer) -> None:
        out.write(f"[{', '.join(format_expressions(op.map, op.map_operands, out))}]")
