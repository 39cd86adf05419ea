"""What a copy to or from GM costs its core before any byte moves: setting up, and each row."""

from ascendsim.isa.instruction import Move
from ascendsim.isa.move import Nd2Nz
from ascendsim.isa.operands import BLOCK_BYTES, Space
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc
from ascendsim.timing.steps import Transfer


def transfer_of(move: Move, soc: Soc) -> Transfer:
    path, is_write = soc.paths[move.path], move.dst.base.space is Space.GM
    region = move.dst if is_write else move.src
    base, row_bytes, rows, pitch_bytes = region
    if not isinstance(move, Nd2Nz):
        cycles = region.bursts * path.row_cycles
    elif move.dst.base.space is not Space.L1 or not (soc.cube and soc.cube.nd2nz):
        # Software converts, with one burst for every block.
        cycles = rows * ceil_div(row_bytes, BLOCK_BYTES) * path.row_cycles
    else:
        cycles = path.nd2nz_setup_cycles + rows * path.nd2nz_row_cycles
        if base.address % BLOCK_BYTES or (rows > 1 and pitch_bytes % BLOCK_BYTES):
            cycles += rows * ceil_div(row_bytes, BLOCK_BYTES) * path.nd2nz_shift_cycles
    return Transfer(region, is_write, path, path.setup_cycles + cycles)
