"""Operands that are neither rows nor lanes: results of reductions, bit masks, gathered elements."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascendsim.isa.instruction import Memory
from ascendsim.isa.operands import Pointer, Region
from ascendsim.isa.vector import Loop
from ascendsim.numerics.dtypes import UINT8, Array


class Scattered(NamedTuple):
    """Runs of equal length. Their offsets from the pointer are int64s, as bytes to be hashable."""

    base: Pointer
    offsets: bytes
    run_bytes: int

    @property
    def end(self) -> int:
        return self.base.address + int(np.frombuffer(self.offsets, np.int64)[-1]) + self.run_bytes

    @property
    def size_bytes(self) -> int:
        return len(self.offsets) // 8 * self.run_bytes

    def addresses(self) -> Array:
        starts = self.base.address + np.frombuffer(self.offsets, np.int64)
        return starts[:, None] + np.arange(self.run_bytes)


def runs_at(base: Pointer, offsets: Array, run_bytes: int) -> Region | Scattered:
    """The footprint of runs at these byte offsets, in any order and with any repeats."""
    starts = np.unique(offsets).astype(np.int64)
    if starts[-1] == (len(starts) - 1) * run_bytes and (np.diff(starts) == run_bytes).all():
        return Region(base, len(starts) * run_bytes)
    return Scattered(base, starts.tobytes(), run_bytes)


class Bits(NamedTuple):
    """One bit for each running lane, least significant first. Repeats are `repeat_bits` apart."""

    base: Pointer
    loop: Loop
    repeat_bits: int

    def footprint(self) -> Region | Scattered:
        return _bytes_of(self)

    def load(self, memory: Memory) -> Array:
        return self.take(memory.elements(self.base.as_type(UINT8)))

    def store(self, memory: Memory, values: Array) -> None:
        self.put(memory.elements(self.base.as_type(UINT8)), values)

    def take(self, data: Array) -> Array:
        numbers = _bit_numbers(self.loop, self.repeat_bits)
        return data[numbers >> 3] >> (numbers & 7) & 1 == 1

    def put(self, data: Array, values: Array) -> None:
        """The bits of lanes that do not run are kept."""
        numbers = _bit_numbers(self.loop, self.repeat_bits)
        window = data[: numbers[-1] // 8 + 1]
        bits = np.unpackbits(window, bitorder="little")
        bits[numbers] = values
        window[:] = np.packbits(bits, bitorder="little")


@lru_cache(maxsize=256)
def _bit_numbers(loop: Loop, repeat_bits: int) -> Array:
    repeats, lanes = loop.numbers()
    return repeats * repeat_bits + lanes


@lru_cache(maxsize=1024)
def _bytes_of(bits: Bits) -> Region | Scattered:
    return runs_at(bits.base, _bit_numbers(bits.loop, bits.repeat_bits) >> 3, 1)
