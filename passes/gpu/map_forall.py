"""`--map-forall-to-gpu`."""

from __future__ import annotations

from pyopt.dialects import gpu, scf
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.passes.gpu.launches import ThreadLoops, check_unaware_of_launch
from pyopt.passes.gpu.mapping import NOT_ON_HOST, axes_of, is_on_host, launch_blocks
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter, rewrite_each


class MapForallToGpu(Pass, name="map-forall-to-gpu"):
    """Turn each outermost scf.forall on buffers into a gpu.launch, with one block for each step.

    The loops inside it that have a `#gpu.thread` mapping set the size of a block, and its threads take their steps.
    """

    def run(self, root: Operation, report: Report) -> None:
        if is_on_host(root):
            rewrite_each(known_ops(root, skip=NOT_ON_HOST), _launch, "launches made", report)


def _launch(loop: scf.ForallOp, rewriter: Rewriter) -> None:
    axes_of(loop, gpu.BlockMappingAttr)
    check_unaware_of_launch(loop)
    threads = ThreadLoops(loop)
    threads.map(launch_blocks(loop, rewriter, threads.block_size()), rewriter, barriers=not threads.is_one_loop)
