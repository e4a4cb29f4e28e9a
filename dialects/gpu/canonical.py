"""What `--canonicalize` does to gpu ops."""

from __future__ import annotations

from pyopt.dialects import gpu
from pyopt.ir import Value
from pyopt.rewrite import Rewriter


def _is_ready(token: Value) -> bool:
    return isinstance(origin := token.producer, gpu.WaitOp) and not origin.async_dependencies


def simplify_wait(op: gpu.WaitOp, rewriter: Rewriter) -> None:
    """One that waits for nothing goes. Its token stays if another op uses it, for which it opens a stream."""
    token, awaited = op.async_token, op.async_dependencies
    needed = [each for each in dict.fromkeys(awaited) if not _is_ready(each)]
    if not (awaited if token is None else token.uses):
        rewriter.erase(op)
    elif token is not None and len(awaited) == 1 and awaited[0] is not token:
        rewriter.replace(op, awaited)
    elif len(needed) < len(awaited):
        rewriter.update(op, async_dependencies=needed)


PATTERNS = [simplify_wait]
