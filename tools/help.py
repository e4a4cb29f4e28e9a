"""The text of `--help`: the command's flags, and each pass with its options."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

import click

from pyopt.decl.constraints import union_members
from pyopt.decl.fields import REQUIRED
from pyopt.loader import Catalog
from pyopt.pipeline.base import Option, Pass, format_value, spelled
from pyopt.tools.session import Session

_NARROWEST, _WIDEST = 80, 140
_FLAG_COLUMN = 34


def help_text(command: click.Command, session: Session, *, with_passes: bool) -> str:
    width = min(max(shutil.get_terminal_size((120, 0)).columns, _NARROWEST), _WIDEST)
    context = click.Context(command, info_name=command.name)
    page = click.HelpFormatter(width=width)
    command.format_usage(context, page)
    command.format_help_text(context, page)
    records = (option.get_help_record(context) for option in command.params if isinstance(option, click.Option))
    with page.section("Options"):
        page.write_dl([record for record in records if record], col_max=_FLAG_COLUMN)
    if with_passes:
        with page.section('Passes, run in the order given; write options as --tile="tile-sizes=4,8 use-for-all"'):
            page.write_dl([row for kind in all_passes(session.catalog) for row in _rows(kind)], col_max=_FLAG_COLUMN)
    command.format_epilog(context, page)
    return page.getvalue()


def all_passes(catalog: Catalog) -> list[type[Pass]]:
    found = (catalog.find(f"--{name}", Pass) for name in catalog.pass_names())
    return list(dict.fromkeys(kind for kind in found if kind is not None))


def _rows(kind: type[Pass]) -> Iterator[tuple[str, str]]:
    summary = (vars(kind).get("__doc__") or "").strip().partition("\n")[0]
    yield ", ".join(f"--{name}" for name in (kind.name, *kind.aliases)), summary
    for name, option in kind.options().items():
        yield f"    {spelled(name)}={_placeholder(union_members(option.annotation)[0])}", option.help + _default(option)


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
