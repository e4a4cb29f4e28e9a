"""The clean-ups of the ops that a condition steers."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import ConstantLike, FunctionLike, Measurement, Op, constant_int, constant_of
from pyopt.dialects import arith, scf
from pyopt.dialects.arith.build import constant, flags_of
from pyopt.dialects.arith.canonical import negated, opposite_predicate
from pyopt.ir import Block, Region, Value
from pyopt.ir.opaque import OpaqueOp
from pyopt.ir.walks import known_ops
from pyopt.rewrite import Rewriter
from pyopt.rewrite.regions import replace_by_block, require_movable

_MOST_MERGED_RESULTS = 64
"""A merge that adds results builds the op anew, so this keeps the cost of a long row linear."""
_TOTAL_OPS = (arith.CmpIOp, arith.AndIOp, arith.OrIOp, arith.XOrIOp, arith.AddIOp, arith.SubIOp, arith.MulIOp)
"""Without flags, they are defined for all operands."""


def take_known_branch(op: scf.IfOp, rewriter: Rewriter) -> None:
    if (condition := constant_int(op.condition)) is not None:
        replace_by_block(op, op.then_block if condition else op.else_block, rewriter)


def know_condition_inside(op: scf.IfOp, rewriter: Rewriter) -> None:
    condition = op.condition
    if len(condition.uses) < 2 or constant_of(condition) is not None:
        return
    for block, is_true in ((op.then_block, True), (op.else_block, False)):
        users = [user for user in known_ops(block) if condition in user.operands] if block else []
        users = [user for user in users if not isinstance(user, OpaqueOp)]
        known = constant(rewriter, int(is_true), ir.i1) if users else condition
        for user in users:
            for position in (position for position, operand in enumerate(user.operands) if operand is condition):
                rewriter.set_operand(user, position, known)


def take_known_case(op: scf.IndexSwitchOp, rewriter: Rewriter) -> None:
    if (selector := constant_int(op.selector)) is not None:
        blocks = dict(zip(op.cases, op.case_blocks, strict=True))
        replace_by_block(op, blocks.get(selector, op.default_block), rewriter)


def inline_region(op: scf.ExecuteRegionOp, rewriter: Rewriter) -> None:
    blocks = op.body.blocks
    if not op.no_inline and len(blocks) == 1 and isinstance(blocks[0].last, scf.YieldOp):
        replace_by_block(op, blocks[0], rewriter)


def select_outside_values(op: scf.IfOp, rewriter: Rewriter) -> None:
    """A result that neither branch computes needs no branch."""
    then, otherwise = op.then_block, op.else_block
    if otherwise is None:
        return
    for result, if_true, if_false in zip(
        op.results, then.terminator.operands, otherwise.terminator.operands, strict=True
    ):
        if result.uses and if_true.block is not then and if_false.block is not otherwise:
            select = arith.SelectOp(condition=op.condition, true_value=if_true, false_value=if_false)
            rewriter.replace_uses(result, rewriter.insert(select).result)


def tidy_else(op: scf.IfOp, rewriter: Rewriter) -> None:
    """Drop an empty else block, and swap the blocks to drop a negation."""
    otherwise = op.else_block
    if otherwise is None:
        return
    if not op.results and _is_bare(otherwise):
        rewriter.replace_with(op, op.like(op.operands, (), [rewriter.take_region(op.regions[0]), Region()]))
    elif (opposite := negated(op.condition)) and not negated(opposite):
        swapped = [rewriter.take_region(region) for region in reversed(op.regions)]
        rewriter.replace_with(op, op.like([opposite], ir.types_of(op.results), swapped))


def _is_bare(block: Block | None) -> bool:
    """Whether it does nothing but yield."""
    return block is None or block.first is block.last


def _yielded(block: Block | None) -> list[Value]:
    return list(block.terminator.operands) if block else []


def merge_with_previous(op: scf.IfOp, rewriter: Rewriter) -> None:
    """Two in a row that test one condition, or its negation, become one."""
    first = op.previous
    if not isinstance(first, scf.IfOp) or first.attributes.items or op.attributes.items:
        return
    is_opposite = negated(op.condition) is first.condition or negated(first.condition) is op.condition
    if (op.condition is not first.condition and not is_opposite) or len(first.results) > _MOST_MERGED_RESULTS:
        return
    require_movable(op)
    if not all(isinstance(block.last, Op) for block in (first.then_block, first.else_block) if block):
        return
    blocks = (op.else_block, op.then_block) if is_opposite else (op.then_block, op.else_block)
    if first.else_block is None and blocks[1] is not None:
        empty = Block()
        empty.append(scf.YieldOp())
        rewriter.insert_blocks(first.regions[1], 0, [empty])
    for target, block in zip((first.then_block, first.else_block), blocks, strict=True):
        if target is not None and block is not None:
            _append_branch(first, target, block, rewriter)
    if op.results:
        types, count = ir.types_of([*first.results, *op.results]), len(first.results)
        new = first.like(first.operands, types, [rewriter.take_region(region) for region in first.regions])
        rewriter.replace_with(first, new, new.results[:count])
        rewriter.replace(op, new.results[count:])
    else:
        rewriter.erase(op)


def _append_branch(owner: scf.IfOp, target: Block, block: Block, rewriter: Rewriter) -> None:
    """Move the ops of `block` to the end of a branch of `owner`, where its results are what that yields."""
    last = target.terminator
    assert isinstance(last, Op)
    for inner in (each for op in block.ops for each in op.walk()):
        for position, operand in enumerate(inner.operands):
            if operand.producer is owner:
                rewriter.set_operand(inner, position, last.operands[operand.position])
    with rewriter.before(last):
        if added := rewriter.inline(block):
            rewriter.update(last, values=[*last.operands, *added])


def merge_nested(op: scf.IfOp, rewriter: Rewriter) -> None:
    """One that only guards another tests both conditions."""
    inner = op.then_block.first
    if not isinstance(inner, scf.IfOp) or inner.next is not op.then_block.last:
        return
    if not (_is_bare(op.else_block) and _is_bare(inner.else_block)) or op.attributes.items or inner.attributes.items:
        return
    results, fallbacks = _yielded(op.then_block), _yielded(inner.else_block)
    if [fallbacks[each.position] if each.producer is inner else None for each in results] != _yielded(op.else_block):
        return
    require_movable(op)
    both: arith.AndIOp | arith.SelectOp
    if _is_defined(inner.condition):
        both = arith.AndIOp(lhs=op.condition, rhs=inner.condition)
    else:  # the outer test may be what keeps the program from branching on poison
        false = constant(rewriter, 0, ir.i1)
        both = arith.SelectOp(condition=op.condition, true_value=inner.condition, false_value=false)
    rewriter.set_operand(op, 0, rewriter.insert(both).results[0])
    rewriter.set_before(inner)
    rewriter.replace(inner, rewriter.inline(inner.then_block))


def _is_defined(value: Value, depth: int = 4) -> bool:
    """Whether it plainly is no poison, given that no argument of the function is."""
    op = value.producer
    if op is None:
        owner = value.block.parent_op
        if isinstance(owner, FunctionLike):
            return value.block is owner.entry
        return isinstance(owner, Op) and owner.bounds_of_index(value) is not None
    if isinstance(op, ConstantLike):
        return constant_int(value) is not None
    if isinstance(op, _TOTAL_OPS):
        return depth > 0 and not flags_of(op) and all(_is_defined(each, depth - 1) for each in op.operands)
    is_query = isinstance(op, Measurement) or not (op.operands or op.regions)
    return is_query and isinstance(op, Op) and op.bounds_of_index(value) is not None


def inline_while_that_stops_at_once(op: scf.WhileOp, rewriter: Rewriter) -> None:
    if constant_int(op.before.terminator.operands[0]) == 0:
        require_movable(op)
        rewriter.replace(op, rewriter.inline(op.before, op.inits)[1:])


def know_condition_in_body(op: scf.WhileOp, rewriter: Rewriter) -> None:
    """The condition holds in the body, and so does the same comparison of the values that are passed there."""
    if not isinstance(last := op.before.terminator, scf.ConditionOp):
        return
    test, passed = last.condition.producer, dict[Value, Value](zip(op.after.arguments, last.values, strict=True))
    for argument, value in passed.items():
        if value is last.condition and argument.uses:
            rewriter.replace_uses(argument, constant(rewriter, 1, ir.i1))
        if not isinstance(test, arith.CmpIOp) or value not in test.operands:
            continue
        outcomes = {test.predicate: 1, opposite_predicate(test.predicate): 0}
        for user in argument.users:
            is_alike = [passed.get(each, each) for each in user.operands] == test.operands
            if is_alike and isinstance(user, arith.CmpIOp) and user.predicate in outcomes:
                rewriter.replace(user, [constant(rewriter, outcomes[user.predicate], ir.i1)])


PATTERNS = [
    take_known_branch,
    know_condition_inside,
    take_known_case,
    inline_region,
    select_outside_values,
    tidy_else,
    merge_with_previous,
    merge_nested,
    inline_while_that_stops_at_once,
    know_condition_in_body,
]
