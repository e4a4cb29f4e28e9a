"""What each target makes of a matrix product: the layouts of its operands, and the op that multiplies them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import iree_codegen, iree_gpu, linalg
from pyopt.dialects.tensor.build import cast, ranked
from pyopt.index.affine import AffineMap
from pyopt.ir import Type, Value
from pyopt.passes.data_tiling.editor import Editor
from pyopt.passes.data_tiling.layout import Layout
from pyopt.passes.data_tiling.roles import Loops
from pyopt.passes.transforms.processors import Processor

Pieces = tuple[int, ...]

_INTRINSIC_SIDE = 16
"""The rows, and the columns, of the result of one instruction."""


class Signature(NamedTuple):
    """What is known of a product when its layouts are chosen."""

    loops: Loops
    elements: Sequence[Type]
    loop_sizes: ir.Shape | None

    def size(self, loop: int) -> int | None:
        return 1 if loop == self.loops.rank else self.loop_sizes[loop] if self.loop_sizes else None

    def fitted(self, loop: int, count: int, *, unit: int = 1, always: bool) -> int:
        """At most `count`: the least power of two such that so many `unit`s cover the loop.

        The loop that a vector lacks is fitted in any case.
        """
        size = self.size(loop)
        if not size or not (always or loop == self.loops.rank):
            return count
        return min(count, 1 << ((size - 1) // unit).bit_length())


def _loop_layout(loops: Loops, operand: int, rows: Pieces, columns: Pieces, tile_order: Sequence[int]) -> Layout:
    """In terms of the loops, of which the operand lacks one."""
    row, column = loops.of_operand(operand)
    outer = (*loops.batch, row, column)
    order = (*range(len(outer)), *(len(outer) + axis for axis in tile_order))
    return Layout(loops.rank, outer, ((row, rows), (column, columns)), order)


class Cpu(NamedTuple):
    tiles: tuple[int, ...] | Processor
    """M, N and K; or the processor for which they are chosen, product by product."""
    fit_tiles: bool = False

    def layout(self, product: Signature, operand: int) -> Layout:
        loops, sizes = product.loops, self.tiles
        if isinstance(sizes, Processor):
            element = product.elements[-1] if product.elements else ir.f32
            sizes = (*sizes.register_tile(product.size(loops.m), product.size(loops.n), element), 1)
        m, n, k = sizes
        tiles = {loop: product.fitted(loop, tile, always=self.fit_tiles) for loop, tile in ((loops.m, m), (loops.n, n))}
        row, column = (tiles.get(loop, k) for loop in loops.of_operand(operand))
        return _loop_layout(loops, operand, (row,), (column,), (0, 1))

    def multiply(self, editor: Editor, product: Signature, operands: Sequence[Value]) -> Value:
        kind = linalg.BatchMmt4DOp if product.loops.batch else linalg.Mmt4DOp
        lhs, rhs, acc = operands
        return editor.insert(kind(inputs=[lhs, rhs], inits=[acc], result_tensors=[acc.type])).results[0]


class Gfx942(NamedTuple):
    intrinsics_m: int
    subgroups_m: int
    intrinsics_n: int
    subgroups_n: int
    intrinsics_k: int | None
    fit_tiles: bool
    is_older: bool

    def _kind(self, product: Signature) -> iree_gpu.DataTiledMmaLayoutAttr:
        along_m = self._counts(product, product.loops.m, self.intrinsics_m, self.subgroups_m)
        along_n = self._counts(product, product.loops.n, self.intrinsics_n, self.subgroups_n)
        for name, intrinsic in iree_gpu.INTRINSICS.items():
            if intrinsic.element_types == tuple(product.elements):
                along_k = self.intrinsics_k or intrinsic.default_intrinsics_k
                interleaved = () if self.is_older else (0, 1)
                return iree_gpu.DataTiledMmaLayoutAttr(name, *along_m, *along_n, along_k, interleaved)
        raise Decline(f"gfx942 has no intrinsic for the element types {', '.join(map(str, product.elements))}")

    def _counts(self, product: Signature, loop: int, intrinsics: int, subgroups: int) -> tuple[int, int]:
        """A narrow product gives up subgroups first, and then intrinsics."""
        fitted = partial(product.fitted, loop, always=self.fit_tiles)
        return fitted(intrinsics, unit=_INTRINSIC_SIDE), fitted(subgroups, unit=_INTRINSIC_SIDE * intrinsics)

    def layout(self, product: Signature, operand: int) -> Layout:
        kind, loops = self._kind(product), product.loops
        rows, columns = kind.expanded_axes(operand, older=self.is_older)
        order = map((*rows, *columns).index, kind.stored_axes(operand, older=self.is_older))
        return _loop_layout(loops, operand, tuple(n for _, n in rows), tuple(n for _, n in columns), list(order))

    def multiply(self, editor: Editor, product: Signature, operands: Sequence[Value]) -> Value:
        kind, batch = self._kind(product), len(product.loops.batch)
        outer = Loops(tuple(range(batch)), batch, batch + 1, batch + 2, batch + 3)
        dims = [(*outer.batch, *outer.of_operand(operand)) for operand in range(3)]
        maps = tuple(AffineMap.of_dims(batch + 3, each) for each in dims)
        lhs, rhs, acc = _with_equal_sizes(editor, operands, dims)
        spelled = iree_gpu.IteratorTypeAttr if self.is_older else linalg.IteratorTypeAttr
        iterators = ir.ArrayAttr(tuple(map(spelled, [linalg.PARALLEL] * (batch + 2) + [linalg.REDUCTION])))
        if self.is_older:
            older = iree_gpu.MultiMmaOp(
                lhs=lhs, rhs=rhs, acc=acc, indexing_maps=maps, iterator_types=iterators, kind=kind
            )
            return editor.insert(older).result
        op = iree_codegen.InnerTiledOp(
            inputs=[lhs, rhs],
            outputs=[acc],
            indexing_maps=maps,
            iterator_types=iterators,
            kind=kind,
            semantics=iree_gpu.MmaSemanticsAttr(False, False),
        )
        return editor.insert(op).results[0]


def _with_equal_sizes(editor: Editor, operands: Sequence[Value], dims: Sequence[Sequence[int]]) -> list[Value]:
    """IREE wants a loop to be static in all operands or in none. The accumulator, and so the result, keeps its type."""
    types = [ranked(operand).type for operand in operands]
    sizes = {
        loop: size
        for type, loops in zip(types, dims, strict=True)
        for loop, size in zip(loops, type.shape, strict=False)
    }
    return [
        cast(editor, operand, type.with_shape([*(sizes[loop] for loop in loops), *type.shape[len(loops) :]]))
        for operand, type, loops in zip(operands, types, dims, strict=True)
    ]


Target = Cpu | Gfx942
