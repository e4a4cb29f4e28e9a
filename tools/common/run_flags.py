"""The flags that say how to run IR, which every command that does so shares."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

import click

from pyopt.tools.common.flags import option

CommandT = TypeVar("CommandT", bound=Callable[..., object])
Extent = tuple[int, int, int]


def _extent(context: click.Context, flag: click.Parameter, text: str | None) -> Extent | None:
    if text is None:
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,9}(, *[1-9][0-9]{0,9}){0,2}", text):
        raise click.BadParameter(f"expected up to three positive numbers, as in 4,2,1, but got '{text}'")
    x, y, z, *_ = *map(int, text.split(",")), 1, 1
    return x, y, z


def _bytes(context: click.Context, flag: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    found = re.fullmatch(r"([0-9]{1,20}(?:\.[0-9]+)?) *(?:([KMGT])I?)?B?", text.upper())
    if found is None:
        raise click.BadParameter(f"expected a size such as 512MB or 4GB, but got '{text}'")
    return int(float(found[1]) * 1024 ** " KMGT".index(found[2] or " "))


def run_options(command: CommandT) -> CommandT:
    """Add the flags to a click command."""
    natural = click.IntRange(min=0)
    options = [
        option(
            "--entry", metavar="NAME", help="The function to run on --input; by default the only public one, or main."
        ),
        option("--input", "inputs", multiple=True, metavar="X.npy", help="An argument, in order: a file or a number."),
        option("--finite-inputs", is_flag=True, help="Leave NaN and infinity out of the generated inputs."),
        option("--seed", type=natural, default=0, metavar="N", help="Seed of the generated inputs."),
        option("--dynamic-size", type=natural, metavar="N", help="Size of each `?` that the program leaves free."),
        option("--grid", callback=_extent, metavar="X,Y,Z", help="Blocks that a kernel is launched with."),
        option("--block", callback=_extent, metavar="X,Y,Z", help="Threads in each block of a kernel."),
        option("--max-steps", type=natural, metavar="N", help="Stop a run after N ops (default 10^8)."),
        option("--max-memory", callback=_bytes, metavar="SIZE", help="Stop a run that needs more (default 4GB)."),
    ]
    for add_to in reversed(options):
        command = add_to(command)
    return command
