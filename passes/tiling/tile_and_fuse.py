"""`--tile-and-fuse`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pyopt.diagnostics import Decline, UsageError
from pyopt.dialects import linalg, tensor
from pyopt.dialects.linalg.build import contraction_of, has_contraction_body
from pyopt.ir import OpaqueAttr, Operation
from pyopt.ir.walks import known_ops
from pyopt.passes.tiling import legality
from pyopt.passes.tiling.loop_nest import build_nest
from pyopt.passes.tiling.options import check_op_name
from pyopt.passes.tiling.plan import TilePlan
from pyopt.passes.tiling.producers import Candidate, check_fusable, fuse_producers
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter

_DEFAULT_TILE = 32


class Anchor(NamedTuple):
    """A contraction, with its parallel loops: all of them, those of only the first input, and of only the second."""

    op: linalg.StructuredOp
    parallel: list[int]
    m: list[int]
    n: list[int]


class TileAndFuse(Pass, name="tile-and-fuse", aliases=["tile-consumer-and-fuse-producers"]):
    """Tile each contraction together with its neighbours, without repeating work."""

    tile_sizes: tuple[int, ...] = option(
        default=(), least=0, help="A size for each loop of the contraction. By default they are chosen per op."
    )
    tile_factor: int = option(
        default=2, least=1, aliases=["min-tile-factor"], help="The fewest tiles that a tiled loop must have."
    )
    max_depth: int = option(default=5, least=0, help="How many ops deep to follow consumers, and then producers.")
    num_iters: int = option(default=3, least=1, help="The most rounds of tiling with default sizes.")
    use_for_all: bool = option(default=True, help="Make the loops one scf.forall, not nested scf.for ops.")
    op: str = option(default="", help="Start only from contractions of this name, such as linalg.matmul.")
    partial_tiles: bool = option(default=False, help="Also take sizes that do not divide their loops.")
    to_matrices: bool = option(
        default=False, help="Only loop over what a product has beyond one batch, M and N loop. Takes no tile-sizes."
    )

    def check_options(self) -> None:
        check_op_name(self, self.op)
        if self.to_matrices and self.tile_sizes:
            raise UsageError(
                "option 'to-matrices' of pass 'tile-and-fuse' chooses the sizes, so leave out 'tile-sizes'"
            )

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        chosen = [op for op in reversed(known_ops(root)) if self.op in ("", op.name)]
        anchors = [anchor for op in chosen if (anchor := as_anchor(op))]
        if self.to_matrices:
            anchors = [anchor for anchor in anchors if _has_spare_loops(anchor)]
        for _ in range(1 if self.tile_sizes or self.to_matrices else self.num_iters):
            shrunk: list[Anchor] = []
            for anchor in anchors:
                if anchor.op.parent is not None:
                    rewriter.attempt(anchor.op, partial(self.tile, anchor, shrunk))
            # What is left of an anchor is not at fault if the default sizes ask nothing more of it.
            anchors = [anchor for anchor in shrunk if any(default_sizes(anchor, self.partial_tiles))]
            if not anchors:
                break

    def tile(self, anchor: Anchor, shrunk: list[Anchor], op: linalg.StructuredOp, rewriter: Rewriter) -> None:
        """Add to `shrunk` the anchors of the new nest that have lost a loop."""
        report = rewriter.report
        legality.check_supported(op)
        sizes = self.checked_sizes(anchor)
        plan = TilePlan(op, sizes, use_forall=self.use_for_all)
        if op.is_on_tensors:
            plan = self.plan_at_root(plan, sizes)
            fuse_producers(
                plan,
                partial(self.admit, plan),
                lambda producer, why: report.remark(producer, f"not fused: {why}"),
                among=(linalg.StructuredOp,),
            )
        loop_counts = {each: len(each.steps) for each in plan.tiled_ops if as_anchor(each.op)}
        copies = build_nest(plan, rewriter, compact=op.is_on_tensors).copies
        for tiled_op, before in loop_counts.items():
            if (smaller := as_anchor(copies[tiled_op])) and smaller.op.loop_count < before:
                shrunk.append(smaller)
        report.count("loop nests")
        report.count("ops in loop nests", len(plan.tiled_ops))

    def checked_sizes(self, anchor: Anchor) -> list[int]:
        """A size for each loop, if they pass the factor rule."""
        op, given = anchor.op, self.tile_sizes
        if len(given) > op.loop_count:
            raise Decline(f"too many tile sizes: {len(given)} for {op.loop_count} loops")
        legality.check_not_empty(op)
        sizes = [*given, *[0] * (op.loop_count - len(given))] if given else default_sizes(anchor, self.partial_tiles)
        if not any(sizes) and not given:
            why = (
                f"neither m nor n is a multiple of {target_tile(op)}" if op.loop_count == 3 else "it has no outer loop"
            )
            raise Decline(f"nothing to tile with default sizes: {why}; see tile-sizes")
        tiled = [(loop, size, op.loop_sizes[loop]) for loop, size in enumerate(sizes) if size]
        for loop, size, _ in tiled:
            if loop not in anchor.parallel:
                raise Decline(f"size {size} is for the reduction loop d{loop}; --tile can tile it")
        for loop, size, extent in tiled:
            if extent is not None and extent % size and not self.partial_tiles:
                raise Decline(f"size {size} does not divide the extent {extent} of loop d{loop}; see partial-tiles")
        for loop, size, extent in tiled:
            if extent is not None and extent > 1 and (count := -(-extent // size)) < self.tile_factor:
                tiles = f"{count} {'tile' if count == 1 else 'tiles'} of {size}"
                raise Decline(f"loop d{loop} of extent {extent} has {tiles}, below the tile factor {self.tile_factor}")
        return sizes

    def plan_at_root(self, plan: TilePlan, sizes: Sequence[int]) -> TilePlan:
        """Move the plan from the anchor to the last of its chain of elementwise consumers."""
        for _ in range(self.max_depth):
            op: linalg.StructuredOp = plan.root.kind.op
            if (step := _elementwise_user(op)) is None:
                break
            user, read_loops = step
            carried = dict(zip(read_loops, op.indexing_maps[-1].dim_positions, strict=True))
            sizes = [0 if (own := carried[loop]) is None else sizes[own] for loop in range(user.loop_count)]
            try:
                check_fusable(op)
                plan = TilePlan(user, sizes, use_forall=self.use_for_all)
            except Decline:
                break
        return plan

    def admit(self, plan: TilePlan, candidate: Candidate) -> None:
        """A producer joins only if the nest then computes each of its elements once. A fill costs nothing to repeat."""
        if isinstance(candidate.op, linalg.FillOp):
            return
        if (user := candidate.other_user) is not None:
            raise Decline(f"it has other users, such as '{user.name}'")
        box = candidate.needs[0].box
        if any(need.box != box for need in candidate.needs):
            raise Decline("repeated work: its users need different slices of it")
        if (loop := plan.repeats(box)) is not None:
            raise Decline(
                f"repeated work: the tiles along loop d{loop} of '{plan.root.op.name}' need the same elements"
            )
        if candidate.depth > self.max_depth:
            raise Decline(f"its depth {candidate.depth} is above max-depth={self.max_depth}")


def as_anchor(op: Operation) -> Anchor | None:
    if not isinstance(op, linalg.StructuredOp) or len(op.inputs) != 2 or not has_contraction_body(op):
        return None
    first, second, _ = (map.used_dims for map in op.indexing_maps)
    reductions = legality.reduction_loops(op)
    parallel = [loop for loop in range(op.loop_count) if loop not in reductions]
    m, n = ([loop for loop in parallel if loop not in other] for other in (second, first))
    is_product = m and n and (first | second).issuperset(parallel) and (first & second).intersection(reductions)
    return Anchor(op, parallel, m, n) if is_product else None


def _has_spare_loops(anchor: Anchor) -> bool:
    batch = len(anchor.parallel) - len(anchor.m) - len(anchor.n)
    is_plain = contraction_of(anchor.op) is not None and not isinstance(anchor.op, linalg.Mmt4DOp | linalg.BatchMmt4DOp)
    return is_plain and max(batch, len(anchor.m), len(anchor.n)) > 1


def default_sizes(anchor: Anchor, partial_tiles: bool) -> list[int]:
    """Tile a plain matmul; peel the outer loops off anything larger."""
    op, innermost = anchor.op, (anchor.m[-1], anchor.n[-1])
    if op.loop_count > 3:
        return [int(loop in anchor.parallel and loop not in innermost) for loop in range(op.loop_count)]
    tile = target_tile(op)
    fits = [size is None or size % tile == 0 or (partial_tiles and size > tile) for size in op.loop_sizes]
    return [tile if loop in innermost and fits[loop] else 0 for loop in range(op.loop_count)]


_CPU_SPEC = r'"CPU"\s*[=:,]\s*#dlti\.target_device_spec<((?:[^<>]++|<(?:[^<>]++|<[^<>]*+>)*+>)*+>)'
_TILE_SIZE = (
    r'"tile_size"\s*[=,]\s*([1-9]\d{0,17}|0x0*[1-9a-fA-F][\da-fA-F]{0,14})\s*(?::\s*(?:index|[su]?i\d+)\s*)?[,>]'
)


def target_tile(op: Operation) -> int:
    """The `tile_size` hint for the CPU on the nearest op around `op` that has one."""
    for outer in op.ancestors():
        for _, attribute in outer.attributes.items:
            if isinstance(attribute, OpaqueAttr) and attribute.text.startswith("#dlti.target_system_spec"):
                device = re.search(_CPU_SPEC, attribute.text)
                if device and (hint := re.search(_TILE_SIZE, device[1])):
                    return int(hint[1], 0)
    return _DEFAULT_TILE


def _elementwise_user(op: linalg.StructuredOp) -> tuple[linalg.StructuredOp, Sequence[int | None]] | None:
    """The only user of the result, if it is elementwise, with its loop for each dimension of that result."""
    uses = [use for use in op.results[0].uses if not isinstance(use[0], tensor.DimOp)]
    user = uses[0][0] if uses else None
    if not isinstance(user, linalg.StructuredOp) or any(other is not user for other, _ in uses):
        return None
    if user.parent is not op.parent or not op.is_before(user) or len(user.results) != 1:
        return None
    maps = user.indexing_maps
    if legality.reduction_loops(user) or not all(map.is_projected_permutation(allow_zeros=True) for map in maps):
        return None
    read = maps[uses[0][1]]
    is_uniform = read.is_permutation and all(maps[position] is read for _, position in uses)
    return (user, read.dim_positions) if is_uniform else None
