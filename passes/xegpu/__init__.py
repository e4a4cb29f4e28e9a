"""From XeGPU code for a workgroup or a subgroup to the code that one lane runs.

Each pass takes one unit at a time (`units`), in two steps:

1. Find a layout for every vector: `inference` applies `layout_rules` to the `layouts` that are known, starting from
   those `written` in the IR, and falling back on `defaults` and `costs`. `lanes` is their algebra.
2. Build the new code beside the old: `lowering` applies `rules/`, with `emit` for glue and `exchange` for shuffles.
   Tiles are cut into `pieces`; for a chip, into the `legal_blocks` of its `hardware`, on `surfaces` that stand for
   the `descriptors`.

`workgroup/` and `blocking` take the same steps with some rules of their own.
"""
