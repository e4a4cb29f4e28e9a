"""Random edits of random functions: the diff holds the edits, their users, and no more."""

import random

import pytest

from pyopt.diagnostics import Source
from pyopt.loader import Catalog
from pyopt.review.files import FileComparison

BINARY = ["arith.addf", "arith.mulf", "arith.subf"]


def random_ops(rng, count, kinds, reach):
    """Each op is `[result, name, operands]`."""
    ops, values = [], ["x", "y"]
    for number in range(count):
        operands = [values[-1], rng.choice(values[-reach:] if reach else values[:2])]
        ops.append([f"v{number}", rng.choice(kinds), operands])
        values.append(f"v{number}")
    return [*ops, [None, "return", [values[-1]]]]


def text_of(ops, prefix):
    lines = [
        f"{f'%{prefix}{result} = ' if result else ''}{name} {', '.join(f'%{prefix}{each}' for each in operands)} : f32"
        for result, name, operands in ops
    ]
    return "\n".join([f"func.func @f(%{prefix}x: f32, %{prefix}y: f32) -> f32 {{", *lines, "}"])


def edit(rng, ops, at):
    """Change `ops` in one way, and return how many lines a diff may spend on that."""
    result, _, operands = ops[at]
    match rng.choice(["insert", "remove", "swap", "rename"]):
        case "insert":
            name = rng.choice(["math.exp", *BINARY])
            ops.insert(at, [f"new{at}", name, operands[: 1 if name == "math.exp" else 2]])
            operands[0] = f"new{at}"
            return 3
        case "remove":
            del ops[at]
            users = [op for op in ops if result in op[2]]
            for user in users:
                user[2] = [operands[0] if each == result else each for each in user[2]]
            return 1 + 2 * len(users)
        case "swap":
            operands.reverse()
        case "rename":
            ops[at][1] = "arith.divf"
    return 2


def changed_lines(old, new):
    rows = FileComparison(Catalog(), pytest.fail).rows(Source("a", old), Source("b", new))
    return [row.sign + row.text for row in rows if row.sign != " "]


@pytest.mark.parametrize("seed", range(80))
def test_a_diff_is_no_longer_than_the_edits(seed):
    rng = random.Random(seed)
    ops = random_ops(rng, rng.choice([8, 40, 200]), rng.choice([BINARY, BINARY[:1]]), rng.choice([0, 3, 1000]))
    before = text_of(ops, "a")
    assert changed_lines(before, text_of(ops, "b")) == []
    # Edits close together can be read in several ways, so these are 50 ops apart.
    places = range(rng.randrange(1, min(50, len(ops) - 1)), len(ops) - 1, 50)
    allowed = sum(edit(rng, ops, at) for at in reversed(places))
    assert len(changed_lines(before, text_of(ops, "b"))) <= allowed
