"""Layouts, cache hints, and the settings of descriptors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

from pyopt import ir
from pyopt.decl import Constraint, DialectAttribute, EnumAttr, I32Array, StructAttr
from pyopt.diagnostics import Invalid
from pyopt.ir import Attribute, Formatter
from pyopt.ir.base import quote


class MemorySpaceAttr(EnumAttr, name="xegpu.memory_space"):
    """Device memory, or the shared local memory of a workgroup."""

    cases = "global slm"
    bracketed = False


class FenceScopeAttr(EnumAttr, name="xegpu.fence_scope"):
    """The threads among which a fence orders accesses."""

    cases = "workgroup gpu"
    bracketed = False


class CachePolicyAttr(EnumAttr, name="xegpu.cache_hint"):
    """How one level of cache should treat an access."""

    cases = "cached uncached streaming read_invalidate write_back write_through"


class DescriptorEncoding(StructAttr):
    memory_space: MemorySpaceAttr = MemorySpaceAttr("global")


class BlockTensorDescAttr(DescriptorEncoding, name="xegpu.block_tdesc_attr"):
    """Where a block lies, how many blocks one load takes, and whether it may leave the memref."""

    array_length: ir.IntegerAttr = ir.IntegerAttr(1)
    boundary_check: bool = True


class ScatterTensorDescAttr(DescriptorEncoding, name="xegpu.scatter_tdesc_attr"):
    """Marks a descriptor of scattered runs, each of `chunk_size` elements."""

    chunk_size: ir.IntegerAttr = ir.IntegerAttr(1)

    def verify(self) -> None:
        if self.chunk_size.value <= 0:
            raise Invalid(f"invalid chunk size: expected a positive number, but got {self.chunk_size.value}")


_SAME_RANK = (
    ("sg_layout", "inst_data"),
    ("sg_layout", "lane_layout"),
    ("inst_data", "lane_layout"),
    ("sg_data", "sg_layout"),
    ("lane_data", "lane_layout"),
    ("order", "sg_layout"),
    ("order", "lane_layout"),
)


class LayoutAttr(StructAttr, name="xegpu.layout"):
    """How a tile is dealt out to subgroups, to instructions and to lanes."""

    sg_layout: I32Array | None = None
    sg_data: I32Array | None = None
    inst_data: I32Array | None = None
    lane_layout: I32Array | None = None
    lane_data: I32Array | None = None
    order: I32Array | None = None

    def verify(self) -> None:
        if self.sg_layout is None and self.inst_data is None and self.lane_layout is None:
            raise Invalid("expected at least one of sg_layout, inst_data or lane_layout")
        for first, second in _SAME_RANK:
            one, other = getattr(self, first), getattr(self, second)
            if one is not None and other is not None and len(one) != len(other):
                raise Invalid(f"expected {first} and {second} to have the same rank, got {len(one)} and {len(other)}")
        if self.sg_data is not None and self.sg_layout is None:
            raise Invalid("expected sg_layout being used with sg_data")
        if self.lane_data is not None and self.lane_layout is None:
            raise Invalid("expected lane_layout being used with lane_data")
        if self.order is not None and self.sg_layout is None and self.lane_layout is None:
            raise Invalid("expected sg_layout/lane_layout being used with order")

    @property
    def rank(self) -> int:
        return len(self.sg_layout or self.inst_data or self.lane_layout or ())

    @property
    def root(self) -> LayoutAttr:
        return self

    @property
    def kept_dims(self) -> tuple[int, ...]:
        return tuple(range(self.rank))


class SliceAttr(DialectAttribute, name="xegpu.slice"):
    """A layout without some of its dimensions. Lanes that differ only in those hold the same elements."""

    parent: LayoutAttr | SliceAttr
    dims: tuple[int, ...]
    grammar: ClassVar[str] = '"<" ATTRIBUTE "," "dims" "=" "[" commas{INTEGER} "]" ">"'

    @classmethod
    def parse(cls, parsed: Any) -> Self:
        parent, dims = parsed
        if not isinstance(parent, LayoutAttr | SliceAttr):
            raise Invalid(f"expected a layout or a slice as the parent of a slice, but got {parent}")
        return cls(parent, tuple(dims))

    def verify(self) -> None:
        seen = set()
        for dim in self.dims:
            if not 0 <= dim < self.parent.rank:
                raise Invalid(f"invalid dim ({dim}) in slice attribute. Its parent has rank {self.parent.rank}")
            if dim in seen:
                raise Invalid(f"repeated dim ({dim}) in slice attribute.")
            seen.add(dim)

    def format_body(self, show: Formatter) -> str:
        return f"<{show(self.parent)}, dims = {list(self.dims)}>"

    @property
    def rank(self) -> int:
        return self.parent.rank - len(self.dims)

    @property
    def root(self) -> LayoutAttr:
        """The plain layout under all the slices."""
        return self.parent.root

    @property
    def kept_dims(self) -> tuple[int, ...]:
        """For each dimension that is left, which one it is in `root`."""
        return tuple(dim for position, dim in enumerate(self.parent.kept_dims) if position not in self.dims)


DistributeLayout = LayoutAttr | SliceAttr
AnyLayout = Annotated[
    DistributeLayout, Constraint("#xegpu.layout or #xegpu.slice", lambda given: isinstance(given, DistributeLayout))
]


def kept_entries(layout: DistributeLayout, entries: Sequence[int] | None) -> tuple[int, ...]:
    """One of the lists of `layout.root`, without the dimensions that are sliced away."""
    return tuple(entries[dim] for dim in layout.kept_dims) if entries else ()


def divides_evenly(shape: Sequence[int], layout: DistributeLayout) -> bool:
    """Whether a tile splits without remainder among subgroups, then instructions, then lanes."""

    def divides(parts: Sequence[int], whole: Sequence[int]) -> bool:
        return len(parts) == len(whole) and all(
            part > 0 and size % part == 0 for part, size in zip(parts, whole, strict=True)
        )

    root = layout.root
    levels = [(root.sg_layout, root.sg_data), (None, root.inst_data), (root.lane_layout, root.lane_data)]
    for level, (all_counts, all_data) in enumerate(levels):
        counts, data = kept_entries(layout, all_counts), kept_entries(layout, all_data)
        may_share = level == 0  # several subgroups may be given the same data
        if counts and divides(counts, shape):
            shape = [size // count for size, count in zip(shape, counts, strict=True)]
        elif counts and not (may_share and divides(shape, counts)):
            return False
        if data and not (divides(data, shape) or (may_share and divides(shape, data))):
            return False
        shape = data or shape
    return True


class RangeAttr(DialectAttribute, name="xegpu.range"):
    """The subgroup ids from `start` up to, but not including, `end`."""

    start: ir.IntegerAttr
    end: ir.IntegerAttr
    grammar: ClassVar[str] = '"<" "[" ATTRIBUTE "," ATTRIBUTE "]" ">"'

    def verify(self) -> None:
        if not all(isinstance(bound, ir.IntegerAttr) for bound in self.parameters):
            raise Invalid(f"expected a range of two integers, but got {self.start} and {self.end}")
        if self.end.value <= self.start.value:
            raise Invalid(f"expected the end of a range to be above {self.start.value}, but got {self.end.value}")

    def format_body(self, show: Formatter) -> str:
        return f"<[{show(self.start)}, {show(self.end)}]>"


class MemLayoutAttr(DialectAttribute, name="xegpu.mem_layout"):
    """How a matrix is arranged in shared memory, by named entries such as `stride` and `block`."""

    entries: ir.DictionaryAttr
    grammar: ClassVar[str] = '"<" some{(WORD "=" ATTRIBUTE)} ">"'

    @classmethod
    def parse(cls, parsed: list[tuple[str, Attribute]]) -> Self:
        entries: dict[str, Attribute] = {}
        for name, value in parsed:
            if name in entries:
                raise Invalid(f"duplicate key {quote(name)} in mem layout attribute")
            entries[name] = value
        return cls(ir.DictionaryAttr.of(entries))

    def format_body(self, show: Formatter) -> str:
        return f"<{', '.join(f'{name} = {show(value)}' for name, value in self.entries.items)}>"

    def integers(self, name: str) -> tuple[int, ...]:
        """The numbers listed under `name`; none if there is no such list."""
        listed = self.entries.get(name)
        elements = listed.elements if isinstance(listed, ir.ArrayAttr) else ()
        return tuple(element.value for element in elements if isinstance(element, ir.IntegerAttr))
