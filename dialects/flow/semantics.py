"""What a dispatch computes."""

from __future__ import annotations

from pyopt.dialects import flow
from pyopt.interp import Frame, semantics
from pyopt.interp.array import check_same_shape
from pyopt.validate.sizes import Ties, ties


@semantics
def dispatch(op: flow.DispatchRegionOp, frame: Frame) -> list[object]:
    promised = {result.position: frame.ints(shape) for result, shape in op.dynamic_shapes().items()}
    results = frame.run(op.body)
    for position, shape in promised.items():
        check_same_shape(results[position].shape, shape, f"result {position} and its declaration")
    return results


@ties
def dispatch_ties(op: flow.DispatchRegionOp, sizes: Ties) -> None:
    sizes.enter(op.body)
    sizes.same(op.results, op.body.terminator.operands)
    for result, shape in op.dynamic_shapes().items():
        sizes.equal(sizes.of(result), sizes.numbers(shape))
