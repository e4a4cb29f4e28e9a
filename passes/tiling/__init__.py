"""Tiling: `plan` says what a loop nest will compute, `producers` adds to it, and `loop_nest` builds it."""
