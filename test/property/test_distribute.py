"""Random kernels compute the same at subgroup level and at lane level.

Sizes are powers of two and layouts are drawn to fit them, so every kernel must be distributed. Values are small
whole numbers, which keeps float sums exact in any order.
"""

import os
import random
import subprocess
import sys
from math import prod

import pytest

KERNELS = 12
INTEGER_KINDS = ["add", "mul", "and", "or", "xor", "minsi", "maxsi", "minui", "maxui"]
FLOAT_KINDS = ["add", "minimumf", "maximumf", "minnumf", "maxnumf"]


def vector(shape, element="i32"):
    return f"vector<{''.join(f'{size}x' for size in shape)}{element}>" if shape else element


class Kernel:
    """Loads a tile, takes it through `steps`, and stores it. `given` is the share of ops that state a layout."""

    def __init__(self, rng, steps):
        self.rng = rng
        self.lanes = rng.choice([8, 16, 16, 32])
        self.given = rng.choice([0.2, 0.7, 1])
        self.arguments, self.lines = [], []
        self.value, self.shape = self.source(self.random_shape(rng.randint(1, 3)))
        for step in steps:
            step(self)
        self.sink()

    def text(self):
        header = (
            f"gpu.func @k({', '.join(self.arguments)}) kernel attributes {{intel_reqd_sub_group_size ="
            f" {self.lanes} : i32}}"
        )
        return "\n".join(["gpu.module @m {", header + " {", *self.lines, "gpu.return", "}", "}", ""])

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def buffer(self, shape):
        type = vector(shape).replace("vector", "memref")
        self.arguments.append(f"%m{len(self.arguments)}: {type}")
        return f"%m{len(self.arguments) - 1}", type

    def random_shape(self, rank):
        shape = [1] * rank
        for _ in range(self.lanes.bit_length() - 1 + self.rng.randint(0, 2)):
            shape[self.rng.randrange(rank)] *= 2
        return shape

    def layout(self, shape, plain=False):
        """Lanes that the shape has no room for, and sometimes others, go to a dimension that is sliced away."""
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

    def block(self, shape):
        """A descriptor, and offsets that may put a part of the block outside its memref."""
        memory, type = self.buffer(shape)
        is_given = self.rng.random() < self.given
        layout = f", {self.layout(shape, plain=True)}" if is_given else ""
        described = f"!xegpu.tensor_desc<{vector(shape)[7:-1]}{layout}>"
        offsets = [self.rng.choice([0, 0, 0, 1]) if size > 2 else 0 for size in shape]
        return f"{self.emit(f'xegpu.create_nd_tdesc {memory} : {type} -> {described}')}{offsets}", described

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


STEPS = [
    Kernel.reduce,
    Kernel.transpose,
    Kernel.broadcast,
    Kernel.mask,
    Kernel.window,
    Kernel.element,
    Kernel.bitcast,
    Kernel.loop,
]


def check(kernels, passes):
    command = [sys.executable, "-m", "pyopt", "--split-input-file", "--verify-numerics=strict", *passes]
    done = subprocess.run(
        command, input="// -----\n".join(kernel.text() for kernel in kernels), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr
    assert done.stdout.count("gpu.func") == len(kernels)
    assert "#xegpu.layout" not in done.stdout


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
