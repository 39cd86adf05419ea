"""What a Matmul object is told: types and template, the tiling, and the product at hand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from ascendsim.isa.operands import FRACTAL_ROWS, Pointer, Space, c0
from ascendsim.numerics.dtypes import DataType
from ascendsim.numerics.hf32 import Hf32
from ascendsim.numerics.integers import ceil_div, round_up

Template: TypeAlias = Literal["norm", "mdl"]


class Operand(NamedTuple):
    dtype: DataType
    space: Space = Space.GM
    is_nz: bool = False
    transposed: bool = False  # for the object's type: may be transposed


class Spec(NamedTuple):
    """The compile-time part."""

    a: Operand
    b: Operand
    c: Operand
    bias: Operand
    template: Template = "norm"
    unit_flag: bool = True


class Tiling(NamedTuple):
    """The fields of TCubeTiling that steer a core, under pyasc's names."""

    used_core_num: int
    m: int
    n: int
    k_a: int
    k_b: int
    single_core_m: int
    single_core_n: int
    single_core_k: int
    base_m: int
    base_n: int
    base_k: int
    depth_a1: int = 1
    depth_b1: int = 1
    step_m: int = 1
    step_n: int = 1
    step_k_a: int = 1
    step_k_b: int = 1
    is_bias: int = 0
    iterate_order: int = 0
    db_l0a: int = 1
    db_l0b: int = 1
    db_l0c: int = 1


def l0_bytes(outer: int, k: int, dtype: DataType) -> int:
    """Of a base block in L0A or L0B, whose outer dimension is M or N."""
    return round_up(outer, FRACTAL_ROWS) * round_up(k, c0(dtype)) * dtype.bits // 8


def l1_bytes(outer: int, k: int, dtype: DataType, k_major: bool) -> int:
    """Of a base block in L1, which keeps the orientation that it has in GM."""
    return l0_bytes(outer, k, dtype) if k_major else l0_bytes(k, outer, dtype)


class OrgShape(NamedTuple):
    """The pitches of the whole matrices. `c_row` is the row length of C."""

    m: int
    n: int
    k_a: int
    k_b: int
    c_row: int


@dataclass(frozen=True, eq=False, slots=True)
class Input:
    """One call of set_tensor_a or set_tensor_b. What L1 caches of it dies with it."""

    base: Pointer
    transposed: bool


class Block(NamedTuple):
    """A base block of C, by its indices."""

    row: int
    column: int


class Job(NamedTuple):
    """One product of m x k by k x n on one core."""

    spec: Spec
    tiling: Tiling
    org: OrgShape
    m: int
    n: int
    k: int
    a: Input
    b: Input
    bias: Pointer | None
    hf32: Hf32 | None = None

    def extent(self, block: Block) -> tuple[range, range]:
        """The rows and columns of C that a block covers."""
        base_m, base_n = self.tiling.base_m, self.tiling.base_n
        top, left = block.row * base_m, block.column * base_n
        return range(top, min(top + base_m, self.m)), range(left, min(left + base_n, self.n))

    def blocks(self) -> Iterator[Block]:
        """M first within each group of step_n columns, or N first within each of step_m rows."""
        tiling = self.tiling
        rows, columns = ceil_div(self.m, tiling.base_m), ceil_div(self.n, tiling.base_n)
        if tiling.iterate_order == 0:
            return (Block(row, column) for column, row in _grouped(columns, tiling.step_n, rows))
        return (Block(row, column) for row, column in _grouped(rows, tiling.step_m, columns))


def _grouped(count: int, step: int, others: int) -> Iterator[tuple[int, int]]:
    for first in range(0, count, step):
        for other in range(others):
            for index in range(first, min(first + step, count)):
                yield index, other
