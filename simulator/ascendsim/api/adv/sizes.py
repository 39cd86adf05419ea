"""How much work space the library's calls need: what the host's tiling functions answer.

These are the needs of the calls as they are lowered here, not the vendor's figures. With the least
a call works a repeat or a row at a time, and with the most in one piece.
"""

from functools import partial

from ascendsim.api.adv import functions
from ascendsim.api.adv.calls import widened
from ascendsim.api.adv.lowering import Formula, Plan
from ascendsim.api.adv.math import FORMULAS
from ascendsim.api.adv.rows import Rows
from ascendsim.api.adv.transposes import TILE
from ascendsim.api.vector.scratch import buffer_bytes
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Space
from ascendsim.isa.sorting import PROPOSAL_ELEMENTS, RECORD_BYTES, sorts_proposals
from ascendsim.isa.vector import REPEAT_BYTES
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT16, INT32, DataType
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.soc import Soc

# The formulas that have parameters, with those that need the most; and the numbers of sources.
_FORMULAS: dict[str, Formula] = FORMULAS | {
    "axpy": widened(lambda x, y: x * 2 + y),
    "exp": widened(partial(functions.exp, terms=2)),
    "swiglu": widened(partial(functions.swiglu, beta=1)),
    "whole_power": partial(functions.whole_power, bits=2, has_negative=True),
}
_BINARY = ("axpy", "fmod", "geglu", "hypot", "power", "reglu", "swiglu", "whole_power", "xor")
_INTEGER = {"xor": INT16, "whole_power": INT32}
_SMALL_BUFFERS = 3  # enough for any call with a short formula that is not among these
_ROW_BLOCKS = 8  # values for each row that a call keeps at once


def buffers_of(soc: Soc, name: str, type_bytes: int) -> int:
    """How many buffers of its own size an element-wise call needs for each element."""
    if name not in _FORMULAS:
        return _SMALL_BUFFERS * 4 // min(max(type_bytes, 1), 4)
    dtype: DataType = _INTEGER.get(name, FLOAT32 if type_bytes == 4 else FLOAT16)
    line = Rows.line(Pointer(Space.UB, 0, dtype, 0), 1)  # in place, which needs the most
    plan = Plan(soc, _FORMULAS[name], [line], [line] * (1 + (name in _BINARY)))
    return max(plan.unit_bytes // (plan.unit * dtype.size_bytes), 1)


def of_elements(soc: Soc, name: str, count: int, type_bytes: int) -> tuple[int, int]:
    """The most and the least."""
    count = buffers_of(soc, name, type_bytes) * round_up(max(count, 1), REPEAT_BYTES) * type_bytes
    return count, buffers_of(soc, name, type_bytes) * REPEAT_BYTES


def of_rows(rows: int, columns: int, type_bytes: int, matrices: int) -> tuple[int, int]:
    """For a call along the rows that has so many matrices of float32 alive at once. One of them
    is its dst, unless that is narrower."""
    line = buffer_bytes(FLOAT32, columns)
    is_narrow = type_bytes < FLOAT32.size_bytes
    unit = (matrices - (not is_narrow)) * line + REPEAT_BYTES + _ROW_BLOCKS * BLOCK_BYTES
    fixed = 2 * (is_narrow * line + rows * BLOCK_BYTES)
    return fixed + max(rows, 1) * unit, fixed + unit


def of_columns(rows: int, columns: int, matrices: int) -> tuple[int, int]:
    """For a call down the columns. It works on at least a repeat of each row."""
    unit = (matrices * rows + ceil_div(rows, 2) + _ROW_BLOCKS) * REPEAT_BYTES
    fixed = 4 * rows * BLOCK_BYTES
    return fixed + unit * max(ceil_div(columns * 4, REPEAT_BYTES), 1), fixed + unit


def of_tiles(rows: int, columns: int, matrices: int) -> tuple[int, int]:
    """For a call that takes 16 rows at a time."""
    unit = TILE * (matrices * buffer_bytes(FLOAT32, columns) + 2 * BLOCK_BYTES)
    return unit * max(ceil_div(rows, TILE), 1), unit


def of_mask(soc: Soc, count: int, type_bytes: int, packed_bytes: int) -> tuple[int, int]:
    most, least = of_elements(soc, "", count, type_bytes)
    return most + round_up(packed_bytes, BLOCK_BYTES), least + round_up(packed_bytes, BLOCK_BYTES)


def of_sort(soc: Soc, count: int, type_bytes: int) -> int:
    return count * (PROPOSAL_ELEMENTS * type_bytes if sorts_proposals(soc) else RECORD_BYTES)


def of_concat(soc: Soc, count: int, type_bytes: int) -> int:
    return of_sort(soc, count, type_bytes) if sorts_proposals(soc) else 0


def of_topk(count: int) -> tuple[int, int]:
    size = count * (2 * RECORD_BYTES + INT32.size_bytes)
    return size, size
