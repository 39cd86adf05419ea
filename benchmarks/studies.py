"""The vendor's performance studies: each rebuilt kernel's simulated time beside the measured one.

Run from the checkout:  python -m benchmarks.studies [PATTERN]

The measured times are read from ../shared/measurements, which is not part of the project. Cases
whose tiling is not published are left out, and registers.py has the 950's vector functions.
"""

import csv
import re
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from pathlib import Path

import ascendsim
from ascendsim import asc, placeholder
from ascendsim.asc.runtime.config import KernelType
from ascendsim.kernels.studies import add, data_copy, gelu, matmul, nd2nz

FOLDER = Path(__file__).parents[2] / "shared" / "measurements"
SOCS = {"910B1": "Ascend910B1", "950PR": "Ascend950PR"}
SIZE = 8192
PIPES = {
    "vec": "V",
    "scalar": "S",
    "mac": "M",
    "mte1": "MTE1",
    "mte2": "MTE2",
    "mte3": "MTE3",
    "fix": "FIX",
}
LEFT_OUT = re.compile(r"nd2nz\.950|gelu\.950\.(fused|gelu_only|[12])|a2\.gelu_only|mxfp4")


def square(dtype="float16"):
    return placeholder((SIZE, SIZE), dtype)


# Each of these launches one case. One that is too long for that is launched on one and on two
# parts of its data, and the number of parts is returned to extrapolate by.


def run_add(row):
    number = int(row["id"].rsplit(".", 1)[1])
    case = (add.ladder() if row["chip"] == "910B1" else add.ladder(64, 21760, 43680))[number]
    part = SIZE if case.cores > 1 else (1 if case.scalar else 128)
    for rows in sorted({part, min(2 * part, SIZE)}):
        add.add[case.cores](square(), square(), square(), rows, case)
    return SIZE // part


def run_copy(row):
    pattern, into_l1 = row["pattern"], "L1" in row["path"]
    case = data_copy.Case(
        *(int(row[key]) for key in ("rows", "cols", "tile_rows", "tile_cols")),
        into_l1=into_l1,
        parts=4 if "quarters" in pattern else 1,
        passes=4 if "x4" in pattern else 1,
        shared="shared" in pattern,
        rotated="rotated" in pattern,
    )
    kind = KernelType.AIC_ONLY if into_l1 else KernelType.AIV_ONLY
    matrix = placeholder((case.rows, case.columns))
    parts = 32 if case.tile_rows == 1 else 1  # over two million copies of 128 bytes
    for rows in sorted({case.rows // parts, min(2 * case.rows // parts, case.rows)}):
        part = case._replace(rows=rows)
        data_copy.load_tiles[int(row["cores"])](matrix, square(), part, kernel_type=kind)
    return parts


def run_nd2nz(row):
    nd2nz.nd2nz[int(row["cores"])](square(), square(), SIZE, SIZE, int(row["dst_blk_stride"]))
    return 1


def run_gelu(row):
    gelu.gelu[64](square("float32"), square("float32"), SIZE, SIZE)
    return 1


def run_matmul(row):
    size = {
        key: int(row[key]) for key in ("core_m", "core_n", "passes", "base_m", "base_n", "cores")
    }
    if row["api"] == "basic":
        shape = size["core_m"], size["core_n"], size["passes"], size["base_m"], int(row["step_ka"])
        case = matmul.Case(SIZE, *shape, loads_v2=row["chip"] == "950PR")
        matmul.by_hand[size["cores"]](square(), square(), square(), case)
        return 1
    # Where the library chose a step and the study does not say which: 2 for A, as it chose on the
    # 910B1, and 4 for B, as in the later cases.
    step_ka, step_kb = int(row["step_ka"] or 2), int(row["step_kb"] or 4)
    tiling = asc.adv.TCubeTiling(m=SIZE, n=SIZE, k_a=SIZE, k_b=SIZE, step_m=1, step_n=1)
    tiling.single_core_m, tiling.single_core_n, tiling.single_core_k = (
        size["core_m"],
        size["core_n"],
        SIZE,
    )
    tiling.base_m, tiling.base_n, tiling.base_k = size["base_m"], size["base_n"], int(row["base_k"])
    tiling.step_k_a, tiling.step_k_b, tiling.db_l0a, tiling.db_l0b = step_ka, step_kb, 2, 2
    tiling.depth_a1, tiling.depth_b1 = (int(row["l1_buffers"]) * x for x in (step_ka, step_kb))
    options = size["passes"], "MDL" in row["api"], row["unit_flag"] == "1"
    part = size["core_n"] if size["cores"] > 1 else size["base_n"]
    for tiling.single_core_n in sorted({part, min(2 * part, size["core_n"])}):
        matmul.by_object[size["cores"]](square(), square(), square(), tiling, *options)
    return size["core_n"] // part


def run_matmul_gelu(row):
    fused = "fused" in row["id"]
    case = matmul.Case(SIZE, 2048, 1536, with_gelu=fused)
    if row["chip"] == "950PR":
        case = case._replace(core_n=1024, base_m=256, step_ka=4, loads_v2=True)
    kind = KernelType.MIX_AIC_1_2 if fused else KernelType.AIC_ONLY
    matmul.by_hand[int(row["aic_cores"])](
        square(), square(), square("float32"), case, kernel_type=kind
    )
    return 1


STUDIES = {
    "add": run_add,
    "data_copy": run_copy,
    "bank_conflict_nd2nz": run_nd2nz,
    "gelu": run_gelu,
    "matmul": run_matmul,
    "matmul_gelu": run_matmul_gelu,
}


def cases(pattern=""):
    found = []
    for study in STUDIES:
        with (FOLDER / f"study_{study}.csv").open() as table:
            found += [(study, row) for row in csv.DictReader(table)]
    return [x for x in found if re.search(pattern, x[1]["id"]) and not LEFT_OUT.search(x[1]["id"])]


def times_us(launch):
    """The task's time, and each pipe's mean over the cores of one kind, as the studies give it."""
    times = {"task": launch.time_us}
    for kind in ("aic", "aiv"):
        cores = [core for core in launch.cores if core["name"].startswith(kind)]
        for pipe in cores[0]["pipes"] if cores else ():
            active = statistics.mean(core["pipes"][pipe]["active_cycles"] for core in cores)
            times[kind, pipe] = active * launch.time_us / launch.cycles
    return times


def simulate(case, soc=None):
    study, row = case
    with ascendsim.simulate(soc or SOCS[row["chip"]], timing_only=True, check=False) as sim:
        parts = STUDIES[study](row)
    one, two = times_us(sim.launches[0]), times_us(sim.launches[-1])
    simulated = {key: one[key] + (parts - 1) * (two[key] - one[key]) for key in one}
    task_us = simulated.pop("task")
    measured = {
        (match[1], PIPES[match[2]]): float(value)
        for key, value in row.items()
        if value and (match := re.fullmatch(rf"(ai[cv])_({'|'.join(PIPES)})_us", key))
    }
    # The loads-only study, and the 950's add, publish one pipe at most.
    busiest = max(measured, key=measured.get)[1] if len(measured) > 1 else None
    return {
        "id": row["id"],
        "soc": sim.chip.name,
        "measured_us": float(row["task_us"]),
        "simulated_us": task_us,
        "measured_pipe": "MTE2" if study == "data_copy" else busiest,
        "simulated_pipe": max(simulated, key=simulated.get)[1],
        "scaled": parts > 1,
        "pipes": {key: (value, simulated[key]) for key, value in measured.items()},
    }


def results(pattern=""):
    with ProcessPoolExecutor() as pool:
        return list(pool.map(simulate, cases(pattern)))


def error(result):
    return result["simulated_us"] / result["measured_us"] - 1


def out_of_order(found):
    """Pairs of one study that are measured over 5% apart, and simulated the other way round."""
    return [
        (fast["id"], slow["id"])
        for fast, slow in combinations(sorted(found, key=lambda x: x["measured_us"]), 2)
        if fast["id"].split(".")[:2] == slow["id"].split(".")[:2]
        and slow["measured_us"] > 1.05 * fast["measured_us"]
        and slow["simulated_us"] <= fast["simulated_us"]
    ]


def main():
    if not FOLDER.is_dir():
        raise SystemExit(f"the measured times are not part of the project; expected in {FOLDER}")
    found = results(*sys.argv[1:2])
    print(f"{'case':<29}{'measured us':>13}{'simulated us':>14}{'error':>8}  busiest pipe")
    for x in found:
        pipe = x["simulated_pipe"]
        pipe += f", measured {x['measured_pipe']}" * (x["measured_pipe"] not in (None, pipe))
        times = f"{x['measured_us']:>13.1f}{x['simulated_us']:>14.1f}{error(x):>+8.1%}"
        print(f"{x['id']:<29}{times}  {pipe}{' (scaled)' * x['scaled']}")
    for soc in SOCS.values():
        if errors := [abs(error(x)) for x in found if x["soc"] == soc]:
            median, worst = statistics.median(errors), max(errors)
            print(f"{soc}: {len(errors)} cases, median {median:.1%}, worst {worst:.1%}")
    print(f"out of order: {out_of_order(found) or 'none'}")


if __name__ == "__main__":
    main()
