"""Changing IR."""

from pyopt.rewrite.greedy import Pattern, rewrite_each, rewrite_greedily
from pyopt.rewrite.listener import Listener
from pyopt.rewrite.report import Report
from pyopt.rewrite.rewriter import Rewriter

__all__ = [
    "Listener",
    "Pattern",
    "Report",
    "Rewriter",
    "rewrite_each",
    "rewrite_greedily",
]
