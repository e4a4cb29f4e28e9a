"""A block as edges: each runs from the op that makes a tensor, through any reshapes, to one use."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from fractions import Fraction
from math import gcd, prod
from typing import NamedTuple

from pyopt.analysis.extents import Extent, Extents, Multiple, Ratios, pieces_of
from pyopt.analysis.sizes import measured_by
from pyopt.diagnostics import Location
from pyopt.dialects import linalg, tensor
from pyopt.dialects.tensor.build import Tensor, ranked
from pyopt.ir import Block, Operation, TensorType, Value
from pyopt.passes.bubble_expand_shape.loops import DimLoops, Loops, is_plain, loops_of
from pyopt.rewrite import Report
from pyopt.union_find import Member


class Loop(Member):
    """A loop of one op. Loops that must be split alike have one `leader`, which holds their cuts."""

    def __init__(self, extent: Extent) -> None:
        super().__init__()
        self.extent = extent
        self.cuts: list[Extent] = []
        self.grain: int | None = None
        """Along the joined dimension of a concat: a number that divides each input, and that each cut must divide."""

    @property
    def pieces(self) -> Extents:
        return pieces_of(self.extent, self.leader.cuts)


class End(NamedTuple):
    """A tensor as one op sees it."""

    op: Operation | None
    """None where no op could change the shape: a block argument, or a use inside a region."""
    extents: Extents
    loops: tuple[Loop | None, ...]

    @property
    def pieces(self) -> list[Extents]:
        """What each dimension is split into."""
        return [loop.pieces if loop else (extent,) for extent, loop in zip(self.extents, self.loops, strict=True)]

    @property
    def new_extents(self) -> Extents:
        return tuple([piece for pieces in self.pieces for piece in pieces]) if any(self.loops) else self.extents


class View(NamedTuple):
    """A tensor as a reshaped `root`."""

    root: Tensor
    reshape_count: int
    scales: tuple[Fraction, ...]
    """Each dynamic size, in order, over that of the root."""


class Edge(NamedTuple):
    user: Operation
    position: int
    view: View
    source: End | None
    """None if the root is a blank."""
    use: End


class Remarks:
    """Says why a reshape stays, once for each place and reason. The details after a colon do not count."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._made: set[tuple[Location, str]] = set()

    def add(self, op: Operation, reason: str) -> None:
        if (key := (op.location, reason.partition(":")[0])) not in self._made:
            self._made.add(key)
            self._report.remark(op, f"reshape not moved: {reason}")


class Graph:
    def __init__(self, block: Block, remarks: Remarks, *, split_reductions: bool) -> None:
        self.block = block
        self.ops = block.ops
        self.views: dict[Value, View] = {}
        """For the result of each reshape that is followed."""
        self.blanks: set[Value] = set()
        """Empty and filled tensors, which can be made anew in any shape."""
        self.loops: dict[Operation, dict[int, Loop]] = {}
        """For each op that may be split."""
        self.refusals: dict[Operation, str] = {}
        """For each op that may not, the reason, if it is worth a remark."""
        self.edges: dict[Operation, list[Edge]] = {}
        """By the op of this block that holds the use. A use in another block counts as the terminator's."""
        self.remark = remarks.add
        self._dims: dict[Operation, Loops] = {}
        self._sources: dict[Value, End] = {}

        for op in self.ops:
            if isinstance(loops := loops_of(op), Loops):
                self._dims[op] = loops
            elif loops:
                self.refusals[op] = loops
        self._extents = self._follow_reshapes()
        uses = self._uses()
        self._decide_on_reductions(uses, split_reductions)
        self.loops = {op: {} for op in self._dims if op not in self.refusals}
        for op in self.ops:
            self.edges[op] = [self._edge(op, user, position) for user, position in uses[op]]
            if isinstance(op, tensor.ConcatOp) and op in self.loops:
                self._join_pieces(op)

    def view(self, value: Value) -> View:
        root = ranked(value)
        return self.views.get(value) or View(root, 0, (Fraction(1),) * root.type.shape.count(None))

    def source(self, root: Value) -> End:
        if root not in self._sources:
            op = root.producer if root.producer is not None and root.producer.parent is self.block else None
            dims = self._dims[op].results[root.position] if op in self.loops and op is not None else None
            self._sources[root] = self._end(op, root, dims)
        return self._sources[root]

    def _follow_reshapes(self) -> dict[Hashable, Multiple | None]:
        """Fill in `views` and `blanks`, and return the extents of the dynamic sizes."""
        reshapes = [op for op in self.ops if isinstance(op, tensor.GroupingOp) and is_plain(op.fine)]
        followed = {op for op in reshapes if is_plain(op.coarse) and op.has_one_dynamic_piece_per_group}
        extents = self._trace(followed)
        if None in extents.values():
            followed = {op for op in followed if all(extents.get(key, 0) is not None for key in _dynamic(op.result))}
            extents = self._trace(followed)
        for op in reshapes:
            if op not in followed and is_plain(op.coarse):
                is_ambiguous = not op.has_one_dynamic_piece_per_group
                detail = "the expanded type has more of them" if is_ambiguous else "their ratios contradict each other"
                self.remark(op, f"dynamic sizes: {detail}")
        return extents

    def _trace(self, followed: set[tensor.GroupingOp]) -> dict[Hashable, Multiple | None]:
        self.views, self.blanks, ratios = {}, set(), Ratios()
        for op in self.ops:
            if isinstance(op, tensor.GroupingOp) and op in followed:
                before, steps = self.view(op.src), _scales(op)
                scales = tuple(scale * step for scale, step in zip(before.scales, steps, strict=True))
                self.views[op.result] = View(before.root, before.reshape_count + 1, scales)
                if before.root not in self.blanks:
                    for equation in zip(_dynamic(op.result), _dynamic(op.src), steps, strict=True):
                        ratios.relate(*equation)
            elif isinstance(op, tensor.EmptyOp) or (isinstance(op, linalg.FillOp) and self._is_blank(op.operands[1])):
                self.blanks.add(op.results[0])
            elif loops := self._dims.get(op):
                values = (*op.operands[: len(loops.operands)], *op.results)
                for value, dims in zip(values, (*loops.operands, *loops.results), strict=True):
                    for key in _dynamic(value):
                        if dims[key[1]] is not None and not self._is_blank(value):
                            ratios.relate(key, (op, dims[key[1]]))
        return ratios.solve()

    def _is_blank(self, value: Value) -> bool:
        return (self.views[value].root if value in self.views else value) in self.blanks

    def _is_edge(self, user: Operation) -> bool:
        return not (user.results and user.results[0] in self.views) and measured_by(user) is None

    def _uses(self) -> dict[Operation, list[tuple[Operation, int]]]:
        uses: dict[Operation, list[tuple[Operation, int]]] = defaultdict(list)
        for op in self.ops:
            if self._is_edge(op):
                own = [(op, at) for at, operand in enumerate(op.operands) if isinstance(operand.type, TensorType)]
                uses[op][:0] = own
            for result in op.results:
                for user, position in result.uses if isinstance(result.type, TensorType) else ():
                    if user.parent is not self.block and self._is_edge(user):
                        uses[self.block.ancestor_of(user) or self.block.terminator].append((user, position))
        return uses

    def _decide_on_reductions(self, uses: dict[Operation, list[tuple[Operation, int]]], may_split: bool) -> None:
        values = (user.operands[position] for held in uses.values() for user, position in held)
        leaving = Counter(self.view(value).root.producer for value in values)
        for op in self.ops:
            if isinstance(op, linalg.GenericOp) and not op.is_parallel:
                if leaving[op] > 1:
                    self.refusals[op] = "reduction with several uses"
                elif not may_split:
                    self.refusals[op] = "reduction: see the option enable-reshape-movement-across-reductions"

    def _join_pieces(self, op: tensor.ConcatOp) -> None:
        """Along the joined dimension, each input has a loop of its own. They take the same cuts as the result's."""
        ends = [self.source(op.result), *(edge.use for edge in self.edges[op])]
        loops = [loop for end in ends if (loop := end.loops[op.dim])]
        grain = gcd(*(loop.extent if isinstance(loop.extent, int) else loop.extent.factor for loop in loops))
        for loop in loops:
            loop.grain = grain
            loops[0].join(loop)

    def _edge(self, holder: Operation, user: Operation, position: int) -> Edge:
        value = user.operands[position]
        view = self.view(value)
        dims = self._dims[user].operands[position] if user in self.loops else None
        source = None if view.root in self.blanks else self.source(view.root)
        return Edge(user, position, view, source, self._end(user if user is holder else None, value, dims))

    def _end(self, op: Operation | None, value: Value, dims: DimLoops | None) -> End:
        extents: list[Extent] = []
        loops: list[Loop | None] = []
        for dim, static in enumerate(ranked(value).type.shape):
            number = None if dims is None else dims[dim]
            key = (value, dim) if number is None else (op, number)
            size = (self._extents.get(key) or Multiple()) if static is None else static
            extents.append(size)
            loops.append(None if op is None or number is None else self.loops[op].setdefault(number, Loop(size)))
        return End(op, tuple(extents), tuple(loops))


def _dynamic(value: Value) -> Iterator[tuple[Value, int]]:
    return ((value, dim) for dim, size in enumerate(linalg.operand_shape(value.type)) if size is None)


def _scales(op: tensor.GroupingOp) -> list[Fraction]:
    """Each dynamic size of the result over that of the source."""
    groups = ([op.fine.shape[dim] for dim in group] for group in op.reassociation)
    factors = [Fraction(prod(filter(None, sizes))) for sizes in groups if None in sizes]
    return factors if isinstance(op, tensor.CollapseShapeOp) else [1 / factor for factor in factors]
