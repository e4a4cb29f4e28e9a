"""The terminals of all our grammars: which raw tokens can start each, and how it is read."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from pyopt import ir, memories
from pyopt.decl import DialectAttribute, Use
from pyopt.diagnostics import Invalid
from pyopt.ir.floats import FLOAT_FORMATS
from pyopt.text import lexer
from pyopt.text.builtin_syntax import Name
from pyopt.text.context import Context, Nested, Reading
from pyopt.text.lexer import SKIPPED, TextError, bracketed_end, read_string, string_end
from pyopt.text.literals import NUMBER, read_integer
from pyopt.text.op_names import custom_op, generic_op

Reader = Callable[[Context, str, int], Reading]
Starts = Callable[[int, str], bool]


class Terminal(NamedTuple):
    key: str
    description: str
    starts: Starts
    read: Reader


TERMINALS: dict[str, Terminal] = {}
"""Where a state takes several that start with the same token, the first in this table is tried first."""


def _terminal(name: str, description: str, starts: Starts) -> Callable[[Reader], Reader]:
    def register(read: Reader) -> Reader:
        TERMINALS[f"${name}"] = Terminal(f"${name}", description, starts, read)
        return read

    return register


def _any_of(*choices: int | str) -> Starts:
    """Kinds of raw token, or their exact text."""
    return lambda kind, raw: kind in choices or raw in choices


_SCALAR_TYPE = re.compile(r"([su]?)i(\d{1,9})")
_TYPE_WORDS = ("tensor", "memref", "vector", "complex", "tuple", "(")
_ATTRIBUTE_WORDS = "true false unit array dense dense_resource sparse distinct strided affine_map affine_set loc [ { -"


def _starts_scalar_type(kind: int, raw: str) -> bool:
    return raw in FLOAT_FORMATS or raw in ("index", "none") or bool(_SCALAR_TYPE.fullmatch(raw))


def _starts_type(kind: int, raw: str) -> bool:
    return kind == lexer.BANG or raw in _TYPE_WORDS or _starts_scalar_type(kind, raw)


def _starts_attribute(kind: int, raw: str) -> bool:
    kinds = (lexer.NUMBER, lexer.QUOTE, lexer.AT, lexer.HASH)
    return kind in kinds or raw in _ATTRIBUTE_WORDS.split() or _starts_type(kind, raw)


def _balanced(opener: str, closer: str, depth: int) -> str:
    inner = f"|{_balanced(opener, closer, depth - 1)}" if depth else ""
    return f"{opener}(?:[^{opener}{closer}-]++|->?{inner})*+{closer}"


# Guesses at where a construct ends. A wrong guess costs time only: see `_remembered`.
_GUESS_LIMIT = 2000
_NAME_WITH_BODY = rf"[#!]?[A-Za-z_][\w$.-]*+(?:{_balanced('<', '>', 3)}|(?!\s*+<))"
_guess_type = re.compile(_NAME_WITH_BODY).match
_guess_attribute = re.compile(rf"(?=#|affine_|strided|array){_NAME_WITH_BODY}(?!\s*+:)").match
_guess_dictionary = re.compile(_balanced("{", "}", 2)).match


def _remembered(
    context: Context, rule: str, guess: Callable[[str, int, int], re.Match[str] | None], start: int
) -> Reading:
    """Parse `rule`, unless the same text has been parsed before. Text is kept only if the parse ended with it."""
    found = guess(context.text, start, min(context.end, start + _GUESS_LIMIT))
    if found is None:
        return Nested(context.core[rule], start)
    if (known := context.remembered.get(found[0])) is not None:
        return known, found.end()
    return Nested(context.core[rule], start, partial(_remember, context.remembered.__setitem__, found))


def _remember(store: Callable[[str, Any], None], guess: re.Match[str], value: ir.Attribute, end: int) -> ir.Attribute:
    if end == guess.end() and memories.are_on:
        store(guess[0], value)
    return value


@_terminal("LOCATION", "'loc'", _any_of("loc"))
def _location(context: Context, raw: str, start: int) -> Reading:
    return Nested(context.core["location"], start)


@_terminal("PLACE", "location", _any_of(lexer.HASH, lexer.QUOTE, "unknown", "callsite", "fused"))
def _place(context: Context, raw: str, start: int) -> Reading:
    return Nested(context.core["place"], start)


_starts_statement = _any_of(lexer.VALUE, lexer.WORD, lexer.QUOTE)


@_terminal("NEXT_OP", "operation", _starts_statement)
def _next_op(context: Context, raw: str, start: int) -> Reading:
    return start, start


@_terminal("KNOWN_LINES", "operation", _starts_statement)
def _known_lines(context: Context, raw: str, start: int) -> Reading:
    end = context.structure.known_ops.read(start)
    return None if end is None else (None, end)


@_terminal("OPERATION", "operation name", _any_of(lexer.WORD, lexer.QUOTE))
def _operation(context: Context, raw: str, start: int) -> Reading:
    return generic_op(context, start) if raw == '"' else custom_op(context, raw, start)


# Two short cuts. Each reads the usual spelling of several tokens at once, and leaves any other to the grammar.


@_terminal("SOLE_RESULT", "SSA value", _any_of(lexer.VALUE))
def _sole_result(context: Context, raw: str, start: int) -> Reading:
    end = start + len(raw)
    return ([(Use(raw, start), None)], end + 2) if context.text.startswith(" =", end, context.end) else None


BEFORE_LITERALS = ("$PLAIN_SIZES",)
"""Any other terminal gives way to a literal that the state takes."""
_PLAIN_SIZE = rf"(?:\d{{1,18}}+|{lexer.VALUE_NAME})"
_match_plain_sizes = re.compile(rf"\[({_PLAIN_SIZE}(?:, {_PLAIN_SIZE})*+)\]", re.ASCII).match


@_terminal("PLAIN_SIZES", "'['", _any_of("["))
def _plain_sizes(context: Context, raw: str, start: int) -> Reading:
    if (found := _match_plain_sizes(context.text, start, context.end)) is None:
        return None
    sizes: list[Use | int] = []
    for size in found[1].split(", "):
        sizes.append(Use(size, start + 1) if size[0] == "%" else int(size))
        start += len(size) + 2
    return sizes, found.end()


@_terminal("VALUE", "SSA value", _any_of(lexer.VALUE))
def _value(context: Context, raw: str, start: int) -> Reading:
    return Use(raw, start), start + len(raw)


_SIZE = rf"(?:\d++|\?|\[\s*+\d++\s*+\]){SKIPPED}x{SKIPPED}"
_match_dimensions = re.compile(f"(?:{_SIZE})++", re.ASCII).match
_match_unranked = re.compile(rf"\*{SKIPPED}x").match


def _sizes(context: Context, start: int, banned: str) -> tuple[list[str], int] | None:
    found = _match_dimensions(context.text, start, context.end)
    if found is None:
        return None
    if banned in found[0]:
        raise TextError(f"'{banned}' is not allowed in the dimensions of this type", context.text.index(banned, start))
    sizes = "".join(re.sub("//.*", "", found[0]).split()).split("x")[:-1]
    if any(len(size) > 18 and read_integer(size.strip("[]")) >> 63 for size in sizes):
        raise TextError("invalid dimension: it does not fit in 64 bits", start)
    return sizes, found.end()


@_terminal("DIMENSIONS", "dimensions", _any_of(lexer.NUMBER, "?"))
def _dimensions(context: Context, raw: str, start: int) -> Reading:
    found = _sizes(context, start, "[")
    return found and ([None if size == "?" else int(size) for size in found[0]], found[1])


@_terminal("VECTOR_DIMENSIONS", "dimensions", _any_of(lexer.NUMBER, "[", "?"))
def _vector_dimensions(context: Context, raw: str, start: int) -> Reading:
    if (found := _sizes(context, start, "?")) is None:
        return None
    scalable = tuple(dim for dim, size in enumerate(found[0]) if size.startswith("["))
    return (tuple(int(size.strip("[]")) for size in found[0]), scalable), found[1]


@_terminal("UNRANKED", "dimensions", _any_of("*"))
def _unranked(context: Context, raw: str, start: int) -> Reading:
    found = _match_unranked(context.text, start, context.end)
    return found and (None, found.end())


@_terminal("INTEGER", "integer", _any_of(lexer.NUMBER, "-"))
def _integer(context: Context, raw: str, start: int) -> Reading:
    found = NUMBER.match(context.text, start, context.end)
    return None if found is None or "." in found[0] else (read_integer(found[0]), found.end())


@_terminal("NUMBER", "number", _any_of(lexer.NUMBER, "-"))
def _number(context: Context, raw: str, start: int) -> Reading:
    found = NUMBER.match(context.text, start, context.end)
    return found and (found[0], found.end())


@_terminal("STRING", "string", _any_of(lexer.QUOTE))
def _string(context: Context, raw: str, start: int) -> Reading:
    return read_string(context.text, start)


_match_symbol_name = re.compile(r"[A-Za-z_][\w$.]*+", re.ASCII).match


@_terminal("SYMBOL", "symbol name", _any_of(lexer.AT))
def _symbol(context: Context, raw: str, start: int) -> Reading:
    if context.text.startswith('"', start + 1):
        return read_string(context.text, start + 1)
    if (found := _match_symbol_name(context.text, start + 1, context.end)) is None:
        raise TextError("expected a letter, '_' or a string after '@'", start + 1)
    return found[0], found.end()


@_terminal("BLOCK", "block name", _any_of(lexer.CARET))
def _block(context: Context, raw: str, start: int) -> Reading:
    return context.structure.scopes.current.refer_to_block(raw, start), start + len(raw)


@_terminal("LABEL", "block name", _any_of(lexer.CARET))
@_terminal("ATTRIBUTE_ALIAS", "alias", _any_of(lexer.HASH))
@_terminal("TYPE_ALIAS", "alias", _any_of(lexer.BANG))
@_terminal("NAME", "name", _any_of(lexer.WORD, lexer.QUOTE))
def _name(context: Context, raw: str, start: int) -> Reading:
    text, end = read_string(context.text, start) if raw == '"' else (raw, start + len(raw))
    return Name(text, start), end


# The commonest attribute needs no parse of its own, alone or as the one entry of a dictionary, unless it is wrong.
_TYPED_NUMBER = r"([\d.e+-]++) : (index|i[18]|[fi](?:16|32|64))(?![\w$.])"
_match_typed_number = re.compile(_TYPED_NUMBER, re.ASCII).match
_match_named_number = re.compile(rf"\{{([A-Za-z_][\w.]*+) = {_TYPED_NUMBER}\}}", re.ASCII).match


@_terminal("DICTIONARY", "'{'", _any_of("{"))
def _dictionary(context: Context, raw: str, start: int) -> Reading:
    if context.may_take("$REGION_START") and not context.accepts("$DICTIONARY"):
        return None
    if found := _match_named_number(context.text, start, context.end):
        with suppress(Invalid):
            number = context.structure.number(found[2], _scalar_type_named(found[3]))
            return ir.DictionaryAttr(((found[1], number),)), found.end()
    return _remembered(context, "dictionary", _guess_dictionary, start)


@_terminal("REGION_START", "'{'", _any_of("{"))
def _region_start(context: Context, raw: str, start: int) -> Reading:
    """It has no text. It makes the directives before it finish, and so name the region's arguments."""
    return None, start


@_terminal("REGION", "'{'", _any_of("{"))
def _region(context: Context, raw: str, start: int) -> Reading:
    context.structure.enter_region(start)
    return Nested(context.core["region"], start, lambda value, end: context.structure.scopes.leave())


@_terminal("TYPE", "type", _starts_type)
def _type(context: Context, raw: str, start: int) -> Reading:
    types, limit = context.structure.known_types, start + _GUESS_LIMIT
    found = _guess_type(context.text, start, limit if limit < context.end else context.end)
    if found is None:
        return Nested(context.core["type"], start)
    if (known := types[found[0]]) is not None:
        return known, found.end()
    return Nested(context.core["type"], start, partial(_remember, types.learn, found))


@_terminal("WORD", "keyword", _any_of(lexer.WORD))
def _word(context: Context, raw: str, start: int) -> Reading:
    return raw, start + len(raw)


@_terminal("ATTRIBUTE", "attribute value", _starts_attribute)
def _attribute(context: Context, raw: str, start: int) -> Reading:
    if found := _match_typed_number(context.text, start, context.end):
        with suppress(Invalid):
            return context.structure.number(found[1], _scalar_type_named(found[2])), found.end()
    return _remembered(context, "attribute", _guess_attribute, start)


@_terminal("UNTYPED_ELEMENTS", "constant", _any_of("dense", "dense_resource", "sparse"))
def _untyped_elements(context: Context, raw: str, start: int) -> Reading:
    return Nested(context.core["untyped_elements"], start)


@_terminal("AFFINE_EXPR", "affine expression", _any_of(lexer.VALUE, lexer.NUMBER, "(", "-", "symbol"))
def _affine_expression(context: Context, raw: str, start: int) -> Reading:
    return Nested(context.core["value_expression"], start)


@cache
def _scalar_type_named(word: str) -> ir.Type:
    if found := _SCALAR_TYPE.fullmatch(word):
        return ir.IntegerType(int(found[2]), found[1])  # type: ignore[arg-type]
    return ir.index if word == "index" else ir.NoneType() if word == "none" else ir.FloatType(word)


@_terminal("SCALAR_TYPE", "type", _starts_scalar_type)
def _scalar_type(context: Context, raw: str, start: int) -> Reading:
    return _scalar_type_named(raw), start + len(raw)


_match_mnemonic = re.compile(r"<\s*+([A-Za-z_][\w.]*+)").match
_match_plain_body = re.compile(r"<([A-Za-z][\w.]*+(?:<.*>)?)>", re.ASCII | re.DOTALL).fullmatch
"""`#a<b<c>>` is the same attribute as `#a.b<c>`, which is how it prints."""
_match_colon = re.compile(rf"{SKIPPED}:(?!:)").match


@_terminal("DIALECT_TYPE", "type", _any_of(lexer.BANG))
@_terminal("DIALECT_ATTRIBUTE", "attribute value", _any_of(lexer.HASH))
def _dialect_attribute(context: Context, raw: str, start: int) -> Reading:
    """An alias, `#dialect.name<...>` or `#dialect<name ...>`."""
    text, end = context.text, start + len(raw)
    has_body = text.startswith("<", end)
    if "." not in raw and not has_body:
        return context.structure.alias(raw, start), end
    mnemonic = None if "." in raw else _match_mnemonic(text, end)
    kind = context.catalog.find(f"{raw}.{mnemonic[1]}" if mnemonic else raw, DialectAttribute)
    if kind is not None:
        automaton = context.attribute_body(kind, "wrapped" if mnemonic else "start")
        return Nested(automaton, mnemonic.end() if mnemonic else end, lambda parsed, _: kind.parse(parsed))
    end = bracketed_end(text, end) if has_body else end
    written, structure = text[start:end], context.structure
    if mnemonic and (plain := _match_plain_body(written, len(raw))):
        written = f"{raw}.{plain[1]}"
    if raw.startswith("!"):
        return ir.OpaqueType(structure.without_aliases(written)), end
    if colon := _match_colon(text, end, context.end):
        return Nested(context.core["type"], colon.end(), lambda type, _: structure.opaque_attribute(written, type))
    return structure.opaque_attribute(written), end


@_terminal("BRACKETED", "'<'", _any_of("<"))
def _bracketed(context: Context, raw: str, start: int) -> Reading:
    end = bracketed_end(context.text, start)
    return context.text[start:end], end


_match_elements = re.compile(r'(?:[^>"/]++|//[^\n]*+|"(?:[^"\\\n]++|\\.)*+")++').match


@_terminal("ELEMENTS", "elements", _any_of(lexer.NUMBER, lexer.QUOTE, "[", "(", "-", "true", "false"))
def _elements(context: Context, raw: str, start: int) -> Reading:
    """The text inside `dense<...>`. It can be huge, and means nothing until its type has been read."""
    found = None if raw == '"' else _match_elements(context.text, start, context.end)
    end = string_end(context.text, start) if found is None else found.end()
    return context.text[start:end], end
