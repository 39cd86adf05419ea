"""Reads msprof's tables of launches: op_summary_*.csv and kernel_details.csv."""

import statistics
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ascendsim.errors import InputError
from ascendsim.soc import Soc
from ascendsim.tools.compare.calls import call_of, is_known
from ascendsim.tools.compare.residency import Footprint, Residency, footprints
from ascendsim.tools.compare.results import SkippedLaunches
from ascendsim.tools.compare.tensors import Arguments, Attributes, tensors
from ascendsim.tools.tables import Row, Table, column_key, read_in_parts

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
    f"{side} {part}" for side in ("Input", "Output") for part in ("Shapes", "Data Types", "Formats")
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
    **dict.fromkeys(_TENSORS, ()),
    **{f"{core}{x}_time(us)": () for core in ("aic_", "aiv_", "") for x in PIPES.values()},
}
_REQUIRED = ("OP Type", "Task Duration(us)")
_IDENTITY = ("Task Start Time(us)", "Task ID", "OP Type", "Task Duration(us)")
_FILES = ("op_summary*.csv", "kernel_details*.csv")
_CLOCKED_ROWS = 5000  # are enough to tell the chip
_SKIPS_UNPOOLED = 10_000
_SHORTEST_CLOCKED_US = 2  # times have three decimals or fewer


def _times() -> MutableSequence[float]:
    return array("d")


@dataclass
class Launches:
    """The launches of one operator with the same arguments, and the same inputs in L2."""

    type: str
    arguments: Arguments
    first: Row
    assumed: tuple[str, ...] = ()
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


class _Call(NamedTuple):
    """What all launches of one type on the same tensors share. It has arguments or a refusal."""

    inputs: tuple[Footprint, ...] = ()
    outputs: tuple[Footprint, ...] = ()
    arguments: tuple[tuple[str, object], ...] = ()
    operands: tuple[Footprint, ...] = ()
    assumed: tuple[str, ...] = ()
    refusal: str = ""


def read_recording(
    paths: Sequence[Path], soc: Soc, attributes: Attributes, follows_l2: bool = True
) -> Recording:
    """`soc` is the chip to simulate, whose L2 decides what a launch finds there."""
    files = list({x.resolve(): x for path in paths for x in _files_under(path)}.values())
    reader = _Reader(attributes, follows_l2)
    first_files: dict[int, Path] = {}  # by the hash of a launch, which takes far less room
    repeated = 0
    for file in files:
        l2 = Residency(soc)
        for row in _rows(file):
            # Each export of a run adds a file, with all its launches once more.
            launch = tuple(map(row.text, _IDENTITY)) if len(files) > 1 else ("",)
            if launch[0] and first_files.setdefault(hash(launch), file) != file:
                repeated += 1
            else:
                reader.add(row, l2)
    clock_mhz = round(statistics.median(reader.clocks), -1) if reader.clocks else None
    cube_cores = round(statistics.median(reader.cores)) if reader.cores else None
    groups, skipped = list(reader.groups.values()), pooled(reader.skipped)
    return Recording(files, groups, skipped, clock_mhz, cube_cores, repeated)


def is_on_cube(arguments: Arguments) -> bool:
    return "m" in arguments or arguments["op"] == "flash_attention"


class _Reader:
    """Keeps a few numbers of each row, and nothing else of it."""

    def __init__(self, attributes: Attributes, follows_l2: bool):
        self._attributes, self._follows_l2 = attributes, follows_l2
        self.groups: dict[object, Launches] = {}
        self.skipped: list[SkippedLaunches] = []
        self.clocks, self.cores = _times(), _times()

    def add(self, row: Row, l2: Residency) -> None:
        kernel_type, duration = row.text("OP Type") or "(no type)", 0.0
        call = _call(kernel_type, tuple(map(row.text, _TENSORS)), self._attributes)
        try:
            duration = _duration(row)
            if len(self.clocks) < _CLOCKED_ROWS and (clock := _clock_mhz(row)):
                self.clocks.append(clock)
                self.cores.extend(_cube_cores(row, clock, duration))
            arguments = _arguments(row, kernel_type, call)
        except InputError as error:
            self.skipped.append(SkippedLaunches(kernel_type, str(error), 1, duration, row.place))
            if len(self.skipped) % _SKIPS_UNPOOLED == 0:
                self.skipped = pooled(self.skipped)
        else:
            arguments["in_l2"] = l2.found(call.operands) if self._follows_l2 else None
            if (group := self.groups.get(key := (*arguments.items(), call.assumed))) is None:
                group = self.groups[key] = Launches(kernel_type, arguments, row, call.assumed)
            group.durations_us.append(duration)
            for pipe, time_us in _pipes_us(row, is_on_cube(arguments)).items():
                group.pipes_us[pipe].append(time_us)
        l2.follow(call.inputs, call.outputs, duration)


def _rows(file: Path) -> Iterator[Row]:
    for table in read_in_parts(file, _COLUMNS, _REQUIRED):
        if "Input Shapes" not in table.columns:
            raise InputError(
                f"{file} has no column 'Input Shapes'. compare needs the op_summary or "
                "kernel_details of a run that was profiled at level 1, with shapes; or the "
                "folder of `msprof op`, together with a report that --json wrote"
            )
        yield from table.rows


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
    hint = ""
    if any(path.rglob("OpBasicInfo*.csv")):
        hint = ". It is from `msprof op`, so name a report of the same kernel too: REPORT.json"
    raise InputError(f"there is no {' or '.join(_FILES)} under {path}{hint}")


def _duration(row: Row) -> float:
    row.check()
    duration = row.number("Task Duration(us)")
    if duration is None or duration <= 0:
        raise InputError("no duration was recorded")
    return duration


def _arguments(row: Row, kernel_type: str, call: _Call) -> Arguments:
    unit = column_key(row.text("Task Type"))
    if is_known(kernel_type) and unit and not unit.startswith(("aicore", "aiv", "mix")):
        raise InputError(f"ran on {row.text('Task Type')}")
    if call.refusal:
        raise InputError(call.refusal)
    arguments = dict(call.arguments)
    if "m" in arguments and arguments["dtype"] == "float32" and row.flag("HF32 Eligible"):
        arguments["dtype"] = "hfloat32"
    return arguments | {"block_dim": row.integer("Block Dim") or None}


@lru_cache(maxsize=4096)  # a network repeats few calls many times
def _call(kernel_type: str, cells: tuple[str, ...], attributes: Attributes) -> _Call:
    call = _Call(refusal="" if is_known(kernel_type) else "not in the library")
    try:
        inputs, outputs = tensors(*cells[:3]), tensors(*cells[3:])
        call = call._replace(inputs=footprints(inputs), outputs=footprints(outputs))
        if call.refusal:
            return call
        arguments, operands, assumed = call_of(kernel_type, inputs, outputs, attributes)
        if not cells[0] and outputs[0].size > 1:
            raise InputError("no shapes were recorded")
    except InputError as error:
        return call._replace(refusal=call.refusal or str(error))
    return _Call(call.inputs, call.outputs, tuple(arguments.items()), footprints(operands), assumed)


def _pipes_us(row: Row, on_cube: bool) -> dict[str, float]:
    times = ((pipe, _counter(row, column)) for pipe, column in _pipe_columns(row.table, on_cube))
    return {pipe: time_us for pipe, time_us in times if time_us}


@lru_cache(maxsize=2)
def _pipe_columns(table: Table, on_cube: bool) -> list[tuple[str, str]]:
    """The operator, not the row's Task Type, says whose pipes count: old files mislabel it."""
    found, is_coupled = [], "aic_vec_time(us)" in table.columns
    for pipe, name in PIPES.items():
        core = "aic_" if is_coupled or (on_cube and pipe not in ("V", "MTE3")) else "aiv_"
        columns = (f"{name}_time(us)", f"{core}{name}_time(us)")
        found += [(pipe, column) for column in columns if column in table.columns]
    return found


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
