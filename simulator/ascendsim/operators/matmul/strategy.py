"""The strategies of the vendor's library: which one a shape gets, as the keys of a tiling.

They follow the host code of MatMulV3 for Atlas A2, with sizes taken from the chip. Its table of
tuned shapes is left out. Two of its tilers are closed, the one for few rows and the one for
first-generation chips; their rules here are what block counts and times in public profiles show.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, TypeAlias

from ascendsim.api.tiling import search
from ascendsim.api.tiling.search import TilingProblem
from ascendsim.errors import InputError
from ascendsim.isa.operands import FRACTAL_ROWS, Space, c0
from ascendsim.numerics.dtypes import FLOAT32
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.soc import support

Keys: TypeAlias = dict[str, Any]
Shape: TypeAlias = tuple[int, int]

_FEW_ROWS = 128
_SUM_BYTES = 4
_L2_SHARE = 100 / 192  # what a super-tile may take
_ROW_BYTES = 256  # ND rows load at full speed if they are multiples of this
LONGEST_ROW = 65535  # of the ND-to-NZ copy
_VERY_LONG_K = 27392
_K_SLICE_BYTES = 768
_LONGEST_SIDE = 1024  # of a block, so that L0A and L0B hold two steps


@dataclass(frozen=True)
class MatmulTask:
    """`batch` matmuls of one shape on `cores` cores. Some strategies need `scratch` in GM."""

    problem: TilingProblem
    cores: int
    batch: int = 1
    scratch: bool = False

    @property
    def units(self) -> Shape:
        """What M and N are cut in: fractals are wider where these run along a row of 8 bits."""
        a, b = self.problem.spec.a, self.problem.spec.b
        wide = max(c0(a.dtype), FRACTAL_ROWS)
        return wide if a.transposed else FRACTAL_ROWS, FRACTAL_ROWS if b.transposed else wide

    def count(self, shape: Shape) -> int:
        return self.batch * ceil_div(self.problem.m, shape[0]) * ceil_div(self.problem.n, shape[1])

    def rounds(self, shape: Shape) -> int:
        return ceil_div(self.count(shape), self.cores)

    def clipped(self, shape: Shape) -> Shape:
        m, n = map(round_up, (self.problem.m, self.problem.n), self.units)
        return min(shape[0], m), min(shape[1], n)

    def base(self, shape: Shape) -> tuple[int, int, int]:
        """With the longest K step that fits. A chip with smaller buffers gets a smaller block."""
        problem, table = self.problem, self.problem.room(Space.BIAS)
        fits = shape[0] * shape[1] * _SUM_BYTES <= problem.room(Space.L0C)
        fits = fits and not (problem.has_bias and 0 < table < shape[1] * _SUM_BYTES)
        base = search.choose_base(replace(problem, base=(*shape, 0)), *shape) if fits else None
        return base or any_base(problem, shape)


def any_base(problem: TilingProblem, shape: Shape) -> tuple[int, int, int]:
    if base := search.choose_base(problem, *shape):
        return base
    raise InputError(f"the buffers of {problem.soc.name} are too small for any base block")


def choose(task: MatmulTask) -> Keys:
    """The first strategy whose condition holds."""
    if task.problem.soc.matmul is None:
        return _even_shares(task)
    keys = _b_resident(task) or _split_k(task) or _few_rows(task) or _base_blocks(task)
    return keys | {"to_nz": _rewritten(task)}


def fits_l2(problem: search.TilingProblem, m: int, n: int) -> bool:
    """Whether m x n of C stays in L2, with all that it needs of A and B."""
    spec, room = problem.spec, problem.soc.l2.size_mib * 2**20 * _L2_SHARE
    return ((m + n) * problem.k * spec.a.dtype.bits + m * n * spec.c.dtype.bits) / 8 <= room


def super_tile(task: MatmulTask, single: Shape) -> Shape:
    """In items: one round of the cores, or as much as L2 holds if it cannot hold everything."""
    problem = task.problem
    rows, columns = ceil_div(problem.m, single[0]), ceil_div(problem.n, single[1])

    def fits(tile: Shape) -> bool:
        m, n = min(tile[0] * single[0], problem.m), min(tile[1] * single[1], problem.n)
        return fits_l2(problem, m, n)

    def reloaded(tile: Shape) -> int:
        return ceil_div(columns, tile[1]) * problem.m + ceil_div(rows, tile[0]) * problem.n

    band = min(4, rows)
    one_round = band, min(max(task.cores // 4, 1), columns)
    if fits((rows, columns)):
        return one_round
    heights, widths = ({ceil_div(size, i + 1) for i in range(size)} for size in (rows, columns))
    tiles = [x for x in sorted(product(heights, widths)) if fits(x) and x[0] * x[1] >= task.cores]
    return min(tiles, key=reloaded, default=one_round)


def _base_blocks(task: MatmulTask) -> Keys:
    """An item is one base block, and nothing stays in L1 from one to the next."""
    problem, full = task.problem, _full_base(task)
    m, n, k = problem.m, problem.n, problem.k
    if task.count(full) < task.cores or min(m, n) < 256:
        shape = min(_smaller_bases(task), key=lambda shape: task.rounds(shape) * sum(shape))
    else:
        shape = _balanced(task, full)
    keys: Keys = {"base": task.base(task.clipped(shape))}
    is_regular = not (m % 256 or n % 256 or k % 256) and min(m, n) >= 768
    if task.cores == 24 and is_regular and k & (k - 1) and shape == full:
        keys |= {"step_ka": 4, "step_kb": 4}
    return keys


def _full_base(task: MatmulTask) -> Shape:
    """The block that fills L0C. It is tall if that reads less, unless B's rows run along N."""
    problem, tall, wide = task.problem, (256, 128), (128, 256)
    a, b = problem.spec.a, problem.spec.b
    if problem.room(Space.L0C) >= 256 * 256 * _SUM_BYTES:
        return 256, 256
    if a.transposed == b.transposed or b.is_nz:
        return tall if a.transposed and b.transposed else wide
    many_rows, many_columns = (size >= 128 * task.cores for size in (problem.m, problem.n))
    if many_rows and many_columns:
        return min(wide, tall, key=lambda shape: _elements_read(problem, shape))
    return tall if many_rows or (not many_columns and problem.m > problem.n) else wide


def _elements_read(problem: TilingProblem, shape: Shape) -> int:
    return problem.m * ceil_div(problem.n, shape[1]) + problem.n * ceil_div(problem.m, shape[0])


def _smaller_bases(task: MatmulTask) -> Iterator[Shape]:
    """Candidates for too few blocks, each shrunk on one side until the cores are filled."""
    problem, b = task.problem, task.problem.spec.b
    may_narrow = b.transposed or b.is_nz
    for shape in ((128, 256), (128, 128), (64, 64) if may_narrow else (64, 512)):
        height, width = task.clipped(shape)
        rows, columns = ceil_div(problem.m, height), ceil_div(problem.n, width)
        if may_narrow and columns > rows:
            parts = max(task.cores // (task.batch * rows), 1)
            yield height, min(_share(problem.n, parts, task.units[1]), width)
        else:
            parts = max(task.cores // (task.batch * columns), 1)
            yield min(_share(problem.m, parts, task.units[0]), height), width
    if min(problem.m, problem.n) <= 128:
        yield task.clipped((256, 128) if problem.m > problem.n else (128, 256))


def _balanced(task: MatmulTask, full: Shape) -> Shape:
    """Lower blocks, so that the last round is no emptier than it must be."""
    problem, rounds = task.problem, task.rounds(full)
    if problem.spec.a.transposed:
        return full
    if rounds < 4:
        rows = rounds * task.cores // (task.batch * ceil_div(problem.n, full[1]))
    elif problem.m <= 672:
        rows = ceil_div(problem.m, full[0])
    else:
        return full
    return _share(problem.m, rows, task.units[0]), full[1]


def _few_rows(task: MatmulTask) -> Keys | None:
    """Decoding: each core streams one even share of the weights."""
    problem, b = task.problem, task.problem.spec.b
    if problem.m > _FEW_ROWS:
        return None
    unit_m, unit_n = task.units
    if not (b.transposed or b.is_nz):
        unit_n = 4 * c0(b.dtype)  # narrower rows would waste the sectors that they are read in
    cores = max(task.cores // task.batch, 1)
    shares = [
        task.clipped((_share(problem.m, i, unit_m), _share(problem.n, cores // i, unit_n)))
        for i in range(1, cores + 1)
    ]
    height, width = min(shares, key=sum)
    base = task.base((height, _share(width, ceil_div(width, 256), task.units[1])))
    return {"base": base, "single": (height, round_up(width, base[1]))}


def _b_resident(task: MatmulTask) -> Keys | None:
    """A small B is loaded once, and each core takes one long strip of A past it."""
    problem = task.problem
    m, n, k = problem.m, problem.n, problem.k
    is_tall = m > 16 * max(k, n) and (n in range(32, 257, 32) or n == 384)
    if k > 256 or not (is_tall or (n < 256 and m >= 512 * task.cores)):
        return None
    height = _share(m, max(task.cores // task.batch, 1), task.units[0])
    base = task.base((min(height, 128), _share(n, ceil_div(n, 256), task.units[1])))
    across, steps = ceil_div(n, base[1]), ceil_div(k, base[2])
    if (base[1] * across + 2 * base[0]) * base[2] * steps * problem.spec.a.dtype.bits // 8 >= (
        problem.room(Space.L1)
    ):
        return None
    keys = {"base": base, "single": (height, n), "step_n": across, "step_kb": steps}
    return keys | {"step_ka": steps, "depth_a1": 2 * steps, "depth_b1": across * steps}


def _split_k(task: MatmulTask) -> Keys | None:
    """C has too few blocks for the cores, so each takes all of C over a slice of K."""
    problem, a, b = task.problem, task.problem.spec.a, task.problem.spec.b
    m, n, k = problem.m, problem.n, problem.k
    blocks, both_along_k = task.count((128, 128)), b.transposed and not a.transposed
    if not task.scratch or task.batch > 1 or not a.dtype.is_float():
        return None
    if not (
        (k >= 384 * task.cores and 2 * blocks < task.cores and not both_along_k)
        or (a.dtype is FLOAT32 and max(m, n) <= 64 and k >= 6144)
        or (a.transposed and not b.transposed and max(m, n) <= 256 and 1000 <= k <= 4608)
        or (k >= _VERY_LONG_K and task.count((128, 256)) < task.cores)
    ):
        return None
    slices = min(task.cores, ceil_div(k * a.dtype.size_bytes, _K_SLICE_BYTES))
    return {"base": task.base(task.clipped((128, 128))), "single": (m, n), "split_k": slices}


def _rewritten(task: MatmulTask) -> str:
    """The operands that the vector cores rewrite as NZ first."""
    problem, a, b = task.problem, task.problem.spec.a, task.problem.spec.b
    m, n, k = problem.m, problem.n, problem.k
    can_rewrite = support.has(problem.soc, "library matmuls that rewrite an operand as NZ")
    if not task.scratch or not can_rewrite or a.dtype.bits < 16:
        return ""

    def loads_slowly(row: int, transposed: bool) -> bool:
        size = row * a.dtype.size_bytes
        is_whole = size % _ROW_BYTES == 0 or size == 384 or (size < _ROW_BYTES and size % 32 == 0)
        return row > LONGEST_ROW or not (
            is_whole or row == 1 or (a.dtype is FLOAT32 and not transposed)
        )

    collides = a.dtype.bits == 16 and not b.transposed and n % 16384 == 0 and m > 4096 and k >= 6656
    slow_a = loads_slowly(m if a.transposed else k, a.transposed)
    slow_b = loads_slowly(k if b.transposed else n, b.transposed) or collides
    return "a" * (slow_a and not a.is_nz) + "b" * (slow_b and not b.is_nz)


def _even_shares(task: MatmulTask) -> Keys:
    """First generation: one share for each core, if possible all of the same number of fractals.

    This tiler knows no tails, so a block divides its share, however thin that makes it. Nothing
    stays in L1 from one block to the next, and L0C holds two.
    """
    problem, cores = task.problem, max(task.cores // task.batch, 1)
    m, n = round_up(problem.m, FRACTAL_ROWS), round_up(problem.n, FRACTAL_ROWS)
    shares = [
        (_share(m, i, FRACTAL_ROWS), _share(n, j, FRACTAL_ROWS))
        for i in range(1, cores + 1)
        for j in range(1, cores // i + 1)
    ]
    most = max(map(task.count, shares))
    even = [x for x in shares if not (m % x[0] or n % x[1]) and 2 * task.count(x) > most]
    single = min(even or shares, key=lambda share: (-task.count(share), sum(share)))
    half = replace(problem, budgets=((Space.L0C, problem.room(Space.L0C) // 2),))
    if not even:
        return {"base": any_base(half, single), "single": single}
    most_sums = half.room(Space.L0C) // _SUM_BYTES
    parts = product(_even_parts(single[0]), _even_parts(single[1]))
    blocks = [x for x in parts if x[0] * x[1] <= most_sums]
    block = min(blocks, key=lambda x: 1 / x[0] + 1 / x[1], default=single)
    return {"base": task.base(block), "single": single}


def _even_parts(size: int) -> list[int]:
    longest = min(size, _LONGEST_SIDE)
    return [x for x in range(FRACTAL_ROWS, longest + 1, FRACTAL_ROWS) if size % x == 0]


def _share(size: int, parts: int, unit: int) -> int:
    return round_up(ceil_div(size, parts), unit)
