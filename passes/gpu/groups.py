"""Finds the linalg ops on tensors that one subgroup can compute together, without memory between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyopt import ir
from pyopt.analysis.flow import captured_values
from pyopt.analysis.sizes import size_key
from pyopt.decl import Elementwise
from pyopt.diagnostics import Decline
from pyopt.dialects import affine, arith, linalg, tensor
from pyopt.dialects.arith.build import has_zero, neutral_of
from pyopt.dialects.linalg.build import has_contraction_body
from pyopt.ir import Block, Operation, Value
from pyopt.passes.gpu.dpas import is_for_dpas
from pyopt.passes.tiling import legality

Axes = tuple[int | None, ...]
"""For each loop of an op or dimension of a tensor, the axis of the group along which it runs. None has one step."""
Reshape = tensor.ExpandShapeOp | tensor.CollapseShapeOp

_MOST_MEMBERS = 48
_MOST_AXES = 10
"""A mapping of an `scf.forall` has no more."""
_SHORTEST_ROW = 8
"""A shorter one would leave most lanes idle."""


class Product(NamedTuple):
    """The axes along which a tile of a product has more than one element."""

    rows: int | None
    columns: int
    depth: int


class Group:
    """Its axes are the loops of its first op. Blocks share out those of the `grid`; each runs all of the others."""

    def __init__(self, first: linalg.StructuredOp, inner: Sequence[int]) -> None:
        self.first, self.inner = first, tuple(inner)
        self.grid = tuple(loop for loop in _written_loops(first) if loop not in inner)
        self.members: dict[Operation, Axes] = {}
        self.dims: dict[Value, Axes] = {}
        """For the result of each member."""
        self._add(first, tuple(None if size == 1 else loop for loop, size in enumerate(first.loop_sizes)))

    @property
    def reduces(self) -> bool:
        return any(isinstance(op, linalg.StructuredOp) and _summed_loops(op) for op in self.members)

    @property
    def outputs(self) -> list[Value]:
        return [value for value in self.dims if any(user not in self.members for user in value.users)]

    def _add(self, op: linalg.StructuredOp, loops: Axes) -> None:
        self.members[op] = loops
        self.dims[op.results[0]] = axes_of_operand(op, -1, loops)

    def take_reshape(self, op: Reshape) -> bool:
        """One that only adds or drops dimensions of size 1."""
        if op.src not in self.dims or not _is_plain(op.result.type):
            return False
        axes, shape = [axis for axis in self.dims[op.src] if axis is not None], op.result.type.shape
        finest = shape if isinstance(op, tensor.ExpandShapeOp) else op.src.type.shape
        if any(sum(finest[dim] != 1 for dim in run) > 1 for run in op.reassociation):
            return False
        if len(axes) != sum(size != 1 for size in shape):
            return False
        self.members[op], self.dims[op.result] = (), tuple(None if size == 1 else axes.pop(0) for size in shape)
        return True

    def take(self, op: linalg.StructuredOp, along: int | None = None) -> bool:
        """An op that runs over the whole grid, and perhaps along that inner axis too, which it may reduce."""
        bound = self._axes_by_operands(op)
        if bound is None or len(self.members) >= _MOST_MEMBERS:
            return False
        loops = [*_written_loops(op), *_summed_loops(op)]
        free = [loop for loop in loops if loop not in bound]
        missing = [axis for axis in (*self.grid, along) if axis is not None and axis not in bound.values()]
        for loop, axis in zip(free, missing, strict=False):
            if self._has_size_of(axis, op, loop):
                bound[loop] = axis
        taken = set(bound.values())
        if len(taken) != len(loops) or not {*self.grid} <= taken <= {*self.grid, along}:
            return False
        if any(bound[loop] != along for loop in _summed_loops(op)):
            return False
        self._add(op, tuple(map(bound.get, range(op.loop_count))))
        return True

    def _axes_by_operands(self, op: linalg.StructuredOp) -> dict[int, int] | None:
        """None unless the op reads each result of the group just where the same lane has computed it."""
        bound: dict[int, int] = {}
        for operand, map in zip(op.operands, op.indexing_maps, strict=True):
            for axis, loop in zip(self.dims.get(operand, ()), map.dim_positions, strict=False):
                if (axis is None) != (loop is None or op.loop_sizes[loop] == 1):
                    return None
                if axis is not None and loop is not None and bound.setdefault(loop, axis) != axis:
                    return None
        return bound

    def _has_size_of(self, axis: int, op: linalg.StructuredOp, loop: int) -> bool:
        if (size := op.loop_sizes[loop]) is not None:
            return size == self.first.loop_sizes[axis]
        return not set(map(size_key, op.dims_of_loop(loop))).isdisjoint(map(size_key, self.first.dims_of_loop(axis)))

    def order(self) -> list[int]:
        """The axes, in the order in which the last member lays them out."""
        last = next(reversed(self.dims.values()))
        return list(dict.fromkeys(axis for axis in (*last, *self.grid, *self.inner) if axis is not None))

    def product(self) -> Product | None:
        """The columns lie along the rows of the result, if they can."""
        op = self.first
        if not self.inner or not has_contraction_body(op):
            return None
        lhs, rhs, _ = (map.used_dims for map in op.indexing_maps)
        free = [axis for axis in reversed(self.order()) if axis in self.grid and axis in lhs ^ rhs]
        depths = [axis for axis in self.inner if axis in lhs & rhs]
        if not free or not depths:
            return None
        return Product(next((axis for axis in free if (axis in lhs) != (free[0] in lhs)), None), free[0], depths[-1])


def axes_of_operand(op: linalg.StructuredOp, position: int, loops: Axes) -> Axes:
    return tuple(None if loop is None else loops[loop] for loop in op.indexing_maps[position].dim_positions)


def _written_loops(op: linalg.StructuredOp) -> list[int]:
    return [loop for loop in op.indexing_maps[-1].dim_positions if loop is not None and op.loop_sizes[loop] != 1]


def _summed_loops(op: linalg.StructuredOp) -> list[int]:
    written = op.indexing_maps[-1].used_dims
    return [loop for loop, size in enumerate(op.loop_sizes) if size != 1 and loop not in written]


def _is_plain(type: ir.Type) -> bool:
    if not isinstance(type, ir.TensorType):
        return isinstance(type, ir.IntegerType | ir.IndexType | ir.FloatType)
    element = type.element
    is_number = isinstance(element, ir.IntegerType | ir.FloatType) and has_zero(element)
    return is_number and element.width in (8, 16, 32, 64) and type.encoding is None and 0 not in type.shape  # type: ignore[attr-defined]


def _fits_lanes(op: Operation) -> bool:
    """Whether it reads boxes of numbers, computes on them one by one, and writes all of its one result."""
    if not isinstance(op, linalg.StructuredOp) or isinstance(op, linalg.FillOp) or len(op.results) != 1:
        return False
    written = zip(op.indexing_maps[-1].dim_positions, linalg.operand_shape(op.inits[0].type), strict=True)
    return (
        op.loop_count <= _MOST_AXES
        and all(map.is_projected_permutation(allow_zeros=True) for map in op.indexing_maps)
        and all(loop is not None or size == 1 for loop, size in written)
        and all(_is_plain(operand.type) for operand in op.operands)
        and all(
            isinstance(inner, Elementwise | arith.ConstantOp | linalg.IndexOp | affine.ApplyOp)
            and all(
                not isinstance(value.type, ir.TensorType) and _is_plain(value.type)
                for value in (*inner.operands, *inner.results)
            )
            for inner in op.body.ops[:-1]
        )
    )


def _runs_along_rows(op: linalg.StructuredOp) -> int | None:
    """Its one loop that lanes can share: the last of an elementwise op, or a reduction along the rows of an input."""
    summed = _summed_loops(op)
    along = next(reversed(summed or _written_loops(op)), None)
    if along is None or summed[1:] or (op.loop_sizes[along] or _SHORTEST_ROW) < _SHORTEST_ROW:
        return None
    if not summed:
        return along
    loops = tuple(None if size == 1 else loop for loop, size in enumerate(op.loop_sizes))
    read = [[axis for axis in axes_of_operand(op, at, loops) if axis is not None] for at in range(len(op.inputs))]
    widest = max(read, key=len, default=[])
    return along if widest[-1:] == [along] and _may_reorder(op, along) else None


def _may_reorder(op: linalg.StructuredOp, loop: int) -> bool:
    try:
        return neutral_of(legality.reorderable_combiners(op, loop)[0]) is not None
    except Decline:
        return False


def products_in(block: Block) -> Iterator[Group]:
    """Each product, with the chain of elementwise ops that alone use it. The caller may replace a group at once."""
    for op in block.ops:
        if op.parent is None or not isinstance(op, linalg.StructuredOp) or not _fits_lanes(op):
            continue
        group = Group(op, _summed_loops(op))
        product = group.product()
        if product is None or (product.rows is None and not is_for_dpas(op) and _runs_along_rows(op) is not None):
            continue
        last: Operation = op
        while len(users := last.results[0].users) == 1 and users[0].parent is block and _join(group, users[0], None):
            last = users[0]
        yield group


def _join(group: Group, op: Operation, along: int | None) -> bool:
    if isinstance(op, Reshape):
        return len(group.members) < _MOST_MEMBERS and group.take_reshape(op)
    if not isinstance(op, linalg.StructuredOp) or not _fits_lanes(op):
        return False
    return all(_may_reorder(op, loop) for loop in _summed_loops(op)) and group.take(op, along)


def rows_in(block: Block) -> Iterator[Group]:
    """Reductions along rows, with the ops around them that work on the same rows, as in a softmax or a norm."""
    group: Group | None = None
    for op in block.ops:
        if op.parent is None or (group and _join(group, op, group.inner[0])):
            continue
        # The kernel will stand where its last member does, so a use by any other op ends the group.
        ends = group is not None and any(value in group.dims for value in captured_values(op))
        along = _runs_along_rows(op) if isinstance(op, linalg.StructuredOp) and _fits_lanes(op) else None
        if along is not None and isinstance(op, linalg.StructuredOp):
            ends = ends or group is None or not group.reduces or bool(_summed_loops(op))
        if ends:
            if group and group.reduces:
                yield group
            group = Group(op, [along]) if along is not None and isinstance(op, linalg.StructuredOp) else None
    if group and group.reduces:
        yield group
