"""Reads the layout that IREE has already chosen for a tensor, from `#iree_encoding.layout<[...]>`."""

from __future__ import annotations

import json
import re
from math import prod
from typing import Any

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.passes.data_tiling.layout import Layout


def is_resolved(encoding: ir.Attribute | None) -> bool:
    return isinstance(encoding, ir.OpaqueAttr) and encoding.text.startswith("#iree_encoding.layout<")


def resolved_layout(type: ir.TensorType) -> Layout:
    """Each target has a resolver attribute of its own, but all describe the tiles by one `encoding_info`."""
    text = re.sub(r"\s*:\s*(i\d+|index)\b", "", str(type.encoding))
    _, *infos = re.split(r"\bencoding_info\b", text)
    if not infos:
        raise Decline("it does not say which tiles it has, in an encoding_info")
    layouts = {_read(info, type.rank) for info in infos}
    if len(layouts) > 1:
        raise Decline("it has different tiles for different targets")
    return layouts.pop()


def _read(info: str, rank: int) -> Layout:
    dims, sizes = _numbers(info, "innerDimsPos"), _numbers(info, "innerTileSizes")
    outer = _numbers(info, "outerDimsPerm") or list(range(rank))
    if len(dims) != len(sizes) or len(set(dims) & set(outer)) < len(dims) or sorted(outer) != list(range(rank)):
        raise Decline(f"its encoding_info does not fit a tensor of rank {rank}")
    if min(sizes, default=1) < 1:
        raise Decline("its tile sizes are not constants")
    pieces = _pieces(info) or [(size,) for size in sizes]
    axes = list(range(sum(map(len, pieces))))
    order = _numbers(info, "permutation") or axes
    if list(map(prod, pieces)) != sizes or min(map(min, pieces), default=1) < 1 or sorted(order) != axes:
        raise Decline("its swizzle does not fit its tiles")
    tiles = tuple(zip(dims, pieces, strict=True))
    return Layout(rank, tuple(outer), tiles, (*range(rank), *(rank + axis for axis in order)))


def _pieces(info: str) -> list[tuple[int, ...]]:
    """The sizes that a swizzle expands each tile to. A piece is written `["CrossThread", 4]`."""
    try:
        return [tuple(int(piece[1]) for piece in tile) or (1,) for tile in _list(info, "expandShape")]
    except (LookupError, TypeError, ValueError):
        raise Decline("its expandShape is not a list of pieces for each tile") from None


def _numbers(info: str, key: str) -> list[int]:
    found = _list(info, key)
    if not all(type(each) is int for each in found):
        raise Decline(f"its {key} is not a list of numbers")
    return found


def _list(info: str, key: str) -> list[Any]:
    if (start := re.search(rf"\b{key}\s*=\s*", info)) is None:
        return []
    try:
        found = json.JSONDecoder().raw_decode(info, start.end())[0]
    except ValueError:
        found = None
    if not isinstance(found, list):
        raise Decline(f"its {key} is not a list")
    return found
