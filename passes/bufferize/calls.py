"""Which function calls which, for the passes that change signatures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pyopt import ir
from pyopt.decl import Symbols, SymbolTable
from pyopt.dialects.func.base import Call, Function, Return
from pyopt.ir import Attribute, Operation, Type
from pyopt.ir.walks import known_ops
from pyopt.passes.transforms.symbols import mentioned_symbols
from pyopt.rewrite import Rewriter


class CallGraph:
    """Of the functions inside `root`, or of `root` itself if it is one."""

    def __init__(self, root: Operation) -> None:
        inside, symbols = [root, *known_ops(root)], Symbols()
        self.callee: dict[Operation, Function] = {}
        self.callers: defaultdict[Function, list[Call]] = defaultdict(list)
        self._called: defaultdict[Function | None, list[Function]] = defaultdict(list)
        for call in inside:
            if isinstance(call, Call) and isinstance(function := symbols.lookup(call, call.callee), Function):
                self.callee[call] = function
                self.callers[function].append(call)
                self._called[call.enclosing(Function)].append(function)
        self.recursive: set[Function] = set()
        """The functions that some function before them in `functions`, or they themselves, call."""
        self.functions = self._callees_first([op for op in inside if isinstance(op, Function)])
        self._table = root if isinstance(root, SymbolTable) else root.enclosing(SymbolTable) or root
        self._pinned: set[str] | None = None

    def _callees_first(self, functions: Sequence[Function]) -> list[Function]:
        wanted, done, entered = set(functions), dict[Function, None](), set()
        pending = [(function, False) for function in reversed(functions)]
        while pending:
            function, is_left = pending.pop()
            if is_left:
                done[function] = None
            elif function in entered:
                self.recursive.update(() if function in done else (function,))
            elif function in wanted:
                entered.add(function)
                pending += [(function, True), *((callee, False) for callee in reversed(self._called[function]))]
        return list(done)

    def is_pinned(self, function: Function) -> bool:
        """Whether something but these calls refers to it, so that its signature has to stay. Ask before any edit."""
        if self._pinned is None:
            others = (op for op in self._table.walk() if op not in self.callee)
            self._pinned = {name for op in others for name in mentioned_symbols(op)}
        return function.symbol in self._pinned


def returns_of(function: Function) -> list[Return]:
    return [block.last for block in function.region.blocks if isinstance(block.last, Return)]


def set_signature(
    function: Function,
    inputs: Sequence[Type],
    results: Sequence[Type],
    rewriter: Rewriter,
    kept_results: Sequence[int] | None = None,
    added: Sequence[ir.DictionaryAttr] = (),
) -> None:
    """`added` has the attributes of arguments that are new. IREE's ties name tensors, so they go."""
    changes: dict[str, Attribute | None] = {"tied_operands": None}
    if kept_results is not None:
        changes["res_attrs"] = _array([function.res_attrs[at] for at in kept_results] if function.res_attrs else [])
    if added:
        old = function.arg_attrs or [ir.DictionaryAttr.of({})] * len(function.signature.inputs)
        changes["arg_attrs"] = _array([*old, *added])
    rewriter.set_properties(function, changes)
    rewriter.update(function, function_type=ir.FunctionType(tuple(inputs), tuple(results)))


def _array(dictionaries: Sequence[ir.DictionaryAttr]) -> Attribute | None:
    return ir.ArrayAttr(tuple(dictionaries)) if any(each.items for each in dictionaries) else None


def call_again(call: Operation, operands: Sequence[ir.Value], results: Sequence[Type]) -> Operation:
    """A call, in no block yet, of the same function with its new signature."""
    new = call.like(operands, results)
    is_alike = (len(operands), len(results)) == (len(call.operands), len(call.results))
    stale = ("tied_operands",) if is_alike else ("tied_operands", "arg_attrs", "res_attrs")
    new.properties = new.properties.updated(dict.fromkeys(stale))
    return new
