"""A plugin of passes that each make one classic mistake, for `--verify-numerics` to find."""

from pyopt import ir
from pyopt.decl import constant_int
from pyopt.dialects import arith, func, linalg, memref, scf, tensor
from pyopt.dialects.arith.build import constant, zero
from pyopt.plugin import Pass, Rewriter


class Mistake(Pass):
    """Edits the last op of some kinds."""

    def run(self, root, report):
        Rewriter(report).attempt(root.walk(self.kinds)[-1], self.edit)


class SwapOperands(Mistake, name="swap-operands"):
    kinds = arith.SubFOp | arith.SubIOp | linalg.MatmulOp

    def edit(self, op, rewriter):
        first, second = op.operands[:2]
        rewriter.set_operand(op, 0, second)
        rewriter.set_operand(op, 1, first)


class FillInReduction(Mistake, name="fill-in-reduction"):
    kinds = linalg.MatmulOp

    def edit(self, op, rewriter):
        init, fill = op.inits[0], op.enclosing(func.FuncOp).walk(linalg.FillOp)[0]
        cleared = rewriter.insert(fill.like([zero(rewriter, init.type.element), init], [init.type]))
        rewriter.set_operand(op, 2, cleared.results[0])


class SliceOffByOne(Mistake, name="slice-off-by-one"):
    kinds = tensor.ExtractSliceOp

    def edit(self, op, rewriter):
        rewriter.update(op, offsets=(op.offsets[0] + 1, *op.offsets[1:]))


class DropLastTile(Mistake, name="drop-last-tile"):
    kinds = scf.ForOp

    def edit(self, op, rewriter):
        ragged = rewriter.insert(arith.RemUIOp(lhs=op.upper_bound, rhs=op.step))
        rewriter.update(op, upper_bound=rewriter.insert(arith.SubIOp(lhs=op.upper_bound, rhs=ragged.result)).result)


class DropTranspose(Mistake, name="drop-transpose"):
    kinds = linalg.TransposeOp

    def edit(self, op, rewriter):
        rewriter.replace(op, op.inputs)


class DropFill(Mistake, name="drop-fill"):
    kinds = linalg.FillOp

    def edit(self, op, rewriter):
        rewriter.replace(op, op.inits)


class DropSign(Mistake, name="drop-sign"):
    kinds = arith.DivSIOp

    def edit(self, op, rewriter):
        rewriter.replace_with(op, arith.DivUIOp(lhs=op.lhs, rhs=op.rhs))


class DropStore(Mistake, name="drop-store"):
    kinds = memref.StoreOp

    def edit(self, op, rewriter):
        rewriter.erase(op)


class Nudge(Mistake, name="nudge"):
    """Adds 1 to an integer constant, or 0.01% to the float 1."""

    kinds = arith.ConstantOp

    def edit(self, op, rewriter):
        number = constant_int(op.result)
        rewriter.replace(op, [constant(rewriter, 1.0001 if number is None else number + 1, op.result.type)])


class DropFunction(Mistake, name="drop-function"):
    kinds = func.FuncOp

    def edit(self, op, rewriter):
        rewriter.erase(op)


class AddArgument(Mistake, name="add-argument"):
    kinds = func.FuncOp

    def edit(self, op, rewriter):
        op.entry.add_argument(ir.i1)
        rewriter.update(op, function_type=ir.FunctionType((*op.signature.inputs, ir.i1), op.signature.results))


class IgnoreNaN(Mistake, name="ignore-nan"):
    kinds = arith.MaximumFOp

    def edit(self, op, rewriter):
        rewriter.replace_with(op, arith.MaxNumFOp(lhs=op.lhs, rhs=op.rhs))


class CallOutside(Mistake, name="call-outside"):
    """No mistake, but pyopt cannot know that."""

    kinds = arith.SubFOp

    def edit(self, op, rewriter):
        outside = ir.UnregisteredOp.create(op.operands, [op.result.type])
        outside.name = "outside.subtract"
        rewriter.replace_with(op, outside)
