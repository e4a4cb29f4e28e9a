"""The steps that only look at the payload."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyopt import ir
from pyopt.analysis.flow import owner_of
from pyopt.decl import LoopLike, RegionBranch
from pyopt.diagnostics import RequestedRemark
from pyopt.dialects import linalg, transform
from pyopt.ir import Operation, Value
from pyopt.passes.schedules.context import Context, Made, rule
from pyopt.passes.tiling.kinds import TILEABLE_OPS
from pyopt.text.printer import PrintOptions, print_op


def _inner_first(root: Operation) -> Iterator[Operation]:
    for op in (op for region in root.regions for block in region.blocks for op in block.ops):
        yield from _inner_first(op)
    yield root


def _has_interface(op: Operation, name: str) -> bool:
    if name == "LoopLikeInterface":
        return isinstance(op, LoopLike) or (isinstance(op, RegionBranch) and op.repeats)
    return isinstance(op, linalg.StructuredOp if name == "LinalgOp" else TILEABLE_OPS)


def _has_operand_types(op: Operation, wanted: Sequence[ir.Attribute]) -> bool:
    """One type stands for every operand."""
    return list(ir.types_of(op.operands)) == list(wanted) * (len(op.operands) if len(wanted) == 1 else 1)


@rule
def match(step: transform.MatchOp, context: Context) -> Made:
    def fits(op: Operation) -> bool:
        wanted = step.op_attrs.items if step.op_attrs else ()
        return (
            (step.ops is None or ir.StringAttr(op.name) in step.ops.elements)
            and (step.interface is None or _has_interface(op, step.interface))
            and all((op.properties.get(name) or op.attributes.get(name)) is value for name, value in wanted)
            and (step.filter_result_type is None or ir.types_of(op.results) == (step.filter_result_type,))
            and (step.filter_operand_types is None or _has_operand_types(op, step.filter_operand_types.elements))
        )

    return [filter(fits, _inner_first(context.one_op(step.target)))]


@rule
def get_parent(step: transform.GetParentOp, context: Context) -> Made:
    found = []
    for op in context.targets:
        fitting = [
            outer
            for outer in op.ancestors()
            if (outer.is_isolated or not step.isolated_from_above) and step.op_name in (None, outer.name)
        ]
        if not 0 < step.nth_parent <= len(fitting):
            if step.allow_empty_results:
                return [()]
            raise context.decline("no op around the target meets the conditions", op)
        found.append(fitting[step.nth_parent - 1])
    return [dict.fromkeys(found) if step.deduplicate else found]


def _at(values: Sequence[Value], position: int, op: Operation, context: Context) -> Value:
    if not -len(values) <= position < len(values):
        raise context.decline(f"there is no position {position} among {len(values)} values", op)
    return values[position]


@rule
def get_consumers(step: transform.GetConsumersOfResultOp, context: Context) -> Made:
    return [[user for op in context.targets for user in _at(op.results, step.result_number, op, context).users]]


@rule
def get_producer(step: transform.GetProducerOfOperandOp, context: Context) -> Made:
    found = []
    for op in context.targets:
        if (producer := _at(op.operands, step.operand_number, op, context).producer) is None:
            raise context.decline(f"operand #{step.operand_number} is an argument, and has no producer", op)
        found.append(producer)
    return [found]


@rule
def get_values(step: transform.ValueQuery, context: Context) -> Made:
    found = []
    for op in context.targets:
        values = op.operands if isinstance(step, transform.GetOperandOp) else op.results
        listed = [_at(values, position, op, context) for position in step.raw_position_list]
        left_out = {position % len(values) for position in step.raw_position_list}
        others = [value for position, value in enumerate(values) if position not in left_out]
        found += others if step.is_all or step.is_inverted else listed
    return [found]


@rule
def cast(step: transform.CastOp, context: Context) -> Made:
    return [context.items(step.input)]


@rule
def merge_handles(step: transform.MergeHandlesOp, context: Context) -> Made:
    items = [item for handle in step.handles for item in context.items(handle)]
    return [dict.fromkeys(items) if step.deduplicate else items]


@rule
def split_handle(step: transform.SplitHandleOp, context: Context) -> Made:
    items, count, overflow = context.items(step.handle), len(step.results), step.overflow_result
    may_be_few = not step.fail_on_payload_too_small or (not items and step.pass_through_empty_handle)
    if (len(items) > count and overflow not in range(count)) or (len(items) < count and not may_be_few):
        raise context.decline(f"expected a handle with {count} items, but it has {len(items)}")
    return [items[at : at + 1] + (items[count:] if at == overflow else []) for at in range(count)]


@rule
def constant(step: transform.ParamConstantOp, context: Context) -> Made:
    return [step.value]


@rule
def print_payload(step: transform.PrintOp, context: Context) -> None:
    ops = context.ops(step.target) if step.target else [context.handles.root]
    title = f"{step.title or ''} " * bool(step.title) + "top-level " * (step.target is None)
    texts = (print_op(op, PrintOptions(local_scope=op.parent is not None)).rstrip("\n") + "\n" for op in ops)
    context.stages.output += [f"[[[ IR printer: {title}]]]\n", *texts]


@rule
def emit_remark(step: transform.EmitRemarkAtOp, context: Context) -> None:
    for item in context.items(step.at):
        op = owner_of(item) if isinstance(item, Value) else item
        if isinstance(op, Operation):
            context.stages.emit(RequestedRemark("remark", step.message, op.location))
