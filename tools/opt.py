"""The `pyopt` command."""

from __future__ import annotations

import re
import sys

import click

from pyopt.decl.verify import verify
from pyopt.diagnostics import Diagnostic, Error, Source, UsageError
from pyopt.loader import Catalog
from pyopt.pipeline.manager import PassManager
from pyopt.pipeline.parse import make_pass, parse_pipeline
from pyopt.text.parser import parse_module
from pyopt.text.printer import PrintOptions, print_pieces


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1)
@click.option("-o", "output", default="-")
@click.option("--pass-pipeline", default="")
@click.option("--split-input-file", is_flag=True)
@click.option("--allow-unregistered-dialect", is_flag=True)
@click.option("--remarks", is_flag=True)
@click.option("--mlir-print-op-generic", "generic", is_flag=True)
@click.option("--mlir-print-local-scope", "local_scope", is_flag=True)
def main(
    words: tuple[str, ...],
    output: str,
    pass_pipeline: str,
    split_input_file: bool,
    allow_unregistered_dialect: bool,
    remarks: bool,
    generic: bool,
    local_scope: bool,
) -> None:
    """Read MLIR, run passes on it, and print it."""
    catalog = Catalog()
    try:
        items = parse_pipeline(pass_pipeline, catalog)
        items += [make_pass(*word.lstrip("-").partition("=")[::2], catalog) for word in words if word.startswith("--")]
    except UsageError as fault:
        sys.exit(f"pyopt: error: {fault}")
    path = next((word for word in words if not word.startswith("--")), "-")
    with click.open_file(path) as file:
        source = Source("<stdin>" if path == "-" else path, file.read())

    def emit(diagnostic: Diagnostic) -> None:
        if remarks or diagnostic.severity != "remark":
            click.echo("\n".join(map(str, (diagnostic, *diagnostic.notes))), err=True)

    cuts = [found.start() for found in re.finditer("// -----", source.text)] if split_input_file else []
    pieces, failed = [], False
    for start, end in zip([0, *cuts], [*cuts, len(source.text)], strict=True):
        pieces += ["// -----\n"] if start else []
        try:
            root = parse_module(source, catalog, start=start, end=end, allow_unregistered=allow_unregistered_dialect)
            verify(root)
            PassManager(emit).run(items, root)
            pieces += [*print_pieces(root, PrintOptions(generic, local_scope)), "\n"]
        except Error as fault:
            failed = True
            for diagnostic in fault.diagnostics:
                emit(diagnostic)
    with click.open_file(output, "w") as file:
        file.writelines(pieces)
    sys.exit(failed)
