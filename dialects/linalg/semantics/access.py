"""How the points of a nest of loops reach the elements of one operand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyopt.index.affine import AffineExpr, AffineMap, Binary, Constant
from pyopt.interp import Array, Data, Trap
from pyopt.interp.array import Ints, checked_indices
from pyopt.interp.places import strided_view, tells_apart
from pyopt.interp.schedule import Box


class _Linear(NamedTuple):
    offset: int
    factors: Ints

    @staticmethod
    def of(expr: AffineExpr, loops: int) -> _Linear | None:
        for part in expr.walk():
            if isinstance(part, Binary) and part.operator != "+":
                is_scaling = isinstance(part.left, Constant) or isinstance(part.right, Constant)
                if part.operator != "*" or not is_scaling:
                    return None
        offset = expr.evaluate([0] * loops)
        units = ([int(loop == other) for other in range(loops)] for loop in range(loops))
        return _Linear(offset, tuple(expr.evaluate(unit) - offset for unit in units))

    def tells_apart(self, sizes: Ints) -> bool:
        """Whether the value fixes every counter in it, as the digits of a number are fixed."""
        return tells_apart((factor, size) for factor, size in zip(self.factors, sizes, strict=True) if factor)


class Access:
    """Shows an operand with one axis for each loop, of size 1 where its map ignores the loop."""

    def __init__(self, map: AffineMap, shape: Ints, sizes: Ints) -> None:
        self.map, self.shape, self.sizes = map, shape, sizes
        self.loops = map.used_dims
        self.extent = self.extent_of(sizes)
        self._linear = [_Linear.of(expr, len(sizes)) for expr in map.results]
        self.is_linear = None not in self._linear
        for dim, linear in enumerate(self._linear):
            if linear is not None:
                steps = [factor * (size - 1) for factor, size in zip(linear.factors, sizes, strict=True)]
                for index in (sum(min(step, 0) for step in steps), sum(max(step, 0) for step in steps)):
                    if not 0 <= linear.offset + index < shape[dim]:
                        place = f"dimension {dim}, of size {shape[dim]}"
                        raise Trap(f"index {linear.offset + index} ({map.results[dim]}) is out of bounds for {place}")
        positions = map.dim_positions
        self.is_plain = map.is_projected_permutation(allow_zeros=True) and all(
            loop is not None or size == 1 for loop, size in zip(positions, shape, strict=True)
        )
        """Whether the view is the whole operand, transposed."""
        self._order = tuple(sorted(range(len(shape)), key=lambda dim: positions[dim] or 0))

    def extent_of(self, sizes: Ints) -> Ints:
        return tuple([size if loop in self.loops else 1 for loop, size in enumerate(sizes)])

    def separated_loops(self) -> set[int]:
        """Two points that differ in one of these loops reach different elements."""
        exact = [linear for linear in self._linear if linear is not None and linear.tells_apart(self.sizes)]
        return {loop for linear in exact for loop, factor in enumerate(linear.factors) if factor}

    def _view(self, data: Data) -> Data:
        if self.is_plain:
            return data.transpose(self._order).reshape(self.extent)
        linears = [linear for linear in self._linear if linear is not None]
        corner: tuple[Any, ...] = (*[slice(linear.offset, None) for linear in linears], ...)
        pairs = list(zip(linears, data.strides, strict=True))
        strides = [sum(linear.factors[loop] * stride for linear, stride in pairs) for loop in range(len(self.sizes))]
        return strided_view(data[corner], self.extent, strides)

    def _slices(self, box: Box) -> tuple[Any, ...]:
        spans = enumerate(zip(*box, strict=True))
        return (*[slice(at, at + size) if loop in self.loops else slice(None) for loop, (at, size) in spans], ...)

    def _indices(self, box: Box) -> tuple[Data, ...]:
        counters: Sequence[Any] = box.counters()
        extent = self.extent_of(box.sizes)
        try:
            indices = [np.broadcast_to(index, extent) for index in self.map.evaluate(counters)]
        except ZeroDivisionError:
            raise Trap("integer division by zero") from None
        return checked_indices(indices, self.shape, None)

    def read(self, operand: Array, box: Box | None) -> Array:
        """A batch of scalars. With no box, that of all the points."""
        if not self.is_linear:
            where = self._indices(box or Box((0,) * len(self.sizes), self.sizes))
            return operand.move(lambda data: data[where], 0)
        if box is None:
            return operand.move(self._view, 0)
        slices = self._slices(box)
        return operand.move(lambda data: self._view(data)[slices], 0)

    def write(self, operand: Array, box: Box, values: Array) -> None:
        """Into an operand that nothing else refers to."""
        if values.undefined is not None and operand.undefined is None:
            operand.undefined = np.zeros(operand.shape, bool)
        for target, source in ((operand.data, values.data), (operand.undefined, values.undefined)):
            if target is not None and self.is_linear:
                self._view(target)[self._slices(box)] = False if source is None else source
            elif target is not None:
                target[self._indices(box)] = False if source is None else source

    def whole(self, values: Array) -> Array:
        """The converse of `read`, for a plain access."""
        sorted_shape = [self.shape[dim] for dim in self._order]
        back = [self._order.index(dim) for dim in range(len(self.shape))]

        def restore(data: Data) -> Data:
            full = data if data.shape == self.extent else np.broadcast_to(data, self.extent)
            return full.reshape(sorted_shape).transpose(back)

        return values.move(restore, len(self.shape))
