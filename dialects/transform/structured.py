"""Steps that work on linalg ops."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import Flag, I64Array, I64List, Operand, Operands, OptionalOperand, Property, field
from pyopt.diagnostics import Invalid
from pyopt.dialects.transform.base import (
    SIGNATURE,
    Edit,
    Entry,
    PackedSizeHandles,
    Replacement,
    SizeHandles,
    entries,
)
from pyopt.ir import Type


class TileUsingForOp(Replacement, name="transform.structured.tile_using_for"):
    """Tile with an `scf.for` for each size above 0. Gives the op on one tile, and each loop."""

    dynamic_sizes: Operands[Type] = field(default=())
    static_sizes: Property[I64Array] = field(default=())
    interchange: Property[I64Array] = field(default=(), stored=False)
    scalable_sizes: Property[ir.DenseArrayAttr | None] = field(default=None)
    syntax = f"""$target `tile_sizes` custom<SizeHandles>($dynamic_sizes, $static_sizes, $scalable_sizes)
        (`interchange` `=` $interchange^)? {SIGNATURE}"""
    directives = (SizeHandles,)

    @property
    def sizes(self) -> list[Entry]:
        return entries(self.dynamic_sizes, self.static_sizes, self.scalable_sizes)

    def verify(self) -> None:
        if len(self.results) != 1 + (loops := sum(size != 0 for size, _ in self.sizes)):
            raise Invalid(
                f"expected a result for the tiled op and {loops} for its loops, but found {len(self.results)}"
            )


class TileUsingForallOp(Replacement, name="transform.structured.tile_using_forall"):
    """Tile with one `scf.forall`, by sizes or by numbers of tiles. Gives the op on one tile, and the loop."""

    num_threads: Operands[Type] = field(default=())
    tile_sizes: Operands[Type] = field(default=())
    packed_num_threads: OptionalOperand[Type] = field(default=None)
    packed_tile_sizes: OptionalOperand[Type] = field(default=None)
    static_num_threads: Property[I64Array] = field(default=(), stored=False)
    static_tile_sizes: Property[I64Array] = field(default=(), stored=False)
    mapping: Property[ir.ArrayAttr | None] = field(default=None)
    syntax = f"""$target oilist(
        `num_threads` custom<PackedSizeHandles>($num_threads, $static_num_threads, $packed_num_threads)
        | `tile_sizes` custom<PackedSizeHandles>($tile_sizes, $static_tile_sizes, $packed_tile_sizes))
        (`(` `mapping` `=` $mapping^ `)`)? {SIGNATURE}"""
    directives = (PackedSizeHandles,)
    result_count = 2


class FuseOp(Replacement, name="transform.structured.fuse"):
    """Tile, and compute the operands' tiles inside the loops. Gives the op on one tile, and each loop."""

    tile_sizes: Operands[Type] = field(default=())
    tile_interchange: Operands[Type] = field(default=())
    static_tile_sizes: Property[I64Array] = field(default=(), stored=False)
    static_tile_interchange: Property[I64Array] = field(default=(), stored=False)
    apply_cleanup: Property[Flag] = field(default=False)
    use_forall: Property[Flag] = field(default=False)
    syntax = f"""$target oilist(`tile_sizes` custom<SizeHandles>($tile_sizes, $static_tile_sizes)
        | `interchange` custom<SizeHandles>($tile_interchange, $static_tile_interchange)) {SIGNATURE}"""
    directives = (SizeHandles,)
    result_count = None


class FuseIntoContainingOp(Replacement, name="transform.structured.fuse_into_containing_op"):
    """Compute, inside a loop, just the slices of the target that it takes. Gives the new ops, and the loop."""

    containing_op: Operand[Type]
    syntax = f"$target `into` $containing_op {SIGNATURE}"
    result_count = 2


class TileReductionUsingForOp(Replacement, name="transform.structured.tile_reduction_using_for"):
    """Give each step of a tile a partial result. Gives their fills, the tiled op, their merges and the loop."""

    reduction_dims: Property[I64List] = field(default=())
    tile_sizes: Property[I64List] = field(default=())
    syntax = f"$target (`reduction_dims` `=` $reduction_dims^)? `by` `tile_sizes` `=` $tile_sizes {SIGNATURE}"
    result_count = None


class TileReductionUsingForallOp(Replacement, name="transform.structured.tile_reduction_using_forall"):
    """Give each tile a partial result. Gives their fills, the tiled op, their merges and the loop."""

    reduction_dims: Property[I64List] = field(default=())
    num_threads: Property[I64Array] = field(default=())
    tile_sizes: Property[I64Array] = field(default=())
    mapping: Property[ir.ArrayAttr | None] = field(default=None)
    syntax = f"""$target (`reduction_dims` `=` $reduction_dims^)? `by` (`num_threads` `=` $num_threads^)?
        (`tile_sizes` `=` $tile_sizes^)? (`mapping` `=` $mapping^)? {SIGNATURE}"""
    result_count = None


class SplitReductionOp(Replacement, name="transform.structured.split_reduction"):
    """Reduce `split_factor` parts apart. Gives the empty tensor, its fill, the split op and the merge."""

    split_factor: Property[int] = field(default=0)
    insert_split_dimension: Property[int] = field(default=0)
    inner_parallel: Property[Flag] = field(default=False)
    use_scaling_algorithm: Property[Flag] = field(default=False)
    use_alloc: Property[Flag] = field(default=False)
    result_count = 4


class GeneralizeOp(Replacement, name="transform.structured.generalize"):
    """Rewrite a named op as a `linalg.generic`."""


class SpecializeOp(Replacement, name="transform.structured.specialize"):
    """Rewrite a `linalg.generic` as a named op."""


class InterchangeOp(Replacement, name="transform.structured.interchange"):
    """Reorder the loops of a `linalg.generic`."""

    iterator_interchange: Property[I64Array] = field(default=(), stored=False)
    syntax = f"$target (`iterator_interchange` `=` $iterator_interchange^)? {SIGNATURE}"


class PackOp(Replacement, name="transform.structured.pack"):
    """Let an op work on packed operands, with an inner loop for each size above 0."""

    packed_sizes: Operands[Type] = field(default=())
    static_packed_sizes: Property[I64Array] = field(default=())
    syntax = f"$target `packed_sizes` `=` custom<SizeHandles>($packed_sizes, $static_packed_sizes) {SIGNATURE}"
    directives = (SizeHandles,)


class PadOp(Replacement, name="transform.structured.pad"):
    """Pad the operands along some loops. Gives the padded op, the pads, and the copies back."""

    padding_values: Property[ir.ArrayAttr] = field(default=ir.ArrayAttr(()))
    padding_dimensions: Property[I64List] = field(default=())
    pad_to_multiple_of: Operands[Type] = field(default=())
    static_pad_to_multiple_of: Property[I64Array] = field(default=(), stored=False)
    nofold_flags: Property[I64List] = field(default=())
    copy_back_op: Property[str] = field(default="bufferization.materialize_in_destination")
    use_prescribed_tensor_shapes: Property[Flag] = field(default=False)
    syntax = f"""$target (`pad_to_multiple_of` custom<SizeHandles>($pad_to_multiple_of, $static_pad_to_multiple_of)^)?
        (`use_prescribed_tensor_shapes` $use_prescribed_tensor_shapes^)? {SIGNATURE}"""
    directives = (SizeHandles,)
    result_count = 3


class LowerPackOp(Replacement, name="transform.structured.lower_pack"):
    """Rewrite a pack as a pad, an expansion and a transpose, and give those."""

    like_pad: Property[bool] = field(default=True, name="lowerPadLikeWithInsertSlice")
    result_count = 3


class LowerUnPackOp(Replacement, name="transform.structured.lower_unpack"):
    """Rewrite an unpack as an empty tensor, a transpose, a collapse and a slice, and give those."""

    like_unpad: Property[bool] = field(default=True, name="lowerUnpadLikeWithExtractSlice")
    result_count = None


class DecomposeInterfaceOp(Replacement, name="transform.structured.decompose_interface"):
    """Rewrite a softmax as four generics."""


class ConvertConv2DToImg2ColOp(Replacement, name="transform.structured.convert_conv2d_to_img2col"):
    """Rewrite a convolution as a product with the columns of its windows. Gives the copy, and the last op."""

    result_count = 2


class VectorizeOp(Edit, name="transform.structured.vectorize"):
    """Rewrite each target as vector ops. The sizes are a promise that no loop is longer."""

    vector_sizes: Operands[Type] = field(default=())
    static_vector_sizes: Property[I64Array] = field(default=(), stored=False)
    scalable_sizes: Property[ir.DenseArrayAttr | None] = field(default=None)
    syntax = """$target oilist(`vector_sizes` custom<SizeHandles>($vector_sizes, $static_vector_sizes, $scalable_sizes))
        attr-dict `:` type($target) (`,` type($vector_sizes)^)?"""
    directives = (SizeHandles,)
    consumes = True


class VectorizeChildrenAndApplyPatternsOp(
    Replacement, name="transform.structured.vectorize_children_and_apply_patterns"
):
    """Vectorize the ops of static size inside each target, and clean up."""

    vectorize_padding: Property[Flag] = field(default=False)


class HoistRedundantVectorTransfersOp(Replacement, name="transform.structured.hoist_redundant_vector_transfers"):
    """Keep in a vector what each step of a loop reads from a buffer and writes back."""

    verify_non_zero_trip: Property[Flag] = field(default=False)
