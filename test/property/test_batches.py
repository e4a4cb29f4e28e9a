"""A run that takes shortcuts gives what the plain run gives, and stops if that does."""

import re
from itertools import product

import numpy as np
import pytest
from property.loop_programs import SIZE, Program

from pyopt.decl import FunctionLike
from pyopt.decl.verify import verify
from pyopt.diagnostics import Error, Source
from pyopt.interp import Array, Machine, Settings, attempts, calling, dtypes, loops, races, schedule
from pyopt.loader import Catalog
from pyopt.text.parser import parse_module


def function_of(text):
    module = parse_module(Source("test.mlir", text), Catalog())
    verify(module)
    return module.walk(FunctionLike)[0]


def outcome(function, arrays, *, shortcuts):
    """What is defined of each output, or None if the run stops."""
    try:
        outputs = calling.run(Machine(Settings(shortcuts=shortcuts)), function, arrays)
    except Error:
        return None
    return {label: np.ma.array(output.array.data, mask=output.array.mask).tolist() for label, output in outputs.items()}


def check(seed):
    text = Program(seed).text
    function = function_of(text)
    arrays = [Array(data) for data in np.random.default_rng(seed).integers(-9, 99, (4, SIZE, SIZE), np.int32)]
    plain = outcome(function, arrays, shortcuts=False)
    assert outcome(function, arrays, shortcuts=True) == plain, text
    return plain is not None


@pytest.mark.parametrize("is_cramped", [False, True])
def test_batches_agree_with_the_plain_run(is_cramped, monkeypatch):
    kept, keep = [], attempts.Attempt.keep
    monkeypatch.setattr(attempts.Attempt, "keep", lambda attempt: kept.append(keep(attempt)))
    monkeypatch.setattr(loops, "FEWEST_SCALAR_STEPS", 0)
    monkeypatch.setattr(loops, "FEWEST_SUMMED_STEPS", 0)
    if is_cramped:
        monkeypatch.setattr(attempts, "MOST_ELEMENTS", 300)
        monkeypatch.setattr(schedule, "MOST_LANE_ELEMENTS", 40)
        monkeypatch.setattr(races, "MOST_WAITING_BYTES", 2500)
    finished = [check(seed) for seed in range(is_cramped, 160, 2)]
    assert 30 < sum(finished) < 75
    assert len(kept) > 80


INTEGERS = [0, 1, 2, 3, 7, 8, -1, -2, 100, 127, -128, 2**31 - 1, -(2**31), 2**53 + 2**29 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -1.5, 0.1, 2.5, 3e38, 6e4, 1e-40, 1e-7, np.inf, -np.inf, np.nan]
SCALAR_OPS = """
i1 i8 i64 | arith | addi subi muli divsi divui remsi remui ceildivsi floordivsi | %x, %y
i1 i8 i64 | arith | shli shrsi shrui andi xori maxsi minui | %x, %y
i1 i8 i64 | arith | addi subi muli shli | %x, %y overflow<nsw>
i1 i8 i64 | arith | addi subi muli shli | %x, %y overflow<nuw>
i8 i64 | arith | divsi divui shrsi shrui | %x, %y exact
f16 f32 f64 | arith | addf subf mulf divf remf maximumf minnumf | %x, %y
f32 | arith | addf | %x, %y fastmath<ninf>
f16 f32 f64 | math | absf sqrt floor round roundeven | %x
i8>i1 | arith | cmpi | eq, %x, %y
i8>i1 | arith | cmpi | slt, %x, %y
i8>i1 | arith | cmpi | uge, %x, %y
f32>i1 | arith | cmpf | one, %x, %y
f32>i1 | arith | cmpf | ult, %x, %y
f32>i1 | arith | cmpf | uno, %x, %y
i1>i8 i8>i32 | arith | extsi extui | %x
i64>i8 i8>i1 | arith | trunci | %x
i8>index index>i8 | arith | index_cast index_castui | %x
i64>f32 i8>f16 | arith | sitofp uitofp | %x
f64>f16 f64>f32 | arith | truncf | %x
"""
"""The types of the operands, with `>` and that of the result if it differs | the dialect | the ops | their operands."""


def scalar_ops():
    for types, dialect, names, operands in (line.split(" | ") for line in SCALAR_OPS.strip().splitlines()):
        for name, (source, _, target) in product(names.split(), (type.partition(">") for type in types.split())):
            signature = f"{source} to {target}" if target and "cmp" not in name else source
            yield f"{dialect}.{name} {operands} : {signature}", source, target or source


@pytest.mark.parametrize(("op", "source", "target"), list(scalar_ops()))
def test_an_op_on_python_numbers_means_what_its_rule_does(op, source, target):
    """The carried value keeps the steps in order."""
    function = function_of(f"""func.func @f(
      %xs: memref<?x{source}>, %ys: memref<?x{source}>, %rs: memref<?x{target}>
    ) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = memref.dim %xs, %c0 : memref<?x{source}>
      %end = scf.for %i = %c0 to %n step %c1 iter_args(%at = %c0) -> index {{
        %x = memref.load %xs[%at] : memref<?x{source}>
        %y = memref.load %ys[%at] : memref<?x{source}>
        %r = {op}
        memref.store %r, %rs[%at] : memref<?x{target}>
        %next = arith.addi %at, %c1 : index
        scf.yield %next : index
      }}
      return
    }}""")
    given, _, result = (type.element for type in function.signature.inputs)
    with np.errstate(all="ignore"):
        numbers = dtypes.cast(FLOATS if source[0] == "f" else INTEGERS, given)
    xs, ys = (
        data.ravel()
        for data in np.meshgrid(numbers, numbers[numbers != 0] if re.search("(div|rem)[su]i", op) else numbers)
    )
    arrays = [Array(xs), Array(ys), Array(dtypes.cast(np.zeros(len(xs), int), result))]
    plain = outcome(function, arrays, shortcuts=False)
    assert plain is not None
    assert repr(outcome(function, arrays, shortcuts=True)) == repr(plain)
