"""Reads and writes the elements that an indexing map names. Each transfer is of a box, in the order of the memory."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from pyopt import ir
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, ub, vector
from pyopt.dialects.affine.build import subtract
from pyopt.dialects.arith.build import has_zero, index_values
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.dialects.vector import build as vectors
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim
from pyopt.index.simplify import linear_form
from pyopt.ir import Value
from pyopt.passes.vectorize.space import Loops, Space, Varying


class Box(NamedTuple):
    """For each dimension of a tensor or buffer: where a transfer starts, its lanes, and how many of those count."""

    offsets: Sequence[Size]
    extents: Sequence[int]
    sizes: Sequence[Size]
    ends_with_base: bool = True
    """Whether the lanes that are left over lie outside the tensor or buffer."""

    @staticmethod
    def of(space: Space) -> Box:
        return Box([0] * len(space.sizes), space.extents, space.sizes)

    def with_unit_dim(self) -> Box:
        return Box([*self.offsets, 0], [*self.extents, 1], [*self.sizes, 1], self.ends_with_base)


def zero(space: Space, element: ir.Type) -> Value:
    """What a read gives beyond its box. A type that has no constants gets poison."""
    if has_zero(element):
        return space.constant(0, element).value
    return space.builder.insert(ub.PoisonOp(result=element)).result


def read(space: Space, source: Value, map: AffineMap) -> Varying:
    """Lanes that are left over hold zero, if the map is a permutation."""
    if (found := _as_box(space, map)) is None:
        return _read_windows(space, source, _on_lanes(space, map))
    box, loops = found
    return shaped(space, read_box(space, source, box, zero(space, ir.element_type(source.type))), loops)


def write(space: Space, varying: Varying, dest: Value, map: AffineMap) -> Value:
    """Returns the new tensor, or the buffer."""
    if (found := _as_box(space, map)) is None:
        raise Decline(f"unsupported: the output map {map} is not a permutation")
    box, loops = found
    return write_box(space, space.spread(varying, loops), dest, box)


def shaped(space: Space, value: Value, loops: Loops) -> Varying:
    """A vector that has the lanes of `loops`, in row-major order, in any shape."""
    if not loops:
        return Varying(vectors.only_element(space.builder, value))
    return Varying(vectors.shape_cast(space.builder, value, space.shape(loops)), loops)


def _on_lanes(space: Space, map: AffineMap) -> list[AffineExpr]:
    """Loops that take one step are 0, which turns a window of one element into a plain index."""
    counters = [Dim(loop) if loop in space.loops else Constant(0) for loop in range(map.dim_count)]
    return [index.substitute(counters) for index in map.results]


def _as_box(space: Space, map: AffineMap) -> tuple[Box, Loops] | None:
    """If each index is a number, plus at most one loop that no other has."""
    offsets, extents, sizes, loops = list[int](), list[int](), list[Size](), list[int]()
    for index in _on_lanes(space, map):
        form = linear_form(index)
        match list(form.terms.items()):
            case [(Dim(position=loop), 1)] if loop not in loops:
                loops.append(loop)
                extents.append(space.extents[loop])
                sizes.append(space.sizes[loop])
            case []:
                extents.append(1)
                sizes.append(1)
            case _:
                return None
        offsets.append(form.constant)
    box = Box(offsets, extents, sizes, ends_with_base=map.is_projected_permutation(allow_zeros=True))
    return (box, tuple(loops)) if min(offsets, default=0) >= 0 else None


def _read_windows(space: Space, source: Value, indices: Sequence[AffineExpr]) -> Varying:
    """Any other map: read the box around all that it reaches, and shuffle."""
    builder, element = space.builder, ir.element_type(source.type)
    loops = space.among(loop for index in indices for loop in index.dims)
    space.vector_type(space.shape(loops), element)
    renumbered = [Dim(loops.index(loop)) if loop in loops else 0 for loop in range(len(space.extents))]
    indices = [index.substitute(renumbered) for index in indices]
    try:
        places = [[index.evaluate(point) for index in indices] for point in product(*map(range, space.shape(loops)))]
    except ZeroDivisionError:
        raise Decline("unsupported: an indexing map divides by zero") from None
    offsets = [min(column) for column in zip(*places, strict=True)]
    extents = [max(column) + 1 - offset for column, offset in zip(zip(*places, strict=True), offsets, strict=True)]
    if min(offsets) < 0 or not loops:
        raise Decline("unsupported: an index may be negative")
    sizes: list[Size] = list(extents)
    if space.partial:
        whole = [structured.operand_size(builder, source, dim) for dim in range(len(indices))]
        sizes = [
            _clamped(subtract(builder, *pair), extent) for *pair, extent in zip(whole, offsets, extents, strict=True)
        ]
    box = read_box(space, source, Box(offsets, extents, sizes), zero(space, element))
    flat = vectors.shape_cast(builder, box, [prod(extents)])
    strides = [prod(extents[dim + 1 :]) for dim in range(len(extents))]
    mask = tuple(
        sum((at - offset) * stride for at, offset, stride in zip(place, offsets, strides, strict=True))
        for place in places
    )
    shuffle = vector.ShuffleOp(v1=flat, v2=flat, mask=mask, result=space.vector_type([len(mask)], element))
    return shaped(space, builder.insert(shuffle).result, loops)


def _clamped(size: Size, extent: int) -> Size:
    return min(size, extent) if isinstance(size, int) else size


def read_box(space: Space, source: Value, box: Box, padding: Value) -> Value:
    """Leading dimensions of one element may be left out of the vector."""
    if _is_packed_in_vectors(source):
        return read_box(space, _with_unit_dim(space, source), box.with_unit_dim(), padding)
    type, fields = _transfer(space, source, box)
    return space.builder.insert(vector.TransferReadOp(padding=padding, result=type, **fields)).result


def write_box(space: Space, value: Value, dest: Value, box: Box) -> Value:
    """`value` has the lanes of the box in row-major order, in any shape."""
    builder, rank = space.builder, len(box.sizes)
    if _is_packed_in_vectors(dest):
        written = write_box(space, value, _with_unit_dim(space, dest), box.with_unit_dim())
        return tensors.collapse_runs(builder, written, [1] * (rank - 1) + [2])
    type, fields = _transfer(space, dest, box)
    result = dest.type if isinstance(dest.type, ir.TensorType) else None
    value = vectors.shape_cast(builder, value, type.static_shape)
    return builder.insert(vector.TransferWriteOp(value=value, result=result, **fields)).result or dest


def _transfer(space: Space, base: Value, box: Box) -> tuple[ir.VectorType, dict[str, Any]]:
    rank = len(box.sizes)
    is_whole = [size == extent for size, extent in zip(box.sizes, box.extents, strict=True)]
    first = 0
    while space.style.drop_unit_dims and first < rank - 1 and is_whole[first] and box.extents[first] == 1:
        first += 1
    shape = box.extents[first:]
    needs_mask = not all(is_whole) and (space.style.masks or not box.ends_with_base)
    fields = {
        "base": base,
        "indices": index_values(space.builder, box.offsets),
        "permutation_map": AffineMap.of_dims(rank, range(first, rank)),
        "in_bounds": tuple(needs_mask or each for each in is_whole[first:]),
        "mask": space.box_mask(box.sizes[first:], shape) if needs_mask else None,
    }
    return space.vector_type(shape, ir.element_type(base.type)), fields


def _is_packed_in_vectors(base: Value) -> bool:
    """LLVM gives an `i1` a byte in memory but a bit in a vector, so only rows of one element transfer rightly."""
    element, shape = ir.element_type(base.type), linalg.operand_shape(base.type)
    is_narrow = isinstance(element, ir.IntegerType | ir.FloatType) and element.width not in (8, 16, 32, 64, 128)
    return is_narrow and shape[-1:] not in ((), (1,))


def _with_unit_dim(space: Space, base: Value) -> Value:
    if not isinstance(base.type, ir.TensorType):
        raise Decline(
            f"unsupported: a vector and a buffer lay out elements of {ir.element_type(base.type)} differently"
        )
    sizes = tensors.sizes(space.builder, base)
    return tensors.expand_runs(space.builder, base, [1] * (len(sizes) - 1) + [2], [*sizes, 1])
