"""The sizes of tensors as expressions, and values for them wherever they are needed.

Sizes are traced back through destinations, relayouts and dispatches. So a size never depends on an op that data
tiling moves or replaces, and two sizes that are computed alike are the same expression.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice

from pyopt import ir
from pyopt.decl import DestinationStyle, Effect, Size, constant_int, effects_of
from pyopt.diagnostics import Decline
from pyopt.dialects import affine, arith, flow, iree_encoding, tensor
from pyopt.dialects.arith import build as scalars
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, AffineMap, Binary, Constant, Dim, Symbol, as_expr, combine
from pyopt.index.relayout import Exprs
from pyopt.ir import Builder, Operation, TensorType, Type, Value
from pyopt.passes.transforms.relayout import is_relayout, relayout_of

DEEPEST_EXPRESSION = 10
"""A deeper expression is computed by an op, whose result becomes a variable."""

_Leaf = Value | tensors.Dimension


class Sizes:
    """New ops go through `builder`, at its insertion point. Those made earlier are used again where they dominate."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self._leaves: list[_Leaf] = []
        self._symbols: dict[_Leaf, AffineExpr] = {}
        self._known: dict[Value, Exprs] = {}
        """The shape of a tensor, or the one expression of an index."""
        self._made: dict[Hashable, Value] = {}
        self._measurable: dict[AffineExpr, tensors.Dimension] = {}
        self.measurements: set[Operation] = set()
        """The `tensor.dim` ops that stand for the expressions given to `declare`."""
        self.scratch: list[Operation] = []
        """Ops that were made only to stand for a deep expression."""

    def shape(self, tensor: Value) -> Exprs:
        pending, entered = [tensor], set()
        while pending:
            value = pending[-1]
            if value in self._known:
                pending.pop()
            elif missing := [each for each in _origins(value) if each not in self._known]:
                if value in entered:  # only unreachable code can have a cycle
                    self._known[value] = self._own_symbols(value)
                entered.add(value)
                pending += missing
            elif dispatch := _sizing_dispatch(value):
                self._learn_results(dispatch)
            else:
                self._known[value] = tuple(self._shortened(expr, value) for expr in self._derive(value))
        return self._known[tensor]

    def extent(self, size: Size) -> AffineExpr:
        return Constant(size) if isinstance(size, int) else self.shape(size)[0]

    def _learn_results(self, dispatch: flow.DispatchRegionOp) -> None:
        """All at once, since finding the sizes of one result takes as long."""
        for result, shape in dispatch.dynamic_shapes().items():
            if isinstance(result.type, TensorType):
                self._known.setdefault(result, tuple(map(self.extent, shape)))

    def assign(self, tensor: Value, shape: Exprs) -> None:
        """Call when the type of a tensor has changed."""
        self._known[tensor] = shape

    def declare(self, expr: AffineExpr, tensor: Value, dim: int) -> None:
        """Say that `expr` is best had by measuring this dimension of a tensor whose layout has changed."""
        self._measurable[expr] = tensors.ranked(tensor), dim
        self._made.pop(expr, None)

    def _symbol(self, leaf: _Leaf) -> AffineExpr:
        if leaf not in self._symbols:
            self._symbols[leaf] = Symbol(len(self._leaves))
            self._leaves.append(leaf)
            if isinstance(leaf, tuple):
                measures = (user.results[0] for user in leaf[0].users if tensors.measured_by(user) == leaf)
                self._made.update((self._symbols[leaf], measure) for measure in islice(measures, 1))
        return self._symbols[leaf]

    def _own_symbols(self, value: Value) -> Exprs:
        if not isinstance(value.type, TensorType):
            return (self._symbol(value),)
        sizes = enumerate(value.type.shape)
        return tuple(
            self._symbol((tensors.ranked(value), dim)) if size is None else Constant(size) for dim, size in sizes
        )

    def _shortened(self, expr: AffineExpr, value: Value) -> AffineExpr:
        if expr.depth <= DEEPEST_EXPRESSION or value.producer is None:
            return expr
        if value.type is ir.index:
            return self._symbol(value)
        # Not through the rewriter: the symbol must outlive an attempt that declines.
        builder, self.builder = self.builder, Builder(value.block, value.producer, value.producer.location)
        computed, self.builder = self.value(expr), builder
        self.scratch += filter(None, [computed.producer])
        return self._symbol(computed)

    def _derive(self, value: Value) -> Sequence[AffineExpr]:
        producer, type = value.producer, value.type
        if not isinstance(type, TensorType):
            if (number := constant_int(value)) is not None:
                return [Constant(number)]
            if measured := tensors.measured_by(producer):
                expr = self.shape(measured[0])[measured[1]]
            elif isinstance(producer, affine.ApplyOp):
                operands, count = list(map(self.extent, producer.operands)), producer.map.dim_count
                expr = producer.map.results[0].substitute(operands[:count], operands[count:])
                self._made.setdefault(expr, value)
            else:
                expr = self._symbol(value)
            return [expr]
        found: Sequence[AffineExpr]
        if type.is_static:
            return list(map(Constant, type.static_shape))
        if (same := _same_shape(value)) is not None:
            found = self.shape(same)
        elif (listed := _listed_sizes(value)) is not None:
            found = list(map(self.extent, listed))
        elif producer and is_relayout(producer):
            found = relayout_of(producer, self).shape
        else:
            found = self._own_symbols(value)
        return [expr if size is None else Constant(size) for expr, size in zip(found, type.shape, strict=True)]

    def value(self, size: AffineExpr | int) -> Value:
        """An index. Declines if it depends on something that cannot be computed at the insertion point."""
        expr = as_expr(size)
        if isinstance(expr, Constant):
            return self.constant(expr.value, ir.index)
        if (made := self._reusable(expr)) is None:
            if measurable := self._measurable.get(expr):
                made = self._measure(*measurable)
                self.measurements.update(filter(None, [made.producer]))
            elif not isinstance(expr, Symbol):
                made = self.apply(expr, ())
            elif isinstance(leaf := self._leaves[expr.position], Value):
                made = self.reach(leaf)
            else:
                made = self._measure(*leaf)
            self._made[expr] = made
        return made

    def _measure(self, source: Value, dim: int) -> Value:
        return self.builder.insert(tensor.DimOp(source=self.reach(source), index=self.value(dim))).result

    def apply(self, expr: AffineExpr, dims: Sequence[Value]) -> Value:
        """One `affine.apply`, of just the dimensions and symbols that appear."""
        used_dims, used_symbols = sorted(expr.dims), sorted(expr.symbols)
        operands = [dims[dim] for dim in used_dims] + [self.value(Symbol(symbol)) for symbol in used_symbols]
        map = AffineMap(len(used_dims), len(used_symbols), (_renumbered(expr, used_dims, used_symbols),))
        return self.builder.insert(affine.ApplyOp(map=map, map_operands=operands)).result

    def constant(self, number: int, type: Type) -> Value:
        made = self._made[number, type] = self._reusable((number, type)) or scalars.constant(self.builder, number, type)
        return made

    def mixed(self, shape: Exprs, type: TensorType) -> list[Size]:
        """A number where the type has one, and elsewhere a value."""
        return [self.value(expr) if size is None else size for expr, size in zip(shape, type.shape, strict=True)]

    def dynamic(self, shape: Exprs, type: Type) -> list[Value]:
        """A value for each `?` of the type."""
        sizes = self.mixed(shape, type) if isinstance(type, TensorType) else ()
        return [size for size in sizes if isinstance(size, Value)]

    def of_results(self, values: Iterable[Value]) -> list[Value]:
        """The `result_dims` of a dispatch that returns these."""
        return [size for value in values for size in self.dynamic(self.shape(value), value.type)]

    def empty(self, shape: Exprs, type: TensorType) -> Value[TensorType]:
        return self.builder.insert(tensor.EmptyOp(dynamic_sizes=self.dynamic(shape, type), result=type)).result

    def reach(self, value: Value) -> Value:
        """`value`, or, if it is not defined at the insertion point, a copy of the scalar ops that compute it."""
        copies: ir.ValueMap = {}
        pending = [value]
        while pending:
            wanted = pending.pop()
            if wanted in copies or self._is_visible(wanted) is not False:
                continue
            producer = wanted.producer
            if (measured := tensors.measured_by(producer)) and not self.is_opaque(*measured):
                copies[wanted] = self.value(self.extent(wanted))
            elif producer is None or not _is_cheap(producer):
                raise Decline(f"it needs a value that {producer.name if producer else 'a region'} gives only later")
            elif missing := [
                each for each in producer.operands if each not in copies and self._is_visible(each) is False
            ]:
                pending += [wanted, *missing]
            else:
                self.builder.clone(producer, copies)
        return copies.get(value, value)

    def _reusable(self, key: Hashable) -> Value | None:
        made = self._made.get(key)
        is_alive = made is not None and made.producer is not None and made.producer.parent is not None
        return made if made is not None and is_alive and self._is_visible(made) else None

    def _is_visible(self, value: Value) -> bool | None:
        """At the insertion point. None if that depends on the branches between the blocks of one region."""
        home, block, anchor = value.block, self.builder.block, self.builder.anchor
        while block is not home:
            if block.parent is home.parent:
                return None
            anchor = block.parent_op
            if anchor is None or anchor.is_isolated or anchor.parent is None:
                return False
            block = anchor.parent
        return value.producer is None or anchor is None or value.producer.is_before(anchor)

    def is_opaque(self, tensor: Value, dim: int) -> bool:
        """Whether only the tensor itself tells this size."""
        return self.shape(tensor)[dim] is self._symbols.get((tensors.ranked(tensor), dim))


def _renumbered(expr: AffineExpr, dims: Sequence[int], symbols: Sequence[int]) -> AffineExpr:
    match expr:
        case Dim(position):
            return Dim(dims.index(position))
        case Symbol(position):
            return Symbol(symbols.index(position))
        case Binary(operator, left, right):
            return combine(operator, _renumbered(left, dims, symbols), _renumbered(right, dims, symbols))
    return expr


def _is_cheap(op: Operation) -> bool:
    """Whether it may be computed a second time, and earlier."""
    is_scalar = not any(isinstance(result.type, TensorType) for result in op.results)
    return (
        not op.regions
        and effects_of(op) is Effect.NONE
        and (is_scalar or isinstance(op, tensor.CastOp | arith.ConstantOp))
    )


def _same_shape(value: Value) -> Value | None:
    producer = value.producer
    if isinstance(producer, iree_encoding.SetEncodingOp):
        return producer.source
    if isinstance(producer, DestinationStyle) and len(producer.destinations) == len(producer.results):
        destination = producer.destinations[value.position]
        return destination if isinstance(destination.type, TensorType) else None
    return None


def _listed_sizes(value: Value) -> Sequence[Size] | None:
    match producer := value.producer:
        case tensor.SizedOp():
            return producer.sizes
        case iree_encoding.UnsetEncodingOp():
            return producer.result_sizes
    return None


def _sizing_dispatch(value: Value) -> flow.DispatchRegionOp | None:
    """The dispatch whose `result_dims` give sizes of this value."""
    is_dynamic = isinstance(value.type, TensorType) and not value.type.is_static
    return value.producer if is_dynamic and isinstance(value.producer, flow.DispatchRegionOp) else None


def _origins(value: Value) -> Iterable[Value]:
    """The values whose sizes `_derive` asks for."""
    producer = value.producer
    if producer is None:
        return ()
    if not isinstance(value.type, TensorType):
        measured = tensors.measured_by(producer)
        return measured[:1] if measured else producer.operands if isinstance(producer, affine.ApplyOp) else ()
    if value.type.is_static:
        return ()
    if dispatch := _sizing_dispatch(value):
        return dispatch.result_dims
    if (same := _same_shape(value)) is not None:
        return (same,)
    if (listed := _listed_sizes(value)) is not None:
        return [size for size in listed if isinstance(size, Value)]
    return producer.operands if is_relayout(producer) else ()
