"""The `pyopt-blame` command."""

from __future__ import annotations

import io
import os
import shlex
import shutil
import tempfile
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import click

from pyopt import __version__
from pyopt.blame.compiler import Compiler
from pyopt.blame.dumps import read_path, read_stream
from pyopt.blame.follower import Request
from pyopt.blame.inquiry import search_compiler, search_dumps
from pyopt.blame.search import PassVerdict, Search, Watcher
from pyopt.diagnostics import Diagnostic, UsageError
from pyopt.ir import Operation
from pyopt.tools.common.command import Command
from pyopt.tools.common.files import is_same_file, make_folder
from pyopt.tools.common.flags import is_response_file, option, words_of_response_file
from pyopt.tools.common.interpreting import given_arrays, options_of, reproducing_words
from pyopt.tools.common.run_flags import run_options
from pyopt.tools.common.session import Session
from pyopt.tools.common.terminal import CLEAR_LINE, printable

if TYPE_CHECKING:
    from pyopt.blame.page import Page

_STATUSES = {"same": 0, "differs": 1, "not checked": 2}
_FLAG_WIDTH = 30
_SAVED_FILES = ("before.mlir", "after.mlir", "README.md")


@click.command("pyopt-blame", cls=Command, failure_status=_STATUSES["not checked"])
@click.argument("words", nargs=-1, metavar="DUMP | -- COMPILER [ARGUMENT...]")
@option("--source", metavar="FILE", help="The IR before the first pass, where the dump lacks it.")
@option("--bisect", is_flag=True, help="Run as few stages as possible, for large models.")
@option("--save", metavar="DIR", help="Write the IR around the guilty pass, the inputs and a bug report.")
@option("--reduce", is_flag=True, help="Shrink that case first, by running the guilty pass on each candidate.")
@option("--report", metavar="FILE.html", help="Write a page that shows each pass, opened at the guilty one.")
@run_options
@option("--allow-unregistered-dialect", is_flag=True, hidden=True, expose_value=False)
@click.pass_obj
def main(
    session: Session,
    /,
    words: tuple[str, ...],
    source: str | None,
    bisect: bool,
    save: str | None,
    reduce: bool,
    report: str | None,
    entry: str | None,
    inputs: tuple[str, ...],
    **run_settings: Any,
) -> int:
    """Name the pass of another compiler that changes what a program computes.

    Give the compiler's command after '--', or what it printed under --mlir-print-ir-after-all: a file, '-', or the
    folder of --mlir-print-ir-tree-dir. The status is 0 if every pass keeps the results, 1 if one changes them, and
    2 if something is not checked.
    """
    compiler = _compiler(session, words)
    if reduce and compiler is None:
        raise UsageError("--reduce runs the guilty pass, so it needs the compiler's command, after '--'")
    source = source or (compiler.source_path() if compiler else None)
    if compiler is None and source == words[0] == "-":
        raise UsageError("the dump and --source cannot both come from the standard input")
    saved = [os.path.join(save, name) for name in _SAVED_FILES] if save else []
    for written in filter(None, [report, *saved]):
        if any(is_same_file(written, read) for read in (source, *words, *inputs) if read and os.path.isfile(read)):
            raise UsageError(f"writing '{written}' would overwrite an input")
    given = partial(given_arrays, words=inputs) if inputs else None
    request = Request(session.catalog, options_of(**run_settings), entry, given)
    text = session.read(source) if source else None
    watcher = _Printer(session, has_page=report is not None)
    try:
        if compiler is not None:
            search = search_compiler(compiler, text, request, watcher, bisect=bisect)
        else:
            name = "<stdin>" if words[0] == "-" else words[0]
            dumps = (
                read_stream(name, io.BufferedReader(cast(io.RawIOBase, session.stdin)))
                if words[0] == "-"
                else read_path(name)
            )
            search = search_dumps(name, dumps, text, request, watcher, bisect=bisect)
        outcome = search.outcome()
        if outcome.verdict == "same" and not outcome.passes:
            watcher.working("")
            session.write("-", ["no pass changes a function that is followed\n"])
        if report is not None:
            watcher.write_page(report, source or words[0], search)
        if search.culprit is not None and (save or reduce):
            _save(session, search, compiler, watcher, save, reduce=reduce)
    finally:
        watcher.working("")
    return _STATUSES[outcome.verdict]


def _compiler(session: Session, words: tuple[str, ...]) -> Compiler | None:
    dashes_at = session.command_line.dashes_at
    if dashes_at is None and len(words) == 1:
        return None
    if dashes_at != 0 or not words:
        raise UsageError("give one dump, or '--' and a compiler's command; see 'pyopt-blame --help'")
    expanded = (words_of_response_file(word) if is_response_file(word) else [word] for word in words)
    return Compiler(list(chain.from_iterable(expanded)))


def _save(
    session: Session, search: Search, compiler: Compiler | None, watcher: Watcher, folder: str | None, *, reduce: bool
) -> None:
    from pyopt.blame.bug_report import readme
    from pyopt.blame.case import case_of, isolated, reduced

    assert search.culprit is not None
    request, case = search.follower.request, case_of(search.culprit, search.follower.reader)
    if compiler is not None:
        watcher.working("running the guilty pass alone")
        case = isolated(case, compiler, request)
    if reduce and case.command is None:
        watcher.said(Diagnostic("warning", "the case is not reduced: no one pass, run alone, shows the difference"))
    elif reduce:
        case = reduced(case, request, watcher.working)
    folder = folder or tempfile.mkdtemp(prefix="pyopt-blame-")
    make_folder(folder)
    plugins = [os.path.abspath(path) for path in session.catalog.plugin_paths]
    comparison = reproducing_words(folder, case.culprit.name, case.culprit.difference, plugins)
    comparison = [word.removeprefix(os.path.join(folder, "")) for word in comparison]
    texts = case.before, case.after, readme(case, comparison, compiler, __version__)
    for name, text in zip(_SAVED_FILES, texts, strict=True):
        session.write(os.path.join(folder, name), [text])
    size = f"{case.before.count(chr(10))} lines"
    watcher.said(Diagnostic("note", f"the case, of {size}, is saved in {folder}; its README.md is the bug report"))


class _Printer(Watcher):
    """Rows go to the standard output. On a terminal, the last line tells what is being done."""

    def __init__(self, session: Session, *, has_page: bool) -> None:
        self.session = session
        self.page: Page | None = None
        if has_page:
            from pyopt.blame import page

            self.page = page.Page()

    def working(self, activity: str) -> None:
        if self.session.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(CLEAR_LINE + printable(activity)[:width], end="", file=self.session.stderr, flush=True)

    def said(self, diagnostic: Diagnostic) -> None:
        self.working("")
        self.session.show(diagnostic)

    def judged(self, row: PassVerdict, before: Operation | None, after: Operation | None) -> None:
        self.working("")
        detail = printable(row.detail.partition("\n")[0])
        self.session.write("-", [f"{row.number:<3} {row.flag:<{_FLAG_WIDTH}}  {row.verdict}: {detail}\n"])
        if self.page is not None:
            self.page.add(row, before, after)

    def write_page(self, path: str, title: str, search: Search) -> None:
        assert self.page is not None
        line = self.session.command_line
        dashes = ["--"] * (line.dashes_at is not None)
        command = shlex.join([self.session.program, *map(str, line.flags), *dashes, *line.operands])
        errors = [str(each) for each in self.session.reporter.shown if each.severity == "error"]
        self.session.write(path, [self.page.render(title, command, errors, search.culprit)])
