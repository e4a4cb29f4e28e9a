"""What each op becomes on buffers. A rule returns a buffer for each tensor result, and the new value of any other."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from pyopt import ir
from pyopt.decl import DestinationStyle, Effect, Op, Size, constant_int
from pyopt.decl.dispatch import RuleTable
from pyopt.dialects import arith, bufferization, memref, tensor, ub
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import index_value, index_values
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.memref import layouts as strides
from pyopt.ir import MemRefType, Operation, Type, Value
from pyopt.passes.bufferize import layouts
from pyopt.passes.bufferize.behaviour import is_tensor, tensor_operands, tensor_results
from pyopt.passes.bufferize.buffers import BufferRewriter

RULES = RuleTable[BufferRewriter, Sequence[Value]]()
rule = RULES.rule


def ranked(buffer: Value) -> MemRefType:
    assert isinstance(buffer.type, MemRefType)
    return buffer.type


def _twin(op: Operation, operands: Sequence[Value], regions: Sequence[ir.Region] = ()) -> Operation:
    return op.like(operands, [result.type for result in op.results if not is_tensor(result)], regions)


def works_on_buffers(op: Op) -> bool:
    """Whether the same op may take buffers in place of its tensors. This is how a plugin's op takes part."""
    writes = bool(tensor_results(op))
    if writes and not (isinstance(op, DestinationStyle) and all(map(op.aliased_operands, tensor_results(op)))):
        return False
    for field in op.definition.operands:
        for value in filter(is_tensor, field.values(op)):
            takes_anything = field.constraint.test(ir.index)
            if not field.constraint.test(layouts.any_layout_type(value.type)) or (takes_anything and not writes):
                return False
    if any(field.arity == "one" and is_tensor(field.values(op)[0]) for field in op.definition.results):
        return False
    stand_ins = [
        Value(layouts.plain_type(each.type) if is_tensor(each) else each.type, None, 0) for each in op.operands
    ]
    twin = _twin(op, stand_ins)
    return isinstance(twin, Op) and (Effect.WRITE if writes else Effect.READ) in twin.own_effects()


def same_op_on_buffers(op: Op, rewriter: BufferRewriter) -> None:
    operands = rewriter.operands(op)
    written = {result: operands[op.aliased_operands(result)[0]] for result in tensor_results(op)}
    new = rewriter.insert(_twin(op, operands, list(map(rewriter.take_region, op.regions))))
    others = iter(new.results)
    values = [written[result] if result in written else next(others) for result in op.results]
    rewriter.replace_with(op, new, rewriter.stand_ins(op, values))


@rule
def constant(op: arith.ConstantOp, rewriter: BufferRewriter) -> Sequence[Value]:
    return [rewriter.constant(op.value, op.result.type)]


@rule
def poison(op: ub.PoisonOp, rewriter: BufferRewriter) -> Sequence[Value]:
    type = op.results[0].type
    assert isinstance(type, ir.TensorType)
    return [rewriter.allocate(type, [size or 0 for size in type.shape])]


def select_buffer(op: arith.SelectOp, rewriter: BufferRewriter) -> Sequence[Value]:
    choices = rewriter.operands(op)[1:]
    type = layouts.common_type(ir.types_of(choices))
    first, second = (rewriter.convert(choice, type, "the other choice") for choice in choices)
    return rewriter.insert(arith.SelectOp(condition=op.condition, true_value=first, false_value=second)).results


@rule
def empty(op: tensor.EmptyOp, rewriter: BufferRewriter) -> Sequence[Value]:
    return [rewriter.allocate(op.result.type, op.sizes)]


@rule
def alloc_tensor(op: bufferization.AllocTensorOp, rewriter: BufferRewriter) -> Sequence[Value]:
    type = op.result.type
    if op.copy is None:
        dynamic = iter(op.dynamic_sizes)
        sizes = [next(dynamic) if size is None else size for size in type.shape]
        return [rewriter.allocate(layouts.plain_type(type, op.memory_space or rewriter.space_for(type)), sizes)]
    source = rewriter.buffer(op.copy)
    wanted = layouts.plain_type(type, op.memory_space or layouts.space_of(source.type))
    return [rewriter.duplicate(source, wanted, "it asks for a copy")]


@rule
def to_tensor(op: bufferization.ToTensorOp, rewriter: BufferRewriter) -> Sequence[Value]:
    type = op.buffer.type
    reason = rewriter.plan.snapshots.get(op)
    if reason is None and isinstance(type, MemRefType) and type.strided is None:
        reason = "its layout is not strided"
    plain = layouts.plain_type(type, layouts.space_of(type))
    return [op.buffer if reason is None else rewriter.duplicate(op.buffer, plain, reason)]


@rule
def to_buffer(op: bufferization.ToBufferOp, rewriter: BufferRewriter) -> Sequence[Value]:
    return [rewriter.convert(rewriter.operand(op, 0), op.buffer.type, "its result")]


@rule
def materialize(op: bufferization.MaterializeInDestinationOp, rewriter: BufferRewriter) -> Sequence[Value]:
    if (op, 1) in rewriter.plan.moved:
        rewriter.report.warning(op, "its destination cannot be written in place, so the result gets a new buffer")
    source, dest = rewriter.operands(op)
    rewriter.copy(source, dest, "its source was not computed in the destination")
    return [dest] if op.results else []


@rule
def dim(op: tensor.DimOp, rewriter: BufferRewriter) -> Sequence[Value]:
    source, position = rewriter.buffer(op.source), constant_int(op.index)
    if isinstance(source.type, MemRefType) and position is not None and 0 <= position < source.type.rank:
        return [index_value(rewriter, buffers.size(rewriter, source, position))]
    return rewriter.insert(memref.DimOp(source=source, index=op.index)).results


@rule
def rank(op: tensor.RankOp, rewriter: BufferRewriter) -> Sequence[Value]:
    return rewriter.insert(memref.RankOp(memref=rewriter.buffer(op.tensor))).results


@rule
def cast(op: tensor.CastOp, rewriter: BufferRewriter) -> Sequence[Value]:
    source, type = rewriter.buffer(op.source), op.result.type
    if isinstance(source.type, MemRefType) and isinstance(type, ir.TensorType):
        return [source]
    return [buffers.cast(rewriter, source, layouts.any_layout_type(type, layouts.space_of(source.type)))]


@rule
def extract(op: tensor.ExtractOp, rewriter: BufferRewriter) -> Sequence[Value]:
    return rewriter.insert(memref.LoadOp(memref=rewriter.buffer(op.tensor), indices=op.indices)).results


@rule
def insert(op: tensor.InsertOp, rewriter: BufferRewriter) -> Sequence[Value]:
    dest = rewriter.operand(op, 1)
    rewriter.insert(memref.StoreOp(value=op.scalar, memref=dest, indices=op.indices))
    return [dest]


@rule
def from_elements(op: tensor.FromElementsOp, rewriter: BufferRewriter) -> Sequence[Value]:
    shape = op.result.type.static_shape
    buffer, numbers = rewriter.allocate(op.result.type, shape), index_values(rewriter, range(max(shape, default=0)))
    for element, indices in zip(op.elements, product(*(numbers[:size] for size in shape)), strict=True):
        rewriter.insert(memref.StoreOp(value=element, memref=buffer, indices=indices))
    return [buffer]


def _subview(op: tensor.SliceOp, whole: Value, rewriter: BufferRewriter) -> Value:
    return buffers.subview(rewriter, whole, op.offsets, op.sizes, op.strides, op.dropped_dims)


@rule
def extract_slice(op: tensor.ExtractSliceOp, rewriter: BufferRewriter) -> Sequence[Value]:
    return [_subview(op, rewriter.buffer(op.source), rewriter)]


def copy_into_slice(op: tensor.InsertingSliceOp, source: Value, dest: Value, rewriter: BufferRewriter) -> None:
    rewriter.copy(source, _subview(op, dest, rewriter), "what it inserts was not computed in the slice that it goes to")


@rule
def insert_slice(op: tensor.InsertSliceOp, rewriter: BufferRewriter) -> Sequence[Value]:
    dest = rewriter.operand(op, 1)
    if op not in rewriter.plan.idle:
        copy_into_slice(op, rewriter.buffer(op.source), dest, rewriter)
    return [dest]


@rule
def concat(op: tensor.ConcatOp, rewriter: BufferRewriter) -> Sequence[Value]:
    inputs, type = rewriter.operands(op), op.result.type
    sizes = [buffers.sizes(rewriter, input) for input in inputs]
    starts: list[Size] = [0]
    for each in sizes:
        starts.append(affine.add(rewriter, starts[-1], each[op.dim]))
    whole = rewriter.allocate(type, [*sizes[0][: op.dim], starts[-1], *sizes[0][op.dim + 1 :]])
    for input, own_sizes, start in zip(inputs, sizes, starts, strict=False):
        if 0 not in own_sizes:
            offsets = [start if dim == op.dim else 0 for dim in range(type.rank)]
            part = buffers.subview(rewriter, whole, offsets, own_sizes)
            rewriter.copy(input, part, "the inputs of a concatenation lie in buffers of their own")
    return [whole]


def expand(
    source: Value, groups: Sequence[Sequence[int]], sizes: Sequence[Size], rewriter: BufferRewriter
) -> Value[MemRefType]:
    frozen, shape = tuple(map(tuple, groups)), [size if isinstance(size, int) else None for size in sizes]
    type = strides.expanded_type(ranked(source), frozen, shape)
    return rewriter.insert(
        memref.ExpandShapeOp(src=source, reassociation=frozen, output_shape=sizes, result=type)
    ).result


@rule
def expand_shape(op: tensor.ExpandShapeOp, rewriter: BufferRewriter) -> Sequence[Value]:
    pairs = zip(op.output_shape, op.result.type.shape, strict=True)
    sizes = [index_value(rewriter, size) if static is None else static for size, static in pairs]
    return [expand(rewriter.buffer(op.src), op.reassociation, sizes, rewriter)]


def _plain(buffer: Value, rewriter: BufferRewriter) -> Value:
    return rewriter.convert(buffer, layouts.plain_type(buffer.type, layouts.space_of(buffer.type)), "the new shape")


@rule
def collapse_shape(op: tensor.CollapseShapeOp, rewriter: BufferRewriter) -> Sequence[Value]:
    source, groups = rewriter.buffer(op.src), op.reassociation
    if not all(layouts.is_contiguous(ranked(source), group, from_any_stride=True) for group in groups):
        source = _plain(source, rewriter)
    type = strides.collapsed_type(ranked(source), groups, op.result.type.shape)
    return rewriter.insert(memref.CollapseShapeOp(src=source, reassociation=groups, result=type)).results


@rule
def reshape(op: tensor.ReshapeOp, rewriter: BufferRewriter) -> Sequence[Value]:
    source, shape = rewriter.operands(op)
    if not isinstance(source.type, MemRefType):
        source = rewriter.duplicate(source, source.type, "the layout of a buffer without a rank is not known")
    source = _plain(source, rewriter)
    type = layouts.plain_type(op.result.type, layouts.space_of(source.type))
    return rewriter.insert(memref.ReshapeOp(source=source, shape=shape, result=type)).results


def tensor_types(op: Operation) -> list[Type]:
    return [op.operands[position].type for position in tensor_operands(op)] + [each.type for each in tensor_results(op)]
