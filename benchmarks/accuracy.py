"""Simulates every public timing, and rewrites the figures that the project publishes.

Run from the checkout:  python -m benchmarks.accuracy

It writes the tables of docs/accuracy.md, docs/accuracy.svg and soc_profiles/known_errors.json.
Only the rows of msopmodeling may be passed on, so all others appear in aggregate alone.
"""

import argparse
import json
import os
import platform
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from ascendsim.cli.batch import start_workers
from ascendsim.report.accuracy import FIGURES, OWN_KERNELS
from ascendsim.soc import load_profile
from ascendsim.tools.calibrate.fit import Simulator
from ascendsim.tools.error_statistics import errors_of
from benchmarks import fit_profiles, known_kernels, roofline, studies
from benchmarks.accuracy_causes import cause, describe, other_states
from benchmarks.accuracy_plot import plot
from benchmarks.fit_profiles import MOST_WORK, ROOT, group_of

PAGE = ROOT / "docs" / "accuracy.md"
OPEN_SOURCE = "msopmodeling"
FAR_OFF = 0.3
WORST_SHOWN = 12
FEWEST_FOR_A_FIGURE = 8


@dataclass(frozen=True)
class Result:
    """One row of the tables. Only a row that the fit uses has cross-validated times."""

    source: str
    soc: str
    op: str
    group: str
    name: str
    measured_us: float
    simulated_us: float
    peer_us: float | None
    roofline_us: float
    without_family_us: float | None
    without_source_us: float | None
    cause: tuple[str, str] | None

    @property
    def error(self):
        return self.simulated_us / self.measured_us - 1


def simulate_operators(workers, skipped):
    timings, simulator = fit_profiles.load_timings(), Simulator(workers)
    longest = set(sorted(timings, key=lambda x: -x.case.work / MOST_WORK[group_of(x)])[:skipped])
    timings = [timing for timing in timings if timing not in longest]
    outcomes = dict(zip(timings, simulator.outcomes([x.case for x in timings]), strict=True))
    if failed := [f"{x.row.place}: {y.error}" for x, y in outcomes.items() if y.error]:
        raise SystemExit("\n".join(failed))
    blind = fit_profiles.cross_validate(fit_profiles.shipped_model(timings, simulator))
    far = [x for x, y in outcomes.items() if abs(y.time_us / x.measured_us - 1) > FAR_OFF]
    short = (x.case for x in far if x.case.work <= MOST_WORK[group_of(x)])
    simulator.outcomes([other for case in short for other in other_states(case)])
    rooflines = roofline.fitted_times(timings)
    return [
        Result(
            *(x.source, x.case.soc, x.case.op, group_of(x)),
            f"{describe(x.case)} {dict(x.case.arguments)['dtype']}",
            *(x.measured_us, outcome.time_us, x.row.number("peer_us"), rooflines[x]),
            *blind.get(x, (None, None)),
            cause(x, timings, simulator.known) if x in far else None,
        )
        for x, outcome in outcomes.items()
    ]


def errors(results, column="simulated_us"):
    pairs = ((getattr(x, column), x.measured_us) for x in results)
    return errors_of(pair for pair in pairs if pair[0] is not None)


def study_errors(found):
    return errors_of((x["simulated_us"], x["measured_us"]) for x in found)


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(sorted(groups.items()))


def markdown(header, rows):
    """A heading that starts with > is of a column of numbers."""
    rule = ["--:" if name.startswith(">") else "---" for name in header]
    lines = [[name.lstrip(">") for name in header], rule, *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def both(found):
    return f"{found.median:.1%} / {found.mean:.1%}" if found else "-"


def beside_others(sets):
    rows = []
    for name, results in sets.items():
        peer = errors(results, "peer_us")
        shared = [x for x in results if x.peer_us is not None]
        part = f" on {peer.cases}, where ascendsim has {both(errors(shared))}" if peer else ""
        tilesim = both(peer) + part * (len(shared) < len(results))
        ours, yardstick = both(errors(results)), both(errors(results, "roofline_us"))
        rows.append([name, len(results), f"**{ours}**", yardstick, tilesim])
    return markdown(["Set", ">Rows", ">ascendsim", ">Roofline", "TileSim"], rows)


def main_sets(results):
    kinds = grouped(results, lambda x: x.group)
    by_source = grouped(kinds["products"], lambda x: f"Matmuls, {x.source}")
    return by_source | {"Vector operators": kinds["vectors"], "Attention": kinds["attention"]}


def validation_table(results, known):
    fitted = [x for x in results if x.without_family_us is not None]
    sets = {"Other people's kernels": known}
    sets |= {"Matmuls": [x for x in fitted if x.group == "products"]} | main_sets(fitted)
    columns = "without_source_us", "without_family_us", "simulated_us"
    rows = [
        [name, len(own), len({x.source for x in own}), *(both(errors(own, x)) for x in columns)]
        for name, own in sets.items()
    ]
    header = ["Set", ">Rows", ">Sources", ">Its source left out", ">Its family left out", ">Fit"]
    return markdown(header, rows)


def studies_table(found):
    rows = []
    for soc, own in grouped(found, lambda x: x["soc"]).items():
        judged = [x for x in own if x["measured_pipe"]]
        right = sum(x["measured_pipe"] == x["simulated_pipe"] for x in judged)
        error, scaled = study_errors(own), sum(x["scaled"] for x in own)
        beyond = sum(abs(studies.error(x)) > 0.15 for x in own)
        figures = f"{error.median:.1%}", f"{error.worst:.1%}", beyond
        swapped = len(studies.out_of_order(own))
        rows.append([soc, len(own), scaled, *figures, f"{right} of {len(judged)}", swapped])
    header = ["Chip", ">Cases", ">Scaled", ">Median", ">Worst", ">Beyond 15%"]
    return markdown([*header, ">Busiest pipe right", ">Pairs out of order"], rows)


def worst_table(results):
    shown = (x for x in results if x.source == OPEN_SOURCE and x.cause)
    rows = [
        [
            f"{x.op} {x.name}",
            x.soc.removeprefix("Ascend"),
            *(f"{x.measured_us:.4g}", f"{x.simulated_us:.4g}", f"{x.error:+.0%}"),
            "{}: {}".format(*x.cause),
        ]
        for x in sorted(shown, key=lambda x: -abs(x.error))[:WORST_SHOWN]
    ]
    return markdown(["Case", "Chip", ">Measured µs", ">Simulated µs", ">Error", "Cause"], rows)


def causes_table(results):
    sources = list(grouped(results, lambda x: x.source))
    counts = Counter((x.cause[0], x.source) for x in results if x.cause)
    causes = sorted({name for name, _ in counts})
    rows = [[name, *(counts[name, source] or "" for source in sources)] for name in causes]
    return markdown(["Cause", *(f">{source}" for source in sources)], rows)


def known_errors(results, known, found):
    """Whole sources are left out, where there are several."""
    rows = defaultdict(list)
    entries = [(x.op, x) for x in results if x.without_family_us is not None]
    for kind, x in entries + [(OWN_KERNELS, x) for x in known]:
        rows[load_profile(x.soc).soc.arch.value, kind].append(x)
    figures = defaultdict(dict)

    def add(arch, kind, error, left_out):
        if error.cases >= FEWEST_FOR_A_FIGURE:
            numbers = {"median": round(error.median, 3), "p90": round(error.p90, 3)}
            figures[arch].setdefault(kind, {"cases": error.cases, **numbers, "left_out": left_out})

    for (arch, kind), own in sorted(rows.items()):
        left_out = "source" if len({x.source for x in own}) > 1 else "family"
        add(arch, kind, errors(own, f"without_{left_out}_us"), left_out)
    for soc, own in grouped(found, lambda x: x["soc"]).items():
        add(load_profile(soc).soc.arch.value, OWN_KERNELS, study_errors(own), None)
    return figures


def points(results, column):
    return [
        (x.group if x.source == OPEN_SOURCE else "others", x.measured_us, getattr(x, column))
        for x in results
        if getattr(x, column) is not None
    ]


def publish(results, known, found, cost):
    tables = {
        "summary": beside_others(main_sets(results)),
        "studies": studies_table(found),
        "operators": beside_others(grouped(results, lambda x: x.op)),
        "chips": beside_others(grouped(results, lambda x: f"{x.soc}, {x.source}, {x.group}")),
        "validation": validation_table(results, known),
        "worst": worst_table(results),
        "causes": causes_table(results),
        "cost": cost,
    }
    page = PAGE.read_text()
    for name, table in tables.items():
        before, _, after = re.split(rf"<!-- /?{name} -->", page)
        page = f"{before}<!-- {name} -->\n{table}\n<!-- /{name} -->{after}"
    PAGE.write_text(page)
    panels = {"ascendsim": points(results, "simulated_us"), "TileSim": points(results, "peer_us")}
    PAGE.with_suffix(".svg").write_text(plot(panels))
    FIGURES.write_text(json.dumps(known_errors(results, known, found), indent=1) + "\n")
    print(
        *(tables[name] for name in ("validation", "summary", "studies", "operators", "cost")),
        sep="\n\n",
    )


def timed(function, *arguments):
    """The result, and the processor time of this process and its finished children."""
    began = sum(os.times()[:4])
    return function(*arguments), sum(os.times()[:4]) - began


def operators(jobs, skipped):
    with start_workers(jobs) as workers:
        return [vars(result) for result in simulate_operators(workers, skipped)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, help="processes for the operators")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="save each part here, and reuse what is there"
    )
    parser.add_argument(
        "--skip-longest", type=int, default=0, metavar="N", help="leave out so many operator rows"
    )
    options, parts, seconds = parser.parse_args(), [], 0
    calls = {
        "operators": (operators, options.jobs, options.skip_longest),
        "known": (known_kernels.results,),
        "studies": (study_results,),
    }
    for name, call in calls.items():
        saved = options.keep and options.keep / f"{name}.json"
        part, spent = json.loads(saved.read_text()) if saved and saved.exists() else timed(*call)
        if saved:
            options.keep.mkdir(parents=True, exist_ok=True)
            saved.write_text(json.dumps([part, spent]))
        parts.append(part)
        seconds += spent
    cost = (
        f"The run behind this page took {seconds / 60:.0f} minutes of processor time on "
        f"{platform.machine()} with CPython {platform.python_version()}; it uses all cores."
    )
    if skipped := len(fit_profiles.load_timings()) - len(parts[0]):
        cost += f" It left out the {skipped} longest rows, with `--skip-longest {skipped}`."
    known = [SimpleNamespace(**row) for row in parts[1]]
    publish([Result(**row) for row in parts[0]], known, parts[2], cost)


def study_results():
    return [{key: x[key] for key in x if key != "pipes"} for x in studies.results()]


if __name__ == "__main__":
    main()
