"""The long search."""

import itertools
import shlex
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from .cases import random_case
from .judge import judge

CPU_SECONDS_PER_CASE = 30
FAILURES = Path(__file__).parents[3] / "build" / "fuzzer"


class TookTooLong(BaseException):
    """Not an `Exception`, so that nothing on its way out takes it for a fault of the input."""


def interrupt(signal_number, frame):
    raise TookTooLong(f"no end after {CPU_SECONDS_PER_CASE} seconds")


def judge_in_time(case):
    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_CASE, 1)  # Again and again, in case a finalizer swallows it.
    try:
        return judge(case)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def second_opinion(command, before, after):
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "before.mlir"), Path(folder, "after.mlir")
        for path, text in zip(paths, (before, after), strict=True):
            path.write_text(text)
        done = subprocess.run([*shlex.split(command), *paths], capture_output=True, text=True)
    assert done.returncode != 1, done.stderr
    return "agreed" if done.returncode == 0 else "could not tell"


def listed(counts):
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


@click.command()
@click.option("--seed", "first", default=0, show_default=True, help="The first seed; each case takes the next.")
@click.option("--seconds", default=60.0, show_default=True, help="Start no case after this time.")
@click.option("--failures", type=click.Path(path_type=Path), default=FAILURES, help="By default, build/fuzzer.")
@click.option(
    "--judge", "command", metavar="CMD", help="Also ask `CMD BEFORE AFTER`: status 0 is the same, and 1 differs."
)
@click.option("--judge-every", type=click.IntRange(1), default=20, show_default=True, help="Ask it of one case in N.")
def main(first, seconds, failures, command, judge_every):
    """Try random pipelines on random programs. Each failure is saved as a lit test, for pyopt-reduce to shrink."""
    end, failed, checked_passes, opinions = time.monotonic() + seconds, 0, Counter(), Counter()
    for seed in itertools.count(first):
        case = random_case(seed)
        try:
            outcome = judge_in_time(case)
            checked_passes.update(outcome.checked_passes)
            if command and seed % judge_every == 0:
                opinions[second_opinion(command, case.text, outcome.output)] += 1
        except (Exception, TookTooLong) as fault:
            failed += 1
            failures.mkdir(parents=True, exist_ok=True)
            (failures / f"{seed}.mlir").write_text(str(case))
            click.echo(f"{seed}: {type(fault).__name__}: {fault}".splitlines()[0])
        if time.monotonic() > end:
            break
    click.echo(f"Changes checked: {listed(checked_passes)}.")
    if command:
        click.echo(f"The judge: {listed(opinions)}.")
    click.echo(f"Seeds {first} to {seed}: {failed} failed, in {time.process_time():.0f} CPU seconds.")
    raise SystemExit(bool(failed))


main()
