"""The `pyopt-diff` command."""

from __future__ import annotations

import os
import re
import sys

import click

from pyopt.diagnostics import NOWHERE, Source, UsageError, error_at
from pyopt.review.diff import unified
from pyopt.review.diff_printer import diff_colours
from pyopt.review.files import FileComparison
from pyopt.tools.common.command import Command
from pyopt.tools.common.flags import option
from pyopt.tools.common.session import Session
from pyopt.tools.common.terminal import wants_colour

_ABSENT = "/dev/null"


@click.command("pyopt-diff", cls=Command, failure_status=2)
@click.argument("files", nargs=-1, metavar="A B")
@option(
    "--color",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    help="Colour the changed words; by default on a terminal only.",
)
@click.pass_obj
def command(session: Session, files: tuple[str, ...], color: str) -> int:
    """Show how the IR of two files differs, whatever its values, blocks and aliases are called.

    The status is 0 if they are the same, 1 if they differ, and 2 for trouble. Given the arguments of an external
    diff driver of git, the status is 0 in every case, since git stops otherwise.
    """
    is_for_git = _is_call_from_git(files)
    if is_for_git:
        session.failure_status = 0
        if len(files) == 1:
            session.write("-", [f"* Unmerged path {files[0]}\n"])
            return 0
        session.write("-", _git_header(files))
        paths, titles = (files[1], files[4]), (f"a/{files[0]}", f"b/{files[7] if len(files) > 7 else files[0]}")
    elif len(files) == 2:
        paths = titles = files
    else:
        raise UsageError(f"expected two files, but got {len(files)}; see 'pyopt-diff --help'")
    old, new = (_read(session, path, title) for path, title in zip(paths, titles, strict=True))
    rows = list(FileComparison(session.catalog, session.show).rows(old, new))
    in_pager = is_for_git and bool(os.environ.get("GIT_PAGER_IN_USE")) and not os.environ.get("NO_COLOR")
    is_coloured = color == "always" or (color == "auto" and (in_pager or wants_colour(session.stdout)))
    old_title, new_title = (source.name if source else _ABSENT for source in (old, new))
    lines = [f"{line}\n" for line in unified(rows, old_title, new_title, diff_colours if is_coloured else None)]
    session.write("-", lines)
    return 0 if is_for_git else int(bool(lines))


def _is_call_from_git(arguments: tuple[str, ...] | list[str]) -> bool:
    """Git passes a path, then file, hash and mode of each side, then perhaps a new path and notes on it.

    For an unmerged path it passes only that.
    """
    if len(arguments) == 1:
        return "GIT_DIFF_PATH_TOTAL" in os.environ
    return len(arguments) in (7, 8, 9) and all(
        re.fullmatch(r"[0-7]{6}|\.", mode) for mode in (arguments[3], arguments[6])
    )


def _git_header(arguments: tuple[str, ...]) -> list[str]:
    """What git's own diff says of a change that is not in the text: a new mode, a rename or a copy."""
    old_path, _, _, old_mode, _, _, new_mode, *more = arguments
    lines = []
    if old_mode != new_mode and "." not in (old_mode, new_mode):
        lines += [f"old mode {old_mode}", f"new mode {new_mode}"]
    lines += re.findall(r"(?m)^(?:rename|copy) (?:from|to) .*", click.unstyle("".join(more[1:])))
    title = f"diff --git a/{old_path} b/{more[0] if more else old_path}"
    return [f"{line}\n" for line in (title, *lines) if lines]


def _read(session: Session, path: str, title: str) -> Source | None:
    if path == _ABSENT:
        return None
    source = session.inputs.get(path) or session.read(path)
    if "\0" in source.text:
        raise error_at(NOWHERE, f"cannot compare '{title}': it is not text")
    return Source(source.name if path == title else title, source.text)


def main() -> None:
    # A path from git may start with a dash, and must not be taken for a flag.
    for count in (9, 8, 7):
        if len(sys.argv) > count and _is_call_from_git(sys.argv[-count:]):
            if sys.argv[-count - 1] != "--":
                sys.argv.insert(-count, "--")
            break
    command()
