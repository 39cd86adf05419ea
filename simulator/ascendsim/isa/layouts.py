"""The fractal layouts, as conversions between plain matrices and what a memory holds.

NZ stores a matrix as column groups, one after another; a group has all rows, each one block
wide (16 elements in L0C). ZZ stores 16-row fractals left to right, then top to bottom.
"""

import numpy as np

from ascendsim.isa.instruction import Memory
from ascendsim.isa.operands import FRACTAL_ROWS, Pointer, Region, Space, c0
from ascendsim.numerics.dtypes import INT4, Array
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.numerics.packing import pack_int4, unpack_int4


def read_elements(memory: Memory, region: Region) -> Array:
    """The region with one array element for each of its own, also where they are packed."""
    values = memory.read(region)
    return unpack_int4(values) if region.base.dtype is INT4 else values


def write_elements(memory: Memory, region: Region, values: Array) -> None:
    memory.write(region, pack_int4(values) if region.base.dtype is INT4 else values)


def group_width(base: Pointer) -> int:
    """Columns in one NZ group."""
    return FRACTAL_ROWS if base.space is Space.L0C else c0(base.dtype)


def nz_window(base: Pointer, rows: int, columns: int, pitch_rows: int, width: int = 0) -> Region:
    """The region of an NZ window whose groups are `pitch_rows` rows apart: one row per group."""
    width = width or group_width(base)
    return base.matrix(ceil_div(columns, width), rows * width, pitch_rows * width)


def fractals(base: Pointer, rows: int, columns: int) -> Region:
    """The region of a matrix that is padded to whole fractals and has no gaps."""
    return base.span(round_up(rows, FRACTAL_ROWS) * round_up(columns, group_width(base)))


def padded(matrix: Array, row_multiple: int, column_multiple: int) -> Array:
    rows, columns = matrix.shape
    shape = round_up(rows, row_multiple), round_up(columns, column_multiple)
    if shape == matrix.shape:
        return matrix
    result = np.zeros(shape, matrix.dtype)
    result[:rows, :columns] = matrix
    return result


def to_nz(matrix: Array, width: int) -> Array:
    """Indexed by group, row and column in the group. A partial last group is filled with zeros."""
    return padded(matrix, 1, width).reshape(len(matrix), -1, width).transpose(1, 0, 2)


def from_nz(groups: Array, rows: int, width: int) -> Array:
    return groups.reshape(-1, rows, width).transpose(1, 0, 2).reshape(rows, -1)


def to_zz(matrix: Array, width: int) -> Array:
    whole = padded(matrix, FRACTAL_ROWS, width)
    return whole.reshape(len(whole) // FRACTAL_ROWS, FRACTAL_ROWS, -1, width).transpose(0, 2, 1, 3)


def from_zz(stored: Array, rows: int, width: int) -> Array:
    grid = stored.reshape(rows // FRACTAL_ROWS, -1, FRACTAL_ROWS, width)
    return grid.transpose(0, 2, 1, 3).reshape(rows, -1)
