"""`--linalg-trim-operands`."""

from __future__ import annotations

from pyopt.analysis.sizes import have_one_size
from pyopt.decl import Dimension, LoopLike, constant_int
from pyopt.dialects import arith, linalg, tensor
from pyopt.dialects.linalg import GenericOp, build
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, AffineMap, Constant, Dim
from pyopt.ir import Operation, TensorType, Value
from pyopt.passes.transforms.operands import drop_unused_results, inline_uniform_inputs, rebuild, splat_scalar
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter, rewrite_greedily


class TrimOperands(Pass, name="linalg-trim-operands"):
    """Give each linalg.generic just the operands that it needs: no uniform inputs, unused results or unread inits."""

    def run(self, root: Operation, report: Report) -> None:
        patterns = [drop_unused_results, forget_unread_inits, fill_splat_inits, inline_uniform_inputs, raise_extracts]
        rewrite_greedily(root, patterns, report)


def forget_unread_inits(op: GenericOp, rewriter: Rewriter) -> None:
    """One that is wholly overwritten gives only its shape. A slice or an iter_arg says where to write, and stays."""
    for position, init in enumerate(op.inits if op.results else (), len(op.inputs)):
        owner = init.producer or init.block.parent_op
        if isinstance(owner, tensor.EmptyOp | tensor.ExtractSliceOp | LoopLike) or op.reads(position):
            continue
        if op.indexing_maps[position].is_permutation and isinstance(type := init.type, TensorType):
            empty = tensors.empty(rewriter, tensors.sizes(rewriter, init), type.element, type.encoding)
            rewriter.set_operand(op, position, empty)


def fill_splat_inits(op: linalg.StructuredOp, rewriter: Rewriter) -> None:
    """A fill can be tiled with the op, where a constant would be copied."""
    for position, init in enumerate(op.inits, len(op.inputs)):
        if isinstance(type := init.type, TensorType) and (scalar := splat_scalar(init, rewriter)):
            empty = tensors.empty(rewriter, type.static_shape, type.element, type.encoding)
            rewriter.set_operand(
                op, position, empty if isinstance(op, linalg.FillOp) else build.fill(rewriter, scalar, empty)
            )


def raise_extracts(op: GenericOp, rewriter: Rewriter) -> None:
    """A `tensor.extract` at the op's own indices becomes an input, which can be tiled, fused and read as vectors."""
    reads = [inner for inner in op.body.ops if isinstance(inner, tensor.ExtractOp)] if op.results else []
    added = [(read, map) for read in reads if (map := _map_of(read, op)) is not None]
    if added and op.library_call is None:
        rebuild(op, rewriter, {}, added)


def _map_of(read: tensor.ExtractOp, op: GenericOp) -> AffineMap | None:
    if read.tensor.block is op.body or read.tensor.type.encoding is not None:
        return None
    results: list[AffineExpr] = []
    for dim, index in enumerate(read.indices):
        size, loop = (read.tensor, dim), _loop_of(index, (read.tensor, dim))
        if constant_int(index) == 0 and have_one_size(size, 1):
            results.append(Constant(0))
        elif loop is not None and have_one_size(size, op.dims_of_loop(loop)[0]):
            results.append(Dim(loop))
        else:
            return None
    return AffineMap(op.loop_count, 0, tuple(results))


def _loop_of(index: Value, size: Dimension) -> int | None:
    """The loop that `index` counts. Exporters write `size == 1 ? 0 : i` for a dimension that may be broadcast."""
    if isinstance(select := index.producer, arith.SelectOp) and constant_int(select.true_value) == 0:
        test = select.condition.producer
        is_unit_test = isinstance(test, arith.CmpIOp) and test.predicate == "eq" and constant_int(test.rhs) == 1
        if test is not None and is_unit_test and have_one_size(test.operands[0], size):
            index = select.false_value
    return index.producer.dim if isinstance(index.producer, linalg.IndexOp) else None
