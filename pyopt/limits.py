"""How large an input may be. Each limit is far above real use, and passing one is a located error."""

MAX_NESTING = 128
"""Regions within regions, or types and attributes within each other."""

MAX_EXPRESSION_DEPTH = 200
"""Operators on the longest path through one affine expression."""

MAX_INTEGER_WIDTH = 4096
"""Bits in an integer type."""

MAX_LITERAL_LENGTH = 2000
"""Characters in one number."""

MAX_OPAQUE_RESULTS = 1000
"""Results of one op in an unknown custom syntax, where nothing but `%name:N` says how many there are."""

MAX_ALIAS_GROWTH = 1_000_000
"""Characters by which the text that one alias stands for may exceed twice the whole input."""
