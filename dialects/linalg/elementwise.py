"""Named ops that compute each element of the result from one element of each input."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import AffineMaps, Directive, Draft, Property, Writer, field
from pyopt.diagnostics import Invalid
from pyopt.dialects.linalg.attributes import PARALLEL, ElementwiseKindAttr, TypeFnAttr
from pyopt.dialects.linalg.named import NamedOp
from pyopt.dialects.linalg.structured import operand_shape
from pyopt.dialects.linalg.syntax import NamedInsOuts, ResultTypes
from pyopt.index.affine import AffineMap


class PointwiseOp(NamedOp):
    """One parallel loop for each dimension of the init."""

    @property
    def iterator_types(self) -> tuple[str, ...]:
        return (PARALLEL,) * len(operand_shape(self.operands[-1].type))

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        """The identity for each operand, except that one of rank 0 is broadcast."""
        count = self.loop_count
        return tuple(
            AffineMap.of_dims(count, range(count if operand_shape(each.type) else 0)) for each in self.operands
        )


class FillOp(PointwiseOp, name="linalg.fill"):
    """Set every element to one scalar."""

    formula = "identity"

    @property
    def value(self) -> ir.Value:
        return self.operands[0]

    def verify_signature(self) -> None:
        if self.operands and isinstance(found := self.value.type, ir.TensorType | ir.MemRefType):
            raise Invalid(f"expected a scalar to fill with, but found '{found}'")
        super().verify_signature()


class CopyOp(PointwiseOp, name="linalg.copy"):
    """Copy each element, converting it to the type of the init."""

    cast: Property[TypeFnAttr | None] = field(default=None)
    formula = "cast"

    @property
    def casts_unsigned(self) -> bool:
        return self.cast is TypeFnAttr("cast_unsigned")


class UnlessIdentityMaps(Directive):
    grammar = '["indexing_maps" "=" ATTRIBUTE]'

    def parse(self, draft: Draft, parsed: ir.Attribute | None) -> None:
        if parsed is not None:
            draft.properties["indexing_maps"] = parsed

    def print(self, op: ElementwiseOp, out: Writer) -> None:
        if op.indexing_maps != op.identity_maps:
            out.write(f" indexing_maps = {out.show(op.properties.entries['indexing_maps'])}")


class ElementwiseOp(PointwiseOp, name="linalg.elementwise"):
    """Apply the function `kind`. Indexing maps may transpose or broadcast the inputs."""

    kind: Property[ElementwiseKindAttr]
    maps: Property[AffineMaps | None] = field(default=None, name="indexing_maps")
    syntax = (
        "`kind` `` `=` `` qualified($kind) custom<UnlessIdentityMaps>() custom<NamedInsOuts>() custom<ResultTypes>()"
    )
    directives = (NamedInsOuts, ResultTypes)

    @property
    def function(self) -> str:
        return self.kind.value

    @property
    def identity_maps(self) -> tuple[AffineMap, ...]:
        return (AffineMap.identity(self.loop_count),) * len(self.operands)

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return self.identity_maps if self.maps is None else self.maps

    def after_parsing(self) -> None:
        super().after_parsing()
        if self.operands and "indexing_maps" not in self.properties:
            maps = ir.ArrayAttr(tuple(map(ir.AffineMapAttr, self.identity_maps)))
            self.properties = self.properties.updated({"indexing_maps": maps})


class ExpOp(PointwiseOp, name="linalg.exp"):
    """e to the power of each element."""

    formula = "exp"


class LogOp(PointwiseOp, name="linalg.log"):
    """The natural logarithm of each element."""

    formula = "log"


class AbsOp(PointwiseOp, name="linalg.abs"):
    """The magnitude of each float."""

    formula = "abs"


class CeilOp(PointwiseOp, name="linalg.ceil"):
    """Round each element up."""

    formula = "ceil"


class FloorOp(PointwiseOp, name="linalg.floor"):
    """Round each element down."""

    formula = "floor"


class NegFOp(PointwiseOp, name="linalg.negf"):
    """Flip the sign of each float."""

    formula = "negf"


class ReciprocalOp(PointwiseOp, name="linalg.reciprocal"):
    """1 divided by each element."""

    formula = "reciprocal"


class RoundOp(PointwiseOp, name="linalg.round"):
    """Round each element to a whole number, halves away from zero."""

    formula = "round"


class SqrtOp(PointwiseOp, name="linalg.sqrt"):
    """The square root of each element."""

    formula = "sqrt"


class RsqrtOp(PointwiseOp, name="linalg.rsqrt"):
    """1 divided by the square root of each element."""

    formula = "rsqrt"


class SquareOp(PointwiseOp, name="linalg.square"):
    """Each float times itself."""

    formula = "square"


class TanhOp(PointwiseOp, name="linalg.tanh"):
    """The hyperbolic tangent of each element."""

    formula = "tanh"


class ErfOp(PointwiseOp, name="linalg.erf"):
    """The error function of each element."""

    formula = "erf"


class AddOp(PointwiseOp, name="linalg.add"):
    """Add element by element."""

    formula = "add"


class SubOp(PointwiseOp, name="linalg.sub"):
    """Subtract element by element."""

    formula = "sub"


class MulOp(PointwiseOp, name="linalg.mul"):
    """Multiply element by element."""

    formula = "mul"


class DivOp(PointwiseOp, name="linalg.div"):
    """Divide element by element; integers are signed."""

    formula = "div"


class DivUnsignedOp(PointwiseOp, name="linalg.div_unsigned"):
    """Divide unsigned integers element by element."""

    formula = "div_unsigned"


class MaxOp(PointwiseOp, name="linalg.max"):
    """The larger of each pair of elements; integers are signed."""

    formula = "max_signed"


class MinOp(PointwiseOp, name="linalg.min"):
    """The smaller of each pair of elements; integers are signed."""

    formula = "min_signed"


class PowFOp(PointwiseOp, name="linalg.powf"):
    """Each float of the first input to the power of that of the second."""

    formula = "powf"


class SelectOp(PointwiseOp, name="linalg.select"):
    """Each element from the second input where the first is true, and else from the third."""

    formula = "select"
