"""One seed gives one program and one pipeline. A theme makes it likely that the passes find work in the program."""

import random
from typing import NamedTuple

from property.test_distribute import STEPS, Kernel

from .pipelines import PASS_NAMES, random_pipeline
from .program import Program
from .schedules import random_schedule


class Case(NamedTuple):
    text: str
    pipeline: str

    def __str__(self):
        return f"// RUN: pyopt %s --verify-numerics=strict -p '{self.pipeline}'\n{self.text}"


class Theme(NamedTuple):
    passes: list
    """In an order in which each prepares work for the next. With none, any are taken."""
    families: tuple = ()
    """The ops that they work on."""


KERNELS = Theme(["canonicalize", "xegpu-propagate-layout", "cse", "xegpu-distribute", "canonicalize"])
WORKGROUPS = Theme(["cse", "xegpu-wg-to-sg-distribute", "xegpu-blocking", "canonicalize", "xegpu-distribute"])
HOISTING = ["loop-invariant-code-motion", "loop-invariant-subset-hoisting", "fold-tensor-subset-ops"]
SIGNATURES = ["drop-equivalent-buffer-results", "buffer-results-to-out-params"]
PLACEMENT = ["buffer-loop-hoisting", "promote-buffers-to-stack", "buffer-deallocation-pipeline"]
PRODUCTS = ["linalg-collapse-products", "set-encoding", "materialize-encodings", "pack-constants", "tile-for-cpu"]
LAUNCHES = [
    *("tile-to-threads", "map-forall-to-gpu", "gpu-launch-sink-index-computations", "gpu-kernel-outlining"),
    *("xevm-attach-target", "convert-vector-to-xegpu"),
]
SCHEDULES = Theme(["transform-interpreter"], ("products", "other linalg", "elementwise", "packs", "reshapes"))
THEMES = [
    Theme(["tile", "canonicalize", "pad-tiles", "canonicalize", "cse"]),
    Theme(["tile", "tile", "pad-tiles", "canonicalize"], ("products", "other linalg")),
    Theme(["tile-and-fuse", "tile", "pad-tiles", "canonicalize"], ("products",)),
    Theme(["bubble-expand-shape", "canonicalize", "linalg-fuse-elementwise-ops"], ("elementwise", "reshapes")),
    Theme(["linalg-generalize-named-ops", "bubble-expand-shape", "linalg-fuse-elementwise-ops"], ("reshapes",)),
    Theme(["data-tiling-fusion", "canonicalize", "lower-iree-ops"], ("elementwise", "products")),
    Theme(["data-tiling-fusion", "lower-iree-ops", "canonicalize"], ("products",)),
    Theme(["set-encoding", "propagate-encodings", "materialize-encodings", "propagate-data-layout"], ("products",)),
    Theme(["propagate-data-layout", "combine-layout-ops", "canonicalize", "lower-iree-ops"], ("layouts", "packs")),
    Theme(["cse", "canonicalize", "cse"], ("control", "buffers")),
    Theme(["canonicalize", "cse", "tile", "canonicalize"], ("vectors", "buffers")),
    Theme(["decompose", "tile", "vectorize", "canonicalize"], ("products", "other linalg", "packs")),
    Theme(["linalg-fuse-elementwise-ops", "vectorize", "cse"]),
    Theme(["tile", "tile", "vectorize", "canonicalize", "cse", *HOISTING], ("products",)),
    Theme(["convert-elementwise-to-linalg", "math-approximate", "tile", "scf-for-loop-peeling"], ("elementwise",)),
    Theme(["fold-memref-alias-ops", "convert-linalg-to-parallel-loops", "convert-linalg-to-loops"], ("buffers",)),
    Theme(["scf-forall-to-parallel", "scf-forall-to-for", "lower-affine", *HOISTING], ("control", "buffers")),
    Theme(["eliminate-empty-tensors", "tile", "canonicalize", "one-shot-bufferize", *PLACEMENT], ("layouts",)),
    Theme(["cse", "empty-tensor-to-alloc-tensor", "one-shot-bufferize", *SIGNATURES, *PLACEMENT], ("control",)),
    Theme(["linalg-trim-operands", "linalg-generalize-named-ops", "linalg-fuse-elementwise-ops", *PRODUCTS]),
    Theme(["pack-constants", "canonicalize", "lower-iree-ops"], ("packs", "sources")),
    Theme(["linalg-to-cpu-pipeline"], ("products", "other linalg", "packs")),
    Theme(["linalg-to-cpu-pipeline"]),
    Theme(["linalg-to-xegpu-pipeline"], ("products", "other linalg", "elementwise")),
    Theme(["lower-for-xegpu", "tile-for-xegpu", "one-shot-bufferize", *LAUNCHES], ("products", "other linalg")),
    Theme(["one-shot-bufferize", "tm-tensor-to-loops"], ("tm_tensor",)),
    Theme(["tile", "vectorize", "lower-for-cpu"], ("other linalg", "buffers")),
    Theme(["tile", "linalg-generalize-named-ops", "linalg-fold-unit-extent-dims", "linalg-specialize-generic-ops"]),
    Theme(["inline", "symbol-dce", "resolve-shaped-type-result-dims"], ("control", "layouts")),
    Theme([]),
    KERNELS,
    WORKGROUPS,
    SCHEDULES,
]


def theme_of(seed):
    """The themes take turns, so that a short run has them all."""
    return THEMES[seed % len(THEMES)]


def random_case(seed):
    rng, theme = random.Random(seed), theme_of(seed)
    if theme is SCHEDULES:
        return Case(Program(rng, theme.families).text + random_schedule(rng), "transform-interpreter,canonicalize")
    if theme in (KERNELS, WORKGROUPS):
        subgroups = rng.choice([2, 4, 8]) if theme is WORKGROUPS else 0
        program = Kernel(rng, rng.sample(STEPS, 2), subgroups, target=rng.random() < 0.5).text()
    else:
        program = Program(rng, theme.families).text
    return Case(program, random_pipeline(rng, theme.passes or rng.sample(PASS_NAMES, 5)))
