"""Vector ops that combine elements: reductions, scans and products."""

from __future__ import annotations

from collections.abc import Collection
from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    AffineMaps,
    ArrayOf,
    Directive,
    Draft,
    I64Array,
    Operand,
    OptionalOperand,
    Property,
    Result,
    Speculatable,
    Writer,
    field,
    inferred,
)
from pyopt.decl.codecs import AsAttribute
from pyopt.diagnostics import Invalid
from pyopt.dialects.arith import FastMathAttr
from pyopt.dialects.vector.attributes import CombiningKindAttr, IteratorTypeAttr
from pyopt.dialects.vector.masks import Maskable, mask_for
from pyopt.dialects.vector.shapes import (
    Extent,
    RankedVector,
    check_count,
    check_same_element,
    check_type,
    extents,
    scalar_of,
    vector_of,
    vector_or_scalar,
)
from pyopt.ir import DictionaryAttr, Type, VectorType


class ReductionOp(Speculatable, Maskable, name="vector.reduction"):
    """Combine the elements of a 1-D vector, and `acc` if it is given, into a scalar."""

    kind: Property[CombiningKindAttr]
    source: Operand[VectorType]
    acc: OptionalOperand[Type] = field(default=None, type_of="result")
    fastmath: Property[FastMathAttr] = field(default=FastMathAttr())
    result: Result[Type] = inferred("source", scalar_of)
    syntax = (
        "$kind `,` $source (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($source) `into` type($result)"
    )

    def verify(self) -> None:
        if self.source.type.rank > 1:
            raise Invalid(f"unsupported reduction rank: expected 0 or 1, but found {self.source.type.rank}")
        self.kind.check_element(self.result.type)

    def expected_mask_type(self) -> VectorType:
        return mask_for(self.source.type)


def reduced_type(source: VectorType, dims: Collection[int]) -> Type:
    return vector_or_scalar([extent for dim, extent in enumerate(extents(source)) if dim not in dims], source.element)


class MultiDimReductionOp(Speculatable, Maskable, name="vector.multi_reduction"):
    """Combine the elements along `reduction_dims`, and then with `acc`."""

    kind: Property[CombiningKindAttr]
    source: Operand[RankedVector]
    acc: Operand[Type]
    reduction_dims: Property[I64Array]
    result: Result[Type] = inferred("acc")
    syntax = "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($result)"

    def verify(self) -> None:
        check_type("the result", self.result.type, reduced_type(self.source.type, self.reduction_dims))

    def expected_mask_type(self) -> VectorType:
        return mask_for(self.source.type)


class ScanOp(Speculatable, name="vector.scan"):
    """Give the running combination along one dimension, and its last value."""

    kind: Property[CombiningKindAttr]
    source: Operand[RankedVector]
    initial_value: Operand[VectorType]
    reduction_dim: Property[int]
    inclusive: Property[bool]
    dest: Result[RankedVector] = inferred("source", ssa_name="dest")
    accumulated_value: Result[VectorType] = inferred("initial_value", ssa_name="accumulated_value")
    syntax = "$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)"

    def verify(self) -> None:
        source, dim = self.source.type, self.reduction_dim
        if not 0 <= dim < source.rank:
            raise Invalid(f"expected a reduction dimension below {source.rank}, but found {dim}")
        expected = source.shape[:dim] + source.shape[dim + 1 :]
        if self.initial_value.type.shape != expected:
            raise Invalid(f"expected an initial value of shape {list(expected)}, but found '{self.initial_value.type}'")
        self.kind.check_element(source.element)


def _outer_type(lhs: Type, rhs: Type) -> VectorType:
    if not isinstance(lhs, VectorType) or lhs.rank != 1:
        raise Invalid(f"expected 1-d vector for operand #1, but found '{lhs}'")
    if isinstance(rhs, VectorType) and rhs.rank != 1:
        raise Invalid(f"expected 1-d vector or a scalar for operand #2, but found '{rhs}'")
    return vector_of(extents(lhs) + extents(rhs), lhs.element)


class OuterProductTail(Directive):
    grammar = '[DICTIONARY] ":" TYPE "," TYPE'

    def parse(self, draft: Draft, parsed: Any) -> None:
        attributes, lhs, rhs = parsed
        result = _outer_type(lhs, rhs)
        draft.add_attributes(attributes)
        draft.set_types(lhs=lhs, rhs=rhs, acc=result if draft.operands.get("acc") else None, result=result)

    def print(self, op: OuterProductOp, out: Writer) -> None:
        omitted = ("kind",) if op.acc is None else ()
        out.write(f"{out.attributes(op, omit=omitted)} : {out.types([op.lhs, op.rhs])}")


class OuterProductOp(Speculatable, Maskable, name="vector.outerproduct"):
    """Multiply each element of `lhs` by each of `rhs`, which may be a scalar, and combine with `acc`."""

    lhs: Operand[RankedVector]
    rhs: Operand[Type]
    acc: OptionalOperand[RankedVector] = field(default=None, type_of="result")
    kind: Property[CombiningKindAttr] = field(default=CombiningKindAttr("add"))
    result: Result[RankedVector]
    syntax = "$lhs `,` $rhs (`,` $acc^)? custom<OuterProductTail>()"

    def verify(self) -> None:
        check_same_element(self.lhs, self.rhs)
        check_type("the result", self.result.type, _outer_type(self.lhs.type, self.rhs.type))
        if self.result.type.rank == 2 and self.result.type.scalable == (0,):
            raise Invalid("expected either both or only #2 operand dim to be scalable")
        self.kind.check_element(self.result.type.element)

    def expected_mask_type(self) -> VectorType:
        return mask_for(self.result.type)


class ContractionTraits(Directive):
    """The leading dictionary, in which iterator types are plain strings."""

    grammar = "ATTRIBUTE"

    def parse(self, draft: Draft, parsed: ir.Attribute) -> None:
        iterators = parsed.get("iterator_types") if isinstance(parsed, DictionaryAttr) else None
        if not isinstance(parsed, DictionaryAttr) or not isinstance(iterators, ir.ArrayAttr):
            raise Invalid(f"expected a dictionary with an array 'iterator_types', but got {parsed}")
        typed = (
            IteratorTypeAttr(each.value) if isinstance(each, ir.StringAttr) else each for each in iterators.elements
        )
        draft.add_attributes(parsed.updated({"iterator_types": ir.ArrayAttr(tuple(typed))}))

    def print(self, op: ContractionOp, out: Writer) -> None:
        words = ir.ArrayAttr(tuple(ir.StringAttr(iterator.value) for iterator in op.iterator_types))
        out.write(f" {out.show(op.properties.updated({'iterator_types': words}))}")


class ContractionOp(Speculatable, Maskable, name="vector.contract"):
    """Multiply elements of `lhs` and `rhs` as the indexing maps pair them, and combine the products into `acc`."""

    lhs: Operand[RankedVector]
    rhs: Operand[RankedVector]
    acc: Operand[Type]
    indexing_maps: Property[AffineMaps]
    iterator_types: Property[Annotated[tuple[IteratorTypeAttr, ...], ArrayOf(AsAttribute(IteratorTypeAttr))]]
    kind: Property[CombiningKindAttr] = field(default=CombiningKindAttr("add"))
    result: Result[Type] = inferred("acc")
    syntax = (
        "custom<ContractionTraits>($indexing_maps, $iterator_types, $kind) $lhs `,` $rhs `,` $acc attr-dict"
        " `:` type($lhs) `,` type($rhs) `into` type($result)"
    )

    @property
    def operand_loops(self) -> list[list[int]]:
        """For `lhs`, `rhs` and `acc`: the loop that runs along each dimension."""
        return [[loop for loop in map.dim_positions if loop is not None] for map in self.indexing_maps]

    def loop_extents(self) -> list[Extent]:
        found: dict[int, Extent] = {}
        for operand, loops in zip((self.lhs, self.rhs), self.operand_loops, strict=False):
            for loop, extent in zip(loops, extents(operand.type), strict=True):
                if (known := found.setdefault(loop, extent)).size != extent.size:
                    raise Invalid(f"expected one size for loop d{loop}, but found {known} and {extent}")
        check_count("loops that index 'lhs' or 'rhs'", len(found), len(self.iterator_types))
        return [found[loop] for loop in range(len(found))]

    def verify(self) -> None:
        check_same_element(self.lhs, self.rhs)
        element = self.lhs.type.element
        if isinstance(element, ir.IntegerType) and element.signedness:
            raise Invalid(f"only supports signless integer types, but found '{element}'")
        check_count("indexing maps", len(self.indexing_maps), 3)
        for position, (map, operand) in enumerate(zip(self.indexing_maps, self.operands, strict=True)):
            check_count(f"symbols in indexing map {position}", map.symbol_count, 0)
            check_count(f"inputs of indexing map {position}", map.dim_count, len(self.iterator_types))
            check_count(f"results of indexing map {position}", len(map.results), len(extents(operand.type)))
            if not map.is_projected_permutation():
                raise Invalid(f"expected indexing map {position} to be a projected permutation, but it is {map}")
        lhs, rhs, acc = self.operand_loops
        contracted = {loop for loop in lhs if loop in rhs and self.iterator_types[loop].value == "reduction"}
        if not contracted:
            raise Invalid("expected at least one contracting dimension pair")
        loops, element = self.loop_extents(), scalar_of(self.result.type)
        is_scalar = len(contracted) == len(loops)
        check_type(
            "the result", self.result.type, element if is_scalar else vector_of((loops[d] for d in acc), element)
        )
        self.kind.check_element(element)

    def expected_mask_type(self) -> VectorType:
        return vector_of(self.loop_extents(), ir.i1)
