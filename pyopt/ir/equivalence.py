"""Whether two pieces of IR are the same but for the identity of the values that they define."""

from __future__ import annotations

from collections.abc import Hashable

from pyopt.ir.core import Operation, UnregisteredOp


def fingerprint(op: Operation, commutative: bool = False) -> Hashable:
    """Equal for two ops exactly if they are interchangeable. Locations play no part."""
    operands = frozenset(op.operands) if commutative else tuple(op.operands)
    if len(op.results) == 1 and not (op.regions or op.successors or isinstance(op, UnregisteredOp)):
        return op.name, op.properties, op.attributes, op.results[0].type, operands

    # Values and blocks defined inside count by their position; those from outside by their identity.
    outline: list[object] = [operands, op.successors]
    numbers: dict[object, int] = {}
    ops = [op]
    for current in ops:
        outline += current.name, current.properties, current.attributes, len(current.regions), len(current.results)
        if isinstance(current, UnregisteredOp):
            outline.append(getattr(current, "pieces", None))
        for result in current.results:
            numbers[result] = len(numbers)
            outline.append(result.type)
        for region in current.regions:
            outline.append(len(region.blocks))
            for block in region.blocks:
                numbers[block] = len(numbers)
                ops += block.ops
                outline += len(ops), len(block.arguments)
                for argument in block.arguments:
                    numbers[argument] = len(numbers)
                    outline.append(argument.type)
    for current in ops[1:]:
        outline.append(None)
        outline += map(numbers.get, current.operands, current.operands)
        if current.successors:
            outline += map(numbers.get, current.successors, current.successors)
    return tuple(outline)
