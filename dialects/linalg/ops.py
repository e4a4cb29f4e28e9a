"""The structured ops that have a body or a list of dimensions, and softmax."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from pyopt import ir
from pyopt.decl import (
    AffineMaps,
    Constants,
    DestinationStyle,
    Effect,
    Folded,
    I64Array,
    Operand,
    Operands,
    Property,
    Results,
    SingleBlock,
    field,
)
from pyopt.decl.interfaces import tensors_written
from pyopt.decl.slices import shape_text
from pyopt.diagnostics import NOWHERE, Invalid
from pyopt.dialects import tensor
from pyopt.dialects.linalg import syntax as forms
from pyopt.dialects.linalg.attributes import PARALLEL, REDUCTION, IteratorTypes
from pyopt.dialects.linalg.named import ImpliedBodyOp
from pyopt.dialects.linalg.structured import StructuredOp, YieldOp, buffer_effects, check_destinations, operand_shape
from pyopt.index.affine import AffineMap
from pyopt.ir import MemRefType, Region, TensorType, Type, Value, types_of

TensorOrMemRef = TensorType | MemRefType

_LONG_BODY = "attr-dict (custom<BodyArguments>()^ custom<IndentedBody>())?"
_BODY_DIRECTIVES = (forms.PayloadInsOuts, forms.BodyArguments, forms.IndentedBody)


def _check_shape(what: str, value: Value, expected: Sequence[int | None]) -> None:
    if operand_shape(value.type) != tuple(expected):
        raise Invalid(f"expected {what} to have the shape {shape_text(expected)}, but its type is '{value.type}'")


@cache
def _without(rank: int, dims: tuple[int, ...]) -> AffineMap:
    return AffineMap.of_dims(rank, [dim for dim in range(rank) if dim not in dims])


class GenericOp(StructuredOp, name="linalg.generic"):
    """Run a scalar body at each point of a nest of loops. The maps say which elements it reads and writes."""

    inputs: Operands[Type] = field(default=())
    inits: Operands[Type]
    indexing_maps: Property[AffineMaps]
    iterator_types: Property[IteratorTypes]
    doc: Property[str | None] = field(default=None)
    library_call: Property[str | None] = field(default=None)
    result_tensors: Results[TensorType] = field(default=(), derive=tensors_written)
    body: SingleBlock = field(terminator=YieldOp)
    syntax = "custom<GenericHeader>() $body custom<ResultTypes>()"
    directives = (forms.GenericHeader, forms.ResultTypes)

    def argument_names(self, region: Region) -> Sequence[str]:
        return ["in"] * len(self.inputs) + ["out"] * len(self.inits)


class ShortBodyOp(StructuredOp):
    """A body of one op may be written as that op's name."""

    def argument_names(self, region: Region) -> Sequence[str]:
        return ["in"] * len(self.inputs) + ["init"] * len(self.inits)

    def after_parsing(self) -> None:
        for op in self.walk():
            if op.location is NOWHERE:
                op.location = self.location


class MapOp(ShortBodyOp, name="linalg.map"):
    """Compute each element of the result from the elements at the same place in the inputs."""

    inputs: Operands[TensorOrMemRef] = field(default=())
    init: Operand[TensorOrMemRef]
    result_tensors: Results[TensorType] = field(default=(), derive=tensors_written, ssa_name="mapped")
    body: SingleBlock = field(terminator=YieldOp)
    syntax = f"custom<PayloadInsOuts>() {_LONG_BODY}"
    directives = _BODY_DIRECTIVES

    @property
    def iterator_types(self) -> tuple[str, ...]:
        return (PARALLEL,) * self.init.type.rank

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return (_without(self.init.type.rank, ()),) * len(self.operands)

    def after_parsing(self) -> None:
        """Older versions of MLIR gave the body no argument for the init."""
        super().after_parsing()
        blocks = self.regions[0].blocks if self.regions else []
        init = self.operands[-1].type if self.operands else None
        if blocks and isinstance(init, ir.ShapedType) and len(blocks[0].arguments) == len(self.operands) - 1:
            blocks[0].add_argument(init.element, self.location)

    def verify_signature(self) -> None:
        for input in self.inputs:
            _check_shape("each input", input, self.init.type.shape)


class ReduceOp(ShortBodyOp, name="linalg.reduce"):
    """Combine the elements of each input along `dimensions` into its init."""

    inputs: Operands[TensorOrMemRef]
    inits: Operands[TensorOrMemRef]
    dimensions: Property[I64Array]
    result_tensors: Results[TensorType] = field(default=(), derive=tensors_written, ssa_name="reduced")
    body: SingleBlock = field(terminator=YieldOp)
    syntax = f"custom<PayloadInsOuts>() `dimensions` `=` $dimensions ` ` {_LONG_BODY}"
    directives = _BODY_DIRECTIVES
    has_equal_groups = True

    @property
    def iterator_types(self) -> tuple[str, ...]:
        return tuple(REDUCTION if dim in self.dimensions else PARALLEL for dim in range(self.inputs[0].type.rank))

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        rank, count = self.inputs[0].type.rank, len(self.inputs)
        return (_without(rank, ()),) * count + (_without(rank, self.dimensions),) * count

    def verify_signature(self) -> None:
        if not self.inputs or len(self.inputs) != len(self.inits):
            raise Invalid(f"expected as many outs as ins, and some, but found {len(self.inits)} and {len(self.inputs)}")
        shape, dims = self.inputs[0].type.shape, self.dimensions
        if any(a >= b for a, b in pairwise([-1, *dims, len(shape)])):
            raise Invalid(f"expected dimensions below {len(shape)} in increasing order, but found {list(dims)}")
        for input, init in zip(self.inputs, self.inits, strict=True):
            _check_shape("each input", input, shape)
            _check_shape("each init", init, [size for dim, size in enumerate(shape) if dim not in dims])


class RearrangingOp(ImpliedBodyOp):
    """Each element of the result is an element of the input."""

    input: Operand[TensorOrMemRef]
    init: Operand[TensorOrMemRef]
    formula = "identity"

    def fold(self, constants: Constants) -> Folded | None:
        if not self.results:
            return None
        if self.indexing_maps[0].is_identity and self.input.type is self.init.type:
            return self.input
        return tensor.splat_of(self.init.type, tensor.splat_element(constants[0]))


class TransposeOp(RearrangingOp, name="linalg.transpose"):
    """Reorder dimensions: dimension `i` of the result is dimension `permutation[i]` of the input."""

    permutation: Property[I64Array]
    result_tensors: Results[TensorType] = field(default=(), derive=tensors_written, ssa_name="transposed")
    syntax = "custom<InferringInsOuts>() `permutation` `=` $permutation ` ` attr-dict"
    directives = (forms.InferringInsOuts,)

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        rank = len(self.permutation)
        return AffineMap.of_dims(rank, map(self.permutation.index, range(rank))), _without(rank, ())

    def verify_signature(self) -> None:
        shape = self.input.type.shape
        if sorted(self.permutation) != list(range(len(shape))):
            raise Invalid(f"expected a permutation of {len(shape)} dimensions, but found {list(self.permutation)}")
        _check_shape("the init", self.init, [shape[dim] for dim in self.permutation])
        super().verify_signature()


class BroadcastOp(RearrangingOp, name="linalg.broadcast"):
    """Repeat the input along the `dimensions` that the result adds."""

    dimensions: Property[I64Array]
    result_tensors: Results[TensorType] = field(default=(), derive=tensors_written, ssa_name="broadcasted")
    syntax = "custom<InferringInsOuts>() `dimensions` `=` $dimensions ` ` attr-dict"
    directives = (forms.InferringInsOuts,)

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return _without(self.init.type.rank, self.dimensions), _without(self.init.type.rank, ())

    def verify_signature(self) -> None:
        shape, dims = self.init.type.shape, self.dimensions
        if len(set(dims) & set(range(len(shape)))) != len(dims):
            raise Invalid(f"expected distinct dimensions below {len(shape)}, but found {list(dims)}")
        _check_shape("the input", self.input, [size for dim, size in enumerate(shape) if dim not in dims])
        super().verify_signature()


class SoftmaxOp(DestinationStyle, name="linalg.softmax"):
    """Exponentiate, and scale so that the elements along `dimension` add up to 1."""

    input: Operand[TensorOrMemRef]
    output: Operand[TensorOrMemRef]
    dimension: Property[int]
    result_tensors: Results[TensorType] = field(default=(), derive=tensors_written)
    syntax = """attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)`
        `outs` `(` $output `:` type($output) `)` (`->` type($result_tensors)^)?"""

    @property
    def destinations(self) -> Sequence[Value]:
        return (self.output,)

    def own_effects(self) -> Effect:
        return buffer_effects(self.operands)

    def verify(self) -> None:
        input, output = self.input.type, self.output.type
        check_destinations([output], types_of(self.results))
        if not ir.shapes_compatible(input.shape, output.shape):
            raise Invalid(f"expected an input and an output of one shape, but found '{input}' and '{output}'")
        if not 0 <= self.dimension < input.rank:
            raise Invalid(f"expected one of the {input.rank} dimensions of the input, but found {self.dimension}")

    def effects_on(self, position: int) -> Effect:
        return Effect.WRITE if position else Effect.READ
