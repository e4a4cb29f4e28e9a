"""Expressions of arith and math ops that never trap and never give poison."""

from .function import commas, is_float
from .indices import index

FLOAT_OPS = ["addf", "addf", "subf", "mulf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf"]
FLOAT_FUNCTIONS = ["arith.negf", "math.absf", "math.tanh", "math.sin", "math.erf"]
INTEGER_OPS = ["addi", "addi", "subi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "ceildivsi", "floordivsi", "ceildivui", "shli", "shrsi", "shrui"]
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


def literal(rng, element):
    if is_float(element):
        return rng.choice(["0.0", "0.0", "-0.0", "1.0", "1.0", "-1.0", "0.5", "2.0", "-0.375"])
    if element == "i1":
        return rng.choice("01")
    return str(rng.choice([0, 0, 1, 1, -1, 2, 3, -5, 7, 127, -128]))


def constant(f, element, text=None):
    return f.emit(element, f"arith.constant {literal(f.rng, element) if text is None else text} : {element}")


def zero_and_one(element):
    return ["0.0", "1.0"] if is_float(element) else ["0", "1"]


def binary(f, name, left, right):
    return f.emit(left.element, f"arith.{name} {left}, {right} : {left.type}")


def convert(f, value, element):
    source = value.element
    if source == element:
        return value
    if source == "index" and is_float(element):
        return convert(f, convert(f, value, "i32"), element)
    if element == "i1":
        return compare(f, value, constant(f, source))
    if "index" in (source, element):
        name = f.rng.choice(["index_cast", "index_castui"])
    elif is_float(source) and not is_float(element):  # Out of range, fptosi gives poison.
        value, name = f.emit(source, f"math.tanh {value} : {source}"), "fptosi"
        value = binary(f, "mulf", value, constant(f, source, "7.5"))
    elif is_float(source) != is_float(element):
        name = f.rng.choice(["sitofp", "sitofp", "uitofp"]) if source in ("i1", "i8") else "sitofp"
    elif width(source) == width(element):
        return convert(f, convert(f, value, "f32"), element)
    elif width(source) > width(element):
        name = "truncf" if is_float(source) else "trunci"
    else:
        name = "extf" if is_float(source) else f.rng.choice(["extsi", "extui"])
    return f.emit(element, f"arith.{name} {value} : {source} to {element}")


def width(element):
    return int(element.lstrip("bfi"))


def scalar(f, element):
    """A value from outside any linalg op."""
    known = f.known(lambda value: value.shape is None and value.element == element)
    way = f.rng.choice(["constant"] * 4 + ["known", "argument", "extract", "computed"])
    if way == "known" and known:
        return f.rng.choice(known)
    if way == "argument" and element not in ("f16", "bf16"):
        return f.argument(element)
    if way == "extract":
        source = f.tensor(f.shape(f.rng.randint(0, 2)), element)
        position = commas(index(f, f.rng.randrange(size)) for size in source.shape)
        return f.show(f.emit(element, f"tensor.extract {source}[{position}] : {source.type}"))
    if way == "computed":
        return f.show(combine(f, [scalar(f, element)], element, steps=4))
    return f.show(constant(f, element))


def compare(f, left, right):
    if is_float(left.element):
        name, predicate = "cmpf", f.rng.choice(["ogt", "olt", "uge", "ule"])
    else:
        name, predicate = "cmpi", f.rng.choice(PREDICATES)
    return f.emit("i1", f"arith.{name} {predicate}, {left}, {right} : {left.type}")


def condition(f):
    if f.chance(0.2):
        return f.emit("i1", f"arith.constant {f.rng.choice(['true', 'false'])}")
    return maybe_negated(f, compare(f, index(f, f.size()), index(f, f.size())))


def maybe_negated(f, test):
    return binary(f, "xori", test, constant(f, "i1", 1)) if f.chance(0.25) else test


def step(f, value, other):
    """One more op on `value`."""
    rng, element = f.rng, value.element
    way = rng.choice(["binary"] * 5 + ["special", "special", "select", "round trip"])
    if element == "i1" and way != "round trip":
        way = "binary"
    if way == "select":
        test = maybe_negated(f, compare(f, *rng.sample([value, other], 2)))
        if f.chance(0.2):
            value, other = rng.sample([constant(f, element, text) for text in zero_and_one(element)], 2)
        if not is_float(element) and f.chance(0.3):
            return binary(f, "addi", value, f.emit(element, f"arith.extui {test} : i1 to {element}"))
        return f.emit(element, f"arith.select {test}, {value}, {other} : {element}")
    if way == "round trip":
        through = rng.choice(["f32", "f64"] if is_float(element) else ["i8", "i16", "i64", "index"])
        return convert(f, convert(f, value, through), element)
    if way == "binary":
        return binary(f, rng.choice(FLOAT_OPS if is_float(element) else INTEGER_OPS), *rng.sample([value, other], 2))
    if is_float(element):
        if f.chance(0.3):
            size = binary(f, "addf", binary(f, "mulf", other, other), constant(f, element, "1.0"))
            return binary(f, "divf", value, size)
        return f.emit(element, f"{rng.choice(FLOAT_FUNCTIONS)} {value} : {element}")
    if f.chance(0.1):  # Zero has no negative power.
        base = binary(f, "ori", value, constant(f, element, 1))
        return f.emit(element, f"math.ipowi {base}, {constant(f, element)} : {element}")
    small = constant(f, element, rng.randint(1, 7))
    if f.chance(0.4):
        small = binary(f, "ori", binary(f, "andi", other, small), constant(f, element, 1))
    return binary(f, rng.choice(DIVISIONS), value, small)


def combine(f, values, element, steps=2):
    """A value that depends on each of `values`."""
    seen = [convert(f, value, element) for value in values] or [constant(f, element)]
    result = seen[0]
    for other in seen[1:]:
        name = f.rng.choice(["addf", "subf", "mulf"] if is_float(element) else ["addi", "subi", "muli", "xori"])
        result = binary(f, name, result, other)
    for _ in range(f.rng.randint(0, steps)):
        seen.append(result)
        result = step(f, result, constant(f, element) if f.chance(0.5) else f.rng.choice(seen))
    return result


def accumulate(f, total, value):
    names = ["addf", "addf", "maximumf", "minnumf"] if is_float(total.element) else INTEGER_OPS
    return binary(f, f.rng.choice(names), *f.rng.sample([total, value], 2))
