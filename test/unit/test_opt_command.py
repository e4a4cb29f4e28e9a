"""The conventions of the `pyopt` command, mostly run in-process."""

import codecs
import io
import os
import shlex
import signal
import subprocess
import sys

import pytest

from pyopt import __version__
from pyopt.loader import Catalog
from pyopt.pipeline import Pass
from pyopt.tools.opt import main

PROGRAM = [sys.executable, "-m", "pyopt"]
SQUARES = """// two words
func.func @f(%x: i32) -> (i32, i32) attributes {label = "two words"} {
  %p = arith.muli %x, %x : i32
  %q = arith.muli %x, %x : i32
  return %p, %q : i32, i32
}
"""
UNDECLARED = SQUARES.replace("%p, %q", "%p, %r")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes, terminals or signals")


def run(line="", text=SQUARES):
    return main.run(shlex.split(line), text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    "line",
    [
        "-cse -",
        "--cse --cse -o - -mlir-print-op-generic --mlir-print-op-generic=false",
        "-p cse --split-input-file=0",
        "-p=canonicalize --pass-pipeline 'builtin.module( func.func(cse) )' -o=- -- -",
        "-pass-pipeline='any(any(cse))' --allow-unregistered-dialect=1 --verify-diagnostics",
    ],
)
def test_spellings_of_one_command(line):
    assert run("--cse").stdout.count("muli") == 1
    assert run(line) == run("--cse")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--canonicalise", "did you mean '--canonicalize'?"),
        ("--remark", "did you mean '--remarks'?"),
        ("--remarks=maybe", "'--remarks' takes true or false"),
        ("--cse=depth=1", "no option 'depth'"),
        ("--cse -p cse", "'--pass-pipeline' cannot"),
        ("-p 'cse,'", "an item is empty"),
        ("-p 'func.func(cse'", "missing ')'"),
        ("-p csee", "did you mean 'cse'?"),
        ("--mlir-print-ir-after=nothing", "'nothing' is not a pass"),
        ("--mlir-elide-elementsattrs-if-larger=many", "'many'"),
        ("--verify-diagnostics=some", "'some'"),
        ("-o", "'-o' needs a value"),
        ("-o absent/out.mlir", "cannot write 'absent/out.mlir'"),
        ("absent.mlir", "cannot read 'absent.mlir'"),
        ("a.mlir b.mlir", "b.mlir"),
        ("a.mlir --report=./a.mlir", "would overwrite the input"),
    ],
)
def test_usage_errors(line, words):
    status, stdout, stderr, _ = run(line)
    assert (status, stdout) == (1, "")
    assert stderr.startswith("pyopt: error: ")
    assert words in stderr


def test_help_lists_each_pass_with_its_options():
    catalog, text = Catalog(), run("--help-hidden").stdout
    for name in catalog.pass_names():
        assert f"--{name}" in text
        for option in catalog.find(f"--{name}", Pass).options():
            assert f"{option.replace('_', '-')}=" in text


def test_the_short_help_names_every_pass_on_two_screens():
    text = run("--help").stdout
    assert {f"--{Catalog().find(f'--{name}', Pass).name}" for name in Catalog().pass_names()} <= set(text.split())
    assert len(text.splitlines()) <= 80


def test_help_explains_the_passes_named():
    text = run("--help --tile").stdout
    assert "[required]" in text
    assert "--cse" not in text


def test_version_and_dialects():
    assert run("-version").stdout == f"pyopt {__version__}\n"
    assert run("--show-dialects").stdout.startswith("Available Dialects: affine,arith,")


def test_no_implicit_module():
    assert run("--no-implicit-module --cse").stdout.startswith("func.func @f")
    assert "cannot run on the top-level 'func.func'" in run("--no-implicit-module -p builtin.module(cse)").stderr
    assert "single top-level operation" in run("--no-implicit-module", SQUARES * 2).stderr


@pytest.mark.parametrize(
    "content",
    [
        SQUARES.replace("\n", "\r\n").encode(),
        SQUARES.replace("\n", "\r").encode(),
        f"// a comment\n{SQUARES}".replace("\n", "\r").encode() + b"\n",
        SQUARES.replace("\n", "\r\r\n").encode(),
        SQUARES.encode("utf-8-sig"),
        SQUARES.encode("utf-16-be"),
        SQUARES.encode("utf-32"),
        SQUARES.encode("utf-32-be"),
        f"{SQUARES}// cut short".encode("utf-16")[:-1],
        SQUARES.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + SQUARES.encode("utf-16-be"),
        SQUARES.encode("utf-16-le"),
        SQUARES.replace("  ", "\u00a0\u00a0").encode(),
        SQUARES.replace("  ", "\u00a0\u00a0").encode("latin-1"),
        f"```mlir\n{SQUARES}```".encode(),
        SQUARES.replace("// two", "// caf\xe9").encode("latin-1"),
    ],
)
def test_pasted_text(content):
    assert run("", content) == run()


def test_pasted_text_keeps_strings_and_line_numbers():
    assert '"two\\C2\\A0words"' in run("", SQUARES.replace("two ", "two\u00a0")).stdout
    assert run("", f"```\n{UNDECLARED}```\n").stderr.startswith("<stdin>:6:14: error:")


def test_a_stray_byte_is_named():
    assert "unexpected byte 0xE9, which is not UTF-8" in run("", b"\xe9").stderr
    assert "starts a terminal's colour code" in run("", "\x1b[32mmodule {}").stderr


def test_a_misspelt_dialect_gets_a_suggestion():
    assert "did you mean 'arith.constant'?" in run("", "%0 = airth.constant 1").stderr


def test_bytecode_is_named():
    assert "MLIR bytecode; convert it" in run("", b"ML\xefR\x0dMLIR").stderr


def test_a_diagnostic_shows_its_line_and_the_op():
    assert run("", "func.func @f() -> i1 {\n\treturn\n}").stderr.splitlines()[1:] == [
        "        return",
        "        ^",
        '<stdin>:2:2: note: see current operation: "func.return"() : () -> ()',
    ]


def test_a_long_line_is_shortened_around_the_caret():
    padding = "\xe9" * 5000
    _, line, caret = run(
        "", f'module attributes {{a.a = "{padding}", a.b = #gone, a.c = "\x1b{padding}"}} {{}}'
    ).stderr.splitlines()
    assert len(line) < 300
    assert line[caret.index("^") :].startswith("#gone")
    assert "\x1b" not in line


def test_a_failing_chunk_costs_only_its_own_output():
    status, stdout, stderr, _ = run("--split-input-file", f"{UNDECLARED}// ----- second\n{SQUARES}// ---\n")
    assert (status, stdout) == (1, f"// -----\n{run().stdout}")
    assert "<stdin>:14:1: warning: near miss" in stderr
    assert run("--split-input-file=NEXT", f"{SQUARES}NEXT\n{SQUARES}").stdout.count("func.func") == 2


@pytest.mark.parametrize(
    "text", ['module attributes {a.b = "// -----"} {}', 'a.b "// -----"', "#a = #a.b<\n// -----\n>"]
)
def test_a_marker_inside_a_token_is_an_error(text):
    outcome = main.run(["--split-input-file", "--allow-unregistered-dialect"], text.encode())
    assert outcome.status == 1
    assert "the split marker lies inside" in outcome.diagnostics[0].message


@pytest.mark.parametrize(("longest", "is_kept"), [(19, False), (20, True)])
def test_only_their_own_flag_elides_resources(longest, is_kept):
    text = b"""module attributes {a.b = dense_resource<w> : tensor<4xi8>} {}
    {-# dialect_resources: { builtin: { w: "0x0100000001020304" } } #-}"""
    flags = ["--mlir-elide-elementsattrs-if-larger=1", f"--mlir-elide-resource-strings-if-larger={longest}"]
    printed = main.run(flags, text).stdout
    assert "dense_resource<w>" in printed
    assert ("0x0100000001020304" in printed) == is_kept


def test_dumps_can_be_read_back():
    dumps = run("--cse --cse --mlir-print-ir-after-all").stderr
    assert run("--split-input-file", dumps).stdout.count("module") == 2


@pytest.mark.parametrize(
    ("comment", "flag", "complaints"),
    [
        ("expected-error @+1 {{undeclared}}", "", []),
        ("expected-error-re@below {{use of {{[[:alpha:]]{10}}} SSA}}", "", []),
        ("expected-error {{undeclared}}", "", ["unexpected error: use of", 'expected error "undeclared" was not']),
        ("expected-warning @+1 {{undeclared}}", "=only-expected", ['expected warning "undeclared" was not']),
        ("expected-error-re @+1 {{{{(}}}}", "", ["invalid regular expression"]),
        ("nothing", "=only-expected", []),
    ],
)
def test_verify_diagnostics(comment, flag, complaints):
    outcome = run(f"--verify-diagnostics{flag}", UNDECLARED.replace("  return", f"  // {comment}\n  return"))
    assert outcome.status == bool(complaints)
    for diagnostic, complaint in zip(outcome.diagnostics, complaints, strict=True):
        assert diagnostic.message.startswith(complaint)


def test_a_diagnostic_with_no_location_can_be_expected():
    text = "// expected-error @unknown {{has 0 operands}}\nfunc.func @f() -> i1 { return loc(unknown) }"
    assert run("", text).stderr.startswith("<unknown>:0: error:")
    assert run("--verify-diagnostics", text).status == 0


def test_a_failed_run_leaves_the_output_file_alone(tmp_path):
    (tmp_path / "old").write_text("old")
    for name in ("old", "new"):
        assert run(f"--split-input-file -o {tmp_path / name}", f"{SQUARES}// -----\n{UNDECLARED}").status == 1
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old", "old")]


@posix_only
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("old", ["short", "long" * 1000])
def test_the_output_file_keeps_its_links_and_mode(tmp_path, link, old):
    target = tmp_path / "target"
    target.write_text(old)
    target.chmod(0o640)
    link(target, tmp_path / "link")
    assert run(f"-o {tmp_path / 'link'}").status == 0
    assert (target.read_text(), target.stat().st_mode & 0o777) == (run().stdout, 0o640)
    assert target.samefile(tmp_path / "link")


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    assert run(f"-o {pipe}").status == 0
    assert os.read(reader, 4096).decode() == run().stdout
    os.close(reader)


def test_a_bug_names_its_pass_and_saves_a_reproducer(tmp_path):
    broken = "from pyopt.passes.cse import CSE; CSE.run = lambda *_: 1 / 0; from pyopt.tools.launch import opt; opt()"

    def crash(*arguments):
        command, environment = [sys.executable, "-c", broken, *arguments], os.environ | {"TMPDIR": str(tmp_path)}
        return subprocess.run(command, input=SQUARES, capture_output=True, text=True, env=environment, check=False)

    done = crash("--cse", "--mlir-print-ir-after-failure", "-o", str(tmp_path / "out"))
    assert done.returncode == 1
    assert "IR Dump After CSE Failed (cse)" in done.stderr
    assert "internal error: pass 'cse' raised ZeroDivisionError" in done.stderr
    assert "Traceback" not in done.stderr
    _, saved, *flags = shlex.split(done.stderr.splitlines()[-1])
    assert flags == ["--cse", "--mlir-print-ir-after-failure"]
    assert "internal error: pass 'cse'" in crash(saved, *flags).stderr


def test_a_closed_pipe_ends_quietly():
    pipe = subprocess.PIPE
    with subprocess.Popen(PROGRAM, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        process.stdin.write(SQUARES.encode())
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@posix_only
def test_an_interrupt_ends_quietly(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    # Opening the pipe returns once pyopt has opened it too.
    with (
        subprocess.Popen([*PROGRAM, pipe], stderr=subprocess.PIPE, preexec_fn=hear_interrupts) as process,
        open(pipe, "w"),
    ):
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


@posix_only
@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_colour_needs_a_terminal_and_no_objection(no_color, is_coloured):
    assert "\x1b" not in run("", UNDECLARED).stderr
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run(PROGRAM, input=UNDECLARED.encode(), stderr=terminal, env=environment, check=False)
    assert (b"\x1b[" in os.read(screen, 4096)) == is_coloured
    os.close(screen)
    os.close(terminal)


def test_output_is_written_in_bulk_under_pythonunbuffered(monkeypatch):
    writes = []

    class Recorder(io.BytesIO):
        def write(self, data):
            writes.append(data)
            return len(data)

    monkeypatch.setattr(sys, "argv", ["pyopt"])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SQUARES.encode())))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Recorder(), write_through=True))
    with pytest.raises(SystemExit):
        main()
    assert writes == [run().stdout.encode()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_large_enough_to_be_mapped_can_be_rewritten_in_place(encoding, tmp_path):
    (path := tmp_path / "large.mlir").write_text(f"// {'x' * (8 << 20)}\n{SQUARES}", encoding=encoding)
    assert main.run([str(path), "--cse", "-o", str(path)], b"").status == 0
    assert path.read_text(encoding="utf-8") == run("--cse").stdout
