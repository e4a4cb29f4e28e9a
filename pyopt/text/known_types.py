"""Remembers types by their text, so that a type like an earlier one needs no parse."""

from __future__ import annotations

import re

from pyopt.ir import MemRefType, TensorType, Type

_match_plain = re.compile(r"(tensor|memref)<((?:\d{1,18}+x|\?x)++)(\w++)>", re.ASCII).fullmatch


class KnownTypes(dict[str, Type | None]):
    """Gives None for unknown text. One plain tensor or memref makes all shapes of its element type known."""

    def __init__(self) -> None:
        super().__init__()
        self._examples: dict[tuple[str, str], tuple[type[Type], tuple[object, ...]]] = {}
        """The class of each, and its parameters after the shape."""

    def learn(self, text: str, type: Type) -> None:
        self[text] = type
        if isinstance(type, (TensorType, MemRefType)) and (plain := _match_plain(text)):
            self._examples[plain[1], plain[3]] = type.__class__, type.parameters[1:]

    def __missing__(self, text: str) -> Type | None:
        plain = _match_plain(text)
        if plain is None or (example := self._examples.get((plain[1], plain[3]))) is None:
            return None
        kind, rest = example
        shape = tuple([None if size == "?" else int(size) for size in plain[2].split("x")[:-1]])
        known = self[text] = kind(shape, *rest)
        return known
