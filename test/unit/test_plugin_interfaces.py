"""A plugin's op takes part in the passes by what it states."""

import numpy as np

import pyopt

PLUGIN = '''
import numpy as np
from pyopt.plugin import *

class CumulateOp(DestinationStyle, name="demo.cumulate"):
    """Running sums."""

    input: Operand[TensorType | MemRefType]
    output: Operand[TensorType | MemRefType]
    outputs: Results[TensorType] = field(default=())

    @property
    def destinations(self):
        return [self.output]

    def own_effects(self):
        return Effect.NONE if self.results else Effect.READ | Effect.WRITE

    def effects_on(self, position):
        return Effect.WRITE if position else Effect.READ

class TwiceOp(Speculatable, name="demo.twice"):
    """A tensor, and then the same again."""

    input: Operand[TensorType]
    result: Result[TensorType]

    def size_of_result(self, result, dim):
        return Formula(lambda size: 2 * size, (self.input, 0))

@semantics
def twice(op: TwiceOp, frame: Frame):
    return np.tile(frame[op.input].data, 2)
'''


def applied(tmp_path, text, pipeline):
    (plugin := tmp_path / "demo.py").write_text(PLUGIN)
    module = pyopt.parse(text, plugins=[plugin])
    return module, [remark.message for remark in module.apply(pipeline)]


def test_an_op_that_takes_buffers_too_is_bufferized_in_place(tmp_path):
    text = """func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
      %0 = "demo.cumulate"(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      %1 = "demo.cumulate"(%0, %0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      return %1 : tensor<4xf32>
    }"""
    module, remarks = applied(tmp_path, text, "one-shot-bufferize{bufferize-function-boundaries}")
    assert '"demo.cumulate"(%arg0, %arg1)' in str(module) and '"demo.cumulate"(%arg1, %alloc)' in str(module)
    assert remarks == [] and "tensor<" not in str(module)


SIZED = """func.func @f(%a: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %0 = "demo.twice"(%a) : (tensor<?xf32>) -> tensor<?xf32>
  %1 = tensor.dim %0, %c0 : tensor<?xf32>
  return %1 : index
}"""


def test_an_op_that_takes_only_tensors_keeps_them(tmp_path):
    module, remarks = applied(tmp_path, SIZED, "one-shot-bufferize{allow-unknown-ops}")
    assert remarks == ["not bufferized: it has no form on buffers"]
    assert module.call("f", np.zeros(3, np.float32)) == [6]


def test_a_stated_size_resolves_a_dim(tmp_path):
    module, _ = applied(tmp_path, SIZED, "canonicalize")
    assert "demo.twice" not in str(module) and module.call("f", np.zeros(3, np.float32)) == [6]
