"""The `pyopt-run` command."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import click
import numpy as np

from pyopt.decl import FunctionLike
from pyopt.decl.verify import verify
from pyopt.diagnostics import Error, UsageError
from pyopt.interp import Array, Machine, calling
from pyopt.interp.calling import Outputs
from pyopt.interp.machine import OutOfSteps
from pyopt.ir import Operation, ShapedType, Type
from pyopt.text.parser import parse_module
from pyopt.tools.common.command import Command
from pyopt.tools.common.files import make_folder
from pyopt.tools.common.flags import option
from pyopt.tools.common.interpreting import given_arrays, options_of, progress, write_npy
from pyopt.tools.common.run_flags import run_options
from pyopt.tools.common.session import Session
from pyopt.validate.arguments import Chooser
from pyopt.validate.baseline import Options
from pyopt.validate.inputs import Caution, Inputs
from pyopt.validate.inputs_lines import InputsLine, inputs_lines, lines_for
from pyopt.validate.modules import Side, compare_modules, compared_functions
from pyopt.validate.tolerance import format_element
from pyopt.validate.values import INDICES
from pyopt.validate.version import Version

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
    options: Options


@click.command("pyopt-run", cls=_Command)
@click.argument("file")
@option("--output-dir", metavar="DIR", help="Write result<i>.npy, and arg<i>.npy for each memref argument.")
@option("--compare", metavar="OTHER", help="Run both files on the same inputs, and compare.")
@run_options
@option("--allow-unregistered-dialect", is_flag=True, hidden=True, expose_value=False)
@click.pass_obj
def main(
    session: Session,
    /,
    file: str,
    output_dir: str | None,
    compare: str | None,
    entry: str | None,
    inputs: tuple[str, ...],
    **run_flags: Any,
) -> int:
    """Run a function of an MLIR file. With no --input, its inputs are generated.

    With --compare, the status is 0 if both files compute the same, 1 if they differ, and else 2 for any trouble.
    """
    request = _Request(entry, inputs, options_of(**run_flags))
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


def _generated(function: FunctionLike, machine: Machine, options: Options, line: InputsLine | None) -> Iterator[Inputs]:
    """Plain values on one choice of sizes after another, and at last with indices that suit their dimensions."""
    tried = []
    for arguments in Chooser(function, machine, options.seed, line).choices(options.dynamic_size):
        tried.append(Inputs(arguments, options.seed))
        yield tried[-1]
    if any(argument.extent is not None and argument.shape for argument in tried[0].arguments):
        yield tried[0]._replace(kind=INDICES, caution=Caution.INDICES_IN_RANGE)


def _outputs(
    session: Session, function: FunctionLike, request: _Request, line: InputsLine | None
) -> tuple[list[Array], Outputs]:
    """With the inputs. If the function stops on generated ones before it has printed anything, others are tried."""
    machine, has_printed, faults = Machine(request.options.settings), False, []

    def write(text: str, *_: object) -> None:
        nonlocal has_printed
        has_printed = True
        session.write("-", [text])

    machine.print = write
    if request.inputs:
        arrays = given_arrays(function, request.inputs)
        return arrays, calling.run(machine, function, arrays)
    for inputs in _generated(function, machine, request.options, line):
        try:
            arrays = inputs.make(function, machine)
            return arrays, calling.run(machine, function, arrays)
        except Error as fault:
            if has_printed:
                raise
            faults.append(fault)
            if isinstance(fault.__cause__, OutOfSteps):
                break
    raise faults[0]


def _run(session: Session, path: str, request: _Request, folder: str | None) -> int:
    name, function = calling.find_entry(_load(session, path), request.entry)
    lines = lines_for(name, inputs_lines(session.inputs[path]))
    with progress(session.stderr):
        arrays, outputs = _outputs(session, function, request, next(iter(lines), None))
        warnings = Version(function).undefined_warnings(arrays, request.options.settings, outputs)
    for label, warning in warnings.items():
        filler = "NaN" if calling.exported(outputs[label].array).dtype.kind in "fc" else "0"
        warning.message += "" if folder is None else f", and are written as {filler}"
        session.show(warning)
    if folder is None:
        session.write("-", [f"{label}: {_summary(type, array)}\n" for label, (type, array, _) in outputs.items()])
        return 0
    make_folder(folder)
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
    first, second = (Side(_load(session, one), f"in {session.inputs[one].name}") for one in (path, other_path))
    entry, given = request.entry, None
    if request.inputs:
        entry, function = calling.find_entry(first.root, entry)
        given = given_arrays(function, request.inputs)
    functions, lines = compared_functions(first.root, entry), inputs_lines(session.inputs[path])
    verdicts, kinds = compare_modules(first, second, functions, request.options, lines, given), set()
    for _ in functions:
        with progress(session.stderr):
            verdict, said = next(verdicts)
        kinds.add(verdict.kind)
        if verdict.kind == "same":
            session.write("-", [f"{said.message}\n"])
        else:
            session.show(said)
    return _DIFFERENT if "differs" in kinds else _TROUBLE if "not checked" in kinds else _SAME
