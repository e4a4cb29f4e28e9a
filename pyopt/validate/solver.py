"""A small search for integers that satisfy equalities and formulas. It knows nothing about IR."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from pyopt.union_find import Member

Formula = Callable[..., int | None]
"""None means that the inputs are not allowed."""

_REACHES = (24, 400, 20_000)
"""How far from its preferred value a variable is tried, round by round."""
_EVALUATIONS_PER_ROUND = 60_000


class Variable(Member):
    __slots__ = ("is_bound", "is_derived", "relations", "value")

    def __init__(self, value: int | None) -> None:
        super().__init__()
        self.value = value
        self.relations: list[_Relation] = []
        self.is_derived = False
        self.is_bound = False
        """Whether it need only be large enough for others, so that it is best chosen after them."""


class _Relation(NamedTuple):
    result: Variable
    formula: Formula
    inputs: Sequence[Variable]


class System:
    def __init__(self, *, is_optional: bool = False) -> None:
        self.is_optional = is_optional
        """Whether another solution is at hand, so that the search may be short and its outcome a guess."""
        self._variables: list[Variable] = []
        self._relations: list[_Relation] = []
        self._trail: list[Variable] = []
        self._evaluations = 0
        self._patience = _EVALUATIONS_PER_ROUND // (50 if is_optional else 1)

    def variable(self, value: int | None = None) -> Variable:
        self._variables.append(Variable(value))
        return self._variables[-1]

    def unite(self, first: Variable, second: Variable) -> None:
        first, second = first.leader, second.leader
        first.join(second)
        if first.value is None:
            first.value = second.value

    def define(self, result: Variable, formula: Formula, inputs: Sequence[Variable]) -> None:
        self._relations.append(_Relation(result, formula, inputs))

    def solve(self, wanted: Sequence[Variable], prefer: Callable[[Variable], int]) -> list[int]:
        """Call it once. `prefer` is asked, in order, about the leader of each variable that is still open."""
        reaches = _REACHES[:2] if self.is_optional else _REACHES
        self._link()
        leaders = [leader for leader in dict.fromkeys(variable.leader for variable in wanted) if leader.value is None]
        leaders.sort(key=lambda leader: (leader.is_derived, leader.is_bound))
        preferred = {leader: prefer(leader) for leader in leaders}
        for group, constants in self._independent_groups(leaders):
            if not any(self._search(group, preferred, constants, reach) for reach in reaches):
                for leader in group:
                    if leader.value is None:
                        leader.value = preferred[leader]
                        self._propagate(leader.relations, insist=False)
        return [variable.leader.value or 0 for variable in wanted]

    def _link(self) -> None:
        for variable in self._variables:
            variable.leader.is_bound |= variable.is_bound
        relations = [
            _Relation(result.leader, f, [one.leader for one in inputs]) for result, f, inputs in self._relations
        ]
        for relation in relations:
            relation.result.is_derived = True
            for variable in dict.fromkeys([relation.result, *relation.inputs]):
                variable.relations.append(relation)
        self._propagate(relations[::-1], insist=False)

    def _propagate(self, relations: list[_Relation], *, insist: bool) -> bool:
        """Compute what follows. False, if we `insist`, when a relation fails."""
        pending = list(relations)
        while pending:
            result, formula, inputs = pending.pop()
            numbers = [variable.value for variable in inputs]
            if None in numbers:
                continue
            self._evaluations += 1
            value = formula(*numbers)
            if value is not None and result.value is None:
                result.value = int(value)
                self._trail.append(result)
                pending += result.relations
            elif insist and (value is None or value != result.value):
                return False
        return True

    def _independent_groups(self, leaders: list[Variable]) -> Iterator[tuple[list[Variable], list[int]]]:
        """The variables that bear on each other, and the known numbers that they meet."""
        position = {leader: at for at, leader in enumerate(leaders)}
        seen: set[Variable] = set()
        for leader in leaders:
            if leader in seen:
                continue
            members, constants = [leader], set()
            seen.add(leader)
            for member in members:
                for other in (one for relation in member.relations for one in (relation.result, *relation.inputs)):
                    if other.value is not None:
                        constants.add(other.value)
                    elif other not in seen:
                        seen.add(other)
                        members.append(other)
            group = sorted((member for member in members if member in position), key=position.__getitem__)
            yield group, sorted(constant for constant in constants if 1 < constant < 2**24)

    def _undo(self, mark: int) -> None:
        while len(self._trail) > mark:
            self._trail.pop().value = None

    def _search(self, group: list[Variable], preferred: dict[Variable, int], constants: list[int], reach: int) -> bool:
        """Depth first. If it fails, it leaves no variable set."""
        start, budget = len(self._trail), self._evaluations + self._patience + 4 * len(self._relations)
        choices: list[tuple[int, int, Iterator[int]]] = []
        at = 0
        while True:
            while at < len(group) and group[at].value is not None:
                at += 1
            if at == len(group):
                return True
            choices.append((at, len(self._trail), _candidates(preferred[group[at]], constants, reach)))
            while True:
                if not choices or self._evaluations > budget:
                    self._undo(start)
                    return False
                at, mark, candidates = choices[-1]
                self._undo(mark)
                if (candidate := next(candidates, None)) is None:
                    choices.pop()
                    continue
                group[at].value = candidate
                self._trail.append(group[at])
                if self._propagate(group[at].relations, insist=True):
                    break


def _candidates(preferred: int, constants: list[int], reach: int) -> Iterator[int]:
    """Near values come before 1 and 0, which hide mistakes."""
    multiples = [preferred * constant for constant in constants if constant <= 64]
    near = chain(range(preferred + 1, preferred + reach), range(preferred - 1, max(preferred - reach, 1), -1))
    return iter(dict.fromkeys(chain([preferred], multiples[:3], near, constants, [1, 0])))
