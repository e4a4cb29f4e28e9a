import random
from itertools import pairwise

import pytest

from pyopt import ir
from pyopt.decl.verify import verify
from pyopt.diagnostics import Decline, Error, Source
from pyopt.dialects import arith
from pyopt.ir.equivalence import fingerprint
from pyopt.loader import Catalog
from pyopt.rewrite import Report, Rewriter, rewrite_greedily
from pyopt.text.parser import parse_module
from pyopt.text.printer import print_op

SUM = """
func.func @f(%x: i32, %y: i32) -> i32 {
  %0 = arith.addi %x, %y : i32
  return %0 : i32
}
"""


def parse(text):
    return parse_module(Source("test.mlir", text), Catalog())


@pytest.mark.parametrize("place", ["anywhere", "before the newest", "after the newest"])
def test_order_numbers_follow_the_list(place):
    rng, block, ops = random.Random(0), ir.Block(), []
    for _ in range(3000):
        if len(ops) < 3 or place == "anywhere":
            anchor = rng.choice([*ops[-2:], *ops[:1], None]) if len(ops) != 2 else block.last
        else:
            anchor = ops[-1] if place == "before the newest" else ops[-1].next
        ops.append(ir.Operation.create())
        block.insert_before(anchor, ops[-1])
    assert len(block.ops) == 3000
    assert all(first.is_before(second) for first, second in pairwise(block.ops))


def test_a_clone_is_equivalent_and_shares_nothing():
    module = parse(SUM)
    copy = ir.clone(module)
    verify(copy)
    assert fingerprint(copy) == fingerprint(module)
    (add,) = copy.walk(arith.AddIOp)
    add.set_operand(1, add.lhs)
    assert fingerprint(copy) != fingerprint(module)
    assert print_op(module) == print_op(parse(SUM))


def test_declining_drops_what_was_built_and_reports_the_reason():
    def gives_up(op: arith.AddIOp, rewriter: Rewriter):
        square = rewriter.insert(arith.MulIOp(lhs=op.lhs, rhs=op.lhs))
        rewriter.insert(arith.MulIOp(lhs=square.result, rhs=op.rhs))
        raise Decline("not today")

    module, report = parse(SUM), Report()
    assert not rewrite_greedily(module, [gives_up], report)
    assert print_op(module) == print_op(parse(SUM))
    assert [str(remark) for remark in report.diagnostics()] == ["test.mlir:3:8: remark: not today"]


def test_declining_after_an_edit_is_a_bug():
    def too_late(op: arith.AddIOp, rewriter: Rewriter):
        rewriter.set_operand(op, 1, op.lhs)
        raise Decline("oops")

    with pytest.raises(AssertionError, match="declined after changing the IR"):
        rewrite_greedily(parse(SUM), [too_late], Report())


def test_endless_rewriting_names_the_pattern():
    def swap_forever(op: arith.AddIOp, rewriter: Rewriter):
        rewriter.update(op, lhs=op.rhs, rhs=op.lhs)

    with pytest.raises(Error, match=r"test.mlir:3:8: error: .*swap_forever"):
        rewrite_greedily(parse(SUM), [swap_forever], Report())


def test_a_long_dead_chain_is_erased_without_recursion():
    chain = "".join(f"  %v{n + 1} = arith.addi %v{n}, %v0 : i32\n" for n in range(5000))
    module = parse(f"func.func @f(%v0: i32) {{\n{chain}  return\n}}\n")
    assert rewrite_greedily(module, [], Report())
    assert [op.name for op in module.walk()] == ["builtin.module", "func.func", "func.return"]
