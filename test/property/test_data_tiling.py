"""Random programs through the data-tiling passes. NumPy computes the expected results while a program is written."""

import random
from typing import NamedTuple

import numpy as np
import pytest

import pyopt
from pyopt.decl import FunctionLike
from pyopt.decl.verify import verify
from pyopt.diagnostics import Source
from pyopt.dialects import flow, linalg
from pyopt.interp import Array, Machine
from pyopt.loader import Catalog
from pyopt.passes.data_tiling.roles import is_mma
from pyopt.passes.transforms.relayout import is_relayout
from pyopt.pipeline.manager import PassManager
from pyopt.pipeline.parse import parse_pipeline
from pyopt.text.parser import parse_module
from pyopt.text.printer import print_op

DTYPES = {"f32": np.float32, "f16": np.float16, "i8": np.int8, "i32": np.int32}


class Tensor(NamedTuple):
    name: str
    array: np.ndarray
    static: tuple
    element: str

    @property
    def type(self):
        sizes = (f"{size}x" if known else "?x" for size, known in zip(self.array.shape, self.static, strict=True))
        return f"tensor<{''.join(sizes)}{self.element}>"


def affine_map(rank, dims):
    results = ("0" if dim is None else f"d{dim}" for dim in dims)
    return f"affine_map<({', '.join(f'd{dim}' for dim in range(rank))}) -> ({', '.join(results)})>"


def listed(keyword, tensors):
    return f"{keyword}({', '.join(each.name for each in tensors)} : {', '.join(each.type for each in tensors)})"


class Program:
    """All numbers are small integers, so that every order of summation gives the same result."""

    def __init__(self, seed):
        self.rng, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.dynamic_share = self.rng.choice([0, 0, 0.5, 1])
        self.lines, self.arguments, self.results = [], [], []

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def argument(self, shape, element, static=None):
        array = self.numbers.integers(-2, 3, shape).astype(DTYPES[element])
        static = static or tuple(self.rng.random() >= self.dynamic_share for _ in shape)
        self.arguments.append(Tensor(f"%a{len(self.arguments)}", array, static, element))
        return self.arguments[-1]

    def size(self, tensor, dim):
        return self.emit(f"tensor.dim {tensor.name}, {self.emit(f'arith.constant {dim} : index')} : {tensor.type}")

    def empty(self, dims, element):
        """`dims` are the (tensor, dimension) pairs that give the sizes."""
        array = np.zeros([tensor.array.shape[dim] for tensor, dim in dims], DTYPES[element])
        empty = Tensor("", array, tuple(tensor.static[dim] for tensor, dim in dims), element)
        sizes = [self.size(tensor, dim) for tensor, dim in dims if not tensor.static[dim]]
        return empty._replace(name=self.emit(f"tensor.empty({', '.join(sizes)}) : {empty.type}"))

    def scalar(self, number, element):
        return self.emit(f"arith.constant {number if element[0] == 'i' else float(number)} : {element}")

    def fill(self, empty, number):
        text = f"linalg.fill ins({self.scalar(number, empty.element)} : {empty.element}) {listed('outs', [empty])}"
        return empty._replace(name=self.emit(f"{text} -> {empty.type}"), array=np.full_like(empty.array, number))

    def transpose(self, x, order):
        out = self.empty([(x, dim) for dim in order], x.element)
        if list(order) != sorted(order) and self.rng.random() < 0.4:
            maps, body = [range(len(order)), order], f"linalg.yield %x0 : {x.element}"
            return self.generic([x], out, maps, ["parallel"] * len(order), body, x.array.transpose(order))
        name = self.emit(f"linalg.transpose {listed('ins', [x])} {listed('outs', [out])} permutation = {list(order)}")
        return out._replace(name=name, array=x.array.transpose(order))

    def generic(self, inputs, out, maps, iterators, body, array, attributes=""):
        rank = len(iterators)
        header = f"indexing_maps = [{', '.join(affine_map(rank, dims) for dims in maps)}], iterator_types = {iterators}"
        arguments = ", ".join(f"%x{place}: {each.element}" for place, each in enumerate([*inputs, out]))
        text = f"linalg.generic {{{header}}} {listed('ins', inputs)} {listed('outs', [out])} {attributes}"
        name = self.emit(f"{text} {{\n^bb0({arguments}):\n{body}\n}} -> {out.type}".replace("'", '"'))
        return out._replace(name=name, array=array.astype(out.array.dtype))

    def __str__(self):
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        names, types = ", ".join(each.name for each in self.results), ", ".join(each.type for each in self.results)
        return "\n".join(
            [f"func.func @main({arguments}) -> ({types}) {{", *self.lines, f"return {names} : {types}", "}"]
        )

    def check(self, pipeline, module=None):
        """Run the passes, and then the program. Give the module."""
        catalog = Catalog()
        if module is None:
            module = parse_module(Source("random.mlir", str(self)), catalog)
            verify(module)
        PassManager(lambda diagnostic: None).run(parse_pipeline(pipeline, catalog), module)
        results = Machine().run(module.walk(FunctionLike)[0], [Array(each.array) for each in self.arguments])
        for result, expected in zip(results, self.results, strict=True):
            assert not result.mask.any(), f"{pipeline}\n{self}"
            assert np.array_equal(result.data, expected.array), f"{pipeline}\n{self}"
        return module


class Layers(Program):
    """Products, each followed by consumers that have the attribute `test.consumer`."""

    def __init__(self, seed):
        super().__init__(seed)
        rng = self.rng
        factor, self.element = rng.choice([("f32", "f32"), ("f32", "f32"), ("f16", "f32"), ("i8", "i32")])
        self.add, self.mul = ("arith.addi", "arith.muli") if factor == "i8" else ("arith.addf", "arith.mulf")
        self.earlier = []
        x = self.argument([*[2] * rng.choice([0, 0, 1]), self.random_size(), self.random_size()], factor)
        for left in reversed(range(rng.choice([1, 2]) if factor == "f32" else 1)):
            x = self.product(x) if left or rng.random() < 0.7 else self.product_with_vector(x)
            for _ in range(rng.randint(1, 3)):
                self.earlier.append(x)
                self.results += [x] * (rng.random() < 0.2)
                x = self.consumer(x)
        self.results.append(x)

    def random_size(self):
        return self.rng.choice([1, 3, 4, 16, 16, 19])

    def product(self, lhs):
        rng, rank = self.rng, lhs.array.ndim
        batch, (m, n, k) = list(range(rank - 2)), range(rank - 2, rank + 1)
        sizes = dict(zip([*batch, m, k, n], [*lhs.array.shape, self.random_size()], strict=True))
        rhs_dims = rng.choice([[*batch, k, n], [*batch, n, k]])
        rhs = self.weights([sizes[dim] for dim in rhs_dims], lhs.element)
        acc = self.empty([*((lhs, dim) for dim in range(rank - 1)), (rhs, rhs_dims.index(n))], self.element)
        acc = self.fill(acc, rng.choice([0, 1])) if rng.random() < 0.7 else self.argument(acc.array.shape, self.element)
        maps = [[*batch, m, k], rhs_dims, [*batch, m, n]]
        array = acc.array + np.einsum(lhs.array.astype(float), maps[0], rhs.array.astype(float), maps[1], maps[2])
        if lhs.element == self.element and rng.random() < 0.3:
            body = "%p = arith.mulf %x1, %x0 : f32\n%s = arith.addf %x2, %p : f32\nlinalg.yield %s : f32"
            return self.generic([lhs, rhs], acc, maps, ["parallel"] * rank + ["reduction"], body, array)
        written = ", ".join(affine_map(rank + 1, dims) for dims in maps)
        header = f"linalg.{'batch_' * len(batch)}matmul indexing_maps = [{written}]"
        name = self.emit(f"{header} {listed('ins', [lhs, rhs])} {listed('outs', [acc])} -> {acc.type}")
        return acc._replace(name=name, array=array.astype(acc.array.dtype))

    def weights(self, shape, element):
        """Some are dequantized first, by an op that would not keep the zeros of the padding."""
        if element != "f32" or self.rng.random() < 0.6:
            return self.argument(shape, element)
        narrow, dims = self.argument(shape, "i8"), range(len(shape))
        out = self.empty([(narrow, dim) for dim in dims], element)
        body = f"%f = arith.sitofp %x0 : i8 to f32\n%s = arith.addf %f, {self.scalar(1, element)} : f32"
        body += "\nlinalg.yield %s : f32"
        return self.generic([narrow], out, [dims, dims], ["parallel"] * len(shape), body, narrow.array + 1)

    def product_with_vector(self, matrix):
        rank = matrix.array.ndim
        k = self.rng.choice([rank - 2, rank - 1])
        kept, along = [dim for dim in range(rank) if dim != k], [*range(rank - 2), k]
        vector = self.weights([matrix.array.shape[dim] for dim in along], matrix.element)
        acc = self.argument([matrix.array.shape[dim] for dim in kept], self.element)
        array = acc.array + np.einsum(matrix.array.astype(float), range(rank), vector.array.astype(float), along, kept)
        inputs, maps = zip(*self.rng.sample([(matrix, range(rank)), (vector, along)], 2), strict=True)
        written = ", ".join(affine_map(rank, dims) for dims in (*maps, kept))
        operands = f"{listed('ins', inputs)} {listed('outs', [acc])} -> {acc.type}"
        name = self.emit(f"linalg.contract indexing_maps = [{written}] {operands}")
        return acc._replace(name=name, array=array.astype(acc.array.dtype))

    def extra_operand(self, x):
        """A tensor, and the dimension of `x` that each of its own runs along."""
        rng, rank, element = self.rng, x.array.ndim, self.element
        kind = rng.choice(["argument", "unit", "constant", "transposed", "computed", "earlier"])
        if kind == "earlier":
            alike = [each for each in self.earlier if each.array.shape == x.array.shape]
            return rng.choice(alike or [x]), list(range(rank))
        dims = rng.sample(range(rank), rng.randint(1, rank))
        shape = [x.array.shape[dim] for dim in dims]
        if kind == "unit":
            return self.argument([1, *shape], element, (True, *(x.static[dim] for dim in dims))), [None, *dims]
        if kind == "constant":
            array = self.numbers.integers(-2, 3, shape).astype(DTYPES[element])
            constant = Tensor("", array, (True,) * len(dims), element)
            return constant._replace(name=self.emit(f"arith.constant dense<{array.tolist()}> : {constant.type}")), dims
        if kind == "transposed":
            return self.transpose(self.argument(shape[::-1], element), range(len(dims))[::-1]), dims
        extra = self.argument(shape, element)
        if kind == "computed":
            out, own = self.empty([(extra, dim) for dim in range(len(dims))], element), range(len(dims))
            body = f"%s = {self.mul} %x0, %x0 : {element}\nlinalg.yield %s : {element}"
            extra = self.generic([extra], out, [own, own], ["parallel"] * len(dims), body, extra.array**2)
        return extra, dims

    def consumer(self, x):
        rng, rank, element = self.rng, x.array.ndim, self.element
        operands = [(x, list(range(rank))), *(self.extra_operand(x) for _ in range(rng.randint(0, 3)))]
        rng.shuffle(operands)
        order = rng.sample(range(rank), rank) if rng.random() < 0.3 else list(range(rank))
        out = self.empty([(x, dim) for dim in order], element)
        terms = [(f"%x{place}", tensor.array, dims) for place, (tensor, dims) in enumerate(operands)]
        body = []
        if rng.random() < 0.2:
            out = rng.choice([self.argument(out.array.shape, element), self.fill(out, 2)])
            terms.append((f"%x{len(operands)}", out.array, order))
        if rng.random() < 0.3:
            loop = rng.randrange(rank)
            body += [f"%i = linalg.index {loop} : index", "%n = arith.index_cast %i : index to i32"]
            body += ["%f = arith.sitofp %n : i32 to f32"]
            terms.append(("%n" if element == "i32" else "%f", np.arange(x.array.shape[loop]), [loop]))
        total, array = self.scalar(1, element), np.ones(x.array.shape, int)
        for place, (name, term, dims) in enumerate(terms):
            body.append(f"%s{place} = {self.add} {total}, {name} : {element}")
            own = [rank if dim is None else dim for dim in dims]
            total, array = f"%s{place}", array + np.einsum(np.ones_like(array), range(rank), term, own, range(rank))
        body.append(f"linalg.yield {total} : {element}")
        inputs, maps = zip(*operands, strict=True)
        iterators, marked = ["parallel"] * rank, "attrs = {test.consumer}"
        return self.generic(inputs, out, [*maps, order], iterators, "\n".join(body), array.transpose(order), marked)

    def options(self):
        rng, fit = self.rng, self.rng.choice(["", "fit-tiles "])
        if rng.random() < 0.5:
            return f"{fit}target=cpu tile-sizes={','.join(str(rng.choice([1, 2, 4, 4, 8])) for _ in range(3))}"
        counts = ("intrinsics-m", "subgroups-m", "intrinsics-n", "subgroups-n", "intrinsics-k")
        return fit + " ".join(f"{name}={rng.choice([1, 1, 2])}" for name in counts)


class Web(Layers):
    """Ops on square matrices that read any earlier values, so that dispatches depend on each other in any order."""

    def __init__(self, seed):
        Program.__init__(self, seed)
        rng = self.rng
        self.element, self.add, self.mul = "i32", "arith.addi", "arith.muli"
        size = rng.choice([3, 4, 5])
        self.earlier = [self.argument([size, size], "i32") for _ in range(2)]
        kinds = [self.multiply, self.multiply, self.consumer, self.consumer, self.center, self.flip, self.double]
        for _ in range(rng.randint(4, 10)):
            self.earlier.append(rng.choice(kinds)(rng.choice(self.earlier[-4:])))
        self.results = [*rng.sample(self.earlier, 3), self.earlier[-1]]

    def multiply(self, x):
        y, acc = self.rng.choices(self.earlier, k=2)
        name = self.emit(f"linalg.matmul {listed('ins', [x, y])} {listed('outs', [acc])} -> {acc.type}")
        return acc._replace(name=name, array=acc.array + x.array @ y.array)

    def center(self, x):
        """Subtract the row sums of any matrix."""
        other, rows = self.rng.choice(self.earlier), self.fill(self.empty([(x, 0)], "i32"), 0)
        add, subtract = (f"%s = arith.{name} %x0, %x1 : i32\nlinalg.yield %s : i32" for name in ("addi", "subi"))
        sums = self.generic([other], rows, [[0, 1], [0]], ["parallel", "reduction"], add, other.array.sum(1))
        return self.generic([x, sums], x, [[0, 1], [0], [0, 1]], ["parallel"] * 2, subtract, (x.array.T - sums.array).T)

    def flip(self, x):
        return self.transpose(x, [1, 0])

    def double(self, x):
        return x._replace(name=self.emit(f"arith.addi {x.name}, {x.name} : {x.type}"), array=2 * x.array)


class Chain(Program):
    """Relayouts in a row, on an argument or on a computed value."""

    def __init__(self, seed, kinds=("shuffle", "slice", "pad", "collapse", "expand", "pack")):
        super().__init__(seed)
        rng = self.rng
        x = self.argument([rng.choice([1, 2, 4, 6]) for _ in range(rng.randint(1, 3))], "i32")
        if rng.random() < 0.5:
            x = x._replace(name=self.emit(f"arith.addi {x.name}, {x.name} : {x.type}"), array=2 * x.array)
        for _ in range(rng.randint(1, 6)):
            if 0 < x.array.size < 200 and 0 < x.array.ndim < 6:
                x = getattr(self, rng.choice(kinds))(x)
                self.results += [x] * (rng.random() < 0.15)
        self.results.append(x)

    def maybe_hidden(self, number):
        """The number in a form that only running the program reveals, or else as it is."""
        if self.rng.random() >= self.dynamic_share / 2:
            return str(number)
        return self.emit(f"arith.maxsi {self.scalar(number, 'index')}, {self.scalar(0, 'index')} : index")

    def shuffle(self, x):
        return self.transpose(x, self.rng.sample(range(x.array.ndim), x.array.ndim))

    def slice(self, x):
        rng = self.rng
        boxes = [slice(rng.randrange(n), n - rng.choice([0, 0, 1]) or 1, rng.choice([1, 1, 2])) for n in x.array.shape]
        array = x.array[tuple(boxes)]
        parts = [[box.start for box in boxes], array.shape, [box.step for box in boxes]]
        offsets, sizes, strides = ([self.maybe_hidden(number) for number in part] for part in parts)
        kept = [dim for dim, size in enumerate(sizes) if size != "1" or rng.random() < 0.5]
        out = Tensor(
            "", array.reshape([array.shape[dim] for dim in kept]), tuple("%" not in sizes[dim] for dim in kept), "i32"
        )
        box = " ".join(f"[{', '.join(part)}]" for part in (offsets, sizes, strides))
        return out._replace(name=self.emit(f"tensor.extract_slice {x.name}{box} : {x.type} to {out.type}"))

    def pad(self, x):
        value = self.rng.choice([7, 7, 9])
        widths = [(self.rng.choice([0, 0, 2]), self.rng.choice([0, 1])) for _ in x.array.shape]
        low, high = ([self.maybe_hidden(pair[side]) for pair in widths] for side in (0, 1))
        static = tuple(known and "%" not in a + b for known, a, b in zip(x.static, low, high, strict=True))
        out = Tensor("", np.pad(x.array, widths, constant_values=value), static, "i32")
        arguments = ", ".join(f"%i{dim}: index" for dim in range(x.array.ndim))
        body = f"^bb0({arguments}):\n%p = arith.constant {value} : i32\ntensor.yield %p : i32"
        header = f"tensor.pad {x.name} low[{', '.join(low)}] high[{', '.join(high)}]"
        return out._replace(name=self.emit(f"{header} {{\n{body}\n}} : {x.type} to {out.type}"))

    def regrouped(self, rank):
        """A dimension, and the groups that join it with the next of `rank` + 1."""
        dim = self.rng.randrange(rank)
        return dim, [[each] for each in range(dim)] + [[dim, dim + 1]] + [[each + 1] for each in range(dim + 1, rank)]

    def collapse(self, x):
        if x.array.ndim < 2:
            return x
        _, groups = self.regrouped(x.array.ndim - 1)
        array = x.array.reshape([np.prod([x.array.shape[dim] for dim in group]) for group in groups])
        out = Tensor("", array, tuple(all(x.static[dim] for dim in group) for group in groups), "i32")
        return out._replace(name=self.emit(f"tensor.collapse_shape {x.name} {groups} : {x.type} into {out.type}"))

    def expand(self, x):
        dim, groups = self.regrouped(x.array.ndim)
        shape, factor = list(x.array.shape), 1 + (x.array.shape[dim] % 2 == 0)
        shape[dim : dim + 1] = shape[dim] // factor, factor
        out = Tensor("", x.array.reshape(shape), (*x.static[: dim + 1], True, *x.static[dim + 1 :]), "i32")
        header = f"tensor.expand_shape {x.name} {groups} output_shape [{', '.join(self.sizes(out))}]"
        return out._replace(name=self.emit(f"{header} : {x.type} into {out.type}"))

    def sizes(self, x):
        return [str(n) if known else self.scalar(n, "index") for n, known in zip(x.array.shape, x.static, strict=True)]

    def blank(self, x):
        return self.emit(f"tensor.empty({', '.join(size for size in self.sizes(x) if '%' in size)}) : {x.type}")

    def pack(self, x):
        dim, tile = self.rng.randrange(x.array.ndim), self.rng.choice([2, 3, 4])
        widths = [(0, -size % tile if each == dim else 0) for each, size in enumerate(x.array.shape)]
        padded = np.pad(x.array, widths, constant_values=7)
        split = padded.reshape(*padded.shape[:dim], padded.shape[dim] // tile, tile, *padded.shape[dim + 1 :])
        out = Tensor("", np.moveaxis(split, dim + 1, -1), (*x.static, True), "i32")
        tiling = f"inner_dims_pos = [{dim}] inner_tiles = [{tile}] into"
        header = f"linalg.pack {x.name} padding_value({self.scalar(7, 'i32')} : i32) {tiling} {self.blank(out)}"
        out = out._replace(name=self.emit(f"{header} : {x.type} -> {out.type}"))
        if self.rng.random() < 0.6:
            return out
        return x._replace(name=self.emit(f"linalg.unpack {out.name} {tiling} {self.blank(x)} : {out.type} -> {x.type}"))


def check_fused(module):
    for dispatch in module.walk(flow.DispatchRegionOp):
        assert not any(map(is_relayout, dispatch.walk()))
    consumers = [op for op in module.walk(linalg.GenericOp) if "test.consumer" in op.attributes]
    assert consumers
    for op in consumers:
        producers = [operand.producer for operand in op.inputs if operand.block is op.block]
        assert any(is_mma(producer) or producer in consumers for producer in producers)


@pytest.mark.parametrize(("strategy", "first"), [("gather", 100), ("hoist", 200), ("auto", 300)])
def test_consumers_read_the_mma_and_results_stay(strategy, first):
    for seed in range(first, first + 15):
        program = Layers(seed)
        module = program.check(f"data-tiling-fusion{{strategy={strategy} {program.options()}}}")
        check_fused(module)
        assert strategy != "hoist" or not any(op.name.endswith("map_load") for op in module.walk())


def test_dispatches_that_depend_on_each_other_in_any_order():
    for seed in range(15):
        program = Web(seed)
        strategy = program.rng.choice(["gather", "hoist", "auto"])
        module = program.check(f"data-tiling-fusion{{strategy={strategy} target=cpu tile-sizes=2,4,2}}")
        assert not module.walk(linalg.MatmulOp)


def test_each_pass_keeps_the_results_in_any_order():
    for seed in range(8):
        program = Layers(seed)
        passes = [
            "form-dispatches",
            "set-encoding",
            "propagate-encodings",
            "hoist-encodings",
            f"materialize-encodings{{{program.options()}}}",
            "propagate-data-layout",
            "hoist-encodings{strategy=auto}",
            "combine-layout-ops",
        ]
        passes.insert(program.rng.randrange(len(passes)), passes.pop(program.rng.randrange(len(passes))))
        module = None
        for each in passes:
            module = program.check(each, module)


def test_packs_and_unpacks_pass_reshapes():
    moved = 0
    for seed in range(60):
        program = Chain(seed, ["collapse", "expand", "pack"])
        before = str(pyopt.parse(str(program)))
        moved += print_op(program.check("propagate-data-layout")).strip() != before.strip()
    assert moved >= 10


def test_chains_become_map_ops_and_then_loops():
    for seed in range(60):
        program = Chain(seed)
        module = program.check("combine-layout-ops")
        assert not any(map(is_relayout, module.walk()))
        program.check("lower-iree-ops", module)
