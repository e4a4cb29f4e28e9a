"""The lit suite. `FileCheck` is PyPI's filecheck, so the tests need no LLVM."""

import os
import shutil
import sys

import lit.formats

here = os.path.dirname(os.path.abspath(__file__))
config.name = "pyopt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "unit", "property"]
config.test_source_root = here
config.test_exec_root = os.path.join(os.path.dirname(here), "build", "test")

path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
config.environment["PATH"] = path
for name in ("HOME", "XDG_CACHE_HOME"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

config.substitutions.append((r"(?<![\w/-])FileCheck\b", "filecheck"))
for program in ("mlir-opt", "iree-opt", "git"):
    if shutil.which(program, path=path):
        config.available_features.add(program)
