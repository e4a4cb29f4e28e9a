"""Cuts the tile of one access into blocks that a chip has."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Formula, Size, constant_int
from pyopt.dialects import xegpu
from pyopt.ir import Value
from pyopt.passes.xegpu.costs import GATHER, shuffles_between
from pyopt.passes.xegpu.descriptors import BlockAccess, Family, geometry_of, parts_of_address
from pyopt.passes.xegpu.hardware import BlockForm, Chip
from pyopt.passes.xegpu.lanes import WHOLE, Axis, Shape, Spread
from pyopt.passes.xegpu.pieces import Cut
from pyopt.passes.xegpu.written import inst_data_of


class BlockChooser:
    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self._bounds = ValueBounds()
        self._in_words: dict[Family, bool] = {}

    def choose(self, op: BlockAccess, family: Family, wanted: Spread, *, packed: bool = False) -> Cut | None:
        """The cut that gives or takes `wanted` most cheaply; None if gathers or scatters are cheaper still."""

        def shuffles(cut: Cut) -> int:
            ends = (wanted, cut.spread) if isinstance(op, xegpu.StoreNdOp) else (cut.spread, wanted)
            return shuffles_between(*ends)

        def rank(cut: Cut) -> tuple[object, ...]:
            return shuffles(cut), not _divides(cut.covered, inst_data), cut.packs != packed, -prod(cut.covered)

        inst_data = inst_data_of(op) or family.type.static_shape
        best = min(self.cuts(op, family), key=rank, default=None)
        return best if best and shuffles(best) <= GATHER * prod(wanted.fragment_shape) else None

    def for_prefetch(self, op: xegpu.PrefetchNdOp, family: Family) -> Cut | None:
        inst_data = inst_data_of(op) or family.type.static_shape
        cuts = (cut for cut in self.cuts(op, family) if cut.piece.rank == 2 and not cut.transposes)
        return max(cuts, key=lambda cut: (_divides(cut.covered, inst_data), prod(cut.covered)), default=None)

    def cuts(self, op: BlockAccess, family: Family) -> Iterator[Cut]:
        tile, lanes = family.type, self.chip.lanes
        bits, shape = xegpu.storage_bits(tile.element), tile.static_shape
        # XeVM cannot lower a block in shared memory.
        if tile.memory_space != xegpu.GLOBAL_MEMORY or any(geometry_of(op).strides[-1] != 1 for op in family.makers):
            return
        if tile.rank == 1:
            # The hardware checks the boundary of 2-D blocks only.
            if bits >= 8 and (not tile.boundary_check or self._is_inside(op)):
                sizes = (share * lanes for share in self.chip.row_shares if shape[0] % (share * lanes) == 0)
                yield from (Cut(tile.piece((size,)), Spread.of(shape, [Axis(lanes)])) for size in sizes)
            return
        for form in self.chip.blocks:
            per_word = form.bits // bits if form.kind == "transposed" and bits >= 8 else 1
            if (form.kind == "store") != isinstance(op, xegpu.StoreNdOp) or form.bits != bits * per_word:
                continue
            if per_word == 1 or self._is_in_words(family, per_word):
                yield from _cuts_of(form, tile, per_word, lanes)

    def allows(self, op: BlockAccess, cut: Cut) -> bool:
        """For a descriptor whose type cannot change."""
        piece = cut.piece
        if piece.memory_space != xegpu.GLOBAL_MEMORY:
            return False
        if piece.rank == 1:
            return piece.element_count // self.chip.lanes in self.chip.row_shares
        kind = "transposed" if cut.transposes else "packed" if cut.packs else "load"
        wanted = "store" if isinstance(op, xegpu.StoreNdOp) else kind, xegpu.storage_bits(piece.element), piece.shape[1]
        return any(
            form[:3] == wanted and piece.shape[0] in form.heights and piece.array_length in form.array_lengths
            for form in self.chip.blocks
        )

    def _is_inside(self, op: BlockAccess) -> bool:
        maker, tile = op.descriptor.producer, op.descriptor.type
        if not isinstance(maker, xegpu.CreateNdDescOp) or maker.offsets:
            return False
        size, start = geometry_of(maker).sizes[-1], op.offsets[0] if op.offsets else 0
        length = tile.element_count * tile.array_length
        end = Formula(lambda at: at + length, start)
        return size is not None and self._bounds.proves_at_most(0, start) and self._bounds.proves_at_most(end, size)

    def _is_in_words(self, family: Family, per_word: int) -> bool:
        """Whether every row and every block of the family starts and ends at a whole word."""
        if family not in self._in_words:
            movers = (*family.makers, *family.updates, *family.accesses)
            counts: list[Size | None] = [op.offsets[-1] for op in movers if op.offsets]
            for maker in family.makers:
                sizes, strides, start = geometry_of(maker)
                counts += [sizes[-1], *strides[:-1], start]
            self._in_words[family] = all(self._is_aligned(maker.source) for maker in family.makers) and all(
                count is not None and self._bounds.proves_multiple(count, per_word) for count in counts
            )
        return self._in_words[family]

    def _is_aligned(self, source: Value) -> bool:
        """Whether a memref's pointer, or an address, is that of a word."""
        return all(
            isinstance(part.type, ir.MemRefType)
            or (part.type is ir.index and self._bounds.proves_multiple(part, xegpu.PACKED_BITS // 8))
            for part in parts_of_address(source)
        )

    def broken_limits(self, op: BlockAccess, family: Family) -> Iterator[tuple[ir.Operation, str]]:
        """The limits on the memory under a 2-D block that are sure to be broken, each with the op to blame."""
        chip, size = self.chip, xegpu.storage_bits(family.type.element) // 8

        def in_bytes(count: Size | None) -> int | None:
            number = constant_int(count) if isinstance(count, Value) else count
            return None if number is None else number * size

        for maker in family.makers:
            sizes, strides, start = geometry_of(maker)
            if (row := in_bytes(sizes[-1])) is not None and row < chip.least_row:
                yield maker, f"rows of at least {chip.least_row} bytes, but these have {row}"
            if (pitch := in_bytes(strides[-2])) and pitch % chip.pitch_alignment:
                yield maker, f"a pitch that is a multiple of {chip.pitch_alignment} bytes, but it is {pitch}"
            if (base := in_bytes(start)) and base % chip.base_alignment:
                yield maker, f"a base aligned to {chip.base_alignment} bytes, but it is {base} bytes into its buffer"
        parts = [op, made] if isinstance(made := op.descriptor.producer, xegpu.CreateNdDescOp) else []
        columns = [in_bytes(part.offsets[-1]) for part in parts if part.offsets]
        if None not in columns and (column := sum(filter(None, columns))) % chip.column_alignment:
            yield op, f"a column offset that is a multiple of {chip.column_alignment} bytes, but it is {column}"


def _cuts_of(form: BlockForm, tile: xegpu.TensorDescType, per_word: int, lanes: int) -> Iterator[Cut]:
    shape, transposes = tile.static_shape, form.kind == "transposed"
    for height in form.heights:
        if _divides(covered := (height, form.width * per_word), shape):
            axes = [Axis(lanes, height // lanes), WHOLE] if transposes else [WHOLE, Axis(lanes, form.width // lanes)]
            # The blocks of an array lie a whole block apart, so only an op that takes whole rows can take several.
            count = tile.array_length if covered[1] == shape[1] and tile.array_length in form.array_lengths else 1
            piece = tile.piece((height, form.width), count)
            piece = piece if per_word == 1 else piece.replaced(element=ir.IntegerType(form.bits))
            yield Cut(piece, Spread.of(shape, axes), transposes, form.kind == "packed", per_word)


def _divides(part: Shape, whole: Shape) -> bool:
    return all(size % each == 0 for each, size in zip(part, whole, strict=True))
