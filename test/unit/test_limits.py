"""Deep or explosive input works below the limits, with Python's default recursion limit, and is refused above them."""

import re
import sys

import pytest

from pyopt.limits import MAX_INTEGER_WIDTH, MAX_LITERAL_LENGTH, MAX_NESTING
from pyopt.tools.opt import main

PYTHON_RECURSION_LIMIT = 1000


def run(text, *flags):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(PYTHON_RECURSION_LIMIT)
    try:
        return main.run(["--allow-unregistered-dialect", *flags], text.encode())
    finally:
        sys.setrecursionlimit(limit)


def holding(attribute):
    return f'"a.b"() {{x = {attribute}}} : () -> ()\n'


def wrapped(before, inside, after):
    return lambda depth: before * depth + inside + after * depth


def in_function(before, after):
    body = wrapped(before, "a.touch %c\n", after)
    return lambda depth: f"func.func @f(%c: i1, %n: index) {{\n{body(depth)}return\n}}"


def attribute(before, inside, after):
    return lambda depth: holding(wrapped(before, inside, after)(depth))


def aliases(first, template, sigil="#"):
    def text(count):
        lines = [f"{sigil}a{n + 1} = {template.replace('@', f'{sigil}a{n}')}\n" for n in range(count)]
        return f"{sigil}a0 = {first}\n{''.join(lines)}{holding(f'{sigil}a{count}')}"

    return text


def loops(depth):
    headers = "".join(f"scf.for %i{n} = %n to %n step %n {{\n" for n in range(depth))
    return f"func.func @f(%n: index) {{\n{headers}a.touch %n\n{'}' * depth}\nreturn\n}}"


NESTS = {
    "modules": wrapped("module {", "", "}"),
    "branches": in_function("scf.if %c {\n", "}\n"),
    "else branches": in_function("scf.if %c {\n} else {\n", "}\n"),
    "loops": loops,
    "generic ops": in_function('"a.b"() ({\n', "}) : () -> ()\n"),
    "opaque ops": in_function("a.b {\n", "}\n"),
    "arrays": attribute("[", "1", "]"),
    "dictionaries": attribute("{a = ", "1", "}"),
    "tuples": attribute("tuple<", "i1", ">"),
    "function types": attribute("(", "i1", ") -> i1"),
    "encodings": attribute("tensor<f32, ", "1", ">"),
    "locations": lambda depth: holding("loc(" + wrapped('"n"(', '"f":1:1', ")")(depth) + ")"),
    "array aliases": aliases("1", "[@]"),
    "call sites": aliases('loc("f":1:1)', 'loc(callsite("g":1:1 at @))'),
    "expressions": lambda depth: holding(f"affine_map<(i)[s] -> ({wrapped('(', 'i', ' floordiv s)')(depth)})>"),
}
PRINTINGS = [[], ["--mlir-print-op-generic"], ["--mlir-print-local-scope"], ["--mlir-print-debuginfo"]]


@pytest.mark.parametrize("kind", NESTS)
def test_nesting_up_to_the_limit_works(kind):
    text = NESTS[kind](MAX_NESTING - 3)
    for flags in [*PRINTINGS, ["--canonicalize", "--cse"]]:
        outcome = run(text, *flags)
        assert (outcome.status, outcome.stderr) == (0, "")
    assert run(run(text).stdout).stdout == run(text).stdout


@pytest.mark.parametrize("kind", NESTS)
def test_deeper_nesting_is_refused_at_its_place(kind):
    outcome = run(NESTS[kind](3000))
    assert outcome.status == 1
    assert outcome.stderr.startswith("<stdin>:")
    assert re.search("limited to|operators deep", outcome.diagnostics[0].message)
    assert len(outcome.stderr) < 1000


@pytest.mark.parametrize(
    "doubling",
    [
        aliases("1", "[@, @]"),
        aliases("1", "{a = @, b = @}"),
        aliases("1", "#a.b<@, @>"),
        aliases("1", "distinct[0]<[@, @]>"),
        aliases("i1", "tuple<@, @>", "!"),
        aliases("i1", "!a.b<@, @>", "!"),
        aliases("loc(unknown)", "loc(callsite(@ at @))"),
        aliases("affine_map<(i) -> (i mod 2 + i floordiv 3)>", "[@, @]"),
    ],
)
def test_aliases_cannot_grow_exponentially(doubling):
    assert run(doubling(10), "--mlir-print-local-scope").status == 0
    outcome = run(doubling(64))
    assert outcome.stderr.startswith("<stdin>:")
    assert "expands through aliases" in outcome.diagnostics[0].message


@pytest.mark.parametrize(
    ("fine", "excessive"),
    [
        (holding(f"1 : i{MAX_INTEGER_WIDTH}"), holding(f"1 : i{MAX_INTEGER_WIDTH + 1}")),
        (holding("0." + "1" * 100), holding("0." + "1" * MAX_LITERAL_LENGTH)),
        (holding("9" * 1000 + " : i4096"), holding("9" * 10_000 + " : i4096")),
        (holding("tensor<1000000000000xf32>"), holding(f"tensor<{'9' * 10_000}xf32>")),
        ("%0:100 = a.b", "%0:1000000000 = a.b"),
    ],
    ids=["width", "float", "integer", "dimension", "results"],
)
def test_sizes_are_limited(fine, excessive):
    assert run(fine).status == 0
    outcome = run(excessive)
    assert outcome.stderr.startswith("<stdin>:1:")
    assert "limited to" in outcome.diagnostics[0].message


def test_a_huge_splat_is_never_expanded():
    type = "tensor<100000x100000xf32>"
    text = f"""func.func @f() -> {type} {{
      %0 = arith.constant dense<1.5> : {type}
      %1 = arith.addf %0, %0 : {type}
      return %1 : {type}
    }}"""
    assert f"dense<3.000000e+00> : {type}" in run(text, "--canonicalize", "--cse").stdout
