"""`--linalg-collapse-products`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, tensor
from pyopt.dialects.linalg import GenericOp, build
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap, Dim
from pyopt.ir import Operation, TensorType, Value
from pyopt.ir.walks import known_ops
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter

Run = tuple[int, ...]
"""Loops that become one, from the outermost in."""


class CollapseProducts(Pass, name="linalg-collapse-products"):
    """Merge loops, so that each product has one M, N and K, and its elementwise consumers have its shape."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        products: set[Value] = set()
        """The results of products, and of their consumers."""

        def collapse(op: GenericOp, rewriter: Rewriter) -> None:
            runs = _runs_of_consumer(op, products) if op.is_parallel else _runs_of_product(op)
            if runs is not None:
                order = list(range(len(op.operands)))
                if not op.is_parallel and _has_columns_first(op):
                    order[:2] = 1, 0
                products.update((_rebuild(op, runs, order, rewriter) if runs or order[0] else op).results)

        for op in known_ops(root):
            if isinstance(op, GenericOp) and op.results and op.parent and rewriter.attempt(op, collapse):
                report.count("ops collapsed")
            elif isinstance(op, linalg.StructuredOp) and build.contraction_of(op):
                products.update(op.results)


def _has_columns_first(op: GenericOp) -> bool:
    """Whether the first input has the loop along the rows of the result. A product is fastest if that is N."""
    first, second, result = op.indexing_maps
    return any(loop in first.used_dims - second.used_dims for loop in result.dim_positions[-1:])


def _runs_of_product(op: GenericOp) -> list[Run] | None:
    """Loops of one kind merge if they are neighbours in every operand."""
    if (contraction := build.contraction_of(op)) is None:
        return None
    orders = [map.dim_positions for map in op.indexing_maps]
    runs: list[Run] = []
    for loops in filter(None, contraction):
        holders = [order for order in orders if loops[0] in order]
        for loop in sorted(loops, key=holders[0].index):
            if runs and runs[-1][-1] in loops and all((runs[-1][-1], loop) in pairwise(order) for order in holders):
                runs[-1] += (loop,)
            else:
                runs.append((loop,))
    return [run for run in runs if run[1:]]


def _runs_of_consumer(op: GenericOp, products: set[Value]) -> list[Run] | None:
    """Those that undo the `expand_shape` between a product and `op`. None if it reads no product."""
    whole = [(value, map) for value, map in zip(op.inputs, op.indexing_maps, strict=False) if map.is_permutation]
    for value, map in whole:
        if (
            isinstance(expand := value.producer, tensor.ExpandShapeOp)
            and expand.src in products
            and len(value.uses) == 1
        ):
            loops = [loop for loop in map.dim_positions if loop is not None]
            return [tuple(loops[dim] for dim in group) for group in expand.reassociation if group[1:]]
    return [] if any(value in products for value, _ in whole) else None


def _rebuild(op: GenericOp, runs: Sequence[Run], order: Sequence[int], rewriter: Rewriter) -> GenericOp:
    """With the loops of each run merged, and the operands in that order."""
    if op.index_ops or any(isinstance(each.type, TensorType) and each.type.encoding for each in op.operands):
        raise Decline("not collapsed: its body reads a loop index, or an operand has an encoding")
    before = {inner: outer for run in runs for outer, inner in pairwise(run)}
    kept = [loop for loop in range(op.loop_count) if loop not in before]
    groups = [_groups(map, before) for map in op.indexing_maps]
    renumbered = [Dim(kept.index(loop) if loop in kept else 0) for loop in range(op.loop_count)]
    maps = [
        AffineMap(len(kept), 0, tuple(map.results[group[0]].substitute(renumbered) for group in own))
        for map, own in zip(op.indexing_maps, groups, strict=True)
    ]
    operands = [_collapsed(rewriter, value, own) for value, own in zip(op.operands, groups, strict=True)]
    count = len(op.inputs)
    new = build.generic(
        rewriter,
        [operands[at] for at in order[:count]],
        operands[count:],
        [maps[at] for at in order],
        [op.iterator_types[loop] for loop in kept],
        lambda inner, elements: build.copy_body(inner, op.body, [elements[order.index(at)] for at in sorted(order)]),
    )
    new.attributes = op.attributes
    results = [
        tensors.expand_shape(rewriter, result, own, tensors.sizes(rewriter, init))
        if result.type is not init.type
        else result
        for result, init, own in zip(new.results, op.inits, groups[count:], strict=True)
    ]
    producers = [operand.producer for operand in op.operands]
    rewriter.replace(op, results)
    rewriter.erase_dead(producers)
    return new


def _groups(map: AffineMap, before: dict[int, int]) -> list[list[int]]:
    """The dimensions of an operand that become one. `before` gives the loop that must precede each merged one."""
    loops, groups = map.dim_positions, list[list[int]]()
    is_whole = all((inner in loops) == (outer in loops) for inner, outer in before.items())
    if not is_whole or not map.is_projected_permutation(allow_zeros=True):
        raise Decline(f"not collapsed: the map {map} has only some of the loops that would merge")
    for dim, loop in enumerate(loops):
        if loop is None or loop not in before:
            groups.append([dim])
        elif dim and loops[dim - 1] == before[loop]:
            groups[-1].append(dim)
        else:
            raise Decline(f"not collapsed: the map {map} does not keep d{before[loop]} and d{loop} together")
    return groups


def _collapsed(rewriter: Rewriter, value: Value, groups: Sequence[Sequence[int]]) -> Value:
    if len(groups) == len(linalg.operand_shape(value.type)):
        return value
    expand = value.producer
    if isinstance(expand, tensor.ExpandShapeOp) and expand.reassociation == tuple(map(tuple, groups)):
        return expand.src
    return tensors.collapse_shape(rewriter, value, groups)
