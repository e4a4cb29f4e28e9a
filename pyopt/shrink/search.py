"""Tries edits on ever smaller runs of targets, and keeps each smaller candidate that is still interesting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from pyopt.decl.verify import InvalidOp, verify
from pyopt.ir import Operation, clone
from pyopt.shrink.edits import EDITS, Edit
from pyopt.text.printer import print_op

T = TypeVar("T")

Accept = Callable[[str, str], bool]
"""Gets a candidate's text and what is being tried. If it says yes, the candidate is the best so far."""


def shrink_ir(root: Operation, accept: Accept) -> Operation:
    """Every candidate that `accept` sees is valid, and smaller than the best before it."""
    size = _size(root, print_op(root))

    def attempt(edit: Edit, span: slice) -> bool:
        nonlocal root, size
        candidate = clone(root)
        edit.apply(edit.targets(candidate)[span])
        try:
            verify(candidate)
        except InvalidOp:
            return False
        text = print_op(candidate)
        if _size(candidate, text) >= size or not accept(text, edit.description):
            return False
        root, size = candidate, _size(candidate, text)
        return True

    def exhaust(edit: Edit) -> bool:
        return _by_halves(lambda: len(edit.targets(root)), lambda span: attempt(edit, span))

    while sum(map(exhaust, EDITS)):
        pass
    return root


def shrink_list(items: Sequence[T], accept: Callable[[list[T]], bool]) -> list[T]:
    """The fewest of the items that `accept` still takes."""
    kept = list(items)

    def attempt(span: slice) -> bool:
        nonlocal kept
        candidate = kept[: span.start] + kept[span.stop :]
        is_taken = accept(candidate)
        kept = candidate if is_taken else kept
        return is_taken

    while _by_halves(lambda: len(kept), attempt):
        pass
    return kept


def _size(root: Operation, text: str) -> tuple[int, int]:
    return len(root.walk()), len(text)


def _by_halves(count: Callable[[], int], attempt: Callable[[slice], bool]) -> bool:
    """Try all targets at once, then each half, and so on down to single ones. Say whether anything worked."""
    length, has_shrunk = count(), False
    while length:
        start, total = 0, count()
        while start < total:
            if attempt(slice(start, start + length)):
                has_shrunk, total = True, count()
            else:
                start += length
        length = 0 if length == 1 else (min(length, total) + 1) // 2
    return has_shrunk
