"""The steps that give loops to the blocks and threads of a GPU."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.diagnostics import Decline
from pyopt.dialects import gpu, scf, transform
from pyopt.ir import Operation
from pyopt.ir.walks import known_ops
from pyopt.passes.gpu.launches import launch_on_grid, widen_blocks, widen_grid
from pyopt.passes.schedules.context import Context, Made, rule


def _three_sizes(name: str, sizes: Sequence[int]) -> Sequence[int]:
    if len(sizes) != 3 or min(sizes) < 1:
        raise Decline(f"expected three sizes from 1 up in {name}, but got {list(sizes)}")
    return sizes


@rule
def map_forall_to_blocks(step: transform.MapForallToBlocksOp, context: Context) -> Made:
    def rewrite(target: Operation) -> Made:
        grid = step.grid_dims and _three_sizes("grid_dims", step.grid_dims)
        ops = [target] if isinstance(target, scf.ForallOp) else known_ops(target, skip=(scf.ForallOp,))
        if len(loops := [op for op in ops if isinstance(op, scf.ForallOp)]) != 1:
            raise Decline(f"expected one outermost scf.forall, but found {len(loops)}")
        if step.generate_gpu_launch:
            if any(isinstance(op, gpu.LaunchOp | gpu.GPUModuleOp) for op in loops[0].ancestors()):
                raise Decline("the loop is already on the GPU, where nothing can be launched")
            return [launch_on_grid(loops[0], grid, context.rewriter)]
        if not isinstance(target, gpu.LaunchOp):
            raise Decline("expected a gpu.launch; generate_gpu_launch makes one")
        widen_grid(target, loops[0], grid, context.rewriter)
        return [target]

    return context.rewrite_each(Operation, rewrite)


@rule
def map_forall_to_threads(step: transform.MapNestedForallToThreadsOp, context: Context) -> Made:
    def rewrite(launch: gpu.LaunchOp) -> Made:
        block = _three_sizes("block_dims", step.block_dims)
        widen_blocks(launch, block, context.rewriter, barriers=step.sync_after_distribute)
        return [launch]

    return context.rewrite_each(gpu.LaunchOp, rewrite)
