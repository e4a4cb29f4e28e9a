"""`python -m pyopt` is the `pyopt` command."""

from pyopt.tools.launch import opt

opt()
