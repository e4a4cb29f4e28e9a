"""What each op is and means. A dialect is imported when its prefix first appears."""

DIALECTS = {
    "affine": False,
    "arith": True,
    "bufferization": False,
    "builtin": True,
    "cf": True,
    "flow": False,
    "func": True,
    "gpu": False,
    "iree_codegen": False,
    "iree_encoding": False,
    "iree_gpu": False,
    "iree_linalg_ext": False,
    "linalg": False,
    "math": True,
    "memref": False,
    "scf": True,
    "tensor": True,
    "ub": False,
    "util": False,
    "vector": False,
    "xegpu": False,
}
"""Each dialect, and whether we declare every op that it has."""
