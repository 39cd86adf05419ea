"""How attention is cut into work items, and what the cube and vector cores pass to each other."""

from typing import NamedTuple

from ascendsim import asc
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.common import SIDE, ceil_div, long, round_up, smaller
from ascendsim.kernels.library.tiles import global_tensor

WIDEST_HEAD = 256
PIECE = 32  # the rows of scores that a vector core works on at once
SCORED, WEIGHTED, SUMMED = 0, 1, 2  # the cross-core flags that say S, P and O are in GM
WITHIN_BLOCK = 2  # the mode of a flag between a cube core and its vector cores
_FLOATS_PER_BLOCK = 8


class Attention(NamedTuple):
    """Q is [batch, heads, queries, depth]. K and V lie token by token, as in a cache: they are
    [batch, keys, kv_heads, depth]. If `causal`, the last query sees all keys, and each one before
    it one fewer. The keys are split into `parts`, each for a block of its own."""

    batch: int
    heads: int
    kv_heads: int
    queries: int
    keys: int
    depth: int
    causal: bool = False
    parts: int = 1

    @property
    def side(self) -> int:
        """The queries of an item."""
        return 128 if self.depth <= 128 else 64

    @property
    def step(self) -> int:
        """The keys that the cores handle between two of their flags."""
        return 4 * self.side

    @property
    def pitch(self) -> int:
        return round_up(self.depth, SIDE)

    @property
    def stacks_heads(self) -> bool:
        """The heads that share K and V can form one matrix of queries, and so read them once.
        The causal mask must then be the same for every piece."""
        return not self.causal or PIECE % self.queries == 0

    @property
    def row_unit(self) -> int:
        """Two vector cores share the rows in multiples of this, so that the same holds for both."""
        if not self.causal:
            return 1
        return self.queries if self.stacks_heads else _FLOATS_PER_BLOCK

    @property
    def matrices(self) -> int:
        """Of queries, for each of the batch."""
        return self.kv_heads if self.stacks_heads else self.heads

    @property
    def rows(self) -> int:
        """Of such a matrix."""
        return self.heads // self.matrices * self.queries

    @property
    def tiles(self) -> int:
        return ceil_div(self.rows, self.side)

    @property
    def items(self) -> int:
        return self.batch * self.matrices * self.tiles * self.parts

    @property
    def part_keys(self) -> int:
        return round_up(ceil_div(self.keys, self.parts), self.side)

    def split_over(self, blocks: int) -> "Attention":
        """Few queries leave blocks idle, so these take a share of a long cache."""
        parts = min(blocks // self.items, self.keys // self.step) if self.stacks_heads else 1
        even = self._replace(parts=max(parts, 1))
        return even._replace(parts=ceil_div(self.keys, even.part_keys))

    def workspaces(self, blocks: int) -> tuple[tuple[int, ...], ...]:
        """The shapes for S (float32), P (as Q) and O (float32): two steps for each block."""
        return tuple((blocks, 2, self.side, width) for width in (self.step, self.step, self.pitch))


class Workspace:
    """The two slots that a block has for each of S, P and O. Those of the next block follow."""

    def __init__(self, addresses: tuple[asc.GlobalAddress, ...], block: Int, shape: Attention):
        self.block = block
        self._scores, self._sums = shape.side * shape.step, shape.side * shape.pitch
        sizes = self._scores, self._scores, self._sums
        starts = (x + block * (2 * size) for x, size in zip(addresses, sizes, strict=True))
        self._s, self._p, self._o = map(global_tensor, starts)

    def s_at(self, slot: Int) -> asc.GlobalTensor:
        return self._s[slot * self._scores :]

    def p_at(self, slot: Int) -> asc.GlobalTensor:
        return self._p[slot * self._scores :]

    def o_at(self, slot: Int) -> asc.GlobalTensor:
        return self._o[slot * self._sums :]


class Item(NamedTuple):
    """`row` counts through all of Q, and `kv_start` is an element of K and V. The item's keys go
    from `left` to `right`, and its first row sees those before `seen`."""

    row: Int
    rows: Int
    kv_start: Int
    left: Int
    right: Int
    seen: Int

    @classmethod
    def of(cls, number: Int, shape: Attention) -> "Item":
        return cls(*locate(number, shape))


@asc.jit
def locate(number: int, shape: asc.ConstExpr[Attention]) -> tuple[Int, ...]:
    """An `Item`. Blocks that run together work on one sequence, its longest items first."""
    part, number = number % shape.parts, number // shape.parts
    matrix, number = number % shape.matrices, number // shape.matrices
    top, sequence = (shape.tiles - 1 - number % shape.tiles) * shape.side, number // shape.tiles
    rows, left = smaller(shape.rows - top, shape.side), part * shape.part_keys
    seen, right = shape.keys - shape.queries + 1, smaller(left + shape.part_keys, shape.keys)
    if not shape.stacks_heads:
        seen += top
        right = seen + rows - 1
    kv_head = matrix // (shape.matrices // shape.kv_heads)
    kv_start = (long(sequence) * shape.keys * shape.kv_heads + kv_head) * shape.depth
    row = (long(sequence) * shape.matrices + matrix) * shape.rows + top
    return row, rows, kv_start, left, right, seen


def whole(size: Int) -> Int:
    """In whole fractals."""
    return (size + (SIDE - 1)) // SIDE * SIDE
