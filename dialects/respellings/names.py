"""Ops, properties and keywords that have changed only their name, and ops that are gone."""

from __future__ import annotations


def _moved(source: str, target: str, names: str) -> dict[str, str]:
    """Each of `names` is `name`, or `old=new` if it changed on the way."""
    pairs = (name.partition("=") for name in names.split())
    return {source + old: target + (new or old) for old, _, new in pairs}


# The ops of the `std` dialect were written with no prefix.
RENAMED = {
    **_moved(
        "",
        "arith.",
        """addf addi andi bitcast ceildivsi ceildivui cmpf cmpi constant divf divsi divui extf extsi extui floordivsi
        fptosi fptoui index_cast index_castui maximumf maxnumf maxsi maxui minimumf minnumf minsi minui mulf muli negf
        ori remf remsi remui select shli shrsi shrui sitofp subf subi truncf trunci uitofp xori
        and=andi or=ori xor=xori maxf=maximumf minf=minimumf
        divi_signed=divsi divi_unsigned=divui remi_signed=remsi remi_unsigned=remui ceildivi_signed=ceildivsi
        floordivi_signed=floordivsi shift_left=shli shift_right_signed=shrsi shift_right_unsigned=shrui
        sexti=extsi zexti=extui fpext=extf fptrunc=truncf""",
    ),
    **_moved(
        "",
        "math.",
        "absf atan atan2 copysign cos exp exp2 log log10 log1p log2 powf rsqrt sin sqrt tanh"
        " ceilf=ceil floorf=floor fmaf=fma",
    ),
    **_moved("", "cf.", "assert br cond_br switch"),
    **_moved("", "func.", "call call_indirect func return"),
    **_moved("", "builtin.", "module unrealized_conversion_cast"),
    **_moved(
        "",
        "memref.",
        """alloc alloca assume_alignment atomic_rmw atomic_yield dealloc dma_start dma_wait generic_atomic_rmw load
        prefetch store subview transpose view get_global_memref=get_global global_memref=global memref_cast=cast
        memref_reinterpret_cast=reinterpret_cast memref_reshape=reshape""",
    ),
    **_moved(
        "",
        "tensor.",
        """yield dynamic_tensor_from_elements=generate extract_element=extract subtensor=extract_slice
        subtensor_insert=insert_slice tensor_cast=cast tensor_from_elements=from_elements""",
    ),
    **_moved("", "bufferization.", "tensor_load=to_tensor tensor_to_memref=to_buffer"),
    **_moved("builtin.", "func.", "func"),
    **_moved("arith.", "arith.", "addui_carry=addui_extended maxf=maximumf minf=minimumf"),
    **_moved("math.", "math.", "abs=absf"),
    **_moved("memref.", "bufferization.", "clone buffer_cast=to_buffer tensor_load=to_tensor"),
    **_moved("bufferization.", "bufferization.", "to_memref=to_buffer"),
    **_moved("loop.", "scf.", "for if parallel yield"),
    **_moved("vector.", "gpu.", "warp_execute_on_lane_0"),
    **_moved("scf.", "scf.", "foreach_thread=forall foreach_thread.perform_concurrently=forall.in_parallel"),
    **_moved("scf.foreach_thread.", "tensor.", "parallel_insert_slice"),
    **_moved("tensor.", "linalg.", "pack unpack"),
    **_moved(
        "linalg.", "tensor.", "pad_tensor=pad tensor_collapse_shape=collapse_shape tensor_expand_shape=expand_shape"
    ),
    **_moved("linalg.", "memref.", "collapse_shape expand_shape"),
    **_moved(
        "linalg.",
        "linalg.",
        """conv_1d_input_nwc_filter_wcf=conv_1d_nwc_wcf conv_2d_input_nhwc_filter_hwcf=conv_2d_nhwc_hwcf
        conv_3d_input_ndhwc_filter_dhwcf=conv_3d_ndhwc_dhwcf depthwise_conv2D_nhw=depthwise_conv_2d_nhwc_hwc
        depthwise_conv2D_nhwc=depthwise_conv_2d_nhwc_hwcm
        depthwise_conv_2d_input_nhwc_filter_hwc=depthwise_conv_2d_nhwc_hwc
        depthwise_conv_2d_input_nhwc_filter_hwcf=depthwise_conv_2d_nhwc_hwcm""",
    ),
}

KEYWORDS = {
    "maxf": [("add", "maxnumf"), ("addf", "maximumf")],
    "minf": [("add", "minnumf"), ("addf", "minimumf")],
}
"""Today's word depends on the enumeration, which another of its cases identifies."""

PROPERTIES = {
    "operand_segment_sizes": "operandSegmentSizes",
    "position": "static_position",
    "transp": "permutation",
    "type": "function_type",
}
"""For any op that has a property of the new name."""

TERMINATORS = {
    ("gpu.warp_execute_on_lane_0", "vector.yield"),
    ("scf.parallel", "scf.yield"),
    ("tensor.pad", "linalg.yield"),
}
"""An op, and what used to end its body."""

REMOVED = {
    "linalg.tiled_loop": "write the loops with scf.for or scf.forall",
    "linalg.indexed_generic": "write linalg.generic, and read the indices with linalg.index",
}
"""What to do about each op that has no counterpart of the same shape."""

ONCE_UNKNOWN = (
    r"(?:complex|hal|index|iree_tensor_ext|ml_program|tm_tensor|transform)\..*|flow\.(?!dispatch\.region|return).*"
    r"|iree_linalg_ext\.(?:scan|scatter|sort)|affine\.vector_.*|bufferization\.dealloc"
    r"|memref\.(?:alloca_scope.*|realloc)|vector\.type_cast"
)
"""The names of ops that a release carried through as text, in whatever spelling."""
