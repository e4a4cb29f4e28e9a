"""Clean-ups of linalg ops."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import Effect, Op, constant_of, effects_of
from pyopt.decl.slices import shape_of, with_constants
from pyopt.diagnostics import Invalid
from pyopt.dialects import linalg, tensor
from pyopt.dialects.linalg.structured import operand_shape
from pyopt.dialects.tensor import build as tensors
from pyopt.dialects.tensor.build import before_cast
from pyopt.index.affine import AffineMap
from pyopt.ir import Operation, TensorType, Value, types_of
from pyopt.rewrite import Rewriter


def _is_valid(op: Op) -> bool:
    """For an op in no block, which is discarded. Sizes that conflict at run time must not conflict in the types."""
    try:
        op.verify()
    except Invalid:
        return False
    finally:
        op.erase()
    return True


def _stand_ins(types: Sequence[ir.Type]) -> Sequence[Value]:
    return ir.Block(types).arguments


def _replace_casting(op: Operation, values: Sequence[Value], rewriter: Rewriter) -> None:
    pairs = zip(values, op.results, strict=True)
    rewriter.replace(op, [tensors.cast(rewriter, value, old.type) for value, old in pairs])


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
    trial = _stand_ins(types)
    if types != types_of(op.operands) and _is_valid(op.on_operands(trial[:first_init], trial[first_init:])):
        operands = [tensors.cast(rewriter, source, type) for source, type in zip(sources, types, strict=True)]
        new = rewriter.insert(op.on_operands(operands[:first_init], operands[first_init:]))
        _replace_casting(op, new.results, rewriter)


def use_buffers_before_casts(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    if op.results:
        return
    sources = [_buffer_before_cast(operand) for operand in op.operands]
    first_init = len(op.inputs)
    if sources != op.operands and _is_valid(op.on_operands(sources[:first_init], sources[first_init:])):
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
            _replace_casting(op, sources, rewriter)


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


def move_fill_down(op: linalg.FillOp, rewriter: Rewriter) -> None:
    """A user that only reads or rearranges the filled tensor goes, or trades places with the fill."""
    for user in op.results[0].users if op.results else ():
        rewriter.set_before(user)
        rewriter.location = user.location
        if isinstance(user, tensor.ExtractOp):
            rewriter.replace(user, [op.value])
        elif (init := _init_in_place_of(user, op, rewriter)) is not None:
            filled = rewriter.insert(op.on_operands([op.value], [init]))
            _replace_casting(user, filled.results, rewriter)


def _init_in_place_of(user: Operation, fill: linalg.FillOp, rewriter: Rewriter) -> Value | None:
    """If `user` gives a tensor that is full of the same value, a tensor of its shape."""
    filled, init = fill.results[0], fill.inits[0]
    if not user.operands or user.operands[0] is not filled or not user.results:
        return None
    match user:
        case tensor.GroupingOp():
            return rewriter.clone(user, {filled: init}).result
        case linalg.TransposeOp() | linalg.BroadcastOp() | linalg.CopyOp() if user.operands[1] is not filled:
            return user.operands[1] if ir.element_type(user.operands[1].type) is fill.value.type else None
        case linalg.PackOp() if user.padding_value is None or _is_same_number(user.padding_value, fill.value):
            return user.dest if user.dest is not filled else None
        case tensor.PadOp() if user.result.type.is_static and not user.nofold and effects_of(user) is Effect.NONE:
            type = user.result.type
            if user.padding_value is not None and _is_same_number(user.padding_value, fill.value):
                return tensors.empty(rewriter, type.static_shape, type.element, type.encoding)
    return None


def _is_same_number(first: Value, second: Value) -> bool:
    return first is second or (constant_of(first) or first) is constant_of(second)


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


def drop_unused_padding(op: linalg.PackOp, rewriter: Rewriter) -> None:
    if op.padding_value is not None and op.has_whole_tiles:
        rewriter.update(op, padding_value=None)


def make_tiles_static(op: linalg.PackingOp, rewriter: Rewriter) -> None:
    """Constant tile sizes, and what casts of the operands forget, go into the types."""
    source, dest = before_cast(op.source), before_cast(op.dest)
    is_pack, rank = isinstance(op, linalg.PackOp), op.unpacked.type.rank
    packed, unpacked = (dest.type, source.type) if is_pack else (source.type, dest.type)
    stated = zip(with_constants(op.inner_tiles, least=1), packed.shape[rank:], strict=True)
    tiles = tuple(tile if static is None else static for tile, static in stated)
    packed = packed.with_shape(packed.shape[:rank] + shape_of(tiles))
    types = (unpacked, packed) if is_pack else (packed, unpacked)
    if types == (op.source.type, op.dest.type):
        return

    def on(operands: Sequence[Value]) -> linalg.PackingOp:
        new = op.like([*operands, *op.operands[2:]], [types[1]])
        new.assign(inner_tiles=tiles)
        return new

    if _is_valid(on(_stand_ins(types))):
        new = rewriter.insert(on([tensors.cast(rewriter, source, types[0]), tensors.cast(rewriter, dest, types[1])]))
        _replace_casting(op, new.results, rewriter)


PATTERNS = [
    erase_empty_loops,
    make_loops_static,
    use_buffers_before_casts,
    erase_copy,
    drop_spare_inputs,
    move_fill_down,
    join_transposes,
    join_broadcasts,
    drop_unused_padding,
    make_tiles_static,
]
