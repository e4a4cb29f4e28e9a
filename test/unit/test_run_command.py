"""`pyopt-run`: its flags, the inputs that it makes, and what stops it."""

import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pyopt.tools import run


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pyopt_run(text, *flags):
    return run.main.run(["-", *map(str, flags)], text.encode())


def echo(*types, name="f", body=""):
    """A function that returns its arguments, `%0`, `%1` and so on."""
    names, listed = [f"%{at}" for at in range(len(types))], ", ".join(types)
    arguments = ", ".join(map("{}: {}".format, names, types))
    return f"func.func @{name}({arguments}) -> ({listed}) {{\n{body}\nreturn {', '.join(names)} : {listed}\n}}\n"


def results(text, *flags):
    outcome = pyopt_run(text, *flags, "--output-dir=out")
    assert (outcome.status, outcome.stdout, outcome.stderr) == (0, "", "")
    return [np.load(path) for path in sorted(Path("out").glob("result*.npy"))]


def error_of(outcome, status=1):
    assert outcome.status == status
    assert "internal error" not in outcome.stderr
    return outcome.stderr.splitlines()[0]


def test_the_entry_is_the_only_public_function_or_main():
    f, g, main = echo("i8"), echo("i16", name="g"), echo("i32", name="main")
    assert "i16" in pyopt_run(f.replace("@f", "private @f") + g).stdout
    assert "i32" in pyopt_run(f + g + main).stdout
    assert "i16" in pyopt_run(f + g + main, "--entry=@g").stdout
    assert "i16" in pyopt_run(f"module @a {{ {f} }} module @b {{ {g.replace('@g', '@f')} }}", "--entry=b::f").stdout
    assert error_of(pyopt_run(f + g)).startswith("<stdin>:1:1: error: there are several functions")
    assert error_of(pyopt_run(f + g, "--entry=h")).endswith("no function @h with a body; the choices are @f, @g")


def test_arrays_and_numbers_go_in_and_out():
    np.save("a.npy", np.array([[1.0, 1.01], [3.0, 4.0]], ">f8").T)
    np.save("n.npy", np.int64(200))
    words = ["a.npy", "n.npy", "-2.5", "true", "0x10"]
    found = results(echo("tensor<?x2xbf16>", "i8", "f16", "i1", "index"), *(f"--input={word}" for word in words))
    assert [array.dtype.name for array in found] == ["float32", "int8", "float16", "bool", "int64"]
    assert [array.tolist() for array in found] == [[[1, 3], [1 + 1 / 128, 4]], -56, -2.5, True, 16]


def test_memref_arguments_are_written_out_under_their_position():
    text = "func.func @f(%x: f32, %m: memref<2xf32>) { linalg.fill ins(%x : f32) outs(%m : memref<2xf32>)  return }"
    assert results(text + "\n// INPUTS: @f 1.5,") == []
    assert os.listdir("out") == ["arg1.npy"]
    assert np.load("out/arg1.npy").tolist() == [1.5, 1.5]


@pytest.mark.parametrize(("type", "filler"), [("f32", "NaN"), ("i32", "0")])
def test_undefined_elements_are_shown_and_written_with_a_warning(type, filler):
    text = """func.func @f(%x: T) -> tensor<2xT> {
      %p = ub.poison : T
      %r = tensor.from_elements %x, %p : tensor<2xT>
      return %r : tensor<2xT>
    }""".replace("T", type)
    assert pyopt_run(text, "--input=3").stdout.endswith(", ?]\n")
    outcome = pyopt_run(text, "--input=3", "--output-dir=.")
    assert f"warning: 1 of the 2 elements of result 0 are undefined, and are written as {filler}" in outcome.stderr
    np.testing.assert_array_equal(np.load("result0.npy"), [3, float(filler)])


def test_a_large_result_is_summarized():
    np.save("a.npy", [np.nan, *range(41)])
    shown = pyopt_run(echo("tensor<?xf32>"), "--input=a.npy").stdout
    assert shown == "result 0: tensor<42xf32> with min 0.0, max 40.0, mean 20, 1 NaN\n"


@pytest.mark.parametrize(
    ("type", "given", "message"),
    [
        ("tensor<?x2xf32>", np.zeros((2, 3)), "its input has the shape 2x3"),
        ("tensor<2xf32>", "1", "its input is a scalar"),
        ("tensor<2xf32>", np.arange(2), "holds int64, not floats"),
        ("tensor<2xi8>", np.zeros(2), "holds float64, not integers"),
        ("i8", "256", "holds 256, which does not fit"),
        ("f32", "9" * 400, "too large"),
        ("f64", "1e999", "too large"),
        ("f32", "1e39", "holds 1e+39, which does not fit"),
        ("f16", "70000", "holds 70000, which does not fit"),
        ("tensor<2xf32>", np.array([1, -1e300]), "holds -1e+300, which does not fit"),
        ("tensor<1xcomplex<f32>>", np.array([1e300j]), "holds 1e+300, which does not fit"),
        ("f8E4M3FN", "inf", "holds inf, which does not fit"),
        ("f4E2M1FN", "9.0", "holds 9, which does not fit"),
        ("tensor<1xi8>", np.array([1], object), "is not a .npy file of numbers"),
        ("f32", "missing.npy", "cannot read 'missing.npy'"),
        ("f32", __file__, "is not a .npy file of numbers"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_wrong_input_names_its_argument(type, given, message):
    if isinstance(given, np.ndarray):
        np.save("a.npy", given)
        given = "a.npy"
    error = error_of(pyopt_run(echo("i1", type), "--input=1", "--input", given, "--output-dir=out"))
    assert "argument 1" in error
    assert message in error
    assert not os.path.exists("out")


def test_an_input_may_be_rounded_and_may_be_special():
    np.save("a.npy", [65519, -np.inf, np.nan, 1e-30])
    np.testing.assert_array_equal(results(echo("tensor<4xf16>"), "--input=a.npy")[0], [65504, -np.inf, np.nan, 0])


def test_an_archive_is_called_one():
    np.savez("a.npz", x=np.zeros(2))
    assert "it is an archive, such as a .npz" in error_of(pyopt_run(echo("tensor<2xf32>"), "--input=a.npz"))


def test_an_undefined_result_names_its_cause():
    text = echo("i8", body="%by = arith.constant 9 : i8\n%s = arith.shli %0, %by : i8\n%r = arith.addi %s, %0 : i8")
    assert "<stdin>:3:6: note: this arith.shli gives" in pyopt_run(text.replace("return %0", "return %r")).stderr


def test_indices_suit_a_small_table():
    body = "%r = tensor.gather %0[%1] gather_dims([0]) : (tensor<3xf32>, tensor<9x1xindex>) -> tensor<9xf32>"
    assert results(echo("tensor<3xf32>", "tensor<9x1xindex>", body=body))[1].max() == 2


def test_the_runners_library_prints_as_it_does_there():
    text = """func.func private @printMemrefF32(memref<*xf32>)  func.func private @printI64(i64)
    memref.global constant @g : memref<2x2xf32> = dense<[[0.5, -1.0], [1.0e10, 0.1]]>
    func.func @main() {
      %g = memref.get_global @g : memref<2x2xf32>  %u = memref.cast %g : memref<2x2xf32> to memref<*xf32>
      call @printMemrefF32(%u) : (memref<*xf32>) -> ()
      %n = arith.constant -7 : i64  call @printI64(%n) : (i64) -> ()
      return
    }"""
    head = "Unranked Memref base@ = 0x1000 rank = 2 offset = 0 sizes = [2, 2] strides = [2, 1] data = "
    assert pyopt_run(text).stdout == f"{head}\n[[0.5,   -1], \n [1e+10,   0.1]]\n-7"


def test_too_few_inputs():
    assert error_of(pyopt_run(echo("i1", "f32"), "--input=1")).endswith("argument 1, of type 'f32', has none")


def test_generated_values_vary_within_their_range_and_follow_the_seed():
    text = echo("tensor<9x9xf32>", "tensor<9x9xi32>")
    floats, integers = results(text)
    assert -1 <= floats.min() < -0.5 < 0.5 < floats.max() <= 1
    assert set(integers.flat) == set(range(1, 8))
    assert all(np.ptp(array, axis).all() for array in (floats, integers) for axis in (0, 1))
    assert (results(text)[0] == floats).all()
    assert (results(text, "--seed=1")[0] != floats).all()


def test_free_sizes_are_different_primes_unless_given():
    text = echo("tensor<?x?xf32>", "tensor<?x4xf32>")
    assert [array.shape for array in results(text)] == [(7, 11), (5, 4)]
    assert [array.shape for array in results(text, "--dynamic-size=2")] == [(2, 2), (2, 4)]
    assert [array.shape for array in results(text + "// INPUTS: @f 1x3, 0x4")] == [(1, 3), (0, 4)]
    assert "--max-memory" in error_of(pyopt_run(text, f"--dynamic-size={10**15}"))


V, M = "tensor<?xf32>", "tensor<?x?xf32>"
TIED = {
    "loops": ([M, M, M], f"%r = linalg.matmul ins(%0, %1 : {M}, {M}) outs(%2 : {M}) -> {M}"),
    "window": ([V, V, V], f"%r = linalg.conv_1d ins(%0, %1 : {V}, {V}) outs(%2 : {V}) -> {V}"),
    "factors": (
        [V, "index", "index"],
        f"%r = tensor.expand_shape %0 [[0, 1, 2]] output_shape [%1, 6, %2] : {V} into tensor<?x6x?xf32>",
    ),
    "product": ([M, V], f"%c = tensor.collapse_shape %0 [[0, 1]] : {M} into {V}  %r = arith.addf %c, %1 : {V}"),
    "tiles": (
        [V, "tensor<?x32xf32>"],
        f"%r = linalg.pack %0 inner_dims_pos = [0] inner_tiles = [32] into %1 : {V} -> tensor<?x32xf32>",
    ),
    "slice": ([V, "index"], f"%r = tensor.extract_slice %0[%1] [100] [3] : {V} to tensor<100xf32>"),
    "concat": ([V, V], f"%r = tensor.concat dim(0) %0, %1 : ({V}, {V}) -> tensor<40xf32>"),
    "assertion": (
        [V],
        f"""%z = arith.constant 0 : index  %n = arith.constant 768 : index  %d = tensor.dim %0, %z : {V}
        %ok = arith.cmpi eq, %d, %n : index  cf.assert %ok, "wrong size" """,
    ),
    "branch": ([V, V], f"%c = arith.constant true  scf.if %c {{ %r = arith.addf %0, %1 : {V} }}"),
    "blocks": ([V, V], f"cf.br ^next(%0 : {V})  ^next(%x: {V}): %r = arith.addf %x, %1 : {V}"),
    "while": (
        [V, V],
        f"""%r = scf.while (%x = %0) : ({V}) -> {V} {{ %no = arith.constant false  scf.condition(%no) %x : {V} }}
        do {{ ^bb0(%y: {V}): scf.yield %y : {V} }}  %s = arith.addf %r, %1 : {V}""",
    ),
    "unranked": (["tensor<*xf32>"], "%r = tensor.cast %0 : tensor<*xf32> to tensor<2x?x3xf32>"),
    "bytes": (
        ["memref<?xi8>", "index"],
        "%r = memref.view %0[%1][] : memref<?xi8> to memref<99xf32>",
    ),
    "table": (
        [M, "tensor<9x2xindex>"],
        f"%r = tensor.gather %0[%1] gather_dims([0, 1]) : ({M}, tensor<9x2xindex>) -> tensor<9xf32>",
    ),
    "vector": (["memref<?xf32>", "index"], "%r = vector.load %0[%1] : memref<?xf32>, vector<32xf32>"),
    "call": ([V, V], f"%r = func.call @g(%0, %1) : ({V}, {V}) -> {V}"),
}


@pytest.mark.parametrize("tie", TIED)
def test_tied_sizes_fit_and_are_not_trivial(tie):
    types, body = TIED[tie]
    callee = f"func.func private @g(%a: {V}, %b: {V}) -> {V} {{ %r = arith.addf %a, %b : {V}  return %r : {V} }}"
    assert all(size > 1 for array in results(echo(*types, body=body) + callee) for size in array.shape)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("3 // a comment, ignored", "takes 2 arguments, but this INPUTS line has 1"),
        ("3x3, 1", "'3x3' does not fit argument 0"),
        ("3, 1.5", "'1.5' does not fit argument 1"),
        ("3, 300", "'300' does not fit argument 1"),
    ],
)
def test_a_wrong_inputs_line(line, message):
    error = error_of(pyopt_run(f"// INPUTS: @f {line}\n" + echo(V, "i8")))
    assert error.startswith("<stdin>:1:1: error:")
    assert message in error


# The op at fault starts the last line.
STOPS = {
    "index 4 is out of bounds for dimension 0, of size 4": "\ntensor.extract %t[%c4] : tensor<4xf32>",
    "index -1 is out of bounds": "%i = arith.constant -1 : index\nmemref.load %m[%i] : memref<4xf32>",
    "(offset 1, size 4, stride 1) is out": f"\ntensor.extract_slice %t[%c1] [%c4] [1] : tensor<4xf32> to {V}",
    "sizes of the operands disagree: 4 and 1": f"""%a = tensor.empty(%c4) : {V}  %b = tensor.empty(%c1) : {V}
        arith.addf %a, %b : {V}""",
    "sizes of loop d0 disagree": f"""%a = tensor.empty(%c1) : {V}
        linalg.copy ins(%a : {V}) outs(%t : tensor<4xf32>) -> tensor<4xf32>""",
    "its type says 4": f"%a = tensor.empty(%c1) : {V}\ntensor.cast %a : {V} to tensor<4xf32>",
    "a stride of 0": "\ntensor.insert_slice %t into %t[0] [4] [%c0] : tensor<4xf32> into tensor<4xf32>",
    "rank 70 cannot be run": f"\ntensor.splat %x : tensor<{'1x' * 70}f32>",
    "division by zero": "\narith.remui %c4, %c0 : index",
    'the assertion failed: "too far"': """linalg.map outs(%m : memref<4xf32>) (%out: f32) {
        %i = linalg.index 0 : index  %ok = arith.cmpi ule, %i, %c1 : index
        cf.assert %ok, "too far"  linalg.yield %x : f32 }""",
    "freed twice": """%a = memref.alloc() : memref<4xf32>  scf.for %i = %c0 to %c4 step %c1 {
        memref.dealloc %a : memref<4xf32> }""",
    "used after its dealloc": """%a = memref.alloc() : memref<4xf32>
        %v = memref.cast %a : memref<4xf32> to memref<?xf32>  memref.dealloc %a : memref<4xf32>
        memref.store %x, %v[%c0] : memref<?xf32>""",
    "the steps (0) and (1) of the scf.forall both write the element [1]": """
        %r = scf.forall (%i) in (2) shared_outs(%o = %t) -> tensor<4xf32> {
        %s = tensor.empty() : tensor<2xf32>  scf.forall.in_parallel {
        tensor.parallel_insert_slice %s into %o[%i] [2] [1] : tensor<2xf32> into tensor<4xf32> } }""",
    "the steps (0, 2) and (1, 2) of the scf.forall both write the element [2] of the buffer": """
        scf.forall (%i, %j) = (0, 2) to (2, 4) step (1, 1) {
        memref.store %x, %m[%j] : memref<4xf32> }""",
    "the steps (0) and (1) of the scf.forall both write the element [1] of": """scf.forall (%i) in (2) {
        %v = memref.subview %m[%i] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: ?>>
        linalg.fill ins(%x : f32) outs(%v : memref<2xf32, strided<[1], offset: ?>>) }""",
    "the condition is undefined": "%p = ub.poison : i1\nscf.if %p { }",
    "an index is undefined": "%p = ub.poison : index\nmemref.load %m[%p] : memref<4xf32>",
    "@g has no body": "\nfunc.call @g() : () -> ()",
    "no known meaning": '\n"other.op"() : () -> ()',
    "the step must be positive": "\nscf.for %i = %c0 to %c4 step %c0 { }",
    "1,000 steps of --max-steps": "\nscf.forall (%i) in (1000000000000) { }",
    "more than the 1,048,576 of --max-memory": """%a = memref.alloc() : memref<200000xf32>
        memref.alloc() : memref<200000xf32>  memref.dealloc %a : memref<200000xf32>""",
}


@pytest.mark.parametrize("message", STOPS)
def test_a_fault_stops_the_run_at_its_op(message):
    start = "func.func private @g() func.func @f(%t: tensor<4xf32>, %m: memref<4xf32>, %x: f32) {"
    start += "".join(f" %c{number} = arith.constant {number} : index" for number in (0, 1, 4))
    lines = f"{start} {STOPS[message]}".splitlines()
    error = error_of(pyopt_run("\n".join([*lines, "return }"]), "--max-steps=1000", "--max-memory=1MB"))
    op, indent = lines[-1].split()[0].split("(")[0].strip('"'), len(lines[-1]) - len(lines[-1].lstrip())
    assert error.startswith(f"<stdin>:{len(lines)}:{indent + 1}: error: {op}: ")
    assert message in error


def test_atomics_and_a_steps_own_memory_are_no_race():
    text = """func.func @f(%m: memref<i32>) {
      scf.forall (%i) in (5) {
        %own = memref.alloca() : memref<i32>
        %term = arith.index_cast %i : index to i32
        memref.store %term, %own[] : memref<i32>
        %old = memref.atomic_rmw addi %term, %m[] : (i32, memref<i32>) -> i32
      }
      return
    }"""
    assert pyopt_run(text, "--input=100").stdout == "argument 0: memref<i32> = 110\n"


def test_memory_that_is_no_longer_needed_does_not_count():
    steps = "".join(f"%t{at + 1} = arith.negf %t{at} : T\n" for at in range(20))
    text = f"func.func @f(%t0: T) -> T {{ {steps} return %t20 : T }}".replace("T", "tensor<50000xf32>")
    assert pyopt_run(text, "--max-memory=1MB").status == 0


def test_compare_tells_a_difference_from_trouble():
    def compare(other, *flags):
        Path("other.mlir").write_text(other)
        return pyopt_run(f + g, "--compare=other.mlir", *flags)

    f, g = echo("f32"), echo("i8", name="g")
    squared = echo("i8", name="g", body="%1 = arith.muli %0, %0 : i8").replace("return %0", "return %1")
    same = compare(g + f)
    assert same.status == 0
    assert re.fullmatch(r"(@[fg]: the same in \d+ runs, largest error 0\n){2}", same.stdout)
    assert "@g differs: result 0 is " in error_of(compare(f + squared))
    assert compare(f + squared, "--entry=f").status == compare(squared, "--entry=g", "--input=1").status == 0
    assert "@g not checked: it is missing in other.mlir" in error_of(compare(f), 2)
    unknown = echo("f32", body='"other.op"() : () -> ()')
    assert "@f not checked: other.op: this op has no known meaning" in error_of(compare(unknown + g), 2)
    assert compare(unknown + squared).status == 1
    assert "has the type (i16) -> i16" in error_of(compare(f + echo("i16", name="g")), 2)
    assert error_of(compare("nonsense"), 2).startswith("other.mlir:1:1: error:")
    assert "unknown flag" in error_of(compare(f + g, "--nonsense"), 2)
    assert "--output-dir" in error_of(compare(f + g, "--output-dir=out"), 2)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_long_run_shows_progress_and_ctrl_c_ends_it_cleanly():
    Path("spin.mlir").write_text("func.func @spin() { cf.br ^again  ^again: cf.br ^again }")
    screen, terminal = os.openpty()
    launch = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # A background job ignores it.
    launch += "from pyopt.tools.launch import run; run()"
    process = subprocess.Popen([sys.executable, "-c", launch, "spin.mlir", "--output-dir=out"], stderr=terminal)
    try:
        assert select.select([screen], [], [], 120)[0]
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
        shown = b""
        while select.select([screen], [], [], 0.1)[0]:
            shown += os.read(screen, 4096)
    finally:
        process.kill()
        os.close(screen)
        os.close(terminal)
    assert b"running @spin: " in shown
    assert shown.endswith(b" s\r\x1b[K")
    assert os.listdir() == ["spin.mlir"]
