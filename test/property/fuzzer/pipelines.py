"""Random pipelines. The passes and their options are read from their declarations, so a new pass joins by itself."""

from typing import Literal, get_args, get_origin

from pyopt.decl.constraints import union_members
from pyopt.decl.fields import REQUIRED
from pyopt.diagnostics import UsageError
from pyopt.loader import Catalog
from pyopt.passes import PASSES
from pyopt.pipeline.base import PassGroup, Script
from pyopt.pipeline.parse import find_pass

OP_NAMES = ["linalg.matmul", "linalg.generic", "linalg.fill"]
TILE_SIZES = [0, 0, 1, 2, 2, 2, 3, 3, 4, 4, 5]
SHARE_GIVEN = {
    "default_pipeline": 0,
    "op_pipelines": 0,
    "inlining_threshold": 0.1,
    "op": 0.15,
    "interchange": 0.3,
    "max_depth": 0.2,
    "num_iters": 0.2,
    "max_iterations": 0,
    "max_elements": 0.05,
    "vector_sizes": 0.4,
    "only": 0.2,
    "copy_before_write": 0.1,
    "dialect_filter": 0,
    "no_analysis_func_filter": 0,
    "max_alloc_size_in_bytes": 0.1,
    "modify_public_functions": 0,
    "module": 0,
}
"""How often an option is given. Most nearly always are, since the default tiles are far larger than these programs.
`--canonicalize` keeps its own limit, within which it must converge."""
KINDS = {name: find_pass(name, Catalog()) for name in PASSES}
PASS_NAMES = [name for name, kind in KINDS.items() if kind.name == name and not issubclass(kind, Script)]


def option_value(rng, name, kind):
    if get_origin(kind) is Literal:
        return rng.choice(get_args(kind))
    if get_origin(kind) is tuple and (words := get_args(get_args(kind)[0])):
        return tuple(rng.sample(words, rng.randint(1, len(words))))
    if kind == tuple[str, ...]:
        return tuple(rng.sample(OP_NAMES, 2))
    if get_origin(kind) is tuple:
        count = rng.choice([1, 2, 2, 3, 3, 3, 4])
        return tuple(rng.sample(range(count), count) if name == "interchange" else rng.choices(TILE_SIZES, k=count))
    return rng.choice({bool: [False, True], str: OP_NAMES, int: [1, 1, 1, 1, 2, 3]}[kind])


def random_pass(rng, name):
    declared = find_pass(name, Catalog())
    while True:
        options = {
            field: option_value(rng, field, union_members(option.annotation)[0])
            for field, option in declared.options().items()
            if option.default is REQUIRED or rng.random() < SHARE_GIVEN.get(field, 0.9)
        }
        if name == "tile-and-fuse" and rng.random() < 0.8:  # It takes only parallel loops, and sizes that divide them.
            options |= {"tile_sizes": tuple(rng.choices([0, 1, 1, 2, 2], k=rng.choice([1, 2, 2]))), "tile_factor": 1}
        try:
            return declared(**options)
        except UsageError:
            continue


def random_pipeline(rng, names):
    """Most of the passes named, with a few others among them. A group of passes is often taken apart first."""
    passes = []
    for name in names:
        chosen = random_pass(rng, name)
        passes += chosen.members if isinstance(chosen, PassGroup) and rng.random() < 0.6 else [chosen]
    passes = [each for each in passes if rng.random() < 0.92]
    for name in rng.choices([*PASS_NAMES, "canonicalize", "canonicalize"], k=rng.randint(1, 2)):
        passes.insert(rng.randint(0, len(passes)), random_pass(rng, name))
    return ",".join(map(str, passes))
