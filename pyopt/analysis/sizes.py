"""The sizes of tensors and buffers, and bounds on sizes and indices."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt import ir
from pyopt.analysis.flow import Flows, init_of, is_inside, owner_of
from pyopt.decl import (
    Dimension,
    Formula,
    IndexBounds,
    LoopLike,
    Measurement,
    Op,
    Quantity,
    RegionBranch,
    Term,
    constant_int,
)
from pyopt.ir import Operation, Value

if TYPE_CHECKING:
    from pyopt.index.simplify import LinearForm

_LONGEST_LOOK_BACK = 64
"""Keeps the cost of measuring every tensor of a long chain linear."""


def stated_size(value: Value, dim: int) -> Term | None:
    """What the type, or else the producer in terms of its operands, says that a size is."""
    assert isinstance(value.type, ir.ShapedType), f"expected a ranked type, but got {value.type}"
    if (static := value.type.shape[dim]) is not None:
        return static
    return value.producer.size_of_result(value, dim) if isinstance(value.producer, Op) else None


def origin_of_size(value: Value, dim: int) -> Quantity:
    """The size itself, if a producer has it at hand; otherwise the earliest dimension known to be equal."""
    found: Dimension = value, dim
    for _ in range(_LONGEST_LOOK_BACK):
        earlier = stated_size(*found)
        if not isinstance(earlier, tuple):
            return found if earlier is None or isinstance(earlier, Formula) else earlier
        found = earlier
    return value, dim


def measured_by(op: Operation | None) -> Dimension | None:
    """The dimension, if all that `op` does is to give its size."""
    return op.bounds_of_index(op.results[0]) if isinstance(op, Measurement) else None


def have_one_size(first: Quantity, second: Quantity) -> bool:
    """Whether the two are plainly equal. This is quick, and needs no `ValueBounds`."""
    return size_key(first) == size_key(second)


def size_key(size: Quantity) -> Quantity:
    """The same for sizes that are plainly equal."""
    for _ in range(_LONGEST_LOOK_BACK):
        size = origin_of_size(*size) if isinstance(size, tuple) else size
        if isinstance(size, tuple) and (init := _shared_init(size[0])):
            size = init, size[1]
            continue
        if not isinstance(size, Value):
            break
        if (measured := measured_by(size.producer)) is None:
            return size if (known := constant_int(size)) is None else known
        size = measured
    return size


def _shared_init(value: Value) -> Value | None:
    """For a tensor that the steps of a parallel loop share, the one that it starts as."""
    loop = owner_of(value)
    return init_of(value) if isinstance(loop, LoopLike) and loop.is_parallel else None


def _quantities(term: Term) -> tuple[Quantity, ...]:
    return term.operands if isinstance(term, Formula) else (term,)


class ValueBounds:
    """Answers questions about terms: numbers, indices, dimensions `(value, dim)`, and formulas of those.

    An answer holds wherever all values of the question are defined. It remembers what it finds, which stays true
    through rewrites that keep each value's meaning; so one may serve a whole pass, unless that changes a loop's bounds.
    """

    def __init__(self) -> None:
        from pyopt.index import inequalities  # Most runs ask only for sizes.

        self._system, self._number = inequalities.Inequalities(), inequalities.number
        self._forms: dict[Quantity, LinearForm] = {}
        self._flows = Flows()

    def upper(self, term: Term) -> int | None:
        """A number that the term never exceeds, if one is known."""
        return self._system.highest(self._form(term))

    def lower(self, term: Term) -> int | None:
        return self._system.lowest(self._form(term))

    def constant(self, term: Term) -> int | None:
        highest = self.upper(term)
        return highest if highest is not None and highest == self.lower(term) else None

    def proves_at_most(self, first: Term, second: Term) -> bool:
        excess = self._system.highest(self._form(first).plus(self._form(second).times(-1)))
        return excess is not None and excess <= 0

    def proves_equal(self, first: Term, second: Term) -> bool:
        return self.proves_at_most(first, second) and self.proves_at_most(second, first)

    def proves_same_shape(self, first: Value, second: Value) -> bool:
        one, other = first.type, second.type
        if not (isinstance(one, ir.ShapedType) and isinstance(other, ir.ShapedType)) or one.rank != other.rank:
            return False
        return all(self.proves_equal((first, dim), (second, dim)) for dim in range(one.rank))

    def proves_multiple(self, term: Term, divisor: int) -> bool:
        return self._system.known_divisor(self._form(term)) % divisor == 0

    def always_runs(self, loop: LoopLike) -> bool:
        """Whether the body runs at least once whenever the loop is reached."""
        ranges = loop.ranges
        return ranges is not None and all(
            self.proves_at_most(Formula(lambda first: first + 1, lower), upper) for lower, upper, _ in ranges
        )

    def _form(self, term: Term) -> LinearForm:
        forms, stated, pending = self._forms, dict[Quantity, IndexBounds](), list(_quantities(term))
        while pending:
            current = pending[-1]
            if isinstance(current, int) or current in forms:
                pending.pop()
            elif current in stated:
                forms[current] = self._variable(stated[current])
            else:
                facts = stated[current] = self._facts(current)
                inputs = (each for term in (*facts.lower, *facts.upper, *facts.one_of) for each in _quantities(term))
                pending += [each for each in inputs if each not in stated]
        return self._known(term)

    def _known(self, term: Term) -> LinearForm:
        if isinstance(term, Formula):
            return self._system.evaluate(term.expr, list(map(self._known, term.operands)))
        if isinstance(term, int):
            return self._number(term)
        # It is missing only on a cycle, which unreachable code can have.
        return self._forms[term] if term in self._forms else self._system.variable()

    def _variable(self, facts: IndexBounds) -> LinearForm:
        lower, upper, one_of = (list(map(self._known, terms)) for terms in facts[:3])
        if facts.step <= 1 or len(lower) != 1:
            return self._system.variable(lower, upper, one_of)
        most_steps = [self._system.quotient(each.plus(lower[0].times(-1)), facts.step) for each in upper]
        return lower[0].plus(self._system.variable([self._number(0)], most_steps).times(facts.step))

    def _facts(self, quantity: Value | Dimension) -> IndexBounds:
        if isinstance(quantity, tuple):
            size = stated_size(*quantity)
            return IndexBounds(lower=[0], one_of=self._flowing_sizes(*quantity) if size is None else [size])
        if (known := constant_int(quantity)) is not None:
            return IndexBounds(one_of=[known])
        owner = owner_of(quantity)
        facts = owner.bounds_of_index(quantity) if isinstance(owner, Op) else None
        if facts is not None:
            return facts if isinstance(facts, IndexBounds) else IndexBounds(one_of=[facts])
        flow = self._flows.into(quantity) if isinstance(owner, RegionBranch) and not owner.repeats else None
        return IndexBounds(one_of=flow.values if flow else ())

    def _flowing_sizes(self, value: Value, dim: int) -> list[Term]:
        """For a value that comes out of a region or goes into one: the sizes, one of which it has."""
        owner, flow = owner_of(value), self._flows.into(value)
        if flow is None or not isinstance(owner, RegionBranch):
            return []
        if not owner.repeats:
            return [(each, dim) for each in flow.values]
        init = init_of(flow.targets[0])
        return [(init, dim)] if init is not None and self._keeps_size(owner, flow.targets[0], dim) else []

    def _keeps_size(self, loop: Operation, iter_arg: Value, dim: int) -> bool:
        """Whether each step yields a value that has the size of the one that it was given."""
        pending: list[Term | None] = [(iter_arg, dim)]
        seen: set[Term | None] = {(init, dim) for init in filter(None, [init_of(iter_arg)])}
        while pending:
            current = pending.pop()
            if isinstance(current, Value):
                current = measured_by(current.producer)
            if current in seen:
                continue
            if not isinstance(current, tuple) or not is_inside(current[0], loop):
                return False
            seen.add(current)
            flow = self._flows.into(current[0])
            pending += [(each, current[1]) for each in flow.values] if flow else [stated_size(*current)]
        return True
