"""Every named linalg op has the maps, loops and body that named_ops.txt gives it, and that mlir-opt gives it.

Running a program cannot show a wrong definition, since the interpreter and the passes read the same one.
After adding an op, run this file as a script to write named_ops.txt again, and run the tests with mlir-opt on PATH.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import pyopt
from pyopt.dialects import linalg
from pyopt.dialects.linalg.bodies import arity
from pyopt.dialects.linalg.convolutions import WindowOp
from pyopt.dialects.linalg.named import maps_from
from pyopt.loader import Catalog

GOLDEN = Path(__file__).with_name("named_ops.txt")
KINDS = [
    kind
    for _, kind in sorted(Catalog().declarations_of("linalg").items())
    if issubclass(kind, linalg.StructuredOp) and kind is not linalg.GenericOp
]
MAPS = "[affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]"


def tensor(rank, element):
    return f"tensor<{'?x' * rank}{element}>"


def example(kind, label, inputs, init, before="", after=None):
    """A function that holds one op. `before` and `after` stand around its operands."""
    names = [f"%in{position}" for position in range(len(inputs))]
    header = ", ".join(f"{name}: {type}" for name, type in zip(names, inputs, strict=True))
    operands = f"ins({', '.join(names)} : {', '.join(inputs)}) outs(%init : {init})"
    return f"""func.func @"{kind.name} {label}"({header}, %init: {init}) -> {init} {{
      %0 = {kind.name} {before} {operands} {after or f"-> {init}"}
      return %0 : {init}
    }}
    """


def element_types(formula, casts):
    """For floats and for integers, as the formula allows; an op that casts gets narrow inputs."""
    pairs = [("i8", "i32"), ("f16", "f32"), ("i8", "f32")] if casts else [("i32", "i32"), ("f32", "f32")]
    if formula.endswith("_unsigned"):
        return pairs[:1]
    return pairs[1:] if not casts and (arity(formula) == 1 or formula == "powf") else pairs


def usual_examples(kind, ranks, before=""):
    if issubclass(kind, WindowOp):
        rank = sum(map(str.isupper, kind.indexing))
        strides, dilations = (f"dense<{steps[:rank]}> : tensor<{rank}xi64>" for steps in ([2, 3, 4], [5, 6, 7]))
        before = f"{{strides = {strides}, dilations = {dilations}}}"
    can_choose = "cast" in kind.definition.fields
    for narrow, wide in element_types(kind.formula, can_choose or hasattr(kind, "indexing")):
        types = [tensor(rank, narrow) for rank in ranks[:-1]], tensor(ranks[-1], wide)
        yield example(kind, f"{narrow} to {wide}", *types, before)
        if can_choose and narrow == "i8":
            yield example(kind, f"unsigned i8 to {wide}", *types, before + " {cast = #linalg.type_fn<cast_unsigned>}")


def examples(kind):
    row, matrix = tensor(1, "f32"), tensor(2, "f32")
    match kind.name.removeprefix("linalg."):
        case "fill":
            yield example(kind, "f32", ["f32"], matrix)
        case "select":
            yield example(kind, "f32", [tensor(1, "i1"), row, row], row)
        case "transpose":
            yield example(kind, "1 2 0", [tensor(3, "f32")], tensor(3, "f32"), after="permutation = [1, 2, 0]")
        case "broadcast":
            yield example(kind, "0 2", [row], tensor(3, "f32"), after="dimensions = [0, 2]")
        case "reduce":
            yield example(kind, "0", [matrix], row, "{ arith.subf }", "dimensions = [0]")
        case "map":
            yield example(kind, "f32", [row, row], row, "{ arith.subf }", " ")
        case "contract":
            yield from usual_examples(kind, [2, 2, 2], f"indexing_maps = {MAPS}")
        case "elementwise":
            for formula in linalg.ElementwiseKindAttr.cases.split():
                for _, element in element_types(formula, casts=False):
                    inputs = [tensor(1, element)] * arity(formula)
                    inputs[0] = tensor(1, "i1") if formula == "select" else inputs[0]
                    before = f"kind=#linalg.elementwise_kind<{formula}>"
                    yield example(kind, f"{formula} {element}", inputs, tensor(1, element), before)
        case _ if hasattr(kind, "indexing"):
            yield from usual_examples(kind, [len(map.results) for map in maps_from(kind.indexing)])
        case _:
            yield from usual_examples(kind, [1] * (arity(kind.formula) + 1))


EXAMPLES = [text for kind in KINDS for text in examples(kind)]


def generalized(text):
    module = pyopt.parse(text)
    module.apply("linalg-generalize-named-ops")
    return str(module)


def summary(text):
    """For each op, its loops and maps; then, for each example, its body on one line."""
    maps, lines, last = dict(re.findall(r"(#map\d*) = affine_map<.* -> (.*)>", text)), [], None
    shape = r'@"(\S+) (.*?)".*?indexing_maps = \[(.*?)\], iterator_types = \[(.*?)\].*?\^bb0\((.*?)\):\n(.*?)\n *} ->'
    for name, label, used, loops, arguments, body in re.findall(shape, text, re.DOTALL):
        kinds = "".join(loop[1] for loop in loops.split(", "))
        header = f"{name} {kinds} {' '.join(maps[each] for each in used.split(', '))}"
        lines += [header] * (header != last)
        lines.append(f"  {label}: ({arguments}) {'; '.join(map(str.strip, body.splitlines()))}")
        last = header
    return lines


def test_the_golden_file_has_every_named_op():
    listed = {line.split()[0] for line in GOLDEN.read_text().splitlines() if line.startswith("linalg.")}
    assert listed == {kind.name for kind in KINDS}


def test_generalizing_gives_what_the_golden_file_says():
    text = generalized("".join(EXAMPLES))
    assert text.count("linalg.generic") == len(EXAMPLES)
    assert summary(text) == GOLDEN.read_text().splitlines()


def test_specializing_undoes_generalizing():
    """Up to ops that do the same, such as the signed and the plain maximum of floats."""
    open_ended = ("linalg.contract", "linalg.map", "linalg.reduce", "linalg.elementwise")
    text = "".join(each for each in EXAMPLES if not any(name in each for name in open_ended))
    module = pyopt.parse(generalized(text))
    remarks = module.apply("linalg-specialize-generic-ops")
    assert [str(remark) for remark in remarks] == []
    module.apply("linalg-generalize-named-ops,canonicalize")
    expected = pyopt.parse(generalized(text))
    expected.apply("canonicalize")
    assert str(module) == str(expected)


def generalized_by_mlir_opt(text):
    command = ["mlir-opt", "--linalg-generalize-named-ops"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.mark.skipif(not shutil.which("mlir-opt"), reason="needs mlir-opt")
def test_generalizing_gives_what_mlir_opt_gives():
    # mlir-opt 22 reads the `cast` of this one op, and then ignores it.
    text = "".join(each for each in EXAMPLES if "linalg.batch_reduce_matmul unsigned" not in each)
    # Its pass also hoists constants, so our output goes through it too.
    assert generalized_by_mlir_opt(generalized(text)) == generalized_by_mlir_opt(text)


if __name__ == "__main__":
    GOLDEN.write_text("\n".join(summary(generalized("".join(EXAMPLES)))) + "\n")
