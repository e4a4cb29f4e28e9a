"""What each target makes of a matrix product: the layouts of its operands, and the op that multiplies them."""

from __future__ import annotations

from collections.abc import Sequence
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


class Signature(NamedTuple):
    """What is known of a product when its layouts are chosen."""

    elements: Sequence[Type]
    loop_sizes: ir.Shape


def _loop_layout(loops: Loops, operand: int, rows: Pieces, columns: Pieces, tile_order: Sequence[int]) -> Layout:
    """In terms of the loops, of which the operand lacks one."""
    row, column = loops.of_operand(operand)
    outer = (*loops.batch, row, column)
    order = (*range(len(outer)), *(len(outer) + axis for axis in tile_order))
    return Layout(len(loops.batch) + 3, outer, ((row, rows), (column, columns)), order)


class Cpu(NamedTuple):
    tiles: tuple[int, ...] | Processor
    """M, N and K; or the processor for which they are chosen, product by product."""

    def layout(self, loops: Loops, product: Signature, operand: int) -> Layout:
        sizes = self.tiles
        if isinstance(sizes, Processor):
            m, n = (product.loop_sizes[loop] if product.loop_sizes[loop:] else None for loop in (loops.m, loops.n))
            sizes = (*sizes.register_tile(m, n, product.elements[-1] if product.elements else ir.f32), 1)
        tiles = dict(zip((loops.m, loops.n, loops.k), sizes, strict=True))
        row, column = loops.of_operand(operand)
        return _loop_layout(loops, operand, (tiles[row],), (tiles[column],), (0, 1))

    def multiply(self, editor: Editor, loops: Loops, operands: Sequence[Value]) -> Value:
        kind = linalg.BatchMmt4DOp if loops.batch else linalg.Mmt4DOp
        lhs, rhs, acc = operands
        return editor.insert(kind(inputs=[lhs, rhs], inits=[acc], result_tensors=[acc.type])).results[0]


class Gfx942(NamedTuple):
    intrinsics_m: int
    subgroups_m: int
    intrinsics_n: int
    subgroups_n: int
    intrinsics_k: int | None
    is_older: bool

    def _kind(self, elements: Sequence[Type]) -> iree_gpu.DataTiledMmaLayoutAttr:
        for name, intrinsic in iree_gpu.INTRINSICS.items():
            if intrinsic.element_types == tuple(elements):
                along_k = self.intrinsics_k or intrinsic.default_intrinsics_k
                counts = self.intrinsics_m, self.subgroups_m, self.intrinsics_n, self.subgroups_n, along_k
                return iree_gpu.DataTiledMmaLayoutAttr(name, *counts, () if self.is_older else (0, 1))
        raise Decline(f"gfx942 has no intrinsic for the element types {', '.join(map(str, elements))}")

    def layout(self, loops: Loops, product: Signature, operand: int) -> Layout:
        kind = self._kind(product.elements)
        rows, columns = kind.expanded_axes(operand, older=self.is_older)
        order = map((*rows, *columns).index, kind.stored_axes(operand, older=self.is_older))
        return _loop_layout(loops, operand, tuple(n for _, n in rows), tuple(n for _, n in columns), list(order))

    def multiply(self, editor: Editor, loops: Loops, operands: Sequence[Value]) -> Value:
        kind = self._kind([ir.element_type(operand.type) for operand in operands])
        batch = len(loops.batch)
        outer = Loops(tuple(range(batch)), batch, batch + 1, batch + 2)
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
