"""The helpers that passes use to emit index arithmetic, casts, reductions and loops."""

import pytest

from pyopt import ir
from pyopt.decl.verify import verify
from pyopt.dialects import arith, func, scf
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import COMBINERS, cast, combiner_named, combiner_of, constant
from pyopt.dialects.arith.folding import filled
from pyopt.dialects.scf.build import for_nest, forall, if_else
from pyopt.index.affine import Dim


def start(*types):
    """A function without results, its arguments, and a builder placed before its return."""
    block = ir.Block(types)
    block.append(func.ReturnOp())
    function = func.FuncOp(sym_name="f", function_type=ir.FunctionType(types, ()), body=block)
    return function, block.arguments, ir.Builder(block, block.last)


def test_index_arithmetic_makes_no_op_if_it_need_not():
    function, (n,), builder = start(ir.index)
    assert affine.ceildiv(builder, 10, 4) == 3
    assert affine.multiply(builder, n, 1) is n
    assert affine.subtract(builder, n, n) == 0
    assert affine.minimum(builder, [Dim(0), Dim(0) + 2], [n]) is n
    assert affine.maximum(builder, [Dim(0), 4], [9]) == 9
    assert len(function.entry.ops) == 1


def test_index_arithmetic_composes():
    _, (n,), builder = start(ir.index)
    scaled = affine.multiply(builder, n, 4)
    assert affine.floordiv(builder, scaled, 4) is n
    shifted = affine.add(builder, scaled, 1).producer
    assert (str(shifted.map), shifted.operands) == ("()[s0] -> (s0 * 4 + 1)", [n])


def test_any_number_type_casts_to_any_other():
    types = (ir.i1, ir.i32, ir.index, ir.f16, ir.bf16, ir.f64)
    function, arguments, builder = start(*types)
    for value in arguments:
        assert [cast(builder, value, type).type for type in types] == list(types)
    verify(function)


@pytest.mark.parametrize("combiner", COMBINERS, ids=lambda combiner: combiner.atomic_kind)
def test_a_neutral_value_changes_nothing(combiner):
    type = ir.f32 if issubclass(combiner.op, arith.FloatBinaryOp) else ir.i8
    _, (x,), builder = start(type)
    op = combiner.build(builder, x, x).producer
    assert combiner_of(op) is combiner_named(combiner.kind, type) is combiner
    for number in (-128, -1, 0, 127):
        assert op.fold([filled(type, number), filled(type, combiner.neutral(type))]) is filled(type, number)


def test_nests_are_valid():
    function, (n, flag), builder = start(ir.index, ir.i1)

    def body(counters, carried):
        return if_else(builder, flag, [ir.index], lambda: counters[1:], lambda: carried)

    (total,) = for_nest(builder, [(0, n, 1), (0, 8, 2)], [constant(builder, 0)], body)
    loop = forall(builder, [(0, total, 4)], [], lambda counters, shared: [])
    verify(function)
    assert len(function.walk(scf.ForOp)) == 2
    assert loop.upper_bounds == (total,)
