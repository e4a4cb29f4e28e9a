"""Runs the scalar ops of a body on all points at once."""

from __future__ import annotations

from collections.abc import Collection
from math import prod

from pyopt import ir
from pyopt.analysis.speculation import own_hazard
from pyopt.decl import Elementwise
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, cf, linalg, scf, tensor, vector
from pyopt.dialects.affine.expand import IndexOp, expand
from pyopt.dialects.vector import build as vectors
from pyopt.ir import Block, Operation, Value
from pyopt.passes.vectorize import extracts
from pyopt.passes.vectorize.space import Space, Varying, scratch


class Body:
    """`body[scalar]` is what a scalar is at each point. One from outside the op is the same at all."""

    def __init__(self, space: Space) -> None:
        self.space, self.builder = space, space.builder
        self._values: dict[Value, Varying] = {}
        self._counters: set[Varying] = set()
        """The values that grow by one from each lane to the next."""

    def __getitem__(self, scalar: Value) -> Varying:
        return self._values.get(scalar) or Varying(scalar)

    def __setitem__(self, scalar: Value, varying: Varying) -> None:
        self._values[scalar] = varying

    def run(self, block: Block, condition: Varying | None = None, skipped: Collection[Operation] = ()) -> None:
        """All but the terminator. Only the lanes where `condition` holds would have reached the block."""
        for op in block.ops[:-1]:
            if op not in skipped:
                self.run_op(op, condition)

    def run_op(self, op: Operation, condition: Varying | None = None) -> None:
        operands = [self[operand] for operand in op.operands]
        is_uniform = not any(each.loops for each in operands)
        is_always_run = condition is None and not self.space.partial
        if isinstance(op, linalg.IndexOp):
            results = [self.space.counter(op.dim)]
            self._counters.update(each for each in results if each.loops)
        elif isinstance(op, scf.IfOp):
            results = self._both_branches(op, condition)
        elif op.regions:
            raise Decline(f"unsupported: '{op.name}' in the body has a region")
        elif is_uniform and (is_always_run or not own_hazard(op)):
            copy = self.builder.insert(op.like([each.value for each in operands], ir.types_of(op.results)))
            results = list(map(Varying, copy.results))
        elif isinstance(op, Elementwise):
            results = self._elementwise(op, operands, condition)
            if self._keeps_counting(op, operands):
                self._counters.update(results)
        elif isinstance(op, tensor.ExtractOp):
            results = [self._extract(op, condition)]
        elif isinstance(op, cf.AssertOp):
            results = self._assert_all(op, condition)
        elif isinstance(op, IndexOp):
            with scratch(op) as builder:
                scalars = expand(builder, op)
                for each in builder.block.ops:
                    self.run_op(each, condition)
            results = [self[scalar] for scalar in scalars]
        else:
            raise Decline(f"unsupported: '{op.name}' in the body has no vector form")
        self._values.update(zip(op.results, results, strict=True))

    def _active(self, condition: Varying | None) -> Varying | None:
        """The lanes that the scalar code would run."""
        return self.space.both(condition, self.space.mask(self.space.among(self.space.partial)))

    def _elementwise(self, op: Operation, operands: list[Varying], condition: Varying | None) -> list[Varying]:
        space = self.space
        if own_hazard(op):
            # What traps is a division or a power, and ones are harmless to both.
            active = self._active(condition)
            operands = [space.select(active, each, space.constant(1, each.element)) for each in operands]
        values, loops = space.joined(operands)
        copy = self.builder.insert(op.like(values, [space.type_along(loops, result.type) for result in op.results]))
        return [Varying(result, loops) for result in copy.results]

    def _both_branches(self, op: scf.IfOp, outer: Varying | None) -> list[Varying]:
        space, taken = self.space, self[op.condition]
        self.run(op.then_block, space.both(outer, taken))
        if op.else_block is None:
            return []
        self.run(op.else_block, space.both(outer, self._negated(taken)))
        pairs = zip(op.then_block.terminator.operands, op.else_block.terminator.operands, strict=True)
        return [space.select(taken, self[first], self[second]) for first, second in pairs]

    def _negated(self, condition: Varying) -> Varying:
        return self.space.apply(lambda a, b: arith.XOrIOp(lhs=a, rhs=b), condition, self.space.constant(1, ir.i1))

    def _assert_all(self, op: cf.AssertOp, condition: Varying | None) -> list[Varying]:
        space = self.space
        holds, loops = space.select(self._active(condition), self[op.condition], space.constant(1, ir.i1))
        if loops:
            flat = vectors.shape_cast(self.builder, holds, [prod(space.shape(loops))])
            holds = self.builder.insert(vector.ReductionOp(kind=vector.CombiningKindAttr("and"), source=flat)).result
        self.builder.insert(op.like([holds], ()))
        return []

    def _extract(self, op: tensor.ExtractOp, condition: Varying | None) -> Varying:
        source, indices = op.tensor, [self[index] for index in op.indices]
        if source.type.encoding is not None:
            raise Decline(f"unsupported: the body reads from {source.type}, which has an encoding")
        varying = [index for index in indices if index.loops]
        loops = {loop for index in varying for loop in index.loops}
        is_box = self._counters.issuperset(varying) and len(loops) == len(varying) > 0
        if is_box and condition is None and loops >= self.space.partial:
            return extracts.read_box(self.space, source, indices)
        return extracts.gather(self.space, source, indices, self._active(condition))

    def _keeps_counting(self, op: Operation, operands: list[Varying]) -> bool:
        """Whether the op only shifts a counter."""
        if isinstance(op, arith.IndexCastOp):
            return operands[0] in self._counters and ir.i64 in (op.source.type, op.result.type)
        varying = [each for each in operands if each.loops]
        return isinstance(op, arith.AddIOp) and len(varying) == 1 and varying[0] in self._counters
