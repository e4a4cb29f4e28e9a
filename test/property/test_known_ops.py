"""Remembering ops must change nothing: a parser without that memory gives the same IR, places and errors."""

import random
import re
from pathlib import Path

import pytest

from pyopt.diagnostics import Error, Source
from pyopt.loader import Catalog
from pyopt.text.chunks import split_source
from pyopt.text.known_ops import KnownOps
from pyopt.text.parser import parse_module
from pyopt.text.printer import PrintOptions, print_op

FILES = sorted(Path(__file__).parents[1].glob("dialects/*/*.mlir"))
SLIPS = {r"\b\d+(?=x)": ["1", "7", "?"], r"%\w+": ["%0", "%x", "%a"], r"(?<= )\d+(?= :)": ["3", "300", "1.5"]}


def outcome(text):
    try:
        root = parse_module(Source("a.mlir", text), Catalog(), allow_unregistered=True)
    except Error as fault:
        return str(fault)
    return print_op(root, PrintOptions(unverified=True, debug_info=True, local_scope=True))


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
def test_a_second_copy_reads_as_if_it_came_first(path, monkeypatch):
    rng, source = random.Random(0), Source("a.mlir", re.sub(r"(?m)^ *//(?! -----).*\n", "", path.read_text()))
    chunks = [source.text[start:end] for start, end in split_source(source)]
    texts = []
    for chunk in rng.sample(chunks, min(len(chunks), 4)):
        second = re.sub(r"(?m)^[#!]\w+ = .*\n", "", chunk)
        texts += [chunk + second, chunk + with_slip(second, rng), chunk + with_slip(second, rng)]
        tight = with_some_types_unspaced(chunk + second, rng)
        texts.append(tight + with_spaced_types_changed(re.sub(r"(?m)^[#!]\w+ = .*\n", "", tight)))
    remembering = list(map(outcome, texts))
    monkeypatch.setattr(KnownOps, "remember", lambda *arguments: None)
    assert remembering == list(map(outcome, texts))
