"""The smaller flags that `pyopt` shares with mlir-opt, and the matching of expected diagnostics."""

import subprocess
import sys

import pytest

from pyopt.tools.opt import main

EMPTY = b"func.func @f() { return }\n"


def test_flags_from_files_that_name_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my input.mlir").write_bytes(EMPTY)
    (tmp_path / "outer").write_bytes("'my input.mlir'\r\n@inner -p".encode("utf-16"))
    (tmp_path / "inner").write_text("--mlir-print-op-generic\n")
    assert main.run(["@outer", "cse"]) == main.run(["--mlir-print-op-generic"], EMPTY)


@pytest.mark.parametrize(("content", "words"), [("@flags", "does one name itself"), ("'--cse", "no closing quotation")])
def test_a_bad_file_of_flags(tmp_path, monkeypatch, content, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "flags").write_text(content)
    outcome = main.run(["@flags"])
    assert outcome.status == 1
    assert words in outcome.stderr


def test_an_input_or_a_value_may_start_with_an_at_sign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("@in", "in", "out"):
        (tmp_path / name).write_bytes(EMPTY)
    assert main.run(["@in", "-o", "@out"]).status == 0
    assert "@f" in (tmp_path / "@out").read_text()


def test_the_marker_between_outputs():
    outcome = main.run(["--split-input-file", "--output-split-marker=// next"], EMPTY + b"// -----\n" + EMPTY)
    assert outcome.stdout.split("// next\n") == [main.run([], EMPTY).stdout] * 2


def test_the_dumped_pipeline_reads_back():
    dumped = main.run(["--dump-pass-pipeline", "-p", "func.func(tile{tile-sizes=2}),cse"], EMPTY).stderr
    title, _, pipeline = dumped.partition("\n")
    assert title == "Pass Manager with 2 passes:"
    assert pipeline == "builtin.module(\n  func.func(\n    tile{tile-sizes=2}\n  ),\n  cse\n)\n\n"
    assert main.run(["--dump-pass-pipeline", "-p", pipeline], EMPTY).stderr == dumped


@pytest.mark.parametrize(("printed", "words"), [("module {", "does not read back"), ("module {}", "as other IR")])
def test_a_round_trip_sees_a_broken_printer(monkeypatch, printed, words):
    assert main.run(["--verify-roundtrip"], EMPTY) == main.run([], EMPTY)
    texts = iter([printed, "module @other {}"])
    monkeypatch.setattr("pyopt.tools.opt.print_op", lambda *_: next(texts))
    assert words in main.run(["--verify-roundtrip"], EMPTY).stderr


@pytest.mark.parametrize(("value", "is_shown"), [("", True), ("=false", False)])
def test_the_note_that_shows_an_invalid_op(value, is_shown):
    outcome = main.run([f"--mlir-print-op-on-diagnostic{value}"], b"func.func @f() -> i1 { return }")
    assert "error: 'func.return' op" in outcome.stderr
    assert ("see current operation" in outcome.stderr) == is_shown


def expects(*comments):
    lines = [f"// expected-error-re @below {{{{{comment}}}}}" for comment in comments]
    text = "\n".join([*lines, "func.func @f() -> (i1, i1) { return %a, %b : i1, i1 }"])
    return main.run(["--verify-diagnostics"], text.encode()).status == 0


def test_one_comment_meets_many_diagnostics_and_like_comments_take_turns():
    assert expects("undeclared")
    assert expects("undeclared", "undeclared")
    assert not expects("undeclared", "undeclared", "undeclared")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("use[[:blank:]]of[[:print:]]+name [[:punct:]][[:graph:]]", True),
        ("[^[:cntrl:][:digit:]]se", True),
        ("[[:<:]]of[[:>:]]", True),
        ("[[u]s[[=e=]][]\\ ]of", True),
        ("us[e\\]", True),
        ("[[:<:]]se", False),
        ("use[[:punct:]]", False),
        ("[[:vowel:]]", False),
    ],
)
def test_posix_brackets(pattern, matches):
    assert expects(f"{{{{{pattern}}}}}") == matches


def test_commands_collect_their_garbage():
    program = "import gc, pyopt.tools.reduce as r; r.main = lambda: print(gc.isenabled()); "
    program += "from pyopt.tools.launch import reduce; reduce()"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True\n"
