"""Whether a named linalg op does just what some loops and a body do."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pyopt.decl import Commutative, ConstantLike, FlagsAttr, constant_of
from pyopt.diagnostics import Invalid
from pyopt.dialects import linalg
from pyopt.index.affine import AffineMap, Dim
from pyopt.index.simplify import constant_difference
from pyopt.ir import Block, Value

_LONGEST_NAMED_BODY = 16


def matched_loops(own: Sequence[AffineMap], others: Sequence[AffineMap]) -> list[int] | None:
    """For each loop of `own`, the loop of `others` that indexes the same dimensions alone; None if they differ."""
    if [len(map.results) for map in own] != [len(map.results) for map in others]:
        return None
    pairs = {
        (loop, other)
        for first, second in zip(own, others, strict=True)
        for loop, other in zip(first.dim_positions, second.dim_positions, strict=True)
        if loop is not None
    }
    loops = [other for _, other in sorted(pair for pair in pairs if pair[1] is not None) if other is not None]
    is_renaming = len(pairs) == own[0].dim_count == others[0].dim_count == len(set(loops))
    return loops if is_renaming else None


def has_loops(named: linalg.StructuredOp, maps: Sequence[AffineMap], iterators: Sequence[str]) -> bool:
    """Whether the named op has these maps and iterator types, with its loops in any order."""
    loops = matched_loops(named.indexing_maps, maps)
    if loops is None or named.iterator_types != tuple(iterators[loop] for loop in loops):
        return False
    return all(
        constant_difference(index.substitute(list(map(Dim, loops))), other) == 0
        for own, theirs in zip(named.indexing_maps, maps, strict=True)
        for index, other in zip(own.results, theirs.results, strict=True)
    )


def has_body(named: linalg.StructuredOp, body: Block, positions: Sequence[int]) -> bool:
    """Whether the named op is valid and computes `body`, whose argument `positions[i]` is its operand `i`."""
    try:
        named.verify_signature()
    except Invalid:
        return False
    own = named.body
    if own is body and list(positions) == sorted(positions):
        return True
    if len(body.ops) > _LONGEST_NAMED_BODY or len(body.terminator.operands) != 1:
        return False
    return _formula(own, positions) == _formula(body, range(len(positions)))


def _formula(body: Block, positions: Sequence[int]) -> Hashable:
    """What a body yields, and how many ops it has. Flags only make promises, so an op may lose them."""
    terms: dict[Value, Hashable] = dict(zip(body.arguments, positions, strict=True))
    ops = [op for op in body.ops[:-1] if not isinstance(op, ConstantLike)]
    for op in ops:
        operands = [terms.get(operand, constant_of(operand) or operand) for operand in op.operands]
        properties = tuple(item for item in op.properties.items if not isinstance(item[1], FlagsAttr))
        key = op.name, properties, frozenset(operands) if isinstance(op, Commutative) else tuple(operands)
        terms.update({result: (key, result.position, result.type) for result in op.results})
    return terms.get(body.terminator.operands[0]), len(ops)
