"""`--inline`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pyopt import ir
from pyopt.decl import Symbols
from pyopt.decl.interfaces import symbol_visibility
from pyopt.diagnostics import Decline
from pyopt.dialects import affine, scf
from pyopt.dialects.affine.scope import AffineLoop, RestrictsRoles
from pyopt.dialects.func.base import Call, Function, Return
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.limits import MAX_NESTING
from pyopt.loader import Catalog
from pyopt.passes.symbols.references import symbols_named_by
from pyopt.passes.transforms.splice import replace_by_blocks
from pyopt.pipeline import Pass, option
from pyopt.pipeline.base import PassGroup
from pyopt.pipeline.parse import Pipeline, parse_pipeline
from pyopt.rewrite import Report, Rewriter
from pyopt.rewrite.regions import require_no_opaque_ops

_MOST_GROWTH = 100
"""How many ops may be copied for each op of the input. Calls within calls can make the code grow exponentially."""
_SPARE_OPS = 10_000


class Inliner(Pass, name="inline"):
    """Replace each call by the body of its function, and erase the private functions that this leaves unused."""

    default_pipeline: str = option(default="canonicalize", help="Passes to run on each function afterwards.")
    op_pipelines: tuple[str, ...] = option(default=(), help="Other passes for a kind of function: func.func(cse).")
    inlining_threshold: int = option(
        default=-1, least=-1, help="Keep a call whose function has more than this percentage of the caller's ops."
    )
    max_iterations: int = option(default=4, least=0, help="For RUN lines of mlir-opt; one round takes all calls.")

    def check_options(self) -> None:
        self._default = parse_pipeline(self.default_pipeline, Catalog())
        nested = parse_pipeline(",".join(self.op_pipelines), Catalog())
        self._by_kind = {each.anchor: each.items for each in nested if isinstance(each, Pipeline)}

    def run(self, root: Operation, report: Report) -> None:
        for function in _Inlining(root, self.inlining_threshold, Rewriter(report)).run():
            for each in _flattened(self._by_kind.get(function.name, self._default)):
                each.run(function, report)


def _flattened(items: Sequence[Pass | Pipeline]) -> Iterator[Pass]:
    for item in items:
        if isinstance(item, Pipeline | PassGroup):
            yield from _flattened(item.items if isinstance(item, Pipeline) else item.members)
        else:
            yield item


class _Inlining:
    """Callers come before their callees, so that a private function is never filled only to be erased."""

    def __init__(self, root: Operation, threshold: int, rewriter: Rewriter) -> None:
        self.threshold, self.rewriter, self.symbols = threshold, rewriter, Symbols()
        self.functions = [op for op in known_ops(root) if isinstance(op, Function) and op.entry is not None]
        self.mentions = Counter(named for op in root.walk() for named in symbols_named_by(op, self.symbols))
        self.sizes = {function: len(function.walk()) for function in self.functions}
        self.pending: list[Call] = []
        self.budget = _MOST_GROWTH * sum(self.sizes.values()) + _SPARE_OPS
        callees = {
            each: list(dict.fromkeys(filter(None, map(self._callee, _calls_in(each))))) for each in self.functions
        }
        callers: dict[Function, list[Function]] = {function: [] for function in self.functions}
        for function, called in callees.items():
            for callee in called:
                callers[callee].append(function)
        above_cycles, below_cycles = _peeled(callers, callees), _peeled(callees, callers)
        self.recursive = set(self.functions).difference(above_cycles, below_cycles)
        in_cycles = (function for function in self.functions if function in self.recursive)
        self.order = dict.fromkeys([*above_cycles, *in_cycles, *reversed(below_cycles)])

    def run(self) -> list[Function]:
        """Give the functions that are left."""
        for function in self.order:
            if not self.mentions[function] and symbol_visibility(function) == "private":
                self._count_mentions(function.walk(), -1)
                self.rewriter.erase(function)
                self.rewriter.report.count("functions erased")
                continue
            # From the last call to the first, splitting a block moves each op only once.
            self.pending = _calls_in(function)
            while self.pending:
                self.rewriter.attempt(self.pending.pop(), self._inline)
        return [function for function in self.functions if function.parent is not None]

    def _callee(self, call: Call) -> Function | None:
        callee = self.symbols.lookup(call, call.callee)
        return callee if isinstance(callee, Function) and callee in self.sizes else None

    def _count_mentions(self, ops: Sequence[Operation], change: int) -> None:
        for op in ops:
            for named in symbols_named_by(op, self.symbols):
                self.mentions[named] += change

    def _inline(self, call: Call, rewriter: Rewriter) -> None:
        callee, caller = self._callee(call), call.enclosing(Function)
        if callee is None or caller is None:
            return
        if callee in self.recursive:
            raise Decline(f"not inlined: @{callee.symbol} is part of a recursion")
        if 0 <= self.threshold * self.sizes[caller] < 100 * self.sizes[callee]:
            raise Decline(f"not inlined: @{callee.symbol} is larger than the inlining-threshold allows")
        if self.budget < self.sizes[callee]:
            raise Decline(f"not inlined: the code has grown to more than {_MOST_GROWTH} times its size")
        copied = inline_call(call, callee, rewriter)
        self.mentions[callee] -= 1
        self._count_mentions(copied, 1)
        self.budget -= len(copied)
        rewriter.report.count("calls inlined")
        self.pending += [op for op in copied if isinstance(op, Call)]


def _calls_in(function: Function) -> list[Call]:
    return [op for op in known_ops(function, skip=(Function,)) if isinstance(op, Call)]


def _peeled(
    waits_for: Mapping[Function, Sequence[Function]], frees: Mapping[Function, Sequence[Function]]
) -> list[Function]:
    """Each function after all that it waits for. Those on or behind a cycle are left out."""
    waiting = {function: len(others) for function, others in waits_for.items()}
    order = [function for function, count in waiting.items() if not count]
    for function in order:
        for other in frees[function]:
            waiting[other] -= 1
            if not waiting[other]:
                order.append(other)
    return order


def inline_call(call: Call, callee: Function, rewriter: Rewriter) -> list[Operation]:
    """Give all ops that were copied."""
    _check_can_inline(call, callee)
    body = ir.clone_region(callee.region)
    entry, returns = body.blocks[0], [block.last for block in body.blocks if isinstance(block.last, Return)]
    copied = [inner for block in body.blocks for op in block.ops if op not in returns for inner in op.walk()]
    if len(body.blocks) == 1 and returns:
        rewriter.replace(call, rewriter.inline(entry, call.operands))
        return copied
    for argument, value in zip(entry.arguments, call.operands, strict=True):
        rewriter.replace_uses(argument, value)
    rewriter.erase_arguments(entry, range(len(entry.arguments)))
    # Only the body of a function may hold more blocks wherever the call stands.
    if isinstance(call.parent_op, Function):
        replace_by_blocks(call, body, returns, rewriter)
        return copied
    for last in returns:
        with rewriter.before(last):
            rewriter.replace_with(last, scf.YieldOp(values=last.operands))
    rewriter.replace_with(call, scf.ExecuteRegionOp(outputs=ir.types_of(call.results), body=body))
    return copied


def _check_can_inline(call: Call, callee: Function) -> None:
    inner, name = callee.walk(), f"not inlined: @{callee.symbol}"
    if any(
        "no_inline" in op.properties or "never" in str(op.properties.get("inlining_policy")) for op in (call, callee)
    ):
        raise Decline(f"{name}, or the call, is marked to stay")
    require_no_opaque_ops(callee)
    if any(not isinstance(block.last, Return) and not block.terminator.successors for block in callee.region.blocks):
        raise Decline(f"{name} ends in another way than by a return")
    # The values at the top of a function are symbols to affine ops, and those deeper inside one are not.
    restricted = (op for op in inner if isinstance(op, RestrictsRoles) and op.operands)
    if not isinstance(call.parent_op, Function) and any(
        not isinstance(op, affine.ApplyOp) or call.enclosing(AffineLoop) for op in restricted
    ):
        raise Decline(f"{name} has affine ops, whose operands would no longer be symbols; see --lower-affine")
    if len([*call.ancestors()]) + max(len([*op.ancestors()]) for op in inner if op.regions) > MAX_NESTING:
        raise Decline(f"{name} would nest regions more than {MAX_NESTING} deep")
