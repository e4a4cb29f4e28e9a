"""Which sets of inputs two versions of a function are compared on, the most telling first."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from pyopt import ir
from pyopt.validate import values
from pyopt.validate.arguments import Arguments, Chooser
from pyopt.validate.inputs import Inputs
from pyopt.validate.sizes import is_integer
from pyopt.validate.survey import Survey, by_interest
from pyopt.validate.values import Kind

_MOST_CONSTANTS = 24
_MOST_TILE_SIZES = 6
_LARGEST_TILE = 4096
_MOST_POINTS = 20_000
"""Where all free sizes together would make more than this, one at a time is large."""
_ENOUGH_ELEMENTS = 64
"""An argument with fewer is drawn in several rounds."""
_LONG_CHOICE = 8
"""Among fewer elements, each is the largest in some set."""


class InputSet(NamedTuple):
    candidates: list[Inputs]
    """The first on which the earlier version runs is used."""
    is_repeat: bool = False
    """Whether its kind has been tried before."""
    has_own_sizes: bool = False


class Plan:
    """What follows one set of inputs on which the function has run."""

    def __init__(self, first: Inputs, chooser: Chooser | None, *, finite_inputs: bool) -> None:
        """Without a `chooser`, the sizes stay as they are."""
        self.first, self.chooser, self.finite_inputs = first, chooser, finite_inputs
        self.free = [argument for argument in first.arguments if not argument.is_given]
        self._sized: dict[tuple[int, ...], Arguments | None] = {}

    def sets(self, old: Survey, new: Survey) -> Iterator[InputSet]:
        if not self.free:
            return
        constants = tuple(by_interest(old.constants, new.constants)[:_MOST_CONSTANTS])
        kinds = [kind for kind in self._kinds(old, new) if kind is not values.CONSTANTS or constants]

        def of(kind: Kind, round: int) -> InputSet:
            own = constants if kind is values.CONSTANTS else ()
            inputs = Inputs(self.first.arguments, self.first.seed, kind, round, own)
            return InputSet(list(inputs.by_caution()), is_repeat=round > 0)

        sized = self._of_other_sizes(old, new)
        for kind in kinds:
            if kind is not self.first.kind:
                yield of(kind, 0)
            yield from [one for one in [next(sized, None)] if one is not None]
        yield from sized
        for round in range(1, values.MOST_ROUNDS):
            yield from (of(kind, round) for kind in kinds if round < self._rounds(kind))

    def _kinds(self, old: Survey, new: Survey) -> list[Kind]:
        """Those that can matter."""
        has_floats = any(isinstance(argument.element, ir.FloatType) for argument in self.free)
        has_integers = any(is_integer(argument.element) for argument in self.free)
        has_arrays = any(argument.shape for argument in self.free)
        has_cases = has_integers or not (old.is_linear and new.is_linear)
        has_long_axes = any(size > _ENOUGH_ELEMENTS for argument in self.free for size in argument.shape)
        has_long_choice = old.chooses and any(size >= _LONG_CHOICE for one in self.free for size in one.shape)
        is_narrow = any(element.width <= 16 for element in old.float_types | new.float_types)
        has_specials = has_floats and not self.finite_inputs
        has_extremes = has_cases and not ({"reassoc", "arcp", "afn"} & old.flags)
        matters = {
            values.FEW: has_cases,
            values.UNITS: has_arrays and (is_narrow or not has_cases),
            values.NEGATIVE: has_cases,
            values.POSITIVE: has_cases,
            values.CONSTANTS: has_cases,
            values.INDICES: any(argument.extent is not None for argument in self.free),
            values.LARGE: has_cases,
            values.SPARSE_UNITS: has_floats and has_long_axes and is_narrow,
            values.SIGNED: has_integers or not all(argument.shape for argument in self.free),
            values.NANS: has_specials and has_cases,
            values.INFINITIES: has_specials,
            values.HUGE: has_extremes,
            values.RARE_INFINITIES: has_specials and has_arrays and has_cases,
            **dict.fromkeys(values.ENDS, has_long_choice),
            **dict.fromkeys(values.ENDS_AMONG_ONES, has_long_choice and has_integers),
            values.FAR_BELOW: has_floats and has_arrays and old.has_curves and old.chooses,
            values.LOWEST: has_extremes and has_arrays,
            values.HIGHEST: has_extremes and has_arrays,
            values.ZEROS: has_cases and has_arrays,
            values.SIGNED_ZEROS: has_floats and has_cases and "nsz" not in old.flags,
        }
        kinds = [kind for kind in matters if matters[kind]]
        if any(isinstance(number, float) for number in old.constants.keys() ^ new.constants.keys()):
            kinds.sort(key=lambda kind: kind not in (values.FEW, values.CONSTANTS))
        return kinds + [values.UNITS] * (has_arrays and not matters[values.UNITS])

    def _rounds(self, kind: Kind) -> int:
        smallest = min(prod(argument.shape) for argument in self.free)
        if any(not argument.shape for argument in self.free):
            return kind.rounds
        return min(kind.rounds, -(-_ENOUGH_ELEMENTS // max(smallest, 1)), 8)

    def _of_other_sizes(self, old: Survey, new: Survey) -> Iterator[InputSet]:
        for number, arguments in enumerate(self._other_arguments(old, new)):
            plain = self.first._replace(arguments=arguments)
            gathers = any(argument.extent is not None and argument.shape for argument in arguments)
            in_range = plain._replace(kind=values.INDICES).by_caution() if gathers else ()
            yield InputSet([*in_range, plain], has_own_sizes=True)
            if not number and not (old.is_linear and new.is_linear):
                # Ties, and a wrong neutral value, may show only from one tile to the next.
                for kind in (values.FEW, values.NEGATIVE):
                    tame = (one for one in plain._replace(kind=kind).by_caution() if one.keeps_sizes)
                    yield InputSet(list(tame), has_own_sizes=True)

    def _other_arguments(self, old: Survey, new: Survey) -> Iterator[Arguments]:
        if self.chooser is None or not self.chooser.free_sizes:
            return
        seen = {self.first.arguments}
        for sizes in _sizes(by_interest(old.tile_sizes, new.tile_sizes), self.chooser.free_sizes):
            if sizes not in self._sized:
                self._sized[sizes] = self.chooser.near(sizes)
            if (arguments := self._sized[sizes]) is not None and arguments not in seen:
                seen.add(arguments)
                yield arguments


def _sizes(numbers: list[int | float], count: int) -> Iterator[tuple[int, ...]]:
    """For each tile size, one just above a multiple, a multiple, and one below it. 1 and 0 come early."""
    tiles = [int(number) for number in numbers if 1 < number <= _LARGEST_TILE][:_MOST_TILE_SIZES]
    above = [tile * (2 if tile <= 16 else 1) + 1 for tile in tiles]
    multiples = [2 * tile for tile in tiles]
    for size in dict.fromkeys([*above[:1], *multiples[:1], 1, 0, *above, *multiples, *(tile - 1 for tile in tiles)]):
        if size**count <= _MOST_POINTS or count == 1:
            yield (size,)
        if count > 1 and (size < 2 or size**count > _MOST_POINTS):
            yield from (tuple(size if at == one else 3 - at % 2 for at in range(count)) for one in range(min(count, 6)))
