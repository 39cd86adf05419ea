"""Reads msprof's tables of launches: op_summary_*.csv and kernel_details.csv."""

import statistics
from array import array
from collections import defaultdict
from collections.abc import Iterable, MutableSequence, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from ascendsim.errors import InputError
from ascendsim.tools.compare.calls import Arguments, call_of, is_known, tensors
from ascendsim.tools.compare.results import SkippedLaunches
from ascendsim.tools.tables import Row, column_key, read_in_parts

# Each pipe's name in msprof. Files of coupled chips have aic_ before all of them, or nothing.
PIPES = {
    "M": "mac",
    "V": "vec",
    "MTE1": "mte1",
    "MTE2": "mte2",
    "MTE3": "mte3",
    "FIX": "fixpipe",
    "S": "scalar",
}
_TENSORS = [
    [f"{side} {part}" for part in ("Shapes", "Data Types", "Formats")]
    for side in ("Input", "Output")
]
_COLUMNS: dict[str, tuple[str, ...]] = {
    "OP Type": ("Type",),
    "Task Type": ("Accelerator Core",),
    "Task Duration(us)": ("Duration(us)",),
    "Block Dim": ("Block Num",),
    "Task Start Time(us)": ("Start Time(us)",),
    "Task ID": (),
    "HF32 Eligible": (),
    "aicore_time(us)": (),
    "aic_total_cycles": ("total_cycles",),
    "aiv_time(us)": (),
    "aiv_total_cycles": (),
    "cube_utilization(%)": (),
    **{name: () for side in _TENSORS for name in side},
    **{f"{core}{x}_time(us)": () for core in ("aic_", "aiv_", "") for x in PIPES.values()},
}
_REQUIRED = ("OP Type", "Task Duration(us)")
_IDENTITY = ("Task Start Time(us)", "Task ID", "OP Type", "Task Duration(us)")
_FILES = ("op_summary*.csv", "kernel_details*.csv")
_SHORTEST_CLOCKED_US = 2  # times have three decimals or fewer
_times = partial(array, "d")


@dataclass
class Launches:
    """The launches of one operator with the same arguments."""

    type: str
    arguments: Arguments
    first: Row
    durations_us: MutableSequence[float] = field(default_factory=_times)
    pipes_us: defaultdict[str, MutableSequence[float]] = field(
        default_factory=lambda: defaultdict(_times)
    )


@dataclass
class Recording:
    """`clock_mhz` and `cube_cores` are those of the measured chip, where counters reveal them."""

    files: list[Path]
    groups: list[Launches]
    skipped: list[SkippedLaunches]
    clock_mhz: float | None
    cube_cores: int | None
    repeated: int  # rows that were left out, since an earlier file has the same launch


def read_recording(paths: Sequence[Path]) -> Recording:
    files = list({x.resolve(): x for path in paths for x in _files_under(path)}.values())
    groups: dict[tuple[tuple[str, object], ...], Launches] = {}
    skipped: list[SkippedLaunches] = []
    clocks, cores = array("d"), array("d")
    first_files: dict[int, Path] = {}  # by the hash of a launch, which takes far less room
    repeated = 0
    for table in (x for file in files for x in read_in_parts(file, _COLUMNS, _REQUIRED)):
        if "Input Shapes" not in table.columns:
            raise InputError(
                f"{table.path} has no column 'Input Shapes'. compare needs the op_summary or "
                "kernel_details of a run that was profiled at level 1, with shapes"
            )
        for row in table.rows:
            # Each export of a run adds a file, with all its launches once more.
            launch = tuple(map(row.text, _IDENTITY)) if len(files) > 1 else ("",)
            if launch[0] and first_files.setdefault(hash(launch), table.path) != table.path:
                repeated += 1
                continue
            kernel_type, duration = row.text("OP Type") or "(no type)", 0.0
            try:
                duration = _duration(row)
                if clock := _clock_mhz(row):
                    clocks.append(clock)
                    cores.extend(_cube_cores(row, clock, duration))
                arguments = _arguments(row, kernel_type)
                pipes = _pipes_us(row, on_cube="m" in arguments)
            except InputError as error:
                skipped.append(SkippedLaunches(kernel_type, str(error), 1, duration, row.place))
                continue
            if (key := tuple(arguments.items())) not in groups:
                groups[key] = Launches(kernel_type, arguments, row)
            groups[key].durations_us.append(duration)
            for pipe, time_us in pipes.items():
                groups[key].pipes_us[pipe].append(time_us)
        skipped = pooled(skipped)
    clock_mhz = round(statistics.median(clocks), -1) if clocks else None
    cube_cores = round(statistics.median(cores)) if cores else None
    return Recording(files, list(groups.values()), skipped, clock_mhz, cube_cores, repeated)


def pooled(skipped: Iterable[SkippedLaunches]) -> list[SkippedLaunches]:
    """One entry for each type and reason, the longest first."""
    alike = defaultdict(list)
    for each in skipped:
        alike[each.type, each.reason].append(each)
    entries = [
        SkippedLaunches(
            *key,
            sum(each.launches for each in group),
            round(sum(each.measured_total_us for each in group), 4),
            group[0].first,
        )
        for key, group in alike.items()
    ]
    return sorted(entries, key=lambda each: -each.measured_total_us)


def _files_under(path: Path) -> list[Path]:
    """A profiler's folder may hold the same launches in both forms, so only one form is taken."""
    if not path.is_dir():
        return [path]
    for pattern in _FILES:
        if files := sorted(path.rglob(pattern)):
            return files
    raise InputError(f"there is no {' or '.join(_FILES)} under {path}")


def _duration(row: Row) -> float:
    row.check()
    duration = row.number("Task Duration(us)")
    if duration is None or duration <= 0:
        raise InputError("no duration was recorded")
    return duration


def _arguments(row: Row, kernel_type: str) -> Arguments:
    unit = column_key(row.text("Task Type"))
    if not is_known(kernel_type):
        raise InputError("not in the library")
    if unit and not unit.startswith(("aicore", "aiv", "mix")):
        raise InputError(f"ran on {row.text('Task Type')}")
    arguments = dict(_call(kernel_type, *(tuple(map(row.text, side)) for side in _TENSORS)))
    if "m" in arguments and arguments["dtype"] == "float32" and row.flag("HF32 Eligible"):
        arguments["dtype"] = "hfloat32"
    return arguments | {"block_dim": row.integer("Block Dim") or None}


@lru_cache(maxsize=4096)  # a network repeats few calls many times
def _call(kernel_type: str, inputs: tuple[str, ...], outputs: tuple[str, ...]) -> Arguments:
    results = tensors(*outputs)
    arguments = call_of(kernel_type, tensors(*inputs), results)
    if not inputs[0] and results[0].size > 1:
        raise InputError("no shapes were recorded")
    return arguments


def _pipes_us(row: Row, on_cube: bool) -> dict[str, float]:
    """The operator, not the row's Task Type, says whose pipes count: old files mislabel it."""
    times, is_coupled = {}, "aic_vec_time(us)" in row.table.columns
    for pipe, name in PIPES.items():
        core = "aic_" if is_coupled or (on_cube and pipe not in ("V", "MTE3")) else "aiv_"
        if time_us := _counter(row, f"{core}{name}_time(us)") or _counter(row, f"{name}_time(us)"):
            times[pipe] = time_us
    return times


def _counter(row: Row, column: str) -> float:
    """Counters only add detail, so one that cannot be read does not cost the row its time."""
    try:
        return row.number(column) or 0
    except InputError:
        return 0


def _clock_mhz(row: Row) -> float | None:
    """Cycles are summed over the blocks, and the time is the mean of one."""
    cube, blocks = _counter(row, "aic_total_cycles"), _counter(row, "Block Dim")
    cycles = cube or _counter(row, "aiv_total_cycles")
    time_us = _counter(row, "aicore_time(us)" if cube else "aiv_time(us)")
    return (
        cycles / blocks / time_us if cycles and blocks and time_us > _SHORTEST_CLOCKED_US else None
    )


def _cube_cores(row: Row, clock_mhz: float, duration_us: float) -> list[float]:
    """cube_utilization is the share of all cube cores' cycles that the launch occupied."""
    share, cycles = _counter(row, "cube_utilization(%)") / 100, _counter(row, "aic_total_cycles")
    return [cycles / share / clock_mhz / duration_us] if share > 0.02 and cycles else []
