"""A compiler whose passes edit text, and which dumps the whole module as mlir-opt does."""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

PASSES = {
    "commute": (r"arith\.addf (%\w+), (%\w+)", r"arith.addf \2, \1"),
    "swap-subtraction=for-real": (r"arith\.subf (%\w+), (%\w+)", r"arith.subf \2, \1"),
    "swap-subtraction": ("", ""),
    "obscure": (r"arith\.addf", "toy.addf"),
    "reveal": (r"toy\.addf", "arith.addf"),
    "narrow": ("f32", "f16"),
    "empty": (r"(?s)func\.func.*\n  }", ""),
}


def main(words):
    output = words.pop(words.index("-o") + 1) if "-o" in words else None
    text = Path(next(word for word in words if word[0] != "-")).read_text() if words != ["--version"] else "mock 1.0"
    for flag in (word[2:] for word in words if word.startswith("--")):
        name = flag.partition("=")[0]
        if flag == "fail":
            sys.exit("error: out of registers")
        if name == "hang":
            tempfile.mkstemp()
            Path(flag.partition("=")[2]).write_text(str(os.getpid()))
            time.sleep(600)
        if flag in PASSES:
            before, text = text, re.sub(*PASSES[flag], text)
            if "--mlir-print-ir-before-all" in words:
                print(f"// -----// IR Dump Before Mock ({name}) //----- //\n{before}", file=sys.stderr)
            if "--mlir-print-ir-after-all" in words and text != before:
                print(f"// -----// IR Dump After Mock ({name}) //----- //\n{text}", file=sys.stderr)
    Path(output).write_text(text) if output else print(text)


if __name__ == "__main__":
    main(sys.argv[1:])
