"""Branches between the blocks of a region."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import (
    Branch,
    Directive,
    Draft,
    I1Type,
    I32Array,
    Op,
    Operand,
    Operands,
    Property,
    Successor,
    Successors,
    Use,
    Writer,
    field,
)
from pyopt.diagnostics import Invalid
from pyopt.ir import DenseElementsAttr, IntegerAttr, IntegerType, Type, Value


class AssertOp(Op, name="cf.assert"):
    """Stop the program with a message unless the condition holds."""

    condition: Operand[I1Type]
    message: Property[str] = field(name="msg")
    syntax = "$condition `,` $message attr-dict"


class BranchOp(Branch, name="cf.br"):
    """Go to a block, with values for its arguments."""

    dest: Successor
    dest_operands: Operands[Type] = field(default=())
    syntax = "$dest (`(` $dest_operands^ `:` type($dest_operands) `)`)? attr-dict"

    def successor_operands(self, position: int) -> Sequence[Value]:
        return self.dest_operands


class CondBranchOp(Branch, name="cf.cond_br"):
    """Go to one of two blocks."""

    condition: Operand[I1Type]
    true_dest: Successor
    false_dest: Successor
    true_operands: Operands[Type] = field(default=())
    false_operands: Operands[Type] = field(default=())
    branch_weights: Property[I32Array | None] = field(default=None)
    syntax = (
        "$condition (`weights` `(` $branch_weights^ `)`)?"
        " `,` $true_dest (`(` $true_operands^ `:` type($true_operands) `)`)?"
        " `,` $false_dest (`(` $false_operands^ `:` type($false_operands) `)`)? attr-dict"
    )

    def successor_operands(self, position: int) -> Sequence[Value]:
        return self.false_operands if position else self.true_operands

    def verify(self) -> None:
        weights = self.branch_weights
        if weights and (len(weights) != 2 or not any(weights)):
            raise Invalid(f"expected 2 branch weights, not both zero, but found {list(weights)}")


class SwitchCases(Directive):
    _TARGET = '(BLOCK ["(" commas{VALUE} ":" some{TYPE} ")"])'
    grammar = f'"[" "default" ":" {_TARGET} repeat{{("," INTEGER ":" {_TARGET})}} "]"'

    def parse(self, draft: Draft, parsed: Any) -> None:
        default, cases = parsed
        (flag_type,) = draft.types["flag"]
        if not isinstance(flag_type, IntegerType):
            raise Invalid(f"expected an integer flag, but got '{flag_type}'")
        targets = [default, *(target for _, target in cases)]
        passed: list[tuple[list[Use], list[Type]]] = [operands or ([], []) for _, operands in targets]
        if any(len(uses) != len(types) for uses, types in passed):
            raise Invalid("expected one type for each value that a case passes")
        draft.set(
            default_dest=default[0],
            default_operands=passed[0][0],
            case_dests=[block for block, _ in targets[1:]],
            case_operands=[use for uses, _ in passed[1:] for use in uses],
            case_operand_segments=tuple(len(uses) for uses, _ in passed[1:]),
            case_values=case_values([number for number, _ in cases], flag_type),
        )
        draft.set_types(
            default_operands=passed[0][1], case_operands=[type for _, types in passed[1:] for type in types]
        )

    def print(self, op: SwitchOp, out: Writer) -> None:
        labels = ["default", *(str(case.unsigned) for case in op.cases)]
        out.write(" [")
        for position, (label, block) in enumerate(zip(labels, op.successors, strict=True)):
            passed = op.successor_operands(position)
            out.write("," if position else "")
            out.newline(2)
            out.write(
                f"{label}: {out.label(block)}" + (f"({out.names(passed)} : {out.types(passed)})" if passed else "")
            )
        if len(labels) > 1:
            out.newline()
        out.write("]")


def case_values(numbers: Sequence[int], type: IntegerType) -> DenseElementsAttr | None:
    """The `case_values` of a `cf.switch`."""
    elements = [IntegerAttr(number, type) for number in numbers]
    return DenseElementsAttr.of(ir.VectorType((len(numbers),), type), elements) if numbers else None


class SwitchOp(Branch, name="cf.switch"):
    """Go to the block of the first case that equals `flag`, or else to the default."""

    flag: Operand[IntegerType]
    default_dest: Successor
    case_dests: Successors = field(default=())
    default_operands: Operands[Type] = field(default=())
    case_operands: Operands[Type] = field(default=())
    case_values: Property[DenseElementsAttr | None] = field(default=None)
    case_operand_segments: Property[I32Array]
    syntax = "$flag `:` type($flag) `,` custom<SwitchCases>($case_values, $case_operand_segments) attr-dict"

    @property
    def cases(self) -> list[IntegerAttr]:
        """Case i leads to successor i + 1."""
        values = self.case_values
        found = map(values.value_at, range(len(self.case_dests))) if values else ()
        return [case for case in found if isinstance(case, IntegerAttr)]

    def successor_operands(self, position: int) -> Sequence[Value]:
        if position == 0:
            return self.default_operands
        count = self.case_operand_segments[position - 1]
        if count == 0:
            return ()
        start = self.operand_positions("case_operands").start + sum(self.case_operand_segments[: position - 1])
        return self.operands[start : start + count]

    def verify(self) -> None:
        values, segments, count = self.case_values, self.case_operand_segments, len(self.case_dests)
        if values is not None and values.type.element is not self.flag.type:
            raise Invalid(f"has a flag of type '{self.flag.type}', but case values of type '{values.type.element}'")
        if (found := values.type.element_count if values else 0) != count:
            raise Invalid(f"has {found} case values, but {count} case destinations")
        if len(segments) != count or min(segments, default=0) < 0 or sum(segments) != len(self.case_operands):
            raise Invalid(
                f"'case_operand_segments' must share {len(self.case_operands)} operands among {count} cases,"
                f" but is {list(segments)}"
            )
