"""The vector ops against NumPy, alone and with a value for each lane."""

import re

import numpy as np
import pytest

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.decl.verify import verify
from pyopt.diagnostics import Error, Source
from pyopt.interp import Array, Frame, Machine, MemRef
from pyopt.loader import Catalog
from pyopt.text.parser import parse_module

TYPES = {
    "a": "vector<2x3xf32>",
    "b": "vector<3x4xf32>",
    "v": "vector<3xf32>",
    "k": "vector<4xi8>",
    "m": "vector<3xi1>",
    "s": "f32",
    "i": "index",
    "t": "tensor<3x4xf32>",
}
MATMUL = """{indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
  affine_map<(i, j, k) -> (j, i)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<KIND>}
  %a, %b, %acc : $a, $b into $r"""
ACC = "%acc = vector.broadcast %s : f32 to $r\n"
C1 = "%c1 = arith.constant 1 : index\n"
TRANSPOSED = "{permutation_map = affine_map<(i, j) -> (j, i)>}"


def inputs(seed):
    rng = np.random.default_rng(seed)
    shapes = {"a": (2, 3), "b": (3, 4), "v": (3,), "s": (), "t": (3, 4)}
    given = {name: np.asarray(rng.integers(-20, 20, shape), np.float32) for name, shape in shapes.items()}
    others = {"k": rng.integers(-128, 128, 4).astype(np.int8), "m": np.roll([True, False, True], seed)}
    return given | others | {"i": np.asarray(seed % 2)}


def function_of(text, result):
    """`text` ends with an op that has no result name. `$name` stands for a type, and `$r` for the result's."""
    body = re.sub(r"(?m)^(?=\w)", "%r = ", text)
    for name, type in {**TYPES, "r": result}.items():
        body = body.replace(f"${name}", type)
    arguments = ", ".join(f"%{name}: {type}" for name, type in TYPES.items())
    source = Source("test.mlir", f"func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}")
    module = parse_module(source, Catalog())
    verify(module)
    return module.walk(FunctionLike)[0]


def replaced(array, place, value):
    copy = array.copy()
    copy[place] = value
    return copy


def padded(t, s):
    return np.pad(t, (0, 4), constant_values=s)


CASES = [
    ("vector.broadcast %v : $v to $r", "vector<2x3xf32>", "np.stack([v, v])"),
    ("vector.shape_cast %b : $b to $r", "vector<6x2xf32>", "b.reshape(6, 2)"),
    ("vector.transpose %b, [1, 0] : $b to $r", "vector<4x3xf32>", "b.T"),
    ("vector.bitcast %a : $a to $r", "vector<2x6xi16>", "a.view(np.int16)"),
    ("vector.bitcast %k : $k to $r", "vector<1xi32>", "k.view(np.int32)"),
    ("vector.bitcast %k : $k to $r", "vector<8xi4>", "np.stack([k << 4 >> 4, k >> 4], 1).ravel()"),
    ("vector.extract %a[%i, 2] : f32 from $a", "f32", "a[i, 2]"),
    ("vector.extract %a[1] : $r from $a", "vector<3xf32>", "a[1]"),
    ("vector.insert %v, %a[%i] : $v into $a", "vector<2x3xf32>", "replaced(a, i, v)"),
    ("vector.insert %s, %a[1, 0] : f32 into $a", "vector<2x3xf32>", "replaced(a, (1, 0), s)"),
    (
        "vector.extract_strided_slice %b {offsets = [1], sizes = [2], strides = [1]} : $b to $r",
        "vector<2x4xf32>",
        "b[1:]",
    ),
    (
        "vector.insert_strided_slice %v, %b {offsets = [2, 1], strides = [1]} : $v into $b",
        "vector<3x4xf32>",
        "replaced(b, np.s_[2, 1:], v)",
    ),
    ("vector.shuffle %a, %a [3, 0, 1] : $a, $a", "vector<3x3xf32>", "a[[1, 0, 1]]"),
    ("vector.interleave %a, %a : $a -> $r", "vector<2x6xf32>", "a.repeat(2, 1)"),
    ("%e, %o = vector.deinterleave %b : $b -> $r\narith.subf %e, %o : $r", "vector<3x2xf32>", "b[:, ::2] - b[:, 1::2]"),
    ("%e:3 = vector.to_elements %v : $v\nvector.from_elements %e#2, %s : $r", "vector<2xf32>", "[v[2], s]"),
    ("vector.fma %v, %v, %v : $v", "vector<3xf32>", "v * v + v"),
    ("vector.step : $r", "vector<3xindex>", "[0, 1, 2]"),
    ("vector.constant_mask [1, 2] : $r", "vector<2x3xi1>", "[[1, 1, 0], [0, 0, 0]]"),
    ("%n = arith.constant 9 : index\nvector.create_mask %i, %n : $r", "vector<2x3xi1>", "[[i] * 3, [0] * 3]"),
    ("%n = arith.constant -1 : index\nvector.create_mask %n : $r", "vector<2xi1>", "[0, 0]"),
    ("vector.reduction <add>, %v, %s : $v into f32", "f32", "v.sum() + s"),
    ("vector.reduction <maxui>, %k : $k into i8", "i8", "k.view(np.uint8).max().view(np.int8)"),
    ("vector.multi_reduction <minimumf>, %b, %v [1] : $b to $v", "vector<3xf32>", "np.minimum(b.min(1), v)"),
    ("vector.multi_reduction <mul>, %v, %v [] : $v to $v", "vector<3xf32>", "v * v"),
    ("vector.multi_reduction <add>, %a, %s [1, 0] : $a to f32", "f32", "a.sum() + s"),
    ("vector.mask %m { vector.reduction <maximumf>, %v : $v into f32 } : $m -> f32", "f32", "v[m].max()"),
    ("vector.mask %m { vector.reduction <mul>, %v, %s : $v into f32 } : $m -> f32", "f32", "v[m].prod() * s"),
    (
        "%d, %l = vector.scan <add>, %b, %v {reduction_dim = 1, inclusive = true} : $b, $v\narith.negf %d : $b",
        "vector<3x4xf32>",
        "-b.cumsum(1)",
    ),
    (
        "%d, %l = vector.scan <add>, %b, %v {reduction_dim = 1, inclusive = false} : $b, $v\narith.negf %l : $v",
        "vector<3xf32>",
        "-v - b[:, :3].sum(1)",
    ),
    (ACC + "vector.outerproduct %v, %v, %acc : $v, $v", "vector<3x3xf32>", "np.outer(v, v) + s"),
    (
        "vector.outerproduct %v, %s, %v {kind = #vector.kind<maxnumf>} : $v, f32",
        "vector<3xf32>",
        "np.maximum(v * s, v)",
    ),
    (ACC + "vector.contract " + MATMUL.replace("KIND", "add"), "vector<4x2xf32>", "(a @ b).T + s"),
    (
        ACC + "vector.contract " + MATMUL.replace("KIND", "maxnumf"),
        "vector<4x2xf32>",
        "np.maximum((a[..., None] * b).max(1).T, s)",
    ),
    ("vector.transfer_read %t[%i, %i], %s : $t, $r", "vector<3x4xf32>", "padded(t, s)[i : i + 3, i : i + 4]"),
    (
        f"vector.transfer_read %t[%i, %i], %s {TRANSPOSED} : $t, $r",
        "vector<2x3xf32>",
        "padded(t, s)[i : i + 3, i : i + 2].T",
    ),
    (
        "vector.transfer_read %t[%i, %i], %s, %m {permutation_map = affine_map<(i, j) -> (j, 0)>} : $t, $r",
        "vector<3x2xf32>",
        "np.stack([np.where(m, t[i, i : i + 3], s)] * 2, 1)",
    ),
    (
        "vector.mask %m, %v { vector.transfer_read %t[%i, %i], %s : $t, $v } : $m -> $v",
        "vector<3xf32>",
        "np.where(m, t[i, i : i + 3], v)",
    ),
    (
        C1 + f"vector.transfer_write %a, %t[%c1, %c1] {TRANSPOSED} : $a, $t",
        "tensor<3x4xf32>",
        "replaced(t, np.s_[1:, 1:3], a.T[:2])",
    ),
    (
        "vector.mask %m { vector.transfer_write %v, %t[%i, %i] : $v, $t } : $m -> $t",
        "tensor<3x4xf32>",
        "replaced(t, (i, i + m.nonzero()[0]), v[m])",
    ),
    (
        "%at = arith.constant dense<[5, 0, 2]> : vector<3xi32>\n"
        "vector.gather %t[%i, %i][%at], %m, %v : $t, vector<3xi32>, $m, $v into $v",
        "vector<3xf32>",
        "np.where(m, t.ravel()[5 * i + np.array([5, 0, 2])], v)",
    ),
    (
        "%at = arith.constant dense<[2, 0, 1]> : vector<3xi32>\n"
        "vector.scatter %t[%i, %i][%at], %m, %v : $t, vector<3xi32>, $m, $v -> $t",
        "tensor<3x4xf32>",
        "replaced(t, (i, i + np.array([2, 0, 1])[m]), v[m])",
    ),
]


@pytest.mark.parametrize(("text", "result", "formula"), CASES, ids=[formula for *_, formula in CASES])
def test_ops_agree_with_numpy(text, result, formula):
    function, lanes = function_of(text, result), [inputs(seed) for seed in range(3)]
    expected = [eval(formula, {**globals(), **given}) for given in lanes]
    (alone,) = Machine().run(function, [Array(lanes[1][name]) for name in TYPES])
    assert alone.undefined is None
    np.testing.assert_array_equal(alone.data, expected[1])
    assert alone.shape == np.shape(expected[1])
    batched = [Array(np.stack([given[name] for given in lanes]), None, lanes[0][name].ndim) for name in TYPES]
    (together,) = Frame(Machine(), (3,)).call(function, batched)
    np.testing.assert_array_equal(together.spread((3,)).data, expected)


@pytest.mark.parametrize(
    ("text", "result", "undefined"),
    [
        ("vector.shuffle %v, %v [0, -1] : $v, $v", "vector<2xf32>", [False, True]),
        ("vector.extract %v[-1] : f32 from $v", "f32", True),
        (
            "%p = ub.poison : f32\n%e = vector.insert %p, %v[1] : f32 into $v\nvector.bitcast %e : $v to $r",
            "vector<6xf16>",
            [False, False, True, True, False, False],
        ),
    ],
)
def test_undefined_elements_are_tracked(text, result, undefined):
    (found,) = Machine().run(function_of(text, result), [Array(inputs(0)[name]) for name in TYPES])
    assert found.mask.tolist() == undefined


@pytest.mark.parametrize(
    ("text", "result", "message"),
    [
        ("%n = arith.constant 3 : index\nvector.extract %v[%n] : f32 from $v", "f32", "index 3 is out of bounds"),
        ("vector.transfer_read %t[%i, %i], %s {in_bounds = [true]} : $t, $r", "vector<5xf32>", "index 4 is out of"),
        ("vector.step : $r", "vector<[4]xindex>", "scalable vectors cannot be run"),
    ],
)
def test_faults_stop_the_run(text, result, message):
    with pytest.raises(Error, match=message):
        Machine().run(function_of(text, result), [Array(inputs(0)[name]) for name in TYPES])


def test_masked_accesses_touch_only_their_elements():
    text = """func.func @f(%x: memref<4xf32>) {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %two = vector.constant_mask [2] : vector<3xi1>
      %all = vector.constant_mask [3] : vector<3xi1>
      %nine = arith.constant dense<9.0> : vector<3xf32>
      %v = vector.maskedload %x[%c2], %two, %nine : memref<4xf32>, vector<3xi1>, vector<3xf32> into vector<3xf32>
      vector.maskedstore %x[%c2], %two, %nine : memref<4xf32>, vector<3xi1>, vector<3xf32>
      vector.maskedstore %x[%c0], %all, %v : memref<4xf32>, vector<3xi1>, vector<3xf32>
      return
    }"""
    function = parse_module(Source("test.mlir", text), Catalog()).walk(FunctionLike)[0]
    memref = MemRef.allocate(ir.MemRefType((4,), ir.f32), (4,))
    memref.write(Array(np.arange(4, dtype=np.float32)))
    Machine().run(function, [memref])
    assert memref.read().data.tolist() == [2, 3, 9, 9]
