"""What the passes that move a `tensor.extract_slice` upwards share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.analysis.sizes import have_one_size, measured_by
from pyopt.decl import Size, constant_int
from pyopt.dialects import tensor
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.tensor import build as tensors
from pyopt.ir import Builder, Operation, Value
from pyopt.passes.folding.slices import indices_in_whole
from pyopt.rewrite import Rewriter


class Part(NamedTuple):
    """What one slice without strides, or a row of them, takes of a tensor."""

    offsets: Sequence[Size]
    sizes: Sequence[Size]
    kept_dims: Sequence[int]


def has_unit_strides(op: Operation) -> bool:
    return not isinstance(op, tensor.SliceOp) or all(constant_int(stride) == 1 for stride in op.strides)


def takes_all(value: Value, dim: int, offset: Size, size: Size) -> bool:
    return constant_int(offset) == 0 and have_one_size(size, (tensors.ranked(value), dim))


def part_of_whole(builder: Builder, slice: tensor.SliceOp, part: Part) -> Part:
    """Where a part of the slice lies in the tensor that it is a slice of."""
    sizes = dict(zip(slice.kept_dims, part.sizes, strict=True))
    return Part(
        indices_in_whole(builder, slice, part.offsets),
        [sizes.get(dim, 1) for dim in range(len(slice.sizes))],
        [slice.kept_dims[dim] for dim in part.kept_dims],
    )


def erase_if_only_measured(op: Operation, rewriter: Rewriter) -> None:
    (result,) = op.results
    measurements = [(user, measured) for user in result.users if (measured := measured_by(user))]
    if len(measurements) == len(result.users):
        for user, measured in measurements:
            rewriter.set_before(user)
            rewriter.replace(user, [index_value(rewriter, tensors.size(rewriter, *measured))])
        rewriter.erase_dead([op])
