"""An operator that takes several launches, summed up as one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ascendsim.report.accounting import sum_pipes
from ascendsim.report.model import Launch


@dataclass(frozen=True, repr=False)
class Series(Launch):
    """Times and stalls are the sums over `parts`. Cores, lines and memory are only in the parts."""

    parts: list[Launch] = field(default_factory=list)


def in_series(name: str, parts: Sequence[Launch]) -> Series:
    longest = max(parts, key=lambda part: part.cycles)
    cycles = sum(part.cycles for part in parts)
    pipes = {pipe: sum_pipes(part.pipes[pipe] for part in parts) for pipe in longest.pipes}
    return Series(
        kernel=name,
        soc=longest.soc,
        blocks=longest.blocks,
        completed=True,
        cycles=cycles,
        time_us=longest.time_us and round(sum(part.time_us or 0 for part in parts), 6),
        launch_cycles=sum(part.launch_cycles for part in parts),
        library_startup_cycles=sum(part.library_startup_cycles for part in parts),
        bound_by=longest.bound_by,
        verdict=f"In {longest.kernel}, the longest kernel: {longest.verdict}",
        pipes=pipes,
        stalls=sum_pipes(pipes.values())["stalls"],
        cube_peak_share=sum(part.cube_peak_share * part.cycles for part in parts) / cycles,
        hbm_peak_share=sum(part.hbm_peak_share * part.cycles for part in parts) / cycles,
        findings=[finding for part in parts for finding in part.findings],
        notes=longest.notes,
        parts=list(parts),
    )
