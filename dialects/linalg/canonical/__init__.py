"""Clean-ups of linalg ops."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.dialects import linalg, tensor
from pyopt.dialects.linalg.canonical.common import is_valid, replace_casting, stand_ins
from pyopt.dialects.linalg.structured import operand_shape
from pyopt.dialects.tensor import build as tensors
from pyopt.dialects.tensor.build import before_cast
from pyopt.index.affine import AffineMap
from pyopt.ir import TensorType, Value, types_of
from pyopt.rewrite import Rewriter


def make_loops_static(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    """A loop's size goes into the type of every operand, once an operand or a cast on either side states it."""
    if not op.results or not any(None in operand_shape(operand.type) for operand in op.operands):
        return
    sources: list[Value] = [before_cast(each) if isinstance(each.type, TensorType) else each for each in op.operands]
    maps, first_init = op.indexing_maps, len(op.inputs)
    stated = list(zip(maps, types_of(sources), strict=True))
    for result, map in zip(op.results, maps[first_init:], strict=True):
        casts = [user for user in result.users if isinstance(user, tensor.CastOp) and user.parent is op.parent]
        stated += [(map, cast.result.type) for cast in casts if isinstance(cast.result.type, TensorType)]
    sizes: dict[int | None, int] = {}
    for map, type in stated:
        for loop, size in zip(map.dim_positions, operand_shape(type), strict=True):
            if loop is not None and size is not None:
                sizes.setdefault(loop, size)
    types = tuple(
        type.with_shape(tensors.merged_shape(type.shape, tuple(sizes.get(loop) for loop in map.dim_positions)))
        if isinstance(type, TensorType)
        else type
        for map, type in stated[: len(maps)]
    )
    trial = stand_ins(types)
    if types != types_of(op.operands) and is_valid(op.on_operands(trial[:first_init], trial[first_init:])):
        operands = [tensors.cast(rewriter, source, type) for source, type in zip(sources, types, strict=True)]
        new = rewriter.insert(op.on_operands(operands[:first_init], operands[first_init:]))
        replace_casting(op, new.results, rewriter)


def use_buffers_before_casts(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    if op.results:
        return
    sources = [_buffer_before_cast(operand) for operand in op.operands]
    first_init = len(op.inputs)
    if sources != op.operands and is_valid(op.on_operands(sources[:first_init], sources[first_init:])):
        for position, source in enumerate(sources):
            rewriter.set_operand(op, position, source)


def _buffer_before_cast(value: Value) -> Value:
    cast = value.producer
    if cast is not None and cast.name == "memref.cast" and isinstance(cast.operands[0].type, ir.MemRefType):
        return cast.operands[0]
    return value


def erase_copy(op: linalg.GenericOp | linalg.CopyOp, rewriter: Rewriter) -> None:
    """An op that only hands on operands, element for element. A copy to another tensor is kept: it is a hint."""
    body, maps = op.body, op.indexing_maps
    if body.first is not body.last or not op.is_parallel or not op.inits or not maps[-1].is_permutation:
        return
    yielded = body.terminator.operands
    if any(value.block is not body or maps[value.position] is not maps[-1] for value in yielded):
        return
    if len(set(maps[len(op.inputs) :])) > 1:
        return
    sources = [op.operands[value.position] for value in yielded]
    if sources == list(op.inits):
        rewriter.replace(op, sources if op.results else [])
    elif isinstance(op, linalg.GenericOp) and op.results:
        pairs = zip(types_of(sources), op.result_tensors, strict=True)
        if all(isinstance(type, TensorType) and _differ_in_sizes_only(type, result.type) for type, result in pairs):
            replace_casting(op, sources, rewriter)


def _differ_in_sizes_only(first: TensorType, second: TensorType) -> bool:
    return first.with_shape(second.shape) is second and ir.shapes_compatible(first.shape, second.shape)


def drop_spare_inputs(op: linalg.GenericOp, rewriter: Rewriter) -> None:
    """Inputs that repeat another go, and so do unread ones unless a loop takes its size from them."""
    inputs, maps, arguments = op.inputs, op.indexing_maps, op.body.arguments
    if op.library_call is not None:
        return
    if len(set(inputs)) == len(inputs) and all(argument.uses for argument in arguments[: len(inputs)]):
        return
    uses = list(zip(inputs, maps, strict=False))
    kept = dict.fromkeys(use for use, argument in zip(uses, arguments, strict=False) if argument.uses)
    sized = {loop for map in (*(map for _, map in kept), *maps[len(inputs) :]) for loop in map.dim_positions}
    for use in uses:
        if not sized >= set(use[1].dim_positions) - {None}:
            kept[use] = None
            sized.update(use[1].dim_positions)
    if len(kept) < len(inputs):
        _keep_inputs(op, [use for use in dict.fromkeys(uses) if use in kept], rewriter)


def _keep_inputs(op: linalg.GenericOp, kept: list[tuple[Value, AffineMap]], rewriter: Rewriter) -> None:
    from pyopt.dialects.linalg import build  # most files never need it, and it takes time to import

    count = len(op.inputs)
    uses = list(zip(op.inputs, op.indexing_maps, strict=False))

    def body(builder: ir.Builder, elements: Sequence[Value]) -> list[Value]:
        element_of = dict(zip(kept, elements, strict=False))
        unread = elements[-1]
        return build.copy_body(
            builder, op.body, [*(element_of.get(use, unread) for use in uses), *elements[len(kept) :]]
        )

    maps = [*(map for _, map in kept), *op.indexing_maps[count:]]
    new = build.generic(rewriter, [value for value, _ in kept], op.inits, maps, op.iterator_types, body)
    build.copy_annotations(op, new)
    rewriter.replace(op, new.results)


def erase_empty_loops(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    for operand in op.operands:
        if 0 in operand_shape(operand.type) and 0 in op.loop_sizes:
            rewriter.replace(op, op.inits if op.results else [])
            return


def skip_overwritten_init(op: linalg.CopyOp | linalg.UnPackOp, rewriter: Rewriter) -> None:
    """Nothing is left of what the op before has put there."""
    init = op.operands[1]
    if isinstance(earlier := init.producer, linalg.StructuredOp) and earlier is not op and len(init.uses) == 1:
        rewriter.set_operand(op, 1, earlier.inits[init.position])


def join_transposes(op: linalg.TransposeOp, rewriter: Rewriter) -> None:
    first = op.input.producer
    if isinstance(first, linalg.TransposeOp) and first is not op:
        rewriter.update(op, input=first.input, permutation=tuple(first.permutation[dim] for dim in op.permutation))


def join_broadcasts(op: linalg.BroadcastOp, rewriter: Rewriter) -> None:
    first = op.input.producer
    if isinstance(first, linalg.BroadcastOp) and first is not op:
        kept = [dim for dim in range(op.init.type.rank) if dim not in op.dimensions]
        added = sorted([*op.dimensions, *(kept[dim] for dim in first.dimensions)])
        rewriter.update(op, input=first.input, dimensions=tuple(added))


def broadcast_in_place_of_transpose(op: linalg.TransposeOp, rewriter: Rewriter) -> None:
    """If it moves only dimensions that were added."""
    first = op.input.producer
    if not isinstance(first, linalg.BroadcastOp):
        return
    kept = [dim for dim in op.permutation if dim not in first.dimensions]
    if kept == sorted(kept):
        added = tuple(at for at, dim in enumerate(op.permutation) if dim in first.dimensions)
        new = linalg.BroadcastOp(input=first.input, init=op.init, dimensions=added, result_tensors=types_of(op.results))
        rewriter.replace_with(op, new)


PATTERNS = [
    erase_empty_loops,
    make_loops_static,
    use_buffers_before_casts,
    erase_copy,
    drop_spare_inputs,
    skip_overwritten_init,
    join_transposes,
    join_broadcasts,
    broadcast_in_place_of_transpose,
]
PARTS = {"fills": (linalg.FillOp,), "packs": (linalg.PackingOp,)}
