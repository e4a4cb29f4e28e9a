"""How the buffer passes grow: CPU seconds on chains of N and 10 N steps. `python test/bench/buffers.py [N]`."""

import sys
import time

import pyopt

T = "tensor<?xf32>"
PASSES = [
    "eliminate-empty-tensors",
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops}",
    "buffer-loop-hoisting",
    "buffer-deallocation-pipeline",
]
STEPS = {
    "in place": "%v{next} = linalg.exp ins(%v{n} : {T}) outs(%v{n} : {T}) -> {T}",
    "one empty": "%v{next} = linalg.add ins(%v{n}, %v{half} : {T}, {T}) outs(%empty : {T}) -> {T}",
    "tiles": """%e{n} = tensor.empty() : tensor<1xf32>
        %f{n} = linalg.fill ins(%x : f32) outs(%e{n} : tensor<1xf32>) -> tensor<1xf32>
        %v{next} = tensor.insert_slice %f{n} into %v{n}[{n}] [1] [1] : tensor<1xf32> into {T}""",
    "slices of slices": "%v{next} = tensor.extract_slice %v{n}[1] [%size] [1] : {T} to {T}",
    "selects": """%f{n} = linalg.exp ins(%v{n} : {T}) outs(%empty : {T}) -> {T}
        %v{next} = arith.select %c, %f{n}, %v{n} : {T}""",
    "loops": """%v{next} = scf.for %i = %size to %size step %size iter_args(%a = %v{n}) -> {T} {{
        %e = tensor.empty(%size) : {T}
        %b = linalg.exp ins(%a : {T}) outs(%e : {T}) -> {T}
        scf.yield %b : {T} }}""",
    "blocks": """%f{n} = linalg.exp ins(%v{n} : {T}) outs(%empty : {T}) -> {T}
        cf.cond_br %c, ^b{n}(%f{n} : {T}), ^b{n}(%v{n} : {T})
        ^b{n}(%v{next}: {T}):""",
}


def chain(step, count):
    steps = "\n".join(step.format(n=n, next=n + 1, half=n // 2, T=T) for n in range(count))
    header = f"func.func @f(%v0: {T}, %x: f32, %size: index, %c: i1) -> {T}"
    return f"{header} {{\n%empty = tensor.empty(%size) : {T}\n{steps}\nreturn %v{count} : {T}\n}}"


def seconds(text):
    module = pyopt.parse(text)
    for name in PASSES:
        start = time.process_time()
        module.apply(name)
        yield time.process_time() - start


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 500
    print(f"{'':18}" + "".join(f"{name.partition('{')[0]:>30}" for name in PASSES))
    for name, step in STEPS.items():
        list(seconds(chain(step, 2)))
        pairs = zip(seconds(chain(step, count)), seconds(chain(step, 10 * count)), strict=True)
        print(f"{name:18}" + "".join(f"{f'{small:.2f} -> {large:.2f}':>30}" for small, large in pairs), flush=True)
