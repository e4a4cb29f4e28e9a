"""Whether the slices that the steps of an `scf.forall` take, or write, are the tiles of a whole tensor."""

from __future__ import annotations

from pyopt.analysis.flow import is_inside
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Dimension, Formula, Size, constant_int
from pyopt.dialects import scf, tensor
from pyopt.ir import Value
from pyopt.passes.folding.slices import alternatives


def covers(loop: scf.ForallOp, slice: tensor.SliceOp, bounds: ValueBounds, *, once: bool = False) -> bool:
    """Whether each element is in the slice of some step; with `once`, of exactly one."""
    unused = list(range(loop.rank))
    for dim, (offset, size, stride) in enumerate(zip(slice.offsets, slice.sizes, slice.strides, strict=True)):
        extent = slice.whole, dim
        if constant_int(stride) != 1:
            return False
        if bounds.proves_equal(offset, 0) and bounds.proves_equal(size, extent):
            continue
        walkers = [level for level in unused if _walks(loop, level, offset, size, extent, bounds)]
        if not walkers:
            return False
        unused.remove(walkers[0])
    return not unused or (not once and bounds.always_runs(loop))


def _walks(
    loop: scf.ForallOp,
    level: int,
    offset: Size,
    size: Size,
    extent: Dimension,
    bounds: ValueBounds,
) -> bool:
    """Whether it goes over all of `extent` in tiles of one size, of which only the last may be cut short."""
    induction_var, (lower, upper, stride) = loop.induction_vars[level], loop.ranges[level]
    if (step := constant_int(stride)) is None or constant_int(lower) != 0:
        return False
    left, at_most = Formula(lambda end, at: end - at, extent, offset), bounds.proves_at_most

    def walks_by(tile: Size) -> bool:
        start = Formula(lambda at, tile: at * tile, induction_var, tile)
        needed = Formula(lambda end, tile: end.ceildiv(tile) * step, extent, tile)
        reach = Formula(lambda end, tile: end * tile, upper, tile)
        return (
            bounds.proves_equal(Formula(lambda at: at * step, offset), start)
            and (at_most(Formula(lambda end: end * step, extent), reach) or bounds.proves_equal(needed, upper))
            and at_most(size, tile)
            and all(at_most(tile, each) or at_most(left, each) for each in alternatives(size))
        )

    if (largest := bounds.upper(size)) is not None and walks_by(largest):
        return True
    factors = offset.producer.operands if isinstance(offset, Value) and offset.producer else ()
    return any(walks_by(each) for each in factors if not is_inside(each, loop))
