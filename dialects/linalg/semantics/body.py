"""What the body of a structured op allows: running all points at once, and summing in any order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.analysis.flow import captured_values
from pyopt.decl import Effect, Op
from pyopt.dialects import arith, linalg, math
from pyopt.dialects.arith.semantics import DIVISIONS, KINDS
from pyopt.interp import Routine
from pyopt.interp.promises import promises_of
from pyopt.ir import Block, Operation, Value


class Output(NamedTuple):
    """How the body computes one output: `kind(out, product of the terms)`, or with no kind, just the one term."""

    kind: str | None
    terms: Sequence[Value]
    is_negated: bool = False
    promises: frozenset[str] = frozenset()


class Body:
    def __init__(self, block: Block, input_count: int) -> None:
        self.block = block
        self.plain = Routine(block)
        inner = [op for outer in block.ops for op in outer.walk()]
        self.reads_counters = any(isinstance(op, linalg.IndexOp) for op in inner)
        self.has_effects = any(map(_changes_memory, inner))
        """If so, the points run one by one, in order."""
        self.only_computes = all(map(_cannot_stop, block.ops[:-1]))
        """If so, it does no harm to run it on values that the program never has."""
        self.captured = list({value for op in block.ops for value in captured_values(op) if value.block is not block})
        self._combiners: list[Operation] = []
        pairs = zip(block.arguments[input_count:], block.terminator.operands, strict=True)
        self.outputs = [self._output(out, yielded) for out, yielded in pairs]
        terms = [term for output in self.outputs for term in output.terms]
        self.terms = Routine(block, self._combiners, terms) if self._combiners else self.plain
        """Gives the terms of all outputs."""

    def _output(self, out: Value, yielded: Value) -> Output:
        combiner = yielded.producer
        if combiner is None or out not in combiner.operands or len(out.uses) != 1 or len(yielded.uses) != 1:
            return Output(None, [yielded])
        if _promises_no_overflow(combiner):  # Whether it is kept depends on the order of the terms.
            return Output(None, [yielded])
        promises = promises_of(combiner)
        if isinstance(combiner, math.FmaOp) and combiner.c is out:
            self._combiners.append(combiner)
            return Output("add", [combiner.a, combiner.b], promises=promises)
        subtracts = isinstance(combiner, arith.SubFOp | arith.SubIOp) and combiner.lhs is out
        if (kind := "add" if subtracts else KINDS.get(type(combiner))) is None:
            return Output(None, [yielded])
        self._combiners.append(combiner)
        term = combiner.operands[1 - combiner.operands.index(out)]
        product = term.producer
        is_product = isinstance(product, arith.MulFOp | arith.MulIOp) and product.parent is self.block
        is_product = is_product and not _promises_no_overflow(product)
        if product is not None and kind == "add" and is_product and len(term.uses) == 1:
            self._combiners.append(product)
            return Output(kind, product.operands, subtracts, promises)
        return Output(kind, [term], subtracts, promises)

    def loops_of_values(self, operands: Sequence[frozenset[int]], count: int) -> dict[Value, frozenset[int]]:
        """The loops along which each value varies, given those of the operands."""
        loops: dict[Value, frozenset[int]] = dict(zip(self.block.arguments, operands, strict=True))
        for op in self.block.ops:
            if isinstance(op, linalg.IndexOp):
                own = frozenset([op.dim])
            elif op.regions:
                own = frozenset(range(count))
            else:
                own = frozenset().union(*[loops.get(operand, ()) for operand in op.operands])
            loops.update(dict.fromkeys(op.results, own))
        return loops


def _promises_no_overflow(op: Operation | None) -> bool:
    return isinstance(op, arith.OverflowingOp) and bool(op.overflow.flags)


def _cannot_stop(op: Operation) -> bool:
    is_built_in = op.name.startswith(("arith.", "math.")) or isinstance(op, linalg.IndexOp)
    return is_built_in and type(op) not in DIVISIONS


def _changes_memory(op: Operation) -> bool:
    if not isinstance(op, Op):
        return True
    return op.name != "cf.assert" and bool(op.own_effects() & Effect.WRITE)
