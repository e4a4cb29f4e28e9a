"""Finds the linalg ops on tensors that one subgroup can compute together, without memory between them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeGuard

from pyopt import ir
from pyopt.analysis.flow import captured_values
from pyopt.analysis.sizes import size_key
from pyopt.decl import Elementwise
from pyopt.diagnostics import Decline
from pyopt.dialects import affine, arith, linalg, math, tensor
from pyopt.dialects.arith.build import has_zero, neutral_of
from pyopt.dialects.linalg.build import has_contraction_body
from pyopt.ir import Block, Operation, Value
from pyopt.passes.gpu.dpas import is_for_dpas
from pyopt.passes.tiling import legality
from pyopt.passes.xegpu.hardware import Chip, is_addressable

Axes = tuple[int | None, ...]
"""For each loop of an op or dimension of a tensor, the axis of the group along which it runs. None has one step."""
Reshape = tensor.ExpandShapeOp | tensor.CollapseShapeOp

_MOST_MEMBERS = 48
_MOST_AXES = 10
"""A mapping of an `scf.forall` has no more."""
_SHORTEST_ROW = 8
"""A shorter one would leave most lanes idle."""
_ONLY_ON_SCALARS = (math.FPowIOp, math.CountLeadingZerosOp, math.CountTrailingZerosOp)
"""XeVM cannot lower these on every vector."""


class Product(NamedTuple):
    """The axes along which a tile of a product has more than one element."""

    rows: int | None
    columns: int
    depth: int


class Group:
    """Its axes are the loops of its first op. Blocks share out those of the `grid`; each runs all of the others."""

    def __init__(self, first: linalg.StructuredOp, inner: Sequence[int]) -> None:
        self.first, self.inner = first, tuple(inner)
        self.grid = tuple(loop for loop in _moving_loops(first, -1) if loop not in inner)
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
        if op.src not in self.dims or not _holds_numbers(op.result.type):
            return False
        axes, shape = [axis for axis in self.dims[op.src] if axis is not None], op.result.type.shape
        finest = shape if isinstance(op, tensor.ExpandShapeOp) else op.src.type.shape
        if any(sum(finest[dim] != 1 for dim in run) > 1 for run in op.reassociation):
            return False
        if len(axes) != sum(size != 1 for size in shape):
            return False
        self.members[op], self.dims[op.result] = (), tuple(None if size == 1 else axes.pop(0) for size in shape)
        return True

    def take(self, op: linalg.StructuredOp, inner: Sequence[int]) -> bool:
        """An op that runs over the whole grid, and perhaps along those inner axes. It reduces all of them, or none."""
        bound = self._axes_by_operands(op)
        if bound is None:
            return False
        loops = [*_moving_loops(op, -1), *_summed_loops(op)]
        free = [loop for loop in loops if loop not in bound]
        missing = [axis for axis in (*self.grid, *inner) if axis not in bound.values()]
        for loop, axis in zip(free, missing, strict=False):
            if self._has_size_of(axis, op, loop):
                bound[loop] = axis
        taken = set(bound.values())
        if len(taken) != len(loops) or not {*self.grid} <= taken <= {*self.grid, *inner}:
            return False
        if {bound[loop] for loop in _summed_loops(op)} not in (set(), set(inner)):
            return False
        if _moves_bits(op, [loop for loop in loops if not inner or bound[loop] == inner[-1]]):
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


def _moving_loops(op: linalg.StructuredOp, position: int) -> list[int]:
    """Those that index an operand and have several steps, in the order of its dimensions."""
    return [loop for loop in op.indexing_maps[position].dim_positions if loop is not None and op.loop_sizes[loop] != 1]


def _summed_loops(op: linalg.StructuredOp) -> list[int]:
    written = op.indexing_maps[-1].used_dims
    return [loop for loop, size in enumerate(op.loop_sizes) if size != 1 and loop not in written]


def _holds_numbers(type: ir.Type) -> bool:
    """Whether it is a number, or a tensor of bits or of numbers that have an address."""
    if not isinstance(type, ir.TensorType):
        return isinstance(type, ir.IntegerType | ir.IndexType | ir.FloatType)
    is_number = type.element is ir.i1 or (is_addressable(type.element) and has_zero(type.element))
    return is_number and type.encoding is None and 0 not in type.shape


def _moves_bits(op: linalg.StructuredOp, lanes: Iterable[int]) -> bool:
    """Whether a tensor of `i1` runs along one of these loops. Only a scalar access can reach its elements."""
    pairs = zip(op.operands, op.indexing_maps, strict=True)
    along = {loop for each, map in pairs if ir.element_type(each.type) is ir.i1 for loop in map.used_dims}
    return not along.isdisjoint(lanes)


def _has_vector_form(op: Operation, chip: Chip) -> bool:
    types = ir.types_of([*op.operands, *op.results])
    return (
        isinstance(op, Elementwise | arith.ConstantOp | linalg.IndexOp | affine.ApplyOp)
        and not isinstance(op, _ONLY_ON_SCALARS)
        and all(_holds_numbers(type) and not isinstance(type, ir.TensorType) for type in types)
        and not chip.missing_for(op)
    )


def _why_not_in_vectors(op: linalg.StructuredOp, chip: Chip) -> str | None:
    """None if it reads boxes of numbers, computes on them one by one, and writes all of its one result."""
    if len(op.results) != 1 or op.loop_count > _MOST_AXES:
        return f"it does not have one result and at most {_MOST_AXES} loops"
    written = zip(op.indexing_maps[-1].dim_positions, linalg.operand_shape(op.inits[0].type), strict=True)
    is_boxes = all(map.is_projected_permutation(allow_zeros=True) for map in op.indexing_maps)
    if not is_boxes or any(loop is None and size != 1 for loop, size in written):
        return "not every index of its operands is a loop of its own"
    if odd := next((each.type for each in op.operands if not _holds_numbers(each.type)), None):
        return f"lanes cannot read or write '{odd}'"
    scalar = next((inner for inner in op.body.ops[:-1] if not _has_vector_form(inner, chip)), None)
    return f"'{scalar.name}' in its body has no vector form here" if scalar else None


def _fits_lanes(op: Operation, chip: Chip) -> TypeGuard[linalg.StructuredOp]:
    if isinstance(op, linalg.FillOp):
        return False
    return isinstance(op, linalg.StructuredOp) and not _why_not_in_vectors(op, chip)


def why_in_no_group(reduction: linalg.StructuredOp, chip: Chip) -> str:
    if reason := _why_not_in_vectors(reduction, chip):
        return reason
    if not _may_reorder(reduction):
        return "its steps must keep their order"
    if _moves_bits(reduction, _summed_loops(reduction)):
        return "lanes cannot read a row of 'i1'"
    return f"it does not reduce along rows of {_SHORTEST_ROW} elements or more"


def _row_loops(op: linalg.StructuredOp) -> list[int]:
    """Those that it reduces, or else its last. Lanes will share the last of them, so that must run along a row."""
    summed = _summed_loops(op)
    read = [_moving_loops(op, position) for position in range(len(op.inputs))]
    along = (max(read, key=len, default=[]) if summed else _moving_loops(op, -1))[-1:]
    if not along or (op.loop_sizes[along[0]] or _SHORTEST_ROW) < _SHORTEST_ROW or _moves_bits(op, along):
        return []
    if not summed:
        return along
    return [*(loop for loop in summed if loop not in along), *along] if along[0] in summed and _may_reorder(op) else []


def _may_reorder(op: linalg.StructuredOp) -> bool:
    try:
        return all(neutral_of(legality.reorderable_combiners(op, loop)[0]) is not None for loop in _summed_loops(op))
    except Decline:
        return False


def _joins(group: Group, op: Operation, inner: Sequence[int], chip: Chip) -> bool:
    if len(group.members) >= _MOST_MEMBERS:
        return False
    if isinstance(op, Reshape):
        return group.take_reshape(op)
    return _fits_lanes(op, chip) and _may_reorder(op) and group.take(op, inner)


def products_in(block: Block, chip: Chip) -> Iterator[tuple[Group, Product]]:
    """Each product, with the chain of elementwise ops that alone use it. The caller may replace a group at once."""
    for op in block.ops:
        if op.parent is None or not _fits_lanes(op, chip) or _moves_bits(op, range(op.loop_count)):
            continue
        group = Group(op, _summed_loops(op))
        product = group.product()
        if product is None or (product.rows is None and not is_for_dpas(op) and _row_loops(op)):
            continue
        users = op.results[0].users
        while len(users) == 1 and users[0].parent is block and _joins(group, users[0], (), chip):
            users = users[0].results[0].users
        yield group, group.product() or product


def rows_in(block: Block, chip: Chip) -> Iterator[Group]:
    """Reductions along rows, with the ops around them that work on the same rows, as in a softmax or a norm."""
    group: Group | None = None
    for op in block.ops:
        if op.parent is None or (group and _joins(group, op, group.inner, chip)):
            continue
        new = Group(op, loops) if _fits_lanes(op, chip) and (loops := _row_loops(op)) else None
        is_better = new and (new.reduces or not group or not group.reduces)
        # The kernel will stand where its last member does, so a use by any other op ends the group.
        if is_better or (group and any(value in group.dims for value in captured_values(op))):
            if group and group.reduces:
                yield group
            group = new
    if group and group.reduces:
        yield group
