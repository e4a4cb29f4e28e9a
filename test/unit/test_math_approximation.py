"""The error of --math-approximate, in units in the last place of f32. As a script, it measures more numbers."""

import math

import numpy as np
import pytest

import pyopt

EXACT = {"exp": np.exp, "log": np.log, "tanh": np.tanh, "erf": np.vectorize(math.erf)}
SPECIAL = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 1e-45, 3.4e38, -3.4e38], np.float32)


def approximated(name, x):
    type = f"vector<{len(x)}xf32>"
    module = pyopt.parse(f"func.func @f(%x: {type}) -> {type} {{ %y = math.{name} %x : {type} return %y : {type} }}")
    module.apply("math-approximate")
    assert f"math.{name}" not in str(module)
    return module.call("f", x)[0]


def largest_error(name, stride, start=0):
    """On every `stride`th bit pattern."""
    x = np.arange(start, 2**32, stride, dtype=np.uint64).astype(np.uint32).view(np.float32)
    x = np.concatenate([x, SPECIAL])
    found = approximated(name, x)
    with np.errstate(all="ignore"):
        exact = EXACT[name](x.astype(np.float64))
        rounded = exact.astype(np.float32)
    is_finite = np.isfinite(rounded)
    np.testing.assert_array_equal(found[~is_finite], rounded[~is_finite])
    np.testing.assert_array_equal(np.signbit(found[is_finite]), np.signbit(rounded[is_finite]))
    return np.max(np.abs(found[is_finite] - exact[is_finite]) / np.spacing(np.abs(rounded[is_finite])))


@pytest.mark.parametrize("name", EXACT)
def test_the_error_is_below_two_units(name):
    assert largest_error(name, 40_009) < 2


if __name__ == "__main__":
    for name in EXACT:
        print(f"{name}: {max(largest_error(name, 16 * 1021, start * 1021) for start in range(16)):.2f}")
