"""Copies a function with its floats made `f64`. There one term of a long sum is far more than a rounding."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.interned import Interned
from pyopt.interp import Array, dtypes
from pyopt.ir import Operation

_NARROW = (ir.f16, ir.bf16, ir.f32)


def widened_function(function: FunctionLike, needed: Iterable[Operation]) -> FunctionLike:
    """In a module of its own, with the `needed` ops, itself among them. Raises `Trap` for a constant without data."""
    *_, root = function, *function.ancestors()
    copies = {function: ir.clone(function)} if root is function else _extract(root, needed)
    twins = {op: twin for top, copy in copies.items() for op, twin in zip(top.walk(), copy.walk(), strict=True)}
    known: dict[object, Any] = {}
    for op in twins.values():
        op.properties = _widened(op.properties, known)
        arguments = (argument for region in op.regions for block in region.blocks for argument in block.arguments)
        for value in (*op.results, *arguments):
            value.type = _widened(value.type, known)
    twin = twins[function]
    assert isinstance(twin, FunctionLike)
    return twin


def _extract(root: Operation, needed: Iterable[Operation]) -> dict[Operation, Any]:
    """Copies of the members of the root that hold these ops, in a new root."""
    block = ir.Block()
    root.like((), (), [ir.Region([block])])
    members = dict.fromkeys(root.regions[0].blocks[0].ancestor_of(op) for op in needed)
    copies = {member: ir.clone(member) for member in sorted(filter(None, members), key=lambda op: op.order)}
    for copy in copies.values():
        block.append(copy)
    return copies


def _widened(part: Any, known: dict[object, Any]) -> Any:
    """A type, an attribute, or a parameter of one."""
    if type(part) is tuple:
        return tuple(_widened(each, known) for each in part)
    if not isinstance(part, Interned):
        return part
    if part not in known:
        if isinstance(part, ir.FloatType):
            known[part] = ir.f64 if part in _NARROW else part
        elif isinstance(part, ir.FloatAttr):
            known[part] = ir.FloatAttr.of(part.value, ir.f64) if part.type in _NARROW else part
        elif isinstance(part, ir.DenseElementsAttr | ir.DenseResourceAttr):
            known[part] = _widened_elements(part, _widened(part.type, known))
        else:
            parameters = _widened(part.parameters, known) if isinstance(part, ir.Attribute) else part.parameters
            known[part] = part if parameters == part.parameters else type(part)(*parameters)
    return known[part]


def _widened_elements(constant: ir.DenseElementsAttr | ir.DenseResourceAttr, type: ir.ShapedType) -> ir.Attribute:
    if type is constant.type:
        return constant
    data = dtypes.constant(constant).data
    is_splat = isinstance(constant, ir.DenseElementsAttr) and constant.is_splat
    return ir.DenseElementsAttr(type, dtypes.cast(data.flat[:1] if is_splat else data, type.element).tobytes())


def widened_array(array: Array) -> Array:
    wide = {"float16": np.float64, "bfloat16": np.float64, "float32": np.float64, "complex64": np.complex128}
    return Array(array.data.astype(wide.get(array.data.dtype.name, array.data.dtype)), array.undefined)
