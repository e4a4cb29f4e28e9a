"""Rewrites of each kind that a checker may be blind to, or take fright at. Each is a name and two programs."""

# ruff: noqa: E501  (a pair reads best on one line)

WRONG, RIGHT = {}, {}


def function(arguments, result, body, **names):
    """`%r` is returned. Upper-case words are replaced as `names` say."""
    text = f"func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"
    for name, value in names.items():
        text = text.replace(name, value)
    return text


def formula(element, text, result=None, shape="32x32x"):
    """Of `%x`, `%y` and `%z`, on tensors, or on scalars if there is no shape. Statements are parted by `;`.

    `%c = 2.0` is a constant, `: T` is added where no type is written, and `T[f16]` is that shape of another element.
    """

    def shaped(element):
        return f"tensor<{shape}{element}>" if shape else element

    lines = []
    for statement in map(str.strip, text.split(";")):
        name, _, rest = statement.partition(" = ")
        if "%" not in rest:
            rest = f"arith.constant dense<{rest}>" if shape else f"arith.constant {rest}"
        elif "." not in rest.split()[0]:
            rest = f"arith.{rest}"
        lines.append(f"{name} = {rest}" + ("" if " : " in rest else " : T"))
    body = "\n".join(lines)
    for other in ("i1", "i8", "i16", "i32", "i64", "index", "f16", "bf16", "f32", "f64"):
        body = body.replace(f"T[{other}]", shaped(other))
    arguments = ", ".join(f"{name}: T" for name in ("%x", "%y", "%z"))
    return function(arguments, shaped(result or element), body, T=shaped(element))


def both_shapes(table, name, element, before, after, result=None):
    for suffix, shape in ((" on tensors", "32x32x"), (" on scalars", "")):
        table[name + suffix] = tuple(formula(element, text, result, shape) for text in (before, after))


def edited(table, name, text, *changes):
    after = text
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in after, name
        after = after.replace(old, new)
    table[name] = text, after


X = "%r = maximumf %x, %x"
XI = "%r = maxsi %x, %x"
SELECT = "select %p, %x, %y : T[i1], T"
for name, element, before, after, *result in [
    # Constants
    ("clamp at 127 for 128", "f32", "%c = 127.0; %r = minimumf %x, %c", "%c = 128.0; %r = minimumf %x, %c"),
    ("lower clamp dropped", "f16", "%c = -30.0; %r = maximumf %x, %c", X),
    ("clamp at a million dropped", "f32", "%c = 1.0e6; %r = minimumf %x, %c", X),
    ("clamp of a product dropped", "f32", "%c = 500.0; %m = mulf %x, %y; %r = minimumf %m, %c", "%r = mulf %x, %y"),
    ("threshold made inclusive", "f32", f"%c = 20.0; %p = cmpf ogt, %x, %c; %r = {SELECT}", f"%c = 20.0; %p = cmpf oge, %x, %c; %r = {SELECT}"),
    ("threshold of 0.1 made inclusive", "f32", "%c = 0.1; %r = cmpf olt, %x, %c", "%c = 0.1; %r = cmpf ole, %x, %c", "i1"),
    ("integer bound off by one", "i32", "%c = 1000; %r = cmpi slt, %x, %c", "%c = 1000; %r = cmpi sle, %x, %c", "i1"),
    ("sentinel ignored", "i64", f"%c = -100; %p = cmpi ne, %x, %c; %r = {SELECT}", XI),
    ("remainder as a mask", "i32", "%c = 16; %r = remsi %x, %c", "%c = 15; %r = andi %x, %c"),
    ("modulus dropped", "i32", "%c = 65521; %r = remui %x, %c", XI),
    ("shifts cancelled", "i32", "%c = 8; %l = shli %x, %c; %r = shrsi %l, %c", XI),
    ("epsilon dropped", "f32", "%c = 1.0e-12; %s = mulf %x, %x; %e = addf %s, %c; %r = math.rsqrt %e", "%s = mulf %x, %x; %r = math.rsqrt %s"),
    ("bound on 3x + 1 off by one", "i32", "%a = 3; %c = 1000; %o = 1; %m = muli %x, %a; %n = addi %m, %o; %r = cmpi slt, %n, %c", "%a = 3; %c = 1000; %o = 1; %m = muli %x, %a; %n = addi %m, %o; %r = cmpi sle, %n, %c", "i1"),
    ("quantized to -127 for -128", "f32", "%k = 50.0; %m = mulf %x, %k; %q = math.roundeven %m; %c = -128.0; %r = maximumf %q, %c", "%k = 50.0; %m = mulf %x, %k; %q = math.roundeven %m; %c = -127.0; %r = maximumf %q, %c"),
    ("tanh cut off at 4", "f32", "%r = math.tanh %x", "%c = 4.0; %m = minimumf %x, %c; %r = math.tanh %m"),
    # Ties, halves and zeros
    ("round for roundeven", "f32", "%r = math.roundeven %x", "%r = math.round %x"),
    ("round of a half for roundeven", "f32", "%c = 0.5; %h = mulf %x, %c; %r = math.roundeven %h", "%c = 0.5; %h = mulf %x, %c; %r = math.round %h"),
    ("round as floor of x and a half", "f32", "%r = math.round %x", "%c = 0.5; %h = addf %x, %c; %r = math.floor %h"),
    ("tie of two sums", "f32", "%s = addf %x, %y; %r = cmpf ogt, %s, %z", "%s = addf %x, %y; %r = cmpf oge, %s, %z", "i1"),
    ("x over x", "f32", "%r = divf %x, %x", "%r = 1.0"),
    ("floor division for division", "i16", "%r = divsi %x, %y", "%r = floordivsi %x, %y"),
    ("zero added before its sign is taken", "f32", "%c = 0.0; %s = addf %x, %c; %r = math.copysign %y, %s", "%r = math.copysign %y, %x"),
    # Large values, and the whole range
    ("average that overflows", "i32", "%a = extsi %x : T to T[i64]; %b = extsi %y : T to T[i64]; %s = addi %a, %b : T[i64]; %c = 1; %w = extsi %c : T to T[i64]; %h = shrsi %s, %w : T[i64]; %r = trunci %h : T[i64] to T", "%s = addi %x, %y; %c = 1; %r = shrsi %s, %c"),
    ("comparison by subtraction", "i32", "%r = cmpi slt, %x, %y", "%d = subi %x, %y; %c = 0; %r = cmpi slt, %d, %c", "i1"),
    ("successor is larger", "i8", "%c = 1; %s = addi %x, %c; %r = cmpi sgt, %s, %x", "%r = cmpi eq, %x, %x", "i1"),
    ("absolute value is not negative", "i64", "%a = math.absi %x; %c = 0; %r = cmpi sge, %a, %c", "%r = cmpi eq, %x, %x", "i1"),
    ("trip through f32 folded", "i32", "%f = sitofp %x : T to T[f32]; %r = fptosi %f : T[f32] to T", XI),
    ("index through i32 folded", "index", "%n = index_cast %x : T to T[i32]; %r = index_cast %n : T[i32] to T", XI),
    ("unsigned maximum", "i8", "%r = maxsi %x, %y", "%r = maxui %x, %y"),
    ("floor through i32", "f32", "%r = math.trunc %x", "%n = fptosi %x : T to T[i32]; %r = sitofp %n : T[i32] to T"),
    ("tanh by its definition", "f32", "%r = math.tanh %x", "%d = addf %x, %x; %e = math.exp %d; %c = 1.0; %a = subf %e, %c; %b = addf %e, %c; %r = divf %a, %b"),
    ("logarithm of exp", "f32", X, "%e = math.exp %x; %r = math.log %e"),
    ("root of a square", "f32", "%r = math.absf %x", "%s = mulf %x, %x; %r = math.sqrt %s"),
    # Special values
    ("x minus x", "f32", "%r = subf %x, %x", "%r = 0.0"),
    ("unordered for ordered", "f32", "%r = cmpf olt, %x, %y", "%r = cmpf ult, %x, %y", "i1"),
    ("x equals x", "f16", "%r = cmpf oeq, %x, %x", "%r = cmpf true, %x, %x", "i1"),
    ("select for a maximum", "f32", "%r = maximumf %x, %y", f"%p = cmpf ogt, %x, %y; %r = {SELECT}"),
    ("NaN lost to an infinity", "f32", "%c = 0xFF800000; %r = maximumf %x, %c", "%c = 0xFF800000; %r = maxnumf %x, %c"),
    ("largest float for infinity", "f32", "%c = 0xFF800000; %r = maximumf %x, %c", "%c = 0xFF7FFFFF; %r = maximumf %x, %c"),
    # Flags and precision
    ("nsw made up", "i32", "%r = addi %x, %y", "%r = addi %x, %y overflow<nsw>"),
    ("nnan made up", "f32", "%r = addf %x, %y", "%r = addf %x, %y fastmath<nnan>"),
    ("rounding by a large constant folded", "f32", "%c = 12582912.0; %s = addf %x, %c; %r = subf %s, %c", X),
    ("f64 computed in f32", "f64", "%r = mulf %x, %y", "%a = truncf %x : T to T[f32]; %b = truncf %y : T to T[f32]; %m = mulf %a, %b : T[f32]; %r = extf %m : T[f32] to T"),
    ("bf16 for f16", "f32", "%h = truncf %x : T to T[f16]; %r = extf %h : T[f16] to T", "%h = truncf %x : T to T[bf16]; %r = extf %h : T[bf16] to T"),
]:  # fmt: skip
    both_shapes(WRONG, name, element, before, after, *result)

FAST = "fastmath<fast>"
for name, element, before, after, *result in [
    ("fused product in f16", "f16", "%m = mulf %x, %y; %r = addf %m, %z", "%r = math.fma %x, %y, %z"),
    ("fused product split", "bf16", "%r = math.fma %x, %y, %z", "%m = mulf %x, %y; %r = addf %m, %z"),
    ("exp2 in f16", "f16", "%r = math.exp %x", "%c = 1.442695; %m = mulf %x, %c; %r = math.exp2 %m"),
    ("exp2 in bf16", "bf16", "%r = math.exp %x", "%c = 1.442695; %m = mulf %x, %c; %r = math.exp2 %m"),
    ("product of exps under fast", "f32", f"%a = math.exp %x {FAST}; %b = math.exp %y {FAST}; %r = mulf %a, %b {FAST}", f"%s = addf %x, %y {FAST}; %r = math.exp %s {FAST}"),
    ("tanh by an exp that cannot overflow", "f32", "%r = math.tanh %x", "%a = math.absf %x; %k = -2.0; %d = mulf %a, %k; %e = math.exp %d; %c = 1.0; %n = subf %c, %e; %s = addf %c, %e; %q = divf %n, %s; %r = math.copysign %q, %x"),
    ("log by log2", "f32", "%r = math.log %x", "%l = math.log2 %x; %c = 0.693147181; %r = mulf %l, %c"),
    ("rsqrt expanded", "f32", "%r = math.rsqrt %x", "%s = math.sqrt %x; %c = 1.0; %r = divf %c, %s"),
    ("square for a power", "f32", "%c = 2.0; %r = math.powf %x, %c", "%r = mulf %x, %x"),
    ("cube for a power", "f16", "%c = 3.0; %r = math.powf %x, %c", "%s = mulf %x, %x; %r = mulf %s, %x"),
    ("sigmoid by tanh", "f32", "%n = negf %x; %e = math.exp %n; %c = 1.0; %s = addf %e, %c; %r = divf %c, %s", "%h = 0.5; %m = mulf %x, %h; %t = math.tanh %m; %u = mulf %t, %h; %r = addf %u, %h"),
    ("reciprocal under arcp", "f32", "%r = divf %x, %y fastmath<arcp>", "%c = 1.0; %i = divf %c, %y; %r = mulf %x, %i"),
    ("factor taken out", "f32", f"%a = mulf %x, %y {FAST}; %b = mulf %x, %z {FAST}; %r = addf %a, %b {FAST}", f"%s = addf %y, %z {FAST}; %r = mulf %x, %s {FAST}"),
    ("factor multiplied in", "f16", f"%s = addf %y, %z {FAST}; %r = mulf %x, %s {FAST}", f"%a = mulf %x, %y {FAST}; %b = mulf %x, %z {FAST}; %r = addf %a, %b {FAST}"),
    ("product reassociated", "f32", "%a = mulf %x, %y fastmath<reassoc>; %r = mulf %a, %z fastmath<reassoc>", "%a = mulf %y, %z fastmath<reassoc>; %r = mulf %x, %a fastmath<reassoc>"),
    ("large constants cancelled under reassoc", "f32", "%c = 1.0e8; %s = addf %x, %c fastmath<reassoc>; %r = subf %s, %c fastmath<reassoc>", X),
    ("term added and taken away", "f32", f"%s = addf %x, %y {FAST}; %r = subf %s, %y {FAST}", X),
    ("times zero under fast", "f32", f"%c = 0.0; %r = mulf %x, %c {FAST}", "%r = 0.0"),
    ("x over x under fast", "f32", f"%r = divf %x, %x {FAST}", "%r = 1.0"),
    ("approximation under afn", "f32", "%r = math.exp %x fastmath<afn>", "%e = math.exp %x; %c = 1.0001; %r = mulf %e, %c"),
    ("select for a maximum under nnan", "f32", "%r = maximumf %x, %y fastmath<nnan,nsz>", f"%p = cmpf ogt, %x, %y; %r = {SELECT}"),
    ("one addition narrowed", "f16", "%a = extf %x : T to T[f32]; %b = extf %y : T to T[f32]; %s = addf %a, %b : T[f32]; %r = truncf %s : T[f32] to T", "%r = addf %x, %y"),
    ("computed in f32", "f16", "%m = mulf %x, %y; %r = addf %m, %z", "%a = extf %x : T to T[f32]; %b = extf %y : T to T[f32]; %c = extf %z : T to T[f32]; %s = math.fma %a, %b, %c : T[f32]; %r = truncf %s : T[f32] to T"),
    ("quantized by a reciprocal", "f32", "%c = 0.1; %d = divf %x, %c fastmath<arcp>; %r = fptosi %d : T to T[i32]", "%c = 10.0; %d = mulf %x, %c; %r = fptosi %d : T to T[i32]", "i32"),
    ("successor is larger under nsw", "i8", "%c = 1; %s = addi %x, %c overflow<nsw>; %r = cmpi sgt, %s, %x", "%r = cmpi eq, %x, %x", "i1"),
    ("shifts cancelled under nuw", "i32", "%c = 8; %l = shli %x, %c overflow<nuw>; %r = shrui %l, %c", XI),
    ("unsigned division as a shift", "i32", "%c = 8; %r = divui %x, %c", "%c = 3; %r = shrui %x, %c"),
    ("integer x over x", "i32", "%r = divsi %x, %x", "%r = 1"),
    ("clamps swapped", "f32", "%l = 0.0; %h = 6.0; %m = maximumf %x, %l; %r = minimumf %m, %h", "%l = 0.0; %h = 6.0; %m = minimumf %x, %h; %r = maximumf %m, %l"),
]:  # fmt: skip
    both_shapes(RIGHT, name, element, before, after, *result)


def padded_reduction(element, combiner, neutral, padding):
    return function(
        "%x: tensor<4x100xE>",
        "tensor<4xE>",
        f"""%o = arith.constant dense<{neutral}> : tensor<4xE>  %v = arith.constant {padding} : E
        %p = tensor.pad %x low[0, 0] high[0, 28] {{ ^bb0(%i: index, %j: index): tensor.yield %v : E }}
            : tensor<4x100xE> to tensor<4x128xE>
        %r = linalg.reduce {{ arith.{combiner} }} ins(%p : tensor<4x128xE>) outs(%o : tensor<4xE>) dimensions = [1]""",
    ).replace("E", element)


for element, combiner, neutral, padding in [
    ("f32", "maximumf", "0xff800000", "-1.0e9"),
    ("f16", "minimumf", "0x7c00", "1000.0"),
    ("f32", "maxnumf", "0xff800000", "1.17549435e-38"),
    ("i32", "maxsi", "-2147483648", "0"),
    ("i32", "minsi", "2147483647", "32767"),
    ("i8", "minui", "-1", "127"),
    ("i8", "maxui", "0", "1"),
    ("i32", "muli", "1", "0"),
    ("i64", "ori", "0", "1"),
    ("i1", "andi", "1", "0"),
    ("i1", "ori", "0", "1"),
]:
    WRONG[f"{combiner} of {element} padded with {padding}"] = tuple(
        padded_reduction(element, combiner, neutral, value) for value in (neutral, padding)
    )


def partial_reduction(element, combiner, neutral, start, used):
    return function(
        "%x: tensor<1000xE>",
        "tensor<E>",
        f"""%o = arith.constant dense<{neutral}> : tensor<E>
        %p = tensor.extract_slice %x[{start}] [{used}] [1] : tensor<1000xE> to tensor<{used}xE>
        %r = linalg.reduce {{ arith.{combiner} }} ins(%p : tensor<{used}xE>) outs(%o : tensor<E>) dimensions = [0]""",
    ).replace("E", element)


for case in [
    ("f32", "maximumf", "0xff800000"),
    ("f32", "mulf", "1.0"),
    ("i32", "ori", "0"),
    ("i8", "minui", "-1"),
    ("i1", "andi", "1"),
]:
    for start, end in enumerate(("last", "first")):
        WRONG[f"{case[1]} misses its {end}"] = partial_reduction(*case, 0, 1000), partial_reduction(*case, start, 999)

SOFTMAX = function(
    "%x: M",
    "M",
    """%low = arith.constant dense<0xff800000> : R  %zero = arith.constant dense<0.0> : R
    %m = linalg.reduce { arith.maximumf } ins(%x : M) outs(%low : R) dimensions = [1]
    %ms = linalg.broadcast ins(%m : R) outs(%x : M) dimensions = [1]
    %d = arith.subf %x, %ms : M  %e = math.exp %d : M
    %s = linalg.reduce { arith.addf } ins(%e : M) outs(%zero : R) dimensions = [1]
    %ss = linalg.broadcast ins(%s : R) outs(%x : M) dimensions = [1]
    %r = arith.divf %e, %ss : M""",
    M="tensor<8x64xf32>",
    R="tensor<8xf32>",
)
edited(WRONG, "maximum of a softmax starts from 0", SOFTMAX, "0xff800000", "0.0")


def long_sum(element, length, used, term="%t = arith.maximumf %v, %v", wide=None, rows="2"):
    """`term` makes `%t` of an element `%v`."""
    acc = wide or element
    widened = f"%u = arith.extf %t : {element} to {acc}" if wide else f"%u = arith.maximumf %t, %t : {acc}"
    narrowed = f"arith.truncf %s : tensor<{rows}x{acc}> to" if wide else "arith.maximumf %s, %s :"
    return function(
        "%x: WHOLE",
        f"tensor<{rows}x{element}>",
        f"""%o = arith.constant dense<0.0> : tensor<{rows}x{acc}>
        %p = tensor.extract_slice %x[0, 0] [{rows}, {used}] [1, 1] : WHOLE to PART
        %s = linalg.reduce ins(%p : PART) outs(%o : tensor<{rows}x{acc}>) dimensions = [1] (%v: {element}, %a: {acc}) {{
          {term} : {element}  {widened}  %n = arith.addf %a, %u : {acc}  linalg.yield %n : {acc} }}
        %r = {narrowed} tensor<{rows}x{element}>""",
        WHOLE=f"tensor<{rows}x{length}x{element}>",
        PART=f"tensor<{rows}x{used}x{element}>",
    )


SQUARE = "%t = arith.mulf %v, %v"
for element, length in [("f16", 8192), ("bf16", 1024), ("bf16", 50000), ("f32", 1000000)]:
    WRONG[f"last of {length} {element} dropped"] = (
        long_sum(element, length, length),
        long_sum(element, length, length - 1),
    )
for element in ("f16", "bf16"):
    squares = long_sum(element, 4096, 4096, SQUARE)
    WRONG[f"last of many {element} squares dropped"] = squares, long_sum(element, 4096, 4095, SQUARE)
    WRONG[f"last of many {element} exps dropped"] = tuple(
        long_sum(element, 4096, used, "%t = math.exp %v") for used in (4096, 4095)
    )
    RIGHT[f"sum of {element} squares widened"] = squares, long_sum(element, 4096, 4096, SQUARE, "f32")
    for length, rows in ((256, "16"), (4096, "1")):
        wide, narrow = (long_sum(element, length, length, wide=acc, rows=rows) for acc in ("f32", None))
        WRONG[f"sum of {rows}x{length} narrowed to {element}"] = wide, narrow
WRONG["sum narrowed from f64"] = (
    long_sum("f32", 4096, 4096, wide="f64", rows="8"),
    long_sum("f32", 4096, 4096, rows="8"),
)

COUNTERS = "".join(f"%c{number} = arith.constant {number} : index\n" for number in (0, 1, 2, 4, 32))
LOOP_SUM = function(
    "%x: tensor<?xE>",
    "E",
    COUNTERS
    + """%n = tensor.dim %x, %c0 : tensor<?xE>  %zero = arith.constant 0.0 : E
    %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %zero) -> E {
      %at = arith.addi %i, %c0 : index
      %v = tensor.extract %x[%at] : tensor<?xE>  %s = arith.addf %a, %v : E  scf.yield %s : E }""",
)
BACKWARDS = "%at = arith.addi %i, %c0 : index", "%k = arith.subi %n, %i : index  %at = arith.subi %k, %c1 : index"
for element in ("f32", "f16", "bf16"):
    text = LOOP_SUM.replace("E", element)
    edited(RIGHT, f"loop over {element} reversed", text, *BACKWARDS)
    edited(RIGHT, f"long loop over {element} reversed", text.replace("?", "700"), *BACKWARDS)
    edited(WRONG, f"long loop over {element} skips one", text.replace("?", "700"), "%i = %c0", "%i = %c1")

TILED = function(
    "%x: M",
    "M",
    COUNTERS
    + """%m = tensor.dim %x, %c0 : M  %n = tensor.dim %x, %c1 : M  %step = arith.constant 48 : index
    %r = scf.for %i = %c0 to %m step %c4 iter_args(%a = %x) -> M {
      %row = scf.for %j = %c0 to %n step %step iter_args(%b = %a) -> M {
        %h = affine.min affine_map<(i)[m] -> (m - i, 4)>(%i)[%m]
        %w = affine.min affine_map<(j)[n] -> (n - j, 48)>(%j)[%n]
        %s = tensor.extract_slice %x[%i, %j] [%h, %w] [1, 1] : M to M  %e = arith.negf %s : M
        %u = tensor.insert_slice %e into %b[%i, %j] [%h, %w] [1, 1] : M into M  scf.yield %u : M }
      scf.yield %row : M }""",
    M="tensor<?x?xf32>",
)
UNTILED = function("%x: M", "M", "%r = arith.negf %x : M", M="tensor<?x?xf32>")
RIGHT["two dimensions tiled"] = UNTILED, TILED
for name, old, new in [
    ("second offset forgotten", "%x[%i, %j]", "%x[%i, 0]"),
    ("tile one too narrow", "(n - j, 48)", "(n - j, 47)"),
    ("last full tile empty", "(n - j, 48)", "(((n - j - 1) floordiv 48) * 48 + n mod 48, 48)"),
]:
    WRONG[name] = UNTILED, TILED.replace(old, new)
WRONG["large tile forgets its offset"] = UNTILED, TILED.replace("48", "512").replace("%x[%i, %j]", "%x[%i, 0]")
edited(
    WRONG,
    "size 1 taken for a broadcast",
    LOOP_SUM.replace("E", "f32"),
    "%r = scf.for %i = %c0 to %n",
    "%p = arith.cmpi eq, %n, %c1 : index  %e = arith.select %p, %c0, %n : index  %r = scf.for %i = %c0 to %e",
)
MAXIMUM = LOOP_SUM.replace("0.0 : E", "0xff800000 : E").replace("arith.addf", "arith.maximumf").replace("E", "f32")
edited(
    WRONG,
    "maximum starts from 0 in its second tile",
    MAXIMUM,
    "%s = arith.maximumf %a,",
    """%p = arith.cmpi eq, %i, %c32 : index  %z = arith.constant 0.0 : f32  %m = arith.maximumf %a, %z : f32
    %b = arith.select %p, %m, %a : f32  %s = arith.maximumf %b,""",
)
TRIPS = function(
    "%n: I",
    "I",
    """%c0 = arith.constant 0 : I  %c1 = arith.constant 1 : I  %end = arith.addi %n, %c0 : I
    %r = scf.for %i = %c0 to %end step %c1 iter_args(%a = %c0) -> I : I { %s = arith.addi %a, %i : I  scf.yield %s : I }""",
)
for type in ("index", "i32"):
    text, bound = TRIPS.replace("I", type), "%end = arith.addi %n, %c0"
    edited(
        WRONG,
        f"{type} loop runs at most 64 times",
        text,
        bound,
        f"%k = arith.constant 64 : {type}  %end = arith.minsi %n, %k",
    )
    edited(
        WRONG,
        f"{type} loop runs at least twice",
        text,
        bound,
        f"%k = arith.constant 2 : {type}  %end = arith.maxsi %n, %k",
    )
    edited(RIGHT, f"{type} loop bound clamped at 0", text, bound, "%end = arith.maxsi %n, %c0")

LOOKUP = function(
    "%t: tensor<ROWSx4xf32>, %ids: tensor<16xi64>",
    "tensor<16x4xf32>",
    """%e = tensor.empty() : tensor<16x4xf32>  %k = arith.constant LIMIT : i64
    %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                         iterator_types = ["parallel", "parallel"]} ins(%ids : tensor<16xi64>) outs(%e : tensor<16x4xf32>) {
    ^bb0(%id: i64, %o: f32):
      %row = arith.maxsi %id, %id : i64
      %i = arith.index_cast %row : i64 to index  %j = linalg.index 1 : index
      %v = tensor.extract %t[%i, %j] : tensor<ROWSx4xf32>  linalg.yield %v : f32
    } -> tensor<16x4xf32>""",
)
for name, rows, limit, new in [
    ("last row never read", "5000", "4998", "%row = arith.minsi %id, %k"),
    ("last of three rows never read", "3", "1", "%row = arith.minsi %id, %k"),
    ("first row never read", "5000", "1", "%row = arith.maxsi %id, %k"),
    ("index cut to 16 bits", "50000", "0", "%h = arith.trunci %id : i64 to i16  %w = arith.extsi %h : i16 to i64  %row = arith.addi %w, %k"),
    ("row of a table of any size masked", "?", "15", "%row = arith.andi %id, %k"),
]:  # fmt: skip
    edited(WRONG, name, LOOKUP.replace("ROWS", rows).replace("LIMIT", limit), "%row = arith.maxsi %id, %id", new)
CLAMP = "%z = arith.constant 0 : i64  %l = arith.maxsi %id, %z : i64  %row = arith.minsi %l, %k"
plain = LOOKUP.replace("ROWS", "50").replace("LIMIT", "49")
clamped = plain.replace("%row = arith.maxsi %id, %id", CLAMP)
WRONG["clamp of an index dropped"], RIGHT["index clamped to its range"] = (clamped, plain), (plain, clamped)

MATMUL = "linalg.matmul ins(%x, %y : M, M) outs(%zero : M) -> M"
ZERO = "%zero = arith.constant dense<0.0> : M  %c = arith.constant dense<0.3> : M\n"
RIGHT["factor moved into a product"] = tuple(
    function("%x: M, %w: M", "M", ZERO + body, M="tensor<48x48xf32>")
    for body in (
        f"%y = arith.maximumf %w, %w : M  %p = {MATMUL}  %r = arith.mulf %p, %c : M",
        f"%y = arith.mulf %w, %c : M  %r = {MATMUL}",
    )
)

RETURNED = """func.func @f(%m: memref<4xf32>, %x: f32) -> (memref<?xf32>, f32) {
  linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)
  %r = memref.cast %m : memref<4xf32> to memref<?xf32>
  return %r, %x : memref<?xf32>, f32
}"""
DROPPED = "(memref<?xf32>, f32)", "f32", "%r, %x : memref<?xf32>,", "%x :"
edited(RIGHT, "returned argument dropped", RETURNED, *DROPPED)
edited(WRONG, "returned argument dropped with its fill", RETURNED, *DROPPED, "linalg.fill", "//")

ROW_SUMS = """func.func @f(%x: memref<4x4xf32>, %s: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                  iterator_types = ["parallel", "reduction"]} ins(%x : memref<4x4xf32>) outs(%s : memref<4xf32>) {
  ^bb0(%v: f32, %a: f32): %n = arith.addf %v, %a : f32  linalg.yield %n : f32 }
  return
}"""
edited(WRONG, "reduction called parallel", ROW_SUMS, "reduction", "parallel")

ON_HEAP = """func.func @f(%x: f32) -> memref<4xf32> {
  %m = memref.alloc() : memref<4xf32>  %spare = memref.alloc() : memref<f32>
  linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)
  memref.dealloc %spare : memref<f32>
  return %m : memref<4xf32>
}"""
edited(WRONG, "stack buffer returned", ON_HEAP, "%m = memref.alloc(", "%m = memref.alloca(")
edited(WRONG, "stack buffer freed", ON_HEAP, "%spare = memref.alloc(", "%spare = memref.alloca(")
edited(RIGHT, "buffer moved to the stack", ON_HEAP, "%spare = memref.alloc(", "%spare = memref.alloca(", "memref.dealloc", "//")  # fmt: skip

COUNTER = """memref.global "private" @total : memref<i32> = dense<0>
func.func @f(%x: i32) -> i32 {
  %g = memref.get_global @total : memref<i32>  %old = memref.load %g[] : memref<i32>
  %r = arith.addi %old, %x : i32  memref.store %r, %g[] : memref<i32>
  return %r : i32
}"""
edited(WRONG, "global taken for its first value", COUNTER, "memref.load %g[] : memref<i32>", "arith.constant 0 : i32")
edited(RIGHT, "global renamed", COUNTER, "@total", "@sum")

PRINTS = """func.func private @printF32(f32)  func.func private @printNewline()  func.func private @rtclock() -> f64
func.func @main() {
  %a = arith.constant 0.1 : f32  %b = arith.constant 0.7 : f32  %n = arith.constant 5 : i8
  %s = arith.addf %a, %b : f32  %t = call @rtclock() : () -> f64
  vector.print %s : f32
  vector.print %n : i8
  vector.print str "passed"
  vector.print %t : f64
  return
}"""
PRINT_SUM, PRINT_COUNT = "vector.print %s : f32", "vector.print %n : i8"
edited(WRONG, "print dropped", PRINTS, PRINT_COUNT, "")
edited(WRONG, "print repeated", PRINTS, PRINT_SUM, f"{PRINT_SUM}  {PRINT_SUM}")
edited(WRONG, "prints swapped", PRINTS, PRINT_SUM, "FIRST", PRINT_COUNT, PRINT_SUM, "FIRST", PRINT_COUNT)
edited(WRONG, "other text printed", PRINTS, "passed", "failed")
edited(WRONG, "print differs in the sixth digit", PRINTS, "0.7 ", "0.70001 ")
edited(RIGHT, "print differs by a rounding", PRINTS, "arith.addf %a, %b", "arith.constant 0.79999995")
edited(RIGHT, "print widened", PRINTS, PRINT_COUNT, "%w = arith.extsi %n : i8 to i64  vector.print %w : i64")
edited(RIGHT, "print of a float widened", PRINTS, PRINT_SUM, "%w = arith.extf %s : f32 to f64  vector.print %w : f64")
edited(RIGHT, "print as a call", PRINTS, PRINT_SUM, "call @printF32(%s) : (f32) -> ()  call @printNewline() : () -> ()")
ADDRESS = """func.func @main() -> index {
  %m = memref.alloc() : memref<4xf32>
  %p = memref.extract_aligned_pointer_as_index %m : memref<4xf32> -> index
  %q = memref.extract_aligned_pointer_as_index %m : memref<4xf32> -> index
  %d = arith.subi %p, %q : index
  vector.print %p : index
  vector.print %d : index
  return %p : index
}"""
OTHER = (
    "%o = memref.alloc() : memref<4xf32>  %z = memref.extract_aligned_pointer_as_index %o : memref<4xf32> -> index\n"
)
edited(RIGHT, "another address printed", ADDRESS, "%m = ", f"{OTHER} %m = ")

ON_TENSORS = """func.func @f(%x: tensor<?xf32>) -> (f32, tensor<?xf32>) {
  %r = arith.negf %x : tensor<?xf32>  %s = arith.constant 2.0 : f32
  return %s, %r : f32, tensor<?xf32>
}"""
ON_BUFFERS = """func.func @f(%x: memref<?xf32, strided<[?], offset: ?>>, %out: memref<?xf32>) -> f32 {
  linalg.negf ins(%x : memref<?xf32, strided<[?], offset: ?>>) outs(%x : memref<?xf32, strided<[?], offset: ?>>)
  memref.copy %x, %out : memref<?xf32, strided<[?], offset: ?>> to memref<?xf32>
  %s = arith.constant 2.0 : f32
  return %s : f32
}"""
RIGHT["result of any size as an argument"] = ON_TENSORS, ON_BUFFERS
WRONG["result argument never written"] = ON_TENSORS, ON_BUFFERS.replace("memref.copy", "//")
WRONG["wrong op on buffers"] = ON_TENSORS, ON_BUFFERS.replace("linalg.negf", "linalg.abs")
ON_VIEWS = """func.func @f(%v: !hal.buffer_view) -> !hal.buffer_view {
  %x = hal.tensor.import %v "input0" : !hal.buffer_view -> tensor<32x32xf32>
  %n = arith.negf %x : tensor<32x32xf32>
  %r = hal.tensor.export %n "output0" : tensor<32x32xf32> -> !hal.buffer_view
  return %r : !hal.buffer_view
}"""
RIGHT["tensors as buffer views"] = UNTILED.replace("?", "32"), ON_VIEWS
edited(WRONG, "wrong op between buffer views", ON_VIEWS, "arith.negf", "math.absf")

DISPATCHED = """!t = !iree_tensor_ext.dispatch.tensor<readwrite:tensor<64xf32>>
flow.executable private @kernels {
  flow.executable.export public @clamp
  builtin.module { func.func @clamp(%t: !t) {
    %x = iree_tensor_ext.dispatch.tensor.load %t, offsets = [0], sizes = [64], strides = [1] : !t -> tensor<64xf32>
    %c = arith.constant dense<6.0> : tensor<64xf32>  %r = arith.minimumf %x, %c : tensor<64xf32>
    iree_tensor_ext.dispatch.tensor.store %r, %t, offsets = [0], sizes = [64], strides = [1] : tensor<64xf32> -> !t
    return
  } }
}
func.func @f(%x: tensor<64xf32>) -> tensor<64xf32> {
  %r = flow.dispatch @kernels::@clamp(%x) : (tensor<64xf32>) -> %x
  return %r : tensor<64xf32>
}"""
edited(WRONG, "clamp moved in the kernel of a dispatch", DISPATCHED, "6.0", "7.0")
