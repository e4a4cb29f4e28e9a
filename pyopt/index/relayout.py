"""Changes of layout: they move the elements of an array, drop some or add padding, and compute nothing.

Sizes and offsets are affine expressions of symbols, so they need not be known.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice
from operator import mul
from typing import NamedTuple, TypeVar

from pyopt.index.affine import AffineExpr, Constant, as_expr

T = TypeVar("T")
Exprs = tuple[AffineExpr, ...]
Given = Sequence[AffineExpr | int]
ZERO, ONE = Constant(0), Constant(1)
_JOINED_DEPTH = 8
"""Windows are not joined if their offsets would grow deeper than this."""


class Condition(NamedTuple):
    """`smaller < larger`."""

    smaller: AffineExpr
    larger: AffineExpr

    @property
    def is_certain(self) -> bool:
        gap = self.larger - self.smaller
        return isinstance(gap, Constant) and gap.value > 0


class Located(NamedTuple):
    """A position. It means something only if all `conditions` hold."""

    position: Exprs
    conditions: tuple[Condition, ...] = ()


class Split(NamedTuple):
    """Dimension i becomes the next `counts[i]` dimensions of `shape`. A count of 0 drops a dimension of size 1."""

    counts: tuple[int, ...]
    shape: Exprs

    def inverse(self, source: Exprs) -> Step:
        return Merge(self.counts, source)

    def is_identity(self, source: Exprs) -> bool:
        return all(count == 1 for count in self.counts)


class Merge(NamedTuple):
    """The next `counts[i]` dimensions become dimension i of `shape`. A count of 0 adds a dimension of size 1."""

    counts: tuple[int, ...]
    shape: Exprs

    def inverse(self, source: Exprs) -> Step:
        return Split(self.counts, source)

    def is_identity(self, source: Exprs) -> bool:
        return all(count == 1 for count in self.counts)


class Permute(NamedTuple):
    """Dimension i of the result is dimension `order[i]` of the source."""

    order: tuple[int, ...]
    shape: Exprs

    def inverse(self, source: Exprs) -> Step:
        return Permute(inverse_order(self.order), source)

    def is_identity(self, source: Exprs) -> bool:
        return self.order == tuple(range(len(source)))


class Window(NamedTuple):
    """`result[i] = source[offset + i * stride]` in each dimension, or padding where that lies outside the source.

    Symbols do not tell which edges cross, so the window lists the dimensions in which it may reach past the
    source (`pads`) and those in which it may leave elements out (`crops`).
    """

    offsets: Exprs
    strides: Exprs
    shape: Exprs
    pads: frozenset[int]
    crops: frozenset[int]

    def inverse(self, source: Exprs) -> Step:
        if any(stride is not ONE for stride in self.strides):
            raise ValueError("a window with strides has no inverse")
        return Window(tuple(-offset for offset in self.offsets), self.strides, source, self.crops, self.pads)

    def is_identity(self, source: Exprs) -> bool:
        return not self.pads and not self.crops


Step = Split | Merge | Permute | Window


class Relayout(NamedTuple):
    """The steps that lead from an array of `source_shape` to one of `shape`. The builders each add some."""

    source_shape: Exprs
    steps: tuple[Step, ...] = ()

    @staticmethod
    def of(shape: Given) -> Relayout:
        """The relayout that changes nothing."""
        return Relayout(_exprs(shape))

    @property
    def shape(self) -> Exprs:
        return self.steps[-1].shape if self.steps else self.source_shape

    @property
    def may_pad(self) -> bool:
        return any(isinstance(step, Window) and step.pads for step in self.steps)

    @property
    def can_scatter(self) -> bool:
        """Whether `result_index` is defined: all strides are known to be positive."""
        strides = (stride for step in self.steps if isinstance(step, Window) for stride in step.strides)
        return all(isinstance(stride, Constant) and stride.value > 0 for stride in strides)

    def _with(self, step: Step) -> Relayout:
        return Relayout(self.source_shape, (*self.steps, step))

    def split(self, counts: Iterable[int], shape: Given) -> Relayout:
        return self._with(Split(tuple(counts), _exprs(shape)))

    def merge(self, counts: Iterable[int]) -> Relayout:
        counts = tuple(counts)
        return self._with(Merge(counts, tuple(map(_product, _grouped(self.shape, counts)))))

    def permute(self, order: Iterable[int]) -> Relayout:
        order = tuple(order)
        return self._with(Permute(order, tuple(self.shape[dim] for dim in order)))

    def slice(self, offsets: Given, sizes: Given, strides: Given = ()) -> Relayout:
        """Keep a box that lies inside the array."""
        starts, shape, steps = _exprs(offsets), _exprs(sizes), _exprs(strides or [1] * len(sizes))
        parts = enumerate(zip(starts, shape, steps, self.shape, strict=True))
        crops = frozenset(dim for dim, (start, size, step, whole) in parts if (start, size, step) != (ZERO, whole, ONE))
        return self._with(Window(starts, steps, shape, frozenset(), crops))

    def pad(self, low: Given, sizes: Given) -> Relayout:
        """Put the array at position `low` of one that has these `sizes`, and is large enough."""
        crop = Relayout.of(sizes).slice(low, self.shape)
        return self._with(crop.steps[0].inverse(crop.source_shape))

    def pack(
        self, outer: Sequence[int], tiles: Sequence[tuple[int, AffineExpr | int]], *, exact: bool = False
    ) -> Relayout:
        """Cut dimensions into `tiles`, given as (dimension, size).

        The tile numbers come first, in the order `outer`. If `exact`, the tiles are promised to divide the sizes.
        """
        tile_of = {dim: as_expr(tile) for dim, tile in tiles}
        pieces = [
            (size.ceildiv(tile_of[dim]), tile_of[dim]) if dim in tile_of else (size,)
            for dim, size in enumerate(self.shape)
        ]
        padded = self if exact else self.pad([0] * len(pieces), list(map(_product, pieces)))
        counts = list(map(len, pieces))
        places = _grouped(range(sum(counts)), counts)
        order = [*(places[dim][0] for dim in outer), *(places[dim][1] for dim in tile_of)]
        return padded.split(counts, [size for group in pieces for size in group]).permute(order)

    def then(self, *others: Relayout) -> Relayout:
        """This relayout, followed by the others."""
        return Relayout(self.source_shape, tuple(step for each in (self, *others) for step in each.steps))

    def inverse(self) -> Relayout:
        """Puts each element back. What was padding is dropped, and what was dropped becomes padding."""
        return Relayout(self.shape, tuple(step.inverse(source) for source, step in reversed(list(self._stages()))))

    def simplified(self) -> Relayout:
        """The same relayout, with neighbouring steps joined and those that do nothing left out."""
        kept: list[tuple[Exprs, Step]] = []
        for source, step in self._stages():
            while kept and not step.is_identity(source) and (joined := _joined(*kept[-1], step)):
                source, step = kept.pop()[0], joined
            if not step.is_identity(source):
                kept.append((source, step))
        return Relayout(self.source_shape, tuple(step for _, step in kept))

    @property
    def is_identity(self) -> bool:
        """Whether it is known to change nothing."""
        return not self.simplified().steps

    def _stages(self) -> Iterator[tuple[Exprs, Step]]:
        """Each step, with the shape that it starts from."""
        return zip((self.source_shape, *(step.shape for step in self.steps)), self.steps, strict=False)

    def source_index(self, index: Given, shorten: Callable[[AffineExpr], AffineExpr] = lambda expr: expr) -> Located:
        """Where the result's element at `index` comes from. A condition fails if it is padding.

        `shorten` sees each index between two steps, and may put a new variable in its place.
        """
        return _follow(reversed(list(self._stages())), _exprs(index), shorten, _backward)

    def result_index(self, index: Given, shorten: Callable[[AffineExpr], AffineExpr] = lambda expr: expr) -> Located:
        """Where the source's element at `index` goes. A condition fails if it is dropped."""
        if not self.can_scatter:
            raise ValueError("a stride may be zero or negative")
        return _follow(self._stages(), _exprs(index), shorten, _forward)


def inverse_order(order: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def _exprs(given: Given) -> Exprs:
    return tuple(map(as_expr, given))


def _product(sizes: Iterable[AffineExpr]) -> AffineExpr:
    start: AffineExpr = ONE
    return reduce(mul, sizes, start)


def _grouped(items: Iterable[T], counts: Iterable[int]) -> list[tuple[T, ...]]:
    rest = iter(items)
    return [tuple(islice(rest, count)) for count in counts]


def _joined(source: Exprs, first: Step, second: Step) -> Step | None:
    """One step that does the work of both, if there is one."""
    match first, second:
        case Permute(), Permute():
            return Permute(tuple(first.order[dim] for dim in second.order), second.shape)
        case Split(), Split():
            return Split(tuple(map(sum, _grouped(second.counts, first.counts))), second.shape)
        case Merge(), Merge():
            return Merge(tuple(map(sum, _grouped(first.counts, second.counts))), second.shape)
        case (Split(), Merge()) | (Merge(), Split()) if second.shape == source:
            return Permute(tuple(range(len(source))), source)
        case Window(), Window() if not first.crops & second.pads:
            # Otherwise the padding would lie over elements of the source, which one window cannot say.
            offsets = tuple(
                a + b * stride for a, b, stride in zip(first.offsets, second.offsets, first.strides, strict=True)
            )
            strides = tuple(a * b for a, b in zip(first.strides, second.strides, strict=True))
            if any(expr.depth > _JOINED_DEPTH for expr in (*offsets, *strides)):
                return None
            parts = enumerate(zip(offsets, second.shape, strides, source, strict=True))
            whole = {dim for dim, (start, size, step, full) in parts if (start, size, step) == (ZERO, full, ONE)}
            pads, crops = first.pads | second.pads, first.crops | second.crops
            return Window(offsets, strides, second.shape, pads - whole, crops - whole)
    return None


_Move = Callable[[Step, Exprs, Exprs, bool], Located]


def _follow(
    stages: Iterable[tuple[Exprs, Step]], index: Exprs, shorten: Callable[[AffineExpr], AffineExpr], move: _Move
) -> Located:
    conditions: dict[Condition, None] = {}
    for source, step in stages:
        index, more = move(step, source, tuple(map(shorten, index)), bool(conditions))
        conditions.update((each, None) for each in more if not each.is_certain)
    return Located(index, tuple(conditions))


def _backward(step: Step, source: Exprs, index: Exprs, may_be_outside: bool) -> Located:
    match step:
        case Split(counts, shape):
            return Located(tuple(map(_linearize, _grouped(index, counts), _grouped(shape, counts))))
        case Merge(counts):
            pairs = zip(index, _grouped(source, counts), strict=True)
            return Located(tuple(part for flat, sizes in pairs for part in _delinearize(flat, sizes, may_be_outside)))
        case Permute(order):
            return Located(tuple(index[place] for place in inverse_order(order)))
        case Window(offsets, strides, _, pads):
            found = tuple(i * stride + offset for i, offset, stride in zip(index, offsets, strides, strict=True))
            conditions = []
            for dim in sorted(pads):
                offset, stride = offsets[dim], strides[dim]
                if not (_is_natural(offset) and _is_natural(stride)):
                    conditions.append(_not_negative(found[dim]))
                conditions.append(Condition(found[dim], source[dim]))
            return Located(found, tuple(conditions))


def _forward(step: Step, source: Exprs, index: Exprs, may_be_outside: bool) -> Located:
    if not isinstance(step, Window):
        return _backward(step.inverse(source), step.shape, index, may_be_outside)
    shifted = [i - offset for i, offset in zip(index, step.offsets, strict=True)]
    found = tuple(i // stride for i, stride in zip(shifted, step.strides, strict=True))
    conditions = []
    for dim in sorted(step.crops):
        if not _is_natural(-step.offsets[dim]):
            conditions.append(_not_negative(found[dim]))
        conditions += [Condition(found[dim], step.shape[dim]), Condition(shifted[dim] % step.strides[dim], ONE)]
    return Located(found, tuple(conditions))


def inside(position: Exprs, shape: Exprs) -> set[Condition]:
    """The conditions under which `position` lies inside `shape`."""
    return {*map(_not_negative, position), *map(Condition, position, shape)}


def _not_negative(index: AffineExpr) -> Condition:
    return Condition(Constant(-1), index)


def _is_natural(expr: AffineExpr) -> bool:
    return isinstance(expr, Constant) and expr.value >= 0


def _linearize(index: Exprs, sizes: Exprs) -> AffineExpr:
    start: AffineExpr = ZERO
    return sum((i * _product(sizes[dim + 1 :]) for dim, i in enumerate(index) if sizes[dim] is not ONE), start)


def _delinearize(flat: AffineExpr, sizes: Exprs, may_be_outside: bool) -> list[AffineExpr]:
    if may_be_outside or ZERO in sizes:
        # The array may be empty, and then no size may be a divisor. This is `max(size, 1)`.
        sizes = tuple(size + ONE // (size + 1) for size in sizes)
    leading = next((dim for dim, size in enumerate(sizes) if size is not ONE), 0)
    quotients = [flat // _product(sizes[dim + 1 :]) for dim in range(len(sizes))]
    return [each if dim == leading else each % sizes[dim] for dim, each in enumerate(quotients)]
