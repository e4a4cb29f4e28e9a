"""What a run prints. Numbers are compared as numbers, however they are grouped and whichever op prints them."""

from __future__ import annotations

from itertools import zip_longest

import numpy as np

from pyopt import ir
from pyopt.interp import Array, Data, dtypes
from pyopt.interp.calling import Output, Outputs
from pyopt.validate.verdicts import Mismatch

_MARKS = {"integer": "#", "float": "%", "complex number": "&"}
_PUNCTUATION = str.maketrans("", "", " \t\n,()[]")
_MOST_TEXT_SHOWN = 30


class Transcript:
    def __init__(self) -> None:
        self._text: list[str] = []
        self._numbers: dict[str, list[Array]] = {}
        self._elements: dict[str, dict[ir.Type, None]] = {}

    def record(self, text: str, numbers: Array | None, element: ir.Type | None) -> None:
        """Serves as `Machine.print`."""
        if numbers is None or element is None:
            self._text.append(text.translate(_PUNCTUATION))
            return
        kind = (
            "float"
            if isinstance(element, ir.FloatType)
            else "complex number"
            if isinstance(element, ir.ComplexType)
            else "integer"
        )
        self._text.append(_MARKS[kind] * numbers.data.size)
        self._numbers.setdefault(kind, []).append(numbers)
        self._elements.setdefault(kind, {})[element] = None

    def outline(self) -> str:
        """The text without spaces and punctuation, and with a mark for each number."""
        return "".join(self._text)

    def outputs(self) -> Outputs:
        """The numbers of each kind in a row. Floats count as of the narrowest type among them."""
        outputs = {}
        for kind, parts in self._numbers.items():
            element = max(
                self._elements[kind], key=lambda one: dtypes.epsilon(one) if isinstance(one, ir.FloatType) else 0
            )
            has_gaps = any(part.undefined is not None for part in parts)
            undefined = np.concatenate([part.mask.ravel() for part in parts]) if has_gaps else None
            outputs[f"printed {kind}"] = Output(
                element, Array(np.concatenate([_flat(part.data) for part in parts]), undefined)
            )
        return outputs


def _flat(data: Data) -> Data:
    """Lowering a print widens its number."""
    wide = np.int64 if data.dtype.kind in "biu" else np.float32 if data.dtype.itemsize < 4 else data.dtype
    return data.astype(wide).ravel()


def outline_mismatch(want: str, got: str) -> Mismatch | None:
    if want == got:
        return None
    counts = [sum(map(text.count, _MARKS.values())) for text in (want, got)]
    if counts[0] != counts[1]:
        return Mismatch("the count of printed numbers", str(counts[0]), str(counts[1]))
    at = next(at for at, (one, other) in enumerate(zip_longest(want, got)) if one != other)
    start = max(0, at - _MOST_TEXT_SHOWN // 2)
    first, second = (repr(text[start : start + _MOST_TEXT_SHOWN]) for text in (want, got))
    return Mismatch("the printed text", first, second, ", where # is an integer and % a float")
