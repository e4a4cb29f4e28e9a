"""Declaring passes and running them."""

from pyopt.pipeline.base import FunctionPass, Pass, PassGroup, option

__all__ = [
    "FunctionPass",
    "Pass",
    "PassGroup",
    "option",
]
