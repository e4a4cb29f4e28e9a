"""Rules for the tensor ops that have no counterpart on buffers. They become linalg ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from pyopt import ir
from pyopt.decl import Elementwise, Size
from pyopt.dialects import arith, linalg, memref, tensor
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.scf.build import if_else
from pyopt.index.affine import AffineMap, Dim, Symbol
from pyopt.ir import Block, Builder, Value
from pyopt.passes.bufferize.behaviour import is_tensor
from pyopt.passes.bufferize.buffers import BufferRewriter
from pyopt.passes.bufferize.rules import expand, ranked, rule, select_buffer

Element = Callable[[Builder, Sequence[Value]], Value]
"""Computes the element at these indices."""


def _generate(buffer: Value, element: Element, rewriter: BufferRewriter) -> Sequence[Value]:
    rank = ranked(buffer).rank

    def body(builder: Builder, _: Sequence[Value]) -> Sequence[Value]:
        return [element(builder, [builder.insert(linalg.IndexOp(dim=dim)).result for dim in range(rank)])]

    structured.generic(rewriter, [], [buffer], [AffineMap.identity(rank)], None, body)
    return [buffer]


def _fill(buffer: Value, value: Value, rewriter: BufferRewriter) -> Sequence[Value]:
    if isinstance(value.type, ir.IntegerType | ir.IndexType | ir.FloatType):
        return [structured.fill(rewriter, value, buffer)]
    return _generate(buffer, lambda builder, indices: value, rewriter)


def _from_body(body: Block) -> Element:
    def element(builder: Builder, indices: Sequence[Value]) -> Value:
        mapping: ir.ValueMap = dict(zip(body.arguments, indices, strict=True))
        for op in body.ops[:-1]:
            builder.clone(op, mapping)
        return mapping.get(body.terminator.operands[0], body.terminator.operands[0])

    return element


def _load_or(
    builder: Builder, buffer: Value, at: Sequence[Size], dims: Sequence[int], other: Callable[[], Value]
) -> Value:
    """The element at a position; `other()` if that is outside the buffer in one of `dims`."""
    indices = [index_value(builder, index) for index in at]

    def load() -> Sequence[Value]:
        return builder.insert(memref.LoadOp(memref=buffer, indices=indices)).results

    ends = [index_value(builder, buffers.size(builder, buffer, dim)) for dim in dims]
    tests = [arith.CmpIOp(predicate="ult", lhs=indices[dim], rhs=end) for dim, end in zip(dims, ends, strict=True)]
    inside: list[Value] = [builder.insert(test).result for test in tests]
    if not inside:
        return load()[0]
    condition = reduce(lambda a, b: builder.insert(arith.AndIOp(lhs=a, rhs=b)).result, inside)
    return if_else(builder, condition, [ranked(buffer).element], load, lambda: [other()])[0]


@rule
def splat(op: tensor.SplatOp, rewriter: BufferRewriter) -> Sequence[Value]:
    return _fill(rewriter.allocate(op.result.type, op.sizes), op.input, rewriter)


@rule
def generate(op: tensor.GenerateOp, rewriter: BufferRewriter) -> Sequence[Value]:
    return _generate(rewriter.allocate(op.result.type, op.sizes), _from_body(op.body), rewriter)


@rule
def pad(op: tensor.PadOp, rewriter: BufferRewriter) -> Sequence[Value]:
    source = rewriter.buffer(op.source)
    inner = buffers.sizes(rewriter, source)
    sizes = [
        affine.apply(rewriter, Dim(0) + Dim(1) + Dim(2), each) for each in zip(inner, op.low, op.high, strict=True)
    ]
    whole = rewriter.allocate(op.result.type, sizes)
    if (value := op.padding_value) is not None:
        inside = value.producer if value.block is op.body else None
        _fill(whole, rewriter.clone(inside).results[0] if inside else value, rewriter)
        if 0 not in inner:
            part = buffers.subview(rewriter, whole, op.low, inner)
            rewriter.copy(source, part, "the padded tensor needs a larger buffer")
        return [whole]

    def element(builder: Builder, indices: Sequence[Value]) -> Value:
        at = [affine.subtract(builder, index, low) for index, low in zip(indices, op.low, strict=True)]
        padded = [dim for dim in range(len(at)) if op.pads(dim)]
        return _load_or(builder, source, at, padded, lambda: _from_body(op.body)(builder, indices))

    return _generate(whole, element, rewriter)


def _tiled_view(
    op: linalg.PackingOp, plain: Value, packed: Value, rewriter: BufferRewriter
) -> tuple[Value, list[int]] | None:
    """If the tiles fit exactly: `plain` with its dimensions split, and for each of those the dimension of `packed`."""
    shape, packed_shape = ranked(plain).shape, ranked(packed).shape
    groups: list[list[int]] = []
    order: list[int] = []
    for dim, size in enumerate(shape):
        pieces = [op.outer_order.index(dim)]
        if dim in op.inner_dims_pos:
            pieces.append(len(shape) + op.inner_dims_pos.index(dim))
            count, tile = (packed_shape[piece] for piece in pieces)
            if count is None or tile is None or count * tile != size:
                return None
        groups.append(list(range(len(order), len(order) + len(pieces))))
        order += pieces
    sizes: list[Size] = []
    for dim, group in enumerate(groups):
        sizes += [packed_shape[order[at]] or 0 for at in group] if group[1:] else [buffers.size(rewriter, plain, dim)]
        sizes[-1] = index_value(rewriter, sizes[-1]) if shape[dim] is None else sizes[-1]
    return expand(plain, groups, sizes, rewriter) if op.inner_dims_pos else plain, order


def _permute(source: Value, dest: Value, order: Sequence[int], rewriter: BufferRewriter) -> None:
    """Dimension `i` of `dest` is dimension `order[i]` of `source`."""
    maps = [AffineMap.of_dims(len(order), map(order.index, range(len(order)))), AffineMap.identity(len(order))]
    structured.generic(rewriter, [source], [dest], maps, None, lambda builder, elements: elements[:1])


@rule
def pack(op: linalg.PackOp, rewriter: BufferRewriter) -> Sequence[Value]:
    source, dest = rewriter.operands(op)[:2]
    if exact := _tiled_view(op, source, dest, rewriter):
        _permute(exact[0], dest, [exact[1].index(dim) for dim in range(len(exact[1]))], rewriter)
        return [dest]
    rank, padding = ranked(source).rank, op.padding_value

    def element(builder: Builder, indices: Sequence[Value]) -> Value:
        at: list[Size] = [indices[op.outer_order.index(dim)] for dim in range(rank)]
        for dim, tile, inner in zip(op.inner_dims_pos, op.inner_tiles, indices[rank:], strict=True):
            at[dim] = affine.apply(builder, Dim(0) * Symbol(0) + Dim(1), [at[dim], inner], [tile])
        return _load_or(builder, source, at, op.inner_dims_pos if padding else (), lambda: padding or source)

    return _generate(dest, element, rewriter)


@rule
def unpack(op: linalg.UnPackOp, rewriter: BufferRewriter) -> Sequence[Value]:
    source, dest = rewriter.operands(op)[:2]
    if exact := _tiled_view(op, dest, source, rewriter):
        _permute(source, *exact, rewriter)
        return [dest]
    tiles = dict(zip(op.inner_dims_pos, op.inner_tiles, strict=True))

    def element(builder: Builder, indices: Sequence[Value]) -> Value:
        at = [affine.floordiv(builder, indices[dim], tiles.get(dim, 1)) for dim in op.outer_order]
        at += [affine.mod(builder, indices[dim], tile) for dim, tile in tiles.items()]
        return _load_or(builder, source, at, (), lambda: source)

    return _generate(dest, element, rewriter)


@rule
def elementwise(op: Elementwise | tensor.BitcastOp, rewriter: BufferRewriter) -> Sequence[Value]:
    if isinstance(op, arith.SelectOp) and op.aliased_operands(op.result):
        return select_buffer(op, rewriter)
    inputs = [rewriter.buffer(operand) for operand in op.operands if is_tensor(operand)]
    sizes = buffers.sizes(rewriter, inputs[0])
    outputs = [rewriter.allocate(result.type, sizes) for result in op.results]

    def body(builder: Builder, elements: Sequence[Value]) -> Sequence[Value]:
        given, types = iter(elements), [ir.element_type(result.type) for result in op.results]
        operands = [next(given) if is_tensor(operand) else operand for operand in op.operands]
        if isinstance(op, tensor.BitcastOp):
            return builder.insert(arith.BitcastOp(source=operands[0], result=types[0])).results
        return builder.insert(op.like(operands, types)).results

    structured.generic(rewriter, inputs, outputs, [AffineMap.identity(len(sizes))] * len(inputs + outputs), None, body)
    return outputs
