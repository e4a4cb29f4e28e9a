"""The util dialect."""
