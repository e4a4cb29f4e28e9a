"""Flags as LLVM's tools take them: one dash or two, `=true` or `=false` on a switch, no abbreviations."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import click

from pyopt.diagnostics import UsageError
from pyopt.pipeline.parse import parse_boolean
from pyopt.text.source import decode_source

_MOST_RESPONSE_FILES = 100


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
    dashes_at: int | None = None
    """How many operands stand before `--`, if it is given."""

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


def parse_switch(name: str, value: str) -> bool:
    try:
        return parse_boolean(value)
    except ValueError as expected:
        raise UsageError(f"'--{name}' takes {expected}") from None


def _click_words(flag: Flag, option: click.Option) -> list[str]:
    spelling = max(option.opts, key=len)  # click reaches a short flag only after a costly search for near misses.
    if option.is_flag:
        return [spelling] if parse_switch(flag.name, flag.value or "") else []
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
    """`@FILE`, where a flag or an operand could stand, is the words of that file."""
    line, rest, files_read = CommandLine([], []), list(reversed(words)), 0
    while rest:
        word = rest.pop()
        if word == "--":
            return CommandLine(line.flags, [*line.operands, *reversed(rest)], len(line.operands))
        if is_response_file(word):
            if (files_read := files_read + 1) > _MOST_RESPONSE_FILES:
                raise UsageError(f"'{word}' leads to more than {_MOST_RESPONSE_FILES} files; does one name itself?")
            rest += reversed(words_of_response_file(word))
        elif (found := re.fullmatch(r"--?([^=]+)(?:=(.*))?", word, re.DOTALL)) is None:
            line.operands.append(word)
        else:
            name, value = found.groups()
            option = options.get(name)
            if value is None and option is not None and not option.is_flag and not isinstance(option, OptionalValue):
                if not rest:
                    raise UsageError(f"'{word}' needs a value")
                value = rest.pop()
            line.flags.append(Flag(name, value, option))
    return line


def is_response_file(word: str) -> bool:
    """A file whose own name starts with `@` is an input."""
    return word.startswith("@") and os.path.exists(word[1:]) and not os.path.exists(word)


def words_of_response_file(word: str) -> list[str]:
    import shlex

    try:
        with open(word[1:], "rb") as file:
            return shlex.split(decode_source(word[1:], file.read()).text)
    except OSError as fault:
        raise UsageError(f"cannot read the flags in '{word[1:]}': {fault.strerror}") from None
    except ValueError as fault:
        raise UsageError(f"cannot read the flags in '{word[1:]}': {str(fault).lower()}") from None
