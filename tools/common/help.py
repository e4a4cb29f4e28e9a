"""The text of `--help`: the command's flags, and each pass with its options."""

from __future__ import annotations

import inspect
import shutil
import textwrap
from functools import partial
from typing import Any, Literal, get_args, get_origin

import click

from pyopt.decl.constraints import union_members
from pyopt.decl.fields import REQUIRED
from pyopt.loader import Catalog
from pyopt.pipeline.base import Option, Pass, format_value, spelled
from pyopt.pipeline.parse import find_pass
from pyopt.tools.common.session import Session

_NARROWEST, _WIDEST = 80, 140
_FLAG_COLUMN = 30


def help_text(command: click.Command, session: Session, *, with_passes: bool) -> str:
    """If the command line names passes, the help is about them alone, in full."""
    width = min(max(shutil.get_terminal_size((120, 0)).columns, _NARROWEST), _WIDEST)
    page = click.HelpFormatter(width=width)
    if named := [find_pass(flag.name, session.catalog) for flag in session.command_line.undeclared()]:
        for kind in dict.fromkeys(named):
            _describe(kind, page)
        return page.getvalue()
    context = click.Context(command, info_name=command.name)
    command.format_usage(context, page)
    command.format_help_text(context, page)
    records = (option.get_help_record(context) for option in command.params if isinstance(option, click.Option))
    with page.section("Options"):
        page.write_dl([record for record in records if record], col_max=_FLAG_COLUMN)
    if with_passes:
        with page.section(
            'Passes, run in order. Options go as in --tile="op=linalg.fill tile-sizes=4,8"; see --help --tile'
        ):
            for kind in all_passes(session.catalog):
                _summarize(kind, page)
    command.format_epilog(context, page)
    return page.getvalue()


def all_passes(catalog: Catalog) -> list[type[Pass]]:
    found = (catalog.find(f"--{name}", Pass) for name in catalog.pass_names())
    return list(dict.fromkeys(kind for kind in found if kind is not None))


def _flags(kind: type[Pass]) -> str:
    return ", ".join(f"--{name}" for name in (kind.name, *kind.aliases))


def _description(kind: type[Pass]) -> str:
    return vars(kind).get("__doc__") or ""


def _settings(kind: type[Pass]) -> list[str]:
    options = kind.options().items()
    return [f"{spelled(name)}={_placeholder(union_members(option.annotation)[0])}" for name, option in options]


def _summarize(kind: type[Pass], page: click.HelpFormatter) -> None:
    """click would break lines inside the names of options, at their hyphens."""
    indent, flags = " " * (_FLAG_COLUMN + 4), f"  {_flags(kind)}  "
    wrap = partial(
        textwrap.wrap,
        width=page.width,
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )
    lines = wrap(_description(kind).strip().partition("\n")[0]) + wrap("  ".join(_settings(kind)))
    lines[:1] = (
        [flags + lines[0][len(flags) :]] if lines and len(flags) <= len(indent) else [flags.rstrip(), *lines[:1]]
    )
    page.write("".join(f"{line}\n" for line in lines))


def _describe(kind: type[Pass], page: click.HelpFormatter) -> None:
    with page.section(_flags(kind)):
        page.write_text(inspect.cleandoc(_description(kind)))
        if kind.options():
            page.write_paragraph()
            explanations = [option.help + _default(option) for option in kind.options().values()]
            page.write_dl(list(zip(_settings(kind), explanations, strict=True)), col_max=_FLAG_COLUMN)


def _placeholder(annotation: Any) -> str:
    if get_origin(annotation) is tuple:
        return f"{_placeholder(get_args(annotation)[0])},..."
    if get_origin(annotation) is Literal:
        return "|".join(get_args(annotation))
    return {bool: "BOOL", int: "N", float: "X"}.get(annotation, "TEXT")


def _default(option: Option) -> str:
    if option.default is REQUIRED:
        return " [required]"
    return "" if option.default in (None, (), "") else f" [{format_value(option.default)}]"
