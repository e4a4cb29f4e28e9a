"""The encoding of a contraction's operand."""

from __future__ import annotations

from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, ClassVar, Self

from pyopt import ir
from pyopt.decl import DialectAttribute
from pyopt.diagnostics import Invalid
from pyopt.index.affine import AffineMap
from pyopt.ir import Attribute, Formatter, Type
from pyopt.ir.types import Shape, format_size


class EncodingAttr(DialectAttribute, name="iree_encoding.encoding"):
    """Promises the layout that suits one operand of a contraction, without choosing it."""

    operand_index: ir.IntegerAttr
    op_type: str
    element_types: tuple[Type, ...]
    user_indexing_maps: tuple[tuple[AffineMap, ...], ...] = ()
    """For each operand, the maps that lead from the loops to its dimensions, one after the other."""
    iteration_sizes: Shape | None = None
    others: tuple[tuple[str, Attribute], ...] = ()
    """Fields that have no meaning here. They are printed back."""
    alias_prefix: ClassVar[str] = "encoding"
    grammar: ClassVar[str] = (
        '"<" commas{(("op_type") "=" WORD | ("iteration_sizes") "=" "[" commas{(INTEGER | "?")} "]"'
        ' | WORD "=" ATTRIBUTE)} ">"'
    )

    @classmethod
    def parse(cls, parsed: list[tuple[str, Any]]) -> Self:
        given = dict(parsed)
        if len(given) < len(parsed):
            raise Invalid(f"{cls.declared_as} has a parameter twice")
        for name in ("operand_index", "op_type", "element_types"):
            if name not in given:
                raise Invalid(f"{cls.declared_as} needs the parameter '{name}'")
        index, sizes = given.pop("operand_index"), given.pop("iteration_sizes", None)
        if not isinstance(index, ir.IntegerAttr):
            raise Invalid(f"expected an integer for 'operand_index', but got {index}")
        maps = _elements(given.pop("user_indexing_maps", ir.ArrayAttr(())), Attribute, "maps")
        lists = [each if isinstance(each, ir.ArrayAttr) else ir.ArrayAttr((each,)) for each in maps]
        return cls(
            index,
            given.pop("op_type"),
            _elements(given.pop("element_types"), Type, "types"),
            tuple(tuple(item.map for item in _elements(each, ir.AffineMapAttr, "affine maps")) for each in lists),
            None if sizes is None else tuple(size if isinstance(size, int) else None for size in sizes),
            tuple(given.items()),
        )

    def verify(self) -> None:
        for maps in self.user_indexing_maps:
            if not maps or any(len(inner.results) != outer.dim_count for inner, outer in pairwise(maps)):
                raise Invalid(f"the maps [{', '.join(map(str, maps))}] of an encoding cannot be composed")
        if self.user_indexing_maps and not 0 <= self.operand < len(self.user_indexing_maps):
            raise Invalid(
                f"'operand_index' is {self.operand}, but there are {len(self.user_indexing_maps)} indexing maps"
            )
        if self.iteration_sizes is not None:
            if not self.user_indexing_maps:
                raise Invalid("an encoding with 'iteration_sizes' needs 'user_indexing_maps'")
            for maps in self.user_indexing_maps:
                if maps[0].dim_count != len(self.iteration_sizes):
                    raise Invalid(f"an encoding has {len(self.iteration_sizes)} iteration sizes, but the map {maps[0]}")

    @property
    def operand(self) -> int:
        """0 for the LHS, 1 for the RHS, 2 for the accumulator and the result."""
        return self.operand_index.value

    @cached_property
    def tensor_map(self) -> AffineMap:
        """From the contraction's loops to the dimensions of the tensor that has this encoding."""
        return reduce(lambda inner, outer: outer.compose(inner), self.user_indexing_maps[self.operand])

    def format_body(self, show: Formatter) -> str:
        entries = [
            f"operand_index = {show(self.operand_index)}",
            f"op_type = {self.op_type}",
            f"element_types = [{show.all(self.element_types)}]",
        ]
        if self.user_indexing_maps:
            texts = [(len(maps), show.all(map(ir.AffineMapAttr, maps))) for maps in self.user_indexing_maps]
            entries.append(f"user_indexing_maps = [{', '.join(text if n == 1 else f'[{text}]' for n, text in texts)}]")
        if self.iteration_sizes is not None:
            entries.append(f"iteration_sizes = [{', '.join(map(format_size, self.iteration_sizes))}]")
        entries += [f"{name} = {show(value)}" for name, value in self.others]
        return f"<{', '.join(entries)}>"


def _elements(array: Attribute, kind: type[Attribute], noun: str) -> tuple[Any, ...]:
    if not isinstance(array, ir.ArrayAttr) or not all(isinstance(element, kind) for element in array.elements):
        raise Invalid(f"expected an array of {noun} in an encoding, but got {array}")
    return array.elements
