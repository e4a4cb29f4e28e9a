"""Turns the offsets and extents of a `TilePlan` into values, as its loops are built."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.analysis.sizes import origin_of_size, stated_size
from pyopt.decl import Formula, Size
from pyopt.dialects import linalg
from pyopt.dialects.affine import build as indices
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, Constant, Dim, Symbol
from pyopt.index.simplify import linear_form
from pyopt.ir import MemRefType, Operation, Value
from pyopt.passes.tiling.spans import Box, Minimum, NestSpace
from pyopt.rewrite import Rewriter


class SliceOperands(NamedTuple):
    """A box as the operands of a slice."""

    offsets: tuple[Size, ...]
    sizes: tuple[Size, ...]


class NestIndices:
    """Emits each index of a plan once. Only code that the first use dominates may ask for it again."""

    def __init__(self, space: NestSpace, ops: Sequence[Operation], rewriter: Rewriter) -> None:
        """`ops` are those that the nest replaces, the root first."""
        self.space, self.replaced, self.rewriter = space, set(ops), rewriter
        self.outermost = ops[0]
        """What does not depend on an induction variable goes before this op."""
        self.known: dict[AffineExpr, Size] = {}
        self._extents: dict[AffineExpr, Size] = {}
        self._sizes: dict[object, Size] = {}
        self._constants: dict[int, Value] = {}

    def constant(self, size: Size) -> Value:
        if isinstance(size, int) and size not in self._constants:
            with self.rewriter.before(self.outermost):
                self._constants[size] = index_value(self.rewriter, size)
        return self._constants[size] if isinstance(size, int) else size

    def size(self, value: Value, dim: int) -> Size:
        """A number exactly if the type says so."""
        if (static := linalg.operand_shape(value.type)[dim]) is not None:
            return static
        is_buffer = isinstance(value.type, MemRefType)
        origin = (value, dim) if is_buffer else origin_of_size(value, dim)
        if origin not in self._sizes:
            with self.rewriter.before(self.outermost):
                self._sizes[origin] = (
                    buffers.size(self.rewriter, value, dim) if is_buffer else self._measure(value, dim)
                )
        return self._sizes[origin]

    def _measure(self, tensor: Value, dim: int) -> Size:
        """An op that is being replaced cannot be asked for a size, which is then computed from its operands."""
        origin = origin_of_size(tensor, dim)
        if isinstance(origin, tuple) and origin[0].producer in self.replaced:
            formula = stated_size(*origin)
            if isinstance(formula, Formula):
                terms = [tensors.size(self.rewriter, *at) if isinstance(at, tuple) else at for at in formula.operands]
                return index_value(self.rewriter, indices.apply(self.rewriter, formula.expr, [], terms))
        return tensors.size(self.rewriter, tensor, dim)

    def enter(self, level: int, iv: Value, bound: Size) -> None:
        """Call at the top of a loop's body."""
        if level == 0:
            self.outermost = iv.block.parent_op or self.outermost
        self.known[Dim(level)] = iv
        loop = self.space.loops[level]
        if loop.tile_extent is None:
            self.known[Symbol(level)] = indices.minimum(
                self.rewriter, [Dim(2), Dim(1) - Dim(0)], [iv, bound, loop.step]
            )

    def _compacted(self, *exprs: AffineExpr) -> tuple[list[AffineExpr], list[Size]]:
        """The same expressions over just the values that they need."""
        terms = (term for expr in exprs for term in linear_form(expr).terms)
        leaves = list(dict.fromkeys(leaf for term in terms for leaf in term.walk() if isinstance(leaf, Dim | Symbol)))
        renamed = {leaf: Dim(at) for at, leaf in enumerate(leaves)}
        count = 1 + max((leaf.position for leaf in leaves), default=0)
        dims, symbols = ([renamed.get(kind(at), Constant(0)) for at in range(count)] for kind in (Dim, Symbol))
        return [expr.substitute(dims, symbols) for expr in exprs], list(map(self.offset, leaves))

    def offset(self, expr: AffineExpr) -> Size:
        if expr not in self.known:
            if not isinstance(expr, Symbol):
                (total,), values = self._compacted(expr)
                self.known[expr] = indices.apply(self.rewriter, total, values)
            elif isinstance(meaning := self.space.meaning(expr), Minimum):
                self.known[expr] = indices.minimum(self.rewriter, *self._compacted(*meaning))
            else:
                self.known[expr] = meaning if isinstance(meaning, Value) else self.size(*meaning)
        return self.known[expr]

    def extent(self, expr: AffineExpr) -> Size:
        """A number exactly if the plan says so, which keeps the types of producers and users in step."""
        if isinstance(expr, Constant):
            return expr.value
        if expr not in self._extents:
            if self.space.may_be_negative(expr):
                (total,), values = self._compacted(expr)
                size = indices.maximum(self.rewriter, [total, 0], values)
            else:
                size = self.offset(expr)
            self._extents[expr] = self.constant(size)
        return self._extents[expr]

    def window(self, value: Value, box: Box) -> SliceOperands:
        return SliceOperands(
            tuple([0 if span is None else self.offset(span.offset) for span in box]),
            tuple(
                [self.size(value, dim) if span is None else self.extent(span.extent) for dim, span in enumerate(box)]
            ),
        )
