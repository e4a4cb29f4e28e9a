"""Passes that move code out of loops, or change the form of a loop."""
