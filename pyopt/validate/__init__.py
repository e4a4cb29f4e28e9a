"""Judges a change to IR by running it. Each dialect imports `sizes` from here, so this file imports nothing."""
