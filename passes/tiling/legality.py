"""Whether the steps of a structured op may be regrouped. Each check raises `Decline` with the reason."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from pyopt.analysis.aliases import may_alias
from pyopt.decl import Effect, Op
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg
from pyopt.dialects.arith.build import combiner_of, flags_of, has_zero, neutral_of
from pyopt.dialects.linalg.build import has_contraction_body
from pyopt.index.affine import AffineExpr, AffineMap, Dim
from pyopt.index.simplify import linear_form
from pyopt.ir import MemRefType, Operation, TensorType, Value
from pyopt.passes.transforms.traps import body_ops


def reduction_loops(op: linalg.StructuredOp) -> list[int]:
    """The loops that are marked as reductions, or whose steps may write one element: not alone in some output."""
    output_maps = op.indexing_maps[len(op.inputs) :]
    return [
        loop
        for loop, kind in enumerate(op.iterator_types)
        if kind == linalg.REDUCTION or any(loop not in map.dim_positions for map in output_maps)
    ]


def is_growing_sum(index: AffineExpr) -> bool:
    """Whether it is `c + a1 * d1 + a2 * d2 + ...` with `c >= 0` and every `a > 0`."""
    form = linear_form(index)
    return form.constant >= 0 and all(isinstance(term, Dim) and factor > 0 for term, factor in form.terms.items())


def check_types(values: Iterable[Value]) -> None:
    for value in values:
        if isinstance(value.type, TensorType) and value.type.encoding is not None:
            raise Decline(f"unsupported: the operand type {value.type} has an encoding")
        if isinstance(value.type, MemRefType) and value.type.strided is None:
            raise Decline(f"unsupported: the layout of {value.type} is not strided")


def check_supported(op: linalg.StructuredOp) -> None:
    check_types(op.operands)
    # An implied body only computes. An assertion is harmless too, since each element is still computed.
    # So is a load, unless the op itself writes memory.
    harmless = Effect.READ if op.is_on_tensors else Effect.NONE
    for inner in body_ops(op) if op.regions else ():
        if not isinstance(inner, Op):
            raise Decline(f"unsupported: '{inner.name}' in the body is unknown, and may have side effects")
        if inner.own_effects() not in harmless and inner.name != "cf.assert":
            raise Decline(f"unsupported: '{inner.name}' in the body has side effects")


def check_not_empty(op: linalg.StructuredOp) -> None:
    if 0 in op.loop_sizes:
        raise Decline(f"nothing to tile: loop d{op.loop_sizes.index(0)} has extent 0")
    check_has_elements(op.operands)


def check_has_elements(values: Iterable[Value]) -> None:
    for value in values:
        if 0 in linalg.operand_shape(value.type):
            raise Decline(f"nothing to tile: an operand of type {value.type} has no elements")


def accumulation(op: linalg.StructuredOp, output: int) -> tuple[Operation, Value] | None:
    """`(combiner, x)` if the body updates this output as `combiner(out, x)`."""
    body = op.body
    current, update = body.arguments[len(op.inputs) + output], body.terminator.operands[output].producer
    if update is None or combiner_of(update) is None or current not in update.operands:
        return None
    return update, update.operands[update.operands[0] is current]


def neutral_input(op: linalg.StructuredOp, loops: Sequence[int]) -> int | float | None:
    """A value for the `ins` with which the extra steps of `loops` change nothing, if there is one."""
    input_maps = op.indexing_maps[: len(op.inputs)]
    reads = [index for map in input_maps for index in map.results]
    if not all(loop in map.dim_positions for loop in loops for map in input_maps):
        return None
    if len(op.inputs) == 2 and has_contraction_body(op):
        values = [*op.body.arguments, *(result for inner in op.body.ops for result in inner.results)]
        is_direct = all(isinstance(index, Dim) or index.dims.isdisjoint(loops) for index in reads)
        return 0 if is_direct and all(has_zero(value.type) for value in values) else None
    if len(op.inputs) == len(op.inits) == 1 and all(isinstance(index, Dim) or not index.dims for index in reads):
        element, found = op.body.arguments[0], accumulation(op, 0)
        if found is not None and found[1] is element:
            return neutral_of(found[0])
    return None


def check_reduction_order(op: linalg.StructuredOp, tiled: Collection[int]) -> None:
    """Tiling the first reduction loop keeps the order of each element's updates; tiling a later one does not."""
    if reordered := [loop for loop in reduction_loops(op)[1:] if loop in tiled]:
        reorderable_combiners(op, reordered[0])


def reorderable_combiners(op: linalg.StructuredOp, tiled: int) -> list[Operation]:
    """The op that updates each output, if the updates may come in any order, as tiling that loop needs."""
    from_outputs: set[Value] = set(op.body.arguments[len(op.inputs) :])
    for outer in op.body.ops:
        if any(operand in from_outputs for inner in outer.walk() for operand in inner.operands):
            from_outputs.update(outer.results)
    combiners, change = [], f"tiling loop d{tiled} changes the reduction order"
    for output in range(len(op.inits)):
        found = accumulation(op, output)
        if found is None or found[1] in from_outputs:
            plain = "a plain sum, product, minimum, maximum or bitwise reduction"
            raise Decline(f"{change}, and output #{output} is not {plain}")
        if promised := sorted(flags_of(found[0]) & {"nsw", "nuw"}):
            raise Decline(f"{change}, and '{found[0].name}' promises {promised[0]} only for the order that it has")
        combiners.append(found[0])
    return combiners


def _overlaps_itself(type: MemRefType) -> bool:
    """Whether the static strides may give two elements one address. A dynamic size counts as 2."""
    assert type.strided is not None
    pairs = zip(type.strided.strides, type.shape, strict=True)
    reach = 0
    for stride, size in sorted((abs(stride), size or 2) for stride, size in pairs if stride is not None and size != 1):
        if stride <= reach:
            return True
        reach += stride * (size - 1)
    return False


def check_no_aliasing(operands: Sequence[Value], maps: Sequence[AffineMap], first_output: int) -> None:
    """Tiling reorders the steps, which shows if one step writes what another reads or writes."""
    buffers = {at: value.type for at, value in enumerate(operands) if isinstance(value.type, MemRefType)}
    for written in (position for position in buffers if position >= first_output):
        map, output = maps[written], written - first_output
        if _overlaps_itself(buffers[written]):
            raise Decline(f"output #{output} may alias itself: its strides overlap")
        is_one_to_one = map.is_projected_permutation(allow_zeros=True) and len(map.used_dims) == map.dim_count
        for other in buffers:
            is_in_place = operands[other] is operands[written] and maps[other] is map and is_one_to_one
            if other != written and not is_in_place and may_alias(operands[written], operands[other]):
                raise Decline(f"output #{output} may alias operand #{other}")
