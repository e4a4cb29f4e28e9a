"""A run that takes shortcuts gives what the plain run gives, and stops if that does."""

import numpy as np
import pytest
from property.loop_programs import SIZE, Program

from pyopt.decl import FunctionLike
from pyopt.decl.verify import verify
from pyopt.diagnostics import Error, Source
from pyopt.interp import Array, Machine, Settings, attempts, calling, loops, races, schedule
from pyopt.loader import Catalog
from pyopt.text.parser import parse_module


def function_of(text):
    module = parse_module(Source("test.mlir", text), Catalog())
    verify(module)
    return module.walk(FunctionLike)[0]


def outcome(function, arrays, *, shortcuts):
    """What is defined of each output, or None if the run stops."""
    try:
        outputs = calling.run(Machine(Settings(shortcuts=shortcuts)), function, arrays)
    except Error:
        return None
    return {label: np.ma.array(output.array.data, mask=output.array.mask).tolist() for label, output in outputs.items()}


def check(seed):
    text = Program(seed).text
    function = function_of(text)
    arrays = [Array(data) for data in np.random.default_rng(seed).integers(-9, 99, (4, SIZE, SIZE), np.int32)]
    plain = outcome(function, arrays, shortcuts=False)
    assert outcome(function, arrays, shortcuts=True) == plain, text
    return plain is not None


@pytest.mark.parametrize("is_cramped", [False, True])
def test_batches_agree_with_the_plain_run(is_cramped, monkeypatch):
    kept, keep = [], attempts.Attempt.keep
    monkeypatch.setattr(attempts.Attempt, "keep", lambda attempt: kept.append(keep(attempt)))
    monkeypatch.setattr(loops, "FEWEST_SCALAR_STEPS", 0)
    if is_cramped:
        monkeypatch.setattr(attempts, "MOST_ELEMENTS", 300)
        monkeypatch.setattr(schedule, "MOST_LANE_ELEMENTS", 40)
        monkeypatch.setattr(races, "MOST_WAITING_BYTES", 2500)
    finished = [check(seed) for seed in range(is_cramped, 160, 2)]
    assert 30 < sum(finished) < 75
    assert len(kept) > 80
