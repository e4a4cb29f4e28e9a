"""The text of `--help`: the command's flags, and each pass with its options."""

from __future__ import annotations

import inspect
import shutil
import textwrap
from typing import Any, Literal, get_args, get_origin

import click

from pyopt.decl.constraints import union_members
from pyopt.decl.fields import REQUIRED
from pyopt.loader import Catalog
from pyopt.passes import FAMILIES, PASSES
from pyopt.pipeline.base import Option, Pass, format_value, spelled
from pyopt.pipeline.parse import find_pass
from pyopt.tools.common.session import Session

_NARROWEST, _WIDEST = 80, 140
_FLAG_COLUMN = 30
_RARE_PREFIX = "--mlir-"


def help_text(command: click.Command, session: Session, *, with_passes: bool, in_full: bool) -> str:
    """If the command line names passes, the help is about them alone. Unless `in_full`, some things are only named."""
    width = min(max(shutil.get_terminal_size((120, 0)).columns, _NARROWEST), _WIDEST)
    page = click.HelpFormatter(width=width)
    if named := [find_pass(flag.name, session.catalog) for flag in session.command_line.undeclared()]:
        for kind in dict.fromkeys(named):
            _describe(kind, page)
        return page.getvalue()
    context = click.Context(command, info_name=command.name)
    command.format_usage(context, page)
    command.format_help_text(context, page)
    options = [option for option in command.params if isinstance(option, click.Option) and not option.hidden]
    rare = [] if in_full else [option for option in options if option.opts[0].startswith(_RARE_PREFIX)]
    with page.section("Options"):
        records = (option.get_help_record(context) for option in options if option not in rare)
        page.write_dl([record for record in records if record], col_max=_FLAG_COLUMN)
        page.write(_row("Printing, dumps and timing", "  ".join(option.opts[0] for option in rare), page) * bool(rare))
    if with_passes:
        _list_passes(session.catalog, page, in_full=in_full)
    command.format_epilog(context, page)
    return page.getvalue()


def pass_families(catalog: Catalog) -> dict[str, list[type[Pass]]]:
    names = {**FAMILIES, "Plugins": [name for name in catalog.pass_names() if name not in PASSES]}
    return {
        family: list(dict.fromkeys(find_pass(name, catalog) for name in members))
        for family, members in names.items()
        if members
    }


def _list_passes(catalog: Catalog, page: click.HelpFormatter, *, in_full: bool) -> None:
    with page.section('Passes, run in order. Options go as in --tile="op=linalg.fill tile-sizes=4,8"'):
        for family, kinds in pass_families(catalog).items():
            if in_full or family not in FAMILIES:
                page.write(f"\n  {family}\n")
                for kind in kinds:
                    summary = _description(kind).strip().partition("\n")[0]
                    page.write(_row(_flags(kind), f"{summary}\n{'  '.join(_settings(kind))}", page))
            else:
                page.write(_row(family, "  ".join(f"--{kind.name}" for kind in kinds), page))
    page.write(
        "\n'--help --tile' explains one pass." + " '--help-hidden' describes every flag and pass." * (not in_full)
    )
    page.write("\n")


def _flags(kind: type[Pass]) -> str:
    return ", ".join(f"--{name}" for name in (kind.name, *kind.aliases))


def _description(kind: type[Pass]) -> str:
    return vars(kind).get("__doc__") or ""


def _settings(kind: type[Pass]) -> list[str]:
    options = kind.options().items()
    return [f"{spelled(name)}={_placeholder(union_members(option.annotation)[0])}" for name, option in options]


def _row(label: str, text: str, page: click.HelpFormatter) -> str:
    """click would break lines inside names, at their hyphens."""
    indent, label = " " * (_FLAG_COLUMN + 4), f"  {label}  "
    wrapper = textwrap.TextWrapper(page.width, indent, indent, break_on_hyphens=False, break_long_words=False)
    lines = [line for paragraph in text.splitlines() for line in wrapper.wrap(paragraph)]
    fits = lines and len(label) <= len(indent)
    lines[:1] = [label + lines[0][len(label) :]] if fits else [label.rstrip(), *lines[:1]]
    return "".join(f"{line}\n" for line in lines)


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
