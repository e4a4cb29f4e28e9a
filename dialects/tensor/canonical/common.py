"""What the clean-ups of tensor ops share."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import Size
from pyopt.decl.slices import with_constants
from pyopt.dialects import tensor
from pyopt.dialects.tensor import build
from pyopt.dialects.tensor.build import before_cast, merged_shape
from pyopt.ir import Operation, TensorType, Value, types_of
from pyopt.rewrite import Rewriter


def replace_casting(op: Operation, value: Value, rewriter: Rewriter) -> None:
    rewriter.replace(op, [build.cast(rewriter, value, op.results[0].type)])


def finish(op: Operation, value: Value, rewriter: Rewriter) -> None:
    """Replace `op` by the new op that gives `value`, which inherits its attributes."""
    if value.producer is not None and op.attributes.items:
        rewriter.set_attributes(value.producer, op.attributes.entries)
    replace_casting(op, value, rewriter)


def shape_after_cast(op: Operation) -> ir.Shape:
    """The shape of the result, with what its only user adds if that is a cast that always runs."""
    result = build.ranked(op.results[0])
    user = next(iter(result.uses))[0] if len(result.uses) == 1 else None
    if isinstance(user, tensor.CastOp) and user.parent is op.parent and isinstance(user.result.type, TensorType):
        return merged_shape(result.type.shape, user.result.type.shape)
    return result.type.shape


def known_sizes(sizes: Sequence[Size], shape: ir.Shape) -> tuple[Size, ...]:
    return tuple(size if static is None else static for size, static in zip(with_constants(sizes), shape, strict=True))


def use_before_cast(op: Operation, position: int, rewriter: Rewriter) -> None:
    """For an op that takes any sizes there. A result of the type of that operand is the tensor, updated."""
    old = op.operands[position]
    if (source := before_cast(old)) is old:
        return
    if types_of(op.results) != (old.type,):
        rewriter.set_operand(op, position, source)
    else:
        operands = [*op.operands[:position], source, *op.operands[position + 1 :]]
        replace_casting(op, rewriter.insert(op.like(operands, [source.type])).results[0], rewriter)
