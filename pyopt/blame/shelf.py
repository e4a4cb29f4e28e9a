"""Keeps stages on disk, so that a search can take them in any order."""

from __future__ import annotations

import pickle
from typing import IO

from pyopt.blame.stages import Stage

_LONG_LINE = 4096


class Shelf:
    """A long line is a constant, which most stages share, so it is written once."""

    def __init__(self, stages_file: IO[bytes], lines_file: IO[bytes]) -> None:
        self._stages, self._lines = stages_file, lines_file
        self._offsets: list[int] = []
        self._line_offsets: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self._offsets)

    def append(self, stage: Stage) -> None:
        class Writer(pickle.Pickler):
            persistent_id = staticmethod(self._offset_of)

        self._offsets.append(self._stages.seek(0, 2))
        Writer(self._stages).dump(stage)

    def __getitem__(self, position: int) -> Stage:
        class Reader(pickle.Unpickler):
            persistent_load = staticmethod(self._line_at)

        self._stages.seek(self._offsets[position])
        stage: Stage = Reader(self._stages).load()
        return stage

    def _offset_of(self, line: object) -> int | None:
        if not isinstance(line, str) or len(line) < _LONG_LINE:
            return None
        key = hash(line), len(line)
        if key not in self._line_offsets:
            self._line_offsets[key] = self._lines.seek(0, 2)
            pickle.dump(line, self._lines)
        return self._line_offsets[key]

    def _line_at(self, offset: int) -> object:
        self._lines.seek(offset)
        return pickle.load(self._lines)
