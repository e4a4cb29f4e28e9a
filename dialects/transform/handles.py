"""Steps that make handles, and that show what is behind them."""

from __future__ import annotations

from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    Directive,
    Draft,
    Flag,
    I64Array,
    Keywords,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Result,
    Results,
    Writer,
    field,
)
from pyopt.dialects.transform.base import SIGNATURE, Query, Step
from pyopt.ir import Type


class MatchOp(Query, name="transform.structured.match"):
    """The ops in the target, inner ones first, that meet every condition."""

    ops: Property[ir.ArrayAttr | None] = field(default=None)
    interface: Property[Annotated[str, Keywords("LinalgOp TilingInterface LoopLikeInterface", ir.i32)] | None] = field(
        default=None
    )
    op_attrs: Property[ir.DictionaryAttr | None] = field(default=None)
    filter_result_type: Property[Type | None] = field(default=None)
    filter_operand_types: Property[ir.ArrayAttr | None] = field(default=None)
    syntax = f"""(`ops` `{{` $ops^ `}}`)? (`interface` `{{` $interface^ `}}`)? (`attributes` $op_attrs^)?
        (`filter_result_type` `=` $filter_result_type^)? (`filter_operand_types` `=` $filter_operand_types^)?
        `in` $target {SIGNATURE}"""


class GetParentOp(Query, name="transform.get_parent_op"):
    """The nearest op around each target that meets every condition."""

    isolated_from_above: Property[Flag] = field(default=False)
    allow_empty_results: Property[Flag] = field(default=False)
    op_name: Property[str | None] = field(default=None)
    deduplicate: Property[Flag] = field(default=False)
    nth_parent: Property[int] = field(default=1)
    syntax = f"$target {SIGNATURE}"


class GetConsumersOfResultOp(Query, name="transform.get_consumers_of_result"):
    """The users of one result of the target."""

    result_number: Property[int]
    syntax = f"$target `[` $result_number `]` {SIGNATURE}"


class GetProducerOfOperandOp(Query, name="transform.get_producer_of_operand"):
    """The op that defines one operand of each target."""

    operand_number: Property[int]
    syntax = f"$target `[` $operand_number `]` {SIGNATURE}"


class Positions(Directive):
    """`0, -1`, `all` or `except(0, -1)`."""

    grammar = '(("all") | ("except") "(" some{INTEGER} ")" | some{INTEGER})'

    def parse(self, draft: Draft, parsed: Any) -> None:
        is_all, is_inverted = parsed == "all", parsed[0] == "except"
        listed = () if is_all else parsed[1] if is_inverted else parsed
        draft.set(raw_position_list=tuple(listed), is_inverted=is_inverted, is_all=is_all)

    def print(self, op: ValueQuery, out: Writer) -> None:
        listed = ", ".join(map(str, op.raw_position_list))
        out.write("all" if op.is_all else f"except({listed})" if op.is_inverted else listed)


class ValueQuery(Query):
    """A negative position counts from the end."""

    raw_position_list: Property[I64Array]
    is_inverted: Property[Flag] = field(default=False)
    is_all: Property[Flag] = field(default=False)
    syntax = f"$target `[` custom<Positions>($raw_position_list, $is_inverted, $is_all) `]` {SIGNATURE}"


class GetOperandOp(ValueQuery, name="transform.get_operand"):
    """Some operands of each target."""


class GetResultOp(ValueQuery, name="transform.get_result"):
    """Some results of each target."""


class CastOp(Step, name="transform.cast"):
    """The same ops, under another type of handle."""

    input: Operand[Type]
    output: Result[Type]
    syntax = "$input attr-dict `:` type($input) `to` type($output)"


class HandlesType(Directive):
    grammar = '":" TYPE'

    def parse(self, draft: Draft, parsed: Type) -> None:
        draft.set_types(handles=[parsed] * len(draft.operands["handles"]), result=parsed)

    def print(self, op: MergeHandlesOp, out: Writer) -> None:
        out.write(f" : {out.show(op.result.type)}")


class MergeHandlesOp(Step, name="transform.merge_handles"):
    """One handle to all that these stand for."""

    handles: Operands[Type]
    deduplicate: Property[Flag] = field(default=False)
    result: Result[Type]
    syntax = "(`deduplicate` $deduplicate^)? $handles attr-dict custom<HandlesType>()"


class SplitHandleOp(Step, name="transform.split_handle"):
    """A handle for each item of this one."""

    handle: Operand[Type]
    pass_through_empty_handle: Property[bool] = field(default=True)
    fail_on_payload_too_small: Property[bool] = field(default=True)
    overflow_result: Property[int | None] = field(default=None)
    outputs: Results[Type]
    syntax = f"$handle {SIGNATURE}"


class ParamConstantOp(Step, name="transform.param.constant"):
    """A parameter that holds one attribute."""

    value: Property[ir.Attribute]
    param: Result[Type]
    syntax = "$value attr-dict `->` type($param)"


class PrintOp(Step, name="transform.print"):
    """Print the target, or all the payload."""

    target: OptionalOperand[Type] = field(default=None)
    title: Property[str | None] = field(default=None, name="name")
    syntax = "$target attr-dict (`:` type($target)^)?"


class EmitRemarkAtOp(Step, name="transform.debug.emit_remark_at"):
    """Give a remark at each op or value of a handle."""

    at: Operand[Type]
    message: Property[str]
    syntax = "$at `,` $message attr-dict `:` type($at)"
