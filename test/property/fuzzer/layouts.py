"""Recipes for the ops that move elements about, and for those that make a tensor from nothing."""

from itertools import pairwise
from math import prod

from . import scalars
from .function import chain, commas, declared, fork, tensor_type, typed
from .indices import dynamic_sizes, empty, index, mixed
from .structured import destination, difference, fill, generic, generic_reduction, pick, widening, without

MAX_RANK = 5


def factors(rng, size):
    first = rng.choice([n for n in range(1, size + 1) if size % n == 0] + [n for n in (2, 3, 4) if size % n == 0])
    return [first, size // first]


def coarse_type(fine, groups):
    sizes = [prod(pick(fine.shape, group)) for group in groups]
    return tensor_type(sizes, fine.element, [all(pick(fine.static, group)) for group in groups])


def collapse(f, shape, element):
    fine, groups = [], []
    for size in shape:
        pieces = factors(f.rng, size) if f.chance(0.6) else [size]
        groups.append(list(range(len(fine), len(fine) + len(pieces))))
        fine += pieces
    if len(fine) > MAX_RANK or (shape and len(fine) == len(shape)):
        return None
    source = f.tensor(fine, element) if shape else f.tensor_like(tensor_type([1], element))
    result = coarse_type(source, groups)
    return f.emit(result, f"tensor.collapse_shape {source} {groups} : {source.type} into {result.type}")


def expand(f, shape, element):
    groups = []
    for dim in range(len(shape)):
        if groups and f.chance(0.5):
            groups[-1].append(dim)
        else:
            groups.append([dim])
    result = f.some_type(shape, element)
    if len(groups) == len(shape) or max(coarse_type(result, groups).shape) > 64:
        return None
    source = f.tensor_like(coarse_type(result, groups))
    sizes = mixed(f, shape, result.static)
    return f.emit(
        result, f"tensor.expand_shape {source} {groups} output_shape {sizes} : {source.type} into {result.type}"
    )


def slice_of(f, part, offsets, strides):
    return f"{mixed(f, offsets)} {mixed(f, part.shape, part.static)} {mixed(f, strides)}"


def extract_slice(f, shape, element):
    rng, part, dropped = f.rng, f.some_type(shape, element), []
    if len(shape) < MAX_RANK and f.chance(0.25):
        dropped = [at := rng.randint(0, len(shape))]
        part = tensor_type([*shape[:at], 1, *shape[at:]], element, [*part.static[:at], True, *part.static[at:]])
    offsets, strides = ([rng.choice(choices) for _ in part.shape] for choices in ([0, 0, 0, 1, 2], [1, 1, 1, 1, 2]))
    steps = zip(offsets, part.shape, strides, strict=True)
    source = f.tensor([at + (size - 1) * step + rng.choice([1, 1, 2]) for at, size, step in steps], element)
    result, where = without(part, dropped), slice_of(f, part, offsets, strides)
    return f.emit(result, f"tensor.extract_slice {source}{where} : {source.type} to {result.type}")


def insert_slice(f, shape, element):
    rng = f.rng
    strides = [rng.choice([1, 1, 1, 2]) for _ in shape]
    most = [-(-size // step) for size, step in zip(shape, strides, strict=True)]
    part = f.some_type([rng.choice([size, rng.randint(1, size)]) for size in most], element)
    offsets = [rng.randrange(size - (n - 1) * step) for size, n, step in zip(shape, part.shape, strides, strict=True)]
    units = [dim for dim, size in enumerate(part.shape) if size == 1 and part.static[dim]]
    source, whole = f.tensor_like(without(part, units[: rng.randrange(2)])), f.tensor(shape, element)
    where = slice_of(f, part, offsets, strides)
    result = f.emit(whole, f"tensor.insert_slice {source} into {whole}{where} : {source.type} into {whole.type}")
    if f.chance(0.3):
        f.show(f.emit(source, f"tensor.extract_slice {result}{where} : {whole.type} to {source.type}"))
    return result


def insert_copy(f, shape, element):
    """What is inserted begins as an empty tensor, after the destination."""
    whole, part = f.tensor(shape, element), f.some_type([f.rng.randint(1, size) for size in shape], element)
    if not all(part.static):
        return None
    source, empty = f.tensor_like(part), f.emit(part, f"tensor.empty() : {part.type}")
    copy = f.emit(part, f"linalg.copy ins({source} : {part.type}) outs({empty} : {part.type}) -> {part.type}")
    where = slice_of(f, part, [0] * len(shape), [1] * len(shape))
    return f.emit(whole, f"tensor.insert_slice {copy} into {whole}{where} : {part.type} into {whole.type}")


def positions_body(f, rank, element, outside):
    positions = [f.fresh("index") for _ in range(rank)]
    f.write(f"^bb0({declared(positions)}):")
    f.write(f"tensor.yield {typed(outside or scalars.combine(f, positions, element))}")


def pad(f, shape, element):
    if not shape:
        return None
    least = min(f.extent(), 1)
    low = [min(f.rng.choice([0, 0, 1, 2]), size - least) for size in shape]
    high = [min(f.rng.choice([0, 1, 2]), size - least - before) for size, before in zip(shape, low, strict=True)]
    source = f.tensor([size - a - b for size, a, b in zip(shape, low, high, strict=True)], element)
    static = f.staticness(shape), f.staticness(shape)
    result = tensor_type(shape, element, map(all, zip(source.static, *static, strict=True)))
    value = scalars.scalar(f, element) if f.chance(0.85) else None
    widths = f"low{mixed(f, low, static[0])} high{mixed(f, high, static[1])}"
    result = f.emit(result, f"tensor.pad {source} {'nofold' * f.chance(0.1)} {widths} {{")
    positions_body(f, len(shape), element, value)
    f.write(f"}} : {source.type} to {result.type}")
    return result


def concat(f, shape, element):
    if not shape:
        return None
    dim = f.rng.randrange(len(shape))
    cuts = sorted({0, shape[dim], f.rng.randrange(shape[dim]), f.rng.randrange(shape[dim])})
    sizes = [end - start for start, end in pairwise(cuts)] + [0] * (f.extent() == 0)
    parts = [f.tensor([*shape[:dim], size, *shape[dim + 1 :]], element) for size in sizes]
    result = f.some_type(shape, element)
    signature = f"({commas(part.type for part in parts)}) -> {result.type}"
    return f.emit(result, f"tensor.concat dim({dim}) {commas(parts)} : {signature}")


def tiling(f, rank, count):
    """Which dimensions are tiled, and the order of the outer ones."""
    order = f.rng.sample(range(rank), rank) if f.chance(0.3) else list(range(rank))
    return f.rng.sample(range(rank), count), order


def tiling_text(f, dims, order, packed):
    tiles = mixed(f, packed.shape[len(order) :], packed.static[len(order) :])
    outer = f"outer_dims_perm = {order}" if order != sorted(order) or f.chance(0.2) else ""
    return f"{outer} inner_dims_pos = {dims} inner_tiles = {tiles}"


def packed_type(f, plain, dims, order, tiles):
    tile_of = dict(zip(dims, tiles, strict=True))
    is_static = {dim: f.chance(0.8) or all(f.staticness([dim])) for dim in dims}
    outer = [-(-plain.shape[dim] // tile_of.get(dim, 1)) for dim in order]
    static = [plain.static[dim] and is_static.get(dim, True) for dim in order] + [is_static[dim] for dim in dims]
    return tensor_type([*outer, *tiles], plain.element, static)


def emit_pack(f, source, dims, order, packed):
    is_ragged = prod(source.shape) != prod(packed.shape)
    padding = f"padding_value({typed(scalars.scalar(f, source.element))})" if is_ragged or f.chance(0.2) else ""
    header = f"linalg.pack {source} {padding} {tiling_text(f, dims, order, packed)}"
    return f.emit(packed, f"{header} into {empty(f, packed)} : {source.type} -> {packed.type}")


def pack(f, shape, element):
    if len(shape) < 2:
        return None
    rank = len(shape) - f.rng.randint(1, len(shape) // 2)
    (dims, order), tiles = tiling(f, rank, len(shape) - rank), shape[rank:]
    sizes = [shape[order.index(dim)] for dim in range(rank)]
    for dim, tile in zip(dims, tiles, strict=True):
        sizes[dim] = sizes[dim] * tile - f.rng.choice([0, f.rng.randrange(tile)])
    if max(sizes) > 64:
        return None
    source = f.tensor(sizes, element)
    return emit_pack(f, source, dims, order, packed_type(f, source, dims, order, tiles))


def unpack(f, shape, element):
    if not 0 < len(shape) < MAX_RANK:
        return None
    dims, order = tiling(f, len(shape), f.rng.randint(1, min(len(shape), MAX_RANK - len(shape))))
    init = destination(f, shape, element)
    packed = packed_type(f, init, dims, order, [f.rng.choice([1, 2, 2, 3, 4]) for _ in dims])
    source = emit_pack(f, f.tensor_like(init), dims, order, packed) if f.chance(0.25) else f.tensor_like(packed)
    header = f"linalg.unpack {source} {tiling_text(f, dims, order, packed)}"
    result = f.emit(init, f"{header} into {init} : {source.type} -> {init.type}")
    if f.chance(0.2):
        f.show(emit_pack(f, result, dims, order, packed))
    return result


def cast(f, shape, element):
    return f.tensor_like(tensor_type(shape, element, [f.chance(0.5) for _ in shape]))


def insert(f, shape, element):
    value, whole = scalars.scalar(f, element), f.tensor(shape, element)
    position = commas(index(f, f.rng.randrange(size)) for size in shape)
    return f.emit(whole, f"tensor.insert {value} into {whole}[{position}] : {whole.type}")


def nested_literal(rng, shape, element):
    if not shape:
        return scalars.literal(rng, element)
    return f"[{commas(nested_literal(rng, shape[1:], element) for _ in range(shape[0]))}]"


def constant(f, shape, element):
    result = tensor_type(shape, element)
    literal = nested_literal(f.rng, shape if prod(shape) < 100 and f.chance(0.6) else (), element)
    if f.program.dialect == "util" and f.chance(0.5):
        name = f.program.symbol("weights")
        f.program.definitions.append(f"util.global private @{name} = dense<{literal}> : {result.type}")
        return f.emit(result, f"util.global.load {'immutable' * f.chance(0.7)} @{name} : {result.type}")
    return f.emit(result, f"arith.constant dense<{literal}> : {result.type}")


def made(f, shape, element):
    if prod(shape) < 7:
        result, items = tensor_type(shape, element), [scalars.scalar(f, element) for _ in range(prod(shape))]
        return f.emit(result, f"tensor.from_elements {commas(items)} : {result.type}")
    result = f.some_type(shape, element)
    sizes = dynamic_sizes(f, result)
    if f.chance(0.5):
        return f.emit(result, f"tensor.splat {scalars.scalar(f, element)}{sizes and f'[{sizes}]'} : {result.type}")
    result = f.emit(result, f"tensor.generate {sizes} {{")
    positions_body(f, len(shape), element, None)
    f.write(f"}} : {result.type}")
    return result


def reshape_source(f, shape, element):
    """A reshape of an op that it can move through."""
    return chain(f.rng.choice([expand, collapse]), f.rng.choice([pad, concat, extract_slice, fill, made]), generic)(
        f, shape, element
    )


def arithmetic(f, shape, element):
    left = f.tensor(shape, element)
    name = f.rng.choice(scalars.FLOAT_OPS if scalars.is_float(element) else scalars.INTEGER_OPS)
    return f.emit(left, f"arith.{name} {left}, {f.tensor_like(left)} : {left.type}")


RESHAPE_RECIPES = [
    reshape_source,
    collapse,
    expand,
    chain(expand, expand),
    chain(collapse, collapse),
    fork(expand, generic, difference),
    chain(expand, generic),
    chain(generic, collapse),
    chain(expand, generic, collapse),
    chain(expand, concat),
    chain(extract_slice, generic, generic),
    chain(extract_slice, extract_slice, generic_reduction),
    chain(extract_slice, fork(generic, generic, difference)),
    chain(extract_slice, widening),
]
LAYOUT_RECIPES = [extract_slice, extract_slice, insert_slice, insert_copy, pad, concat, cast]
PACK_RECIPES = [
    pack,
    unpack,
    chain(generic, unpack),
    chain(pack, generic, unpack),
    *(chain(pack, reshape) for reshape in (expand, collapse)),
    *(chain(reshape, unpack) for reshape in (expand, collapse)),
]
SOURCE_RECIPES = [constant, constant, constant, made, insert, arithmetic]
