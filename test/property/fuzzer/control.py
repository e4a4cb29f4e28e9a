"""Recipes with loops, branches and calls."""

from . import scalars
from .function import Function, commas, declared, is_float, typed, types
from .indices import constant, index
from .structured import destination


def carried(f, shape, element):
    first = f.tensor(shape, element)
    return [first] + [f.tensor_like(first) if f.chance(0.5) else scalars.scalar(f, element)] * f.chance(0.4)


def another(f, like):
    return scalars.scalar(f, like.element) if like.shape is None else f.tensor_like(like)


def updated(f, values):
    """What one trip of a loop makes of the values that it carries."""
    results = [value if f.chance(0.15) else another(f, value) for value in values]
    if values[0].shape is not None and f.chance(0.6):
        name = "add" if f.chance(0.5) or values[0].element == "i1" else "sub"
        text = f"linalg.{name} ins({typed(values[0], results[0])}) outs({typed(values[0])}) -> {values[0].type}"
        results[0] = f.emit(values[0], text)
    return results[::-1] if values[0].type == values[-1].type and f.chance(0.3) else results


def bound(names, values):
    return commas(f"{name} = {value}" for name, value in zip(names, values, strict=True))


def first_of(f, results):
    for extra in results[1:]:
        f.show(extra)
    return results[0]


def counted_loop(f, shape, element):
    inits = carried(f, shape, element)
    low, step = f.rng.randint(0, 2), f.rng.randint(1, 2)
    high = low + f.rng.choice([0, 1, 1, 2, 3])
    counter, inner, results = f.fresh("index"), [*map(f.fresh, inits)], [*map(f.fresh, inits)]
    if f.chance(0.8):
        dialect, span = "scf", f"{index(f, low)} to {index(f, high)} step {index(f, step)}"
    else:
        dialect, span = "affine", f"{low} to {high} step {step}"
    f.write(
        f"{commas(results)} = {dialect}.for {counter} = {span} iter_args({bound(inner, inits)}) -> ({types(inits)}) {{"
    )
    with f.scope(*inner, scalars.convert(f, counter, element)):
        f.write(f"{dialect}.yield {typed(*updated(f, inner))}", "}")
    return first_of(f, results)


def while_loop(f, shape, element):
    inits, limit = [*carried(f, shape, element), constant(f, 0)._replace(number=None)], index(f, f.rng.randint(0, 2))
    before, after, results = ([*map(f.fresh, inits)] for _ in range(3))
    f.write(f"{commas(results)} = scf.while ({bound(before, inits)}) : ({types(inits)}) -> ({types(inits)}) {{")
    goes_on = f.emit("i1", f"arith.cmpi slt, {before[-1]}, {limit} : index")
    f.write(f"scf.condition({goes_on}) {typed(*before)}", "} do {", f"^bb0({declared(after)}):")
    with f.scope(*after[:-1]):
        values = [*updated(f, after[:-1]), scalars.binary(f, "addi", after[-1], constant(f, 1))]
        f.write(f"scf.yield {typed(*values)}", "}")
    return first_of(f, results[:-1])


def choice(f, shape, element):
    likes = carried(f, shape, element)
    results = [*map(f.fresh, likes)]
    if f.chance(0.7):
        header, ends = f"scf.if {scalars.condition(f)} -> ({types(likes)}) {{", ["} else {", "}"]
    else:
        header = f"scf.index_switch {index(f, f.rng.randrange(3))} -> {types(likes)} case 2 {{"
        ends = ["} case 0 {", "} default {", "}"]
    f.write(f"{commas(results)} = {header}")
    for end in ends:
        with f.scope():
            f.write(f"scf.yield {typed(*(like if f.chance(0.3) else another(f, like) for like in likes))}", end)
    return first_of(f, results)


def tiled_loop(f, shape, element):
    """Computes its result a tile at a time. The last tile may be a partial one."""
    if not shape:
        return None
    dim = f.rng.randrange(len(shape))
    step, is_parallel = max(f.rng.randint(1, shape[dim]), shape[dim] // 4), f.chance(0.5)
    source, init = f.tensor(shape, element), destination(f, shape, element)
    counter, shared = f.fresh("index"), f.fresh(init)
    if is_parallel:
        end = shape[dim] if f.chance(0.6) else index(f, shape[dim])
        header = f"scf.forall ({counter}) = (0) to ({end}) step ({step}) shared_outs({shared} = {init})"
    else:
        span = f"{index(f, 0)} to {index(f, shape[dim])} step {index(f, step)}"
        header = f"scf.for {counter} = {span} iter_args({shared} = {init})"
    result = f.emit(init, f"{header} -> ({init.type}) {{")
    with f.scope():
        sizes, is_even = [*shape[:dim], step, *shape[dim + 1 :]], shape[dim] % step == 0
        tile = init._replace(shape=tuple(sizes), static=tuple(at != dim or is_even for at in range(len(shape))))
        if not is_even:
            sizes[dim] = f.emit("index", f"affine.min affine_map<(d0) -> ({shape[dim]} - d0, {step})>({counter})")
        where = f"[{commas(counter if at == dim else 0 for at in range(len(shape)))}] [{commas(sizes)}]"
        where += f" {[1] * len(shape)}"
        part = f.emit(tile, f"tensor.extract_slice {source}{where} : {source.type} to {tile.type}")
        other = f.tensor(f.show(part).shape, element) if is_even else part
        out = f.emit(tile, f"tensor.extract_slice {shared}{where} : {shared.type} to {tile.type}")
        part = f.emit(tile, f"linalg.add ins({typed(part, other)}) outs({typed(out)}) -> {tile.type}")
        insertion = f"insert_slice {part} into {shared}{where} : {tile.type} into {shared.type}"
        if is_parallel:
            f.write("scf.forall.in_parallel {", f"tensor.parallel_{insertion}", "}", "}")
        else:
            f.write(f"scf.yield {typed(f.emit(shared, f'tensor.{insertion}'))}", "}")
    return result


def parallel_sum(f, shape, element):
    """Adds up one element of the result."""
    whole, first = f.tensor(shape, element), scalars.scalar(f, element)
    counters, lows = [f.fresh("index") for _ in range(2)], [f.rng.randrange(2) for _ in range(2)]
    bounds = lows, [low + f.rng.choice([0, 1, 1, 1, 3]) for low in lows], [1, f.rng.randint(1, 2)]
    low, high, step = (commas(index(f, number) for number in each) for each in bounds)
    header = f"scf.parallel ({commas(counters)}) = ({low}) to ({high}) step ({step}) init ({first}) -> {element} {{"
    total, pair = f.emit(element, header), [f.fresh(element), f.fresh(element)]
    f.write(f"scf.reduce({typed(scalars.combine(f, counters, element))}) {{", f"^bb0({declared(pair)}):")
    f.write(f"scf.reduce.return {typed(scalars.binary(f, 'addf' if is_float(element) else 'addi', *pair))}", "}}")
    return f.emit(whole, f"tensor.insert {total} into {whole}[{commas([constant(f, 0)] * len(shape))}] : {whole.type}")


def labels(f, count):
    return [f"^{f.fresh('index').name[1:]}" for _ in range(count)]


def branches(f, shape, element):
    if not f.allows_blocks:
        return None
    given, (left, right, join) = f.tensor(shape, element), labels(f, 3)
    passed, result = f.fresh(given), f.fresh(given)
    is_diamond = f.chance(0.6)
    otherwise = right if is_diamond else f"{join}({typed(given)})"
    if f.chance(0.7):
        f.write(f"cf.cond_br {scalars.condition(f)}, {left}({typed(given)}), {otherwise}")
    else:
        flag, cases = scalars.scalar(f, "i32"), f"0: {left}({typed(given)}), 3: {join}({typed(f.tensor_like(given))})"
        f.write(f"cf.switch {flag} : i32, [default: {otherwise}, {cases}]")
    for label, values in [(f"{left}({declared([passed])})", [passed]), (right, [])][: 1 + is_diamond]:
        f.write(f"{label}:")
        with f.scope(*values, allows_blocks=True):
            f.write(f"cf.br {join}({typed(*updated(f, values or [given]))})")
    f.write(f"{join}({declared([result])}):")
    return result


def block_loop(f, shape, element):
    if not f.allows_blocks:
        return None
    given, limit, (head, body, end) = f.tensor(shape, element), index(f, f.rng.randint(0, 2)), labels(f, 3)
    value, counter = f.fresh(given), f.fresh("index")
    f.write(f"cf.br {head}({typed(given, constant(f, 0))})", f"{head}({declared([value, counter])}):")
    goes_on = f.emit("i1", f"arith.cmpi slt, {counter}, {limit} : index")
    f.write(f"cf.cond_br {goes_on}, {body}, {end}", f"{body}:")
    with f.scope(value, allows_blocks=True):
        following = [*updated(f, [value]), scalars.binary(f, "addi", counter, constant(f, 1))]
        f.write(f"cf.br {head}({typed(*following)})", f"{end}:")
    return value


def region(f, shape, element):
    result = f.fresh(f.some_type(shape, element))
    f.write(f"{result} = scf.execute_region -> {result.type} {{")
    with f.scope(allows_blocks=True):
        f.write(f"scf.yield {typed(f.tensor_like(result))}", "}")
    return result


def call(f, shape, element):
    callee = Function(f.program, f.program.symbol("callee"), f.depth)
    result = callee.argument(f.some_type(shape, element)) if f.chance(0.25) else callee.computed(shape, element)
    f.program.definitions.append(callee.text("private", [result]))
    operands = [another(f, like) if like.number is None else index(f, like.number) for like in callee.arguments]
    signature = f"({types(operands)}) -> {result.type}"
    return f.emit(result, f"{f.program.dialect}.call @{callee.name}({commas(operands)}) : {signature}")


RECIPES = [
    counted_loop,
    counted_loop,
    while_loop,
    choice,
    tiled_loop,
    tiled_loop,
    parallel_sum,
    branches,
    block_loop,
    region,
    call,
]
