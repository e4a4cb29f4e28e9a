"""`--lower-affine`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from pyopt import ir
from pyopt.decl.dispatch import RuleTable
from pyopt.diagnostics import error_at
from pyopt.dialects import affine, arith, memref, scf
from pyopt.dialects.affine.expand import IndexOp, expand, expand_expr, expand_map, extreme
from pyopt.dialects.affine.loops import grouped
from pyopt.dialects.arith.build import Combiner, combiner_named, constant, index_values
from pyopt.ir import Block, Operation, Region, Type, Value
from pyopt.ir.walks import known_ops
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter, rewrite_each

_rules: RuleTable[Rewriter, None] = RuleTable()


class LowerAffine(Pass, name="lower-affine"):
    """Rewrite the ops of the affine dialect as arith, scf, memref and vector ops."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_each(known_ops(root), lower_affine, "ops lowered", report)


def lower_affine(op: Operation, rewriter: Rewriter) -> None:
    """The affine ops inside a loop are invalid once it is lowered, so lower them too."""
    if rule := _rules.find(op):
        rule(op, rewriter)


@_rules.rule
def _index(op: IndexOp, rewriter: Rewriter) -> None:
    rewriter.replace(op, expand(rewriter, op))


@_rules.rule
def _load(op: affine.LoadOp, rewriter: Rewriter) -> None:
    rewriter.replace_with(op, memref.LoadOp(memref=op.memref, indices=expand_map(rewriter, op.map, op.map_operands)))


@_rules.rule
def _store(op: affine.StoreOp, rewriter: Rewriter) -> None:
    indices = expand_map(rewriter, op.map, op.map_operands)
    rewriter.replace_with(op, memref.StoreOp(value=op.value, memref=op.memref, indices=indices))


@_rules.rule
def _vector_access(op: affine.VectorLoadOp | affine.VectorStoreOp, rewriter: Rewriter) -> None:
    from pyopt.dialects import vector  # most affine code has no vectors

    indices = expand_map(rewriter, op.map, op.map_operands)
    if isinstance(op, affine.VectorLoadOp):
        rewriter.replace_with(op, vector.LoadOp(base=op.memref, indices=indices, result=op.results[0].type))
    else:
        rewriter.replace_with(op, vector.StoreOp(value=op.operands[0], base=op.memref, indices=indices))


def _yielding(region: Region, rewriter: Rewriter) -> Region:
    """Take the region, and end it with an `scf.yield`."""
    for block in region.blocks:
        with rewriter.before(block.terminator):
            rewriter.replace_with(block.terminator, scf.YieldOp(values=block.terminator.operands))
    return rewriter.take_region(region)


@_rules.rule
def _for(op: affine.ForOp, rewriter: Rewriter) -> None:
    lower = extreme(rewriter, arith.MaxSIOp, expand_map(rewriter, op.lower_map, op.lower_operands))
    upper = extreme(rewriter, arith.MinSIOp, expand_map(rewriter, op.upper_map, op.upper_operands))
    step, body = constant(rewriter, op.step), _yielding(op.regions[0], rewriter)
    rewriter.replace_with(op, scf.ForOp(lower_bound=lower, upper_bound=upper, step=step, inits=op.inits, body=body))


@_rules.rule
def _if(op: affine.IfOp, rewriter: Rewriter) -> None:
    set, zero = op.condition.set, constant(rewriter, 0)
    holds: list[Value] = []
    for expr, is_equality in set.constraints:
        value = expand_expr(rewriter, expr, op.operands[: set.dim_count], op.operands[set.dim_count :])
        holds.append(
            rewriter.insert(arith.CmpIOp(predicate="eq" if is_equality else "sge", lhs=value, rhs=zero)).result
        )
    holds = holds or [constant(rewriter, 1, ir.i1)]
    condition = reduce(lambda lhs, rhs: rewriter.insert(arith.AndIOp(lhs=lhs, rhs=rhs)).result, holds)
    then, otherwise = (_yielding(region, rewriter) for region in op.regions)
    rewriter.replace_with(op, scf.IfOp(condition=condition, then_block=then, else_block=otherwise))


@_rules.rule
def _parallel(op: affine.ParallelOp, rewriter: Rewriter) -> None:
    def bounds(kind: type[arith.MinSIOp | arith.MaxSIOp], groups: Sequence[Sequence[Value]]) -> list[Value]:
        return [extreme(rewriter, kind, group) for group in groups]

    types = ir.types_of(op.results)
    combiners = [_combiner(op, name, type) for name, type in zip(op.reductions, types, strict=True)]
    lower = bounds(arith.MaxSIOp, grouped(expand_map(rewriter, op.lower_map, op.lower_operands), op.lower_groups))
    upper = bounds(arith.MinSIOp, grouped(expand_map(rewriter, op.upper_map, op.upper_operands), op.upper_groups))
    # As in MLIR, a sum starts from 0.0 and not from -0.0.
    inits = [constant(rewriter, each.neutral(type) or 0, type) for each, type in zip(combiners, types, strict=True)]
    steps = index_values(rewriter, op.steps)
    if not steps:
        lower, upper, steps = ([constant(rewriter, number)] for number in (0, 1, 1))
        rewriter.add_argument(op.body, ir.index)
    reductions = [Block([type, type]) for type in types]
    for combiner, block in zip(combiners, reductions, strict=True):
        with rewriter.at_end(block):
            rewriter.insert(scf.ReduceReturnOp(value=combiner.build(rewriter, *block.arguments)))
    with rewriter.before(last := op.body.terminator):
        rewriter.replace_with(last, scf.ReduceOp(values=last.operands, reductions=reductions))
    body = rewriter.take_region(op.regions[0])
    rewriter.replace_with(
        op, scf.ParallelOp(lower_bounds=lower, upper_bounds=upper, steps=steps, inits=inits, body=body)
    )


def _combiner(op: affine.ParallelOp, name: str, type: Type) -> Combiner:
    """Left as it is, the op could be invalid inside a loop that has been lowered."""
    combiner = combiner_named(name, type)
    if combiner is None or (isinstance(type, ir.IntegerType) and type.signedness):
        raise error_at(op.location, f"cannot lower 'affine.parallel': no arith op reduces '{type}' by '{name}'")
    return combiner
