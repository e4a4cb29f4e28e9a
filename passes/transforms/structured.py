"""Changes the loops of one structured op: their order, their padding, and their packing."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Size
from pyopt.decl.slices import shape_of
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.affine import build as indices
from pyopt.dialects.arith.build import constant, has_zero
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, AffineMap, Dim
from pyopt.index.relayout import inverse_order
from pyopt.ir import Builder, Operation, TensorType, Value
from pyopt.passes.tiling import legality
from pyopt.passes.transforms.traps import hazard_on_padding
from pyopt.rewrite import Rewriter


def interchange(op: linalg.GenericOp, order: Sequence[int], rewriter: Rewriter) -> None:
    """Loop i becomes what was loop `order[i]`."""
    if sorted(order) != list(range(op.loop_count)):
        raise Decline(f"expected a permutation of {op.loop_count} loops, but got {list(order)}")
    legality.check_supported(op)
    legality.check_no_aliasing(op.operands, op.indexing_maps, len(op.inputs))
    reductions = legality.reduction_loops(op)
    if (reordered := [loop for loop in order if loop in reductions]) != reductions:
        legality.reorderable_combiners(op, reordered[0])
    places = inverse_order(order)
    renamed = AffineMap.of_dims(op.loop_count, places)
    maps = tuple(map.compose(renamed) for map in op.indexing_maps)
    rewriter.update(op, indexing_maps=maps, iterator_types=tuple(op.iterator_types[loop] for loop in order))
    for index in op.index_ops:
        rewriter.update(index, dim=places[index.dim])


class Padded(NamedTuple):
    op: linalg.StructuredOp
    pads: list[Operation]
    results: list[Value]
    """Cut back to their sizes."""


def pad_loops(
    builder: Builder,
    op: linalg.StructuredOp,
    multiples: Mapping[int, int],
    values: Sequence[Value],
    kept: Sequence[bool],
    bounds: ValueBounds,
) -> Padded:
    """Pad each loop in `multiples` to its static bound and then to its multiple, with a value for each operand.

    Those that are `kept` get a pad even if it adds nothing. The caller answers for what the values do to a reduction.
    """
    _check_may_grow(op)
    extents: list[Size] = list(structured.loop_sizes(builder, op))
    for loop, multiple in multiples.items():
        found = [bound for each in op.dims_of_loop(loop) if (bound := bounds.upper(each)) is not None]
        if not found and multiple == 1:
            raise Decline(f"no static bound on the extent of loop d{loop}; tile that loop first")
        least = min(found) if found else extents[loop]
        extents[loop] = indices.apply(builder, Dim(0).ceildiv(multiple) * multiple, [least])
    operands, pads = [], list[Operation]()
    for operand, map, value, is_kept in zip(op.operands, op.indexing_maps, values, kept, strict=True):
        if isinstance(operand.type, TensorType):
            old = tensors.sizes(builder, operand)
            new = [
                _reach(builder, index, extents, size, multiples) for index, size in zip(map.results, old, strict=True)
            ]
            if is_kept or list(old) != new:
                high = [indices.subtract(builder, *pair) for pair in zip(new, old, strict=True)]
                operand = tensors.pad(builder, operand, [0] * len(new), high, value, shape_of(new), nofold=is_kept)
                pads += filter(None, [operand.producer])
        operands.append(operand)
    copy = builder.insert(op.on_operands(operands[: len(op.inputs)], operands[len(op.inputs) :]))
    results = [
        result if given is init else tensors.extract_slice(builder, result, [0] * len(sizes), sizes)
        for result, given, init in zip(copy.results, copy.inits, op.inits, strict=True)
        for sizes in [tensors.sizes(builder, init) if given is not init else ()]
    ]
    return Padded(copy, pads, results)


def _reach(builder: Builder, index: AffineExpr, extents: Sequence[Size], size: Size, padded: Collection[int]) -> Size:
    """What a dimension must hold once the loops have these extents."""
    if index.dims.isdisjoint(padded):
        return size
    if isinstance(index, Dim):
        return extents[index.position]
    if not legality.is_growing_sum(index):
        raise Decline(f"cannot pad an operand along {index}")
    last = index.substitute([Dim(loop) - 1 for loop in range(len(extents))])
    return indices.maximum(builder, [last + 1, Dim(len(extents))], [*extents, size])


def _check_may_grow(op: linalg.StructuredOp) -> None:
    legality.check_supported(op)
    legality.check_not_empty(op)
    if not op.is_on_tensors:
        raise Decline("expected an op on tensors")
    if hazard := hazard_on_padding(op):
        raise Decline(f"its body may trap on the padding: {hazard}")


def pack_loops(op: linalg.StructuredOp, sizes: Sequence[Size], rewriter: Rewriter) -> linalg.GenericOp:
    """Each loop with a size other than 0 counts tiles, and a new last loop walks one tile."""
    if len(sizes) != op.loop_count:
        raise Decline(f"expected a size for each of its {op.loop_count} loops, but got {len(sizes)}")
    _check_may_grow(op)
    packed = [loop for loop, size in enumerate(sizes) if size != 0]
    if op.index_ops or any(
        index.dims & {*packed} and not isinstance(index, Dim) for map in op.indexing_maps for index in map.results
    ):
        raise Decline("unsupported: a packed loop is part of a sum, or the body reads an index")
    legality.check_reduction_order(op, packed)
    ragged = [loop for loop in packed if not _divides(sizes[loop], op.loop_sizes[loop])]
    summed = [loop for loop in legality.reduction_loops(op) if loop in ragged]
    if (neutral := legality.neutral_input(op, summed) if summed else 0) is None:
        raise Decline(f"the size does not divide loop d{summed[0]}, and no padding is neutral to its reduction")
    count, operands, maps, packs = op.loop_count + len(packed), [], [], []
    for position, (operand, map) in enumerate(zip(op.operands, op.indexing_maps, strict=True)):
        loops = [loop for loop in packed if loop in map.dim_positions]
        if len(loops) < sum(each in packed for each in map.dim_positions):
            raise Decline("unsupported: a packed loop indexes an operand twice")
        maps.append(AffineMap(count, 0, (*map.results, *(Dim(op.loop_count + packed.index(loop)) for loop in loops))))
        padding = (neutral if position < len(op.inputs) else 0) if any(loop in ragged for loop in loops) else None
        tiles = {map.dim_positions.index(loop): sizes[loop] for loop in loops}
        packs.append(pack := _pack(rewriter, operand, tiles, padding) if loops else None)
        operands.append(operand if pack is None else pack.result)
    generic = structured.generic(
        rewriter,
        operands[: len(op.inputs)],
        operands[len(op.inputs) :],
        maps,
        [*op.iterator_types, *(op.iterator_types[loop] for loop in packed)],
        lambda inner, elements: structured.copy_body(inner, op.body, elements),
    )
    results: list[Value] = list(generic.results)
    for at, pack in enumerate(packs[len(op.inputs) :]):
        if pack is not None:
            dims, inner = pack.inner_dims_pos, pack.inner_tiles
            unpack = linalg.UnPackOp(source=results[at], dest=pack.source, inner_dims_pos=dims, inner_tiles=inner)
            results[at] = rewriter.insert(unpack).result
    rewriter.replace(op, results)
    return generic


def _divides(tile: Size, extent: int | None) -> bool:
    return isinstance(tile, int) and extent is not None and extent % tile == 0


def _pack(builder: Builder, source: Value, tiles: Mapping[int, Size], padding: int | float | None) -> linalg.PackOp:
    element, outer = tensors.ranked(source).type.element, list(tensors.sizes(builder, source))
    if padding is not None and not has_zero(element):
        raise Decline(f"unsupported: there is no constant to pad {source.type} with")
    for dim, tile in tiles.items():
        outer[dim] = indices.ceildiv(builder, outer[dim], tile)
    pack = linalg.PackOp(
        source=source,
        dest=tensors.empty(builder, [*outer, *tiles.values()], element),
        padding_value=None if padding is None else constant(builder, padding, element),
        inner_dims_pos=tuple(tiles),
        inner_tiles=tuple(tiles.values()),
    )
    return builder.insert(pack)
