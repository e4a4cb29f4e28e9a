"""What a product of tiles computes. The order of the axes is stated here a second time, to judge the passes by."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from pyopt.dialects.iree_codegen.ops import TiledProduct, TileKind
from pyopt.interp import Array, Frame, Trap, dtypes, semantics, sums
from pyopt.ir import element_type
from pyopt.validate.sizes import Ties, ties


@semantics
def multiply_tiles(op: TiledProduct, frame: Frame) -> Array:
    kind = op.kind
    assert isinstance(kind, TileKind)
    elements = [element_type(operand.type) for operand in op.operands]
    arrays: list[Array] = frame.all(op.operands)
    loops = [[f"d{loop}" for loop in map.dim_positions] for map in op.indexing_maps]
    sizes = dict(kind.axis_sizes())
    for names, array in zip(loops, arrays, strict=True):
        for name, size in zip(names, array.shape, strict=False):
            if sizes.setdefault(name, size) != size:
                raise Trap(f"the operands disagree on the size of loop {name}: {sizes[name]} and {size}")

    def factor_axes(operand: int, first: str, lanes: str) -> list[str]:
        inner = f"kt {lanes} ik" if op.is_older or kind.interleaves(operand) else f"ik kt {lanes}"
        return [*loops[operand], *f"{first} {inner} ke".split()]

    kept = [*loops[2], "sm", "sn", "im", "in", "mt", "n16", "me"]
    lhs_axes, rhs_axes = factor_axes(0, "sm im", "mt me"), factor_axes(1, "sn in", "n16")
    every = list(dict.fromkeys([*kept, *lhs_axes, *rhs_axes]))

    def aligned(operand: int, names: Sequence[str]) -> Array:
        order = [names.index(name) for name in every if name in names]
        shape = [sizes[name] if name in names else 1 for name in every]
        extended = dtypes.converted(arrays[operand], elements[operand], elements[2])
        return extended.move(lambda data: data.reshape([sizes[name] for name in names]).transpose(order).reshape(shape))

    acc = arrays[2].move(lambda data: data.reshape([sizes[name] for name in kept]))
    summed = range(len(kept), len(every))
    total = sums.contract(frame, aligned(0, lhs_axes), aligned(1, rhs_axes), summed, acc, elements[2])
    return total.move(lambda data: data.reshape(arrays[2].shape))


@ties
def loop_ties(op: TiledProduct, sizes: Ties) -> None:
    loops = [
        dict(zip(map.dim_positions, sizes.of(operand), strict=False))
        for map, operand in zip(op.indexing_maps, op.operands, strict=True)
    ]
    for one, other in combinations(loops, 2):
        shared = [loop for loop in one if loop in other]
        sizes.equal([one[loop] for loop in shared], [other[loop] for loop in shared])
