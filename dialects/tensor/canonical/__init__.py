"""Clean-ups of tensor ops. Together they move what is known about shapes into the types."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.flow import init_of
from pyopt.analysis.sizes import measured_by, origin_of_size, stated_size
from pyopt.decl import Effect, Formula, LoopLike, effects_of
from pyopt.decl.slices import shape_of
from pyopt.dialects import arith, tensor
from pyopt.dialects.arith.build import cast, index_value
from pyopt.dialects.tensor import build
from pyopt.dialects.tensor.build import before_cast, merged_shape
from pyopt.dialects.tensor.canonical.common import known_sizes, replace_casting, shape_after_cast, use_before_cast
from pyopt.ir import TensorType, Value
from pyopt.rewrite import Rewriter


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


def carry_before_cast(op: tensor.CastOp, rewriter: Rewriter) -> None:
    if (source := before_cast(op.result)) is not op.result:
        for user, position in list(op.result.uses):
            if isinstance(user, LoopLike):
                from pyopt.dialects.tensor.canonical.loops import carry_instead  # it imports scf

                carry_instead(user, position, source, rewriter)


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


def insert_before_cast(op: tensor.InsertOp, rewriter: Rewriter) -> None:
    use_before_cast(op, 1, rewriter)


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


def read_stated_size(op: tensor.DimOp, rewriter: Rewriter) -> None:
    if isinstance(reshape := op.source.producer, tensor.ReshapeOp):
        size = rewriter.insert(tensor.ExtractOp(tensor=reshape.shape, indices=[op.index])).result
        rewriter.replace(op, [cast(rewriter, size, ir.index)])


def extract_before_index_cast(op: tensor.ExtractOp, rewriter: Rewriter) -> None:
    if isinstance(converted := op.tensor.producer, arith.IndexCastOp):
        element = rewriter.insert(tensor.ExtractOp(tensor=build.ranked(converted.source), indices=op.indices))
        rewriter.replace_with(op, converted.like(element.results, [op.result.type]))


def make_sizes_static(op: tensor.SizedOp, rewriter: Rewriter) -> None:
    type = build.ranked(op.results[0]).type
    if type.is_static:
        return
    sizes = known_sizes(op.sizes, shape_after_cast(op))
    if shape_of(sizes) != type.shape:
        operands = op.operands[: op.operand_positions("dynamic_sizes").start]
        operands += [size for size in sizes if isinstance(size, Value)]
        regions = [ir.clone_region(region) for region in op.regions]
        new = rewriter.insert(op.like(operands, [type.with_shape(shape_of(sizes))], regions))
        replace_casting(op, new.results[0], rewriter)


def compute_one_element(op: tensor.ExtractOp, rewriter: Rewriter) -> None:
    generate = op.tensor.producer
    if isinstance(generate, tensor.GenerateOp) and effects_of(generate) is Effect.NONE:
        mapping: ir.ValueMap = dict(zip(generate.body.arguments, op.indices, strict=True))
        for inner in generate.body.ops[:-1]:
            rewriter.clone(inner, mapping)
        element = generate.body.terminator.operands[0]
        rewriter.replace(op, [mapping.get(element, element)])


PATTERNS = [
    join_casts,
    revisit_producer,
    carry_before_cast,
    join_bitcasts,
    read_before_cast,
    insert_before_cast,
    measure_earlier,
    read_stated_size,
    extract_before_index_cast,
    make_sizes_static,
    compute_one_element,
]
PARTS = {
    "slices": (tensor.SliceOp, tensor.PadOp, tensor.ConcatOp),
    "reshapes": (tensor.GroupingOp, tensor.ReshapeOp),
}
