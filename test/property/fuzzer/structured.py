"""Recipes for linalg's structured ops."""

from math import prod

from . import scalars
from .function import chain, commas, declared, fork, is_float, typed, types
from .indices import empty

NARROWER = {"f32": ["f32", "f32", "f16", "bf16"], "i32": ["i32", "i8", "i8"], "f64": ["f64", "f32", "i8"]}
PRODUCTS = [
    ("dot", "k", "k", ""),
    ("matvec", "mk", "k", "m"),
    ("vecmat", "k", "kn", "n"),
    ("matmul", "mk", "kn", "mn"),
    ("matmul", "mk", "kn", "mn"),
    ("matmul", "mk", "kn", "mn"),
    ("batch_matvec", "bmk", "bk", "bm"),
    ("batch_reduce_matmul", "bmk", "bkn", "mn"),
    ("batch_matmul", "bmk", "bkn", "bmn"),
    ("mmt4d", "mkac", "nkbc", "mnab"),
]
WINDOWS = [  # Capitals are the dimensions that the window slides over.
    ("conv_1d", "W", "w", "W"),
    ("conv_2d", "HW", "hw", "HW"),
    ("conv_1d_nwc_wcf", "nWc", "wcf", "nWf"),
    ("conv_1d_ncw_fcw", "ncW", "fcw", "nfW"),
    ("depthwise_conv_1d_nwc_wc", "nWc", "wc", "nWc"),
    ("pooling_nwc_sum", "nWc", "w", "nWc"),
    ("pooling_ncw_max", "ncW", "w", "ncW"),
    ("conv_2d_nhwc_hwcf", "nHWc", "hwcf", "nHWf"),
    ("conv_2d_nchw_fchw", "ncHW", "fchw", "nfHW"),
    ("depthwise_conv_2d_nhwc_hwc", "nHWc", "hwc", "nHWc"),
    ("pooling_nhwc_max", "nHWc", "hw", "nHWc"),
    ("pooling_nhwc_min", "nHWc", "hw", "nHWc"),
    ("pooling_nchw_sum", "ncHW", "hw", "ncHW"),
]


def affine_maps(loop_count, maps):
    dims = commas(f"d{loop}" for loop in range(loop_count))
    return f"[{commas(f'affine_map<({dims}) -> ({commas(map)})>' for map in maps)}]"


def destination(f, shape, element):
    """For an op that overwrites every element."""
    return empty(f, f.some_type(shape, element)) if f.chance(0.8) else f.tensor(shape, element)


def accumulator(f, shape, element):
    if f.chance(0.4):
        return f.tensor(shape, element)
    return f.show(fill(f, shape, element, scalars.constant(f, element, "0.0" if is_float(element) else 0)))


def named(f, name, inputs, init):
    return f.emit(init, f"linalg.{name} ins({typed(*inputs)}) outs({typed(init)}) -> {init.type}")


def fill(f, shape, element, value=None):
    return named(f, "fill", [value or scalars.scalar(f, element)], destination(f, shape, element))


def pointwise(f, shape, element):
    unary = ["copy", "abs", "negf", "tanh", "square"] if is_float(element) else ["copy"]
    binary = ["add", "sub", "mul", "max", "min", "elementwise kind=#linalg.elementwise_kind<add>"]
    name = f.rng.choice(unary + binary if element != "i1" else ["copy"])
    inputs = [f.tensor(shape, element) for _ in range(1 + (name in binary))]
    return named(f, name, inputs, destination(f, shape, element))


def product(f, shape, element):
    choices = [each for each in PRODUCTS if len(each[3]) == len(shape)]
    if not choices:
        return None
    name, left, right, out = f.rng.choice(choices)
    sizes = {letter: f.extent() for letter in left + right} | dict(zip(out, shape, strict=True))
    loops = [letter for letter in "bmnk" if letter in sizes]
    if name in ("matmul", "batch_matmul") and f.chance(0.4):
        left, right = (side[:-2] + "".join(f.rng.sample(side[-2:], 2)) for side in (left, right))
        maps = affine_maps(len(loops), [[f"d{loops.index(each)}" for each in side] for side in (left, right, out)])
        name = f"{f.rng.choice([name, 'contract'])} indexing_maps = {maps}"
    if name in ("matmul", "batch_matmul") and f.chance(0.1):
        name += " {cast = #linalg.type_fn<cast_unsigned>}"
    narrow = f.rng.choice(NARROWER.get(element, [element]))
    inputs = [f.tensor([sizes[letter] for letter in side], narrow) for side in (left, right)]
    return named(f, name, inputs, accumulator(f, shape, element))


def window(f, shape, element):
    choices = [each for each in WINDOWS if len(each[3]) == len(shape)]
    if not choices or element == "i1":
        return None
    name, image, kernel, out = f.rng.choice(choices)
    sizes = {letter: f.rng.randint(1, 3) for letter in image + kernel} | dict(zip(out, shape, strict=True))
    sliding = [letter for letter in out if letter.isupper()]
    stride = dilation = 1
    if len(sliding) < len(out):
        stride, dilation = f.rng.choice([1, 1, 2]), f.rng.choice([1, 1, 2])
        type = f"tensor<{len(sliding)}xi64>"
        name += f" {{strides = dense<{stride}> : {type}, dilations = dense<{dilation}> : {type}}}"
    for letter in sliding:
        sizes[letter] = (sizes[letter] - 1) * stride + (sizes[letter.lower()] - 1) * dilation + f.rng.choice([1, 1, 2])
    inputs = [f.tensor([sizes[letter] for letter in side], element) for side in (image, kernel)]
    return named(f, name, inputs, accumulator(f, shape, element))


def transpose(f, shape, element):
    if not shape:
        return None
    order = f.rng.sample(range(len(shape)), len(shape))
    source = f.tensor([shape[order.index(dim)] for dim in range(len(shape))], element)
    init = f.cast(destination(f, shape, element), source._replace(shape=shape, static=pick(source.static, order)))
    operands = f"ins({typed(source)}) outs({typed(init)})"
    if f.chance(0.7):
        return f.emit(init, f"linalg.transpose {operands} permutation = {order}")
    loops, items = range(len(shape)), [f.fresh(element) for _ in range(2)]
    maps = affine_maps(len(shape), [[f"d{loop}" for loop in each] for each in (loops, order)])
    header = f"""{{indexing_maps = {maps}, iterator_types = [{commas('"parallel"' for _ in loops)}]}}"""
    body = f"{{ ^bb0({declared(items)}): linalg.yield {typed(items[0])} }}"
    return f.emit(init, f"linalg.generic {header} {operands} {body} -> {init.type}")


def widening(f, shape, element):
    narrow = NARROWER.get(element, [element])[-1]
    return named(f, "copy", [f.tensor(shape, narrow)], destination(f, shape, element))


def pick(items, positions):
    return tuple(items[position] for position in positions)


def without(value, dims):
    kept = [dim for dim in range(len(value.shape)) if dim not in dims]
    return value._replace(shape=pick(value.shape, kept), static=pick(value.static, kept))


def broadcast(f, shape, element):
    if not shape:
        return None
    added = sorted(f.rng.sample(range(len(shape)), f.rng.randint(1, min(2, len(shape)))))
    init = destination(f, shape, element)
    source = f.tensor_like(without(init, added))
    return f.emit(init, f"linalg.broadcast ins({typed(source)}) outs({typed(init)}) dimensions = {added}")


def reduce(f, shape, element):
    if len(shape) > 3:
        return None
    rank = len(shape) + f.rng.choice([1, 1, 2])
    dims, sizes = sorted(f.rng.sample(range(rank), rank - len(shape))), iter(shape)
    source = f.tensor([f.extent() if dim in dims else next(sizes) for dim in range(rank)], element)
    init = f.cast(accumulator(f, shape, element), without(source, dims))
    item, total = f.fresh(element), f.fresh(element)
    header = f"linalg.reduce ins({typed(source)}) outs({typed(init)}) dimensions = {dims}"
    result = f.emit(init, f"{header} ({declared([item, total])}) {{")
    f.write(f"linalg.yield {typed(scalars.accumulate(f, total, item))}", "}")
    return result


def mapped(f, shape, element):
    init = destination(f, shape, element)
    inputs = [f.tensor_like(init._replace(element=f.program.near(element))) for _ in range(f.rng.randint(1, 2))]
    items = [f.fresh(each.element) for each in [*inputs, init]]
    result = f.emit(init, f"linalg.map ins({typed(*inputs)}) outs({typed(init)}) ({declared(items)}) {{")
    f.write(f"linalg.yield {typed(scalars.combine(f, items[:-1], element))}", "}")
    return result


def softmax(f, shape, element):
    if not shape or element != "f32" or f.chance(0.6):
        return None
    source = f.tensor(shape, element)
    return named(f, f"softmax dimension({f.rng.randrange(len(shape))})", [source], empty(f, source))


def scan(f, shape, element):
    if not shape:
        return None
    source, dim = f.tensor(shape, element), f.rng.randrange(len(shape))
    outs = [empty(f, source), f.tensor_like(without(source, [dim]))]
    results, total, item = [f.fresh(each) for each in outs], f.fresh(element), f.fresh(element)
    header = f"tm_tensor.scan dimension({dim}) inclusive({f.rng.choice(['true', 'false'])}) ins({typed(source)})"
    f.write(f"{commas(results)} = {header} outs({typed(*outs)}) {{", f"^bb0({declared([total, item])}):")
    f.write(f"tm_tensor.yield {typed(scalars.accumulate(f, total, item))}", f"}} -> {types(outs)}")
    return results[0]


def sort(f, shape, element):
    if not shape or prod(shape) > 24:  # Its loops are slow to interpret.
        return None
    source, pair = f.tensor(shape, element), [f.fresh(element), f.fresh(element)]
    result = f.emit(source, f"tm_tensor.sort dimension({f.rng.randrange(len(shape))}) outs({typed(source)}) {{")
    f.write(f"^bb0({declared(pair)}):")
    f.write(f"tm_tensor.yield {typed(scalars.compare(f, *pair))}", f"}} -> {source.type}")
    return result


def access(f, loop, extents):
    """An expression that has the loop in it, and the size of a dimension that it can index."""
    size, other = extents[loop], f.rng.randrange(len(extents))
    if not f.chance(f.program.odd_index_share) or 0 in extents:
        return f"d{loop}", size
    stride, shift = f.rng.choice([1, 1, 2]), f.rng.choice([0, 0, 2])
    sliding = f"d{loop} * {stride} + d{other} + {shift}", (size - 1) * stride + extents[other] + shift
    text, reach = f.rng.choice([sliding, ("0", 1), (f"d{loop} floordiv 2", size), (f"{size - 1} - d{loop}", size)])
    return text, reach + f.rng.randrange(2)


def generic(f, shape, element, reduction_count=0):
    rng = f.rng
    sizes = [*shape, *(f.extent() for _ in range(reduction_count))]
    loops = list(range(len(sizes))) if f.chance(0.6) else rng.sample(range(len(sizes)), len(sizes))
    parallel, reductions = loops[: len(shape)], loops[len(shape) :]
    extents = [sizes[loops.index(loop)] for loop in range(len(loops))]
    is_product = bool(reductions) and len(shape) > 1 and f.chance(0.5)
    if is_product:
        used = [parallel[:-1] + reductions, parallel[: rng.randrange(len(shape) - 1)] + parallel[-1:] + reductions]
    else:
        used = [sorted(loops)] * (bool(reductions) or f.chance(0.9))
        used += [
            sorted(rng.sample(loops, rng.choice([len(loops), rng.randint(0, len(loops))])))
            for _ in range(rng.randint(0, 2))
        ]
    maps, inputs = [], []
    for own in used:
        own = rng.sample(own, len(own)) if f.chance(0.25) else own
        own = own + own[:1] if len(own) < 3 and f.chance(0.05) else own  # A diagonal.
        # The first input gives each reduction loop its extent.
        plain = reductions if not inputs else []
        found = [(f"d{loop}", extents[loop]) if loop in plain else access(f, loop, extents) for loop in own]
        maps.append([text for text, _ in found])
        is_scalar = not own and f.chance(0.5)
        kind = element if is_product else f.program.near(element)
        inputs.append(scalars.scalar(f, kind) if is_scalar else f.tensor([size for _, size in found], kind))
    reads_outs = bool(reductions) or f.chance(0.2)
    orders = [range(len(shape))]
    if not is_product and f.chance(0.2):
        orders.append(rng.sample(range(len(shape)), len(shape)) if f.chance(0.5) else orders[0])
    inits = [(accumulator if reads_outs else destination)(f, pick(shape, order), element) for order in orders]
    inits = [rng.choice(alike(inputs, init)) if f.chance(0.15) else init for init in inits]
    maps += [[f"d{loop}" for loop in pick(parallel, order)] for order in orders]
    captured = [scalars.scalar(f, element)] if f.chance(0.1) else []
    table = f.tensor([extents[0]], element) if loops and f.chance(0.05) else None

    iterators = commas('"parallel"' if loop in parallel else '"reduction"' for loop in range(len(loops)))
    results, items, totals = ([f.fresh(each) for each in group] for group in (inits, elements(inputs), elements(inits)))
    f.write(
        f"{commas(results)} = linalg.generic {{indexing_maps = {affine_maps(len(loops), maps)},"
        f" iterator_types = [{iterators}]}} {f'ins({typed(*inputs)})' if inputs else ''} outs({typed(*inits)}) {{",
        f"^bb0({declared(items + totals)}):",
    )
    if is_product:
        multiply, add = ("mulf", "addf") if is_float(element) else ("muli", "addi")
        yielded = [scalars.binary(f, add, totals[0], scalars.binary(f, multiply, *items))]
    else:
        items += captured
        if loops and f.chance(0.2):
            items.append(f.emit("index", f"linalg.index {rng.choice(loops)} : index"))
        if table:
            position = f.emit("index", "linalg.index 0 : index")
            items.append(f.emit(element, f"tensor.extract {table}[{position}] : {table.type}"))
        yielded = [yielded_value(f, items, totals if reads_outs else [], total) for total in totals]
    f.write(f"linalg.yield {typed(*yielded)}", f"}} -> ({types(inits)})")
    for extra in results[1:]:
        f.show(extra)
    return results[0]


def alike(values, like):
    return [value for value in values if (value.shape, value.element) == (like.shape, like.element)] or [like]


def yielded_value(f, items, readable_totals, total):
    if f.chance(0.15):
        return f.rng.choice(alike(items + readable_totals, scalars.constant(f, total.element)))
    used = f.rng.sample(items, len(items) if f.chance(0.85) else f.rng.randint(0, len(items)))
    value = scalars.combine(f, used, total.element)
    if not readable_totals:
        return value
    return scalars.accumulate(f, total if f.chance(0.9) else f.rng.choice(readable_totals), value)


def elements(values):
    return [value.element for value in values]


def generic_reduction(f, shape, element):
    return generic(f, shape, element, f.rng.choice([1, 1, 2])) if len(shape) < 4 else None


def difference(f, left, right):
    name = "add" if left.element == "i1" else "sub"
    return named(f, name, [left, right], destination(f, left.shape, left.element))


def arithmetic(f, shape, element):
    """An op of arith on whole tensors."""
    operand = f.tensor(shape, element)
    name = f.rng.choice(["addf", "mulf", "maximumf"] if is_float(element) else ["addi", "muli", "xori"])
    return f.emit(operand, f"arith.{name} {operand}, {operand} : {operand.type}")


PRODUCT_RECIPES = [
    chain(fork(generic, generic, difference), product),
    product,
    generic_reduction,
    chain(generic, product),
    chain(pointwise, generic, product),
    chain(product, widening),
    chain(product, broadcast, widening),
    chain(generic, transpose, product),
]
ELEMENTWISE_RECIPES = [
    fork(generic, generic, difference),
    generic,
    generic,
    generic,
    generic,
    pointwise,
    mapped,
    arithmetic,
    transpose,
    broadcast,
]
RECIPES_FOR_NO_ELEMENTS = [generic, pointwise, product, transpose, broadcast, fill, reduce]
ORDERED_RECIPES = [scan, sort]
OTHER_RECIPES = [fill, window, window, reduce, softmax, generic_reduction]
