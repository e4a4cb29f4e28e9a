"""Shrinking IR while it stays interesting."""
