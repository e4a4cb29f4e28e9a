"""Bufferizes the signatures of functions, their returns, and the calls to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from pyopt import ir
from pyopt.decl import Effect
from pyopt.dialects.func.base import Function
from pyopt.ir import Attribute, MemRefType, Operation, Type, Value
from pyopt.passes.bufferize import layouts
from pyopt.passes.bufferize.behaviour import Returned, Summary, is_tensor
from pyopt.passes.bufferize.buffers import BufferRewriter
from pyopt.passes.bufferize.calls import call_again, returns_of, set_signature
from pyopt.passes.bufferize.in_place import Plan

LayoutChoice = Literal["infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"]

_ACCESSES = {"none": Effect.NONE, "read": Effect.READ, "write": Effect.WRITE}


def is_tensor_type(type: Type) -> bool:
    return isinstance(type, ir.TensorType | ir.UnrankedTensorType)


class Boundary:
    """The signature that a function gets, and what its callers need to know."""

    def __init__(
        self, function: Function, layout: LayoutChoice, rewriter: BufferRewriter, *, writable: bool, is_recursive: bool
    ) -> None:
        self.function, self._rewriter = function, rewriter
        signature = self._old = function.signature
        self._default = layouts.plain_type if layout == "identity-layout-map" else layouts.any_layout_type
        self._infers_results = layout == "infer-layout-map" and not is_recursive
        self.inputs = [self._input_type(position, type) for position, type in enumerate(signature.inputs)]
        self.results = list(map(self._buffer_type, signature.results))
        tensors = [position for position, type in enumerate(signature.inputs) if is_tensor_type(type)]
        self._read_only = {position: self._why_read_only(position, writable) for position in tensors}
        # This holds until the body is known, and for ever if there is none.
        self.summary = Summary(
            [self._declared_effects(position) for position in range(len(signature.inputs))],
            [Returned(tensors, False, False, self._first_tensor_result())] * len(signature.results),
        )

    def _first_tensor_result(self) -> int:
        return next((at for at, type in enumerate(self._old.results) if is_tensor_type(type)), 0)

    def _attribute(self, position: int, name: str) -> Attribute | None:
        attached = self.function.arg_attrs
        return attached[position].get(f"bufferization.{name}") if attached else None

    def _why_read_only(self, position: int, writable: bool) -> str:
        stated = self._attribute(position, "writable")
        is_writable = writable if stated is None else stated is not ir.FALSE
        return "" if is_writable else f"argument #{position} of the function is read-only"

    def _declared_effects(self, position: int) -> Effect:
        stated = self._attribute(position, "access")
        default = Effect.READ if self._read_only.get(position) else Effect.READ | Effect.WRITE
        return _ACCESSES.get(stated.value, default) if isinstance(stated, ir.StringAttr) else default

    def _buffer_type(self, type: Type) -> Type:
        return self._default(type, self._rewriter.space_for(type)) if is_tensor_type(type) else type

    def _input_type(self, position: int, tensor_type: Type) -> Type:
        type, stated = self._buffer_type(tensor_type), self._attribute(position, "buffer_layout")
        if type is tensor_type or not isinstance(type, MemRefType):
            return type
        if isinstance(stated, ir.AffineMapAttr | ir.StridedLayout) and stated.rank == type.rank:
            laid_out = type.replaced(layout=stated)
            return type if laid_out.strided is None else laid_out
        return type

    def read_only_arguments(self) -> Mapping[Value, str]:
        entry = self.function.entry
        return {entry.arguments[position]: reason for position, reason in self._read_only.items()} if entry else {}

    def summarize(self, plan: Plan) -> None:
        """Before the body is rewritten."""
        homes = {argument.position: plan.home(argument) for argument in self.read_only_arguments()}
        effects = [Effect.NONE] * len(self.inputs)
        for argument in self.read_only_arguments():
            is_written = homes[argument.position].storage.leader.is_written and not self._read_only[argument.position]
            effects[argument.position] |= Effect.READ if plan.reads.is_read(argument) else Effect.NONE
            effects[argument.position] |= Effect.WRITE if is_written else Effect.NONE
        returns, results = returns_of(self.function), list(self.summary.results)
        storages = {}
        for position, type in enumerate(self._old.results):
            if is_tensor_type(type) and returns:
                first, *others = (plan.home(last.operands[position]).storage for last in returns)
                for other in others:
                    first.merge(other)
                storages[position] = first
        by_storage: dict[object, list[int]] = {}
        for position, home in homes.items():
            by_storage.setdefault(home.storage.leader, []).append(position)
        escaped = [position for position, home in homes.items() if home.storage.leader.has_escaped]
        first_alike: dict[object, int] = {}
        for position, storage in ((position, each.leader) for position, each in storages.items()):
            arguments = by_storage.get(storage, []) + (escaped if storage.read_only else [])
            results[position] = Returned(
                arguments, False, not storage.read_only, first_alike.setdefault(storage, position)
            )
        self._planned = Summary(effects, results)

    def enter(self) -> None:
        for argument in self.read_only_arguments():
            self._rewriter.location = self.function.location
            self._rewriter.retype(argument, self.inputs[argument.position])

    def leave(self) -> None:
        """After the body is rewritten, or if there is none."""
        rewriter, returns, entry = self._rewriter, returns_of(self.function), self.function.entry
        tensors = [position for position, type in enumerate(self._old.results) if is_tensor_type(type)]
        for position in tensors if returns else ():
            buffers = [rewriter.buffer(last.operands[position]) for last in returns]
            if self._infers_results:
                self.results[position] = layouts.common_type(ir.types_of(buffers))
            for last, buffer in zip(returns, buffers, strict=True):
                rewriter.begin(last)
                rewriter.set_operand(last, position, rewriter.convert(buffer, self.results[position], "the result"))
        if entry is not None:
            arguments = {rewriter.place(entry.arguments[position]): position for position in self._read_only}
            results = list(self._planned.results)
            for position in tensors:
                found = {arguments.get(rewriter.place(last.operands[position])) for last in returns}
                if len(found) == 1 and (argument := found.pop()) is not None:
                    results[position] = Returned([argument], True, True, position)
            self.summary = Summary(self._planned.effects, results)
        set_signature(self.function, self.inputs, self.results, rewriter)

    def call(self, op: Operation) -> None:
        rewriter = self._rewriter
        pairs = zip(rewriter.operands(op), self.inputs, strict=True)
        operands = [rewriter.convert(buffer, type, f"@{self.function.symbol}") for buffer, type in pairs]
        new = rewriter.insert(call_again(op, operands, self.results))
        values: Sequence[Value] = [
            operands[returned.arguments[0]] if returned.is_argument and is_tensor(old) else result
            for old, result, returned in zip(op.results, new.results, self.summary.results, strict=True)
        ]
        rewriter.replace_with(op, new, rewriter.stand_ins(op, values))
