"""Reads `--pass-pipeline` and the options of a pass."""

from __future__ import annotations

import re
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pyopt.decl.constraints import union_members
from pyopt.diagnostics import UsageError
from pyopt.limits import MAX_NESTING
from pyopt.loader import Catalog
from pyopt.pipeline.base import Pass, Script, spelled
from pyopt.text.suggestions import suggestion

_BOOLEANS = {"true": True, "True": True, "TRUE": True, "1": True, "": True}
_BOOLEANS |= {"false": False, "False": False, "FALSE": False, "0": False}
_CLOSERS = {"{": "}", "(": ")", '"': '"', "'": "'"}


class Pipeline(NamedTuple):
    """Passes and nested pipelines for the ops named `anchor`; `any` means every op that is isolated."""

    anchor: str
    items: list[Pass | Pipeline]

    def __str__(self) -> str:
        return f"{self.anchor}({','.join(map(str, self.items))})"


def parse_pipeline(text: str, catalog: Catalog) -> list[Pass | Pipeline]:
    """The outermost items. `PassManager.run` decides whether a lone nested one names the top-level op."""
    return _items(text, catalog, 0)


def _items(text: str, catalog: Catalog, depth: int) -> list[Pass | Pipeline]:
    if depth > MAX_NESTING:
        raise UsageError(f"a pass pipeline is limited to {MAX_NESTING} levels")
    items: list[Pass | Pipeline] = []
    for item in map(str.strip, _split(text, ",") if text.strip() else []):
        found = re.fullmatch(r"([\w.-]+)\s*(?:\((.*)\)|\{(.*)\})?", item, re.DOTALL)
        if found is None:
            problem = f"expected a pass or op(...) before each ',', but got '{item}'" if item else "an item is empty"
            raise UsageError(f"in the pass pipeline: {problem}")
        name, nested, options = found.groups()
        is_pass = nested is None
        items.append(
            make_pass(name, options or "", catalog) if is_pass else Pipeline(name, _items(nested, catalog, depth + 1))
        )
    return items


def _split(text: str, separators: str) -> list[str]:
    """Cut at the separators that are outside brackets and quotes."""
    parts, awaited, start = [], [""], 0
    for at, character in enumerate(text):
        if character == awaited[-1]:
            awaited.pop()
        elif awaited[-1] in ('"', "'"):
            continue
        elif character in _CLOSERS:
            awaited.append(_CLOSERS[character])
        elif character in ")}":
            raise UsageError(f"unbalanced '{character}' in '{text}'")
        elif character in separators and len(awaited) == 1:
            parts.append(text[start:at])
            start = at + 1
    if len(awaited) > 1:
        raise UsageError(f"missing '{awaited[-1]}' in '{text}'")
    return [*parts, text[start:]]


def find_pass(name: str, catalog: Catalog) -> type[Pass]:
    kind = catalog.find(f"--{name}", Pass)
    if kind is None:
        raise UsageError(f"'{name}' is not a pass{suggestion(name, catalog.pass_names())}")
    return kind


def make_pass(name: str, options: str, catalog: Catalog) -> Pass:
    kind = find_pass(name, catalog)
    declared = kind.options()
    fields = {written: field for field, option in declared.items() for written in (spelled(field), *option.aliases)}
    given: dict[str, Any] = {}
    for setting in filter(None, _split(options, " \t\n")):
        written, _, text = setting.partition("=")
        if written not in fields:
            known = f"its options are {', '.join(fields)}" if fields else "it has none"
            raise UsageError(f"pass '{name}' has no option '{written}'; {known}")
        field = fields[written]
        try:
            value = _value(text, union_members(declared[field].annotation)[0])
        except ValueError as expected:
            raise UsageError(f"option '{written}' of pass '{name}' takes {expected}") from None
        given[field] = given.get(field, ()) + value if isinstance(value, tuple) else value
    made = kind(**given)
    if isinstance(made, Script):
        made.catalog = catalog
    return made


def parse_boolean(text: str) -> bool:
    if text not in _BOOLEANS:
        raise ValueError(f"true or false, but got '{text}'")
    return _BOOLEANS[text]


def _value(text: str, annotation: Any) -> Any:
    text = text.strip()
    if len(text) > 1 and text[0] != "(" and _CLOSERS.get(text[0]) == text[-1]:
        text = text[1:-1].strip()
    if get_origin(annotation) is tuple:
        return tuple(_value(part, get_args(annotation)[0]) for part in (_split(text, ",") if text else []))
    if get_origin(annotation) is Literal and text not in get_args(annotation):
        raise ValueError(f"one of {', '.join(get_args(annotation))}, but got '{text}'")
    if annotation is bool:
        return parse_boolean(text)
    if annotation is int:
        if not re.fullmatch(r"-?[0-9]{1,18}", text):
            raise ValueError(f"integers of at most 18 digits, but got '{text}'")
        return int(text)
    if annotation is float:
        try:
            return float(text)
        except ValueError:
            raise ValueError(f"a number, but got '{text}'") from None
    return text
