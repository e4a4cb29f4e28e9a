"""Data tiling: products work on tiled operands, and their consumers read the tiled result."""
