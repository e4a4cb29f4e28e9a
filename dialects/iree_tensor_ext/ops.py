"""The tensors of a dispatch, its workload, and hints."""

from __future__ import annotations

from typing import ClassVar

from pyopt.decl import (
    DialectType,
    Effect,
    IndexBounds,
    IndexInt,
    MixedSizes,
    Op,
    Operand,
    Operands,
    Property,
    Pure,
    Result,
    Speculatable,
    Term,
    field,
    inferred,
)
from pyopt.decl.codecs import check_keyword
from pyopt.diagnostics import Invalid
from pyopt.dialects.util.sized import Forwarding, Retyping, check_size_count, sizes_syntax
from pyopt.ir import Formatter, IndexType, TensorType, Type, Value, element_type

_BOX = "`offsets` `=` $offsets `,` `sizes` `=` $sizes `,` `strides` `=` $strides"


class DispatchTensorType(DialectType, name="iree_tensor_ext.dispatch.tensor"):
    """A tensor that a dispatch may load from, store to, or both."""

    access: str
    bound_type: Type
    grammar: ClassVar[str] = '"<" WORD ":" TYPE ">"'

    def verify(self) -> None:
        check_keyword(self.access, ["readonly", "readwrite", "writeonly"])

    def format_body(self, show: Formatter) -> str:
        return f"<{self.access}:{show(self.bound_type)}>"


def _check_access(op: DispatchTensorLoadOp | DispatchTensorStoreOp, tile: TensorType) -> None:
    type = op.binding.type
    check_size_count([type], op.binding_dims, "dispatch tensor")
    if element_type(type.bound_type) is not tile.element:
        raise Invalid(f"requires the same element type, but has '{type.bound_type}' and '{tile}'")
    if not len(op.offsets) == len(op.sizes) == len(op.strides):
        raise Invalid("expected equally many offsets, sizes and strides")


class DispatchTensorLoadOp(Op, name="iree_tensor_ext.dispatch.tensor.load"):
    """Read a slice of a dispatch's tensor. With empty lists, it reads all of it."""

    binding: Operand[DispatchTensorType]
    binding_dims: Operands[IndexType] = field(default=())
    offsets: MixedSizes
    sizes: MixedSizes
    strides: MixedSizes
    result: Result[TensorType]
    syntax = f"$binding `,` {_BOX} attr-dict `:` type($binding) {sizes_syntax('binding_dims')} `->` type($result)"
    effects = Effect.READ

    def verify(self) -> None:
        _check_access(self, self.result.type)

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.sizes[dim] if len(self.sizes) == self.result.type.rank else None


class DispatchTensorStoreOp(Op, name="iree_tensor_ext.dispatch.tensor.store"):
    """Write a slice of a dispatch's tensor. With empty lists, it writes all of it."""

    value: Operand[TensorType]
    binding: Operand[DispatchTensorType]
    binding_dims: Operands[IndexType] = field(default=())
    offsets: MixedSizes
    sizes: MixedSizes
    strides: MixedSizes
    syntax = (
        f"$value `,` $binding `,` {_BOX} attr-dict `:` type($value) `->` type($binding) {sizes_syntax('binding_dims')}"
    )
    effects = Effect.WRITE

    def verify(self) -> None:
        _check_access(self, self.value.type)


class WorkgroupCountFromSliceOp(Pure, name="iree_tensor_ext.dispatch.workgroup_count_from_slice"):
    """Stands for the number of workgroups until the kernel is split among them. So far one does all the work."""

    workload: Operands[IndexType] = field(default=())
    x: Result[IndexType] = inferred(ssa_name="x")
    y: Result[IndexType] = inferred(ssa_name="y")
    z: Result[IndexType] = inferred(ssa_name="z")
    syntax = "`(` $workload `)` attr-dict"


class SplitReductionModifierOp(Pure, name="iree_tensor_ext.dispatch.workgroup_count_split_reduction_modifier"):
    """Stands for a number of workgroups, times the parts of a split reduction once those are shared among them."""

    source_x: Operand[IndexType]
    source_y: Operand[IndexType]
    source_z: Operand[IndexType]
    workload: Operands[IndexType] = field(default=())
    x: Result[IndexType] = inferred(ssa_name="result_x")
    y: Result[IndexType] = inferred(ssa_name="result_y")
    z: Result[IndexType] = inferred(ssa_name="result_z")
    syntax = "`workgroups` `(` $source_x `,` $source_y `,` $source_z `)` `workload` `(` $workload `)` attr-dict"


class WorkloadOrdinalOp(Speculatable, name="iree_tensor_ext.dispatch.workload.ordinal"):
    """Give an index back, and mark it as that entry of the dispatch's workload."""

    operand: Operand[IndexType]
    ordinal: Property[IndexInt]
    result: Result[IndexType] = inferred()
    syntax = "attr-dict $operand `,` $ordinal `:` type($operand)"

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        return self.operand


class ComputeBarrier(Forwarding):
    syntax = f"$source `:` type($source) {sizes_syntax('result_dims')} `->` type($result) attr-dict-with-keyword"


class ComputeBarrierStartOp(ComputeBarrier, name="iree_tensor_ext.compute_barrier.start"):
    """Give a tensor back. Reshapes are not moved up across it."""


class ComputeBarrierEndOp(ComputeBarrier, name="iree_tensor_ext.compute_barrier.end"):
    """Give a tensor back. Reshapes are not moved down across it."""


class BitCastOp(Retyping, name="iree_tensor_ext.bitcast"):
    """The same bits as a tensor of another shape and element type."""
