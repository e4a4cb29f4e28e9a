"""Print a benchmark module: ``workloads.py NAME [SIZE]``.

transformer  SIZE encoder layers of linalg on tensors; shapes differ from layer to layer
scalar       about SIZE arith ops in scf loops, some foldable, duplicate or dead
distinct     SIZE small functions, in which no two ops are alike
back_edges   one function of SIZE blocks, each of which may branch back to the first
stencils     a chain of SIZE stencils, each of which reads three overlapping slices of the one before
weights      SIZE MB of text, nearly all of it hex dense constants
tiny         a file the size of one lit test; SIZE is ignored

The same arguments always give the same bytes. mlir-opt and xdsl-opt accept every module.
"""

import argparse
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

Shape = tuple[int, ...]


class Tensor(NamedTuple):
    """An SSA value of ranked f32 tensor type."""

    name: str
    shape: Shape

    @property
    def type(self) -> str:
        return f"tensor<{'x'.join(map(str, self.shape))}xf32>"


def operands(*values: Tensor) -> str:
    return f"{', '.join(v.name for v in values)} : {', '.join(v.type for v in values)}"


def affine_map(rank: int, results: Sequence[int]) -> str:
    dims = ", ".join(f"d{i}" for i in range(rank))
    return f"affine_map<({dims}) -> ({', '.join(f'd{i}' for i in results)})>"


class Function:
    """Collects the text of one function on tensors."""

    def __init__(self) -> None:
        self.arguments: list[Tensor] = []
        self.lines: list[str] = []

    def argument(self, *shape: int) -> Tensor:
        self.arguments.append(Tensor(f"%arg{len(self.arguments)}", shape))
        return self.arguments[-1]

    def op(self, shape: Shape, text: str) -> Tensor:
        """Add an op whose text ends just before its result type."""
        result = Tensor(f"%{len(self.lines)}", shape)
        self.lines.append(f"  {result.name} = {text} {result.type}")
        return result

    def empty(self, shape: Shape) -> Tensor:
        return self.op(shape, "tensor.empty() :")

    def fill(self, shape: Shape, scalar: str = "%zero") -> Tensor:
        init = self.empty(shape)
        return self.op(shape, f"linalg.fill ins({scalar} : f32) outs({operands(init)}) ->")

    def matmul(self, lhs: Tensor, rhs: Tensor) -> Tensor:
        init = self.fill((*lhs.shape[:-1], rhs.shape[-1]))
        if len(lhs.shape) == 3:  # xdsl-opt has no linalg.batch_matmul.
            body = "%t = arith.mulf %a, %b", "%r = arith.addf %out, %t"
            return self.generic([(lhs, [0, 1, 3]), (rhs, [0, 3, 2])], init, *body)
        text = f"linalg.matmul ins({operands(lhs, rhs)}) outs({operands(init)}) ->"
        return self.op(init.shape, text)

    def generic(self, inputs: Sequence[tuple[Tensor, Sequence[int]]], init: Tensor, *body: str) -> Tensor:
        """Add a generic. Loops that ``init`` lacks are reductions; the body defines ``%r``."""
        rank, kept = 1 + max(inputs[0][1]), len(init.shape)
        maps = [affine_map(rank, dims) for _, dims in inputs] + [affine_map(rank, range(kept))]
        kinds = ['"parallel"'] * kept + ['"reduction"'] * (rank - kept)
        arguments = "".join(f"%{name}: f32, " for name in "abcd"[: len(inputs)])
        lines = [
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}],"
            f" iterator_types = [{', '.join(kinds)}]}}"
            f" ins({operands(*(value for value, _ in inputs))}) outs({operands(init)}) {{",
            f"  ^bb0({arguments}%out: f32):",
            *(f"    {line} : f32" for line in (*body, "linalg.yield %r")),
            "  } ->",
        ]
        return self.op(init.shape, "\n".join(lines))

    def pointwise(self, x: Tensor, others: Sequence[tuple[Tensor, Sequence[int]]], *body: str) -> Tensor:
        return self.generic([(x, range(len(x.shape))), *others], self.empty(x.shape), *body)

    def reduce_last(self, x: Tensor, start: str, *body: str) -> Tensor:
        return self.generic([(x, range(len(x.shape)))], self.fill(x.shape[:-1], start), *body)

    def transpose(self, x: Tensor, *order: int) -> Tensor:
        dims = [order.index(i) for i in range(len(order))]
        init = self.empty(tuple(x.shape[i] for i in order))
        return self.generic([(x, dims)], init, "%r = arith.mulf %a, %one")

    def split_heads(self, x: Tensor, heads: int) -> Tensor:
        shape = (x.shape[0], heads, x.shape[1] // heads)
        text = f"tensor.expand_shape {x.name} [[0], [1, 2]] output_shape {list(shape)}"
        return self.op(shape, f"{text} : {x.type} into")

    def join_heads(self, x: Tensor) -> Tensor:
        shape = (x.shape[0], x.shape[1] * x.shape[2])
        return self.op(shape, f"tensor.collapse_shape {x.name} [[0], [1, 2]] : {x.type} into")

    def linear(self, x: Tensor, width: int) -> Tensor:
        product = self.matmul(x, self.argument(x.shape[1], width))
        return self.pointwise(product, [(self.argument(width), [1])], "%r = arith.addf %a, %b")

    def softmax(self, x: Tensor) -> Tensor:
        peak = self.reduce_last(x, "%lowest", "%r = arith.maximumf %a, %out")
        exp = self.pointwise(x, [(peak, [0, 1])], "%t = arith.subf %a, %b", "%r = math.exp %t")
        total = self.reduce_last(exp, "%zero", "%r = arith.addf %a, %out")
        return self.pointwise(exp, [(total, [0, 1])], "%r = arith.divf %a, %b")

    def add_and_norm(self, x: Tensor, skip: Tensor) -> Tensor:
        x = self.pointwise(x, [(skip, [0, 1])], "%r = arith.addf %a, %b")
        squares = self.reduce_last(x, "%zero", "%t = arith.mulf %a, %a", "%r = arith.addf %t, %out")
        return self.pointwise(
            x,
            [(squares, [0]), (self.argument(x.shape[1]), [1])],
            f"%n = arith.constant {x.shape[1]}.0",
            "%mean = arith.divf %b, %n",
            "%safe = arith.addf %mean, %eps",
            "%scale = math.rsqrt %safe",
            "%t = arith.mulf %a, %scale",
            "%r = arith.mulf %t, %c",
        )


def layer(index: int, rng: random.Random) -> Iterator[str]:
    rows, heads, depth = 16 + index, rng.randrange(2, 33), 8 * rng.randrange(2, 33)
    width = heads * depth
    f = Function()
    x = f.argument(rows, width)
    query = f.transpose(f.split_heads(f.linear(x, width), heads), 1, 0, 2)
    key = f.transpose(f.split_heads(f.linear(x, width), heads), 1, 2, 0)
    value = f.transpose(f.split_heads(f.linear(x, width), heads), 1, 0, 2)
    context = f.matmul(f.softmax(f.matmul(query, key)), value)
    x = f.add_and_norm(f.linear(f.join_heads(f.transpose(context, 1, 0, 2)), width), x)
    hidden = f.pointwise(
        f.linear(x, width * rng.randrange(2, 5)),
        [],
        "%t = math.tanh %a",
        "%u = arith.addf %t, %one",
        "%r = arith.mulf %a, %u",
    )
    x = f.add_and_norm(f.linear(hidden, width), x)
    arguments = ", ".join(f"{a.name}: {a.type}" for a in f.arguments)
    yield f"func.func @layer{index}({arguments}) -> {x.type} {{"
    for name, number in {"zero": "0.0", "one": "1.0", "eps": "1.0e-5", "lowest": "-3.0e38"}.items():
        yield f"  %{name} = arith.constant {number} : f32"
    yield from f.lines
    yield f"  return {x.name} : {x.type}"
    yield "}"


def transformer(size: int) -> Iterator[str]:
    rng = random.Random(0)
    for index in range(size):
        yield from layer(index, rng)


def loop_body(rng: random.Random) -> Iterator[str]:
    """Yield 50 arith ops, in ten groups of five, that lead from %v0 to %v10."""
    for i in range(10):
        x, y, result = f"%v{i}", f"%v{rng.randrange(i + 1)}", f"%v{i + 1}"
        op = rng.choice(["arith.addi", "arith.muli", "arith.xori", "arith.ori"])
        k = rng.randrange(2, 1000)
        group = rng.choice([
            # Constant operands.
            [f"constant {k}", f"constant {k + 1}", f"muli %a{i}, %b{i}", f"subi {x}, %c{i}"],
            # Identities.
            ["constant 0", "constant 1", f"addi {x}, %a{i}", f"muli %c{i}, %b{i}"],
            # A duplicate.
            [f"xori {x}, %x", f"xori {x}, %x", f"muli %a{i}, %y", f"addi %c{i}, %b{i}"],
            # A dead op.
            [f"muli {x}, {y}", f"andi {x}, %y", f"subi %b{i}, %x", f"maxsi %c{i}, {y}"],
            # Nothing to remove.
            [f"muli {x}, %x", f"addi %a{i}, {y}", f"shrui %b{i}, %y", f"xori %c{i}, %a{i}"],
        ])  # fmt: skip
        for letter, text in zip("abcd", group, strict=True):
            yield f"%{letter}{i} = arith.{text} : i32"
        yield f"{result} = {op} %d{i}, %x : i32"


def scalar(size: int) -> Iterator[str]:
    rng = random.Random(0)
    loops = max(1, size // 50)
    for first in range(0, loops, 10):
        count = min(10, loops - first)
        yield f"func.func @f{first // 10}(%n: index, %x: i32, %y: i32, %s0: i32) -> i32 {{"
        yield "  %lb = arith.constant 0 : index"
        yield "  %step = arith.constant 1 : index"
        for i in range(count):
            bounds = "%i = %lb to %n step %step"
            yield f"  %s{i + 1} = scf.for {bounds} iter_args(%v0 = %s{i}) -> (i32) {{"
            yield from (f"    {line}" for line in loop_body(rng))
            yield "    scf.yield %v10 : i32"
            yield "  }"
        yield f"  return %s{count} : i32"
        yield "}"


def distinct(size: int) -> Iterator[str]:
    for i in range(1, size + 1):
        old, new = Tensor("%x", (i + 1, i)).type, Tensor("%s", (i, i)).type
        yield f"func.func @f{i}(%x: {old}) -> {new} {{"
        yield f"  %s = tensor.extract_slice %x[1, 0] [{i}, {i}] [1, 1] : {old} to {new}"
        yield f"  %r = arith.addf %s, %s {{tag = {i} : i32}} : {new}"
        yield f"  return %r : {new}"
        yield "}"


def back_edges(size: int) -> Iterator[str]:
    yield "func.func @f(%again: i1) {"
    yield "  cf.br ^b0"
    for i in range(size):
        yield f"^b{i}:"
        yield f"  cf.cond_br %again, ^b0, ^b{i + 1}"
    yield f"^b{size}:"
    yield "  return"
    yield "}"


def weights(size: int) -> Iterator[str]:
    rng = random.Random(0)
    side = 354  # 354 * 354 floats are 1.0 MB of hex digits.
    near_one = bytes(byte & 0x81 | 0x3E for byte in range(256))
    f = Function()
    x = start = f.argument(8, side)
    for _ in range(size):
        data = bytearray(rng.randbytes(4 * side * side))
        data[3::4] = data[3::4].translate(near_one)  # No NaN, no infinity.
        x = f.matmul(x, f.op((side, side), f'arith.constant dense<"0x{data.hex().upper()}"> :'))
    yield f"func.func @weights({start.name}: {start.type}) -> {x.type} {{"
    yield "  %zero = arith.constant 0.0 : f32"
    yield from f.lines
    yield f"  return {x.name} : {x.type}"
    yield "}"


def stencils(size: int) -> Iterator[str]:
    f = Function()
    x = first = f.argument(120 + 2 * size, 120 + 2 * size)
    for _ in range(size):
        reads = "i + 1, j + 1", "i + 2, j + 1", "i + 1, j + 2", "i, j"
        maps = ", ".join(f"affine_map<(i, j) -> ({each})>" for each in reads)
        init = f.empty((x.shape[0] - 2, x.shape[1] - 2))
        x = f.op(
            init.shape,
            f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}'
            f" ins({operands(x, x, x)}) outs({operands(init)}) {{ ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):"
            " %r = math.fma %a, %b, %c : f32 linalg.yield %r : f32 } ->",
        )
    yield f"func.func @stencils({first.name}: {first.type}) -> {x.type} {{"
    yield from f.lines
    yield f"  return {x.name} : {x.type}"
    yield "}"


def tiny(_size: int) -> Iterator[str]:
    f = Function()
    x = f.linear(f.argument(8, 16), 32)
    x = f.split_heads(f.pointwise(x, [], "%r = arith.maximumf %a, %zero"), 4)
    arguments = ", ".join(f"{a.name}: {a.type}" for a in f.arguments)
    yield "// A dense layer with bias and ReLU."
    yield f"func.func @tiny({arguments}) -> {x.type} {{"
    yield "  %zero = arith.constant 0.0 : f32"
    yield from f.lines
    yield f"  return {x.name} : {x.type}"
    yield "}"


WORKLOADS: dict[str, Callable[[int], Iterator[str]]] = {
    workload.__name__: workload for workload in (transformer, scalar, distinct, back_edges, stencils, weights, tiny)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("size", type=int, nargs="?", default=1)
    options = parser.parse_args()
    sys.stdout.writelines(f"{line}\n" for line in WORKLOADS[options.name](options.size))


if __name__ == "__main__":
    main()
