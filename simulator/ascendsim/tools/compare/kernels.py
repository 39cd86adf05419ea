"""Sets the launches of a report beside what `msprof op` measured of the same kernels."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence

from ascendsim.errors import InputError
from ascendsim.report.summary import Summary
from ascendsim.tools.compare.msprof import PIPES
from ascendsim.tools.compare.msprof_op import CORE, SIDES, MeasuredLaunch
from ascendsim.tools.compare.results import ComparedKernel, KernelComparison, PipeTimes
from ascendsim.tools.tables import column_key

_OWN_PIPE = {"cube": "M", "vector": "V"}


def compare_kernels(
    measured: Sequence[MeasuredLaunch], report: Sequence[Summary]
) -> KernelComparison:
    """Launches of a kernel are paired in order. A single simulated one stands for them all."""
    ours: defaultdict[str, dict[str, list[Summary]]] = defaultdict(lambda: defaultdict(list))
    for launch in report:
        ours[launch.kernel][launch.soc].append(launch)
    if not ours:
        raise InputError("the report has no launch")
    names = list(dict.fromkeys(launch.kernel for launch in measured))
    is_only_pair = len(names) == len(ours) == 1
    partners = {name: next(iter(ours)) if is_only_pair else _partner(name, ours) for name in names}
    if not any(partners.values()):
        raise InputError(
            f"no kernel is on both sides: the report has {', '.join(ours)}, and the profile has "
            f"{', '.join(names)}. Name the folder of one kernel, and a report with only that kernel"
        )
    notes = [f"{name} is not in the report." for name, kernel in partners.items() if not kernel]
    kernels = []
    for kernel, by_chip in ours.items():
        turns = defaultdict(list)
        for each in sorted(measured, key=lambda launch: launch.turn):
            if partners[each.kernel] == kernel:
                turns[each.turn].append(each)
        if not turns:
            notes.append(f"{kernel} was not measured.")
            continue
        for launches in by_chip.values():
            groups = list(turns.values())
            if len(launches) == 1:
                groups = [[each for group in groups for each in group]]
            elif len(launches) != len(groups):
                notes.append(
                    f"{kernel} has {len(launches)} launches in the report and {len(groups)} in the "
                    "profile. They are paired in order, from the first."
                )
            for launch, group in zip(launches, groups, strict=False):
                if launch.completed and launch.time_us:
                    kernels.append(_compare(launch, launch.time_us, group))
                else:
                    why = "its chip has no known clock" if launch.completed else "it failed"
                    notes.append(f"A launch of {kernel} has no simulated time, since {why}.")
    return KernelComparison(kernels, list(dict.fromkeys(notes)))


def _partner(measured: str, kernels: Collection[str]) -> str | None:
    """The profiler mangles a name, or adds a hash, a tiling key or `_mix_aic` to it."""
    within = (x for x in kernels if column_key(x.partition("<")[0]) in column_key(measured))
    return max(within, key=len, default=None)


def _compare(launch: Summary, time_us: float, measured: Sequence[MeasuredLaunch]) -> ComparedKernel:
    first, clock_mhz = measured[0], launch.cycles / time_us
    sides = {kind: _pipes(launch, clock_mhz, kind, measured) for kind in SIDES}
    notes = []
    if not _partner(first.kernel, [launch.kernel]):
        notes.append(
            f"The profile calls the kernel {first.kernel}. It is taken to be the same one."
        )
    if blocks := sorted({x.blocks for x in measured if x.blocks and x.blocks != launch.blocks}):
        theirs = " or ".join(map(str, blocks))
        notes.append(f"The device ran {theirs} blocks, and the simulation {launch.blocks}.")
    if first.clock_mhz and not math.isclose(first.clock_mhz, clock_mhz, rel_tol=0.01):
        notes.append(
            f"The device ran at {first.clock_mhz:g} MHz, and {launch.soc} runs at "
            f"{clock_mhz:.0f} MHz. Simulate the measured chip with --soc."
        )
    if not first.times_us:
        notes.append("The profile has no PipeUtilization.csv, so only the task time is compared.")
    duration = round(statistics.median(each.duration_us for each in measured), 4)
    heading = launch.kernel, first.kernel, launch.soc, len(measured), duration, time_us
    return ComparedKernel(*heading, sides["cube"], sides["vector"], notes + launch.notes)


def _pipes(
    launch: Summary, clock_mhz: float, kind: str, measured: Sequence[MeasuredLaunch]
) -> dict[str, PipeTimes]:
    """Those that were measured, and that work on either side."""
    cores, times = [core for core in launch.cores if _OWN_PIPE[kind] in core.pipes], {}
    for pipe in (CORE, *PIPES):
        theirs = [x.times_us[kind, pipe] for x in measured if (kind, pipe) in x.times_us]
        if pipe == CORE:
            cycles = sum(core.end_cycle - core.start_cycle for core in cores)
        else:
            cycles = sum(core.pipes[pipe].active_cycles for core in cores if pipe in core.pipes)
        if theirs and (cycles or any(theirs)):
            ours = cycles / max(len(cores), 1) / clock_mhz
            times[pipe] = PipeTimes(round(statistics.median(theirs), 4), round(ours, 4))
    return times
