"""How a function is called in the place of an earlier version, whose signature may be another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pyopt import ir
from pyopt.decl import FunctionLike
from pyopt.interp import Array, dtypes
from pyopt.interp.calling import Outputs, arguments_of, array_shape, scalar_of
from pyopt.validate.verdicts import Unchecked
from pyopt.validate.version import Version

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


def _returned_argument(function: FunctionLike, position: int) -> int | None:
    """The memref argument that a result is, if the function has one block."""
    (entry, *others), value = function.region.blocks, None
    if not others and entry.last is not None and position < len(entry.last.operands):
        value = entry.last.operands[position]
    while value is not None and value.producer is not None and value.producer.name == "memref.cast":
        value = value.producer.operands[0]
    return value.position if value is not None and value.producer is None and isinstance(value.type, _MEMREFS) else None


class Call(NamedTuple):
    """How one version takes the arguments of the first, and gives its outputs."""

    sources: dict[str, str]
    """For each result and memref argument of the first version, the output of this one that holds it."""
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
        renamed = {label: own[source] for label, source in self.sources.items() if source in own}
        return renamed | {label: one for label, one in own.items() if not label.startswith(("result", "argument"))}


class Interface:
    """The arguments and results of the first version of a function."""

    def __init__(self, function: FunctionLike) -> None:
        self.inputs = [value.type for value in arguments_of(function)]
        self.results = _result_types(function)
        self._calls: WeakKeyDictionary[Version, Call] = WeakKeyDictionary()
        self._returned_arguments: dict[int, int] = {}
        """The results that some version has taken from an argument, so that a later one may leave them there."""

    def call_of(self, version: Version) -> Call:
        """Raises `Unchecked` if the signature has changed in another way than bufferization or an ABI changes it."""
        if version not in self._calls:
            call = self._fit(version.function, {}) or self._fit(version.function, self._returned_arguments)
            if call is None:
                raise ChangedType(f"its type has changed to {version.function.signature}")
            self._calls[version] = call
        return self._calls[version]

    def _fit(self, function: FunctionLike, dropped: dict[int, int]) -> Call | None:
        inputs, results = [value.type for value in arguments_of(function)], _result_types(function)
        buffers, returned = list(enumerate(inputs))[len(self.inputs) :], list(enumerate(results))
        if len(inputs) < len(self.inputs) or len(buffers) + len(returned) + len(dropped) != len(self.results):
            return None
        if not all(_stands_for(new, old, is_result=False) for new, old in zip(inputs, self.inputs, strict=False)):
            return None
        call = Call({}, [])
        for position, old in enumerate(self.results):
            label = f"result {position}"
            if position in dropped and isinstance(inputs[dropped[position]], _MEMREFS):
                call.sources[label] = f"argument {dropped[position]}"
            elif buffers and isinstance(buffers[0][1], _MEMREFS) and _stands_for(buffers[0][1], old, is_result=True):
                at, type = buffers.pop(0)
                call.sources[label] = f"argument {at}"
                call.filled.append((label, type))
            elif returned and _stands_for(returned[0][1], old, is_result=True):
                at, _ = returned.pop(0)
                call.sources[label] = f"result {at}"
                if (argument := _returned_argument(function, at)) is not None and argument < len(self.inputs):
                    self._returned_arguments[position] = argument
            else:
                return None
        # What is written into a buffer that was a tensor is nobody's concern.
        memrefs = (f"argument {at}" for at, type in enumerate(self.inputs) if isinstance(type, _MEMREFS))
        call.sources.update((label, label) for label in memrefs)
        return call


class ChangedType(Unchecked):
    pass
