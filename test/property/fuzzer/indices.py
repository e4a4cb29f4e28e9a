"""Roundabout ways to compute an index whose value at run time is known, so that accesses stay in bounds."""

from .function import Value, commas


def holding(number):
    return Value("", "index", number=number)


def index(f, number, depth=2):
    known = f.known(lambda value: value.number == number)
    if known and f.chance(0.4):
        return f.rng.choice(known)
    ways = [constant, dim, dim, dim] + [argument] * f.program.is_dynamic(number)
    if depth and f.chance(0.3):
        ways = [applied, applied, extreme, arithmetic, linearized, delinearized]
    return f.show(f.rng.choice(ways)(f, number, depth - 1))


def mixed(f, numbers, static=None):
    """A list of sizes or offsets, with a value for each that is not static."""
    static = f.staticness(numbers) if static is None else static
    return f"[{commas(n if known else index(f, n) for n, known in zip(numbers, static, strict=True))}]"


def dynamic_sizes(f, like):
    return commas(index(f, size) for size, known in zip(like.shape, like.static, strict=True) if not known)


def empty(f, like):
    return f.emit(like, f"tensor.empty({dynamic_sizes(f, like)}) : {like.type}")


def constant(f, number, depth=0):
    return f.emit(holding(number), f"arith.constant {number} : index")


def argument(f, number, depth):
    return f.argument(holding(number))


def dim(f, number, depth):
    tensors = f.known(lambda value: value.shape and number in value.shape)
    if not tensors:
        return constant(f, number)
    source = f.rng.choice(tensors[-4:])
    position = constant(f, f.rng.choice([at for at, size in enumerate(source.shape) if size == number]))
    return f.emit(holding(number), f"tensor.dim {source}, {position} : {source.type}")


def expression(rng, numbers, depth):
    """An affine expression of d0, d1... and its value."""
    if depth == 0:
        position = rng.randrange(len(numbers))
        return f"d{position}", numbers[position]
    text, value = expression(rng, numbers, depth - 1)
    other, second = expression(rng, numbers, rng.randrange(depth))
    n = rng.choice([1, 2, 2, 3, 4, 4, 6, 8])
    return rng.choice(
        [
            (f"({text} + {other})", value + second),
            (f"({text} - {other})", value - second),
            (f"({text} * {n} + {other})", value * n + second),
            (f"({text} - {n})", value - n),
            (f"({text} * {-n})", value * -n),
            (f"({text} floordiv {n})", value // n),
            (f"({text} ceildiv {n})", -(-value // n)),
            (f"({text} mod {n})", value % n),
        ]
    )


def affine_op(f, name, number, gaps, depth):
    numbers = [f.size() for _ in range(f.rng.randint(1, 2))]
    found = [expression(f.rng, numbers, f.rng.randint(0, 3)) for _ in gaps]
    results = commas(f"{text} + {number + gap - value}" for (text, value), gap in zip(found, gaps, strict=True))
    map = f"affine_map<({commas(f'd{at}' for at in range(len(numbers)))}) -> ({results})>"
    return f.emit(holding(number), f"affine.{name} {map}({commas(index(f, n, depth) for n in numbers)})")


def applied(f, number, depth):
    return affine_op(f, "apply", number, [0], depth)


def extreme(f, number, depth):
    name, sign = f.rng.choice([("min", 1), ("max", -1)])
    return affine_op(f, name, number, f.rng.sample([0, sign * f.rng.randint(0, 3)], 2), depth)


def arithmetic(f, number, depth):
    n = f.rng.randint(1, 4)
    name, left, right = f.rng.choice(
        [
            ("addi", number - n, n),
            ("subi", number + n, n),
            ("muli", number, 1),
            ("divui", number * n, n),
            ("ceildivsi", number * n, n),
            ("remsi", 2 * number + n, number + n),
            ("minsi", number + n, number),
            ("maxsi", number, number - n),
        ]
        if number >= 0
        else [("subi", n, n - number)]
    )
    return f.emit(holding(number), f"arith.{name} {index(f, left, depth)}, {index(f, right, depth)} : index")


def linearized(f, number, depth):
    if number < 0:
        return constant(f, number)
    inner = f.rng.randint(1, 4)
    parts = commas(index(f, part, depth) for part in divmod(number, inner))
    basis = mixed(f, [number // inner + 1, inner][f.rng.randrange(2) :])[1:-1]
    hint = f.rng.choice(["", "disjoint"])
    return f.emit(holding(number), f"affine.linearize_index {hint} [{parts}] by ({basis}) : index")


def delinearized(f, number, depth):
    if number < 0:
        return constant(f, number)
    parts = f.rng.sample([number, f.rng.randrange(3)], 2)
    basis = [part + f.rng.randint(1, 2) for part in parts]
    whole, written = index(f, parts[0] * basis[1] + parts[1], depth), mixed(f, basis[f.rng.randrange(2) :])[1:-1]
    results = [f.fresh(holding(part)) for part in parts]
    f.write(f"{commas(results)} = affine.delinearize_index {whole} into ({written}) : index, index")
    return results[parts.index(number)]
