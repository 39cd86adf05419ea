"""The writes of one copy have no order, so they must not overlap."""

import numpy as np
import pytest

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.check.support import out
from tests.support import gm, kinds, launch

P, F16 = asc.TPosition, asc.float16


def nd2nz(x, z, group_stride, row_stride=1, matrices=1, matrix_stride=0):
    params = asc.Nd2NzParams(matrices, 32, 32, 0, 32, group_stride, row_stride, matrix_stride)
    asc.data_copy(asc.LocalTensor(F16, P.A1, 0, 4096), gm(x), params)


def fixpipe(x, z, stride):
    a, b = (asc.LocalTensor(F16, position, 0, 256) for position in (P.A2, P.B2))
    c = asc.LocalTensor(asc.float32, P.CO1, 0, 256)
    for operand in (a, b):
        asc.load_data(operand, gm(x), asc.LoadData2DParams(0, 1, 1))
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.mmad(c, a, b, asc.MmadParams(16, 16, 16))
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.fixpipe(gm(z), c, asc.FixpipeParamsV220(16, 16, 16, stride))


def transposing_load(x, z, gap, fractal_gap):
    l1, l0 = (asc.LocalTensor(asc.int8, position, 0, 4096) for position in (P.B1, P.B2))
    asc.load_data_with_transpose(l0, l1, asc.LoadData2dTransposeParams(0, 2, 1, gap, fractal_gap))


@pytest.mark.parametrize("timing_only", [False, True])
@pytest.mark.parametrize(
    ("copy", "strides", "found"),
    [
        (nd2nz, (32,), []),
        (nd2nz, (16,), ["overlap"]),
        (nd2nz, (1, 2), []),  # the two column groups interleave
        (nd2nz, (2, 2), ["overlap"]),
        (nd2nz, (32, 1, 2, 1024), []),
        (nd2nz, (32, 1, 2, 512), ["race"]),
        (fixpipe, (16,), []),
        (fixpipe, (8,), ["overlap"]),
        (transposing_load, (1, 0), []),
        (transposing_load, (0, 1), []),
        (transposing_load, (0, 0), ["overlap"]),
    ],
)
def test_a_stride_that_is_too_small_is_reported(copy, strides, found, timing_only):
    def kernel(x, z):
        copy(x, z, *strides)

    x = np.ones(1024, np.float16)
    report = launch(kernel, x, out(256), timing_only=timing_only, kernel_type=KernelType.AIC_ONLY)
    assert kinds(report) == found
    assert all("larger stride" in finding.message for finding in report.findings)
