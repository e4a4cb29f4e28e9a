"""From a compiler's command, or from its dumps, to a finished search."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from pyopt.blame.compiler import BEFORE_EACH_PASS, DUMP_FLAGS, ELIDE_RESOURCES, MODULE_SCOPE, Compiler
from pyopt.blame.dumps import Dump, Excerpt
from pyopt.blame.follower import Request
from pyopt.blame.search import Search, Watcher
from pyopt.blame.snapshots import Snapshot, excerpt_of
from pyopt.blame.stages import stages_of
from pyopt.decl import SymbolTable
from pyopt.diagnostics import NOWHERE, Error, Source, UsageError, error_at
from pyopt.text.chunks import split_source
from pyopt.validate.inputs_lines import inputs_lines


def search_dumps(
    name: str, dumps: Iterator[Dump], source: Source | None, request: Request, watcher: Watcher, *, bisect: bool
) -> Search:
    first = next(dumps, None)
    if first is None:
        flags = " ".join([*DUMP_FLAGS, MODULE_SCOPE])
        advice = f"run the compiler with {flags} and keep its stderr, or give its command after '--'"
        raise error_at(NOWHERE, f"'{name}' holds no dump of IR; {advice}")
    search = _new_search(source, request, watcher)
    search.run(stages_of(chain([first], dumps), excerpt_of(source) if source else None), bisect=bisect)
    return search


def search_compiler(
    compiler: Compiler, source: Source | None, request: Request, watcher: Watcher, *, bisect: bool
) -> Search:
    """If the compiler fails after some passes, these are judged first."""
    if compiler.has_flag("--split-input-file") and (source is None or len(split_source(source)) > 1):
        raise UsageError("the dumps of several programs cannot be told apart; give one, without --split-input-file")
    search, excerpt = _new_search(source, request, watcher), excerpt_of(source) if source else None
    flags = [BEFORE_EACH_PASS] * (source is None)
    if compiler.has_flag(MODULE_SCOPE) or excerpt is None or not _takes_functions_back(search, excerpt):
        flags.append(MODULE_SCOPE)  # It is far slower: the compiler writes each token of a dump by itself.
    if source is not None and "dialect_resources" in source.text and not compiler.has_flag(ELIDE_RESOURCES):
        flags.append(f"{ELIDE_RESOURCES}=0")  # The source has them, and each dump would repeat them.
    watcher.working(f"waiting for '{compiler.command[0]}'")
    with compiler.dumps(flags) as dumps:
        if (first := next(dumps, None)) is not None:
            search.run(stages_of(chain([first], dumps), excerpt), bisect=bisect)
            if compiler.failure is not None:
                search.say(compiler.failure)
            return search
    if compiler.failure is not None:
        raise Error(compiler.failure)
    if source is not None:
        with compiler.dumps([*flags, BEFORE_EACH_PASS]) as dumps:
            if next(dumps, None) is not None:  # So passes do run, and none changes anything.
                search.run(stages_of((), excerpt))
                return search
    raise error_at(NOWHERE, f"'{compiler.command[0]}' runs no pass, or prints no dump under {DUMP_FLAGS[0]}")


def _new_search(source: Source | None, request: Request, watcher: Watcher) -> Search:
    return Search(request._replace(lines=inputs_lines(source)) if source else request, watcher)


def _takes_functions_back(search: Search, source: Excerpt) -> bool:
    """Whether dumps of single functions will have one clear place in the source."""
    try:
        return len(search.follower.reader.read(Snapshot(source)).walk(SymbolTable)) == 1
    except Error:
        return False
