"""A convolution as a copy of each window into a column, and a product of the columns with the filter."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from math import prod
from typing import NamedTuple

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim
from pyopt.ir import Builder, Value
from pyopt.rewrite import Rewriter

Loops = tuple[int, ...]
"""Loops of the convolution that become one loop of the product."""


class Im2col(NamedTuple):
    columns: Value
    product: linalg.GenericOp
    result: Value


def is_convolution(op: linalg.StructuredOp) -> bool:
    """Whether a window slides over the first input, and the second is a filter. Any other input is a scalar."""
    if len(op.inputs) < 2 or len(op.inits) != 1 or op.is_parallel or not op.reads(1):
        return False
    image, filter, *scalars, output = op.indexing_maps
    return (
        any(len(index.dims) > 1 for index in image.results)
        and filter.is_projected_permutation()
        and output.is_projected_permutation()
        and not any(map.results for map in scalars)
        and image.used_dims >= filter.used_dims - output.used_dims
    )


def is_depthwise(op: linalg.StructuredOp) -> bool:
    """Whether no sum of a convolution runs over channels, so that a column is no longer than a window."""
    image, output = op.indexing_maps[0], op.indexing_maps[-1]
    return all(loop is None or loop in output.used_dims for loop in image.dim_positions)


def convert_to_im2col(op: linalg.StructuredOp, rewriter: Rewriter, *, flat: bool = False) -> Im2col:
    """The copy has the loops of the convolution, so it can be tiled. If `flat`, it has those of the product."""
    if not is_convolution(op):
        raise Decline("not a convolution")
    if not op.is_on_tensors:
        raise Decline("unsupported: a convolution on buffers has no place for its columns")
    if op.index_ops or 0 in op.loop_sizes:
        raise Decline("unsupported: the body reads a loop index, or a loop has no steps")
    if any(tensors.ranked(each).type.encoding is not None for each in (op.inputs[0], op.inits[0])):
        raise Decline("unsupported: the input or the output has an encoding")
    (_, filter, *scalars), (init,) = op.inputs, op.inits
    image_map, filter_map, *_, output_map = op.indexing_maps
    sliding = {loop for index in image_map.results if not isinstance(index, Dim) for loop in index.dims}
    summed = filter_map.used_dims - output_map.used_dims
    of_filter = _merged(filter_map, summed)
    of_output = _merged(output_map, sliding - filter_map.used_dims)
    sums = [loops for loops in of_filter if loops[0] in summed]
    loops = [*of_output, *sums]
    if sum(map(len, loops)) != op.loop_count:
        raise Decline("unsupported: a loop indexes neither the filter nor the output")
    # The dimension that is innermost in the output stays so, and the copy and the product both run along it.
    of_columns = [each for each in of_output if each[0] in image_map.used_dims]
    place = len(of_columns) - (bool(of_output) and of_output[-1][0] in sliding)
    of_columns[place:place] = sums

    columns = _flat_columns(rewriter, op, of_columns) if flat else _columns(rewriter, op, of_columns)
    maps = [AffineMap.of_dims(len(loops), map(loops.index, each)) for each in (of_columns, of_filter, of_output)]
    maps[2:2] = [AffineMap.of_dims(len(loops), ())] * len(scalars)
    product = structured.generic(
        rewriter,
        [columns, _collapse(rewriter, filter, of_filter), *scalars],
        [_collapse(rewriter, init, of_output)],
        maps,
        [op.iterator_types[each[0]] for each in loops],
        lambda inner, elements: structured.copy_body(inner, op.body, elements),
    )
    structured.copy_annotations(op, product)
    result = tensors.expand_runs(rewriter, product.results[0], map(len, of_output), tensors.sizes(rewriter, init))
    rewriter.replace(op, [result])
    return Im2col(columns, product, result)


def _merged(map: AffineMap, among: set[int] | frozenset[int]) -> list[Loops]:
    """The loops of each dimension, where neighbours that are `among` these become one."""
    loops = [loop for loop in map.dim_positions if loop is not None]
    return [tuple(run) for _, run in groupby(loops, lambda loop: None if loop in among else loop)]


def _collapse(builder: Builder, value: Value, dims: Sequence[Loops]) -> Value:
    return tensors.collapse_runs(builder, value, map(len, dims))


def _columns(builder: Builder, op: linalg.StructuredOp, dims: Sequence[Loops]) -> Value:
    image, order = tensors.ranked(op.inputs[0]), [loop for loops in dims for loop in loops]
    if (pointwise := _without_windows(op, dims)) is not None:
        return _collapse(builder, image, pointwise)
    counters = [Dim(order.index(loop)) if loop in order else Constant(0) for loop in range(op.loop_count)]
    empty = tensors.empty(builder, [structured.loop_size(builder, op, loop) for loop in order], image.type.element)
    return _collapse(builder, _gather(builder, op, counters, empty), dims)


def _without_windows(op: linalg.StructuredOp, dims: Sequence[Loops]) -> list[Loops] | None:
    """With windows of one element that lie side by side, the image already is the columns. Then its loops."""
    counters = [Constant(0) if op.loop_sizes[loop] == 1 else Dim(loop) for loop in range(op.loop_count)]
    image = op.indexing_maps[0]
    read = [each if isinstance(each, Dim) else each.substitute(counters) for each in image.results]
    kept = [tuple(loop for loop in loops if Dim(loop) in read) for loops in dims]
    order = [loop for loops in kept for loop in loops]
    shape = tuple(op.loop_sizes[loop] for loop in order)
    is_same = read == [Dim(loop) for loop in order] and None not in shape
    return kept if is_same and all(kept) and shape == linalg.operand_shape(op.inputs[0].type) else None


def _flat_columns(builder: Builder, op: linalg.StructuredOp, dims: Sequence[Loops]) -> Value:
    counters: list[AffineExpr] = [Constant(0)] * op.loop_count
    sizes = []
    for dim, loops in enumerate(dims):
        extents = [size for loop in loops if (size := op.loop_sizes[loop]) is not None]
        if len(extents) < len(loops) > 1:
            raise Decline("unsupported: the sizes of the filter and of the output's windows must be static")
        for at, loop in enumerate(loops):
            index = Dim(dim) % prod(extents[at:]) if at else Dim(dim)
            counters[loop] = index // prod(extents[at + 1 :])
        sizes.append(prod(extents) if extents else structured.loop_size(builder, op, loops[0]))
    return _gather(builder, op, counters, tensors.empty(builder, sizes, ir.element_type(op.inputs[0].type)))


def _gather(builder: Builder, op: linalg.StructuredOp, counters: Sequence[AffineExpr], empty: Value) -> Value:
    """Copy the image into `empty`, whose indices give the `counters` of the convolution's loops."""
    rank = len(linalg.operand_shape(empty.type))
    read = AffineMap(rank, 0, tuple(index.substitute(counters) for index in op.indexing_maps[0].results))
    maps = [read, AffineMap.identity(rank)]
    return structured.generic(builder, op.inputs[:1], [empty], maps, None, lambda _, elements: elements[:1]).results[0]
