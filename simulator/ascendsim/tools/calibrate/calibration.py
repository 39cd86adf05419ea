"""From a user's table to a profile of their chip."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ascendsim.errors import InputError
from ascendsim.numerics.dtypes import Array
from ascendsim.operators.l2_state import L2State
from ascendsim.soc import Profile, load_profile
from ascendsim.soc.loader import SCHEMA_VERSION
from ascendsim.tools.calibrate.fit import Model, Simulator, fit
from ascendsim.tools.calibrate.parameters import START_UPS, FitParameter
from ascendsim.tools.calibrate.results import Calibration, Improvement
from ascendsim.tools.calibrate.timings import Timing, families, hold_back, thin_out, timing_of
from ascendsim.tools.cases import chip_of
from ascendsim.tools.error_statistics import errors_of
from ascendsim.tools.tables import Row

_FEWEST_ROWS = 3


def rows_of_one_chip(rows: Sequence[Row], soc: str | None) -> tuple[str, list[Row]]:
    """The profile to start from, and its rows. `soc` picks the rows of a table of several chips,
    and takes the place of the only chip of any other table."""
    chips: dict[str, list[Row]] = {}
    names = {name: _proper_name(name) for name in set(map(chip_of, rows))}
    for row in rows:
        chips.setdefault(names[chip_of(row)] or "", []).append(row)
    unknown = chips.pop("", [])
    if len(chips) < 2:
        name = soc or next(iter(chips), chip_of(rows[0]))
        return name, list(rows)
    wanted = soc and load_profile(soc).soc.name
    for name, own in chips.items():
        if load_profile(name).soc.name == wanted:
            return soc or name, own + unknown
    listing = ", ".join(f"{name} ({len(own)} rows)" for name, own in chips.items())
    raise InputError(f"the table has timings of {listing}; choose one of them with --soc")


def usable_timings(
    rows: Sequence[Row], soc: str, check_chip: bool, l2: L2State | None, simulator: Simulator
) -> tuple[list[Timing], list[tuple[str, str]]]:
    """The rows that can be simulated, and the place and the trouble of each other one."""
    timings, problems = [], {}
    for row in rows:
        try:
            if check_chip:
                load_profile(chip_of(row))
            timings.append(timing_of(row, soc, l2))
        except InputError as error:
            problems[row] = str(error)
    outcomes = simulator.outcomes([timing.case for timing in timings])
    problems |= {x.row: y.error for x, y in zip(timings, outcomes, strict=True) if y.error}
    usable = [timing for timing in timings if timing.row not in problems]
    return usable, [(row.place, problems[row]) for row in rows if row in problems]


def calibrate(
    timings: Sequence[Timing],
    parameters: Sequence[FitParameter],
    share: float,
    most: int,
    simulator: Simulator,
) -> Calibration:
    """Fits at most `most` rows, and judges the result on the `share` that is held back."""
    if len(timings) < _FEWEST_ROWS:
        raise InputError(f"a fit needs {_FEWEST_ROWS} usable rows, and there are {len(timings)}")
    fitted, held = hold_back(timings, share)
    model, costs, values = fit(Model(simulator, thin_out(fitted, most), parameters))
    # Start-up costs of operators that the table lacks are too many to be worth a mention.
    others = (
        x.key for x in parameters if x not in model.parameters and not x.key.startswith(START_UPS)
    )
    return Calibration(
        load_profile(timings[0].case.soc).soc.name,
        values,
        list(others),
        _improvement(model, costs),
        _improvement(replace(model, timings=held), costs) if held else None,
        sorted(families(held)),
        len(simulator.known),
    )


def profile_text(result: Calibration, base: Profile, tables: Sequence[Path], out: Path) -> str:
    """A profile that extends `base`, for the file `out`."""
    parent = base.soc.name
    if not base.shipped:
        relative = os.path.relpath(base.files[0].resolve(), out.resolve().parent)
        parent = f"./{Path(relative).as_posix()}"
    names, proof = ", ".join(path.name for path in tables), result.held_back or result.fitted
    rows = "held-back" if result.held_back else "fitted"
    note = (
        f"Calibrated against {names}: median error {proof.after.median:.1%} on "
        f"{proof.after.cases} {rows} rows, from {proof.before.median:.1%}."
    )
    lines = [
        f"schema_version = {SCHEMA_VERSION}",
        f"extends = {_quoted(parent)}",
        f"note = {_quoted(f'{base.soc.note} {note}'.strip())}",
        "",
    ]
    for x in result.values:
        source = (
            f"{names}, {result.fitted.after.cases} rows: +/- {x.spread:g}, "
            f"from {x.before:g}, {'at a bound of' if x.at_bound else 'within'} "
            f"{x.low:g} to {x.high:g}"
        )
        lines.append(
            f'{x.key} = {{ value = {x.after!r}, basis = "fitted", source = {_quoted(source)} }}'
        )
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _proper_name(soc: str) -> str | None:
    try:
        profile = load_profile(soc)
    except InputError:
        return None
    return profile.soc.name if profile.shipped else soc


def _improvement(model: Model, costs: Array) -> Improvement:
    measured = [timing.measured_us for timing in model.timings]
    plain = model.simulator.times([timing.case for timing in model.timings])
    before, after = (
        errors_of(zip(times.tolist(), measured, strict=True))
        for times in (plain, model.times(costs))
    )
    assert before is not None
    assert after is not None
    return Improvement(before, after)
