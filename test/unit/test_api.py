import copy
import gc
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pyopt

EXAMPLES = Path(__file__).parents[2] / "examples"
DOUBLE = """
func.func @double(%x: tensor<?xi32>, %out: memref<i32>, %n: i32) -> tensor<?xi32> {
  %unused = arith.muli %n, %n : i32
  memref.store %n, %out[] : memref<i32>
  %y = arith.addi %x, %x : tensor<?xi32>
  return %y : tensor<?xi32>
}
"""


def test_the_example_runs():
    assert runpy.run_path(str(EXAMPLES / "api.py"))["product"].shape == (6, 8)


def test_call_gives_results_and_writes_memrefs():
    out = np.zeros((), np.int32)
    (doubled,) = pyopt.parse(DOUBLE).call("double", [1, 2, 3], out, 7)
    assert (doubled.tolist(), doubled.dtype, out) == ([2, 4, 6], np.int32, 7)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_pass_on_a_copy_leaves_the_original(duplicate):
    original = pyopt.parse(DOUBLE)
    (changed := duplicate(original)).apply("cse")
    assert ("arith.muli" in str(original), "arith.muli" in str(changed)) == (True, False)


def test_errors_carry_located_diagnostics():
    with pytest.raises(pyopt.Error) as caught:
        pyopt.parse("func.func @f(%x: i1) {\n  %x = arith.constant true\n}", filename="a.mlir")
    (error,) = caught.value.diagnostics
    assert isinstance(error, pyopt.Diagnostic)
    assert (error.severity, error.file, error.line, error.column) == ("error", "a.mlir", 2, 3)
    assert str(caught.value) == "a.mlir:2:3: error: redefinition of SSA value '%x'"
    assert [note.message for note in error.notes] == ["previously defined here"]


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (lambda module: module.apply("cse,no-such-pass"), "'no-such-pass' is not a pass"),
        (lambda module: module.apply("tile{tile-sizes=x}"), "tile-sizes"),
        (lambda module: module.call("triple"), "no function @triple"),
        (lambda module: module.call("double", 1), "takes 3 arguments"),
    ],
)
def test_a_bad_request_is_an_error(action, reason):
    with pytest.raises(pyopt.Error, match=reason):
        action(pyopt.parse(DOUBLE))


def test_a_failed_pipeline_leaves_the_module_as_it_was(tmp_path):
    plugin = tmp_path / "broken.py"
    plugin.write_text(
        'import pyopt.plugin as p\nclass Broken(p.Pass, name="broken"):\n  def run(self, root, report):\n    1 / 0\n'
    )
    module = pyopt.parse(DOUBLE, plugins=[plugin])
    before = str(module)
    with pytest.raises(pyopt.Error, match=r"broken.py:4:5: error: .*ZeroDivisionError"):
        module.apply("cse,broken")
    assert str(module) == before
    assert module.apply("cse") == []
    assert "arith.muli" not in str(module)


def test_a_plugin_belongs_to_the_modules_that_asked_for_it():
    text = "func.func @f(%x: f32) -> f32 {\n%y = poly.eval [1, 0, 1] at %x : f32\nreturn %y : f32\n}"
    assert pyopt.parse(text, plugins=[EXAMPLES / "plugins" / "poly.py"]).call("f", 3.0) == [10]
    with pytest.raises(pyopt.Error, match="unknown"):
        pyopt.parse(text)


def test_nothing_is_printed_and_no_setting_changes(capfd):
    def settings():
        return gc.isenabled(), gc.get_freeze_count(), sys.getrecursionlimit(), np.geterr(), list(sys.path)

    before = settings()
    module = pyopt.parse(DOUBLE)
    remarks = module.apply("view-op-graph,util.func(cse),canonicalize")
    module.call("double", [2**30], np.zeros((), np.int32), 1)
    assert [remark.severity for remark in remarks] == ["remark"]
    assert (settings(), tuple(capfd.readouterr())) == (before, ("", ""))


def test_numpy_is_imported_only_to_run():
    program = "import sys, pyopt, pyopt.plugin; pyopt.parse('').apply('canonicalize'); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_apply_can_check_each_pass():
    text = "func.func @f(%x: f32, %y: f32) -> f32 { %r = arith.maximumf %x, %y : f32  return %r : f32 }"
    module = pyopt.parse(text, plugins=[Path(__file__).with_name("wrong_passes.py")])
    with pytest.raises(pyopt.Error, match="pass 'ignore-nan' changes what @f computes"):
        module.apply("cse,ignore-nan", verify_numerics=True)
    assert "arith.maximumf" in str(module)
    assert module.apply("ignore-nan", verify_numerics="strict", finite_inputs=True) == []


def test_only_a_strict_check_fails_on_what_it_cannot_run():
    module = pyopt.parse(DOUBLE + "func.func @g() { return }")
    (warning,) = module.apply("cse", verify_numerics=True)
    assert warning.message.startswith("@g not checked")
    with pytest.raises(pyopt.Error, match="@g not checked"):
        module.apply("cse", verify_numerics="strict")


def test_two_modules_are_compared():
    original = pyopt.parse(DOUBLE)
    (remark,) = original.verify_same(pyopt.parse(DOUBLE.replace("muli", "subi")))
    assert (remark.severity, remark.message[:17]) == ("remark", "@double: the same")
    with pytest.raises(pyopt.Error, match=r"@double differs: result 0 at .* here, but .* in the other module"):
        original.verify_same(pyopt.parse(DOUBLE.replace("addi", "subi")))
    with pytest.raises(pyopt.Error, match="@double not checked: it is missing"):
        original.verify_same(pyopt.parse(""))
