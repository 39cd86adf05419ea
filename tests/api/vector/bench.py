"""Runs a few vector calls on arrays that are placed in the UB and fetched back."""

import numpy as np

import ascendsim
from ascendsim import asc
from tests.support import gm, ub

A2, A950 = "Ascend910B1", "Ascend950PR"


def run(body, *arrays, soc=A2, overflow=None, timing_only=False, warns=(), returned=None):
    """Call `body` with a UB tensor for each array. Returns what each holds afterwards (or only
    the first `returned`), and the report. Exactly the kinds of warning in `warns` must come."""
    arrays = [np.ascontiguousarray(array) for array in arrays]
    sizes = [-(-array.nbytes // 32) * 32 for array in arrays]
    starts = np.cumsum([0, *sizes]).tolist()
    image = np.zeros(starts[-1], np.uint8)
    for array, start in zip(arrays, starts, strict=False):
        image[start : start + array.nbytes] = array.ravel().view(np.uint8)

    @asc.jit(auto_sync=False)
    def kernel(data):
        whole = ub(asc.uint8, 0, image.size)
        asc.data_copy(whole, gm(data), image.size)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        body(*tensors())
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(data), whole, starts[returned or len(arrays)])

    def tensors():
        return [
            ub(asc.DataType(array.dtype.name), start, array.size)
            for array, start in zip(arrays, starts, strict=False)
        ]

    with ascendsim.simulate(soc, overflow=overflow, timing_only=timing_only) as sim:
        kernel[1](image)
    report = sim.launches[0]
    findings = [each for each in report.findings if not _is_about_this_bench(each)]
    assert sorted({each.kind for each in findings}) == sorted(warns), findings
    results = [
        image[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
        for array, start in zip(arrays, starts, strict=False)
    ]
    return results, report


def _is_about_this_bench(finding):
    """pyasc would not compile the closures above."""
    return finding.kind == "portability" and finding.locations[0].file == __file__


def result(body, *arrays, **options):
    """What the first array holds afterwards."""
    return run(body, *arrays, returned=1, **options)[0][0]


def barrier():
    asc.pipe_barrier(asc.PipeID.PIPE_V)


def assert_same(actual, expected):
    """Equal, signs of zero included. Any NaN matches any other."""
    expected = np.asarray(expected).astype(actual.dtype)
    if actual.dtype.kind in "iu":
        np.testing.assert_array_equal(actual, expected)
        return
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(
        np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0])
    )
