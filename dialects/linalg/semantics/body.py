"""What the body of a structured op allows: running all points at once, and summing in any order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.decl import Effect, Op
from pyopt.dialects import arith, linalg, math
from pyopt.dialects.arith.semantics import DIVISIONS, KINDS
from pyopt.interp import Routine
from pyopt.ir import Block, Operation, Value


class Output(NamedTuple):
    """How the body computes one output: `kind(out, product of the terms)`, or with no kind, just the one term."""

    kind: str | None
    terms: Sequence[Value]
    is_negated: bool = False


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
        if isinstance(combiner, math.FmaOp) and combiner.c is out:
            self._combiners.append(combiner)
            return Output("add", [combiner.a, combiner.b])
        subtracts = isinstance(combiner, arith.SubFOp | arith.SubIOp) and combiner.lhs is out
        if (kind := "add" if subtracts else KINDS.get(type(combiner))) is None:
            return Output(None, [yielded])
        self._combiners.append(combiner)
        term = combiner.operands[1 - combiner.operands.index(out)]
        product = term.producer
        is_product = isinstance(product, arith.MulFOp | arith.MulIOp) and product.parent is self.block
        if product is not None and kind == "add" and is_product and len(term.uses) == 1:
            self._combiners.append(product)
            return Output(kind, product.operands, subtracts)
        return Output(kind, [term], subtracts)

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


def _cannot_stop(op: Operation) -> bool:
    is_built_in = op.name.startswith(("arith.", "math.")) or isinstance(op, linalg.IndexOp)
    return is_built_in and type(op) not in DIVISIONS


def _changes_memory(op: Operation) -> bool:
    if not isinstance(op, Op):
        return True
    return op.name != "cf.assert" and bool(op.own_effects() & Effect.WRITE)
