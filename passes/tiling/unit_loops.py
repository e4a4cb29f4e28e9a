"""Drops the loops of extent 1 from one tile of a structured op, and names the op that is left."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import product

from pyopt.dialects import linalg
from pyopt.dialects.linalg import build
from pyopt.index.affine import AffineMap, Constant, Dim
from pyopt.ir import Builder, Value
from pyopt.passes.tiling.kinds import Structured
from pyopt.passes.tiling.spans import Box, NestSpace, Span
from pyopt.passes.transforms.named_forms import has_body, has_loops


def _is_one(span: Span | None, whole: int | None) -> bool:
    return whole == 1 if span is None else span.extent is Constant(1)


def unit_loops(op: linalg.StructuredOp, steps: Box) -> list[int]:
    """Those that can go. One that is part of a sum in an output stays, since an output cannot be `trimmed`."""
    written = (index for map in op.indexing_maps[len(op.inputs) :] for index in map.results)
    summed = {loop for index in written if not isinstance(index, Dim) for loop in index.dims}
    return [loop for loop, size in enumerate(op.loop_sizes) if _is_one(steps[loop], size) and loop not in summed]


def trimmed(space: NestSpace, kind: Structured, position: int, needed: Box, lost: Collection[int]) -> Box:
    """The box of an input. `i + j` may leave the end of a dimension unread, but once `j` is lost, `i` must span it."""
    op, box = kind.op, list(needed)
    shape = linalg.operand_shape(op.operands[position].type)
    for dim, index in enumerate(op.indexing_maps[position].results):
        if box[dim] is None and not index.dims.isdisjoint(lost):
            rest = index.substitute([Constant(0) if loop in lost else Dim(loop) for loop in range(op.loop_count)])
            if isinstance(rest, Dim) and (shape[dim] is None or shape[dim] != op.loop_sizes[rest.position]):
                box[dim] = Span(Constant(0), kind.whole_extent(space, rest.position))
    return tuple(box)


def unit_dims(op: linalg.StructuredOp, boxes: Sequence[Box], lost: Collection[int]) -> list[tuple[int, ...]]:
    """For each operand, the dimensions of size 1 that no loop indexes once the loops `lost` are gone."""
    return [
        tuple(
            dim
            for dim, size in enumerate(linalg.operand_shape(operand.type) if lost else ())
            if map.results[dim].dims.issubset(lost) and _is_one(box[dim], size)
        )
        for operand, map, box in zip(op.operands, op.indexing_maps, boxes, strict=True)
    ]


def without_loops(
    builder: Builder,
    op: linalg.StructuredOp,
    operands: Sequence[Value],
    lost: Collection[int],
    dropped: Sequence[Collection[int]],
) -> linalg.StructuredOp:
    """Emit `op` without the loops `lost`, on operands that lack the dimensions `dropped`.

    The caller mends the `linalg.index` ops.
    """
    kept = [loop for loop in range(op.loop_count) if loop not in lost]
    renumbered = [Dim(kept.index(loop)) if loop in kept else Constant(0) for loop in range(op.loop_count)]
    maps = [
        AffineMap(
            len(kept),
            0,
            tuple(index.substitute(renumbered) for dim, index in enumerate(map.results) if dim not in gone),
        )
        for map, gone in zip(op.indexing_maps, dropped, strict=True)
    ]
    iterators = [op.iterator_types[loop] for loop in kept]
    inputs, inits = operands[: len(op.inputs)], operands[len(op.inputs) :]
    result: linalg.StructuredOp | None = None
    for named, positions in _named_forms(op, inputs, inits, maps):
        if has_loops(named, [maps[at] for at in positions], iterators) and has_body(named, op.body, positions):
            result = builder.insert(named)
            break
        named.erase()
    if result is None:
        result = build.generic(
            builder, inputs, inits, maps, iterators, lambda inner, elements: build.copy_body(inner, op.body, elements)
        )
    result.attributes = op.attributes
    return result


def _named_forms(
    op: linalg.StructuredOp, inputs: Sequence[Value], inits: Sequence[Value], maps: Sequence[AffineMap]
) -> Iterator[tuple[linalg.StructuredOp, Sequence[int]]]:
    """Named ops that may fit, each with the positions that its operands have in `op`."""
    results, ranks = linalg.tensor_types(inits), [len(map.results) for map in maps]
    if isinstance(op, linalg.PointwiseOp):
        yield op.on_operands(inputs, inits), range(len(maps))
    elif len(inputs) == len(inits) == 1 and ranks[0] == 0:
        yield linalg.FillOp(inputs=inputs, inits=inits, result_tensors=results), (0, 1)
    elif len(inputs) == 2 and ranks in ([2, 2, 2], [3, 3, 2]):
        kind = linalg.MatmulOp if ranks[0] == 2 else linalg.BatchReduceMatmulOp
        for order, cast in product([(0, 1), (1, 0)], [None, linalg.TypeFnAttr("cast_unsigned")]):
            factors = [inputs[position] for position in order]
            yield kind(inputs=factors, inits=inits, result_tensors=results, cast=cast), (*order, 2)
