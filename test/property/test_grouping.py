"""Two opposite reshapes become one only if that gives the same sizes, whatever the dynamic ones turn out to be."""

import random

import pytest

from pyopt.decl.grouping import collapsed_shape, groups_of, join_opposites


def random_groups(rng, rank):
    ends = sorted({rank, *rng.choices(range(1, rank + 1), k=rng.randrange(4))})
    return groups_of(end - start for start, end in zip([0, *ends], ends, strict=False))


def random_sizes(rng, count):
    """What they are at run time, and what a type says."""
    sizes = tuple(rng.choices([0, 1, 1, 2, 2, 2, 3, 4], k=count))
    return sizes, tuple(None if rng.random() < 0.3 else size for size in sizes)


def totals(shapes):
    return [collapsed_shape(shape, groups_of([len(shape)])) for shape in shapes]


def expansion_then_collapse(rng):
    sizes, shape = random_sizes(rng, rng.randint(1, 5))
    first, second = random_groups(rng, len(sizes)), random_groups(rng, len(sizes))
    source, result = ([collapsed_shape(each, groups) for each in (sizes, shape)] for groups in (first, second))
    return source, first, second, result


def collapse_then_expansion(rng):
    runs = []
    for _ in range(rng.randint(1, 3)):
        ours, theirs = (random_sizes(rng, rng.randint(1, 3)) for _ in range(2))
        while totals(ours) != totals(theirs):
            theirs = random_sizes(rng, rng.randint(1, 3)) if rng.random() < 0.98 else ours
        runs.append((ours, theirs))
    source, result = ([sum((run[side][kind] for run in runs), ()) for kind in (0, 1)] for side in (0, 1))
    first, second = (groups_of(len(run[side][0]) for run in runs) for side in (0, 1))
    return source, first, second, result


@pytest.mark.parametrize("make", [expansion_then_collapse, collapse_then_expansion])
def test_joined_reshapes_give_the_same_sizes(make):
    rng, joins = random.Random(0), 0
    for _ in range(1000):
        source, first, second, result = make(rng)
        groups = join_opposites(source[1], first, second, result[1], expands=make is expansion_then_collapse)
        if groups is not None:
            coarse, fine = sorted([result[0], source[0]], key=len)
            assert collapsed_shape(fine, groups) == coarse, (source, first, second, result)
            joins += 1
    assert joins > 200
