"""Loops and launches as batches: that they are used, that they find races, and that they see none that is not there."""

import re
import tracemalloc

import numpy as np
import pytest

import pyopt
from pyopt.decl import FunctionLike
from pyopt.decl.verify import verify
from pyopt.diagnostics import Error, Source
from pyopt.interp import Array, Machine, Settings, calling, loops, routine
from pyopt.loader import Catalog
from pyopt.text.parser import parse_module

CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 4, 8, 16, 32, 64))
A, B = (np.random.default_rng(seed).integers(-3, 4, (62, 62)).astype(np.float32) for seed in range(2))
MATMUL = """func.func @f(%a: T, %b: T) -> T {
  %r = linalg.matmul ins(%a, %b : T, T) outs(%a : T) -> T
  return %r : T
}""".replace("T", "tensor<62x62xf32>")


def run(text, *arrays, **settings):
    module = parse_module(Source("test.mlir", text), Catalog())
    verify(module)
    outputs = calling.run(Machine(Settings(**settings)), module.walk(FunctionLike)[0], list(map(Array, arrays)))
    return [np.ma.array(output.array.data, mask=output.array.mask) for output in outputs.values()]


@pytest.fixture
def ops_run(monkeypatch):
    ran, plain = [], routine.Step.run
    monkeypatch.setattr(routine.Step, "run", lambda step, frame: ran.append(plain(step, frame)))
    return ran


@pytest.mark.parametrize(
    "pipeline",
    [
        "tile{tile-sizes=2,4,31}",
        "tile{tile-sizes=2,4,31 interchange=2,0,1}",
        "tile{tile-sizes=2,4,31 use-for-all}",
        "tile{tile-sizes=2,4,31},vectorize",
        "tile{tile-sizes=2,4,31 use-for-all},vectorize,one-shot-bufferize",
        "tile{tile-sizes=2,4,31},pad-tiles,one-shot-bufferize",
        "one-shot-bufferize,convert-linalg-to-loops",
        "one-shot-bufferize,convert-linalg-to-parallel-loops",
    ],
)
def test_a_lowered_matmul_runs_fewer_ops_than_it_has_tiles(pipeline, ops_run):
    module = pyopt.parse(MATMUL)
    module.apply(pipeline)
    np.testing.assert_array_equal(module.call("f", A, B)[0], A + A @ B)
    assert len(ops_run) < 31 * 16


@pytest.mark.parametrize("lowering", ["cse", "vectorize", "one-shot-bufferize", "vectorize,one-shot-bufferize"])
@pytest.mark.parametrize("order", ["0,1,2", "2,0,1"])
def test_a_reduction_loop_of_products_is_one_contraction(order, lowering, ops_run, monkeypatch):
    monkeypatch.setattr(loops, "FEWEST_SUMMED_STEPS", 0)
    module = pyopt.parse(MATMUL)
    module.apply(f"tile{{tile-sizes=2,2,2 interchange={order}}},{lowering}")
    np.testing.assert_array_equal(module.call("f", A, B)[0], A + A @ B)
    assert len(ops_run) < 62


def test_the_fused_rows_of_a_register_tile_are_contractions_too(ops_run):
    module = pyopt.parse(MATMUL)
    module.apply("linalg-to-cpu-pipeline")
    assert "vector.fma" in str(module)
    np.testing.assert_array_equal(module.call("f", A, B)[0], A + A @ B)
    assert len(ops_run) < 62 * 6


def test_each_step_of_a_narrow_sum_still_rounds():
    module = pyopt.parse(MATMUL.replace("f32", "f16"))
    module.apply("tile{tile-sizes=2,2,1}")
    start = np.full((62, 62), 2048, np.float16)
    assert (module.call("f", start, start * 0 + 2.0**-12)[0] == 2048).all()


@pytest.mark.parametrize(("read", "is_batched"), [("%c0", True), ("%c1", False)])
def test_steps_that_reuse_a_buffer_get_one_each(read, is_batched, ops_run):
    text = f"""func.func @f(%m: memref<64xi32>) {{ {CONSTANTS}
      %spare = memref.alloc() : memref<2xi32>
      scf.for %i = %c0 to %c64 step %c1 {{
        %x = vector.load %m[%i] : memref<64xi32>, vector<1xi32>
        vector.store %x, %spare[%c0] : memref<2xi32>, vector<1xi32>
        %y = vector.load %spare[{read}] : memref<2xi32>, vector<1xi32>
        vector.store %x, %spare[%c1] : memref<2xi32>, vector<1xi32>
        vector.store %y, %m[%i] : memref<64xi32>, vector<1xi32>
      }}
      return
    }}"""
    (found,) = run(text, np.arange(64, dtype=np.int32))
    assert found.tolist() == (list(range(64)) if is_batched else [None, *range(63)])
    assert (len(ops_run) < 64) == is_batched


def test_steps_that_must_go_in_order_do_not_copy_the_tensor():
    text = f"""func.func @f(%t: T) -> T {{ {CONSTANTS}
      %r = scf.for %i = %c1 to %c64 step %c1 iter_args(%x = %t) -> T {{
        %before = arith.subi %i, %c1 : index
        %row = tensor.extract_slice %x[%before, 0] [1, 4] [1, 1] : T to tensor<4xf32>
        %twice = arith.addf %row, %row : tensor<4xf32>
        %y = tensor.insert_slice %twice into %x[%i, 0] [1, 4] [1, 1] : tensor<4xf32> into T
        scf.yield %y : T
      }}
      return %r : T
    }}""".replace("T", "tensor<64x1000xf32>")
    module, machine = parse_module(Source("test.mlir", text), Catalog()), Machine()
    (result,) = machine.run(module.walk(FunctionLike)[0], [Array(np.ones((64, 1000), np.float32))])
    assert result.data[:, 0].tolist() == [2.0**row for row in range(64)]
    assert machine.allocated < 2 * result.data.nbytes


@pytest.mark.parametrize("pipeline", ["cse", "tile{tile-sizes=1000}", "tile{tile-sizes=1000 use-for-all}"])
def test_what_a_body_has_yielded_is_freed_after_its_last_use(pipeline):
    steps = "".join(f"%t{at + 1} = linalg.negf ins(%t{at} : T) outs(%t{at} : T) -> T\n" for at in range(20))
    module = pyopt.parse(f"func.func @f(%t0: T) -> T {{ {steps} return %t20 : T }}".replace("T", "tensor<50000xf32>"))
    module.apply(pipeline)
    assert (run(str(module), np.ones(50000, np.float32), max_memory=1 << 20)[0] == 1).all()


def test_a_batch_of_large_tiles_is_cut_to_fit_in_memory():
    text = """func.func @f(%out: memref<2000xf32>) {
      scf.forall (%i) in (2000) {
        %own = memref.alloc() : memref<50000xf32>
        %n = arith.index_cast %i : index to i32
        %x = arith.sitofp %n : i32 to f32
        memref.store %x, %own[%i] : memref<50000xf32>
        %y = memref.load %own[%i] : memref<50000xf32>
        memref.store %y, %out[%i] : memref<2000xf32>
      }
      return
    }"""
    tracemalloc.start()
    (out,) = run(text, np.zeros(2000, np.float32))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert out.tolist() == list(range(2000))
    assert peak < 100e6


PARALLEL = {
    "scf.forall": "scf.forall (%i) in (8)",
    "scf.parallel": "scf.parallel (%i) = (%c0) to (%c8) step (%c1)",
    "affine.parallel": "affine.parallel (%i) = (0) to (8)",
}


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("name", PARALLEL)
@pytest.mark.parametrize(
    ("read", "written", "race"),
    [
        ("i", "i + 1", r"of the steps \(\d\) and \(\d\) of the NAME, the first writes the element \[\d\]"),
        ("i + 1", "i", r"of the steps \(\d\) and \(\d\) of the NAME, the second writes the element \[\d\]"),
        ("i + 8", "i floordiv 2", r"the steps \(0\) and \(1\) of the NAME both write the element \[0\]"),
        ("7", "i", r"the step \(7\) of the NAME writes the element \[7\] of the buffer, which others use"),
        ("i * 2", "i * 2 + 1", None),
        ("31", "i", None),
    ],
)
def test_a_read_or_a_write_races_with_a_write(name, read, written, race, shortcuts):
    text = f"""func.func @f(%m: memref<32xi32>) {{ {CONSTANTS} {PARALLEL[name]} {{
      %from = affine.apply affine_map<(i) -> ({read})>(%i)
      %to = affine.apply affine_map<(i) -> ({written})>(%i)
      %x = memref.load %m[%from] : memref<32xi32>
      memref.store %x, %m[%to] : memref<32xi32>
    }} return }}"""
    numbers = np.arange(32, dtype=np.int32)
    if race is None:
        i, expected = np.arange(8), numbers.copy()
        expected[eval(written)] = numbers[eval(read, {"i": i})]
        assert run(text, numbers, shortcuts=shortcuts)[0].tolist() == expected.tolist()
    else:
        with pytest.raises(Error, match="a race: " + race.replace("NAME", name)):
            run(text, numbers, shortcuts=shortcuts)


def test_steps_race_through_two_views_of_one_buffer():
    text = f"""func.func @f(%bytes: memref<64xi8>) {{ {CONSTANTS}
      %words = memref.view %bytes[%c0][] : memref<64xi8> to memref<16xi32>
      scf.forall (%i) in (8) {{
        %byte = memref.load %bytes[%i] : memref<64xi8>
        %word = arith.extsi %byte : i8 to i32
        memref.store %word, %words[%i] : memref<16xi32>
      }}
      return
    }}"""
    with pytest.raises(Error, match="a race"):
        run(text, np.zeros(64, np.int8))
    in_order = text.replace("scf.forall (%i) in (8)", "scf.for %i = %c0 to %c8 step %c1")
    assert run(in_order, np.full(64, 5, np.int8))[0][:12].tolist() == [5, 0, 0, 0] + [0] * 8


def kernel(body):
    types = {"$m": "memref<?xi32>", "$w": "memref<64xi32, #gpu.address_space<workgroup>>", "$p": "memref<1xi32, 5>"}
    text = f"""gpu.module @m {{ gpu.func @k(%in: $m, %out: $m) workgroup(%w: $w) private(%p: $p) kernel {{
      {CONSTANTS}
      %t = gpu.thread_id x
      %n = gpu.block_dim x
      %g = gpu.global_id x
      %x = memref.load %in[%g] : $m
      %mirror = affine.apply affine_map<(t, n) -> (n - 1 - t)>(%t, %n)
      {body}
      gpu.return
    }} }}"""
    return re.sub(r"\$[mwp]", lambda match: types[match[0]], text)


REVERSE = """memref.store %x, %p[%c0] : $p
  %own = memref.load %p[%c0] : $p
  memref.store %own, %w[%t] : $w
  gpu.barrier
  %y = memref.load %w[%mirror] : $w
  memref.store %y, %out[%g] : $m"""


def launch(body, blocks, threads, **settings):
    numbers = np.arange(blocks * threads, dtype=np.int32)
    return run(kernel(body), numbers, 0 * numbers, grid=(blocks, 1, 1), block=(threads, 1, 1), **settings)[1]


@pytest.mark.parametrize("threads", [16, 40])
def test_thousands_of_blocks_run_as_one_batch(threads, ops_run):
    out = launch(REVERSE, 3000, threads)
    assert out.tolist() == np.arange(3000 * threads).reshape(3000, threads)[:, ::-1].ravel().tolist()
    assert len(ops_run) < 200


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize(
    ("body", "threads", "race"),
    [
        (REVERSE.replace("gpu.barrier", ""), 64, r"the subgroups \d and \d of a block"),
        (REVERSE.replace("gpu.barrier", ""), 16, r"the lanes \d+ and \d+ of a subgroup"),
        (REVERSE + "\nmemref.store %x, %w[%t] : $w", 64, r"the subgroups \d and \d of a block"),
        ("memref.store %x, %out[%t] : $m", 16, r"the blocks \(0, 0, 0\) and \(1, 0, 0\) of the launch both write"),
        ("memref.store %x, %w[%c0] : $w", 16, "lanes of one subgroup write different values"),
    ],
)
def test_threads_that_no_barrier_separates_race(body, threads, race, shortcuts):
    with pytest.raises(Error, match=f"a race: (of )?{race}"):
        launch(body, 2, threads, shortcuts=shortcuts)


def test_lanes_that_store_one_value_to_one_place_do_not_race():
    body = """%pair = arith.divui %t, %c2 : index
      %number = arith.index_cast %pair : index to i32
      memref.store %number, %w[%pair] : $w
      %y = memref.load %w[%pair] : $w
      memref.store %y, %out[%g] : $m"""
    assert launch(body, 3, 32).tolist() == [thread // 2 for thread in range(32)] * 3


def test_blocks_shuffle_and_reduce_each_on_their_own():
    body = """%one = arith.constant 1 : i32
      %width = arith.constant 16 : i32
      %other, %valid = gpu.shuffle xor %x, %one, %width : i32
      %sum = gpu.subgroup_reduce add %x cluster(size = 4) : (i32) -> i32
      %y = arith.muli %other, %sum : i32
      memref.store %y, %out[%g] : $m"""
    x = np.arange(5 * 32)
    assert launch(body, 5, 32).tolist() == (x[x ^ 1] * x.reshape(-1, 4).sum(1).repeat(4)).tolist()


GEMM = """gpu.module @m { gpu.func @k(%a: memref<62x62xf16>, %b: memref<62x62xf16>, %c: memref<62x62xf32>) kernel {
  CONSTANTS
  %row = gpu.block_id x
  %column = gpu.block_id y
  %i = arith.muli %row, %c8 : index
  %j = arith.muli %column, %c16 : index
  %da = xegpu.create_nd_tdesc %a : memref<62x62xf16> -> !xegpu.tensor_desc<8x16xf16>
  %db = xegpu.create_nd_tdesc %b : memref<62x62xf16> -> !xegpu.tensor_desc<16x16xf16>
  %dc = xegpu.create_nd_tdesc %c : memref<62x62xf32> -> !xegpu.tensor_desc<8x16xf32>
  %start = xegpu.load_nd %dc[%i, %j] : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
  %sum = scf.for %k = %c0 to %c64 step %c16 iter_args(%acc = %start) -> vector<8x16xf32> {
    %x = xegpu.load_nd %da[%i, %k] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
    %y = xegpu.load_nd %db[%k, %j] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %z = xegpu.dpas %x, %y, %acc : vector<8x16xf16>, vector<16x16xf16>, vector<8x16xf32> -> vector<8x16xf32>
    scf.yield %z : vector<8x16xf32>
  }
  xegpu.store_nd %sum, %dc[%i, %j] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
  gpu.return
} }""".replace("CONSTANTS", CONSTANTS)


@pytest.mark.parametrize("pipeline", ["cse", "xegpu-distribute"])
def test_the_blocks_of_a_tiled_product_run_as_one_batch(pipeline, ops_run):
    module = pyopt.parse(GEMM)
    module.apply(pipeline)
    *_, c = run(str(module), A.astype(np.float16), B.astype(np.float16), A, grid=(8, 4, 1))
    assert c.tolist() == (A + A @ B).tolist()
    assert len(ops_run) < 100
