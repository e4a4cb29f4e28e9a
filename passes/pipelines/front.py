"""The parts of every pipeline that do not depend on the target."""

from __future__ import annotations

from pyopt.passes.bubble_expand_shape import BubbleExpandShape
from pyopt.passes.bufferize.empty_tensors import EliminateEmptyTensors
from pyopt.passes.bufferize.one_shot import OneShotBufferize
from pyopt.passes.canonicalize import Canonicalizer
from pyopt.passes.collapse_products import CollapseProducts
from pyopt.passes.cse import CSE
from pyopt.passes.data_tiling.lower_iree_ops import LowerIreeOps
from pyopt.passes.decompose import Decompose
from pyopt.passes.folding.unit_dims import FoldUnitExtentDims
from pyopt.passes.fuse_elementwise import FuseElementwise
from pyopt.passes.generalize_named_ops import GeneralizeNamedOps
from pyopt.passes.lowering.elementwise_to_linalg import ElementwiseToLinalg
from pyopt.passes.trim_operands import TrimOperands
from pyopt.pipeline import Pass


def clean_up() -> list[Pass]:
    return [Canonicalizer(), CSE()]


def fuse_graph() -> list[Pass]:
    """Leave few, large generics. A product has one M, N and K, and has taken in the transposes of its inputs."""
    return [
        LowerIreeOps(),
        ElementwiseToLinalg(),
        Decompose(only=("softmax", "attention", "convolution")),
        GeneralizeNamedOps(keep=("linalg.fill", "linalg.mmt4d", "linalg.batch_mmt4d")),
        TrimOperands(),
        FoldUnitExtentDims(),
        *clean_up(),
        BubbleExpandShape(),
        FuseElementwise(repeat_work=False),
        CollapseProducts(),
        FuseElementwise(repeat_work=False),
        *clean_up(),
    ]


def bufferize() -> list[Pass]:
    """Functions take and return buffers of the plain layout, and never write an argument that was a tensor."""
    return [
        EliminateEmptyTensors(),
        OneShotBufferize(
            bufferize_function_boundaries=True,
            function_boundary_type_conversion="identity-layout-map",
            read_only_arguments=True,
            allow_return_allocs_from_loops=True,
        ),
    ]
