"""Reads the folder that `msprof op` writes: the task time and the pipes of each launch."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ascendsim.errors import InputError
from ascendsim.tools.compare.msprof import PIPES
from ascendsim.tools.tables import Row, read_table

CORE = "core"
SIDES = {"cube": "aic", "vector": "aiv"}
_BASIC, _PIPES = "OpBasicInfo", "PipeUtilization"
_DURATION, _ANY_TIME = "Task Duration(us)", "aic_time(us) or aiv_time(us)"
_BASIC_COLUMNS: dict[str, tuple[str, ...]] = {
    "Op Name": (),
    _DURATION: (),
    "Block Dim": ("Block Num",),
    "Current Freq": (),
}
_PIPE_COLUMNS: dict[str, tuple[str, ...]] = {
    **{f"{side}_time(us)": () for side in SIDES.values()},
    **{
        f"{side}_{unit}_{figure}": (f"{side}_{unit.replace('mac', 'cube')}_{figure}",)
        for side in SIDES.values()
        for unit in PIPES.values()
        for figure in ("time(us)", "ratio")
    },
    _ANY_TIME: ("aic_time(us)", "aiv_time(us)"),
}


class MeasuredLaunch(NamedTuple):
    """`times_us` has the mean over the cores, by kind of core and by pipe or `CORE`. `turn` is the
    number that the profiler gave this launch of its kernel."""

    kernel: str
    turn: int
    duration_us: float
    blocks: int | None
    clock_mhz: float | None
    times_us: dict[tuple[str, str], float]
    files: tuple[Path, ...]


def read_launches(paths: Sequence[Path]) -> list[MeasuredLaunch]:
    """A path is a folder at any height above the tables, or one of the tables."""
    files = {x.resolve(): x for path in paths for x in _basic_files(path)}
    return [launch for file in files.values() for launch in _launches(file)]


def _basic_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"cannot read {path}: No such file or directory")
    if not path.is_dir():
        return [path if _BASIC in path.name else _beside(path, _BASIC) or path]
    if files := sorted(path.rglob(f"{_BASIC}*.csv")):
        return files
    if any(path.rglob("*_instr_exe*.csv")):
        raise InputError(f"{path} is from `msprof op simulator`; compare needs a device's times")
    raise InputError(
        f"there is no {_BASIC}.csv under {path}. A report is compared with the folder that "
        "`msprof op` writes; the profile of a whole network needs no report"
    )


def _beside(file: Path, table: str) -> Path | None:
    """The table of the same launch, which has the same time stamp in its name, if any."""
    stamp = file.stem.partition("_")[2]
    others = sorted(file.parent.glob(f"{table}*.csv"))
    return min(others, key=lambda other: other.stem.partition("_")[2] != stamp, default=None)


def _launches(file: Path) -> Iterator[MeasuredLaunch]:
    rows = read_table(file, _BASIC_COLUMNS, ["Op Name", _DURATION]).rows
    pipes = _beside(file, _PIPES) if len(rows) == 1 else None
    times, files = _mean_times(pipes) if pipes else {}, (file, pipes or file)
    first = int(file.parent.name) if file.parent.name.isdecimal() else 0
    for turn, row in enumerate(rows, first):
        duration = _number(row, _DURATION)
        if not duration:
            raise InputError(f"{row.place}: no duration was recorded")
        blocks, clock = _number(row, "Block Dim"), _number(row, "Current Freq")
        name = row.text("Op Name") or "(no name)"
        yield MeasuredLaunch(name, turn, duration, int(blocks or 0) or None, clock, times, files)


def _mean_times(file: Path) -> dict[tuple[str, str], float]:
    """A core that did not run has no times, or zeros."""
    found = defaultdict(list)
    for row in read_table(file, _PIPE_COLUMNS, [_ANY_TIME]).rows:
        for kind, side in SIDES.items():
            times = _core_times(row, side)
            for pipe, time_us in times.items() if any(times.values()) else ():
                found[kind, pipe].append(time_us)
    return {key: statistics.fmean(times) for key, times in found.items()}


def _core_times(row: Row, side: str) -> dict[str, float]:
    """Where a pipe has no time, its ratio gives it."""
    whole = _number(row, f"{side}_time(us)")
    times = {CORE: whole}
    for pipe, unit in PIPES.items():
        times[pipe], column = _number(row, f"{side}_{unit}_time(us)"), f"{side}_{unit}_ratio"
        if times[pipe] is None and whole and (ratio := _number(row, column)) is not None:
            times[pipe] = whole * ratio / (100 if "%" in row.text(column) else 1)
    return {pipe: time_us for pipe, time_us in times.items() if time_us is not None}


def _number(row: Row, column: str) -> float | None:
    try:
        row.check()
        value = row.number(column)
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from None
    if value is not None and value < 0:
        raise InputError(f"{row.place}: {column} cannot be negative, as {value:g} is")
    return value
