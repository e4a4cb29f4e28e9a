"""`--linalg-to-cpu-pipeline`."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.passes.bufferize.deallocation import BufferDeallocationPipeline
from pyopt.passes.bufferize.placement import BufferLoopHoisting
from pyopt.passes.cpu.lower_for_cpu import LowerForCpu
from pyopt.passes.cpu.tile_for_cpu import TileForCpu
from pyopt.passes.data_tiling.materialize_encodings import MaterializeEncodings
from pyopt.passes.data_tiling.pack_constants import PackConstants
from pyopt.passes.data_tiling.propagate_data_layout import PropagateDataLayout
from pyopt.passes.data_tiling.set_encoding import SetEncoding
from pyopt.passes.decompose import Decompose
from pyopt.passes.folding.memref_aliases import FoldMemRefAliasOps
from pyopt.passes.folding.tensor_subsets import FoldTensorSubsetOps
from pyopt.passes.loops.forall import ForallToFor
from pyopt.passes.loops.invariants import LoopInvariantCodeMotion
from pyopt.passes.loops.subsets import LoopInvariantSubsetHoisting
from pyopt.passes.lowering.linalg_to_loops import LinalgToLoops
from pyopt.passes.lowering.math_approximation import MathApproximate
from pyopt.passes.lowering.tm_tensor_to_loops import TMTensorToLoops
from pyopt.passes.pipelines.front import bufferize, clean_up, fuse_graph
from pyopt.passes.tiling.tile_and_fuse import TileAndFuse
from pyopt.passes.transforms.processors import PROCESSOR_HELP, ProcessorName
from pyopt.passes.vectorize import Vectorize
from pyopt.pipeline import Pass, PassGroup, option

_MOST_LANES = 512
"""Holds any register tile. What the tiler has left larger is better as loops."""


class LinalgToCpuPipeline(PassGroup, name="linalg-to-cpu-pipeline"):
    """Take linalg on tensors to loops over vectors and buffers, which LLVM compiles as they are."""

    cpu: ProcessorName = option(default="avx2", help=PROCESSOR_HELP)

    def passes(self) -> Sequence[Pass]:
        return [
            *fuse_graph(),
            TileAndFuse(to_matrices=True, tile_factor=1, use_for_all=False),
            SetEncoding(only_if_reused=True),
            MaterializeEncodings(target=self.cpu),
            PropagateDataLayout(sole_users=True, through_reshapes=False),
            *clean_up(),
            PackConstants(),
            TileForCpu(cpu=self.cpu),
            *clean_up(),
            Vectorize(masks=False, max_elements=_MOST_LANES),
            Decompose(only=("pack", "unpack")),
            MathApproximate(),
            FoldTensorSubsetOps(),
            *clean_up(),
            LoopInvariantCodeMotion(),
            LoopInvariantSubsetHoisting(),
            *clean_up(),
            *bufferize(),
            ForallToFor(),
            *clean_up(),
            BufferLoopHoisting(),
            BufferDeallocationPipeline(),
            FoldMemRefAliasOps(),
            TMTensorToLoops(),
            LowerForCpu(),
            LinalgToLoops(),
            LoopInvariantCodeMotion(),
            *clean_up(),
        ]
