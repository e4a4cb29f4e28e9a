"""The math dialect."""
