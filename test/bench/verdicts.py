"""How often the checker is right: `cd test && python -m bench.verdicts [--mutants N --judge CMD]`.

It counts the verdicts on the pairs of `unit/pairs`. With `--mutants` it also changes one op in each of N random
programs, and asks `CMD BEFORE AFTER`, which runs native code and exits with 0 for the same results and 1 for others.
"""

import argparse
import random
import re
import shlex
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from property.fuzzer.program import Program
from unit.test_pairs import RIGHT, WRONG, compare

VERDICTS = ("same", "differs", "not checked")
ALIKE = [
    "addf subf mulf",
    "maximumf minimumf maxnumf",
    "addi subi muli xori",
    "andi ori",
    "maxsi minsi maxui",
    "divsi divui floordivsi ceildivsi",
    "remsi remui",
    "shrsi shrui shli",
    "extsi extui",
    "sitofp uitofp",
    "slt sle ult sgt sge",
    "olt ole ult ogt oge",
    "eq ne",
    "exp tanh sin cos",
    "floor ceil round roundeven",
    "floordiv ceildiv",
]
COMMUTATIVE = r"(arith\.(?:add|mul|and|or|max|min)\w* )(%\w+), (%\w+)"


def edits(text, rng):
    """Each as what it does, the span that it replaces, and the new text. Only the last kind is surely right."""
    for words in map(str.split, ALIKE):
        for found in re.finditer(rf"(?<=[. ])({'|'.join(words)})(?=[ ,])", text):
            yield "other op", found.span(), rng.choice([word for word in words if word != found[0]])
    for found in re.finditer(r"(?<=arith\.constant )-?\d+(?=[. ])", text):
        yield "other constant", found.span(), str(int(found[0]) + 1)
    for found in re.finditer(COMMUTATIVE, text):
        yield "operands commuted", found.span(), found.expand(r"\1\3, \2")


def mutants(count, judge, folder):
    tally = Counter()
    for seed in range(count):
        rng = random.Random(seed)
        text = Program(rng, ()).text
        if not (choices := list(edits(text, rng))):
            continue
        kind, (start, end), new = rng.choice(choices)
        outcome = compare((text, text[:start] + new + text[end:]), folder)
        done = subprocess.run([*shlex.split(judge), folder / "before.mlir", folder / "after.mlir"], capture_output=True)
        ours, native = VERDICTS[outcome.status], VERDICTS[min(done.returncode, 2)]
        tally[kind, ours, native] += 1
        if ours != native and "not checked" not in (ours, native):
            said = (outcome.stderr or outcome.stdout).splitlines()[0].replace(f"{folder}/", "")
            print(f"seed {seed}: '{text[start:end]}' made '{new}'; native code: {native}; {said}", flush=True)
    for (kind, ours, native), number in sorted(tally.items()):
        print(f"{number:4} {kind}: {ours}; by native code: {native}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=0, metavar="N")
    parser.add_argument("--judge", metavar="CMD")
    options = parser.parse_args()
    if options.mutants and not options.judge:
        parser.error("--mutants needs --judge")
    with tempfile.TemporaryDirectory() as folder:
        if options.mutants:
            return mutants(options.mutants, options.judge, Path(folder))
        for name, pairs in (("wrong", WRONG), ("right", RIGHT)):
            started = time.process_time()
            tally = Counter(VERDICTS[compare(pair, Path(folder)).status] for pair in pairs.values())
            counts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in VERDICTS)
            print(f"{len(pairs)} {name} rewrites: {counts}; {(time.process_time() - started) / len(pairs):.2f} s each")
    return None


if __name__ == "__main__":
    main()
