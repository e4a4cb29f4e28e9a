import os
import subprocess
import sys
from pathlib import Path

import pytest

from pyopt.tools import opt

POLY = Path(__file__).parents[2] / "examples" / "plugins" / "poly.py"
USES_POLY = "func.func @f(%x: f32) -> f32 {\n%y = poly.eval [1, 0, 1] at %x : f32\nreturn %y : f32\n}"
PRELUDE = "from pyopt.plugin import *\n"
OP = 'class Twice(Pure, name="demo.twice"):\n    x: Operand[FloatType]\n    result: Result[FloatType] = inferred("x")\n'
USES_OP = 'func.func @f(%x: f32) -> f32 {\n%y = "demo.twice"(%x) : (f32) -> f32\nreturn %y : f32\n}'
PASS = 'class Demo(Pass, name="demo"):\n    def run(self, root, report):\n'

# Each mistake is on the line marked "here".
MISTAKES = {
    "invalid syntax": "x = = 1  # here",
    "No module named 'nowhere'": "import nowhere  # here",
    "SystemExit": "raise SystemExit(3)  # here",
    "'$y' is not a field": OP + '    syntax = "$y attr-dict"  # here',
    "is not a kind of field": OP + "    size: int  # here",
    "has no attribute 'Nope'": "from __future__ import annotations\n" + OP + "    size: Property[Op.Nope]  # here",
    "name 'Nope' is not defined": OP + "    size: Property[Nope]  # here",
    "every op has that name already": OP + "    location: Property[str]  # here",
    "ambiguous": OP + '    syntax = "(`a` $x^) : (`a` $x)? type($x)"  # here',
    "needs a dialect in front": 'class Bare(Op, name="bare"):  # here\n    pass',
    "'--cse' is declared already": 'class Mine(Pass, name="cse"):  # here\n    pass',
    "has no attribute 'typo'": OP + "    def verify(self):\n        self.typo  # here",
    "ZeroDivisionError": OP + PASS + "        1 / 0  # here",
    "needs 'x'": OP + PASS + "        Twice()  # here",
    "by keyword: x, result": OP + PASS + "        Twice(root)  # here",
    "a Value for 'x', but got ModuleOp": OP + PASS + "        Twice(x=root)  # here",
    "needs 'output_shape'": "from pyopt.dialects import tensor\n"
    + OP
    + PASS
    + "        x = root.walk(Twice)[0].x\n"
    + "        tensor.ExpandShapeOp(src=x, reassociation=(), result=TensorType((None,), x.type))  # here",
    "replace() takes a list of values": OP + PASS + "        Rewriter(report).replace(root, [root])  # here",
    "left invalid IR": OP + PASS.replace("):\n", "):  # here\n", 1) + "        root.walk(Twice)[0].erase()",
    "must be annotated with an op class": OP
    + PASS
    + "        rewrite_greedily(root, [lambda a, b: 0], report)  # here",
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_reported_at_its_own_line(tmp_path, message):
    lines = sorted((PRELUDE + MISTAKES[message]).splitlines(), key=lambda line: "__future__" not in line)
    text, plugin = "\n".join(lines) + "\n", tmp_path / "plugin.py"
    plugin.write_text(text)
    outcome = opt.main.run(["--load-plugin", str(plugin), *["--demo"] * ("Demo" in text)], USES_OP.encode())
    line = text[: text.index("# here")].count("\n") + 1
    assert outcome.status == 1
    assert outcome.stderr.startswith(f"{plugin}:{line}:")
    assert message in outcome.stderr.splitlines()[0]
    assert "internal error" not in outcome.stderr


LATE_NAMES = """
class Demo(Pass, name="demo"):
    scale: Scale = option(default=2, help="A number.")

    def run(self, root: NotImported, report: Report) -> None:
        rewrite_greedily(root, [self.drop], report)

    def drop(self, op: Twice, rewriter: NotImported) -> None:
        if op.tile.rows == self.scale:
            rewriter.replace(op, [op.x])

class Twice(Pure, name="demo.twice"):
    x: Operand[FloatType]
    tile: Property[Tile]
    result: Result[FloatType] = inferred("x")

class Tile(StructAttr, name="demo.tile"):
    rows: Scale

Scale = int
"""
LAZY = pytest.param("", marks=pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are not lazy yet"))


@pytest.mark.parametrize("future", ["from __future__ import annotations\n", LAZY])
def test_annotations_may_name_what_is_defined_later(tmp_path, future):
    (plugin := tmp_path / "plugin.py").write_text(future + PRELUDE + LATE_NAMES)
    text = USES_OP.replace("(%x) :", "(%x) <{tile = #demo.tile<rows = 3>}> :")
    outcome = opt.main.run(["--load-plugin", str(plugin), "--demo=scale=3"], text.encode())
    assert outcome.stderr == ""
    assert "return %arg0" in outcome.stdout


def test_a_plugins_pass_has_help():
    assert "Replace poly.eval" in opt.main.run([f"--load-plugin={POLY}", "--help"]).stdout


def test_an_installed_plugin_needs_no_flag(tmp_path):
    (tmp_path / "my_poly.py").write_text(POLY.read_text())
    (record := tmp_path / "my_poly-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: my-poly\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[pyopt.plugins]\npoly = my_poly\n")
    done = subprocess.run(
        [sys.executable, "-m", "pyopt", "--lower-poly", "--verify-numerics=strict"],
        input=USES_POLY,
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.stderr, done.stdout.count("arith.mulf")) == ("", 2)
