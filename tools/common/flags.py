"""Flags as LLVM's tools take them: one dash or two, `=true` or `=false` on a switch, no abbreviations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import click

from pyopt.diagnostics import UsageError
from pyopt.pipeline.parse import parse_boolean


class Option(click.Option):
    """Its help stays as given: click would tidy it with `inspect`, which is slow to import."""

    def __init__(self, *arguments: Any, help: str | None = None, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.help = help


option = partial(click.option, cls=Option)


class OptionalValue(Option):
    """`--flag[=VALUE]`, which never takes the next word. Alone it means `bare`; left out, None."""

    def __init__(self, *arguments: Any, bare: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.bare = bare

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        record = super().get_help_record(ctx)
        return record and (f"{self.opts[0]}[={self.metavar}]", record[1])


class Flag(NamedTuple):
    name: str
    """Without its dashes."""
    value: str | None
    option: click.Option | None
    """None if the command does not declare it, as with a pass."""

    def __str__(self) -> str:
        return f"{'-' if len(self.name) == 1 else '--'}{self.name}{'' if self.value is None else f'={self.value}'}"


class CommandLine(NamedTuple):
    flags: list[Flag]
    operands: list[str]

    def values_of(self, parameter: str) -> list[str]:
        return [flag.value or "" for flag in self.flags if flag.option and flag.option.name == parameter]

    def undeclared(self) -> list[Flag]:
        return [flag for flag in self.flags if flag.option is None]

    def for_click(self) -> list[str]:
        """The declared flags and the operands, in the one spelling that click takes."""
        given: dict[click.Option, list[str]] = {}
        for flag in self.flags:
            if flag.option is not None:
                earlier = given.get(flag.option, []) if flag.option.multiple else []
                given[flag.option] = earlier + _click_words(flag, flag.option)
        return [*(word for words in given.values() for word in words), "--", *self.operands]


def _click_words(flag: Flag, option: click.Option) -> list[str]:
    spelling = max(option.opts, key=len)  # click reaches a short flag only after a costly search for near misses.
    if option.is_flag:
        try:
            return [spelling] if parse_boolean(flag.value or "") else []
        except ValueError as expected:
            raise UsageError(f"'--{flag.name}' takes {expected}") from None
    if isinstance(option, OptionalValue):
        try:
            return [spelling, option.bare] if parse_boolean(flag.value or "") else []
        except ValueError:
            pass
    return [spelling, flag.value or ""]


def options_by_name(parameters: Iterable[click.Parameter]) -> dict[str, click.Option]:
    options = (parameter for parameter in parameters if isinstance(parameter, click.Option))
    return {spelling.lstrip("-"): option for option in options for spelling in option.opts}


def read_command_line(words: Sequence[str], options: dict[str, click.Option]) -> CommandLine:
    line, rest = CommandLine([], []), iter(words)
    for word in rest:
        if word == "--":
            line.operands.extend(rest)
        elif (found := re.fullmatch(r"--?([^=]+)(?:=(.*))?", word, re.DOTALL)) is None:
            line.operands.append(word)
        else:
            name, value = found.groups()
            option = options.get(name)
            if value is None and option is not None and not option.is_flag and not isinstance(option, OptionalValue):
                value = next(rest, None)
                if value is None:
                    raise UsageError(f"'{word}' needs a value")
            line.flags.append(Flag(name, value, option))
    return line
