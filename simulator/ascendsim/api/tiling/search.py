"""Finds a valid, good tiling without simulating: the split over cores with L0, then L1.

Candidates are ranked by a rough count of cycles. That count only chooses; every time that is
reported comes from the engine.
"""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple, TypeAlias

from ascendsim.api.tiling.rules import block_bytes, column_bytes, cut_units, nested
from ascendsim.api.tiling.spec import WORD_BYTES, Spec, Tiling, l0_bytes, l1_bytes
from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0, capacity_bytes
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.soc import Soc

Size: TypeAlias = tuple[int, int, int]  # along M, N and K
ACCUMULATOR_BYTES = 4
_SHARES_TRIED = 12
# Of the rows along K. MDL copies none of them block by block, and Norm those that L1 does not keep.
_COPIED_BY_BLOCK = 0.25
_RAGGED = 1.1  # a share that divides C is worth this much, since not every kernel handles tails
_LARGEST_BASE = 512
_LARGEST_COPY_BYTES = 128 * 1024  # longer copies gain nothing, and delay the first Mmad


class Allowed(NamedTuple):
    """The sizes that one dimension may have. A `multiple` of 0 leaves the choice open."""

    least: int = 1
    most: int = 2**31
    multiple: int = 0


class Share(NamedTuple):
    """A single shape, how many of them cover the matmul, and how many one Cube computes."""

    m: int
    n: int
    k: int
    items: int
    turns: int


@dataclass(frozen=True)
class TilingProblem:
    """C[m, n] = A[m, k] B[k, n]. A base size of 0 is free; `budgets` cap memories."""

    m: int
    n: int
    k: int
    spec: Spec
    soc: Soc
    has_bias: bool = False
    base: tuple[int, int, int] = (0, 0, 0)
    single: tuple[Allowed, ...] = (Allowed(),) * 3
    budgets: tuple[tuple[Space, int], ...] = ()
    bases: tuple[Allowed, ...] = (Allowed(),) * 3

    def room(self, space: Space) -> int:
        capacity = capacity_bytes(space, self.soc)
        return min(capacity, dict(self.budgets).get(space, capacity))


def split_over_cores(problem: TilingProblem, cores: int, split_k: bool = False) -> list[Share]:
    """The most promising shapes of one core's share, such that `cores` shares cover the matmul.

    A fixed K that is not split over cores leaves it to the kernel to go through the rest of K.
    """
    whole, units = (problem.m, problem.n, problem.k), cut_units(problem.spec)
    sector = problem.soc.l2.sector_bytes * 8 // problem.spec.a.dtype.bits

    def shares(axis: int) -> set[int]:
        size, allowed = whole[axis], problem.single[axis]
        if allowed.least == allowed.most:
            return {min(allowed.least, size)}
        if axis == 2 and not split_k:
            return {size} if size <= allowed.most else set()
        unit = math.lcm(allowed.multiple or problem.base[axis] or FRACTAL_ROWS, units["mnk"[axis]])
        is_free = not (allowed.multiple or problem.base[axis])
        even = (
            round_up(max(ceil_div(size, parts), allowed.least), step)
            for parts in range(1, cores + 1)
            for step in {unit, math.lcm(unit, sector) if is_free else unit}
        )
        longest = round_down(allowed.most, unit)
        return {x for x in (min(x, size) for x in (*even, longest)) if 0 < x <= allowed.most}

    def items(share: tuple[int, int, int]) -> int:
        return math.prod(map(ceil_div, whole, share if split_k else share[:2]))

    def cost(share: Share) -> tuple[float, int]:
        cycles = _block_cycles(replace(problem, k=share.k), share.m, share.n)
        return share.turns * cycles, -share.items

    # More cores than Cubes means vector cores, and neighbours take turns on their Cube.
    per_cube = ceil_div(cores, problem.soc.cores.cube)
    shapes = sorted(product(shares(0), shares(1), shares(2)), reverse=True)
    fitting = (Share(*x, items(x), min(items(x), per_cube)) for x in shapes if items(x) <= cores)
    return sorted(fitting, key=cost)[:_SHARES_TRIED]


def choose_share(problem: TilingProblem, shares: list[Share]) -> tuple[Share, Size] | None:
    """A share and its base block, which are chosen together: tails and cuts make the cost."""

    def cost(choice: tuple[Share, Size]) -> tuple[float, int]:
        share, base = choice
        ragged = _RAGGED if problem.m % share.m or problem.n % share.n else 1
        return ragged * share.turns * _share_cycles(problem, share, base), -base[1]

    choices = ((x, base) for x in shares for base in _bases(replace(problem, k=x.k), x.m, x.n))
    return min(choices, key=cost, default=None)


def choose_base(problem: TilingProblem, m: int, n: int) -> Size | None:
    """The base block for m x n of C, where a tail costs as much as a whole block."""

    def cost(base: Size) -> tuple[float, int]:
        base_m, base_n, base_k = base
        blocks = ceil_div(m, base_m) * ceil_div(n, base_n)
        return blocks * _block_cycles(problem, base_m, base_n, base_k), -base_n

    return min(_bases(problem, m, n), key=cost, default=None)


def fill_tiling(
    problem: TilingProblem, single: tuple[int, int], base: tuple[int, int, int]
) -> Tiling:
    """Double buffers wherever they fit, and L1 tiles as long in K as half of L1 allows."""
    spec, (base_m, base_n, base_k) = problem.spec, base
    k_steps = ceil_div(problem.k, base_k)
    room = _l1_room(problem, *single, base_n)
    sizes = (
        block_bytes(spec.a, base_m, base_k, not spec.a.transposed),
        block_bytes(spec.b, base_n, base_k, spec.b.transposed),
    )
    buffers = 2 if 2 * sum(sizes) <= room else 1
    steps = [
        min(_power_of_two(max(_LARGEST_COPY_BYTES // (size or 1), 1)), k_steps) for size in sizes
    ]

    def valid() -> bool:
        fits = buffers * (steps[0] * sizes[0] + steps[1] * sizes[1]) <= room
        return fits and nested(*(ceil_div(k_steps, step) for step in steps))

    while max(steps) > 1 and not valid():
        longer = steps.index(max(steps))
        steps[longer] = _power_of_two(steps[longer] - 1)

    def doubled(size_bytes: int, space: Space) -> int:
        return 2 if 2 * size_bytes <= problem.room(space) else 1

    return Tiling(
        used_core_num=ceil_div(problem.m, single[0]) * ceil_div(problem.n, single[1]),
        m=problem.m,
        n=problem.n,
        k_a=problem.k,
        k_b=problem.k,
        single_core_m=single[0],
        single_core_n=single[1],
        single_core_k=problem.k,
        base_m=base_m,
        base_n=base_n,
        base_k=base_k,
        depth_a1=buffers * steps[0],
        depth_b1=buffers * steps[1],
        step_k_a=steps[0],
        step_k_b=steps[1],
        is_bias=int(problem.has_bias),
        db_l0a=doubled(l0_bytes(base_m, base_k, spec.a.dtype), Space.L0A),
        db_l0b=doubled(l0_bytes(base_n, base_k, spec.b.dtype), Space.L0B),
        db_l0c=doubled(base_m * base_n * ACCUMULATOR_BYTES, Space.L0C),
    )


def _power_of_two(value: int) -> int:
    """The greatest one that is not above `value`."""
    return 1 << value.bit_length() - 1


def _bases(problem: TilingProblem, m: int, n: int) -> list[Size]:
    fixed_m, fixed_n, fixed_k = problem.base
    candidates = [
        (base_m, base_n, fixed_k or _base_k(problem, base_m, base_n))
        for base_m in ([fixed_m] if fixed_m else _sizes(problem, 0, m))
        for base_n in ([fixed_n] if fixed_n else _sizes(problem, 1, n))
        if (fixed_m and fixed_n) or _fits(problem, base_m, base_n)
    ]
    return [base for base in candidates if base[2]]


def _sizes(problem: TilingProblem, axis: int, extent: int) -> list[int]:
    """Base sizes worth trying. Kernels that take C into the UB rarely handle tails."""
    unit, allowed = max(cut_units(problem.spec)["mn"[axis]], FRACTAL_ROWS), problem.bases[axis]
    most = min(round_up(extent, unit), _LARGEST_BASE, allowed.most)
    sizes = range(min(round_up(allowed.least, unit), round_up(extent, unit)), most + 1, unit)
    dividing = [size for size in sizes if extent % size == 0]
    if dividing and problem.spec.c.space is Space.UB:
        return dividing
    even = {round_up(ceil_div(extent, parts), unit) for parts in range(1, 7)}
    return [size for size in sizes if size in even or size == _power_of_two(size)] or list(sizes)


def _fits(problem: TilingProblem, base_m: int, base_n: int) -> bool:
    spec, c_bytes = problem.spec, base_m * base_n * ACCUMULATOR_BYTES
    needs = {
        Space.L0C: c_bytes,
        Space.BIAS: problem.has_bias * base_n * ACCUMULATOR_BYTES,
        Space.FIXPIPE: spec.scales_by_column * base_n * WORD_BYTES,
        Space.UB: 2 * c_bytes * (spec.c.space is Space.UB),
    }
    present = (space for space in needs if capacity_bytes(space, problem.soc))
    return all(needs[space] <= problem.room(space) for space in present)


def _l1_room(problem: TilingProblem, m: int, n: int, base_n: int) -> int:
    """What is left for blocks of A and B, beside an m x n share's operands that are there whole."""
    spec = problem.spec
    room = problem.room(Space.L1) - base_n * column_bytes(spec, problem.has_bias)
    for operand, outer, k_major in (
        (spec.a, m, not spec.a.transposed),
        (spec.b, n, spec.b.transposed),
    ):
        if operand.space is Space.L1:
            room -= l1_bytes(outer, problem.k, operand.dtype, k_major)
    if spec.c.space is Space.L1:
        room -= l0_bytes(m, n, spec.c.dtype)
    return room


def _base_k(problem: TilingProblem, base_m: int, base_n: int) -> int:
    """The longest allowed power of two of which L0A, L0B and L1 hold two steps; 0 if none."""
    dtype, allowed = problem.spec.a.dtype, problem.bases[2]
    unit = max(c0(dtype), FRACTAL_ROWS)
    in_l1 = _l1_room(problem, 0, 0, base_n) // (round_up(base_m, unit) + round_up(base_n, unit))
    room = min(problem.room(Space.L0A) // base_m, problem.room(Space.L0B) // base_n, in_l1)
    once = round_down(min(max(room, 0) * 8 // dtype.bits, allowed.most), unit)
    twice = round_down(min(max(room, 0) * 8 // dtype.bits // 2, allowed.most), unit)
    length = max(
        twice and _power_of_two(twice), round_up(allowed.least, unit) * (allowed.least > 1)
    )
    return min(length, round_up(problem.k, unit)) if length <= once else 0


def _block_cycles(problem: TilingProblem, m: int, n: int, base_k: int = 0) -> float:
    """Rough cycles for m x n of C: the slowest of Cube, loads and scalar unit, then the store."""
    soc, spec, k = problem.soc, problem.spec, problem.k
    assert soc.cube is not None
    m, n, size = round_up(m, FRACTAL_ROWS), round_up(n, FRACTAL_ROWS), spec.a.dtype.bits / 8
    rate = soc.cube.macs_per_cycle.get(spec.a.dtype.name, max(soc.cube.macs_per_cycle.values()))
    cube = m * n * k / rate
    path = soc.paths["gm_l1"]
    loads = (m + n) * k * size / path.bytes_per_cycle
    scalar = 0.0
    if base_k:
        # An operand with M or N along its rows is copied in rows as short as the base block.
        short_rows = k * (spec.a.transposed + (not spec.b.transposed))
        loads += short_rows * path.nd2nz_row_cycles
        if soc.matmul is not None:
            scalar = ceil_div(k, base_k) * min(soc.matmul.step_cycles.values())
            scalar += soc.matmul.block_cycles
    store = m * n * spec.c.dtype.size_bytes / soc.paths["ub_gm"].bytes_per_cycle
    # Of two equal candidates, the one that loads less leaves more of L2's bandwidth to others.
    return max(cube, loads, scalar) + store + loads / 16


def _share_cycles(problem: TilingProblem, share: Share, base: Size) -> float:
    """Rough cycles for all blocks of a share, and for the short rows of their copies."""
    spec, path, sector = problem.spec, problem.soc.paths["gm_l1"], problem.soc.l2.sector_bytes
    own, size = replace(problem, k=share.k), spec.a.dtype.bits / 8
    rows, columns = _cuts(share.m, base[0]), _cuts(share.n, base[1])
    cycles = sum(i * j * _block_cycles(own, m, n, base[2]) for m, i in rows for n, j in columns)
    blocks = ceil_div(share.m, base[0]) * ceil_div(share.n, base[1])
    for k_major, block, single, whole in (
        (not spec.a.transposed, base[0], share.m, problem.m),
        (spec.b.transposed, base[1], share.n, problem.n),
    ):
        if k_major:
            copied = blocks * min(block, single) * ceil_div(share.k, base[2]) * _COPIED_BY_BLOCK
            unused = max(sector - base[2] * size, 0)
            cycles += copied * (path.nd2nz_row_cycles + unused / path.bytes_per_cycle)
        elif any(
            cut < of and cut * size % sector for cut, of in ((block, single), (single, whole))
        ):
            cycles += blocks * share.k * sector / path.bytes_per_cycle  # each row takes one more
    return cycles


def _cuts(extent: int, base: int) -> list[tuple[int, int]]:
    """The lengths of the blocks along one axis, and how many have each."""
    whole, tail = divmod(extent, base)
    return [cut for cut in ((base, whole), (tail, 1)) if all(cut)]
