"""The product of matrices that are stored in tiles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pyopt import ir
from pyopt.decl import (
    AffineMaps,
    DestinationStyle,
    DialectAttribute,
    Directive,
    Draft,
    Operands,
    Property,
    Pure,
    Results,
    Writer,
    inferred,
)
from pyopt.diagnostics import Invalid
from pyopt.ir import Attribute, TensorType, Type, Value

Axes = tuple[tuple[str, int], ...]
"""The name and the size of each axis of a tile, in the order in which they are stored."""
OPERAND_NAMES = ("LHS", "RHS", "accumulator")


class TileKind(DialectAttribute):
    """Says how the tiles of a product's operands are stored. Equally named axes belong together."""

    def check_supported(self) -> None:
        """Raise `Invalid`, naming what has no meaning here. The other methods may assume that it passes."""
        raise NotImplementedError

    def element_types(self) -> Sequence[Type]:
        raise NotImplementedError

    def axis_sizes(self) -> Mapping[str, int]:
        raise NotImplementedError

    def interleaves(self, operand: int) -> bool:
        """Whether the LHS (0) or RHS (1) stores the instructions along K inside each thread's share."""
        raise NotImplementedError

    def stored_axes(self, operand: int, *, older: bool = False) -> Axes:
        """The axes of one tile of the LHS (0), RHS (1) or accumulator (2), without those of size 1."""
        raise NotImplementedError


class TileSemantics(DialectAttribute):
    """Says whether the operands hold whole tiles or only one thread's share."""

    def check_supported(self) -> None:
        raise NotImplementedError


class TiledProduct(Pure, DestinationStyle):
    """`acc += lhs * rhs`. The maps index the outer dimensions; the rest of each operand is one tile."""

    indexing_maps: Property[AffineMaps]
    iterator_types: Property[ir.ArrayAttr]
    kind: Property[Attribute]
    is_older: ClassVar[bool] = False

    @property
    def destinations(self) -> Sequence[Value]:
        return self.operands[2:]

    def tile_axes(self, operand: int) -> Axes:
        assert isinstance(self.kind, TileKind)
        return self.kind.stored_axes(operand, older=self.is_older)

    def verify(self) -> None:
        kind, maps = self.kind, self.indexing_maps
        if not isinstance(kind, TileKind):
            raise Invalid(f"has the unsupported kind {kind}; expected #iree_gpu.data_tiled_mma_layout")
        kind.check_supported()
        if len(maps) != 3:
            raise Invalid(f"expected 3 indexing maps, but has {len(maps)}")
        iterators = [getattr(each, "value", each) for each in self.iterator_types.elements]
        sizes: dict[int | None, int] = {}
        for position, (noun, operand, map) in enumerate(zip(OPERAND_NAMES, self.operands, maps, strict=True)):
            type = operand.type
            assert isinstance(type, TensorType)
            if map.dim_count != len(iterators) or not map.is_projected_permutation():
                raise Invalid(
                    f"expected a projected permutation of {len(iterators)} loops for the {noun}, but got {map}"
                )
            if type.element is not (element := kind.element_types()[position]):
                raise Invalid(f"expected elements of type '{element}' in the {noun}, but got '{type.element}'")
            tile = tuple(size for _, size in self.tile_axes(position))
            if type.shape[len(map.results) :] != tile:
                expected = f"{len(map.results)} outer dimensions and a tile of {'x'.join(f'{size}' for size in tile)}"
                raise Invalid(f"expected the {noun} to have {expected}, but got '{type}'")
            for loop, size in zip(map.dim_positions, type.shape, strict=False):
                if size is not None and sizes.setdefault(loop, size) != size:
                    raise Invalid(f"loop {loop} has size {sizes[loop]}, but size {size} in the {noun}")
        for loop, iterator in enumerate(iterators):
            if not any(loop in map.used_dims for map in maps):
                raise Invalid(f"has loop {loop} in none of its indexing maps")
            if iterator != (expected := "parallel" if loop in maps[2].used_dims else "reduction"):
                raise Invalid(f"expected loop {loop} to be {expected}, but it is {iterator}")


class PropertyList(Directive):
    """`<a = 1, b = 2>`. Older files put the properties in the attribute dictionary."""

    grammar = '["<" commas{(WORD "=" ATTRIBUTE)} ">"]'

    def parse(self, draft: Draft, parsed: Any) -> None:
        for name, _ in parsed or ():
            if name not in draft.definition.property_names:
                raise Invalid(f"has the unsupported field '{name}'")
        draft.properties.update(parsed or ())

    def print(self, op: InnerTiledOp, out: Writer) -> None:
        entries = (f"{each.name} = {out.show(op.properties.entries[each.name])}" for each in self.fields)
        out.write(f" <{', '.join(entries)}>")


class InnerTiledOp(TiledProduct, name="iree_codegen.inner_tiled"):
    """Multiply two matrices of tiles, and add the product to a third. `kind` says how a tile is stored."""

    inputs: Operands[TensorType]
    outputs: Operands[TensorType]
    semantics: Property[Attribute]
    products: Results[TensorType] = inferred("outputs")
    syntax = (
        "`ins` `(` $inputs `)` `outs` `(` $outputs `)`"
        " custom<PropertyList>($indexing_maps, $iterator_types, $kind, $semantics)"
        " attr-dict `:` type($inputs) `into` type($outputs)"
    )

    def verify(self) -> None:
        if (len(self.inputs), len(self.outputs)) != (2, 1):
            raise Invalid(f"expected 2 inputs and 1 output, but has {len(self.inputs)} and {len(self.outputs)}")
        if "permutations" in self.attributes:
            raise Invalid("has the unsupported field 'permutations'")
        if not isinstance(self.semantics, TileSemantics):
            raise Invalid(f"has the unsupported semantics {self.semantics}; expected #iree_gpu.mma_semantics")
        self.semantics.check_supported()
        super().verify()
