"""Runs a pipeline, and verifies the IR after each pass."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyopt.decl import FunctionLike, Op, Symbols, SymbolTable
from pyopt.decl.verify import InvalidOp, verify
from pyopt.diagnostics import Diagnostic, Error, Location
from pyopt.ir import Operation
from pyopt.ir.opaque import OpaqueOp
from pyopt.ir.walks import ops_inside
from pyopt.pipeline.base import FunctionPass, Pass, PassGroup, Script
from pyopt.pipeline.parse import Pipeline
from pyopt.rewrite import Report


class Observer:
    """Watches a pipeline. `op` is the op that the pass was given. A hook fails the run by raising `Error`.

    Observers nest: the last in the list is the last to hear that a pass starts, and the first that it has ended.
    """

    watches_ir = True

    def before_pipeline(self, root: Operation) -> None:
        pass

    def before_pass(self, current: Pass, op: Operation) -> None:
        pass

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        """The IR has been verified."""

    def pass_failed(self, current: Pass, op: Operation, failure: Exception) -> None:
        """The pass, the verifier or an observer has raised `failure`. The IR may be invalid."""

    def after_pipeline(self, root: Operation) -> None:
        pass


class PassCrash(Exception):
    """A bug in a pass: it raised an exception, which is this one's cause, or it left invalid IR."""

    def __init__(self, culprit: Pass, op: Operation, problem: str) -> None:
        super().__init__(f"pass '{culprit.name}' {problem}")
        self.culprit = culprit
        self.op = op


class PassManager:
    def __init__(self, emit: Callable[[Diagnostic], None], observers: Sequence[Observer] = ()) -> None:
        self.emit = emit
        self.observers = observers
        self.libraries: list[Operation] = []
        self.output: list[str] = []
        self._symbols = Symbols()

    @property
    def is_watched(self) -> bool:
        return any(observer.watches_ir for observer in self.observers)

    def run_stage(self, stage: Pass, op: Operation, written_at: Location) -> None:
        try:
            self._run_items([stage], op)
        except Error as failure:
            first, *others = failure.diagnostics
            if first.location == written_at:
                raise
            notes = (Diagnostic("note", "in the payload, that is here", first.location), *first.notes)
            raise Error(Diagnostic("error", first.message, written_at, notes), *others) from None

    def run(self, items: Sequence[Pass | Pipeline], root: Operation) -> None:
        """Run on verified IR. The pipeline for the top-level op itself may be written or left out."""
        if len(items) == 1 and isinstance(items[0], Pipeline) and items[0].anchor in (root.name, "any"):
            items = items[0].items
        elif len(items) == 1 and isinstance(items[0], Pipeline) and items[0].anchor == "builtin.module":
            message = f"a pipeline for 'builtin.module' cannot run on the top-level '{root.name}'"
            raise Error(Diagnostic("error", message, root.location))
        for observer in self.observers:
            observer.before_pipeline(root)
        self._run_items(items, root)
        for observer in self.observers:
            observer.after_pipeline(root)

    def _run_items(self, items: Sequence[Pass | Pipeline], op: Operation) -> None:
        for item in items:
            if isinstance(item, Pipeline):
                self._run_nested(item, op)
            elif isinstance(item, PassGroup):
                self._run_items(item.members, op)
            elif isinstance(item, Script):
                item.run_stages(op, self)
            else:
                self._run_pass(item, op)

    def _run_nested(self, pipeline: Pipeline, parent: Operation) -> None:
        children = [op for region in parent.regions for block in region.blocks for op in block.ops]
        matches = [op for op in children if op.name == pipeline.anchor or (pipeline.anchor == "any" and op.is_isolated)]
        if not matches:
            message = f"'{pipeline}' matched nothing: no '{pipeline.anchor}' lies directly in this '{parent.name}'"
            self.emit(Diagnostic("remark", message, parent.location))
        for op in matches:
            only_passes_through = not isinstance(op, Op) and all(isinstance(item, Pipeline) for item in pipeline.items)
            if not op.is_isolated and not only_passes_through:
                reason = "is not isolated from the ops around it" if isinstance(op, Op) else "pyopt does not know"
                message = f"passes cannot run on '{op.name}', which {reason}"
                raise Error(Diagnostic("error", message, op.location))
            self._run_items(pipeline.items, op)

    def _run_pass(self, current: Pass, op: Operation) -> None:
        for observer in self.observers:
            observer.before_pass(current, op)
        try:
            report = self._run_and_verify(current, op)
            for observer in reversed(self.observers):
                observer.after_pass(current, op, report)
        except (Error, PassCrash) as failure:
            for observer in reversed(self.observers):
                observer.pass_failed(current, op, failure)
            raise

    def _run_and_verify(self, current: Pass, op: Operation) -> Report:
        report = Report()
        try:
            for target in _functions_in(op, report) if isinstance(current, FunctionPass) else [op]:
                current.run(target, report)
            if isinstance(op, SymbolTable):
                self._symbols = Symbols()
            if report.idle_pass is not current or isinstance(current, FunctionPass):
                verify(op, self._symbols)
        except InvalidOp as fault:
            raise PassCrash(current, op, f"left invalid IR: {fault.diagnostics[0]}") from fault
        except Error:
            raise
        except Exception as fault:
            raise PassCrash(current, op, f"raised {type(fault).__name__}: {fault}") from fault
        finally:
            for diagnostic in report.diagnostics():
                self.emit(diagnostic)
        return report


def _functions_in(root: Operation, report: Report) -> list[FunctionLike]:
    """The outermost functions that have a body, but for those inside an opaque op."""

    def enters(op: Operation) -> bool:
        return not isinstance(op, OpaqueOp | FunctionLike)

    found = []
    for op in ops_inside(root, enters) if enters(root) else [root]:
        if isinstance(op, FunctionLike) and op.entry is not None:
            found.append(op)
        elif isinstance(op, OpaqueOp) and op.regions and op.walk(FunctionLike):
            report.remark(op, f"no pass enters the unknown op '{op.name}', unless a nested pipeline names it")
    return found
