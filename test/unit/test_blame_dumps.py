"""`pyopt-blame` on dumps, in the forms that people have them."""

import re
import tracemalloc
from pathlib import Path

import pytest

import pyopt
from pyopt.tools.blame import main

DUMPS = Path(__file__).with_name("dumps")
SOURCE = ["--source", str(DUMPS / "two-functions.mlir")]
GUILTY = "error: pass 'affine-super-vectorize' changes what @main computes: argument 0 at [5] is"
FUNCTIONS = (DUMPS / "functions.dump").read_text()


def function(op, name="f", visibility=""):
    return f"func.func {visibility}@{name}(%x: f32, %y: f32) -> f32 {{\n  %r = {op} : f32\n  return %r : f32\n}}\n"


def module(*members):
    return "module {\n" + re.sub(r"(?m)^(?=.)", "  ", "".join(members)) + "}\n"


ADD, COMMUTED, WRONG = (function(op) for op in ("arith.addf %x, %y", "arith.addf %y, %x", "arith.subf %x, %y"))
UNKNOWN = function("toy.addf %x, %y")


def dump(flag, text, when="After"):
    return f"// -----// IR Dump {when} Some::Pass ({flag}) //----- //\n{text}\n"


def blame(start, *flags, **after):
    text = dump("first", start, "Before") + "".join(dump(flag, text) for flag, text in after.items())
    return main.run(["-", *flags], text.encode())


def rows(outcome):
    return [" ".join(line.partition(":")[0].split()[1:]) for line in outcome.stdout.splitlines()]


@pytest.mark.parametrize("flags", [[], ["--bisect"]])
@pytest.mark.parametrize("name", ["functions.dump", "before.dump", "generic.dump", "tree"])
def test_each_form_of_dump_leads_to_the_guilty_pass(name, flags):
    outcome = main.run([str(DUMPS / name), *SOURCE, *flags])
    assert outcome.status == 1
    assert GUILTY in outcome.stderr


@pytest.mark.parametrize(
    "content",
    [
        FUNCTIONS.replace("\n", "\r\n").encode("utf-16"),
        FUNCTIONS.replace(" ", "\u00a0").encode(),
        FUNCTIONS.replace("\n", " \t\n").encode(),
        re.sub(r"(?m)^", "    ", FUNCTIONS).encode(),
        "".join(f"[12:00:{n % 60:02}] {line}\n" for n, line in enumerate(FUNCTIONS.splitlines())).encode(),
        f"It fails:\n```\n{FUNCTIONS}```\nWhy?".encode(),
        FUNCTIONS.replace("// -----//", "a.mlir:1:1: remark: module {\n// -----//").encode(),
        re.sub(r"After (\w+) \((.*?)\)", r"After \1Pass: \2{a=(1) b={2}}", FUNCTIONS).encode(),
    ],
    ids=["utf-16", "no-break spaces", "trailing spaces", "indented", "log", "pasted", "remarks", "newer banner"],
)
def test_dumps_as_they_are_saved_and_pasted(content):
    assert main.run(["-", *SOURCE], content)[:2] == main.run(["-", *SOURCE], FUNCTIONS.encode())[:2]


def test_a_header_may_span_lines():
    header = 'module attributes {toy.target = #toy.target<"}"\n    = 2>} {'
    outcome = blame(module(ADD).replace("module {", header), wrong=module(WRONG).replace("module {", header))
    assert rows(outcome) == ["wrong differs"]


def test_the_error_points_into_the_dump():
    (error,) = main.run([str(DUMPS / "functions.dump"), *SOURCE]).diagnostics
    assert (error.file, error.line) == (SOURCE[1], 9)
    outcome = blame(module(ADD), wrong=module(WRONG))
    assert "<stdin>:11:3: error: pass 'wrong' changes" in outcome.stderr
    assert "\n  func.func @f(" in outcome.stderr


def test_iree_down_to_flow():
    outcome = main.run([str(DUMPS / "iree.dump"), "--source", str(DUMPS / "constant-product.mlir")])
    assert (outcome.status, outcome.stderr) == (0, "")
    assert "iree-flow-outline-dispatch-regions same" in rows(outcome)


def test_only_passes_that_change_a_followed_function_get_a_row():
    unused = function("arith.mulf %x, %y", "g")
    outcome = blame(module(ADD), "--entry=f", idle=module(ADD), other=module(ADD, unused), commute=module(COMMUTED))
    assert (outcome.status, rows(outcome)) == (0, ["commute same"])


def test_the_entry_may_be_dumped_after_another_function():
    text = dump("a", ADD.replace("@f", "@g"), "Before") + dump("a", ADD, "Before") + dump("a", WRONG)
    assert main.run(["-", "--entry=f"], text.encode()).status == 1


def test_the_innermost_pass_is_named():
    assert rows(blame(module(ADD), inner=WRONG, outer=module(WRONG))) == ["inner differs"]


def test_a_change_between_two_dumps_is_not_put_on_either_pass():
    text = dump("a", ADD, "Before") + dump("a", ADD) + dump("b", WRONG, "Before") + dump("b", WRONG)
    assert "error: a pass that the dump does not show changes" in main.run(["-"], text.encode()).stderr


@pytest.mark.parametrize("flags", [[], ["--bisect"]])
@pytest.mark.parametrize("unchecked", [UNKNOWN, "func.func @f( {\n}\n", ADD.replace("%r : f32", "")])
def test_a_stage_that_is_not_checked_is_never_blamed_alone(unchecked, flags):
    outcome = blame(module(ADD), *flags, a=module(COMMUTED), b=module(unchecked), c=module(WRONG))
    assert outcome.status == 1
    assert "error: one of the 2 passes from 'b' to 'c' changes what @f computes" in outcome.stderr


def test_the_search_goes_on_after_a_stage_that_is_not_checked():
    outcome = blame(module(ADD), a=module(UNKNOWN), b=module(COMMUTED))
    assert (outcome.status, rows(outcome)) == (2, ["a not checked", "b same"])
    assert "toy.addf" in outcome.stdout


def test_it_starts_at_the_first_stage_that_can_be_run():
    outcome = blame(module(UNKNOWN), lower=module(ADD), commute=module(COMMUTED))
    assert (outcome.status, rows(outcome)) == (0, ["commute same"])
    assert "@f is followed from the IR after pass 1 ('lower')" in outcome.stderr


@pytest.mark.parametrize(("size", "status"), [(2, 0), (0, 2)])
def test_an_input_with_undefined_results_is_at_fault(size, status):
    text = f"""func.func @f(%x: tensor<{size}xf32>) -> tensor<4xf32> {{
  %e = tensor.empty() : tensor<4xf32>
  %r = tensor.insert_slice %x into %e[0] [{size}] [1] : tensor<{size}xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}}
"""
    outcome = blame(module(text), move=module(text.replace("@f(", "@f( ")))
    assert outcome.status == status
    assert "the input is at fault" in outcome.stderr
    assert "<stdin>:4:10: note: this tensor.empty gives the undefined elements" in outcome.stderr


def test_an_input_that_stops_is_at_fault():
    stops = ADD.replace("  return", '  %no = arith.constant false\n  cf.assert %no, "never"\n  return')
    outcome = blame(module(stops), drop=module(ADD))
    assert (outcome.status, outcome.stdout) == (2, "")
    assert "the input is at fault" in outcome.stderr
    assert "<stdin>:6:5: note: the run stops here" in outcome.stderr


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (dump("a", module(ADD)) + dump("b", module(COMMUTED)), "--source"),
        (dump("a", ADD, "Before"), "--mlir-print-ir-after-all"),
        (ADD, "--mlir-print-ir-after-all"),
        (dump("a", ADD, "Before") + dump("a", COMMUTED)[:-20], "cut short"),
        (dump("a", ADD, "Before") + dump("a", WRONG)[:-20] + dump("b", ADD), "--mlir-disable-threading"),
        (dump("a", ADD, "Before") + dump("a", WRONG).replace(" (a)", " Failed (a)"), "the pass failed"),
        (dump("a", module(ADD), "Before") + dump("a", module()), "no longer defines it"),
    ],
)
def test_without_a_verdict_it_says_what_would_help(text, advice):
    outcome = main.run(["-"], text.encode())
    assert outcome.status == 2
    assert advice in outcome.stderr


@pytest.mark.parametrize(
    ("resource", "advice"), [("__elided__", "--mlir-elide-elementsattrs-if-larger"), ("lost", "--source")]
)
def test_constants_without_data_name_the_flag(resource, advice):
    text = (
        "func.func @f() -> tensor<2xi8> {\n  %c = arith.constant VALUE : tensor<2xi8>\n  return %c : tensor<2xi8>\n}\n"
    )
    outcome = blame(text.replace("VALUE", "dense<[1, 2]>"), a=text.replace("VALUE", f"dense_resource<{resource}>"))
    assert outcome.status == 2
    assert advice in outcome.stdout


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_module_that_evaluates_constants_is_no_stage(is_nested):
    guest = module("func.func @evaluate( {\n}\n")
    other = module(ADD, guest) if is_nested else guest
    outcome = blame(module(ADD), a=other, b=function("arith.divf %x, %y", "evaluate"), evaluate=module(COMMUTED))
    assert (outcome.status, rows(outcome)) == (0, ["evaluate same"])


def test_an_initializer_is_put_back_where_it_stores():
    def initializer(name, value):
        body = f"  %c = arith.constant {value} : i32\n  util.global.store %c, @{name} : i32\n  util.return\n"
        return f"util.initializer {{\n{body}}}\n"

    rest = "util.global private @a : i32\nutil.global private @b : i32\n"
    rest += "util.func @f() -> i32 {\n  %b = util.global.load @b : i32\n  util.return %b : i32\n}\n"
    outcome = blame(
        module(initializer("a", 1), initializer("b", 2), rest), x=initializer("a", 5), y=initializer("b", 5)
    )
    assert rows(outcome) == ["x same", "y differs"]


def test_a_private_function_is_judged_through_its_caller():
    caller = function("call @g(%x, %x) : (f32, f32) -> f32").replace(" : f32\n  return", "\n  return")
    before, after = (function(op, "g", "private ") for op in ("arith.addf %x, %y", "arith.addf %x, %x"))
    assert rows(blame(module(before, caller), specialize=module(after, caller))) == ["specialize same"]


def chain(count, wrong_from):
    texts = [WRONG if at >= wrong_from else (ADD, COMMUTED)[at % 2] for at in range(1, count + 1)]
    return {f"p{at}": module(text.replace("%r", f"%r{at}")) for at, text in enumerate(texts, 1)}


@pytest.mark.parametrize("guilty", [1, 2, 17, 31, 32])
def test_bisecting_runs_few_stages(guilty, monkeypatch):
    from pyopt.blame.follower import Follower

    judged, judge = [], Follower.judge
    monkeypatch.setattr(Follower, "judge", lambda self, stage: judged.append(stage) or judge(self, stage))
    assert f"error: pass 'p{guilty}' changes" in blame(module(ADD), "--bisect", **chain(32, guilty)).stderr
    assert len(judged) <= 7


def test_bisecting_finds_a_difference_before_a_tail_that_cannot_be_run():
    tail = {f"low{at}": module(UNKNOWN.replace("%r", f"%t{at}")) for at in range(9)}
    assert "error: pass 'p3' changes" in blame(module(ADD), "--bisect", **chain(4, 3), **tail).stderr
    outcome = blame(module(ADD), "--bisect", **chain(4, 9), **tail)
    assert (outcome.status, rows(outcome)[-1]) == (2, "low0 not checked")


@pytest.mark.parametrize("bisect", [False, True])
def test_memory_does_not_grow_with_the_number_of_dumps(tmp_path, bisect):
    def peak(count):
        dumps = (
            dump("p", module(ADD, f"// {at} {'x' * 200_000}\n"), "Before" * (not at) or "After") for at in range(count)
        )
        (path := tmp_path / "dump").write_text("".join(dumps))
        tracemalloc.start()
        assert pyopt.blame_passes(dump=path, bisect=bisect).verdict == "same"
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(2)
    assert peak(100) < peak(10) + 3_000_000


def test_text_from_a_dump_stays_text(tmp_path):
    name = '"</pre><script>``` $(x)"'
    before, after = (module(text.replace("@f", f"@{name}")) for text in (ADD, WRONG))
    text = dump("a", before, "Before") + dump("a", after).replace("Some::Pass (a)", "<b>\x1b[2J`")
    outcome = main.run(["-", "--save", str(tmp_path), "--report", str(tmp_path / "page.html")], text.encode())
    page, readme = (tmp_path / "page.html").read_text(), (tmp_path / "README.md").read_text()
    assert outcome.status == 1
    assert "\x1b" not in outcome.stdout + outcome.stderr + readme
    assert page.count("<script>") == 1
    assert " open><summary autofocus>1. " in page
    assert "````sh\npyopt-run before.mlir --compare after.mlir '--entry=</pre><script>``` $(x)'" in readme
