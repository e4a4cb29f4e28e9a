"""`--resolve-shaped-type-result-dims`."""

from __future__ import annotations

from pyopt import ir
from pyopt.analysis.sizes import measured_by, stated_size
from pyopt.decl import Dimension, Formula, Quantity, Size
from pyopt.dialects import memref, tensor
from pyopt.dialects.affine.build import apply
from pyopt.dialects.arith.build import constant, index_value
from pyopt.ir import Operation
from pyopt.ir.walks import reachable_ops
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter


class ResolveResultDims(Pass, name="resolve-shaped-type-result-dims"):
    """Compute the size of each op's result from its operands, so that an op that is only measured can go."""

    error_on_pattern_iteration_limit: bool = option(
        default=True, help="For RUN lines of mlir-opt; each size is resolved in one step."
    )

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        resolver = _Resolver(rewriter)
        for op in reachable_ops(root):
            if (measured := measured_by(op)) and stated_size(*measured) is not None:
                size = resolver.size_of(measured)
                rewriter.set_before(op)
                rewriter.replace(op, [index_value(rewriter, size)])
                report.count("sizes resolved")
        rewrite_and_fold(root, [], report)


class _Resolver:
    """Computes each size once, where its tensor or buffer is defined, which keeps a long chain linear."""

    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self.sizes: dict[Dimension, Size] = {}

    def size_of(self, wanted: Dimension) -> Size:
        pending, begun = [wanted], set[Dimension]()
        while pending:
            if (current := pending[-1]) in self.sizes:
                pending.pop()
                continue
            term = stated_size(*current)
            operands = term.operands if isinstance(term, Formula) else () if term is None else (term,)
            missing = [each for each in operands if isinstance(each, tuple) and each not in self.sizes]
            if missing and current not in begun:
                begun.add(current)
                pending += missing
            elif missing or term is None:  # a graph region may have a cycle
                self.sizes[current] = self._measure(current)
            else:
                self._go_after_definition(current[0])
                known = list(map(self._known, operands))
                self.sizes[current] = (
                    apply(self.rewriter, term.expr, [], known) if isinstance(term, Formula) else known[0]
                )
        return self.sizes[wanted]

    def _known(self, quantity: Quantity) -> Size:
        return self.sizes[quantity] if isinstance(quantity, tuple) else quantity

    def _go_after_definition(self, value: ir.Value) -> None:
        self.rewriter.location = value.producer.location if value.producer else self.rewriter.location
        if value.producer:
            self.rewriter.set_after(value.producer)
        else:
            self.rewriter.set_at_start(value.block)

    def _measure(self, dimension: Dimension) -> Size:
        value, dim = dimension
        self._go_after_definition(value)
        kind = tensor.DimOp if isinstance(value.type, ir.TensorType) else memref.DimOp
        return self.rewriter.insert(kind(source=value, index=constant(self.rewriter, dim))).results[0]
