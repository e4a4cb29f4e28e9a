"""`--materialize-encodings`."""

from __future__ import annotations

from typing import Literal

from pyopt.diagnostics import UsageError
from pyopt.ir import Operation
from pyopt.passes.data_tiling.editor import editing
from pyopt.passes.data_tiling.materialization import materialize
from pyopt.passes.data_tiling.surroundings import LooksAround
from pyopt.passes.data_tiling.targets import Cpu, Gfx942, Target
from pyopt.passes.transforms.processors import PROCESSORS
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report


class TargetOptions(Pass):
    target: Literal["gfx942", "cpu", "avx2", "avx512", "neon"] = option(
        default="gfx942", help="The hardware whose tiles are used."
    )
    intrinsics_m: int = option(default=4, least=1, help="gfx942: instructions along M in each subgroup.")
    subgroups_m: int = option(default=2, least=1, help="gfx942: subgroups along M.")
    intrinsics_n: int = option(default=4, least=1, help="gfx942: instructions along N in each subgroup.")
    subgroups_n: int = option(default=2, least=1, help="gfx942: subgroups along N.")
    intrinsics_k: int | None = option(
        default=None, least=1, help="gfx942: instructions along K; by default 4 for f32, else 2."
    )
    tile_sizes: tuple[int, ...] = option(default=(8, 8, 1), least=1, help="cpu: the tile sizes M,N,K.")
    fit_tiles: bool = option(default=False, help="Shrink the tiles along an M or N that is known to be smaller.")

    def check_options(self) -> None:
        if len(self.tile_sizes) != 3:
            raise UsageError(
                f"option 'tile-sizes' of pass '{self.name}' takes 3 sizes, M,N,K, but got {len(self.tile_sizes)}"
            )


class MaterializeEncodings(TargetOptions, LooksAround, name="materialize-encodings"):
    """Replace encodings by the tiled layouts of a target, and matrix products by its mma."""

    def run(self, root: Operation, report: Report) -> None:
        with editing(root, report) as editor:
            materialize(editor, self._target(root))

    def _target(self, root: Operation) -> Target:
        if self.target != "gfx942":
            return Cpu(PROCESSORS.get(self.target, self.tile_sizes), self.fit_tiles)
        counts = self.intrinsics_m, self.subgroups_m, self.intrinsics_n, self.subgroups_n, self.intrinsics_k
        return Gfx942(*counts, self.fit_tiles, self.surroundings(root).uses_older_spelling)
