import shutil
import subprocess
import sys

import pytest

from pyopt.tools import checks, opt

BODY = """
// Keep this comment.
func.func @f(%x: tensor<2x3xf32>, %a: index, %b: index) -> (tensor<6xf32>, index)
    attributes {note = "CHECK\\3A {{x}}"} {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %gap = affine.apply affine_map<(i, j) -> (i - j)>(%a, %b)
  %again = affine.apply affine_map<(i, j) -> (i - j)>(%a, %b)
  %r = arith.subi %gap, %again : index
  return %flat, %r : tensor<6xf32>, index
}

func.func @g(%x: f32, %y: f32) -> f32 {
  %r = arith.subf %x, %y : f32
  return %r : f32
}
"""
PLAIN = "// RUN: pyopt %s | FileCheck %s\n"
CHECKERS = [[sys.executable, "-m", "filecheck"], *([["FileCheck"]] if shutil.which("FileCheck") else [])]


@pytest.fixture
def test(tmp_path):
    return tmp_path / "a test.mlir"


def refresh(test, text):
    test.write_bytes(text.encode())
    outcome = checks.main.run([str(test)])
    return outcome, test.read_bytes().decode()


def passes(test, output, *flags):
    runs = [
        subprocess.run([*checker, test, *flags], input=output, text=True, capture_output=True) for checker in CHECKERS
    ]
    (verdict,) = {done.returncode == 0 for done in runs}
    return verdict


@pytest.mark.parametrize("flags", [[], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"]])
def test_the_checks_pass_and_a_second_run_changes_nothing(test, flags):
    outcome, text = refresh(test, f"// RUN: pyopt %s {' '.join(flags)} \\\n// RUN:   | FileCheck %s\n{BODY}")
    assert outcome[:3] == (0, "", "")
    assert "// Keep this comment.\n" in text
    assert passes(test, opt.main.run([str(test), *flags]).stdout)
    assert refresh(test, text)[1] == text


def test_the_checks_survive_renaming_but_not_swapped_operands(test):
    refresh(test, PLAIN + BODY)
    output = opt.main.run([str(test)]).stdout
    assert passes(test, output.replace("%0", "%17").replace("%arg", "%in").replace("#map", "#map4"))
    assert not passes(test, output.replace("subf %arg0, %arg1", "subf %arg1, %arg0"))
    assert not passes(test, output.replace("subi %0, %1", "subi %1, %0"))


def test_runs_share_a_prefix_where_they_agree(test):
    header = "// RUN: pyopt %s | FileCheck %s --check-prefixes=ALL,PLAIN\n// RUN: pyopt %s --cse -o %t\n"
    _, text = refresh(test, f"{header}// RUN: FileCheck %s --check-prefix ALL -check-prefix=CSE < %t\n{BODY}")
    labels = [line.split()[1:4:2] for line in text.splitlines() if "-LABEL" in line]
    assert labels == [["PLAIN-LABEL:", "@f("], ["CSE-LABEL:", "@f("], ["ALL-LABEL:", "@g("]]
    assert passes(test, opt.main.run([str(test), "--cse"]).stdout, "--check-prefixes=ALL,CSE")


def test_runs_that_disagree_under_one_prefix_are_an_error(test):
    text = f"{PLAIN}// RUN: pyopt %s --cse | FileCheck %s\n{BODY}"
    outcome, after = refresh(test, text)
    assert (outcome.status, after) == (1, text)
    assert "for @f than another with the same prefix" in outcome.stderr


def test_check_only_reports(test):
    test.write_text(PLAIN + BODY)
    assert checks.main.run(["--check", str(test)])[:2] == (1, f"{test}: the CHECK lines are stale\n")
    assert test.read_text() == PLAIN + BODY
    refresh(test, PLAIN + BODY)
    assert checks.main.run(["--check", str(test)])[:2] == (0, "")


def test_nothing_but_pyopt_runs_and_nothing_else_is_written(test, tmp_path):
    others = (
        "// RUN: touch %S/touched\n// RUN: pyopt %s -o %S/written\n"
        "// RUN: pyopt %s | sed s/a/b/ | FileCheck %s --check-prefix=SED\n// SED: by hand\n"
    )
    outcome, text = refresh(test, PLAIN + others + BODY)
    assert "the SED lines are left as they are: 'sed' is not pyopt" in outcome.stderr
    assert "// SED: by hand\n" in text
    assert list(tmp_path.iterdir()) == [test]


def test_expectations_stay_on_their_lines_across_chunks(test):
    header = "// RUN: pyopt %s --split-input-file --verify-diagnostics | FileCheck %s\n"
    bad = "// expected-error @+3 {{undeclared}}\nfunc.func @bad() -> i1 {\n  // CHECK: old\n  return %no : i1\n}\n"
    _, text = refresh(test, f"{header}{bad}// -----\n{BODY}// -----\n{BODY}")
    assert "@+2" in text
    outcome = opt.main.run([str(test), "--split-input-file", "--verify-diagnostics"])
    assert outcome.status == 0
    assert passes(test, outcome.stdout)


def test_a_failing_run_line_leaves_the_test_alone(test):
    text = f"// RUN: pyopt %s --no-such-pass | FileCheck %s\n// CHECK: old\n{BODY}"
    outcome, after = refresh(test, text)
    assert (outcome.status, after) == (1, text)
    assert f"{test}:1:4: error: this RUN line fails" in outcome.stderr


def test_line_ends_and_a_byte_order_mark_are_kept(test):
    _, text = refresh(test, "\ufeff" + (PLAIN + BODY).replace("\n", "\r\n"))
    assert text == "\ufeff" + refresh(test, PLAIN + BODY)[1].replace("\n", "\r\n")


@pytest.mark.parametrize("last", ["", "\n"])
def test_lone_carriage_returns_become_line_feeds(test, last):
    _, text = refresh(test, (PLAIN + BODY).replace("\n", "\r") + last)
    assert text == refresh(test, PLAIN + BODY)[1]


@pytest.mark.parametrize(("flag", "unused"), [("--canonicalize=", "ALL"), ("", "A B")])
def test_every_listed_prefix_gets_a_line(test, flag, unused):
    header = "// RUN: pyopt %s | FileCheck %s --check-prefixes=ALL,A\n"
    header += f"// RUN: pyopt %s {flag} | FileCheck %s --check-prefixes=ALL,B\n"
    _, text = refresh(
        test,
        header + BODY[: BODY.index("func.func @g")].replace("%again = ", "%0 = arith.addi %a, %b : index\n%again = "),
    )
    assert [line[3:].partition("-")[0] for line in text.splitlines() if "-NOT" in line] == unused.split()
    assert passes(test, opt.main.run([str(test)]).stdout, "--check-prefixes=ALL,A")
    assert refresh(test, text)[1] == text


def test_lit_reads_nothing_after_its_end_mark(test):
    outcome, text = refresh(test, f"{PLAIN}// END.\n// RUN: pyopt %s --no-such-pass | FileCheck %s\n{BODY}")
    assert outcome[:3] == (0, "", "")
    assert "CHECK-LABEL" in text


@pytest.mark.parametrize("path", ["%/s", "%{s:real}", "%/S/%{s:basename}", "%p%{fs-sep}%{s:stem}.mlir"])
def test_other_spellings_of_the_path(test, path):
    outcome, text = refresh(test, f"// RUN: pyopt {path} -o %/t\n// RUN: FileCheck {path} < %t\n{BODY}")
    assert outcome[:3] == (0, "", "")
    assert "CHECK-LABEL" in text
