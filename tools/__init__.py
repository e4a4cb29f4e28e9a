"""The commands: arguments and I/O only."""
