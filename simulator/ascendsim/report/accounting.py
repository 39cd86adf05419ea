"""Turns the engine's times and the tallies into a `Launch`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Space, capacity_bytes
from ascendsim.report.bottleneck import judge
from ascendsim.report.chains import Chains
from ascendsim.report.model import (
    BufferReport,
    CoreReport,
    Launch,
    LevelReport,
    LineReport,
    PipeReport,
)
from ascendsim.report.traffic import Tally
from ascendsim.soc import Soc
from ascendsim.source import Location
from ascendsim.timing.memory import Traffic
from ascendsim.timing.steps import WHILE_ACTIVE, Cause, CoreTimes, PipeTimes


def account(
    launch: Launch,
    soc: Soc,
    times: Sequence[CoreTimes],
    traffic: Traffic,
    tally: Tally,
    high_water_bytes: Mapping[Space, int],
) -> Launch:
    """Fill in the times of a launch that ran to its end."""
    cycles = max(core.end_cycle for core in times)
    cores = [_core(core, cycles) for core in times]
    pipes = {
        pipe.name: sum_pipes(
            core["pipes"][pipe.name] for core in cores if pipe.name in core["pipes"]
        )
        for pipe in Pipe
    }
    hbm_bytes = traffic.hbm_read_bytes + traffic.hbm_write_bytes
    hits = traffic.l2_read_bytes - traffic.hbm_read_bytes
    launch = replace(
        launch,
        completed=True,
        cycles=cycles,
        time_us=round(cycles / soc.clock_mhz, 6) if soc.clock_mhz else None,
        launch_cycles=max(core.start_cycle for core in times) - launch.library_startup_cycles,
        pipes=pipes,
        stalls=sum_pipes(pipes.values())["stalls"],
        cores=cores,
        lines=_lines(times),
        memory=_levels(traffic, tally),
        path_bytes={
            path.upper().replace("_", "->"): size for path, size in sorted(tally.path_bytes.items())
        },
        l2_hit_rate=round(hits / traffic.l2_read_bytes, 6) if traffic.l2_read_bytes else None,
        buffers={
            space.name: BufferReport(used_bytes=used, capacity_bytes=capacity_bytes(space, soc))
            for space, used in high_water_bytes.items()
            if capacity_bytes(space, soc)
        },
        cube_peak_share=round(_cube_cycles_at_peak(tally, soc) / cycles, 6),
        hbm_peak_share=round(hbm_bytes / soc.hbm_peak_bytes_per_cycle / cycles, 6),
    )
    bound_by, verdict = judge(launch, soc, traffic)
    return replace(launch, bound_by=bound_by, verdict=verdict)


def _pipe(times: PipeTimes, cycles: int) -> PipeReport:
    stalls = {cause.value: sum(by_line.values()) for cause, by_line in times.stalls.items()}
    busy = times.active_cycles - sum(stalls[cause] for cause in WHILE_ACTIVE)
    stalled = sum(stalls.values())
    return PipeReport(
        busy_cycles=busy,
        stalled_cycles=stalled,
        idle_cycles=cycles - busy - stalled,
        total_cycles=cycles,
        active_cycles=times.active_cycles,
        stalls=stalls,
    )


def _core(core: CoreTimes, cycles: int) -> CoreReport:
    pipes = {pipe.name: _pipe(times, cycles) for pipe, times in sorted(core.pipes.items())}
    return CoreReport(
        name=core.name, start_cycle=core.start_cycle, end_cycle=core.end_cycle, pipes=pipes
    )


def sum_pipes(reports: Iterable[PipeReport]) -> PipeReport:
    parts = list(reports)
    return PipeReport(
        busy_cycles=sum(part["busy_cycles"] for part in parts),
        stalled_cycles=sum(part["stalled_cycles"] for part in parts),
        idle_cycles=sum(part["idle_cycles"] for part in parts),
        total_cycles=sum(part["total_cycles"] for part in parts),
        active_cycles=sum(part["active_cycles"] for part in parts),
        stalls={cause.value: sum(part["stalls"][cause] for part in parts) for cause in Cause},
    )


def cores_by_kind(launch: Launch) -> dict[str, list[CoreReport]]:
    kinds: dict[str, list[CoreReport]] = {}
    for core in launch.cores:
        kinds.setdefault(core["name"].rstrip("0123456789"), []).append(core)
    return kinds


def used_pipes(launch: Launch) -> dict[str, PipeReport]:
    """By label. In a mixed launch, one kind of core must not dilute the figures of the other."""
    pipes, kinds = launch.pipes, cores_by_kind(launch)
    if len(kinds) > 1:
        pipes = {
            f"{name} {kind}": sum_pipes(core["pipes"][name] for core in cores)
            for kind, cores in kinds.items()
            for name in launch.pipes
            if all(name in core["pipes"] for core in cores)
        }
    return {label: x for label, x in pipes.items() if x["busy_cycles"] or x["stalled_cycles"]}


def _lines(times: Sequence[CoreTimes]) -> list[LineReport]:
    lines: defaultdict[tuple[Location, Pipe], Counter[str]] = defaultdict(Counter)
    chains = Chains()
    for core in times:
        for pipe, pipe_times in core.pipes.items():
            for cause, by_line in pipe_times.stalls.items():
                for site, cycles in by_line.items():
                    if cycles:
                        lines[site, pipe][cause.value] += cycles
                        chains.add(site, pipe, cycles)
    return [
        LineReport(**chains.heaviest(site, pipe), pipe=pipe.name, stalls=dict(sorted(lost.items())))
        for (site, pipe), lost in sorted(lines.items())
    ]


def _levels(traffic: Traffic, tally: Tally) -> dict[str, LevelReport]:
    levels = {
        "HBM": LevelReport(read_bytes=traffic.hbm_read_bytes, write_bytes=traffic.hbm_write_bytes),
        "L2": LevelReport(read_bytes=traffic.l2_read_bytes, write_bytes=traffic.l2_write_bytes),
    }
    for space in Space:
        read, written = tally.read_bytes[space], tally.write_bytes[space]
        if read or written:
            levels[space.name] = LevelReport(read_bytes=read, write_bytes=written)
    return levels


def _cube_cycles_at_peak(tally: Tally, soc: Soc) -> float:
    if soc.cube is None or not tally.macs:
        return 0.0
    rates = soc.cube.macs_per_cycle
    return sum(macs / rates[dtype] for dtype, macs in tally.macs.items()) / soc.cores.cube
