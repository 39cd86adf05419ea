"""The least that one work item of a matmul holds each unit of its core.

A unit is anything that does one thing at a time: a pipe, or a buffer on its way round from being
filled to being read. Each cost is the model's own at its kindest: L2 hits, rows start on sectors,
and no other core is in the way.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ascendsim.api.tiling.spec import l0_bytes
from ascendsim.isa.cube import accumulator
from ascendsim.isa.layouts import nz_window
from ascendsim.isa.move import Copy, Nd2Nz
from ascendsim.isa.operands import FRACTAL_ROWS, Pointer, Region, Space, c0
from ascendsim.numerics.dtypes import UINT8, DataType
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.operators.matmul.plan import MatmulPlan
from ascendsim.soc import Soc
from ascendsim.timing.transfers import transfer_of


class Cost(NamedTuple):
    """Of copies to or from GM: their cycles on the port, and their bytes in whole sectors."""

    cycles: float = 0
    size_bytes: float = 0


class Stored(NamedTuple):
    """A matrix in GM. `pitch` is the row length if it is ND, and the row count if it is NZ."""

    dtype: DataType
    is_nz: bool
    pitch: int


class Side(NamedTuple):
    """How an operand gets into L1. *Outer* is M for A and N for B; K is counted in steps."""

    stored: Stored
    k_major: bool
    base_outer: int
    tile_outer: int  # blocks in one copy
    tile_steps: int
    kept_steps: int  # of a block's K, which stay in L1 while the other operand goes by
    group: int  # blocks that are visited together
    buffers: int


class Item(NamedTuple):
    """`units` gives, for each unit, the cycles before its first use, in use, and after its last."""

    units: dict[str, tuple[float, float, float]]
    read_bytes: float
    written_bytes: float
    after_last_read: float


def cuts(size: int, step: int) -> list[tuple[int, int]]:
    """The pieces that `step` cuts `size` into, as (length, count). The last is the shortest."""
    whole, rest = divmod(size, step)
    return [(length, count) for length, count in ((step, whole), (rest, 1)) if length and count]


class Prices:
    """Of single instructions on one chip."""

    def __init__(self, soc: Soc, dtype: DataType, is_hf32: bool):
        assert soc.cube is not None
        self.soc, self.cube, self.dtype = soc, soc.cube, dtype
        self._rate = soc.cube.macs_per_cycle["hf32" if is_hf32 else dtype.name]
        self.has_fixpipe = "l0c_gm" in soc.paths
        self.copy = lru_cache(None)(self._copy)
        self.step = lru_cache(None)(self._step)

    def _step(self, m: int, n: int, k: int) -> tuple[int, float]:
        """The cycles of one K step on the Cube, and of its two loads into L0."""
        macs = round_up(m, FRACTAL_ROWS) * round_up(n, FRACTAL_ROWS) * round_up(k, c0(self.dtype))
        loads = 0.0
        for outer, name in ((m, "l1_l0a"), (n, "l1_l0b")):
            path = self.soc.paths[name]
            size = l0_bytes(outer, k, self.dtype)
            loads += max(path.setup_cycles + size / path.bytes_per_cycle, path.min_cycles)
        return ceil_div(macs, self._rate) + self.cube.issue_cycles, loads

    def _copy(self, stored: Stored, rows: int, columns: int, is_store: bool = False) -> Cost:
        dtype, is_nz, pitch = stored
        if is_store and (is_nz or not self.has_fixpipe):  # it may go in pieces of any shape
            size = rows * columns * dtype.bits // 8
            path = self.soc.paths["l0c_gm" if self.has_fixpipe else "ub_gm"]
            return Cost(size / path.bytes_per_cycle, size)
        gm, l1 = Pointer(Space.GM, 0, dtype, 0), Pointer(Space.L1, 0, UINT8, 0)
        region = gm.matrix(rows, columns, pitch)
        if is_store:
            source = Region(Pointer(Space.L0C, 0, accumulator(self.dtype), 0), 0)
            transfer = transfer_of(Copy(region, source), self.soc)
        elif is_nz:
            region = nz_window(gm, round_up(rows, FRACTAL_ROWS), columns, pitch)
            transfer = transfer_of(Copy(Region(l1, region.size_bytes), region), self.soc)
        else:
            transfer = transfer_of(Nd2Nz.of(l1, region, rows), self.soc)
        sector, path = self.soc.l2.sector_bytes, transfer.path
        size = round_up(region.end, sector)
        if region.rows > 1 and region.pitch_bytes - region.row_bytes >= sector:
            size = region.rows * round_up(region.row_bytes, sector)
        return Cost(transfer.fixed_cycles + size / path.bytes_per_cycle, size)

    def tile(self, side: Side, outer: int, k: int) -> Cost:
        return self.copy(side.stored, *((outer, k) if side.k_major else (k, outer)))


def sides(plan: MatmulPlan, soc: Soc, k: int) -> Iterator[Side]:
    """A and B, for an item of depth `k`."""
    spec, t = plan.spec, plan.tiling
    steps = ceil_div(k, t.base_k)
    for name, operand, k_major, whole, base, group, step_k, depth in (
        ("a", spec.a, not spec.a.transposed, t.m, t.base_m, t.step_m, t.step_k_a, t.depth_a1),
        ("b", spec.b, spec.b.transposed, t.n, t.base_n, t.step_n, t.step_k_b, t.depth_b1),
    ):
        is_nz = operand.is_nz or name in plan.to_nz
        pitch = t.k_a if k_major != is_nz else whole
        stored = Stored(operand.dtype, is_nz, round_up(pitch, FRACTAL_ROWS) if is_nz else pitch)
        buffers = depth // (group * step_k)
        if soc.matmul is None:
            is_held = name == "ba"[t.iterate_order] and step_k >= steps
            tile = steps if is_held else min(t.step_k_a, t.step_k_b)
            yield Side(stored, k_major, base, 1, tile, steps * is_held, 1, buffers)
        elif spec.template == "mdl":
            kept = steps * (step_k >= steps)
            yield Side(stored, k_major, base, group, step_k, kept, group, buffers)
        else:
            kept = steps if depth >= steps * group else min(max(depth - 2, 0), steps)
            yield Side(stored, k_major, base, 1, 1, kept, group, min(depth, 2))


def item_bound(plan: MatmulPlan, prices: Prices, m: int, n: int, k: int) -> Item:
    soc, spec, t = prices.soc, plan.spec, plan.tiling
    a, b = sides(plan, soc, k)
    result = Stored(
        accumulator(spec.a.dtype) if plan.slices > 1 else spec.c.dtype, spec.c.is_nz, t.n
    )
    flag, fetch_latency = soc.sync.flag_cycles, soc.paths["gm_l1"].latency_cycles
    load_latency = min(soc.paths[name].latency_cycles for name in ("l1_l0a", "l1_l0b"))
    store_latency = soc.paths["l0c_gm" if prices.has_fixpipe else "ub_gm"].latency_cycles
    halves = (max if soc.matmul is None else min)(t.db_l0a, t.db_l0b)
    unit_flag = spec.unit_flag and prices.has_fixpipe
    steps, k_cuts = ceil_div(k, t.base_k), cuts(k, t.base_k)

    # Sums over the base blocks. `last` and `store` end as those of the smallest.
    cube = loads = stores = written = overlap = full_steps = blocks = 0.0
    for height, down in cuts(m, t.base_m):
        for width, across in cuts(n, t.base_n):
            count, store = down * across, prices.copy(result, height, width, True)
            for length, times in k_cuts:
                last, load = prices.step(height, width, length)
                cube += count * times * last
                loads += count * times * load
            full = prices.step(height, width, k_cuts[0][0])[0]
            blocks, full_steps = blocks + count, full_steps + count * full
            overlap += count * (full + last)
            stores, written = stores + count * store.cycles, written + count * store.size_bytes

    n_first = bool(t.iterate_order)
    fetch_a = _fetches(prices, a, b, m, n, k, t.base_k, is_outer=n_first)
    fetch_b = _fetches(prices, b, a, n, m, k, t.base_k, is_outer=not n_first)
    first_copies = sum(
        prices.tile(x, min(x.tile_outer * x.base_outer, size), min(x.tile_steps * t.base_k, k))[0]
        for x, size in ((a, m), (b, n))
    )
    head = first_copies + fetch_latency + flag
    # Under the unit flag the store may run beside the last Mmad.
    drain = store.cycles + store_latency
    tail = max(drain - last, prices.cube.latency_cycles) if unit_flag else drain
    last_tile = min((steps - 1) % x.tile_steps for x in (a, b))
    after_last_read = fetch_latency + load + load_latency + last_tile * full + last + tail

    scalar = blocks * steps * (3 * soc.scalar.issue_cycles + 4 * soc.scalar.flag_issue_cycles)
    if soc.matmul is not None:
        scalar += blocks * (steps * soc.matmul.step_cycles[spec.template] + soc.matmul.block_cycles)
    lead = soc.matmul.block_cycles if soc.matmul else 0  # before the first copy is issued
    head += lead
    turns = blocks * steps * (load_latency + prices.cube.latency_cycles + flag)
    units: dict[str, tuple[float, float, float]] = {
        "S": (0, scalar, 0),
        "MTE2": (lead, fetch_a.cycles + fetch_b.cycles, after_last_read),
        "MTE1": (head, loads, last + tail),
        "M": (head + load + load_latency, cube, tail),
        "store": (head, stores, store_latency),
        # A half of L0 is not loaded again until its Mmad is done.
        "L0": (head, (loads + cube + turns) / halves, 0),
    }
    if prices.has_fixpipe and (unit_flag or t.db_l0c == 1):
        units["L0C"] = (head, max(cube + stores - overlap * unit_flag, 0), 0)
    for name, side, fetch in (("A1", a, fetch_a), ("B1", b, fetch_b)):
        if side.buffers == 1 and not side.kept_steps:
            # A lone buffer is read until all but the Mmads that L0 has room for are done.
            tiles = ceil_div(steps, side.tile_steps)
            reading = max(loads, cube - tiles * halves * full_steps)
            units[name] = (lead, fetch.cycles + blocks * tiles * fetch_latency + reading, 0)
    return Item(units, fetch_a.size_bytes + fetch_b.size_bytes, written, after_last_read)


def _fetches(
    prices: Prices,
    side: Side,
    other: Side,
    size: int,
    other_size: int,
    k: int,
    base_k: int,
    is_outer: bool,
) -> Cost:
    """An operand is read once for each block of the other, but for what L1 keeps of it. That is
    read once if the outer loop runs over it, and else once for each group of the other."""
    width, others = side.tile_outer * side.base_outer, ceil_div(other_size, other.base_outer)
    kept = min(side.kept_steps * base_k, k)
    few = 1 if is_outer or size <= width else ceil_div(others, other.group)
    cycles = size_bytes = 0.0
    for depth, passes in ((kept, few), (k - kept, others)):
        for outer, count in cuts(size, width):
            for length, times in cuts(depth, side.tile_steps * base_k):
                each = prices.tile(side, outer, length)
                cycles += passes * count * times * each.cycles
                size_bytes += passes * count * times * each.size_bytes
    return Cost(cycles, size_bytes)
