"""Recipes for the arguments of a function, so that the arrays need not be kept."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum, auto
from math import prod
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.interp import Array, Data, Frame, Machine, Trap, Unsupported, dtypes
from pyopt.interp.array import check_rank
from pyopt.interp.routine import located
from pyopt.validate import values
from pyopt.validate.arguments import Argument
from pyopt.validate.sizes import is_integer
from pyopt.validate.thresholds import Number
from pyopt.validate.values import Draw, Kind


class Caution(IntEnum):
    """Each is likelier to let the function run than the one before, and shows fewer mistakes."""

    NONE = auto()
    INDICES_IN_RANGE = auto()
    INDICES_IN_HALF_THE_RANGE = auto()
    PLAIN_INDICES = auto()
    NO_ZEROS = auto()
    PLAIN_INTEGERS = auto()


class Inputs(NamedTuple):
    arguments: tuple[Argument, ...]
    seed: int
    kind: Kind = values.PLAIN
    round: int = 0
    constants: tuple[Number, ...] = ()
    caution: Caution = Caution.PLAIN_INTEGERS

    @property
    def keeps_sizes(self) -> bool:
        """Whether the scalars that are sizes or bounds have the numbers that were chosen for them."""
        has_bounds = any(argument.extent is not None and not argument.shape for argument in self.arguments)
        return not has_bounds or self.caution >= Caution.PLAIN_INDICES

    def by_caution(self) -> Iterator[Inputs]:
        """These inputs, and then ever tamer ones, in case the function stops."""
        free = [argument for argument in self.arguments if not argument.is_given]
        has_indices = any(argument.extent is not None for argument in free)
        has_data = any(argument.extent is None and is_integer(argument.element) for argument in free)
        has_floats = not all(is_integer(argument.element) for argument in free)
        varies_indices = self.kind.integers is not Draw.small and not self.kind.is_extreme
        is_useful = {
            Caution.NONE: varies_indices or not has_indices,
            Caution.INDICES_IN_RANGE: has_indices,
            Caution.INDICES_IN_HALF_THE_RANGE: has_indices,
            Caution.PLAIN_INDICES: has_indices and (has_data or has_floats) and self.kind is not values.INDICES,
            Caution.NO_ZEROS: has_data and self.kind in (values.FEW, values.CONSTANTS, values.HUGE),
            Caution.PLAIN_INTEGERS: has_data and has_floats and self.kind is not values.INDICES,
        }
        return (self._replace(caution=caution) for caution in Caution if is_useful[caution])

    def make(self, function: FunctionLike, machine: Machine) -> list[Array]:
        """Raises `Error`, before anything is allocated, if the arrays would not fit in memory."""
        frame, total = Frame(machine), 0
        for position, argument in enumerate(self.arguments):
            total += prod(argument.shape)
            try:
                check_rank(len(argument.shape))
                frame.reserve([total], argument.element)
            except Trap as fault:
                cause = Unsupported(f"no input can be made for argument {position}: {fault}")
                raise located(function, cause) from cause
        try:
            with np.errstate(all="ignore"):
                return [Array(dtypes.cast(self._numbers(at), one.element)) for at, one in enumerate(self.arguments)]
        except MemoryError as fault:
            raise located(function, fault) from fault

    def _numbers(self, position: int) -> Data | Number:
        argument, kind = self.arguments[position], self.kind
        if argument.is_given and argument.number is not None:
            return argument.number
        random = np.random.default_rng([self.seed, self.round, position, *kind.name.encode()])
        draw = Draw(random, argument.shape, argument.element, self.round, position, self.constants)
        if not is_integer(argument.element) or (argument.element is ir.i1 and kind is not values.PLAIN):
            return values.numbers(kind, draw)
        if argument.extent is not None and Caution.NONE < self.caution < Caution.PLAIN_INDICES:
            is_halved = self.caution is Caution.INDICES_IN_HALF_THE_RANGE
            return _indices(draw, max(1, argument.extent // (1 + is_halved)))
        if self.caution >= (Caution.PLAIN_INTEGERS if argument.extent is None else Caution.PLAIN_INDICES):
            return values.numbers(values.PLAIN, draw) if argument.number is None else argument.number
        data = values.numbers(kind, draw)
        return np.asarray(data + (data == 0)) if self.caution is Caution.NO_ZEROS else data


def _indices(draw: Draw, extent: int) -> Data:
    """Any below the extent, and surely the last and the first."""
    extent = min(extent, draw.highest + 1)
    data = np.asarray(draw.random.integers(extent, size=draw.shape))
    ends = [extent - 1, 0][0 if draw.shape else draw.round :][: data.size]
    data.flat[draw.random.choice(data.size, len(ends), replace=False)] = ends
    return data
