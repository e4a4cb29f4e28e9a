"""Random kernels compute the same at workgroup, subgroup and lane level, in code that the hardware has.

Sizes are powers of two and layouts are drawn to fit them, so every kernel must be distributed. Values are small
whole numbers, which keeps float sums exact in any order.
"""

import os
import random
import re
import shutil
import subprocess
import sys
from math import prod
from operator import floordiv

import pytest

KERNELS = 12
TRANSPOSED = "<{transpose = array<i64: 1, 0>}>"
INTEGER_KINDS = ["add", "mul", "and", "or", "xor", "minsi", "maxsi", "minui", "maxui"]
FLOAT_KINDS = ["add", "minimumf", "maximumf", "minnumf", "maxnumf"]


def vector(shape, element="i32"):
    return f"vector<{''.join(f'{size}x' for size in shape)}{element}>" if shape else element


def fit(parts, shape):
    return all(size % part == 0 for part, size in zip(parts, shape, strict=True))


class Kernel:
    """Loads a tile, takes it through `steps`, and stores it. `given` is the share of ops that state a layout.

    With `subgroups`, the layouts are for that many. With a `target`, the output must keep the hardware's limits.
    """

    def __init__(self, rng, steps, subgroups=0, target=False):
        self.rng, self.subgroups, self.target = rng, subgroups, target
        self.lanes = rng.choice([16] * 6 + [32] if target else [8, 16, 16, 32])
        self.given = rng.choice([0.2, 0.7, 1])
        self.spare_subgroups = subgroups and rng.choice([0, 0, 1])
        self.arguments, self.lines = [], []
        self.value, self.shape = self.source(self.random_shape(rng.randint(1, 3)))
        for step in steps:
            step(self)
        self.sink()

    def text(self):
        threads = (self.subgroups + self.spare_subgroups) * self.lanes
        known = f", known_block_size = array<i32: {threads}, 1, 1>" if self.subgroups else ""
        header = (
            f"gpu.func @k({', '.join(self.arguments)}) kernel attributes {{intel_reqd_sub_group_size ="
            f" {self.lanes} : i32{known}}}"
        )
        module = 'gpu.module @m [#xevm.target<chip = "pvc">] {' if self.target else "gpu.module @m {"
        return "\n".join([module, header + " {", *self.lines, "gpu.return", "}", "}", ""])

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def buffer(self, shape, element="i32"):
        type = vector(shape, element).replace("vector", "memref")
        self.arguments.append(f"%m{len(self.arguments)}: {type}")
        return f"%m{len(self.arguments) - 1}", type

    def random_shape(self, rank):
        shape = [1] * rank
        for _ in range(self.lanes.bit_length() - 1 + self.rng.randint(0, 2)):
            shape[self.rng.randrange(rank)] *= 2
        if self.subgroups or self.target:
            shape[-1] *= self.rng.choice([1, 2, 4])
        return shape

    def workgroup_layout(self, shape, plain):
        """Subgroups get one run or several along a dimension, or share the runs that there are."""
        rng, counts = self.rng, [1] * len(shape)
        while prod(counts) < self.subgroups:
            counts[rng.randrange(len(shape))] *= 2
        runs = [max(1, size // (count * rng.choice([1, 1, 2]))) for size, count in zip(shape, counts, strict=True)]
        runs = [size if rng.random() < 0.15 else run for size, run in zip(shape, runs, strict=True)]
        shares = list(map(floordiv, shape, counts)) if fit(counts, shape) else shape
        if plain and not ((fit(counts, shape) or fit(shape, counts)) and (fit(runs, shares) or fit(shares, runs))):
            # In a type, subgroups may share only along all dimensions at once.
            return self.workgroup_layout(shape, plain)
        order = f", order = {rng.sample(range(len(shape)), len(shape))}" if rng.random() < 0.4 else ""
        inst = f", inst_data = {[max(1, run // rng.choice([1, 2])) for run in runs]}" if rng.random() < 0.3 else ""
        return f"#xegpu.layout<sg_layout = {counts}, sg_data = {runs}{inst}{order}>"

    def layout(self, shape, plain=False):
        """Lanes that the shape has no room for, and sometimes others, go to a dimension that is sliced away."""
        if self.subgroups:
            return self.workgroup_layout(shape, plain)
        rng, rank = self.rng, len(shape)
        counts = [1] * (rank + 1)
        while prod(counts) < self.lanes:
            roomy = [dim for dim in range(rank) if shape[dim] % (2 * counts[dim]) == 0]
            counts[rng.choice(roomy) if roomy and (plain or rng.random() < 0.9) else rank] *= 2
        runs = [
            rng.choice([1, 2]) if size % (2 * count) == 0 else 1 for size, count in zip(shape, counts, strict=False)
        ]
        total = rank + (counts[rank] > 1)
        order = f", order = {rng.sample(range(total), total)}" if rng.random() < 0.4 else ""
        text = f"#xegpu.layout<lane_layout = {counts[:total]}, lane_data = {[*runs, 1][:total]}{order}>"
        return text if total == rank else f"#xegpu.slice<{text}, dims = [{rank}]>"

    def stated(self, shape):
        """An attribute dictionary, which is never empty."""
        is_given = shape and self.rng.random() < self.given
        return f"{{layout_result_0 = {self.layout(shape)}}}" if is_given else "{inferred}"

    def table(self, shape, numbers, element="i32"):
        def nested(dims):
            return f"[{', '.join(nested(dims[1:]) for _ in range(dims[0]))}]" if dims else str(next(numbers))

        literal = f"dense<{nested(shape)}>" if shape else nested(shape)
        return self.emit(f"arith.constant {self.stated(shape)} {literal} : {vector(shape, element)}")

    def constant(self, shape):
        return self.table(shape, iter(lambda: self.rng.randint(-9, 9), None))

    def block(self, shape, element="i32", memory=None):
        """A descriptor, and offsets that may put a part of the block outside its memref."""
        memory, type = memory or self.buffer(shape, element)
        is_given = self.subgroups or self.rng.random() < self.given
        layout = f", {self.layout(shape, plain=True)}" if is_given else ""
        described = f"!xegpu.tensor_desc<{vector(shape, element)[7:-1]}{layout}>"
        offsets = [self.rng.choice([0, 0, 0, 1, 2, -2]) if size > 2 else 0 for size in shape]
        descriptor = self.emit(f"xegpu.create_nd_tdesc {memory} : {type} -> {described}")
        if self.rng.random() < 0.2:
            descriptor = self.emit(f"xegpu.update_nd_offset {descriptor}, {offsets} : {described}")
        return f"{descriptor}{offsets}", described

    def scattered(self, shape):
        memory, type = self.buffer([prod(shape)])
        offsets = self.table(shape, iter(self.rng.sample(range(prod(shape)), prod(shape))), "index")
        mask = self.emit(f"arith.constant {self.stated(shape)} dense<true> : {vector(shape, 'i1')}")
        return (
            f"{memory}[{offsets}], {mask} <{{layout = {self.layout(shape)}}}>",
            f"{type}, {vector(shape, 'index')}, {vector(shape, 'i1')}",
        )

    def takes_block(self, shape):
        return len(shape) <= 2 and prod(shape) % self.lanes == 0 and self.rng.random() < 0.8

    def source(self, shape):
        op, (address, types) = (
            ("load_nd", self.block(shape)) if self.takes_block(shape) else ("load", self.scattered(shape))
        )
        return self.emit(f"xegpu.{op} {address} : {types} -> {vector(shape)}"), shape

    def sink(self):
        shape = self.shape
        op, (address, types) = (
            ("store_nd", self.block(shape)) if self.takes_block(shape) else ("store", self.scattered(shape))
        )
        self.lines.append(f"xegpu.{op} {self.value}, {address} : {vector(shape)}, {types}")

    def become(self, text, shape):
        self.value, self.shape = self.emit(text), shape
        if not shape:
            self.become(
                f"vector.broadcast {self.value} {self.stated([self.lanes])} : i32 to {vector([self.lanes])}",
                [self.lanes],
            )

    def reduce(self):
        rng, shape = self.rng, self.shape
        dims = sorted(rng.sample(range(len(shape)), rng.randint(1, len(shape))))
        kept = [size for dim, size in enumerate(shape) if dim not in dims]
        acc = self.constant(kept)
        if rng.random() < 0.6:
            kind = rng.choice(INTEGER_KINDS)
            return self.become(
                f"vector.multi_reduction <{kind}>, {self.value}, {acc} {self.stated(kept)} {dims} :"
                f" {vector(shape)} to {vector(kept)}",
                kept,
            )
        small = self.emit(f"arith.trunci {self.value} {self.stated(shape)} : {vector(shape)} to {vector(shape, 'i8')}")
        source = self.emit(f"arith.sitofp {small} : {vector(shape, 'i8')} to {vector(shape, 'f32')}")
        acc = self.emit(f"arith.sitofp {acc} : {vector(kept)} to {vector(kept, 'f32')}")
        total = self.emit(
            f"vector.multi_reduction <{rng.choice(FLOAT_KINDS)}>, {source}, {acc} {dims} :"
            f" {vector(shape, 'f32')} to {vector(kept, 'f32')}"
        )
        return self.become(f"arith.fptosi {total} {self.stated(kept)} : {vector(kept, 'f32')} to {vector(kept)}", kept)

    def transpose(self):
        order = self.rng.sample(range(len(self.shape)), len(self.shape))
        shape = [self.shape[dim] for dim in order]
        self.become(
            f"vector.transpose {self.value}, {order} {self.stated(shape)} : {vector(self.shape)} to {vector(shape)}",
            shape,
        )

    def broadcast(self):
        at = self.rng.randint(0, len(self.shape))
        thin, wide = ([*self.shape[:at], size, *self.shape[at:]] for size in (1, 2))
        cast = self.emit(f"vector.shape_cast {self.value} : {vector(self.shape)} to {vector(thin)}")
        self.become(f"vector.broadcast {cast} {self.stated(wide)} : {vector(thin)} to {vector(wide)}", wide)

    def mask(self):
        shape, other = self.shape, self.source(self.shape)[0]
        bounds = [self.emit(f"arith.constant {self.rng.randint(size // 2, size + 1)} : index") for size in shape]
        mask = self.emit(f"vector.create_mask {', '.join(bounds)} {self.stated(shape)} : {vector(shape, 'i1')}")
        self.become(
            f"arith.select {mask}, {self.value}, {other} {self.stated(shape)} : {vector(shape, 'i1')}, {vector(shape)}",
            shape,
        )

    def window(self):
        rng, shape = self.rng, self.shape
        sizes = [max(1, size // rng.choice([1, 2, 4])) for size in shape]
        taken, put = (
            [rng.choice([0, size - part, rng.randint(0, size - part)]) for size, part in zip(shape, sizes, strict=True)]
            for _ in range(2)
        )
        ones = [1] * len(shape)
        part = self.emit(
            f"vector.extract_strided_slice {self.value} {{offsets = {taken}, sizes = {sizes}, strides = {ones},"
            f" {self.stated(sizes)[1:]} : {vector(shape)} to {vector(sizes)}"
        )
        self.become(
            f"vector.insert_strided_slice {part}, {self.constant(shape)} {{offsets = {put}, strides = {ones},"
            f" {self.stated(shape)[1:]} : {vector(sizes)} into {vector(shape)}",
            shape,
        )

    def position(self, count):
        indices = [self.rng.randrange(size) for size in self.shape[:count]]
        return ", ".join(
            self.emit(f"arith.constant {at} : index") if self.rng.random() < 0.5 else str(at) for at in indices
        )

    def element(self):
        count, shape = self.rng.randint(1, len(self.shape)), self.shape
        rest = shape[count:]
        part = self.emit(
            f"vector.extract {self.value}[{self.position(count)}] {self.stated(rest)} : {vector(rest)} from"
            f" {vector(shape)}"
        )
        self.become(
            f"vector.insert {part}, {self.value}[{self.position(count)}] {self.stated(shape)} : {vector(rest)}"
            f" into {vector(shape)}",
            shape,
        )

    def bitcast(self):
        shape = self.shape
        split = [*shape[:-1], shape[-1] * 2]
        halves = self.emit(
            f"vector.bitcast {self.value} {self.stated(split)} : {vector(shape)} to {vector(split, 'i16')}"
        )
        squares = self.emit(f"arith.muli {halves}, {halves} : {vector(split, 'i16')}")
        self.become(f"vector.bitcast {squares} {self.stated(shape)} : {vector(split, 'i16')} to {vector(shape)}", shape)

    def loop(self):
        shape, type, other = self.shape, vector(self.shape), self.constant(self.shape)
        low, high, step = (self.emit(f"arith.constant {bound} : index") for bound in (0, 3, 1))
        name = f"%loop{len(self.lines)}"
        self.lines.append(
            f"{name}:2 = scf.for %i = {low} to {high} step {step} iter_args(%a = {self.value}, %b = {other}) ->"
            f" ({type}, {type}) {{"
        )
        difference = self.emit(f"arith.subi %a, %b {self.stated(shape)} : {type}")
        self.lines += [f"scf.yield %b, {difference} : {type}, {type}", f"}} {self.stated(shape)}"]
        self.value = f"{name}#{self.rng.randrange(2)}"

    def moving_block(self):
        """Adds up blocks, in a loop that carries their descriptor."""
        shape, type = self.shape, vector(self.shape)
        if len(shape) > 2 or prod(shape) % self.lanes:
            return
        address, described = self.block(shape)
        zero, one, two = (self.emit(f"arith.constant {number} : index") for number in (0, 1, 2))
        name, carried = f"%loop{len(self.lines)}", f"%sum = {self.value}, %block = {address.split('[')[0]}"
        self.lines.append(
            f"{name}:2 = scf.for %i = {zero} to {two} step {one} iter_args({carried}) -> ({type}, {described}) {{"
        )
        loaded = self.emit(f"xegpu.load_nd %block : {described} -> {type}")
        total = self.emit(f"arith.addi %sum, {loaded} {self.stated(shape)} : {type}")
        moved = self.emit(f"xegpu.update_nd_offset %block, {[2] * len(shape)} : {described}")
        self.lines += [f"scf.yield {total}, {moved} : {type}, {described}", "}"]
        self.value = f"{name}#0"

    def regroup(self):
        shape = [1] * self.rng.randint(1, 3)
        while prod(shape) < prod(self.shape):
            shape[self.rng.randrange(len(shape))] *= 2
        self.become(f"vector.shape_cast {self.value} : {vector(self.shape)} to {vector(shape)}", shape)

    def shuffle(self):
        shape, other = self.shape, self.constant(self.shape)
        rows = [self.rng.randrange(2 * shape[0]) for _ in range(shape[0])]
        self.become(
            f"vector.shuffle {self.value}, {other} {rows} {self.stated(shape)} : {vector(shape)}, {vector(shape)}",
            shape,
        )

    def through_memory(self):
        """What one layout has stored, another loads, and may transpose."""
        shape, element = self.shape, self.rng.choice(["i8", "i16", "i32"])
        if len(shape) > 2 or prod(shape) % self.lanes:
            return
        memory, type, value = self.buffer(shape, element), vector(shape, element), self.value
        if element != "i32":
            value = self.emit(f"arith.trunci {value} : {vector(shape)} to {type}")
        address, described = self.block(shape, element, memory)
        self.lines.append(f"xegpu.store_nd {value}, {address} : {type}, {described}")
        address, described = self.block(shape, element, memory)
        form = ""
        if len(shape) == 2 and self.rng.random() < 0.5:
            form, self.shape, type = TRANSPOSED, shape[::-1], vector(shape[::-1], element)
        self.value = self.emit(f"xegpu.load_nd {address} {form} : {described} -> {type}")
        if element != "i32":
            self.value = self.emit(f"arith.extsi {self.value} : {type} to {vector(self.shape)}")

    def transposed_block(self):
        """Stores the tile so far, and goes on with one that is large enough for the hardware to transpose."""
        self.sink()
        element, shape = self.rng.choice(["i8", "i16", "i32"]), [self.rng.choice([16, 32]), 32]
        address, described = self.block(shape, element)
        type = vector(shape[::-1], element)
        self.become(f"xegpu.load_nd {address} {TRANSPOSED} : {described} -> {type}", shape[::-1])
        if element != "i32":
            self.value = self.emit(f"arith.extsi {self.value} : {type} to {vector(self.shape)}")

    def product(self):
        """Stores the tile so far, and goes on with a product whose B is plain, packed or transposed."""
        if self.lanes != 16:
            return
        self.sink()
        rng = self.rng
        rows, columns, depth = rng.choice([1, 4, 8, 16]), rng.choice([16, 32]), rng.choice([32, 64])
        address, described = self.block([rows, depth], "i8")
        lhs = self.emit(f"xegpu.load_nd {address} : {described} -> {vector([rows, depth], 'i8')}")
        form, shape = rng.choice(["", "<{packed}>", TRANSPOSED]), [depth, columns]
        address, described = self.block(shape[::-1] if "transpose" in form else shape, "i8")
        type = vector([depth // 4, columns, 4] if "packed" in form else shape, "i8")
        rhs = self.emit(f"xegpu.load_nd {address} {form} : {described} -> {type}")
        shape = [rows, columns]
        self.become(f"xegpu.dpas {lhs}, {rhs} : {vector([rows, depth], 'i8')}, {type} -> {vector(shape)}", shape)


STEPS = [
    Kernel.reduce,
    Kernel.transpose,
    Kernel.broadcast,
    Kernel.mask,
    Kernel.window,
    Kernel.element,
    Kernel.bitcast,
    Kernel.loop,
    Kernel.moving_block,
    Kernel.regroup,
    Kernel.shuffle,
    Kernel.through_memory,
    Kernel.transposed_block,
    Kernel.product,
]


TALL = [1, 2, 4, 8, 16, 32]
BLOCKS = {
    **{("store", bits, 16): [1, 2, 4, 8] for bits in (8, 16, 32)},
    ("load", 8, 32): TALL,
    ("load", 16, 16): TALL,
    ("load", 32, 16): TALL,
    ("packed", 8, 16): [32],
    ("packed", 16, 16): [16, 32],
    ("transpose", 32, 8): [16, 32],
}
"""By kind, bits and width, the heights of the 2-D blocks of Xe2. The pass's own table is not trusted here."""


def check_limits(text):
    assert not re.search("update_nd_offset|multi_reduction", text)
    for line in text.splitlines():
        if block := re.search(r"xegpu\.(load|store)_nd.*tensor_desc<(\d+)x(\d+)x[a-z]+(\d+)", line):
            kind = next((word for word in ("packed", "transpose") if word in line), block[1])
            assert int(block[2]) in BLOCKS.get((kind, int(block[4]), int(block[3])), ()), line
        if re.search(r"xegpu\.(load|store) ", line):
            assert re.search(r"\bindex|vector<1xindex>", line), line
    if shutil.which("mlir-opt"):
        lower = "--gpu-lower-to-xevm-pipeline=xegpu-op-level=lane binary-format=llvm"
        done = subprocess.run(["mlir-opt", "--split-input-file", lower], input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[:2000]


def check(kernels, passes):
    command = [sys.executable, "-m", "pyopt", "--split-input-file", "--verify-numerics=strict", *passes]
    done = subprocess.run(
        command, input="// -----\n".join(kernel.text() for kernel in kernels), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert all("a 2-D block needs" in warning for warning in re.findall("warning: .*", done.stderr)), done.stderr
    assert done.stdout.count("gpu.func") == len(kernels)
    assert "#xegpu.layout" not in done.stdout
    if kernels[0].target:
        check_limits(done.stdout)


def seeds():
    """PYOPT_TEST_ROUNDS=50 makes a longer search."""
    return range(int(os.environ.get("PYOPT_TEST_ROUNDS", 1)))


@pytest.mark.parametrize("seed", seeds())
def test_reductions(seed):
    rng = random.Random(seed)
    check([Kernel(rng, [Kernel.reduce]) for _ in range(3 * KERNELS)], ["--xegpu-distribute"])


@pytest.mark.parametrize("seed", seeds())
@pytest.mark.parametrize("first", [[], ["--xegpu-propagate-layout"]], ids=["alone", "after propagation"])
def test_chains_of_ops(first, seed):
    rng = random.Random(2 * seed + len(first))
    check([Kernel(rng, rng.sample(STEPS, 3)) for _ in range(KERNELS)], [*first, "--xegpu-distribute"])


@pytest.mark.parametrize("seed", seeds())
def test_within_the_limits_of_a_target(seed):
    rng = random.Random(seed)
    check([Kernel(rng, rng.sample(STEPS, 2), target=True) for _ in range(KERNELS)], ["--xegpu-distribute"])


@pytest.mark.parametrize("seed", seeds())
@pytest.mark.parametrize("target", [False, True], ids=["no target", "target"])
def test_workgroups(target, seed):
    rng = random.Random(2 * seed + target)
    kernels = [Kernel(rng, rng.sample(STEPS, 2), rng.choice([2, 4, 8]), target) for _ in range(KERNELS)]
    check(kernels, ["--xegpu-wg-to-sg-distribute", *["--xegpu-blocking"] * target, "--xegpu-distribute"])
