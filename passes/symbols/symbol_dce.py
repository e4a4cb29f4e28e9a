"""`--symbol-dce`."""

from __future__ import annotations

from pyopt.decl import Symbols, SymbolTable
from pyopt.decl.interfaces import symbol_name, symbol_visibility
from pyopt.diagnostics import error_at
from pyopt.ir import Operation
from pyopt.ir.walks import is_known, known_ops, ops_inside
from pyopt.passes.symbols.references import symbols_named_by
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter


class SymbolDCE(Pass, name="symbol-dce"):
    """Erase the private functions, globals and modules that nothing public leads to."""

    def run(self, root: Operation, report: Report) -> None:
        if not isinstance(root, SymbolTable):
            raise error_at(root.location, f"symbol-dce needs an op that holds symbols, but got '{root.name}'")
        rewriter = Rewriter(report)
        for op in unused_symbols(root):
            if op.parent is not None:
                rewriter.erase(op)
                report.count("symbols erased")


def unused_symbols(root: Operation) -> list[Operation]:
    removable = dict.fromkeys(op for op in known_ops(root) if _is_removable(op, root))
    symbols, live = Symbols(), [root]
    for holder in live:
        inner = ops_inside(holder, lambda op: op not in removable)
        # A symbol that has been found live since is looked at on its own too, which does no harm.
        for op in [holder, *(op for op in inner if op not in removable)]:
            for named in symbols_named_by(op, symbols):
                if named in removable:
                    del removable[named]
                    live.append(named)
    return list(removable)


def _is_removable(op: Operation, root: Operation) -> bool:
    if not is_known(op) or symbol_name(op) is None or not isinstance(op.parent_op, SymbolTable):
        return False
    if any(result.uses for result in op.results):
        return False
    visibility = symbol_visibility(op)
    if visibility == "nested":  # seen from the tables around this one, which the pass may not have been given
        return root.parent is None
    return visibility == "private"
