"""The HTML report: one page that loads nothing, and in which all text from the input is escaped."""

from __future__ import annotations

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import NamedTuple

_MOST_KINDS_LISTED = 12
_MOST_FUNCTIONS_LISTED = 3
_TONES = {"differs": "bad", "not checked": "unsure", "same": "good"}


class Stage(NamedTuple):
    """One run of one pass."""

    title: str
    seconds: float | None
    ops_before: Counter[str]
    ops_after: Counter[str]
    diagnostic_count: int
    table: str
    """HTML; empty if the pass neither changed nor said anything."""
    failure: str = ""
    verdicts: Mapping[str, str] | None = None
    """What `--verify-numerics` says of each function; None without that flag."""
    outcome: tuple[str, str] | None = None
    """In place of those: one verdict for the whole stage, and what there is to say of it."""
    number: int | None = None
    """If that is not its position."""
    largest_error: float = 0


class LaneGrid(NamedTuple):
    """For each element of a tile, the lanes that hold it."""

    caption: str
    lane_count: int
    owners: Sequence[Sequence[Sequence[int]]]


class Part(NamedTuple):
    """One input, or one chunk of it."""

    input_table: str
    stages: list[Stage]
    focus: int | None = None
    """The number of the stage at which the page opens; by default all are open."""


def render_page(
    title: str, command: str, errors: Sequence[str], parts: Sequence[Part], grids: Sequence[LaneGrid]
) -> str:
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    body = [f'<h1>{escape(title)}</h1>\n<p><code class="faint">{escape(command)}</code></p>']
    body += [f'<pre class="failure">{escape(error)}</pre>' for error in errors]
    for number, part in enumerate(parts, 1):
        body += [f"<h2>Chunk {number}</h2>"] if len(parts) > 1 else []
        body += _part(part, f"pass-{number}")
    body += ["<h2>Which lane holds which element</h2>", *map(_grid, grids)] if grids else []
    page = "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>pyopt: {escape(title)}</title>\n<style>{style}</style>",
            *body,
            f'<div id="tip" hidden></div>\n<script>{script}</script>\n</html>\n',
        ]
    )
    return page.encode(errors="replace").decode()


def _part(part: Part, prefix: str) -> Iterator[str]:
    stages = [(stage.number or position, stage) for position, stage in enumerate(part.stages, 1)]
    if stages:
        yield '<table class="passes"><tr><th></th><th>Pass</th><th class="number">Time</th><th class="number">Ops</th>'
        yield '<th class="number">Remarks</th><th>Numerics</th></tr>'
        yield from (_summary_row(number, stage, f"{prefix}-{number}") for number, stage in stages)
        yield "</table>"
    yield f"<details{'' if stages else ' open'}><summary>Input</summary>{part.input_table}</details>"
    for number, stage in stages:
        if stage.table or stage.failure:
            state, focus = " open" * (part.focus in (None, number)), " autofocus" * (part.focus == number)
            yield f'<details id="{prefix}-{number}"{state}><summary{focus}>{number}. {escape(stage.title)}</summary>'
            yield f'<pre class="failure">{escape(stage.failure)}</pre>' if stage.failure else ""
            yield f"{_count_changes(stage)}{stage.table}</details>"


def _summary_row(number: int, stage: Stage, anchor: str) -> str:
    name = escape(stage.title)
    if stage.table or stage.failure:
        name = f'<a href="#{anchor}">{name}</a>' + ' <span class="bad">failed</span>' * bool(stage.failure)
    else:
        name += ' <span class="faint">no change</span>'
    ops = f"{stage.ops_before.total()} &rarr; {stage.ops_after.total()}"
    numbers = ("" if stage.seconds is None else f"{stage.seconds * 1000:.1f} ms", ops, stage.diagnostic_count or "")
    cells = "".join(f'<td class="number">{each}</td>' for each in numbers)
    return f'<tr><td class="faint">{number}</td><td>{name}</td>{cells}<td>{_verdict(stage)}</td></tr>'


def _verdict(stage: Stage) -> str:
    if stage.outcome is not None:
        return f'<span class="{_TONES[stage.outcome[0]]}">{escape(": ".join(stage.outcome))}</span>'
    if not stage.verdicts:
        reason = "not asked for" if stage.verdicts is None else "nothing changed"
        return "" if stage.failure else f'<span class="faint">{reason}</span>'
    parts = []
    for verdict, tone in _TONES.items():
        if names := [f"@{name}" for name, found in stage.verdicts.items() if found == verdict]:
            subject = ", ".join(names) if len(names) <= _MOST_FUNCTIONS_LISTED else f"{len(names)} functions"
            parts.append(f'<span class="{tone}">{verdict}: {escape(subject)}</span>')
            if verdict == "same":
                parts[-1] += f' <span class="faint">(largest error {stage.largest_error:.2g})</span>'
    return "; ".join(parts)


def _count_changes(stage: Stage) -> str:
    changes = stage.ops_after.copy()
    changes.subtract(stage.ops_before)
    largest = sorted((item for item in changes.items() if item[1]), key=lambda item: (-abs(item[1]), item[0]))
    listed = [f"<code>{escape(name)}</code> {change:+}" for name, change in largest[:_MOST_KINDS_LISTED]]
    more = [f"and {len(largest) - len(listed)} more kinds"] if len(largest) > len(listed) else []
    return f'<p class="faint">{", ".join(listed + more)}</p>' if listed else ""


def _grid(grid: LaneGrid) -> str:
    def cell(lanes: Sequence[int]) -> str:
        if len(lanes) == grid.lane_count > 1:
            return '<td class="everyone" title="every lane">all</td>'
        label = f"{lanes[0]}+" if len(lanes) > 1 else lanes[0]
        hue = 330 * lanes[0] // grid.lane_count
        return f'<td style="--hue:{hue}" title="lane {", ".join(map(str, lanes))}">{label}</td>'

    rows = "\n".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in grid.owners)
    caption = f"<figcaption><code>{escape(grid.caption)}</code></figcaption>"
    return f'<figure>{caption}<table class="grid">{rows}</table></figure>'
