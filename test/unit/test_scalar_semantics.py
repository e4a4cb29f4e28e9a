"""The arith and math ops against values that can be worked out on paper. `?` is undefined."""

import math

import numpy as np
import pytest

import pyopt
from pyopt.interp.rules import RULES
from pyopt.ir import Operation
from pyopt.loader import Catalog
from pyopt.tools import run

# op | the operands' type, and the result's if it differs | operands -> result, for each case
CASES = """
arith.addi | i8 | 127 1 -> -128
arith.addi | i3 | 3 2 -> -3
arith.addi | i1 | 1 1 -> false
arith.addi | index | 0x7fffffffffffffff 1 -> -9223372036854775808
arith.addi nsw | i8 | 127 1 -> ?, -128 -1 -> ?, -1 1 -> 0
arith.addi nuw | i64 | -1 1 -> ?, 0x7fffffffffffffff 1 -> -9223372036854775808
arith.subi nuw | i32 | 1 2 -> ?, -1 2 -> -3
arith.muli nsw | i64 | 0x100000000 0x80000000 -> ?, 0x100000000 -0x80000000 -> -9223372036854775808
arith.muli nsw | i128 | 0x10000000000000000 0x8000000000000000 -> ?, 3 -5 -> -15
arith.shli nsw | i8 | 64 1 -> ?, -64 1 -> -128
arith.shli nuw | i8 | 64 1 -> -128, -64 1 -> ?
arith.trunci nsw | i32 to i8 | 128 -> ?, -128 -> -128
arith.trunci nuw | i32 to i8 | 255 -> -1, -1 -> ?
arith.divsi exact | i8 | 7 2 -> ?, -8 2 -> -4
arith.shrui exact | i8 | 7 1 -> ?, 8 1 -> 4
arith.subf nnan | f32 | inf inf -> ?, inf 1 -> inf
arith.maxnumf nnan | f32 | nan 1 -> ?
arith.mulf ninf | f16 | 300 300 -> ?, nan 1 -> nan
arith.subi | i33 | -4294967296 1 -> 4294967295
arith.muli | i16 | 300 300 -> 24464
arith.muli | i128 | 0x10000000000000000 0x10000000000000001 -> 18446744073709551616
arith.divsi | i8 | -7 2 -> -3, 7 -2 -> -3, -128 -1 -> ?
arith.divsi | i128 | -0x20000000000000001 2 -> -18446744073709551616, 7 -2 -> -3
arith.divui | i8 | -2 3 -> 84
arith.divui | i64 | -1 2 -> 9223372036854775807
arith.ceildivsi | i32 | 7 2 -> 4, -7 2 -> -3, -7 -2 -> 4
arith.ceildivui | i8 | 255 2 -> -128, 0 9 -> 0
arith.floordivsi | i32 | -7 2 -> -4, 7 -2 -> -4
arith.remsi | i8 | -7 2 -> -1, 7 -2 -> 1, -128 -1 -> 0
arith.remui | i4 | -1 4 -> 3
arith.shli | i8 | 3 7 -> -128, 1 8 -> ?
arith.shrsi | i5 | -16 2 -> -4, 1 -1 -> ?
arith.shrui | i5 | -16 2 -> 4
arith.andi | i8 | 12 10 -> 8
arith.ori | i8 | 12 10 -> 14
arith.xori | i8 | 12 -1 -> -13
arith.maxsi | i1 | 1 0 -> false
arith.maxui | i8 | -1 5 -> -1
arith.minsi | i8 | -1 5 -> -1
arith.minui | i8 | -1 5 -> 5
arith.cmpi slt, | i8 i1 | -1 0 -> true
arith.cmpi ult, | i8 i1 | -1 0 -> false
arith.cmpi sge, | i1 i1 | 1 0 -> false
arith.extsi | i1 to i8 | 1 -> -1
arith.extui | i7 to i16 | -1 -> 127
arith.trunci | i32 to i4 | 0x1f8 -> -8
arith.index_cast | i8 to index | -1 -> -1
arith.index_castui | i8 to index | -1 -> 255
arith.sitofp | i32 to f16 | 2049 -> 2048, 2051 -> 2052
arith.uitofp | i8 to f32 | -1 -> 255
arith.fptosi | f32 to i8 | -1.9 -> -1, 128 -> ?, nan -> ?
arith.fptoui | f32 to i8 | 200 -> -56, -0.5 -> 0, -1 -> ?
arith.bitcast | f32 to i32 | 1 -> 1065353216
arith.bitcast | i16 to bf16 | 0x4040 -> 3
arith.truncf | f64 to bf16 | 257 -> 256, 257.000000001 -> 258
arith.truncf | f32 to f16 | 65520 -> inf
arith.extf | f16 to f64 | 0.1 -> 0.0999755859375
arith.addf | f16 | 2048 1 -> 2048
arith.addf | bf16 | 256 3 -> 260
arith.addf | f8E4M3FN | 16 3 -> 20, 448 448 -> nan
arith.addf | f8E5M2 | 8 3 -> 12, 57344 57344 -> inf
arith.addf | f32 | 16777216 1 -> 16777216
arith.divf | f32 | -1 0 -> -inf, 0 0 -> nan
arith.remf | f32 | -7 2 -> -1
arith.negf | f32 | 0 -> -0.0
arith.maximumf | f32 | nan 1 -> nan, -0.0 0 -> 0.0
arith.minimumf | f32 | 0 -0.0 -> -0.0
arith.maxnumf | f32 | nan 1 -> 1
arith.minnumf | f16 | 1 nan -> 1
arith.cmpf one, | f32 i1 | nan 1 -> false, 2 1 -> true
arith.cmpf ueq, | f32 i1 | nan 1 -> true, 2 1 -> false
arith.cmpf ord, | f32 i1 | nan 1 -> false
math.powf | f32 | -0.0 0.5 -> 0.0, -inf 0.5 -> inf, -0.0 -1 -> -inf, -2 3 -> -8, -2 0.5 -> nan
math.ipowi | i8 | 3 5 -> -13, -1 -3 -> -1, 2 -1 -> 0, 0 -1 -> ?
math.fma | f64 | 0.1 10 -1 -> 5.551115123125783e-17, -0.0 1 -0.0 -> -0.0, 1e300 1 1 -> 1e300, inf 1 1 -> inf
math.fma | f32 | 4097 4097 -16785408 -> 1
math.round | f32 | 2.5 -> 3, -0.3 -> -0.0, 0.49999997 -> 0.0
math.roundeven | f32 | 2.5 -> 2, 3.5 -> 4
math.floor | f32 | -1.5 -> -2
math.ceil | f32 | -0.5 -> -0.0
math.trunc | f32 | -1.5 -> -1
math.copysign | f16 | 2 -0.0 -> -2
math.absf | bf16 | -3 -> 3
math.absi | i8 | -5 -> 5, -128 -> -128
math.ctlz | i12 | 1 -> 11, 0 -> 12
math.cttz | i8 | 8 -> 3, 0 -> 8
math.ctpop | i70 | -1 -> 70
math.rsqrt | f32 | 4 -> 0.5, 0 -> inf
math.log | f32 | 0 -> -inf, -1 -> nan
math.isnormal | f16 i1 | 0.00001 -> false, 0.0001 -> true
"""


@pytest.mark.parametrize("line", CASES.strip().splitlines(), ids=lambda line: line.rpartition(" | ")[0])
def test_an_op_gives_the_known_value(line):
    op, types, cases = line.split(" | ")
    op, _, flag = (op, "", "") if op.endswith(",") else op.partition(" ")
    flag = f"overflow<{flag}>" if flag in ("nsw", "nuw") else f"fastmath<{flag}>" if flag in ("nnan", "ninf") else flag
    source, target = types.split()[0], types.split()[-1]
    for case in cases.split(", "):
        *operands, _, want = case.split()
        names = [f"%a{at}" for at in range(len(operands))]
        text = f"""func.func @f({", ".join(f"{name}: {source}" for name in names)}) -> {target} {{
          %r = {op} {", ".join(names)} {flag} : {types if " to " in types else source}
          return %r : {target}
        }}"""
        outcome = run.main.run(["-", *(f"--input={word}" for word in operands)], text.encode())
        assert outcome.status == 0, outcome.stderr
        got = outcome.stdout.split()[-1]
        assert repr(float(got)) == repr(float(want)) if "f" in target and want != "?" else got == want, (
            f"{case}, but got {got}"
        )


def on_tensors(op, *arrays):
    type, names = f"tensor<{len(arrays[0])}xf64>", [f"%a{at}" for at in range(len(arrays))]
    arguments = ", ".join(f"{name}: {type}" for name in names)
    text = f"func.func @f({arguments}) -> {type} {{ %r = {op} {', '.join(names)} : {type}  return %r : {type} }}"
    return pyopt.parse(text).call("f", *arrays)[0]


NAMES = "acos acosh asin asinh atan atanh cos cosh erf erfc exp expm1 log log10 log1p log2 sin sinh sqrt tan tanh"


@pytest.mark.parametrize("name", NAMES.split())
def test_a_function_agrees_with_pythons(name):
    points = [1.5, 7.0] if name == "acosh" else [0.125, 0.75]
    np.testing.assert_allclose(on_tensors(f"math.{name}", points), list(map(getattr(math, name), points)), rtol=1e-14)


def test_undefined_elements_spread_but_not_through_the_other_side_of_a_select():
    text = """func.func @f() -> (T, T) {
      %flags = arith.constant dense<[true, false]> : tensor<2xi1>
      %zeros = arith.constant dense<0> : T
      %empty = tensor.empty() : T
      %chosen = arith.select %flags, %zeros, %empty : tensor<2xi1>, T
      %product = arith.muli %chosen, %zeros : T
      return %chosen, %product : T, T
    }""".replace("T", "tensor<2xi8>")
    assert run.main.run(["-"], text.encode()).stdout.count("= [0, ?]") == 2


def test_every_op_has_a_meaning_unless_it_only_holds_or_ends_code():
    catalog = Catalog()
    payload = [dialect for dialect in catalog.dialects() if dialect != "transform"]
    declared = {name: kind for dialect in payload for name, kind in catalog.declarations_of(dialect).items()}
    ops = {name: kind for name, kind in declared.items() if issubclass(kind, Operation) and not kind.is_terminator}
    meaningless = [name for name, kind in ops.items() if RULES.find(object.__new__(kind)) is None]
    holders = ["builtin.module", "flow.executable", "flow.executable.export", "func.func", "gpu.func", "gpu.module"]
    assert sorted(meaningless) == [*holders, "util.func"]
