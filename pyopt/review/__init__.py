"""Showing people what changed: diffs that are blind to names, and the HTML report."""
