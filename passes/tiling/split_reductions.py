"""Splits a reduction loop in two, without tiling: one part becomes parallel, and a second op reduces that."""

from __future__ import annotations

from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap
from pyopt.ir import Operation
from pyopt.passes.tiling import legality
from pyopt.passes.tiling.partial_reductions import neutral_tensor
from pyopt.rewrite import Rewriter


def split_reduction(
    op: linalg.StructuredOp, rewriter: Rewriter, factor: int, position: int, *, is_inner: bool
) -> list[Operation | None]:
    """There are `factor` partial results, along dimension `position`. If `is_inner`, neighbours go to different ones.

    Returns their empty tensor, its fill, the op that gives them, and the op that merges them.
    """
    reductions, maps = legality.reduction_loops(op), op.indexing_maps
    legality.check_supported(op)
    if not op.is_on_tensors or len(op.inits) != 1 or len(reductions) != 1 or op.index_ops:
        raise Decline("expected an op on tensors with one output, one reduction loop and no linalg.index")
    if not all(map.is_projected_permutation() for map in maps):
        raise Decline("unsupported: an operand is not indexed by plain loops")
    (loop,), (init,), extent = reductions, op.inits, op.loop_sizes[reductions[0]]
    if factor < 2 or not extent or extent % factor:
        raise Decline(f"expected a factor above 1 that divides the static extent of loop d{loop}, but got {factor}")
    if not 0 <= position <= len(maps[-1].results):
        raise Decline(f"cannot insert a dimension at {position} into a result of rank {len(maps[-1].results)}")
    (combiner,) = legality.reorderable_combiners(op, loop)

    # The new loop comes last.
    new, count = op.loop_count, op.loop_count + 1
    halves: list[tuple[int, Size]] = [(loop, extent // factor), (new, factor)]
    pieces = {loop: halves if is_inner else halves[::-1]}
    inputs, new_maps = [], []
    for operand, map in zip(op.inputs, maps, strict=False):
        dims = [
            pieces.get(each) or [(each, structured.operand_size(rewriter, operand, dim))]
            for dim, each in enumerate(map.dim_positions)
            if each is not None
        ]
        flat = [piece for group in dims for piece in group]
        if loop in map.used_dims:
            operand = tensors.expand_runs(rewriter, operand, [len(group) for group in dims], [size for _, size in flat])
        inputs.append(operand)
        new_maps.append(AffineMap.of_dims(count, [each for each, _ in flat]))
    kept, sizes = [each for each in maps[-1].dim_positions if each is not None], list(tensors.sizes(rewriter, init))
    kept.insert(position, new)
    sizes.insert(position, factor)
    start = neutral_tensor(rewriter, combiner, sizes)
    parts = structured.generic(
        rewriter,
        inputs,
        [start],
        [*new_maps, AffineMap.of_dims(count, kept)],
        [*(linalg.REDUCTION if each == loop else linalg.PARALLEL for each in range(count))],
        lambda inner, elements: structured.copy_body(inner, op.body, elements),
    )
    dims_kept = [dim for dim in range(len(kept)) if dim != position]
    merge = structured.generic(
        rewriter,
        parts.results,
        [init],
        [AffineMap.identity(len(kept)), AffineMap.of_dims(len(kept), dims_kept)],
        [linalg.PARALLEL if dim in dims_kept else linalg.REDUCTION for dim in range(len(kept))],
        lambda inner, elements: inner.clone(combiner, dict(zip(combiner.operands, elements, strict=True))).results,
    )
    rewriter.replace_with(op, merge)
    assert start.producer is not None
    return [start.producer.operands[-1].producer, start.producer, parts, merge]
