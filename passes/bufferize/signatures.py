"""`--drop-equivalent-buffer-results` and `--buffer-results-to-out-params`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.analysis.aliases import storages_of
from pyopt.decl import Effect, Size, effects_of, symbol_visibility
from pyopt.diagnostics import Decline
from pyopt.dialects import memref
from pyopt.dialects.func.base import Function, Return
from pyopt.dialects.memref import build as buffers
from pyopt.ir import MemRefType, Operation, Type, Value, types_of
from pyopt.passes.bufferize import layouts
from pyopt.passes.bufferize.calls import CallGraph, call_again, returns_of, set_signature
from pyopt.passes.bufferize.lifetimes import is_buffer
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter


def _before_casts(buffer: Value) -> Value:
    for _ in range(16):
        buffer = buffer.producer.source if isinstance(buffer.producer, memref.CastOp) else buffer
    return buffer


def _argument_position(value: Value, function: Function) -> int | None:
    return value.position if value.producer is None and value.block is function.entry else None


def _keep_results(function: Function, kept: Sequence[int], rewriter: Rewriter) -> None:
    for last in returns_of(function):
        producers = [operand.producer for operand in last.operands]
        rewriter.set_before(last)
        rewriter.replace_with(last, last.like([last.operands[position] for position in kept], ()))
        rewriter.erase_dead(producers)


class _SignaturePass(Pass):
    modify_public_functions: bool = option(default=False, help="Also change functions that are public.")

    def run(self, root: Operation, report: Report) -> None:
        graph, rewriter = CallGraph(root), Rewriter(report)
        pinned = set(filter(graph.is_pinned, graph.functions))
        for function in graph.functions:
            if function.entry and any(is_buffer(each) for last in returns_of(function) for each in last.operands):
                try:
                    if symbol_visibility(function) == "public" and not self.modify_public_functions:
                        raise Decline("it is public; see modify-public-functions")
                    if function in pinned:
                        raise Decline("something other than a call refers to it")
                    rewriter.location = function.location
                    self.change(function, graph.callers[function], rewriter)
                except Decline as reason:
                    report.declined(function, f"keeps its signature: {reason}")

    def change(self, function: Function, calls: Sequence[Operation], rewriter: Rewriter) -> None:
        raise NotImplementedError


class DropEquivalentBufferResults(_SignaturePass, name="drop-equivalent-buffer-results"):
    """Remove each result that is always one of the function's own arguments. Callers use that argument."""

    def change(self, function: Function, calls: Sequence[Operation], rewriter: Rewriter) -> None:
        signature, returns = function.signature, returns_of(function)
        arguments: dict[int, int] = {}
        for position, type in enumerate(signature.results):
            found = {_argument_position(_before_casts(last.operands[position]), function) for last in returns}
            if len(found) == 1 and (argument := found.pop()) is not None:
                given = signature.inputs[argument]
                if is_buffer(returns[0].operands[position]) and (
                    given is type or memref.is_cast_compatible(given, type)
                ):
                    arguments[position] = argument
        if not arguments:
            return
        kept = [position for position in range(len(signature.results)) if position not in arguments]
        results = [signature.results[position] for position in kept]
        for call in calls:
            rewriter.set_before(call)
            new = rewriter.insert(call_again(call, call.operands, results))
            values = dict(zip(kept, new.results, strict=True))
            for position, argument in arguments.items():
                values[position] = buffers.cast(rewriter, call.operands[argument], signature.results[position])
            rewriter.replace_with(call, new, [values[position] for position in sorted(values)])
        _keep_results(function, kept, rewriter)
        set_signature(function, signature.inputs, results, rewriter, kept)


def _check_copies_will_do(function: Function, results: Sequence[int], calls: Sequence[Operation]) -> None:
    """A caller that gets a copy would miss later changes to the original, and could make none to it."""
    returns = returns_of(function)
    storages = {at: [storages_of(last.operands[at]) for last in returns] for at in results}
    for position, found in storages.items():
        others = [each for at in results if at != position for each in storages[at]]
        is_own = all(
            names is not None
            and all(isinstance(name, Value) and name.producer for name in names)
            and all(other is not None and other.isdisjoint(names) for other in others)
            for names in found
        )
        if not is_own and any(_may_write_after(call) for call in calls):
            raise Decline(f"result #{position} may be a buffer that a caller knows, and that changes after the call")


def _may_write_after(call: Operation) -> bool:
    """Only the next few ops are looked at."""
    op = call.next
    for _ in range(64):
        if op is None or isinstance(op, Return):
            return op is None
        if op.is_terminator or effects_of(op) & (Effect.WRITE | Effect.FREE):
            return True
        op = op.next
    return True


class BufferResultsToOutParams(_SignaturePass, name="buffer-results-to-out-params"):
    """Let the caller allocate the buffers that a function returns, and pass them as its last arguments."""

    add_result_attr: bool = option(default=False, help="Mark the new arguments with {bufferize.result}.")
    hoist_static_allocs: bool = option(default=False, help="Compute a result of static shape in its argument.")
    hoist_dynamic_allocs: bool = option(default=False, help="The same, where the dynamic sizes are arguments.")

    def change(self, function: Function, calls: Sequence[Operation], rewriter: Rewriter) -> None:
        signature, returns, entry = function.signature, returns_of(function), function.entry
        assert entry is not None
        moved = [position for position, operand in enumerate(returns[0].operands) if is_buffer(operand)]
        kept = [position for position in range(len(signature.results)) if position not in moved]
        sizes = {position: self.sizes_for_callers(function, position) for position in moved} if calls else {}
        for position in moved:
            if not isinstance(type := signature.results[position], MemRefType) or type.strided is None:
                raise Decline(f"result #{position} is not a ranked buffer with strides")
        _check_copies_will_do(function, moved, calls)
        results = [signature.results[position] for position in kept]
        for call in calls:
            rewriter.set_before(call)
            values = {}
            for position in moved:
                given = [call.operands[size.position] if isinstance(size, Value) else size for size in sizes[position]]
                values[position] = layouts.allocate(rewriter, signature.results[position], given)
            new = rewriter.insert(call_again(call, [*call.operands, *values.values()], results))
            values.update(zip(kept, new.results, strict=True))
            rewriter.replace_with(call, new, [values[position] for position in sorted(values)])
        outputs = {position: rewriter.add_argument(entry, signature.results[position]) for position in moved}
        for last in returns:
            self.fill(last, outputs, rewriter, is_only_return=len(returns) == 1)
        _keep_results(function, kept, rewriter)
        attached = [function.res_attrs[at] if function.res_attrs else ir.DictionaryAttr.of({}) for at in moved]
        marks = {"bufferize.result": ir.UNIT if self.add_result_attr else None}
        added = [each.updated(marks) for each in attached]
        set_signature(function, types_of(entry.arguments), results, rewriter, kept, added)

    def sizes_for_callers(self, function: Function, position: int) -> Sequence[Size]:
        """Numbers, and arguments of the function."""
        type: Type = function.signature.results[position]
        if isinstance(type, MemRefType) and type.is_static:
            return type.static_shape
        found = {_before_casts(last.operands[position]).producer for last in returns_of(function)}
        made = found.pop()
        if found or not isinstance(made, memref.AllocOp) or not isinstance(type, MemRefType):
            raise Decline(f"a caller cannot know the size of result #{position}")
        if any(_argument_position(size, function) is None for size in made.dynamic_sizes):
            raise Decline(f"a caller cannot know the size of result #{position}")
        dynamic = iter(made.dynamic_sizes)
        return [next(dynamic) if size is None else size for size in made.memref.type.shape]

    def fill(self, last: Operation, outputs: dict[int, Value], rewriter: Rewriter, *, is_only_return: bool) -> None:
        for position, output in outputs.items():
            buffer = last.operands[position]
            made = buffer.producer
            is_wanted = self.hoist_dynamic_allocs if made and made.operands else self.hoist_static_allocs
            if isinstance(made, memref.AllocOp) and is_wanted and is_only_return and made.block is last.block:
                rewriter.replace(made, [output])
            else:
                rewriter.set_before(last)
                rewriter.report.remark(last, f"copies {buffer.type}: operand #{position} goes to an argument")
                rewriter.insert(memref.CopyOp(source=buffer, target=output))
