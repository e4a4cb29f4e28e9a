"""Random pipelines of all the passes keep random programs valid, and keep their results."""

from functools import cache

import pytest
from property.fuzzer.cases import THEMES, random_case
from property.fuzzer.judge import judge
from property.fuzzer.pipelines import PASS_NAMES

SEEDS = range(4 * len(THEMES))
NEVER_SEEN_TO_CHANGE_IR = {"view-op-graph", "data-tiling-fusion"}  # The second is seen as the passes that it runs.


@cache
def checked_passes(seed):
    return judge(random_case(seed)).checked_passes


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_case(seed):
    print(random_case(seed))
    checked_passes(seed)


def test_every_pass_changes_some_program():
    seen = {name for seed in SEEDS for name in checked_passes(seed)}
    assert seen == set(PASS_NAMES) - NEVER_SEEN_TO_CHANGE_IR
