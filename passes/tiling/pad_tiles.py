"""`--pad-tiles`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Size
from pyopt.diagnostics import Decline
from pyopt.dialects import arith, linalg
from pyopt.dialects.affine import build as indices
from pyopt.dialects.arith.build import constant, index_value
from pyopt.dialects.arith.folding import filled
from pyopt.dialects.linalg import build as structured
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, Dim
from pyopt.ir import Builder, Operation, Value
from pyopt.ir.walks import known_ops
from pyopt.passes.tiling import legality
from pyopt.passes.transforms.traps import hazard_on_padding
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class Padding(NamedTuple):
    """The static shape of each operand, what to pad the `ins` with, and the loops whose extra steps must be masked."""

    shapes: Sequence[tuple[int, ...]]
    value: int | float
    masked: Sequence[int]


class PadTiles(Pass, name="pad-tiles"):
    """Pad partial tiles, so that each structured op runs on static shapes."""

    def run(self, root: Operation, report: Report) -> None:
        bounds, rewriter = ValueBounds(), Rewriter(report)
        paddings: dict[linalg.StructuredOp, Padding] = {}
        for op in known_ops(root):
            if isinstance(op, linalg.StructuredOp) and op.is_on_tensors and None in op.loop_sizes:
                try:
                    paddings[op] = plan_padding(op, bounds)
                except Decline as reason:
                    report.declined(op, str(reason))
        for op, padding in reversed(paddings.items()):
            rewriter.attempt(op, partial(pad, padding))
            report.count("ops padded")


def plan_padding(op: linalg.StructuredOp, bounds: ValueBounds) -> Padding:
    extents = [_loop_bound(op, loop, bounds) if size is None else size for loop, size in enumerate(op.loop_sizes)]
    if hazard := hazard_on_padding(op, trust_constant_divisors=False):
        raise Decline(f"its body may trap on the padding: {hazard}")
    legality.check_supported(op)
    shapes = []
    for operand, map in zip(op.operands, op.indexing_maps, strict=True):
        shape = tuple(_padded_size(op, (operand, dim), index, extents, bounds) for dim, index in enumerate(map.results))
        if shape != linalg.operand_shape(operand.type) and filled(linalg.operand_element(operand.type), 0) is None:
            raise Decline(f"unsupported: there is no zero to pad {operand.type} with")
        if 0 in shape:  # No slice of such a tensor is valid, so the results could not be cut back.
            raise Decline(f"nothing to pad: an operand of type {operand.type} has no elements")
        shapes.append(shape)
    # An extra step is harmless if it writes only to padding: its loop is parallel, and alone in every output.
    accumulating = [loop for loop in legality.reduction_loops(op) if op.loop_sizes[loop] is None]
    neutral = legality.neutral_input(op, accumulating) if accumulating else 0
    return Padding(shapes, 0, accumulating) if neutral is None else Padding(shapes, neutral, ())


def _loop_bound(op: linalg.StructuredOp, loop: int, bounds: ValueBounds) -> int:
    found = [bounds.upper((operand, dim)) for operand, dim in op.dims_of_loop(loop)]
    if (bound := min((each for each in found if each is not None), default=None)) is None:
        raise Decline(f"no static bound on the extent of loop d{loop}; tile that loop first")
    return max(bound, 1)


def _padded_size(
    op: linalg.StructuredOp,
    dimension: tuple[Value, int],
    index: AffineExpr,
    extents: Sequence[int],
    bounds: ValueBounds,
) -> int:
    """What the padded loops reach, or more if the operand may have elements to spare."""
    if isinstance(index, Dim):
        return extents[index.position]
    operand, dim = dimension
    own = bounds.upper((operand, dim))
    if own is None:
        raise Decline(f"no static bound on dimension {dim} of operand #{op.operands.index(operand)}")
    if all(op.loop_sizes[loop] is not None for loop in index.dims):
        return max(own, 0)
    if not legality.is_growing_sum(index):
        raise Decline(f"no static bound on the index {index} once its loops are padded")
    return max(own, index.evaluate([extent - 1 for extent in extents]) + 1, 0)


def pad(padding: Padding, op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    count = len(op.inputs)
    sizes: dict[Value, Sequence[Size]] = {}
    padded: dict[tuple[Value, tuple[int, ...], bool], Value] = {}
    operands = []
    for position, (operand, shape) in enumerate(zip(op.operands, padding.shapes, strict=True)):
        key = operand, shape, position < count
        if shape != linalg.operand_shape(operand.type) and key not in padded:
            sizes[operand] = sizes.get(operand) or tensors.sizes(rewriter, operand)
            high = [indices.subtract(rewriter, new, old) for new, old in zip(shape, sizes[operand], strict=True)]
            value = constant(rewriter, padding.value if position < count else 0, linalg.operand_element(operand.type))
            padded[key] = tensors.pad(rewriter, operand, [0] * len(shape), high, value, shape)
        operands.append(padded.get(key, operand))
    if padding.masked:
        extents = {loop: sizes[operand][dim] for loop in padding.masked for operand, dim in op.dims_of_loop(loop)[:1]}
        copy: linalg.StructuredOp = _masked(op, operands, extents, rewriter)
    else:
        copy = rewriter.insert(op.on_operands(operands[:count], operands[count:]))
    results = [
        new if new.type is init.type else tensors.extract_slice(rewriter, new, [0] * len(sizes[init]), sizes[init])
        for new, init in zip(copy.results, op.inits, strict=True)
    ]
    rewriter.replace(op, results)


def _masked(
    op: linalg.StructuredOp, operands: Sequence[Value], extents: dict[int, Size], rewriter: Rewriter
) -> linalg.GenericOp:
    """A generic that leaves its outputs as they are at each step past the true `extents` of some loops."""
    count = len(op.inputs)
    limits = {loop: index_value(rewriter, extent) for loop, extent in extents.items()}

    def body(builder: Builder, elements: Sequence[Value]) -> list[Value]:
        updated = structured.copy_body(builder, op.body, elements)
        ivs = {loop: builder.insert(linalg.IndexOp(dim=loop)).result for loop in limits}
        inside, *others = (
            builder.insert(arith.CmpIOp(predicate="ult", lhs=ivs[loop], rhs=limit)).result
            for loop, limit in limits.items()
        )
        for other in others:
            inside = builder.insert(arith.AndIOp(lhs=inside, rhs=other)).result
        return [
            builder.insert(arith.SelectOp(condition=inside, true_value=new, false_value=old)).result
            for new, old in zip(updated, elements[count:], strict=True)
        ]

    generic = structured.generic(
        rewriter, operands[:count], operands[count:], op.indexing_maps, op.iterator_types, body
    )
    generic.attributes = op.attributes
    return generic
