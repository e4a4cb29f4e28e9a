"""The tensor, linalg, memref and control-flow ops against NumPy."""

import re
import tracemalloc

import numpy as np
import pytest

import pyopt
from pyopt.dialects.linalg.semantics import structured

A, B, V = np.arange(12.0).reshape(3, 4) % 7, np.arange(8.0).reshape(4, 2) - 3, np.array([3.0, -1, 4, 1])
IMAGE = np.arange(2 * 7 * 7 * 3.0).reshape(2, 7, 7, 3) % 11 - 5
FILTER = np.arange(2 * 3 * 3 * 4.0).reshape(2, 3, 3, 4) % 5 - 2
WINDOWS = np.lib.stride_tricks.sliding_window_view(IMAGE, (3, 5), (1, 2))[:, ::2, :, :, ::2, ::2]
"""2x3 windows, with strides 2 and 1 and dilations of 2."""
STEPS = "{strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<2> : tensor<2xi64>}"
GIVEN = {"a": A, "b": B, "v": V, "image": IMAGE, "filter": FILTER}


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in np.shape(array))}f32>"


def evaluate(body, want):
    """`%a` and the like are arguments of the types `$a`, and `%m` is a memref like `%a`. `%ones` has the result's type,
    `$r`. `%c2` is an index and `%f2` a float. The result is `%r`."""
    types = {name: type_of(array) for name, array in GIVEN.items()} | {"m": "memref<3x4xf32>"}
    arguments = ", ".join(f"%{name}: {type}" for name, type in types.items())
    start = "".join(f"%c{n} = arith.constant {n} : index  %f{n} = arith.constant {n}.0 : f32\n" for n in range(5))
    if np.ndim(want):
        start += "%ones = arith.constant dense<1.0> : $r\n"
    types["r"] = type_of(want) if np.ndim(want) else "f32"
    text = f"func.func @f({arguments}) -> $r {{\n{start}{body}\nreturn %r : $r\n}}"
    return pyopt.parse(re.sub(r"\$(\w+)", lambda name: types[name[1]], text)).call("f", *GIVEN.values(), A.copy())[0]


def changed(array, where, values):
    copy = array.copy()
    copy[where] = values
    return copy


def strided(shape, layout):
    return f"memref<{shape}xf32, strided<{layout}>>"


def read(type):
    return f"\n%r = bufferization.to_tensor %view restrict : {type} to $r"


CASES = [
    ("%r = tensor.extract %a[%c2, %c1] : $a", A[2, 1]),
    ("%r = tensor.insert %f4 into %a[%c2, %c1] : $a", changed(A, (2, 1), 4)),
    ("%s = tensor.insert %f4 into %v[%c0] : $v  %t = tensor.insert %f2 into %s[%c0] : $v  %r = arith.subf %s, %t : $v",
     [2, 0, 0, 0]),
    ("%r = tensor.extract_slice %a[1, %c1] [1, 2] [1, 2] : $a to $r", A[1, 1::2]),
    ("%r = tensor.extract_slice %a[2, 1] [3, 2] [-1, 0] : $a to $r", A[::-1, [1, 1]]),
    ("%z = arith.constant dense<[[0.0, -0.0, 0.0], [-0.0, 0.0, 0.0]]> : tensor<2x3xf32>\n"
     "%least = linalg.reduce { arith.minimumf } ins(%z : tensor<2x3xf32>) outs(%ones : $r) dimensions = [1]\n"
     "%r = math.copysign %ones, %least : $r", [-1, -1]),
    ("%r = tensor.insert_slice %v into %b[0, %c1] [4, 1] [1, 1] : $v into $b", changed(B, np.s_[:, 1], V)),
    ("%r = tensor.expand_shape %a [[0], [1, 2]] output_shape [3, 2, 2] : $a into $r", A.reshape(3, 2, 2)),
    ("%r = tensor.collapse_shape %a [[0, 1]] : $a into $r", A.ravel()),
    ("%s = tensor.from_elements %c4, %c3 : tensor<2xindex>  %r = tensor.reshape %a(%s) : ($a, tensor<2xindex>) -> $r",
     A.reshape(4, 3)),
    ("%r = tensor.concat dim(1) %b, %b : ($b, $b) -> $r", np.hstack([B, B])),
    ("%r = tensor.splat %f2 : $r", [2, 2]),
    ("%r = tensor.pad %a low[1, 0] high[0, 2] { ^bb0(%i: index, %j: index): tensor.yield %f4 : f32 } : $a to $r",
     np.pad(A, [(1, 0), (0, 2)], constant_values=4)),
    ("%r = tensor.generate { ^bb0(%i: index, %j: index): %x = tensor.extract %a[%j, %i] : $a  tensor.yield %x : f32 }"
     " : $r", A.T),
    ("%i = arith.constant dense<[[2], [0]]> : tensor<2x1xindex>\n"
     "%r = tensor.gather %a[%i] gather_dims([1]) : ($a, tensor<2x1xindex>) -> $r", A[:, [2, 0]].T),
    ("%i = arith.constant dense<[[3], [0], [1]]> : tensor<3x1xindex>  %z = tensor.splat %f0 : $r\n"
     "%r = tensor.scatter %a into %z[%i] scatter_dims([0]) unique : ($a, $r, tensor<3x1xindex>) -> $r",
     changed(np.zeros((4, 4)), [3, 0, 1], A)),
    ("%r = linalg.matmul ins(%a, %b : $a, $b) outs(%ones : $r) -> $r", A @ B + 1),
    ("%r = linalg.matvec ins(%a, %v : $a, $v) outs(%ones : $r) -> $r", A @ V + 1),
    ("%r = linalg.vecmat ins(%v, %b : $v, $b) outs(%ones : $r) -> $r", V @ B + 1),
    ("%r = linalg.transpose ins(%image : $image) outs(%ones : $r) permutation = [3, 0, 2, 1]",
     IMAGE.transpose(3, 0, 2, 1)),
    ("%r = linalg.broadcast ins(%v : $v) outs(%ones : $r) dimensions = [1]", np.stack([V, V], 1)),
    ("%r = linalg.reduce { arith.maximumf } ins(%b : $b) outs(%ones : $r) dimensions = [1]", B.max(1, initial=1)),
    ("%r = linalg.map { arith.mulf } ins(%v, %v : $v, $v) outs(%ones : $r)", V * V),
    ("%r = linalg.softmax dimension(0) ins(%a : $a) outs(%ones : $r) -> $r", np.exp(A) / np.exp(A).sum(0)),
    (f"%r = linalg.conv_2d_nhwc_hwcf {STEPS} ins(%image, %filter : $image, $filter) outs(%ones : $r) -> $r",
     np.einsum("nhwcij,ijcf->nhwf", WINDOWS, FILTER) + 1),
    (f"%w = tensor.empty() : tensor<2x3xf32>\n"
     f"%r = linalg.pooling_nhwc_max {STEPS} ins(%image, %w : $image, tensor<2x3xf32>) outs(%ones : $r) -> $r",
     WINDOWS.max((4, 5), initial=1)),
    ("%r = linalg.pack %a padding_value(%f0 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]"
     " inner_tiles = [2, 2] into %ones : $a -> $r",
     np.pad(A, [(0, 1), (0, 0)]).reshape(2, 2, 2, 2).transpose(2, 0, 3, 1)),
    ("%r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %ones : $a -> $r", A.ravel()[:10]),
    (f"%view = memref.subview %m[1, 1] [2, 2] [1, 2] : $m to {strided('2x2', '[4, 2], offset: 5')}"
     + read(strided("2x2", "[4, 2], offset: 5")), A[1:, 1::2]),
    (f"%view = memref.transpose %m (i, j) -> (j, i) : $m to {strided('4x3', '[1, 4]')}"
     + read(strided("4x3", "[1, 4]")), A.T),
    ("%view = memref.reinterpret_cast %m to offset: [1], sizes: [3], strides: [5] : $m to "
     + strided("3", "[5], offset: 1") + read(strided("3", "[5], offset: 1")), A.ravel()[1::5]),
    ("%flat = memref.collapse_shape %m [[0, 1]] : $m into memref<12xf32>\n"
     "memref.store %f1, %flat[%c4] : memref<12xf32>  %r = memref.load %m[%c1, %c0] : $m", 1),
    ("%view = memref.alloc() : $m  memref.copy %m, %view : $m to $m  linalg.fill ins(%f0 : f32) outs(%m : $m)"
     + read("$m"), A),
    ("%r = affine.load %m[-7 mod 3, (%c1 - 4) floordiv 2 + %c3 ceildiv 2 + 1] : $m", A[2, 1]),
    ("%n = arith.constant 9 : index  %i:2 = affine.delinearize_index %n into (3, 4) : index, index\n"
     "%r = tensor.extract %a[%i#0, %i#1] : $a", A.flat[9]),
    ("%r = affine.for %i = 1 to 4 step 2 iter_args(%s = %f0) -> f32 {\n"
     "%x = affine.load %m[0, %i] : $m  %t = arith.addf %s, %x : f32  affine.yield %t : f32 }", A[0, 1::2].sum()),
    ("%r = affine.if affine_set<(i) : (i - 3 >= 0)>(%c2) -> f32 { affine.yield %f1 : f32 }"
     " else { affine.yield %f2 : f32 }", 2),
    ("%r = scf.for %i = %c4 to %c1 step %c1 iter_args(%s = %f3) -> f32 { scf.yield %f0 : f32 }", 3),
    ("%r = scf.for %i = %c1 to %c4 step %c1 iter_args(%s = %v) -> $v { %j = arith.subi %i, %c1 : index\n"
     "%x = tensor.extract %v[%j] : $v  %t = tensor.insert %x into %s[%i] : $v  scf.yield %t : $v }", V[[0, 0, 1, 2]]),
    ("%r = scf.while (%x = %f1) : (f32) -> f32 { %go = arith.cmpf olt, %x, %f4 : f32  scf.condition(%go) %x : f32 }"
     " do { ^bb0(%y: f32): %z = arith.mulf %y, %f3 : f32  scf.yield %z : f32 }", 9),
    ("%r = scf.index_switch %c2 -> f32 case 1 { scf.yield %f1 : f32 } case 2 { scf.yield %f4 : f32 }"
     " default { scf.yield %f0 : f32 }", 4),
    ("%r = scf.parallel (%i, %j) = (%c0, %c1) to (%c3, %c4) step (%c2, %c1) init (%f1) -> f32 {\n"
     "%x = tensor.extract %a[%i, %j] : $a\n"
     "scf.reduce(%x : f32) { ^bb0(%p: f32, %q: f32): %s = arith.addf %p, %q : f32  scf.reduce.return %s : f32 } }",
     A[::2, 1:].sum() + 1),
    ("%r = scf.forall (%i) = (1) to (4) step (2) shared_outs(%o = %ones) -> $r { scf.forall.in_parallel {\n"
     "tensor.parallel_insert_slice %v into %o[%i, 0] [1, 4] [1, 1] : $v into $r } }",
     changed(np.ones((4, 4)), [1, 3], V)),
    ("cf.br ^loop(%f0 : f32)  ^loop(%x: f32): %y = arith.addf %x, %f3 : f32  %go = arith.cmpf olt, %y, %f4 : f32\n"
     "cf.cond_br %go, ^loop(%y : f32), ^end(%y : f32)  ^end(%r: f32):", 6),
    ("%k = arith.constant -1 : i8  cf.switch %k : i8, [default: ^end(%f0 : f32), -1: ^end(%f2 : f32)]  ^end(%r: f32):",
     2),
]  # fmt: skip


@pytest.mark.parametrize(("body", "want"), CASES, ids=[re.findall(r"[a-z]+\.[a-z_]+", body)[-1] for body, _ in CASES])
def test_an_op_agrees_with_numpy(body, want):
    np.testing.assert_allclose(evaluate(body, want), want, rtol=1e-6)


@pytest.mark.parametrize(
    ("body", "want"),
    [
        ("%s = math.fma %x, %y, %o : f32", 1 + A @ B),
        ("%p = arith.mulf %y, %x : f32  %s = arith.addf %p, %o : f32", 1 + A @ B),
        ("%p = arith.mulf %x, %y : f32  %s = arith.subf %o, %p : f32", 1 - A @ B),
    ],
    ids=["fma", "add", "subtract"],
)
def test_a_generic_contraction_is_one_matrix_product(body, want, monkeypatch):
    products, matmul = [], np.matmul
    monkeypatch.setattr(np, "matmul", lambda *factors: products.append(factors) or matmul(*factors))
    maps = ", ".join(f"affine_map<(i, j, k) -> ({dims})>" for dims in ("i, k", "k, j", "i, j"))
    op = f"""%r = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel", "reduction"]}}
      ins(%a, %b : $a, $b) outs(%ones : $r) {{
      ^bb0(%x: f32, %y: f32, %o: f32): {body}  linalg.yield %s : f32 }} -> $r"""
    assert (evaluate(op, want) == want).all()
    assert len(products) == 1


def test_a_large_iteration_space_takes_the_memory_of_a_piece(monkeypatch):
    monkeypatch.setattr(structured, "BOX_ELEMENTS", 1000)
    module = pyopt.parse(
        """func.func @distances(%a: T, %zeros: T) -> T {
      %r = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
          affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]}
          ins(%a, %a : T, T) outs(%zeros : T) {
      ^bb0(%x: i32, %y: i32, %sum: i32):
        %difference = arith.subi %x, %y : i32
        %distance = math.absi %difference : i32
        %next = arith.addi %sum, %distance : i32
        linalg.yield %next : i32
      } -> T
      return %r : T
    }""".replace("T", "tensor<?x?xi32>")
    )
    a = np.random.default_rng(0).integers(0, 9, (128, 128), np.int32)
    module.call("distances", a[:2, :2], a[:2, :2])  # Imports take memory too.
    tracemalloc.start()
    (found,) = module.call("distances", a, 0 * a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found == abs(a[:, None] - a).sum(2)).all()
    assert peak < 20 * a.nbytes
