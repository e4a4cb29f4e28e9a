"""The bases of the ops whose name implies their body. They store no region."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import ClassVar

from pyopt import ir
from pyopt.decl import Operands, Results, field, passes_types_on
from pyopt.decl.interfaces import tensors_written
from pyopt.diagnostics import Invalid
from pyopt.dialects.linalg.attributes import PARALLEL, REDUCTION
from pyopt.dialects.linalg.bodies import arity, implied_body
from pyopt.dialects.linalg.structured import StructuredOp, operand_element
from pyopt.dialects.linalg.syntax import NamedInsOuts, ResultTypes
from pyopt.index.affine import AffineExpr, AffineMap, Dim
from pyopt.ir import Block, Region, TensorType, Type

_MEMOIZED_MAPS = "linalg.memoized_indexing_maps"
_WINDOW_LOOPS = {"D": "k", "H": "i", "W": "j"}


class ImpliedBodyOp(StructuredOp):
    formula: ClassVar[str]
    """The name of the body: see `implied_body`."""

    @property
    def function(self) -> str:
        return self.formula

    @property
    def casts_unsigned(self) -> bool:
        return False

    @property
    def body(self) -> Block:
        elements = tuple([operand_element(operand.type) for operand in self.operands])
        return implied_body(self.function, elements, self.casts_unsigned)

    @property
    def iterator_types(self) -> tuple[str, ...]:
        return iterators_for(self.indexing_maps[-1])

    def verify_signature(self) -> None:
        if (found := (len(self.inputs), len(self.inits))) != (expected := arity(self.function), 1):
            raise Invalid(f"expected {expected} ins and 1 outs, but found {found[0]} and {found[1]}")
        _ = self.body

    def generic_regions(self) -> Sequence[Region]:
        try:
            self.verify_signature()
        except Invalid:
            return [Region()]
        shared = Region()
        shared.blocks.append(self.body)
        return [ir.clone_region(shared)]

    @passes_types_on
    def after_parsing(self) -> None:
        for region in self.regions:
            for op in [op for block in region.blocks for op in block.ops]:
                op.erase()
        self.regions = ()
        if _MEMOIZED_MAPS in self.attributes:
            self.attributes = self.attributes.updated({_MEMOIZED_MAPS: None})


@cache
def iterators_for(result_map: AffineMap) -> tuple[str, ...]:
    return tuple(PARALLEL if loop in result_map.used_dims else REDUCTION for loop in range(result_map.dim_count))


class NamedOp(ImpliedBodyOp):
    inputs: Operands[Type]
    inits: Operands[Type]
    result_tensors: Results[TensorType] = field(default=(), derive=tensors_written)
    syntax = "custom<NamedInsOuts>() custom<ResultTypes>()"
    directives = (NamedInsOuts, ResultTypes)


class FixedRankOp(NamedOp):
    """A named op whose maps follow from `indexing`."""

    indexing: ClassVar[str]
    """See `maps_from`."""
    formula = "multiply_add"

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return maps_from(self.indexing)

    def generic_attributes(self) -> ir.DictionaryAttr:
        try:
            self.verify_signature()
        except Invalid:
            return self.attributes
        return self.attributes.updated({_MEMOIZED_MAPS: ir.ArrayAttr(tuple(map(ir.AffineMapAttr, self.indexing_maps)))})


@cache
def maps_from(indexing: str, strides: tuple[int, ...] = (), dilations: tuple[int, ...] = ()) -> tuple[AffineMap, ...]:
    """Read `"mnk: mk kn mn"`: a letter for each loop, and then the indices of each operand; `-` if it has none.

    `D`, `H` and `W` slide a window: `H` is `h * stride + i * dilation`. The loop in the window of `D` is `k`, and in
    that of `W` it is `j`.
    """
    loops, _, operands = indexing.partition(":")
    indices: dict[str, AffineExpr] = {letter: Dim(position) for position, letter in enumerate(loops)}
    for axis, letter in enumerate(filter(str.isupper, operands)):
        stride, dilation = (steps[axis] if steps else 1 for steps in (strides, dilations))
        indices[letter] = indices[letter.lower()] * stride + indices[_WINDOW_LOOPS[letter]] * dilation
    return tuple(
        AffineMap(len(loops), 0, tuple(map(indices.__getitem__, word.strip("-")))) for word in operands.split()
    )
