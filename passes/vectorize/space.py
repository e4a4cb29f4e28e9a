"""The points of a nest of loops, as the lanes of vectors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import NamedTuple

from pyopt import ir
from pyopt.decl import Size
from pyopt.diagnostics import Decline, Location
from pyopt.dialects import arith, vector
from pyopt.dialects.arith.build import constant, has_zero, index_values
from pyopt.dialects.vector import build as vectors
from pyopt.ir import Block, Builder, Operation, Type, Value, VectorType
from pyopt.ir.core import OpT

Loops = tuple[int, ...]


class Style(NamedTuple):
    """The choices that do not change what the vector code computes."""

    masks: bool = True
    """Whether a transfer of a partial tile gets a mask, rather than leaving its bounds."""
    drop_unit_dims: bool = True
    max_elements: int | None = None


class Varying(NamedTuple):
    """What a scalar is at each point. Dimension i of the vector runs along `loops[i]`; with no loops it is a scalar."""

    value: Value
    loops: Loops = ()

    @property
    def element(self) -> Type:
        return ir.element_type(self.value.type) if self.loops else self.value.type


class _Recorder(Builder):
    def __init__(self, location: Location) -> None:
        super().__init__(Block(), location=location)
        self.built: list[Operation] = []

    def insert(self, op: OpT) -> OpT:
        self.built.append(op)
        return super().insert(op)


@contextmanager
def scratch(op: Operation) -> Iterator[Builder]:
    """A builder for ops that are only to be looked at. They are gone afterwards."""
    builder = _Recorder(op.location)
    try:
        yield builder
    finally:
        for each in reversed(builder.built):
            each.erase()


class Space:
    """Loop i takes `sizes[i]` steps, in `extents[i]` lanes. It is partial if some lanes may be left over.

    A value has a dimension only for each loop that it depends on, so that work for a whole row is done once.
    """

    def __init__(self, builder: Builder, sizes: Sequence[Size], extents: Sequence[int], style: Style) -> None:
        self.builder, self.sizes, self.extents, self.style = builder, sizes, extents, style
        self.partial = frozenset(loop for loop, size in enumerate(sizes) if size != extents[loop])
        self.loops: Loops = tuple(
            loop
            for loop, extent in enumerate(extents)
            if extent > 1 or loop in self.partial or not style.drop_unit_dims
        )
        """Those that become dimensions, in the order that results take."""
        self._masks: dict[Loops, Varying] = {}
        self._spread: dict[tuple[Varying, Loops], Value] = {}

    def prefer(self, first: Iterable[int]) -> None:
        """Let results have these loops first, in this order."""
        self.loops = tuple(dict.fromkeys([*(loop for loop in first if loop in self.loops), *self.loops]))

    def among(self, loops: Iterable[int]) -> Loops:
        wanted = set(loops)
        return tuple(loop for loop in self.loops if loop in wanted)

    def shape(self, loops: Iterable[int]) -> tuple[int, ...]:
        return tuple(self.extents[loop] for loop in loops)

    def vector_type(self, shape: Sequence[int], element: Type) -> VectorType:
        if not isinstance(element, ir.IntegerType | ir.IndexType | ir.FloatType):
            raise Decline(f"unsupported: a vector cannot hold {element}")
        type, limit = VectorType(tuple(shape), element), self.style.max_elements
        if limit is not None and prod(shape) > limit:
            raise Decline(f"too large: {type} has more than {limit} elements; tile it first, or see max-elements")
        return type

    def type_along(self, loops: Loops, element: Type) -> Type:
        return self.vector_type(self.shape(loops), element) if loops else element

    def constant(self, number: int | float, element: Type) -> Varying:
        if not has_zero(element):
            raise Decline(f"unsupported: there is no constant of type {element} to pad a vector with")
        return Varying(constant(self.builder, number, element))

    def counter(self, loop: int) -> Varying:
        if loop not in self.loops:
            return self.constant(0, ir.index)
        step = vector.StepOp(result=self.vector_type(self.shape([loop]), ir.index))
        return Varying(self.builder.insert(step).result, (loop,))

    def mask(self, loops: Loops) -> Varying | None:
        """Which lanes along `loops` are points of the nest; None if all are."""
        if self.partial.isdisjoint(loops):
            return None
        if loops not in self._masks:
            self._masks[loops] = Varying(self.box_mask([self.sizes[loop] for loop in loops], self.shape(loops)), loops)
        return self._masks[loops]

    def box_mask(self, bounds: Sequence[Size], shape: Sequence[int]) -> Value:
        mask = vector.CreateMaskOp(bounds=index_values(self.builder, bounds), result=self.vector_type(shape, ir.i1))
        return self.builder.insert(mask).result

    def spread(self, varying: Varying, loops: Loops) -> Value:
        """Transpose and broadcast to `loops`, which include its own."""
        if varying.loops == loops:
            return varying.value
        if (varying, loops) not in self._spread:
            value, own = varying
            if own:
                value = vectors.transpose(self.builder, value, [own.index(loop) for loop in loops if loop in own])
                start = min(map(loops.index, own))
                shape = [self.extents[loop] if loop in own else 1 for loop in loops[start:]]
                value = vectors.shape_cast(self.builder, value, shape)
            type = self.vector_type(self.shape(loops), varying.element)
            self._spread[varying, loops] = vectors.broadcast(self.builder, value, type)
        return self._spread[varying, loops]

    def joined(self, operands: Sequence[Varying]) -> tuple[list[Value], Loops]:
        """The operands along the same loops, and those loops."""
        orders = {each.loops for each in operands if each.loops}
        loops = orders.pop() if len(orders) == 1 else self.among(loop for order in orders for loop in order)
        return [self.spread(each, loops) for each in operands], loops

    def apply(self, make: Callable[..., Operation], *operands: Varying) -> Varying:
        """The result of the elementwise op that `make` builds from the operands."""
        values, loops = self.joined(operands)
        return Varying(self.builder.insert(make(*values)).results[0], loops)

    def select(self, condition: Varying | None, chosen: Varying, otherwise: Varying) -> Varying:
        """No condition is one that always holds."""
        if condition is None:
            return chosen
        return self.apply(
            lambda flag, a, b: arith.SelectOp(condition=flag, true_value=a, false_value=b), condition, chosen, otherwise
        )

    def both(self, first: Varying | None, second: Varying | None) -> Varying | None:
        if first is None or second is None:
            return first or second
        return self.apply(lambda a, b: arith.AndIOp(lhs=a, rhs=b), first, second)
