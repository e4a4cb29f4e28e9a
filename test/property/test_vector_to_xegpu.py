"""Random transfers move the same elements as XeGPU accesses, for a subgroup and for its lanes."""

import random

import pytest
from property.test_distribute import check, seeds

KERNELS = 16


def shaped(kind, shape, element):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


class Kernel:
    """One read and one write, each with its own layout, order of dimensions, mask and bounds."""

    target = True

    def __init__(self, rng):
        self.rng, self.element, self.lines, self.arguments = rng, rng.choice(["f16", "f32", "i8", "i64"]), [], []
        self.shape = [rng.choice([1, 2, 8, 16, 32]) for _ in range(rng.choice([0, 1, 2, 2, 2]))]
        type = shaped("vector", self.shape, self.element)
        padding = self.emit(f"arith.constant {rng.choice('01')}{'.0' * ('f' in self.element)} : {self.element}")
        place, rest, memref = self.access(may_broadcast=True)
        value = self.emit(f"vector.transfer_read {place}, {padding}{rest} : {memref}, {type}")
        place, rest, memref = self.access(may_broadcast=False)
        self.lines.append(f"vector.transfer_write {value}, {place}{rest} : {type}, {memref}")

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def access(self, may_broadcast):
        rng, rank = self.rng, len(self.shape) + self.rng.randint(0, 1)
        sizes = [rng.choice([3, 16, 40, 64]) for _ in range(rank)]
        dims = rng.sample(range(rank), len(self.shape))
        dims = [None if may_broadcast and rng.random() < 0.15 else dim for dim in dims]
        layout = ""
        if rank and rng.random() < 0.3:
            strides = [rng.choice([1, 1, 2])]
            for size in sizes[:0:-1]:
                strides.insert(0, strides[0] * (size + rng.choice([0, 1, 32])))
            layout = f", strided<{strides}, offset: {rng.choice([0, 3, 64])}>"
        memref = shaped("memref", sizes, self.element + layout)
        self.arguments.append(f"%m{len(self.arguments)}: {memref}")
        indices = [self.emit(f"arith.constant {rng.choice([0, 0, 1, 2])} : index") for _ in sizes]
        moved = [self.shape[dims.index(dim)] for dim in range(rank) if dim in dims]
        mask = ""
        if moved and rng.random() < 0.3:
            limits = [rng.randint(1, size) for size in moved]
            mask = ", " + self.emit(f"vector.constant_mask {limits} : {shaped('vector', moved, 'i1')}")
        results = ", ".join("0" if dim is None else f"d{dim}" for dim in dims)
        map = f"affine_map<({', '.join(f'd{dim}' for dim in range(rank))}) -> ({results})>"
        rest = f"{mask} {{in_bounds = {str([dim is None for dim in dims]).lower()}, permutation_map = {map}}}"
        return f"%m{len(self.arguments) - 1}[{', '.join(indices)}]", rest, memref

    def text(self):
        head = f"gpu.func @k({', '.join(self.arguments)}) kernel attributes {{known_block_size = array<i32: 1, 1, 1>}}"
        return "\n".join(["gpu.module @m [#xevm.target] {", head + " {", *self.lines, "gpu.return", "}", "}\n"])


@pytest.mark.parametrize("seed", seeds())
def test_transfers(seed):
    rng = random.Random(seed)
    check([Kernel(rng) for _ in range(KERNELS)], ["--convert-vector-to-xegpu", "--xegpu-distribute"])
