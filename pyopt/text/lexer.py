"""Raw tokens. What a raw token means depends on the parser's state: see `terminals.py`."""

from __future__ import annotations

import re

SKIPPED = r"[ \t\r\n]*+(?://[^\n]*+[ \t\r\n]*+)*+"
SUFFIX = r"(?:\d++|[A-Za-z_$.-][\w$.-]*+)"
VALUE_NAME = rf"%{SUFFIX}(?:\#\d++)?+"

VALUE, WORD, PUNCTUATION, NUMBER, QUOTE, AT, CARET, HASH, BANG, END_OF_INPUT, STRAY = range(1, 12)
"""The kinds of raw token, which are the group numbers of `next_token`."""

next_token = re.compile(
    SKIPPED
    + rf"""(?:({VALUE_NAME})
    |([A-Za-z_][\w$.]*+)
    |(->|::|\{{-\#|\#-\}}|\.\.\.|[-+*?:=,|()<>\[\]{{}}])
    |(\d)
    |(")
    |(@)
    |(\^{SUFFIX})
    |(\#{SUFFIX})
    |(!{SUFFIX})
    |(\Z)
    |(.))""",
    re.VERBOSE | re.ASCII | re.DOTALL,
).match

_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)", re.DOTALL)
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_STRING = re.compile(r'"((?:[^"\\\n]++|\\.)*+)"')
_BRACKET_OR_STRING = re.compile(r'->|["<>()\[\]{}]')
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}


class TextError(Exception):
    """A fault at an offset in the text."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message)
        self.offset = offset


def past_the_end(end: int) -> TextError:
    """A string or a bracket is read without regard to where the chunk ends."""
    return TextError("the split marker lies inside a string or a bracket", end)


def string_end(text: str, start: int) -> int:
    """The offset just after the string literal at `start`."""
    close = text.find('"', start + 1)
    # A constant can be a string of many megabytes, on which `find` is fifty times faster than a regex.
    if close > 0 and text[close - 1] != "\\" and text.find("\n", start, close) < 0:
        return close + 1
    found = _STRING.match(text, start)
    if found is None:
        raise TextError("expected '\"' to close this string literal before the end of the line", start)
    return found.end()


def read_string(text: str, start: int) -> tuple[str, int]:
    end = string_end(text, start)
    body = text[start + 1 : end - 1]
    if "\\" not in body:
        return body, end

    def unescape(found: re.Match[bytes]) -> bytes:
        if len(found[1]) == 2:
            return bytes([int(found[1], 16)])
        if found[1] not in _NAMED_ESCAPES:
            raise TextError("unknown escape in string literal", start)
        return _NAMED_ESCAPES[found[1]]

    return _ESCAPE.sub(unescape, body.encode(errors="surrogateescape")).decode(errors="surrogateescape"), end


def bracketed_end(text: str, start: int) -> int:
    """The offset just after the bracket that closes the one at `start`."""
    awaited: list[str] = []
    at = start
    while found := _BRACKET_OR_STRING.search(text, at):
        symbol, at = found[0], found.end()
        if symbol == '"':
            at = string_end(text, found.start())
        elif symbol in _CLOSERS:
            awaited.append(_CLOSERS[symbol])
        elif symbol == awaited[-1]:
            awaited.pop()
            if not awaited:
                return at
        elif symbol != "->" and not (symbol == ">" and text.startswith("=", at)):
            raise TextError(f"unbalanced '{symbol}': expected '{awaited[-1]}'", found.start())
    raise TextError(f"unbalanced '{text[start]}': it is never closed", start)
