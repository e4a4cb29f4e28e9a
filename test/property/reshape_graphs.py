"""Seeded random graphs of linalg ops and reshapes, as MLIR text."""

import random
from itertools import pairwise
from math import prod
from typing import NamedTuple

DYNAMIC = 7
"""A size that this number divides is written `?`."""

BASIC = ["elementwise"] * 5 + ["reshape"] * 4 + ["broadcast", "transpose", "reduce"]
EVERYTHING = [
    *BASIC,
    *["reshape", "regroup", "regroup", "slice", "row", "concat", "pad", "named", "loop"],
    *["in_place", "two_results", "stretch", "reverse", "gather", "measure", "blank"],
    *["crop", "crop", "stack"],
]


class Tensor(NamedTuple):
    name: str
    shape: tuple

    @property
    def type(self):
        return "tensor<" + "".join(f"{'?' if size % DYNAMIC == 0 else size}x" for size in self.shape) + "i32>"


def listed(items):
    return ", ".join(map(str, items))


def typed(tensors):
    return f"{listed(tensor.name for tensor in tensors)} : {listed(tensor.type for tensor in tensors)}"


def index_text(index):
    return f"d{index}" if isinstance(index, int) else index


class RandomGraph:
    """Each op reads recent tensors, so many have several users. Integers make every comparison exact."""

    reads_init = 0.5
    """The chance that a body reads an init that is not an empty tensor."""

    def __init__(self, seed, kinds=BASIC, dynamic=False, steps=14):
        self.random = random.Random(seed)
        self.name, self.lines, self.arguments, self.used, self.count = f"graph{seed}", [], [], set(), 0
        choices = [1, 2, 4, 6, 12] if dynamic else [4, 6, 8, 12, 24]
        sizes = [self.random.choice(choices) for _ in range(self.random.randint(1, 2))]
        for dim in range(len(sizes)):
            sizes[dim] *= DYNAMIC if dynamic and self.random.random() < 0.7 else 1
        self.tensors = [self.argument(tuple(sizes))]
        self.tensors.append(self.elementwise(self.tensors[0]))
        for _ in range(steps):
            source = self.random.choice(self.tensors[-4:])
            if made := getattr(self, self.random.choice(kinds))(source):
                self.used.add(source)
                self.tensors.append(made)

    def __str__(self):
        results = [tensor for tensor in self.tensors[1:] if tensor not in self.used]
        types = listed(result.type for result in results)
        header = listed(f"{argument.name}: {argument.type}" for argument in self.arguments)
        body = "\n  ".join([*self.lines, f"return {listed(result.name for result in results)} : {types}"])
        return f"func.func @{self.name}({header}) -> ({types}) {{\n  {body}\n}}\n"

    def argument(self, shape):
        self.arguments.append(Tensor(f"%arg{len(self.arguments)}", shape))
        return self.arguments[-1]

    def emit(self, text, shape=()):
        """`RESULT` in the text stands for the type of the result."""
        self.count += 1
        result = Tensor(f"%v{self.count}", tuple(shape))
        self.lines.append(f"{result.name} = {text.replace('RESULT', result.type)}")
        return result

    def constant(self, number, type="index"):
        return self.emit(f"arith.constant {number} : {type}").name

    def size(self, tensor, dim):
        if tensor.shape[dim] % DYNAMIC:
            return tensor.shape[dim]
        return self.emit(f"tensor.dim {tensor.name}, {self.constant(dim)} : {tensor.type}").name

    def sizes(self, tensor):
        return [self.size(tensor, dim) for dim in range(len(tensor.shape))]

    def empty(self, shape, sizes):
        return self.emit(f"tensor.empty({listed(size for size in sizes if isinstance(size, str))}) : RESULT", shape)

    def filled(self, init):
        number = self.constant(self.random.randrange(3), "i32")
        return self.emit(f"linalg.fill ins({number} : i32) outs({init.name} : RESULT) -> RESULT", init.shape)

    def generic(self, reads, written, reduced=(), inits=(), extra=None):
        """`reads` pairs each input with its indices: loop numbers, or any expression as text.

        The body combines the elements, perhaps a loop counter, and what the op `extra` gives.
        """
        sources = {loop: (tensor, dim) for tensor, loops in reads for dim, loop in enumerate(loops)}
        loops = sorted(loop for loop in sources if isinstance(loop, int))
        shape = [sources[loop][0].shape[sources[loop][1]] for loop in written]
        total = "%out0" if reduced or (inits and self.random.random() < self.reads_init) else "%in0"
        if not inits:
            init = self.empty(shape, [self.size(*sources[loop]) for loop in written])
            inits = [self.filled(init) if reduced else init]
        arguments = [f"%in{number}" for number in range(len(reads))]
        body, terms = ([f"%extra = {extra}"], [*arguments, "%extra"]) if extra else ([], arguments[:])
        if loops and self.random.random() < 0.25:
            body += [
                f"%i = linalg.index {self.random.choice(loops)} : index",
                "%j = arith.index_cast %i : index to i32",
            ]
            terms.append("%j")
        for number, term in enumerate(terms):
            function = "addi" if reduced or not number else self.random.choice(["addi", "subi", "xori"])
            body.append(f"%t{number} = arith.{function} {total}, {term} : i32")
            total = f"%t{number}"
        arguments += [f"%out{number}" for number in range(len(inits))]
        body.append(f"linalg.yield {listed([total, '%t0'][: len(inits)])} : {listed(['i32'] * len(inits))}")
        maps = listed(
            f"affine_map<({listed(map(index_text, loops))}) -> ({listed(map(index_text, indices))})>"
            for indices in [*(indices for _, indices in reads), *[written] * len(inits)]
        )
        kinds = listed('"reduction"' if loop in reduced else '"parallel"' for loop in loops)
        inputs = [tensor for tensor, _ in reads]
        self.used.update(inputs)
        self.count += 1
        results = [Tensor(f"%v{self.count}_{number}", tuple(shape)) for number in range(len(inits))]
        self.lines.append(
            f"{listed(result.name for result in results)} = "
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({typed(inputs)}) outs({typed(inits)}) {{ ^bb0({listed(f'{name}: i32' for name in arguments)}): "
            f"{' '.join(body)} }} -> ({listed(result.type for result in results)})"
        )
        self.tensors += results[1:]
        return results[0]

    def partner(self, shape):
        alike = [tensor for tensor in self.tensors if tensor.shape == shape]
        return self.random.choice(alike) if alike else self.argument(shape)

    def elementwise(self, source):
        loops = range(len(source.shape))
        return self.generic([(source, loops), (self.partner(source.shape), loops)], loops)

    def broadcast(self, source):
        loops = range(len(source.shape))
        kept = sorted(self.random.sample(loops, max(1, len(loops) - 1)))
        return self.generic([(source, loops), (self.partner(tuple(source.shape[dim] for dim in kept)), kept)], loops)

    def transpose(self, source):
        loops = range(len(source.shape))
        return self.generic([(source, loops)], self.random.sample(loops, len(loops)))

    def reduce(self, source):
        loops = range(len(source.shape))
        gone = self.random.choice(loops)
        return len(loops) > 1 and self.generic([(source, loops)], [loop for loop in loops if loop != gone], [gone])

    def reshape(self, source):
        rank = len(source.shape)
        collapses = rank > 3 or (rank > 1 and self.random.random() < 0.45)
        dim = self.random.randrange(rank - collapses)
        before, after = source.shape[:dim], source.shape[dim + 1 + collapses :]
        groups = [*([each] for each in range(dim)), [dim, dim + 1], *([dim + 2 + each] for each in range(len(after)))]
        if collapses:
            shape = (*before, prod(source.shape[dim : dim + 2]), *after)
            return self.emit(f"tensor.collapse_shape {source.name} {groups} : {source.type} into RESULT", shape)
        size = source.shape[dim]
        proper = [factor for factor in range(2, size) if size % factor == 0 and factor % DYNAMIC]
        factor = self.random.choice(proper) if proper and self.random.random() < 0.85 else 1
        sizes = self.sizes(source)
        rest = size // factor
        if size % DYNAMIC == 0:
            rest = self.emit(f"arith.divui {sizes[dim]}, {self.constant(factor)} : index").name
        order = self.random.choice([1, -1])
        sizes[dim : dim + 1] = [factor, rest][::order]
        text = f"tensor.expand_shape {source.name} {groups} output_shape [{listed(sizes)}] : {source.type} into RESULT"
        return self.emit(text, (*before, *[factor, size // factor][::order], *after))

    def regroup(self, source):
        """Collapse any groups of dimensions, and expand each into up to three."""
        rank = len(source.shape)
        starts = [dim for dim in range(rank) if not dim or self.random.random() < 0.5]
        groups = [list(range(start, end)) for start, end in pairwise([*starts, rank])]
        shape = [prod(source.shape[dim] for dim in group) for group in groups]
        if len(groups) < rank:
            source = self.emit(f"tensor.collapse_shape {source.name} {groups} : {source.type} into RESULT", shape)
        groups, fine, sizes = [], [], []
        for dim, total in enumerate(shape):
            factors = []
            for _ in range(self.random.randint(0, 2 if len(fine) < 3 else 0)):
                factors.append(self.random.choice([each for each in range(1, 8) if total // prod(factors) % each == 0]))
            pieces = [(each, each if each % DYNAMIC else self.constant(each)) for each in factors]
            rest = total // prod(factors)
            divide = f"arith.divui {self.size(source, dim)}, {self.constant(prod(factors))} : index"
            pieces.insert(
                self.random.randint(0, len(pieces)), (rest, rest if rest % DYNAMIC else self.emit(divide).name)
            )
            groups.append(list(range(len(fine), len(fine) + len(pieces))))
            fine += [piece for piece, _ in pieces]
            sizes += [size for _, size in pieces]
        text = f"tensor.expand_shape {source.name} {groups} output_shape [{listed(sizes)}] : {source.type} into RESULT"
        return self.emit(text, fine) if len(fine) > len(shape) else source if len(shape) < rank else None

    def in_place(self, source):
        loops = range(len(source.shape))
        return self.generic([(source, loops)], loops, inits=[self.partner(source.shape)])

    def two_results(self, source):
        loops = range(len(source.shape))
        return self.generic([(source, loops)], loops, inits=[self.partner(source.shape) for _ in range(2)])

    def stretch(self, source):
        """A broadcast as models have it: from a dimension of size 1."""
        loops = range(len(source.shape))
        dim = self.random.choice(loops)
        indices = ["0" if each == dim or size == 1 else each for each, size in enumerate(source.shape)]
        other = self.partner(tuple(1 if each == dim else size for each, size in enumerate(source.shape)))
        return self.generic([(source, loops), (other, indices)], loops)

    def reverse(self, source):
        loops = range(len(source.shape))
        indices = [f"{size - 1} - d{dim}" if size % DYNAMIC else dim for dim, size in enumerate(source.shape)]
        return self.generic([(self.partner(source.shape), loops), (source, indices)], loops)

    def gather(self, source):
        table, loops = self.random.choice(self.tensors), range(len(source.shape))
        indices = listed(self.constant(self.random.randrange(size)) for size in table.shape)
        return self.generic([(source, loops)], loops, extra=f"tensor.extract {table.name}[{indices}] : {table.type}")

    def measure(self, source):
        """The size of a tensor that may have no other use goes into the elements."""
        measured, loops = self.random.choice(self.tensors), range(len(source.shape))
        self.used.add(measured)
        dim = self.constant(self.random.randrange(len(measured.shape)))
        size = self.emit(f"tensor.dim {measured.name}, {dim} : {measured.type}").name
        return self.generic([(source, loops)], loops, extra=f"arith.index_cast {size} : index to i32")

    def blank(self, source):
        self.tensors.append(self.filled(self.empty(source.shape, self.sizes(source))))
        return self.elementwise(source)

    def row(self, source):
        """A slice that drops a dimension."""
        rank = len(source.shape)
        dim = self.random.randrange(rank)
        sizes = [1 if each == dim else size for each, size in enumerate(self.sizes(source))]
        box = f"{[(source.shape[dim] - 1) * (each == dim) for each in range(rank)]} [{listed(sizes)}] {[1] * rank}"
        text = f"tensor.extract_slice {source.name}{box} : {source.type} to RESULT"
        return rank > 1 and self.emit(text, source.shape[:dim] + source.shape[dim + 1 :])

    def resized(self, source, size_from):
        """A static dimension, and the shape in which it has another static size."""
        dim = self.random.randrange(len(source.shape))
        size = size_from(source.shape[dim])
        is_fit = source.shape[dim] % DYNAMIC and size % DYNAMIC and prod(source.shape) < 5000
        return dim, is_fit and (*source.shape[:dim], size, *source.shape[dim + 1 :])

    def slice(self, source):
        dim, shape = self.resized(source, lambda size: size // 2)
        if not shape:
            return None
        sizes = [shape[dim] if each == dim else self.size(source, each) for each in range(len(shape))]
        offsets = [int(each == dim) for each in range(len(shape))]
        box = f"{offsets} [{listed(sizes)}] {[offset + 1 for offset in offsets]}"
        return self.emit(f"tensor.extract_slice {source.name}{box} : {source.type} to RESULT", shape)

    def crop(self, source):
        """A slice without strides, of an op that has no other user."""
        source = self.elementwise(source)
        dim, shape = self.resized(source, lambda size: size // 2)
        if not shape:
            return source
        sizes = [shape[dim] if each == dim else self.size(source, each) for each in range(len(shape))]
        box = f"{[int(each == dim) for each in range(len(shape))]} [{listed(sizes)}] {[1] * len(shape)}"
        return self.emit(f"tensor.extract_slice {source.name}{box} : {source.type} to RESULT", shape)

    def stack(self, source):
        joined = self.concat(source)
        return joined and self.regroup(joined)

    def concat(self, source):
        dim, shape = self.resized(source, lambda size: size * 2)
        operands = f"{source.name}, {self.partner(source.shape).name} : ({source.type}, {source.type})"
        return shape and self.emit(f"tensor.concat dim({dim}) {operands} -> RESULT", shape)

    def pad(self, source):
        dim, shape = self.resized(source, lambda size: size + 2)
        border = [int(each == dim) for each in range(len(source.shape))]
        indices = listed(f"%i{each}: index" for each in range(len(border)))
        body = f"{{ ^bb0({indices}): %three = arith.constant 3 : i32 tensor.yield %three : i32 }}"
        text = f"tensor.pad {source.name} low{border} high{border} {body} : {source.type} to RESULT"
        return shape and self.emit(text, shape)

    def named(self, source):
        operands = f"ins({source.name}, {self.partner(source.shape).name} : RESULT, RESULT)"
        return self.emit(f"linalg.add {operands} outs({source.name} : RESULT) -> RESULT", source.shape)

    def loop(self, source):
        """A region that uses tensors from outside."""
        bounds = f"{self.constant(0)} to {self.constant(2)} step {self.constant(1)}"
        outside, self.lines = self.lines, []
        carried = Tensor("%carried", source.shape)
        result = self.elementwise(carried)
        self.elementwise(self.reshape(result))
        body, self.lines = f"{' '.join(self.lines)} scf.yield {result.name} : RESULT", outside
        header = f"scf.for %step = {bounds} iter_args(%carried = {source.name}) -> (RESULT)"
        return self.emit(f"{header} {{ {body} }}", source.shape)


class RegularGraph(RandomGraph):
    """Elementwise ops on one argument, connected in a fixed pattern."""

    reads_init = 0

    def __init__(self):
        super().__init__(0, steps=0)
        self.lines, self.arguments = [], []
        self.input = self.argument((5, 24))

    def combine(self, *inputs, inits=()):
        return self.generic([(input, [0, 1]) for input in inputs], [0, 1], inits=inits)

    def returning(self, *results):
        """The text of the function, with an expand_shape on each result."""
        text = "tensor.expand_shape {0.name} [[0], [1, 2]] output_shape [5, 4, 6] : {0.type} into RESULT"
        self.tensors = [self.input, *(self.emit(text.format(result), (5, 4, 6)) for result in results)]
        return str(self)


def diamonds(count):
    graph = RegularGraph()
    last = graph.input
    for _ in range(count):
        last = graph.combine(graph.combine(last), graph.combine(last))
    return graph.returning(last)


def fan_in(count):
    """One op reads all users of one producer."""
    graph = RegularGraph()
    top = graph.combine(graph.input)
    return graph.returning(graph.combine(*(graph.combine(top) for _ in range(count))))


def fan_out(count):
    """One producer starts many short chains."""
    graph = RegularGraph()
    top = graph.combine(graph.input)
    return graph.returning(*(graph.combine(graph.combine(top)) for _ in range(count)))


def reused_inits(count):
    """Each producer is the init of the next, and can fuse only after that one has."""
    graph = RegularGraph()
    producers = [graph.combine(graph.input)]
    for _ in range(count):
        producers.append(graph.combine(graph.input, inits=producers[-1:]))
    return graph.returning(*map(graph.combine, reversed(producers)))
