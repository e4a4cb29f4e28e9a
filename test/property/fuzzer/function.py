"""The text of one function, grown backwards: ask for a tensor of some shape, and a random recipe computes one."""

from contextlib import contextmanager
from math import prod
from typing import NamedTuple

SIZES = [1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 6, 6, 7, 8]


class Value(NamedTuple):
    """`shape` is what a tensor has when the program runs, and `number` what an index holds."""

    name: str
    element: str
    shape: tuple | None = None
    static: tuple = ()
    number: int | None = None

    def __str__(self):
        return self.name

    @property
    def dims(self):
        return "".join(f"{size}x" if known else "?x" for size, known in zip(self.shape, self.static, strict=True))

    @property
    def type(self):
        return self.element if self.shape is None else f"tensor<{self.dims}{self.element}>"

    @property
    def given(self):
        """As an INPUTS line writes it."""
        if self.shape is None:
            return str(self.number if self.number is not None else 1 if self.element == "i1" else 3)
        return "x".join(map(str, self.shape))


def tensor_type(shape, element, static=None):
    return Value("", element, tuple(shape), tuple([True] * len(shape) if static is None else static))


def commas(items):
    return ", ".join(map(str, items))


def types(values):
    return commas(value.type for value in values)


def typed(*values):
    return f"{commas(values)} : {types(values)}"


def declared(values):
    return commas(f"{value}: {value.type}" for value in values)


def is_float(element):
    return element[0] in "fb"


def chain(last, *earlier):
    """A recipe for `last`, whose first tensor operand comes from the next recipe given, and so on."""

    def recipe(f, shape, element):
        f.next_recipe = chain(*earlier) if earlier else None
        value = last(f, shape, element)
        f.next_recipe = None
        return value

    return recipe


def fork(first, second, join):
    """A recipe in which one tensor has two users, where their operands have its shape."""

    def recipe(f, shape, element):
        shared = f.tensor(shape, element)

        def reuse(f, *wanted):
            return shared if wanted == (shape, element) else None

        sides = [chain(side, reuse)(f, shape, element) or shared for side in (first, second)]
        return join(f, *sides)

    return recipe


class Function:
    """A recipe takes (function, shape, element), and returns a tensor, or None if it cannot make such a one."""

    def __init__(self, program, name, depth):
        self.program, self.rng, self.name, self.depth = program, program.rng, name, depth
        self.arguments, self.lines, self.visible = [], [], []
        self.count = 0
        self.allows_blocks = True
        self.next_recipe = None

    def chance(self, share):
        return self.rng.random() < share

    def size(self):
        return self.rng.choice(SIZES)

    def extent(self):
        """A size for where an empty tensor would do."""
        return 0 if self.chance(self.program.empty_share) else self.size()

    def shape(self, rank):
        return tuple(self.size() if rank < 4 else self.rng.randint(1, 4) for _ in range(rank))

    def staticness(self, shape):
        return tuple(not self.program.is_dynamic(size) for size in shape)

    def some_type(self, shape, element):
        return tensor_type(shape, element, self.staticness(shape))

    def fresh(self, like):
        self.count += 1
        return (Value("", like) if isinstance(like, str) else like)._replace(name=f"%v{self.count}")

    def write(self, *lines):
        self.lines += lines

    def emit(self, like, text):
        value = self.fresh(like)
        self.write(f"{value} = {text}")
        return value

    def show(self, value):
        """Let later ops use the value, until its scope ends."""
        self.visible.append(value)
        return value

    def argument(self, like):
        self.arguments.append(self.fresh(like))
        return self.arguments[-1]

    def known(self, suits):
        return [value for value in self.arguments + self.visible if suits(value)]

    @contextmanager
    def scope(self, *values, allows_blocks=False):
        before = self.visible, self.allows_blocks
        self.visible, self.allows_blocks = [*self.visible, *values], allows_blocks
        yield
        self.visible, self.allows_blocks = before

    def tensor(self, shape, element):
        """Any tensor of that shape, with every element defined."""
        shape, (recipe, self.next_recipe) = tuple(shape), (self.next_recipe, None)
        if recipe and 0 not in shape and (value := recipe(self, shape, element)):
            return self.show(value)
        known = self.known(lambda value: value.shape == shape and value.element == element)
        if known and self.chance(0.35):
            return self.rng.choice(known[-3:])
        if self.depth > 0 and self.program.budget > 0 and prod(shape) < 500 and self.chance(0.8):
            return self.computed(shape, element)
        return self.argument(self.some_type(shape, element))

    def computed(self, shape, element):
        self.depth -= 1
        self.program.budget -= 1
        value = next(filter(None, (recipe(self, shape, element) for recipe in self.program.recipes(shape))))
        self.depth += 1
        assert (value.shape, value.element) == (shape, element)
        return self.show(value)

    def cast(self, value, like):
        if value.type == like.type:
            return value
        return self.emit(like, f"tensor.cast {value} : {value.type} to {like.type}")

    def tensor_like(self, like):
        return self.cast(self.tensor(like.shape, like.element), like)

    def text(self, visibility, results):
        dialect = self.program.dialect
        header = f"{dialect}.func {visibility} @{self.name}({declared(self.arguments)}) -> ({types(results)}) {{"
        inputs = [f"// INPUTS: @{self.name} {commas(value.given for value in self.arguments)}"] * bool(self.arguments)
        return "\n".join([*inputs, header, *self.lines, f"{dialect}.return {typed(*results)}", "}"])
