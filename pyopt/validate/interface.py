"""How a function is called in the place of an earlier version, whose signature may be another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.interp import Array, dtypes
from pyopt.interp.calling import Outputs, arguments_of, array_shape, scalar_of
from pyopt.validate.verdicts import Unchecked

_BUFFER_VIEW = ir.OpaqueType("!hal.buffer_view")
_MEMREFS = ir.MemRefType | ir.UnrankedMemRefType
_TENSORS = ir.TensorType | ir.UnrankedTensorType


def _result_types(function: FunctionLike) -> list[ir.Type]:
    """In the place of a buffer view, the tensor that is exported as it."""
    types, end = list(function.signature.results), function.region.blocks[-1].last
    for position, value in enumerate(end.operands if end and len(end.operands) == len(types) else ()):
        if value.producer is not None and value.producer.name == "hal.tensor.export":
            types[position] = value.producer.operands[0].type
    return types


def _stands_for(new: ir.Type, old: ir.Type, *, is_result: bool) -> bool:
    """A result may come to know more of its shape, and an argument less."""
    if new is old or (_BUFFER_VIEW in (new, old) and isinstance(old if new is _BUFFER_VIEW else new, _TENSORS)):
        return True
    is_kind_allowed = isinstance(new, _MEMREFS if isinstance(old, _MEMREFS) and not is_result else _MEMREFS | _TENSORS)
    if not (is_kind_allowed and isinstance(old, _MEMREFS | _TENSORS) and scalar_of(new) is scalar_of(old)):
        return False
    now, then = array_shape(new), array_shape(old)
    if now is None or then is None:
        return is_result or now is None
    return ir.shapes_compatible(now, then) and (
        is_result or all(a in (None, b) for a, b in zip(now, then, strict=True))
    )


class Call(NamedTuple):
    """How one version takes the arguments of the first, and gives its outputs."""

    labels: dict[str, str | None]
    """What the first version calls an output of this one; None for a buffer that was a tensor argument."""
    filled: list[tuple[str, ir.Type]]
    """The results that this version writes into further arguments, of these types."""

    def arguments(self, arrays: Sequence[Array], original: Callable[[], Outputs]) -> list[Array]:
        """`original` gives what the first version computes, for the sizes that a type leaves open."""
        buffers = []
        for label, type in self.filled:
            is_static = isinstance(type, ir.ShapedType) and type.is_static
            shape = array_shape(type) if is_static else original()[label].array.shape
            buffers.append(Array.poison([size or 0 for size in shape or ()], dtypes.dtype_of(scalar_of(type))))
        return [*arrays, *buffers]

    def outputs(self, own: Outputs) -> Outputs:
        renamed = ((self.labels.get(label, label), output) for label, output in own.items())
        return {label: output for label, output in renamed if label is not None}


class Interface:
    """The arguments and results of the first version of a function."""

    def __init__(self, function: FunctionLike) -> None:
        self.inputs = [value.type for value in arguments_of(function)]
        self.results = _result_types(function)

    def call_of(self, function: FunctionLike) -> Call:
        """Raises `Unchecked` if the signature has changed in another way than bufferization or an ABI changes it."""
        inputs, results = [value.type for value in arguments_of(function)], _result_types(function)
        count = len(self.inputs)
        buffers, returned = list(enumerate(inputs))[count:], list(enumerate(results))
        labels: dict[str, str | None] = {}
        filled = []
        fits = len(inputs) >= count and len(buffers) + len(returned) == len(self.results)
        for position, (new, old) in enumerate(zip(inputs, self.inputs, strict=False)):
            fits &= _stands_for(new, old, is_result=False)
            labels[f"argument {position}"] = f"argument {position}" if isinstance(old, _MEMREFS) else None
        for position, old in enumerate(self.results if fits else ()):
            label = f"result {position}"
            if buffers and isinstance(buffers[0][1], _MEMREFS) and _stands_for(buffers[0][1], old, is_result=True):
                at, type = buffers.pop(0)
                labels[f"argument {at}"] = label
                filled.append((label, type))
            elif returned and _stands_for(returned[0][1], old, is_result=True):
                labels[f"result {returned.pop(0)[0]}"] = label
        if not fits or buffers or returned:
            raise ChangedType(f"its type has changed to {function.signature}")
        return Call(labels, filled)


class ChangedType(Unchecked):
    pass
