"""What a dispatch computes."""

from __future__ import annotations

from pyopt.dialects import flow
from pyopt.interp import Frame, Ties, semantics, ties
from pyopt.interp.array import check_same_shape


@semantics
def dispatch(op: flow.DispatchRegionOp, frame: Frame) -> list[object]:
    promised = [
        frame.ints(op.result_sizes(result)) if sizes else None
        for result, sizes in zip(op.results, op.dynamic_sizes(), strict=True)
    ]
    results = frame.run(op.body)
    for position, (result, shape) in enumerate(zip(results, promised, strict=True)):
        if shape is not None:
            check_same_shape(result.shape, shape, f"result {position} and its declaration")
    return results


@ties
def dispatch_ties(op: flow.DispatchRegionOp, sizes: Ties) -> None:
    sizes.enter(op.body)
    sizes.same(op.results, op.body.terminator.operands)
    for result, dynamic in zip(op.results, op.dynamic_sizes(), strict=True):
        if dynamic:
            sizes.equal(sizes.of(result), sizes.numbers(op.result_sizes(result)))
