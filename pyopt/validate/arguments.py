"""Chooses the shapes of a function's arguments, and the integers on which shapes depend."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import cycle
from math import prod
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.diagnostics import error_at
from pyopt.interp import Machine, dtypes
from pyopt.interp.array import Ints
from pyopt.interp.calling import arguments_of, array_shape, scalar_of, takes
from pyopt.validate.indices import indexed_by
from pyopt.validate.inputs_lines import InputsLine, read_number
from pyopt.validate.sizes import Ties, is_integer
from pyopt.validate.solver import System, Variable

_PRIMES = ((7, 11, 5, 13, 17, 3, 19, 23, 29, 31), (5, 3, 7, 2), (2, 3))
"""Free sizes come from the first list that keeps every value within `_MOST_ELEMENTS`."""
_LARGER_PRIMES = ((11, 13, 17, 19, 23), (11,))
"""Plain integers are safe as indices into these."""
_EQUAL_SIZES = ((64,), (16,), (8,), (3,), (2,))
_MOST_ELEMENTS = 1 << 19
_UNRANKED_RANK = 2
_UNKNOWN_EXTENT = 40


class Argument(NamedTuple):
    element: ir.Type
    shape: Ints
    number: int | float | None = None
    """The value of a scalar, if the sizes depend on it or the user has given it."""
    is_given: bool = False
    extent: int | None = None
    """For indices, sizes and loop bounds, a number that they had best stay below."""


Arguments = tuple[Argument, ...]


class _Solution(NamedTuple):
    arguments: Arguments
    free_sizes: int
    largest: int
    """The elements of the largest value whose shape was open."""


class Chooser:
    """Finds sizes and integers with which a function can run, as far as its ops tell."""

    def __init__(self, function: FunctionLike, machine: Machine, seed: int, line: InputsLine | None = None) -> None:
        self.function, self.machine, self.seed = function, machine, seed
        self.values = arguments_of(function)
        self.given = _read_line(function, [value.type for value in self.values], line)
        self.indexed = [indexed_by(value, machine.symbols) for value in self.values]
        self.free_sizes = 0
        """How many sizes, indices and bounds the last choice left to itself."""
        self._is_thorough, self._most_elements = False, _MOST_ELEMENTS

    def choices(self, dynamic_size: int | None) -> Iterator[Arguments]:
        """Each is likelier to run than the one before, and shows fewer mistakes."""
        seen: list[Arguments] = []
        for lists, is_thorough in ((_PRIMES, False), (_PRIMES, True), (_LARGER_PRIMES, True), (_EQUAL_SIZES, True)):
            self._is_thorough = is_thorough
            for sizes in lists if dynamic_size is None else [(dynamic_size,)]:
                solution = self._solve(sizes)
                if solution.largest <= _MOST_ELEMENTS:
                    break
            self.free_sizes, self._most_elements = solution.free_sizes, max(solution.largest, _MOST_ELEMENTS)
            is_too_large = solution.largest > _MOST_ELEMENTS and lists is _LARGER_PRIMES
            if solution.arguments not in seen and not is_too_large:
                seen.append(solution.arguments)
                yield solution.arguments

    def near(self, sizes: Sequence[int]) -> Arguments | None:
        """Like the last choice, with the free sizes and bounds as near to these as can be. None if that is large."""
        solution = self._solve(sizes, is_optional=True)
        return solution.arguments if solution.largest <= self._most_elements else None

    def _solve(self, preferred: Sequence[int], *, is_optional: bool = False) -> _Solution:
        ties = Ties(System(is_optional=is_optional), self.machine, (self.function,), is_thorough=self._is_thorough)
        variables = [_variables(ties, value, known) for value, known in zip(self.values, self.given, strict=True)]
        wanted = [variable for own in variables for variable in own]
        if any(variable.leader.value is None for variable in wanted):
            with np.errstate(all="ignore"):
                ties.enter_region(self.function.region)
        extents, bounds, highest = set[Variable](), set[Variable](), {}
        for value, own, indexed in zip(self.values, variables, self.indexed, strict=True):
            if not is_integer(value.type):
                extents.update(variable.leader for variable in own)
                continue
            highest[own[0].leader] = (1 << max(dtypes.width_of(value.type), 1) - 1) - 1
            bounds.update([own[0].leader] if indexed is not None else [])
        sizes, free = cycle(preferred), []
        small = cycle([*np.random.default_rng(self.seed).permutation(range(2, 8)).tolist(), 1])

        def prefer(root: Variable) -> int:
            free.append((root in extents or root in bounds) and not root.is_derived)
            if root in extents:
                return next(sizes)
            return min(next(sizes if is_optional and root in bounds else small), highest[root])

        with np.errstate(all="ignore"):
            solution = iter(ties.system.solve(wanted, prefer))
        found = (
            _argument(value.type, [next(solution) for _ in own])
            for value, own in zip(self.values, variables, strict=True)
        )
        arguments = [known or argument for known, argument in zip(self.given, found, strict=True)]
        is_open = [known is None and _is_open(value.type) for value, known in zip(self.values, self.given, strict=True)]
        shapes = [argument.shape for argument, flag in zip(arguments, is_open, strict=True) if flag]
        largest = max(map(prod, [*shapes, *ties.open_shapes()]), default=0) if any(free) else 0
        return _Solution(self._with_extents(arguments, ties), sum(free), largest)

    def _with_extents(self, arguments: list[Argument], ties: Ties) -> Arguments:
        for position, dimensions in enumerate(self.indexed):
            if dimensions is not None:
                sizes = (ties.of(value)[dim].leader.value for value, dim in dimensions)
                extent = min((size for size in sizes if size is not None), default=_UNKNOWN_EXTENT)
                arguments[position] = arguments[position]._replace(extent=extent)
        return tuple(arguments)


def _is_open(type: ir.Type) -> bool:
    return (shape := array_shape(type)) is None or None in shape


def _variables(ties: Ties, value: ir.Value, known: Argument | None) -> list[Variable]:
    own = ties.of(value)
    if isinstance(value.type, ir.UnrankedType):
        own = [ties.system.variable(size) for size in (known.shape if known else _ranked_shape(value))]
    if known is not None:
        numbers = known.shape if known.number is None else (int(known.number),) if own else ()
        ties.equal(ties.numbers(numbers[: len(own)]), own)
    return own


def _ranked_shape(value: ir.Value) -> ir.Shape:
    """The shape that the program casts an unranked value to."""
    results = (result.type for user in value.users if user.name.endswith(".cast") for result in user.results)
    return next((type.shape for type in results if isinstance(type, ir.ShapedType)), (None,) * _UNRANKED_RANK)


def _argument(type: ir.Type, numbers: list[int]) -> Argument:
    if is_integer(type):
        return Argument(type, (), numbers[0])
    declared = array_shape(type) or ()
    sizes = [numbers[dim] if size is None else size for dim, size in enumerate(declared)] or numbers
    return Argument(scalar_of(type), tuple(max(size, 0) for size in sizes))


def _read_line(function: FunctionLike, types: Sequence[ir.Type], line: InputsLine | None) -> list[Argument | None]:
    """An empty word leaves that argument to be generated."""
    if line is None or (not types and line.words == [""]):
        return [None] * len(types)
    if len(line.words) != len(types):
        message = f"@{function.symbol} takes {len(types)} arguments, but this INPUTS line has {len(line.words)}"
        raise error_at(line.location, message)
    arguments = [_read_word(word, type) for word, type in zip(line.words, types, strict=True)]
    for position, (word, argument) in enumerate(zip(line.words, arguments, strict=True)):
        if word and argument is None:
            message = f"'{word}' does not fit argument {position} of @{function.symbol}, of type '{types[position]}'"
            raise error_at(line.location, message)
    return arguments


def _read_word(word: str, type: ir.Type) -> Argument | None:
    declared, element = array_shape(type), scalar_of(type)
    if declared == ():
        number = read_number(word)
        return Argument(element, (), number, is_given=True) if number is not None and takes(type, number) else None
    if not re.fullmatch(r"[0-9]{1,18}(x[0-9]{1,18})*", word):
        return None
    shape = tuple(map(int, word.split("x")))
    return Argument(element, shape) if declared is None or ir.shapes_compatible(shape, declared) else None
