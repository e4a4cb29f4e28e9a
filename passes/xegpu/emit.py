"""Builds the small ops that lane-level code is glued together with."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyopt import ir
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, gpu, vector
from pyopt.dialects.vector.shapes import bit_width, scalar_of
from pyopt.ir import Block, Builder, Operation, Type, Value, VectorType
from pyopt.ir.core import OpT
from pyopt.passes.xegpu.lanes import WHOLE, Axis, Shape, Spread
from pyopt.passes.xegpu.units import shape_of

Table = tuple[int, ...]
"""One number for each lane."""


MOST_UNROLLED_ELEMENTS = 4096
"""Code that treats a fragment element by element is emitted only up to this size, which no register file holds."""


def check_unrolled(count: int) -> None:
    if count > MOST_UNROLLED_ELEMENTS:
        raise Decline(f"unsupported op: it would be unrolled {count} times, and the limit is {MOST_UNROLLED_ELEMENTS}")


class LaneBuilder(Builder):
    """What depends on the lane alone is built once, in `prologue`, which is to run before all the rest."""

    def __init__(self, lanes: int, lane_id: Value | None) -> None:
        super().__init__(Block())
        self.lanes = lanes
        self.prologue = Block()
        self._joined: dict[Value, dict[Shape, Value]] = {}
        """A window that was joined into a vector is used again, instead of being cut out of it."""
        self._lane_id = lane_id
        self._per_lane: dict[tuple[Table, Type], Value] = {}
        self._built: list[Operation] = []
        self._glue: list[Operation] = []

    def insert(self, op: OpT) -> OpT:
        self._built.append(op)
        return super().insert(op)

    def make(self, op: Operation) -> Value:
        """Insert an op that `drop_unused_glue` may erase, and give its first result."""
        self._glue.append(op)
        return self.insert(op).results[0]

    def discard(self) -> None:
        for op in self._built:
            op.set_operands(())

    def drop_unused_glue(self) -> None:
        for op in reversed(self._glue):
            if not any(result.uses for result in op.results):
                op.erase()

    def lane_id(self) -> Value:
        if self._lane_id is None:
            with self.at_end(self.prologue):
                self._lane_id = self.make(self._id_op())
        return self._lane_id

    def _id_op(self) -> Operation:
        return gpu.LaneIdOp()

    def constant(self, number: int, type: ir.IntegerType | ir.IndexType = ir.index) -> Value:
        return self.per_lane((number,) * self.lanes, type)

    def numbers(self, numbers: Sequence[int], type: ir.IntegerType | ir.IndexType = ir.index) -> Value:
        elements = (ir.IntegerAttr(number, type) for number in numbers)
        return self.make(arith.ConstantOp(value=ir.DenseElementsAttr.of(VectorType((len(numbers),), type), elements)))

    def per_lane(self, table: Table, type: ir.IntegerType | ir.IndexType = ir.index) -> Value:
        """The value that is `table[L]` in lane L."""
        if (table, type) not in self._per_lane:
            with self.at_end(self.prologue):
                self._per_lane[table, type] = self._compute(table, type)
        return self._per_lane[table, type]

    def size(self, table: Table) -> int | Value:
        return table[0] if len(set(table)) == 1 else self.per_lane(table)

    def _compute(self, table: Table, type: ir.IntegerType | ir.IndexType) -> Value:
        if len(set(table)) == 1:
            return self.make(arith.ConstantOp(value=ir.IntegerAttr(table[0], type)))
        if type is ir.i1:
            return self._test([lane for lane, holds in enumerate(table) if holds])
        if type is not ir.index:
            return self.make(arith.IndexCastOp(source=self.per_lane(table), result=type))
        rebased = tuple(number - table[0] for number in table)
        if table[0] and _bit_fields(rebased):
            return self.make(arith.AddIOp(lhs=self.per_lane(rebased), rhs=self.constant(table[0])))
        fields = _bit_fields(table)
        if fields is None:
            return self.extract(self.numbers(table), [self.lane_id()])
        total, *others = (self._field(*field) for field in fields)
        for term in others:
            total = self.make(arith.AddIOp(lhs=total, rhs=term))
        return total

    def _field(self, stride: int, count: int, weight: int) -> Value:
        """`lane // stride % count * weight`."""
        if weight != 1:
            digit = self.per_lane(tuple(lane // stride % count for lane in range(self.lanes)))
            return self.make(arith.MulIOp(lhs=digit, rhs=self.constant(weight)))
        return self.digit(stride, count)

    def digit(self, stride: int, count: int, *, wraps: bool = False) -> Value:
        """`lane // stride % count`. With `wraps`, ids may go beyond the number of lanes."""
        value = self.lane_id()
        if stride > 1:
            value = self.make(arith.DivUIOp(lhs=value, rhs=self.constant(stride)))
        if wraps or stride * count < self.lanes:
            value = self.make(arith.RemUIOp(lhs=value, rhs=self.constant(count)))
        return value

    def _test(self, chosen: list[int]) -> Value:
        if len(chosen) == 1:
            return self.compare("eq", self.lane_id(), self.constant(chosen[0]))
        if chosen[-1] == len(chosen) - 1:
            return self.compare("ult", self.lane_id(), self.constant(len(chosen)))
        bits = self.constant(sum(1 << lane for lane in chosen), ir.i32)
        shifted = self.make(arith.ShRUIOp(lhs=bits, rhs=self.per_lane(tuple(range(self.lanes)), ir.i32)))
        return self.make(arith.TruncIOp(source=shifted, result=ir.i1))

    def index(self, size: Size) -> Value:
        return self.constant(size) if isinstance(size, int) else size

    def add(self, one: Size, other: Size) -> Size:
        if isinstance(one, int) and isinstance(other, int):
            return ir.IntegerAttr(one + other).value
        if 0 in (one, other):
            return other if one == 0 else one
        return self.make(arith.AddIOp(lhs=self.index(one), rhs=self.index(other)))

    def multiply(self, one: Size, other: Size) -> Size:
        if isinstance(one, int) and isinstance(other, int):
            return ir.IntegerAttr(one * other).value
        if 0 in (one, other):
            return 0
        if 1 in (one, other):
            return other if one == 1 else one
        return self.make(arith.MulIOp(lhs=self.index(one), rhs=self.index(other)))

    def divide(self, multiple: Size, divisor: int) -> Size:
        if isinstance(multiple, int):
            return multiple // divisor
        return multiple if divisor == 1 else self.make(arith.DivSIOp(lhs=multiple, rhs=self.constant(divisor)))

    def first_element(self, axis: Axis) -> Size:
        """The index of the first element that this lane holds along an axis."""
        return self.size(tuple(axis.element(lane, 0) for lane in range(self.lanes)))

    def element_indices(self, spread: Spread, dim: int, start: Size = 0) -> Value:
        """A 1-D vector: for each position along `dim` of the fragment, `start` plus the index of the element there."""
        axis, size = spread.axes[dim], spread.fragment_shape[dim]
        first = self.add(start, self.first_element(axis))
        if size == 1 and first != 0:
            return self.broadcast(self.index(first), (1,))
        if axis == WHOLE or axis.run == size:
            steps = self.make(vector.StepOp(result=VectorType((size,), ir.index)))
        else:
            check_unrolled(size)
            steps = self.numbers([axis.element(0, at) for at in range(size)])
        return (
            steps if first == 0 else self.make(arith.AddIOp(lhs=self.broadcast(self.index(first), (size,)), rhs=steps))
        )

    def along(self, vectors: Sequence[Value], shape: Shape, join: type[arith.AddIOp | arith.AndIOp]) -> Value:
        """Join 1-D vectors, one for each dimension of `shape`, each repeated along the others."""
        total, *others = (
            self.broadcast(self.reshape(each, (size,) + (1,) * (len(shape) - dim - 1)), shape)
            for dim, (each, size) in enumerate(zip(vectors, shape, strict=True))
        )
        for other in others:
            total = self.make(join(lhs=total, rhs=other))
        return total

    def linear_indices(self, spread: Spread, corner: Sequence[Size], strides: Sequence[Size]) -> Value:
        """Where in memory each element of the fragment lies, if the vector starts at `corner`."""
        terms = []
        for dim, (start, stride, size) in enumerate(zip(corner, strides, spread.fragment_shape, strict=True)):
            terms.append(self.element_indices(spread, dim, start))
            if stride != 1:
                terms[-1] = self.make(arith.MulIOp(lhs=terms[-1], rhs=self.broadcast(self.index(stride), (size,))))
        return self.along(terms, spread.fragment_shape, arith.AddIOp)

    def inside(self, spread: Spread, corner: Sequence[Size], sizes: Sequence[Size], predicate: str = "ult") -> Value:
        """Which elements of the fragment lie within `sizes`, if the vector starts at `corner`. No sizes mean all."""
        shape = spread.fragment_shape
        if not sizes:
            return self.broadcast(self.constant(1, ir.i1), shape)
        tests = [
            self.compare(
                predicate, self.element_indices(spread, dim, start), self.broadcast(self.index(size), (count,))
            )
            for dim, (start, size, count) in enumerate(zip(corner, sizes, shape, strict=True))
        ]
        return self.along(tests, shape, arith.AndIOp)

    def compare(self, predicate: str, lhs: Value, rhs: Value) -> Value:
        return self.make(arith.CmpIOp(predicate=predicate, lhs=lhs, rhs=rhs))

    def select(self, condition: Value, chosen: Value, otherwise: Value) -> Value:
        return self.make(arith.SelectOp(condition=condition, true_value=chosen, false_value=otherwise))

    def shuffle(self, mode: str, scalar: Value, offset: Value) -> Value:
        if scalar.type is ir.index:
            moved = self.shuffle(mode, self.make(arith.IndexCastOp(source=scalar, result=ir.i64)), offset)
            return self.make(arith.IndexCastOp(source=moved, result=ir.index))
        if signless(scalar.type) is not scalar.type:
            return self.bitcast(self.shuffle(mode, self.signless(scalar), offset), scalar.type)
        if not isinstance(scalar.type, ir.IntegerType | ir.FloatType):
            raise Decline(f"unsupported op: a value of type {scalar.type} cannot be sent to another lane")
        width = self.constant(self.lanes, ir.i32)
        return self.make(gpu.ShuffleOp(mode=gpu.ShuffleModeAttr(mode), value=scalar, offset=offset, width=width))

    def read_lane(self, value: Value, lane: Value) -> Value:
        """The scalar or vector that another lane holds. `lane` is an i32."""
        if not isinstance(value.type, VectorType):
            return self.shuffle("idx", value, lane)
        return self.from_scalars(
            [self.shuffle("idx", scalar, lane) for scalar in self.scalars(value)], value.type.shape
        )

    def reshape(self, value: Value, shape: Shape) -> Value:
        if isinstance(value.producer, vector.ShapeCastOp):
            value = value.producer.source
        if shape_of(value) == shape:
            return value
        return self.make(vector.ShapeCastOp(source=value, result=VectorType(shape, scalar_of(value.type))))

    def bitcast(self, value: Value, element: Type) -> Value:
        """The same bits, as a scalar or vector of another element type."""
        if scalar_of(value.type) is element:
            return value
        if not isinstance(value.type, VectorType):
            return self.extract(self.bitcast(self.from_scalars([value], (1,)), element), [0])
        shape, before = value.type.shape, bit_width(value.type.element)
        if before != bit_width(element):
            shape = (*shape[:-1], shape[-1] * before // bit_width(element))
        return self.make(vector.BitCastOp(source=value, result=VectorType(shape, element)))

    def signless(self, value: Value) -> Value:
        return self.bitcast(value, signless(scalar_of(value.type)))

    def flatten(self, value: Value) -> Value:
        return self.reshape(value, (prod(shape_of(value)),))

    def broadcast(self, value: Value, shape: Shape) -> Value:
        type = VectorType(shape, scalar_of(value.type))
        return value if value.type is type else self.make(vector.BroadcastOp(source=value, result=type))

    def transpose(self, value: Value, permutation: Sequence[int]) -> Value:
        before = shape_of(value)
        shape = tuple(before[dim] for dim in permutation)
        moved = [dim for dim in permutation if before[dim] != 1]
        if moved == sorted(moved):
            return self.reshape(value, shape)
        type = VectorType(shape, scalar_of(value.type))
        return self.make(vector.TransposeOp(source=value, permutation=tuple(permutation), result=type))

    def extract(self, value: Value, position: Sequence[int | Value]) -> Value:
        assert isinstance(value.type, VectorType)
        if isinstance(value.producer, vector.FromElementsOp) and value.type.rank == 1 and isinstance(position[0], int):
            return value.producer.elements[position[0]]
        type = vector.extracted_type(value.type, len(position))
        return self.make(vector.ExtractOp(source=value, position=position, result=type))

    def scalars(self, value: Value) -> list[Value]:
        flat = self.flatten(value)
        if isinstance(flat.producer, vector.BroadcastOp) and not isinstance(flat.producer.source.type, VectorType):
            return [flat.producer.source] * shape_of(flat)[0]
        return [self.extract(flat, [at]) for at in range(shape_of(flat)[0])]

    def from_scalars(self, scalars: Sequence[Value], shape: Shape) -> Value:
        flat = self.make(vector.FromElementsOp(elements=scalars, result=VectorType((len(scalars),), scalars[0].type)))
        return self.reshape(flat, shape)

    def window(self, value: Value, offsets: Shape, shape: Shape) -> Value:
        if shape == shape_of(value):
            return value
        if (part := self._joined.get(value, {}).get(offsets)) and shape_of(part) == shape:
            return part
        type, strides = VectorType(shape, scalar_of(value.type)), (1,) * len(shape)
        return self.make(
            vector.ExtractStridedSliceOp(source=value, offsets=offsets, sizes=shape, strides=strides, result=type)
        )

    def join(self, windows: dict[Shape, Value], shape: Shape) -> Value:
        """The vector of `shape` that these windows, by their offsets, cover."""
        first = next(iter(windows.values()))
        if len(windows) == 1:
            return self.reshape(first, shape)
        element = signless(scalar_of(first.type))
        assert isinstance(element, ir.IntegerType | ir.IndexType | ir.FloatType)
        zero = ir.FloatAttr(0, element) if isinstance(element, ir.FloatType) else ir.IntegerAttr(0, element)
        whole = self.make(arith.ConstantOp(value=ir.DenseElementsAttr.of(VectorType(shape, element), [zero])))
        whole = self.bitcast(whole, scalar_of(first.type))
        for offsets, part in windows.items():
            strides = (1,) * len(shape_of(part))
            whole = self.make(vector.InsertStridedSliceOp(value=part, dest=whole, offsets=offsets, strides=strides))
        self._joined[whole] = windows
        return whole


def signless(element: Type) -> Type:
    """`arith` and `gpu.shuffle` take no `si8` or `ui8`."""
    return ir.IntegerType(element.width) if isinstance(element, ir.IntegerType) else element


def _bit_fields(table: Table) -> list[tuple[int, int, int]] | None:
    """Terms `(stride, count, weight)` such that `table[L]` is the sum of `L // stride % count * weight`, if any."""
    fields: list[tuple[int, int, int]] = []
    for bit in (1 << place for place in range(len(table).bit_length() - 1)):
        stride, count, weight = fields[-1] if fields else (0, 0, 0)
        if stride * count == bit and weight * count == table[bit]:
            fields[-1] = stride, 2 * count, weight
        elif table[bit]:
            fields.append((bit, 2, table[bit]))
    sums = (sum(lane // stride % count * weight for stride, count, weight in fields) for lane in range(len(table)))
    return fields if tuple(sums) == table else None
