"""The clean-ups of the affine dialect: mostly, merging `affine.apply` ops into the maps that use them."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.diagnostics import Invalid
from pyopt.dialects import affine
from pyopt.dialects.affine.build import emit
from pyopt.dialects.affine.compose import MOST_VALUES_TRACED, Applied, compose, compose_extreme
from pyopt.dialects.affine.scope import Roles
from pyopt.dialects.arith.build import index_value
from pyopt.index.affine import AffineMap, AffineSet, Constant
from pyopt.ir import Value
from pyopt.rewrite import Rewriter
from pyopt.rewrite.flows import forward_last_yields, revisit_parent, simplify_flows
from pyopt.rewrite.regions import replace_by_block, require_movable

Access = affine.LoadOp | affine.StoreOp | affine.VectorLoadOp | affine.VectorStoreOp


def simplify_map(op: affine.MapOp, rewriter: Rewriter) -> None:
    is_apply = isinstance(op, affine.ApplyOp)
    applied = compose(op.map, op.operands) if is_apply else compose_extreme(type(op), op.map, op.operands)
    if applied.as_size() is op.result:
        return  # a cycle, which a graph region can have
    if applied.as_size() is not None or (len(applied.map.results) == 1 and not is_apply):
        rewriter.replace(op, [index_value(rewriter, emit(rewriter, type(op), applied))])
    elif applied != (op.map, op.map_operands):
        rewriter.update(op, map=applied.map, map_operands=applied.operands)


def _composed(map: AffineMap, operands: Sequence[Value]) -> Applied:
    """For an op that restricts its dimensions and symbols: the map as it is, if the new ones would not do."""
    applied = compose(map, operands, may_demote=False)
    if applied == (map, tuple(operands)):
        return applied
    try:
        Roles(patience=MOST_VALUES_TRACED).check(applied.operands, applied.map.dim_count)
    except Invalid:
        return Applied(map, tuple(operands))
    return applied


def simplify_subscripts(op: Access, rewriter: Rewriter) -> None:
    applied = _composed(op.map, op.map_operands)
    if applied != (op.map, op.map_operands):
        rewriter.update(op, map=applied.map, map_operands=applied.operands)


def _bound(kind: type[affine.MapOp], map: AffineMap, operands: Sequence[Value]) -> Applied:
    applied = _composed(map, operands)
    numbers = [result.value for result in applied.map.results if isinstance(result, Constant)]
    if len(numbers) == len(applied.map.results):
        return Applied(AffineMap(0, 0, (Constant(kind.choose(numbers)),)), ())
    return applied._replace(map=applied.map.replaced(results=tuple(dict.fromkeys(applied.map.results))))


def simplify_loop(op: affine.ForOp, rewriter: Rewriter) -> None:
    lower = _bound(affine.MaxOp, op.lower_map, op.lower_operands)
    upper = _bound(affine.MinOp, op.upper_map, op.upper_operands)
    start, end = lower.as_size(), upper.as_size()
    if (lower, upper) != ((op.lower_map, op.lower_operands), (op.upper_map, op.upper_operands)):
        rewriter.update(
            op, lower_map=lower.map, lower_operands=lower.operands, upper_map=upper.map, upper_operands=upper.operands
        )
    elif isinstance(start, int) and isinstance(end, int) and end <= start:
        require_movable(op)
        rewriter.replace(op, op.inits)
    elif isinstance(start, int) and isinstance(end, int):
        if end <= start + op.step and op.body.first is op.body.last:
            replace_by_block(op, op.body, rewriter, [index_value(rewriter, start), *op.inits])
        else:
            forward_last_yields(op, rewriter)


def simplify_grid(op: affine.ParallelOp, rewriter: Rewriter) -> None:
    lower, upper = _composed(op.lower_map, op.lower_operands), _composed(op.upper_map, op.upper_operands)
    operands = (*lower.operands, *upper.operands)
    if (lower.map, upper.map, operands) != (op.lower_map, op.upper_map, op.map_operands):
        rewriter.update(op, lower_map=lower.map, upper_map=upper.map, map_operands=operands)


def simplify_condition(op: affine.IfOp, rewriter: Rewriter) -> None:
    old = op.condition.set
    exprs = tuple(expr for expr, _ in old.constraints)
    map, operands = _composed(AffineMap(old.dim_count, old.symbol_count, exprs), op.operands)
    constraints = tuple(zip(map.results, (is_equality for _, is_equality in old.constraints), strict=True))
    verdicts = [
        expr.value == 0 if is_equality else expr.value >= 0
        for expr, is_equality in constraints
        if isinstance(expr, Constant)
    ]
    if not all(verdicts) or len(verdicts) == len(constraints):
        replace_by_block(op, op.then_block if all(verdicts) else op.else_block, rewriter)
    elif (new := AffineSet(map.dim_count, map.symbol_count, constraints), operands) != (old, op.condition_operands):
        rewriter.update(op, condition=ir.AffineSetAttr(new), condition_operands=operands)


def drop_needless_values(op: affine.ForOp | affine.IfOp, rewriter: Rewriter) -> None:
    simplify_flows(op, rewriter)


def drop_empty_else(op: affine.IfOp, rewriter: Rewriter) -> None:
    if not op.results and (otherwise := op.else_block) is not None and otherwise.first is otherwise.last:
        rewriter.erase_blocks(op.regions[1], [otherwise])


PATTERNS = [
    simplify_map,
    simplify_subscripts,
    simplify_loop,
    simplify_grid,
    simplify_condition,
    drop_needless_values,
    drop_empty_else,
    revisit_parent,
]
PARTS = {"indices": (affine.DelinearizeIndexOp, affine.LinearizeIndexOp)}
