"""Whether two pieces of IR are the same but for the identity of the values that they define."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pyopt.ir.core import Operation, Region
from pyopt.ir.opaque import OpaqueOp


def fingerprint(op: Operation, *, commutative: bool = False) -> Hashable:
    """Equal for two ops exactly if they are interchangeable. Locations play no part."""
    operands = frozenset(op.operands) if commutative else tuple(op.operands)
    return _head(op), operands, op.successors, op.regions and regions_fingerprint(op.regions)


def regions_fingerprint(regions: Sequence[Region]) -> Hashable:
    """Values and blocks defined inside count by their position; those from outside by their identity."""
    numbers: dict[object, int] = {}
    ops: list[Operation] = []
    outline: list[Hashable] = []
    pending = list(regions)
    while pending:
        blocks = pending.pop().blocks
        outline.append(len(blocks))
        for block in blocks:
            numbers[block] = len(numbers)
            for argument in block.arguments:
                numbers[argument] = len(numbers)
            own = block.ops
            outline.append((len(own), *[argument.type for argument in block.arguments]))
            ops += own
            for op in own:
                pending += op.regions
                for result in op.results:
                    numbers[result] = len(numbers)
    outline += [(_head(op), *[numbers.get(used, used) for used in (*op.operands, *op.successors)]) for op in ops]
    return tuple(outline)


def _head(op: Operation) -> Hashable:
    return (
        op.pieces if isinstance(op, OpaqueOp) else None,
        op.name,
        op.properties,
        op.attributes,
        len(op.regions),
        *[result.type for result in op.results],
    )
