"""`--pack-constants`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import count, product
from math import prod
from typing import Literal

from pyopt import ir
from pyopt.decl import constant_of
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, linalg
from pyopt.dialects.arith.folding import row_major_strides
from pyopt.dialects.linalg.build import only_permutes
from pyopt.ir import DenseElementsAttr, DenseResourceAttr, Operation, TensorType
from pyopt.ir.dense import Resource, element_size
from pyopt.ir.walks import known_ops
from pyopt.passes.data_tiling.roles import Constant, constant_behind
from pyopt.passes.transforms.relayout import permutation_of
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter

_UNIT_OF_SIZE: dict[int, Literal["B", "H", "I", "Q"]] = {1: "B", 2: "H", 4: "I", 8: "Q"}


class PackConstants(Pass, name="pack-constants"):
    """Pack and transpose constant tensors at compile time."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter, names = Rewriter(report), _resource_names(root)
        for op in known_ops(root):
            if (isinstance(op, linalg.PackOp) or only_permutes(op)) and op.parent is not None:
                rewriter.attempt(op, partial(_fold, names))


def _resource_names(root: Operation) -> set[str]:
    *_, outermost = root, *root.ancestors()
    attributes = [value for op in outermost.walk() for _, value in (*op.properties.items, *op.attributes.items)]
    hidden = (resource for each in attributes for resource in getattr(each, "resources", ()))
    return {each.name for each in (*hidden, *(a.resource for a in attributes if isinstance(a, DenseResourceAttr)))}


def _fold(names: set[str], op: Operation, rewriter: Rewriter) -> None:
    source, type = op.operands[0].type, op.results[0].type
    constant = constant_behind(op.operands[0])
    if constant is None or not isinstance(source, TensorType) or not isinstance(type, TensorType):
        return
    size = element_size(type.element)
    if not source.element_count or not type.element_count or size not in _UNIT_OF_SIZE or source.encoding:
        raise Decline("a size is dynamic or 0, or the elements are no plain numbers")
    data = constant.data if isinstance(constant, DenseElementsAttr) else constant.resource.data
    if isinstance(constant, DenseElementsAttr) and constant.is_splat:
        raise Decline("a splat would grow to its full size")
    if data is None or len(data) != source.element_count * size:
        raise Decline("the file lacks the bytes of the constant")
    if isinstance(op, linalg.PackOp):
        data = _packed(op, data, size)
    else:
        assert isinstance(op, linalg.StructuredOp)
        strides = row_major_strides(source.static_shape)
        data = _gathered(data, size, type.static_shape, [strides[dim] for dim in permutation_of(op)])
    value: Constant = (
        DenseElementsAttr(type, data)
        if isinstance(constant, DenseElementsAttr)
        else DenseResourceAttr(type, _new_resource(constant.resource, data, names))
    )
    producers = [operand.producer for operand in op.operands]
    rewriter.replace_with(op, arith.ConstantOp(value=value))
    rewriter.erase_dead(producers)
    rewriter.report.count("constants packed")


def _new_resource(old: Resource, data: bytes, names: set[str]) -> Resource:
    new = Resource(next(name for number in count() if (name := f"{old.name}_packed{number or ''}") not in names))
    names.add(new.name)
    new.alignment, new.data = old.alignment, data
    return new


def _packed(op: linalg.PackOp, data: bytes, size: int) -> bytes:
    plain, packed = op.source.type.static_shape, op.result.type.static_shape
    tiles = dict(zip(op.inner_dims_pos, packed[len(plain) :], strict=True))
    whole = [packed[op.outer_order.index(dim)] * tiles.get(dim, 1) for dim in range(len(plain))]
    strides = row_major_strides(whole)
    if whole != list(plain):
        padding = op.padding_value and constant_of(op.padding_value)
        if not isinstance(padding, ir.IntegerAttr | ir.FloatAttr):
            raise Decline("the padding value is no constant")
        padded = bytearray(DenseElementsAttr.of(TensorType((), padding.type), [padding]).data * prod(whole))
        _copy(padded, strides, data, row_major_strides(plain), size, plain)
        data = bytes(padded)
    outer = [strides[dim] * tiles.get(dim, 1) for dim in op.outer_order]
    return _gathered(data, size, packed, [*outer, *(strides[dim] for dim in op.inner_dims_pos)])


def _gathered(data: bytes, size: int, shape: Sequence[int], strides: Sequence[int]) -> bytes:
    result = bytearray(size * prod(shape))
    _copy(result, row_major_strides(shape), data, strides, size, shape)
    return bytes(result)


def _copy(
    target: bytearray, steps: Sequence[int], source: bytes, strides: Sequence[int], size: int, shape: Sequence[int]
) -> None:
    """Python loops over all but the longest dimension, which is one assignment of a slice."""
    to, of = memoryview(target).cast(_UNIT_OF_SIZE[size]), memoryview(source).cast(_UNIT_OF_SIZE[size])
    *others, (length, step, stride) = sorted([(1, 1, 1), *zip(shape, steps, strides, strict=True)])
    starts = (map(sum, product(*(range(0, axis[0] * axis[at], axis[at]) for axis in others))) for at in (1, 2))
    for first, second in zip(*starts, strict=True):
        to[first : first + length * step : step] = of[second : second + length * stride : stride]
