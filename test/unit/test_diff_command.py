import os
import shutil
import subprocess
import sys

import pytest

from pyopt.tools import diff

BEFORE = """func.func @f(%x: f32, %y: f32) -> f32 {
  %0 = arith.addf %x, %y : f32
  %1 = arith.mulf %0, %y : f32
  %2 = arith.subf %1, %0 : f32
  return %2 : f32
}
"""
AFTER = """func.func @f(%x: f32, %y: f32) -> f32 {
  %0 = arith.addf %x, %y : f32
  %1 = math.exp %0 : f32
  %2 = arith.mulf %1, %y : f32
  %3 = arith.subf %2, %0 : f32
  return %3 : f32
}
"""
INSERTION = [
    "-    %2 = arith.mulf %0, %arg1 : f32",
    "+    %1 = math.exp %0 : f32",
    "+    %2 = arith.mulf %1, %arg1 : f32",
]


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *flags):
        (tmp_path / "a").write_text(old)
        (tmp_path / "b").write_text(new)
        return diff.command.run([*flags, str(tmp_path / "a"), str(tmp_path / "b")])

    return run


def changes(text):
    return [line for line in text.splitlines() if line[:1] in "+-" and line[:4] not in ("--- ", "+++ ")]


def test_an_insertion_shows_with_its_user(compare):
    outcome = compare(BEFORE, AFTER)
    assert (outcome.status, changes(outcome.stdout)) == (1, INSERTION)
    assert "@@ -1,7 +1,8 @@" in outcome.stdout


def test_names_of_results_blocks_and_aliases_do_not_count(compare):
    template = (
        "{alias}\nfunc.func @f() -> f32 {{\n{results} = a.b {{m = {map}}} : f32\n"
        "cf.br ^{label}\n^{label}:\nreturn {used} : f32 }}"
    )
    grouped = template.format(alias="#m = affine_map<(i) -> (i)>", map="#m", results="%0:2", used="%0#1", label="a")
    listed = template.format(alias="", map="affine_map<(d0)->(d0)>", results="%p, %q", used="%q", label="b")
    assert compare(grouped, listed)[:3] == (0, "", "")


def test_a_changed_branch_target_shows_alone(compare):
    text = "func.func @f(%c: i1) {\ncf.cond_br %c, ^a, ^b\n^a: cf.br ^TARGET\n^b: cf.br ^c\n^c: return\n}"
    outcome = compare(text.replace("TARGET", "b"), text.replace("TARGET", "c"))
    assert changes(outcome.stdout) == ["-    cf.br ^bb2", "+    cf.br ^bb3"]


def test_a_hoisted_op_shows_without_its_users(compare):
    constant = "%k = arith.constant 2.0 : f32\n"
    text = (
        "func.func @f(%n: index, %m: memref<f32>) {{\n{}scf.for %i = %n to %n step %n {{\n"
        "{}memref.store %k, %m[] : memref<f32>\n}}\nreturn\n}}"
    )
    outcome = compare(text.format("", constant), text.format(constant, ""))
    assert [line.split("=")[1].split()[0] for line in changes(outcome.stdout)] == ["arith.constant"] * 2


def test_the_bytes_of_a_resource_count(compare):
    text = (
        "func.func private @f() attributes {a = dense_resource<w> : tensor<256xi8>}\n"
        '{-# dialect_resources: {builtin: {w: "0x01000000DATA"}} #-}'
    )
    outcome = compare(text.replace("DATA", "00" * 256), text.replace("DATA", "00" * 255 + "01"))
    assert outcome.status == 1
    assert [line[:4] for line in changes(outcome.stdout) if len(line) < 100] == ["-w: ", "+w: "]


def test_chunks_pair_up_and_an_unreadable_one_is_compared_by_lines(compare):
    other = "func.func private @g()\n"
    outcome = compare(f"what ( is\nthis\n// -----\n{BEFORE}", f"what ( is\nthat\n// -----\n{other}// -----\n{AFTER}")
    added = ["+// -----", "+module {", "+  func.func private @g()", "+}"]
    assert changes(outcome.stdout) == ["-this", "+that", *added, *INSERTION]
    assert "cannot be read, so lines are compared" in outcome.stderr


def test_invalid_ir_is_still_compared_without_names(compare):
    outcome = compare(*(text.replace("-> f32", "-> i1") for text in (BEFORE, AFTER)))
    assert len(changes(outcome.stdout)) == 3
    assert "not valid, so it shows in generic form" in outcome.stderr


def test_colour_marks_the_changed_words(compare):
    assert "\x1b" not in compare(BEFORE, AFTER).stdout
    assert "\x1b[32m\x1b[7m%1\x1b[0m" in compare(BEFORE, AFTER, "--color=always").stdout


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_as_the_diff_driver_of_a_real_repository(tmp_path):
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    environment = {"PATH": path, "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments):
        done = subprocess.run(["git", *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    git("init", "-q")
    git("config", "diff.mlir.command", "pyopt-diff")
    (tmp_path / ".gitattributes").write_text("*.mlir diff=mlir\n")
    (tmp_path / "-edited.mlir").write_text(BEFORE)
    (tmp_path / "deleted.mlir").write_text("func.func private @old(i1, i2, i3)\n")
    (tmp_path / "moved.mlir").write_text(BEFORE.replace("@f", "@moved"))
    git("add", ".")
    git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Start")
    (tmp_path / "-edited.mlir").write_text(AFTER)
    (tmp_path / "deleted.mlir").unlink()
    (tmp_path / "moved.mlir").rename(tmp_path / "renamed.mlir")
    (tmp_path / "added file.mlir").write_text("module @new {}\n")
    (tmp_path / "binary.mlir").write_bytes(b"\x80\x81\0\2")
    git("add", "-A")

    assert changes(git("diff", "--cached", "--", "./-edited.mlir")) == INSERTION
    everything = git("diff", "--cached")
    assert "--- /dev/null\n+++ b/added file.mlir\n@@ -0,0 +1,2 @@\n+module @new {\n" in everything
    assert "--- a/deleted.mlir\n+++ /dev/null\n" in everything
    assert "@moved" not in everything
    assert "diff --git a/moved.mlir b/renamed.mlir\nrename from moved.mlir\nrename to renamed.mlir\n" in everything


def test_git_passes_two_paths_and_a_new_mode(tmp_path):
    (file := tmp_path / "a.mlir").write_text(BEFORE)
    outcome = diff.command.run(["a.mlir", str(file), "0" * 40, "100644", str(file), "0" * 40, "100755", "b.mlir"])
    assert outcome[:3] == (0, "diff --git a/a.mlir b/b.mlir\nold mode 100644\nnew mode 100755\n", "")
