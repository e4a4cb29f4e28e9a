"""Ways to make IR smaller. Each names its targets, and changes some of them in place.

An edit may leave invalid IR; the search then drops that candidate without testing it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pyopt import ir
from pyopt.decl import Branch, FunctionLike, Op, symbol_name
from pyopt.dialects import cf
from pyopt.ir import Block, BlockArgument, Operation, Value, types_of
from pyopt.passes.transforms.blocks import simplify_blocks
from pyopt.rewrite import Report, Rewriter


class Edit(NamedTuple):
    description: str
    targets: Callable[[Operation], Sequence[Any]]
    apply: Callable[[Sequence[Any]], None]


def _symbols(root: Operation) -> list[Operation]:
    return [op for op in root.walk()[1:] if symbol_name(op) is not None]


def _plain_ops(root: Operation) -> list[Operation]:
    """Users before their producers, so that dropping a run of them needs few new arguments."""
    return [op for op in reversed(root.walk()[1:]) if not op.is_terminator and symbol_name(op) is None]


def _functions(root: Operation) -> list[FunctionLike]:
    return [function for function in root.walk(FunctionLike) if function.entry is not None]


def _returns(function: FunctionLike) -> list[Operation]:
    ends = (block.last for block in function.region.blocks)
    return [op for op in ends if op is not None and not op.successors]


def _update_signatures(functions: Iterable[FunctionLike | None]) -> None:
    for function in filter(None, dict.fromkeys(functions)):
        if function.parent is not None and function.entry is not None:
            results = next((types_of(op.operands) for op in _returns(function)), function.signature.results)
            signature = ir.FunctionType(types_of(function.entry.arguments), results)
            if signature is not function.signature:
                function.assign(function_type=signature, arg_attrs=None, res_attrs=None)


def _turn_into_argument(value: Value, function: FunctionLike | None) -> None:
    if value.uses and function is not None and function.entry is not None:
        value.replace_all_uses_with(function.entry.add_argument(value.type))


def _drop(ops: Sequence[Operation], *, keep_operands_visible: bool = False) -> None:
    """What still needs a result gets a new argument of the function."""
    functions = [op.enclosing(FunctionLike) for op in ops]
    freed: dict[Value, FunctionLike | None] = {}
    for op, function in zip(ops, functions, strict=True):
        if op.parent is not None and (function is not None or not any(result.uses for result in op.results)):
            freed.update((operand, function) for inner in op.walk() for operand in inner.operands)
            for result in op.results:
                _turn_into_argument(result, function)
            op.erase()
    for value, function in freed.items() if keep_operands_visible else ():
        if function and not value.uses and value.producer and value.producer.parent is function.entry:
            for end in _returns(function):
                end.set_operands([*end.operands, value])
    _update_signatures(functions)


def _bypass(ops: Sequence[Operation], *, last: bool = False) -> None:
    """Let an operand stand for each result of its type."""
    for op in ops:
        by_type = {operand.type: operand for operand in (op.operands if last else reversed(op.operands))}
        if op.parent is not None and op.results and all(result.type in by_type for result in op.results):
            for result in op.results:
                result.replace_all_uses_with(by_type[result.type])
            op.erase()


def _inner_blocks(root: Operation) -> list[Block]:
    holders = (op for op in reversed(_plain_ops(root)) if op.enclosing(FunctionLike))
    return [region.blocks[0] for op in holders for region in op.regions if len(region.blocks) == 1]


def _unwrap(blocks: Sequence[Block]) -> None:
    """Put a block's ops in place of the op that holds it, and return what they yielded if nothing else takes it."""
    for block in blocks:
        holder = block.parent_op
        function = holder.enclosing(FunctionLike) if holder else None
        if holder is None or holder.parent is None or function is None:
            continue
        inner = block.ops
        yielded = inner.pop() if inner and inner[-1].is_terminator else None
        for argument in block.arguments:
            _turn_into_argument(argument, function)
        for op in inner:
            op.detach()
            holder.block.insert_before(holder, op)
        for result, value in zip(holder.results, yielded.operands if yielded else (), strict=False):
            if result.type is value.type:
                result.replace_all_uses_with(value)
        _drop([holder], keep_operands_visible=True)


def _branch_targets(root: Operation) -> list[tuple[Branch, int]]:
    return [(op, at) for op in root.walk(Branch) if len(op.successors) > 1 for at in range(len(op.successors))]


def _take_branch(choices: Sequence[tuple[Branch, int]]) -> None:
    for op, position in choices:
        if op.parent is not None:
            op.block.append(cf.BranchOp.create(op.successor_operands(position), successors=[op.successors[position]]))
            op.erase()


def _join_blocks(functions: Sequence[Operation]) -> None:
    for function in functions:
        simplify_blocks(function, Rewriter(Report()))


def _result_slots(root: Operation) -> list[tuple[FunctionLike, int]]:
    return [(function, at) for function in _functions(root) for at in range(len(function.signature.results))]


def _drop_results(slots: Sequence[tuple[FunctionLike, int]]) -> None:
    dropped = set(slots)
    functions = dict.fromkeys(function for function, _ in slots)
    for function in functions:
        for end in _returns(function):
            end.set_operands(value for at, value in enumerate(end.operands) if (function, at) not in dropped)
    _update_signatures(functions)


def _dead_arguments(root: Operation) -> list[BlockArgument]:
    entries = (function.region.blocks[0] for function in _functions(root))
    return [argument for entry in entries for argument in entry.arguments if not argument.uses]


def _drop_arguments(arguments: Sequence[BlockArgument]) -> None:
    by_block: dict[Block, list[int]] = {}
    for argument in arguments:
        by_block.setdefault(argument.owner, []).append(argument.position)
    for block, positions in by_block.items():
        block.erase_arguments(positions)
    _update_signatures(block.parent_op for block in by_block if isinstance(block.parent_op, FunctionLike))


def _attributes(root: Operation) -> list[tuple[Operation, str]]:
    return [(op, name) for op in root.walk(Op) for name in op.attributes.entries if name != "sym_name"]


def _drop_attributes(attributes: Sequence[tuple[Operation, str]]) -> None:
    for op, name in attributes:
        op.attributes = op.attributes.updated({name: None})


EDITS = [
    Edit("dropping functions", _symbols, _drop),
    Edit("dropping ops", _plain_ops, _drop),
    Edit("returning early", _plain_ops, partial(_drop, keep_operands_visible=True)),
    Edit("dropping results", _result_slots, _drop_results),
    Edit("dropping arguments", _dead_arguments, _drop_arguments),
    Edit("bypassing ops", _plain_ops, _bypass),
    Edit("bypassing ops", _plain_ops, partial(_bypass, last=True)),
    Edit("unwrapping regions", _inner_blocks, _unwrap),
    Edit("deciding branches", _branch_targets, _take_branch),
    Edit("joining blocks", _functions, _join_blocks),
    Edit("dropping attributes", _attributes, _drop_attributes),
]
