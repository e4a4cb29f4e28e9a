"""Masks, and running an op under one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from pyopt.dialects import vector
from pyopt.interp import Array, Data, Frame, Unsupported, either, semantics
from pyopt.interp.rules import Table

FunctionT = TypeVar("FunctionT", bound=Callable[..., Array | None])
_MASKABLE: Table[Callable[[Any, Frame, Data], Array | None]] = Table()


def maskable(function: FunctionT) -> FunctionT:
    """Marks a rule that takes the mask of a `vector.mask` as its third argument."""
    _MASKABLE.add(function, function)
    return function


def select(mask: Data, chosen: Array, otherwise: Array) -> Array:
    return Array.join([chosen, otherwise], lambda sides: np.where(mask, *sides), chosen.rank).share()


@semantics(lanes="batched")
def bounded_mask(op: vector.CreateMaskOp | vector.ConstantMaskOp, frame: Frame) -> Array:
    shape = op.result.type.shape
    bounds = frame.all(op.bounds) if isinstance(op, vector.CreateMaskOp) else map(Array.index, op.mask_dim_sizes)
    mask, undefined = np.ones(shape, bool), None
    for bound, index in zip(bounds, np.indices(shape, sparse=True) or [0], strict=True):
        limit = bound.with_rank(len(shape))
        mask, undefined = mask & (index < limit.data), either(undefined, limit.undefined)
    return Array(np.asarray(mask), undefined, len(shape))


@semantics
def run_masked(op: vector.MaskOp, frame: Frame) -> list[object]:
    mask, masked = frame.defined(op.mask, "the mask"), op.masked
    frame.machine.reached.add(op.body)
    if masked is None:
        results = frame.all(op.body.terminator.operands)
    elif rule := _MASKABLE.find(masked):
        result = rule(masked, frame, mask)
        results = [] if result is None else [result]
    else:
        raise Unsupported(f"'{masked.name}' has no known meaning under a mask")
    return results if op.passthru is None else [select(mask, results[0], frame[op.passthru])]
