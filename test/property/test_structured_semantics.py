"""Whichever way the interpreter takes through a linalg.generic, it computes what a plain nest of loops does."""

import random
from itertools import product

import numpy as np
import pytest

import pyopt
from pyopt.dialects.linalg.semantics import structured

# Ops that end with %r, and the same in Python. %x and %y are inputs, %o the output, and %i a loop's counter.
BODIES = [
    ("%p = arith.muli %x, %y : T  %r = arith.addi %o, %p : T", lambda x, y, o, i: o + x * y),
    ("%p = arith.muli %x, %i : T  %r = arith.addi %p, %o : T", lambda x, y, o, i: o + x * i),
    ("%p = arith.subi %x, %y : T  %r = arith.maxsi %p, %o : T", lambda x, y, o, i: max(o, x - y)),
    ("%r = arith.addi %o, %x : T", lambda x, y, o, i: o + x),
    ("%r = arith.xori %o, %i : T", lambda x, y, o, i: o ^ i),
    ("%r = arith.subi %x, %o : T", lambda x, y, o, i: x - o),
    ("%r = arith.subi %o, %x : T", lambda x, y, o, i: o - x),
    ("%p = arith.muli %x, %y : T  %r = arith.subi %o, %p : T", lambda x, y, o, i: o - x * y),
    ("%r = arith.subi %y, %i : T", lambda x, y, o, i: y - i),
    ("%p = arith.muli %o, %x : T  %r = arith.addi %p, %y : T", lambda x, y, o, i: o * x + y),
    ("%c = arith.cmpi sgt, %x, %o : T  %r = arith.select %c, %y, %o : T", lambda x, y, o, i: y if x > o else o),
    (
        "%c = arith.cmpi sgt, %x, %y : T  %r = scf.if %c -> T { %d = arith.subi %x, %y : T  %q = arith.divui %i, %d : T"
        "  scf.yield %q : T } else { scf.yield %o : T }",
        lambda x, y, o, i: i // (x - y) if x > y else o,
    ),
]


def random_map(rng, loops):
    """As Python expressions."""
    forms = ["{}"] * 6 + ["{} + {}", "{} * 2 + {}", "{} * 5 + {}", "4 - {}", "{} // 2", "({} + {}) % 3", "1"]
    return [rng.choice(forms).format(*rng.choices(loops, k=2)) for _ in range(rng.randint(0, 3))]


def case_of(seed):
    rng = random.Random(seed)
    sizes = {f"d{loop}": rng.randint(1, 5) for loop in range(rng.randint(1, 4))}
    loops = list(sizes)
    points = [dict(zip(loops, point, strict=True)) for point in product(*map(range, sizes.values()))]
    # The first operand only gives the loops their sizes.
    maps = [loops, *(random_map(rng, loops) for _ in range(3))]
    codes = [compile(f"[{', '.join(map)}]", "map", "eval") for map in maps]
    places = [[tuple(eval(code, {}, point)) for point in points] for code in codes]
    shapes = [[max(axis) + 1 for axis in zip(*own, strict=True)] for own in places]
    arrays = [np.random.default_rng([seed, at]).integers(-9, 9, shape) for at, shape in enumerate(shapes)]
    (ops, compute), counter = rng.choice(BODIES), rng.randrange(len(loops))

    want = arrays[3].copy()
    for point, x, y, o in zip(points, *places[1:], strict=True):
        number = compute(int(arrays[1][x]), int(arrays[2][y]), int(want[o]), point[loops[counter]])
        want[o] = (number + 2**15) % 2**16 - 2**15

    types = [f"tensor<{'?x' * len(shape)}T>" for shape in shapes]
    written = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(map)})>" for map in maps)
    kinds = ", ".join('"parallel"' if loop in maps[3] else '"reduction"' for loop in loops)
    text = f"""func.func @f({", ".join(f"%a{at}: {type}" for at, type in enumerate(types))}) -> {types[3]} {{
      %result = linalg.generic {{indexing_maps = [{written}], iterator_types = [{kinds}]}}
          ins(%a0, %a1, %a2 : {", ".join(types[:3])}) outs(%a3 : {types[3]}) {{
      ^bb0(%unused: T, %x: T, %y: T, %o: T):
        %index = linalg.index {counter} : index
        %i = arith.index_cast %index : index to T
        {ops}
        linalg.yield %r : T
      }} -> {types[3]}
      return %result : {types[3]}
    }}"""
    return text.replace("T", "i16").replace("//", "floordiv").replace(" % ", " mod "), arrays, want


@pytest.mark.parametrize("piece", [1, structured.BOX_ELEMENTS])
def test_a_generic_computes_what_its_loops_do(piece, monkeypatch):
    monkeypatch.setattr(structured, "BOX_ELEMENTS", piece)
    for seed in range(120):
        text, arrays, want = case_of(seed + piece)
        np.testing.assert_array_equal(pyopt.parse(text).call("f", *arrays)[0], want, text)
