"""What the passes for CPUs know about a processor, and the tiles that follow from it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from pyopt import ir

ProcessorName = Literal["avx2", "avx512", "neon"]
PROCESSOR_HELP = "The vector instructions, which set the sizes of the tiles."

_BUSY_ACCUMULATORS = 11
"""With fewer, a step waits for the results of the step before."""
_MOST_ROWS = 12


class Processor(NamedTuple):
    vector_bits: int
    registers: int
    block_bytes: int
    """What a block of an operand may take of the second-level cache: half of the smallest that is common."""
    loads_numbers_first: bool = False
    """Whether LLVM loads all the numbers of a step before it multiplies, each into a register of its own."""

    def lanes(self, element: ir.Type) -> int:
        """Narrower numbers count as 32 bits, to which most arithmetic widens them."""
        width = element.width if isinstance(element, ir.IntegerType | ir.IndexType | ir.FloatType) else 64
        return max(1, self.vector_bits // max(width, 32))

    def register_tile(self, m: int | None, n: int | None, element: ir.Type) -> tuple[int, int]:
        """The rows and columns with which an m by n product takes the fewest cycles, padding included."""
        lanes = self.lanes(element)

        def cycles(tile: tuple[int, int]) -> tuple[float, int]:
            rows, vectors = tile
            tiles = _tile_count(m, rows) * _tile_count(n, vectors * lanes)
            # Loads and multiply-adds overlap, but not fully. A vector costs more to fetch than a number.
            step = max(rows * vectors, rows + vectors, _BUSY_ACCUMULATORS) + (rows + 4 * vectors) / 8
            return tiles * step, rows * vectors

        def fits(tile: tuple[int, int]) -> bool:
            """Besides the accumulators, a step holds its vectors of one operand and numbers of the other."""
            rows, vectors = tile
            return rows * vectors + vectors + (rows if self.loads_numbers_first else 1) <= self.registers

        # LLVM takes a vector apart if a loop carries it and its length is no power of two.
        shapes = ((rows, vectors) for rows in range(1, _MOST_ROWS + 1) for vectors in (1, 2, 4))
        rows, vectors = min(filter(fits, shapes), key=cycles)
        return rows, vectors * lanes


def _tile_count(extent: int | None, tile: int) -> float:
    """An unknown extent counts as a few hundred, with half a tile of padding."""
    return 256 / tile + 0.5 if extent is None else -(-extent // tile)


PROCESSORS: dict[str, Processor] = {
    "avx2": Processor(256, 16, 256 << 10),
    "avx512": Processor(512, 32, 512 << 10),
    "neon": Processor(128, 32, 256 << 10, loads_numbers_first=True),
}
