"""Turns dumps into stages: each change of the program's text, with the pass that made it. Nothing is parsed here."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyopt.blame.dumps import Banner, Dump, Excerpt
from pyopt.blame.program_text import ProgramText, head_of
from pyopt.blame.snapshots import Snapshot

_MOST_OPEN_PASSES = 64

UNSEEN_PASS = Banner(True, "", None, False, False, None)
"""Stands for the passes that ran between two dumps, and left none."""


class Stage(NamedTuple):
    number: int
    """0 for the program before any pass."""
    banner: Banner
    snapshot: Snapshot
    flaw: str = ""
    """Why there is no snapshot after this pass; `snapshot` is then the last one that there was."""


def stages_of(dumps: Iterable[Dump], source: Excerpt | None) -> Iterator[Stage]:
    """Without a source, and without a dump before the first pass, there is no stage 0."""
    program, number = ProgramText(source), 0
    open_passes: deque[Banner] = deque(maxlen=_MOST_OPEN_PASSES)
    has_started, has_dump_after, is_broken = source is not None, False, False
    vanished: tuple[Banner, Excerpt] | None = None
    if has_started:
        yield Stage(0, UNSEEN_PASS, program.snapshot)
    for dump in dumps:
        banner = dump.banner
        # What has changed by the time that a pass starts was done by the last one that started and has not ended.
        author = banner if banner.is_after else open_passes[-1] if open_passes else UNSEEN_PASS
        if banner.is_after:
            has_dump_after = True
            while any(each.flag == banner.flag for each in open_passes) and open_passes.pop().flag != banner.flag:
                pass
        else:
            open_passes.append(banner)
        if flaw := "the pass failed" if banner.has_failed else dump.flaw:
            is_broken = True
        elif program.is_another(dump):
            vanished = vanished or ((author, dump.ir) if head_of(dump.ir)[0] == "module" else None)
            continue
        else:
            vanished, is_broken, was_broken = None, False, is_broken
            if not program.take(dump) and not was_broken:
                continue
        number += has_started or banner.is_after or bool(flaw)
        has_started = True
        yield Stage(number, author._replace(symbol=author.symbol or _symbol_of(dump)), program.snapshot, flaw)
    if vanished is not None:
        yield Stage(number + 1, vanished[0], Snapshot(vanished[1]))
    elif open_passes and not has_dump_after and not is_broken:
        flaw = "the IR after the last pass is not in the dump; dump with --mlir-print-ir-after-all"
        yield Stage(number + 1, open_passes[-1], program.snapshot, flaw)


def _symbol_of(dump: Dump) -> str | None:
    name, symbol = head_of(dump.ir)
    return symbol if dump.banner.is_after and name != "module" else None
