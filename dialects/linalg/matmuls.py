"""Named ops that add up products."""

from __future__ import annotations

from typing import ClassVar

from pyopt import ir
from pyopt.decl import AffineMaps, Directive, Draft, Property, Writer, field, passes_types_on
from pyopt.diagnostics import Invalid
from pyopt.dialects.linalg.attributes import TypeFnAttr
from pyopt.dialects.linalg.named import FixedRankOp, NamedOp, iterators_for, maps_from
from pyopt.dialects.linalg.syntax import NamedInsOuts, ResultTypes


class CastingProductOp(NamedOp):
    """Converts its inputs to the element type of the init as `cast` says, signed by default."""

    cast: Property[TypeFnAttr | None] = field(default=None)
    formula = "multiply_add"

    @property
    def casts_unsigned(self) -> bool:
        return self.cast is TypeFnAttr("cast_unsigned")

    def verify_signature(self) -> None:
        super().verify_signature()
        if len(self.indexing_maps) != 3:
            raise Invalid(f"expected 3 indexing maps, but found {len(self.indexing_maps)}")


class ContractOp(CastingProductOp, name="linalg.contract"):
    """Multiply two inputs and add up over the loops that the init lacks, as the indexing maps say."""

    indexing_maps: Property[AffineMaps]
    syntax = "`indexing_maps` `=` $indexing_maps custom<NamedInsOuts>() custom<ResultTypes>()"
    directives = (NamedInsOuts, ResultTypes)

    def verify_signature(self) -> None:
        super().verify_signature()
        for map in self.indexing_maps:
            if not map.is_projected_permutation():
                raise Invalid(f"expected each indexing map to list distinct loops, but found {map}")
        lhs, rhs, result = (map.used_dims for map in self.indexing_maps)
        for loop in range(self.loop_count):
            if loop not in result and loop not in lhs & rhs:
                raise Invalid(f"expected loop d{loop} to index the result or both inputs")
        if self.is_parallel:
            raise Invalid("expected at least one loop that indexes both inputs and not the result")


class UnlessUsualMaps(Directive):
    grammar = '["indexing_maps" "=" ATTRIBUTE]'

    @passes_types_on
    def parse(self, draft: Draft, parsed: ir.Attribute | None) -> None:
        if parsed is not None:
            draft.properties["indexing_maps"] = parsed

    def print(self, op: MatrixProductOp, out: Writer) -> None:
        if op.indexing_maps != maps_from(op.indexing):
            out.write(f" indexing_maps = {out.show(op.properties.entries['indexing_maps'])}")


class MatrixProductOp(CastingProductOp):
    """Indexing maps other than the usual ones transpose or broadcast its inputs."""

    indexing: ClassVar[str]
    other_indexing: ClassVar[tuple[str, str]] = ("bkm bk mk k", "bnk bk kn k")
    """How else the first and the second input may be indexed."""
    syntax = "custom<UnlessUsualMaps>() custom<NamedInsOuts>() custom<ResultTypes>()"
    directives = (NamedInsOuts, ResultTypes)

    @property
    def iterator_types(self) -> tuple[str, ...]:
        return iterators_for(maps_from(self.indexing)[-1])

    def verify_signature(self) -> None:
        super().verify_signature()
        loops, usual = self.indexing.partition(":")[0], maps_from(self.indexing)
        for position, others in enumerate(self.other_indexing):
            allowed = (usual[position], *maps_from(f"{loops}: {others}"))
            if (found := self.indexing_maps[position]) not in allowed:
                choices = ", ".join(f"({', '.join(map(str, each.results))})" for each in allowed)
                raise Invalid(f"expected indexing map #{position} to give one of {choices}, but found {found}")
        if "b" in loops and self.indexing_maps[2] is not usual[2]:
            raise Invalid(
                f"expected the indexing map of the result to be {usual[2]}, but found {self.indexing_maps[2]}"
            )


class MatmulOp(MatrixProductOp, name="linalg.matmul"):
    """Add the product of two matrices to the init."""

    indexing = "mnk: mk kn mn"
    other_indexing = ("km k", "nk k")
    indexing_maps: Property[AffineMaps] = field(default=maps_from(indexing))


class BatchMatmulOp(MatrixProductOp, name="linalg.batch_matmul"):
    """A matrix product for each index of the first dimension."""

    indexing = "bmnk: bmk bkn bmn"
    indexing_maps: Property[AffineMaps] = field(default=maps_from(indexing))


class BatchReduceMatmulOp(MatrixProductOp, name="linalg.batch_reduce_matmul"):
    """The sum of a batch of matrix products."""

    indexing = "bmnk: bmk bkn mn"
    indexing_maps: Property[AffineMaps] = field(default=maps_from(indexing))


class DotOp(FixedRankOp, name="linalg.dot"):
    """The inner product of two vectors."""

    indexing = "k: k k -"


class MatvecOp(FixedRankOp, name="linalg.matvec"):
    """A matrix times a vector."""

    indexing = "mk: mk k m"


class VecmatOp(FixedRankOp, name="linalg.vecmat"):
    """A vector times a matrix."""

    indexing = "nk: k kn n"


class BatchMatvecOp(FixedRankOp, name="linalg.batch_matvec"):
    """A batch of matrices, each times its vector."""

    indexing = "bmk: bmk bk bm"


class BatchVecmatOp(FixedRankOp, name="linalg.batch_vecmat"):
    """A batch of vectors, each times its matrix."""

    indexing = "bnk: bk bkn bn"


class Mmt4DOp(FixedRankOp, name="linalg.mmt4d"):
    """A product of tiled matrices, of which the second is transposed."""

    indexing = "mnkxyz: mkxz nkyz mnxy"


class BatchMmt4DOp(FixedRankOp, name="linalg.batch_mmt4d"):
    """A batch of `linalg.mmt4d`."""

    indexing = "bmnkxyz: bmkxz bnkyz bmnxy"


class QuantizedMatmulOp(FixedRankOp, name="linalg.quantized_matmul"):
    """A matrix product that first subtracts a zero point from each input."""

    indexing = "mnk: mk kn - - mn"
    formula = "quantized_multiply_add"


class QuantizedBatchMatmulOp(FixedRankOp, name="linalg.quantized_batch_matmul"):
    """A batch of `linalg.quantized_matmul`."""

    indexing = "bmnk: bmk bkn - - bmn"
    formula = "quantized_multiply_add"
