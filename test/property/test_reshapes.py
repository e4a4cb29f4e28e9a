"""On random graphs, the passes keep the results and leave valid IR, and a second run changes nothing."""

import numpy as np
import pytest
from property.reshape_graphs import BASIC, EVERYTHING, RandomGraph, diamonds

import pyopt

BUBBLE = "bubble-expand-shape"
ACROSS_REDUCTIONS = BUBBLE + "{enable-reshape-movement-across-reductions=true}"
FUSE = "linalg-fuse-elementwise-ops"
GENERALIZE = "linalg-generalize-named-ops"
NEVER_COPIED = ("tensor.concat", "tensor.pad")


def texts_along(graph, passes):
    """The text before the passes and after each one. The verifier runs after each pass."""
    numbers = np.random.default_rng(0)
    inputs = [numbers.integers(-999, 1000, argument.shape, dtype=np.int32) for argument in graph.arguments]
    module = pyopt.parse(str(graph))
    expected, texts = module.call(graph.name, *inputs), [str(module)]
    for name in passes:
        module.apply(name)
        texts.append(str(module))
        for found, wanted in zip(module.call(graph.name, *inputs), expected, strict=True):
            np.testing.assert_array_equal(found, wanted, f"{name} on\n{texts[-2]}", strict=True)
        module.apply(name)
        assert str(module) == texts[-1], f"a second run of {name} changes {graph.name}"
    return texts


@pytest.mark.parametrize(
    ("first_seed", "kinds", "dynamic", "bubble"),
    [
        (0, BASIC, False, BUBBLE),
        (100, EVERYTHING, False, ACROSS_REDUCTIONS),
        (200, BASIC, True, ACROSS_REDUCTIONS),
        (300, EVERYTHING, True, BUBBLE),
    ],
    ids=["basic", "everything", "basic-dynamic", "everything-dynamic"],
)
def test_random_graphs(first_seed, kinds, dynamic, bubble):
    moves = fusions = raised = 0
    for seed in range(first_seed, first_seed + 20):
        before, moved, fused = texts_along(RandomGraph(seed, kinds, dynamic), [bubble, FUSE])
        assert [moved.count(name) for name in NEVER_COPIED] == [before.count(name) for name in NEVER_COPIED]
        assert moved.count("linalg.generic") <= before.count("linalg.generic")
        raised += moved.count("tensor.extract_slice") != before.count("tensor.extract_slice")
        moves += moved.count('"parallel"') > before.count('"parallel"')
        fusions += fused != moved
    assert min(moves, fusions) >= 5 and (raised >= 5 or kinds is BASIC)


def test_generalizing_and_fusing_first():
    for seed in range(400, 415):
        graph = RandomGraph(seed, EVERYTHING, dynamic=seed % 2)
        *_, last = texts_along(graph, [GENERALIZE, FUSE, BUBBLE])
        assert "linalg.fill" not in last and "linalg.add" not in last


def test_a_chain_deeper_than_the_recursion_limit():
    module = pyopt.parse(diamonds(520))
    module.apply(f"{BUBBLE},{FUSE}")
    fused = str(module)
    assert fused.count("linalg.generic") == fused.count("tensor.expand_shape %arg0") == 1
    assert "tensor.collapse_shape" not in fused
