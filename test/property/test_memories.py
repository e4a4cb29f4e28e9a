"""The memories of the parser, the verifier and the printer must change nothing: not the IR, a place or an error."""

import random
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from pyopt import memories
from pyopt.decl.verify import verify
from pyopt.diagnostics import Error, Source
from pyopt.loader import Catalog
from pyopt.text.chunks import split_source
from pyopt.text.parser import parse_module
from pyopt.text.printer import PrintOptions, print_op

FILES = sorted(Path(__file__).parents[1].glob("dialects/*/*.mlir"))
SLIPS = {
    r"\b\d+(?=x)": ["1", "7", "?"],
    r"%\w+": ["%0", "%x", "%a", "%"],
    r"(?<= )\d+(?= :)": ["3", "300", "1.5"],
    r"[fi]32": ["i64", "f16", "index"],
}
ALIAS = re.compile(r"(?m)^[#!]\w+ = .*\n")


def outcome(text):
    """What the parser, the verifier and the printer give, as far as the text gets."""
    stages = []
    try:
        root = parse_module(Source("a.mlir", text), Catalog(), allow_unregistered=True)
        stages.append(print_op(root, PrintOptions(unverified=True, debug_info=True, local_scope=True)))
        verify(root)
        stages.append(print_op(root))
    except Error as fault:
        stages.append(str(fault))
    return stages


def with_slip(text, rng):
    pattern = rng.choice(list(SLIPS))
    spots = list(re.finditer(pattern, text))
    if not spots:
        return text
    spot, new = rng.choice(spots), rng.choice(SLIPS[pattern])
    if rng.random() < 0.5:
        return re.sub(pattern, lambda found: new if found[0] == spot[0] else found[0], text)
    return text[: spot.start()] + new + text[spot.end() :]


def with_some_types_unspaced(text, rng):
    return re.sub(rf"(?<={rng.choice(':,>')}) (?=(tensor|memref|vector)<)", "", text)


def with_spaced_types_changed(text):
    return re.sub(r" (tensor|memref|vector)<", r"\g<0>2x", text)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_later_copy_is_treated_as_if_it_came_first(path, monkeypatch):
    rng, source = random.Random(0), Source("a.mlir", re.sub(r"(?m)^ *//(?! -----).*\n", "", path.read_text()))
    chunks = [source.text[start:end] for start, end in split_source(source)]
    texts = []
    for chunk in rng.sample(chunks, min(len(chunks), 4)):
        aliases, copy = "".join(ALIAS.findall(chunk)), f"module {{\n{ALIAS.sub('', chunk)}}}\n"
        texts += [aliases + 2 * copy + last for last in (copy, with_slip(copy, rng), with_slip(copy, rng))]
        tight = with_some_types_unspaced(copy, rng)
        texts.append(aliases + 2 * tight + with_spaced_types_changed(tight))
    remembering = list(map(outcome, texts))
    monkeypatch.setattr(memories, "are_on", False)
    assert remembering == list(map(outcome, texts))


@pytest.mark.parametrize(
    "slow_step", ["text.structure.Structure.custom_form", "decl.verify.check_fields", "text.printer.Printer.operation"]
)
def test_the_switch_reaches_each_memory(slow_step, monkeypatch):
    text = "".join(f"%{number} = arith.constant 1 : i32\n" for number in range(50))
    step, calls = resolve_name(f"pyopt.{slow_step}"), []
    monkeypatch.setattr(f"pyopt.{slow_step}", lambda *arguments: calls.append(1) or step(*arguments))

    def count():
        calls.clear()
        verify(root := parse_module(Source("a.mlir", text), Catalog()))
        print_op(root)
        return len(calls)

    remembering = count()
    monkeypatch.setattr(memories, "are_on", False)
    assert remembering < 10 < 50 <= count()


def test_a_bare_percent_sign_is_not_taken_for_a_name():
    lines = ["%a = arith.constant 1 : i32", *(f"%{number} = arith.addi %a, %a : i32" for number in range(5))]
    (error,) = outcome("\n".join([*lines, "%b = arith.addi %a, % : i32", "%c = arith.addi %a, %a : i32", ""]))
    assert error.startswith("a.mlir:7:21: error: unexpected character '%'")
