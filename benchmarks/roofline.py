"""The yardstick for accuracy: a fixed cost, plus the slower of arithmetic and memory."""

import math
from collections import defaultdict

import numpy as np

from ascendsim.numerics.dtypes import FLOAT32, lookup
from ascendsim.soc import load_profile
from benchmarks.fit_profiles import group_of

FIXED_US = np.geomspace(0.5, 100, 43)[:, None, None, None]
CUBE_SHARES = np.geomspace(0.1, 1, 20)[None, :, None, None]
HBM_SHARES = np.geomspace(0.1, 4, 40)[None, None, :, None]  # above 1, since L2 helps


def at_peak_us(case):
    """The times of the Cube and of HBM, if each ran at its peak and every byte moved once."""
    given, soc = dict(case.arguments), load_profile(case.soc).soc
    inner, outer = (
        lookup(given.get(key, given["dtype"])) or FLOAT32 for key in ("dtype", "out_dtype")
    )
    if "m" in given:
        batch, m, n, k = (given.get(axis, 1) for axis in ("batch", "m", "n", "k"))
        rate = soc.cube.macs_per_cycle["hf32" if given["dtype"] == "hfloat32" else inner.name]
        cube_cycles = batch * m * n * k / rate / soc.cores.cube
        read, written = batch * (m * k + k * n), batch * m * n
    elif case.op == "flash_attention":
        q, kv = (list(map(int, given[key].split("x"))) for key in ("shape", "shape_b"))
        macs = math.prod(q) * kv[-2] * (1 if given.get("causal") else 2)
        cube_cycles = macs / soc.cube.macs_per_cycle[inner.name] / soc.cores.cube
        read, written = math.prod(q) + 2 * math.prod(kv), math.prod(q)
    else:
        first, second = (
            math.prod(map(int, given.get(key, "0").split("x"))) for key in ("shape", "shape_b")
        )
        cube_cycles, read = 0, first + second
        written = first * {"swiglu": 0.5, "add_rms_norm": 2}.get(case.op, 1)
    size_bytes = read * inner.size_bytes + written * outer.size_bytes
    return cube_cycles / soc.clock_mhz, size_bytes / soc.hbm_peak_bytes_per_cycle / soc.clock_mhz


def fitted_times(timings):
    """Three parameters for each chip and kind of operator, fitted to the very rows that they
    predict."""
    groups, times = defaultdict(list), {}
    for timing in timings:
        groups[timing.case.soc, group_of(timing)].append(timing)
    for group in groups.values():
        cube, hbm = np.array([at_peak_us(timing.case) for timing in group]).T
        grid = FIXED_US + np.maximum(cube / CUBE_SHARES, hbm / HBM_SHARES)
        grid = grid.reshape(-1, len(group))
        misfit = np.abs(np.log(grid / [timing.measured_us for timing in group])).mean(axis=1)
        times |= zip(group, grid[misfit.argmin()].tolist(), strict=True)
    return times
