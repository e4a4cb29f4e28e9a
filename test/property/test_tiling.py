"""Random graphs of structured ops, tiled with random options, compute exactly what they did before.

The elements are integers, so that no reordering can hide behind rounding.
"""

import random

import numpy as np
import pytest

import pyopt

EXTENTS = [1, 2, 3, 4, 4, 6, 6, 7]
COMBINERS = ["addi", "muli", "maxsi", "minsi", "minui", "andi", "xori"]


class Program:
    """One function, grown backwards from its results. A value is (name, type, the shape that it has when run)."""

    def __init__(self, rng):
        self.rng = rng
        self.dynamic = rng.choice([0, 0, 0.3, 1])
        self.arguments, self.values, self.lines = [], [], []
        results = [self.computed(self.shape(rng.choice([1, 2, 2, 2, 3])), depth=3)]
        if rng.random() < 0.3:
            results.append(rng.choice(self.values))
        arguments = ", ".join(f"{name}: {type}" for name, type, _ in self.arguments)
        self.text = "\n".join(
            [
                f"func.func @main({arguments}) -> ({', '.join(value[1] for value in results)}) {{",
                "%seven = arith.constant 7 : i32",
                *self.lines,
                f"return {self.listed(results)}",
                "}",
            ]
        )

    @staticmethod
    def listed(values):
        return f"{', '.join(value[0] for value in values)} : {', '.join(value[1] for value in values)}"

    def shape(self, rank):
        return tuple(self.rng.choice(EXTENTS) for _ in range(rank))

    def value(self, shape, depth):
        rng = self.rng
        known = [value for value in self.values if value[2] == shape]
        if known and rng.random() < 0.5:
            return rng.choice(known)
        if depth and rng.random() < 0.6:
            return self.computed(shape, depth - 1)
        sizes = "".join("?x" if rng.random() < self.dynamic else f"{size}x" for size in shape)
        self.arguments.append((f"%a{len(self.arguments)}", f"tensor<{sizes}i32>", shape))
        self.values.append(self.arguments[-1])
        return self.arguments[-1]

    def define(self, inits, text):
        names = [f"%v{len(self.values) + at}" for at in range(len(inits))]
        self.lines.append(f"{', '.join(names)} = {text} -> ({', '.join(init[1] for init in inits)})")
        self.values += [(name, *init[1:]) for name, init in zip(names, inits, strict=True)]
        return self.values[-1]

    def computed(self, shape, depth):
        kind = self.rng.choice(["fill", "elementwise", "elementwise", "product", "product", "reduce", "other"])
        if kind == "fill":
            init = self.value(shape, depth)
            return self.define([init], f"linalg.fill ins(%seven : i32) outs({self.listed([init])})")
        if kind == "product" and len(shape) == 2 and self.rng.random() < 0.5:
            k = self.rng.choice(EXTENTS)
            a, b, c = (self.value(each, depth) for each in ((shape[0], k), (k, shape[1]), shape))
            return self.define([c], f"linalg.matmul ins({self.listed([a, b])}) outs({self.listed([c])})")
        return self.generic(kind, shape, depth)

    def index(self, loop, extents, plain):
        """An expression that has the loop in it, and the size of a dimension that it can index."""
        rng, size, other = self.rng, extents[loop], self.rng.randrange(len(extents))
        if plain or rng.random() < 0.8:
            return f"d{loop}", size
        stride, shift = rng.choice([1, 2]), rng.choice([0, 0, 2])
        window = f"d{loop} * {stride} + d{other} + {shift}", (size - 1) * stride + extents[other] + shift
        return rng.choice(
            [window, window, window, ("0", 1), (f"d{loop} floordiv 2", size), (f"{size - 1} - d{loop}", size)]
        )

    def generic(self, kind, shape, depth):
        rng = self.rng
        extents = list(shape) + list(self.shape(0 if kind == "elementwise" else rng.choice([1, 1, 2])))
        loops = rng.sample(range(len(extents)), len(extents))
        parallel, reductions = loops[: len(shape)], loops[len(shape) :]
        extents = [extents[loops.index(loop)] for loop in range(len(loops))]
        if kind == "product":
            batch = parallel[2:][: rng.randrange(2)]
            used = [parallel[:1] + parallel[2:] + reductions, parallel[1:2] + batch + reductions]
        else:
            used = [loops] + [rng.sample(loops, rng.randint(0, len(loops)))] * (kind != "reduce")
        maps, inputs = [], []
        for position, own in enumerate(used):
            # Each reduction loop must stand alone somewhere, to give it an extent.
            alone = reductions if position == (kind == "product") else []
            indices = [self.index(loop, extents, loop in alone) for loop in rng.sample(own, len(own))]
            maps.append([expr for expr, _ in indices])
            inputs.append(self.value(tuple(size for _, size in indices), depth))
        inits = [self.value(shape, depth) for _ in range(1 + (kind == "other" and rng.random() < 0.4))]
        maps += [[f"d{loop}" for loop in parallel]] * len(inits)
        dims = ", ".join(f"d{loop}" for loop in range(len(loops)))
        written = ", ".join(f"affine_map<({dims}) -> ({', '.join(map)})>" for map in maps)
        iterators = ", ".join('"parallel"' if loop in parallel else '"reduction"' for loop in range(len(loops)))
        elements = ["%x", "%y"][: len(inputs)] + ["%o", "%p"][: len(inits)]
        body = self.body(kind, len(loops), len(inits))
        return self.define(
            inits,
            f"linalg.generic {{indexing_maps = [{written}], iterator_types = [{iterators}]}}"
            f" ins({self.listed(inputs)}) outs({self.listed(inits)}) {{\n"
            f"^bb0({', '.join(f'{name}: i32' for name in elements)}):\n{body}\n}}",
        )

    def body(self, kind, loop_count, output_count):
        rng = self.rng
        if kind == "product":
            lines = ["%t = arith.muli %x, %y : i32", "%r = arith.addi %o, %t : i32"]
        elif kind == "reduce":
            lines = [f"%r = arith.{rng.choice(COMBINERS)} %o, %x : i32"]
        else:
            lines = [
                f"%i = linalg.index {rng.randrange(loop_count)} : index"
                if loop_count
                else "%i = arith.constant 1 : index",
                "%n = arith.index_cast %i : index to i32",
                "%s = arith.subi %x, %y : i32",
                "%t = arith.xori %s, %n : i32",
                "%scaled = arith.muli %o, %seven : i32",
                f"%r = arith.addi {rng.choice(['%o', '%scaled'])}, %t : i32",
            ]
        if output_count == 1:
            return "\n".join([*lines, "linalg.yield %r : i32"])
        return "\n".join([*lines, "%q = arith.maxsi %p, %t : i32", "linalg.yield %r, %q : i32, i32"])


def flag(rng):
    return rng.choice(["true", "false"])


def tile(rng):
    sizes = ",".join(str(rng.choice([0, 1, 2, 3, 4, 5])) for _ in range(rng.randint(1, 5)))
    count = rng.randint(1, 4)
    order = ",".join(map(str, rng.sample(range(count), count)))
    return f"tile{{tile-sizes={sizes} interchange={order} fuse-producers={flag(rng)} use-for-all={flag(rng)}}}"


def tile_and_fuse(rng):
    sizes = rng.choice(["", "", *(f"tile-sizes={each}" for each in ("1", "2", "0,2", "0,1", "1,1", "2,2", "0,0,1"))])
    return f"tile-and-fuse{{tile-factor=1 max-depth={rng.choice([1, 5, 5])} use-for-all={flag(rng)} {sizes}}}"


PIPELINES = {
    "tile": tile,
    "tile-twice": lambda rng: f"{tile(rng)},{tile(rng)}",
    "tile-and-fuse": lambda rng: f"{tile_and_fuse(rng)},{tile_and_fuse(rng)}",
    "pad": lambda rng: f"{tile(rng)},{rng.choice(['', 'canonicalize,'])}pad-tiles",
}


def check(kind, seed):
    """Say whether the pipeline made what it is there to make."""
    rng = random.Random(f"{kind} {seed}")
    program, pipeline = Program(rng), PIPELINES[kind](rng)
    numbers = np.random.default_rng(seed)
    inputs = [numbers.integers(-9, 10, shape, dtype=np.int32) for _, _, shape in program.arguments]
    module = pyopt.parse(program.text)
    expected = module.call("main", *inputs)
    module.apply(pipeline)
    for found, wanted in zip(module.call("main", *inputs), expected, strict=True):
        np.testing.assert_array_equal(found, wanted, f"{pipeline} on\n{program.text}", strict=True)
    return ("tensor.pad" if kind == "pad" else "scf.for") in str(module)


@pytest.mark.parametrize(("kind", "count"), [("tile", 40), ("tile-twice", 10), ("tile-and-fuse", 40), ("pad", 30)])
def test_results_stay_the_same(kind, count):
    assert sum(check(kind, seed) for seed in range(count)) >= count // 4


def relayouts(rng):
    """A pad, a softmax, a pack, an elementwise op and an unpack in a row. Give the text and the input's shape."""
    shape = [rng.choice(EXTENTS) for _ in range(2)]
    low, high = ([rng.choice([0, 0, 1, 5]) for _ in shape] for _ in range(2))
    padded = list(map(sum, zip(shape, low, high, strict=True)))
    dims, order = rng.sample(range(2), rng.randint(1, 2)), rng.sample(range(2), 2)
    tiles = {dim: rng.randint(1, 4) for dim in dims}
    counts = [-(-padded[dim] // tiles.get(dim, 1)) for dim in order]
    is_dynamic = rng.random() < 0.4

    def tensor(sizes, inner=()):
        return f"tensor<{'x'.join(map(str, [*('??' if is_dynamic else sizes), *inner]))}xf32>"

    def empty(sizes, type):
        return f"tensor.empty({', '.join(f'%c{size}' for size in sizes) * is_dynamic}) : {type}"

    source, plain, packed = tensor(shape), tensor(padded), tensor(counts, tiles.values())
    layout = f"outer_dims_perm = {order} inner_dims_pos = {dims} inner_tiles = {list(tiles.values())}"
    numbers = "".join(f"%c{size} = arith.constant {size} : index " for size in {*padded, *counts})
    text = f"""func.func @main(%x: {source}) -> ({plain}, {packed}) {{ {numbers}
      %nine = arith.constant 9.0 : f32
      %pad = tensor.pad %x low{low} high{high} {{
      ^bb0(%i: index, %j: index):
        %n = arith.index_cast {rng.choice(["%i", "%j"])} : index to i32
        %f = arith.sitofp %n : i32 to f32
        tensor.yield %f : f32
      }} : {source} to {plain}
      %plain = {empty(padded, plain)}
      %soft = linalg.softmax dimension({rng.randrange(2)}) ins(%pad : {plain}) outs(%plain : {plain}) -> {plain}
      %tiled = {empty(counts, packed)}
      %pack = linalg.pack {rng.choice(["%soft", "%pad"])} padding_value(%nine : f32) {layout} into %tiled
        : {plain} -> {packed}
      %neg = linalg.negf ins(%pack : {packed}) outs(%tiled : {packed}) -> {packed}
      %unpack = linalg.unpack %neg {layout} into %plain : {packed} -> {plain}
      %sum = linalg.add ins(%unpack, %soft : {plain}, {plain}) outs(%pad : {plain}) -> {plain}
      return {rng.choice(["%sum", "%unpack"])}, %pack : {plain}, {packed}
    }}"""
    return text, shape


@pytest.mark.parametrize("seed", range(30))
def test_relayouts_and_softmax_stay_the_same(seed):
    rng = random.Random(seed)
    text, shape = relayouts(rng)
    input = np.random.default_rng(seed).random(shape, np.float32)
    module = pyopt.parse(text)
    expected = module.call("main", input)
    module.apply(pipeline := f"{tile(rng)},{tile(rng)}" if seed % 3 == 0 else tile(rng))
    for found, wanted in zip(module.call("main", input), expected, strict=True):
        np.testing.assert_allclose(found, wanted, 1e-6, err_msg=f"{pipeline} on\n{text}")
