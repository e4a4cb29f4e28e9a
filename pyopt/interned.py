"""Immutable records of which equal ones are the same object, so `==` and hashing cost nothing."""

from __future__ import annotations

from collections.abc import MutableMapping
from typing import Any, ClassVar, Self, dataclass_transform

from pyopt.annotated import declared_names


@dataclass_transform(eq_default=False, frozen_default=True)
class Interned:
    """A subclass lists its parameters as annotations, like a frozen dataclass. All must be hashable."""

    parameter_names: ClassVar[tuple[str, ...]] = ()
    _normalizes: ClassVar[bool]
    _instances: ClassVar[MutableMapping[tuple[Any, ...], Any]]

    def __init_subclass__(cls, *, large: bool = False) -> None:
        """Instances of a `large` class are freed once nothing uses them."""
        cls.parameter_names = tuple(dict.fromkeys((*cls.parameter_names, *declared_names(cls))))
        setattr(cls, "__match_args__", cls.parameter_names)  # noqa: B010
        cls._normalizes = any("normalize" in vars(base) for base in cls.__mro__ if base is not Interned)
        if large:
            from weakref import WeakValueDictionary

            cls._instances = WeakValueDictionary()
        else:
            cls._instances = {}

    def __new__(cls, *arguments: Any, **named: Any) -> Self:
        known: Self | None = None if named else cls._instances.get(arguments)
        if known is not None:
            return known
        names, instances = cls.parameter_names, cls._instances
        complete = arguments if not named and len(arguments) == len(names) else cls._with_defaults(arguments, named)
        if cls._normalizes:
            complete = cls.normalize(*complete)
        is_respelled = complete is not arguments and (named or complete != arguments)
        if is_respelled:
            known = instances.get(complete)
        if known is None:
            known = object.__new__(cls)
            known.__dict__.update(zip(names, complete))  # noqa: B905 (a keyword doubles the cost of this line)
            known.verify()
            instances[complete] = known
        if is_respelled and not named:
            instances[arguments] = known
        return known

    @classmethod
    def _with_defaults(cls, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        rest = cls.parameter_names[len(arguments) :]
        for name in rest:
            arguments += (named[name] if name in named else getattr(cls, name, NotImplemented),)
        is_complete = len(arguments) == len(cls.parameter_names) and NotImplemented not in arguments
        if not is_complete or (named and not named.keys() <= set(rest)):
            raise TypeError(f"{cls.__name__} takes ({', '.join(cls.parameter_names)})")
        return arguments

    @classmethod
    def normalize(cls, *parameters: Any) -> tuple[Any, ...]:
        """Override to map several spellings of one value to the same parameters."""
        return parameters

    def verify(self) -> None:
        """Override to raise `Invalid` for parameters that make no sense. Runs once per distinct value."""

    @property
    def parameters(self) -> tuple[Any, ...]:
        return tuple(self.__dict__[name] for name in self.parameter_names)

    def replaced(self, **changes: Any) -> Self:
        """The value that differs from this one only in the given parameters."""
        return type(self)(**dict(zip(self.parameter_names, self.parameters, strict=True)) | changes)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), self.parameters
