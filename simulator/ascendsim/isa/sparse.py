"""4:2 sparsity: B keeps two of every four elements along K, and an index says which."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ascendsim.isa import layouts
from ascendsim.isa.cube import Mmad
from ascendsim.isa.instruction import Memory, Move
from ascendsim.isa.operands import FRACTAL_ROWS, Footprint, Region, Space, c0, capacity_bytes
from ascendsim.numerics.dtypes import INT8, Array
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.soc import Soc

INDICES_IN_A_BYTE = 4


class IndexBuffer:
    """Two bits for each byte of L0B. They are written and read with it, and so share its races."""

    def __init__(self, soc: Soc):
        self.indices: Array = np.zeros(capacity_bytes(Space.L0B, soc), np.uint8)


@dataclass(slots=True)
class LoadSparse(Move):
    """Fractals of B and their indices, of which a byte has the first in its lowest bits."""

    index: Region
    buffer: IndexBuffer

    @property
    def name(self) -> str:
        return "load_data_with_sparse"

    @property
    def reads(self) -> Sequence[Footprint]:
        return self.src, self.index

    def execute(self, memory: Memory, soc: Soc) -> None:
        memory.write(self.dst, memory.read(self.src))
        packed = memory.read(self.index).view(np.uint8).reshape(-1, 1)
        indices = packed >> np.arange(0, 8, 2, dtype=np.uint8) & 3
        self.buffer.indices[self.dst.base.address : self.dst.end] = indices.ravel()


@dataclass(slots=True)
class SparseMmad(Mmad):
    """`k` is that of A, whose fractals are twice as wide as usual. B has half as many elements."""

    buffer: IndexBuffer = field(kw_only=True)

    @property
    def name(self) -> str:
        return "mmad_with_sparse"

    @property
    def padded_macs(self) -> int:
        rows = round_up(self.m, FRACTAL_ROWS) * round_up(self.n, FRACTAL_ROWS)
        return rows * round_up(ceil_div(self.k, 2), c0(INT8))

    def operands(self) -> tuple[Region, Region]:
        a = layouts.fractals(self.a, self.m, self.k)
        return a, layouts.fractals(self.b, self.n, ceil_div(self.k, 2))

    def factors(self, memory: Memory, soc: Soc) -> tuple[Array, Array]:
        stored_a, stored_b = self.operands()
        rows = round_up(self.n, FRACTAL_ROWS)
        kept = layouts.from_nz(memory.read(stored_b), rows, c0(INT8))
        indices = self.buffer.indices[self.b.address : stored_b.end]
        # Of a pair, the first index counts from the first of four elements and the other from the
        # second.
        along = np.arange(kept.shape[1])
        places = along // 2 * 4 + along % 2 + layouts.from_nz(indices, rows, c0(INT8))
        b = np.zeros((rows, 2 * kept.shape[1] + 1))
        np.add.at(b, (np.arange(rows)[:, None], places), kept)
        return self.matrix(memory, soc, stored_a, self.m), b[: self.n, : self.k]
