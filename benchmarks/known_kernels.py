"""Other people's kernels that were timed on a device: our restatements beside the measured times.

Run from the checkout:  python -m benchmarks.known_kernels

These are the rows of high trust for Atlas A2 and A3 in ../shared/measurements/known_kernels.csv,
except Dhrystone. Each is predicted three times: with the shipped profile, and with profiles that
are fitted without the row's family of kernels, and without its whole source.
"""

import csv
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import ascendsim
from ascendsim import asc, placeholder
from ascendsim.soc import load_profile
from ascendsim.soc.changes import changed, value_at
from ascendsim.tools.calibrate.solver import LeastSquares
from ascendsim.tools.error_statistics import errors_of
from benchmarks import restated
from benchmarks.studies import FOLDER

CANNBOT = "BobbyWeng/cannbot-ascendc-vs-pypto"
# Every value of the profile that these rows have set, and what it would be without them: the
# mechanism switched off, or the value that the vendor's studies and tables give.
UNSEEN = {
    "launch.cached_block_cycles": 185,
    "launch.mixed_cycles": 0,
    "scalar.pipe_cycles": 0,
    "scalar.queue_call_cycles": 1,
    "scalar.count_form_cycles": 2,
    "scalar.turn_cycles": 0.0,
    "vector.mask_cycles": 0,
    "paths.ub_gm.latency_cycles": 140,
    "paths.ub_gm.bytes_per_cycle": 64.0,
    "paths.l0c_gm.row_cycles": 2.7,
}
ONLY_CANNBOT_SHOWS = {"paths.gm_ub.shares_port": False, "paths.ub_gm.shares_port": False}


# Each of these gives a launch for a size, and the size of the measured one. A long loop is run at
# two small sizes, and extrapolated.


def streaming(name, batch):
    inputs = {"relu": 1, "mul": 2, "add": 4, "div": 2}[name]

    def launch(size):
        tiles = size * (96 if name == "div" else 12)
        each = -(-tiles // min(20, tiles))
        arrays = [placeholder((tiles * restated.TILE,)) for _ in range(inputs + 1)]
        arguments = *arrays, *arrays[:1] * (4 - inputs), placeholder((8,), "int32")
        return partial(restated.stream[-(-tiles // each)], *arguments, name, inputs, each, tiles)

    return launch, batch, 2 if name == "div" and batch > 4 else batch


def in_a_loop(name, depth):
    a, b, c = (placeholder((1 << 28,)) for _ in range(3))
    products = a, b, placeholder((128, 128), "float32")
    kinds = {
        "cube_peak_fp16": (restated.products[1], products, 960, 64),
        "mandatory_handoff": (restated.handoff[1], (*products, c), depth // 128, depth // 128),
        "mte_gm_to_l1": (restated.into_l1[1], (a, 1280), 1280, 1280),
        "mte_hbm_allcore": (restated.into_l1[20], (a, 64), 1280, 1280),
        "mte_l0c_to_gm": (restated.out_of_l0c[1], products[2:], 1280, 32),
        "mte_l1_to_l0a": (restated.into_l0a[1], (), 1280, 32),
        "mte_gm_to_ub": (restated.through_ub[1], (a, c), 5120, 5120),
        "mte_ub_to_gm": (restated.through_ub[1], (a, c), 5120, 5120),
        "scalar_peak": (restated.scalar_chain[1], (), 10**6, 100),
    }
    calls = (asc.exp, asc.ln, asc.sqrt, asc.rsqrt)
    if "elemwise" in name:
        calls = (getattr(asc, name.rpartition("_")[2]),)
    kernel, arguments, *sizes = kinds.get(name, (restated.vector_calls[1], (calls,), 10_000, 100))
    return (lambda turns: partial(kernel, *arguments, turns)), *sizes


def rows():
    with (FOLDER / "known_kernels.csv").open() as table:
        trusted = [row for row in csv.DictReader(table) if row["trust"] == "high"]
    return [x for x in trusted if "950" not in x["soc"] and "Dhrystone" not in x["case"]]


def family(row):
    """One kernel, at all its sizes and with all its element-wise calls."""
    name = re.match(r"GM->UB|UB->GM|vector_peak|mandatory_handoff|\w+", row["case"])[0]
    return name.replace("mte_ub_to_gm", "mte_gm_to_ub")


def time_us(row, values):
    """Of the second launch, since all were measured in a loop."""

    def second(launch):
        options = {"timing_only": True, "check": False, "explain": False, "l2": "kept"}
        with ascendsim.simulate(row["soc"], **options) as sim:
            sim.chip = changed(sim.chip, values)
            launch()
            launch()
        return sim.launches[1].time_us

    case = row["case"]
    if copy := re.match(r"(GM|UB)->\w+ (\d+) B", case):
        arguments = placeholder((1 << 15,)), copy[1] == "UB", int(copy[2]) // 2
        few, more = (second(partial(restated.awaited[1], *arguments, n)) for n in (8, 24))
        return (more - few) / 16
    if stream := re.match(r"(\w+) batch=(\d+)", case):
        launch, size, part = streaming(stream[1], int(stream[2]))
    else:
        name, depth = re.match(r"(\w+?)(?:_K(\d+))?;", case).groups("0")
        launch, size, part = in_a_loop(name, int(depth))
    one = second(launch(part))
    return one if part == size else one + (size / part - 1) * (second(launch(2 * part)) - one)


def results():
    table = rows()
    measured = np.array([float(row["measured_us"]) for row in table])
    soc = load_profile(table[0]["soc"]).soc
    # A value is at 0 where it is unseen, and at 1 where it is shipped.
    spans = {key: value_at(soc, key) - unseen for key, unseen in UNSEEN.items()}

    def values_at(point):
        values = {key: UNSEEN[key] + x * spans[key] for key, x in zip(UNSEEN, point, strict=True)}
        return {
            key: round(x) if type(UNSEEN[key]) is int else float(x) for key, x in values.items()
        }

    with ProcessPoolExecutor() as pool:

        def times(some, values):
            return np.array(list(pool.map(partial(time_us, values=values), some)))

        shipped, ones = times(table, {}), np.ones(len(UNSEEN))
        slopes = np.transpose([shipped - times(table, {key: x}) for key, x in UNSEEN.items()])

        def without(group_of):
            groups, predicted = np.array(list(map(group_of, table))), shipped.copy()
            for group in dict.fromkeys(groups):
                is_out = groups == group
                problem = LeastSquares(measured, 1.0 * ~is_out, 0 * ones, 0 * ones, 1.3 * ones)
                values = values_at(problem.solve(shipped, slopes, ones))
                values |= ONLY_CANNBOT_SHOWS if group == CANNBOT else {}
                predicted[is_out] = times(np.array(table)[is_out], values)
            return predicted

        columns = measured, shipped, without(family), without(lambda row: row["source"])
    names = "measured_us", "simulated_us", "without_family_us", "without_source_us"
    return [
        {"source": row["source"], "soc": row["soc"], "case": re.split(r" \(|[;,]", row["case"])[0]}
        | dict(zip(names, map(float, own), strict=True))
        for row, *own in zip(table, *columns, strict=True)
    ]


def main():
    if not FOLDER.is_dir():
        raise SystemExit(f"the measured times are not part of the project; expected in {FOLDER}")
    found, columns = results(), ("simulated_us", "without_family_us", "without_source_us")
    print(f"{'case':<30}{'measured us':>12}{'shipped':>9}{'no family':>11}{'no source':>11}")
    for x in found:
        errors = "".join(f"{x[key] / x['measured_us'] - 1:>+11.1%}" for key in columns)
        print(f"{x['case']:<28}{x['measured_us']:>12.4g}{errors}")
    for key in columns:
        error = errors_of((x[key], x["measured_us"]) for x in found)
        print(f"{key}: {error.cases} cases, median {error.median:.1%}, worst {error.worst:.1%}")


if __name__ == "__main__":
    main()
