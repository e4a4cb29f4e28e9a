"""`--verify-numerics` finds wrong passes, leaves right ones alone, and says what it could not check."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from pyopt.tools import opt, run

PLUGIN = Path(__file__).with_name("wrong_passes.py")


def check(text, *flags, mode=""):
    return opt.main.run([f"--load-plugin={PLUGIN}", *flags, f"--verify-numerics{mode}"], text.encode())


def matmul(m, n, k, element="f32"):
    a, b, c = (f"tensor<{rows}x{columns}x{element}>" for rows, columns in ((m, k), (k, n), (m, n)))
    return f"""func.func @f(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
      %zero = arith.constant {"0" if element[0] == "i" else "0.0"} : {element}
      %init = linalg.fill ins(%zero : {element}) outs(%c : {c}) -> {c}
      %r = linalg.matmul ins(%a, %b : {a}, {b}) outs(%init : {c}) -> {c}
      return %r : {c}
    }}"""


def binary(op, type):
    return f"func.func @f(%a: {type}, %b: {type}) -> {type} {{ %r = {op} %a, %b : {type}  return %r : {type} }}"


SLICE = """func.func @f(%t: tensor<9xf32>) -> tensor<4xf32> {
  %r = tensor.extract_slice %t[OFFSET] [4] [1] : tensor<9xf32> to tensor<4xf32>
  return %r : tensor<4xf32>
}"""
TRANSPOSE = """func.func @f(%t: tensor<5x5xi32>) -> tensor<5x5xi32> {
  %r = linalg.transpose ins(%t : tensor<5x5xi32>) outs(%t : tensor<5x5xi32>) permutation = [1, 0]
  return %r : tensor<5x5xi32>
}"""
PADDED = """func.func @f(%t: tensor<7xf32>) -> (tensor<7xf32>, tensor<8xf32>) {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %r = tensor.insert_slice %t into %zeros[0] [7] [1] : tensor<7xf32> into tensor<8xf32>
  return %t, %r : tensor<7xf32>, tensor<8xf32>
}"""
STORE = "func.func @f(%x: f32, %m: memref<f32>) { memref.store %x, %m[] : memref<f32>  return }"
GLOBAL = """memref.global "private" @g : memref<i32> = dense<0>
func.func @f(%x: i32) { %m = memref.get_global @g : memref<i32>  memref.store %x, %m[] : memref<i32>  return }"""
LOGARITHM = """func.func @f(%x: tensor<64xf32>) -> tensor<64xf32> {
  %log = math.log %x : tensor<64xf32>
  %empty = tensor.empty() : tensor<64x64xf32>
  %rows = linalg.broadcast ins(%log : tensor<64xf32>) outs(%empty : tensor<64x64xf32>) dimensions = [0]
  %sum = linalg.reduce { arith.addf } ins(%rows : tensor<64x64xf32>) outs(%x : tensor<64xf32>) dimensions = [1]
  %r = arith.subf %sum, %x : tensor<64xf32>
  return %r : tensor<64xf32>
}"""
SCALE = "func.func @f(%x: f32) -> f32 { %c = arith.constant 1.0 : f32  %r = arith.mulf %x, %c : f32  return %r : f32 }"
SHIFTED = """func.func @f(%x: i64) -> i64 {
  %c = arith.constant 0x4000000000000000 : i64
  %r = arith.addi %x, %c : i64
  return %r : i64
}"""
TILE_K = "--tile=tile-sizes=0,0,4"

# The program, passes of which the last is wrong, and a pattern for what is said of the difference.
MISTAKES = [
    (binary("arith.subf", "f32"), ["--swap-operands"], r"result 0 is \S+ before it, but \S+ after$"),
    (binary("arith.subi", "tensor<?xi8>"), ["--cse", "--swap-operands"], r"result 0 at \[\d\] .* of 7 elements"),
    (matmul(4, 4, 4), ["--swap-operands"], r"result 0 at \[0, 0\] .* 16 of 16 elements differ"),
    (matmul(6, 5, 9), [TILE_K, "--fill-in-reduction"], "30 of 30 elements differ"),
    (matmul(6, 5, 16, "bf16"), [TILE_K, "--fill-in-reduction"], "of 30 elements differ"),
    (SLICE.replace("OFFSET", "2"), ["--slice-off-by-one"], "4 of 4 elements differ"),
    (SLICE.replace("OFFSET", "5").replace("9x", "?x") + "// INPUTS: @f 9",
     ["--slice-off-by-one"], "it runs before it, but stops after: .* out of bounds"),
    (matmul(9, 5, 3), ["--tile=tile-sizes=4", "--drop-last-tile"], r"at \[8, 0\] .* 5 of 45 elements differ"),
    (matmul("?", "?", "?"), ["--tile=tile-sizes=4", "--drop-last-tile"], r"at \[4, 0\]"),
    (matmul(4, 4, 1025), ["--tile=tile-sizes=0,0,256", "--drop-last-tile"], "16 of 16 elements differ"),
    (matmul(8, 8, 129, "f16"), [TILE_K, "--drop-last-tile"], "of 64 elements differ"),
    (matmul(2, 2, 9, "i32"), [TILE_K, "--drop-last-tile"], "4 of 4 elements differ"),
    (TRANSPOSE, ["--drop-transpose"], r"result 0 at \[0, [1-4]\]"),
    (PADDED, ["--drop-fill"], r"result 1 at \[7\] is 0.0 before it, but undefined after; 1 of 8 elements differ"),
    (binary("arith.divsi", "i32"), ["--drop-sign"], "result 0 is"),
    (binary("arith.divsi", "tensor<8xi64>"), ["--drop-sign"], "result 0 at"),
    (STORE, ["--drop-store"], "argument 1 is"),
    (GLOBAL, ["--drop-store"], "global @g is . before it, but 0 after"),
    (LOGARITHM, ["--swap-operands"], "64 of 64 elements differ"),
    (SCALE, ["--nudge"], "result 0 is"),
    (SHIFTED, ["--nudge"], "result 0 is"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "passes", "pattern"), MISTAKES, ids=[case[1][-1] for case in MISTAKES])
def test_a_wrong_pass_is_named(text, passes, pattern):
    outcome = check(text, *passes, "--canonicalize")
    assert (outcome.status, outcome.stdout) == (1, "")
    (error,) = outcome.diagnostics
    assert error.message.startswith(f"pass '{passes[-1][2:]}' changes what @f computes: ")
    assert re.search(pattern, error.message)


@pytest.mark.parametrize(
    ("text", "passes"),
    [(matmul("?", 3, 5, "bf16"), ["--tile=tile-sizes=4", "--drop-last-tile"]), (GLOBAL, ["--drop-store"])],
    ids=["matmul", "global"],
)
def test_the_printed_command_shows_the_difference_again(text, passes, tmp_path):
    (folder := tmp_path / "a b").mkdir()
    command = [sys.executable, "-m", "pyopt", f"--load-plugin={PLUGIN}", *passes, "--verify-numerics"]
    environment = {**os.environ, "TMPDIR": str(folder)}
    done = subprocess.run(command, input=text, env=environment, capture_output=True, text=True, check=False)
    (line,) = re.findall("^pyopt-run (.*)", done.stderr, re.MULTILINE)
    again = run.main.run(shlex.split(line))
    values = re.search(r"computes: (.*) before it, but (\S+) after", done.stderr).groups()
    assert done.returncode == again.status == 1
    assert re.search("differs: {} in .*, but {} in ".format(*map(re.escape, values)), again.stderr)


def test_a_function_that_cannot_run_alone_is_checked_through_its_caller():
    text = """func.func @caller(%x: i32) -> i32 {
      %c = arith.constant 100 : i32
      %r = call @callee(%x, %c) : (i32, i32) -> i32
      return %r : i32
    }
    func.func private @callee(%x: i32, %y: i32) -> i32 {
      %c = arith.constant 50 : i32
      %big = arith.divui %y, %c : i32
      %one = arith.divui %big, %big : i32
      %r = arith.subi %x, %one : i32
      return %r : i32
    }
    // INPUTS: @callee 1, 1"""
    warning, error = check(text, "--swap-operands").diagnostics
    assert warning.message.startswith("@callee not checked")
    assert error.message.startswith("pass 'swap-operands' changes what @caller computes")


@pytest.mark.parametrize("element", ["f64", "f32", "f16", "bf16", "f8E4M3FN", "i8"])
def test_reordering_a_long_sum_is_no_alarm(element):
    outcome = check(matmul(24, 24, 800, element), "--tile=tile-sizes=0,0,5", mode="=strict")
    assert (outcome.status, outcome.stderr) == (0, "")
    assert "scf.for" in outcome.stdout


def test_a_sum_that_stalls_in_one_order_is_no_alarm():
    assert check(matmul(2, 2, 2048, "bf16"), "--tile=tile-sizes=0,0,1", mode="=strict").status == 0


@pytest.mark.parametrize(("op", "type"), [("arith.cmpi sl", "i32"), ("arith.cmpf ol", "f32")])
def test_less_is_told_from_less_or_equal(op, type, tmp_path):
    text = f"func.func @f(%a: {type}, %b: {type}) -> i1 {{ %r = {op}t, %a, %b : {type}  return %r : i1 }}"
    (other := tmp_path / "other.mlir").write_text(text.replace("lt,", "le,"))
    assert run.main.run(["-", f"--compare={other}"], text.encode()).status == 1


def test_an_undefined_element_may_become_anything(tmp_path):
    before = tmp_path / "before.mlir"
    before.write_text(PADDED.replace("into %zeros", "into %empty"))
    assert run.main.run([str(before), "--compare=-"], PADDED.encode()).status == 0


NOT_CHECKED = {
    "its results are all undefined or NaN": "func.func @f() -> f32 { %r = ub.poison : f32  return %r : f32 }",
    "undefined or NaN": SCALE.replace("1.0", "0x7FC00000"),
    "it has no result": "func.func @f(%x: f32) { return }",
    "@g has no body": "func.func private @g() func.func @f(%m: memref<f32>) { call @g() : () -> ()  return }",
    "no known meaning": 'func.func @f() -> f32 { %r = "other.op"() : () -> f32  return %r : f32 }',
    "division by zero": binary("arith.divsi", "i32") + "\n// INPUTS: @f 1, 2\n// INPUTS: @f 1, 0",
    "--max-steps": "func.func @f(%m: memref<f32>) { cf.br ^again  ^again: cf.br ^again }",
    "--max-memory": binary("arith.addf", "tensor<100000x100000xf32>"),
}


@pytest.mark.parametrize("reason", NOT_CHECKED)
@pytest.mark.parametrize(("mode", "severity", "status"), [("", "warning", 0), ("=strict", "error", 1)])
def test_what_is_not_checked_is_said_once(reason, mode, severity, status):
    flags = ["--allow-unregistered-dialect", "--max-steps=100", "--canonicalize", "--cse"]
    outcome = check(NOT_CHECKED[reason], *flags, mode=mode)
    (said,) = outcome.diagnostics
    assert (outcome.status, said.severity) == (status, severity)
    assert said.message.startswith("@f not checked: ")
    assert reason in said.message


def test_a_function_whose_type_changes_is_not_checked_from_there_on():
    outcome = check(binary("arith.subf", "f32"), "--add-argument", "--swap-operands")
    assert outcome.status == 0
    assert [said.message for said in outcome.diagnostics] == ["@f not checked: pass 'add-argument' changes its type"]


def test_only_a_private_function_may_vanish_in_silence():
    assert "has removed it" in check(SCALE, "--drop-function").stderr
    assert check(SCALE.replace("@f", "private @f"), "--drop-function", mode="=strict").status == 0


def test_inputs_lines_decide_what_is_run():
    text, flags = matmul("?", 2, 2), ["--tile=tile-sizes=4", "--drop-last-tile"]
    even = "\n// INPUTS: @f 8x2, 2x2, 8x2"
    assert check(text + even, *flags).status == 0
    assert check(text, *flags, "--dynamic-size=12").status == 0
    assert "the inputs are 13x2, 2x2, 13x2" in check(text + even + "\n// INPUTS: @f 13x2, ,", *flags).stderr


def test_each_part_of_a_split_file_has_its_own_inputs_lines():
    part = binary("arith.divsi", "i32")
    text = f"{part}\n// INPUTS: @f 1, 0\n// -----\n{part}\n// INPUTS: @g 1"
    first, second = check(text, "--split-input-file", "--cse").diagnostics
    assert "division by zero" in first.message
    assert second.message == "this INPUTS line is for no function: @g"


def test_a_pass_that_leaves_what_cannot_run_makes_no_difference():
    outcome = check(binary("arith.subf", "f32"), "--call-outside", "--cse")
    (warning,) = outcome.diagnostics
    assert outcome.status == 0
    assert warning.message.startswith("@f not checked: pass 'call-outside' leaves it so that it cannot be run: ")


def test_a_difference_that_needs_special_values_says_so():
    text = binary("arith.maximumf", "tensor<9xf32>")
    assert "which --finite-inputs leaves out" in check(text, "--ignore-nan").stderr
    assert check(text, "--ignore-nan", "--finite-inputs").status == 0
    assert "--finite-inputs" not in check(binary("arith.subf", "f32"), "--swap-operands").stderr


def test_an_element_that_becomes_undefined_points_to_its_cause():
    assert "<stdin>:3:12: note: this tensor.empty gives the undefined elements" in check(PADDED, "--drop-fill").stderr


def test_given_inputs_replace_the_generated_ones():
    text = binary("arith.subi", "i8") + SCALE.replace("@f", "@g")
    assert check(text, "--swap-operands", "--entry=f", "--input=3", "--input=3").status == 0
    assert "is -1 before it, but 1" in check(text, "--swap-operands", "--entry=f", "--input=3", "--input=4").stderr
    assert "name one with --entry" in check(text, "--cse", "--input=3").stderr


RARE = """func.func @f(%x: i64, %y: i64) -> i64 {
  %key = arith.constant 7046029254386353131 : i64  %dead = arith.addi %x, %y : i64
  %mixed = arith.muli %x, %key : i64  %square = arith.muli %mixed, %mixed : i64
  %rare = arith.cmpi eq, %square, %key : i64
  %r = scf.if %rare -> i64 { scf.yield %x : i64 } else { scf.yield %y : i64 }
  return %r : i64
}"""


def test_what_never_ran_is_named_once(tmp_path):
    (remark,) = check(RARE, "--cse", "--canonicalize", "--remarks").diagnostics
    assert str(remark) == "<stdin>:5:8: remark: region 0 of scf.if never ran while @f was checked"
    (other := tmp_path / "other.mlir").write_text(binary("arith.maxsi", "i64").replace("%a, %b :", "%b, %b :"))
    line = run.main.run(["-", f"--compare={other}"], RARE.encode()).stdout
    assert line.endswith("; region 0 of scf.if never ran at <stdin>:5:8\n")


def test_a_check_with_no_pass_says_so():
    assert "warning: --verify-numerics has no pass to check" in check(SCALE).stderr
    assert check(SCALE, "--verify-diagnostics").stderr == ""


def test_checking_has_its_own_time():
    assert "Checking (--verify-numerics)" in check(SCALE, "--cse", "--mlir-timing").stderr
