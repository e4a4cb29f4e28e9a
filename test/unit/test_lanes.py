"""The simulator against NumPy: subgroups, lanes, and what the gpu and xegpu ops do on them."""

import threading

import numpy as np
import pytest

from pyopt.decl import FunctionLike
from pyopt.decl.verify import verify
from pyopt.diagnostics import Error, Source
from pyopt.interp import Array, Machine, MemRef, Settings, simt
from pyopt.loader import Catalog
from pyopt.text.parser import parse_module

ELEMENTS = {"float16": "f16", "float32": "f32", "int8": "i8", "int32": "i32", "int64": "index"}
CONSTANTS = "\n".join(
    f"%c{n} = arith.constant {n} : index\n%i{n} = arith.constant {n} : i32" for n in (0, 1, 2, 3, 4, 8, 16, 32)
)
LANE = "%lane = gpu.lane_id\n"
LANE_COUNTS = pytest.mark.parametrize("lanes", [8, 16, 32])


def first_function(text):
    module = parse_module(Source("test.mlir", text), Catalog())
    verify(module)
    return module.walk(FunctionLike)[0]


def call(function, arrays, **settings):
    """Run a function of memrefs, and give the contents of the last, with its undefined elements masked."""
    types = function.signature.inputs
    memrefs = [MemRef.allocate(type, type.shape) for type in types]
    for memref, array in zip(memrefs, arrays, strict=True):
        memref.write(Array(array))
    Machine(Settings(**settings)).run(function, memrefs)
    last = memrefs[-1].read()
    return last.data if last.undefined is None else np.ma.array(last.data, mask=last.undefined)


def kernel(body, buffers, lanes=16, extras=""):
    """`$name` in the body stands for the type of `%name`."""
    types = {
        name: f"memref<{''.join(f'{size}x' for size in array.shape)}{ELEMENTS[array.dtype.name]}>"
        for name, array in buffers.items()
    }
    for name, type in types.items():
        body = body.replace(f"${name}", type)
    return first_function(f"""gpu.module @m {{
      gpu.func @k({", ".join(f"%{name}: {type}" for name, type in types.items())}) {extras} kernel
          attributes {{intel_reqd_sub_group_size = {lanes} : i32}} {{
        {CONSTANTS}
        {body}
        gpu.return
      }}
    }}""")


def run(body, *, lanes=16, extras="", grid=(1, 1, 1), block=None, **buffers):
    return call(kernel(body, buffers, lanes, extras), buffers.values(), grid=grid, block=block)


def numbers(*shape, dtype=np.float32):
    return np.random.default_rng(len(shape)).integers(-9, 10, shape).astype(dtype)


def counting(*shape, dtype=np.float32):
    return np.arange(1, np.prod(shape) + 1).reshape(shape).astype(dtype)


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def same(found, expected):
    assert not np.ma.is_masked(found)
    np.testing.assert_array_equal(found, expected)


def vector(*shape, element="f32"):
    return f"vector<{'x'.join(map(str, shape))}x{element}>"


def write_all(value, type):
    """Store a whole subgroup-level vector in `%out`."""
    return f"vector.store {value}, %out[{', '.join(['%c0'] * type.count('x'))}] : $out, {type}\n"


def load_block(block, result, offsets="[0, 0]", properties=""):
    return f"""%d = xegpu.create_nd_tdesc %x : $x -> !xegpu.tensor_desc<{block}>
    %v = xegpu.load_nd %d{offsets} <{{{properties}}}> : !xegpu.tensor_desc<{block}> -> {result}\n"""


@LANE_COUNTS
def test_threads_form_subgroups_with_x_fastest(lanes):
    body = """%x = gpu.global_id x
    %y = gpu.global_id y
    %s = gpu.subgroup_id : index
    %n = gpu.num_subgroups : index
    %w = gpu.subgroup_size : index
    %t = gpu.thread_id y
    %b = gpu.block_id x
    %g = gpu.grid_dim y
    %d = gpu.block_dim x
    %v = vector.from_elements %lane, %s, %n, %w, %t, %b, %g, %d : vector<8xindex>
    vector.store %v, %out[%y, %x, %c0] : $out, vector<8xindex>"""
    out = run(LANE + body, lanes=lanes, grid=(2, 3, 1), block=(12, 5, 1), out=zeros(15, 24, 8, dtype=np.int64))
    y, x = np.indices((15, 24))
    thread = y % 5 * 12 + x % 12
    expected = np.broadcast_arrays(thread % lanes, thread // lanes, -(-60 // lanes), lanes, y % 5, x // 12, 3, 12)
    same(out, np.stack(expected, -1))


def test_subgroup_level_code_runs_once_for_each_subgroup():
    body = "%old = memref.atomic_rmw addi %i1, %out[%c0] : (i32, $out) -> i32"
    same(run(body, grid=(3, 1, 1), block=(32, 1, 1), out=zeros(1, dtype=np.int32)), [6])
    same(run(LANE + body, grid=(3, 1, 1), block=(32, 1, 1), out=zeros(1, dtype=np.int32)), [96])


@LANE_COUNTS
@pytest.mark.parametrize(
    ("mode", "source"),
    [("xor", lambda own: own ^ 3), ("up", lambda own: own - 3), ("down", lambda own: own + 3), ("idx", lambda own: 3)],
)
def test_shuffles_read_another_lane_or_give_undefined(lanes, mode, source):
    body = f"""%v = memref.load %x[%lane] : $x
    %w = arith.constant {lanes - 2} : i32
    %got, %valid = gpu.shuffle {mode} %v, %i3, %w : f32
    %flag = arith.uitofp %valid : i1 to f32
    memref.store %got, %out[%c0, %lane] : $out
    memref.store %flag, %out[%c1, %lane] : $out"""
    out = run(LANE + body, lanes=lanes, x=counting(lanes), out=zeros(2, lanes))
    other = np.broadcast_to(source(np.arange(lanes)), lanes)
    valid = (other >= 0) & (other < lanes - 2) & (np.arange(lanes) < lanes - 2)
    same(out[1], valid)
    same(np.ma.getmaskarray(out)[0], ~valid)
    same(out[0][valid], other[valid] + 1)


def test_a_shuffle_may_have_an_offset_for_each_lane():
    body = """%v = vector.load %x[%lane, %c0] : $x, vector<2xf32>
    %o = memref.load %order[%lane] : $order
    %got, %valid = gpu.shuffle idx %v, %o, %i16 : vector<2xf32>
    vector.store %got, %out[%lane, %c0] : $out, vector<2xf32>"""
    x, order = counting(16, 2), np.random.default_rng(0).permutation(16).astype(np.int32)
    same(run(LANE + body, x=x, order=order, out=zeros(16, 2)), x[order])


@pytest.mark.parametrize(
    ("cluster", "grouped", "axis"),
    [("", (16,), 0), ("cluster(size = 4)", (4, 4), 1), ("cluster(size = 4, stride = 2)", (2, 4, 2), 1)],
)
def test_subgroup_reduce(cluster, grouped, axis):
    body = f"""%v = memref.load %x[%lane] : $x
    %r = gpu.subgroup_reduce add %v {cluster} : (f32) -> f32
    memref.store %r, %out[%lane] : $out"""
    x = numbers(16)
    expected = np.broadcast_to(x.reshape(grouped).sum(axis, keepdims=True), grouped)
    same(run(LANE + body, x=x, out=zeros(16)), expected.ravel())


ROTATE = """%t = gpu.thread_id x
%b = gpu.block_id x
%size = gpu.block_dim x
%ahead = arith.addi %t, %c8 : index
%next = arith.remui %ahead, %size : index
%first = memref.load %x[%b, %t] : $x
memref.store %first, %own[%c0] : memref<1xf32, 5>
scf.for %round = %c0 to %c3 step %c1 {
  %mine = memref.load %own[%c0] : memref<1xf32, 5>
  memref.store %mine, %shared[%t] : memref<64xf32, 3>
  gpu.barrier
  %theirs = memref.load %shared[%next] : memref<64xf32, 3>
  memref.store %theirs, %own[%c0] : memref<1xf32, 5>
  gpu.barrier
}
%last = memref.load %own[%c0] : memref<1xf32, 5>
memref.store %last, %out[%b, %t] : $out"""


@LANE_COUNTS
@pytest.mark.parametrize("is_attribution", [True, False])
def test_subgroups_exchange_through_shared_memory_at_barriers(lanes, is_attribution):
    extras = "workgroup(%shared : memref<64xf32, 3>) " * is_attribution + "private(%own : memref<1xf32, 5>)"
    body = "%shared = memref.alloca() : memref<64xf32, 3>\n" * (not is_attribution) + ROTATE
    x = counting(2, 64)
    out = run(body, lanes=lanes, extras=extras, grid=(2, 1, 1), block=(64, 1, 1), x=x, out=zeros(2, 64))
    same(out, np.roll(x, -24, 1))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("scf.if %early { gpu.barrier }", "gpu.barrier: only 2 of the block's 3 subgroups reach it"),
        ("gpu.barrier\n%v = memref.load %out[%s] : $out\ngpu.barrier", "index 2 is out of bounds"),
    ],
)
def test_a_stopped_block_leaves_no_thread_behind(body, message):
    before = set(threading.enumerate())
    start = "%s = gpu.subgroup_id : index\n%early = arith.cmpi ult, %s, %c2 : index\n"
    with pytest.raises(Error, match=message):
        run(start + body, block=(48, 1, 1), out=zeros(2))
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


def test_lanes_take_their_own_branches_and_meet_again():
    body = """%low = arith.cmpi ult, %lane, %c3 : index
    %sum = scf.for %i = %c0 to %lane step %c1 iter_args(%s = %i0) -> i32 {
      %step = scf.if %low -> i32 { scf.yield %i8 : i32 } else { scf.yield %i1 : i32 }
      %more = arith.addi %s, %step : i32
      scf.yield %more : i32
    }
    %got, %valid = gpu.shuffle xor %sum, %i1, %i16 : i32
    memref.store %got, %out[%lane] : $out"""
    other = np.arange(16) ^ 1
    same(run(LANE + body, out=zeros(16, dtype=np.int32)), other * np.where(other < 3, 8, 1))


@pytest.mark.parametrize(
    "op",
    [
        "%got, %valid = gpu.shuffle xor %i1, %i1, %i16 : i32",
        "%r = gpu.subgroup_reduce add %i1 : (i32) -> i32",
        "gpu.barrier",
        "gpu.warp_execute_on_lane_0(%lane)[16] {}",
        load_block("2x16xf32", vector(2)),
        """%a = arith.constant dense<1.0> : vector<16xf16>
        %b = arith.constant dense<1.0> : vector<8xf16>
        %r = xegpu.dpas %b, %a : vector<8xf16>, vector<16xf16> -> vector<8xf32>""",
    ],
)
def test_a_collective_needs_every_lane(op):
    with pytest.raises(Error, match="only 4 of the 16 lanes reach this op"):
        run(f"{LANE} %low = arith.cmpi ult, %lane, %c4 : index\n scf.if %low {{ {op} }}", x=zeros(2, 16))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (load_block("2x16xf32", vector(2), "[%lane, 0]"), "differs from lane to lane"),
        (load_block("2x16xf32", vector(2), "").replace("%x :", "%x[%lane, 0] :"), "differs from lane to lane"),
        (load_block("2x16xf32", vector(2, 16)), "whole tile, but it is in lane-level code"),
        (load_block("2x16xf32", vector(4)), "each of 16 lanes has 2 elements"),
        (load_block("2x24xf32", vector(3)), "2x24 cannot be dealt out to 16 lanes"),
        (load_block("2x32xf32", vector(4), properties="packed"), "at most 16 wide"),
        (load_block("4x16xf32, #xegpu.block_tdesc_attr<boundary_check = false>", vector(4)), "out of bounds"),
        ("gpu.warp_execute_on_lane_0(%lane)[32] {}", "warp size is 32, but the subgroup has 16"),
        (f"gpu.warp_execute_on_lane_0(%lane)[16] {{ {load_block('2x16xf32', vector(2))} }}", "subgroup-level code"),
    ],
)
def test_misuse_of_lanes_stops_the_run(body, message):
    with pytest.raises(Error, match=message):
        run(LANE + body, x=zeros(2, 16))


def test_a_block_op_needs_a_full_subgroup():
    with pytest.raises(Error, match="needs 16 lanes, but the block leaves only 4"):
        run(load_block("2x16xf32", vector(2)), block=(20, 1, 1), x=zeros(2, 16))


@LANE_COUNTS
@pytest.mark.parametrize(
    ("rows", "columns", "extra", "share"),
    [
        (lambda n: 4, lambda n: n, "", lambda x, lane, n: x[:4, lane]),
        (lambda n: 4, lambda n: n, "packed", lambda x, lane, n: x[:4, lane]),
        (lambda n: 3, lambda n: 2 * n, "", lambda x, lane, n: x[:3, 2 * lane : 2 * lane + 2]),
        (lambda n: 8, lambda n: n // 4, "", lambda x, lane, n: x[lane // (n // 4) : 8 : 4, lane % (n // 4)]),
        (lambda n: n, lambda n: 3, "transpose = array<i64: 1, 0>", lambda x, lane, n: x[lane, :3]),
        (lambda n: 2, lambda n: n, "array_length", lambda x, lane, n: [x[:2, lane], x[:2, n + lane]]),
    ],
)
def test_the_order_of_a_lanes_elements(lanes, rows, columns, extra, share):
    x = counting(32, 64)
    expected = np.stack([np.ravel(share(x, lane, lanes)) for lane in range(lanes)])
    block, type = f"{rows(lanes)}x{columns(lanes)}xf32", vector(expected.shape[1])
    if extra == "array_length":
        body = load_block(f"{block}, #xegpu.block_tdesc_attr<array_length = 2>", type)
    else:
        body = load_block(block, type, properties=extra)
    body += f"vector.store %v, %out[%lane, %c0] : $out, {type}"
    same(run(LANE + body, lanes=lanes, x=x, out=0 * expected), expected)
    if not extra:
        body = f"""%v = vector.load %x[%lane, %c0] : $x, {type}
        %d = xegpu.create_nd_tdesc %out : $out -> !xegpu.tensor_desc<{block}>
        xegpu.store_nd %v, %d[0, 0] : {type}, !xegpu.tensor_desc<{block}>"""
        tile = x[: rows(lanes), : columns(lanes)]
        same(run(LANE + body, lanes=lanes, x=expected, out=0 * tile), tile)


@pytest.mark.parametrize(
    ("block", "offsets", "properties", "expected"),
    [
        ("8x16xf16", "[-2, 10]", "", lambda x: np.pad(x, ((2, 0), (0, 8)))[:8, 10:26]),
        ("8x4xf16", "[1, 2]", "transpose = array<i64: 1, 0>", lambda x: x[1:9, 2:6].T),
        ("8x16xf16", "[0, 0]", "packed", lambda x: np.stack([x[0:8:2, :16], x[1:8:2, :16]], -1)),
        ("4x8xf16, #xegpu.block_tdesc_attr<array_length = 2>", "[1, 1]", "", lambda x: [x[1:5, 1:9], x[1:5, 9:17]]),
    ],
)
def test_whole_block_loads(block, offsets, properties, expected):
    x = counting(12, 20, dtype=np.float16)
    wanted = np.array(expected(x))
    type = vector(*wanted.shape, element="f16")
    same(run(load_block(block, type, offsets, properties) + write_all("%v", type), x=x, out=0 * wanted), wanted)


@pytest.mark.parametrize("type", [vector(2, 16), vector(2)])
def test_offsets_add_up_and_stores_outside_are_dropped(type):
    body = f"""%from = xegpu.create_nd_tdesc %x[1, 1, 0] : $x -> !desc
    %to = xegpu.create_nd_tdesc %out : $out -> !desc
    %end = scf.for %row = %c0 to %c8 step %c2 iter_args(%d = %from) -> !desc {{
      xegpu.prefetch_nd %d : !desc
      %v = xegpu.load_nd %d[0, 2] : !desc -> {type}
      xegpu.store_nd %v, %to[%row, 0] : {type}, !desc
      %next = xegpu.update_nd_offset %d, [2, %c1] : !desc
      scf.yield %next : !desc
    }}""".replace("!desc", "!xegpu.tensor_desc<2x16xf32>")
    x = counting(2, 9, 24)
    expected = np.stack([x[1, 1 + row, 2 + row // 2 :][:10] for row in range(7)])
    same(run(body, x=x, out=zeros(7, 10)), expected)


@pytest.mark.parametrize(
    ("dtype", "wide", "depth"), [(np.float16, np.float32, 16), (np.int8, np.int32, 32), (np.float32, np.float32, 8)]
)
@pytest.mark.parametrize("level", ["subgroup", "packed", "lane"])
def test_dpas(dtype, wide, depth, level):
    a, b, c = 13 * numbers(4, depth, dtype=dtype), 13 * numbers(depth, 16, dtype=dtype), counting(4, 16, dtype=wide)
    types, body, word = {}, "", depth // 8
    for name, array in {"a": a, "b": b, "c": c}.items():
        element, is_packed = ELEMENTS[array.dtype.name], level == "packed" and name == "b"
        shape = (array.size // 16,) if level == "lane" else (8, 16, word) if is_packed else array.shape
        types[name] = vector(*shape, element=element)
        block = f"{array.shape[0]}x{array.shape[1]}x{element}"
        load = load_block(block, types[name], properties="packed" * is_packed)
        body += load.replace("%x : $x", f"%{name} : ${name}").replace("%d", f"%d{name}").replace("%v", f"%v{name}")
    body += f"""%r = xegpu.dpas %va, %vb, %vc : {", ".join(types.values())} -> {types["c"]}
    xegpu.store_nd %r, %dc[0, 0] : {types["c"]}, !xegpu.tensor_desc<{block}>"""
    same(run(body, a=a, b=b, c=c), a.astype(wide) @ b.astype(wide) + c)


GATHER_2D = """%o = vector.load %at[%c0, %c0] : $at, vector<2x16xindex>
%m = vector.constant_mask [2, 9] : vector<2x16xi1>
%v = xegpu.load %x[%o], %m : $x, vector<2x16xindex>, vector<2x16xi1> -> vector<2x16xf32>
"""


def test_a_2d_gather_checks_only_active_offsets():
    x, at = counting(32), np.random.default_rng(0).permutation(32).reshape(2, 16)
    expected = x[at] * (np.arange(16) < 9)
    at[:, 9:] = -1000
    same(run(GATHER_2D + write_all("%v", vector(2, 16)), x=x, at=at, out=zeros(2, 16)), expected)
    at[1, 8] = 32
    with pytest.raises(Error, match="index 32 is out of bounds"):
        run(GATHER_2D, x=x, at=at)


def test_each_lane_gathers_and_scatters_its_chunk_alone():
    body = """%from = arith.muli %lane, %c3 : index
    %to = arith.muli %lane, %c2 : index
    %low = arith.cmpi ult, %lane, %c8 : index
    %on = arith.cmpi ne, %lane, %c1 : index
    scf.if %low {
      %v = xegpu.load %x[%from], %on <{chunk_size = 2}> : $x, index, i1 -> vector<2xf32>
      xegpu.store %v, %out[%to], %low <{chunk_size = 2}> : vector<2xf32>, $out, index, i1
    }"""
    x = counting(24)
    expected = x.reshape(8, 3)[:, :2] * (np.arange(8) != 1)[:, None]
    same(run(LANE + body, x=x, out=counting(16)), expected.ravel())


@pytest.mark.parametrize(
    ("layout", "stored"),
    [
        ("", lambda x: x),
        (", #xegpu.mem_layout<stride = [1, 4]>", lambda x: x.T),
        (", #xegpu.mem_layout<block = [2, 8]>", lambda x: x.reshape(2, 2, 2, 8).swapaxes(1, 2)),
    ],
)
def test_matrices_in_shared_memory(layout, stored):
    matrix, flat = f"!xegpu.mem_desc<4x16xf32{layout}>", "!xegpu.mem_desc<1x64xf32>"
    body = f"""%m = xegpu.create_mem_desc %bytes : memref<256xi8, 3> -> {matrix}
    %f = xegpu.create_mem_desc %bytes : memref<256xi8, 3> -> {flat}
    %v = vector.load %x[%c0, %c0] : $x, vector<4x16xf32>
    xegpu.store_matrix %v, %m[0, 0] : vector<4x16xf32>, {matrix}
    %r = xegpu.load_matrix %f[0, %c2] : {flat}, index -> vector<1x62xf32>
    {write_all("%r", vector(1, 62))}"""
    x = counting(4, 16)
    same(run(body, extras="workgroup(%bytes : memref<256xi8, 3>)", x=x, out=zeros(1, 62))[0], stored(x).ravel()[2:])


@pytest.mark.parametrize(
    ("layout", "shape", "share"),
    [
        ("", (2, 2), lambda x, lane: x[lane // 8 * 2 :, lane % 8 * 2 :][:2, :2]),
        ("#xegpu.layout<lane_layout = [2, 8]>", (2, 2), lambda x, lane: x[lane // 8 :: 2, lane % 8 :: 8]),
        (
            "#xegpu.layout<lane_layout = [2, 8], lane_data = [1, 2], order = [0, 1]>",
            (2, 2),
            lambda x, lane: x[lane % 2 :: 2, lane // 2 * 2 :][:, :2],
        ),
        ("#xegpu.slice<#xegpu.layout<lane_layout = [1, 1, 16]>, dims = [0]>", (4, 1), lambda x, lane: x[:, [lane]]),
    ],
)
def test_a_warp_region_joins_arguments_and_splits_results(layout, shape, share):
    type, attributes = vector(*shape), f"{{layout_result_0 = {layout}}}" if layout else ""
    body = f"""%mine = vector.load %x[%c0, %lane] : $x, vector<4x1xf32>
    %r, %first = gpu.warp_execute_on_lane_0(%lane)[16] args(%mine : vector<4x1xf32>) -> ({type}, index) {{
    ^bb0(%all: vector<4x16xf32>):
      %minus = arith.negf %all {attributes} : vector<4x16xf32>
      gpu.yield %minus, %lane : vector<4x16xf32>, index
    }}
    vector.store %r, %out[%lane, %first, %c0] : $out, {type}"""
    x = counting(4, 16)
    same(run(LANE + body, x=x, out=zeros(16, *shape)), [share(-x, lane) for lane in range(16)])


def test_any_function_may_hold_a_warp_region():
    function = first_function("""func.func @f(%out: memref<8x2xindex>) {
      %lane = gpu.lane_id
      %c0 = arith.constant 0 : index
      %r = gpu.warp_execute_on_lane_0(%lane)[8] -> (vector<2xindex>) {
        %all = vector.step : vector<16xindex>
        gpu.yield %all : vector<16xindex>
      }
      vector.store %r, %out[%lane, %c0] : memref<8x2xindex>, vector<2xindex>
      return
    }""")
    same(call(function, [zeros(8, 2, dtype=np.int64)]).ravel(), np.arange(16))


def test_the_host_launches_kernels_on_device_memory():
    function = first_function("""module attributes {gpu.container_module} {
      func.func @main(%x: memref<2x20xf32>) {
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        %c20 = arith.constant 20 : index
        %start = gpu.wait async
        %d, %t = gpu.alloc async [%start] () : memref<2x20xf32>
        gpu.memcpy [%t] %d, %x : memref<2x20xf32>, memref<2x20xf32>
        gpu.launch_func @m::@square blocks in (%c2, %c1, %c1) threads in (%c20, %c1, %c1) args(%d : memref<2x20xf32>)
        gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c2, %gz = %c1)
                   threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c20) {
          %v = memref.load %d[%by, %tz] : memref<2x20xf32>
          %n = arith.negf %v : f32
          memref.store %n, %x[%by, %tz] : memref<2x20xf32>
          gpu.terminator
        }
        gpu.dealloc %d : memref<2x20xf32>
        return
      }
      gpu.module @m {
        gpu.func @square(%x: memref<2x20xf32>) kernel {
          %b = gpu.block_id x
          %t = gpu.thread_id x
          %v = memref.load %x[%b, %t] : memref<2x20xf32>
          %s = arith.mulf %v, %v : f32
          memref.store %s, %x[%b, %t] : memref<2x20xf32>
          gpu.return
        }
      }
    }""")
    same(call(function, [counting(2, 20)]), -(counting(2, 20) ** 2))


def test_the_first_choice_of_launch_varies_what_the_kernel_asks_about():
    choices = simt.launch_choices(kernel("%b = gpu.block_id y\n%s = gpu.subgroup_id : index", {}, lanes=8))
    assert choices[0] == ((1, 2, 1), (16, 1, 1))
    assert ((1, 1, 1), (8, 1, 1)) in choices


def test_part_of_a_subgroup_is_tried_only_if_the_kernel_could_run_on_it():
    """Else the failure of that launch would hide the kernel's own."""
    assert ((1, 1, 1), (1, 1, 1)) in simt.launch_choices(kernel(LANE, {}))
    with_region = kernel(LANE + "gpu.warp_execute_on_lane_0(%lane)[16] {\n}", {})
    assert simt.launch_choices(with_region) == [((1, 1, 1), (16, 1, 1))]


def test_lanes_must_agree_on_what_a_function_returns():
    text = """func.func @f() -> index {
      %lane = gpu.lane_id
      %zero = arith.subi %lane, %lane : index
      return RESULT : index
    }"""
    assert Machine().run(first_function(text.replace("RESULT", "%zero")), [])[0].data == 0
    with pytest.raises(Error, match="its lanes return different values"):
        Machine().run(first_function(text.replace("RESULT", "%lane")), [])
