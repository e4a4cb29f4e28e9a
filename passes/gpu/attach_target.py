"""`--xevm-attach-target`."""

from __future__ import annotations

import re

from pyopt import ir
from pyopt.diagnostics import UsageError
from pyopt.dialects import gpu
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.passes.xegpu.hardware import DEFAULT_CHIP
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter

_TRIPLE, _LEVEL = "spirv64-unknown-unknown", 2


class XeVMAttachTarget(Pass, name="xevm-attach-target"):
    """Give each gpu.module an #xevm.target, which says for which Intel GPU it is to be compiled."""

    module: str = option(default="", help="A regular expression. Only modules whose name holds a match get the target.")
    triple: str = option(default=_TRIPLE, help="LLVM's target triple.")
    chip: str = option(default=DEFAULT_CHIP, help="The chip, such as pvc or bmg.")
    O: int = option(default=_LEVEL, least=0, help="How hard LLVM is to optimize, up to 3.")  # noqa: E741
    l: tuple[str, ...] = option(default=(), help="Bitcode files to link.")  # noqa: E741
    cmd_options: str = option(default="", help="Flags for the compiler that makes the binary.")

    def check_options(self) -> None:
        try:
            re.compile(self.module)
        except re.error as error:
            raise UsageError(f"option 'module' of pass '{self.name}' is no regular expression: {error}") from None
        if self.O > 3:
            raise UsageError(f"option 'O' of pass '{self.name}' must be at most 3, but got {self.O}")
        if not self.chip or not self.triple:
            raise UsageError(f"options 'chip' and 'triple' of pass '{self.name}' must not be empty")

    def run(self, root: Operation, report: Report) -> None:
        rewriter, target = Rewriter(report), self._target()
        for op in known_ops(root, skip=(gpu.GPUModuleOp,)):
            if isinstance(op, gpu.GPUModuleOp) and re.search(self.module, op.sym_name):
                targets = op.targets.elements if op.targets else ()
                if target not in targets:
                    rewriter.update(op, targets=ir.ArrayAttr((*targets, target)))
                    report.count("targets attached")

    def _target(self) -> ir.OpaqueAttr:
        """As MLIR prints it, without what has its default."""
        fields = {
            "O": self.O != _LEVEL and str(self.O),
            "triple": self.triple != _TRIPLE and ir.StringAttr(self.triple),
            "chip": self.chip != DEFAULT_CHIP and ir.StringAttr(self.chip),
            "flags": self.cmd_options and f'{{"cmd-options" = {ir.StringAttr(self.cmd_options)}}}',
            "linkFiles": self.l and ir.ArrayAttr(tuple(map(ir.StringAttr, self.l))),
        }
        given = ", ".join(f"{name} = {value}" for name, value in fields.items() if value)
        return ir.OpaqueAttr(f"#xevm.target<{given}>" if given else "#xevm.target")
