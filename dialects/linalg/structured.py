"""What every structured op is: a nest of loops, a map from the loops to each operand, and a scalar body."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Self

from pyopt import ir
from pyopt.decl import (
    OUT_OF_BOUNDS,
    DestinationStyle,
    Effect,
    Formula,
    IndexBounds,
    Op,
    Operands,
    Property,
    Result,
    Speculatable,
    Term,
    Terminator,
    by_signature,
    check_same_types,
    field,
    inferred,
)
from pyopt.diagnostics import Invalid
from pyopt.dialects.linalg.attributes import REDUCTION
from pyopt.index.affine import AffineMap, Constant, Dim
from pyopt.ir import Block, IndexType, MemRefType, Operation, Shape, TensorType, Type, Value, types_of


def operand_shape(type: Type) -> Shape:
    """Anything but a tensor or a memref reaches the body whole, as if it had rank 0."""
    return type.shape if isinstance(type, (TensorType, MemRefType)) else ()


def operand_element(type: Type) -> Type:
    return type.element if isinstance(type, (TensorType, MemRefType)) else type


def tensor_types(values: Sequence[Value]) -> list[Type]:
    """The result types of an op that has these inits."""
    return [value.type for value in values if isinstance(value.type, TensorType)]


def check_destinations(inits: Sequence[Type], results: Sequence[Type]) -> None:
    for type in inits:
        if not isinstance(type, TensorType | MemRefType):
            raise Invalid(f"expected each of its outs to be a ranked tensor or memref, but found '{type}'")
    check_same_types("results", results, "tensors in outs", [type for type in inits if isinstance(type, TensorType)])


def buffer_effects(operands: Sequence[Value]) -> Effect:
    for operand in operands:
        if isinstance(operand.type, MemRefType):
            return Effect.READ | Effect.WRITE
    return Effect.NONE


class StructuredOp(DestinationStyle):
    """Its operands are its inputs and then its inits, all tensors or all buffers; an input may also be a scalar.

    At each point of the loops the body takes one element of each operand, and yields one for each init.
    """

    @property
    def inputs(self) -> tuple[Value, ...]:
        return tuple(self.operands[:-1])

    @property
    def inits(self) -> tuple[Value, ...]:
        return (self.operands[-1],)

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        """For each operand, the map from the loops to its indices."""
        raise NotImplementedError

    @property
    def iterator_types(self) -> tuple[str, ...]:
        """For each loop, `PARALLEL` or `REDUCTION`."""
        raise NotImplementedError

    @property
    def body(self) -> Block:
        """Only to be read, unless the op has a region: ops without one share their bodies."""
        raise NotImplementedError

    @property
    def destinations(self) -> Sequence[Value]:
        return self.inits

    @property
    def loop_count(self) -> int:
        return len(self.iterator_types)

    @property
    def is_parallel(self) -> bool:
        return REDUCTION not in self.iterator_types

    @property
    def is_on_tensors(self) -> bool:
        return bool(self.results)

    @property
    def loop_sizes(self) -> Shape:
        """The number of steps of each loop, where any operand has it in its type."""
        return _loop_sizes(self.indexing_maps, types_of(self.operands))

    @property
    def index_ops(self) -> list[IndexOp]:
        """The ops in the body that read this op's loop counters."""
        return [op for op in self.body.ops if isinstance(op, IndexOp)] if self.regions else []

    def dims_of_loop(self, loop: int) -> list[tuple[Value, int]]:
        """Each operand dimension that is indexed by just this loop. There is at least one."""
        pairs = zip(self.operands, self.indexing_maps, strict=True)
        return [(value, dim) for value, map in pairs for dim, each in enumerate(map.dim_positions) if each == loop]

    def reads(self, position: int) -> bool:
        """Whether the body uses the elements of the operand at `position`."""
        return bool(self.body.arguments[position].uses)

    def on_operands(self, inputs: Sequence[Value], inits: Sequence[Value]) -> Self:
        """A copy, in no block yet, that works on other operands of the same ranks and element types."""
        return self.like([*inputs, *inits], tensor_types(inits), [ir.clone_region(region) for region in self.regions])

    def own_effects(self) -> Effect:
        return Effect.NONE if self.results else buffer_effects(self.operands)

    @property
    def destination_positions(self) -> range:
        return range(len(self.inputs), len(self.operands))

    def effects_on(self, position: int) -> Effect:
        read = Effect.READ if self.reads(position) else Effect.NONE
        if position < len(self.inputs):
            return read
        return Effect.WRITE | (read if self._writes_all_of(position) else Effect.READ)

    def _writes_all_of(self, position: int) -> bool:
        map, shape = self.indexing_maps[position], operand_shape(self.operands[position].type)
        return (
            map.is_projected_permutation(allow_zeros=True)
            and all(size == 1 for size, index in zip(shape, map.results, strict=True) if index is Constant(0))
            and all(size for loop, size in enumerate(self.loop_sizes) if loop not in map.used_dims)
        )

    def may_overwrite(self, read: int, written: int) -> bool:
        map = self.indexing_maps[written]
        is_one_to_one = map.is_projected_permutation(allow_zeros=True) and len(map.used_dims) == map.dim_count
        return is_one_to_one and self.indexing_maps[read] is map

    def speculation_hazard(self) -> str | None:
        """An implied body is not among the ops inside, so it counts here."""
        if any(None in operand_shape(operand.type) for operand in self.operands):
            return "could get sizes that disagree"
        if not all(map.is_projected_permutation() for map in self.indexing_maps):
            return OUT_OF_BOUNDS
        implied = () if self.regions else self.body.ops
        return next(filter(None, (op.speculation_hazard() for op in implied if isinstance(op, Op))), None)

    @by_signature
    def verify(self) -> None:
        self.verify_signature()
        _check_loops(self)
        if self.regions:
            elements = [operand_element(value.type) for value in self.operands]
            check_same_types("block arguments", types_of(self.body.arguments), "operand elements", elements)

    def verify_signature(self) -> None:
        """Check the op's own rules, so that it has maps. They may depend only on its properties and types."""


@cache
def _loop_sizes(maps: tuple[AffineMap, ...], types: tuple[Type, ...]) -> Shape:
    sizes: list[int | None] = [None] * (maps[0].dim_count if maps else 0)
    for map, type in zip(maps, types, strict=True):
        for loop, size in zip(map.dim_positions, operand_shape(type), strict=True):
            if loop is not None and sizes[loop] is None:
                sizes[loop] = size
    return tuple(sizes)


def _check_loops(op: StructuredOp) -> None:
    types, maps, loop_count = types_of(op.operands), op.indexing_maps, op.loop_count
    check_destinations(types_of(op.inits), types_of(op.results))
    kinds = {type(each) for each in types}
    if kinds and (TensorType in kinds) == (MemRefType in kinds):
        raise Invalid("expected to have pure tensor or buffer semantics: either tensors or memrefs, and not both")
    if len(maps) != len(types):
        raise Invalid(f"expected {len(types)} indexing maps, one for each operand, but found {len(maps)}")
    first_sizes: dict[int | None, int | None] = {}
    needs_bounds_check = False
    for position, (map, operand_type) in enumerate(zip(maps, types, strict=True)):
        shape = operand_shape(operand_type)
        if map.symbol_count:
            raise Invalid(f"unexpected symbols in indexing map #{position}: {map}")
        if map.dim_count != loop_count:
            raise Invalid(f"expected indexing map #{position} to take the {loop_count} loops, but it is {map}")
        if len(map.results) != len(shape):
            rank = len(map.results)
            raise Invalid(f"expected operand #{position} to have rank {rank}, but its type is '{operand_type}'")
        for loop, size in zip(map.dim_positions, shape, strict=True):
            if first_sizes.setdefault(loop, size) != size or loop is None:
                needs_bounds_check = True
    for loop in range(loop_count):
        if loop not in first_sizes:
            raise Invalid(f"has no size for loop d{loop}: expected it alone as a result of some indexing map")
    if not needs_bounds_check:
        return
    last = [size - 1 for loop in range(loop_count) if (size := first_sizes[loop]) is not None]
    if len(last) == loop_count:
        for position, (map, operand_type) in enumerate(zip(maps, types, strict=True)):
            _check_bounds(position, operand_shape(operand_type), map, last)


def _check_bounds(position: int, shape: Shape, map: AffineMap, last: Sequence[int]) -> None:
    """Like MLIR, look only at the first and the last point of the loops."""
    for dim, (size, index) in enumerate(zip(shape, map.results, strict=True)):
        if not size:
            continue
        try:
            ends = index.evaluate([0] * len(last)), index.evaluate(last)
        except ZeroDivisionError:
            raise Invalid(f"divides by zero in indexing map #{position}: {map}") from None
        if min(ends) < 0:
            raise Invalid(f"expected indices from 0 up, but dimension {dim} of operand #{position} gets {min(ends)}")
        needed, is_exact = max(ends) + 1, isinstance(index, Dim)
        if needed > size or (is_exact and needed != size):
            expected = f"{'' if is_exact else 'at least '}{needed}"
            raise Invalid(f"expected dimension {dim} of operand #{position} to be {expected}, but found {size}")


def _structured_parent(op: ir.Operation) -> StructuredOp:
    if not isinstance(parent := op.parent_op, StructuredOp):
        raise Invalid(f"expected its parent to be a structured linalg op, but found '{parent and parent.name}'")
    return parent


class YieldOp(Terminator, name="linalg.yield"):
    """Give the new element of each init."""

    values: Operands[Type] = field(default=())
    syntax = "($values^ attr-dict `:` type($values)) : (attr-dict)?"

    def verify(self) -> None:
        inits = _structured_parent(self).inits
        if len(inits) == 1 == len(self.operands) and self.operands[0].type is operand_element(inits[0].type):
            return
        elements = [operand_element(init.type) for init in inits]
        check_same_types("yielded values", types_of(self.operands), "elements of outs", elements)


class IndexOp(Speculatable, name="linalg.index"):
    """The counter of loop `dim` of the enclosing structured op."""

    dim: Property[int]
    result: Result[IndexType] = inferred()
    syntax = "$dim attr-dict `:` type($result)"

    def verify(self) -> None:
        if not 0 <= self.dim < (count := _structured_parent(self).loop_count):
            raise Invalid(f"expected one of the {count} loops of the enclosing op, but found {self.dim}")

    def fold(self, constants: Sequence[ir.Attribute | None]) -> ir.Attribute | None:
        return ir.IntegerAttr(0, ir.index) if _structured_parent(self).loop_sizes[self.dim] == 1 else None

    def enclosing_context(self) -> Operation | None:
        return self.parent_op

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        extent = _structured_parent(self).dims_of_loop(self.dim)[0]
        return IndexBounds([0], [Formula(lambda size: size - 1, extent)])
