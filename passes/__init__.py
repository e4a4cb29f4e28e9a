"""What to do and when. A pass is imported when it is first named."""

FAMILIES: dict[str, dict[str, str]] = {
    "Pipelines": {
        "linalg-to-cpu-pipeline": "pipelines.cpu",
    },
    "Clean-up": {
        "canonicalize": "canonicalize",
        "cse": "cse",
        "inline": "symbols.inline",
        "symbol-dce": "symbols.symbol_dce",
        "resolve-shaped-type-result-dims": "folding.result_dims",
        "fold-tensor-subset-ops": "folding.tensor_subsets",
        "fold-memref-alias-ops": "folding.memref_aliases",
    },
    "Linalg": {
        "convert-elementwise-to-linalg": "lowering.elementwise_to_linalg",
        "linalg-generalize-named-ops": "generalize_named_ops",
        "linalg-specialize-generic-ops": "specialize_generic_ops",
        "linalg-fold-unit-extent-dims": "folding.unit_dims",
        "bubble-expand-shape": "bubble_expand_shape",
        "iree-dispatch-creation-bubble-up-expand-shapes": "bubble_expand_shape",
        "linalg-fuse-elementwise-ops": "fuse_elementwise",
        "linalg-trim-operands": "trim_operands",
        "linalg-collapse-products": "collapse_products",
    },
    "Tiling": {
        "tile": "tiling.tile",
        "tile-and-fuse": "tiling.tile_and_fuse",
        "tile-consumer-and-fuse-producers": "tiling.tile_and_fuse",
        "pad-tiles": "tiling.pad_tiles",
        "tile-for-cpu": "cpu.tile_for_cpu",
    },
    "Data tiling": {
        "data-tiling-fusion": "data_tiling.fusion",
        "form-dispatches": "data_tiling.form_dispatches",
        "set-encoding": "data_tiling.set_encoding",
        "propagate-encodings": "data_tiling.propagate_encodings",
        "hoist-encodings": "data_tiling.hoist_encodings",
        "materialize-encodings": "data_tiling.materialize_encodings",
        "propagate-data-layout": "data_tiling.propagate_data_layout",
        "combine-layout-ops": "data_tiling.combine_layout_ops",
        "lower-iree-ops": "data_tiling.lower_iree_ops",
        "pack-constants": "data_tiling.pack_constants",
    },
    "Vectors": {
        "decompose": "decompose",
        "vectorize": "vectorize",
        "lower-for-cpu": "cpu.lower_for_cpu",
        "math-approximate": "lowering.math_approximation",
    },
    "Loops": {
        "loop-invariant-code-motion": "loops.invariants",
        "loop-invariant-subset-hoisting": "loops.subsets",
        "scf-for-loop-peeling": "loops.peeling",
        "scf-forall-to-for": "loops.forall",
        "scf-forall-to-parallel": "loops.forall",
        "convert-linalg-to-loops": "lowering.linalg_to_loops",
        "convert-linalg-to-parallel-loops": "lowering.linalg_to_loops",
        "lower-affine": "lowering.affine",
    },
    "Buffers": {
        "eliminate-empty-tensors": "bufferize.empty_tensors",
        "empty-tensor-to-alloc-tensor": "bufferize.empty_tensors",
        "one-shot-bufferize": "bufferize.one_shot",
        "drop-equivalent-buffer-results": "bufferize.signatures",
        "buffer-results-to-out-params": "bufferize.signatures",
        "buffer-loop-hoisting": "bufferize.placement",
        "promote-buffers-to-stack": "bufferize.placement",
        "buffer-deallocation-pipeline": "bufferize.deallocation",
    },
    "GPU": {
        "xegpu-wg-to-sg-distribute": "xegpu.workgroup",
        "xegpu-blocking": "xegpu.blocking",
        "xegpu-propagate-layout": "xegpu.propagate_layout",
        "xegpu-distribute": "xegpu.distribute",
        "xegpu-subgroup-distribute": "xegpu.distribute",
    },
    "Schedules and views": {
        "transform-interpreter": "schedules.interpreter",
        "transform-preload-library": "schedules.interpreter",
        "view-op-graph": "view_op_graph",
    },
}
"""Under each heading of the help: for each pass name and alias, the module that declares it."""

PASSES = {name: module for family in FAMILIES.values() for name, module in family.items()}
