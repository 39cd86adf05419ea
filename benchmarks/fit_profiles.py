"""Fits the shipped profiles' start-up costs and memory rates to the public operator timings.

Run from the checkout:  python -m benchmarks.fit_profiles [--write]

This is the fit of `ascendsim calibrate`, over several chips at once: a start-up cost is shared by
the chips that inherit it from one file. What the vendor's studies fix, on the 910B1, is left alone.
"""

import argparse
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from ascendsim.cli.batch import start_workers
from ascendsim.soc import load_profile
from ascendsim.tools.calibrate.fit import Model, Simulator, fit
from ascendsim.tools.calibrate.parameters import START_UPS, parameter
from ascendsim.tools.calibrate.solver import predict
from ascendsim.tools.calibrate.timings import families, read_rows, thin_out, timing_of
from ascendsim.tools.error_statistics import errors_of

ROOT = Path(__file__).parents[1]
FOLDER = ROOT.parent / "shared" / "measurements"
# The file that takes a chip's own values, and their keys. They are those that no study gives, and
# that the chip has short rows to show.
OWN_VALUES = {
    "Ascend910B": (
        "families/atlas_training",
        ["launch.block_cycles", "paths.gm_l1.miss_bytes_per_cycle", "hbm.efficiency"],
    ),
}
# The longest rows would take most of the time, and say little of start-up.
MOST_WORK = {"products": 5000, "vectors": 1100, "attention": 10**6}
ROWS_OF_A_SOURCE = 140
FOLDS = 5
# All rows of attention would take ten hours.
ATTENTION_ROWS, LONGEST_ATTENTION_US = 80, 2500


def load_timings():
    if not FOLDER.is_dir():
        raise SystemExit(
            f"expected the measured times in {FOLDER}. They are not part of the project, because "
            "most have no licence to be passed on; tests/tools/calibrate has a subset that does."
        )
    paths = FOLDER / "matmul.csv", FOLDER / "vector.csv"
    pipes = [f"{x}_us" for x in ("mac", "vec", "mte1", "mte2", "mte3", "fixpipe", "scalar")]
    timings = [timing_of(row) for row in read_rows(paths, ["id", "peer_us", "half_err", *pipes])]
    attention = map(timing_of, read_rows([FOLDER / "attention.csv"], ["peer_us", "half_err"]))
    short = [timing for timing in attention if timing.measured_us <= LONGEST_ATTENTION_US]
    return timings + thin_out(short, ATTENTION_ROWS)


def group_of(timing):
    if timing.case.op == "flash_attention":
        return "attention"
    return "products" if "m" in dict(timing.case.arguments) else "vectors"


def rows_to_fit(timings):
    by_source = defaultdict(list)
    for timing in timings:
        if timing.case.work <= MOST_WORK[group_of(timing)]:
            by_source[timing.source, group_of(timing)].append(timing)
    return [x for rows in by_source.values() for x in thin_out(rows, ROWS_OF_A_SOURCE)]


def shipped_parameters(timings):
    """Each parameter with the file that holds its value."""
    sharers = defaultdict(set)
    for name in sorted({timing.case.soc for timing in timings}):
        for key, entry in load_profile(name).entries.items():
            if key.startswith(START_UPS) and entry.basis == "fitted":
                sharers[entry.file.resolve(), key].add(name)
        file, keys = OWN_VALUES.get(name, ("", []))
        for key in keys:
            sharers[ROOT / "soc_profiles" / f"{file}.toml", key].add(name)
    return {
        parameter(load_profile(min(names)).soc, key, frozenset(names)): file
        for (file, key), names in sharers.items()
    }


def shipped_model(timings, simulator):
    rows = rows_to_fit(timings)
    outcomes = simulator.outcomes([timing.case for timing in rows])
    rows = [timing for timing, outcome in zip(rows, outcomes, strict=True) if not outcome.error]
    return Model(simulator, rows, list(shipped_parameters(rows)))


def cross_validate(model):
    """Each row's time under a fit without its family, and without its source; to first order.

    The shipped values were fitted to all families, so these fits do not start from them, but from
    no start-up cost and the middle of each rate's bounds.
    """
    problem = model.problem()
    costs, times, slopes = problem.start, model.times(problem.start), model.slopes(problem.start)
    rates = np.array([each.is_rate for each in model.parameters])
    neutral = np.where(rates, 2 / (1 / problem.low.clip(1e-9) + 1 / problem.high), 0)
    fold_of = {name: i % FOLDS for i, name in enumerate(families(model.timings))}

    def without(folds):
        predicted, folds = times.copy(), np.array(folds)
        for fold in dict.fromkeys(folds):
            blind = replace(problem, weights=problem.weights * (folds != fold), start=neutral)
            step = blind.solve(times, slopes, costs) - costs
            predicted[folds == fold] = predict(times, slopes, step)[folds == fold]
        return predicted.tolist()

    by_family = without([fold_of[timing.case.family] for timing in model.timings])
    by_source = without([timing.source for timing in model.timings])
    return dict(zip(model.timings, zip(by_family, by_source, strict=True), strict=True))


def with_value(text, key, value):
    """A profile's text with one value replaced or added."""
    lines, prefix, place = text.splitlines(), "", None
    for index, line in enumerate(lines):
        if section := re.fullmatch(r"\[(.+)\]", line):
            prefix = f"{section[1]}."
            if key.startswith(prefix):
                place = index + 1, key.removeprefix(prefix)
            place = place or (index - 1, key)
        elif (name := re.match(r"([\w.]+) =", line)) and prefix + name[1] == key:
            lines[index] = f"{name[1]} = {value}"
            break
    else:
        index, name = place or (len(lines), key)
        lines.insert(index, f"{name} = {value}")
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true", help="put the values into soc_profiles/")
    parser.add_argument("--rounds", type=int, default=3, help="trial points to simulate")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    with start_workers(options.jobs) as workers:
        model = shipped_model(load_timings(), Simulator(workers))
        files, before = shipped_parameters(model.timings), model.times(model.problem().start)
        model, costs, values = fit(model, options.rounds)
        after = model.times(costs)
    for each, x in zip(model.parameters, values, strict=True):
        file, bound = files[each], " (at a bound)" * x.at_bound
        print(f"{file.stem:<18}{x.key:<48}{x.before:>7g} ->{x.after:>7g} +/- {x.spread:g}{bound}")
        if options.write:
            source = f"TIMINGS: +/- {x.spread:g}"
            value = f'{{ value = {x.after!r}, basis = "fitted", source = "{source}" }}'
            file.write_text(with_value(file.read_text(), x.key, value))
    sets = defaultdict(list)
    for timing, *times in zip(model.timings, before, after, strict=True):
        sets[timing.source, group_of(timing)].append([(t, timing.measured_us) for t in times])
    for (source, group), pairs in sorted(sets.items()):
        old, new = map(errors_of, zip(*pairs, strict=True))
        print(
            f"{source:<20}{group:<9}{old.cases:>4} rows: median {old.median:.1%} -> "
            f"{new.median:.1%}, mean {old.mean:.1%} -> {new.mean:.1%}"
        )


if __name__ == "__main__":
    main()
