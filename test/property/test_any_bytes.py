"""Any bytes give a result or a diagnostic. The inputs are mutations of the lit tests.

For a longer run: `python test/property/test_any_bytes.py SECONDS [SEED]`.
"""

import random
import re
import sys
import time
from pathlib import Path

from pyopt.tools.opt import main

TOKEN = re.compile(r'"[^"\n]*"|[%#!^@]?[A-Za-z_][\w.]*|%?\d+|->|\s+|.', re.DOTALL)
NUMBERS = ["0", "1", "2", "-1", "7", "-9223372036854775808", "99999999999999999999", "1.5", "?"]
TYPES = ["i0", "i1", "f16", "index", "none", "complex<f32>", "tuple<>", "!a.b", "tensor<*xf32>", "tensor<f32>"]
TYPES += ["tensor<0xi1>", "memref<*xf32>", "memref<?xi8>", "memref<f32>", "vector<f32>", "vector<[4]xf32>"]
ATTRIBUTES = [
    "unit",
    "true",
    "[]",
    "[[]]",
    "{}",
    '""',
    "array<i64>",
    "array<i32: 1>",
    "array<i64: -1, 9>",
    "@f",
    "#a.b",
]
ATTRIBUTES += ["affine_map<() -> ()>", "[affine_map<(i) -> (i, 0)>]", "dense<> : tensor<0xi8>", "-1 : i64", "9 : index"]
ODD_TOKENS = [*NUMBERS, *TYPES, *ATTRIBUTES, "loc(unknown)", "^bb0", "%0#1", "a.b", *'{}()[]<>:,=*x\\"\0\xa0\udcff']
FLAGS = [[], [], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"], ["--verify-diagnostics"]]


def run(text, *flags):
    return main.run(["--allow-unregistered-dialect", *flags], text.encode(errors="surrogateescape"))


def samples():
    files = sorted(path for path in Path(__file__).parents[1].rglob("*.mlir") if "Inputs" not in path.parts)
    chunks = (chunk for path in files for chunk in path.read_text(errors="replace").split("// -----"))
    return [text for chunk in chunks if (text := re.sub(r"(?m)^\s*//.*\n", "", chunk).strip())]


def mutated(text, rng):
    tokens = TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 1, 1, 2, 3])):
        at = rng.choice([position for position, token in enumerate(tokens) if not token.isspace()] or [0])
        old = "".join(tokens[at : at + 1])
        alike = [token for token in tokens if token[:1] == old[:1] or (token[:1].isdigit() and old.isdigit())] or [""]
        match rng.randrange(12):
            case 0:
                del tokens[at : at + rng.choice([1, 2, 3, 4, 12, len(tokens)])]
            case 1:
                tokens[at:at] = tokens[at : at + rng.randrange(1, 6)]
            case 2 | 3:
                tokens[at : at + 1] = [rng.choice(ODD_TOKENS)]
            case 4 | 5:
                tokens[at : at + 1] = [rng.choice(alike)]
            case 6:
                new = rng.choice([*alike, *NUMBERS])
                tokens = [new if token == old else token for token in tokens]
            case choice:
                edit = [_retyped, _retyped, _with_other_attribute, _with_other_attribute, _with_other_arity][choice - 7]
                tokens = TOKEN.findall(edit("".join(tokens), rng))
    return "".join(tokens)


def _retyped(text, rng):
    """Changing a type everywhere gets past the parser, to the verifiers."""
    old = rng.choice(re.findall(r"\b(?:tensor|memref|vector)<[^<>]*>|(?<= )(?:[fi]\d+|index)\b", text) or ["f32"])
    shorter, longer = re.sub(r"[\d?]+x", "", old, count=1), old.replace("<", "<2x")
    return text.replace(old, rng.choice([shorter, longer, rng.choice(TYPES), rng.choice(TYPES)]))


def _edit_one(pattern, text, rng, edit):
    spots = list(re.finditer(pattern, text))
    spot = rng.choice(spots) if spots else None
    return text[: spot.start()] + edit(spot) + text[spot.end() :] if spot else text


def _with_other_attribute(text, rng):
    value = r"(?<=\w = )(?:array<[^>]*>|\[[^][]*\]|#[\w.]+(?:<[^<>]*>)?|-?\d+ : \w+)"
    return _edit_one(value, text, rng, lambda spot: rng.choice(ATTRIBUTES))


def _with_other_arity(text, rng):
    """In generic form, drop or repeat an op's first operand together with its type."""
    op = r'"\((%[\w#]+(?:, )?)(.* : \()(\w+(?:<[^<>]*>)?(?:, )?)'
    repeated = r'"(\1, \1\2\3, \3'
    return _edit_one(op, text, rng, lambda spot: spot.expand(rng.choice([r'"(\2', repeated])).replace(", , ", ", "))


def fault_in(text, flags):
    outcome = run(text, *flags)
    if "internal error" in outcome.stderr:
        return outcome.stderr
    if outcome.status == 1:
        return None if any(each.severity == "error" for each in outcome.diagnostics) else "failed in silence"
    again = run(outcome.stdout) if flags != ["--verify-diagnostics"] else outcome
    return f"the output cannot be read: {again.stderr}" if again.status else None


def faults(seed, keep_going):
    rng, texts, count = random.Random(seed), samples(), 0
    while keep_going(count := count + 1):
        text = rng.choice(texts)
        text = (rng.random() < 0.5 and run(text, "--mlir-print-op-generic").stdout) or text
        text, flags = mutated(text, rng), rng.choice(FLAGS)
        if fault := fault_in(text, flags):
            yield fault, flags, text


def test_mutated_tests_give_a_result_or_a_diagnostic():
    assert list(faults(0, lambda count: count <= 400)) == []


def test_random_bytes_give_a_result_or_a_diagnostic():
    rng = random.Random(0)
    for _ in range(200):
        assert fault_in(rng.randbytes(rng.randrange(12)).decode(errors="surrogateescape"), []) is None


if __name__ == "__main__":
    deadline = time.monotonic() + float(sys.argv[1])
    for fault, flags, text in faults("".join(sys.argv[2:]), lambda count: time.monotonic() < deadline):
        print(f"// {' '.join(flags)} {fault.splitlines()[0]}\n{text}\n// -----".encode(errors="replace").decode())
