"""Tiling: `plan` says what a loop nest will compute, `producers` adds to it, and `loop_nest` builds it.

`tileable` has what they ask of an op, and `kinds` the answers of each kind of op.
"""
