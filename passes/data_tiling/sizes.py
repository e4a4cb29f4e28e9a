"""The sizes of tensors as expressions, and values for them wherever they are needed.

Sizes are traced back through destinations, relayouts and dispatches. So a size never depends on an op that data
tiling moves or replaces, and two sizes that are computed alike are the same expression.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice

from pyopt import ir
from pyopt.analysis.sizes import measured_by, stated_size
from pyopt.decl import (
    DestinationStyle,
    Dimension,
    Effect,
    Elementwise,
    Formula,
    Op,
    ShapeAware,
    Size,
    Term,
    constant_int,
    effects_of,
)
from pyopt.diagnostics import Decline
from pyopt.dialects import affine, arith, tensor
from pyopt.dialects.arith import build as scalars
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, AffineMap, Binary, Constant, Dim, Symbol, as_expr, combine
from pyopt.index.relayout import Exprs
from pyopt.ir import Builder, Operation, TensorType, Type, Value
from pyopt.passes.transforms.relayout import is_relayout, relayout_of

DEEPEST_EXPRESSION = 10
"""A deeper expression is computed by an op, whose result becomes a variable."""

_Leaf = Value | Dimension


class SizeExpressions:
    """New ops go through `builder`, at its insertion point. Those made earlier are used again where they dominate."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self._leaves: list[_Leaf] = []
        self._symbols: dict[_Leaf, AffineExpr] = {}
        self._known: dict[Value, Exprs] = {}
        """The shape of a tensor, or the one expression of an index."""
        self._made: dict[Hashable, Value] = {}
        self._measurable: dict[AffineExpr, Dimension] = {}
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

    def _learn_results(self, dispatch: ShapeAware) -> None:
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
                measures = (user.results[0] for user in leaf[0].users if measured_by(user) == leaf)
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
        if not isinstance(value.type, TensorType):
            if (term := _stated_index(value)) is None:
                return [self._symbol(value)]
            if isinstance(term, Formula):
                self._made.setdefault(self._expression(term), value)
            return [self._expression(term)]
        if value.producer and _follows_relayout(value):
            pairs = zip(relayout_of(value.producer, self).shape, value.type.shape, strict=True)
            return [expr if size is None else Constant(size) for expr, size in pairs]
        terms = (stated_size(value, dim) for dim in range(value.type.rank))
        return [
            self._symbol((value, dim)) if term is None else self._expression(term) for dim, term in enumerate(terms)
        ]

    def _expression(self, term: Term) -> AffineExpr:
        if isinstance(term, Formula):
            return term.expr.substitute((), list(map(self._expression, term.operands)))
        return self.shape(term[0])[term[1]] if isinstance(term, tuple) else self.extent(term)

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
            if isinstance(measured := _stated_index(wanted), tuple) and not self.is_opaque(*measured):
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


def _stated_index(value: Value) -> Term | None:
    """A constant, a size of a tensor, or an affine formula. Other arithmetic stays as the user wrote it."""
    if (number := constant_int(value)) is not None:
        return number
    if measured := measured_by(value.producer):
        return measured if isinstance(measured[0].type, TensorType) else None
    term = value.producer.bounds_of_index(value) if isinstance(value.producer, Op) else None
    return term if isinstance(term, Formula) and not isinstance(value.producer, Elementwise) else None


def _follows_relayout(value: Value) -> bool:
    """Whether its sizes are best written as those of its relayout, so that they cancel with those of others."""
    is_dynamic = isinstance(value.type, TensorType) and not value.type.is_static
    return is_dynamic and is_relayout(value.producer) and not isinstance(value.producer, DestinationStyle)


def _sizing_dispatch(value: Value) -> ShapeAware | None:
    is_dynamic = isinstance(value.type, TensorType) and not value.type.is_static
    return value.producer if is_dynamic and isinstance(value.producer, ShapeAware) else None


def _origins(value: Value) -> Iterable[Value]:
    """The values whose sizes `_derive` asks for."""
    if value.producer is None:
        return ()
    if _sizing_dispatch(value) or _follows_relayout(value):
        return value.producer.operands
    is_tensor = isinstance(value.type, TensorType)
    dims = range(tensors.ranked(value).type.rank) if is_tensor else ()
    terms = [stated_size(value, dim) for dim in dims] if is_tensor else [_stated_index(value)]
    quantities = (each for term in terms for each in (term.operands if isinstance(term, Formula) else [term]))
    return [each[0] if isinstance(each, tuple) else each for each in quantities if isinstance(each, tuple | Value)]
