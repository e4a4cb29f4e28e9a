"""The public functions, and `Module`. Text and arrays go in and out, so the inside stays free to change."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from pyopt.decl.verify import verify
from pyopt.diagnostics import Diagnostic, Error, Source, UsageError
from pyopt.ir import Operation, clone
from pyopt.loader import Catalog
from pyopt.pipeline.manager import PassCrash, PassManager
from pyopt.pipeline.parse import parse_pipeline
from pyopt.text.declarations import check_declaration
from pyopt.text.parser import parse_module
from pyopt.text.printer import print_op
from pyopt.text.source import clean_source, decode_source

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from pyopt.blame.search import Blame


def parse(
    text: str | bytes,
    filename: str = "<string>",
    *,
    plugins: Iterable[str | os.PathLike[str]] = (),
    allow_unregistered_dialect: bool = False,
) -> Module:
    """Read and verify MLIR text. `filename` is for diagnostics; `plugins` are Python files. Raises `Error`."""
    if not isinstance(text, str | bytes):
        raise TypeError(f"parse() takes the text of a file, as str or bytes, not {type(text).__name__}")
    catalog = Catalog(check_declaration)
    with _as_errors(catalog):
        _load(plugins, catalog)
        source = clean_source(filename, text) if isinstance(text, str) else decode_source(filename, text)
        root = parse_module(source, catalog, allow_unregistered=allow_unregistered_dialect)
        verify(root)
    return Module(root, catalog, source if "INPUTS:" in source.text else None)


def blame_passes(
    *,
    command: Sequence[str | os.PathLike[str]] | None = None,
    dump: str | os.PathLike[str] | None = None,
    source: str | os.PathLike[str] | None = None,
    entry: str | None = None,
    inputs: Sequence[ArrayLike] | None = None,
    bisect: bool = False,
    finite_inputs: bool = False,
    plugins: Iterable[str | os.PathLike[str]] = (),
) -> Blame:
    """Find the pass of another compiler that changes a result, as `pyopt-blame` does.

    Give the words of its `command`, or the path of a `dump`. Raises `Error` if there is no stage to judge.
    """
    if (not command) == (dump is None) or isinstance(command, str):
        raise TypeError("blame_passes() takes either a command, as a list of words, or the path of a dump")
    from pyopt.blame.compiler import Compiler
    from pyopt.blame.dumps import read_path
    from pyopt.blame.follower import Request
    from pyopt.blame.inquiry import search_compiler, search_dumps
    from pyopt.blame.search import Watcher
    from pyopt.interp.calling import as_arguments
    from pyopt.validate.baseline import Options

    catalog, compiler = Catalog(check_declaration), Compiler([os.fspath(word) for word in command or ()])
    with _as_errors(catalog):
        _load(plugins, catalog)
        given = None if inputs is None else partial(as_arguments, given=inputs)
        request = Request(catalog, Options(finite_inputs=finite_inputs), entry, given)
        text = _read(os.fspath(path)) if (path := source or compiler.source_path()) else None
        if dump is None:
            return search_compiler(compiler, text, request, Watcher(), bisect=bisect).outcome()
        name = os.fspath(dump)
        return search_dumps(name, read_path(name), text, request, Watcher(), bisect=bisect).outcome()


def _load(plugins: Iterable[str | os.PathLike[str]], catalog: Catalog) -> None:
    for plugin in [plugins] if isinstance(plugins, str | os.PathLike) else plugins:
        catalog.load_plugin(os.fspath(plugin))


def _read(path: str) -> Source:
    try:
        with open(path, "rb") as file:
            return decode_source(path, file.read())
    except OSError as fault:
        raise UsageError(f"cannot read '{path}': {fault.strerror}") from None


class Module:
    """Valid IR. Get one from `parse`; `str` gives its text."""

    def __init__(self, root: Operation, catalog: Catalog, comments: Source | None = None) -> None:
        self._root = root
        self._catalog = catalog
        self._comments = comments or Source("", "")
        """The text, if it has `INPUTS` lines."""

    def apply(
        self, pipeline: str, *, verify_numerics: bool | Literal["strict"] = False, finite_inputs: bool = False
    ) -> list[Diagnostic]:
        """Run passes, written as for `--pass-pipeline`, and return their remarks and warnings.

        `verify_numerics` and `finite_inputs` are the flags of those names.
        If it raises `Error`, the module is as it was.
        """
        if not isinstance(pipeline, str):
            raise TypeError(f"apply() takes a pipeline as a str, not {type(pipeline).__name__}")
        if verify_numerics not in (False, True, "strict"):
            raise ValueError(f"verify_numerics is True, False or 'strict', not {verify_numerics!r}")
        said: list[Diagnostic] = []
        with _as_errors(self._catalog):
            passes = parse_pipeline(pipeline, self._catalog)
            root = clone(self._root)
            observers = []
            if verify_numerics:
                from pyopt.validate.baseline import Options
                from pyopt.validate.inputs_lines import inputs_lines
                from pyopt.validate.observer import NumericsObserver

                lines, options = inputs_lines(self._comments), Options(finite_inputs=finite_inputs)
                observers.append(NumericsObserver(said.append, lines, options, strict=verify_numerics == "strict"))
            PassManager(said.append, observers).run(passes, root)
        self._root = root
        return said

    def verify_same(self, other: Module, *, finite_inputs: bool = False) -> list[Diagnostic]:
        """Run the public functions of both modules as `pyopt-run --compare` does, and return a remark for each.

        Raises `Error` if one differs in `other`, or cannot be checked.
        """
        if not isinstance(other, Module):
            raise TypeError(f"verify_same() takes a Module, not {type(other).__name__}")
        from pyopt.validate.baseline import Options
        from pyopt.validate.inputs_lines import inputs_lines
        from pyopt.validate.modules import Side, compare_modules, compared_functions

        with _as_errors(self._catalog):
            sides, functions = (
                (Side(self._root, "here"), Side(other._root, "in the other module")),
                compared_functions(self._root),
            )
            options, lines = Options(finite_inputs=finite_inputs), inputs_lines(self._comments)
            said = [diagnostic for _, diagnostic in compare_modules(*sides, functions, options, lines)]
        if errors := [diagnostic for diagnostic in said if diagnostic.severity == "error"]:
            raise Error(*errors)
        return said

    def call(self, function: str, /, *arguments: ArrayLike) -> list[NDArray[Any]]:
        """Run a function on arrays and numbers, and return an array for each result. Raises `Error`.

        What it writes into a memref argument is written into the NumPy array that was given for it.
        """
        from pyopt.interp.calling import call

        with _as_errors(self._catalog):
            return call(self._root, function, arguments)

    def __str__(self) -> str:
        with _as_errors(self._catalog):
            return print_op(self._root)

    def __deepcopy__(self, memo: object) -> Module:
        """`apply` works on a clone, so copies can share their IR."""
        return Module(self._root, self._catalog, self._comments)


@contextmanager
def _as_errors(catalog: Catalog) -> Iterator[None]:
    """Whatever goes wrong reaches the caller as an `Error`, with the original as its cause."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except UsageError as fault:
        raise Error(Diagnostic("error", str(fault))) from None
    except Exception as fault:
        if isinstance(fault.__cause__ or fault, RecursionError):
            message = "the IR is nested too deeply for Python's recursion limit"
        else:
            message = f"internal error: {fault if isinstance(fault, PassCrash) else repr(fault)}"
        raise Error(catalog.blame(fault) or Diagnostic("error", message)) from fault
