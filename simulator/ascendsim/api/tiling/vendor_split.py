"""How the vendor's tiling library splits a matmul over cores.

No manual promises this split, yet programs rely on it: they offset only A or only B by the core's
index, or leave out tails. The library tries grids of cores, with the column count rising slowest,
and lets each one that it likes better replace the last. Its sizes are counted in fractals.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ascendsim.api.tiling.rules import cut_units
from ascendsim.api.tiling.search import Size, TilingProblem
from ascendsim.isa.operands import FRACTAL_BYTES, FRACTAL_ROWS, Space, c0
from ascendsim.numerics.integers import ceil_div, round_up

_LONG_ROW = 16  # fractals, from which a row counts as quick to copy
_SHORT_K = 32  # fractals
# The fractals that the library reckons with in L0C, and in half of L0A or L0B.
_L0C, _HALF_L0 = 128, 64


class _Grid(NamedTuple):
    """Cores along M, N and K, and what that makes of one core's work."""

    parts: Size
    mmads: int
    loads: int
    rows_are_long: bool
    rows_stay_long: bool  # or were short in the whole matrices too

    @property
    def cores(self) -> int:
        return math.prod(self.parts)

    def replaces(self, best: "_Grid", has_cut_rows: bool) -> bool:
        if has_cut_rows and (best.rows_are_long and best.cores > 1) != self.rows_stay_long:
            return self.rows_stay_long
        if (self.mmads, -self.cores) < (best.mmads, -best.cores):
            return True
        ours, theirs = ((x.loads, x.parts[2]) for x in (self, best))
        return self.cores == best.cores and ours < theirs


def vendor_split(problem: TilingProblem, cores: int, split_k: bool) -> Size:
    """The single shape."""
    spec, whole = problem.spec, (problem.m, problem.n, problem.k)
    widths = FRACTAL_ROWS, FRACTAL_ROWS, c0(spec.a.dtype)
    m, n, k = map(ceil_div, whole, widths)
    fits_l0 = max(m, n) * k * FRACTAL_BYTES <= problem.room(Space.L0A)
    if cores == 1:
        return whole
    if m * n <= cores and fits_l0:  # a small matmul: at most K is cut, into the fewest equal parts
        parts = [i for i in range(2, cores + 1) if k % i == 0 and split_k and k > _SHORT_K]
        return (*whole[:2], k // parts[0] * widths[2]) if parts else whole
    best, *others = _grids(problem, (m, n, k), cores, split_k)
    for grid in others:
        if grid.replaces(best, spec.a.transposed or not spec.b.transposed):
            best = grid
    down, across, deep = best.parts
    strips = ceil_div(m, _smooth_share(m, down)), ceil_div(n, _smooth_share(n, across))
    units = cut_units(spec)
    return (
        min(round_up(ceil_div(m * FRACTAL_ROWS, strips[0]), units["m"]), problem.m),
        min(round_up(ceil_div(n * FRACTAL_ROWS, strips[1]), units["n"]), problem.n),
        min(round_up(ceil_div(k, deep) * widths[2], units["k"]), problem.k),
    )


def _grids(problem: TilingProblem, fractals: Size, cores: int, split_k: bool) -> Iterator[_Grid]:
    m, n, k = fractals
    # Beside the divisors, the counts that come nearest to square shares.
    square = math.sqrt(cores * m / n)
    tall, wide = math.ceil(square), math.ceil(cores / square)
    for across in _counts(n, cores, wide, cores // tall):
        for down in _counts(m, cores, tall, cores // wide):
            for deep in _counts(k, cores) if split_k else [1]:
                if down * across * deep <= cores:
                    yield _grid(problem, fractals, (down, across, deep))


def _counts(fractals: int, cores: int, *more: int) -> list[int]:
    multiples = fractals, _padded(fractals), cores
    dividing = [i for i in range(1, min(cores, fractals) + 1) if any(x % i == 0 for x in multiples)]
    return list(dict.fromkeys([*dividing, *(i for i in more if 0 < i <= fractals)]))


def _grid(problem: TilingProblem, whole: Size, parts: Size) -> _Grid:
    spec, (m, n, k) = problem.spec, map(ceil_div, whole, parts)
    block_m = min(m, _L0C // min(n, _LONG_ROW), _HALF_L0)
    block_n = min(n, _L0C // block_m, _HALF_L0)
    block_k = min(k, _HALF_L0 // max(block_m, block_n))
    mmads = ceil_div(m, block_m) * ceil_div(n, block_n) * ceil_div(k, block_k)
    # The split changes what is loaded only if one operand stays in L1 while the other goes by.
    kept = min(m + n, m + 2 * block_n, n + 2 * block_m) * k * FRACTAL_BYTES
    loads = (whole[0] * parts[1] + whole[1] * parts[0]) * k
    if kept > problem.room(Space.L1):
        loads = (whole[0] * whole[1]) * 2 * k
    rows = [(m, whole[0])] * spec.a.transposed + [(n, whole[1])] * (not spec.b.transposed)
    are_long = all(share >= _LONG_ROW for share, _ in rows)
    stay_long = all(share >= _LONG_ROW or of < _LONG_ROW for share, of in rows)
    return _Grid(parts, mmads, loads, are_long, stay_long)


def _padded(fractals: int) -> int:
    return fractals if fractals < 16 else 1 << (fractals - 1).bit_length()


def _smooth_share(fractals: int, parts: int) -> int:
    """A share grows until it can be cut into equal blocks: above 8, it is not left prime."""
    share, most = ceil_div(fractals, parts), ceil_div(_padded(fractals), parts)
    while 8 < share < most and all(share % i for i in range(2, share)):
        share += 1
    return share
