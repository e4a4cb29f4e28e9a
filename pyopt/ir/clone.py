"""Deep copies of ops and regions."""

from __future__ import annotations

from pyopt.ir.core import Block, Operation, OpT, Region, Value

ValueMap = dict[Value, Value]


def clone(op: OpT, mapping: ValueMap | None = None) -> OpT:
    """A detached copy. Operands go through `mapping`, which also learns every value that the copy defines."""
    copier = _Copier({} if mapping is None else mapping)
    copy = copier.op(op)
    copier.finish()
    return copy


def clone_region(region: Region, mapping: ValueMap | None = None) -> Region:
    copier = _Copier({} if mapping is None else mapping)
    copy = copier.region(region)
    copier.finish()
    return copy


class _Copier:
    def __init__(self, values: ValueMap) -> None:
        self.values = values
        self.blocks: dict[Block, Block] = {}
        self.copies: list[tuple[Operation, Operation]] = []

    def op(self, op: OpT) -> OpT:
        regions = [self.region(region) for region in op.regions]
        copy = op.like((), [result.type for result in op.results], regions)
        self.values.update(zip(op.results, copy.results, strict=True))
        self.copies.append((op, copy))
        return copy

    def region(self, region: Region) -> Region:
        copy = Region()
        for block in region.blocks:
            twin = self.blocks[block] = Block()
            copy.append(twin)
            for argument in block.arguments:
                self.values[argument] = twin.add_argument(argument.type, argument.location)
            for op in block.ops:
                twin.append(self.op(op))
        return copy

    def finish(self) -> None:
        """Operands come last, because a use may stand before its definition."""
        values = self.values
        for op, copy in self.copies:
            copy.set_operands([values.get(operand, operand) for operand in op.operands])
            if op.successors:
                copy.successors = tuple(self.blocks.get(block, block) for block in op.successors)
