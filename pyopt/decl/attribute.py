"""Declaring the attributes and types of a dialect."""

from __future__ import annotations

from functools import cache
from typing import Any, ClassVar, Self

from pyopt.annotated import annotation_of, declared_names
from pyopt.decl.codecs import AsAttribute, Codec, check_keyword, codec_for, keyword_choice
from pyopt.diagnostics import Invalid
from pyopt.ir import Attribute, Formatter, Type


class DialectAttribute(Attribute):
    """`class Tile(DialectAttribute, name="demo.tile")` is written `#demo.tile` and then its body.

    A body that does not start with `<` makes it `#demo<tile body>`.
    """

    declared_as: ClassVar[str]
    sigil: ClassVar[str] = "#"
    grammar: ClassVar[str] = ""
    """The body, as a grammar fragment (see `Directive`)."""

    def __init_subclass__(cls, *, name: str = "") -> None:
        super().__init_subclass__()
        if name:
            cls.declared_as = cls.sigil + name

    @classmethod
    def body_grammar(cls) -> str:
        return cls.grammar

    @classmethod
    def parse(cls, parsed: Any) -> Self:
        """Build from what the grammar matched. By default its values are the parameters, in order."""
        count = len(cls.parameter_names)
        return cls(*(parsed if count > 1 else [parsed] * count))

    def format_body(self, show: Formatter) -> str:
        return ""

    def format(self, show: Formatter) -> str:
        body = self.format_body(show)
        if not body or body.startswith("<"):
            return self.declared_as + body
        dialect, _, mnemonic = self.declared_as.partition(".")
        return f"{dialect}<{mnemonic} {body}>"

    @classmethod
    def codec(cls) -> Codec[Any]:
        return BodyOnly(cls)


class DialectType(DialectAttribute, Type):
    sigil: ClassVar[str] = "!"

    @classmethod
    def codec(cls) -> Codec[Any]:
        return AsAttribute(cls)


class BodyOnly(AsAttribute):
    """Where the class is known, custom syntax prints just the body, and reads it with or without the name."""

    def __init__(self, kind: type[DialectAttribute]) -> None:
        super().__init__(kind)
        self.kind = kind
        self.grammar = f"(({kind.body_grammar()}) | ATTRIBUTE)"

    def parse(self, parsed: Any) -> Any:
        return super().parse(parsed if isinstance(parsed, Attribute) else self.kind.parse(parsed))

    def format(self, value: DialectAttribute, show: Formatter) -> str:
        body = value.format_body(show)
        return body if body.startswith("<") else f" {body}"  # MLIR keeps the space that follows the name


class EnumAttr(DialectAttribute):
    """One of the words in `cases`, written `<word>`, or bare if the class is not `bracketed`.

    Newer versions of MLIR bracket them all, so that is always read.
    """

    value: str
    cases: ClassVar[str]
    bracketed: ClassVar[bool] = True

    def verify(self) -> None:
        check_keyword(self.value, self.cases.split())

    @classmethod
    def body_grammar(cls) -> str:
        choice = keyword_choice(cls.cases.split())
        return f'"<" {choice} ">"' if cls.bracketed else f'({choice} | "<" {choice} ">")'

    def format_body(self, show: Formatter) -> str:
        return f"<{self.value}>" if self.bracketed else self.value


class FlagsAttr(DialectAttribute):
    """Any of the words in `cases`, written `<a, b>`, `<none>`, or `<all_name>` if they are all set."""

    flags: frozenset[str] = frozenset()
    cases: ClassVar[str]
    all_name: ClassVar[str] = ""
    separator: ClassVar[str] = ", "
    grammar: ClassVar[str] = '"<" some{WORD} ">"'

    @classmethod
    def parse(cls, parsed: list[str]) -> Self:
        cases = cls.cases.split()
        for word in parsed:
            check_keyword(word, ["none", *cases, *cls.all_name.split()])
        return cls(frozenset(case for case in cases if case in parsed or cls.all_name in parsed))

    def format_body(self, show: Formatter) -> str:
        cases = self.cases.split()
        if self.all_name and len(self.flags) == len(cases):
            return f"<{self.all_name}>"
        return f"<{self.separator.join(case for case in cases if case in self.flags) or 'none'}>"


class StructAttr(DialectAttribute):
    """`<key = value, ...>`, in any order. Parameters are annotated like properties; defaults are not printed."""

    @classmethod
    @cache
    def codecs(cls) -> dict[str, Codec[Any]]:
        return {
            name: codec_for(annotation_of(base, name))
            for base in reversed(cls.__mro__[:-1])
            for name in declared_names(base)
            if name in cls.parameter_names
        }

    @classmethod
    def body_grammar(cls) -> str:
        entries = " | ".join(f'("{name}") "=" ({codec.grammar})' for name, codec in cls.codecs().items())
        return f'"<" commas{{({entries})}} ">"'

    @classmethod
    def parse(cls, parsed: list[tuple[str, Any]]) -> Self:
        given: dict[str, Any] = {}
        for name, value in parsed:
            if name in given:
                raise Invalid(f"{cls.declared_as} has the parameter '{name}' twice")
            given[name] = cls.codecs()[name].parse(value)
        for name in cls.parameter_names:
            if name not in given and not hasattr(cls, name):
                raise Invalid(f"{cls.declared_as} needs the parameter '{name}'")
        return cls(**given)

    def format_body(self, show: Formatter) -> str:
        entries = [
            f"{name} = {self.codecs()[name].format(value, show)}"
            for name, value in zip(self.parameter_names, self.parameters, strict=True)
            if value != getattr(type(self), name, NotImplemented)
        ]
        return f"<{', '.join(entries)}>"
