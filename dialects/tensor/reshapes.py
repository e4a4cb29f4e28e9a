"""Ops that give the same elements, in row-major order, another shape."""

from __future__ import annotations

from typing import Annotated

from pyopt import ir
from pyopt.decl import (
    AnyTensor,
    Constants,
    Constraint,
    DimGroups,
    Folded,
    MixedSizes,
    Operand,
    Property,
    Pure,
    Result,
    Term,
    ViewLike,
    by_signature,
    field,
)
from pyopt.decl.constraints import is_signless_integer
from pyopt.decl.grouping import check_grouping, collapsed_size
from pyopt.decl.slices import static_result_shape
from pyopt.diagnostics import Invalid
from pyopt.dialects.tensor.ops import check_same_element
from pyopt.ir import Attribute, TensorType, Type, Value


def holds_indices(type: Type) -> bool:
    return isinstance(type, TensorType) and (type.element is ir.index or is_signless_integer(type.element))


ShapeTensor = Annotated[
    TensorType,
    Constraint("1D tensor of signless integer or index values", lambda type: holds_indices(type) and type.rank == 1),
]


def _reshaped_constant(constant: Attribute | None, type: Type) -> Attribute | None:
    if isinstance(constant, ir.DenseElementsAttr) and isinstance(type, TensorType) and type.is_static:
        return ir.DenseElementsAttr(type, constant.data)
    return None


class GroupingOp(ViewLike, Pure):
    """Each dimension of `coarse` is a group of adjacent dimensions of `fine`."""

    src: Operand[TensorType]
    reassociation: Property[DimGroups]
    result: Result[TensorType]
    keeps_order = True

    @property
    def coarse(self) -> TensorType:
        raise NotImplementedError

    @property
    def fine(self) -> TensorType:
        raise NotImplementedError

    @property
    def has_one_dynamic_piece_per_group(self) -> bool:
        """Whether the coarse sizes determine the fine ones."""
        shape = self.fine.shape
        if not self.reassociation:
            return None not in shape
        groups = ([shape[dim] for dim in group] for group in self.reassociation)
        return all(None not in sizes or (sizes.count(None) == 1 and 0 not in sizes) for sizes in groups)

    @by_signature
    def verify(self) -> None:
        check_grouping(self.reassociation, coarse=self.coarse, fine=self.fine)

    def fold(self, constants: Constants) -> Folded | None:
        if self.src.type is self.result.type:
            return self.src
        first = self.src.producer
        if isinstance(first, GroupingOp) and first.src.type is self.result.type:
            is_inverse = first.reassociation == self.reassociation and (
                isinstance(first, ExpandShapeOp) or self.has_one_dynamic_piece_per_group
            )
            if is_inverse or (self.result.type.shape.count(None) < 2 and 0 not in self.result.type.shape):
                return first.src
        return _reshaped_constant(constants[0], self.result.type)

    def speculation_hazard(self) -> str | None:
        return None if self.fine.is_static and self.coarse.is_static else "could get sizes that do not fit"


class ExpandShapeOp(GroupingOp, name="tensor.expand_shape"):
    """Split each dimension of `src` into a group of adjacent dimensions."""

    output_shape: MixedSizes = field(default=(), derive=static_result_shape)
    result: Result[TensorType] = field(ssa_name="expanded")
    syntax = "$src $reassociation `output_shape` $output_shape attr-dict `:` type($src) `into` type($result)"

    @property
    def coarse(self) -> TensorType:
        return self.src.type

    @property
    def fine(self) -> TensorType:
        return self.result.type

    @by_signature
    def verify(self) -> None:
        if (found := len(self.output_shape)) != self.fine.rank:
            raise Invalid(f"expected {self.fine.rank} sizes in output_shape for '{self.fine}', but found {found}")
        super().verify()

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return self.output_shape[dim]


class CollapseShapeOp(GroupingOp, name="tensor.collapse_shape"):
    """Merge each group of adjacent dimensions of `src` into one."""

    result: Result[TensorType] = field(ssa_name="collapsed")
    syntax = "$src $reassociation attr-dict `:` type($src) `into` type($result)"

    @property
    def coarse(self) -> TensorType:
        return self.result.type

    @property
    def fine(self) -> TensorType:
        return self.src.type

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return collapsed_size(self.src, self.reassociation[dim])


class ReshapeOp(ViewLike, Pure, name="tensor.reshape"):
    """Give `source` the sizes that the tensor `shape` lists."""

    source: Operand[AnyTensor]
    shape: Operand[ShapeTensor]
    result: Result[AnyTensor] = field(ssa_name="reshape")
    syntax = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"
    keeps_order = True

    @by_signature
    def verify(self) -> None:
        source, result = self.source.type, self.result.type
        check_same_element(source, result)
        if not isinstance(result, TensorType):
            return
        if self.shape.type.shape != (result.rank,):
            raise Invalid(f"expected a shape of {result.rank} sizes for '{result}', but found '{self.shape.type}'")
        counts = {type.element_count if isinstance(type, TensorType) else None for type in (source, result)}
        if len(counts - {None}) > 1:
            raise Invalid(f"expected the same number of elements, but found '{source}' and '{result}'")

    def fold(self, constants: Constants) -> Folded | None:
        type = self.result.type
        if type is self.source.type and isinstance(type, TensorType) and (type.rank <= 1 or type.is_static):
            return self.source
        return _reshaped_constant(constants[0], type)
