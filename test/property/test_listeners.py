"""A listener hears of every op that a pass erases, whichever rewriter or driver the pass uses."""

import pytest
from property.fuzzer.cases import SCHEDULES, THEMES, random_case, theme_of

from pyopt.diagnostics import Error, Source
from pyopt.dialects import arith, scf
from pyopt.loader import Catalog
from pyopt.pipeline.base import PassGroup
from pyopt.pipeline.parse import parse_pipeline
from pyopt.rewrite import Listener, Report
from pyopt.text.parser import parse_module


class Recorder(Listener):
    def __init__(self):
        self.erased, self.successors = set(), {}

    def op_replaced(self, old, new):
        self.successors[old] = new

    def value_replaced(self, old, new):
        self.successors[old] = new

    def op_erased(self, op):
        self.erased.add(op)


def listen(each, root):
    report, recorder = Report(), Recorder()
    report.listeners.append(recorder)
    each.run(root, report)
    return recorder


def passes_of(pipeline):
    items = parse_pipeline(pipeline, Catalog())
    return [each for item in items for each in (item.members if isinstance(item, PassGroup) else [item])]


@pytest.mark.parametrize("seed", [seed for seed in range(2 * len(THEMES)) if theme_of(seed) is not SCHEDULES])
def test_no_op_goes_unheard(seed):
    case = random_case(seed)
    module = parse_module(Source("test.mlir", case.text), Catalog())
    for each in passes_of(case.pipeline):
        before = set(module.walk())
        try:
            heard = listen(each, module)
        except Error:
            return
        assert before - set(module.walk()) == before & heard.erased, each


def test_a_loop_is_followed_when_it_loses_a_result():
    text = """
    func.func @f(%n: index, %x: index) -> index {
      %r:2 = scf.for %i = %x to %n step %x iter_args(%unread = %x, %sum = %x) -> (index, index) {
        %next = arith.addi %sum, %i : index
        scf.yield %i, %next : index, index
      }
      return %r#1 : index
    }"""
    module = parse_module(Source("test.mlir", text), Catalog())
    (old,), (add,) = module.walk(scf.ForOp), module.walk(arith.AddIOp)
    heard = listen(*passes_of("canonicalize"), module)
    (new,) = module.walk(scf.ForOp)
    assert heard.successors == {old: new, old.results[1]: new.results[0]}
    assert old in heard.erased and add not in heard.erased
