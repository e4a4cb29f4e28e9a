"""`--linalg-specialize-generic-ops`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations
from typing import Any

from pyopt import ir
from pyopt.decl import constant_of
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.linalg.bodies import arity
from pyopt.dialects.linalg.build import transpose
from pyopt.dialects.linalg.convolutions import WindowOp
from pyopt.dialects.linalg.named import NamedOp, maps_from
from pyopt.dialects.tensor.build import empty, ranked
from pyopt.index.affine import AffineMap, Dim
from pyopt.index.simplify import linear_form
from pyopt.ir import Operation, TensorType, Value
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.passes.transforms.named_forms import has_body, has_loops, matched_loops
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter

_MOST_INPUTS_REORDERED = 3


class SpecializeGenericOps(Pass, name="linalg-specialize-generic-ops"):
    """Rewrite each linalg.generic as the named op that does exactly the same, if there is one."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_and_fold(root, [unfold_input_maps, specialize], report)


def specialize(op: linalg.GenericOp, rewriter: Rewriter) -> linalg.StructuredOp:
    if len(op.inits) != 1:
        raise Decline("no named op has this number of inits")
    if (value := _filled_with(op, rewriter)) is not None:
        return rewriter.replace_with(op, linalg.FillOp(inputs=[value], inits=op.inits))
    count = len(op.inputs)
    for order in permutations(range(count)) if count <= _MOST_INPUTS_REORDERED else [tuple(range(count))]:
        positions = (*order, count)
        maps = [op.indexing_maps[at] for at in positions]
        for named in _candidates([op.operands[at] for at in order], op.inits[0], maps):
            if has_body(named, op.body, positions) and has_loops(named, maps, op.iterator_types):
                named.attributes = op.attributes
                return rewriter.replace_with(op, named)
            named.erase()
    raise Decline("no named op has these loops and this body")


def _filled_with(op: linalg.GenericOp, rewriter: Rewriter) -> Value | None:
    value = op.body.terminator.operands[0]
    if not op.is_parallel or not op.indexing_maps[-1].is_permutation:
        return None
    if value.producer is not None and op.body.ops[:-1] == [value.producer] and constant_of(value) is not None:
        return rewriter.clone(value.producer).results[0]
    value = op.operands[value.position] if value in op.body.arguments else value
    is_scalar = isinstance(value.type, ir.IntegerType | ir.IndexType | ir.FloatType | ir.ComplexType)
    return value if is_scalar and op.body.first is op.body.last else None


@cache
def _kinds() -> list[Any]:
    """The named ops whose class alone says what their body is."""
    kinds = (kind for kind in vars(linalg).values() if isinstance(kind, type) and issubclass(kind, NamedOp))
    others = (linalg.FillOp, linalg.ContractOp, linalg.ElementwiseOp)
    return [kind for kind in dict.fromkeys(kinds) if "name" in vars(kind) and kind not in others]


def _candidates(inputs: Sequence[Value], init: Value, maps: Sequence[AffineMap]) -> Iterator[linalg.StructuredOp]:
    """Ops in no block that may have these maps. The caller erases those that it does not take."""
    for kind in _kinds():
        if arity(kind.formula) == len(inputs) and (fields := _fields_for(kind, maps)) is not None:
            yield kind(inputs=inputs, inits=[init], **fields)
            if "cast" in kind.definition.fields:
                yield kind(inputs=inputs, inits=[init], cast=linalg.TypeFnAttr("cast_unsigned"), **fields)
    is_shaped = len(inputs) == 1 and isinstance(inputs[0].type, TensorType | ir.MemRefType)
    if is_shaped and maps[0].is_projected_permutation() and maps[1].is_permutation:
        read, written = maps[0].dim_positions, maps[1].dim_positions
        if len(read) == len(written):
            yield linalg.TransposeOp(input=inputs[0], init=init, permutation=tuple(map(read.index, written)))
        else:
            added = tuple(dim for dim, loop in enumerate(written) if loop not in read)
            yield linalg.BroadcastOp(input=inputs[0], init=init, dimensions=added)


def _fields_for(kind: Any, maps: Sequence[AffineMap]) -> dict[str, Any] | None:
    """The fields, such as strides, with which the op could have these maps; None if it cannot."""
    if not hasattr(kind, "indexing"):
        return {} if len(set(maps)) == 1 else None
    plain = maps_from(kind.indexing)
    if (loops := matched_loops(plain, maps)) is None:
        return None
    if not issubclass(kind, WindowOp):
        return {}
    strides, dilations = [], []
    for own, index in zip(plain[0].results, maps[0].results, strict=True):
        if not isinstance(own, Dim):
            factors = linear_form(index).terms
            outer, inner = sorted(own.dims, key=lambda loop: loop not in plain[-1].used_dims)
            strides.append(factors.get(Dim(loops[outer]), 0))
            dilations.append(factors.get(Dim(loops[inner]), 0))
    return {"strides": _i64_tensor(strides), "dilations": _i64_tensor(dilations)}


def _i64_tensor(numbers: Sequence[int]) -> ir.DenseElementsAttr:
    return ir.DenseElementsAttr.of(TensorType((len(numbers),), ir.i64), [ir.IntegerAttr(each) for each in numbers])


def unfold_input_maps(op: linalg.GenericOp, rewriter: Rewriter) -> None:
    """Transpose and broadcast the inputs of an elementwise op on static tensors beforehand, as a named one needs."""
    maps, count = op.indexing_maps, len(op.inputs)
    types = ir.types_of(op.operands)
    if not op.is_parallel or not all(
        isinstance(type, TensorType) and type.is_static and not type.encoding for type in types
    ):
        return
    if len(maps) < 3 or not all(map.is_identity for map in maps[count:]):
        return
    if all(map.is_identity for map in maps) or not all(map.is_projected_permutation() for map in maps):
        return
    inputs = list(op.inputs)
    for at, map in enumerate(maps[:count]):
        if (order := [map.dim_positions.index(loop) for loop in sorted(map.used_dims)]) != sorted(order):
            inputs[at] = transpose(rewriter, inputs[at], order)
        if added := tuple(loop for loop in range(op.loop_count) if loop not in map.used_dims):
            init = empty(rewriter, ranked(op.inits[0]).type.static_shape, ir.element_type(types[at]))
            inputs[at] = rewriter.insert(linalg.BroadcastOp(input=inputs[at], init=init, dimensions=added)).results[0]
    rewriter.update(op, inputs=inputs, indexing_maps=(maps[-1],) * len(maps))
