"""Ops that cut a tensor into tiles, and put it together again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyopt import ir
from pyopt.analysis.sizes import have_one_size
from pyopt.decl import (
    Constants,
    DestinationStyle,
    Effect,
    Folded,
    I64Array,
    MixedSizes,
    Operand,
    OptionalOperand,
    Property,
    Pure,
    Result,
    Size,
    constant_int,
    constant_of,
    field,
    inferred,
)
from pyopt.decl.slices import same_sizes, shape_of, shape_text
from pyopt.diagnostics import Invalid
from pyopt.dialects import tensor
from pyopt.ir import Shape, TensorType, Type, Value

_TILING_SYNTAX = """(`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos
    `inner_tiles` `=` $inner_tiles `into` $dest attr-dict `:` type($source) `->` type($dest)"""


def packed_shape(shape: Shape, dims: Sequence[int], tiles: Sequence[Size], outer_order: Sequence[int] = ()) -> Shape:
    """The number of tiles along each dimension, in `outer_order` if that is given, and then the shape of a tile."""
    outer = list(shape)
    for dim, tile in zip(dims, shape_of(tiles), strict=True):
        size = shape[dim]
        outer[dim] = None if size is None or tile is None else -(-size // tile)
    return (*(outer[dim] for dim in outer_order or range(len(shape))), *shape_of(tiles))


class PackingOp(Pure, DestinationStyle):
    """Dimension `inner_dims_pos[i]` of the `unpacked` tensor is cut into tiles of `inner_tiles[i]`."""

    source: Operand[TensorType]
    dest: Operand[TensorType]
    outer_dims_perm: Property[I64Array] = field(default=(), stored=False)
    inner_dims_pos: Property[I64Array]

    if TYPE_CHECKING:
        inner_tiles: MixedSizes

    @property
    def destinations(self) -> Sequence[Value]:
        return (self.dest,)

    @property
    def packed(self) -> Value[TensorType]:
        raise NotImplementedError

    @property
    def unpacked(self) -> Value[TensorType]:
        raise NotImplementedError

    @property
    def outer_order(self) -> tuple[int, ...]:
        """For each outer dimension of `packed`, the dimension of `unpacked`."""
        return self.outer_dims_perm or tuple(range(self.unpacked.type.rank))

    @property
    def packed_dims(self) -> list[tuple[int, ...]]:
        """For each dimension of `unpacked`, its outer dimension in `packed`, and that of its tile if it has one."""
        order = self.outer_order
        tiles = {dim: (inner,) for inner, dim in enumerate(self.inner_dims_pos, len(order))}
        return [(order.index(dim), *tiles.get(dim, ())) for dim in range(len(order))]

    @property
    def has_whole_tiles(self) -> bool:
        """Whether each tile size is known to divide its dimension."""
        sizes = (self.unpacked.type.shape[dim] for dim in self.inner_dims_pos)
        pairs = zip(sizes, map(constant_int, self.inner_tiles), strict=True)
        return all(size is not None and tile and size % tile == 0 for size, tile in pairs)

    def is_inverse_of(self, other: PackingOp) -> bool:
        """Whether `other` goes the other way with the same tiles, from the type that this op gives."""
        return (
            type(other) is not type(self)
            and other.source.type is self.dest.type
            and (other.inner_dims_pos, other.outer_order) == (self.inner_dims_pos, self.outer_order)
            and same_sizes(other.inner_tiles, self.inner_tiles)
        )

    def verify(self) -> None:
        unpacked, packed = self.unpacked.type, self.packed.type
        dims, tiles, order = self.inner_dims_pos, self.inner_tiles, self.outer_dims_perm
        if 0 in map(constant_int, tiles):
            raise Invalid("invalid zero tile factor")
        if len(set(dims) & set(range(unpacked.rank))) != len(dims):
            raise Invalid(f"expected distinct dimensions of '{unpacked}' in inner_dims_pos, but found {list(dims)}")
        if order and sorted(order) != list(range(unpacked.rank)):
            raise Invalid(f"expected outer_dims_perm to permute {unpacked.rank} dimensions, but found {list(order)}")
        if len(tiles) != len(dims):
            raise Invalid(f"expected {len(dims)} inner_tiles, one for each of inner_dims_pos, but found {len(tiles)}")
        expected = packed_shape(unpacked.shape, dims, tiles, order)
        if not ir.shapes_compatible(expected, packed.shape) or packed.shape[unpacked.rank :] != shape_of(tiles):
            raise Invalid(f"expected the packed tensor to have the shape {shape_text(expected)}, but it is '{packed}'")
        tensor.check_same_element(unpacked, packed)

    def effects_on(self, position: int) -> Effect:
        return Effect.WRITE if position == 1 else Effect.READ

    def speculation_hazard(self) -> str | None:
        is_static = self.source.type.is_static and self.dest.type.is_static
        return None if is_static else "could get sizes that disagree"


class PackOp(PackingOp, name="linalg.pack"):
    """Cut `source` into tiles, which become the last dimensions. `padding_value` completes partial tiles."""

    padding_value: OptionalOperand[Type] = field(default=None)
    inner_tiles: MixedSizes
    result: Result[TensorType] = inferred("dest", ssa_name="pack")
    syntax = f"$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)? {_TILING_SYNTAX}"

    @property
    def packed(self) -> Value[TensorType]:
        return self.result

    @property
    def unpacked(self) -> Value[TensorType]:
        return self.source

    def verify(self) -> None:
        super().verify()
        source = self.source.type
        if self.padding_value is not None:
            if (found := self.padding_value.type) is not source.element:
                raise Invalid(f"expected a padding_value of type '{source.element}', but found '{found}'")
            return
        for dim, tile in zip(self.inner_dims_pos, self.inner_tiles, strict=True):
            size = source.shape[dim]
            divisor = constant_int(tile) or self.dest.type.shape[self.outer_order.index(dim)]
            if size is not None and divisor and size % divisor:
                raise Invalid(f"needs a padding_value, since {divisor} does not divide dimension {dim} of '{source}'")

    def fold(self, constants: Constants) -> Folded | None:
        first = self.source.producer
        is_exact = self.padding_value is None or self.has_whole_tiles
        if isinstance(first, UnPackOp) and is_exact and self.is_inverse_of(first):
            return first.source
        element = tensor.splat_element(constants[0])
        if is_exact or (self.padding_value is not None and constant_of(self.padding_value) is element):
            return tensor.splat_of(self.result.type, element)
        return None


class UnPackOp(PackingOp, name="linalg.unpack"):
    """Put the tiles of `source` together, leaving out what lies beyond the shape of `dest`."""

    inner_tiles: MixedSizes
    result: Result[TensorType] = inferred("dest", ssa_name="unpack")
    syntax = f"$source {_TILING_SYNTAX}"

    @property
    def packed(self) -> Value[TensorType]:
        return self.source

    @property
    def unpacked(self) -> Value[TensorType]:
        return self.result

    def fold(self, constants: Constants) -> Folded | None:
        first = self.source.producer
        if isinstance(first, PackOp) and self.is_inverse_of(first) and self._has_sizes_of(first.source):
            return first.source
        return tensor.splat_of(self.result.type, tensor.splat_element(constants[0]))

    def _has_sizes_of(self, other: Value[TensorType]) -> bool:
        """With a dynamic size, `dest` may ask for more or less of the last tile than was packed."""
        return all(have_one_size((self.dest, dim), (other, dim)) for dim in self.inner_dims_pos)
