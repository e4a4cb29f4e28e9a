"""`--linalg-fold-unit-extent-dims`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import TypeVar

from pyopt import ir
from pyopt.analysis.sizes import have_one_size
from pyopt.decl.grouping import Groups, collapsed_shape
from pyopt.dialects import linalg, memref, tensor
from pyopt.dialects.arith.build import constant
from pyopt.dialects.linalg.build import copy_body, generic
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.memref.layouts import collapsed_type
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim
from pyopt.ir import Builder, MemRefType, Operation, TensorType, Type, Value
from pyopt.passes.folding.empty_tensors import fold_empty_tensor
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Pattern, Report, Rewriter
from pyopt.rewrite.regions import require_no_opaque_ops

T = TypeVar("T")

CLEANED_UP = (tensor.GroupingOp, tensor.EmptyOp, tensor.DimOp, linalg.FillOp, memref.CollapseShapeOp)
"""The canonical patterns of these ops cancel the reshapes that dropping dimensions leaves between two ops."""


class FoldUnitExtentDims(Pass, name="linalg-fold-unit-extent-dims"):
    """Drop the loops and dimensions of size 1 from generics, pads and slices."""

    use_rank_reducing_slices: bool = option(default=False, help="Drop dimensions by slices instead of reshapes.")

    def run(self, root: Operation, report: Report) -> None:
        rewrite_and_fold(root, UnitDims(by_slices=self.use_rank_reducing_slices).patterns(), report, CLEANED_UP)


class UnitDims:
    def __init__(self, *, by_slices: bool) -> None:
        self.by_slices = by_slices

    def patterns(self) -> list[Pattern]:
        of_slices: list[Pattern] = [] if self.by_slices else [self.reduce_extraction, self.reduce_insertion]
        return [self.drop_unit_loops, self.reduce_pad, *of_slices, read_inits_as_inputs, fold_empty_tensor]

    def _without(self, builder: Builder, value: Value, dropped: Collection[int]) -> Value:
        type = value.type
        if not dropped or not isinstance(type, TensorType | MemRefType):
            return value
        if self.by_slices and isinstance(type, TensorType):
            return tensors.extract_slice(builder, value, [0] * type.rank, tensors.sizes(builder, value), None, dropped)
        if self.by_slices:
            return buffers.subview(builder, value, [0] * type.rank, buffers.sizes(builder, value), None, dropped)
        groups = _groups(type.rank, dropped)
        if isinstance(type, TensorType):
            return tensors.collapse_shape(builder, value, groups)
        result = collapsed_type(type, groups, collapsed_shape(type.shape, groups))
        return builder.insert(memref.CollapseShapeOp(src=value, reassociation=groups, result=result)).result

    def _restored(self, builder: Builder, value: Value, dropped: Collection[int], whole: Value | None = None) -> Value:
        """The tensor with dimensions of size 1 at these places. A slice goes into `whole`, if there is one."""
        if not dropped:
            return value
        sizes = list(tensors.sizes(builder, value))
        for dim in sorted(dropped):
            sizes.insert(dim, 1)
        if not self.by_slices:
            return tensors.expand_shape(builder, value, _groups(len(sizes), dropped), sizes)
        whole = whole or tensors.empty(builder, sizes, ir.element_type(value.type))
        return tensors.insert_slice(builder, value, whole, [0] * len(sizes), sizes)

    def drop_unit_loops(self, op: linalg.GenericOp, rewriter: Rewriter) -> None:
        lost = _unit_loops(op)
        renumbered = _renumbering(op.loop_count, lost)
        indices = [[index.substitute(renumbered) for index in map.results] for map in op.indexing_maps]
        dropped = [
            [dim for dim in _unit_dims(operand.type) if own[dim] is Constant(0)]
            for operand, own in zip(op.operands, indices, strict=True)
        ]
        if not lost and not any(dropped):
            return
        require_no_opaque_ops(op)
        operands = [self._without(rewriter, *pair) for pair in zip(op.operands, dropped, strict=True)]
        iterators = [kind for loop, kind in enumerate(op.iterator_types) if loop not in lost]
        maps = [AffineMap(len(iterators), 0, _kept(*pair)) for pair in zip(indices, dropped, strict=True)]

        def index(inner: Builder, loop: int) -> Value:
            new = renumbered[loop]
            return inner.insert(linalg.IndexOp(dim=new.position)).result if isinstance(new, Dim) else constant(inner, 0)

        def body(inner: Builder, elements: Sequence[Value]) -> list[Value]:
            return copy_body(inner, op.body, elements, index)

        count = len(op.inputs)
        new = generic(rewriter, operands[:count], operands[count:], maps, iterators, body)
        results = zip(new.results, dropped[count:], op.inits, strict=False)
        rewriter.replace_with(op, new, [self._restored(rewriter, *each) for each in results])

    def reduce_pad(self, op: tensor.PadOp, rewriter: Rewriter) -> None:
        dropped = [dim for dim in _unit_dims(op.source.type) if not op.pads(dim)]
        if not dropped or (value := op.padding_value) is None:
            return
        if value.block is op.body and value.producer is not None:
            value = rewriter.clone(value.producer).results[0]
        source, shape = self._without(rewriter, op.source, dropped), _kept(op.result.type.shape, dropped)
        low, high = _kept(op.low, dropped), _kept(op.high, dropped)
        padded = tensors.pad(rewriter, source, low, high, value, shape, nofold=op.nofold)
        rewriter.replace(op, [tensors.cast(rewriter, self._restored(rewriter, padded, dropped), op.result.type)])

    def reduce_extraction(self, op: tensor.ExtractSliceOp, rewriter: Rewriter) -> None:
        if dropped := _unit_dims(type := op.result.type):
            reduced = rewriter.insert(op.like(op.operands, [type.with_shape(_kept(type.shape, dropped))]))
            rewriter.replace(op, [self._restored(rewriter, reduced.result, dropped)])

    def reduce_insertion(self, op: tensor.InsertingSliceOp, rewriter: Rewriter) -> None:
        if dropped := _unit_dims(op.source.type):
            if (parent := op.parent_op) is not None and parent.is_terminator:
                rewriter.set_before(parent)
            rewriter.update(op, source=self._without(rewriter, op.source, dropped))


def read_inits_as_inputs(op: linalg.GenericOp, rewriter: Rewriter) -> None:
    """A reduction that has lost its last loop is elementwise, and fuses as such once it reads no init."""
    count, maps = len(op.inputs), op.indexing_maps
    read = [at for at in range(count, len(op.operands)) if op.reads(at) and maps[at].is_permutation]
    if not read or not op.results or not op.is_parallel:
        return
    require_no_opaque_ops(op)
    inits = list(op.inits)
    for at in read:
        type = tensors.ranked(op.operands[at]).type
        inits[at - count] = tensors.empty(
            rewriter, tensors.sizes(rewriter, op.operands[at]), type.element, type.encoding
        )

    def body(inner: Builder, elements: Sequence[Value]) -> list[Value]:
        arguments = [*elements[:count], *elements[count + len(read) :]]
        for at, element in zip(read, elements[count:], strict=False):
            arguments[at] = element
        return copy_body(inner, op.body, arguments)

    inputs = [*op.inputs, *(op.operands[at] for at in read)]
    new = generic(rewriter, inputs, inits, [*maps[:count], *(maps[at] for at in read), *maps[count:]], None, body)
    new.attributes = op.attributes
    rewriter.replace_with(op, new)


def _unit_dims(type: Type) -> list[int]:
    """An encoding or a layout counts dimensions, so those of such a type stay."""
    is_plain = (isinstance(type, TensorType) and not type.encoding) or (
        isinstance(type, MemRefType) and not type.layout
    )
    return [dim for dim, size in enumerate(linalg.operand_shape(type)) if size == 1 and is_plain]


def _unit_loops(op: linalg.GenericOp) -> set[int]:
    """`i + j` may leave the end of a dimension unused, where `i` alone must span it. Then `j` stays."""
    first_dims = [op.dims_of_loop(loop)[0] for loop in range(op.loop_count)]
    lost = {loop for loop, (value, dim) in enumerate(first_dims) if linalg.operand_shape(value.type)[dim] == 1}
    without = [Constant(0) if loop in lost else Dim(loop) for loop in range(op.loop_count)]
    needed: set[int] = set()
    for operand, map in zip(op.operands, op.indexing_maps, strict=True):
        for dim, index in enumerate(map.results):
            rest = index.substitute(without)
            if (
                isinstance(rest, Dim)
                and rest is not index
                and not have_one_size((operand, dim), first_dims[rest.position])
            ):
                needed |= index.dims
    # `i + j` with both lost is 0, but it is `j` once that one has to stay.
    sums = [index for map in op.indexing_maps for index in map.results if not isinstance(index, Dim)]
    for index in sums * len(lost):
        if index.dims & needed & lost:
            needed |= index.dims
    return lost - needed


def _renumbering(count: int, lost: Collection[int]) -> list[AffineExpr]:
    kept = _kept(range(count), lost)
    return [Constant(0) if loop in lost else Dim(kept.index(loop)) for loop in range(count)]


def _kept(items: Sequence[T], dropped: Collection[int]) -> tuple[T, ...]:
    return tuple(item for position, item in enumerate(items) if position not in dropped)


def _groups(rank: int, dropped: Collection[int]) -> Groups:
    """A dimension that is dropped joins the kept one before it, if there is one."""
    kept = _kept(range(rank), dropped)
    return tuple(tuple(range(*span)) for span in pairwise([0, *kept[1:], rank])) if kept else ()
