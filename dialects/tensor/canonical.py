"""Clean-ups of tensor ops. Together they move what is known about shapes into the types."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyopt import ir
from pyopt.analysis.flow import init_of
from pyopt.analysis.sizes import have_one_size, measured_by, origin_of_size, stated_size
from pyopt.decl import Effect, Formula, LoopLike, Size, effects_of
from pyopt.decl.grouping import collapsed_shape, compose_groups, find_groups
from pyopt.decl.slices import out_of_bounds, shape_of, with_constants
from pyopt.diagnostics import Invalid
from pyopt.dialects import tensor
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.tensor import build
from pyopt.dialects.tensor.build import before_cast, merged_shape
from pyopt.ir import Operation, TensorType, Value
from pyopt.rewrite import Rewriter


def _replace_casting(op: Operation, value: Value, rewriter: Rewriter) -> None:
    rewriter.replace(op, [build.cast(rewriter, value, op.results[0].type)])


def _finish(op: Operation, value: Value, rewriter: Rewriter) -> None:
    """Replace `op` by the new op that gives `value`, which inherits its attributes."""
    if value.producer is not None and op.attributes.items:
        rewriter.set_attributes(value.producer, op.attributes.entries)
    _replace_casting(op, value, rewriter)


def _shape_after_cast(op: Operation) -> ir.Shape:
    """The shape of the result, with what its only user adds if that is a cast that always runs."""
    result = build.ranked(op.results[0])
    user = next(iter(result.uses))[0] if len(result.uses) == 1 else None
    if isinstance(user, tensor.CastOp) and user.parent is op.parent and isinstance(user.result.type, TensorType):
        return merged_shape(result.type.shape, user.result.type.shape)
    return result.type.shape


def _known_sizes(sizes: Sequence[Size], shape: ir.Shape) -> tuple[Size, ...]:
    return tuple(size if static is None else static for size, static in zip(with_constants(sizes), shape, strict=True))


def join_casts(op: tensor.CastOp, rewriter: Rewriter) -> None:
    """The middle type goes, unless it alone states some size."""
    first = op.source.producer
    if not isinstance(first, tensor.CastOp):
        return
    source, middle, result = (
        value.type.shape if isinstance(value.type, TensorType) else None
        for value in (first.source, first.result, op.result)
    )
    ends = [shape for shape in (source, result) if shape is not None]
    if ends and not ir.shapes_compatible(ends[0], ends[-1]):
        return
    known = merged_shape(ends[0], ends[-1]) if ends else None
    if middle is None or (known is not None and merged_shape(known, middle) == known):
        rewriter.set_operand(op, 0, first.source)


def revisit_producer(op: tensor.CastOp, rewriter: Rewriter) -> None:
    """A new cast may state sizes that the producer of its source can take into its own types."""
    producer = op.source.producer
    if producer is not None and not isinstance(producer, tensor.CastOp) and before_cast(op.result) is op.result:
        rewriter.touched(producer)


def join_bitcasts(op: tensor.BitcastOp, rewriter: Rewriter) -> None:
    first = op.source.producer
    if isinstance(first, tensor.BitcastOp):
        source, middle = first.source.type, first.result.type
        if ir.with_element_type(source, middle.element) is middle:
            rewriter.set_operand(op, 0, first.source)


def read_before_cast(op: tensor.DimOp | tensor.ExtractOp | tensor.RankOp, rewriter: Rewriter) -> None:
    earlier = before_cast(op.operands[0])
    if earlier is not op.operands[0] and (earlier.type.shape or not isinstance(op, tensor.DimOp)):
        rewriter.set_operand(op, 0, earlier)


def measure_earlier(op: tensor.DimOp, rewriter: Rewriter) -> None:
    """The measured tensor moves towards the start of the function, so that its producer may die."""
    if (measured := measured_by(op)) is None:
        return
    source, dim = measured
    if (init := init_of(source)) is not None:
        if isinstance(loop := source.block.parent_op, LoopLike) and loop.is_parallel:
            rewriter.set_operand(op, 0, init)
    elif origin_of_size(source, dim) != measured:
        rewriter.replace(op, [index_value(rewriter, build.size(rewriter, source, dim))])
    elif isinstance(formula := stated_size(source, dim), Formula):
        from pyopt.dialects.affine import build as affine  # most files never need it, and it takes time to import

        terms = [build.size(rewriter, *each) if isinstance(each, tuple) else each for each in formula.operands]
        rewriter.replace(op, [index_value(rewriter, affine.apply(rewriter, formula.expr, (), terms))])


def make_sizes_static(op: tensor.SizedOp, rewriter: Rewriter) -> None:
    type = build.ranked(op.results[0]).type
    if type.is_static:
        return
    sizes = _known_sizes(op.sizes, _shape_after_cast(op))
    if shape_of(sizes) != type.shape:
        operands = op.operands[: op.operand_positions("dynamic_sizes").start]
        operands += [size for size in sizes if isinstance(size, Value)]
        regions = [ir.clone_region(region) for region in op.regions]
        new = rewriter.insert(op.like(operands, [type.with_shape(shape_of(sizes))], regions))
        _replace_casting(op, new.results[0], rewriter)


def compute_one_element(op: tensor.ExtractOp, rewriter: Rewriter) -> None:
    generate = op.tensor.producer
    if isinstance(generate, tensor.GenerateOp) and effects_of(generate) is Effect.NONE:
        mapping: ir.ValueMap = dict(zip(generate.body.arguments, op.indices, strict=True))
        for inner in generate.body.ops[:-1]:
            rewriter.clone(inner, mapping)
        element = generate.body.terminator.operands[0]
        rewriter.replace(op, [mapping.get(element, element)])


def make_slice_static(op: tensor.SliceOp, rewriter: Rewriter) -> None:
    """Constants, and what casts on either side say, go into the box and the types."""
    is_extract, is_parallel = isinstance(op, tensor.ExtractSliceOp), isinstance(op, tensor.ParallelInsertSliceOp)
    whole = op.whole if is_parallel else before_cast(op.whole)
    part_shape = _shape_after_cast(op) if is_extract else before_cast(op.part).type.shape
    if len(op.operands) == 2 - is_extract and whole is op.whole and part_shape == op.part.type.shape:
        return None  # The box has no values, and there are no casts.
    stated = dict(zip(op.kept_dims, part_shape, strict=True))
    offsets, strides = with_constants(op.offsets), with_constants(op.strides, least=1)
    sizes = _known_sizes(op.sizes, tuple(map(stated.get, range(whole.type.rank))))
    if (whole, offsets, sizes, strides) == (op.whole, op.offsets, op.sizes, op.strides):
        return None
    if out_of_bounds(whole.type.shape, offsets, sizes, strides):
        return None
    if is_extract:
        return _finish(op, build.extract_slice(rewriter, whole, offsets, sizes, strides, op.dropped_dims), rewriter)
    if is_parallel:
        rewriter.set_before(op.block.parent_op or op)
    type = op.part.type.with_shape(shape_of(sizes[dim] for dim in op.kept_dims))
    part = build.cast(rewriter, before_cast(op.part), type)
    if is_parallel:
        return rewriter.update(op, source=part, offsets=offsets, sizes=sizes, strides=strides)
    return _finish(op, build.insert_slice(rewriter, part, whole, offsets, sizes, strides), rewriter)


def drop_whole_slice(op: tensor.ExtractSliceOp | tensor.InsertSliceOp, rewriter: Rewriter) -> None:
    """The fold sees only static sizes; this also knows a `tensor.dim` of the whole."""
    if op.whole.type is not op.part.type or op.whole.type.is_static:
        return
    for dim, (offset, size, stride) in enumerate(zip(op.offsets, op.sizes, op.strides, strict=True)):
        if (offset, stride) != (0, 1) or not have_one_size(size, (op.whole, dim)):
            return
    rewriter.replace(op, [op.source])


def skip_overwritten_insert(op: tensor.InsertSliceOp, rewriter: Rewriter) -> None:
    earlier = op.dest.producer
    if isinstance(earlier, tensor.InsertSliceOp) and earlier is not op and op.has_box_of(earlier):
        rewriter.update(op, dest=earlier.dest)


def make_pad_static(op: tensor.PadOp, rewriter: Rewriter) -> None:
    source, low, high = before_cast(op.source), with_constants(op.low), with_constants(op.high)
    if not op.nofold and not any(map(op.pads, range(source.type.rank))):
        if ir.shapes_compatible(source.type.shape, op.result.type.shape):
            _replace_casting(op, source, rewriter)
        return
    computed, stated = tensor.padded_shape(source.type.shape, low, high), _shape_after_cast(op)
    if not ir.shapes_compatible(computed, stated) or any(size and size < 0 for size in computed):
        return
    type = op.result.type.with_shape(merged_shape(computed, stated))
    if (source, low, high, type) != (op.source, op.low, op.high, op.result.type):
        body = ir.clone_region(op.regions[0])
        new = tensor.PadOp(source=source, low=low, high=high, nofold=op.nofold, body=body, result=type)
        _finish(op, rewriter.insert(new).result, rewriter)


def make_concat_static(op: tensor.ConcatOp, rewriter: Rewriter) -> None:
    """Inputs that add nothing go too."""
    inputs = [before_cast(input) for input in op.inputs]
    inputs = [input for input in inputs if input.type.shape[op.dim] != 0] or inputs[:1]
    try:
        shape = tensor.concat_shape([input.type.shape for input in inputs], op.dim)
    except Invalid:
        return
    stated = op.result.type.shape
    if not ir.shapes_compatible(shape, stated):
        return
    type = op.result.type.with_shape(merged_shape(shape, stated))
    if len(inputs) == 1:
        _replace_casting(op, inputs[0], rewriter)
    elif (inputs, type) != (op.operands, op.result.type):
        _finish(op, rewriter.insert(tensor.ConcatOp(dim=op.dim, inputs=inputs, result=type)).result, rewriter)


def collapse_before_cast(op: tensor.CollapseShapeOp, rewriter: Rewriter) -> None:
    if (source := before_cast(op.src)) is not op.src:
        _finish(op, build.collapse_shape(rewriter, source, op.reassociation), rewriter)


def make_expansion_static(op: tensor.ExpandShapeOp, rewriter: Rewriter) -> None:
    if op.result.type.is_static:
        return
    source, sizes = before_cast(op.src), list(_known_sizes(op.output_shape, op.result.type.shape))
    for group, total in zip(op.reassociation, source.type.shape, strict=True):
        open_dims = [dim for dim in group if isinstance(sizes[dim], Value)]
        rest = prod(size for dim in group if isinstance(size := sizes[dim], int))
        if total is not None and len(open_dims) == 1 and rest and total % rest == 0:
            sizes[open_dims[0]] = total // rest
    coarse = collapsed_shape(shape_of(sizes), op.reassociation)
    if shape_of(sizes) != op.result.type.shape and ir.shapes_compatible(coarse, source.type.shape):
        source = build.ranked(build.cast(rewriter, source, source.type.with_shape(coarse)))
        _finish(op, build.expand_shape(rewriter, source, op.reassociation, sizes), rewriter)


def join_reshapes(op: tensor.GroupingOp, rewriter: Rewriter) -> None:
    """Two become one, where one can do."""
    first, result = op.src.producer, op.result.type
    if not isinstance(first, tensor.GroupingOp) or first is op or first.src.type.encoding is not result.encoding:
        return
    source = first.src.type
    if type(first) is type(op):
        outer, inner = (first, op) if isinstance(op, tensor.ExpandShapeOp) else (op, first)
        rewriter.update(op, src=first.src, reassociation=compose_groups(outer.reassociation, inner.reassociation))
    elif source.element_count and result.element_count:
        if (groups := find_groups(source.static_shape, result.static_shape)) is not None:
            rewriter.replace(op, [build.expand_shape(rewriter, first.src, groups, result.static_shape)])
        elif (groups := find_groups(result.static_shape, source.static_shape)) is not None:
            rewriter.replace(op, [build.collapse_shape(rewriter, first.src, groups)])


def reshape_elements(op: tensor.GroupingOp, rewriter: Rewriter) -> None:
    """A splat or a list of elements is made in the new shape."""
    maker = op.src.producer
    if isinstance(maker, tensor.SplatOp | tensor.FromElementsOp) and op.src.type.is_static:
        rewriter.replace_with(op, maker.like(maker.operands, [op.result.type]))


PATTERNS = [
    join_casts,
    revisit_producer,
    join_bitcasts,
    read_before_cast,
    measure_earlier,
    make_sizes_static,
    compute_one_element,
    make_slice_static,
    drop_whole_slice,
    skip_overwritten_insert,
    make_pad_static,
    make_concat_static,
    collapse_before_cast,
    make_expansion_static,
    join_reshapes,
    reshape_elements,
]
