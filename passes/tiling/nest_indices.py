"""Turns the offsets and extents of a `TilePlan` into values, as its loops are built."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.sizes import origin_of_size
from pyopt.decl import Size
from pyopt.dialects import linalg
from pyopt.dialects.affine import build as indices
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.memref import build as buffers
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, Constant, Dim, Symbol
from pyopt.index.simplify import linear_form
from pyopt.ir import MemRefType, Operation, Value
from pyopt.passes.tiling.plan import Box, TilePlan
from pyopt.rewrite import Rewriter


class SliceOperands(NamedTuple):
    """A box as the operands of a slice."""

    offsets: tuple[Size, ...]
    sizes: tuple[Size, ...]


class NestIndices:
    """Emits each index of a plan once. Only code that the first use dominates may ask for it again."""

    def __init__(self, plan: TilePlan, rewriter: Rewriter) -> None:
        self.plan, self.rewriter = plan, rewriter
        self.outermost: Operation = plan.root.op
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
                self._sizes[origin] = (buffers.size if is_buffer else tensors.size)(self.rewriter, value, dim)
        return self._sizes[origin]

    def enter(self, level: int, iv: Value, bound: Size) -> None:
        """Call at the top of a loop's body."""
        if level == 0:
            self.outermost = iv.block.parent_op or self.outermost
        self.known[Dim(level)] = iv
        loop = self.plan.loops[level]
        if loop.tile_extent is None:
            self.known[Symbol(level)] = indices.minimum(self.rewriter, [loop.step, Dim(1) - Dim(0)], [iv, bound])

    def _compacted(self, expr: AffineExpr) -> tuple[AffineExpr, list[Size]]:
        """The same sum over just the values that it needs."""
        form = linear_form(expr)
        for term in form.terms:
            if isinstance(term, Symbol) and term not in self.known:
                self.known[term] = self.size(*self.plan.dynamic_sizes[term.position - len(self.plan.loops)])
        total = sum((Dim(at) * factor for at, factor in enumerate(form.terms.values())), Constant(form.constant))
        return total, [self.known[term] for term in form.terms]

    def offset(self, expr: AffineExpr) -> Size:
        if expr not in self.known:
            self.known[expr] = indices.apply(self.rewriter, *self._compacted(expr))
        return self.known[expr]

    def extent(self, expr: AffineExpr) -> Size:
        """A number exactly if the plan says so, which keeps the types of producers and users in step."""
        if isinstance(expr, Constant):
            return expr.value
        if expr not in self._extents:
            if self.plan.may_be_negative(expr):
                total, values = self._compacted(expr)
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
