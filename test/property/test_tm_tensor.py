"""tm_tensor's batched sort and scatter give what NumPy's plain ones do, at every small size."""

import numpy as np
import pytest

import pyopt

MODULE = pyopt.parse("""
!t = tensor<?x?xi64>
func.func @sort(%keys: !t, %places: !t) -> !t {
  %0:2 = tm_tensor.sort dimension(1) outs(%keys, %places : !t, !t) {
  ^bb0(%a: i64, %b: i64, %i: i64, %j: i64):
    %stay = arith.cmpi sle, %a, %b : i64
    tm_tensor.yield %stay : i1
  } -> !t, !t
  return %0#1 : !t
}
func.func @scatter(%rows: !t, %at: tensor<?x1xi64>, %old: !t) -> !t {
  %0 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
      ins(%rows, %at : !t, tensor<?x1xi64>) outs(%old : !t) {
  ^bb0(%update: i64, %element: i64):
    %new = arith.subi %update, %element : i64
    tm_tensor.yield %new : i64
  } -> !t
  return %0 : !t
}
""")
COUNTS = [*range(19), 31, 32, 33, 100]


@pytest.mark.parametrize("count", COUNTS)
def test_sort_is_stable(count):
    keys = np.random.default_rng(count).integers(0, 6, (20, count))
    (order,) = MODULE.call("sort", keys, np.indices(keys.shape)[1])
    np.testing.assert_array_equal(order, np.argsort(keys, kind="stable"))


@pytest.mark.parametrize("count", COUNTS)
def test_scatter_applies_rows_in_order(count):
    random = np.random.default_rng(count)
    rows, at, old = random.integers(0, 99, (count, 3)), random.integers(0, 5, (count, 1)), random.integers(0, 9, (5, 3))
    (result,) = MODULE.call("scatter", rows, at, old)
    for row, (place,) in zip(rows, at, strict=True):
        old[place] = row - old[place]
    np.testing.assert_array_equal(result, old)
