"""Looks for the first stage that changes a result: in order, or by halves."""

from __future__ import annotations

import gc
import tempfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyopt.blame.dumps import Banner
from pyopt.blame.follower import Follower, Judgement, Request, Sighting
from pyopt.blame.functions import Functions
from pyopt.blame.shelf import Shelf
from pyopt.blame.stages import Stage
from pyopt.decl import FunctionLike, symbol_visibility
from pyopt.diagnostics import NOWHERE, Diagnostic, Location
from pyopt.ir import Operation
from pyopt.validate.verdicts import Differs, Same, Unchecked

_UNSEEN = "(not dumped)"
_MOST_FUNCTIONS_LISTED = 3
_TEXT_BETWEEN_COLLECTIONS = 1 << 20
"""An old stage holds much data in few objects, so the collector by itself would wait too long."""


class PassVerdict(NamedTuple):
    """What one run of one pass did to the functions that are followed."""

    number: int
    flag: str
    verdict: str
    """`same`, `differs` or `not checked`."""
    detail: str
    """The functions and the largest error, or the reason."""


class Blame(NamedTuple):
    """What `blame_passes` has found."""

    verdict: str
    """Of the whole pipeline: `same`, `differs` or `not checked`."""
    guilty: list[str]
    """The flag of the pass that changes a result; several, if the stages between them could not be checked."""
    passes: list[PassVerdict]
    diagnostics: list[Diagnostic]


class Culprit(NamedTuple):
    suspects: list[Banner]
    """More than one if the stages between them could not be checked."""
    name: str
    function: FunctionLike
    difference: Differs
    before: Sighting
    after: Stage

    def subject(self) -> str:
        first, last = self.suspects[0].flag, self.suspects[-1].flag
        if len(self.suspects) > 1:
            return f"one of the {len(self.suspects)} passes from '{first or _UNSEEN}' to '{last or _UNSEEN}'"
        return f"pass '{last}'" if last else "a pass that the dump does not show"

    def message(self) -> str:
        return f"{self.subject()} changes what @{self.name} computes: {self.difference.text('before it', 'after')}"

    def error(self) -> Diagnostic:
        return Diagnostic("error", self.message(), self.function.location, self.difference.notes(self.function))


class Watcher:
    """Hears of a search while it goes on."""

    def working(self, activity: str) -> None:
        pass

    def said(self, diagnostic: Diagnostic) -> None:
        pass

    def judged(self, row: PassVerdict, before: Operation | None, after: Operation | None) -> None:
        """With the IR that was compared, as far as it could be read."""


class Search:
    def __init__(self, request: Request, watcher: Watcher) -> None:
        self.follower = Follower(request)
        self.watcher = watcher
        self.rows: list[PassVerdict] = []
        self.culprit: Culprit | None = None
        self.said: list[Diagnostic] = []
        self._banners: dict[int, Banner] = {}
        self._causes: set[str] = set()
        self._takes_new_functions = True
        self._lacks_source = False
        self._uncollected = 0

    def say(self, diagnostic: Diagnostic) -> None:
        self.said.append(diagnostic)
        self.watcher.said(diagnostic)

    def outcome(self) -> Blame:
        if self.culprit is not None:
            return Blame(
                "differs", [suspect.flag or _UNSEEN for suspect in self.culprit.suspects], self.rows, self.said
            )
        is_whole = all(row.verdict == "same" for row in self.rows) and all(one.severity != "error" for one in self.said)
        return Blame("same" if is_whole else "not checked", [], self.rows, self.said)

    def run(self, stages: Iterable[Stage], *, bisect: bool = False) -> None:
        remaining = self._noted(stages)
        for stage in remaining:
            self._step(stage)
            if self.culprit or not (self.follower.trails or self.follower.waiting or self._takes_new_functions):
                break
            if bisect and self.follower.trails and not self._takes_new_functions:
                self._bisect(remaining)
                break
        if self.culprit is not None:
            self.say(self.culprit.error())
        elif not self.follower.trails:
            self.say(Diagnostic("error", "nothing is checked: no function can be run, at any stage"))

    def _noted(self, stages: Iterable[Stage]) -> Iterator[Stage]:
        for stage in stages:
            self._lacks_source |= not self._banners and stage.number > 0
            self._banners[stage.number] = stage.banner
            self.watcher.working(f"reading {_title(stage)}")
            yield stage
            self.watcher.working(f"waiting for the pass after {stage.number}")

    def _step(self, stage: Stage) -> None:
        if self.follower.trails:
            judgement = self._judge(stage)
            functions = judgement.functions
            if judgement.is_news:
                self._tell(judgement)
            self.follower.advance(judgement)
            if judgement.is_news and self.culprit is None:
                self._start_again(judgement)
        else:
            try:
                functions = self.follower.read(stage)
            except Unchecked as reason:
                self._warn(f"{_title(stage)} is not checked", reason)
                return
        if functions is not None and self.culprit is None:
            self._adopt(stage, functions)

    def _judge(self, stage: Stage) -> Judgement:
        self.watcher.working(f"running {_title(stage)}")
        self._uncollected += sum(map(len, stage.snapshot.module.lines))
        if self._uncollected > _TEXT_BETWEEN_COLLECTIONS:
            self._uncollected = 0
            gc.collect()
        return self.follower.judge(stage)

    def _adopt(self, stage: Stage, functions: Functions) -> None:
        self.watcher.working(f"running {_title(stage)}")
        waiting = set(self.follower.waiting)
        outcomes = self.follower.adopt(stage, functions, also_new=self._takes_new_functions)
        has_public = any(symbol_visibility(function) == "public" for function in functions.by_name.values())
        for name, reason in outcomes.items():
            function = functions.by_name[name]
            for warning in self.follower.trails[name].baseline.undefined() if reason is None else ():
                message = f"{_at_fault(stage)}: in @{name}, {warning.message}; only the others are compared"
                self.say(Diagnostic("warning", message, warning.location, warning.notes))
            if reason is None and self._lacks_source and name not in waiting:
                if stage.banner.flag and not (self.rows and self.rows[-1].number == stage.number):
                    lack = "the dump lacks the IR before it; name that file with --source"
                    self._add(PassVerdict(stage.number, stage.banner.flag, "not checked", lack), None, functions.root)
                    self._warn(f"pass '{stage.banner.flag}' is not checked", Unchecked(lack))
            elif reason is None and stage.number:
                self._mention(f"@{name} is followed from {_title(stage)}, the first that can be run", function.location)
            elif reason is None or (has_public and symbol_visibility(function) != "public"):
                continue
            elif reason.is_own_fault:
                self._warn(f"{_at_fault(stage)}, so @{name} is not followed", reason, function.location)
            elif name not in waiting:
                self._warn(f"@{name} cannot be run in {_title(stage)}", reason, function.location)
        self._takes_new_functions = not (stage.snapshot.module.lines and functions.by_name)

    def _start_again(self, judgement: Judgement) -> bool:
        restarted = self.follower.start_again(judgement)
        for name in restarted:
            self._mention(f"@{name} has a new type, and is followed anew from {_title(judgement.stage)}")
        return bool(restarted)

    def _tell(self, judgement: Judgement, together: str = "") -> None:
        stage, kind, trails = judgement.stage, judgement.kind, self.follower.trails
        verdicts = {name: verdict for name, verdict in judgement.verdicts.items() if verdict.kind == kind}
        name = next(iter(verdicts or trails))
        detail = ", ".join(f"@{each}" for each in verdicts or trails)
        if len(verdicts) > _MOST_FUNCTIONS_LISTED:
            detail = f"{len(verdicts)} functions"
        match verdicts.get(name):
            case Differs() as difference:
                assert judgement.functions is not None
                good, function = trails[name].good, judgement.functions.by_name[name]
                suspects = [self._banners[number] for number in range(good.stage.number + 1, stage.number + 1)]
                self.culprit = Culprit(suspects, name, function, difference, good, stage)
                together = f", since pass {good.stage.number}" if len(suspects) > 1 else ""
            case Unchecked() as reason:
                detail = str(reason) if judgement.functions is None else f"@{name}: {reason}"
                self._warn(f"{_title(stage)} is not checked", reason)
            case Same():
                sames = [verdict for verdict in verdicts.values() if isinstance(verdict, Same)]
                detail += f", largest error {max(same.largest_error for same in sames):.2g}"
                for remark in (remark for same in sames for remark in same.never_ran if not self.rows):
                    self.say(remark)
        row = PassVerdict(stage.number, stage.banner.flag or _UNSEEN, kind, detail + together)
        self._add(row, trails[name].good.root, judgement.functions.root if judgement.functions else None)

    def _add(self, row: PassVerdict, before: Operation | None, after: Operation | None) -> None:
        self.rows.append(row)
        self.watcher.judged(row, before, after)

    def _warn(self, subject: str, reason: Unchecked, location: Location = NOWHERE) -> None:
        """Once for each cause: most hold for many stages."""
        key = f"{reason} {location.place()}"
        if key not in self._causes:
            self._causes.add(key)
            self.say(Diagnostic("warning", f"{subject}: {reason}", location, reason.notes))

    def _mention(self, message: str, location: Location = NOWHERE) -> None:
        self.say(Diagnostic("warning", message, location))

    def _bisect(self, stages: Iterable[Stage]) -> None:
        with tempfile.TemporaryFile() as stages_file, tempfile.TemporaryFile() as lines_file:
            shelf = Shelf(stages_file, lines_file)
            for stage in stages:
                shelf.append(stage)
            first: int | None = 0
            while first is not None and first < len(shelf):
                first = self._halve(shelf, first)

    def _halve(self, shelf: Shelf, first: int) -> int | None:
        """Search from that position on. If a function gets a new baseline, say where to go on."""
        good, bad, untried = first - 1, None, list(range(first, len(shelf)))
        position = untried[-1]
        while True:
            judgement = self._judge(shelf[position])
            untried.remove(position)
            if judgement.kind == "same":
                skipped = position - good - 1
                self._tell(judgement, f", taken together with the {skipped} before it" if skipped else "")
                self.follower.advance(judgement)
                good, untried = position, [each for each in untried if each > position]
            elif judgement.kind == "differs":
                bad, untried = position, [each for each in range(good + 1, position) if bad is None or each in untried]
            elif bad is None:  # Once a pipeline has left what pyopt can run, it seldom comes back.
                untried = [each for each in untried if each < position]
            if not untried:
                break
            position = untried[len(untried) // 2]
        last = good + 1 if bad is None else bad
        if last == len(shelf):
            return None
        if position != last:
            judgement = self._judge(shelf[last])
        self._tell(judgement)
        self.follower.advance(judgement)
        if self.culprit is not None:
            return None
        if judgement.kind == "same" or self._start_again(judgement):
            return last + 1
        if rest := len(shelf) - last - 1:
            self._mention(f"nor are the {rest} passes after it; without --bisect each is tried")
        return None


def _title(stage: Stage) -> str:
    if not stage.number:
        return "the input"
    return f"the IR after pass {stage.number}" + f" ('{stage.banner.flag}')" * bool(stage.banner.flag)


def _at_fault(stage: Stage) -> str:
    return f"the input, or a pass up to '{stage.banner.flag}', is at fault" if stage.number else "the input is at fault"
