"""Writing the CHECK lines of a lit test."""
