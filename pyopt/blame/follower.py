"""Follows functions from stage to stage, and judges each stage against the last one that kept their results."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

from pyopt.blame.functions import Functions
from pyopt.blame.snapshots import SnapshotReader
from pyopt.blame.stages import Stage
from pyopt.decl import FunctionLike, symbol_visibility
from pyopt.diagnostics import Diagnostic, Error
from pyopt.interp import Array
from pyopt.interp.calling import find_entry
from pyopt.ir import Operation
from pyopt.loader import Catalog
from pyopt.validate.baseline import Baseline, Options
from pyopt.validate.inputs_lines import InputsLine, lines_for
from pyopt.validate.interface import ChangedType
from pyopt.validate.verdicts import Differs, Same, Unchecked, Verdict
from pyopt.validate.version import Version


class Request(NamedTuple):
    """What to follow, and on which inputs."""

    catalog: Catalog
    options: Options
    entry: str | None = None
    given: Callable[[FunctionLike], Sequence[Array]] | None = None
    lines: dict[str, list[InputsLine]] = {}


class Sighting(NamedTuple):
    """A function at one stage."""

    stage: Stage
    root: Operation
    version: Version
    fingerprint: Hashable


class Trail:
    def __init__(self, baseline: Baseline, first: Sighting) -> None:
        self.baseline = baseline
        self.good = first
        """The latest that is known to compute what the baseline does."""
        self.unchecked: tuple[Hashable, Unchecked] | None = None
        """The last fingerprint that could not be judged, and why."""


class Judgement(NamedTuple):
    stage: Stage
    functions: Functions | None
    """None if the stage cannot be read."""
    verdicts: dict[str, Verdict]
    """For each function that is not as it was when it was last known to be good."""
    sightings: dict[str, Sighting]
    """Of the functions that have kept their results."""
    is_news: bool
    """False if all that it says has been said of an earlier stage."""

    @property
    def kind(self) -> str:
        kinds = {verdict.kind for verdict in self.verdicts.values()}
        return next((kind for kind in ("differs", "not checked") if kind in kinds), "same")


class Follower:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.reader = SnapshotReader(request.catalog)
        self.trails: dict[str, Trail] = {}
        self.waiting: dict[str, Hashable] = {}
        """Functions that pyopt cannot run yet, with their fingerprints at the last try."""
        self._met: set[str] = set()

    def read(self, stage: Stage) -> Functions:
        """Raises `Unchecked`."""
        if stage.flaw:
            raise Unchecked(stage.flaw)
        try:
            return Functions(self.reader.read(stage.snapshot))
        except Error as fault:
            cause = fault.diagnostics[0]
            advice = "; name the module that it came from with --source" * (not stage.snapshot.module.lines)
            note = Diagnostic("note", "it is here", cause.location)
            raise Unchecked(f"pyopt cannot read it: {cause.message}{advice}", note) from None

    def adopt(self, stage: Stage, functions: Functions, *, also_new: bool) -> dict[str, Unchecked | None]:
        """Start to follow the functions that now can be. Say of each that was tried why it cannot, or None."""
        outcomes: dict[str, Unchecked | None] = {}
        covered: set[Operation] = set()
        for name in self._candidates(functions, is_whole=bool(stage.snapshot.module.lines)):
            function = functions.by_name[name]
            # A pass may fit a private function to its callers, so it is judged through them if it can be.
            if (name in self.waiting or (also_new and name not in self._met)) and (
                function not in covered or symbol_visibility(function) == "public"
            ):
                self._met.add(name)
                if self.waiting.get(name) != functions.fingerprint(name):
                    outcomes[name] = self.start(name, stage, functions)
            if name in self.trails:
                covered.update(functions.reached_from(name))
        return outcomes

    def _candidates(self, functions: Functions, *, is_whole: bool) -> list[str]:
        """The public ones first."""
        if self.request.entry is None and self.request.given is None:
            return sorted(functions.by_name, key=lambda name: symbol_visibility(functions.by_name[name]) != "public")
        if self._met:
            return [name for name in self._met if name in functions.by_name]
        try:
            return [find_entry(functions.root, self.request.entry)[0]]
        except Error:
            if is_whole and functions.by_name:
                raise
            return []  # It may yet come.

    def start(self, name: str, stage: Stage, functions: Functions) -> Unchecked | None:
        """Take what the function computes here as the truth, or say why that cannot be done."""
        request, fingerprint = self.request, functions.fingerprint(name)
        self.waiting.pop(name, None)
        try:
            version = functions.version(name)
            given = request.given(version.function) if request.given else None
            baseline = Baseline(version, request.options, lines=lines_for(name, request.lines), given=given)
        except Unchecked as reason:
            if not (reason.is_own_fault or name in self.trails):
                self.waiting[name] = fingerprint
            return reason
        self.trails[name] = Trail(baseline, Sighting(stage, functions.root, version, fingerprint))
        return None

    def judge(self, stage: Stage) -> Judgement:
        """This moves no trail on; `advance` does."""
        try:
            functions = self.read(stage)
        except Unchecked as reason:
            return Judgement(stage, None, dict.fromkeys(self.trails, reason), {}, is_news=True)
        verdicts: dict[str, Verdict] = {}
        sightings, is_news = {}, False
        for name, trail in self.trails.items():
            fingerprint = functions.fingerprint(name) if name in functions.by_name else None
            if fingerprint == trail.good.fingerprint:
                sightings[name] = trail.good._replace(stage=stage, root=functions.root)
            elif trail.unchecked is not None and fingerprint is not None and fingerprint == trail.unchecked[0]:
                verdicts[name] = trail.unchecked[1]
            elif fingerprint is not None or not self._may_go(name, functions):
                is_news = True
                try:
                    version = functions.version(name)
                    verdict = verdicts[name] = trail.baseline.compare(trail.good.version, version)
                except Unchecked as reason:
                    verdict = verdicts[name] = reason
                if isinstance(verdict, Same):
                    sightings[name] = Sighting(stage, functions.root, version, fingerprint)
                elif isinstance(verdict, Differs):
                    break
                else:
                    trail.unchecked = fingerprint, verdict
        return Judgement(stage, functions, verdicts, sightings, is_news)

    def _may_go(self, name: str, functions: Functions) -> bool:
        """A private function may be removed, so long as there is another to follow."""
        is_private = symbol_visibility(self.trails[name].good.version.function) != "public"
        has_other = any(other in functions.by_name for other in self.trails)
        return is_private and has_other and functions.first_unknown_member() is None

    def advance(self, judgement: Judgement) -> None:
        for name, sighting in judgement.sightings.items():
            self.trails[name].good = sighting

    def start_again(self, judgement: Judgement) -> list[str]:
        """A function whose type no longer fits the baseline's is followed anew. Name those."""
        restarted = []
        for name, verdict in judgement.verdicts.items():
            if judgement.functions is not None and isinstance(verdict, ChangedType):
                with suppress(Error):  # The inputs that were given may not fit the new type either.
                    restarted += [name] if self.start(name, judgement.stage, judgement.functions) is None else []
        return restarted
