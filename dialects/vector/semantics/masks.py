"""Masks, and running an op under one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from pyopt.dialects import vector
from pyopt.interp import Array, Data, Frame, Unsupported, either, semantics
from pyopt.interp.array import compact
from pyopt.interp.in_place import Use, in_place, through_branches
from pyopt.interp.rules import Table
from pyopt.ir import Value

FunctionT = TypeVar("FunctionT", bound=Callable[..., object])
_MASKABLE: Table[Callable[[Any, Frame, Data | None], object]] = Table()


def maskable(function: FunctionT) -> FunctionT:
    """Marks a rule that takes the mask of a `vector.mask` as its third argument."""
    _MASKABLE.add(function, function)
    return function


def mask_of(value: Value | None, frame: Frame) -> Data | None:
    """None if it leaves nothing out. An axis along which it does not change may have the size 1."""
    mask = None if value is None else compact(frame.defined(value, "the mask"))
    return None if mask is None or mask.all() else mask


def select(mask: Data | None, chosen: Array, otherwise: Array) -> Array:
    if mask is None:
        return chosen
    sides = [chosen, otherwise.with_rank(chosen.rank)]
    return Array.join(sides, lambda sides: np.where(mask, *sides), chosen.rank).share()


@semantics(lanes="batched")
def bounded_mask(op: vector.CreateMaskOp | vector.ConstantMaskOp, frame: Frame) -> Array:
    shape = op.result.type.shape
    bounds = frame.all(op.bounds) if isinstance(op, vector.CreateMaskOp) else map(Array.index, op.mask_dim_sizes)
    mask, undefined = np.ones((1,) * len(shape), bool), None
    for bound, index in zip(bounds, np.indices(shape, sparse=True) or [0], strict=True):
        limit = bound.with_rank(len(shape))
        if not (inside := np.asarray(index < limit.data)).all():
            mask = np.asarray(mask & inside)
        undefined = either(undefined, limit.undefined)
    return Array(mask, undefined, len(shape)).repeated(shape)


@semantics(lanes="batched", tensors="wrapped")
def run_masked(op: vector.MaskOp, frame: Frame) -> list[object]:
    mask, masked = mask_of(op.mask, frame), op.masked
    frame.machine.reached.add(op.body)
    if masked is None:
        results = frame.all(op.body.terminator.operands)
    elif rule := _MASKABLE.find(masked):
        result = rule(masked, frame, mask)
        results = [] if result is None else [result]
    else:
        raise Unsupported(f"'{masked.name}' has no known meaning under a mask")
    return results if op.passthru is None else [select(mask, results[0], frame[op.passthru])]


@in_place
def mask_use(op: vector.MaskOp, tensor: Value) -> Use | None:
    return through_branches(op, [op.body], tensor)
