"""Turns an op's format string into a grammar for the parser and a list of steps for the printer.

The language is MLIR's declarative format: `literal`, $field, type($field), qualified($field), attr-dict,
attr-dict-with-keyword, prop-dict, functional-type(a, b) with `operands` or `results`, custom<Directive>($field, ...),
optional groups (... $anchor^ ...)? with an optional : (else part), and oilist(clause | clause).
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from pyopt.decl import directives, elements
from pyopt.decl.elements import AttributeDictionary, Directive, PropertyDictionary
from pyopt.decl.fields import Field, TypedField
from pyopt.decl.op import Op
from pyopt.decl.writer import Writer
from pyopt.diagnostics import DeclarationError

Step = Callable[[Any, Writer], None] | str
"""Something to do, or text to write."""
_FORMAT_TOKEN = re.compile(r"`[^`]*`|\$?[\w-]+|\S")


class Choice(NamedTuple):
    """An optional group. It prints `then` if the anchor is present, and `otherwise` if not."""

    anchor: Directive
    then: list[Item]
    otherwise: list[Item]


class Clauses(NamedTuple):
    """Optional groups that may be written in any order."""

    choices: list[Choice]


Item = str | Directive | Choice | Clauses


class Syntax:
    def __init__(self, kind: type[Op]) -> None:
        reader = _FormatReader(kind)
        items = reader.sequence()
        if reader.tokens:
            raise reader.mistake(f"unexpected '{reader.tokens[-1]}'")
        self.directives = reader.directives
        self._omit_printed_properties(kind)
        self.grammar = "\n".join(
            [
                f"start: {self._expression(items)}",
                *(f"e{number}: {part.grammar}" for number, part in enumerate(self.directives)),
            ]
        )
        """Rule `eN` matches directive N."""
        self.steps = _Layout().steps(items)
        definition, is_left_as_parsed = kind.definition, kind.after_parsing is Op.after_parsing
        methods = [kind.after_parsing, *(part.parse for part in self.directives)]
        derives_types = any(field.options.through for field in definition.linked)
        self.passes_types_on = not derives_types and all(hasattr(each, "passes_types_on") for each in methods)
        """Whether other types in the text give the same op, but with those types."""
        bodies = [part.field for part in self.directives if isinstance(part, elements.RegionBody)]
        is_one_region = bodies == definition.regions and [field.arity != "many" for field in bodies] == [True]
        self.has_plain_region = is_left_as_parsed and is_one_region and not kind.is_isolated
        """Whether the op has one region, whose text has no bearing on the rest of the op."""

    def _omit_printed_properties(self, kind: type[Op]) -> None:
        printed = {getattr(field, "property_name", "") for part in self.directives for field in part.fields}
        has_property_dictionary = any(isinstance(part, PropertyDictionary) for part in self.directives)
        for part in self.directives:
            if isinstance(part, AttributeDictionary):
                leaves_all = has_property_dictionary and not isinstance(part, PropertyDictionary)
                part.omitted |= kind.definition.property_names if leaves_all else printed

    def _expression(self, items: list[Item]) -> str:
        parts = []
        for item in items:
            if isinstance(item, str):
                parts.append(f'"{item}"' if item.strip() and item != "\\n" else "")
            elif isinstance(item, Directive):
                parts.append(f"e{self.directives.index(item)}")
            elif isinstance(item, Choice):
                parts.append(f"({self._expression(item.then)} | {self._expression(item.otherwise)})")
            else:
                parts.append(f"repeat{{({' | '.join(self._expression(choice.then) for choice in item.choices)})}}")
        return " ".join(parts)


_syntaxes: dict[type[Op], Syntax] = {}


def syntax_of(kind: type[Op]) -> Syntax:
    return _syntaxes.get(kind) or _syntaxes.setdefault(kind, Syntax(kind))


class _FormatReader:
    def __init__(self, kind: type[Op]) -> None:
        self.kind = kind
        self.tokens = _FORMAT_TOKEN.findall(kind.syntax or "")[::-1]
        self.directives: list[Directive] = []
        self.anchor: Directive | None = None

    def mistake(self, message: str) -> DeclarationError:
        return DeclarationError(f"in the syntax of {self.kind.name}: {message}", "syntax")

    def take(self, token: str) -> bool:
        found = self.tokens[-1:] == [token]
        if found:
            self.tokens.pop()
        return found

    def next(self) -> str:
        if not self.tokens:
            raise self.mistake("it ends too early")
        return str(self.tokens.pop())

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.mistake(f"expected '{token}'")

    def sequence(self) -> list[Item]:
        items: list[Item] = []
        while self.tokens and self.tokens[-1] not in (")", "|"):
            token = self.next()
            if token.startswith("`"):
                items.append(token[1:-1])
            elif token == "(":
                items.append(self.optional_group())
            elif token == "oilist":
                items.append(self.clauses())
            else:
                directive = self.directive(token)
                self.directives.append(directive)
                items.append(directive)
                if self.take("^"):
                    self.anchor = directive
        return items

    def optional_group(self) -> Choice:
        outer, self.anchor = self.anchor, None
        then, otherwise = self.sequence(), []
        anchor, self.anchor = self.anchor, outer
        self.expect(")")
        if self.take(":"):
            self.expect("(")
            otherwise = self.sequence()
            self.expect(")")
        self.expect("?")
        if anchor is None:
            raise self.mistake("an optional group needs an anchor, marked with ^")
        for part in (anchor, then[0]):
            if isinstance(part, Directive):
                part.require()
        return Choice(anchor, then, otherwise)

    def clauses(self) -> Clauses:
        self.expect("(")
        choices: list[Choice] = []
        while not choices or self.take("|"):
            then = self.sequence()
            choices.append(Choice(next(part for part in then if isinstance(part, Directive)), then, []))
            choices[-1].anchor.require()
        self.expect(")")
        return Clauses(choices)

    def directive(self, token: str) -> Directive:
        definition = self.kind.definition
        match token:
            case "attr-dict" | "attr-dict-with-keyword":
                return AttributeDictionary(definition, keyword=token != "attr-dict")
            case "prop-dict":
                return PropertyDictionary(definition)
            case "type":
                return elements.FieldTypes(*self.arguments()[0])
            case "qualified":
                return elements.PropertyValue(*self.arguments()[0], qualified=True)
            case "functional-type":
                return elements.Signature(*self.arguments())
            case "custom":
                self.expect("<")
                custom = self.custom(self.next())
                self.expect(">")
                return custom(*(field for group in self.arguments() for field in group))
        return elements.element_for(*self.fields(token))

    def arguments(self) -> list[list[Any]]:
        self.expect("(")
        groups = []
        while not self.take(")"):
            groups.append(self.fields(self.next()))
            self.take(",")
        return groups

    def fields(self, token: str) -> list[Field] | list[TypedField]:
        definition = self.kind.definition
        if token in ("operands", "results"):
            typed: list[TypedField] = getattr(definition, token)
            return typed
        if not token.startswith("$") or token[1:] not in definition.fields:
            raise self.mistake(f"'{token}' is not a field or a directive")
        return [definition.fields[token[1:]]]

    def custom(self, name: str) -> type[Directive]:
        """A directive is found by name: in the class's `directives`, in its module, or among the shared ones."""
        author = next(base for base in self.kind.__mro__ if "syntax" in vars(base))
        listed = {directive.__name__: directive for directive in vars(author).get("directives", ())}
        found = listed.get(name) or vars(sys.modules[author.__module__]).get(name) or vars(directives).get(name)
        if not (isinstance(found, type) and issubclass(found, Directive)):
            raise self.mistake(f"there is no Directive named {name} in {author.__module__}")
        return found


class _Layout:
    """Places spaces as MLIR's generated printers do, which depends on the format alone."""

    def __init__(self) -> None:
        self.wants_space = True
        self.after_punctuation = False

    def steps(self, items: list[Item]) -> list[Step]:
        steps: list[Step] = []
        text = ""

        def flush() -> None:
            nonlocal text
            if text:
                steps.append(text)
            text = ""

        for item in items:
            if isinstance(item, str) and item != "\\n":
                text += self.literal(item)
                continue
            if isinstance(item, Directive) and item.is_spaced and (self.wants_space or not self.after_punctuation):
                text += " "
            flush()
            if isinstance(item, str):
                steps.append(lambda op, out: out.newline())
            elif isinstance(item, Directive):
                steps.append(item.print)
                if item.grammar:
                    self.wants_space |= not isinstance(item, AttributeDictionary)
                    self.after_punctuation = False
            else:
                steps += map(self.choice, [item] if isinstance(item, Choice) else item.choices)
        flush()
        return steps

    def choice(self, choice: Choice) -> Step:
        is_present, then, otherwise = choice.anchor.is_present, self.steps(choice.then), self.steps(choice.otherwise)

        def step(op: Op, out: Writer) -> None:
            for inner in then if is_present(op) else otherwise:
                out.write(inner) if isinstance(inner, str) else inner(op, out)

        return step

    def literal(self, text: str) -> str:
        if not text.strip():
            self.wants_space, self.after_punctuation = False, not text
            return text
        clings = len(text) == 1 and text in (">)}]," if self.after_punctuation else "<>(){}[],")
        space = " " if self.wants_space and not clings else ""
        self.wants_space = text not in ("<", "(", "{", "[")
        self.after_punctuation = not (text[0].isalpha() or text[0] == "_")
        return space + text
