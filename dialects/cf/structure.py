"""Finds the counted loops and the conditionals in a graph of blocks, since only those can be run as batches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import FunctionLike, constant_int
from pyopt.dialects import arith, scf
from pyopt.dialects.cf.ops import BranchOp, CondBranchOp
from pyopt.ir import Block, Operation, Value, types_of

_MOST_SWEEPS = 24
"""Each sweep recovers at least one level of nesting."""


def structured_twin(function: FunctionLike) -> FunctionLike | None:
    """A copy with `scf.for` and `scf.if` in place of branches, or None if no loop is found.

    It sees the symbols around the function, but is not among them.
    """
    twin = ir.clone(function)
    graph = _Graph(twin.region)
    for _ in range(_MOST_SWEEPS):
        if not graph.sweep():
            break
    twin.parent = function.parent
    return twin if graph.has_found_loop else None


class _Graph:
    def __init__(self, region: ir.Region) -> None:
        self.region = region
        self.entries = Counter(target for block in region.blocks for target in block.terminator.successors)
        """How many edges lead to each block."""
        self.has_found_loop = False

    def sweep(self) -> bool:
        count = len(self.region.blocks)
        for block in self.region.blocks:
            while block.last is not None and (self._join(block) or self._loop(block) or self._conditional(block)):
                pass
        for block in self.region.take_blocks():
            if block.last is not None:
                self.region.append(block)
        return len(self.region.blocks) < count

    def _only_jump(self, block: Block) -> BranchOp | None:
        """The end of a block that has one way in, with no values, and one way out."""
        is_plain = self.entries[block] == 1 and not block.arguments
        return block.last if is_plain and isinstance(block.last, BranchOp) else None

    def _join(self, block: Block) -> bool:
        jump = block.last
        if not isinstance(jump, BranchOp) or self.entries[following := jump.dest] != 1 or following is block:
            return False
        for argument, value in zip(following.arguments, jump.dest_operands, strict=True):
            argument.replace_all_uses_with(value)
        jump.erase()
        _move(following, block)
        return True

    def _loop(self, block: Block) -> bool:
        """`block` jumps to a header that only compares the counter, and whose body is by now one block."""
        jump = block.last
        if not isinstance(jump, BranchOp) or self.entries[header := jump.dest] != 2 or len(header.ops) != 2:
            return False
        test, branch = header.ops
        if not (isinstance(test, arith.CmpIOp) and test.predicate == "slt" and isinstance(branch, CondBranchOp)):
            return False
        body, back = branch.true_dest, self._only_jump(branch.true_dest)
        if back is None or back.dest is not header or body is block:
            return False
        counter, carried = test.lhs, header.arguments[1:]
        if branch.condition is not test.result or list(test.result.uses) != [(branch, 0)]:
            return False
        if header.arguments[:1] != [counter] or test.rhs.block is header:
            return False
        step = _step(counter, back.dest_operands[0], body)
        if step is None or any(user is not test and body.ancestor_of(user) is None for user in counter.users):
            return False
        inner = Block(types_of(header.arguments))
        lower, *inits = jump.dest_operands
        body.append(scf.YieldOp(values=back.dest_operands[1:]))
        back.erase()
        _move(body, inner)
        loop = scf.ForOp(lower_bound=lower, upper_bound=test.rhs, step=step, inits=inits, body=inner)
        for old, inside, outside in zip((counter, *carried), inner.arguments, (counter, *loop.results), strict=True):
            for user, position in list(old.uses):
                user.set_operand(position, inside if inner.ancestor_of(user) else outside)
        _replace_end(block, loop, branch.false_dest, branch.false_operands)
        branch.erase()
        test.erase()
        self.has_found_loop = True
        return True

    def _conditional(self, block: Block) -> bool:
        """Each way from `block` leads to one and the same block, through at most one other."""
        branch = block.last
        if not isinstance(branch, CondBranchOp):
            return False
        jumps = [self._only_jump(target) for target in branch.successors]
        first, second = (jump.dest if jump else target for jump, target in zip(jumps, branch.successors, strict=True))
        if first is not second or block in branch.successors:
            return False
        arms = Block(), Block()
        for position, (arm, jump) in enumerate(zip(arms, jumps, strict=True)):
            values = jump.dest_operands if jump else branch.successor_operands(position)
            if jump is not None:
                source = jump.block
                jump.erase()
                _move(source, arm)
            arm.append(scf.YieldOp(values=values))
        choice = scf.IfOp(
            condition=branch.condition, outputs=types_of(first.arguments), then_block=arms[0], else_block=arms[1]
        )
        _replace_end(block, choice, first, choice.results)
        self.entries[first] -= 1
        return True


def _step(counter: Value, following: Value, body: Block) -> Value | None:
    """A positive constant. Only a step of 1 cannot wrap a narrow counter around before it meets its bound."""
    addition = following.producer
    if not isinstance(addition, arith.AddIOp) or addition.lhs is not counter or addition.rhs.block is body:
        return None
    size = constant_int(addition.rhs)
    return addition.rhs if size == 1 or (size is not None and size > 0 and counter.type is ir.index) else None


def _move(source: Block, target: Block) -> None:
    for op in source.ops:
        op.detach()
        target.append(op)


def _replace_end(block: Block, op: Operation, following: Block, values: Sequence[Value]) -> None:
    op.location = block.terminator.location
    block.terminator.erase()
    block.append(op)
    block.append(BranchOp(dest=following, dest_operands=values))
