"""A whole module. Each leans towards a few families of ops, so that the patterns that need two of a kind fire."""

from . import buffers, control, layouts, structured, vectors
from .function import Function

FAMILIES = {
    "elementwise": structured.ELEMENTWISE_RECIPES,
    "products": structured.PRODUCT_RECIPES,
    "other linalg": structured.OTHER_RECIPES,
    "tm_tensor": structured.ORDERED_RECIPES,
    "reshapes": layouts.RESHAPE_RECIPES,
    "layouts": layouts.LAYOUT_RECIPES,
    "packs": layouts.PACK_RECIPES,
    "sources": layouts.SOURCE_RECIPES,
    "control": control.RECIPES,
    "buffers": buffers.RECIPES,
    "vectors": vectors.RECIPES,
}
RANKS = [0, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4]
ELEMENTS = ["f32"] * 6 + ["i32"] * 6 + ["f16", "f64", "i8", "i64", "i1"]


class Program:
    def __init__(self, rng, favourites):
        self.rng = rng
        self.dialect = rng.choice(["func", "func", "util"])
        self.dynamic_share = rng.choice([0, 0, 0, 0, 0, 0.2, 0.5, 1])
        self.dynamic_sizes = rng.choice([[], [], rng.sample(range(9), 3)])
        self.weights = [rng.choice([6, 12] if name in favourites else [0, 0, 0, 1, 1, 4]) for name in FAMILIES]
        self.weights[0] += 1  # Elementwise ops can make any tensor, so the search for a recipe ends.
        self.empty_share = rng.choice([0, 0, 0, 0.3])
        self.odd_index_share = rng.choice([0, 0.05, 0.05, 0.4])
        self.budget = rng.choice([5, 8, 12])
        self.definitions, self.symbol_count = [], 0
        main = Function(self, "main", depth=rng.randint(3, 6))
        results = []
        while self.budget > 2:
            results.append(main.computed(main.shape(rng.choice(RANKS)), rng.choice(ELEMENTS)))
        while main.chance(0.3):
            results.append(rng.choice(main.visible))
        self.text = "\n".join([*self.definitions, main.text("public", results), ""])

    def recipes(self, shape):
        """Without end, for the caller to try until one suits."""
        while 0 in shape:
            yield self.rng.choice(structured.RECIPES_FOR_NO_ELEMENTS)
        while True:
            [family] = self.rng.choices([*FAMILIES.values()], self.weights)
            yield from self.rng.choices(family, k=5)

    def is_dynamic(self, size):
        """Some programs hide a size wherever it appears, as a batch size is hidden, and others here and there."""
        return size in self.dynamic_sizes or self.rng.random() < self.dynamic_share

    def near(self, element):
        """The element type for an operand: mostly that of the result."""
        return element if self.rng.random() < 0.88 else self.rng.choice(ELEMENTS)

    def symbol(self, stem):
        self.symbol_count += 1
        return f"{stem}{self.symbol_count}"
