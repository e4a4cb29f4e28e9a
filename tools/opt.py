"""The `pyopt` command."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

import click

from pyopt.decl.verify import verify
from pyopt.diagnostics import Diagnostic, Error, RequestedRemark, Source, UsageError, error_at
from pyopt.ir import Operation
from pyopt.pipeline.base import Pass
from pyopt.pipeline.manager import Observer, PassManager
from pyopt.pipeline.measures import Statistics, Timing
from pyopt.pipeline.parse import Pipeline, find_pass, make_pass, parse_pipeline
from pyopt.rewrite import Report
from pyopt.text.chunks import SPLIT_MARKER, Chunk, near_misses, split_source
from pyopt.text.parser import parse_module
from pyopt.text.printer import PrintOptions, print_op, print_pieces
from pyopt.tools.common.command import Command
from pyopt.tools.common.files import is_same_file, make_folder
from pyopt.tools.common.flags import OptionalValue, option, parse_switch
from pyopt.tools.common.run_flags import run_options
from pyopt.tools.common.session import Session
from pyopt.tools.common.terminal import wants_colour

if TYPE_CHECKING:
    from pyopt.review.page import LaneGrid
    from pyopt.review.recorder import Recorder


class Settings(NamedTuple):
    file: str
    output: str
    pass_pipeline: str | None
    split_marker: str | None
    output_marker: str
    verify_roundtrip: bool
    verify_diagnostics: str | None
    verify_numerics: str | None
    remarks: bool
    print_ir_diff: bool
    report: str | None
    allow_unregistered_dialect: bool
    no_implicit_module: bool
    generic: bool
    local_scope: bool
    debug_info: bool
    elide_larger_than: int | None
    elide_blobs_longer_than: int | None
    hex_larger_than: int
    names_from_locations: bool
    dump_before_all: bool
    dump_after_all: bool
    dump_before: Sequence[str]
    dump_after: Sequence[str]
    dump_after_change: bool
    dump_after_failure: bool
    dump_module_scope: bool
    dump_folder: str | None
    dump_pipeline: bool
    timing: bool
    statistics: bool
    show_dialects: bool


def _switch(*names: str, help: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return option(*names, is_flag=True, help=help)


@click.command("pyopt", cls=Command, takes_passes=True, options_metavar="[OPTIONS] [PASSES]")
@click.argument("file", default="-")
@option("-o", "--output", default="-", metavar="FILE", help="Write here, and only if the run succeeds.")
@option("--pass-pipeline", "-p", metavar="TEXT", help="Such as 'builtin.module(func.func(cse,tile{tile-sizes=4}))'.")
@option(
    "--verify-numerics",
    cls=OptionalValue,
    bare="warn",
    type=click.Choice(["warn", "strict"]),
    metavar="strict",
    help="Run the IR around each pass and compare; 'strict' fails if it cannot be run.",
)
@run_options
@_switch("--remarks", help="Say why a pass declined a rewrite.")
@option(
    "--split-input-file",
    "split_marker",
    cls=OptionalValue,
    bare=SPLIT_MARKER,
    metavar="MARKER",
    help=f"Treat each part between '{SPLIT_MARKER}' lines as a file.",
)
@option(
    "--output-split-marker",
    "output_marker",
    default=SPLIT_MARKER,
    metavar="MARKER",
    help="Print this between the parts.",
)
@option(
    "--verify-diagnostics",
    cls=OptionalValue,
    bare="all",
    type=click.Choice(["all", "only-expected"]),
    metavar="only-expected",
    help="Compare diagnostics with expected-* comments.",
)
@_switch("--verify-roundtrip", help="Check that the input, once printed, reads back the same.")
@_switch("--allow-unregistered-dialect", help="Carry unknown ops through.")
@_switch("--no-implicit-module", help="Take one top-level op, and print it bare.")
@_switch("--mlir-print-op-generic", "generic", help="Print ops in generic form.")
@_switch("--mlir-print-local-scope", "local_scope", help="Print no aliases and no resources.")
@_switch("--mlir-print-debuginfo", "debug_info", help="Print locations.")
@option(
    "--mlir-elide-elementsattrs-if-larger",
    "elide_larger_than",
    type=click.IntRange(min=0),
    metavar="N",
    help="Leave out constants of more than N elements.",
)
@option(
    "--mlir-elide-resource-strings-if-larger",
    "elide_blobs_longer_than",
    type=click.IntRange(min=0),
    metavar="N",
    help="Leave out resources of more than N characters.",
)
@option(
    "--mlir-print-elementsattrs-with-hex-if-larger",
    "hex_larger_than",
    type=click.IntRange(min=-1),
    default=PrintOptions().hex_larger_than,
    metavar="N",
    help="Print constants of more than N elements in hex; -1 for none.",
)
@_switch("--mlir-use-nameloc-as-prefix", "names_from_locations", help="Name values after their locations.")
@option(
    "--mlir-print-op-on-diagnostic",
    "op_on_diagnostic",
    cls=OptionalValue,
    bare="true",
    expose_value=False,
    metavar="false",
    help="Whether an invalid op is printed in a note; by default it is.",
)
@_switch("--print-ir-diff", help="Show what each pass changed, on stderr.")
@option("--report", metavar="FILE.html", help="Write a page that shows each pass, its change and its remarks.")
@_switch("--mlir-print-ir-before-all", "dump_before_all", help="Dump the IR before each pass, on stderr.")
@_switch("--mlir-print-ir-after-all", "dump_after_all", help="Dump it after each pass.")
@option("--mlir-print-ir-before", "dump_before", multiple=True, metavar="PASSES", help="Dump it before these.")
@option("--mlir-print-ir-after", "dump_after", multiple=True, metavar="PASSES", help="Dump it after these.")
@_switch("--mlir-print-ir-after-change", "dump_after_change", help="Skip the dump after a pass that changed nothing.")
@_switch("--mlir-print-ir-after-failure", "dump_after_failure", help="Dump only after a pass that failed.")
@_switch("--mlir-print-ir-module-scope", "dump_module_scope", help="Dump the whole module each time.")
@option("--mlir-print-ir-tree-dir", "dump_folder", metavar="DIR", help="Write each dump to a file under DIR.")
@_switch("--dump-pass-pipeline", "dump_pipeline", help="Print the pipeline before it runs, on stderr.")
@_switch("--mlir-timing", "timing", help="Report the time of each pass.")
@_switch("--mlir-pass-statistics", "statistics", help="Report what each pass counted.")
@_switch("--show-dialects", help="List the dialects.")
@option(
    "--mlir-disable-threading",
    "--verify-each",
    "--mlir-print-assume-verified",
    is_flag=True,
    hidden=True,
    expose_value=False,
)
@click.pass_obj
def main(session: Session, /, **given: Any) -> int:
    """Read MLIR text from FILE or stdin, run passes on it, and print it. Flags take one dash or two."""
    settings = Settings(**{name: given.pop(name) for name in Settings._fields})
    for value in session.command_line.values_of("op_on_diagnostic"):
        session.shows_invalid_op = parse_switch("mlir-print-op-on-diagnostic", value)
    if settings.show_dialects:
        session.write("-", [f"Available Dialects: {','.join(session.catalog.dialects())}\n"])
        return 0
    return _Job(session, settings, given).run()


class _Printed(Observer):
    """Passes on what a pass such as `--view-op-graph` has to show."""

    watches_ir = False

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def after_pass(self, current: Pass, op: Operation, report: Report) -> None:
        self.stream.writelines(report.printed)


def _lane_grids(root: Operation) -> Iterable[LaneGrid]:
    if "pyopt.dialects.xegpu" not in sys.modules:  # Then the IR cannot hold a layout.
        return ()
    from pyopt.passes.xegpu.lane_grids import lane_grids

    return lane_grids(root)


def _describe_pipeline(items: Sequence[Pass | Pipeline]) -> str:
    """In the layout of mlir-opt, which `--pass-pipeline` reads back."""

    def indented(item: Pass | Pipeline, margin: str) -> str:
        if isinstance(item, Pass):
            return f"{margin}{item}"
        members = ",\n".join(indented(member, f"{margin}  ") for member in item.items)
        return f"{margin}{item.anchor}(\n{members}\n{margin})"

    match items:
        case [Pipeline(anchor="builtin.module" | "any") as whole]:
            pass
        case _:
            whole = Pipeline("builtin.module", list(items))
    return f"Pass Manager with {len(whole.items)} passes:\n{indented(whole, '')}\n\n"


class _Job:
    def __init__(self, session: Session, settings: Settings, run_settings: dict[str, Any]) -> None:
        self.session = session
        self.run_settings = run_settings
        """The values of `run_options`."""
        self.settings = settings
        self.printing = PrintOptions(
            settings.generic,
            settings.local_scope,
            settings.debug_info,
            settings.elide_larger_than,
            settings.elide_blobs_longer_than,
            settings.hex_larger_than,
            settings.names_from_locations,
        )
        self.pipeline = self._pipeline()
        self.timing = Timing()
        self.statistics = [Statistics()] if settings.statistics else []
        self.recorders = self._recorders()
        self.observers = [
            *self._diffs(),
            *self._dumps(),
            _Printed(session.stderr),
            *self.statistics,
            *self.recorders,
            self.timing,
        ]
        self.has_failed = False

    def _pipeline(self) -> Sequence[Pass | Pipeline]:
        flags, catalog = self.session.command_line.undeclared(), self.session.catalog
        if self.settings.pass_pipeline is None:
            return [make_pass(flag.name, flag.value or "", catalog) for flag in flags]
        if flags:
            raise UsageError(f"'--pass-pipeline' cannot be used together with a pass flag, such as '--{flags[0].name}'")
        return parse_pipeline(self.settings.pass_pipeline, catalog)

    def _recorders(self) -> list[Recorder]:
        path = self.settings.report
        if path is None:
            return []
        for role, other in (("the input", self.settings.file), ("the output", self.settings.output)):
            if is_same_file(path, other) and (other != "-" or role == "the output"):
                raise UsageError(f"'--report={path}' would overwrite {role}")
        from pyopt.review.recorder import Recorder

        return [Recorder(_lane_grids)]

    def _diffs(self) -> list[Observer]:
        if not self.settings.print_ir_diff:
            return []
        from pyopt.review.diff_printer import DiffPrinter

        return [DiffPrinter(self.session.stderr.write, wants_colour(self.session.stderr))]

    def _dumps(self) -> list[Observer]:
        settings = self.settings
        before = self._selected(settings.dump_before, settings.dump_before_all)
        after = self._selected(settings.dump_after, settings.dump_after_all)
        if not (before or after or settings.dump_after_failure):
            return []
        from pyopt.pipeline.dumps import DumpOptions, Dumps

        options = DumpOptions(
            before, after, settings.dump_after_change, settings.dump_after_failure, settings.dump_module_scope
        )
        return [Dumps(options, self.printing, self._write_dump)]

    def _numerics(self, emit: Callable[[Diagnostic], None], source: Source, chunk: Chunk) -> list[Observer]:
        if self.settings.verify_numerics is None:
            return []
        from pyopt.tools.numerics import CommandNumerics

        strict = self.settings.verify_numerics == "strict"
        return [CommandNumerics(self.session, self.timing, emit, source, chunk, strict=strict, **self.run_settings)]

    def _selected(self, lists: Sequence[str], everything: bool) -> list[type[Pass]]:
        named = [find_pass(name.strip(), self.session.catalog) for names in lists for name in names.split(",")]
        return [Pass] if everything else named

    def _write_dump(self, name: str, text: str) -> None:
        if self.settings.dump_folder is None:
            self.session.stderr.write(text)
            return
        path = os.path.join(self.settings.dump_folder, name)
        make_folder(os.path.dirname(path))
        self.session.write(path, [text])

    def run(self) -> int:
        session, settings = self.session, self.settings
        source = session.read(settings.file)
        for warning in near_misses(source, settings.split_marker) if settings.split_marker else ():
            session.show(warning)
        if settings.dump_pipeline:
            session.stderr.write(_describe_pipeline(self.pipeline))
        if settings.verify_numerics and not self.pipeline and not settings.verify_diagnostics:
            session.show(Diagnostic("warning", "--verify-numerics has no pass to check"))
        pieces: list[str] = []
        for number, chunk in enumerate(split_source(source, settings.split_marker)):
            if number:
                pieces.append(f"{settings.output_marker}\n")
                gc.collect(0)  # The IR of the last chunk is garbage now, and full of cycles.
            try:
                pieces += (self._checked if settings.verify_diagnostics else self._output)(source, chunk)
            except BrokenPipeError:
                raise
            except Exception as fault:
                self.has_failed = True
                session.show_failure(fault)
        for recorder in self.recorders:
            import shlex

            line = session.command_line
            command = shlex.join([session.program, *line.operands, *map(str, line.flags)])
            session.write(str(settings.report), [recorder.page(source.name, command, session.reporter.shown)])
        if settings.output == "-" or not self.has_failed:
            self.timing.start()
            session.write(settings.output, pieces)
            self.timing.stop("Output")
        session.stderr.writelines(statistics.report() for statistics in self.statistics)
        session.stderr.write(self.timing.report() if settings.timing else "")
        return int(self.has_failed)

    def _checked(self, source: Source, chunk: Chunk) -> list[str]:
        """The output of a chunk whose diagnostics are compared with its comments, and not shown."""
        from pyopt.text.expectations import unmet_expectations

        produced: list[Diagnostic] = []
        pieces = []
        try:
            pieces = self._output(source, chunk, produced.append)
        except Error as fault:
            produced += fault.diagnostics
        only_expected = self.settings.verify_diagnostics == "only-expected"
        for error in unmet_expectations(source, chunk, produced, only_expected=only_expected):
            self.has_failed = True
            self.session.show(error)
        return pieces

    def _output(self, source: Source, chunk: Chunk, show: Callable[[Diagnostic], None] | None = None) -> list[str]:
        session, settings = self.session, self.settings

        def emit(diagnostic: Diagnostic) -> None:
            if settings.remarks or diagnostic.severity != "remark" or isinstance(diagnostic, RequestedRemark):
                (show or session.show)(diagnostic)

        self.timing.start()
        session.stage = "the parser"
        root = self._parse(source, chunk)
        session.stage = "the verifier"
        verify(root)
        if settings.verify_roundtrip:
            self._verify_roundtrip(root)
        self.timing.stop("Parser")
        session.stage = "the pass manager"
        manager = PassManager(emit, [*self._numerics(emit, source, chunk), *self.observers])
        manager.run(self.pipeline, root)
        session.stage = "the printer"
        self.timing.start()
        pieces = [*manager.output, *print_pieces(root, self.printing), "\n"]
        self.timing.stop("Output")
        return pieces

    def _parse(self, source: Source, chunk: Chunk) -> Operation:
        return parse_module(
            source,
            self.session.catalog,
            start=chunk.start,
            end=chunk.end,
            allow_unregistered=self.settings.allow_unregistered_dialect,
            implicit_module=not self.settings.no_implicit_module,
        )

    def _verify_roundtrip(self, root: Operation) -> None:
        for form, printing in (("custom", PrintOptions()), ("generic", PrintOptions(generic=True))):
            printed = Source(f"<{form} form>", print_op(root, printing))
            try:
                again = self._parse(printed, Chunk(0, len(printed.text)))
                verify(again)
            except Error as fault:
                causes = [Diagnostic("note", cause.message, cause.location) for cause in fault.diagnostics]
                raise error_at(root.location, f"the {form} form of this IR does not read back", *causes) from None
            if print_op(again, printing) != printed.text:
                raise error_at(root.location, f"the {form} form of this IR reads back as other IR")
