import shlex
import signal
import subprocess
import sys
import time

import pytest

from pyopt.tools import checks, opt, reduce

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the test commands need a POSIX shell")

PROGRAM = """
func.func private @helper(%x: f32) -> f32 {
  %r = math.sqrt %x : f32
  return %r : f32
}

func.func @main(%x: f32, %y: f32, %n: index, %flag: i1) -> (f32, f32) {
  %one = arith.constant 1 : index
  %root = call @helper(%x) : (f32) -> f32
  %total = scf.for %i = %one to %n step %one iter_args(%sum = %root) -> f32 {
    %grown = math.exp %sum : f32
    %next = arith.subf %grown, %y {tag = 1} : f32
    scf.yield %next : f32
  }
  cf.cond_br %flag, ^doubled, ^done(%total : f32)
^doubled:
  %twice = arith.addf %total, %total : f32
  cf.br ^done(%twice : f32)
^done(%result: f32):
  return %result, %root : f32, f32
}
"""
PASS = """
from pyopt.dialects import arith
from pyopt.plugin import Pass, Rewriter, rewrite_greedily

class SubtractByAdding(Pass, name="subtract-by-adding"):
    def run(self, root, report):
        rewrite_greedily(root, [rewrite], report)

def rewrite(op: arith.SubFOp, rewriter: Rewriter):
    negated = rewriter.insert(arith.NegFOp(operand=op.rhs)).result
    rewriter.replace_with(op, arith.AddFOp(lhs=op.lhs, rhs=negated))
"""


@pytest.fixture
def files(tmp_path):
    (tmp_path / "in.mlir").write_text(PROGRAM)
    return tmp_path / "in.mlir", tmp_path / "out.mlir"


def test_every_candidate_is_valid_and_the_result_is_small(files, tmp_path):
    source, out = files
    log = shlex.quote(str(tmp_path / "all.mlir"))
    command = f"cat {{}} >> {log}; echo // ----- >> {log}; grep -q math.exp {{}}"
    assert reduce.main.run([str(source), "--test", command, "-o", str(out)]).status == 0
    assert opt.main.run([str(tmp_path / "all.mlir"), "--split-input-file"]).stderr == ""
    assert "math.exp %arg0" in out.read_text()
    assert len(out.read_text().splitlines()) == 6


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--test", "grep -q math.sin {}"], "not interesting to begin with: the command ends with status 1"),
        (["--test", "sleep 60; true {}", "--timeout=0.1"], "did not finish within the 0.1 seconds of --timeout"),
        (["--test", "grep -q %grown {}"], "no longer interesting once pyopt has printed it"),
        (["--fails=--cse"], "pyopt succeeds with these flags"),
        (["--test", "true"], "needs a {} where the file goes"),
        ([], "give either --test"),
    ],
)
def test_a_hopeless_start_is_an_error_and_writes_nothing(files, flags, reason):
    outcome = reduce.main.run([str(files[0]), *flags, "-o", str(files[1])])
    assert outcome.status == 1
    assert reason in outcome.stderr
    assert not files[1].exists()


def test_an_interrupt_keeps_the_best_so_far(files, tmp_path):
    source, out = files
    waiting = tmp_path / "waiting"
    stall = f"touch {shlex.quote(str(waiting))}; sleep 60"
    command = f"grep -q math.exp {{}} || exit 1; grep -q arith.addf {{}} && exit 0; {stall}"
    program = [sys.executable, "-c", "from pyopt.tools.launch import reduce; reduce()"]
    process = subprocess.Popen([*program, source, "--test", command, "-o", out], stderr=subprocess.PIPE, text=True)
    while not waiting.exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert "interrupted at" in process.communicate()[1]
    assert "math.exp" in opt.main.run([str(out)]).stdout


def test_from_a_wrong_pass_to_a_lit_test(files, tmp_path):
    source, out = files
    plugin = tmp_path / "plugin.py"
    plugin.write_text(PASS.replace("operand=op.rhs", "operand=op.lhs"))
    flags = [f"--load-plugin={plugin}", "--cse", "--subtract-by-adding", "--canonicalize", "--verify-numerics"]
    caught = opt.main.run([str(source), *flags])
    assert caught.status == 1
    assert "subtract-by-adding" in caught.diagnostics[0].message

    reduced = reduce.main.run([str(source), f"--fails={shlex.join(flags)}", "-o", str(out)])
    assert reduced.stderr.endswith("--verify-numerics --subtract-by-adding\n")
    assert [line.split()[2] for line in out.read_text().splitlines() if " = " in line] == ["arith.subf"]

    plugin.write_text(PASS)
    run = "// RUN: pyopt %s --load-plugin %S/plugin.py --subtract-by-adding --verify-numerics=strict | FileCheck %s\n"
    out.write_text(run + out.read_text())
    assert checks.main.run([str(out)]).status == 0

    def test_passes():
        output = opt.main.run([str(out), f"--load-plugin={plugin}", "--subtract-by-adding"]).stdout
        done = subprocess.run([sys.executable, "-m", "filecheck", out], input=output, text=True, capture_output=True)
        return done.returncode == 0

    assert test_passes()
    plugin.write_text(PASS.replace("operand=op.rhs", "operand=op.lhs"))
    assert not test_passes()
