"""Passes on functions and other symbols."""
