"""Recipes that take a tensor through memrefs, whose views may overlap."""

from math import prod
from typing import NamedTuple

from . import scalars
from .function import Value, commas, declared, typed, types
from .indices import dynamic_sizes, index, mixed
from .structured import affine_maps


class Buffer(NamedTuple):
    name: str
    like: Value
    """A tensor of its shape."""
    strides: tuple | None = None
    offset: int | None = 0
    """Here and in `strides`, None is dynamic."""

    def __str__(self):
        return self.name

    @property
    def type(self):
        layout = "" if self.strides is None else f", strided<{list(self.strides)}, offset: {self.offset}>"
        return f"memref<{self.like.dims}{self.like.element}{layout}>".replace("None", "?")

    @property
    def steps(self):
        """The strides, also where the type leaves them out."""
        shape, static = self.like.shape, self.like.static
        return self.strides or [prod(shape[d + 1 :]) if all(static[d + 1 :]) else None for d in range(len(shape))]


def emit(f, buffer, text):
    return buffer._replace(name=f.emit("index", f"{text}{buffer.type}").name)


def holding(f, source):
    buffer = emit(f, Buffer("", source), f"memref.alloc({dynamic_sizes(f, source)}) : ")
    f.write(
        f"bufferization.materialize_in_destination {source} in writable {buffer} : ({types([source, buffer])}) -> ()"
    )
    return buffer


def times(first, second):
    return None if None in (first, second) else first * second


def subview(f, whole, shape):
    part, room = f.some_type(shape, whole.like.element), zip(whole.like.shape, shape, strict=True)
    offsets = [f.rng.randint(0, size - taken) for size, taken in room]
    static = f.staticness(offsets)
    starts = [
        at and times(at, step) if known else None for at, known, step in zip(offsets, static, whole.steps, strict=True)
    ]
    offset = None if None in (whole.offset, *starts) else whole.offset + sum(starts)
    box = f"{mixed(f, offsets, static)} {mixed(f, shape, part.static)} {[1] * len(shape)}"
    return emit(f, Buffer("", part, tuple(whole.steps), offset), f"memref.subview {whole}{box} : {whole.type} to ")


def disguised(f, buffer):
    """The same elements under another name, or transposed."""
    like, way = buffer.like, f.rng.choice(["itself"] * 4 + ["cast", "select", "transpose"])
    if way == "cast" and like.shape:
        vague = like._replace(static=tuple(known and f.chance(0.5) for known in like.static))
        return emit(f, Buffer("", vague, (None,) * len(like.shape), None), f"memref.cast {buffer} : {buffer.type} to ")
    if way == "select":
        return emit(f, buffer, f"arith.select {scalars.condition(f)}, {buffer}, {buffer} : ")
    if way == "transpose" and like.shape and like.shape == like.shape[::-1]:
        dims = [f"d{dim}" for dim in range(len(like.shape))]
        turned = Buffer("", like._replace(static=like.static[::-1]), tuple(buffer.steps[::-1]), buffer.offset)
        return emit(
            f, turned, f"memref.transpose {buffer} ({commas(dims)}) -> ({commas(dims[::-1])}) : {buffer.type} to "
        )
    return buffer


def place(f, buffer):
    position = commas(index(f, f.rng.randrange(min(size, 2))) for size in buffer.like.shape)
    return f"{buffer}[{position}] : {buffer.type}"


def swap_elements(f, target, source):
    """Loads around a store, which may not be merged."""
    element, read = target.like.element, place(f, target)
    before = f.show(f.emit(element, f"memref.load {read}"))
    f.write(f"memref.store {scalars.scalar(f, element)}, {f.rng.choice([read, place(f, source)])}")
    after = f.show(f.emit(element, f"memref.load {read}"))
    f.write(f"memref.store {scalars.combine(f, [before, after], element)}, {place(f, source)}")


def fill(f, target, source):
    f.write(f"linalg.fill ins({typed(scalars.scalar(f, target.like.element))}) outs({typed(target)})")


def copy(f, target, source):
    between = emit(f, Buffer("", source.like), f"memref.alloca({dynamic_sizes(f, source.like)}) : ")
    f.write(f"memref.copy {source}, {between} : {source.type} to {between.type}")
    f.write(f"linalg.copy ins({typed(between)}) outs({typed(target)})")


def add_in_place(f, target, source):
    other = disguised(f, holding(f, f.tensor(target.like.shape, target.like.element)))
    f.write(f"linalg.add ins({typed(target, other)}) outs({typed(target)})")


def multiply(f, target, source):
    shape, element, inner = target.like.shape, target.like.element, f.size()
    if len(shape) == 2:
        left, right = (holding(f, f.tensor(each, element)) for each in ([shape[0], inner], [inner, shape[1]]))
        f.write(f"linalg.matmul ins({typed(disguised(f, left), right)}) outs({typed(target)})")


def step_by_step(f, target, source):
    """Its loops are marked as reductions, since the order of its steps shows if the operands overlap."""
    element, loops = target.like.element, [f"d{dim}" for dim in range(len(target.like.shape))]
    items, maps = [f.fresh(element), f.fresh(element)], affine_maps(len(loops), [loops, loops])
    iterators = commas(['"reduction"'] * len(loops))
    f.write(
        f"linalg.generic {{indexing_maps = {maps}, iterator_types = [{iterators}]}}"
        f" ins({typed(source)}) outs({typed(target)}) {{",
        f"^bb0({declared(items)}):",
    )
    f.write(f"linalg.yield {typed(scalars.combine(f, items, element))}", "}")


def affine_loop(f, target, source):
    shape, element, counter = target.like.shape, target.like.element, f.fresh("index")
    if not shape:
        return
    first, rest, limit = f.rng.randrange(shape[0]), [f.rng.randrange(size) for size in shape[1:]], f.rng.randrange(3)
    f.write(f"affine.for {counter} = {first} to {shape[0]} step {f.rng.randint(1, 2)} {{")
    back = f.emit("index", f"affine.apply affine_map<(d0) -> ({shape[0] - 1} - d0)>({counter})")
    value = f.emit(element, f"affine.load {source}[{commas([back, *rest])}] : {source.type}")
    tested = back if f.chance(0.6) else f.emit("index", f"arith.constant {f.size()} : index")
    f.write(f"affine.if affine_set<(d0) : (d0 - {limit} {f.rng.choice(['>=', '=='])} 0)>({tested}) {{")
    for position, end in ((counter, "} else {"), (f"{back} floordiv 2", "}}")):
        stored = scalars.combine(f, [value], element)
        f.write(f"affine.store {stored}, {target}[{commas([position, *rest])}] : {target.type}", end)


def parallel_loop(f, target, source):
    if target.like.shape:
        counters, value = [f.fresh("index") for _ in target.like.shape], scalars.scalar(f, target.like.element)
        f.write(f"scf.forall ({commas(counters)}) in ({commas(target.like.shape)}) {{")
        f.write(f"memref.store {value}, {target}[{commas(counters)}] : {target.type}", "}")


EDITS = [swap_elements, fill, copy, add_in_place, multiply, step_by_step, affine_loop, parallel_loop]


def in_memory(f, shape, element):
    buffers = [holding(f, f.tensor(shape, element)) for _ in range(f.rng.randint(1, 2))]
    for edit in f.rng.choices(EDITS, k=3):
        pair = f.rng.choices(buffers, k=2)
        for _ in range(f.rng.randrange(3) if shape else 0):
            part = [max(1, size - f.rng.randrange(2)) for size in pair[0].like.shape]
            pair = [subview(f, whole, part) for whole in pair]
        edit(f, *(disguised(f, each) for each in pair))
    first, *others = buffers
    f.write(*(f"memref.dealloc {typed(each)}" for each in others))
    return f.emit(first.like, f"bufferization.to_tensor {first} restrict : {first.type} to {first.like.type}")


RECIPES = [in_memory]
