"""Random models, of ragged and dynamic sizes, keep their results as kernels that the hardware accepts."""

import random
import re

import numpy as np
import pytest
from property.test_distribute import check_limits, seeds

import pyopt

MODELS = 8
SIZES = [1, 3, 8, 10, 16, 24, 32, 33, 40, 48, 64, 72]
DTYPES = {"f16": np.float16, "f32": np.float32}


class Tensor:
    """`dims` are letters. The model knows the size of each, and whether types show it."""

    def __init__(self, model, name, dims, element):
        self.name, self.dims, self.element = name, dims, element
        self.type = f"tensor<{''.join(f'{model.shown[dim]}x' for dim in dims)}{element}>"


class Model:
    def __init__(self, rng):
        self.rng, self.element, self.dynamic = rng, rng.choice(list(DTYPES)), rng.choice([0, 0, 0.4])
        self.sizes, self.shown, self.arguments, self.lines, self.expected = {}, {}, [], [], set()
        batch = self.new_dim(rng.choice([2, 3])) if rng.random() < 0.4 else ""
        self.x = self.argument(batch + self.new_dim() + self.new_dim())
        results = []
        for layer in rng.choices(LAYERS, k=rng.randint(2, 4)):
            layer(self)
            results += [self.x] * (rng.random() < 0.15)
        results.append(self.x)
        signature = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        names, types = ", ".join(each.name for each in results), ", ".join(each.type for each in results)
        body = "\n".join([*self.lines, f"return {names} : {types}"])
        self.text = f"func.func @main({signature}) -> ({types}) {{\n{body}\n}}"

    def new_dim(self, size=None):
        dim = chr(ord("a") + len(self.sizes))
        self.sizes[dim] = size or self.rng.choice(SIZES)
        self.shown[dim] = "?" if self.rng.random() < self.dynamic else self.sizes[dim]
        return dim

    def argument(self, dims):
        self.arguments.append(Tensor(self, f"%arg{len(self.arguments)}", dims, self.element))
        return self.arguments[-1]

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def size_of(self, dim):
        owner = next(each for each in self.arguments if dim in each.dims)
        at = self.emit(f"arith.constant {owner.dims.index(dim)} : index")
        return self.emit(f"tensor.dim {owner.name}, {at} : {owner.type}")

    def generic(self, inputs, dims, body, element=None, start=None):
        """The body names its inputs %a, %b and so on, and the old output %z. It must define %r. T is the new type."""
        element = element or inputs[0].element
        type = Tensor(self, None, dims, element).type
        init = self.emit(f"tensor.empty({', '.join(self.size_of(d) for d in dims if self.shown[d] == '?')}) : {type}")
        if start:
            number = self.emit(f"arith.constant {start} : {element}")
            init = self.emit(f"linalg.fill ins({number} : {element}) outs({init} : {type}) -> {type}")
        loops = dict.fromkeys(dims + "".join(each.dims for each in inputs))
        maps = [
            f"affine_map<({', '.join(loops)}) -> ({', '.join(each)})>" for each in (*(i.dims for i in inputs), dims)
        ]
        kinds = ['"parallel"' if loop in dims else '"reduction"' for loop in loops]
        scalars = ", ".join(f"%{name}: {each.element}" for name, each in zip("abc", inputs, strict=False))
        name = self.emit(
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], iterator_types = [{', '.join(kinds)}]}}"
            f" ins({', '.join(each.name for each in inputs)} : {', '.join(each.type for each in inputs)})"
            f" outs({init} : {type}) {{\n^bb0({scalars}, %z: {element}):\n{body.replace('T', element)}\n"
            f"linalg.yield %r : {element}\n}} -> {type}"
        )
        return Tensor(self, name, dims, element)

    def cast(self, x, element):
        if x.element == element:
            return x
        op = "extf" if element == "f32" else "truncf"
        return self.generic([x], x.dims, f"%r = arith.{op} %a : {x.element} to T", element)

    def shuffled(self, dims):
        return "".join(self.rng.sample(dims, len(dims)))

    def product(self):
        """Widened first, as torch-mlir writes it."""
        dims, columns = self.x.dims, self.new_dim()
        weight = self.argument(self.shuffled(dims[:-2] * self.rng.randint(0, 1) + dims[-1] + columns))
        factors = [self.cast(each, "f32") for each in self.rng.sample([self.x, weight], 2)]
        body = "%p = arith.mulf %a, %b : T\n%r = arith.addf %z, %p : T"
        self.x = self.cast(self.generic(factors, dims[:-1] + columns, body, start="0.0"), self.element)
        if self.element == "f16" and min(self.sizes[each] for each in dims[-2:] + columns) > 1:
            self.expected.add("xegpu.dpas")

    def reduce(self, x, count, body, start):
        """Over the last dimensions, or now and then over others."""
        dims = x.dims if self.rng.random() < 0.8 else self.shuffled(x.dims)
        if dims == x.dims and self.sizes[dims[-1]] >= 8 and self.x in self.arguments:
            self.expected.add("gpu.shuffle")
        return self.generic([x], dims[:-count], body, start=start)

    def softmax(self):
        x = self.cast(self.x, "f32")
        peak = self.reduce(x, 1, "%r = arith.maximumf %a, %z : T", "0xFF800000")
        grown = self.generic([x, peak], x.dims, "%d = arith.subf %a, %b : T\n%r = math.exp %d : T")
        total = self.generic([grown], peak.dims, "%r = arith.addf %a, %z : T", start="0.0")
        self.x = self.cast(self.generic([grown, total], x.dims, "%r = arith.divf %a, %b : T"), self.element)

    def norm(self):
        x = self.cast(self.x, "f32")
        body = "%two = arith.constant 2 : i64\n%s = math.fpowi %a, %two : T, i64\n%r = arith.addf %s, %z : T"
        squares = self.reduce(x, self.rng.choice([1, 1, 2]), body, "1.0")
        scaled = self.generic([x, squares], x.dims, "%s = math.rsqrt %b : T\n%r = arith.mulf %a, %s : T")
        self.x = self.cast(scaled, self.element)

    def bias(self):
        dims = self.x.dims
        other = self.argument(self.rng.choice([dims[-1], dims[-2], dims, self.shuffled(dims), ""]))
        self.x = self.generic([self.x, other], dims, "%s = arith.addf %a, %b : T\n%r = math.erf %s : T")

    def triangle(self):
        rank = len(self.x.dims)
        body = f"""%i = linalg.index {rank - 2} : index\n%j = linalg.index {rank - 1} : index
            %c = arith.cmpi ult, %i, %j : index\n%n = arith.negf %a : T\n%r = arith.select %c, %n, %a : T"""
        self.x = self.generic([self.x], self.x.dims, body)

    def transpose(self):
        self.x = self.generic([self.x], self.shuffled(self.x.dims), "%r = arith.negf %a : T")

    def window(self):
        x, whole = self.x, self.sizes[self.x.dims[-1]]
        part = self.new_dim(self.rng.choice([size for size in SIZES if size <= whole]))
        self.shown[part] = self.sizes[part]
        offsets = [0] * (len(x.dims) - 1) + [self.rng.choice([0, whole - self.sizes[part]])]
        self.x = Tensor(self, None, x.dims[:-1] + part, x.element)
        sizes = ", ".join(self.size_of(d) if self.shown[d] == "?" else str(self.sizes[d]) for d in self.x.dims)
        slice = f"{x.name}{offsets} [{sizes}] {[1] * len(offsets)}"
        self.x.name = self.emit(f"tensor.extract_slice {slice} : {x.type} to {self.x.type}")


LAYERS = [*[Model.product] * 3, Model.softmax, Model.norm, Model.bias, Model.triangle, Model.transpose, Model.window]


@pytest.mark.parametrize("seed", range(MODELS * len(seeds())))
def test_a_random_model(seed):
    model, numbers = Model(random.Random(seed)), np.random.default_rng(seed)
    print(model.text)
    shapes = ([model.sizes[dim] for dim in each.dims] for each in model.arguments)
    inputs = [np.array(numbers.integers(-4, 5, shape) / 8, DTYPES[model.element]) for shape in shapes]
    module = pyopt.parse(model.text)
    expected = module.call("main", *inputs)
    assert not [each for each in module.apply("linalg-to-xegpu-pipeline") if "warning:" in str(each)]
    tolerance = 1e-2 if model.element == "f16" else 1e-4
    for found, wanted in zip(module.call("main", *inputs), expected, strict=True):
        np.testing.assert_allclose(found, wanted, tolerance, tolerance * abs(wanted).max(), strict=True)
    host, _, kernels = str(module).partition("gpu.module")
    assert not re.search(r"linalg\.|tensor\.|memref\.(load|store|copy)", host)
    assert not re.search(r"memref\.alloc|vector\.(transfer|contract)", kernels)
    assert all(name in kernels for name in model.expected)
    if kernels:
        check_limits(str(module))
