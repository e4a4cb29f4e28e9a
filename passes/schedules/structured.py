"""The steps that change the form of a linalg op."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, bufferization, linalg, tensor, transform, ub
from pyopt.dialects.arith.build import has_zero, zero
from pyopt.dialects.linalg.build import generalize
from pyopt.dialects.transform.base import entries
from pyopt.ir import Builder, Operation, Value
from pyopt.ir.walks import known_ops
from pyopt.passes.decompose.convolutions import convert_to_im2col
from pyopt.passes.decompose.packing import lower_pack, lower_unpack
from pyopt.passes.decompose.softmax import decompose_softmax
from pyopt.passes.folding.tensor_subsets import transfer_patterns
from pyopt.passes.schedules.context import Context, Made, rule
from pyopt.passes.specialize_generic_ops import specialize
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.passes.transforms.structured import interchange, pack_loops, pad_loops
from pyopt.passes.vectorize.ops import Vectorizable, larger_tensor, static_bounds, vectorize
from pyopt.passes.vectorize.space import Style
from pyopt.rewrite import Rewriter

_AS_WRITTEN = Style(drop_unit_dims=False)
"""Later steps of a schedule count on a dimension for each loop."""


def _maker(value: Value, kind: type[Operation]) -> Operation | None:
    return value.producer if isinstance(value.producer, kind) else None


@rule
def generalize_named(step: transform.GeneralizeOp, context: Context) -> Made:
    def rewrite(op: linalg.StructuredOp) -> Made:
        is_generic = isinstance(op, linalg.GenericOp)
        return [op if is_generic else context.rewriter.replace_with(op, generalize(context.rewriter, op))]

    return context.rewrite_each(linalg.StructuredOp, rewrite)


@rule
def specialize_generic(step: transform.SpecializeOp, context: Context) -> Made:
    return context.rewrite_each(
        linalg.StructuredOp, lambda op: [specialize(op, context.rewriter) if isinstance(op, linalg.GenericOp) else op]
    )


@rule
def interchange_loops(step: transform.InterchangeOp, context: Context) -> Made:
    def rewrite(op: linalg.GenericOp) -> Made:
        interchange(op, step.iterator_interchange or range(op.loop_count), context.rewriter)
        return [op]

    return context.rewrite_each(linalg.GenericOp, rewrite)


@rule
def pack(step: transform.PackOp, context: Context) -> Made:
    sizes = entries(step.packed_sizes, step.static_packed_sizes)
    return context.rewrite_each(
        linalg.StructuredOp, lambda op: [pack_loops(op, context.sizes(sizes, op), context.rewriter)]
    )


def _padding_value(builder: Builder, given: ir.Attribute | None, element: ir.Type) -> Value:
    if isinstance(given, ub.PoisonAttr) or (given is None and not has_zero(element)):
        return builder.insert(ub.PoisonOp(result=element)).result
    if given is None:
        return zero(builder, element)
    if not isinstance(given, ir.IntegerAttr | ir.FloatAttr) or given.type is not element:
        raise Decline(f"expected a padding value of type {element}, but got {given}")
    return builder.insert(arith.ConstantOp(value=given)).result


def _copy_back(builder: Builder, how: str, result: Value, init: Value) -> Operation:
    if how == "linalg.copy":
        return builder.insert(linalg.CopyOp(inputs=[result], inits=[init]))
    return builder.insert(bufferization.MaterializeInDestinationOp(source=result, dest=init))


@rule
def pad(step: transform.PadOp, context: Context) -> Made:
    """The values are the schedule's own choice, so this step can change a result. `--verify-numerics` then says so."""
    rewriter, bounds = context.rewriter, ValueBounds()

    def rewrite(op: linalg.StructuredOp) -> Made:
        loops, count = step.padding_dimensions, len(op.operands)
        multiples = context.numbers(entries(step.pad_to_multiple_of, step.static_pad_to_multiple_of), op)
        if len(multiples := multiples or [1] * len(loops)) != len(loops) or 0 in multiples:
            raise Decline("expected a multiple above 0 for each of the padding_dimensions")
        if not set(loops) <= set(range(op.loop_count)):
            raise Decline(f"expected padding_dimensions below {op.loop_count}, but got {list(loops)}")
        if step.copy_back_op not in ("none", "linalg.copy", "bufferization.materialize_in_destination"):
            raise Decline(f"cannot copy back with '{step.copy_back_op}'")
        given = [*step.padding_values.elements, *[None] * count]
        values = [
            _padding_value(rewriter, each, ir.element_type(type))
            for type, each in zip(ir.types_of(op.operands), given, strict=False)
        ]
        kept = [any(step.nofold_flags[at:][:1]) for at in range(count)]
        padded = pad_loops(rewriter, op, dict(zip(loops, multiples, strict=True)), values, kept, bounds)
        pairs = zip(padded.results, op.inits, strict=True) if step.copy_back_op != "none" else ()
        copies = [_copy_back(rewriter, step.copy_back_op, *pair) for pair in pairs]
        rewriter.replace(op, [copy.results[0] for copy in copies] or padded.results)
        rewriter.erase_dead(value.producer for value in values)
        return [padded.op, padded.pads, copies]

    return context.rewrite_each(linalg.StructuredOp, rewrite)


@rule
def decompose_pack(step: transform.LowerPackOp, context: Context) -> Made:
    def rewrite(op: linalg.PackOp) -> Made:
        source = op.source
        padded, expanded, result = lower_pack(op, context.rewriter, like_pad=step.like_pad)
        pad = None if padded is source else padded.producer
        return [pad, expanded and _maker(expanded, tensor.ExpandShapeOp), _maker(result, linalg.TransposeOp)]

    return context.rewrite_each(linalg.PackOp, rewrite)


@rule
def decompose_unpack(step: transform.LowerUnPackOp, context: Context) -> Made:
    def rewrite(op: linalg.UnPackOp) -> Made:
        dest, rewriter, following = op.dest, context.rewriter, op.next
        transposed, collapsed, sliced = lower_unpack(op, rewriter, like_unpad=step.like_unpad)
        copy = None
        if transposed is not None and following is not None:  # Bufferization is still to write the destination.
            rewriter.set_before(following)
            copy = rewriter.insert(linalg.CopyOp(inputs=[sliced], inits=[dest]))
            rewriter.replace_uses(sliced, copy.results[0], lambda user: user is not copy)
        transpose = transposed and transposed.producer
        collapse = collapsed and _maker(collapsed, tensor.CollapseShapeOp)
        made = [
            transpose and transpose.operands[1].producer,
            transpose,
            collapse,
            _maker(sliced, tensor.ExtractSliceOp),
            copy,
        ]
        return made[: max(len(step.results), 4)]

    return context.rewrite_each(linalg.UnPackOp, rewrite)


@rule
def decompose_interface(step: transform.DecomposeInterfaceOp, context: Context) -> Made:
    return context.rewrite_each(linalg.SoftmaxOp, lambda op: [decompose_softmax(op, context.rewriter)[-1]])


@rule
def convert_to_columns(step: transform.ConvertConv2DToImg2ColOp, context: Context) -> Made:
    def rewrite(op: linalg.StructuredOp) -> Made:
        columns, _, result = convert_to_im2col(op, context.rewriter, flat=True)
        return [columns.producer, result.producer]

    return context.rewrite_each(linalg.StructuredOp, rewrite)


@rule
def vectorize_op(step: transform.VectorizeOp, context: Context) -> Made:
    """Sizes that are too small for a dynamic loop change a result. `--verify-numerics` then says so."""
    bounds = ValueBounds()

    def rewrite(op: Vectorizable) -> None:
        sizes = context.numbers(entries(step.vector_sizes, step.static_vector_sizes, step.scalable_sizes), op)
        lanes = static_bounds(op, bounds)
        if isinstance(op, linalg.PackingOp) and len(sizes) == op.unpacked.type.rank:
            sizes += [tile or 1 for tile in lanes[len(sizes) :]]
        if sizes and len(sizes) != len(lanes):
            raise Decline(f"expected {len(lanes)} vector sizes, but got {len(sizes)}")
        static = op.loop_sizes if isinstance(op, linalg.StructuredOp) else larger_tensor(op).type.shape
        if any(size < (extent or 1) for size, extent in zip(sizes, static, strict=False)):
            raise Decline(f"the vector sizes {sizes} are smaller than the op")
        context.rewriter.replace(op, vectorize(op, context.rewriter, sizes or lanes, _AS_WRITTEN))

    return context.rewrite_each(Vectorizable, rewrite)


@rule
def vectorize_children(step: transform.VectorizeChildrenAndApplyPatternsOp, context: Context) -> Made:
    bounds = ValueBounds()

    def rewrite(op: Vectorizable, rewriter: Rewriter) -> None:
        rewriter.replace(op, vectorize(op, rewriter, static_bounds(op, bounds), _AS_WRITTEN))

    for target in context.targets:
        if not target.is_isolated:
            raise context.decline("expected a target that is isolated from the ops around it", target)
        for op in reversed(known_ops(target)):
            if isinstance(op, Vectorizable) and (step.vectorize_padding or not isinstance(op, tensor.PadOp)):
                context.rewriter.attempt(op, rewrite)
        rewrite_and_fold(target, transfer_patterns(), context.report)
    return [context.targets]
