"""Emits loops, loads and stores in the order in which one would write them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext

from pyopt import ir
from pyopt.decl import Size
from pyopt.dialects import arith, memref, scf
from pyopt.dialects.arith import build as scalars
from pyopt.dialects.linalg.build import copy_body
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.scf import build as loops
from pyopt.ir import Block, Builder, MemRefType, Operation, Value

Point = Sequence[Size]


class ScalarCode:
    """A Python number stands for an index."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.allocations = ExitStack()
        """Leaving it frees them."""

    def sizes(self, buffer: Value) -> list[Size]:
        return buffers.sizes(self.builder, buffer)

    def allocate(self, sizes: Sequence[Size], element: ir.Type) -> Value:
        type = MemRefType(tuple(size if isinstance(size, int) else None for size in sizes), element)
        dynamic = [size for size in sizes if isinstance(size, Value)]
        buffer = self.builder.insert(memref.AllocOp(dynamic_sizes=dynamic, memref=type)).memref
        self.allocations.callback(lambda: self.builder.insert(memref.DeallocOp(memref=buffer)))
        return buffer

    def copy(self, buffer: Value) -> Value:
        copy = self.allocate(self.sizes(buffer), ir.element_type(buffer.type))
        self.builder.insert(memref.CopyOp(source=buffer, target=copy))
        return copy

    @contextmanager
    def nest(self, sizes: Sequence[Size]) -> Iterator[Sequence[Value]]:
        point: list[Value] = []

        def body(counters: Sequence[Value], _: Sequence[Value]) -> Sequence[Value]:
            point.extend(counters)
            return ()

        loops.for_nest(self.builder, [(0, size, 1) for size in sizes], (), body)
        with self.builder.before(point[-1].block.terminator) if point else nullcontext():
            yield point

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        branch = self.builder.insert(scf.IfOp(condition=condition, outputs=(), then_block=Block()))
        with self.builder.at_end(branch.then_block):
            yield
            self.builder.insert(scf.YieldOp())

    def load(self, buffer: Value, point: Point) -> Value:
        indices = scalars.index_values(self.builder, point)
        return self.builder.insert(memref.LoadOp(memref=buffer, indices=indices)).result

    def store(self, element: Value, buffer: Value, point: Point) -> None:
        indices = scalars.index_values(self.builder, point)
        self.builder.insert(memref.StoreOp(value=element, memref=buffer, indices=indices))

    def run(self, op: Operation, *elements: Value) -> Value:
        return copy_body(self.builder, op.regions[0].blocks[0], elements)[0]

    def binary(self, kind: type[arith.IntegerBinaryOp], *operands: Size) -> Value:
        lhs, rhs = scalars.index_values(self.builder, operands)
        return self.builder.insert(kind(lhs=lhs, rhs=rhs)).result

    def compare(self, predicate: str, *operands: Size) -> Value:
        lhs, rhs = scalars.index_values(self.builder, operands)
        return self.builder.insert(arith.CmpIOp(predicate=predicate, lhs=lhs, rhs=rhs)).result

    def select(self, condition: Value, *operands: Size) -> Value:
        chosen, other = scalars.index_values(self.builder, operands)
        return self.builder.insert(arith.SelectOp(condition=condition, true_value=chosen, false_value=other)).result
