"""What a loop nest will compute, worked out before any IR is built."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.ir import Operation
from pyopt.passes.tiling.kinds import as_tileable
from pyopt.passes.tiling.spans import Box, Loop, NestSpace
from pyopt.passes.tiling.tileable import Tileable


class TiledOp:
    """A copy of `op` that runs the `steps` of its loops, inside the first `level` loops of the nest."""

    def __init__(self, space: NestSpace, kind: Tileable[Any], steps: Box, level: int) -> None:
        self.op: Operation = kind.op
        self.kind = kind
        self.steps = steps
        self.boxes = kind.boxes(space, steps)
        """What it reads or writes of each operand."""
        self.level = level
        self.depth = 0
        """How many producers lie between it and the root, itself included."""
        self.sources: dict[int, TiledOp] = {}
        """By operand position, the tiled ops whose results it takes in place of slices."""
        self.iter_arg: int | None = None
        """If set, it writes into the value that the loops carry for this output of the root."""


class TilePlan(NestSpace):
    """The nest for one op. The constructor raises `Decline` if the op cannot be tiled so; it changes no IR.

    `sizes` has an entry for each loop of the op, 0 for one that stays whole. `order` lists loops from the outside in.
    With `use_forall`, the parallel loops come first and become one `scf.forall`.
    """

    def __init__(
        self,
        op: Operation | Tileable[Any],
        sizes: Sequence[Size],
        order: Sequence[int] = (),
        *,
        use_forall: bool = False,
    ) -> None:
        kind = op if isinstance(op, Tileable) else as_tileable(op)
        kind.check()
        count, reductions = len(kind.loop_sizes), kind.reduction_loops
        tiled = [loop for loop in dict.fromkeys([*order, *range(count)]) if loop < count and any(sizes[loop:][:1])]
        if not tiled:
            raise Decline(f"nothing to tile: none of its {count} loops has a size above 0")
        if use_forall:
            tiled.sort(key=reductions.__contains__)
        super().__init__([Loop(loop, sizes[loop], kind.loop_sizes[loop]) for loop in tiled])
        self.use_forall = use_forall
        self.parallel_levels = next((level for level, loop in enumerate(tiled) if loop in reductions), len(tiled))
        """How many loops lie outside the first reduction loop."""
        self.root = TiledOp(self, kind, self._root_steps(count, len(tiled)), len(tiled))
        kind.check_as_root()
        self.outer_boxes = kind.boxes(self, self._root_steps(count, self.parallel_levels))[len(kind.inputs) :]
        """Each output, cut only by the loops outside the first reduction loop."""
        self.tiled_ops = [self.root]
        """Users before their producers."""

    def _root_steps(self, count: int, levels: int) -> Box:
        spans = {loop.tiled: self.span(level) for level, loop in enumerate(self.loops[:levels])}
        return tuple(map(spans.get, range(count)))
