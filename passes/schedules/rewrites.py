"""The steps that run passes and patterns, and those that work on loops."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import LoopLike, RegionBranch
from pyopt.diagnostics import Decline, UsageError, error_at
from pyopt.dialects import scf, transform
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.passes.folding import tensor_subsets, unit_dims
from pyopt.passes.folding.empty_tensors import fold_empty_tensor
from pyopt.passes.loops.buffer_transfers import hoist_transfers
from pyopt.passes.loops.forall import forall_to_for, forall_to_parallel
from pyopt.passes.loops.invariants import hoist_invariants
from pyopt.passes.loops.peeling import peel_first_step, peel_partial_step
from pyopt.passes.loops.subsets import hoist_subsets
from pyopt.passes.loops.unrolling import unroll
from pyopt.passes.schedules.context import Context, Made, rule
from pyopt.passes.transforms import vector_patterns
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.pipeline.base import format_value
from pyopt.pipeline.parse import make_pass
from pyopt.rewrite import Pattern, rewrite_greedily


def _run_inside(context: Context, name: str, options: str = "") -> None:
    """As a part of this step, so that handles follow."""
    current = make_pass(name, options, context.catalog)
    for target in context.targets:
        current.run(target, context.report)


@rule
def annotate(step: transform.AnnotateOp, context: Context) -> None:
    values = [ir.UnitAttr()] if step.param is None else context.items(step.param)
    if len(values) not in (1, len(context.targets)):
        raise context.decline(f"expected one value, or one for each of {len(context.targets)} targets")
    for at, op in enumerate(context.targets):
        if not isinstance(value := values[at % len(values)], ir.Attribute):
            raise context.decline("expected a parameter")
        context.rewriter.set_attributes(op, {step.attribute_name: value})


@rule
def apply_cse(step: transform.ApplyCseOp, context: Context) -> None:
    _run_inside(context, "cse")


@rule
def apply_dce(step: transform.ApplyDceOp, context: Context) -> None:
    for target in context.targets:
        rewrite_greedily(target, [], context.report)


def _patterns(named: Operation) -> list[Pattern] | None:
    """None stands for those of `--canonicalize`."""
    match named:
        case transform.CanonicalizationPatternsOp() | transform.TilingCanonicalizationPatternsOp():
            return None
        case transform.UnitDimsViaReshapesPatternsOp() | transform.UnitDimsViaSlicesPatternsOp():
            return unit_dims.UnitDims(by_slices=isinstance(named, transform.UnitDimsViaSlicesPatternsOp)).patterns()
        case transform.FoldTensorEmptyPatternsOp():
            return [fold_empty_tensor]
        case transform.FoldTensorSubsetPatternsOp():
            return [*tensor_subsets.transfer_patterns(), tensor_subsets.insert_directly]
        case transform.FoldIntoTransfersPatternsOp():
            return tensor_subsets.transfer_patterns()
        case transform.LowerMaskedTransfersPatternsOp():
            return [vector_patterns.take_mask_as_operand]
        case transform.ReductionToContractPatternsOp():
            return [vector_patterns.reduce_products_by_contraction]
        case transform.TransferPermutationPatternsOp():
            return [vector_patterns.transfer_in_memory_order]
    raise error_at(named.location, f"pyopt does not know the patterns '{named.name}'")


@rule
def apply_patterns(step: transform.ApplyPatternsOp, context: Context) -> None:
    sets = [_patterns(op) for block in step.patterns.blocks for op in block.ops]
    patterns = [pattern for each in sets for pattern in each or ()]
    for target in context.targets:
        rewrite_and_fold(target, patterns, context.report, (Operation,) if None in sets else ())
    if step.apply_cse:
        _run_inside(context, "cse")


def _option_text(value: object) -> str:
    match value:
        case ir.ArrayAttr():
            return ",".join(map(_option_text, value.elements))
        case ir.StringAttr():
            return format_value(value.value)
        case ir.IntegerAttr() if value.type is not ir.i1:
            return str(value.value)
        case ir.FloatAttr():
            return str(value.value)
    return "true" if isinstance(value, ir.UnitAttr) else str(value)


@rule
def apply_registered_pass(step: transform.ApplyRegisteredPassOp, context: Context) -> Made:
    settings = []
    for name, value in step.options.items:
        given = (
            context.items(step.dynamic_options[value.index])
            if isinstance(value, transform.ParamOperandAttr)
            else [value]
        )
        settings.append(f"{name}={','.join(map(_option_text, given))}")
    try:
        current = make_pass(step.pass_name, " ".join(settings), context.catalog)
    except UsageError as fault:
        raise error_at(step.location, str(fault)) from None
    for target in context.targets:
        if not target.is_isolated:
            raise context.decline("a pass runs only on an op that is isolated from the ops around it", target)
        context.stages.run_stage(current, target, step.location)
    return [context.targets]


@rule
def eliminate_empty_tensors(step: transform.EliminateEmptyTensorsOp, context: Context) -> None:
    _run_inside(context, "eliminate-empty-tensors")


_LAYOUTS = {
    None: "infer-layout-map",
    "InferLayoutMap": "infer-layout-map",
    "IdentityLayoutMap": "identity-layout-map",
    "FullyDynamicLayoutMap": "fully-dynamic-layout-map",
}


@rule
def one_shot_bufferize(step: transform.OneShotBufferizeOp, context: Context) -> Made:
    if step.test_analysis_only:
        raise context.decline("unsupported: test_analysis_only; --remarks says why each copy is made")
    options = (
        f"function-boundary-type-conversion={_LAYOUTS[step.function_boundary_type_conversion]}"
        f" bufferize-function-boundaries={format_value(step.bufferize_function_boundaries)}"
        f" allow-return-allocs-from-loops={format_value(step.allow_return_allocs_from_loops)}"
        f" allow-unknown-ops={format_value(step.allow_unknown_ops)}"
    )
    _run_inside(context, "one-shot-bufferize", options)
    return [context.targets]


@rule
def apply_licm(step: transform.ApplyLicmOp, context: Context) -> None:
    bounds = ValueBounds()
    for loop in context.targets:
        if not isinstance(loop, RegionBranch) or not loop.repeats:
            raise context.decline(f"'{loop.name}' is not a loop", loop)
        hoist_invariants(loop, context.rewriter, bounds)


@rule
def hoist_loop_invariant_subsets(step: transform.HoistLoopInvariantSubsetsOp, context: Context) -> None:
    bounds = ValueBounds()
    for loop in context.targets:
        if not isinstance(loop, LoopLike):
            raise context.decline(f"'{loop.name}' is not a loop", loop)
        if not loop.is_parallel:
            hoist_subsets(loop, context.rewriter, bounds)


@rule
def hoist_vector_transfers(step: transform.HoistRedundantVectorTransfersOp, context: Context) -> Made:
    bounds = ValueBounds()
    for target in context.targets:
        for loop in reversed(known_ops(target)):
            if isinstance(loop, scf.ForOp):
                hoist_invariants(loop, context.rewriter, bounds)
                hoist_transfers(loop, context.rewriter, bounds, only_if_run=step.verify_non_zero_trip)
    return [context.targets]


@rule
def convert_forall_to_for(step: transform.ForallToForOp, context: Context) -> Made:
    def rewrite(op: scf.ForallOp) -> Made:
        if len(op.induction_vars) != len(step.results):
            raise Decline(f"it makes {len(op.induction_vars)} loops, but has {len(step.results)} results")
        return forall_to_for(op, context.rewriter)

    return context.rewrite_each(scf.ForallOp, rewrite)


@rule
def convert_forall_to_parallel(step: transform.ForallToParallelOp, context: Context) -> Made:
    return context.rewrite_each(scf.ForallOp, lambda op: [forall_to_parallel(op, context.rewriter)])


@rule
def peel(step: transform.LoopPeelOp, context: Context) -> Made:
    def rewrite(loop: scf.ForOp) -> Made:
        if step.peel_front:
            return [loop, peel_first_step(loop, context.rewriter)]
        return [loop, peel_partial_step(loop, context.rewriter, ValueBounds())]

    return context.rewrite_each(scf.ForOp, rewrite)


@rule
def unroll_loop(step: transform.LoopUnrollOp, context: Context) -> Made:
    return context.rewrite_each(scf.ForOp, lambda loop: unroll(loop, step.factor, context.rewriter))
