"""What a copy to or from GM costs its core beyond its bytes: setting up, and each row."""

import math

from ascendsim.isa.instruction import Move
from ascendsim.isa.move import Nd2Nz
from ascendsim.isa.operands import BLOCK_BYTES, Region, Space
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc
from ascendsim.timing.steps import Transfer


def transfer_of(move: Move, soc: Soc) -> Transfer:
    path, is_write = soc.paths[move.path], move.dst.base.space is Space.GM
    region = move.dst if is_write else move.src
    base, row_bytes, rows, pitch_bytes = region
    flowing = rows * row_bytes / path.bytes_per_cycle
    cycles = flowing * _crowding(region, soc)
    if move.src.base.space is Space.L0C:  # it gathers each row from the fractals
        cycles += rows * path.row_cycles
    elif not isinstance(move, Nd2Nz):
        cycles += region.bursts * path.row_cycles
    elif move.dst.base.space is not Space.L1 or not (soc.cube and soc.cube.nd2nz):
        # Software converts, with one burst for every block.
        cycles += rows * ceil_div(row_bytes, BLOCK_BYTES) * path.row_cycles
    else:
        # Rows are converted while their bytes flow, so only narrow ones take longer than these.
        cycles = path.nd2nz_setup_cycles + max(cycles, rows * path.nd2nz_row_cycles - flowing)
        if base.address % BLOCK_BYTES or (rows > 1 and pitch_bytes % BLOCK_BYTES):
            cycles += rows * ceil_div(row_bytes, BLOCK_BYTES) * path.nd2nz_shift_cycles
    return Transfer(region, is_write, path, path.setup_cycles + cycles)


def _crowding(region: Region, soc: Soc) -> float:
    """The share by which L2 serves these rows more slowly: the greater the power of two in their
    pitch, the fewer banks they fall on."""
    span = soc.l2.bank_span_bytes
    if span is None or region.rows == 1:
        return 0
    unreached_bytes = max(math.gcd(region.pitch_bytes, span) - region.row_bytes, 0)
    return soc.l2.bank_conflict_cost * unreached_bytes / span
