"""Runs a case as `pyopt --verify-numerics=strict` would."""

import re
from typing import NamedTuple

from pyopt.decl.verify import verify
from pyopt.diagnostics import Source
from pyopt.loader import Catalog
from pyopt.pipeline.manager import Observer, PassManager
from pyopt.pipeline.parse import parse_pipeline
from pyopt.text.parser import parse_module
from pyopt.text.printer import print_op
from pyopt.validate.baseline import Options
from pyopt.validate.inputs_lines import inputs_lines
from pyopt.validate.observer import NumericsObserver


class Outcome(NamedTuple):
    output: str
    checked_passes: list
    """Those that changed a function, which then computed the same."""


class Verdicts(Observer):
    def __init__(self):
        self.checked_passes = []

    def after_pass(self, current, op, report):
        if "same" in report.verdicts.values():
            self.checked_passes.append(current.name)


class Changes(Observer):
    def __init__(self):
        self.passes, self.before = set(), ""

    def before_pass(self, current, op):
        self.before = print_op(op)

    def after_pass(self, current, op, report):
        if print_op(op) != self.before:
            self.passes.add(current.name)


def changing_passes(case):
    """Nothing is run, so this is a quick way to choose cases."""
    root, changes = read(Source("case.mlir", str(case))), Changes()
    PassManager(lambda diagnostic: None, [changes]).run(parse_pipeline(case.pipeline, Catalog()), root)
    return changes.passes


def read(source):
    root = parse_module(source, Catalog())
    verify(root)
    return root


def without_maps(text):
    """As in MLIR, reading `a + (b + c)` back from `a + b + c` may simplify it further."""
    return re.sub(r"^#map\d* = .*\n|(?<=#map)\d+", "", text, flags=re.MULTILINE)


def judge(case):
    """Raises if a function cannot be run, if a pass fails, leaves invalid IR or changes a result, or if the output
    does not read back the same."""
    source, said, verdicts = Source("case.mlir", str(case)), [], Verdicts()
    root = read(source)
    numerics = NumericsObserver(said.append, inputs_lines(source), Options(), strict=True)
    PassManager(said.append, [verdicts, numerics]).run(parse_pipeline(case.pipeline, Catalog()), root)
    output = print_op(root)
    again = print_op(read(Source("output.mlir", output)))
    assert without_maps(again) == without_maps(output), "the output reads back as another program"
    return Outcome(output, verdicts.checked_passes)
