"""Finds the integer arguments that become indices, sizes or loop bounds, and the dimensions that they index."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import FunctionLike, Symbols
from pyopt.interp.calling import scalar_of
from pyopt.ir import Operation, Value
from pyopt.validate.sizes import is_integer

Dimension = tuple[Value[ir.ShapedType], int]


def indexed_by(argument: Value, symbols: Symbols) -> list[Dimension] | None:
    """None if the argument is only data. This errs towards finding uses, which costs no more than a tamer input."""
    if not _holds_integers(argument):
        return None
    values, seen, dimensions, is_index = [argument], {argument}, [], False
    for value in values:
        for user, position in value.uses:
            found = _dimensions(user, value)
            dimensions += found or []
            is_index |= found is not None or (value.type is ir.index and _takes_indices(user))
            if found is None and not user.name.endswith(".dim"):
                reached = [one for one in _flow(user, position, symbols) if one not in seen and _holds_integers(one)]
                values += dict.fromkeys(reached)
                seen.update(reached)
    return dimensions if is_index else None


def _holds_integers(value: Value) -> bool:
    return is_integer(element := scalar_of(value.type)) and element is not ir.i1


def _dimensions(user: Operation, index: Value) -> list[Dimension] | None:
    """Those in which `index` is a position; None if it is none."""
    if (order := getattr(user, "dimension_map", None)) is not None and index is user.operands[1]:  # A scatter.
        target: Any = user.operands[2]
        return [(target, dim) for dim in order]
    for field in ("indices", "offsets"):
        positions = getattr(user, field, ())
        if positions is index or (isinstance(positions, Sequence) and index in positions):
            shaped: list[Any] = [one for one in user.operands if isinstance(one.type, ir.TensorType | ir.MemRefType)]
            whole = [one for one in shaped if one is not index][-1:]
            dims = [(one, dim) for one in whole for dim in range(one.type.rank)]
            if isinstance(positions, Sequence) and len(positions) == len(dims):
                return [dim for dim, position in zip(dims, positions, strict=True) if position is index]
            return dims
    return None


def _takes_indices(op: Operation) -> bool:
    """Affine expressions count too, since they are simplified as if nothing could overflow."""
    shaped = (isinstance(value.type, ir.ShapedType) for value in (*op.operands, *op.results))
    return bool(op.regions) or op.name.startswith(("affine.", "gpu.", "xegpu.")) or any(shaped)


def _flow(user: Operation, position: int, symbols: Symbols) -> Iterator[Value]:
    """The values that may be computed from an operand."""
    entries = [region.blocks[0] for region in user.regions if region.blocks]
    if not entries or position >= len(getattr(user, "inputs", ())):
        yield from user.results
    entries += [one.entry for one in symbols.referred_to(user) if isinstance(one, FunctionLike) and one.entry]
    for block in (*entries, *user.successors):
        is_aligned = len(block.arguments) == len(user.operands)
        yield from [block.arguments[position]] if is_aligned else block.arguments
    writer = user.parent_op if user.is_terminator else user
    if writer is not None and writer is not user:
        yield from writer.results
    if writer is not None and not writer.results:
        yield from [operand for operand in writer.operands if isinstance(operand.type, ir.MemRefType)][-1:]
