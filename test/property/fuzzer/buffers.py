"""Recipes that take a tensor through a memref or a vector."""

from math import prod

from . import scalars
from .function import commas, is_float, tensor_type, typed
from .indices import constant, dynamic_sizes, index
from .structured import destination, pick


class Buffer:
    def __init__(self, f, source):
        self.f, self.like, self.type = f, source, f"memref<{source.dims}{source.element}>"
        self.name = f.emit(source, f"memref.alloc({dynamic_sizes(f, source)}) : {self.type}").name
        f.write(
            f"bufferization.materialize_in_destination {source} in writable {self.name}"
            f" : ({source.type}, {self.type}) -> ()"
        )

    def place(self):
        position = commas(index(self.f, self.f.rng.randrange(min(size, 2))) for size in self.like.shape)
        return f"{self.name}[{position}] : {self.type}"

    def swap_elements(self, other):
        """Loads around a store, which may not be merged."""
        f, element, place = self.f, self.like.element, self.place()
        before = f.show(f.emit(element, f"memref.load {place}"))
        f.write(f"memref.store {scalars.scalar(f, element)}, {self.f.rng.choice([place, self.place()])}")
        after = f.show(f.emit(element, f"memref.load {place}"))
        f.write(f"memref.store {scalars.combine(f, [before, after], element)}, {other.place()}")

    def add(self, other):
        operands = f"{self.name}, {other.name} : {self.type}, {other.type}"
        self.f.write(f"linalg.add ins({operands}) outs({self.name} : {self.type})")

    def copy(self, other):
        if other is not self:
            self.f.write(f"memref.copy {other.name}, {self.name} : {other.type} to {self.type}")

    def fill_part(self, other):
        f, shape, element = self.f, self.like.shape, self.like.element
        if not shape or not all(self.like.static):
            return
        offsets = [f.rng.randrange(size) for size in shape]
        part = tensor_type([size - at for size, at in zip(shape, offsets, strict=True)], element)
        strides = [prod(shape[dim + 1 :]) for dim in range(len(shape))]
        start = sum(at * stride for at, stride in zip(offsets, strides, strict=True))
        type = f"memref<{part.dims}{element}, strided<{strides}, offset: {start}>>"
        where = f"{offsets} {list(part.shape)} {[1] * len(shape)}"
        view = f.emit(part, f"memref.subview {self.name}{where} : {self.type} to {type}")
        f.write(f"linalg.fill ins({typed(scalars.scalar(f, element))}) outs({view} : {type})")

    def multiply(self, other):
        f, shape, element = self.f, self.like.shape, self.like.element
        if len(shape) == 2:
            inner = f.size()
            left, right = (Buffer(f, f.tensor(each, element)) for each in ([shape[0], inner], [inner, shape[1]]))
            operands = f"{left.name}, {right.name} : {left.type}, {right.type}"
            f.write(f"linalg.matmul ins({operands}) outs({self.name} : {self.type})")


def in_memory(f, shape, element):
    buffers = [Buffer(f, f.tensor(shape, element)) for _ in range(f.rng.randint(1, 2))]
    edits = [Buffer.swap_elements, Buffer.add, Buffer.copy, Buffer.fill_part, Buffer.multiply]
    for edit in f.rng.choices(edits, k=3):
        edit(f.rng.choice(buffers), f.rng.choice(buffers))
    first, *others = buffers
    f.write(*(f"memref.dealloc {each.name} : {each.type}" for each in others))
    return f.emit(first.like, f"bufferization.to_tensor {first.name} restrict : {first.type} to {first.like.type}")


def in_vectors(f, shape, element):
    if not shape or prod(shape) > 64:
        return None

    def vector(sizes):
        return f"vector<{tensor_type(sizes, element).dims}{element}>"

    order = f.rng.sample(range(len(shape)), len(shape))
    read = [shape[order.index(dim)] for dim in range(len(shape))]
    source = f.tensor([max(size - f.rng.randrange(2), 1) for size in read], element)
    padding, extra, init = scalars.scalar(f, element), scalars.scalar(f, element), destination(f, shape, element)
    origin, type = commas([constant(f, 0)] * len(shape)), vector(pick(read, order))
    value = f.emit(element, f"vector.transfer_read {source}[{origin}], {padding} : {source.type}, {vector(read)}")
    value = f.emit(element, f"vector.transpose {value}, {order} : {vector(read)} to {type}")
    if f.chance(0.5):
        position = [f.rng.randrange(size) for size in shape]
        value = f.emit(element, f"vector.insert {extra}, {value}{position} : {element} into {type}")
    other = f.emit(element, f"vector.broadcast {extra} : {element} to {type}")
    if f.chance(0.5):
        value = f.emit(element, f"arith.{'addf' if is_float(element) else 'addi'} {value}, {other} : {type}")
    position = [f.rng.randrange(size) for size in shape]
    f.show(f.emit(element, f"vector.extract {value}{position} : {element} from {type}"))
    return f.emit(init, f"vector.transfer_write {value}, {init}[{origin}] : {type}, {init.type}")


RECIPES = [in_memory, in_memory, in_vectors]
