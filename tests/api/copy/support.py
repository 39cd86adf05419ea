"""Kernels that many of these tests share."""

import numpy as np

from ascendsim import asc
from tests.support import gm, launch, ub


def says(report, text):
    return [finding for finding in report.findings if text in finding.message]


def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def loaded_by(copy, source, size, fill=-1, **options):
    """The report, and `size` elements of the UB, which held `fill`, after `copy(ub, gm)`."""
    result = np.full(size, fill).astype(source.dtype)

    def kernel(x, out):
        local = ub(x.dtype, 0, size)
        asc.data_copy(local, gm(out), size)
        drain()
        copy(local, gm(x))
        drain()
        asc.data_copy(gm(out), local, size)

    return launch(kernel, source, result, **options), result


def stored_by(copy, source, size, fill=-1, **options):
    """The report, and a GM tensor that held `fill`, after `copy(gm, ub)` with `source` in UB."""
    result = np.full(size, fill).astype(source.dtype)

    def kernel(x, out):
        local = ub(x.dtype, 0, source.size)
        asc.data_copy(local, gm(x), source.size)
        drain()
        copy(gm(out), local)

    return launch(kernel, source, result, **options), result


def evaluated(function, **options):
    """The numbers that a function returns inside a kernel."""
    results = []

    def kernel():
        results.extend(getattr(each, "value", each) for each in function())

    launch(kernel, **options)
    return results
