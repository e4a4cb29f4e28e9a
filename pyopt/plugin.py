"""What a pass or a dialect needs. These names, and the op classes of `pyopt.dialects.<name>`, are stable."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyopt.decl import (
    AffineMaps,
    Commutative,
    DestinationStyle,
    DimGroups,
    Effect,
    Elementwise,
    EnumAttr,
    Flag,
    FloatLike,
    Formula,
    I64Array,
    IndexBounds,
    IntegerLike,
    LoopLike,
    MixedSizes,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Pure,
    RegionBranch,
    Result,
    Results,
    SingleBlock,
    Speculatable,
    StructAttr,
    Terminator,
    ViewLike,
    constant_of,
    field,
    inferred,
)
from pyopt.diagnostics import Decline, Invalid
from pyopt.index.affine import AffineMap
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    Block,
    DenseElementsAttr,
    FloatAttr,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Operation,
    Region,
    ShapedType,
    StringAttr,
    TensorType,
    Type,
    Value,
    VectorType,
    element_type,
)
from pyopt.pipeline import FunctionPass, Pass, option
from pyopt.rewrite import Report, Rewriter, rewrite_greedily

if TYPE_CHECKING:
    from pyopt.interp import Array, Frame, Trap, elementwise, semantics
else:

    def __getattr__(name: str) -> object:
        """The interpreter's names import NumPy, which a plugin with only passes should not wait for."""
        if name not in __all__:
            raise AttributeError(f"module 'pyopt.plugin' has no attribute '{name}'")
        from pyopt import interp

        return getattr(interp, name)


__all__ = [
    "AffineMap",
    "AffineMaps",
    "Array",
    "ArrayAttr",
    "Attribute",
    "Block",
    "Commutative",
    "Decline",
    "DenseElementsAttr",
    "DestinationStyle",
    "DimGroups",
    "Effect",
    "Elementwise",
    "EnumAttr",
    "Flag",
    "FloatAttr",
    "FloatLike",
    "FloatType",
    "Formula",
    "Frame",
    "FunctionPass",
    "I64Array",
    "IndexBounds",
    "IndexType",
    "IntegerAttr",
    "IntegerLike",
    "IntegerType",
    "Invalid",
    "LoopLike",
    "MemRefType",
    "MixedSizes",
    "Op",
    "Operand",
    "Operands",
    "Operation",
    "OptionalOperand",
    "Pass",
    "Property",
    "Pure",
    "Region",
    "RegionBranch",
    "Report",
    "Result",
    "Results",
    "Rewriter",
    "ShapedType",
    "SingleBlock",
    "Speculatable",
    "StringAttr",
    "StructAttr",
    "TensorType",
    "Terminator",
    "Trap",
    "Type",
    "Value",
    "VectorType",
    "ViewLike",
    "constant_of",
    "element_type",
    "elementwise",
    "field",
    "inferred",
    "option",
    "rewrite_greedily",
    "semantics",
]
