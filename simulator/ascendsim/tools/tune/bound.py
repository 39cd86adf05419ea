"""A number of cycles that the simulation of a plan cannot beat.

The stages of the kernel are separated by barriers, so their bounds add up. The matmul's is the
greatest of three, each a sum of work that cannot overlap:

    a unit of some core     its work items, however they are dealt
    L2                      every byte that any core reads or writes; or the reads with their misses
    HBM                     every byte of the inputs that L2 does not hold at the launch

The bound only decides what is worth simulating. No time that is reported comes from it.
"""

from collections.abc import Sequence
from math import floor
from typing import NamedTuple

from ascendsim.isa.cube import accumulator
from ascendsim.numerics.integers import ceil_div, round_up
from ascendsim.operators.matmul.plan import MatmulPlan
from ascendsim.soc import Soc
from ascendsim.soc.schema import Path
from ascendsim.tools.tune.item_bound import Item, Prices, Side, cuts, item_bound, sides


class Setting(NamedTuple):
    """Of a launch: its blocks, the chip with this kernel's start-up cost, and which of A and B
    are in L2."""

    blocks: int
    soc: Soc
    in_l2: str


class Bound(NamedTuple):
    """Of two plans with the same `cycles`, the one with less `load` on its units goes first."""

    cycles: int
    load: float


def lower_bound(plan: MatmulPlan, prices: Prices, setting: Setting) -> Bound:
    soc, t = setting.soc, plan.tiling
    cores = min(setting.blocks, soc.cores.cube)
    sizes = {"a": t.m, "b": t.n}
    inputs = {
        x: plan.batch * size * t.k_a * plan.spec.a.dtype.bits / 8 for x, size in sizes.items()
    }
    cold = {name: size for name, size in inputs.items() if name not in setting.in_l2}

    begin = soc.launch.base_cycles + (soc.matmul.startup_cycles if soc.matmul else 0)
    starts: list[float] = [begin + (i + 1) * soc.launch.block_cycles for i in range(cores)]
    if plan.to_nz:
        size, missing = (sum(of.get(x, 0) for x in plan.to_nz) for of in (inputs, cold))
        barrier = _vector_stage(soc, starts, size, size, missing)
        starts = [barrier] * cores
        cold = {name: size for name, size in cold.items() if name not in plan.to_nz}

    items = [
        (item_bound(plan, prices, m, n, k), plan.batch * rows * columns * slices)
        for m, rows in cuts(t.m, t.single_core_m)
        for n, columns in cuts(t.n, t.single_core_n)
        for k, slices in cuts(t.k_a, t.single_core_k)
    ]
    fetched, port = sum(cold.values()), soc.paths["gm_l1"]
    slower = max(1 / (port.miss_bytes_per_cycle or port.bytes_per_cycle), 1 / port.bytes_per_cycle)
    misses = fetched * (slower - 1 / port.bytes_per_cycle)
    in_turn = setting.blocks <= soc.cores.cube
    names = set.intersection(*(set(item.units) for item, _ in items))
    ends = [_unit_end(x, items, starts, in_turn, misses * (x == "MTE2")) for x in sorted(names)]

    read = sum(count * x.read_bytes for x, count in items)
    written = sum(count * x.written_bytes for x, count in items)
    ends.append(starts[0] + _l2_cycles(port, read, written, fetched, soc))
    bus_bytes = sum(
        cold.get(name, 0) * _bus_share(side, plan, getattr(t, f"single_core_{axis}"), soc)
        for name, axis, side in zip("ab", "mn", sides(plan, soc, t.single_core_k), strict=True)
    )
    if bus_bytes:
        tail = min(item.after_last_read for item, _ in items)
        ends.append(starts[0] + bus_bytes / _hbm_rate(soc) + tail)
    if soc.l2.dirty_share and plan.slices == 1:  # what comes into L2 pushes earlier writes out
        arriving = fetched + plan.batch * t.m * t.n * plan.spec.c.dtype.size_bytes
        stale = soc.l2.size_mib * 2**20 - sum(inputs[name] for name in setting.in_l2)
        last_tile = max(soc.buffers.l1_kib, soc.buffers.l0c_kib) * 1024  # may yet be clean
        bus_bytes += max(min(arriving, stale) * soc.l2.dirty_share - last_tile, 0)
        ends.append(starts[0] + bus_bytes / _hbm_rate(soc))

    end = max(*ends, starts[-1])
    if plan.slices > 1:
        elements = plan.batch * t.m * t.n
        partials = plan.slices * elements * accumulator(plan.spec.a.dtype).size_bytes
        end = _vector_stage(
            soc, [end] * cores, partials, elements * plan.spec.c.dtype.size_bytes, 0
        )
    return Bound(floor(end), sum(ends) / len(ends))


def _unit_end(
    name: str,
    items: Sequence[tuple[Item, int]],
    starts: Sequence[float],
    in_turn: bool,
    more: float,
) -> float:
    """When the last core is done with one of its units. `more` is work that some core has to do.

    Some core has at least the mean. And of the j costliest items, some core has j / cores; if
    that is a core's full hand, so many have one that the last of them starts late.
    """
    head = min(item.units[name][0] for item, _ in items)
    tail = min(item.units[name][2] for item, _ in items)
    costs = sorted(((item.units[name][1], count) for item, count in items), reverse=True)
    everything, cores = sum(count for _, count in costs), len(starts)
    work = more + sum(cost * count for cost, count in costs)
    if in_turn:  # then the first cores, and only they, have work
        cores = min(cores, everything)
        end = (sum(starts[:cores]) + work) / cores
    else:
        end = starts[0] + work / cores
    seen = 0
    for cost, count in costs:
        seen += count
        hand = ceil_div(seen, cores)
        is_full = in_turn and hand == ceil_div(everything, cores)
        end = max(end, starts[(seen - 1) % cores if is_full else 0] + hand * cost)
    return head + end + tail


def _vector_stage(
    soc: Soc, starts: Sequence[float], read: float, written: float, cold: float
) -> float:
    """When the vector cores of these blocks can have streamed so many bytes, `cold` from HBM."""
    into, out_of = soc.paths["gm_ub"], soc.paths["ub_gm"]
    workers = len(starts) * soc.cores.vector // soc.cores.cube
    ports = max(read / into.bytes_per_cycle, written / out_of.bytes_per_cycle) / workers
    l2 = _l2_cycles(into, read, written, cold, soc)
    end = starts[0] + max(ports, l2, cold / _hbm_rate(soc))
    return max(end, starts[-1]) + (soc.sync.cross_core_cycles or 0)


def _hbm_rate(soc: Soc) -> float:
    return soc.hbm_peak_bytes_per_cycle * soc.hbm.efficiency


def _l2_cycles(path: Path, read: float, written: float, missed: float, soc: Soc) -> float:
    """Writes go on while the reads wait for HBM."""
    hit = path.l2_cost / soc.l2.bytes_per_cycle
    waits = missed * (path.hbm_cost / _hbm_rate(soc) - hit)
    return read * hit + max(waits, written / soc.l2.bytes_per_cycle)


def _bus_share(side: Side, plan: MatmulPlan, single: int, soc: Soc) -> float:
    """What a byte of an operand takes of HBM's bus, which loses some time to every row."""
    t, (dtype, is_nz, pitch), sector = plan.tiling, side.stored, soc.l2.sector_bytes
    cut = (side.tile_outer * side.base_outer, single)
    if side.k_major:
        cut = (side.tile_steps * t.base_k, t.single_core_k)
    if is_nz or min(cut) >= pitch:
        return 1
    is_aligned = not any(min(x, pitch) * dtype.bits % (8 * sector) for x in (*cut, pitch))
    longest_row = round_up(min(cut) * dtype.bits // 8, sector) + 2 * sector * (not is_aligned)
    pages_per_row = min(pitch * dtype.bits / 8 / soc.hbm.page_bytes, 1)
    return 1 + pages_per_row * soc.hbm.burst_bytes / longest_row
