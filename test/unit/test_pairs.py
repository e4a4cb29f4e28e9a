"""`--compare` tells wrong rewrites from right ones. A file in `pairs/` holds a program, `// -----`, and a rewrite."""

from pathlib import Path

import pytest
from unit.pairs import kinds

from pyopt.tools import run


def pairs(folder, table):
    files = sorted(Path(__file__).parent.glob(f"pairs/{folder}/*.mlir"))
    return {path.stem: path.read_text().split("// -----\n") for path in files} | table


WRONG, RIGHT = pairs("wrong", kinds.WRONG), pairs("right", kinds.RIGHT)


def compare(pair, folder):
    paths = folder / "before.mlir", folder / "after.mlir"
    for path, text in zip(paths, pair, strict=True):
        path.write_text(text)
    return run.main.run([str(paths[0]), f"--compare={paths[1]}"])


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rewrite_differs(name, tmp_path):
    outcome = compare(WRONG[name], tmp_path)
    assert outcome.status == 1, outcome.stdout + outcome.stderr
    assert " differs: " in outcome.stderr


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rewrite_is_the_same(name, tmp_path):
    outcome = compare(RIGHT[name], tmp_path)
    assert (outcome.status, outcome.stderr) == (0, "")


def test_a_race_that_lowering_only_brings_to_light_is_no_difference(tmp_path):
    _, racy = WRONG["reduction called parallel"]
    lowered = """func.func @f(%x: memref<4x4xf32>, %s: memref<4xf32>) {
      scf.forall (%i, %j) in (4, 4) {
        %v = memref.load %x[%i, %j] : memref<4x4xf32>  %a = memref.load %s[%i] : memref<4xf32>
        %n = arith.addf %v, %a : f32  memref.store %n, %s[%i] : memref<4xf32>
      }
      return
    }"""
    outcome = compare((racy, lowered), tmp_path)
    assert outcome.status == 2
    assert "was at fault before too" in outcome.stderr
