"""Simulates the launches of a recording, and sets the two side by side."""

import math
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from ascendsim.errors import InputError
from ascendsim.operators.l2_state import IN_NETWORK, L2State
from ascendsim.report.accuracy import known_error
from ascendsim.soc import Soc, load_profile, shipped_names
from ascendsim.tools.cases import Outcome, Simulate, case_of
from ascendsim.tools.compare.msprof import PIPES, Launches, Recording, is_on_cube, pooled
from ascendsim.tools.compare.results import ComparedCase, Comparison, PipeTimes, SkippedLaunches
from ascendsim.tools.error_statistics import errors_of
from ascendsim.tools.tables import Table, write_table

_ARGUMENTS = [
    *("op", "dtype", "out_dtype", "batch", "m", "n", "k", "trans_a", "trans_b", "bias"),
    *(
        "b_format",
        "scale",
        "shape",
        "shape_b",
        "dtype_b",
        "broadcast",
        "causal",
        "block_dim",
        "in_l2",
    ),
]


def simulate_recording(
    recording: Recording, soc: str, l2: L2State | None, keep_blocks: bool, simulate: Simulate
) -> list[Outcome]:
    """The outcome of each group of launches. Without `keep_blocks`, a kernel that spread over most
    of the measured chip is spread over this one as the library sees fit."""
    cases, outcomes = {}, {}
    measured_cores = recording.cube_cores or _cores_in_use(recording)
    few = min(measured_cores / 2, load_profile(soc).soc.cores.cube)
    for index, group in enumerate(recording.groups):
        cells = dict(group.arguments)
        if not keep_blocks and _cube_cores_used(group) > few:
            cells["block_dim"] = None
        cells["l2"] = l2 or IN_NETWORK
        [row] = Table.of(group.first.table.path, list(cells), {group.first.line: cells}).rows
        try:
            cases[index] = case_of(row, soc)
        except InputError as error:
            outcomes[index] = Outcome(error=str(error))
    outcomes |= zip(cases, simulate(list(cases.values())), strict=True)
    return [outcomes[index] for index in range(len(recording.groups))]


def has_measured_cores(recording: Recording, soc: Soc) -> bool:
    """Whether the recording's block counts may have been chosen for a chip like this one."""
    if recording.cube_cores:
        return recording.cube_cores == soc.cores.cube
    return _cores_in_use(recording) <= (soc.cores.cube or soc.cores.vector)


def compare(
    recording: Recording, soc: Soc, outcomes: list[Outcome], keep_blocks: bool
) -> Comparison:
    cases, skipped = [], list(recording.skipped)
    for group, outcome in zip(recording.groups, outcomes, strict=True):
        count, total = len(group.durations_us), round(sum(group.durations_us), 4)
        if outcome.time_us is None:
            skipped.append(
                SkippedLaunches(group.type, outcome.error, count, total, group.first.place)
            )
            continue
        pipes = {
            pipe: PipeTimes(_median(group.pipes_us[pipe]), round(outcome.pipes_us.get(pipe, 0), 4))
            for pipe in PIPES
        }
        op, median = str(group.arguments["op"]), round(statistics.median(group.durations_us), 4)
        in_l2 = cast(str | None, group.arguments["in_l2"])
        times = median, total, outcome.time_us, pipes
        cases.append(
            ComparedCase(op, _describe(group.arguments), count, *times, in_l2, group.assumed)
        )
    cases.sort(key=lambda case: -case.measured_total_us)
    return Comparison(
        soc.name,
        cases,
        pooled(skipped),
        round(sum(case.measured_total_us for case in cases), 4),
        round(sum(case.simulated_us * case.launches for case in cases), 4),
        errors_of((case.simulated_us, case.measured_us) for case in cases),
        _notes(recording, soc, keep_blocks) + (known_error(soc, cases[0].op) if cases else []),
    )


def write_timings(
    path: Path, recording: Recording, soc: str, l2: L2State | None, outcomes: list[Outcome]
) -> None:
    """A table for `calibrate` and `estimate --cases`. Its `soc` is the chip that was measured, as
    far as the counters tell."""
    matches = _matches(recording, load_profile(soc).soc)
    measured_soc = soc if matches else next(iter(_candidates(recording)), soc)
    header = [
        "soc",
        *_ARGUMENTS,
        "setting",
        "l2",
        "kernel",
        "assumed",
        "count",
        "n_samples",
        "median_us",
    ]
    header += [f"{name}_us" for name in PIPES.values()]
    header += ["estimate_soc", "estimate_us", *(f"estimate_{x}_us" for x in PIPES.values())]
    rows = (
        [
            measured_soc,
            *(group.arguments.get(name) for name in _ARGUMENTS),
            *("in_model", l2, group.type, _assumed(group)),
            *(len(group.durations_us), len(group.durations_us), _median(group.durations_us)),
            *(_median(group.pipes_us[pipe]) for pipe in PIPES),
            *(soc, round(outcome.time_us, 4)),
            *(round(outcome.pipes_us.get(pipe, 0), 4) for pipe in PIPES),
        ]
        for group, outcome in zip(recording.groups, outcomes, strict=True)
        if outcome.time_us is not None
    )
    write_table(path, header, rows)


def _assumed(group: Launches) -> str:
    """`calibrate` leaves such rows out. A matmul shows its hidden transpose by a blank cell."""
    return "" if "m" in group.arguments else "; ".join(group.assumed)


def _median(times_us: Sequence[float]) -> float | None:
    return round(statistics.median(times_us), 4) if times_us else None


def _describe(arguments: Mapping[str, object]) -> str:
    if "m" in arguments:
        axes = ("batch", "m", "n", "k")[arguments["batch"] == 1 :]
        sizes = "x".join(str(arguments[axis]) for axis in axes)
    else:
        sizes = str(arguments["shape"])
        if arguments.get("shape_b", sizes) != sizes:
            sizes += f", {arguments['shape_b']}"
        sizes += " causal" * bool(arguments.get("causal"))
    return f"{sizes} {arguments['dtype']}"


def _cube_cores_used(group: Launches) -> int:
    """A split chip has two vector cores to each cube core."""
    blocks = group.arguments["block_dim"]
    return (
        math.ceil(blocks / (1 if is_on_cube(group.arguments) else 2)) if type(blocks) is int else 0
    )


def _cores_in_use(recording: Recording) -> int:
    return max(map(_cube_cores_used, recording.groups), default=0)


def _matches(recording: Recording, soc: Soc) -> bool:
    clock = recording.clock_mhz
    same_clock = clock is None or math.isclose(clock, soc.clock_mhz or 0, rel_tol=0.01)
    return same_clock and has_measured_cores(recording, soc)


def _candidates(recording: Recording) -> list[str]:
    if recording.clock_mhz is None:
        return []
    return [name for name in shipped_names() if _matches(recording, load_profile(name).soc)]


def _notes(recording: Recording, soc: Soc, keep_blocks: bool) -> list[str]:
    notes = [soc.note] if soc.note else []
    if not soc.validated:
        notes.append(f"The profile of {soc.name} is not validated against timings of that chip.")
    if not _matches(recording, soc):
        cores = recording.cube_cores or f"at least {_cores_in_use(recording)}"
        clock = f" at {recording.clock_mhz:g} MHz" if recording.clock_mhz else ""
        like = " or ".join(_candidates(recording)[:3])
        notes.append(
            f"The profile is from another chip, with {cores} cube cores{clock}"
            f"{f', such as {like}' if like else ''}. The gaps show what {soc.name} would change, "
            "together with the model's error; name the measured chip with --soc to see that alone."
        )
    if recording.repeated:
        notes.append(
            f"{recording.repeated:,} rows repeat a launch of another file; each counts once."
        )
    if not keep_blocks:
        notes.append("For launches that filled the measured chip, the library chose the blocks.")
    return notes
