"""Generated inputs: their sizes, and the sets of values on which a function is checked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress, cycle
from math import prod
from typing import Literal, NamedTuple

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.diagnostics import Position, Source, error_at
from pyopt.interp import dtypes
from pyopt.interp.array import Array, Data, Ints, Trap, check_rank, format_sizes
from pyopt.interp.calling import array_shape, fits, scalar_of
from pyopt.interp.machine import Frame, Machine, located
from pyopt.validate.sizes import Ties, is_integer
from pyopt.validate.solver import System, Variable

_PRIMES = ((7, 11, 5, 13, 17, 3, 19, 23, 29, 31), (5, 3, 7, 2), (2, 3))
"""Free sizes come from the first list that keeps every argument within `_MOST_ELEMENTS`."""
_LARGER_PRIMES = ((11, 13, 17, 19, 23), (11,))
"""Generated integers are safe as indices into these."""
_EQUAL_SIZES = ((64,), (16,), (8,))
_MOST_ELEMENTS = 1 << 20
_UNRANKED_RANK = 2
_INPUTS_LINE = re.compile(r'//[ \t]*INPUTS:[ \t]*@(?:"([^"\n]*)"|([\w$.\-]+(?:::@?[\w$.\-]+)*))(.*)')


class InputsLine(NamedTuple):
    """`// INPUTS: @name 37x64, 7`"""

    words: list[str]
    location: Position


def inputs_lines(source: Source, span: tuple[int, int] | None = None) -> dict[str, list[InputsLine]]:
    found: dict[str, list[InputsLine]] = {}
    for line in _INPUTS_LINE.finditer(source.text, *span or (0, len(source.text))):
        words = [word.strip() for word in line[3].partition("//")[0].split(",")]
        name = line[1] or line[2].replace("::@", "::")
        found.setdefault(name, []).append(InputsLine(words, Position(source, line.start())))
    return found


def lines_for(name: str, lines: dict[str, list[InputsLine]]) -> list[InputsLine]:
    """A line need not name the modules around its function."""
    return lines.get(name) or lines.get(name.rpartition("::")[2], [])


class Argument(NamedTuple):
    shape: Ints
    number: int | float | None = None
    """The value of a scalar, if the sizes depend on it or the user has given it."""
    is_given: bool = False


Flavour = Literal["plain", "positive", "signed", "signed data"]
"""Floats lie in [-1, 1], but in (0, 1] if `positive`. Integers are 1 to 7, of either sign if `signed`; with
`signed data` only those that are unlikely to be sizes or indices are."""


class Inputs(NamedTuple):
    """A recipe for arguments, so that they need not be kept."""

    arguments: Sequence[Argument]
    seed: int
    flavour: Flavour = "plain"
    round: int = 0

    def make(self, function: FunctionLike, machine: Machine) -> list[Array]:
        frame = Frame(machine)
        arrays: list[Array] = []
        for position, (type, argument) in enumerate(zip(function.signature.inputs, self.arguments, strict=True)):
            element = scalar_of(type)
            try:
                check_rank(len(argument.shape))
                frame.reserve([sum(array.data.size for array in arrays) + prod(argument.shape)], element)
                arrays.append(Array(dtypes.cast(self._numbers(position, argument, element), element)))
            except (Trap, MemoryError) as fault:
                raise located(function, Trap(f"no input can be made for argument {position}: {fault}")) from None
        return arrays

    def _numbers(self, position: int, argument: Argument, element: ir.Type) -> Data | int | float:
        random, shape = np.random.default_rng([self.seed, self.round, position]), argument.shape
        if argument.is_given and argument.number is not None:
            return argument.number
        if not isinstance(element, ir.IntegerType | ir.IndexType):
            wide = np.float64 if dtypes.dtype_of(element).itemsize >= 8 else np.float32
            fractions = 1 - random.random(shape, wide)
            if isinstance(element, ir.ComplexType):
                return np.asarray(fractions + 1j * random.random(shape, wide))
            has_sign = isinstance(element, ir.FloatType) and element.encoding.signed
            return np.asarray(2 * fractions - 1 if has_sign and self.flavour != "positive" else fractions)
        is_data = bool(shape) and element.width < 32
        has_sign = self.flavour == "signed" or (self.flavour == "signed data" and is_data)
        # Scalars go through the combinations of signs, or of truth values, from round to round.
        flip = (self.round >> position % 3 ^ position // 3) & 1
        if element.width <= 1:
            return (
                _shuffled(random, [0, 1], shape)
                if shape
                else flip
                if self.round or argument.number is None
                else argument.number
            )
        largest = min(7, max(1, (1 << element.width - 1) - 1))
        sizes = _shuffled(random, range(1, largest + 1), shape) if argument.number is None else argument.number
        if not has_sign:
            return sizes
        return sizes * (_shuffled(random, [-1, 1], shape) if shape else 2 * flip - 1)


def _shuffled(random: np.random.Generator, choices: Sequence[int], shape: Ints) -> Data:
    """Each choice equally often, so that even a tiny array varies."""
    return random.permutation(np.resize(random.permutation(np.array(choices, np.int8)), prod(shape))).reshape(shape)


def variations(function: FunctionLike, arguments: Sequence[Argument], seed: int) -> Iterator[list[Inputs]]:
    """For each run, recipes of which the first that the function can run on is to be used."""
    elements = [scalar_of(type) for type in function.signature.inputs]
    free = [element for element, argument in zip(elements, arguments, strict=True) if not argument.is_given]
    has_flags = any(type is ir.i1 for type in function.signature.inputs)
    yield [Inputs(arguments, seed)]
    if has_flags or any(isinstance(element, ir.FloatType) for element in free):
        yield [Inputs(arguments, seed, "positive", 7)]
    has_integers = any(is_integer(element) and element is not ir.i1 for element in free)
    if has_integers:
        yield [Inputs(arguments, seed, "signed", 2), Inputs(arguments, seed, "signed data", 2)]
    if free and not any(argument.shape for argument in arguments):
        yield from ([Inputs(arguments, seed, "signed", round)] for round in (0, 1, 3, 4, 5, 6))
        if len(free) > 1:
            yield [Inputs(list(map(_tied, arguments, elements)), seed, "signed")]


def _tied(argument: Argument, element: ir.Type) -> Argument:
    """Only equal scalars tell `<` from `<=`."""
    return argument if argument.is_given else Argument((), 3 if is_integer(element) else 0.5, is_given=True)


def choose_arguments(
    function: FunctionLike, machine: Machine, seed: int, dynamic_size: int | None, line: InputsLine | None = None
) -> Iterator[list[Argument]]:
    """Sizes and integers with which the function can run, as far as its ops tell.

    Each choice is likelier to run than the one before, and shows fewer mistakes.
    """
    given = _read_line(function, line)
    is_open = [known is None and _is_open(type) for known, type in zip(given, function.signature.inputs, strict=True)]
    seen = []
    for lists, is_thorough in ((_PRIMES, False), (_PRIMES, True), (_LARGER_PRIMES, True), (_EQUAL_SIZES, True)):
        for sizes in lists if dynamic_size is None else [(dynamic_size,)]:
            ties = Ties(System(), machine, (function,), is_thorough=is_thorough)
            arguments = _solve(function, ties, given, cycle(sizes), seed)
            if all(prod(argument.shape) <= _MOST_ELEMENTS for argument in compress(arguments, is_open)):
                break
        if arguments not in seen:
            seen.append(arguments)
            yield arguments


def _is_open(type: ir.Type) -> bool:
    return (shape := array_shape(type)) is None or None in shape


def _ranked_shape(value: ir.Value) -> ir.Shape:
    """The shape that the program casts an unranked value to."""
    results = (result.type for user in value.users if user.name.endswith(".cast") for result in user.results)
    return next((type.shape for type in results if isinstance(type, ir.ShapedType)), (None,) * _UNRANKED_RANK)


def _solve(
    function: FunctionLike, sizes: Ties, given: list[Argument | None], primes: Iterator[int], seed: int
) -> list[Argument]:
    assert function.entry is not None
    system = sizes.system
    values = function.entry.arguments[: len(given)]
    variables: list[list[Variable]] = []
    for value, known in zip(values, given, strict=True):
        own = sizes.of(value)
        if isinstance(value.type, ir.UnrankedType):
            own = [system.variable(size) for size in (known.shape if known else _ranked_shape(value))]
        if known is not None:
            numbers = known.shape if known.number is None else (int(known.number),) if own else ()
            sizes.equal(sizes.numbers(numbers[: len(own)]), own)
        variables.append(own)
    wanted = [variable for own in variables for variable in own]
    if any(variable.root.value is None for variable in wanted):
        with np.errstate(all="ignore"):
            sizes.enter_region(function.region)
    extents = {
        one.root for value, own in zip(values, variables, strict=True) if not is_integer(value.type) for one in own
    }
    widths = {
        own[0].root: dtypes.width_of(value.type)
        for value, own in zip(values, variables, strict=True)
        if is_integer(value.type)
    }
    small = cycle([*np.random.default_rng(seed).permutation(range(2, 8)).tolist(), 1])

    def prefer(root: Variable) -> int:
        return next(primes) if root in extents else min(next(small), (1 << max(widths[root], 1) - 1) - 1)

    with np.errstate(all="ignore"):
        solution = iter(system.solve(wanted, prefer))
    arguments = []
    for value, own, known in zip(values, variables, given, strict=True):
        numbers = tuple(next(solution) for _ in own)
        declared = array_shape(value.type) or ()
        shape = (
            tuple(
                found if size is None else size
                for size, found in zip(declared, numbers + declared[len(own) :], strict=False)
            )
            or numbers
        )
        arguments.append(
            known
            or (
                Argument((), numbers[0])
                if is_integer(value.type)
                else Argument(tuple(max(size or 0, 0) for size in shape))
            )
        )
    return arguments


def _read_line(function: FunctionLike, line: InputsLine | None) -> list[Argument | None]:
    """An empty word leaves that argument to be generated."""
    types = function.signature.inputs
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
    declared = array_shape(type)
    if declared == ():
        number = read_number(word)
        return Argument((), number, is_given=True) if number is not None and fits(number, scalar_of(type)) else None
    if not re.fullmatch(r"[0-9]{1,18}(x[0-9]{1,18})*", word):
        return None
    shape = tuple(map(int, word.split("x")))
    return Argument(shape) if declared is None or ir.shapes_compatible(shape, declared) else None


def read_number(word: str) -> int | float | None:
    if word in ("true", "false"):
        return int(word == "true")
    for read in (int, lambda text: int(text, 0), float):
        with suppress(ValueError):
            return read(word)
    return None


def describe(arguments: Sequence[Array]) -> str:
    """As on an INPUTS line."""
    return ", ".join(format_sizes(array.shape) if array.shape else str(array.data) for array in arguments)
