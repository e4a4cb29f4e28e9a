"""`pyopt-blame` on a command, which is a mock compiler."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

import pyopt
from pyopt.tools import run
from pyopt.tools.blame import main

MOCK = [sys.executable, str(Path(__file__).with_name("mock_compiler.py"))]
WRONG = "--swap-subtraction=for-real"
PROGRAM = """module {
  func.func @other(%x: f32) -> f32 {
    %0 = math.cos %x : f32
    return %0 : f32
  }
  func.func @f(%x: f32, %y: f32) -> f32 {
    %0 = arith.addf %x, %y : f32
    %1 = math.exp %0 : f32
    %2 = arith.subf %1, %y : f32
    return %2 : f32
  }
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in it, and leaves nothing in the folder for temporary files."""
    monkeypatch.chdir(tmp_path)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("TMPDIR", str(scratch))
    Path("in.mlir").write_text(PROGRAM)
    yield
    assert list(scratch.iterdir()) == []


def blame(passes, *flags):
    return main.run([*flags, "--", *MOCK, "in.mlir", *passes.split()])


def test_it_prints_a_row_for_each_pass_and_stops_at_the_guilty_one():
    outcome = blame(f"--commute {WRONG} --commute")
    assert outcome.status == 1
    assert [line.split()[:3] for line in outcome.stdout.splitlines()] == [
        ["1", "commute", "same:"],
        ["2", "swap-subtraction", "differs:"],
    ]
    assert "error: pass 'swap-subtraction' changes what @f computes: result 0 is" in outcome.stderr


@pytest.mark.parametrize(
    ("passes", "status", "words"),
    [
        ("--commute", 0, "same: @f, largest error 0"),
        ("--reveal", 0, "no pass changes"),
        ("", 2, "runs no pass"),
        ("--fail", 2, "ended with status 1, saying:\nerror: out of registers"),
        ("--commute --fail", 2, "out of registers"),
        (f"{WRONG} --fail", 1, "changes what @f"),
        ("--obscure --reveal --commute", 2, "toy.addf"),
        ("--empty", 2, "no longer defines it"),
        ("--narrow --commute", 2, "@f has a new type"),
        (f"--narrow --commute {WRONG}", 1, "pass 'swap-subtraction' changes"),
    ],
)
def test_statuses(passes, status, words):
    outcome = blame(passes)
    assert outcome.status == status
    assert words in outcome.stdout + outcome.stderr


def test_bisecting_goes_on_after_a_change_of_type():
    assert "pass 'swap-subtraction' changes" in blame(f"--narrow --commute {WRONG} --commute", "--bisect").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give one dump"),
        (["a", "--", "b"], "give one dump"),
        (["--", "no-such-compiler", "in.mlir"], "cannot run 'no-such-compiler'"),
        (["missing.dump"], "cannot read 'missing.dump'"),
        (["--reduce", "in.mlir"], "needs the compiler's command"),
        (["--report=in.mlir", "--", *MOCK, "in.mlir"], "would overwrite an input"),
        (["--entry=g", "--", *MOCK, "in.mlir", "--commute"], "no function @g"),
    ],
)
def test_mistakes_on_the_command_line(words, message):
    outcome = main.run(words)
    assert outcome.status == 2
    assert message in outcome.stderr


def test_the_output_of_the_compiler_is_not_written():
    assert blame(f"{WRONG} -o in.mlir").status == 1
    assert Path("in.mlir").read_text() == PROGRAM


def test_without_a_source_the_first_dump_is_taken():
    os.rename("in.mlir", "in.txt")
    assert main.run(["--", *MOCK, "in.txt", WRONG]).status == 1


def test_given_inputs_and_those_of_the_source_are_used():
    Path("in.mlir").write_text(PROGRAM.replace("math.exp", "math.absf"))
    assert blame(WRONG, "--entry=f", "--input=0", "--input=1").status == 0
    assert blame(WRONG, "--entry=f", "--input=1", "--input=1").status == 1
    Path("in.mlir").write_text("// INPUTS: @f 0.0, 1.0\n" + PROGRAM.replace("math.exp", "math.absf"))
    assert blame(WRONG).status == 0


def test_a_reduced_case_shows_the_difference_by_its_own_commands():
    assert blame(f"--commute --swap-subtraction {WRONG}", "--reduce", "--save=case").status == 1
    os.chdir("case")
    assert re.findall(r"= (\S+)", Path("before.mlir").read_text()) == ["arith.subf"]
    compile, compare, _ = map(shlex.split, re.findall(r"```sh\n(.*)", readme := Path("README.md").read_text()))
    assert "mock 1.0" in readme
    os.remove("after.mlir")
    subprocess.run(compile, check=True)
    assert run.main.run(compare[1:]).status == 1


def test_a_range_of_passes_is_saved_but_not_reduced():
    outcome = blame(f"--obscure {WRONG} --reveal", "--reduce", "--save=case")
    assert "the case is not reduced" in outcome.stderr
    assert run.main.run(["case/before.mlir", "--compare", "case/after.mlir"]).status == 1


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_compiler(number):
    program = [sys.executable, "-c", "from pyopt.tools.launch import blame; blame()"]
    with subprocess.Popen([*program, "--", *MOCK, "in.mlir", "--hang=pid"]) as process:
        while process.poll() is None and not (os.path.exists("pid") and Path("pid").read_text()):
            time.sleep(0.05)
        process.send_signal(number)
    assert process.returncode == 128 + number
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_from_python():
    found = pyopt.blame_passes(command=[*MOCK, Path("in.mlir"), "--commute", WRONG], entry="f", inputs=np.ones(2, "f4"))
    assert (found.verdict, found.guilty) == ("differs", ["swap-subtraction"])
    assert [each[:3] for each in found.passes] == [(1, "commute", "same"), (2, "swap-subtraction", "differs")]
    assert "changes what @f computes" in found.diagnostics[-1].message
    with pytest.raises(pyopt.Error, match="holds no dump"):
        pyopt.blame_passes(dump="in.mlir")
    with pytest.raises(TypeError):
        pyopt.blame_passes(command="mlir-opt in.mlir")
