"""Random programs that reuse, slice, update and carry a few tensors compute the same on buffers, and free them all."""

import os
import random

import numpy as np
import pytest

import pyopt
from pyopt.interp import Frame

SEEDS = range(*map(int, os.environ.get("BUFFERIZE_SEEDS", "0 60").split()))
RUNS = [(False, False, 3), (False, True, 0), (True, False, 2), (True, True, 3)]
WHOLE, HALF = "tensor<4xi32>", "tensor<2xi32>"
PAIR = f"{WHOLE}, {WHOLE}"
IDENTITY, REVERSED = "affine_map<(d) -> (d)>", "affine_map<(d) -> (3 - d)>"


class Writer:
    """`pool` has the visible tensors of each type. Old ones stay in use, which is what makes conflicts."""

    def __init__(self, rng, callees):
        self.rng, self.callees, self.lines, self.count = rng, callees, [], 0
        self.pool, self.indices = {WHOLE: ["%a", "%b"], HALF: []}, ["%c0", "%c1", "%c2"]

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text, type=None):
        self.lines.append(f"{(name := self.name())} = {text}")
        self.pool.get(type, []).append(name)
        return name

    def pick(self, type=WHOLE):
        if not self.pool[type]:
            self.slice()
        return self.rng.choice(self.pool[type][-self.rng.choice([1, 2, 4, 50]) :])

    def number(self):
        return self.emit(f"arith.constant {self.rng.randrange(1, 99)} : i32")

    def slice(self, whole=None, at=None):
        whole, at = whole or self.pick(), at or self.rng.choice(self.indices)
        return self.emit(f"tensor.extract_slice {whole}[{at}] [2] [1] : {WHOLE} to {HALF}", HALF)

    def insert_slice(self, part=None, whole=None, at=None):
        part, whole, at = part or self.pick(HALF), whole or self.pick(), at or self.rng.choice(self.indices)
        return self.emit(f"tensor.insert_slice {part} into {whole}[{at}] [2] [1] : {HALF} into {WHOLE}", WHOLE)

    def update(self, type=None, dest=None):
        type = type or self.rng.choice([WHOLE, WHOLE, HALF])
        dest, kind = dest or self.pick(type), self.rng.randrange(5)
        if kind == 0:
            return self.emit(f"linalg.fill ins({self.number()} : i32) outs({dest} : {type}) -> {type}", type)
        if kind == 1:
            element = self.emit(f"tensor.extract {self.pick()}[{self.rng.choice(self.indices)}] : {WHOLE}")
            return self.emit(f"tensor.insert {element} into {dest}[%c1] : {type}", type)
        if kind == 2:
            read = f"vector.transfer_read {self.pick()}[{self.rng.choice(self.indices)}], {self.number()}"
            vector = self.emit(f"{read} : {WHOLE}, vector<2xi32>")
            write = f"vector.transfer_write {vector}, {dest}[%c0] : vector<2xi32>, {type}"
            masked = f"vector.mask %mask {{ {write} }} : vector<2xi1> -> {type}"
            return self.emit(self.rng.choice([write, masked]), type)
        map = REVERSED if type == WHOLE and self.rng.random() < 0.3 else IDENTITY
        other = self.rng.choice(["%out", self.number()])
        return self.emit(
            f'linalg.generic {{indexing_maps = [{map}, {IDENTITY}], iterator_types = ["parallel"]}}'
            f" ins({self.pick(type)} : {type}) outs({dest} : {type}) {{\n^bb0(%in: i32, %out: i32):\n"
            f"%sum = arith.subi %in, {other} : i32\nlinalg.yield %sum : i32\n}} -> {type}",
            type,
        )

    def tile(self, whole=None):
        whole, at = whole or self.pick(), self.rng.choice(self.indices)
        part = self.update(HALF, self.slice(whole, at))
        self.steps(self.rng.choice([0, 0, 1]), 0)
        return self.insert_slice(part, whole, at)

    def fresh(self):
        if self.rng.random() < 0.3:
            return self.emit(f"arith.constant dense<[1, 2, 3, {self.count}]> : {WHOLE}", WHOLE)
        type = self.rng.choice([WHOLE, HALF])
        empty = self.emit(f"tensor.empty() : {type}")
        for _ in range(self.rng.randint(1, 2)):
            self.emit(f"linalg.copy ins({self.pick(type)} : {type}) outs({empty} : {type}) -> {type}", type)
        return None

    def reshape(self):
        square = "tensor<2x2xi32>"
        value = self.emit(f"tensor.expand_shape {self.pick()} [[0, 1]] output_shape [2, 2] : {WHOLE} into {square}")
        if self.rng.random() < 0.5:
            value = self.emit(f"tensor.insert {self.number()} into {value}[%c1, %c0] : {square}")
        self.emit(f"tensor.collapse_shape {value} [[0, 1]] : {square} into {WHOLE}", WHOLE)

    def select(self):
        self.emit(f"arith.select {self.rng.choice(['%p', '%q'])}, {self.pick()}, {self.pick()} : {WHOLE}", WHOLE)

    def results(self, text):
        name = self.name()
        self.lines.append(f"{name}:2 = {text}")
        return [f"{name}#0", f"{name}#1"]

    def call(self):
        if self.callees:
            text = f"func.call @{self.rng.choice(self.callees)}({self.pick()}, {self.pick()}, %q, %p, %n)"
            self.pool[WHOLE] += self.results(f"{text} : ({PAIR}, i1, i1, index) -> ({PAIR})")

    def block(self, depth, arguments=(), index=None):
        """Return two tensors to yield."""
        outer = {type: list(values) for type, values in self.pool.items()}, list(self.indices)
        self.pool[WHOLE] += arguments
        self.indices += [index] if index else []
        self.steps(self.rng.randint(0, 3), depth - 1)
        own = arguments or (None, None)
        choices = [
            self.tile,
            lambda each: self.update(WHOLE, each),
            lambda each: each or self.pick(),
            lambda _: self.pick(),
        ]
        yielded = [self.rng.choice(choices)(each) for each in own]
        self.pool, self.indices = outer
        return f"{', '.join(yielded)} : {PAIR}"

    def loop(self, depth):
        index, first, second = self.name(), self.name(), self.name()
        header = f"iter_args({first} = {self.pick()}, {second} = {self.pick()}) -> ({PAIR})"
        results = self.results(f"scf.for {index} = %c0 to {self.rng.choice(['%n', '%c2'])} step %c1 {header} {{")
        self.lines.append(f"scf.yield {self.block(depth, [first, second], index)}\n}}")
        self.pool[WHOLE] += results

    def conditional(self, depth):
        results = self.results(f"scf.if {self.rng.choice(['%p', '%q'])} -> ({PAIR}) {{")
        self.lines.append(f"scf.yield {self.block(depth)}\n}} else {{")
        self.lines.append(f"scf.yield {self.block(depth)}\n}}")
        self.pool[WHOLE] += results

    def while_loop(self, depth):
        name, index, first, second, later, third, fourth = (self.name() for _ in range(7))
        types = f"{PAIR}, index"
        inits = f"{first} = {self.pick()}, {second} = {self.pick()}, {index} = %c0"
        self.lines.append(f"{name}:3 = scf.while ({inits}) : ({types}) -> ({types}) {{")
        passed = self.block(depth, [first, second]).replace(" :", f", {index} :")
        self.lines.append(f"scf.condition({self.emit(f'arith.cmpi ult, {index}, %n : index')}) {passed}, index")
        self.lines.append(f"}} do {{\n^bb0({third}: {WHOLE}, {fourth}: {WHOLE}, {later}: index):")
        following = self.emit(f"arith.addi {later}, %c1 : index")
        yielded = self.block(depth, [third, fourth]).replace(" :", f", {following} :")
        self.lines.append(f"scf.yield {yielded}, index\n}}")
        self.pool[WHOLE] += [f"{name}#0", f"{name}#1"]

    def forall(self, depth):
        name, index, shared = self.name(), self.name(), self.name()
        outs = f"shared_outs({shared} = {self.pick()}) -> {WHOLE}"
        self.lines.append(f"{name} = scf.forall ({index}) = (0) to (4) step (2) {outs} {{")
        outer = {type: list(values) for type, values in self.pool.items()}
        self.slice(shared, index)
        self.steps(self.rng.randint(1, 3), depth - 1)
        update = f"tensor.parallel_insert_slice {self.pick(HALF)} into {shared}[{index}] [2] [1] : {HALF} into {WHOLE}"
        self.lines.append(f"scf.forall.in_parallel {{ {update} }}\n}}")
        self.pool = outer | {WHOLE: [*outer[WHOLE], name]}

    def branches(self, depth):
        """Blocks with a side path, and maybe a loop."""
        index, first, second, third, fourth = (self.name() for _ in range(5))
        outer = {type: list(values) for type, values in self.pool.items()}
        results = self.results(f"scf.execute_region -> ({PAIR}) {{")
        self.steps(1, 0)
        self.lines.append(f"cf.br ^head(%c0, {self.block(depth).replace(':', ': index,')})")
        self.lines.append(f"^head({index}: index, {first}: {WHOLE}, {second}: {WHOLE}):")
        self.pool[WHOLE] += [first, second]
        self.steps(1, 0)
        following = self.emit(f"arith.addi {index}, %c1 : index")
        condition = self.emit(f"arith.cmpi ult, {index}, %n : index")
        self.lines.append(f"cf.cond_br {condition}, ^body, ^end({self.block(depth)})\n^body:")
        again, leave = self.block(depth).replace(":", ": index,"), self.block(depth)
        back = f"^head({following}, {again})" if self.rng.random() < 0.5 else f"^end({again.replace(' index,', '')})"
        self.lines.append(f"cf.cond_br %p, {back}, ^end({leave})")
        self.lines.append(f"^end({third}: {WHOLE}, {fourth}: {WHOLE}):")
        self.lines.append(f"scf.yield {self.block(depth, [third, fourth])}\n}}")
        self.pool = outer | {WHOLE: outer[WHOLE] + results}

    def steps(self, count, depth):
        plain = [self.update] * 4 + [self.tile, self.slice, self.insert_slice, self.fresh]
        plain += [self.reshape, self.select, self.call]
        nested = [self.loop] * 3 + [self.conditional, self.conditional, self.forall, self.while_loop, self.branches]
        for _ in range(count):
            self.rng.choice(nested)(depth) if depth > 0 and self.rng.random() < 0.35 else self.rng.choice(plain)()

    def function(self, name, depth):
        self.steps(self.rng.randint(1, 6), depth)
        returned = f"{self.pick()}, {self.pick()}"
        return "\n".join(
            [
                f"func.func {name}(%a: {WHOLE}, %b: {WHOLE}, %p: i1, %q: i1, %n: index) -> ({PAIR}) {{",
                *(f"%c{number} = arith.constant {number} : index" for number in range(3)),
                "%mask = vector.constant_mask [1] : vector<2xi1>",
                *self.lines,
                f"return {returned} : {PAIR}\n}}\n",
            ]
        )


def random_program(rng):
    helper = Writer(rng, []).function("private @helper", 1)
    return helper + Writer(rng, ["helper"]).function("@main", 2)


def random_pipeline(rng):
    def some(*choices):
        return [choice for choice in choices if rng.random() < 0.5]

    layout = rng.choice(["identity", "infer", "fully-dynamic"])
    options = some("allow-return-allocs-from-loops", "read-only-arguments") + ["copy-before-write"] * (
        rng.random() < 0.1
    )
    options += ["bufferize-function-boundaries", f"function-boundary-type-conversion={layout}-layout-map"]
    before = some("cse", "eliminate-empty-tensors", "empty-tensor-to-alloc-tensor")
    after = some("drop-equivalent-buffer-results", "canonicalize", "buffer-loop-hoisting")
    after += [each for each in ("buffer-results-to-out-params", "promote-buffers-to-stack") if rng.random() < 0.2]
    return ",".join([*before, f"one-shot-bufferize{{{' '.join(options)}}}", *after, "buffer-deallocation-pipeline"])


def results_of(module):
    return [
        [result.tolist() for result in module.call("main", np.int32([1, 20, 300, 4000]), np.int32([5, 6, 7, 8]), *run)]
        for run in RUNS
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_buffers_hold_what_the_tensors_did(seed, monkeypatch):
    rng = random.Random(seed)
    text, pipeline = random_program(rng), random_pipeline(rng)
    module = pyopt.parse(text)
    expected = results_of(module)
    module.apply(pipeline)
    assert "tensor<" not in str(module).split("func.func", 1)[1], f"{pipeline}\n{text}"
    assert results_of(module) == expected, f"{pipeline}\n{text}"
    allocated, allocate = [], Frame.allocate

    def record(frame, *given):
        buffer = allocate(frame, *given)
        allocated.extend([buffer] if frame.values else [])  # and not the arguments
        return buffer

    monkeypatch.setattr(Frame, "allocate", record)
    for run in RUNS if "promote" not in pipeline else ():
        allocated.clear()
        arguments = np.int32([1, 2, 3, 4]), np.int32([5, 6, 7, 8])
        module.call("main", *arguments, *run)
        alive = [each for each in allocated if not (each.buffer.is_freed or each.buffer.is_constant)]
        assert len(alive) == 2, f"more than the results is left after {pipeline}\n{text}"
        assert "read-only" not in pipeline or np.concatenate(arguments).tolist() == [*range(1, 9)]
