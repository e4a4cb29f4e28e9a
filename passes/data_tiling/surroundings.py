"""What a data-tiling pass needs to know about the whole module, even if it is given one function."""

from __future__ import annotations

from functools import cached_property

from pyopt.decl import Symbols
from pyopt.ir import Operation
from pyopt.pipeline import Pass

_OLDER_NAMES = ("iree_gpu.multi_mma", "iree_linalg_ext.map_gather", "iree_linalg_ext.map_scatter")


class Surroundings:
    def __init__(self, root: Operation) -> None:
        self.root = root
        self.symbols = Symbols()

    @cached_property
    def uses_older_spelling(self) -> bool:
        """Whether the module has an op by its older name, so that new ops should have theirs."""
        *_, outermost = self.root, *self.root.ancestors()
        return any(op.name in _OLDER_NAMES for op in outermost.walk())


class LooksAround(Pass):
    """A nested pipeline runs a pass on each function in turn. Reading the module each time would be quadratic."""

    _latest: Surroundings | None = None

    def surroundings(self, root: Operation) -> Surroundings:
        """Those of the last run, if `root` is the next op of the same walk."""
        latest, block = self._latest, root.parent
        if latest is None or block is None or latest.root.parent is not block or not latest.root.is_before(root):
            latest = self._latest = Surroundings(root)
        latest.root = root
        return latest
