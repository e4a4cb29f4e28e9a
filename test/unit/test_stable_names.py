"""stable_names.txt lists what users may rely on for ever. A release may add names there, and never remove one."""

from pathlib import Path

import pyopt
import pyopt.plugin
from pyopt.blame.search import Blame, PassVerdict
from pyopt.decl import Op
from pyopt.dialects import DIALECTS
from pyopt.loader import Catalog
from pyopt.passes import PASSES
from pyopt.pipeline import Pass
from pyopt.pipeline.base import spelled
from pyopt.tools import blame, checks, diff, opt, reduce, run

LISTED = Path(__file__).with_name("stable_names.txt")


def current_names():
    """For each owner, the names that it has."""
    catalog = Catalog()
    yield "pyopt", pyopt.__all__
    yield "pyopt.Module", [name for name in vars(pyopt.Module) if not name.startswith("_")]
    yield "what pyopt.blame_passes returns", Blame._fields
    yield "each of its passes", PassVerdict._fields
    yield "pyopt.plugin", [name for name in pyopt.plugin.__all__ if getattr(pyopt.plugin, name)]
    for command in (opt.main, run.main, diff.command, checks.main, reduce.main, blame.main):
        yield f"command {command.name}", [flag for each in command.params for flag in each.opts if flag.startswith("-")]
    for name in PASSES:
        options = catalog.find(f"--{name}", Pass).options()
        yield f"pass {name}", [each for field, option in options.items() for each in (spelled(field), *option.aliases)]
    for dialect in DIALECTS:
        for name, kind in sorted(catalog.declarations_of(dialect).items()):
            if issubclass(kind, Op):
                assert getattr(getattr(pyopt.dialects, dialect), kind.__name__) is kind
                yield f"op {name} is {dialect}.{kind.__name__}", list(kind.definition.fields)


def test_the_stable_names_are_those_listed():
    listed = {
        owner: set(names.split())
        for owner, _, names in (line.partition(":") for line in LISTED.read_text().splitlines())
    }
    assert {owner: set(names) for owner, names in current_names()} == listed
