"""Guesses what a misspelt name was meant to be."""

from __future__ import annotations

from collections.abc import Iterable


def suggestion(name: str, known: Iterable[str], prefix: str = "", *, cutoff: float = 0.6) -> str:
    """The end of an error message, or nothing if no known name is close."""
    from difflib import get_close_matches

    close = get_close_matches(name[:100], list(known), 1, cutoff)
    return f"; did you mean '{prefix}{close[0]}'?" if close else ""
