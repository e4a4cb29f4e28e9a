"""The flow dialect."""
