"""Random pipelines of all the passes keep random programs valid, and keep their results."""

from functools import cache

import pytest
from property.fuzzer.cases import THEMES, random_case, theme_of
from property.fuzzer.judge import changing_passes, judge
from property.fuzzer.pipelines import PASS_NAMES

from pyopt.loader import Catalog
from pyopt.pipeline.base import PassGroup
from pyopt.pipeline.parse import find_pass

SEEDS = range(len(THEMES))
MOST_ROUNDS = 40
SINGLE_PASSES = [name for name in PASS_NAMES if not issubclass(find_pass(name, Catalog()), PassGroup)]
NEVER_SEEN_TO_CHANGE_IR = {"symbol-dce", "view-op-graph"}


@cache
def passes_with_work(seed):
    return changing_passes(random_case(seed))


@cache
def check(seed):
    print(case := random_case(seed))
    judge(case)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_case(seed):
    check(seed)


@pytest.mark.parametrize("name", [name for name in SINGLE_PASSES if name not in NEVER_SEEN_TO_CHANGE_IR])
def test_a_pass_changes_some_program_and_keeps_its_results(name):
    themed = [seed for seed in range(MOST_ROUNDS * len(THEMES)) if name in theme_of(seed).passes]
    seed = next((seed for seed in (*SEEDS, *themed) if name in passes_with_work(seed)), None)
    assert seed is not None, "give it a theme whose programs have work for it"
    check(seed)
