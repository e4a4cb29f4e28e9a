"""The `fastmath` flags `nnan` and `ninf`: an element that breaks one is undefined."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from pyopt.interp.array import Array, Data, either
from pyopt.interp.noise import fastmath_flags
from pyopt.ir import Operation

_TESTS = {"nnan": np.isnan, "ninf": np.isinf}


def promises_of(op: Operation) -> frozenset[str]:
    return fastmath_flags(op).intersection(_TESTS)


def breaches(promises: frozenset[str], numbers: Iterable[Data]) -> Data | None:
    """Where any of the floats breaks one; None if nowhere."""
    floats = (data for data in numbers if data.dtype.kind not in "biuO")
    found = (np.asarray(_TESTS[promise](data)) for data in floats for promise in promises)
    return either(*[flags for flags in found if flags.any()])


def kept(promises: frozenset[str], operands: Iterable[Data], result: Array) -> Array:
    """The result of an op whose operands broadcast against it."""
    broken = breaches(promises, (*operands, result.data))
    return result if broken is None else Array(result.data, either(result.undefined, broken), result.rank)


def kept_by_reduction(
    promises: frozenset[str], terms: Array, axes: Iterable[int], acc: Array | None, total: Array
) -> Array:
    if (broken := breaches(promises, [terms.data])) is not None:
        total = Array(total.data, either(total.undefined, np.asarray(broken.any(tuple(axes)))), total.rank)
    return kept(promises, [] if acc is None else [acc.data], total)
