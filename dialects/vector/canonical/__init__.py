"""What `--canonicalize` does to vector ops: it folds constants, and shortens chains of ops that only move elements."""

from pyopt.dialects import vector

_REARRANGING = (vector.ShapeCastOp, vector.TransposeOp, vector.ExtractOp, vector.ExtractStridedSliceOp)

PARTS = {
    "shapes": (*_REARRANGING, vector.BroadcastOp, vector.BitCastOp),
    "windows": (
        vector.ExtractOp,
        vector.ExtractStridedSliceOp,
        vector.InsertOp,
        vector.InsertStridedSliceOp,
        vector.ShapeCastOp,
    ),
    "elements": (
        vector.FromElementsOp,
        vector.ToElementsOp,
        vector.ShuffleOp,
        vector.InsertOp,
        vector.TransposeOp,
        vector.ShapeCastOp,
    ),
    "masks": (*_REARRANGING, vector.CreateMaskOp, vector.ConstantMaskOp, vector.MaskOp),
    "memory": (vector.TransferOp, vector.AlignedAccess),
    "reductions": (vector.ReductionOp, vector.MultiDimReductionOp),
}
