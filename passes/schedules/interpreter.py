"""`--transform-interpreter` and `--transform-preload-library`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from types import new_class

from pyopt.decl import Op, Symbols
from pyopt.decl.verify import verify
from pyopt.diagnostics import Diagnostic, Error, error_at
from pyopt.dialects import transform
from pyopt.dialects.transform.base import Step
from pyopt.ir import Block, Operation, StringAttr
from pyopt.loader import Catalog
from pyopt.passes.schedules import gpu, queries, rewrites, structured, tiling  # noqa: F401 (they add the rules)
from pyopt.passes.schedules.context import RULES, Context, Made, StepDeclined, as_items, check_type
from pyopt.passes.schedules.handles import Handles, Item
from pyopt.pipeline import Pass, option
from pyopt.pipeline.base import Script, Stages
from pyopt.rewrite import Report
from pyopt.text.parser import parse_module
from pyopt.text.source import decode_source

_DEEPEST_INCLUDE = 50


class PreloadLibrary(Script, name="transform-preload-library"):
    """Read named sequences for a later --transform-interpreter."""

    transform_library_paths: tuple[str, ...] = option(default=(), help="Files, or folders of .mlir files.")

    def run_stages(self, root: Operation, stages: Stages) -> None:
        for path in map(Path, self.transform_library_paths):
            for file in sorted(path.glob("*.mlir")) if path.is_dir() else [path]:
                try:
                    source = decode_source(str(file), file.read_bytes())
                except OSError as fault:
                    raise error_at(root.location, f"cannot read the library '{file}': {fault.strerror}") from None
                library = parse_module(source, self.catalog)
                verify(library)
                stages.libraries.append(library)


class TransformInterpreter(Script, name="transform-interpreter"):
    """Run the schedule that the file, or a preloaded library, holds."""

    entry_point: str = option(default="__transform_main", help="The named sequence to start with.")
    debug_payload_root_tag: str = option(default="", help="Start at the op with this `transform.target_tag`.")
    disable_expensive_checks: bool = option(
        default=False, help="For RUN lines of mlir-opt; handles are always checked."
    )

    def run_stages(self, root: Operation, stages: Stages) -> None:
        run = _Run(root, stages, self.catalog)
        entry = run.definition(self.entry_point, root)
        if len(entry.arguments) != 1:
            raise error_at(root.location, f"expected @{self.entry_point} to take one handle, to the payload")
        try:
            run.block(entry, [[self._payload(root)]])
        except StepDeclined as failure:
            raise Error(failure.diagnostic) from None

    def _payload(self, root: Operation) -> Operation:
        if not self.debug_payload_root_tag:
            return root
        tag = StringAttr(self.debug_payload_root_tag)
        tagged = [op for op in root.walk() if op.attributes.get("transform.target_tag") is tag]
        if len(tagged) != 1:
            raise error_at(root.location, f"expected one op with the tag {tag}, but found {len(tagged)}")
        return tagged[0]


class _Stage(Pass):
    """A step, as observers see it."""

    def __init__(self, work: Callable[[Report], None]) -> None:
        self.work = work

    def run(self, root: Operation, report: Report) -> None:
        self.work(report)


@cache
def _stage_for(title: str, name: str) -> type[_Stage]:
    return new_class(title, (_Stage,), {"name": name})


class _Run:
    def __init__(self, root: Operation, stages: Stages, catalog: Catalog) -> None:
        self.root, self.stages, self.catalog, self.handles = root, stages, catalog, Handles(root)
        self.depth = 0
        self.report: Report | None = None
        """That of the stage which is running, if any."""
        self.sequences: dict[str, transform.NamedSequenceOp] = {}
        for module in reversed([root, *stages.libraries]):
            found = module.walk(transform.NamedSequenceOp)
            self.sequences.update((op.sym_name, op) for op in reversed(found) if op.body.blocks)

    def definition(self, name: str, user: Operation) -> Block:
        if name not in self.sequences:
            raise error_at(user.location, f"there is no transform.named_sequence @{name}, here or in a library")
        return self.sequences[name].body.blocks[0]

    def block(self, block: Block, arguments: Sequence[Sequence[Item]], mode: str = "propagate") -> Made:
        """Returns what it yields."""
        owner = block.parent_op
        assert owner is not None
        if len(arguments) != len(block.arguments):
            raise error_at(owner.location, f"takes {len(block.arguments)} handles, but is given {len(arguments)}")
        for argument, items in zip(block.arguments, arguments, strict=True):
            check_type(owner, argument, items)
            self.handles.bind(argument, items)
        for op in block.ops:
            if isinstance(op, transform.YieldOp):
                return [self.handles.items(operand, op) for operand in op.operands]
            try:
                self.step(op)
            except StepDeclined as failure:
                if mode == "propagate":
                    raise
                said = failure.diagnostic
                self.stages.emit(Diagnostic("remark", said.message, said.location, said.notes))
                for result in op.results:
                    self.handles.bind(result, ())
        return ()

    def step(self, op: Operation) -> None:
        if not isinstance(op, Step) or isinstance(op, transform.NamedSequenceOp):
            why = "pyopt does not know the transform op" if not isinstance(op, Op) else "a schedule cannot hold"
            raise error_at(op.location, f"{why} '{op.name}'")
        # Verifying all the IR after each step of a loop over its ops would not be linear.
        is_stage = op.edits or (isinstance(op, transform.ForeachOp) and not self.stages.is_watched)
        if self.report is not None or not is_stage:
            self.apply(op, self.report or Report())
            return
        failures: list[StepDeclined] = []

        def work(report: Report) -> None:
            self.report = report
            report.listeners.append(self.handles)
            try:
                self.apply(op, report)
            except StepDeclined as failure:
                failures.append(failure)
            finally:
                self.report = None

        self.stages.run_stage(_stage_for(type(op).__name__, op.name)(work), self.root, op.location)
        if failures:
            raise failures[0]

    def apply(self, op: Step, report: Report) -> None:
        context = Context(op, self.handles, report, self.stages, self.catalog)
        if op.consumes:
            if len(set(context.targets)) < len(context.targets):
                raise error_at(op.location, "its handle stands for one op twice, which cannot be used up twice")
            self.handles.use_up(op.operands[0], context.targets, op)
        match op:
            case transform.IncludeOp() | transform.SequenceOp():
                made: Made | None = self.nested(op, [context.items(operand) for operand in op.operands])
            case transform.ForeachOp():
                made = self.foreach(op, context)
            case _:
                if (run := RULES.find(op)) is None:
                    raise error_at(op.location, f"pyopt cannot run the transform op '{op.name}'")
                made = run(op, context)
        if len(made or ()) != len(op.results):
            raise error_at(op.location, f"has {len(op.results)} results, but gives {len(made or ())} handles")
        for result, each in zip(op.results, made or (), strict=True):
            check_type(op, result, items := as_items(each))
            self.handles.bind(result, items)

    def nested(self, op: transform.IncludeOp | transform.SequenceOp, arguments: list[list[Item]]) -> Made:
        if self.depth >= _DEEPEST_INCLUDE:
            raise error_at(op.location, f"sequences include each other more than {_DEEPEST_INCLUDE} deep")
        if isinstance(op, transform.SequenceOp):
            block, arguments = op.body, arguments or [[self.root]]
        elif isinstance(near := Symbols().lookup(op, op.target), transform.NamedSequenceOp) and near.body.blocks:
            block = near.body.blocks[0]
        else:
            block = self.definition(op.target.path[-1], op)
        self.depth += 1
        try:
            return self.block(block, arguments, op.failure_propagation_mode)
        finally:
            self.depth -= 1

    def foreach(self, op: transform.ForeachOp, context: Context) -> Made:
        lists = [context.items(target) for target in op.targets]
        if len(set(map(len, lists))) > 1 and not op.with_zip_shortest:
            raise context.decline(f"its handles have {' and '.join(str(len(each)) for each in lists)} items")
        joined: list[list[Item]] = [[] for _ in op.results]
        for items in zip(*lists, strict=False):
            for total, each in zip(joined, self.block(op.body, [[item] for item in items]), strict=True):
                total += as_items(each)
        return joined
