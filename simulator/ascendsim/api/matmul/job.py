"""One matmul on one core: its inputs, their pitches, and the base blocks of its result."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ascendsim.api.tiling.spec import Operand, Spec, Tiling
from ascendsim.isa.operands import FRACTAL_ROWS, Pointer, c0
from ascendsim.numerics.hf32 import Hf32
from ascendsim.numerics.integers import ceil_div, round_up


def matrix_elements(operand: Operand, rows: int, columns: int, pitch: int = 0) -> int:
    """From the first of an input to its last. ND rows are `pitch` apart, or have no gaps."""
    if operand.is_nz:
        return round_up(rows, FRACTAL_ROWS) * round_up(columns, c0(operand.dtype))
    return (rows - 1) * (pitch or columns) + columns


class OrgShape(NamedTuple):
    """The pitches of the whole matrices: A is m x k_a, B is k_b x n, and C is c_rows x c_row."""

    m: int
    n: int
    k_a: int
    k_b: int
    c_row: int
    c_rows: int


@dataclass(frozen=True, eq=False, slots=True)
class Input:
    """One call of set_tensor_a, set_tensor_b or set_bias. What is cached of it dies with it.

    With a `constant`, every element has that value and `base` only gives the type.
    """

    base: Pointer
    transposed: bool = False
    constant: float | None = None
    exported: dict[int, "Input"] = field(default_factory=dict, init=False)  # copies, by size

    def at(self, elements: int) -> "Input":
        return Input(self.base.at(elements), self.transposed, self.constant)


class Block(NamedTuple):
    """A base block of C, by its indices. With `k_step`, only that step's share of it."""

    row: int
    column: int
    k_step: int | None = None


class Job(NamedTuple):
    """One matmul of m x k by k x n on one core."""

    spec: Spec
    tiling: Tiling
    org: OrgShape
    m: int
    n: int
    k: int
    a: Input
    b: Input
    bias: Input | None
    hf32: Hf32 | None = None
    scale: int | Pointer | None = None  # a quantisation word, or where each column's is

    @property
    def a_shape(self) -> tuple[int, int]:
        """Rows and columns, as A is stored."""
        return (self.k, self.m) if self.a.transposed else (self.m, self.k)

    @property
    def b_shape(self) -> tuple[int, int]:
        return (self.n, self.k) if self.b.transposed else (self.k, self.n)

    @property
    def a_pitch(self) -> int:
        """The row length, if A is in ND."""
        return self.org.m if self.a.transposed else self.org.k_a

    @property
    def b_pitch(self) -> int:
        return self.org.k_b if self.b.transposed else self.org.n

    def extent(self, block: Block) -> tuple[range, range]:
        """The rows and columns of C that a block covers."""
        base_m, base_n = self.tiling.base_m, self.tiling.base_n
        top, left = block.row * base_m, block.column * base_n
        return range(top, min(top + base_m, self.m)), range(left, min(left + base_n, self.n))

    def blocks(self) -> Iterator[Block]:
        """M first within each group of step_n columns, or N first within each of step_m rows."""
        tiling = self.tiling
        rows, columns = ceil_div(self.m, tiling.base_m), ceil_div(self.n, tiling.base_n)
        blocks: Iterator[Block]
        if tiling.iterate_order == 0:
            blocks = (Block(row, column) for column, row in _grouped(columns, tiling.step_n, rows))
        else:
            blocks = (Block(row, column) for row, column in _grouped(rows, tiling.step_m, columns))
        if self.spec.triangle:
            blocks = filter(self._meets_triangle, blocks)
        if self.spec.partial_output:
            steps = range(ceil_div(self.k, tiling.base_k))
            return (block._replace(k_step=step) for block in blocks for step in steps)
        return blocks

    def _meets_triangle(self, block: Block) -> bool:
        """The diagonal is one of base blocks, even if they are not square."""
        is_upper = self.spec.triangle == "upper"
        return block.row <= block.column if is_upper else block.row >= block.column


def _grouped(count: int, step: int, others: int) -> Iterator[tuple[int, int]]:
    for first in range(0, count, step):
        for other in range(others):
            for index in range(first, min(first + step, count)):
                yield index, other
