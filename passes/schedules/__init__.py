"""Runs schedules of the transform dialect. Each step is a rule that calls a mechanism of the passes."""
