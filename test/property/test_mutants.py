"""The verdict on a random formula and a copy with one slip is what native code finds."""

import random
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from property.fuzzer.judge import read

from pyopt.diagnostics import Source
from pyopt.validate.baseline import Options
from pyopt.validate.modules import Side, compare_modules, compared_functions

pytestmark = pytest.mark.skipif(not shutil.which("mlir-opt"), reason="needs mlir-opt")

SEEDS = range(40)
SAMPLE = 20_000
INTEGERS = {
    "binary": "addi subi muli andi ori xori maxsi minsi maxui minui",
    "by a small constant": "divsi divui floordivsi remsi remui shli shrsi shrui",
    "cmpi": "eq ne slt sle sgt sge ult uge",
}
FLOATS = {
    "binary": "addf subf mulf maximumf minimumf maxnumf minnumf",
    "unary": "math.floor math.ceil math.round math.roundeven math.trunc math.absf arith.negf",
    "cmpf": "oeq one olt ole ogt oge ult uge",
}
DTYPES = {"i8": np.int8, "i32": np.int32, "f32": np.float32}


class Formula:
    """Each step uses the one before, and `%x`, `%y` or its own constant."""

    def __init__(self, rng):
        self.rng, self.element = rng, rng.choice(list(DTYPES))
        self.ops = FLOATS if self.element == "f32" else INTEGERS
        self.steps = [self._step(rng.choice([*self.ops, "binary"])) for _ in range(rng.randint(1, 4))]

    def _step(self, kind):
        rng = self.rng
        number = rng.randint(1, 7) if kind == "by a small constant" else rng.choice([0, 2, 6, -3, 100, -128])
        other = "%c" if kind == "by a small constant" else rng.choice(["%x", "%y", "%y", "%c", "%c"])
        return {"kind": kind, "op": rng.choice(self.ops[kind].split()), "number": number, "other": other}

    def mutate(self):
        step, part = self.rng.choice(self.steps), self.rng.choice(["op", "op", "number", "other"])
        step[part] = self._step(step["kind"])[part]

    def text(self, name):
        lines, last = [], "%x"
        for at, step in enumerate(self.steps):
            kind, op, other = step["kind"], step["op"], step["other"].replace("%c", f"%c{at}")
            lines.append(f"%c{at} = arith.constant {step['number']}{'.0' * (self.element == 'f32')} : E")
            if kind.startswith("cmp"):
                lines.append(f"%p{at} = arith.{kind} {op}, {last}, {other} : E")
                lines.append(f"%v{at} = arith.select %p{at}, {last}, %y : E")
            else:
                lines.append(
                    f"%v{at} = " + (f"{op} {last} : E" if kind == "unary" else f"arith.{op} {last}, {other} : E")
                )
            last = f"%v{at}"
        return f"""func.func @{name}(%xs: M, %ys: M, %out: M) {{
          %zero = arith.constant 0 : index  %n = memref.dim %xs, %zero : M
          affine.for %i = 0 to %n {{
            %x = affine.load %xs[%i] : M  %y = affine.load %ys[%i] : M
            {"  ".join(lines)}
            affine.store {last}, %out[%i] : M
          }}
          return
        }}\n""".replace("M", "memref<?xE>").replace("E", self.element)


def pair(seed, names):
    formula = Formula(random.Random(seed))
    before = formula.text(names[0])
    formula.mutate()
    return formula.element, before, formula.text(names[1])


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    """Runs a function of any pair on two arrays."""
    tools = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "native.py"))
    source = tmp_path_factory.mktemp("native") / "mutants.mlir"
    source.write_text("".join(text for seed in SEEDS for text in pair(seed, (f"a{seed}", f"b{seed}"))[1:]))
    library = tools["build"](source)

    def run(name, xs, ys):
        tools["Function"](source, library, name)(xs, ys, out := np.zeros_like(xs))
        return out

    return run


def sample(element, rng):
    """Numbers of every size, with many ties and halves."""
    numbers = np.round(2 * rng.standard_normal(SAMPLE) * 2.0 ** rng.integers(0, 12, SAMPLE)) / 2
    if element == "f32":
        return np.where(rng.random(SAMPLE) < 0.1, rng.choice([np.nan, np.inf, -np.inf], SAMPLE), numbers).astype("f4")
    return numbers.astype(np.int64).astype(DTYPES[element])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_is_that_of_native_code(seed, native):
    element, *texts = pair(seed, "ff")
    print(*texts)
    before, after = (Side(read(Source("a.mlir", text)), "") for text in texts)
    [(verdict, _)] = compare_modules(before, after, compared_functions(before.root), Options(), {})

    def outputs(xs, ys):
        return native(f"a{seed}", xs, ys), native(f"b{seed}", xs, ys)

    if verdict.kind == "differs":
        assert not np.array_equal(*outputs(*(array.data for array in verdict.arrays[:2])), equal_nan=True)
    else:
        rng = np.random.default_rng(seed)
        agree = np.isclose(*outputs(sample(element, rng), sample(element, rng)), rtol=1e-4, equal_nan=True)
        assert verdict.kind == "same"
        assert agree.mean() > 0.99
