"""What the ops of tm_tensor share with their descendants in iree_linalg_ext. They work on tensors or memrefs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt import ir
from pyopt.decl import (
    DestinationStyle,
    Effect,
    I64Array,
    Operands,
    Property,
    Results,
    check_same_types,
    field,
)
from pyopt.decl.control import check_arguments
from pyopt.decl.interfaces import tensors_written
from pyopt.decl.slices import shape_text
from pyopt.diagnostics import Invalid
from pyopt.ir import Block, MemRefType, Shape, TensorType, Type, Value, types_of

RESULTS = "(`->` type($outputs)^)?"
Shaped = TensorType | MemRefType


class InsAndOuts(DestinationStyle):
    """A subclass declares the outs as its further operands."""

    inputs: Operands[Shaped] = field(default=())
    outputs: Results[TensorType] = field(default=(), derive=tensors_written)

    @property
    def inits(self) -> Sequence[Value[Any]]:
        return self.operands[len(self.inputs) :]

    @property
    def destinations(self) -> Sequence[Value]:
        return self.inits

    def own_effects(self) -> Effect:
        return Effect.NONE if self.results else Effect.READ | Effect.WRITE

    def check_operands(self, inputs: Sequence[int], inits: int) -> None:
        """`inputs` lists how many there may be."""
        if len(self.inputs) not in inputs or len(self.inits) != inits:
            raise Invalid(
                f"expected {' or '.join(map(str, inputs))} ins and {inits} outs,"
                f" but has {len(self.inputs)} and {len(self.inits)}"
            )
        if len({isinstance(type, TensorType) for type in types_of(self.operands)}) > 1:
            raise Invalid("expected its operands to be all tensors or all memrefs")
        tensors = [type for type in types_of(self.inits) if isinstance(type, TensorType)]
        check_same_types("results", types_of(self.results), "tensor outs", tensors)


def check_shape(noun: str, value: Value[ir.ShapedType], expected: Shape) -> None:
    if not ir.shapes_compatible(value.type.shape, expected):
        raise Invalid(f"expected {noun} of shape {shape_text(expected)}, but got '{value.type}'")


def check_dimension(dimension: int, type: ir.ShapedType) -> None:
    if not 0 <= dimension < type.rank:
        raise Invalid(f"has dimension {dimension}, which is out of bounds for '{type}'")


def check_body(body: Block, arguments: Sequence[Type], yielded: Type) -> None:
    check_arguments(body, "elements that it is given", arguments)
    check_same_types("yielded values", types_of(body.terminator.operands), "expected value", [yielded])


def _check_combiner(body: Block, operands: Sequence[Value[ir.ShapedType]]) -> None:
    first, *others = (operand.type.element for operand in operands)
    if stranger := next((other for other in others if other is not first), None):
        raise Invalid(f"expected one element type, but has '{first}' and '{stranger}'")
    check_body(body, [first, first], first)


class Scanning(InsAndOuts):
    dimension: Property[int]
    inclusive: Property[bool]

    def verify(self) -> None:
        self.check_operands([1], 2)
        source, dimension = self.inputs[0].type, self.dimension
        check_dimension(dimension, source)
        check_shape("an output", self.inits[0], source.shape)
        check_shape("an accumulator", self.inits[1], source.shape[:dimension] + source.shape[dimension + 1 :])

    def verify_regions(self) -> None:
        _check_combiner(self.regions[0].blocks[0], [*self.inputs, *self.inits])


class Sorting(InsAndOuts):
    """With no ins, it sorts the outs."""

    dimension: Property[int]

    def verify(self) -> None:
        self.check_operands([0, len(self.inits)], len(self.inits) or 1)
        check_dimension(self.dimension, self.inits[0].type)
        for operand in (*self.inputs, *self.inits):
            check_shape("operands", operand, self.inits[0].type.shape)

    def verify_regions(self) -> None:
        check_body(self.regions[0].blocks[0], [init.type.element for init in self.inits for _ in range(2)], ir.i1)


class Scattering(InsAndOuts):
    dimension_map: Property[I64Array]
    unique_indices: Property[bool] = field(default=True)

    @property
    def batch_rank(self) -> int:
        """How many leading dimensions of the updates, and of the indices, choose a slice."""
        return 1

    def verify(self) -> None:
        updates, indices, original = (operand.type for operand in (*self.inputs[:2], *self.inits))
        dims, batch = self.dimension_map, self.batch_rank
        if len(set(dims)) != len(dims) or not all(0 <= dim < original.rank for dim in dims):
            raise Invalid(f"expected 'dimension_map' to name distinct dimensions of '{original}', but got {list(dims)}")
        row = indices.shape[batch:] or (1,)
        if not isinstance(indices.element, ir.IntegerType | ir.IndexType) or row != (len(dims),):
            raise Invalid(f"expected rows of {len(dims)} integers as its indices, but got '{indices}'")
        if not 0 <= batch <= updates.rank or not ir.shapes_compatible(updates.shape[:batch], indices.shape[:batch]):
            raise Invalid(f"expected one slice of '{updates}' for each row of '{indices}'")
        pairs = zip(reversed(updates.shape[batch:]), reversed(original.shape), strict=False)
        is_too_large = any(size > extent for size, extent in pairs if size is not None and extent is not None)
        if is_too_large or not original.rank - len(dims) <= updates.rank - batch <= original.rank:
            raise Invalid(f"the slices of '{updates}' do not fit '{original}'")

    def verify_regions(self) -> None:
        _check_combiner(self.regions[0].blocks[0], [self.inputs[0], self.inits[0]])
