"""The `pyopt-run` command."""

from __future__ import annotations

import os
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

import click
import numpy as np

from pyopt.decl import FunctionLike
from pyopt.decl.verify import verify
from pyopt.diagnostics import NOWHERE, Diagnostic, Error, UsageError, error_at
from pyopt.interp import Array, Machine, Settings, calling
from pyopt.interp.calling import Outputs
from pyopt.interp.machine import Linker, OutOfSteps
from pyopt.ir import Operation, ShapedType, Type
from pyopt.text.parser import parse_module
from pyopt.tools.common.command import Command
from pyopt.tools.common.flags import option
from pyopt.tools.common.interpreting import progress, read_npy, settings_of, write_npy
from pyopt.tools.common.run_flags import Extent, run_options
from pyopt.tools.common.session import Session
from pyopt.validate.baseline import Baseline, Unchecked, Version
from pyopt.validate.compare import format_element
from pyopt.validate.inputs import Inputs, InputsLine, choose_arguments, inputs_lines, lines_for, read_number

_MOST_ELEMENTS_SHOWN = 32
_SAME, _DIFFERENT, _TROUBLE = range(3)


class _Command(Command):
    def _dispatch(self, session: Session, arguments: Sequence[str]) -> int:
        """Under `--compare`, 1 means that the files differ, so even a wrong flag must not give it."""
        if any(word.startswith("-") and word.lstrip("-").partition("=")[0] == "compare" for word in arguments):
            session.failure_status = _TROUBLE
        return super()._dispatch(session, arguments)


class _Request(NamedTuple):
    entry: str | None
    inputs: Sequence[str]
    seed: int
    dynamic_size: int | None
    settings: Settings


@click.command("pyopt-run", cls=_Command)
@click.argument("file")
@option("--entry", metavar="NAME", help="The function to run; by default the only public one, or main.")
@option("--input", "inputs", multiple=True, metavar="X.npy", help="An argument, in order: a file or a number.")
@option("--output-dir", metavar="DIR", help="Write result<i>.npy, and arg<i>.npy for each memref argument.")
@option("--compare", metavar="OTHER", help="Run both files on the same inputs, and compare.")
@run_options
@option("--allow-unregistered-dialect", is_flag=True, hidden=True, expose_value=False)
@click.pass_obj
def main(
    session: Session,
    file: str,
    entry: str | None,
    inputs: tuple[str, ...],
    output_dir: str | None,
    compare: str | None,
    seed: int,
    dynamic_size: int | None,
    grid: Extent | None,
    block: Extent | None,
    max_steps: int | None,
    max_memory: int | None,
) -> int:
    """Run a function of an MLIR file. With no --input, its inputs are generated.

    With --compare, the status is 0 if both files compute the same, 1 if they differ, and 2 for any trouble.
    """
    request = _Request(entry, inputs, seed, dynamic_size, settings_of(grid, block, max_steps, max_memory))
    if compare is None:
        return _run(session, file, request, output_dir)
    if output_dir is not None:
        raise UsageError("--compare writes no arrays, so it cannot go with --output-dir")
    return _compare(session, file, compare, request)


def _load(session: Session, path: str) -> Operation:
    """An op that we do not know is an error only if the run reaches it."""
    source = session.inputs.get(path) or session.read(path)
    session.stage = "the parser"
    root = parse_module(source, session.catalog, allow_unregistered=True)
    session.stage = "the verifier"
    verify(root)
    session.stage = "the interpreter"
    return root


def _given_arrays(function: FunctionLike, words: Sequence[str]) -> list[Array]:
    def read(position: int, word: str) -> object:
        number = None if os.path.exists(word) else read_number(word)
        return read_npy(word, f"argument {position}") if number is None else number

    return calling.as_arguments(function, [read(position, word) for position, word in enumerate(words)])


def _outputs(session: Session, function: FunctionLike, request: _Request, lines: Sequence[InputsLine]) -> Outputs:
    """If the function stops on generated inputs before it has printed anything, other sizes are tried."""
    machine, has_printed, faults = Machine(request.settings), False, []

    def write(text: str) -> None:
        nonlocal has_printed
        has_printed = True
        session.write("-", [text])

    machine.write = write
    if request.inputs:
        return calling.run(machine, function, _given_arrays(function, request.inputs))
    for arguments in choose_arguments(function, machine, request.seed, request.dynamic_size, next(iter(lines), None)):
        try:
            return calling.run(machine, function, Inputs(arguments, request.seed).make(function, machine))
        except Error as fault:
            if has_printed:
                raise
            faults.append(fault)
            if isinstance(fault.__cause__, OutOfSteps):
                break
    raise faults[0]


def _run(session: Session, path: str, request: _Request, folder: str | None) -> int:
    name, function = calling.find_entry(_load(session, path), request.entry)
    with progress(session.stderr):
        outputs = _outputs(session, function, request, lines_for(name, inputs_lines(session.inputs[path])))
    for label, output in outputs.items():
        if count := 0 if output.array.undefined is None else np.count_nonzero(output.array.undefined):
            filler = "NaN" if calling.exported(output.array).dtype.kind in "fc" else "0"
            message = f"{count} of the {output.array.data.size} elements of {label} are undefined"
            written = "" if folder is None else f", and are written as {filler}"
            session.show(Diagnostic("warning", message + written, function.location))
    if folder is None:
        session.write("-", [f"{label}: {_summary(type, array)}\n" for label, (type, array, _) in outputs.items()])
        return 0
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as fault:
        raise error_at(NOWHERE, f"cannot make the folder '{folder}': {fault.strerror}") from None
    for label, output in outputs.items():
        write_npy(os.path.join(folder, f"{label.replace('argument', 'arg').replace(' ', '')}.npy"), output.array)
    return 0


def _summary(type: Type, array: Array) -> str:
    """Every element of a small array, with `?` for an undefined one; else a few figures."""
    shown = type.with_shape(array.shape[: type.rank]) if isinstance(type, ShapedType) else type
    if array.data.size <= _MOST_ELEMENTS_SHOWN:
        return f"{shown} = {_listed(array) if array.data.size else '[]'}"
    data = calling.exported(array)[~array.mask]
    with np.errstate(all="ignore"):
        numbers = data[data == data]
        parts = [f"min {format_element(numbers.min())}, max {format_element(numbers.max())}"] if numbers.size else []
        if numbers.size and numbers.dtype.kind not in "cO":
            parts.append(f"mean {numbers.mean(dtype=np.float64):.6g}")
    counts = (data.size - numbers.size, "NaN"), (array.data.size - data.size, "undefined")
    return f"{shown} with {', '.join(parts + [f'{count} {kind}' for count, kind in counts if count])}"


def _listed(array: Array) -> str:
    if not array.shape:
        return "?" if array.mask else format_element(array.data[()])
    rows = (array.move(itemgetter((row, ...))) for row in range(array.shape[0]))
    return f"[{', '.join(map(_listed, rows))}]"


def _compare(session: Session, path: str, other_path: str, request: _Request) -> int:
    root, others = _load(session, path), calling.functions_of(_load(session, other_path))
    functions = calling.public_functions(root)
    if request.entry is not None or request.inputs or not functions:
        functions = dict([calling.find_entry(root, request.entry)])
    lines, symbols, statuses = inputs_lines(session.inputs[path]), Linker(), set()
    sides = (f"in {session.inputs[path].name}", f"in {session.inputs[other_path].name}")
    for name, function in functions.items():
        try:
            other = others.get(name)
            if other is None or other.signature is not function.signature:
                raise Unchecked(f"it {f'has the type {other.signature}' if other else 'is missing'} {sides[1]}")
            old = Version(function, symbols)
            with progress(session.stderr):
                baseline = _baseline(old, request, lines_for(name, lines))
                difference = baseline.advance(old, Version(other, symbols))
        except Unchecked as reason:
            session.show(Diagnostic("error", f"@{name} not checked: {reason}", function.location, reason.notes))
            statuses.add(_TROUBLE)
            continue
        if difference is None:
            count = len(baseline.trials)
            session.write("-", [f"@{name}: the same in {count} run{'s' * (count != 1)}\n"])
            continue
        message = f"@{name} differs: {difference.text(*sides)}"
        session.show(Diagnostic("error", message, function.location, difference.notes(function)))
        statuses.add(_DIFFERENT)
    return max(statuses, default=_SAME)


def _baseline(version: Version, request: _Request, lines: Sequence[InputsLine]) -> Baseline:
    if request.inputs:
        return Baseline.on_given(version, request.settings, _given_arrays(version.function, request.inputs))
    return Baseline.on_generated(version, request.settings, request.seed, request.dynamic_size, lines)
