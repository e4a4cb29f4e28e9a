"""Emits linalg ops, and reads the ones that are there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyopt.decl import Op, Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith
from pyopt.dialects.linalg.attributes import PARALLEL
from pyopt.dialects.linalg.elementwise import FillOp
from pyopt.dialects.linalg.ops import GenericOp, TransposeOp
from pyopt.dialects.linalg.structured import IndexOp, StructuredOp, YieldOp, operand_element, tensor_types
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap
from pyopt.ir import Block, Builder, MemRefType, Operation, Value, ValueMap


def generic(
    builder: Builder,
    inputs: Sequence[Value],
    inits: Sequence[Value],
    maps: Sequence[AffineMap],
    iterator_types: Sequence[str] | None,
    body: Callable[[Builder, Sequence[Value]], Sequence[Value]],
) -> GenericOp:
    """`body(builder, elements)` emits the scalar ops and returns what to yield. Loops are parallel by default."""
    block = Block(operand_element(operand.type) for operand in (*inputs, *inits))
    inner = Builder(block, location=builder.location)
    inner.insert(YieldOp(values=body(inner, block.arguments)))
    op = GenericOp(
        inputs=inputs,
        inits=inits,
        indexing_maps=tuple(maps),
        iterator_types=(PARALLEL,) * maps[0].dim_count if iterator_types is None else tuple(iterator_types),
        result_tensors=tensor_types(inits),
        body=block,
    )
    return builder.insert(op)


def copy_body(
    builder: Builder, body: Block, elements: Sequence[Value], index: Callable[[Builder, int], Value] | None = None
) -> list[Value]:
    """Emit the ops of `body` with `elements` for its arguments, and return what it yields.

    If the loops have changed, `index(builder, loop)` emits what stands for `linalg.index loop`.
    """
    mapping: ValueMap = dict(zip(body.arguments, elements, strict=True))
    for op in body.ops[:-1]:
        if index is not None and isinstance(op, IndexOp):
            mapping[op.result] = index(builder, op.dim)
        else:
            builder.clone(op, mapping)
    return [mapping.get(value, value) for value in body.terminator.operands]


def copy_annotations(old: StructuredOp, new: GenericOp) -> None:
    """Give a new op the `doc`, `library_call` and undeclared attributes of the one that it stands for."""
    new.attributes = old.attributes
    if isinstance(old, GenericOp) and (old.doc, old.library_call) != (None, None):
        new.assign(doc=old.doc, library_call=old.library_call)


def fill(builder: Builder, value: Value, init: Value) -> Value:
    """The filled tensor; for a buffer, the buffer."""
    op = builder.insert(FillOp(inputs=[value], inits=[init], result_tensors=tensor_types([init])))
    return op.results[0] if op.results else init


def transpose(builder: Builder, input: Value, permutation: Sequence[int]) -> Value:
    """Into a new tensor, whose dimension `i` is dimension `permutation[i]` of `input`."""
    init = tensors.empty(
        builder, [tensors.size(builder, input, dim) for dim in permutation], operand_element(input.type)
    )
    op = TransposeOp(input=input, init=init, permutation=tuple(permutation), result_tensors=[init.type])
    return builder.insert(op).results[0]


def operand_size(builder: Builder, operand: Value, dim: int) -> Size:
    if isinstance(operand.type, MemRefType):
        from pyopt.dialects.memref import build as buffers  # Most files have no buffers.

        return buffers.size(builder, operand, dim)
    return tensors.size(builder, operand, dim)


def loop_size(builder: Builder, op: StructuredOp, loop: int) -> Size:
    """A number if any operand has the size in its type."""
    static = op.loop_sizes[loop]
    return operand_size(builder, *op.dims_of_loop(loop)[0]) if static is None else static


def loop_sizes(builder: Builder, op: StructuredOp) -> tuple[Size, ...]:
    return tuple([loop_size(builder, op, loop) for loop in range(op.loop_count)])


def generalize(builder: Builder, op: StructuredOp) -> GenericOp:
    """Emit the `linalg.generic` that does what `op` does. The caller replaces `op`."""
    if not op.regions and (unknown := [inner.name for inner in op.body.ops if not isinstance(inner, Op)]):
        raise Decline(f"its body needs '{unknown[0]}', an op that pyopt does not know")
    new = generic(
        builder,
        op.inputs,
        op.inits,
        op.indexing_maps,
        op.iterator_types,
        lambda inner, elements: copy_body(inner, op.body, elements),
    )
    copy_annotations(op, new)
    return new


def only_permutes(op: Operation) -> bool:
    """Whether it is a transpose or a copy of a tensor, named or generic."""
    if not isinstance(op, StructuredOp) or not len(op.inputs) == len(op.results) == 1 or len(op.body.ops) > 1:
        return False
    is_move = op.body.terminator.operands[0] is op.body.arguments[0]
    return is_move and all(map.is_permutation for map in op.indexing_maps)


class Contraction(NamedTuple):
    """The loops of an op that computes `result += lhs * rhs`, by the operands that they index."""

    batch: tuple[int, ...]
    """All three."""
    m: tuple[int, ...]
    """The first input and the result."""
    n: tuple[int, ...]
    """The second input and the result."""
    k: tuple[int, ...]
    """Both inputs."""


_SUM_OF_PRODUCTS: dict[type[Operation], type[Operation]] = {
    arith.AddFOp: arith.MulFOp,
    arith.AddIOp: arith.MulIOp,
    arith.OrIOp: arith.AndIOp,
}


def has_contraction_body(op: StructuredOp) -> bool:
    """Whether the body is just `init + cast(lhs) * cast(rhs)`, in any order and with any casts of the inputs."""
    body = op.body
    if len(body.arguments) != 3 or len(body.terminator.operands) != 1:
        return False
    lhs, rhs, init = body.arguments
    total = body.terminator.operands[0].producer
    if total is None or type(total) not in _SUM_OF_PRODUCTS or init not in total.operands:
        return False
    product = total.operands[total.operands[0] is init].producer
    if product is None or type(product) is not _SUM_OF_PRODUCTS[type(total)]:
        return False
    involved, factors = {total, product, body.terminator}, set()
    for factor in product.operands:
        while isinstance(factor.producer, arith.CastOp):
            involved.add(factor.producer)
            factor = factor.producer.source
        factors.add(factor)
    return factors == {lhs, rhs} and involved == set(body.ops)


def contraction_of(op: StructuredOp) -> Contraction | None:
    """None unless `op` is a matrix product in any layout: each loop indexes two or three operands, directly."""
    if op.is_parallel or not has_contraction_body(op):
        return None
    if not all(map.is_projected_permutation() for map in op.indexing_maps):
        return None
    lhs, rhs, result = (map.used_dims for map in op.indexing_maps)
    groups = lhs & rhs & result, (lhs - rhs) & result, (rhs - lhs) & result, (lhs & rhs) - result
    parallel = {loop for loop, kind in enumerate(op.iterator_types) if kind == PARALLEL}
    if parallel != result or sum(map(len, groups)) != op.loop_count:
        return None
    return Contraction(*(tuple(sorted(group)) for group in groups))
