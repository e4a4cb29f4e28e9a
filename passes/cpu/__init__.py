"""The passes that choose tiles and instructions for a CPU."""
