"""The iree_gpu dialect."""
