"""Tiling an `mmt4d`, with its elementwise consumers and the packs of its operands, for the cache and the registers.

    for each batch, and each block of the larger operand:
        pack the block
        for each tile of the other operand, and then of the block:
            fill the accumulators; for each k: multiply and add
            compute the consumers, and unpack the tile

So the larger operand is read from memory once, and each packed block stays in the cache while it is used.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, tensor
from pyopt.ir import Operation, Value
from pyopt.ir.dense import element_size
from pyopt.passes.tiling.loop_nest import build_nest
from pyopt.passes.tiling.plan import TilePlan
from pyopt.passes.tiling.producers import Candidate, check_fusable, fuse_producers
from pyopt.passes.transforms.processors import Processor
from pyopt.rewrite import Rewriter

Mmt4D = linalg.Mmt4DOp | linalg.BatchMmt4DOp

_LONGEST_CHAIN = 8
_MOST_TILES_IN_BLOCK = 16
_ASSUMED_DEPTH = 1024
"""Stands for a dynamic K."""


class Product(NamedTuple):
    """The nest is built around `root`: the product, its last consumer, or the unpack of that."""

    op: Mmt4D
    root: Operation


def product_ending_in(root: Operation, processor: Processor) -> Product | None:
    op: Operation | None = root
    if isinstance(root, linalg.UnPackOp):
        rank = root.dest.type.rank
        is_matrix = len(root.inner_tiles) == 2 and set(root.inner_dims_pos) == set(root.outer_order[rank - 2 :])
        op = _sole_producer(root.source, root) if is_matrix and None not in root.source.type.shape[rank:] else None
    for _ in range(_LONGEST_CHAIN):
        if isinstance(op, Mmt4D):
            return Product(op, root) if _fits_registers(op, processor) else None
        if not isinstance(op, linalg.StructuredOp) or not op.is_parallel or not op.indexing_maps[-1].is_identity:
            return None
        whole = [value for value, map in zip(op.inputs, op.indexing_maps, strict=False) if map.is_identity]
        producers = [each for value in whole if isinstance(each := _sole_producer(value, op), linalg.StructuredOp)]
        op = max(producers, key=lambda each: (isinstance(each, Mmt4D), each.order), default=None)
    return None


def _sole_producer(value: Value, user: Operation) -> Operation | None:
    """The op that makes `value`, if it can run in the nest of `user` and has no other use."""
    producer = value.producer
    if producer is None or producer.parent is not user.parent:
        return None
    try:
        check_fusable(producer)
    except Decline:
        return None
    return producer if all(each is user or isinstance(each, tensor.DimOp) for each, _ in value.uses) else None


def _fits_registers(op: Mmt4D, processor: Processor) -> bool:
    """Tiles that came with the input may be of any size. Some spilling is better than no register tile."""
    *_, rows, columns = linalg.operand_shape(op.inits[0].type)
    room = 2 * processor.registers * processor.lanes(ir.element_type(op.inits[0].type))
    return op.is_on_tensors and rows is not None and columns is not None and rows * columns <= room


def tile_product(product: Product, processor: Processor, rewriter: Rewriter) -> list[linalg.PackOp]:
    """Return the packs that the new loops hold, which are still to be cut to vectors."""
    op, root = product
    *batch, m, n = range(len(linalg.operand_shape(op.inits[0].type)) - 2)
    blocked, other, tiles = _block(op, processor)
    blocked, other = (m, n)[blocked], (m, n)[other]
    blocks = _tile_fusing(root, {**dict.fromkeys(batch, 1), blocked: tiles}, rewriter) or [root]
    inner = _tile_fusing(blocks[0], {other: 1, blocked: 1}, rewriter) or blocks
    for each in inner:
        if isinstance(each, Mmt4D):
            rewriter.attempt(each, _tile_depth)
    return [each for each in dict.fromkeys([*blocks, *inner]) if isinstance(each, linalg.PackOp)]


def _block(op: Mmt4D, processor: Processor) -> tuple[int, int, int]:
    """Which input is cut into blocks, which is not, and how many tiles a block has."""
    shapes = [linalg.operand_shape(value.type)[-4:] for value in op.inputs]
    rows, columns = ((count or 0) * (tile or 1) for count, _, tile, _ in shapes)
    blocked = int(columns >= rows and shapes[0][0] is not None)
    count, depth, tile, inner_depth = shapes[blocked]
    size = (depth or _ASSUMED_DEPTH) * (tile or 1) * (inner_depth or 1)
    most = processor.block_bytes // (size * element_size(ir.element_type(op.inputs[blocked].type)))
    most = max(1, min(most, _MOST_TILES_IN_BLOCK))
    return blocked, 1 - blocked, next(tiles for tiles in range(most, 0, -1) if (count or 0) % tiles == 0)


def _tile_fusing(root: Operation, counts: dict[int, int], rewriter: Rewriter) -> Sequence[Operation]:
    """Take `counts` tiles along the product's outer dimensions, in that order. Return the new ops, the root first."""
    copies: list[Operation] = []
    if isinstance(root, linalg.UnPackOp):
        tiles = dict(zip(root.inner_dims_pos, root.source.type.shape[root.dest.type.rank :], strict=True))
        counts = {
            root.outer_order[dim]: count * (tiles.get(root.outer_order[dim]) or 1) for dim, count in counts.items()
        }

    def tile(op: Operation, rewriter: Rewriter) -> None:
        plan = TilePlan(op, [counts.get(loop, 0) for loop in range(max(counts) + 1)], list(counts))
        fuse_producers(plan, partial(_admit, plan), among=(linalg.StructuredOp, linalg.PackOp))
        copies.extend(map(build_nest(plan, rewriter, local_inits=True).copies.__getitem__, plan.tiled_ops))

    rewriter.attempt(root, tile)
    return copies


def _admit(plan: TilePlan, candidate: Candidate) -> None:
    """What the nest would compute more than once stays outside, as do the ops that make the product's inputs."""
    if isinstance(candidate.op, linalg.FillOp) and all(need.position for need in candidate.needs):
        return
    if candidate.other_user is not None:
        raise Decline("it has other users")
    for need in candidate.needs:
        user, levels = need.user.op, {level for span in need.box if span for level in span.offset.dims}
        is_factor = isinstance(user, Mmt4D) and need.position < 2
        if isinstance(user, linalg.PackOp) or (is_factor and not isinstance(candidate.op, linalg.PackOp)):
            raise Decline("it has a nest of its own")
        if any(level not in levels and not loop.runs_once for level, loop in enumerate(plan.loops)):
            raise Decline("repeated work")


def _tile_depth(op: Mmt4D, rewriter: Rewriter) -> None:
    """Each step of the new loop is one outer product."""
    sizes = [
        int(kind == linalg.REDUCTION and size != 1) for kind, size in zip(op.iterator_types, op.loop_sizes, strict=True)
    ]
    if any(sizes):
        build_nest(TilePlan(op, sizes), rewriter, reduce_in_tiles=True)
