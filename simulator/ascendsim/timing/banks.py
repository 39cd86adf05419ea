"""Cycles that a vector call spends on the UB's banks and ports. Pure functions, memoised.

Copies that use the UB at the same time are left out: the vendor's studies show no cost of theirs.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.vector import Access
from ascendsim.numerics.dtypes import Array
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc.schema import Banks

READ_PORTS = 2
_BANKS_IN_A_SHARED_GROUP = 2
_SUB_BANK_BYTES = 8


class Pace(NamedTuple):
    """How the arithmetic unit takes a repeat, if the UB keeps up."""

    cycles: int
    read_passes: int = 1


class UbCost(NamedTuple):
    """`port` is lost to a third read, whatever the layout; `bank` is what the layout adds."""

    work: int
    port: int
    bank: int


@lru_cache(maxsize=16384)
def ub_cost(
    reads: tuple[Access, ...], write: Access | None, repeats: int, pace: Pace, banks: Banks
) -> UbCost:
    reads = tuple(dict.fromkeys(reads))  # operands that coincide are read once
    work = pace.cycles
    floor = max(work, ceil_div(len(reads), READ_PORTS))
    total = _arbitrate(reads, write, repeats, Pace(floor, pace.read_passes), banks)
    return UbCost(work * repeats, (floor - work) * repeats, total - floor * repeats)


def sub_bank_conflicts(repeats: Array, addresses: Array, banks: Banks) -> int:
    """Cycles that a gather or a scatter loses on 3510, where 8 bytes of a bank serve one row a
    cycle. `repeats` says in which repeat each address is wanted."""
    row_bytes = banks.groups * _BANKS_IN_A_SHARED_GROUP * BLOCK_BYTES
    sub_banks, words = row_bytes // _SUB_BANK_BYTES, addresses // _SUB_BANK_BYTES
    repeats, words = np.divmod(np.unique(repeats << 32 | words), 1 << 32)
    rows = np.zeros((repeats[-1] + 1, sub_banks), np.int64)
    np.add.at(rows, (repeats, words % sub_banks), 1)
    return int((rows.max(axis=1) - 1).sum())


def sub_bank_rows(addresses: Array, banks: Banks) -> int:
    """The most rows that one gather or scatter wants from a sub-bank."""
    return 1 + (sub_bank_conflicts(0 * addresses, addresses, banks) if addresses.size else 0)


def _by_group(blocks: list[int], banks: Banks) -> list[list[int]]:
    """The banks that each group has to serve, in turn. A block wanted twice counts once."""
    slice_blocks = banks.slice_kib * 1024 // BLOCK_BYTES
    turns: dict[int, list[int]] = {}
    for block in dict.fromkeys(blocks):
        group = block % banks.groups
        turns.setdefault(group, []).append(group + banks.groups * (block // slice_blocks))
    return list(turns.values())


def _arbitrate(
    reads: tuple[Access, ...], write: Access | None, repeats: int, pace: Pace, banks: Banks
) -> int:
    """Two reads and one write a cycle (2201), cycle by cycle.

    A group delivers one block a cycle, earlier operands first. A repeat's result is written a
    fixed delay after its last read, one block a group a cycle, and reads of those banks wait.
    """
    cycle = 0
    written: dict[int, set[int]] = {}
    for repeat in range(repeats):
        start = cycle
        # An operand that does not advance is kept from the first repeat, unless it is rewritten.
        fresh = [read for read in reads if read.repeat_stride or not repeat or read == write]
        pending = _by_group([b for read in fresh for b in read.blocks(repeat, repeats)], banks)
        while pending:
            taken = written.pop(cycle, ())
            pending = [rest for turns in pending if (rest := turns[turns[0] not in taken :])]
            cycle += 1
        cycle = start + max((cycle - start) * pace.read_passes, pace.cycles)
        first_write = cycle - 1 + banks.write_delay_cycles
        for turns in _by_group(write.blocks(repeat, repeats) if write else [], banks):
            for turn, bank in enumerate(turns):
                written.setdefault(first_write + turn, set()).add(bank)
            cycle = max(cycle, start + len(turns))
    return cycle
