"""Where in memory a value lies: a tree for each buffer, in which a view is a child of what it views."""

from __future__ import annotations

from collections.abc import Hashable

from pyopt import ir
from pyopt.analysis.aliases import are_disjoint, covers_whole
from pyopt.analysis.sizes import ValueBounds, have_one_size, size_key
from pyopt.decl import Subset, ViewLike
from pyopt.ir import Value

_DEEPEST = 24
"""A view that is deeper in the tree counts as lying anywhere in its grandparent."""


def box_key(op: Subset) -> Hashable:
    box = op.box
    return op if box is None else tuple([size_key(entry) for entries in box for entry in entries])


class Place:
    """Two values have one place only if each element of one lies where that of the other does."""

    __slots__ = ("_children", "is_reshaped", "key", "path", "subset", "value")

    def __init__(self, value: Value, parent: Place | None = None, subset: Subset | None = None) -> None:
        self.value = value
        """The first value that had this place."""
        self.path: tuple[Place, ...] = (self,) if parent is None else (*parent.path[:_DEEPEST], self)
        self.subset = subset if parent is not None and len(parent.path) <= _DEEPEST else None
        """The op whose box of the parent this is. Without one, it may be any part of the parent."""
        self.key = None if self.subset is None else box_key(self.subset)
        self.is_reshaped = False
        """Whether it is all of the parent, in another shape."""
        self._children: dict[Hashable, Place] = {}

    def of_box(self, op: Subset, part: Value) -> Place:
        """The place of a box. `part` has its shape, which may lack dimensions of size 1."""
        shape = _shape(part) or ()
        if covers_whole(op):
            return self if len(shape) == len(_shape(op.whole) or ()) else self._reshaped(part)
        key = box_key(op), tuple([size == 1 for size in shape])
        if key not in self._children:
            self._children[key] = Place(part, self, op)
        return self._children[key]

    def of_view(self, op: ViewLike) -> Place:
        view = op.results[0]
        if isinstance(op, Subset):
            return self.of_box(op, view)
        if not op.keeps_order:
            return Place(view, self)
        return self if _have_one_shape(op.viewed, view) else self._reshaped(view)

    def _reshaped(self, view: Value) -> Place:
        plain = self.path[-2] if self.is_reshaped else self
        if _have_one_shape(plain.value, view):
            return plain
        shape = _shape(view)
        key = ("reshaped", shape) if shape is not None and shape.count(None) < 2 and 0 not in shape else view
        if key not in plain._children:
            child = plain._children[key] = Place(view, plain)
            child.is_reshaped = child.path[-2] is plain
        return plain._children[key]

    def may_overlap(self, other: Place, bounds: ValueBounds) -> bool:
        for ours, theirs in zip(self.path, other.path, strict=False):
            if ours is not theirs:
                return not (ours.subset and theirs.subset and are_disjoint(ours.subset, theirs.subset, bounds))
        return True

    def lies_in_box(self, whole: Place, op: Subset) -> bool:
        """Whether it is inside the box that `op` names of a value at `whole`."""
        depth = len(whole.path)
        if self.path[:depth] != whole.path:
            return False
        return (len(self.path) > depth and self.path[depth].key == box_key(op)) or covers_whole(op)


def _shape(value: Value) -> ir.Shape | None:
    return value.type.shape if isinstance(value.type, ir.ShapedType) else None


def _have_one_shape(first: Value, second: Value) -> bool:
    """For two values with as many elements."""
    one, other = _shape(first), _shape(second)
    if one is None or other is None or len(one) != len(other):
        return False
    open_dims = [dim for dim in range(len(one)) if not have_one_size((first, dim), (second, dim))]
    others_are_known = all(size for dim, size in enumerate(one) if dim not in open_dims)
    return not open_dims or (len(open_dims) == 1 and others_are_known)
