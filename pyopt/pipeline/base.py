"""The base classes of passes. A pass's flag, options and help all follow from its class."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, dataclass_transform, get_args, get_origin

from pyopt.annotated import annotation_of, annotations_of
from pyopt.decl.constraints import union_members
from pyopt.decl.fields import REQUIRED
from pyopt.diagnostics import DeclarationError, Diagnostic, Location, UsageError
from pyopt.ir import Operation
from pyopt.loader import Catalog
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
            name: declared._replace(annotation=_option_type(base, name))
            for base in reversed(cls.__mro__)
            for name, declared in vars(base).copy().items()  # reading lazy annotations adds to it
            if isinstance(declared, Option)
        }

    @classmethod
    def check_declaration(cls) -> None:
        """Raise `DeclarationError` for a mistake in the class that would otherwise show only when it runs."""
        for name in cls.options():
            if hasattr(Pass, name) or name in annotations_of(Pass):
                raise DeclarationError(f"every pass has '{name}' already; give the option another name", name)
        if issubclass(cls, PassGroup):
            if cls.passes is PassGroup.passes:
                raise DeclarationError(f"pass '{cls.name}' needs a method passes(self)")
        elif cls.run is Pass.run and not issubclass(cls, Script):
            raise DeclarationError(f"pass '{cls.name}' needs a method run(self, root, report)")

    @classmethod
    def title(cls) -> str:
        """What dumps and timings call the pass."""
        return cls.__name__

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
            f"{spelled(name)}={format_value(value)}"
            for name, value in changed.items()
            if value != self.options()[name].default
        ]
        return f"{self.name}{{{' '.join(written)}}}" if written else self.name


def _option_type(owner: type, name: str) -> Any:
    try:
        annotation = annotation_of(owner, name)
    except (NameError, AttributeError, SyntaxError, TypeError):
        annotation = None
    single = union_members(annotation)[0]
    single = get_args(single)[0] if get_origin(single) is tuple else single
    if single not in (bool, int, float, str) and get_origin(single) is not Literal:
        choices = "bool, int, float, str, Literal[...] or a tuple[..., ...] of one of them"
        raise DeclarationError(f"option '{name}' must be annotated as {choices}", name)
    return annotation


def format_value(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(format_value, value))
    if isinstance(value, str):
        return f'"{value}"' if any(character in value for character in " ,{}") else value
    return str(value).lower()


class FunctionPass(Pass):
    """`run` gets each function that has a body, at any depth below the op that the pass is given."""


class Stages(Protocol):
    """What a `Script` may ask of the pass manager."""

    emit: Callable[[Diagnostic], None]
    libraries: list[Operation]
    """Modules that one script has loaded for later ones."""
    output: list[str]
    """Text that is to come before the printed IR."""

    @property
    def is_watched(self) -> bool:
        """Whether an observer looks at the IR between passes."""

    def run_stage(self, stage: Pass, op: Operation, written_at: Location) -> None:
        """Run, verify and observe a pass. If an observer fails it, the error is located where it was written."""


class Script(Pass):
    """Finds out only as it runs which stages it has."""

    catalog: Catalog

    def run_stages(self, root: Operation, stages: Stages) -> None:
        raise NotImplementedError


class PassGroup(Pass):
    """Stands for other passes. Each is verified, dumped and checked on its own."""

    def passes(self) -> Sequence[Pass]:
        raise NotImplementedError

    @cached_property
    def members(self) -> Sequence[Pass]:
        """The same objects on every run, so that timings and statistics add up."""
        return self.passes()
