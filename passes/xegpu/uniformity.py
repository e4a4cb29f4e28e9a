"""Which values of lane-level code are sure to be the same in all lanes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyopt.analysis.flow import flows_of
from pyopt.decl import Effect, FunctionLike, Op
from pyopt.dialects import scf
from pyopt.dialects.gpu import levels
from pyopt.ir import Operation, Value
from pyopt.passes.xegpu.units import Warp, is_private, unit_ops


def uniform_values(function: FunctionLike, *, is_called: bool) -> set[Value]:
    """A launch gives all lanes the same arguments, but a call need not."""
    arguments = () if is_called else function.region.blocks[0].arguments
    causes: dict[Value, Sequence[Value]] = {value: () for value in arguments if not is_private(value)}
    for op in unit_ops(function):
        causes.update(_causes_in(op))

    # A loop's values depend on each other, so start from all and strike out what a varying value reaches.
    effects: dict[Value, list[Value]] = {}
    for value, sources in causes.items():
        for source in sources:
            effects.setdefault(source, []).append(value)
    uniform, varying = set(causes), [source for source in effects if source not in causes]
    while varying:
        for value in effects.pop(varying.pop(), ()):
            uniform.discard(value)
            varying.append(value)
    return uniform


def _causes_in(op: Operation) -> Iterator[tuple[Value, Sequence[Value]]]:
    """The values of an op that are uniform if certain others are, with those others."""
    if isinstance(op, Warp):
        pairs = zip(op.results, op.body.terminator.operands, strict=True)
        yield from ((share, ()) for share, whole in pairs if share.type is whole.type)
    elif isinstance(op, scf.ForOp):
        yield op.counter, (op.lower_bound, op.step)
        for flow in flows_of(op):
            iter_arg, result = flow.targets
            yield iter_arg, flow.values
            yield result, (iter_arg, op.counter, op.upper_bound)
    elif isinstance(op, scf.IfOp):
        yield from ((flow.targets[0], (op.condition, *flow.values)) for flow in flows_of(op))
    elif _is_function_of_operands(op):
        yield from ((result, op.operands) for result in op.results)


def _is_function_of_operands(op: Operation) -> bool:
    return isinstance(op, Op) and op.own_effects() is Effect.NONE and not op.regions and not levels.differs_by_lane(op)
