"""The base classes of passes. A pass's flag, options and help all follow from its class."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, dataclass_transform

from pyopt.decl.attribute import resolve_annotation
from pyopt.decl.fields import REQUIRED
from pyopt.diagnostics import UsageError
from pyopt.ir import Operation
from pyopt.rewrite import Report


class Option(NamedTuple):
    default: Any
    help: str
    aliases: Sequence[str]
    least: int | None
    annotation: Any = None


def option(*, default: Any = REQUIRED, help: str, aliases: Sequence[str] = (), least: int | None = None) -> Any:
    """An option of type bool, int, str, `Literal[...]` or `tuple[..., ...]`. `least` bounds its numbers."""
    return Option(default, help, aliases, least)


def spelled(name: str) -> str:
    """The name of an option as users write it."""
    return name.replace("_", "-")


@dataclass_transform(kw_only_default=True, field_specifiers=(option,))
class Pass:
    """Subclass with `name="my-pass"`. The first line of the docstring is the help text."""

    name: ClassVar[str]
    declared_as: ClassVar[str]
    aliases: ClassVar[Sequence[str]]

    def __init_subclass__(cls, *, name: str = "", aliases: Sequence[str] = ()) -> None:
        if name:
            cls.name, cls.declared_as, cls.aliases = name, f"--{name}", aliases

    @classmethod
    @cache
    def options(cls) -> dict[str, Option]:
        return {
            name: declared._replace(annotation=resolve_annotation(base.__module__, base.__annotations__[name]))
            for base in reversed(cls.__mro__)
            for name, declared in vars(base).items()
            if isinstance(declared, Option)
        }

    def __init__(self, **given: Any) -> None:
        for name, declared in self.options().items():
            value = given.pop(name, declared.default)
            if value is REQUIRED:
                raise UsageError(f"pass '{self.name}' needs the option '{spelled(name)}'")
            for number in value if isinstance(value, tuple) else (value,):
                if declared.least is not None and number is not None and number < declared.least:
                    where = f"option '{spelled(name)}' of pass '{self.name}'"
                    raise UsageError(f"{where} must be at least {declared.least}, but got {number}")
            setattr(self, name, value)
        if given:
            raise TypeError(f"{type(self).__name__}() has no option '{next(iter(given))}'")
        self.check_options()

    def check_options(self) -> None:
        """Raise `UsageError`, naming the option, for what the options' types cannot say."""

    def run(self, root: Operation, report: Report) -> None:
        """Change the ops inside `root`."""
        raise NotImplementedError

    def __str__(self) -> str:
        """The pass as it is written in a pipeline."""
        changed = {name: getattr(self, name) for name in self.options()}
        written = [
            f"{spelled(name)}={_format_value(value)}"
            for name, value in changed.items()
            if value != self.options()[name].default
        ]
        return f"{self.name}{{{' '.join(written)}}}" if written else self.name


def _format_value(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_format_value, value))
    if isinstance(value, str):
        return f'"{value}"' if any(character in value for character in " ,{}") else value
    return str(value).lower()


class FunctionPass(Pass):
    """`run` gets each function that has a body, at any depth below the op that the pass is given."""


class PassGroup(Pass):
    """Stands for other passes. Each is verified, dumped and checked on its own."""

    def passes(self) -> Sequence[Pass]:
        raise NotImplementedError
