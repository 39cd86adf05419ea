"""Runs, with values and under the checker, the launches that `estimate` would time."""

import numpy as np
from hypothesis import strategies as st

import ascendsim
from ascendsim.core.arguments import Placeholder
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32
from ascendsim.soc import load_profile

# The relative error of one rounding.
ROUNDING = {FLOAT16: 2**-11, BFLOAT16: 2**-8, FLOAT32: 2**-24}
floats = st.sampled_from(list(ROUNDING))
block_counts = st.sampled_from([None, 1, 3, 7])


def chip(name):
    return load_profile(name).soc


def normal(shape, dtype, seed=0, spread=1):
    return (spread * np.random.default_rng(seed).standard_normal(shape)).astype(dtype.numpy)


def blank(shape, dtype):
    """Filled with a value that no test expects."""
    return np.full(shape, 99, dtype.numpy)


def like(*arrays):
    return tuple(Placeholder(x.shape, ascendsim.asc.DataType(x.dtype.name)) for x in arrays)


def launch_on(call, arrays, soc):
    """Launch a planned call with arrays for its placeholders. It must leave no finding."""
    with ascendsim.simulate(soc) as sim:
        call._replace(arguments=(*arrays, *call.arguments[len(arrays) :])).launch()
    [report] = sim.launches
    assert report.findings == []
    return report


def assert_rounded(actual, exact, dtype, slack=2e-5):
    """`slack` is for the float32 arithmetic, relative to the largest result."""
    room = slack * max(np.abs(exact).max(), 1e-2)
    np.testing.assert_allclose(actual.astype(np.float64), exact, rtol=ROUNDING[dtype], atol=room)
