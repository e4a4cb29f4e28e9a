"""Recipes that compute a tensor as a vector. A way takes (function, shape, element), and may return None."""

from math import prod

from . import scalars
from .function import Value, commas, is_float
from .indices import constant, index
from .layouts import nested_literal
from .structured import destination, pick


class Vector(Value):
    @property
    def type(self):
        return f"vector<{self.dims}{self.element}>" if self.shape else self.element


def vector_type(shape, element):
    return Vector("", element, tuple(shape), (True,) * len(shape))


def vector(f, shape, element, depth):
    """With no dimensions, a scalar."""
    like = vector_type(shape, element)
    if depth > 0 and prod(shape) <= 96 and len(shape) < 4:
        return f.emit(like, next(filter(None, (way(f, like, depth - 1) for way in f.rng.sample(WAYS, len(WAYS))))))
    if not shape:
        return scalars.scalar(f, element)
    return f.emit(like, f.rng.choice([bounded] if element == "i1" else [read, read, literal, listed])(f, like))


def operand(f, like, shape, depth):
    return vector(f, shape, like.element, depth - f.rng.randrange(2))


def origin(f, like):
    return commas([constant(f, 0)] * len(like.shape))


def read(f, like):
    source = f.tensor([max(size - f.rng.randrange(2), 1) for size in like.shape], like.element)
    padding = scalars.scalar(f, like.element)
    return f"vector.transfer_read {source}[{origin(f, like)}], {padding} : {source.type}, {like.type}"


def literal(f, like):
    return f"arith.constant dense<{nested_literal(f.rng, like.shape * f.chance(0.7), like.element)}> : {like.type}"


def listed(f, like):
    choices = [scalars.scalar(f, like.element) for _ in range(f.rng.randint(1, 3))]
    return f"vector.from_elements {commas(f.rng.choices(choices, k=prod(like.shape)))} : {like.type}"


def bounded(f, like):
    return f"vector.create_mask {commas(index(f, f.rng.randint(0, size + 1)) for size in like.shape)} : {like.type}"


def position(f, sizes):
    return commas(at if f.chance(0.8) else index(f, at) for at in (f.rng.randrange(min(size, 2)) for size in sizes))


def extract(f, like, depth):
    outer = [f.rng.randint(1, 3) for _ in range(f.rng.randint(1, 2))]
    source = operand(f, like, [*outer, *like.shape], depth)
    return f"vector.extract {source}[{position(f, outer)}] : {like.type} from {source.type}"


def insert(f, like, depth):
    if not like.shape:
        return None
    count = f.rng.randint(1, len(like.shape))
    part, whole = operand(f, like, like.shape[count:], depth), operand(f, like, like.shape, depth)
    return f"vector.insert {part}, {whole}[{position(f, like.shape[:count])}] : {part.type} into {like.type}"


def broadcast(f, like, depth):
    if not like.shape:
        return None
    source = operand(f, like, [f.rng.choice([1, n, n]) for n in like.shape[f.rng.randint(0, len(like.shape)) :]], depth)
    return f"vector.broadcast {source} : {source.type} to {like.type}"


def transpose(f, like, depth):
    if not like.shape:
        return None
    order = f.rng.sample(range(len(like.shape)), len(like.shape))
    source = operand(f, like, pick(like.shape, map(order.index, sorted(order))), depth)
    return f"vector.transpose {source}, {order} : {source.type} to {like.type}"


def shape_cast(f, like, depth):
    if not like.shape:
        return None
    source = operand(f, like, f.rng.choice([[prod(like.shape)], like.shape[::-1], [1, *like.shape]]), depth)
    return f"vector.shape_cast {source} : {source.type} to {like.type}"


def extract_slice(f, like, depth):
    if not like.shape:
        return None
    sizes = list(like.shape[: f.rng.randint(1, len(like.shape))])
    offsets = [f.rng.randrange(2) for _ in sizes]
    larger = [at + size + f.rng.randrange(2) for at, size in zip(offsets, sizes, strict=True)]
    source = operand(f, like, [*larger, *like.shape[len(sizes) :]], depth)
    box = f"{{offsets = {offsets}, sizes = {sizes}, strides = {[1] * len(sizes)}}}"
    return f"vector.extract_strided_slice {source} {box} : {source.type} to {like.type}"


def insert_slice(f, like, depth):
    if not like.shape:
        return None
    offsets = [f.rng.randrange(min(size, 2)) for size in like.shape]
    sizes = [max(1, size - at - f.rng.randrange(2)) for size, at in zip(like.shape, offsets, strict=True)]
    part, whole = operand(f, like, sizes[f.rng.randrange(len(sizes)) :], depth), operand(f, like, like.shape, depth)
    box = f"{{offsets = {offsets}, strides = {[1] * len(part.shape)}}}"
    return f"vector.insert_strided_slice {part}, {whole} {box} : {part.type} into {like.type}"


def select(f, like, depth):
    if not like.shape:
        return None
    mask = vector(f, like.shape, "i1", f.rng.randrange(3))
    choices = commas(operand(f, like, like.shape, depth) for _ in range(2))
    return f"arith.select {mask}, {choices} : {mask.type}, {like.type}"


def shuffle(f, like, depth):
    if not like.shape:
        return None
    first, second = (operand(f, like, [f.rng.randint(1, 2), *like.shape[1:]], depth) for _ in range(2))
    rows = range(first.shape[0] + second.shape[0])
    return f"vector.shuffle {first}, {second} {f.rng.choices(rows, k=like.shape[0])} : {first.type}, {second.type}"


def through_tensor(f, like, depth):
    """Some writes near each other, and a read that may meet one."""
    if not like.shape or like.element == "i1":
        return None
    whole = f.tensor([2 * max(like.shape)] * len(like.shape), like.element)
    places = [commas(constant(f, f.rng.choice([0, 0, 1, max(like.shape)])) for _ in like.shape) for _ in range(2)]
    dims = [f"d{dim}" for dim in range(len(like.shape))]

    def in_order(order):
        return f"{{permutation_map = affine_map<({commas(dims)}) -> ({commas(pick(dims, order))})>}}"

    for _ in range(f.rng.randint(1, 3)):
        order = f.rng.sample(range(len(dims)), len(dims))
        value = operand(f, like, pick(like.shape, order), depth - 1)
        access = f"{whole}[{f.rng.choice(places)}] {in_order(order)}"
        whole = f.emit(whole, f"vector.transfer_write {value}, {access} : {value.type}, {whole.type}")
    padding = scalars.scalar(f, like.element)
    return f"vector.transfer_read {whole}[{f.rng.choice(places)}], {padding} : {whole.type}, {like.type}"


def arithmetic(f, like, depth):
    if like.element == "i1":
        return None
    name = f.rng.choice(scalars.FLOAT_OPS if is_float(like.element) else scalars.INTEGER_OPS)
    return f"arith.{name} {commas(operand(f, like, like.shape, depth) for _ in range(2))} : {like.type}"


WAYS = [
    extract,
    extract,
    insert,
    insert,
    broadcast,
    transpose,
    shape_cast,
    extract_slice,
    insert_slice,
    select,
    shuffle,
    through_tensor,
    arithmetic,
]


def in_vectors(f, shape, element):
    if prod(shape) > 64 or element == "i1":  # LLVM packs a vector of those into bits, so other judges would differ.
        return None
    value, init = vector(f, shape, element, depth=4), destination(f, shape, element)
    if not shape:
        return f.emit(init, f"tensor.insert {value} into {init}[] : {init.type}")
    return f.emit(init, f"vector.transfer_write {value}, {init}[{origin(f, value)}] : {value.type}, {init.type}")


RECIPES = [in_vectors]
