"""Lining up two sequences."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher

Pair = tuple[int, int]


def longest_increasing(pairs: Sequence[Pair]) -> list[Pair]:
    """Of pairs whose first numbers increase, the most whose second numbers do too."""
    tails: list[int] = []
    ends: list[int] = []
    before: list[int | None] = []
    for position, (_, second) in enumerate(pairs):
        length = bisect_left(tails, second)
        tails[length : length + 1] = [second]
        ends[length : length + 1] = [position]
        before.append(ends[length - 1] if length else None)
    kept, at = [], ends[-1] if ends else None
    while at is not None:
        kept.append(pairs[at])
        at = before[at]
    return kept[::-1]


def unique_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """The positions of keys that occur once on each side, as many as keep their order."""
    old_counts, new_counts = Counter(old), Counter(new)
    place = {key: position for position, key in enumerate(new) if new_counts[key] == 1}
    return longest_increasing([(at, place[key]) for at, key in enumerate(old) if key in place and old_counts[key] == 1])


def pair_up(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int | None, int | None]]:
    """Every position of both, in order. Equal keys pair up, and so do those that replace each other."""
    if old == new:
        yield from zip(range(len(old)), range(len(new)), strict=True)
        return
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        for step in range(max(old_end - old_start, new_end - new_start)):
            first, second = old_start + step, new_start + step
            yield first if first < old_end else None, second if second < new_end else None


def best_alignment(rows: int, columns: int, score: Callable[[int, int], int]) -> list[Pair]:
    """The ordered pairs with the highest total score; a score of 0 forbids a pair. Quadratic: keep it small."""
    best = [[0] * (columns + 1) for _ in range(rows + 1)]
    for row in reversed(range(rows)):
        here, below = best[row], best[row + 1]
        for column in reversed(range(columns)):
            here[column] = max(below[column], here[column + 1], score(row, column) + below[column + 1])
    pairs, row, column = [], 0, 0
    while row < rows and column < columns:
        gain = score(row, column)
        if gain and best[row][column] == gain + best[row + 1][column + 1]:
            pairs.append((row, column))
            row, column = row + 1, column + 1
        elif best[row][column] == best[row + 1][column]:
            row += 1
        else:
            column += 1
    return pairs
