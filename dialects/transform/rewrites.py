"""Steps that clean up, and that work on loops, buffers and kernels."""

from __future__ import annotations

from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    AnyRegion,
    Directive,
    Draft,
    Flag,
    I64Array,
    Keywords,
    Op,
    Operands,
    OptionalOperand,
    Property,
    StructAttr,
    Use,
    Writer,
    field,
)
from pyopt.dialects.transform.base import SIGNATURE, TARGET_TYPE, Edit, Replacement
from pyopt.ir import Type


class AnnotateOp(Edit, name="transform.annotate"):
    """Give each target an attribute: the parameter's, or else a unit."""

    attribute_name: Property[str] = field(name="name")
    param: OptionalOperand[Type] = field(default=None)
    syntax = "$target $attribute_name attr-dict (`=` $param^)? `:` type($target) (`,` type($param)^)?"


class ApplyCseOp(Edit, name="transform.apply_cse"):
    """Run `--cse` inside each target."""

    syntax = f"`to` $target {TARGET_TYPE}"


class ApplyDceOp(Edit, name="transform.apply_dce"):
    """Erase the unused ops inside each target."""

    syntax = f"`to` $target {TARGET_TYPE}"


class ApplyLicmOp(Edit, name="transform.apply_licm"):
    """Move the invariant ops of each loop in front of it."""

    syntax = f"`to` $target {TARGET_TYPE}"


class ApplyPatternsOp(Edit, name="transform.apply_patterns"):
    """Fold the ops inside each target, and apply the sets of patterns that the region names."""

    apply_cse: Property[Flag] = field(default=False)
    patterns: AnyRegion
    syntax = f"`to` $target $patterns {TARGET_TYPE}"
    has_graph_regions = True


class PatternSet(Op):
    syntax = "attr-dict"


class CanonicalizationPatternsOp(PatternSet, name="transform.apply_patterns.canonicalization"):
    """Those of `--canonicalize`."""


class TilingCanonicalizationPatternsOp(PatternSet, name="transform.apply_patterns.linalg.tiling_canonicalization"):
    """Those of `--canonicalize`, too."""


class UnitDimsViaReshapesPatternsOp(
    PatternSet, name="transform.apply_patterns.linalg.fold_unit_extent_dims_via_reshapes"
):
    """Those of `--linalg-fold-unit-extent-dims`."""


class UnitDimsViaSlicesPatternsOp(PatternSet, name="transform.apply_patterns.linalg.fold_unit_extent_dims_via_slices"):
    """Those of `--linalg-fold-unit-extent-dims=use-rank-reducing-slices`."""


class FoldTensorEmptyPatternsOp(PatternSet, name="transform.apply_patterns.tensor.fold_tensor_empty"):
    """A slice, a reshape or a concatenation of empty tensors is an empty tensor."""

    fold_single_use_only: Property[bool] = field(default=False)


class FoldTensorSubsetPatternsOp(PatternSet, name="transform.apply_patterns.tensor.fold_tensor_subset_ops"):
    """Those of `--fold-tensor-subset-ops`."""


class FoldIntoTransfersPatternsOp(
    PatternSet, name="transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers"
):
    """Transfers work on a whole tensor instead of on a slice of it."""


class LowerMaskedTransfersPatternsOp(PatternSet, name="transform.apply_patterns.vector.lower_masked_transfers"):
    """A transfer or a gather takes the mask of its `vector.mask` as an operand."""


class ReductionToContractPatternsOp(PatternSet, name="transform.apply_patterns.vector.reduction_to_contract"):
    """A sum of products becomes a `vector.contract`, which takes in the transposes and broadcasts before it."""


class TransferPermutationPatternsOp(PatternSet, name="transform.apply_patterns.vector.transfer_permutation_patterns"):
    """A transfer moves its elements in the order of the memory; a transpose or a broadcast does the rest."""


class PassOptions(Directive):
    """`{"tile-sizes" = [4, %h]}`. In the dictionary, `#transform.param_operand` stands for a handle."""

    is_spaced = True
    grammar = '"{" commas{((STRING | WORD) "=" (VALUE | ATTRIBUTE))} "}"'

    def parse(self, draft: Draft, parsed: Any) -> None:
        uses = [value for _, value in parsed if isinstance(value, Use)]
        options = {name: ParamOperandAttr(uses.index(value)) if value in uses else value for name, value in parsed}
        draft.set(options=ir.NO_ATTRIBUTES.updated(options))
        draft.operands["dynamic_options"] = uses

    def print(self, op: ApplyRegisteredPassOp, out: Writer) -> None:
        def text(value: ir.Attribute) -> str:
            return out.name(op.dynamic_options[value.index]) if isinstance(value, ParamOperandAttr) else out.show(value)

        out.write("{" + ", ".join(f"{ir.StringAttr(name)} = {text(value)}" for name, value in op.options.items) + "}")


class ParamOperandAttr(StructAttr, name="transform.param_operand"):
    """Among the options of a pass: the value of this handle."""

    index: int


class ApplyRegisteredPassOp(Replacement, name="transform.apply_registered_pass"):
    """Run a pass, by the name of its flag, on each target."""

    pass_name: Property[str]
    options: Property[ir.DictionaryAttr] = field(default=ir.NO_ATTRIBUTES)
    dynamic_options: Operands[Type] = field(default=())
    syntax = (
        f"$pass_name (`with` `options` `=` custom<PassOptions>($options, $dynamic_options)^)? `to` $target {SIGNATURE}"
    )
    edits = False  # The pass is a stage of its own.


class ForallToForOp(Replacement, name="transform.loop.forall_to_for"):
    """Rewrite an `scf.forall` as nested `scf.for`s, and give each of them."""

    result_count = None


class ForallToParallelOp(Replacement, name="transform.loop.forall_to_parallel"):
    """Rewrite an `scf.forall` on buffers as an `scf.parallel`."""


class HoistLoopInvariantSubsetsOp(Edit, name="transform.loop.hoist_loop_invariant_subsets"):
    """Let each loop carry the slices and vectors that its steps read and write back."""

    syntax = f"$target {TARGET_TYPE}"


class LoopPeelOp(Replacement, name="transform.loop.peel"):
    """Split the partial last step, or the first, off an `scf.for`. Gives the main loop and the other."""

    peel_front: Property[bool] = field(default=False)
    fail_if_already_divisible: Property[bool] = field(default=False)
    result_count = 2


class LoopUnrollOp(Edit, name="transform.loop.unroll"):
    """Let each step of an `scf.for` do the work of `factor` steps."""

    factor: Property[int]
    syntax = f"$target {TARGET_TYPE}"
    consumes = True


class EliminateEmptyTensorsOp(Edit, name="transform.bufferization.eliminate_empty_tensors"):
    """Run `--eliminate-empty-tensors` inside each target."""

    syntax = f"$target {TARGET_TYPE}"


Layouts = Annotated[str, Keywords("InferLayoutMap IdentityLayoutMap FullyDynamicLayoutMap", ir.i32)]


class OneShotBufferizeOp(Replacement, name="transform.bufferization.one_shot_bufferize"):
    """Run `--one-shot-bufferize` on each target."""

    function_boundary_type_conversion: Property[Layouts | None] = field(default=None)
    allow_return_allocs_from_loops: Property[bool] = field(default=False)
    allow_unknown_ops: Property[bool] = field(default=False)
    bufferize_function_boundaries: Property[bool] = field(default=False)
    test_analysis_only: Property[bool] = field(default=False)
    syntax = f"(`layout` `{{` $function_boundary_type_conversion^ `}}`)? $target {SIGNATURE}"


class MapForallToBlocksOp(Replacement, name="transform.gpu.map_forall_to_blocks"):
    """Let the blocks of a `gpu.launch` take the steps of the outermost `scf.forall`."""

    grid_dims: Property[I64Array] = field(default=(), stored=False)
    generate_gpu_launch: Property[Flag] = field(default=False)
    syntax = f"$target (`generate_gpu_launch` $generate_gpu_launch^)? (`grid_dims` `=` $grid_dims^)? {SIGNATURE}"


class MapNestedForallToThreadsOp(Replacement, name="transform.gpu.map_nested_forall_to_threads"):
    """Let the threads of a `gpu.launch` take the steps of each `scf.forall` inside it."""

    block_dims: Property[I64Array]
    sync_after_distribute: Property[bool] = field(default=True)
    warp_size: Property[int] = field(default=32)
    syntax = f"""$target `block_dims` `=` $block_dims (`sync_after_distribute` `=` $sync_after_distribute^)?
        (`warp_size` `=` $warp_size^)? {SIGNATURE}"""
