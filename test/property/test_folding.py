"""The folds and clean-ups of arith and math give what the interpreter computes."""

import math
import random

import pytest

from pyopt import ir
from pyopt.decl import Elementwise
from pyopt.decl.verify import verify
from pyopt.diagnostics import Error
from pyopt.dialects import arith, func
from pyopt.dialects.arith.build import cast, constant
from pyopt.interp import Machine, dtypes
from pyopt.loader import Catalog
from pyopt.passes.canonicalize import Canonicalizer
from pyopt.rewrite import Report
from pyopt.text.printer import print_op

INTEGERS = [ir.i1, ir.IntegerType(7), ir.i8, ir.i32, ir.i64, ir.IntegerType(128), ir.index]
FLOATS = [ir.f16, ir.bf16, ir.f32, ir.f64, ir.FloatType("f8E5M2"), ir.FloatType("f8E4M3FN")]
EDGE_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.5, 3.0, 0.1, 255.0, 65504.0, 1e-7, 1e30]
EDGE_FLOATS += [math.inf, -math.inf, math.nan]
EXACT_IN_MATH = {"absf", "ceil", "clampf", "copysign", "floor", "round", "roundeven", "sqrt", "trunc"}
"""Libraries may round the other functions differently."""

FOLDING_OPS = {
    name: kind
    for dialect in ("arith", "math")
    for name, kind in Catalog().declarations_of(dialect).items()
    if issubclass(kind, Elementwise) and kind.fold is not Elementwise.fold
}


def number(rng, type):
    if isinstance(type, ir.FloatType):
        return ir.FloatAttr.of(rng.choice([*EDGE_FLOATS, *(rng.uniform(-4, 4) for _ in range(8))]), type)
    top = 1 << type.width - 1
    return ir.IntegerAttr(rng.choice([0, 1, -1, 2, 3, -5, top, top - 1, type.width, rng.getrandbits(type.width)]), type)


def function_of(types, build):
    """`build` gets a builder and the arguments, and gives the results."""
    block = ir.Block(types)
    builder = ir.Builder(block)
    results = build(builder, block.arguments)
    builder.insert(func.ReturnOp(values=results))
    return func.FuncOp(sym_name="f", function_type=ir.FunctionType(tuple(types), ir.types_of(results)), body=block)


def run(function, numbers):
    """The results as attributes, with None for one that is undefined or if the run traps."""
    types = function.signature.results
    try:
        arrays = Machine().run(function, [dtypes.constant(each) for each in numbers])
    except Error:
        return [None] * len(types)
    return [
        None
        if array.mask.any()
        else (ir.FloatAttr if isinstance(type, ir.FloatType) else ir.IntegerAttr)(
            int(dtypes.to_bits(array.data, type)), type
        )
        for array, type in zip(arrays, types, strict=True)
    ]


def random_function(rng, kind):
    """A function of one op, with types and properties that its verifier accepts."""
    definition = kind.definition
    while True:
        types = {}
        for field in definition.typed:
            if not field.options.inferred:
                allowed = [type for type in INTEGERS + FLOATS if field.constraint.test(type)]
                types[field.name] = types.get(field.options.type_of) or rng.choice(allowed)
        given = {field.name: types[field.name] for field in definition.results if field.name in types}
        given |= {
            field.name: rng.choice(field.codec.words) for field in definition.properties if field.name == "predicate"
        }

        def build(builder, arguments, given=given):
            operands = {field.name: value for field, value in zip(definition.operands, arguments, strict=True)}
            return builder.insert(kind(**operands, **given)).results

        function = function_of([types[field.name] for field in definition.operands], build)
        try:
            verify(function)
        except Error:
            continue
        return function


def agree(folded, computed, *, exactly):
    if folded is computed or not isinstance(folded, ir.FloatAttr) or computed is None:
        return folded is computed
    if math.isnan(folded.value):
        return math.isnan(computed.value)
    return not exactly and abs(folded.bits - computed.bits) <= 4


@pytest.mark.parametrize("name", FOLDING_OPS)
def test_folds_agree_with_the_interpreter(name):
    rng, folds = random.Random(name), 0
    exactly = name.startswith("arith.") or name.removeprefix("math.") in EXACT_IN_MATH
    for _ in range(15):
        function = random_function(rng, FOLDING_OPS[name])
        op = function.entry.first
        for _ in range(12):
            numbers = [number(rng, operand.type) for operand in op.operands]
            hides_first = rng.random() < 0.3
            folded = op.fold([None, *numbers[1:]] if hides_first else numbers)
            if folded is None:
                continue
            folds += 1
            for outcome, computed in zip(
                folded if len(op.results) > 1 else [folded], run(function, numbers), strict=True
            ):
                known = numbers[outcome.position] if isinstance(outcome, ir.Value) else outcome
                if computed is not None or not hides_first:
                    assert agree(known, computed, exactly=exactly), f"{print_op(function)} on {list(map(str, numbers))}"
    assert folds > 10


def random_program(rng, builder, arguments):
    values = list(arguments)
    kinds = [arith.AddIOp, arith.SubIOp] * 3 + [
        arith.MulIOp,
        arith.XOrIOp,
        arith.AndIOp,
        arith.OrIOp,
        arith.MinSIOp,
        arith.MaxUIOp,
    ]

    def operand(type):
        recent = [value for value in values if value.type is type][-3:]
        return (
            rng.choice(recent) if recent and rng.random() < 0.6 else constant(builder, rng.choice([0, 1, -1, 5]), type)
        )

    for _ in range(25):
        type, choice = rng.choice([ir.i1, ir.i8, ir.i8]), rng.random()
        if choice < 0.15:
            first = cast(builder, operand(type), rng.choice(INTEGERS), unsigned=rng.random() < 0.5)
            second = cast(builder, first, rng.choice(INTEGERS), unsigned=rng.random() < 0.5)
            values.append(second)
            continue
        if choice < 0.3:
            predicate = rng.choice(arith.CmpIOp.definition.fields["predicate"].codec.words)
            op = arith.CmpIOp(predicate=predicate, lhs=operand(type), rhs=operand(type))
        elif choice < 0.45:
            op = arith.SelectOp(condition=operand(ir.i1), true_value=operand(type), false_value=operand(type))
        else:
            op = rng.choice(kinds)(lhs=operand(type), rhs=operand(type))
        values.append(builder.insert(op).result)
    return values


def test_canonicalizing_keeps_the_results_of_integer_programs():
    types = [ir.i8, ir.i8, ir.i1]
    for seed in range(100):
        rng = random.Random(seed)
        function = function_of(types, lambda builder, arguments, rng=rng: random_program(rng, builder, arguments))
        inputs = [[number(rng, type) for type in types] for _ in range(4)]
        before = [run(function, numbers) for numbers in inputs]
        assert None not in before[0]
        Canonicalizer().run(function, Report())
        verify(function)
        assert [run(function, numbers) for numbers in inputs] == before, seed
