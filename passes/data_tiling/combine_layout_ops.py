"""`--combine-layout-ops`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from pyopt import ir
from pyopt.decl import FunctionLike, constant_of
from pyopt.dialects import arith, flow, ub
from pyopt.dialects import iree_linalg_ext as ext
from pyopt.dialects.arith.build import has_zero
from pyopt.dialects.iree_linalg_ext.ops import Gather, Scatter
from pyopt.dialects.linalg.build import fill
from pyopt.dialects.tensor.build import ranked
from pyopt.index.affine import AffineExpr, Binary, Constant, Dim, combine
from pyopt.index.relayout import Condition, Relayout, inside
from pyopt.index.simplify import Bounds, bounds_of
from pyopt.ir import Block, Operation, Value
from pyopt.ir.walks import reachable_blocks, reachable_ops
from pyopt.passes.data_tiling.editor import Editor, editing
from pyopt.passes.data_tiling.sizes import DEEPEST_EXPRESSION
from pyopt.passes.data_tiling.surroundings import LooksAround
from pyopt.passes.transforms.relayout import is_relayout, padding_of, relayout_of
from pyopt.pipeline import option
from pyopt.rewrite import Report

_MOST_SHARED_OPS = 32
"""A chain is cut after this many relayouts that have other users, so that the copies stay linear in number."""


class CombineLayoutOps(LooksAround, name="combine-layout-ops"):
    """Turn each chain of relayouts into one map_load or map_store."""

    dispatches_only: bool = option(default=False, help="Leave a function alone if it has no dispatch.")

    def run(self, root: Operation, report: Report) -> None:
        is_older = self.surroundings(root).uses_older_spelling
        load, store = (ext.MapGatherOp, ext.MapScatterOp) if is_older else (ext.MapLoadOp, ext.MapStoreOp)
        with editing(root, report) as editor:
            for scope in self._scopes(root):
                for block in reachable_blocks(scope, skip=(flow.DispatchRegionOp, FunctionLike)):
                    _combine_block(block, editor, load, store)

    def _scopes(self, root: Operation) -> Iterator[Operation]:
        for function in (root, *reachable_ops(root)):
            if isinstance(function, FunctionLike):
                dispatches = [op for op in reachable_ops(function) if isinstance(op, flow.DispatchRegionOp)]
                yield from dispatches if dispatches or self.dispatches_only else [function]


class _Chain(NamedTuple):
    source: Value
    relayout: Relayout
    padding: Value | None


def _combine_block(block: Block, editor: Editor, load: type[Gather], store: type[Scatter]) -> None:
    relayouts = list(filter(is_relayout, block.ops))
    for op in relayouts:
        editor.bypass_dims(op.results[0])
    shared = {op for op in relayouts if len(op.results[0].uses) > 1}
    for op in reversed(relayouts):
        result = op.results[0]
        if result.uses:
            editor.go_before(op)
            chain = _chain_to(op, shared, editor)
            if chain.relayout.is_identity and chain.source.type is result.type:
                editor.replace_uses(result, chain.source)
                editor.report.count("chains cancelled")
            if block.terminator in result.users and _can_store(chain, block):
                stored = _map_store(store, chain, result, editor)
                editor.replace_uses(result, stored, lambda user: user is block.terminator)
                editor.report.count("chains stored")
            if result.uses:
                editor.replace_uses(result, _map_load(load, chain, result, editor))
                editor.report.count("chains loaded")
        editor.erase(op)


def _chain_to(last: Operation, shared: set[Operation], editor: Editor) -> _Chain:
    """The longest chain that ends in `last` and that one op can stand for."""
    parts: list[Relayout] = []
    source, padding, copied = last.results[0], None, 0
    while (op := source.producer) and op.parent is last.parent and is_relayout(op) and copied < _MOST_SHARED_OPS:
        part = relayout_of(op, editor.sizes)
        own = padding_of(op) if part.may_pad else None
        if padding and own and (constant_of(padding) or padding) is not (constant_of(own) or own):
            editor.report.remark(op, "the chain is cut after this op, because a later one pads with another value")
            break
        if padding and not part.source_shape:
            # A padded position must yield an index out of bounds, and a tensor of rank 0 has no index.
            break
        parts.append(part)
        source, padding, copied = op.operands[0], padding or own, copied + (op in shared)
    first, *rest = reversed(parts)
    relayout = first.then(*rest).simplified()
    return _Chain(source, relayout, padding if relayout.may_pad else None)


def _can_store(chain: _Chain, block: Block) -> bool:
    """IREE has no map_store of rank 0."""
    is_computed_here = chain.source.producer is not None and chain.source.block is block
    return is_computed_here and chain.relayout.can_scatter and bool(chain.relayout.source_shape)


class _IndexBody:
    """The region of a map op, with an argument for each dimension of `shape`. Ops go in at the editor's position."""

    def __init__(self, editor: Editor, shape: ir.Shape) -> None:
        self.editor = editor
        self.bounds = [Bounds(0, size and size - 1) for size in shape]
        self.block = Block([ir.index] * len(shape))
        self.position = [Dim(dim) for dim in range(len(shape))]
        self.dims: list[Value] = list(self.block.arguments)
        self.values: dict[AffineExpr, Value] = dict(zip(self.position, self.dims, strict=True))

    def shorten(self, expr: AffineExpr) -> AffineExpr:
        """Chains of reshapes would otherwise give expressions of exponential size."""
        expr = self._simplified(expr)
        divisions = sum(isinstance(term, Binary) and term.operator not in "+*" for term in expr.walk())
        if not expr.dims or (divisions <= 2 and expr.depth <= DEEPEST_EXPRESSION):
            return expr
        self.dims.append(self.value(expr))
        self.bounds.append(Bounds())
        self.values[Dim(len(self.dims) - 1)] = self.dims[-1]
        return Dim(len(self.dims) - 1)

    def _simplified(self, expr: AffineExpr) -> AffineExpr:
        """Without the divisions of numbers that are known to be smaller than the divisor."""
        if not isinstance(expr, Binary) or not expr.dims:
            return expr
        left, right = self._simplified(expr.left), self._simplified(expr.right)
        if expr.operator in ("floordiv", "mod") and isinstance(right, Constant) and not left.symbols:
            lowest, highest = bounds_of(left, self.bounds)
            if lowest is not None and highest is not None and 0 <= lowest <= highest < right.value:
                return left if expr.operator == "mod" else Constant(0)
        return combine(expr.operator, left, right)

    def value(self, expr: AffineExpr) -> Value:
        expr = self._simplified(expr)
        if expr not in self.values:
            sizes = self.editor.sizes
            self.values[expr] = sizes.apply(expr, self.dims) if expr.dims else sizes.value(expr)
        return self.values[expr]

    def all_hold(self, conditions: Sequence[Condition]) -> Value:
        editor = self.editor
        tests = [
            editor.insert(arith.CmpIOp(predicate="slt", lhs=self.value(a), rhs=self.value(b))).result
            for a, b in conditions
        ]
        if not tests:
            return editor.sizes.constant(1, ir.i1)
        return reduce(lambda a, b: editor.insert(arith.AndIOp(lhs=a, rhs=b)).result, tests)


def _padding(chain: _Chain, editor: Editor) -> Value:
    element = ranked(chain.source).type.element
    if chain.padding is not None:
        return editor.sizes.reach(chain.padding)
    return editor.sizes.constant(0, element) if has_zero(element) else editor.insert(ub.PoisonOp(result=element)).result


def _map_load(kind: type[Gather], chain: _Chain, result: Value, editor: Editor) -> Value:
    relayout, type = chain.relayout, ranked(result).type
    body, padding = _IndexBody(editor, type.shape), _padding(chain, editor)
    output = editor.sizes.empty(editor.sizes.shape(result), type)
    op = editor.insert(kind(source=chain.source, output=output, result=type, body=body.block))
    with editor.at_end(body.block):
        found = relayout.source_index(body.position, body.shorten)
        indices = list(map(body.value, found.position))
        implied = inside(found.position, relayout.source_shape)
        if conditions := [each for each in found.conditions if each not in implied]:
            holds, outside = body.all_hold(conditions), editor.sizes.value(-1)
            indices[0] = editor.insert(
                arith.SelectOp(condition=holds, true_value=indices[0], false_value=outside)
            ).result
        editor.insert(ext.YieldOp(values=[*indices, padding]))
    return op.results[0]


def _map_store(kind: type[Scatter], chain: _Chain, result: Value, editor: Editor) -> Value:
    relayout, type = chain.relayout, ranked(result).type
    body = _IndexBody(editor, ranked(chain.source).type.shape)
    output: Value = editor.sizes.empty(editor.sizes.shape(result), type)
    if chain.padding is not None:
        output = fill(editor, _padding(chain, editor), output)
    op = editor.insert(kind(source=chain.source, output=output, result=type, body=body.block))
    with editor.at_end(body.block):
        found = relayout.result_index(body.position, body.shorten)
        indices = list(map(body.value, found.position))
        editor.insert(ext.YieldOp(values=[*indices, body.all_hold(found.conditions)]))
    return op.results[0]
