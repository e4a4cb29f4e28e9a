"""Loops and conditionals whose bounds are affine."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Annotated, Any, TypeVar

from pyopt import ir
from pyopt.decl import (
    Argument,
    ArrayOf,
    Directive,
    Draft,
    Formula,
    I64List,
    IndexBounds,
    IndexInt,
    Operands,
    OptionalBlock,
    Property,
    Range,
    Results,
    SingleBlock,
    Size,
    Term,
    Terminator,
    Use,
    Writer,
    field,
    inferred,
)
from pyopt.decl.codecs import Integer
from pyopt.decl.control import BracketedResultArrow, Conditional, ResultArrow, check_arguments, check_yields_results
from pyopt.decl.directives import ASSIGNMENTS, RESULT_TYPES, as_types, format_assignments
from pyopt.decl.draft import ValueExpr
from pyopt.decl.interfaces import types_yielded
from pyopt.diagnostics import Invalid
from pyopt.dialects.affine.scope import AffineLoop, RestrictsRoles, Roles, check_operand_count
from pyopt.dialects.affine.syntax import (
    APPLICATION,
    application_operands,
    format_application,
    format_expressions,
    parse_expressions,
    parse_map_application,
)
from pyopt.dialects.arith.attributes import ATOMIC_KINDS
from pyopt.index.affine import AffineMap, Constant, Symbol
from pyopt.ir import BlockArgument, DenseElementsAttr, IndexType, Type, Value, types_of

T = TypeVar("T")
_JUST_A_SYMBOL = AffineMap(0, 1, (Symbol(0),))


class YieldOp(Terminator, name="affine.yield"):
    """Hand values from a region to the affine op that holds it."""

    values: Operands[Type] = field(default=())
    syntax = "attr-dict ($values^ `:` type($values))?"
    parents = ("affine.for", "affine.if", "affine.parallel")


class ForHeader(Directive):
    grammar = (
        f'VALUE [LOCATION] "=" (INTEGER | VALUE | (["max"] {APPLICATION}))'
        f' "to" (INTEGER | VALUE | (["min"] {APPLICATION}))'
        f' ["step" INTEGER] ["iter_args" {ASSIGNMENTS} "->" {RESULT_TYPES}]'
    )

    def parse(self, draft: Draft, parsed: Any) -> None:
        counter, location, lower, upper, step, carried = parsed
        pairs, types = (carried[0], as_types(carried[1])) if carried else ([], [])
        if len(pairs) != len(types):
            raise Invalid(f"has {len(pairs)} carried values, but {len(types)} result types")
        lower_map, lower_operands = self._parse_bound(lower, "max")
        upper_map, upper_operands = self._parse_bound(upper, "min")
        draft.set(
            lower_map=lower_map, lower_operands=lower_operands, upper_map=upper_map, upper_operands=upper_operands
        )
        draft.set(step=1 if step is None else Integer(ir.index).parse(step), inits=[initial for _, initial in pairs])
        draft.set_types(inits=types)
        draft.region_arguments.append(Argument(counter, ir.index, location))
        draft.declare_arguments([argument for argument, _ in pairs], types)

    @staticmethod
    def _parse_bound(parsed: Any, keyword: str) -> tuple[AffineMap, list[Use]]:
        if isinstance(parsed, int):
            return AffineMap(0, 0, (Constant(Integer(ir.index).parse(parsed)),)), []
        if isinstance(parsed, Use):
            return _JUST_A_SYMBOL, [parsed]
        map, operands = parse_map_application(parsed[1])
        if len(map.results) > 1 and parsed[0] is None:
            raise Invalid(f"expected '{keyword}' before a bound with {len(map.results)} results")
        return map, operands

    def print(self, op: ForOp, out: Writer) -> None:
        lower = self._format_bound(op.lower_map, op.lower_operands, "max", out)
        upper = self._format_bound(op.upper_map, op.upper_operands, "min", out)
        out.write(f" {out.name(op.counter)}{out.location(op.counter)} = {lower} to {upper}")
        out.write(f" step {op.step}" if op.step != 1 else "")
        if op.inits:
            out.write(f" iter_args{format_assignments(op.carried, op.inits, out)} -> ({out.types(op.inits)})")

    @staticmethod
    def _format_bound(map: AffineMap, operands: Sequence[Value], keyword: str, out: Writer) -> str:
        if map is _JUST_A_SYMBOL:
            return out.name(operands[0])
        if not operands and len(map.results) == 1 and isinstance(map.results[0], Constant):
            return str(map.results[0])
        text = format_application(ir.AffineMapAttr(map), map.dim_count, operands, out)
        return text if len(map.results) == 1 else f"{keyword} {text}"


def _plain_bound(map: AffineMap, operands: Sequence[Value]) -> Size | None:
    if len(map.results) == 1 and isinstance(map.results[0], Constant):
        return map.results[0].value
    return operands[0] if map in (_JUST_A_SYMBOL, AffineMap.identity(1)) else None


class ForOp(AffineLoop, name="affine.for"):
    """Count from the largest result of one map up to the smallest result of another."""

    lower_operands: Operands[IndexType] = field(default=())
    upper_operands: Operands[IndexType] = field(default=())
    inits: Operands[Type] = field(default=())
    lower_map: Property[AffineMap] = field(name="lowerBoundMap")
    upper_map: Property[AffineMap] = field(name="upperBoundMap")
    step: Property[IndexInt]
    outputs: Results[Type] = inferred("inits")
    body: SingleBlock = field(terminator=YieldOp, implicit_terminator=True, arguments_in_header=True)
    syntax = "custom<ForHeader>($lower_map, $upper_map, $step) $body attr-dict"

    @property
    def counter(self) -> BlockArgument:
        return self.body.arguments[0]

    @property
    def counters(self) -> list[BlockArgument]:
        return self.body.arguments[:1]

    @property
    def carried(self) -> list[BlockArgument]:
        return self.body.arguments[1:]

    def verify(self) -> None:
        check_arguments(self.body, "counter and initial values", (ir.index, *types_of(self.inits)))
        if self.step < 0:
            raise Invalid(f"expected a positive step, but has {self.step}")
        for map, operands in ((self.lower_map, self.lower_operands), (self.upper_map, self.upper_operands)):
            check_operand_count(map, operands)
            if not map.results:
                raise Invalid(f"expected a bound with at least 1 result, but has {map}")

    def check_roles(self, roles: Roles) -> None:
        roles.check(self.lower_operands, self.lower_map.dim_count)
        roles.check(self.upper_operands, self.upper_map.dim_count)

    def verify_regions(self) -> None:
        check_yields_results(self, self.body)

    @property
    def ranges(self) -> Sequence[Range] | None:
        lower, upper = (
            _plain_bound(self.lower_map, self.lower_operands),
            _plain_bound(self.upper_map, self.upper_operands),
        )
        return None if lower is None or upper is None else [(lower, upper, self.step)]

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        if value is not self.counter:
            return None
        lower = Formula.of_map(self.lower_map, self.lower_operands)
        return IndexBounds(lower, Formula.of_map(self.upper_map, self.upper_operands, -1), step=self.step)


class SetApplication(Directive):
    grammar = APPLICATION

    def parse(self, draft: Draft, parsed: Any) -> None:
        attribute, dims, symbols = parsed
        if not isinstance(attribute, ir.AffineSetAttr):
            raise Invalid(f"expected an affine set, but got {attribute}")
        draft.set(condition=attribute, condition_operands=application_operands(attribute.set, dims, symbols))

    def print(self, op: IfOp, out: Writer) -> None:
        out.write(f" {format_application(op.condition, op.condition.set.dim_count, op.operands, out)}")


class IfOp(Conditional, RestrictsRoles, name="affine.if"):
    """Run the first block if the operands lie in an affine set, and else the second."""

    condition: Property[ir.AffineSetAttr]
    condition_operands: Operands[IndexType] = field(default=())
    then_block: SingleBlock = field(terminator=YieldOp, implicit_terminator=True)
    else_block: OptionalBlock = field(default=None, terminator=YieldOp, implicit_terminator=True)
    syntax = (
        "custom<SetApplication>($condition) custom<ResultArrow>($outputs) $then_block (`else` $else_block^)? attr-dict"
    )
    directives = (ResultArrow,)

    def verify(self) -> None:
        super().verify()
        check_operand_count(self.condition.set, self.operands)

    def check_roles(self, roles: Roles) -> None:
        roles.check(self.operands, self.condition.set.dim_count)


def _group_sizes(groups: DenseElementsAttr) -> list[int]:
    return [int(groups.value_at(position).value) for position in range(groups.type.element_count or 0)]


def grouped(items: Sequence[T], groups: DenseElementsAttr) -> list[Sequence[T]]:
    """Share the results of a bound map of `affine.parallel` among its counters."""
    return [items[start:end] for start, end in pairwise(accumulate(_group_sizes(groups), initial=0))]


class ParallelHeader(Directive):
    _BOUNDS = '"(" commas{{(AFFINE_EXPR | "{}" "(" some{{AFFINE_EXPR}} ")")}} ")"'
    grammar = (
        f'"(" commas{{VALUE}} ")" "=" {_BOUNDS.format("max")} "to" {_BOUNDS.format("min")}'
        ' ["step" "(" commas{INTEGER} ")"] ["reduce" "(" commas{STRING} ")"]'
    )

    def parse(self, draft: Draft, parsed: Any) -> None:
        counters, lower, upper, steps, reductions = parsed
        lower_map, lower_groups, lower_operands = self._parse_bounds(lower)
        upper_map, upper_groups, upper_operands = self._parse_bounds(upper)
        draft.set(
            lower_map=lower_map,
            lower_groups=lower_groups,
            upper_map=upper_map,
            upper_groups=upper_groups,
            map_operands=lower_operands + upper_operands,
            steps=(1,) * len(counters) if steps is None else tuple(map(Integer(ir.i64).parse, steps)),
            reductions=tuple(map(ATOMIC_KINDS.parse, reductions or ())),
        )
        draft.declare_arguments(counters, [ir.index] * len(counters))

    @staticmethod
    def _parse_bounds(parsed: list[ValueExpr | list[ValueExpr]]) -> tuple[AffineMap, DenseElementsAttr, list[Use]]:
        groups = [bound if isinstance(bound, list) else [bound] for bound in parsed]
        map, operands = parse_expressions([expr for group in groups for expr in group])
        sizes = [ir.IntegerAttr(len(group), ir.i32) for group in groups]
        return map, DenseElementsAttr.of(ir.TensorType((len(groups),), ir.i32), sizes), operands

    def print(self, op: ParallelOp, out: Writer) -> None:
        def bounds(map: AffineMap, groups: DenseElementsAttr, operands: Sequence[Value], keyword: str) -> str:
            parts = grouped(format_expressions(map, operands, out), groups)
            return ", ".join(part[0] if len(part) == 1 else f"{keyword}({', '.join(part)})" for part in parts)

        lower = bounds(op.lower_map, op.lower_groups, op.lower_operands, "max")
        upper = bounds(op.upper_map, op.upper_groups, op.upper_operands, "min")
        out.write(f" ({out.names(op.counters)}) = ({lower}) to ({upper})")
        if any(step != 1 for step in op.steps):
            out.write(f" step ({out.sizes(op.steps)})")
        if op.reductions:
            out.write(f" reduce ({out.show.all(map(ir.StringAttr, op.reductions))})")


class ParallelOp(AffineLoop, name="affine.parallel"):
    """Run the body once for each point of a grid, in any order, and reduce the values that the runs yield."""

    map_operands: Operands[IndexType] = field(default=())
    lower_map: Property[AffineMap] = field(name="lowerBoundsMap")
    lower_groups: Property[DenseElementsAttr] = field(name="lowerBoundsGroups")
    upper_map: Property[AffineMap] = field(name="upperBoundsMap")
    upper_groups: Property[DenseElementsAttr] = field(name="upperBoundsGroups")
    steps: Property[I64List]
    reductions: Property[Annotated[tuple[str, ...], ArrayOf(ATOMIC_KINDS)]]
    outputs: Results[Type] = field(default=(), derive=types_yielded)
    body: SingleBlock = field(terminator=YieldOp, implicit_terminator=True, arguments_in_header=True)
    syntax = (
        "custom<ParallelHeader>($lower_map, $lower_groups, $upper_map, $upper_groups, $steps, $reductions)"
        " custom<BracketedResultArrow>($outputs) $body attr-dict"
    )
    directives = (BracketedResultArrow,)
    is_parallel = True

    @property
    def counters(self) -> list[BlockArgument]:
        return self.body.arguments

    @property
    def lower_operands(self) -> Sequence[Value]:
        return self.operands[: self.lower_map.dim_count + self.lower_map.symbol_count]

    @property
    def upper_operands(self) -> Sequence[Value]:
        return self.operands[len(self.lower_operands) :]

    def verify(self) -> None:
        rank = len(self.steps)
        check_arguments(self.body, "steps", (ir.index,) * rank)
        for map, groups, operands in (
            (self.lower_map, self.lower_groups, self.lower_operands),
            (self.upper_map, self.upper_groups, self.upper_operands),
        ):
            if groups.type.element is not ir.i32 or groups.type.element_count != rank:
                raise Invalid(f"expected an i32 group size for each of {rank} counters, but has '{groups.type}'")
            sizes = _group_sizes(groups)
            if min(sizes, default=1) < 1 or sum(sizes) != len(map.results):
                raise Invalid(f"expected groups that share the {len(map.results)} results of {map}, but has {sizes}")
            check_operand_count(map, operands)
        if len(self.reductions) != len(self.results):
            raise Invalid(f"has {len(self.results)} results, but {len(self.reductions)} reductions")
        for kind, type in zip(self.reductions, types_of(self.results), strict=True):
            if not _can_reduce(kind, type):
                raise Invalid(f"cannot reduce values of type '{type}' with '{kind}'")

    def check_roles(self, roles: Roles) -> None:
        roles.check(self.lower_operands, self.lower_map.dim_count)
        roles.check(self.upper_operands, self.upper_map.dim_count)

    def verify_regions(self) -> None:
        check_yields_results(self, self.body)

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        if value.producer:
            return None
        lower = grouped(Formula.of_map(self.lower_map, self.lower_operands), self.lower_groups)
        upper = grouped(Formula.of_map(self.upper_map, self.upper_operands, -1), self.upper_groups)
        return IndexBounds(lower[value.position], upper[value.position], step=self.steps[value.position])


def _can_reduce(kind: str, type: Type) -> bool:
    if kind == "assign" or kind.endswith("f"):
        return kind == "assign" or isinstance(type, ir.FloatType)
    return isinstance(type, ir.IntegerType) and (kind.endswith("i") or type.signedness == kind[-1])
