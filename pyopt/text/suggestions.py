"""Guesses what a misspelt name was meant to be."""

from __future__ import annotations

from collections.abc import Iterable


def close_matches(name: str, known: Iterable[str], *, cutoff: float) -> list[str]:
    """The closest first."""
    from difflib import get_close_matches

    return get_close_matches(name[:100], list(known), cutoff=cutoff)


def suggestion(name: str, known: Iterable[str], prefix: str = "", *, cutoff: float = 0.6) -> str:
    """The end of an error message, or nothing if no known name is close."""
    close = close_matches(name, known, cutoff=cutoff)
    return f"; did you mean '{prefix}{close[0]}'?" if close else ""
