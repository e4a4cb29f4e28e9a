"""Every named linalg op has the maps, loops and body that mlir-opt gives it."""

import shutil
import subprocess

import pytest

import pyopt
from pyopt.dialects import linalg
from pyopt.dialects.linalg.bodies import arity
from pyopt.dialects.linalg.convolutions import WindowOp
from pyopt.dialects.linalg.named import NamedOp, maps_from

UNUSUAL = {"linalg.contract", "linalg.elementwise", "linalg.fill", "linalg.select"}
"""These need operands or attributes of their own; test/dialects/linalg has them."""


def kinds(base=NamedOp):
    for kind in base.__subclasses__():
        yield from [kind] if kind.__module__.startswith(linalg.__name__) and "name" in vars(kind) else kinds(kind)


def function(kind, input_element, element):
    ranks = [1] * (arity(kind.formula) + 1)
    if hasattr(kind, "indexing"):
        ranks = [len(map.results) for map in maps_from(kind.indexing)]
    *inputs, init = [
        f"tensor<{'?x' * rank}{element if position == len(ranks) - 1 else input_element}>"
        for position, rank in enumerate(ranks)
    ]
    attributes = ""
    if issubclass(kind, WindowOp):
        rank = sum(map(str.isupper, kind.indexing))
        strides, dilations = (f"dense<{steps[:rank]}> : tensor<{rank}xi64>" for steps in ([2, 3, 4], [5, 6, 7]))
        attributes = f"{{strides = {strides}, dilations = {dilations}}}"
    names = [f"%in{position}" for position in range(len(inputs))]
    header = ", ".join(f"{name}: {type}" for name, type in zip(names, inputs, strict=True))
    return f"""func.func @{kind.name}.{input_element}.{element}({header}, %init: {init}) -> {init} {{
      %0 = {kind.name} {attributes} ins({", ".join(names)} : {", ".join(inputs)}) outs(%init : {init}) -> {init}
      return %0 : {init}
    }}
    """


def functions(kind):
    """For floats and for integers, as the op allows; an op that casts gets narrow inputs."""
    casts = hasattr(kind, "indexing") or kind.formula == "cast"
    pairs = [("i8", "i32"), ("f16", "f32"), ("i8", "f32")] if casts else [("i32", "i32"), ("f32", "f32")]
    if kind.formula.endswith("_unsigned"):
        pairs = pairs[:1]
    elif not casts and (arity(kind.formula) == 1 or kind.formula == "powf"):
        pairs = pairs[1:]
    return "".join(function(kind, *pair) for pair in pairs)


def generalized_by_mlir_opt(text):
    command = ["mlir-opt", "--linalg-generalize-named-ops"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout.splitlines()


@pytest.mark.skipif(not shutil.which("mlir-opt"), reason="needs mlir-opt")
def test_generalizing_gives_what_mlir_opt_gives():
    named = [kind for kind in kinds() if kind.name not in UNUSUAL]
    assert len(named) > 75
    text = "".join(map(functions, named))
    module = pyopt.parse(text)
    module.apply("linalg-generalize-named-ops")
    assert str(module).count("linalg.generic") == text.count("func.func")
    # mlir-opt's pass also hoists constants, so our output goes through it too.
    assert generalized_by_mlir_opt(str(module)) == generalized_by_mlir_opt(text)
