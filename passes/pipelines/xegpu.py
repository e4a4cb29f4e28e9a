"""`--linalg-to-xegpu-pipeline`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.passes.bufferize.deallocation import BufferDeallocationPipeline
from pyopt.passes.bufferize.placement import BufferLoopHoisting
from pyopt.passes.decompose import Decompose
from pyopt.passes.folding.memref_aliases import FoldMemRefAliasOps
from pyopt.passes.gpu.attach_target import XeVMAttachTarget
from pyopt.passes.gpu.lower_for_xegpu import LowerForXeGpu
from pyopt.passes.gpu.map_forall import MapForallToGpu
from pyopt.passes.gpu.outlining import KernelOutlining, SinkIndexComputations
from pyopt.passes.gpu.tile_for_xegpu import TileForXeGpu
from pyopt.passes.gpu.tile_to_threads import TileToThreads
from pyopt.passes.gpu.vector_to_xegpu import VectorToXeGpu
from pyopt.passes.loops.forall import ForallToFor
from pyopt.passes.loops.invariants import LoopInvariantCodeMotion
from pyopt.passes.lowering.linalg_to_loops import LinalgToLoops
from pyopt.passes.lowering.math_approximation import MathApproximate
from pyopt.passes.lowering.tm_tensor_to_loops import TMTensorToLoops
from pyopt.passes.pipelines.front import bufferize, clean_up, fuse_graph
from pyopt.passes.xegpu.distribute import Distribute
from pyopt.passes.xegpu.hardware import CHIP_HELP, DEFAULT_CHIP, ChipName
from pyopt.pipeline import Pass, PassGroup, option


class LinalgToXeGpuPipeline(PassGroup, name="linalg-to-xegpu-pipeline"):
    """Take linalg on tensors to kernels for the lanes of an Intel GPU, and host code that allocates and launches."""

    chip: ChipName = option(default=DEFAULT_CHIP, help=CHIP_HELP)

    def passes(self) -> Sequence[Pass]:
        return [
            ForallToFor(),  # so that each scf.forall below is one of ours
            *fuse_graph(),
            Decompose(only=("pack", "unpack")),
            MathApproximate(only=("erf",)),
            LowerForXeGpu(),
            TileForXeGpu(chip=self.chip),
            *clean_up(),
            *bufferize(),
            *clean_up(),
            BufferLoopHoisting(),
            BufferDeallocationPipeline(),
            FoldMemRefAliasOps(),
            TMTensorToLoops(),
            LowerForXeGpu(),  # again, for views and the new loops
            TileToThreads(chip=self.chip),
            LinalgToLoops(),  # what stays on the host
            MapForallToGpu(),
            SinkIndexComputations(),
            KernelOutlining(),
            XeVMAttachTarget(chip=self.chip),
            VectorToXeGpu(),
            LoopInvariantCodeMotion(),
            *clean_up(),
            Distribute(),
            *clean_up(),
        ]
