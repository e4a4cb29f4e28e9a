"""How the time of the loop, lowering and folding passes grows with ten times the input. Prints CPU seconds."""

import gc
import sys
import time

from pyopt.diagnostics import Source
from pyopt.loader import Catalog
from pyopt.pipeline.parse import parse_pipeline
from pyopt.rewrite import Report
from pyopt.text.parser import parse_module

T, M = "tensor<?x1xf32>", "memref<?x4xf32>"
HEADER = f"""func.func @main(%v0: {T}, %m0: {M}, %n: index, %x: f32, %c: i1) -> {T} {{
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
"""
VECTOR_LOOP = """%v{next} = scf.for %i = %c0 to %n step %c4 iter_args(%a = %v{at}) -> {T} {{
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
    %add = vector.broadcast %x : f32 to vector<4x1xf32>
    %old = vector.transfer_read %a[%c0, %c0], %x : {T}, vector<4x1xf32>
    %new = arith.addf %old, %add : vector<4x1xf32>
    %b = vector.transfer_write %new, %a[%c0, %c0] : vector<4x1xf32>, {T}
    scf.yield %b : {T}
  }}"""
GENERIC = """%v{next} = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}} ins(%v{at} : {T}) outs(%v{at} : {T}) {{
  ^bb0(%in: f32, %out: f32):
    %e = math.exp %in : f32
    linalg.yield %e : f32
  }} -> {T}"""
SLICE = """%v{next} = tensor.extract_slice %v{at}[1, 0] [%n, 1] [1, 1] : {T} to {T}
  %r{at} = vector.transfer_read %v{next}[%c0, %c0], %x {{in_bounds = [true, true]}} : {T}, vector<4x1xf32>
  vector.print %r{at} : vector<4x1xf32>"""
VIEW = """%m{next} = memref.subview %m{at}[0, 0] [%n, 4] [1, 1] : {S} to memref<?x4xf32, strided<[4, 1]>>
  memref.store %x, %m{next}[%n, %c0] : memref<?x4xf32, strided<[4, 1]>>"""
MEASURED = """%v{next} = tensor.concat dim(0) %v{at}, %v0 : ({T}, {T}) -> {T}
  %d{at} = tensor.dim %v{next}, %c0 : {T}
  vector.print %d{at} : index"""
FORALL = "scf.forall (%i) in (%n) {{ memref.store %x, %m0[%i, %c0] : {M} }}"
CALLEE = f"func.func private @f(%t: {T}, %c: i1) -> {T} {{\n cf.br ^next\n^next:\n return %t : {T}\n}}\n"
STEPS = {
    "loop-invariant-code-motion": VECTOR_LOOP,
    "loop-invariant-subset-hoisting": VECTOR_LOOP,
    "scf-for-loop-peeling": VECTOR_LOOP,
    "scf-forall-to-for": FORALL,
    "scf-forall-to-parallel": FORALL,
    "lower-affine": "affine.for %i = 0 to %n {{ affine.store %x, %m0[%i floordiv 2, 0] : {M} }}",
    "convert-elementwise-to-linalg": "%v{next} = arith.negf %v{at} : {T}",
    "convert-linalg-to-parallel-loops": "linalg.fill ins(%x : f32) outs(%m0 : {M})",
    "math-approximate": GENERIC,
    "linalg-fold-unit-extent-dims": GENERIC,
    "linalg-specialize-generic-ops": GENERIC,
    "fold-tensor-subset-ops": SLICE,
    "fold-memref-alias-ops": VIEW,
    "resolve-shaped-type-result-dims": MEASURED,
    "inline": "%v{next} = call @f(%v{at}, %c) : ({T}, i1) -> {T}",
}


def seconds(name, count):
    step, strided = STEPS[name], "memref<?x4xf32, strided<[4, 1]>>"
    lines = [step.format(at=at, next=at + 1, T=T, M=M, S=strided if at else M) for at in range(count)]
    last = count if "%v{next}" in step else 0
    text = CALLEE + HEADER + "\n".join(lines) + f"\n  return %v{last} : {T}\n}}"
    module, (each,) = parse_module(Source("chain.mlir", text), Catalog()), parse_pipeline(name, Catalog())
    start = time.process_time()
    each.run(module, Report())
    return time.process_time() - start


if __name__ == "__main__":
    gc.disable()
    for name in sys.argv[1:] or STEPS:
        _, small, large = (seconds(name, count) for count in (5, 100, 1000))
        print(f"{name:34} {small:6.3f} {large:6.3f} {large / small:5.1f} times", flush=True)
